//! A well-used store of each released format, opened by today's engine. Never change a file in `stores/`.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use filesnap::{Apply, Capture, Doubt, Place, Plan, PlanKind, PlanRequest, PointKind};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::sqlite::{TEN_ROWS, WAL_TABLE};
use crate::support::{Agent, Item, Sandbox, Tree, list, mixed, text, timeline_of};

const RELEASED: [u32; 2] = [1, 2];
/// An excluded database whose side files the old points hold, a repository that they hold as files, and a purged file.
const NEVER_WRITTEN: [&str; 3] = ["app.db", "mirror", "secret"];

/// What was true when the store was written. SQLite and Git do not write the same bytes twice, so it is frozen too.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// The disk at each point.
    points: BTreeMap<String, Tree>,
    workspace: Tree,
    /// What its release answered to `timeline`.
    timeline: Value,
    /// Stored plans that go to `t1`: of the `src` folder, and of everything.
    plans: [String; 2],
}

fn fixture(format: u32, extension: &str) -> String {
    format!("{}/tests/stores/format-{format}-full.{extension}.zst", env!("CARGO_MANIFEST_DIR"))
}

fn unpack(path: &str) -> Vec<u8> {
    zstd::decode_all(fs::File::open(path).unwrap()).unwrap()
}

/// The workspace and the store as that release left them. No engine has opened that store yet.
fn thawed(format: u32) -> (Sandbox, Record) {
    let record: Record = serde_json::from_slice(&unpack(&fixture(format, "json"))).unwrap();
    let sandbox = Sandbox::with("");
    for (path, item) in &record.workspace {
        let path = sandbox.root.join(path);
        let chmod = |mode: &u32| fs::set_permissions(&path, fs::Permissions::from_mode(*mode));
        match item {
            Item::File(bytes, mode) => fs::write(&path, bytes).and_then(|()| chmod(mode)).unwrap(),
            Item::Directory(mode) => fs::create_dir(&path).and_then(|()| chmod(mode)).unwrap(),
            Item::Link(target) => symlink(target, &path).unwrap(),
            Item::Other => unreachable!(),
        }
    }
    sandbox.ok("log --session none");
    sandbox.sh("rm -f ../data/workspaces/*/store.db*");
    fs::write(sandbox.store().join("store.db"), unpack(&fixture(format, "db"))).unwrap();
    (sandbox, record)
}

fn format_of(sandbox: &Sandbox) -> u32 {
    sandbox.database().query_row("PRAGMA user_version", [], |row| row.get(0)).unwrap()
}

/// Later releases may add fields.
#[track_caller]
fn assert_includes(now: &Value, then: &Value) {
    match then {
        Value::Object(fields) => fields.iter().for_each(|(name, then)| assert_includes(&now[name], then)),
        Value::Array(items) => list(now).iter().zip_eq(items).for_each(|(now, then)| assert_includes(now, then)),
        _ => assert_eq!(now, then),
    }
}

#[track_caller]
fn assert_opens_whole(sandbox: &Sandbox, record: &Record) {
    let mut host = sandbox.host();
    let mut expected = record.timeline.clone();
    let rename = |restore: &mut Value| {
        if restore["kind"] == "restore" {
            restore["kind"] = "rewind".into();
        }
    };
    expected["restores"].as_array_mut().unwrap().iter_mut().for_each(rename);
    rename(&mut expected["redo"]);
    assert_includes(&host.call("timeline", json!({ "session": "second" })), &expected);
    assert_eq!(host.call("current", json!({})), "second");
    assert_eq!(host.call("doctor", json!({ "verify": true }))["damaged"], false);
}

#[test]
fn a_full_store_of_each_release_keeps_its_timeline_and_its_authors() {
    for format in RELEASED {
        let (sandbox, record) = thawed(format);
        assert_opens_whole(&sandbox, &record);
        let counts = ["sessions", "turns", "restores"].map(|field| list(&record.timeline[field]).len());
        assert_eq!(counts, [3, 4, 4]);

        let compared = sandbox.host().call("compare", json!({ "session": "source", "from": "t1", "to": "named" }));
        let authors = |path: &str| {
            let file = list(&compared["files"]).iter().find(|file| file["path"] == path).unwrap();
            list(&file["authors"]).iter().map(|author| text(&author["kind"])).join("+")
        };
        assert_eq!(["src/code", "built", "notes", "job.txt"].map(authors), ["tool", "command", "outside", "unknown"]);
        assert!(!sandbox.stores("SECRET-MARKER"));
        assert_eq!(sandbox.ok("declare --session s --turn t9 --path secret").paths("dropped"), ["secret: purged"]);
    }
}

