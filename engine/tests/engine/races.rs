//! Something else changes the workspace at the worst moment.

use crate::support::Sandbox;

const RESTORE: &str = "restore --session s --turn t1";

#[test]
fn a_file_that_changes_while_it_is_read_is_read_again() {
    let sandbox = Sandbox::with("echo first > a");
    assert!(
        sandbox.run_with_fault("capture --session s --turn t1", "scan.read:1:echo second > a").exits(0).was_faulted()
    );
    sandbox.write("a", "third");
    sandbox.restore("t1");
    assert_eq!(sandbox.read("a"), "second\n");
}

#[test]
fn a_file_that_never_holds_still_is_unprotected() {
    let sandbox = Sandbox::with("echo first > log");
    let captured = sandbox.run_with_fault("capture --session s --turn t1", "scan.read:*:echo more >> log").exits(0);
    assert_eq!(captured.paths("dropped"), ["log: changing"]);
}

#[test]
fn a_save_at_any_step_of_a_restore_is_never_lost() {
    for (path, nth) in itertools::iproduct!(["modified", "deleted", "created"], 1..16) {
        let sandbox = Sandbox::with("echo 1 > modified; echo 1 > created");
        sandbox.capture("t1");
        sandbox.sh("echo 2 > modified; echo 2 > deleted; rm created");
        let ran = sandbox.run_with_fault(RESTORE, &format!(":{nth}:echo precious > {path}"));
        if !ran.was_faulted() {
            assert!(nth > 8, "too few steps were tried");
            continue;
        }
        if let Some(rescue) =
            ran.last()["safety"].as_str().filter(|_| !sandbox.has(path) || sandbox.read(path) != "precious\n")
        {
            sandbox.restore(rescue);
        }
        assert_eq!(sandbox.read(path), "precious\n", "{path} at step {nth}: {ran:?}");
    }
}

#[test]
fn a_file_saved_just_before_its_rename_is_reported_and_the_others_go_on() {
    let sandbox = Sandbox::with("echo 1 > a; echo 1 > b");
    sandbox.capture("t1");
    sandbox.sh("echo 2 > a; echo 2 > b");
    let ran = sandbox.run_with_fault(RESTORE, "write.rename:1:echo mine > a").exits(1);
    assert_eq!((ran.paths("failed"), ran.paths("written")), (vec!["a".into()], vec!["b".into()]));
    assert_eq!(sandbox.sh("ls -A; cat a b"), "a\nb\nmine\n1\n");
}

#[test]
fn a_link_planted_at_any_step_is_never_written_through() {
    for plant in ["rm -rf d; ln -s ../victim d", "rm -f d/a; ln -s ../../victim/a d/a", "rm -rf d; ln -s inner d"] {
        for nth in 1..14 {
            let sandbox = Sandbox::with("mkdir d ../victim; echo 1 > d/a; echo 1 > d/created; chmod 700 d");
            sandbox.sh("mkdir inner; for v in ../victim inner; do echo 2 > $v/a; echo 2 > $v/deleted; done");
            sandbox.capture("t1");
            sandbox.sh("echo 2 > d/a; echo 2 > d/deleted; rm d/created; chmod 755 d");
            let victims = || sandbox.sh("ls -ld ../victim inner | cut -c1-10; grep -r . ../victim inner | sort");
            let before = victims();
            sandbox.run_with_fault(RESTORE, &format!(":{nth}:{plant}"));
            assert_eq!(victims(), before, "{plant} at step {nth}");
        }
    }
}

#[test]
fn a_declared_outside_path_that_now_leads_through_a_link_is_left() {
    let sandbox = Sandbox::with("mkdir ../other ../victim; echo 1 > ../other/x; echo victim > ../victim/x");
    sandbox.capture("t1");
    sandbox.ok("declare --session s --turn t1 --path ../other/x");
    sandbox.sh("rm -r ../other; ln -s victim ../other");
    assert!(sandbox.restore("t1").paths("written").is_empty());
    assert_eq!(sandbox.read("../victim/x"), "victim\n");
}

#[test]
fn a_directory_that_vanishes_or_turns_read_only_fails_only_its_own_paths() {
    for (fault, mend) in [("rm -r d", "mkdir -p d; echo 2 > d/a"), ("chmod 555 d", "chmod 755 d")] {
        let sandbox = Sandbox::unprivileged("mkdir d; echo 1 > d/a; echo 1 > z");
        let before = sandbox.tree();
        sandbox.capture("t1");
        sandbox.sh("echo 2 > d/a; echo 2 > z");
        let ran = sandbox.run_with_fault(RESTORE, &format!("restore.rescue:1:{fault}")).exits(1);
        assert_eq!((ran.paths("failed"), ran.paths("written")), (vec!["d/a".into()], vec!["z".into()]));
        sandbox.sh(mend);
        sandbox.ok("recover --finish");
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn a_workspace_that_is_gone_is_refused_and_never_captured_as_empty() {
    let sandbox = Sandbox::with("mkdir inner; echo 1 > inner/a");
    let capture = "capture --cwd inner --session s --turn t1";
    sandbox.run_with_fault(capture, "store.create:1:rm -r inner").refuses("bad-workspace");
    assert!(sandbox.run(capture).refuses("bad-workspace").contains("inner"));
}
