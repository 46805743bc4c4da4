//! Damage, clean-up, deletion, eviction and purging.

use std::os::unix::fs::PermissionsExt;

use filesnap::{Capture, Control, Engine, Hash, Place, PointKind, Settings};
use serde_json::json;

use crate::support::{Agent, Item, Sandbox, noise, read_tree};

fn store_bytes(sandbox: &Sandbox) -> usize {
    read_tree(&sandbox.store()).values().map(|item| if let Item::File(bytes, _) = item { bytes.len() } else { 0 }).sum()
}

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
    assert_eq!(sandbox.read("a"), "2\n");
}

#[test]
fn a_store_that_cannot_be_written_or_a_low_disk_leaves_no_point() {
    let sandbox = Sandbox::unprivileged("echo 1 > a");
    sandbox.capture("t1");
    sandbox.sh("echo 2 > a; chmod -R a-w ../data");
    sandbox.run("capture --session s --turn t2").exits(2);
    sandbox.sh("chmod -R u+w ../data");
    let low = "--min-free-bytes 9000000000000000000";
    assert!(sandbox.run(&format!("{low} capture --session s --turn t2")).refuses("low-disk").contains("gc"));
    sandbox.run("restore --session s --turn t2").refuses("unknown-point");
    // Going back may be how the user frees space.
    sandbox.ok(&format!("{low} restore --session s --turn t1"));
}

