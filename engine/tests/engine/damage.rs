//! Damage is found, remembered and cured.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use filesnap::{Capture, Control, Engine, Hash, Health, RestoreTo};
use serde_json::json;

use crate::support::{Agent, Ran, Sandbox, Tree, list, noise, rounds};

const PAGE: u64 = 4096;

fn damage(sandbox: &Sandbox, content: &str) {
    let sql = "UPDATE objects SET data = zeroblob(length(data)) WHERE hash = ?";
    assert_eq!(sandbox.database().execute(sql, [Hash::of(content.as_bytes())]).unwrap(), 1);
}

#[test]
fn damaged_content_is_named_and_never_written() {
    let sandbox = Sandbox::with("echo precious > a; echo 1 > b");
    sandbox.capture("t1");
    sandbox.sh("echo later > a; echo 2 > b");
    sandbox.capture("t2");
    damage(&sandbox, "precious\n");
    let before = sandbox.tree();

    assert!(sandbox.run("restore --session s --turn t1").refuses("store-damaged").contains("saved copy of a "));
    assert_eq!(sandbox.tree(), before);
    let health = sandbox.run("doctor --verify").exits(1);
    let damaged: Vec<_> = health.events("finding").filter(|finding| finding["level"] == "damage").collect();
    assert_eq!((damaged.len(), &damaged[0]["points"]), (1, &json!(["t1"])));
    sandbox.run("doctor").exits(1);
    assert_eq!(sandbox.ok("diff --to t1").paths("file"), ["a", "b"]);
    sandbox.restore("t1 --path b");

    sandbox.write("a", "precious\n");
    sandbox.capture("t3");
    sandbox.ok("doctor --verify");
}

#[test]
fn a_damaged_chunk_or_tree_is_found_and_mended_by_the_next_capture() {
    for which in ["kind = 0 AND size > 16000", "kind = 1", "kind = 2"] {
        for harm in ["UPDATE objects SET data = x'00'", "DELETE FROM objects"] {
            let sandbox = Sandbox::with("");
            sandbox.write("d/large", noise(1, 2 << 20));
            let before = sandbox.tree();
            sandbox.capture("t1");
            sandbox
                .database()
                .execute(&format!("{harm} WHERE id = (SELECT min(id) FROM objects WHERE {which})"), [])
                .unwrap();
            assert!(
                sandbox
                    .run("doctor --verify")
                    .exits(1)
                    .events("finding")
                    .any(|finding| finding["points"] == json!(["t1"]))
            );
            sandbox.capture("t2");
            sandbox.sh("rm -r d");
            sandbox.restore("t1");
            assert_eq!(sandbox.tree(), before, "{harm} {which}");
        }
    }
}

#[test]
fn a_rescue_does_not_rely_on_a_damaged_copy_of_what_it_replaces() {
    let sandbox = Sandbox::with("echo 1 > a");
    sandbox.capture("t1");
    sandbox.write("a", "only copy");
    sandbox.capture("t2");
    damage(&sandbox, "only copy");
    sandbox.restore("t1");
    sandbox.ok("undo --session s");
    assert_eq!(sandbox.read("a"), "only copy");
}

#[test]
fn a_store_that_is_gone_garbled_or_too_new_gives_a_clear_refusal() {
    let sandbox = Sandbox::with("echo 1 > a");
    let mut serve = sandbox.serve();
    serve.request(1, "capture --session s --turn t1");
    serve.answer(1).exits(0);
    sandbox.sh("echo 2 > a; rm -r ../data");
    serve.request(2, "restore --session s --turn t1");
    assert!(serve.answer(2).refuses("unknown-point").contains("t1"));
    serve.request(3, "capture --session s --turn t2");
    serve.answer(3).exits(0);
    serve.stdin.take();
    serve.child.wait().unwrap();
    sandbox.ok("doctor --verify");

    sandbox.database().execute_batch("PRAGMA user_version = 99").unwrap();
    assert!(sandbox.run("log --session s").refuses("store-too-new").contains("format 99"));
    std::fs::write(sandbox.store().join("store.db"), noise(1, 50_000)).unwrap();
    assert!(sandbox.run("restore --session s --turn t2").refuses("store-damaged").contains("store.db"));
    assert_eq!(sandbox.run("doctor").exits(1).last()["damaged"], true);
    sandbox.ok("doctor --repair");
    sandbox.capture("t3");
    assert_eq!(sandbox.read("a"), "2\n");
}

fn file_of(sandbox: &Sandbox) -> PathBuf {
    sandbox.store().join("store.db")
}

fn overwrite(sandbox: &Sandbox, page: u64, bytes: &[u8]) {
    fs::File::options().write(true).open(file_of(sandbox)).unwrap().write_all_at(bytes, (page - 1) * PAGE).unwrap();
}

