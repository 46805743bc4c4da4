//! What a capture holds, and what it knowingly leaves out.

use crate::support::system::drives_wine;
use crate::support::{Ran, Sandbox, text};

#[test]
fn shell_changes_go_back_also_in_git_ignored_files() {
    let sandbox = Sandbox::with(
        "git init -q; printf '.env\\ndata/\\n' > .gitignore; mkdir data; echo 1 > data/a.csv; echo KEY=1 > .env
         echo old > untracked; echo one > edited; echo m > moved; git add edited moved",
    );
    let before = sandbox.tree();
    sandbox.capture("t1");
    sandbox.sh("echo two > edited.new; mv edited.new edited; cat > heredoc <<END\nx\nEND\nmv moved there; rm -r untracked .env data");
    sandbox.write_many("generated", 2000);

    assert_eq!(sandbox.ok("diff --to t1").paths("file").len(), 2007);
    sandbox.restore("t1");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn git_need_not_be_installed() {
    let sandbox = Sandbox::with("echo one > a");
    let without_git = |arguments| Ran::of(sandbox.command(arguments).env("PATH", "")).exits(0);
    without_git("capture --session s --turn t1");
    sandbox.write("a", "two");
    without_git("restore --session s --turn t1");
    assert_eq!(sandbox.read("a"), "one\n");
}

#[test]
fn nested_repositories_are_restored_and_their_git_directories_never_written() {
    let sandbox = Sandbox::with(
        "git init -q ../library; (cd ../library; echo l > l; git add l; git commit -qm l)
         git init -q app; (cd app; echo a > a; git submodule -q add ../../library sub; git add a; git commit -qm a)
         git init -q fresh; echo f > fresh/f",
    );
    let before = sandbox.tree();
    sandbox.capture("t1");
    sandbox.sh("echo x > app/a; echo x > app/sub/l; rm fresh/f");
    assert_eq!(sandbox.restore("t1").paths("written"), ["app/a", "app/sub/l", "fresh/f"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_commit_since_the_point_is_left_alone_and_shows_as_a_moved_head() {
    let sandbox = Sandbox::with(
        "git init -q; echo 1 > half; echo 1 > b; git add .; git commit -qm 1; echo 2 >> half; git add half; echo 3 >> half",
    );
    sandbox.capture("t1");
    let head_moved = || sandbox.host().exact("t1").0["git"].is_object();
    sandbox.sh("echo 2 > b; git pack-refs --all");
    assert!(!head_moved());
    sandbox.sh("git commit -qm 2");
    assert!(head_moved());

    let git = crate::support::read_tree(&sandbox.root.join(".git"));
    assert_eq!(sandbox.restore("t1").paths("written"), ["b"]);
    assert_eq!(crate::support::read_tree(&sandbox.root.join(".git")), git);
}

#[test]
fn tracked_files_are_held_in_skipped_directories_whatever_the_index_format() {
    for (init, after) in [
        ("", "true"),
        ("", "git update-index --index-version 4"),
        ("", "git update-index --split-index"),
        ("--object-format=sha256", "true"),
    ] {
        let sandbox = Sandbox::with(&format!(
            "git init -q {init}; mkdir -p node_modules/p; echo 1 > node_modules/p/patched; echo 1 > node_modules/p/other
             git add node_modules/p/patched; {after}"
        ));
        sandbox.capture("t1");
        sandbox.sh("echo 2 > node_modules/p/patched; echo 2 > node_modules/p/other");
        assert_eq!(sandbox.restore("t1").paths("written"), ["node_modules/p/patched"], "{init} {after}");
    }
}

#[test]
fn a_workspace_inside_a_repository_takes_its_index_and_ignore_rules() {
    let sandbox = Sandbox::with(
        "git init -q ..; echo '*.log' > ../.gitignore; mkdir .venv; echo 1 > .venv/t; git add -f .venv/t; echo 1 > a.log",
    );
    sandbox.capture("t1");
    sandbox.sh("echo 2 > .venv/t; echo 2 > a.log");
    let plan = sandbox.host().exact("t1");
    let files: Vec<_> = plan.files().iter().map(|file| (text(&file["path"]), file["gitIgnored"] == true)).collect();
    assert_eq!(files, [(".venv/t".into(), false), ("a.log".into(), true)]);
}

#[test]
fn a_same_size_edit_with_its_time_put_back_is_seen_also_on_a_coarse_clock() {
    for coarse in [false, true] {
        let sandbox = Sandbox::with("echo 0 > a; touch -r a ../time");
        let mut manifests = std::collections::HashSet::new();
        for round in 0..5 {
            sandbox.sh(&format!("echo {round} > a; touch -r ../time a"));
            let mut command = sandbox.command(&format!("capture --session s --turn {round}"));
            command.envs(coarse.then_some(("FILESNAP_COARSE_CLOCK", "1")));
            assert!(manifests.insert(Ran::of(&mut command).exits(0).last()["manifest"].clone()));
        }
    }
}

#[test]
fn unchanged_files_are_not_read_again() {
    let sandbox = Sandbox::with("echo a > a; echo b > b");
    // A file is trusted only once it is older than a tick of the file system's clock.
    let settled = (0..300).find(|round| sandbox.capture(&round.to_string()).last()["hashed"] == 0);
    assert!(settled.is_some());
    sandbox.write("a", "changed");
    let done = sandbox.capture("last");
    assert_eq!((done.last()["hashed"].as_u64(), done.last()["reused"].as_u64()), (Some(1), Some(1)));
}

#[test]
fn what_was_never_saved_stays_and_is_named() {
    let sandbox = Sandbox::with("echo small > grows");
    sandbox.capture("t1");
    sandbox.sh("mkdir -p app/node_modules/p; echo p > app/node_modules/p/i.js; echo {} > app/package.json; seq 1000 > big; seq 1000 > grows");
    let mut left = vec!["big: too-large", "grows: too-large", "app/node_modules: dependency"];
    if !drives_wine() {
        sandbox.sh("mkfifo pipe");
        left.push("pipe: special");
    }
    let restored = sandbox.ok("--max-file-bytes 100 restore --session s --turn t1");
    assert_eq!(restored.paths("deleted"), ["app/package.json"]);
    assert_eq!(restored.paths("left"), left);
    assert!(sandbox.has("big") && sandbox.has("app/node_modules/p/i.js") && (drives_wine() || sandbox.has("pipe")));
    assert!(sandbox.read("grows").ends_with("1000\n"));
}

#[test]
fn what_was_unreadable_at_the_point_is_not_deleted() {
    let sandbox = Sandbox::unprivileged("mkdir closed; echo 1 > closed/a; echo 1 > secret; chmod 0 closed secret");
    assert_eq!(sandbox.capture("t1").paths("dropped"), ["closed: unreadable", "secret: unreadable"]);
    assert_eq!(sandbox.ok("status").paths("unprotected"), ["closed: unreadable", "secret: unreadable"]);
    sandbox.sh("chmod 755 closed secret");
    let readable = sandbox.tree();
    assert_eq!(sandbox.restore("t1").paths("left"), ["closed: unreadable", "secret: unreadable"]);
    assert_eq!(sandbox.tree(), readable);
}

#[test]
fn skipped_directories_are_not_even_opened() {
    let sandbox = Sandbox::unprivileged(
        "mkdir -p node_modules target/deep; echo a > a; touch target/CACHEDIR.TAG; chmod 0 node_modules target/deep",
    );
    assert!(sandbox.capture("t1").paths("dropped").is_empty());
    assert_eq!(sandbox.ok("status").paths("unprotected"), ["node_modules: dependency", "target: dependency"]);
    sandbox.sh("chmod 755 node_modules target/deep");
}

#[test]
fn a_marker_in_a_source_folder_does_not_hide_the_work_beside_it() {
    let environment = |at: &str| {
        format!("mkdir -p {at}/bin {at}/lib/python3.12/site-packages/dep; touch {at}/pyvenv.cfg {at}/CACHEDIR.TAG")
    };
    let tracked = "git init -q; mkdir -p app/lib; echo a > app/lib/old.py; git add .";
    let packages = ["app/lib/python3.12/site-packages: dependency"];
    let cases: [(String, &str, &[&str]); 3] = [
        (environment("app"), "app/new.py", &packages),
        (format!("{tracked}; {}", environment("app")), "app/lib/new.py", &packages),
        (format!("{tracked}; touch app/CACHEDIR.TAG"), "app/new.py", &[]),
    ];
    for (script, work, left_out) in cases {
        let sandbox = Sandbox::with(&format!("{script}; {}; echo work > {work}", environment("env")));
        let before = sandbox.tree();
        sandbox.capture("t1");
        let mut unprotected = sandbox.ok("status").paths("unprotected");
        unprotected.retain(|line| line.ends_with("dependency"));
        unprotected.sort();
        assert_eq!(unprotected, [left_out, &["env: dependency"]].concat(), "{script}");
        sandbox.sh(&format!("rm {work}"));
        sandbox.restore("t1");
        sandbox.assert_tree(&before);
    }
}

#[test]
fn a_directory_that_has_become_a_cache_still_gets_its_files_back() {
    let sandbox = Sandbox::with("mkdir out; echo 1 > out/a");
    sandbox.capture("t1");
    sandbox.sh("echo 2 > out/a; touch out/CACHEDIR.TAG");
    assert_eq!(sandbox.restore("t1").paths("written"), ["out/a"]);
    sandbox.ok("undo --session s");
    assert_eq!(sandbox.read("out/a"), "2\n");
}

#[test]
fn a_flood_of_ignored_files_does_not_push_out_one_that_was_held() {
    let sandbox = Sandbox::with("printf '*.txt\\n.env\\n' > .gitignore; mkdir config; echo KEY=1 > config/.env");
    sandbox.capture("t1");
    sandbox.write_many(".", 6000);
    sandbox.write("config/.env", "corrupt");
    assert_eq!(sandbox.capture("t2").last()["dropped"], 1001);
    let restored = sandbox.restore("t1");
    assert_eq!(sandbox.read("config/.env"), "KEY=1\n");
    assert_eq!((restored.paths("deleted").len(), sandbox.tree().len()), (4999, 1004));
}

#[test]
fn a_workspace_past_the_entry_limit_still_gets_recent_changes_back_and_says_it_is_reduced() {
    for setup in ["true", "git init -q; git add ."] {
        let sandbox = Sandbox::with("");
        sandbox.write_many("old", 5200);
        sandbox.sh(&format!("sleep 0.05; echo 1 > renamed; echo 2 > deleted; {setup}"));
        let before = sandbox.tree();
        let captured = sandbox.ok("--max-entries 100 capture --session s --turn t1");
        assert_eq!(captured.last()["reduced"], true);
        assert_eq!(captured.paths("dropped").len(), if setup == "true" { 202 } else { 0 });
        sandbox.sh("mv renamed elsewhere; rm deleted; echo 3 > created");
        sandbox.ok("--max-entries 100 restore --session s --turn t1");
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn a_home_directory_is_reduced_and_its_declared_files_go_back() {
    let sandbox = Sandbox::with("mkdir notes videos; echo 1 > notes/a");
    (0..40).for_each(|index| {
        std::fs::File::create(sandbox.root.join(format!("videos/{index}"))).unwrap().set_len(300 << 20).unwrap()
    });
    let at_home = |arguments| Ran::of(sandbox.command(arguments).env("HOME", &sandbox.root)).exits(0);
    assert_eq!(at_home("capture --session s --turn t1").last()["reduced"], true);
    at_home("declare --session s --turn t1 --path notes/a");
    sandbox.write("notes/a", "2");
    assert_eq!(at_home("restore --session s --turn t1").paths("written"), ["notes/a"]);
}

#[test]
fn a_rule_added_later_survives_a_restore_and_keeps_its_paths_out() {
    let sandbox = Sandbox::with("mkdir secrets; echo early > secrets/a; echo early > secrets/gone; echo 1 > code");
    sandbox.capture("t1");
    sandbox.sh("echo secrets/ > .filesnapignore; echo LATE-MARKER > secrets/a; rm secrets/gone; echo 2 > code");
    let restored = sandbox.restore("t1");
    assert_eq!(
        (restored.paths("written"), restored.paths("left")),
        (vec!["code".into()], vec!["secrets: excluded".into()])
    );
    assert_eq!(sandbox.ok("declare --session s --turn t1 --path secrets/a").paths("dropped"), ["secrets/a: excluded"]);
    sandbox.capture("t2");
    assert!(sandbox.has(".filesnapignore") && !sandbox.stores("LATE-MARKER") && sandbox.stores("early"));

    sandbox.sh("rm -r secrets");
    assert!(sandbox.restore("t1").paths("written").is_empty());
    assert_eq!(sandbox.restore("t1 --path .filesnapignore").paths("deleted"), [".filesnapignore"]);
}

#[test]
fn a_rule_of_the_target_still_holds_after_it_is_removed() {
    let sandbox = Sandbox::with("echo '*.key' > .filesnapignore");
    sandbox.capture("t1");
    sandbox.sh("rm .filesnapignore; echo k > new.key");
    assert_eq!(sandbox.restore("t1").paths("left"), ["new.key: excluded"]);
    assert!(sandbox.has("new.key"));
}

#[test]
fn an_ignore_file_means_the_same_however_it_was_saved() {
    let saved = [
        "a.key\nprivate/\n",
        "a.key\r\nprivate/\r\n",
        "\u{feff}a.key\nprivate/",
        "a.key\rprivate/\r",
        "  a.key \t\n\n\tprivate/\u{a0}\n# note\n",
    ];
    for text in saved {
        let sandbox = Sandbox::with("mkdir private; touch a.key private/b public");
        sandbox.write(".filesnapignore", text);
        assert_eq!(sandbox.ok("status").paths("unprotected"), ["a.key: excluded", "private: excluded"], "{text:?}");
    }
}

#[test]
fn an_ignore_file_that_cannot_be_used_stops_the_capture_by_name() {
    let broken = [
        ("printf '\\377\\376a\\0' > .filesnapignore", "UTF-8"),
        ("printf '# Keys\\r\\n\\r\\n[z-a]' > .filesnapignore", ": line 3 is not a valid pattern."),
        ("mkdir .filesnapignore", "must be a file"),
        ("ln -s nowhere .filesnapignore", "No such file"),
        ("echo a > .filesnapignore; chmod 0 .filesnapignore", "Permission denied"),
    ];
    let sandbox = Sandbox::unprivileged("echo SECRET-MARKER > a");
    // The last two need a link and a mode.
    for (script, cause) in &broken[..if drives_wine() { 3 } else { 5 }] {
        sandbox.sh(&format!("rm -rf .filesnapignore; {script}"));
        let message = sandbox.run("capture --session s --turn t1").refuses("bad-ignore-file");
        assert!(message.contains(".filesnapignore") && message.contains(cause), "{message}");
    }
    assert!(!sandbox.stores("SECRET-MARKER"));
}

#[test]
fn a_store_inside_the_workspace_is_not_captured() {
    let mut sandbox = Sandbox::with("echo 1 > a");
    sandbox.data = sandbox.root.join("state/store");
    let first = sandbox.capture("t1");
    assert_eq!(sandbox.capture("t2").last()["manifest"], first.last()["manifest"]);
    assert_eq!(sandbox.ok("status").paths("unprotected"), ["state/store: own-data"]);
}
