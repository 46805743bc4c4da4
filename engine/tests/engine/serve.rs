use serde_json::json;

use crate::support::Sandbox;

/// Takes the workspace's lock, so that a capture has to wait.
fn block_captures(sandbox: &Sandbox) -> std::fs::File {
    let lock = std::fs::File::open(sandbox.store().join("write.lock")).unwrap();
    lock.lock().unwrap();
    lock
}

#[test]
fn requests_overlap_and_a_cancelled_capture_leaves_no_point() {
    let sandbox = Sandbox::with("mkdir ../other");
    sandbox.capture("t1");
    let (lock, mut serve) = (block_captures(&sandbox), sandbox.serve());
    serve.request(1, "capture --session s --turn t2");
    serve.send(r#"{"ping":true}"#);
    serve.read_until(|line| line["type"] == "pong");
    serve.request(2, "log --session s");
    assert_eq!(serve.answer(2).exits(0).events("entry").count(), 1);
    serve.request(3, "capture --cwd ../other --session s --turn t1");
    serve.answer(3).exits(0);

    serve.send(r#"{"cancel":1}"#);
    serve.answer(1).refuses("cancelled");
    drop(lock);
    assert_eq!(sandbox.ok("log --session s").events("entry").count(), 1);
}

#[test]
fn it_answers_what_it_was_asked_before_it_ends_with_its_input() {
    let sandbox = Sandbox::with("");
    let mut serve = sandbox.serve();
    serve.send("\u{feff}{\"id\":1,\"args\":[\"capture\",\"--session\",\"s\",\"--turn\",\"t1\"],\"later\":true} \r\n");
    serve.stdin.take();
    assert_eq!(serve.answer(1).exits(0).last()["type"], "capture.done");
    assert_eq!(serve.child.wait().unwrap().code(), Some(0));
}

#[test]
fn sigterm_cancels_what_waits_and_ends_it_cleanly() {
    let sandbox = Sandbox::with("");
    sandbox.capture("t1");
    let (_lock, mut serve) = (block_captures(&sandbox), sandbox.serve());
    serve.request(1, "capture --session s --turn t2");
    serve.request(2, "log --session s");
    serve.answer(2);
    rustix::process::kill_process(rustix::process::Pid::from_child(&serve.child), rustix::process::Signal::TERM)
        .unwrap();
    serve.answer(1).refuses("cancelled");
    assert_eq!(serve.child.wait().unwrap().code(), Some(0));
}

#[test]
fn a_bad_request_is_answered_with_its_cause_and_the_next_one_works() {
    let sandbox = Sandbox::with("");
    let mut serve = sandbox.serve();
    let bad = [
        ("nonsense".to_owned(), "not a JSON object"),
        ("[".repeat(100_000), "not a JSON object"),
        (json!({ "args": [] }).to_string(), "id"),
        (json!({ "id": 1, "args": "status" }).to_string(), "list of strings"),
        (json!({ "id": 1, "args": ["capture"] }).to_string(), "--session"),
        (json!({ "id": 1, "args": ["serve"] }).to_string(), "cannot be requests"),
        (json!({ "id": 1, "call": "plan", "workspace": ".", "request": {} }).to_string(), "session"),
        ("x".repeat(17 << 20), "at most"),
    ];
    for (line, cause) in bad {
        serve.send(&line);
        let answer = serve.read_until(|line| line["type"] == "exit");
        assert_eq!((answer.len(), &answer[0]["code"], &answer[1]["code"]), (2, &json!("bad-request"), &json!(3)));
        assert!(answer[0]["message"].as_str().unwrap().contains(cause), "{answer:?}");
    }
    serve.request(2, "status");
    serve.answer(2).exits(0);
}
