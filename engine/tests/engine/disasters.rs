//! A wiped project, a moved folder, and another project at the same path.

use std::fs::{self, File};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::support::{Sandbox, read_tree, rounds, system};

const PROJECT: &str = "git init -q -b main; echo one > f; mkdir d; echo d > d/e; git add .; git commit -qm one; git gc -q
    git branch side; echo two > f; git commit -qam unpushed; echo stashed > f; git stash -q; echo staged > g; git add g";
const GIT_STATE: &str =
    "git fsck --full --no-progress; git for-each-ref; git stash list; git status --short; git reflog";
const WITH_REPOSITORY: &str = "restore --session s --turn t1 --with-repository";

/// A sandbox whose project is the folder `app`, so that it can be moved and deleted.
fn with_app(script: &str) -> Sandbox {
    let sandbox = Sandbox::with(&format!("mkdir app; cd app; {script}"));
    sandbox.ok("--cwd app capture --session s --turn t1");
    sandbox
}

#[test]
fn a_deleted_project_comes_back_with_its_latest_commits_and_only_when_asked() {
    let sandbox = with_app(PROJECT);
    let files = sandbox.sh("cd app; cat f g d/e");
    sandbox.sh("cd app; git commit -qm later");
    sandbox.ok("--cwd app capture --session s --turn t2");
    let git = sandbox.sh(&format!("cd app; {GIT_STATE}"));
    sandbox.sh("rm -rf app");

    assert_eq!(sandbox.ok("--cwd app diff --to t1").paths("file"), ["d/e", "f", "g"]);
    sandbox.ok("--cwd app status");
    sandbox.run("--cwd app capture --session s --turn t3").refuses("bad-workspace");
    sandbox.run("--cwd app restore --session s --turn t1 --expect none").refuses("unknown-plan");
    assert!(!sandbox.has("app"));

    sandbox.ok("--cwd app restore --session s --turn t1");
    assert!(!sandbox.has("app/.git"));
    sandbox.ok("--cwd app gc");
    assert_eq!(sandbox.ok(&format!("--cwd app {WITH_REPOSITORY}")).paths("written"), [".git"]);
    assert_eq!((sandbox.sh("cd app; cat f g d/e"), sandbox.sh(&format!("cd app; {GIT_STATE}"))), (files, git));
}

#[test]
fn an_existing_repository_is_never_changed_and_lost_commits_can_be_fetched_from_an_export() {
    let sandbox =
        Sandbox::with(&format!("{PROJECT}; git switch -qc lost; git commit -qm precious; git switch -q main"));
    sandbox.capture("t1");
    sandbox.sh("git branch -qD lost; git reflog expire --expire=now --all; git gc -q --prune=now");
    let git = read_tree(&sandbox.root.join(".git"));
    sandbox.ok(WITH_REPOSITORY);
    assert_eq!(read_tree(&sandbox.root.join(".git")), git);

    assert!(sandbox.run("repository --turn t1 --to d").refuses("bad-request").contains("not empty"));
    sandbox.ok("repository --turn t1 --to ../held");
    assert_eq!(sandbox.sh("git fetch -q ../held lost:lost; git log -1 --format=%s lost"), "precious\n");
}

#[test]
fn a_kill_while_the_repository_comes_back_leaves_none_and_the_next_try_works() {
    let sandbox = Sandbox::with(PROJECT);
    sandbox.capture("t1");
    let git = sandbox.sh(GIT_STATE);
    sandbox.sh("rm -rf .git f");
    assert!(sandbox.run_with_fault(WITH_REPOSITORY, "repository.rename:1:kill").was_faulted());
    assert!(!sandbox.has(".git"));
    sandbox.ok("recover --finish");
    assert_eq!((sandbox.sh(GIT_STATE), sandbox.sh("ls -A")), (git, ".git\nd\nf\ng\n".into()));
}

#[test]
fn a_copy_is_sound_whatever_git_does_between_any_two_of_its_reads() {
    let work = "export GIT_AUTHOR_NAME=t GIT_COMMITTER_NAME=t EMAIL=t@example.invalid; echo $$ > f
        git commit -qam busy; git gc -q --prune=now; git commit -qm more --allow-empty";
    let steps = (1..).step_by(rounds(3, 1) as usize);
    for nth in steps {
        let sandbox = Sandbox::with(&format!("{PROJECT}; rm -r .git/hooks"));
        if !sandbox.run_with_fault("capture --session s --turn t1", &format!("scan.read:{nth}:{work}")).was_faulted() {
            return assert!(nth > 20, "too few reads were tried");
        }
        sandbox.ok("repository --turn t1 --to ../held");
        assert!(
            sandbox.sh("cd ../held; git fsck --full --no-progress; git log --format=%s").ends_with("unpushed\none\n")
        );
    }
}

