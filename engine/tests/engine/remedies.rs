//! A restore names what its files do not settle. Git's remedies are run here with real Git.

use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Host, PLANNERS, Sandbox, list, text};

/// `side` has two commits, and the first conflicts with `main`.
const BRANCHES: &str = "git init -q -b main; mkdir d; echo base > a; echo old > d/old; echo mine > mine
    git add .; git commit -qm base; git switch -qc side; echo side > a; echo f > f; git add .; git commit -qm side
    echo g > g; git add .; git commit -qm more; git switch -q main; echo main > a; git commit -qam main
    echo again > a; git commit -qam again";
const STATUS: &str = "git status; git ls-files --stage; git rev-parse HEAD";

fn ends_of(report: &Value) -> Vec<Value> {
    report["restore"].get("looseEnds").map_or(vec![], |ends| list(ends).into())
}

fn holding(host: &mut Host, report: &Value) -> Vec<Value> {
    list(&host.call("looseEnds", json!({ "restore": report["restore"]["id"] }))).into()
}

/// Runs the remedies that hold now as a front end does, without a shell.
#[track_caller]
fn realign(sandbox: &Sandbox, host: &mut Host, report: &Value) {
    let root = std::path::PathBuf::from(sandbox.sh("pwd -P").trim_end());
    for remedy in holding(host, report).iter().filter_map(|end| end.get("remedy")) {
        for words in list(&remedy["commands"]) {
            let words = list(words).iter().map(text).collect_vec();
            let mut command = Command::new(&words[0]);
            command.args(&words[1..]).current_dir(root.join(text(&remedy["folder"])));
            let ran = command.env("GIT_COMMITTER_NAME", "t").env("GIT_COMMITTER_EMAIL", "t@t").output().unwrap();
            assert!(ran.status.success(), "{words:?}: {}", String::from_utf8_lossy(&ran.stderr));
        }
    }
    assert!(holding(host, report).iter().all(|end| end.get("remedy").is_none()));
}

fn rewind(host: &mut Host) -> Value {
    let plan = host.keep_mine("t1");
    let report = host.apply(&plan);
    assert_eq!(plan.0.get("looseEnds"), report["restore"].get("looseEnds"));
    report
}

#[test]
fn after_the_remedy_git_is_as_it_was_whatever_the_agent_left_open() {
    let plays = [
        ("echo bad > a; git add a; git mv d/old \"d/it's *\"; chmod +x mine; git add mine", None),
        ("echo new > new; git add -N new; git rm -q --cached a", None),
        ("git merge side", Some("merge")),
        ("git rebase side", Some("rebase")),
        ("git rebase --apply side", Some("rebase")),
        ("git format-patch -2 side --stdout | git am -3", Some("am")),
        ("git cherry-pick side~1", Some("cherry-pick")),
        ("git cherry-pick side~1 side; git reset -q --hard", Some("cherry-pick")),
        ("git revert --no-edit HEAD~1", Some("revert")),
        ("git bisect start HEAD HEAD~2", Some("bisect")),
    ];
    for (script, operation) in plays {
        let sandbox = Sandbox::with(BRANCHES);
        let (status, mut host) = (sandbox.sh(STATUS), sandbox.host());
        let commits = sandbox.sh("git rev-parse main side");
        host.turn("t1");
        host.command(|| sandbox.sh(&format!("set +e; exec >/dev/null 2>&1; {script}; true")));

        let report = rewind(&mut host);
        let ends = ends_of(&report);
        assert_eq!((ends.len(), &ends[0]["unfinished"]), (1, &json!(Vec::from_iter(operation))), "{script}");
        assert_eq!(holding(&mut host, &report), ends, "{script}");
        realign(&sandbox, &mut host, &report);
        assert_eq!((sandbox.sh(STATUS), sandbox.sh("git rev-parse main side")), (status, commits), "{script}");
        assert_eq!(holding(&mut host, &report), [] as [Value; 0]);
    }
}

#[test]
fn what_the_user_staged_before_the_point_is_staged_again() {
    let half_staged = "echo half > mine; git add mine; echo whole > mine; git rm -q d/old; echo n > n; git add -N n";
    let many = "mkdir many; for i in $(seq 1100); do : > many/$i; done; git add -A";
    for script in ["echo bad > a; git add -A", "git reset -q", "git add -A; git commit -qm all", many] {
        let sandbox = Sandbox::with(&format!("{BRANCHES}; {half_staged}"));
        let status = "git status --short; git ls-files --stage; git rev-parse HEAD; cat mine";
        let (before, mut host) = (sandbox.sh(status), sandbox.host());
        host.turn("t1");
        host.command(|| sandbox.sh(script));
        let agents = sandbox.sh("git rev-parse main");
        let report = rewind(&mut host);
        realign(&sandbox, &mut host, &report);
        assert_eq!((sandbox.sh(status), sandbox.sh("git rev-parse main")), (before, agents), "{script}");
    }
}

