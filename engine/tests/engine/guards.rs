//! What the engine itself refuses, so that no caller has to remember to.

use itertools::iproduct;
use serde_json::json;

use crate::support::{Sandbox, list, noise};

#[test]
fn a_failed_turn_takes_away_only_its_own_sessions_point() {
    let sandbox = Sandbox::with("echo 1 > a");
    let (old, mut host) = (sandbox.tree(), sandbox.host());
    host.turn("t1");
    host.call("register", json!({ "sessions": [{ "session": "fork", "parent": "s", "turns": ["t1"] }] }));
    for session in ["stranger", "fork"] {
        host.try_call("fail", json!({ "session": session, "turn": "t1", "message": "point-exists" }));
        assert_eq!(host.call("timeline", json!({ "session": "s" }))["failures"], json!([]));
        sandbox.write("a", "2");
        sandbox.restore("t1");
        sandbox.assert_tree(&old);
    }

    host.turn("t2");
    host.call("fail", json!({ "session": "s", "turn": "t2", "message": "timed out" }));
    host.try_call("fail", json!({ "session": "stranger", "turn": "t2", "message": "another story" }));
    sandbox.run("restore --session s --turn t2").refuses("unknown-point");
    let timeline = host.call("timeline", json!({ "session": "s" }));
    assert_eq!(list(&timeline["failures"]), [json!({ "turn": "t2", "message": "timed out" })]);
}

#[test]
fn a_removal_that_is_refused_has_changed_nothing_and_one_that_has_says_how_far_it_got() {
    const CANCEL: &str = "kill -TERM $PPID; sleep 0.03";
    for (verb, action) in iproduct!(["gc", "delete --session other", "purge --path secret"], ["full", CANCEL]) {
        let mut went_on = 0;
        for nth in 1.. {
            let sandbox = Sandbox::with("echo 1 > a");
            sandbox.capture("t1");
            sandbox.write("secret", noise(1, 200_000));
            sandbox.ok(if verb == "gc" { "diff --to t1" } else { "capture --session other --turn doomed" });
            let contents = || {
                let sql = "SELECT (SELECT count(*) FROM objects), (SELECT group_concat(hex(tree)) FROM points)";
                sandbox.database().query_row(sql, [], |row| <(u32, String)>::try_from(row)).unwrap()
            };
            let before = contents();
            let ran = sandbox.run_with_fault(verb, &format!(":{nth}:{action}"));
            if !ran.was_faulted() {
                break;
            }
            if ran.code == Some(2) {
                assert_eq!(contents(), before, "{verb}, step {nth}: {ran:?}");
                continue;
            }
            went_on += 1;
            assert_eq!(ran.events("done").count(), 1, "{ran:?}");
            assert_eq!(ran.last()["unfinished"].is_string(), action == "full", "{ran:?}");
            ran.exits(if action == "full" { 1 } else { 0 });
        }
        assert!(went_on > 0, "{verb}, {action}");
    }
}

#[test]
fn an_oversized_request_is_refused_under_its_id_and_every_lease_stays() {
    let sandbox = Sandbox::with("");
    let mut host = sandbox.host();
    let lease = json!({ "lease": "running", "kind": "agent", "session": "s", "label": "work", "process": 1 });
    host.serve.call(100, "lease", lease);
    host.serve.held(100);

    host.serve.send(format!(r#"{{"id":101,"args":["show","--path","{}"]}}"#, "x".repeat(17 << 20)));
    let answer = host.serve.read_until(|line| line["type"] == "exit");
    assert!(answer.iter().all(|line| line["id"] == 101), "{answer:?}");
    assert_eq!((&answer[0]["code"], &answer[1]["code"]), (&json!("bad-request"), &json!(3)));
    assert_eq!(list(&host.call("running", json!({}))).len(), 1);
}
