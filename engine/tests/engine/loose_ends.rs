//! What a plan leaves on disk stays hidden from Git, and a work tree that stays is named.

use serde_json::json;

use crate::support::{PLANNERS, Sandbox, mixed, text};

/// The pause lets the files' clock pass the point's time.
const ADD_WORK_TREE: &str = "sleep 0.05; mkdir -p .agents/worktrees; echo '*' > .agents/worktrees/.gitignore
    git worktree add -q -b topic \".agents/worktrees/it's\"";

fn repository(script: &str) -> Sandbox {
    Sandbox::with(&format!("git init -q --template= -b main; echo old > code; {script}; git add .; git commit -qm one"))
}

#[test]
fn a_work_tree_stays_hidden_and_its_command_lets_the_turn_be_played_again() {
    for planner in PLANNERS {
        let sandbox = repository("true");
        let (old, mut host) = (sandbox.tree(), sandbox.host());
        host.turn("t1");
        host.command(|| sandbox.sh(&format!("{ADD_WORK_TREE}; echo new > code")));
        let new = sandbox.tree();

        let plan = planner(&mut host, "t1");
        let report = host.apply(&plan);
        sandbox.assert_tree(&mixed(&old, &new, &[".agents", ".git"]));
        assert_eq!(sandbox.sh("git status --short"), "");
        let remove = r"git worktree remove -- '.agents/worktrees/it'\''s' && git branch -d topic";
        let commands =
            json!([["git", "worktree", "remove", "--", ".agents/worktrees/it's"], ["git", "branch", "-d", "topic"]]);
        let remedy = json!({ "kind": "git", "folder": ".", "commands": commands, "line": remove });
        let expected = json!([
            { "kind": "work-tree", "path": ".agents/worktrees/it's", "branch": "topic", "remedy": remedy },
            { "kind": "ignore-rules", "path": ".agents/worktrees/.gitignore", "hides": ".agents/worktrees/it's", "others": 0 },
        ]);
        assert_eq!((&plan.0["looseEnds"], &report["restore"]["looseEnds"]), (&expected, &expected));

        sandbox.sh(remove);
        assert_eq!(host.exact("t1").0.get("looseEnds"), None);
        sandbox.sh(ADD_WORK_TREE);
    }
}

#[test]
fn a_work_tree_outside_the_workspace_is_named_and_what_is_older_than_the_point_is_not() {
    let sandbox = repository("true");
    sandbox.sh("git branch older; git worktree add -q ../earlier");
    let mut host = sandbox.host_in_turn("t1");
    host.command(|| sandbox.sh("sleep 0.05; git worktree add -q ../later older"));

    let path = sandbox.sh("cd ../later; pwd -P").trim_end().to_owned();
    let remove = format!("git worktree remove -- {path}");
    let remedy =
        json!({ "kind": "git", "folder": ".", "commands": [remove.split(' ').collect::<Vec<_>>()], "line": remove });
    assert_eq!(host.exact("t1").0["looseEnds"], json!([{ "kind": "work-tree", "path": path, "remedy": remedy }]));
}

#[test]
fn only_the_rules_that_hide_something_which_stays_are_kept() {
    let agents_rules = r"printf '# mine\n.env*\n!.env.example\nmade/\nnode_modules/\n' >> .gitignore";
    let kept = ".env*\n!.env.example\nnode_modules/\n";
    for (first, expected) in [
        ("true", kept.to_owned()),
        (r"printf '*.log\r\n' > .gitignore", format!("*.log\n{kept}").replace('\n', "\r\n")),
        ("mkdir .git/info; echo node_modules > .git/info/exclude", ".env*\n!.env.example\n".into()),
    ] {
        let sandbox = repository(first);
        let mut host = sandbox.host_in_turn("t1");
        host.command(|| {
            sandbox.sh(&format!("{agents_rules}; mkdir -p made a/node_modules; touch made/x a/node_modules/x"))
        });
        host.end();
        sandbox.write(".env", "TOKEN=made-up");
        let new = sandbox.tree();

        let plan = host.keep_mine("t1");
        host.apply(&plan);
        assert_eq!(sandbox.read(".gitignore"), expected);
        assert_eq!(sandbox.sh("git add -An"), "add '.gitignore'\n");
        assert_eq!(text(&plan.0["looseEnds"][0]["hides"]), ".env");
        host.redo();
        sandbox.assert_tree(&new);
    }
}

#[test]
fn a_rule_goes_back_if_the_point_had_the_file_in_sight() {
    for planner in PLANNERS {
        let sandbox = repository("true");
        sandbox.write("notes", "mine");
        let (old, mut host) = (sandbox.tree(), sandbox.host());
        host.turn("t1");
        host.command(|| sandbox.write(".gitignore", "notes\n"));
        let plan = planner(&mut host, "t1");
        host.apply(&plan);
        sandbox.assert_tree(&old);
    }
}

#[test]
fn the_user_can_have_the_ignore_file_as_it_was() {
    for by_name in [true, false] {
        let sandbox = repository("true");
        let mut host = sandbox.host_in_turn("t1");
        host.command(|| sandbox.sh("echo node_modules > .gitignore; mkdir node_modules; touch node_modules/x"));
        let paths = if by_name { vec![json!({ "path": ".gitignore" })] } else { vec![] };
        let plan = host.plan(json!({ "kind": "rewind", "target": "t1", "paths": paths, "keepMine": false }));
        assert_eq!(plan.ticked().contains(&".gitignore".into()), by_name);

        let report = host.select(&plan, json!({ "include": [plan.index(".gitignore")] }));
        assert!(!sandbox.has(".gitignore"));
        assert_eq!(report["restore"].get("looseEnds"), None);
    }
}