#[test]
fn gc_returns_what_killed_captures_left() {
    let sandbox = Sandbox::with("echo kept > a");
    let before = sandbox.tree();
    sandbox.capture("kept");
    let small = store_bytes(&sandbox);
    for round in 0..10 {
        sandbox.write("large", noise(round, 9 << 20));
        assert!(
            sandbox.run_with_fault(&format!("capture --session s --turn {round}"), "scan.commit:1:kill").was_faulted()
        );
    }
    let promised = sandbox.ok("gc --dry-run").last()["bytes"].as_u64().unwrap();
    assert!(promised > 70 << 20 && store_bytes(&sandbox) > 70 << 20);
    let log_sizes = "sweep:*:wc -c < $(echo ../data/workspaces/*/store.db-wal) >> ../log-sizes";
    assert!(sandbox.run_with_fault("gc", log_sizes).exits(0).last()["bytes"].as_u64().unwrap() > promised * 9 / 10);
    assert!(store_bytes(&sandbox) < small + (64 << 10));
    let largest_log =
        sandbox.read("../log-sizes").lines().map(|size| size.trim().parse::<u64>().unwrap()).max().unwrap();
    assert!(largest_log < 32 << 20, "gc needed {largest_log} bytes");
    sandbox.restore("kept");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn usage_adds_up_to_the_disk_and_tells_shared_bytes_from_a_sessions_own() {
    let sandbox = Sandbox::with("");
    sandbox.write("shared", noise(1, 200_000));
    sandbox.ok("capture --session a --turn a1");
    sandbox.write("own", noise(2, 500_000));
    sandbox.ok("capture --session b --turn b1");
    let workspace = sandbox.workspace(false);
    let usage = workspace.status(None, &Control::default()).unwrap().usage;
    let own: Vec<_> = usage.sessions.iter().map(|session| (session.session.as_str(), session.bytes / 1000)).collect();
    assert_eq!((own, usage.shared_bytes, usage.logical_bytes), (vec![("a", 0), ("b", 500)], 200_000, 900_000));
    assert_eq!(usage.disk_bytes as usize, store_bytes(&sandbox));
}

#[test]
fn a_fork_keeps_its_inherited_turns_and_its_redo_when_the_source_is_deleted() {
    let sandbox = Sandbox::with("echo 1 > a");
    let workspace = sandbox.workspace(false);
    let mut source = Agent::new(&workspace, "source");
    for turn in ["t1", "t2", "t3"] {
        source.turn(turn);
        source.tool("a", || sandbox.write("a", format!("after {turn}")));
    }
    source.rewind(&source.exact("t2"), "fork");
    let fork = source.fork("fork", &["t1"]);

    let delete = |session, dry_run| {
        workspace.delete(session, dry_run, &source.control).map(|gone| (gone.points, gone.kept_points)).unwrap()
    };
    assert_eq!([delete("source", true), delete("source", false)], [(4, 3), (4, 3)]);
    assert!(workspace.point("t2").is_err());
    fork.redo();
    assert_eq!(sandbox.read("a"), "after t3");
    fork.apply(&fork.exact("t1"));
    assert_eq!(sandbox.read("a"), "1\n");

    // Being told of the source's turns again does not bring its claim back.
    source.fork("source", &["t1"]);
    delete("fork", false);
    assert_eq!(workspace.status(None, &source.control).unwrap().usage.points, 0);
    sandbox.run("capture --session s --turn t2").refuses("point-exists");
}

#[test]
fn a_size_limit_removes_the_oldest_turns_whole_and_never_a_named_point_or_a_rescue() {
    let sandbox = Sandbox::with("");
    let limit = 3 << 20;
    let workspace =
        Engine::new(Settings { max_store_bytes: Some(limit), ..sandbox.settings() }).workspace(&sandbox.root).unwrap();
    let mut agent = Agent::new(&workspace, "s");
    for turn in 0..10 {
        agent.turn(&format!("t{turn}"));
        agent.command(|| sandbox.write("data", noise(turn, 500_000)));
        if turn == 1 {
            let place = Place { name: Some("pinned".into()), ..Place::new("s", PointKind::Named) };
            workspace.capture(&Capture { id: Some("pinned".into()), ..Capture::at(place) }, &agent.control).unwrap();
            agent.apply(&agent.exact("t0"));
        }
        workspace.evict(&agent.control).unwrap();
        assert!(workspace.disk_bytes() <= limit);
    }
    let kept: Vec<_> = workspace
        .log("s")
        .unwrap()
        .into_iter()
        .map(|point| point.place.turn.unwrap_or(format!("{:?}", point.place.kind)))
        .collect();
    assert_eq!(kept, ["Named", "Rescue", "t7", "t7", "t7", "t8", "t8", "t8", "t9", "t9", "t9"]);
    agent.apply(&agent.exact("pinned"));
    assert!(std::fs::read(sandbox.root.join("data")).unwrap() == noise(1, 500_000));
}

#[test]
fn a_purge_leaves_no_byte_of_the_path_and_every_other_path_whole() {
    let sandbox = Sandbox::with("mkdir config; echo twin > config/.env; echo twin > copy; echo 1 > config/other");
    // The resident engine keeps the log open, as it does in use.
    let mut serve = sandbox.serve();
    for round in 0..30 {
        serve.request(round, &format!("capture --session s --turn t{round}"));
        serve.answer(round).exits(0);
        sandbox.ok("declare --session s --turn t0 --path config/.env");
        sandbox.write("config/.env", format!("TOKEN=SECRET-MARKER-{round}\n"));
        sandbox.write_many(&format!("round{round}"), 10);
    }
    sandbox.restore("t20");
    assert_eq!(sandbox.ok("purge --path config/.env --dry-run").last()["points"], 31);
    assert!(sandbox.stores("SECRET-MARKER"));

    assert_eq!(sandbox.ok("purge --path config/.env").last()["sameContent"], json!([{ "path": "copy" }]));
    serve.request(99, "capture --session s --turn after");
    serve.answer(99).exits(0);
    assert!(!sandbox.stores("SECRET-MARKER"));
    assert_eq!(sandbox.ok("status").paths("unprotected"), ["config/.env: purged"]);
    sandbox.ok("doctor --verify");
    sandbox.ok("undo --session s");
    sandbox.restore("t0");
    assert_eq!(sandbox.sh("ls; cat config/.env copy config/other"), "config\ncopy\nTOKEN=SECRET-MARKER-19\ntwin\n1\n");
}

#[test]
fn a_purge_takes_the_command_that_wrote_the_path_and_a_mistyped_one_excludes_nothing() {
    let sandbox = Sandbox::with("");
    let mut agent = Agent::new(&sandbox.workspace(false), "s");
    agent.turn("t1");
    agent.command(|| sandbox.write(".env", "secret"));
    sandbox.ok("purge --path env");
    assert!(sandbox.stores("npm test"));
    sandbox.write("env", "no secret");

    sandbox.ok("purge --path .env");
    assert!(!sandbox.stores("npm test"));
    assert_eq!(sandbox.ok("status").paths("unprotected"), [".env: purged"]);
}

#[test]
fn the_store_is_owner_only() {
    let sandbox = Sandbox::with("echo 1 > a");
    let mut serve = sandbox.serve();
    serve.request(1, "capture --session s --turn t1");
    serve.answer(1).exits(0);
    sandbox.restore("t1");
    for entry in walkdir::WalkDir::new(&sandbox.data) {
        let entry = entry.unwrap();
        assert_eq!(
            std::fs::symlink_metadata(entry.path()).unwrap().permissions().mode() & 0o077,
            0,
            "{}",
            entry.path().display()
        );
    }
}

#[test]
fn only_file_content_of_this_workspace_is_served() {
    let (sandbox, other) = (Sandbox::with(""), Sandbox::with("echo theirs > a"));
    let large = noise(1, 3 << 20);
    sandbox.write("large", &large);
    let manifest = sandbox.capture("t1").last()["manifest"].as_str().unwrap().parse().unwrap();
    sandbox.ok(&format!("capture --cwd {} --session s --turn t1", other.root.display()));
    let workspace = sandbox.workspace(false);
    assert!(
        workspace.content(Hash::of(&large), 1_000_000..2_000_001).unwrap()
            == (large[1_000_000..2_000_001].to_vec(), 3 << 20)
    );
    for hash in [manifest, Hash::of(b"theirs\n")] {
        assert_eq!(workspace.content(hash, 0..100).unwrap_err().code(), "unknown-content");
    }
}