#[test]
fn what_the_user_staged_since_stays_staged_even_after_the_restore() {
    for planner in PLANNERS {
        let sandbox = Sandbox::with(BRANCHES);
        let mut host = sandbox.host_in_turn("t1");
        host.command(|| sandbox.sh("echo bad > a; git add a"));
        host.end();
        sandbox.sh("echo only-staged > mine; git add mine; echo later > mine");
        let plan = planner(&mut host, "t1");
        let report = host.apply(&plan);
        let stays = Vec::from_iter(plan.ticked().into_iter().filter(|path| path == "mine"));
        assert_eq!(
            (&ends_of(&report)[0]["staged"], &ends_of(&report)[0]["staysStaged"]),
            (&json!(["a"]), &json!(stays))
        );

        sandbox.sh("echo afterwards > d/old; git add d/old");
        realign(&sandbox, &mut host, &report);
        assert_eq!(sandbox.sh("git show :a :mine :d/old"), "again\nonly-staged\nafterwards\n");
    }
}

#[test]
fn a_merge_of_the_users_is_never_ended() {
    let sandbox = Sandbox::with(&format!("{BRANCHES}; git merge side >/dev/null || true"));
    let (status, mut host) = (sandbox.sh(STATUS), sandbox.host());
    host.turn("t1");
    host.command(|| sandbox.sh("echo resolved > a; echo new > new; git add a new"));
    let report = rewind(&mut host);
    realign(&sandbox, &mut host, &report);
    assert_eq!(sandbox.sh(STATUS), status);

    let sandbox = Sandbox::with(BRANCHES);
    let mut host = sandbox.host_in_turn("t1");
    host.end();
    sandbox.sh("git merge side || true");
    let end = &host.exact("t1").0["looseEnds"][0];
    assert_eq!((&end["unfinished"], end.get("remedy")), (&json!(["merge"]), None));
}

#[test]
fn a_redo_says_that_the_merge_is_no_longer_open_and_where_its_markers_are() {
    let sandbox = Sandbox::with(BRANCHES);
    let mut host = sandbox.host_in_turn("t1");
    host.command(|| sandbox.sh("git merge side || true"));
    let report = rewind(&mut host);
    realign(&sandbox, &mut host, &report);

    let report = host.redo();
    let expected = json!({
        "kind": "git", "path": ".", "unfinished": [], "ended": ["merge"], "marked": ["a"],
        "staged": [], "stagedCount": 0, "staysStaged": [],
    });
    assert_eq!(ends_of(&report), [expected]);
    assert_eq!(holding(&mut host, &report), ends_of(&report));
    sandbox.sh("echo resolved > a");
    assert_eq!(holding(&mut host, &report)[0].get("marked"), None);
    sandbox.sh("git commit -qam resolved");
    assert_eq!(holding(&mut host, &report).len(), 0);
}

#[test]
fn an_item_goes_when_the_user_commits() {
    let sandbox = Sandbox::with(BRANCHES);
    let mut host = sandbox.host_in_turn("t1");
    host.command(|| sandbox.sh("echo bad > a; git commit -qam bad"));
    let report = rewind(&mut host);
    assert_eq!(holding(&mut host, &report).len(), 1);
    sandbox.sh("git commit -qam back");
    assert_eq!(holding(&mut host, &report).len(), 0);
}

#[test]
fn a_submodule_or_a_linked_work_tree_gets_its_head_and_its_pointer_back() {
    let submodule = "git clone -q . ../origin; git -c protocol.file.allow=always submodule -q add ../origin sub
        git commit -qm sub; git -C sub switch -q --detach";
    let linked = "echo sub > .git/info/exclude; git worktree add -q -b topic sub";
    let moves = "cd sub; git switch -q --detach; echo new > a; git commit -qam new";
    for (setup, script) in
        [submodule, linked].into_iter().cartesian_product([moves, "rm -rf sub", &format!("({moves}); rm -rf sub")])
    {
        let sandbox = Sandbox::with(&format!("{BRANCHES}; mkdir -p .git/info; {setup}"));
        let status = "git status; cd sub; git status --short --branch; git rev-parse HEAD; cat .git";
        let (before, mut host) = (sandbox.sh(status), sandbox.host());
        host.turn("t1");
        host.command(|| sandbox.sh(script));
        let report = rewind(&mut host);
        let has_moved = script.contains("commit");
        assert_eq!(
            ends_of(&report).iter().map(|end| text(&end["path"])).collect_vec(),
            Vec::from_iter(has_moved.then_some("sub"))
        );
        assert_eq!(report["restore"].get("gone"), None);
        realign(&sandbox, &mut host, &report);
        assert_eq!(sandbox.sh(status), before, "{script}");
        assert_eq!(sandbox.sh("git -C sub log --branches --format=%s").contains("new"), has_moved);
    }
}

/// The pauses let the files' clock pass a point's time.
fn installing(mark: &str) -> String {
    format!("sleep 0.03; mkdir -p $(dirname {mark}); touch {mark}; sleep 0.03")
}

