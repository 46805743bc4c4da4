//! A random day's work with databases, repositories and moved files, judged as its user would judge it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::sqlite::{CHECKPOINT, HALF_A_TRANSACTION, Server, TABLE, TEN_ROWS, WAL_TABLE};
use crate::support::{Host, Item, Preview, Sandbox, Tree, list, mixed, rounds, seed, text};

const DATABASES: [&str; 2] = ["app.db", "data/plain.db"];
const MAX_FILE_BYTES: usize = 150_000;
/// Each file that starts with this is one of a kind, and is only ever moved or added to.
const PRECIOUS: &str = "precious ";
const SETUP: &str = r#"
    git init -q --template= -b main ../origin; (cd ../origin; echo l > l.c; git add .; git commit -qm one)
    git init -q --template= -b main; echo /private/ > .filesnapignore; printf 'photos/\n*.db*\n' > .gitignore
    mkdir data src private node_modules photos; echo 0 | tee src/0 src/1 src/2; git add src; git commit -qm one
    for f in private/a private/b private/c node_modules/d node_modules/e photos/f g h large; do
        (echo "precious $f"; seq -f "$f %g" 30) > $f
    done
    seq 40000 >> large"#;
/// More files than the budget holds, so that some of the precious ones among them are left out.
const FLOOD: &str = "cd photos; seq -f 'precious photo %g' 5100 | split -l 1 -a 3";

/// What the user could have seen at one time.
#[derive(Clone)]
struct Moment {
    tree: Tree,
    rows: [Vec<i64>; 2],
    checkouts: Vec<String>,
}

impl Moment {
    /// The first line of each precious file, with its paths.
    fn precious(&self) -> HashMap<String, Vec<&Path>> {
        let named = self.tree.iter().filter_map(|(path, item)| match item {
            Item::File(bytes, _) if bytes.starts_with(PRECIOUS.as_bytes()) => {
                Some((String::from_utf8_lossy(bytes.split(|&byte| byte == b'\n').next()?).into_owned(), path.as_path()))
            }
            _ => None,
        });
        named.into_group_map()
    }

    fn can_hold(&self, database: &str) -> bool {
        let is_large = |item: &Item| matches!(item, Item::File(bytes, _) if bytes.len() > MAX_FILE_BYTES);
        let excludes_more = self.tree[Path::new(".filesnapignore")] != Item::File(b"/private/\n".into(), 0o644);
        !excludes_more && !mixed(&Tree::new(), &self.tree, &[database]).values().any(is_large)
    }
}

/// The disk and the programs that work on it.
struct Project {
    servers: [Option<Server>; 2],
    sandbox: Sandbox,
    random: Rng,
    /// Clones and work trees, and repositories without files.
    checkouts: Vec<String>,
    mirrors: Vec<String>,
    /// Every state that each database was ever in.
    real_rows: [HashSet<Vec<i64>>; 2],
    names: u32,
}

impl Project {
    fn fresh_name(&mut self, folders: &[&str]) -> String {
        self.names += 1;
        format!("{}n{}", self.random.choice(folders).unwrap(), self.names)
    }

    fn sh(&self, script: &str) {
        println!("$ {script}");
        self.sandbox.sh(script);
    }

    #[track_caller]
    fn moment(&self) -> Moment {
        let rows = DATABASES.map(|database| self.sandbox.values(database).expect(database));
        Moment { tree: self.sandbox.tree(), rows, checkouts: self.checkouts.clone() }
    }

    fn work(&mut self) {
        match self.random.u8(..12) {
            0..4 => self.use_a_database(),
            4..6 => self.use_git(),
            6..9 => self.handle_a_precious_file(),
            9 if self.random.bool() => {
                let rule =
                    self.random.choice(["", "", "", "*.db\\n", "*-wal\\n", "*-journal\\n", "/kept/\\n"]).unwrap();
                self.sh(&format!("printf '/private/\\n{rule}' > .filesnapignore"));
            }
            _ => {
                let (file, line) = (self.random.u8(..3), self.fresh_name(&[""]));
                self.sh(&format!("mkdir -p src; echo {line} >> src/{file}"));
            }
        }
    }

