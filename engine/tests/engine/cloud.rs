//! Files and folders of which only a placeholder is on disk. A fault hook lets the sticky bit stand in for the mark.
#![cfg(target_os = "linux")]

use crate::support::{Ran, Sandbox};

const RESTORE: &str = "restore --session s --turn t1";
const UNPROTECTED: [&str; 2] = ["folder: unreadable", "report: unreadable"];

fn run(sandbox: &Sandbox, arguments: &str, fault: &str) -> Ran {
    Ran::of(sandbox.command(arguments).env("FILESNAP_STICKY_IS_CLOUD", "1").env("FILESNAP_FAULT", fault))
}

fn ok(sandbox: &Sandbox, arguments: &str) -> Ran {
    run(sandbox, arguments, "").exits(0)
}

#[test]
fn placeholders_are_not_read_and_what_is_downloaded_later_is_not_deleted() {
    let sandbox = Sandbox::with(
        "mkdir folder; echo CLOUD-MARKER | tee report folder/a; echo 1 > code; chmod +t report folder
         touch -a -t 200101010000 report folder",
    );
    assert_eq!(ok(&sandbox, "capture --session s --turn t1").paths("dropped"), UNPROTECTED);
    assert_eq!(ok(&sandbox, "status").paths("unprotected"), UNPROTECTED);
    assert_eq!(ok(&sandbox, "declare --session s --turn t1 --path report").paths("dropped"), UNPROTECTED[1..]);
    assert!(!sandbox.stores("CLOUD-MARKER"));
    assert_eq!(sandbox.sh("stat -c %x report folder | cut -c 1-4"), "2001\n2001\n");

    sandbox.sh("chmod -t report folder");
    let downloaded = sandbox.tree();
    sandbox.write("code", "2");
    assert_eq!(ok(&sandbox, RESTORE).paths("left"), UNPROTECTED);
    sandbox.assert_tree(&downloaded);
}

#[test]
fn what_goes_to_the_cloud_is_never_overwritten_however_late_it_goes() {
    const EVICT: &str = "chmod +t report folder";
    for when in ["before the preview", "after the preview", "while writing"] {
        let sandbox = Sandbox::with("mkdir folder; echo old | tee report folder/a folder/gone code");
        ok(&sandbox, "capture --session s --turn t1");
        sandbox.sh("echo new | tee report folder/a folder/made code; rm folder/gone");
        if when == "while writing" {
            let ran = run(&sandbox, RESTORE, &format!("write.:1:{EVICT}")).exits(1);
            assert_eq!(ran.paths("failed"), ["folder/a", "folder/gone", "folder/made", "report"]);
        } else {
            let plan = ok(&sandbox, "diff --to t1").last()["plan"].as_str().unwrap().to_owned();
            sandbox.sh(EVICT);
            if when == "after the preview" {
                run(&sandbox, &format!("{RESTORE} --expect {plan}"), "").refuses("plan-stale");
            }
            assert_eq!(ok(&sandbox, RESTORE).paths("left"), UNPROTECTED);
        }
        assert_eq!(sandbox.sh("ls -A folder; cat report folder/* code"), "a\nmade\nnew\nnew\nnew\nold\n", "{when}");
    }
}
