//! What the command line takes for a point and a session, and the verbs that read a point.

use serde_json::{Value, json};

use crate::support::{Host, Sandbox, noise, text};

const CHAT: &str = "session-3fa85f64-5717-4562-b3fc-2c963f66afa6";
const OTHER_CHAT: &str = "session-3fa8ffff-5717-4562-b3fc-2c963f66afa6";

fn capture(host: &mut Host, session: &str, mut place: Value) -> String {
    place["session"] = json!(session);
    text(&host.call("capture", place)["id"])
}

fn number(host: &mut Host, session: &str, turns: &[(u32, &str)]) {
    let turns: Vec<_> = turns.iter().map(|(number, key)| json!({ "number": number, "key": key })).collect();
    host.call("number", json!({ "sessions": [{ "session": session, "turns": turns }] }));
}

/// A turn of one command, which adds its key to `a` as a line.
fn play(sandbox: &Sandbox, host: &mut Host, session: &str, turn: u32, key: &str) {
    capture(host, session, json!({ "kind": "turn", "turn": key, "id": key }));
    number(host, session, &[(turn, key)]);
    capture(host, session, json!({ "kind": "step", "turn": key, "step": 1, "phase": "before" }));
    let command = host.call("begin", json!({ "session": session, "turn": key, "label": "echo" }));
    sandbox.sh(&format!("echo {key} >> a"));
    capture(host, session, json!({ "kind": "step", "turn": key, "step": 1, "phase": "after", "closes": [command] }));
    capture(host, session, json!({ "kind": "end", "turn": key }));
}

/// The plugin was installed after turn 4, and turn 6 has no point.
fn conversation() -> (Sandbox, Host) {
    let sandbox = Sandbox::with("echo start > a");
    let mut host = sandbox.host();
    number(&mut host, CHAT, &[(4, "four"), (6, "six")]);
    play(&sandbox, &mut host, CHAT, 5, "five");
    capture(&mut host, CHAT, json!({ "kind": "named", "name": "good" }));
    sandbox.sh("echo mine >> a");
    play(&sandbox, &mut host, CHAT, 7, "seven");
    (sandbox, host)
}

fn shown(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox
        .sh(&format!("$FILESNAP --data-dir '{}' show --path a {arguments} | xargs", sandbox.data.display()))
        .trim()
        .into()
}

fn logged(sandbox: &Sandbox, arguments: &str) -> String {
    let label =
        |entry: &Value| ["position", "name", "point"].iter().find_map(|key| entry[key].as_str()).map(String::from);
    sandbox.ok(&format!("log {arguments}")).events("entry").filter_map(label).collect::<Vec<_>>().join(" ")
}

#[test]
fn turns_go_by_the_numbers_that_dsh_gave_them() {
    let (sandbox, _host) = conversation();
    assert_eq!(logged(&sandbox, ""), "5 good 7");
    assert_eq!(logged(&sandbox, "--all"), "5 5.1 5.1+ 5.end good 7 7.1 7.1+ 7.end");
    assert_eq!(logged(&sandbox, "--limit 2"), "good 7");
    for (target, lines) in [
        ("5", "start"),
        ("5.1", "start"),
        ("5.1+", "start five"),
        ("good", "start five"),
        ("'Turn #７'", "start five mine"),
        ("'第 7 轮'", "start five mine"),
        ("5。1+", "start five"),
        ("7.END", "start five mine seven"),
    ] {
        assert_eq!(shown(&sandbox, &format!("--turn {target}")), lines, "{target}");
    }
    let before = sandbox.tree();
    for missing in ["1", "4", "6", "8", "last", "+5"] {
        let refused = sandbox.run(&format!("restore --turn {missing}"));
        assert_eq!(refused.last()["valid"], json!(["5", "7", "good"]));
        refused.refuses("unknown-point");
    }
    assert!(sandbox.run("restore --turn 7.2").refuses("unknown-point").contains("7.1, 7.1+, 7.end"));
    sandbox.assert_tree(&before);

    assert_eq!(sandbox.ok("diff --from 7 --to 7.end").paths("file"), ["a"]);
    assert_eq!(sandbox.ok("restore --turn 5").events("target").next().unwrap()["point"], "five");
    assert_eq!(sandbox.read("a"), "start\n");
    sandbox.ok("undo");
    sandbox.assert_tree(&before);
}