    fn use_a_database(&mut self) {
        let index = self.random.usize(..2);
        let database = DATABASES[index];
        let mut server = self.servers[index].take().unwrap_or_else(|| self.sandbox.server(database, ""));
        let grow = "INSERT INTO t VALUES (random(), zeroblob(90000));";
        let shrink = "DELETE FROM t WHERE length(pad) > 300 OR v % 2; VACUUM;";
        let sql = self.random.choice([TEN_ROWS, TEN_ROWS, TEN_ROWS, CHECKPOINT, grow, shrink, ""]).unwrap();
        let ending =
            self.random.choice(["stays", "closes", "closes", "is killed", "is killed", "is cut short"]).unwrap();
        println!("a server on {database} runs `{sql:.30}` and {ending}");
        server.run(sql);
        match ending {
            "stays" => self.servers[index] = Some(server),
            "closes" => server.close(),
            "is killed" => drop(server),
            _ => {
                server.run(&HALF_A_TRANSACTION.replace("9000", "1000"));
                drop(server);
            }
        }
        self.real_rows[index].insert(self.sandbox.values(database).unwrap());
    }

    fn use_git(&mut self) {
        let place = self.fresh_name(&["", "vendor/"]);
        let clones = self.checkouts.iter().positions(|checkout| !checkout.ends_with("-tree"));
        let script = match (self.random.u8(..8), self.random.choice(clones.collect_vec())) {
            (0, _) => {
                self.checkouts.push(place.clone());
                format!("git clone -q --template= ../origin {place}")
            }
            (1, _) => {
                self.checkouts.push(format!("{place}-tree"));
                format!("git worktree add -q {place}-tree")
            }
            (2, _) => {
                self.mirrors.push(format!("{place}-mirror"));
                format!("git clone -q --template= --bare --no-hardlinks . {place}-mirror")
            }
            (3 | 4, Some(clone)) => {
                let old = std::mem::replace(&mut self.checkouts[clone], place.clone());
                format!("mkdir -p vendor; mv {old} {place}")
            }
            (5, _) if !self.checkouts.is_empty() => {
                let checkout = self.random.choice(&self.checkouts).unwrap();
                format!("cd {checkout}; echo {place} >> work; git add work; git commit -q --allow-empty -m work")
            }
            _ => {
                let push = self.mirrors.iter().map(|mirror| format!("; git push -q ./{mirror} main")).join("");
                format!("git commit -qa --allow-empty -m work{push}")
            }
        };
        self.sh(&script);
    }

    fn handle_a_precious_file(&mut self) {
        let moment = Moment { tree: self.sandbox.tree(), rows: Default::default(), checkouts: vec![] };
        let by_name = moment.precious().into_iter().filter(|(name, _)| !name.starts_with("precious photo "));
        let mut paths = by_name.flat_map(|(_, paths)| paths).sorted().collect_vec();
        self.random.shuffle(&mut paths);
        let [from, other, ..] = paths[..] else { return };
        let (from, other) = (from.display(), other.display());
        let to = self.fresh_name(&["", "", "kept/", "kept/deep/", "private/", "node_modules/"]);
        let folder = format!("mkdir -p $(dirname {to})");
        let script = match self.random.u8(..12) {
            0 => format!("echo {to} >> {from}"),
            1 => format!("truncate -s '<2000' {from}"),
            2 => format!("{folder}; mv {from} {to}; echo {to} >> {to}"),
            3 => format!("{folder}; ln {from} {to}; rm {from}"),
            4 => {
                let whole = self.random.choice(["private", "photos", "kept"]).unwrap();
                format!("if test -d {whole}; then mv {whole} {}; fi", self.fresh_name(&[""]))
            }
            5 => format!("mv {from} swapped; mv {other} {from}; mv swapped {other}"),
            6 => format!("{folder}; mv {from} {to}; mv {other} {from}"),
            _ => format!("{folder}; mv {from} {to}"),
        };
        self.sh(&script);
    }

