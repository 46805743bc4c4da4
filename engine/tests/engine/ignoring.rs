//! Which files are excluded or git-ignored, with Git as the judge, and which of them win a place in the budget.

use itertools::Itertools;
use serde_json::json;

use crate::support::{Host, Sandbox, text};

const NAMES: [&str; 12] =
    ["{{name}}/k", "{a,b}", "a", "b", "a}", "{", "x.{js,ts}", "x.js", "deep/{id}/page", "{}", ",", "a{b"];
const RULES: [&str; 10] =
    ["{{name}}/", "a}", "{a,b}", "*.{js,ts}", "{", "**/{id}/*", "\\{a,b\\}", "[{]*", "*[}]", "{*\n!{a,b}"];

fn ignored_by_git(sandbox: &Sandbox) -> Vec<String> {
    let names = NAMES.map(|name| format!("'{name}'")).join(" ");
    sandbox.sh(&format!("git check-ignore {names} || true")).lines().map(String::from).sorted().collect()
}

fn git_ignored(host: &mut Host) -> Vec<String> {
    let plan = host.exact("t1");
    plan.files().iter().filter(|file| file["gitIgnored"] == true).map(|file| text(&file["path"])).sorted().collect()
}

#[test]
fn braces_are_plain_characters_as_they_are_to_git() {
    let sandbox = Sandbox::with("git init -q");
    let mut host = sandbox.host();
    host.turn("t1");
    NAMES.iter().for_each(|name| sandbox.write(name, "new"));
    for rule in RULES {
        sandbox.write(".gitignore", rule);
        let expected = ignored_by_git(&sandbox);
        assert!(!expected.is_empty());
        assert_eq!(git_ignored(&mut host), expected, "{rule} in .gitignore");

        sandbox.sh("mv .gitignore .filesnapignore");
        let deleted = host.exact("t1").ticked();
        let spared = NAMES.into_iter().filter(|name| !deleted.iter().any(|path| path == name)).sorted();
        assert_eq!(spared.collect_vec(), expected, "{rule} in .filesnapignore");
        sandbox.sh("rm .filesnapignore");
    }
}

#[test]
fn a_folder_with_braces_in_its_name_is_kept_out_and_a_rule_that_lists_choices_gets_a_warning() {
    let sandbox =
        Sandbox::with("mkdir '{{name}}'; echo SECRET-MARKER > '{{name}}/k'; echo '{{name}}/' > .filesnapignore");
    sandbox.capture("t1");
    assert!(!sandbox.stores("SECRET-MARKER"));
    let warns = || sandbox.ok("doctor").events("finding").any(|finding| finding["code"] == "ignore-braces");
    assert!(!warns());
    sandbox.write(".filesnapignore", "*.{key,pem}");
    assert!(warns());
}

#[test]
fn the_global_excludes_count_as_git_ignored_wherever_git_finds_them() {
    let places = [
        "mkdir -p ~/.config/git; echo a > ~/.config/git/ignore",
        "echo a > ~/mine; git config --global core.excludesFile '~/mine'",
        "echo a > ~/mine; git config core.excludesFile \"$HOME/mine\"",
        "mkdir -p ~/.config/git; echo b > ~/.config/git/ignore; echo a > ~/mine; git config --global core.excludesFile ~/mine",
        "echo b > ~/other; echo a > ~/mine; git config --global core.excludesFile ~/other; git config core.excludesFile ~/mine",
        "mkdir -p ~/.config/git; printf 'a\\nb\\n' > ~/.config/git/ignore; echo '!b' > .gitignore",
        "mkdir -p ~/.config/git; echo /a > ~/.config/git/ignore",
    ];
    for place in places {
        let sandbox = Sandbox::with(&format!("git init -q; {place}"));
        let mut host = sandbox.host();
        host.turn("t1");
        sandbox.sh("touch a b");
        assert_eq!(ignored_by_git(&sandbox), ["a"]);
        assert_eq!(git_ignored(&mut host), ["a"], "{place}");
    }
}

#[test]
fn a_small_new_secret_wins_over_a_flood_of_any_shape() {
    let flood =
        |folder: &str, count: u32| format!("mkdir -p {folder}; (cd {folder}; seq -f %g.o {count} | xargs touch)");
    let shapes = [
        (flood(".next/cache", 5100), ".env"),
        (flood("out", 5100), "apps/web/config/.env"),
        (flood(".", 5100), "server/.env"),
        (flood(".", 5100), ".env"),
        (
            "seq -f out/%g 1300 | xargs mkdir -p; for f in a b c d; do seq -f out/%g/$f 1300; done | xargs touch"
                .into(),
            "z/y/x/.env",
        ),
    ];
    for (flood, secret) in shapes {
        let sandbox =
            Sandbox::with(&format!("git init -q; printf '.env\\n.next/\\nout/\\n*.o\\n' > .gitignore; {flood}"));
        let mut host = sandbox.host();
        host.turn("t1");
        sandbox.write(secret, "KEY=only");
        let point = host.step(&[]);
        sandbox.write(secret, "KEY=changeme");
        let plan = host.plan(json!({ "kind": "restore", "target": point }));
        assert_eq!(plan.ticked(), [secret], "{flood}");
        host.apply(&plan);
        assert_eq!(sandbox.read(secret), "KEY=only");
    }
}

#[test]
fn status_agrees_with_the_next_capture_as_a_cause_of_reduced_coverage_comes_and_goes() {
    let sandbox = Sandbox::with("echo 1 > code");
    let flood = "mkdir download; cd download; seq 200 | xargs touch";
    let changes = [("true", false), (flood, true), ("true", true), ("rm -r download", false), (flood, true)];
    let changes = changes.into_iter().chain([("echo download > .filesnapignore", false)]);
    for (turn, (change, reduced)) in changes.enumerate() {
        sandbox.sh(change);
        let status = sandbox.ok("--max-entries 100 status");
        let capture = sandbox.ok(&format!("--max-entries 100 capture --session s --turn {turn}"));
        assert_eq!([&status.last()["reduced"], &capture.last()["reduced"]], [reduced; 2], "{change}");
    }
}

#[test]
fn status_names_the_same_files_as_the_next_capture_when_the_budget_runs_out() {
    let sandbox = Sandbox::with("git init -q; echo '*.o' > .gitignore; mkdir b; cd b; seq -f %g.o 4990 | xargs touch");
    sandbox.capture("t1");
    sandbox.sh("mkdir a c; touch new.o; seq -f a/%g.o 20 | xargs touch; seq -f c/%g.o 20 | xargs touch");
    let named = sandbox.ok("status").paths("unprotected");
    let named = named.into_iter().filter(|line| line.ends_with("budget")).collect_vec();
    assert_eq!((named.len(), named), (31, sandbox.capture("t2").paths("dropped")));
}
