//! A revert, an apply and a rewind find a turn's files wherever they have moved.

use serde_json::json;

use crate::support::{Host, Sandbox};

const SETUP: &str = "mkdir src; seq 10 > src/a; seq 21 30 > src/b; cp src/a src/twin; touch src/empty; sleep 0.1";
const EDIT: &str = "sed -i 2s/.*/two/ src/a";
/// Prints every path with its lines.
const LIST: &str = "find . -mindepth 1 | sort | while read p; do echo $p $(test -f $p && cat $p); done";

fn turn(host: &mut Host, sandbox: &Sandbox, key: &str, scripts: &[&str]) {
    host.turn(key);
    for script in scripts {
        host.command(|| sandbox.sh(script));
    }
    host.end();
}

fn after(scripts: &[&str]) -> String {
    Sandbox::with(&format!("{SETUP}; {}", scripts.join("; "))).sh(LIST)
}

fn carry_out(host: &mut Host, kind: &str) {
    let plan = host.plan(json!({ "kind": kind, "target": "t1" }));
    let report = host.apply(&plan);
    assert_eq!((&report["kept"], &report["left"]), (&json!([]), &json!([])));
}

/// A turn, what happens later, and a script that has the later work alone, or both, as its result.
const STORIES: [(&str, &[&str], &str, &str); 10] = [
    (EDIT, &["mv src/a b", "mv b c"], "mv src/a c", "sed -i 2s/.*/two/ c"),
    (EDIT, &["mv src/a b; echo 11 >> b"], "mv src/a b; echo 11 >> b", "sed -i 2s/.*/two/ b"),
    (EDIT, &["cp src/a b; rm src/a"], "mv src/a b", "sed -i 2s/.*/two/ b"),
    (EDIT, &["mv src/a b; echo see b > src/a"], "mv src/a b; echo see b > src/a", "sed -i 2s/.*/two/ b"),
    (EDIT, &["mv src/a src/b"], "mv src/a src/b", "sed -i 2s/.*/two/ src/b"),
    (EDIT, &["cp -r src lib; rm -r src", "mv lib app"], "mv src app", "sed -i 2s/.*/two/ app/a"),
    ("echo x > src/empty", &["mv src lib"], "mv src lib", "echo x > lib/empty"),
    (
        "rm src/b; mkdir src/d; echo n > src/d/n",
        &["mv src lib"],
        "mv src lib",
        "rm lib/b; mkdir lib/d; echo n > lib/d/n",
    ),
    ("mv src/b src/c", &["mv src lib"], "mv src lib", "mv lib/b lib/c"),
    ("mv src/b src/c", &["sed -i s/25/x/ src/[bc]"], "sed -i s/25/x/ src/b", "mv src/b src/c"),
];

#[test]
fn a_revert_follows_the_moves_of_the_agent_and_of_the_user() {
    for (index, (work, later, alone, _)) in STORIES.into_iter().enumerate() {
        let sandbox = Sandbox::with(SETUP);
        let mut host = sandbox.host();
        turn(&mut host, &sandbox, "t1", &[work]);
        if index % 2 == 0 {
            turn(&mut host, &sandbox, "t2", later);
        } else {
            sandbox.sh(&later.join("; "));
        }
        println!("{work}, then {later:?}");
        carry_out(&mut host, "revert");
        assert_eq!(sandbox.sh(LIST), after(&[alone]));
    }
}

#[test]
fn an_apply_follows_the_moves_of_this_branch() {
    for (work, later, alone, on_top) in STORIES {
        let sandbox = Sandbox::with(SETUP);
        let mut host = sandbox.host();
        turn(&mut host, &sandbox, "t1", &[work]);
        carry_out(&mut host, "rewind");
        turn(&mut host, &sandbox, "t2", later);
        println!("{work}, then {later:?}");
        carry_out(&mut host, "apply");
        assert_eq!(sandbox.sh(LIST), after(&[alone, on_top]));
    }
}