    /// Fails if Git finds damage.
    fn refs(&self) -> String {
        let repositories = self.checkouts.iter().chain(&self.mirrors).join(" ");
        self.sandbox
            .sh(&format!("for r in . {repositories}; do git -C $r fsck --no-dangling; git -C $r show-ref --head; done"))
    }
}

struct Day {
    host: Host,
    project: Project,
    points: BTreeMap<String, Moment>,
    /// The ids of those points, oldest first, and of the turns among them.
    order: Vec<String>,
    turns: Vec<String>,
}

impl Day {
    fn new(seed: u64, is_flooded: bool) -> Self {
        let sandbox = Sandbox::with(SETUP);
        sandbox.sql_and_crash(DATABASES[0], &[WAL_TABLE, TEN_ROWS]);
        sandbox.sql(DATABASES[1], &[TABLE, TEN_ROWS]);
        sandbox.sh(&format!("{}; sleep 0.1", if is_flooded { FLOOD } else { "true" }));
        let host = sandbox.host_with(&format!("--max-file-bytes {MAX_FILE_BYTES}"));
        let real_rows = DATABASES.map(|database| HashSet::from([sandbox.values(database).unwrap()]));
        let (random, servers) = (Rng::with_seed(seed), [None, None]);
        let project = Project { servers, sandbox, random, checkouts: vec![], mirrors: vec![], real_rows, names: 0 };
        Self { host, project, points: BTreeMap::new(), order: vec![], turns: vec![] }
    }

    fn note(&mut self, point: String, moment: Moment) {
        println!("point {point}");
        self.order.push(point.clone());
        self.points.insert(point, moment);
    }

    fn start_turn(&mut self) {
        let turn = format!("t{}", self.turns.len());
        self.host.turn(&turn);
        self.turns.push(turn.clone());
        self.note(turn, self.project.moment());
    }

    fn step(&mut self) {
        match self.project.random.u8(..12) {
            0..6 => {
                let changes = self.project.random.usize(1..4);
                println!("the agent's command:");
                let point = self.host.command(|| (0..changes).for_each(|_| self.project.work()));
                self.note(point, self.project.moment());
            }
            6 | 7 => {
                self.host.end();
                println!("the user:");
                (0..self.project.random.usize(..3)).for_each(|_| self.project.work());
                self.start_turn();
            }
            8 => self.redo_later(),
            _ => self.rewind(),
        }
    }

    fn rewind(&mut self) {
        let random = &mut self.project.random;
        let (point, turn) = (random.choice(&self.order).unwrap(), random.choice(&self.turns).unwrap());
        let request = match random.u8(..5) {
            0 => json!({ "kind": "revert", "target": turn }),
            way => json!({ "kind": "rewind", "target": point, "keepMine": way < 3 }),
        };
        let plan = self.host.plan(request.clone());
        let is_picky = random.bool();
        let mut some = || (0..plan.files().len()).filter(|_| is_picky && random.u8(..5) == 0).collect_vec();
        let (include, exclude) = (some(), some());
        let name = |indexes: &[usize]| indexes.iter().take(20).map(|&index| &plan.files()[index]["path"]).join(" ");
        println!("{request}, ticking [{}] and unticking [{}]", name(&include), name(&exclude));
        println!("  ticked {:?}, units {:?}, left {:?}", plan.ticked(), plan.units(), plan.left());

        let (before, refs) = (self.project.moment(), self.project.refs());
        let report = self.host.select(&plan, json!({ "include": include, "exclude": exclude }));
        let after = self.judge(&plan, &before, &refs, &include);
        if request["keepMine"] == false && !is_picky {
            self.expect_the_point(&self.points[&text(&plan.0["target"])], &before, &after);
        }
        self.note(text(&report["restore"]["rescue"]), before.clone());

        if self.project.random.bool() {
            println!("redo");
            let report = self.host.redo();
            self.project.sandbox.assert_tree(&before.tree);
            self.note(text(&report["restore"]["rescue"]), after);
        }
    }

