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
fn braces_are_plain_characters_to_git_and_also_list_choices_in_an_exclusion() {
    let sandbox = Sandbox::with("git init -q");
    let mut host = sandbox.host_in_turn("t1");
    NAMES.iter().for_each(|name| sandbox.write(name, "new"));
    for rule in RULES {
        sandbox.write(".gitignore", rule);
        let expected = ignored_by_git(&sandbox);
        assert!(!expected.is_empty());
        assert_eq!(git_ignored(&mut host), expected, "{rule} in .gitignore");

        let choices = match rule {
            "{a,b}" => &["a", "b"][..],
            "*.{js,ts}" => &["x.js"],
            _ => &[],
        };
        let expected = expected.iter().map(String::as_str).chain(choices.iter().copied()).sorted().collect_vec();
        sandbox.sh("mv .gitignore .filesnapignore");
        let deleted = host.exact("t1").ticked();
        let spared = NAMES.into_iter().filter(|name| !deleted.iter().any(|path| path == name)).sorted();
        assert_eq!(spared.collect_vec(), expected, "{rule} in .filesnapignore");
        sandbox.write(".filesnapignore", "");
        host.exact("t1");
        sandbox.sh("rm .filesnapignore");
    }
}

#[test]
fn every_reading_of_a_rule_with_braces_is_kept_out_and_nothing_else() {
    let sandbox = Sandbox::with("");
    sandbox.write(".filesnapignore", "{{name}}/\n.env{,.local}\n{a,b/{c,d}}.{pem,key}\n{!x,y}\n*.log\n!{one,two}.log");
    let secret = ["{{name}}/k", ".env", ".env.local", ".env{,.local}", "a.pem", "b/d.key", "!x", "three.log"];
    let held = ["name/k", ".env.example", "b.pem", "x", "one.log"];
    secret.iter().for_each(|path| sandbox.write(path, "SECRET-MARKER"));
    held.iter().for_each(|path| sandbox.write(path, "held"));
    sandbox.capture("t1");
    assert!(!sandbox.stores("SECRET-MARKER"));
    assert_eq!(sandbox.ok("export --turn t1 --to ../copy").last()["written"], held.len() + 1);

    sandbox.write(".filesnapignore", "{a,b}".repeat(40));
    sandbox.run("capture --session s --turn t2").refuses("bad-ignore-file");
}

#[test]
fn rules_outlast_their_file_until_an_empty_one_lifts_them() {
    let sandbox = Sandbox::with("echo .env > .filesnapignore; echo SECRET-MARKER > .env; echo 1 > a");
    let says_missing = || sandbox.ok("status").events("rules").count() == 1;
    sandbox.capture("t1");
    assert!(!says_missing());
    sandbox.sh("rm .filesnapignore");
    sandbox.ok("delete --session s");
    sandbox.capture("t2");
    assert_eq!(sandbox.ok("declare --session s --turn t2 --path .env").paths("ignored"), [".env"]);
    assert!(says_missing());

    sandbox.host().call("exclude", json!({ "path": "{a,b}" }));
    assert_eq!(sandbox.read(".filesnapignore"), ".env\n/\\{a,b}\n");
    sandbox.capture("t3");
    assert!(!sandbox.stores("SECRET-MARKER"));

    sandbox.write(".filesnapignore", "");
    sandbox.capture("t4");
    assert!(sandbox.stores("SECRET-MARKER"));
    sandbox.sh("rm .filesnapignore");
    assert!(!says_missing());
}

#[test]
fn lifting_a_purge_says_if_something_else_keeps_the_file_out() {
    let sandbox = Sandbox::with("echo 1 | tee a b c.pem");
    sandbox.capture("t1");
    ["a", "b", "c.pem"].iter().for_each(|path| _ = sandbox.ok(&format!("purge --path {path}")));
    sandbox.write(".filesnapignore", "b\n*.pem");
    let lift = |path| sandbox.ok(&format!("purge --lift --path {path}")).last()["stillExcluded"] == true;
    assert_eq!(["a", "b", "c.pem"].map(lift), [false, true, true]);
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
        let mut host = sandbox.host_in_turn("t1");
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
        let mut host = sandbox.host_in_turn("t1");
        sandbox.write(secret, "KEY=only");
        let point = host.step(&[]);
        sandbox.write(secret, "KEY=changeme");
        let plan = host.plan(json!({ "kind": "rewind", "target": point, "keepMine": false }));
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
