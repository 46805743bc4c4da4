//! Seeded mutations of valid input. The tree decoder has its own, beside it.

use serde_json::{Value, json};

use crate::support::{Sandbox, rounds, seed};

const WORDS: &str = "capture declare log diff restore undo recover status delete gc purge doctor --session --turn --point --path --from --to \
    --patch --expect --undo-for --force --finish --roll-back --verify --dry-run --all --max-entries --max-file-bytes --help -- - s t1 t2 a d d/b . 0 -1 \
    99999999999999999999 = --path= --turn=é ' \" % _ * \u{202e}";

fn calls() -> Vec<(&'static str, Value)> {
    vec![
        (
            "capture",
            json!({ "session": "s", "kind": "step", "turn": "t1", "step": 1, "phase": "after", "closes": [1], "parent": "p" }),
        ),
        ("begin", json!({ "session": "s", "turn": "t1", "label": "x", "doubt": "approval" })),
        ("declare", json!({ "session": "s", "turn": "t1", "label": "x", "path": "a" })),
        ("settle", json!({ "declarations": [1, 2] })),
        ("register", json!({ "sessions": [{ "session": "s", "parent": "p", "turns": ["t1"] }] })),
        ("timeline", json!({ "session": "s", "parent": "p" })),
        ("compare", json!({ "session": "s", "from": "t1", "to": "t2" })),
        ("content", json!({ "content": filesnap::Hash::of(b"1\n"), "offset": 1, "length": 1 })),
        ("fileHistory", json!({ "path": "a", "pathBytes": "YQ==" })),
        ("drift", json!({ "session": "s", "lastTurn": "t1" })),
        (
            "plan",
            json!({ "session": "s", "kind": "rewind", "target": "t1", "keepMine": true, "paths": [{ "path": "a" }], "claim": [] }),
        ),
        ("plan", json!({ "session": "s", "kind": "revert", "target": "t1" })),
        ("write", json!({ "restore": "r" })),
        ("purge", json!({ "path": "d/b", "dryRun": true })),
    ]
}

/// Replaces one value somewhere inside. No string leads out of the workspace.
fn mutate(value: &mut Value, random: &mut fastrand::Rng) {
    let inner = match value {
        Value::Object(fields) => random.choice(fields.values_mut()),
        Value::Array(items) => random.choice(items.iter_mut()),
        _ => None,
    };
    match inner.filter(|_| random.u8(..8) > 0) {
        Some(inner) => mutate(inner, random),
        None => {
            let odd = json!([
                null,
                true,
                -1,
                0,
                u64::MAX,
                1.5,
                "",
                "s",
                "p",
                "t2",
                "a/b",
                "a\0",
                "d//b/.",
                "x".repeat(5000),
                [],
                [[]],
                {}
            ]);
            *value = random.choice(odd.as_array().unwrap()).unwrap().clone();
        }
    }
}

#[test]
fn any_request_gets_one_exit_line_and_never_a_crash() {
    let mut random = fastrand::Rng::with_seed(seed());
    let words: Vec<_> = WORDS.split_whitespace().chain(["", "\0"]).collect();
    let (mut sent, mut done) = (0, 0);
    for _ in 0..rounds(4, 600) {
        let sandbox = Sandbox::with("mkdir d; echo 1 > a; echo 1 > d/b");
        sandbox.capture("t1");
        sandbox.write("a", "2");
        sandbox.capture("t2");
        let mut serve = sandbox.serve();
        for _ in 0..500 {
            let (name, mut request) = random.choice(calls()).unwrap();
            mutate(&mut request, &mut random);
            let valid = [
                "restore --session s --turn t1 --path a",
                "diff --from t1 --to t2",
                "declare --session s --turn t1 --path a",
                "undo --session s",
            ];
            let mut arguments: Vec<_> = valid[random.usize(..valid.len())].split(' ').collect();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..arguments.len());
                arguments.splice(at..at + random.usize(..2), [words[random.usize(..words.len())]]);
            }
            let line = match random.u8(..3) {
                0 => json!({ "id": 1, "call": name, "workspace": ".", "request": request }).to_string().into_bytes(),
                1 => json!({ "id": 1, "args": arguments }).to_string().into_bytes(),
                _ => {
                    let mut bytes = br#"{"id":1,"args":["log","--session","s"]}"#.to_vec();
                    let at = random.usize(1..bytes.len());
                    bytes.splice(at..at + random.usize(..2), std::iter::repeat_n(random.u8(11..), random.usize(..3)));
                    bytes
                }
            };
            serve.send(&line);
            let answer = serve.read_until(|line| line["type"] == "exit");
            let is_fault = |line: &Value| {
                ["engine-failed", "store-failed", "store-damaged"].iter().any(|code| line["code"] == *code)
            };
            assert!(!answer.iter().any(is_fault), "{}\n{answer:?}", String::from_utf8_lossy(&line));
            (sent, done) = (sent + 1, done + usize::from(answer.last().unwrap()["code"] == 0));
        }
        sandbox.ok("doctor --verify");
    }
    assert!(done > sent / 20, "too few requests got past the parser");
    println!("{sent} requests, {done} of them carried out");
}