#[test]
fn a_fork_has_the_turns_that_it_inherited_and_its_own() {
    let (sandbox, mut host) = conversation();
    number(&mut host, OTHER_CHAT, &[(5, "five"), (6, "six")]);
    play(&sandbox, &mut host, OTHER_CHAT, 7, "again");
    assert_eq!(logged(&sandbox, ""), "5 7");
    assert_eq!(shown(&sandbox, "--turn 5.end"), "start five");
    assert_eq!(shown(&sandbox, "--turn 7"), "start five mine seven");
    for session in ["3fa85", "session-3fa85", CHAT] {
        assert_eq!(shown(&sandbox, &format!("--turn 7 --session {session}")), "start five mine");
    }
    assert!(sandbox.run("log --session 3fa8").refuses("bad-request").contains(OTHER_CHAT));
    assert_eq!(sandbox.ok("delete --session 3fa85").last()["absent"], 1);
    assert_eq!(sandbox.ok("delete --session 3fa8ffff").last()["deleted"], 1);
    assert_eq!(sandbox.ok("log").last()["session"], CHAT);
}

#[test]
fn an_id_wins_over_any_other_reading_even_once_its_point_is_gone() {
    let (sandbox, _host) = conversation();
    sandbox.sh("echo script > a");
    sandbox.ok("capture --session script --turn 5");
    sandbox.ok("capture --session script --turn good");
    for target in ["5", "good"] {
        assert_eq!(shown(&sandbox, &format!("--session {CHAT} --turn {target}")), "script");
    }
    sandbox.ok("delete --session script");
    sandbox.run("restore --turn 5").refuses("unknown-point");
}

#[test]
fn only_a_generated_id_can_be_abbreviated() {
    let sandbox = Sandbox::with("echo 1 > a");
    for id in ["turn-10", "abcd0123456789ab", "abcde123456789ab"] {
        sandbox.ok(&format!("capture --session work-2 --turn {id}"));
        sandbox.write("a", id);
    }
    assert_eq!(shown(&sandbox, "--turn abcd0"), "turn-10");
    assert!(sandbox.run("restore --turn abcd").refuses("unknown-point").contains("abcde123456789ab"));
    for unknown in ["turn-1", "abc", "1"] {
        sandbox.run(&format!("restore --turn {unknown}")).refuses("unknown-point");
    }
    assert_eq!(logged(&sandbox, "--session work"), "");
}

#[test]
fn blame_names_the_step_that_wrote_each_line() {
    let (sandbox, _host) = conversation();
    let blamed = |arguments: &str| {
        let describe = |line: &Value| json!([line["text"], line["author"]["kind"], line["position"]]);
        sandbox.ok(&format!("blame --path a {arguments}")).events("line").map(describe).collect::<Vec<_>>()
    };
    let lines = [
        json!(["start", null, null]),
        json!(["five", "command", "5.1"]),
        json!(["mine", "outside", null]),
        json!(["seven", "command", "7.1"]),
    ];
    assert_eq!(blamed(""), lines);
    assert_eq!(blamed("--turn good"), lines[..2]);
    sandbox.run("blame --path missing").refuses("bad-request");
}

#[test]
fn show_gives_the_very_bytes_and_says_why_when_it_cannot() {
    let sandbox = Sandbox::with("mkdir d node_modules; ln -s nowhere d/link; echo 1 > node_modules/x");
    let bytes = noise(1, 3 << 20);
    sandbox.write("d/binary", &bytes);
    sandbox.capture("t1");
    sandbox.sh("rm -r d");
    assert!(sandbox.command("show --turn t1 --path d/binary").output().unwrap().stdout == bytes);
    assert_eq!(sandbox.ok("show --turn t1 --path d").paths("entry"), ["d/binary", "d/link"]);
    let top = sandbox.ok("show --turn t1");
    assert_eq!([top.paths("entry"), top.paths("unprotected")], [["d"], ["node_modules: dependency"]]);
    assert!(sandbox.run("show --turn t1 --path nothing").refuses("bad-request").contains("did not exist"));
    assert!(sandbox.run("show --turn t1 --path node_modules/x").refuses("bad-request").contains("Dependencies"));
}

#[test]
fn export_writes_a_point_or_a_patch_for_each_turn_elsewhere() {
    let (sandbox, _host) = conversation();
    let before = sandbox.tree();
    assert_eq!(sandbox.ok("export --turn 5 --to ../old").last()["written"], 1);
    assert_eq!(sandbox.read("../old/a"), "start\n");
    sandbox.run("export --turn 7 --to ../old").refuses("bad-request");
    assert_eq!(
        sandbox.ok("export --patches --to ../patches").paths("written"),
        ["0001-Turn-5.patch", "0002-Edits-between-turns.patch", "0003-Turn-7.patch"]
    );
    sandbox.sh("cd ../old; git init -q; git add a; git commit -qm start; git am -q --3way ../patches/*");
    assert_eq!(sandbox.read("../old/a"), sandbox.read("a"));
    sandbox.assert_tree(&before);
}
