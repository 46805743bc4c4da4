//! Wide directories and long histories cost what changed in them, and give the same answers as small ones.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Host, Sandbox, list, rounds, seed};

mod rewritten;

const WIDE: usize = 1500;

fn stored_bytes(sandbox: &Sandbox) -> u64 {
    sandbox.database().query_row("SELECT sum(length(data)) FROM objects", [], |row| row.get(0)).unwrap()
}

#[test]
fn a_change_in_a_wide_directory_stores_little_and_every_version_comes_back() {
    let sandbox = Sandbox::with("");
    sandbox.write_many(".", WIDE);
    let changes = ["echo more >> 7.txt", "rm 1?.txt; echo new > new", "mv 1.txt z; mkdir 1.txt", "rm ???.txt ????.txt"];
    let mut trees = vec![sandbox.tree()];
    sandbox.capture("t0");
    let whole = stored_bytes(&sandbox);
    for (turn, change) in (1..).zip(changes) {
        sandbox.sh(change);
        sandbox.capture(&format!("t{turn}"));
        trees.push(sandbox.tree());
        if turn == 1 {
            assert!(stored_bytes(&sandbox) - whole < whole / 10);
        }
    }
    assert_eq!(sandbox.ok("diff --from t0 --to t1").paths("file"), ["7.txt"]);
    assert_eq!(sandbox.ok("diff --from t1 --to t2").paths("file").len(), 11);
    sandbox.ok("gc");
    for turn in [3, 0, 2, 1, 4] {
        sandbox.restore(&format!("t{turn}"));
        sandbox.assert_tree(&trees[turn]);
    }
    sandbox.ok("purge --path 1234.txt");
    assert!(!sandbox.stores(". 1234\n"));
    sandbox.ok("doctor --verify");
}

/// Returns the names that were in it.
fn damage_the_piece_with(sandbox: &Sandbox, name: &str) -> Vec<String> {
    let database = sandbox.database();
    let mut trees = database.prepare("SELECT id, data FROM objects WHERE kind = 2").unwrap();
    let trees = trees.query_map([], |row| <(i64, Vec<u8>)>::try_from(row)).unwrap().map(Result::unwrap);
    let names_in = |data: Vec<u8>| {
        let bytes = zstd::decode_all(&data[..]).unwrap_or(data);
        let has =
            |name: &String| bstr::ByteSlice::contains_str(&bytes[..], [&[name.len() as u8], name.as_bytes()].concat());
        (0..WIDE / 5).map(|index| format!("{index}.txt")).filter(has).collect_vec()
    };
    let (id, names) =
        trees.map(|(id, data)| (id, names_in(data))).find(|(_, names)| names.contains(&name.into())).unwrap();
    database.execute("UPDATE objects SET data = x'00' WHERE id = ?", [id]).unwrap();
    names
}

#[test]
fn a_damaged_piece_of_a_wide_directory_costs_only_its_own_entries() {
    let sandbox = Sandbox::with("");
    sandbox.write_many(".", WIDE / 5);
    let mut expected = sandbox.tree();
    sandbox.capture("t1");
    sandbox.sh("echo more >> 99.txt");
    sandbox.capture("t2");

    damage_the_piece_with(&sandbox, "100.txt");
    assert_eq!(sandbox.ok("diff --from t1 --to t2").paths("file"), ["99.txt"]);
    sandbox.run("doctor --verify").exits(1);
    sandbox.capture("mends");
    sandbox.ok("doctor --verify");

    let lost = damage_the_piece_with(&sandbox, "100.txt");
    sandbox.sh("rm *.txt");
    let repaired = sandbox.run("doctor --repair");
    assert!(repaired.events("finding").all(|finding| finding["code"] != "lost-points"), "{repaired:?}");
    sandbox.ok("doctor --verify");
    sandbox.restore("t1");
    expected.retain(|path, _| !lost.iter().any(|name| path.ends_with(name)));
    assert!(lost.len() < 100);
    sandbox.assert_tree(&expected);
}

/// A reader that follows a timeline by its cursor.
#[derive(Default)]
struct Follower {
    timeline: Value,
    partial_answers: u32,
}