    /// After more work a redo may be refused, and then it has changed nothing.
    fn redo_later(&mut self) {
        let planned = self.host.try_call("plan", json!({ "session": "s", "kind": "redo" }));
        if planned.last()["code"] == "nothing-to-redo" {
            return;
        }
        println!("a later redo");
        let plan = Preview(planned.exits(0).last()["value"].clone());
        let (before, refs) = (self.project.moment(), self.project.refs());
        let ran = self.host.try_apply(&plan, json!({}));
        if ran.code == Some(0) {
            self.judge(&plan, &before, &refs, &[]);
            self.note(text(&ran.last()["value"]["restore"]["rescue"]), before);
        } else {
            ran.refuses("conflict");
            self.project.sandbox.assert_tree(&before.tree);
        }
    }

    /// What must hold after any plan with any selection. Returns the moment after.
    fn judge(&self, plan: &Preview, before: &Moment, refs: &str, ticked: &[usize]) -> Moment {
        let (project, target) = (&self.project, &self.points[&text(&plan.0["target"])]);
        let after = project.moment();
        for (index, database) in DATABASES.iter().enumerate() {
            assert!(project.real_rows[index].contains(&after.rows[index]), "{database} never had these rows");
        }

        assert_eq!(project.refs(), refs);
        let is_seen_open = |index: &usize| cfg!(target_os = "linux") && project.servers[*index].is_some();
        let open = (0..2).filter(is_seen_open).map(|index| DATABASES[index].to_owned());
        let added = project.checkouts.iter().filter(|checkout| !target.checkouts.contains(checkout));
        let whole = added.chain(&project.mirrors).map(|folder| format!("{folder}/"));
        let untouchable = open.chain(whole).chain([".git/".into()]).collect_vec();
        let untouchable = untouchable.iter().map(String::as_str).collect_vec();
        project.sandbox.assert_tree(&mixed(&after.tree, &before.tree, &untouchable));

        let units = list(&plan.0["units"]).iter().map(|unit| list(&unit["files"]).iter().map(index_of).collect_vec());
        let with_units = units.filter(|unit| unit.iter().any(|index| ticked.contains(index))).flatten();
        let ticked: BTreeSet<_> =
            with_units.chain(ticked.iter().copied()).map(|index| text(&plan.files()[index]["path"])).collect();
        let (then, now) = (target.precious(), after.precious());
        for (name, paths) in before.precious().iter().filter(|(name, _)| then.contains_key(*name)) {
            let is_given_up = paths.iter().any(|path| ticked.contains(path.to_str().unwrap()));
            assert!(
                now.contains_key(name) || is_given_up,
                "{name} was at {:?}, then at {paths:?}, and is gone",
                then[name]
            );
        }
        after
    }

    /// Leaving everything alone would be safe too, so an exact restore must also do its job.
    fn expect_the_point(&self, target: &Moment, before: &Moment, after: &Moment) {
        self.project.sandbox.assert_tree(&mixed(&after.tree, &target.tree, &["src/"]));
        for (index, database) in DATABASES.iter().enumerate() {
            if self.project.servers[index].is_none() && target.can_hold(database) && before.can_hold(database) {
                assert_eq!(after.rows[index], target.rows[index], "{database} did not go back");
            }
        }
    }
}

fn index_of(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

/// A failure prints the day's story, and `FILESNAP_SEED` plays that day first.
#[test]
fn no_rewind_or_redo_damages_a_database_or_a_repository_or_loses_an_only_copy() {
    for seed in (seed()..).take(rounds(2, 200) as usize) {
        println!("the day of seed {seed}");
        let mut day = Day::new(seed, seed.is_multiple_of(50));
        day.start_turn();
        (0..40).for_each(|_| day.step());
        assert_eq!(day.host.call("doctor", json!({ "verify": true }))["damaged"], false);
    }
}