#[test]
fn each_ecosystem_gets_its_own_install_command_until_something_is_installed() {
    let (node, python) = ("node_modules/p", ".venv/lib/python3.12/site-packages");
    let projects = [
        ("package.json", "package-lock.json", "node_modules/.package-lock.json", "npm ci"),
        ("package.json", "pnpm-lock.yaml", "node_modules/.modules.yaml", "pnpm install --frozen-lockfile"),
        ("package.json", "yarn.lock", "node_modules/.yarn-integrity", "yarn install --frozen-lockfile"),
        ("package.json .yarnrc.yml", "yarn.lock", "node_modules/.yarn-state.yml", "yarn install --immutable"),
        ("package.json", "bun.lock", node, "bun install --frozen-lockfile"),
        ("", "package.json", node, "npm install --no-package-lock"),
        ("pyproject.toml", "uv.lock", python, "uv sync --frozen --inexact"),
        ("pyproject.toml", "poetry.lock", python, "poetry install"),
        ("", "requirements-dev.txt", python, ".venv/bin/python -m pip install -r requirements-dev.txt"),
        ("Gemfile", "Gemfile.lock", "vendor/bundle/ruby/3.3.0/specifications", "bundle install"),
        ("composer.json", "composer.lock", "vendor/composer/installed.json", "composer install"),
    ];
    let in_each = |script: &dyn Fn(&str, &str, &str) -> String| {
        let scripts = projects.iter().enumerate().map(|(number, (others, lock, mark, _))| {
            format!("mkdir -p p{number:02}; (cd p{number:02}; {})", script(others, lock, mark))
        });
        scripts.collect_vec().join("\n")
    };
    let install = in_each(&|_, _, mark| format!("mkdir -p $(dirname {mark}); touch {mark}"));
    let sandbox = Sandbox::with(&format!(
        "echo vendor > .filesnapignore; echo 1 > Cargo.lock; echo 1 > go.sum\n{}\n{install}",
        in_each(&|others, lock, _| format!("touch {others} {lock}; echo one > {lock}"))
    ));
    let mut host = sandbox.host_in_turn("t1");
    host.command(|| {
        sandbox.sh(&format!(
            "echo 2 > Cargo.lock; echo 2 > go.sum; {}",
            in_each(&|_, lock, _| format!("echo two > {lock}"))
        ))
    });
    assert_eq!(host.exact("t1").0.get("looseEnds"), None, "nothing was installed");

    host.command(|| sandbox.sh(&format!("sleep 0.03; {install}")));
    let report = rewind(&mut host);
    let lines = holding(&mut host, &report).iter().map(|end| text(&end["remedy"]["line"])).collect_vec();
    let expected = projects.iter().enumerate().map(|(number, (.., line))| format!("cd p{number:02} && {line}"));
    assert_eq!(lines, expected.collect_vec());
    sandbox.sh(&format!("sleep 0.03; {install}"));
    assert_eq!(holding(&mut host, &report).len(), 0);
}

#[test]
fn only_an_edit_of_dependencies_counts_and_a_member_is_installed_by_its_workspace() {
    let pyproject = |version: &str, list: &str| format!("[project]\nversion = '{version}'\ndependencies = {list}\n");
    let edits = [
        (
            "lib/package.json",
            "\u{feff}{\r\n\"scripts\": {\"a\": \"b\"}, \"dependencies\": {\"p\": \"1\"}}".into(),
            None,
        ),
        ("lib/package.json", r#"{"dependencies": {"p": "2"}}"#.into(), Some("npm ci")),
        ("package-lock.json", r#"{"version": "2", "packages": {"": {"version": "2"}}}"#.into(), None),
        ("requirements.txt", "# why\r\np == 1  # pinned\r\n".into(), None),
        ("requirements.txt", "p==2".into(), Some("pip install -r requirements.txt")),
        ("py/pyproject.toml", pyproject("2", "[\n  \"p[x]==1\",\n]") + "[tool.ruff]\nfix = true\n", None),
        ("py/pyproject.toml", pyproject("1", "[\n  'p[x]==1',\n  'q',\n]"), Some("cd py && pip install -e .")),
    ];
    for (path, edited, line) in edits {
        let sandbox = Sandbox::with("mkdir lib py; echo p==1 > requirements.txt");
        sandbox.write("package.json", r#"{"workspaces": ["lib"]}"#);
        sandbox.write("package-lock.json", r#"{"version": "1", "packages": {"": {"version": "1"}}}"#);
        sandbox.write("lib/package.json", r#"{"dependencies": {"p": "1"}}"#);
        sandbox.write("py/pyproject.toml", pyproject("1", "['p[x]==1']"));
        let mut host = sandbox.host_in_turn("t1");
        host.command(|| (sandbox.write(path, &edited), sandbox.sh(&installing("node_modules/.package-lock.json"))));
        let plan = host.exact("t1");
        assert_eq!(plan.0["looseEnds"][0]["remedy"]["line"].as_str(), line, "{edited}");
        assert_eq!(ends_of(&host.select(&plan, json!({ "exclude": [plan.index(path)] }))).len(), 0);
    }
}