impl Follower {
    fn catch_up(&mut self, host: &mut Host) {
        let mut update = host.call("timeline", json!({ "session": "s", "after": self.timeline["cursor"] }));
        if update.as_object_mut().unwrap().remove("partial").is_some() {
            for (field, key) in [("points", "id"), ("turns", "key")] {
                let mut known = list(&self.timeline[field]).to_vec();
                for item in list(&update[field]) {
                    match known.iter_mut().find(|old| old[key] == item[key]) {
                        Some(old) => *old = item.clone(),
                        None => known.push(item.clone()),
                    }
                }
                update[field] = known.into();
            }
            self.partial_answers += 1;
        }
        self.timeline = update;
    }
}

fn answers(host: &mut Host) -> Value {
    let mut timeline = host.call("timeline", json!({ "session": "s" }));
    timeline["storeBytes"].take();
    json!([timeline, host.call("fileHistory", json!({ "path": "0" }))])
}

#[test]
fn what_is_remembered_and_what_is_sent_in_parts_equal_a_fresh_count() {
    let (sandbox, mut random) = (Sandbox::with("git init -q"), fastrand::Rng::with_seed(seed()));
    let (mut host, mut follower) = (sandbox.host(), Follower::default());
    host.turn("first");
    let actions = rounds(80, 1500);
    for action in 0..actions {
        let edit = format!("echo {action} >> {}", random.u8(..4));
        let capture = |session: &str, kind: &str, turn: &str| json!({ "session": session, "kind": kind, "turn": turn });
        match random.u8(..16) {
            0..=3 => drop(host.command(|| sandbox.sh(&edit))),
            4..=5 => drop(sandbox.sh(&edit)),
            6..=8 => host.turn(&format!("t{action}")),
            9 => drop(host.end()),
            10 => drop(host.call("capture", capture("other", "step", "theirs"))),
            11 => drop(host.call(
                "capture",
                json!({ "session": "fork", "parent": "s", "kind": "step", "turn": format!("f{}", action / 20) }),
            )),
            12 => drop(host.call("delete", json!({ "session": if random.bool() { "other" } else { "fork" } }))),
            13 => drop(host.command(|| sandbox.sh("git commit -q --allow-empty -m work"))),
            14 => drop(host.call("capture", json!({ "session": "s", "kind": "named", "name": format!("n{action}") }))),
            _ => {
                let plan = host.exact("first");
                host.apply(&plan);
            }
        }
        follower.catch_up(&mut host);
        if action % 8 == 7 {
            let remembered = answers(&mut host);
            follower.timeline["storeBytes"].take();
            assert_eq!(follower.timeline, remembered[0], "after action {action}");
            sandbox.database().execute_batch("DELETE FROM tallies; UPDATE intervals SET differences = x'00'").unwrap();
            assert_eq!(answers(&mut host), remembered, "after action {action}");
        }
    }
    assert!(follower.partial_answers > actions / 2);
}

#[test]
fn an_update_holds_the_latest_turn_alone_and_a_finished_turn_needs_no_tree_again() {
    let sandbox = Sandbox::with("");
    let mut host = sandbox.host();
    for turn in 0..5 {
        host.turn(&format!("t{turn}"));
        host.command(|| sandbox.sh(&format!("echo {turn} >> 0; echo {turn} > secret-{turn}")));
        host.end();
    }
    let before = host.call("timeline", json!({ "session": "s" }));
    host.end();
    let update = host.call("timeline", json!({ "session": "s", "after": before["cursor"] }));
    assert!(list(&update["points"]).iter().all(|point| point["turn"] == "t4"));
    assert_eq!((list(&update["turns"]).len(), &update["partial"]), (1, &json!(true)));

    sandbox.ok("purge --path secret-1");
    let kept: u32 = sandbox.database().query_row("SELECT count(*) FROM intervals", [], |row| row.get(0)).unwrap();
    assert_eq!(kept, 0);
    let purged = host.call("timeline", json!({ "session": "s", "after": update["cursor"] }));
    assert_eq!((&purged["partial"], &purged["turns"][1]["counts"]["files"]), (&Value::Null, &json!(1)));

    let expected = answers(&mut host);
    sandbox.database().execute("DELETE FROM objects WHERE kind = 2", []).unwrap();
    assert_eq!(answers(&mut sandbox.host()), expected);
}