#[test]
fn status_says_whether_the_repository_is_held_and_an_unchanged_one_adds_nothing() {
    let sandbox = Sandbox::with(PROJECT);
    let held = |flags: &str| {
        let status = sandbox.ok(&format!("{flags} status"));
        status.events("repository").map(|line| (line["held"].clone(), line["reason"].clone())).next().unwrap()
    };
    assert_eq!(held(""), (json!(false), json!("not-yet")));
    for (bytes, reason) in [(0, "off"), (1000, "too-large")] {
        let flags = format!("--max-repository-bytes {bytes}");
        sandbox.ok(&format!("{flags} capture --session s --turn {reason}"));
        assert_eq!(held(&flags), (json!(false), json!(reason)));
        assert!(!sandbox.stores("repositoryformatversion"));
    }

    sandbox.capture("t1");
    let objects = || sandbox.database().query_row("SELECT count(*) FROM objects", [], |row| row.get::<_, u32>(0));
    let before = objects().unwrap();
    sandbox.capture("t2");
    assert_eq!((held(""), objects().unwrap()), ((json!(true), json!(null)), before));
    assert!(sandbox.ok("diff --from off --to t2").paths("file").is_empty());
}

#[test]
fn a_moved_folder_keeps_its_history_under_its_new_path_and_its_old_one() {
    for (moved, asked_first) in [("renamed", "renamed"), ("renamed", "app"), ("deep/down", "deep/down")] {
        let sandbox = with_app("echo one > f");
        sandbox.sh(&format!("mkdir deep; mv app {moved}"));
        sandbox.write(format!("{moved}/f"), "two\n");
        for asked in [asked_first, "app", moved] {
            assert_eq!(sandbox.ok(&format!("--cwd {asked} log --session s")).last()["entries"], 1);
        }
        assert!(sandbox.run("--cwd app restore --session s --turn t1").refuses("bad-workspace").contains(moved));
        assert_eq!(sandbox.read(&format!("{moved}/f")), "two\n");
        sandbox.ok(&format!("--cwd {moved} restore --session s --turn t1"));
        assert_eq!(sandbox.sh(&format!("ls -A {moved}; cat {moved}/f")), "f\none\n");
        assert!(!sandbox.has("app"));

        sandbox.sh("mkdir app");
        assert_eq!(sandbox.ok("--cwd app log --session s").last()["entries"], 0);
    }
}

#[test]
fn a_copied_folder_is_relinked_by_hand_and_keeps_the_points_that_it_has_made() {
    let sandbox = with_app("echo one > f; echo same > g");
    sandbox.sh("cp -a app copy; rm -r app; echo two > copy/f");
    sandbox.ok("--cwd copy capture --session s --turn t2");
    sandbox.run("--cwd copy restore --session s --turn t1").refuses("unknown-point");
    sandbox.run("--cwd copy relink --from elsewhere").refuses("bad-request");

    assert!(sandbox.run_with_fault("--cwd copy relink --from app", "store.move:1:kill").was_faulted());
    sandbox.ok("--cwd copy relink --from app");
    sandbox.ok("--cwd copy doctor --verify");
    for (point, text) in [("t1", "one\n"), ("t2", "two\n")] {
        sandbox.ok(&format!("--cwd copy restore --session s --turn {point}"));
        assert_eq!(sandbox.read("copy/f"), text);
    }
}

#[test]
fn reading_a_moved_folder_leaves_its_label_and_a_capture_changes_it() {
    let sandbox = with_app("echo one > f");
    let label = || fs::read_to_string(sandbox.store().join("workspace")).unwrap();
    sandbox.sh("mv app renamed");
    for read in ["app status", "renamed log", "renamed diff --to t1"] {
        sandbox.ok(&format!("--cwd {read}"));
        assert!(label().ends_with("app"), "{read}");
    }
    sandbox.ok("--cwd renamed capture --session s --turn t2");
    assert!(label().ends_with("renamed"));
}

#[test]
fn a_folder_at_the_path_of_a_deleted_project_keeps_its_own_history() {
    let sandbox = with_app("echo one > f");
    sandbox.sh("mkdir other; echo other > other/f");
    sandbox.ok("--cwd other capture --session o --turn o1");
    sandbox.sh("rm -r app; mv other app; echo changed > app/f");

    sandbox.run("--cwd app restore --session s --turn t1").refuses("unknown-point");
    sandbox.ok("--cwd app restore --session o --turn o1");
    assert_eq!(sandbox.read("app/f"), "other\n");
}

#[test]
fn a_restore_that_starts_at_any_step_of_a_relink_is_refused_or_keeps_its_rescue() {
    for step in ["purge.points", "store.move"] {
        let sandbox = with_app("echo made-up > key");
        sandbox.ok("--cwd app purge --path key");
        sandbox.sh("mkdir new; echo first > new/notes; echo made-up > new/key");
        sandbox.ok("--cwd new capture --session n --turn n1");
        sandbox.write("new/notes", "the only copy\n");
        let restore = format!(
            "'{}' --data-dir '{}' --min-free-bytes 0 --cwd new restore --session n --turn n1",
            system::engine().display(),
            sandbox.data.display()
        );
        // The pause gives the restore time to get ahead, if nothing holds it.
        let fault = format!("{step}:1:unset FILESNAP_FAULT; ({restore} >/dev/null; : > ended) & sleep 1");
        // The restore inherits stderr, so this also waits for it.
        assert!(sandbox.run_with_fault("--cwd new relink --from app", &fault).exits(0).was_faulted());
        assert!(sandbox.has("ended"));

        if sandbox.read("new/notes") == "first\n" {
            sandbox.ok("--cwd new undo --session n");
        }
        assert_eq!(sandbox.read("new/notes"), "the only copy\n", "{step}");
    }
}