#[test]
fn the_redo_that_was_possible_still_is_and_the_one_that_was_made_is_not() {
    for format in RELEASED {
        let (sandbox, record) = thawed(format);
        sandbox.run("undo --session first").refuses("nothing-to-redo");
        sandbox.ok("undo --session second");
        sandbox.assert_tree(&record.points[&text(&record.timeline["redo"]["rescue"])]);
    }
}

#[test]
fn every_old_point_restores_exactly_and_harms_no_database_or_repository() {
    for format in RELEASED {
        let (sandbox, record) = thawed(format);
        assert_eq!(record.points.len(), list(&record.timeline["points"]).len());
        for (point, tree) in &record.points {
            sandbox.restore(point);
            sandbox.assert_tree(&mixed(tree, &record.workspace, &NEVER_WRITTEN));
        }
        sandbox.restore("t1");
        assert_eq!((sandbox.rows("app.db"), sandbox.rows("held.sqlite")), (20, 10));
        assert_eq!(sandbox.sh("git -C mirror fsck; git -C mirror log --format=%s main"), "two\none\n");
    }
}

#[test]
fn keeping_outside_changes_and_reverting_work_on_old_turns() {
    for format in RELEASED {
        for is_revert in [false, true] {
            let (sandbox, record) = thawed(format);
            let agent = Agent::new(&sandbox.workspace(false), "second");
            agent.apply(&if is_revert { agent.revert("t1") } else { agent.keep_mine("t1") });
            let expected = mixed(&record.points["t1"], &record.workspace, &NEVER_WRITTEN);
            let later: &[&str] = if is_revert { &["notes", "src/fork"] } else { &["notes"] };
            sandbox.assert_tree(&mixed(&expected, &record.workspace, later));
        }
    }
}

#[test]
fn a_preview_from_before_the_upgrade_is_refused_or_obeys_the_new_rules() {
    for format in RELEASED {
        for (index, written) in [&["src"][..], &[""]].into_iter().enumerate() {
            let (sandbox, record) = thawed(format);
            let ran = sandbox.run(&format!("restore --session second --turn t1 --expect {}", record.plans[index]));
            if ran.code == Some(0) {
                let restored = mixed(&record.workspace, &record.points["t1"], written);
                sandbox.assert_tree(&mixed(&restored, &record.workspace, &NEVER_WRITTEN));
            } else {
                assert!(["plan-stale", "unknown-plan"].contains(&&*text(&ran.last()["code"])), "{ran:?}");
                sandbox.assert_tree(&record.workspace);
            }
        }
    }
}

#[test]
fn a_kill_or_a_full_disk_during_the_migration_leaves_a_store_that_the_next_run_opens_whole() {
    for format in RELEASED {
        for action in ["kill", "full"] {
            let (sandbox, record) = thawed(format);
            let ran = sandbox.run_with_fault("log --session source", &format!("store.migrate:1:{action}"));
            assert!(ran.was_faulted() && ran.code != Some(0), "{ran:?}");
            assert_ne!(ran.last()["code"], "store-damaged");
            assert_eq!(format_of(&sandbox), format);
            assert_opens_whole(&sandbox, &record);
            assert_eq!(format_of(&sandbox), 3);
        }
    }
}

#[test]
fn several_processes_that_open_an_old_store_at_once_all_succeed() {
    for format in RELEASED {
        let (sandbox, record) = thawed(format);
        let start = |arguments| {
            let mut command = sandbox.command(arguments);
            // The first to migrate lingers, so that the others meet it there.
            command.env("FILESNAP_FAULT", "store.migrate:1:sleep 0.3").stdout(Stdio::piped()).stderr(Stdio::piped());
            command.spawn().unwrap()
        };
        let verbs = ["log --session source", "status", "doctor --verify", "diff --from t1 --to t2", "diff --to t1"];
        for child in verbs.map(start) {
            let output = child.wait_with_output().unwrap();
            assert!(output.status.success(), "{output:?}");
        }
        assert_opens_whole(&sandbox, &record);
        assert_eq!(format_of(&sandbox), 3);
    }
}

#[test]
fn an_old_switch_and_an_old_apply_get_their_own_kinds() {
    let (sandbox, _) = thawed(2);
    let describe = "UPDATE restores SET subject = json_object('kind', iif(kind = 'revert', 'apply', 'switch')) WHERE kind <> 'redo'";
    sandbox.database().execute_batch(describe).unwrap();
    let timeline = sandbox.host().call("timeline", json!({ "session": "second" }));
    let kinds = list(&timeline["restores"]).iter().map(|restore| text(&restore["kind"])).join(" ");
    assert_eq!(kinds, "apply switch redo switch");
}

#[test]
fn the_words_of_prompts_do_not_survive_the_upgrade() {
    let (sandbox, _) = thawed(2);
    assert!(sandbox.stores("PROMPT-MARKER"));
    let timeline = sandbox.host().call("timeline", json!({ "session": "second" }));
    assert_eq!(timeline["restores"][0]["subject"], json!({ "kind": "revert", "key": "t3", "of": "" }));
    sandbox.database().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    assert!(!sandbox.stores("PROMPT-MARKER"));
}

