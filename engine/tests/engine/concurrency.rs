//! Many processes on one store, and leases between restores and running work.

use std::process::Stdio;
use std::thread;

use serde_json::json;

use crate::support::{Sandbox, noise, rounds};

const PROCESSES: usize = 8;

#[test]
fn eight_first_captures_at_once_survive_a_kill_of_one() {
    let sandbox = Sandbox::with("");
    sandbox.write_many("files", 300);
    let start = |index: usize| {
        let mut command = sandbox.command(&format!("capture --session s{index} --turn t{index}"));
        command.envs((index == 0).then_some(("FILESNAP_FAULT", "capture.commit:1:kill")));
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let children: Vec<_> = (0..PROCESSES).map(start).collect();
    let codes: Vec<_> = children.into_iter().map(|mut child| child.wait().unwrap().code()).collect();
    assert_eq!(codes, [vec![None], vec![Some(0); PROCESSES - 1]].concat());
    sandbox.capture("again");
    sandbox.ok("doctor --verify");
}

/// Each process owns a folder. Contents repeat, so captures keep sharing objects that gc is about to take.
#[test]
fn eight_processes_capture_restore_and_collect_without_a_failure() {
    let sandbox = &Sandbox::with("");
    let rounds = rounds(4, 100);
    thread::scope(|scope| {
        for worker in 0..PROCESSES {
            scope.spawn(move || {
                let (path, session) = (format!("w{worker}/file"), format!("--session s{worker}"));
                let save = |bytes: &[u8]| {
                    sandbox.write(format!("../draft{worker}"), bytes);
                    std::fs::rename(sandbox.top.join(format!("draft{worker}")), sandbox.root.join(&path)).unwrap();
                };
                let on_disk = || std::fs::read(sandbox.root.join(&path)).unwrap();
                sandbox.write(&path, "");
                for round in 0..u64::from(rounds) {
                    let (first, second) = (noise(round % 3, 5000), noise(round % 3 + 3, 5000));
                    save(&first);
                    sandbox.ok(&format!("capture {session} --turn {worker}-{round}"));
                    save(&second);
                    sandbox.ok("gc");
                    sandbox.ok(&format!("restore {session} --turn {worker}-{round} --path {path}"));
                    assert!(on_disk() == first);
                    sandbox.ok(&format!("undo {session}"));
                    assert!(on_disk() == second);
                    sandbox.ok(&if round % 2 == 0 { format!("delete {session}") } else { "doctor --verify".into() });
                }
            });
        }
    });
    sandbox.ok("doctor --verify");
    println!("{PROCESSES} processes ran {} commands", PROCESSES as u32 * rounds * 5);
}

#[test]
fn running_work_refuses_restores_of_paths_in_its_workspace_until_its_process_dies() {
    let sandbox = Sandbox::with("mkdir pkg; echo 1 > pkg/a; echo 1 > top");
    sandbox.capture("t1");
    sandbox.sh("echo 2 > pkg/a; echo 2 > top");
    let mut serve = sandbox.serve();
    let lease =
        json!({ "lease": "running", "kind": "agent", "session": "other", "label": "Fix the parser", "process": 42 });
    serve.send(json!({ "id": 1, "call": "lease", "workspace": "pkg", "request": lease }).to_string());
    serve.held(1);

    let message = sandbox.run("restore --session s --turn t1").refuses("busy");
    assert!(message.contains("Fix the parser") && message.contains("42"), "{message}");
    assert_eq!(sandbox.ok("diff --to t1").paths("file"), ["pkg/a", "top"]);
    assert_eq!(sandbox.restore("t1 --path top").paths("written"), ["top"]);
    drop(serve);
    assert_eq!(sandbox.restore("t1").paths("written"), ["pkg/a"]);
}

#[test]
fn new_work_waits_for_a_restore_and_a_dead_holder_leaves_it_to_recover() {
    let sandbox = Sandbox::with("echo 1 > a");
    sandbox.capture("t1");
    sandbox.write("a", "2");
    let plan = sandbox.ok("diff --to t1").last()["plan"].clone();
    let (mut restorer, mut other) = (sandbox.serve(), sandbox.serve());
    restorer.call(1, "prepare", json!({ "plan": plan, "landing": "fork" }));
    restorer.held(1);

    other.call(1, "lease", json!({ "lease": "running", "kind": "agent", "session": "s", "label": "", "process": 1 }));
    other.request(2, "capture --session s --turn t2");
    assert!(other.read_until(|line| line["type"] == "exit").iter().all(|line| line["id"] == 2));
    assert!(sandbox.workspace(false).running().unwrap().is_empty());
    assert_eq!(sandbox.ok("recover --finish").last()["recovered"], false);

    drop(restorer);
    other.held(1);
    drop(other);
    assert_eq!(sandbox.ok("recover --finish").paths("written"), ["a"]);
    sandbox.ok("undo --session fork");
    assert_eq!(sandbox.read("a"), "2");
}

#[test]
fn a_session_is_held_by_one_process_at_a_time() {
    let sandbox = Sandbox::with("");
    let (mut first, mut second) = (sandbox.serve(), sandbox.serve());
    let lease = |process: u32| json!({ "lease": "session", "session": "s", "label": "dsh web", "process": process });
    first.call(1, "lease", lease(11));
    first.held(1);
    second.call(1, "lease", lease(22));
    assert!(second.answer(1).refuses("session-held").contains("process 11 (dsh web)"));
    first.send(r#"{"cancel":1}"#);
    first.answer(1).exits(0);
    second.call(2, "lease", lease(22));
    second.held(2);
}