#[test]
fn a_store_that_is_being_repaired_holds_up_no_other() {
    let sandbox = with_app("echo one > f; mkdir ../other");
    // A repair holds this lock alone.
    let gate = File::open(sandbox.store().join("create.lock")).unwrap();
    gate.lock().unwrap();
    let (mut serve, (sender, answered)) = (sandbox.serve(), mpsc::channel());
    thread::scope(|scope| {
        scope.spawn(|| {
            serve.request(1, "--cwd app log --session s");
            for id in 2..6 {
                serve.request(id, "--cwd other log --session s");
                serve.answer(id).exits(0);
            }
            sender.send(()).unwrap();
        });
        let others = answered.recv_timeout(Duration::from_secs(30));
        drop(gate);
        assert!(others.is_ok(), "the other workspace waited for the repair");
    });
    serve.answer(1).exits(0);
}

#[test]
fn only_another_project_at_the_same_path_needs_force() {
    let origin = "git init -q -b main ../origin; cd ../origin; echo one > f; git add .; git commit -qm one
        git clone -q . ../app; cd ../app; echo two > f; echo mine > g; git add .; git commit -qm unpushed";
    let other = "git init -q; echo other > f; echo other > h; git add .; git commit -qm other";
    let moved_on = "cd ../origin; echo new > h; git add .; git commit -qm new; git clone -q . ../app";
    let replaced = |script: &str| format!("rm -rf app; mkdir app; cd app; {script}");
    for (script, is_other) in [
        (replaced(other), true),
        (replaced("echo other > h"), true),
        (replaced("git init -q; git remote add origin /elsewhere; echo other | tee f g"), true),
        (format!("cd app; rm -rf .git f g; {other}"), true),
        (replaced(""), false),
        (replaced(moved_on), false),
        ("cp -a app copy; rm -rf app; mv copy app; echo new > app/h".into(), false),
        ("cd app; rm f g; echo rewritten > h".into(), false),
    ] {
        let sandbox = with_app(origin);
        sandbox.sh(&script);
        if is_other {
            let before = sandbox.tree();
            assert!(
                sandbox.run("--cwd app restore --session s --turn t1").refuses("conflict").contains("another project")
            );
            assert_eq!(sandbox.tree(), before);
        }
        sandbox.ok(&format!("--cwd app restore --session s --turn t1 {}", if is_other { "--force" } else { "" }));
        assert_eq!(sandbox.sh("cd app; ls; cat f g"), "f\ng\ntwo\nmine\n", "{script}");
    }
}

#[test]
fn a_backup_does_not_take_the_history_from_its_copy_and_a_moved_project_takes_it_from_a_stranger() {
    for (replacement, keeper) in [("cp -a aside app", "app"), ("mkdir app; echo other > app/other", "aside")] {
        let sandbox = with_app("echo one > f");
        sandbox.sh(&format!("mv app aside; {replacement}"));
        for folder in ["aside", "app"] {
            assert_eq!(
                sandbox.ok(&format!("--cwd {folder} log --session s")).last()["entries"],
                u32::from(folder == keeper)
            );
        }
    }
}

#[test]
fn the_latest_sound_copy_comes_back_however_the_repository_was_wiped_and_however_often() {
    let sandbox = Sandbox::with("git init -q -b main; git commit -q --allow-empty -m 0");
    sandbox.capture("t1");
    let wipes =
        ["find .git -type f -delete", "rm -rf .git/objects/*", "rm -rf .git/objects", "rm -rf .git; git init -q"];
    for (count, wipe) in (1..).zip(wipes) {
        sandbox.sh(&format!("git commit -q --allow-empty -m {count}"));
        sandbox.capture(&format!("before-{count}"));
        sandbox.sh(wipe);
        sandbox.capture(&format!("after-{count}"));
        if count == 2 || count == 3 {
            assert_eq!(sandbox.ok(WITH_REPOSITORY).paths("left"), [".git: version-control"]);
            sandbox.sh("rm -rf .git");
        }
        assert!(sandbox.ok(WITH_REPOSITORY).paths("left").is_empty());
        assert_eq!(sandbox.sh("git fsck --no-progress; git log -1 --format=%s"), format!("{count}\n"));
    }

    let without = Sandbox::with("echo 1 > f");
    without.capture("t1");
    assert!(without.run(WITH_REPOSITORY).refuses("bad-request").contains("No copy"));
}

#[test]
fn a_secret_that_was_purged_from_one_history_does_not_come_back_with_the_other() {
    let sandbox = with_app("echo SECRET-MARKER > .env");
    sandbox.sh("cp -a app copy");
    for command in ["capture --session s --turn t2", "purge --path .env", "relink --from app"] {
        sandbox.ok(&format!("--cwd copy {command}"));
    }
    assert!(!sandbox.stores("SECRET-MARKER"));
}