/// Plays the history, and notes what the disk held at each point.
struct Recorder {
    sandbox: Sandbox,
    record: Record,
}

impl Recorder {
    /// Gives this tree to the points that have none yet.
    fn note(&mut self, tree: Tree) {
        let workspace = self.sandbox.workspace(false);
        for point in ["source", "first", "second"].iter().flat_map(|session| workspace.log(session).unwrap()) {
            self.record.points.entry(point.id).or_insert_with(|| tree.clone());
        }
    }

    fn sh(&mut self, script: &str) {
        self.note(self.sandbox.tree());
        self.sandbox.sh(script);
    }

    fn apply(&mut self, agent: &Agent, plan: &Plan, landing: Option<&str>) {
        let before = self.sandbox.tree();
        agent.try_apply(plan, Apply { landing: landing.map(Into::into), ..Apply::default() }).unwrap();
        self.note(before);
    }
}

/// Run this once, before the format changes.
#[test]
#[ignore = "writes the fixture"]
fn write_a_full_store_of_the_current_format() {
    let push = |message: &str| {
        format!("cd ../author; git commit -q --allow-empty -m {message}; git push -q ../project/mirror main")
    };
    let sandbox = Sandbox::with(
        "mkdir src; seq 40 > src/code; ln -s src/code link; echo 1 > notes; echo SECRET-MARKER > secret
         echo '*.db' > .filesnapignore; git init -q --bare --template= -b main mirror; git init -q -b main ../author",
    );
    sandbox.sh(&push("one"));
    ["app.db", "held.sqlite"].iter().for_each(|path| sandbox.sql_and_crash(path, &[WAL_TABLE, TEN_ROWS]));
    let mut source = Agent::new(&sandbox.workspace(false), "source");
    let mut play = Recorder { sandbox, record: Record::default() };

    source.turn("t1");
    source.tool("src/code", || play.sh("sed -i 1s/.*/agent/ src/code"));
    source.command(|| {
        play.sh(&format!("echo 1 > built; {}", push("two")));
        play.sandbox.sql("app.db", &[TEN_ROWS]);
        play.sandbox.sql("held.sqlite", &[TEN_ROWS]);
    });
    play.sh("echo mine >> notes");

    source.turn("t2");
    let job = source.begin(Some(Doubt::Background));
    play.sh("echo 1 > job.txt");
    source.step(&[job]);
    let place = Place { name: Some("good".into()), ..Place::new("source", PointKind::Named) };
    source.workspace.capture(&Capture { id: Some("named".into()), ..Capture::at(place) }, &source.control).unwrap();

    source.turn("t3");
    source.tool("src/code", || play.sh("sed -i 20s/.*/regretted/ src/code"));
    let subject = json!({ "kind": "revert", "key": "t3", "prompt": "PROMPT-MARKER", "of": "PROMPT-MARKER" });
    let revert = PlanRequest { subject: Some(subject), ..PlanRequest::new("source", PlanKind::Revert, Some("t3")) };
    play.apply(&source, &source.workspace.plan(&revert, &source.control).unwrap(), None);

    play.apply(&source, &source.exact("t2"), Some("first"));
    let first = source.fork("first", &["t1"]);
    play.apply(&first, &first.plan(PlanKind::Redo, None), None);
    play.apply(&source, &source.exact("t2"), Some("second"));
    let mut second = source.fork("second", &["t1"]);
    second.turn("t4");
    second.tool("src/fork", || play.sh("echo fork > src/fork"));
    second.workspace.set_current_session("second").unwrap();
    play.note(play.sandbox.tree());

    let Recorder { sandbox, mut record } = play;
    sandbox.ok("purge --path secret");
    let request = PlanRequest::new("second", PlanKind::Rewind, Some("t1"));
    let of_src = second
        .workspace
        .plan(&PlanRequest { paths: vec!["src".into()], subject: revert.subject, ..request }, &second.control)
        .unwrap();
    record.plans = [of_src.id, second.exact("t1").id];
    record.workspace = sandbox.tree();
    record.timeline = json!(timeline_of(&second.workspace, "second"));
    record.timeline.as_object_mut().unwrap().retain(|field, _| !["workspace", "storeBytes"].contains(&field.as_str()));
    record.timeline["restores"][0].as_object_mut().unwrap().remove("subject");

    sandbox.database().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let database = fs::read(sandbox.store().join("store.db")).unwrap();
    for (extension, bytes) in [("db", database), ("json", serde_json::to_vec(&record).unwrap())] {
        zstd::stream::copy_encode(
            &bytes[..],
            fs::File::create_new(fixture(format_of(&sandbox), extension)).unwrap(),
            19,
        )
        .unwrap();
    }
}