/// Zeroes the first page of a table or an index.
fn zero_root(sandbox: &Sandbox, name: &str) {
    let database = sandbox.database();
    database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let page =
        database.query_row("SELECT rootpage FROM sqlite_schema WHERE name = ?", [name], |row| row.get(0)).unwrap();
    drop(database);
    overwrite(sandbox, page, &[0; PAGE as usize]);
}

/// Returns the workspace as it was at each turn. It is empty afterwards, so that it can mend nothing.
fn history(sandbox: &Sandbox) -> Vec<(String, Tree)> {
    let mut agent = Agent::new(&sandbox.workspace(false), "s");
    let play = |number| {
        let (turn, tree) = (format!("t{number}"), sandbox.tree());
        agent.turn(&turn);
        agent.tool("src/a", || sandbox.write("src/a", noise(number, 3000 * number as usize)));
        agent.command(|| sandbox.write(format!("f{number}"), noise(number + 10, 900)));
        (turn, tree)
    };
    let turns = (1..=3).map(play).collect();
    agent.apply(&agent.exact("t1"));
    turns
}

fn named<'a>(health: &'a Health, code: &'a str) -> impl Iterator<Item = &'a String> {
    health.findings.iter().filter(move |finding| finding.code == code).flat_map(|finding| &finding.points)
}

#[test]
fn whichever_page_is_damaged_a_repair_saves_each_turn_or_names_it() {
    let (sandbox, control) = (Sandbox::with(""), Control::default());
    let turns = history(&sandbox);
    let sound = fs::read(file_of(&sandbox)).unwrap();
    let (pages, mut harmed) = (sound.len() as u64 / PAGE, 0);
    for (round, page) in itertools::iproduct!(0..u64::from(rounds(1, 20)), 1..=pages) {
        fs::write(file_of(&sandbox), &sound).unwrap();
        // Zeroes, noise, or noise that leaves the page's header.
        let mut bytes = if round == 0 && page % 3 != 0 {
            vec![0; PAGE as usize]
        } else {
            noise(page + round * pages, PAGE as usize)
        };
        let spared = (round % 5 * 1000) as usize;
        bytes[..spared].copy_from_slice(&sound[((page - 1) * PAGE) as usize..][..spared]);
        overwrite(&sandbox, page, &bytes);

        let engine = Engine::new(sandbox.settings());
        let repaired =
            filesnap::repair(&engine, &sandbox.root, &control).unwrap_or_else(|error| panic!("page {page}: {error}"));
        assert!(
            !filesnap::check_health(&engine, &sandbox.root, true, &control).unwrap().damaged,
            "page {page}: {repaired:?}"
        );
        let workspace = engine.workspace(&sandbox.root).unwrap();
        workspace.capture(&Capture::turn("s", "after"), &control).unwrap();
        let lost: Vec<_> = named(&repaired, "lost-points").chain(named(&repaired, "lost-content")).collect();
        harmed += u64::from(!lost.is_empty());
        for (turn, tree) in turns.iter().rev().filter(|(turn, _)| !lost.contains(&turn)) {
            let restored = workspace.restore(&RestoreTo::new("s", turn), &control);
            assert!(
                restored.is_ok() && sandbox.tree() == *tree,
                "page {page}, {turn}: {restored:?} after {repaired:?}"
            );
        }
        sandbox.sh("rm -rf ./*");
    }
    // Only a page of points or of content costs anything: not the header, the schema or a page that leads to others.
    assert!((1..=u64::from(rounds(1, 20)) * 12).contains(&harmed), "{harmed} of {pages}");
}

#[test]
fn a_damaged_cache_or_index_is_rebuilt_unasked_under_a_process_that_stays() {
    for name in ["stat_cache", "sqlite_autoindex_stat_cache_1", "plans", "sqlite_autoindex_objects_1"] {
        let sandbox = Sandbox::with("echo 1 > a");
        sandbox.capture("t1");
        zero_root(&sandbox, name);
        let mut host = sandbox.host();
        host.call("revision", json!({}));
        sandbox.write("a", "2");
        sandbox.capture("t2");
        sandbox.restore("t1");
        host.turn("t3");
        assert_eq!((sandbox.read("a").as_str(), &sandbox.ok("log --session s").last()["entries"]), ("1\n", &json!(3)));
        assert_eq!(sandbox.ok("doctor --verify").events("finding").count(), 2, "{name}");
    }
}

