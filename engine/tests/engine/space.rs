//! What takes the store's space, giving it back, and who may read it.

use std::os::unix::fs::PermissionsExt;

use filesnap::{Capture, Control, Engine, Hash, Place, PointKind, Settings};
use serde_json::{Value, json};

use crate::support::{Agent, Item, Sandbox, list, noise, read_tree};

fn store_bytes(sandbox: &Sandbox) -> usize {
    read_tree(&sandbox.store()).values().map(|item| if let Item::File(bytes, _) = item { bytes.len() } else { 0 }).sum()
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
    // Any command that ends empties the log that the last kill left.
    sandbox.ok("status");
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
fn a_capture_after_a_deletion_that_was_killed_halfway_holds_every_wide_directory() {
    let sandbox = Sandbox::with("");
    (0..60).for_each(|directory| sandbox.write_many(&directory.to_string(), 100));
    let before = sandbox.tree();
    sandbox.capture("t1");
    assert!(sandbox.run_with_fault("delete --session s", "sweep.objects:2:kill").was_faulted());
    sandbox.capture("t2");
    sandbox.sh("rm -r ./*");
    sandbox.restore("t2");
    sandbox.assert_tree(&before);
}

#[test]
fn a_clean_up_frees_what_it_forecast_while_the_log_is_in_use() {
    let sandbox = Sandbox::with("");
    let mut host = sandbox.host();
    for round in 0..20 {
        sandbox.write("data", noise(round, 50_000));
        host.turn(&format!("t{round}"));
    }
    let [forecast, freed] =
        [true, false].map(|dry| host.call("gc", json!({ "dryRun": dry }))["bytes"].as_u64().unwrap());
    assert!(freed > 200_000 && forecast.abs_diff(freed) < 20_000, "{forecast} forecast, {freed} freed");
}

#[test]
fn usage_adds_up_to_the_disk_and_tells_shared_bytes_from_a_sessions_own() {
    let sandbox = Sandbox::with("");
    sandbox.write("shared", noise(1, 200_000));
    sandbox.ok("capture --session a --turn a1");
    sandbox.write("own", noise(2, 500_000));
    sandbox.ok("capture --session b --turn b1");
    let workspace = sandbox.workspace(false);
    let usage = filesnap::read_status(&workspace, None, &Control::default()).unwrap().usage;
    let own: Vec<_> = usage.sessions.iter().map(|session| (session.session.as_str(), session.bytes / 1000)).collect();
    assert_eq!((own, usage.shared_bytes), (vec![("a", 0), ("b", 500)], 200_000));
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

    let delete = |session: &str, dry_run| {
        filesnap::delete_sessions(&workspace, &[session.into()], dry_run, &source.control)
            .map(|gone| (gone.points, gone.kept_points))
            .unwrap()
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
    assert_eq!(filesnap::read_status(&workspace, None, &source.control).unwrap().usage.points, 0);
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
        filesnap::evict(&workspace, &agent.control).unwrap();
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

fn turns_kept(sandbox: &Sandbox) -> Vec<u64> {
    sandbox
        .ok("log --session s")
        .events("entry")
        .map(|entry| entry["turn"].as_str().unwrap().parse().unwrap())
        .collect()
}

#[test]
fn a_size_limit_leaves_the_store_nearly_as_full_as_it_may_be() {
    let sandbox = Sandbox::with("");
    let mut agent = Agent::new(&sandbox.workspace(false), "s");
    for turn in 0..100 {
        agent.turn(&turn.to_string());
        agent.command(|| sandbox.write_many(&format!("d{}", turn % 5), 3));
        agent.tool("log", || sandbox.write("log", noise(turn, 2500)));
    }
    drop(agent);
    let limit = store_bytes(&sandbox) * 6 / 10;
    sandbox.ok(&format!("--max-store-bytes {limit} capture --session s --turn 100"));
    let (size, kept) = (store_bytes(&sandbox), turns_kept(&sandbox));
    assert!((limit * 85 / 100..=limit).contains(&size), "{size} of {limit}");
    assert!(kept.len() > 30 && kept == Vec::from_iter(kept[0]..=100), "{kept:?}");
}

/// Eight turns, of which the first six are 40 days old, with a named point and a rescue among those.
fn with_old_turns() -> (Sandbox, crate::support::Tree) {
    let sandbox = Sandbox::with("");
    let mut marked = sandbox.tree();
    for turn in 0..8 {
        sandbox.write("f", noise(turn, 50_000));
        sandbox.capture(&turn.to_string());
        if turn == 1 {
            let name = serde_json::json!({ "session": "s", "kind": "named", "name": "kept", "id": "kept" });
            sandbox.host().call("capture", name);
            marked = sandbox.tree();
            sandbox.restore("0");
        }
    }
    let age = "UPDATE points SET at = at - 40 * 86400000 WHERE seq < (SELECT seq FROM points WHERE id = '6')";
    sandbox.database().execute(age, []).unwrap();
    (sandbox, marked)
}

fn kinds_and_turns(sandbox: &Sandbox) -> String {
    let sql = "SELECT group_concat(coalesce(turn, kind), ' ' ORDER BY seq) FROM points";
    sandbox.database().query_row(sql, [], |row| row.get(0)).unwrap()
}

#[test]
fn age_removes_turns_only_when_asked_and_spares_named_points_and_rescues() {
    let (sandbox, marked) = with_old_turns();
    assert_eq!(sandbox.capture("8").last()["evicted"], 0);
    assert_eq!(sandbox.ok("--max-age-days 41 capture --session s --turn 9").last()["evicted"], 0);
    sandbox.ok("--max-age-days 30 capture --session s --turn 10");
    assert_eq!(kinds_and_turns(&sandbox), "named rescue 6 7 8 9 10");
    sandbox.ok("doctor --verify");
    sandbox.restore("kept");
    sandbox.assert_tree(&marked);
}

#[test]
fn no_limit_removes_the_last_copy_of_a_wiped_repository() {
    for limit in ["--max-age-days 30", "--max-store-bytes 1"] {
        let sandbox = Sandbox::with("git init -q; echo one > f; git add f; git commit -qm unpushed");
        for (turn, script) in ["echo two > f", "rm -rf .git", "echo three > f", "true"].into_iter().enumerate() {
            sandbox.capture(&turn.to_string());
            sandbox.sh(script);
        }
        sandbox.database().execute("UPDATE points SET at = at - 40 * 86400000", []).unwrap();
        sandbox.ok(&format!("{limit} capture --session s --turn 4"));
        assert_eq!(kinds_and_turns(&sandbox), "1 4");
        sandbox.ok("restore --session s --turn 4 --with-repository");
        assert_eq!(sandbox.sh("git log --format=%s"), "unpushed\n");
    }
}

#[test]
fn a_large_store_is_reported_once_and_its_older_half_can_go() {
    let (sandbox, _) = with_old_turns();
    let mut host = sandbox.host();
    let answers = [1 << 30, 1000, 1000].map(|bytes| host.call("hasPassed", serde_json::json!({ "bytes": bytes })));
    assert_eq!(answers, [false, true, false]);
    let points = [true, false]
        .map(|dry_run| host.call("gc", serde_json::json!({ "olderHalf": true, "dryRun": dry_run }))["points"].clone());
    assert_eq!(points, [4, 4]);
    assert_eq!(kinds_and_turns(&sandbox), "named rescue 4 5 6 7");
}

#[test]
fn a_download_past_the_limit_evicts_nothing_and_later_only_its_own_turn() {
    let sandbox = Sandbox::with("");
    let capture = |turn| sandbox.ok(&format!("--max-store-bytes 2000000 capture --session s --turn {turn}"));
    for turn in 0..6 {
        sandbox.write("f", turn.to_string());
        capture(turn);
    }
    sandbox.write("download.zip", noise(1, 3_000_000));
    assert_eq!(capture(6).last()["evicted"], 0);
    sandbox.sh("rm download.zip");
    capture(7);
    assert_eq!(turns_kept(&sandbox), [0, 1, 2, 3, 4, 5, 7]);
    assert!(store_bytes(&sandbox) < 2_000_000);
}

#[test]
fn each_size_is_what_deleting_would_free_and_a_fork_without_a_turn_has_a_row() {
    let sandbox = Sandbox::with("");
    let mut source = Agent::new(&sandbox.workspace(false), "source");
    for (turn, size) in [("t1", 2_000_000), ("t2", 1_000_000)] {
        sandbox.write("data [1].bin", noise(size, size as usize));
        source.turn(turn);
    }
    source.fork("fork", &["t1"]);
    let mut host = sandbox.host();
    let megabytes = |bytes: &Value| (bytes.as_f64().unwrap() / 1e6).round() as u64;
    let rows = |status: &Value| {
        let row = |row: &Value| format!("{} {}", row["session"].as_str().unwrap(), megabytes(&row["bytes"]));
        list(&status["usage"]["sessions"]).iter().map(row).collect::<Vec<_>>()
    };
    let status = host.call("status", json!({}));
    assert_eq!(rows(&status), ["fork 0", "source 1"]);
    assert_eq!(status["coHolders"], json!({ "fork": ["source"], "source": ["fork"] }));
    assert_eq!((&status["largest"][0]["path"], megabytes(&status["largest"][0]["bytes"])), (&json!("data [1].bin"), 3));
    // Any removal also frees the log, so that is emptied first.
    host.call("gc", json!({ "dryRun": false }));
    let frees = |which: &str| megabytes(&sandbox.ok(&format!("delete {which} --dry-run")).last()["bytes"]);
    let ways = [
        "--session fork",
        "--session source",
        "--session fork --session source",
        "--older-than 2001-01-01",
        "--older-than 2999-01-01",
    ];
    assert_eq!(ways.map(frees), [0, 1, 3, 0, 3]);

    sandbox.ok("delete --session source");
    assert_eq!(rows(&host.call("status", json!({}))), ["fork 2"]);
    sandbox.sh("printf other > .filesnapignore; touch 'data 1.bin'");
    host.call("exclude", json!({ "path": "data [1].bin" }));
    assert_eq!(sandbox.ok("status").paths("unprotected"), ["data [1].bin: excluded"]);
}

#[test]
fn the_store_of_a_folder_that_is_gone_is_listed_cleaned_up_and_deleted() {
    let sandbox = Sandbox::with("mkdir ../other; echo 1 > a");
    let other = sandbox.top.join("other").display().to_string();
    sandbox.capture("t1");
    sandbox.ok(&format!("--cwd {other} capture --session s --turn t1"));
    sandbox.write("../other/large", noise(1, 1_000_000));
    sandbox.ok(&format!("--cwd {other} diff --to t1"));
    sandbox.sh("rm -r ../other");

    let listed = sandbox.ok("stores");
    assert_eq!((&listed.lines[0]["path"], &listed.lines[0]["missing"]), (&json!(other), &json!(true)));
    assert!(sandbox.ok("gc --all").last()["bytes"].as_u64().unwrap() > 900_000);
    sandbox.run("delete --store /no/such/folder").refuses("bad-request");
    assert_eq!(sandbox.ok(&format!("delete --store {other}")).last()["points"], 1);
    assert_eq!(sandbox.ok("stores").paths("entry"), [sandbox.root.display().to_string()]);
    sandbox.restore("t1");
}

#[test]
fn raising_the_limit_for_one_file_covers_a_git_ignored_file_that_no_budget_could_hold() {
    let sandbox = Sandbox::with("git init -q; echo '*.img' > .gitignore; truncate -s 300M disk.img");
    let status = sandbox.ok("status");
    let size = &status.events("unprotected").next().unwrap()["bytes"];
    assert_eq!(size, 300 << 20);
    assert_eq!(sandbox.ok(&format!("--max-file-bytes {size} status")).paths("unprotected"), [".git: version-control"]);
}

#[test]
fn a_large_file_counts_all_its_versions_and_nothing_that_another_path_holds() {
    let sandbox = Sandbox::with("");
    let mut agent = Agent::new(&sandbox.workspace(false), "session");
    sandbox.write("build", noise(1, 2_000_000));
    sandbox.write("assets/film.bin", noise(2, 3_000_000));
    agent.turn("t1");
    sandbox.sh("rm build");
    sandbox.write("build/deep/app.bin", noise(3, 1_000_000));
    agent.turn("t2");
    sandbox.write("build/deep/app.bin", noise(4, 3_000_000));
    sandbox.write("copy/film.bin", noise(2, 3_000_000));
    agent.turn("t3");

    let status = sandbox.host().call("status", json!({}));
    let row = |file: &Value| format!("{} {:.0}", file["path"].as_str().unwrap(), file["bytes"].as_f64().unwrap() / 1e6);
    assert_eq!(list(&status["largest"]).iter().map(row).collect::<Vec<_>>(), ["build/deep/app.bin 4", "build 2"]);
}