#[test]
fn an_apply_takes_back_the_renames_of_the_other_branch() {
    let sandbox = Sandbox::with(SETUP);
    let mut host = sandbox.host();
    turn(&mut host, &sandbox, "t0", &["mv src/a theirs"]);
    turn(&mut host, &sandbox, "t1", &["seq 100 130 >> theirs"]);
    let plan = host.plan(json!({ "kind": "rewind", "target": "t0" }));
    host.apply(&plan);
    sandbox.sh("mv src/a ours");
    carry_out(&mut host, "apply");
    assert_eq!(sandbox.sh(LIST), after(&["mv src/a ours; seq 100 130 >> ours"]));
}

#[test]
fn a_move_in_two_steps_is_followed_and_a_backup_is_not() {
    for (later, alone) in [
        (["cp src/a b", "rm src/a"], "mv src/a b"),
        (["sed -i.bak s/9/x/ src/a", "true"], "sed 2s/.*/two/ src/a > src/a.bak; sed -i s/9/x/ src/a"),
        (["mv src/a old", "sed s/9/x/ old > src/a"], "sed 2s/.*/two/ src/a > old; sed -i s/9/x/ src/a"),
    ] {
        let sandbox = Sandbox::with(SETUP);
        let mut host = sandbox.host();
        turn(&mut host, &sandbox, "t1", &[EDIT]);
        turn(&mut host, &sandbox, "t2", &later);
        carry_out(&mut host, "revert");
        assert_eq!(sandbox.sh(LIST), after(&[alone]), "{later:?}");
    }
}

#[test]
fn a_conflict_is_at_the_new_path_which_the_old_one_selects() {
    let sandbox = Sandbox::with(SETUP);
    let mut host = sandbox.host();
    turn(&mut host, &sandbox, "t1", &[EDIT, "echo more >> src/b"]);
    turn(&mut host, &sandbox, "t2", &["mv src/a b", "sed -i s/two/deux/ b"]);
    let plan = host.plan(json!({ "kind": "revert", "target": "t1", "paths": [{ "path": "src/a" }] }));
    assert!(plan.ticked().is_empty());
    host.select(&plan, json!({ "include": [plan.index("b")] }));
    assert_eq!(sandbox.sh(LIST), after(&["mv src/a b; echo more >> src/b"]));
}

#[test]
fn a_rewind_makes_no_second_file_of_one_that_the_user_has_moved_on() {
    let sandbox = Sandbox::with(SETUP);
    let mut host = sandbox.host();
    turn(&mut host, &sandbox, "t1", &["cp src/b src/c; rm src/b; echo new > note"]);
    sandbox.sh("sed -i 's/^/\t/' src/c");
    turn(&mut host, &sandbox, "t2", &[]);
    sandbox.sh("cp src/c src/d; rm src/c");
    let mut expected = sandbox.tree();
    expected.remove(std::path::Path::new("note"));

    let plan = host.plan(json!({ "kind": "rewind", "target": "t1", "keepMine": true }));
    host.apply(&plan);
    sandbox.assert_tree(&expected);
}

#[test]
fn overwriting_a_conflict_in_a_block_that_was_indented_since_keeps_its_other_lines() {
    let sandbox = Sandbox::with(SETUP);
    let mut host = sandbox.host();
    turn(&mut host, &sandbox, "t1", &[EDIT]);
    sandbox.sh("sed -i 's/^/  /; s/  7/  mine/' src/a");

    let plan = host.plan(json!({ "kind": "revert", "target": "t1" }));
    host.try_apply(&plan, json!({ "resolutions": [{ "file": plan.index("src/a"), "take": [0] }] })).exits(0);
    assert_eq!(sandbox.read("src/a"), "  1\n2\n  3\n  4\n  5\n  6\n  mine\n  8\n  9\n  10\n");
}