#[test]
fn damage_that_was_met_is_remembered_until_a_repair_which_keeps_the_old_file() {
    let sandbox = Sandbox::with("");
    let turns = history(&sandbox);
    zero_root(&sandbox, "objects");
    let timeline = sandbox.host().call("timeline", json!({ "session": "s" }));
    assert!(list(&timeline["turns"]).iter().all(|turn| turn["unreadable"] == true), "{timeline}");
    sandbox.run("doctor").exits(1);
    assert!(sandbox.run("restore --session s --turn t3").refuses("store-damaged").contains("--repair"));

    sandbox.database().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let damaged = fs::read(file_of(&sandbox)).unwrap();
    let codes = |ran: Ran| ran.events("finding").map(|finding| finding["code"].clone()).collect::<Vec<_>>();
    assert_eq!(codes(sandbox.ok("doctor --repair")), ["repaired"]);
    assert_eq!(codes(sandbox.ok("doctor --repair")), ["store", "verified"]);
    sandbox.restore("t3");
    sandbox.assert_tree(&turns[2].1);
    sandbox.write("../damaged", damaged);
    sandbox.sh("cmp ../damaged ../data/workspaces/*/damaged-*/store.db");
    // It holds all that the store does.
    assert!(sandbox.ok("purge --path f1").last()["damagedCopyBytes"].is_u64());
    sandbox.sh("! ls ../data/workspaces/*/damaged-*");
}

#[test]
fn a_repair_mends_from_the_workspace_and_a_rewind_leaves_alone_what_is_lost() {
    let sandbox = Sandbox::with("echo lost > a; echo still here > b");
    let mut host = sandbox.host();
    host.turn("t1");
    host.command(|| sandbox.write("a", "now"));
    ["lost\n", "still here\n"].iter().for_each(|content| damage(&sandbox, content));
    sandbox
        .database()
        .execute_batch("UPDATE activities SET doubt = 'nonsense'; UPDATE points SET project = '{'")
        .unwrap();
    sandbox.run("doctor --verify").exits(1);
    assert_eq!(sandbox.ok("status").events("damage").count(), 1);

    let repaired = sandbox.ok("doctor --repair");
    let lost: Vec<_> = repaired.events("finding").filter(|finding| finding["code"] == "lost-content").collect();
    assert_eq!((lost.len(), &lost[0]["points"][0]), (1, &json!("t1")));
    assert_eq!(host.call("timeline", json!({ "session": "s" }))["turns"][0]["unreadable"], true);
    sandbox.sh("rm b");
    assert_eq!(sandbox.restore("t1").left(), ["a: unreadable"]);
    assert_eq!(sandbox.sh("cat a b"), "nowstill here\n");
    assert_eq!(sandbox.ok("status").events("damage").count(), 0);
}

#[test]
fn a_damaged_copy_of_the_repository_is_mended_from_the_repository_or_else_given_up() {
    for (meanwhile, is_lost) in [("true", false), ("rm -rf .git", true)] {
        let sandbox = Sandbox::with("git init -q; echo 1 > a; git add a; git commit -qm one");
        sandbox.capture("t1");
        damage(&sandbox, &sandbox.read(".git/HEAD"));
        sandbox.sh(meanwhile);
        let repaired = sandbox.ok("doctor --repair");
        assert_eq!(repaired.events("finding").any(|finding| finding["code"] == "lost-content"), is_lost);
        sandbox.ok("doctor --verify");
        assert_eq!(sandbox.run("repository --turn t1 --to ../copy").code == Some(0), !is_lost);
    }
}

#[test]
fn a_repair_that_is_killed_or_runs_out_of_room_loses_nothing_and_can_be_run_again() {
    for action in ["kill", "full"] {
        for nth in 1.. {
            let sandbox = Sandbox::with("echo 1 > a");
            sandbox.capture("t1");
            zero_root(&sandbox, "unseen");
            // It keeps the log, with a commit that the database file does not have.
            let mut host = sandbox.host();
            host.call("current", json!({ "set": "before" }));
            let ran = sandbox.run_with_fault("doctor --repair", &format!(":{nth}:{action}"));
            assert_eq!(host.call("current", json!({})), "before", "{action} at {nth}");
            host.call("current", json!({ "set": "between" }));
            sandbox.ok("doctor --repair");
            assert_eq!(host.call("current", json!({})), "between");
            sandbox.sh("rm a");
            sandbox.restore("t1");
            assert_eq!(sandbox.read("a"), "1\n");
            if !ran.was_faulted() {
                assert!(nth > 4);
                break;
            }
        }
    }
}

#[test]
fn a_capture_that_waits_for_a_repair_goes_into_the_new_file() {
    let sandbox = Sandbox::with("echo 1 > a");
    sandbox.capture("t1");
    damage(&sandbox, "1\n");
    let waiting = sandbox.workspace(false);
    sandbox.ok("doctor --repair");
    waiting.capture(&Capture::turn("s", "t2"), &Control::default()).unwrap();
    assert_eq!(sandbox.ok("log --session s").last()["entries"], 2);
}
