//! A database and its side files are one unit: a point holds all or none, and a plan takes all or none.

use itertools::iproduct;
use serde_json::json;

use crate::support::sqlite::{CHECKPOINT, HALF_A_TRANSACTION, TABLE, TEN_ROWS, WAL_TABLE, sql_command};
use crate::support::{PLANNERS, Sandbox, Tree, mixed, rounds};

const DB: &str = "app.db";
const PARTS: [&str; 3] = ["app.db", "app.db-shm", "app.db-wal"];
const RESTORE: &str = "restore --session s --turn t1";

fn add_ten_rows(sandbox: &Sandbox, first: &str, crash: bool) {
    if crash { sandbox.sql_and_crash(DB, &[first, TEN_ROWS]) } else { sandbox.sql(DB, &[first, TEN_ROWS]) }
}

/// Ten rows at the point `t1` and twenty now, with other bytes in every part. Returns both trees.
fn changed_in_every_part() -> (Sandbox, Tree, Tree) {
    let sandbox = Sandbox::with("echo old > code");
    add_ten_rows(&sandbox, WAL_TABLE, true);
    let old = sandbox.tree();
    sandbox.capture("t1");
    add_ten_rows(&sandbox, CHECKPOINT, true);
    sandbox.write("code", "new");
    let new = sandbox.tree();
    (sandbox, old, new)
}

#[test]
fn a_closed_database_goes_back_whole_with_every_planner_and_redo_returns_it() {
    for (planner, crashed_before, crashes_after) in iproduct!(PLANNERS, [false, true], [false, true]) {
        let sandbox = Sandbox::with("");
        add_ten_rows(&sandbox, WAL_TABLE, crashed_before);
        let (old, mut host) = (sandbox.tree(), sandbox.host());
        host.turn("t1");
        host.command(|| add_ten_rows(&sandbox, CHECKPOINT, crashes_after));
        let new = sandbox.tree();

        let plan = planner(&mut host, "t1");
        assert_eq!(plan.units(), [format!("database: {}", plan.ticked().join(" "))]);
        host.apply(&plan);
        sandbox.assert_tree(&old);
        assert_eq!(sandbox.rows(DB), 10);
        host.redo();
        sandbox.assert_tree(&new);
    }
}

#[test]
fn a_database_that_was_made_removed_or_renamed_goes_back_with_its_side_files() {
    for change in ["rm app.db*", "rm app.db", "rm app.db-wal", "mv app.db old.db", "for f in app*; do mv $f my$f; done"]
    {
        let sandbox = Sandbox::with("");
        add_ten_rows(&sandbox, WAL_TABLE, true);
        let old = sandbox.tree();
        sandbox.capture("t1");
        sandbox.sh(change);
        sandbox.sql_and_crash("made.db", &[WAL_TABLE]);
        sandbox.restore("t1");
        sandbox.assert_tree(&old);
    }
}

#[test]
fn a_rollback_journal_comes_and_goes_with_its_database() {
    let sandbox = Sandbox::with("");
    sandbox.sql_and_crash(DB, &[TABLE, TEN_ROWS, HALF_A_TRANSACTION]);
    assert!(sandbox.has("app.db-journal"));
    let mut host = sandbox.host_in_turn("hot");
    add_ten_rows(&sandbox, "", false);
    host.turn("clean");

    for (point, rows) in [("hot", 10), ("clean", 20)] {
        let plan = host.exact(point);
        assert_eq!(plan.units(), ["database: app.db app.db-journal"]);
        host.apply(&plan);
        assert_eq!(sandbox.rows(DB), rows);
    }
    sandbox.write(".filesnapignore", "*.db");
    let before = sandbox.tree();
    sandbox.restore("hot");
    sandbox.assert_tree(&before);
}

#[test]
fn no_part_is_written_when_one_is_excluded_or_purged_then_or_now() {
    let exclude = |pattern| format!("echo '{pattern}' > .filesnapignore");
    let purge = |path| format!("$FILESNAP --data-dir ../data purge --path {path}");
    let ways = [
        (exclude("*.db"), "true".into()),
        (exclude("*-wal"), "true".into()),
        (exclude("*-shm"), "true".into()),
        (exclude("*.db"), "rm .filesnapignore".into()),
        ("true".into(), exclude("*.db")),
        ("true".into(), exclude("*-wal")),
        ("true".into(), purge("app.db")),
        ("true".into(), purge("app.db-wal")),
    ];
    for ((before, after), crash) in iproduct!(&ways, [false, true]) {
        let sandbox = Sandbox::with(&format!("echo old > code; {before}"));
        add_ten_rows(&sandbox, WAL_TABLE, true);
        let old = sandbox.tree();
        sandbox.capture("t1");
        add_ten_rows(&sandbox, CHECKPOINT, crash);
        sandbox.sh(&format!("echo new > code; {after}"));
        let new = sandbox.tree();

        let restored = sandbox.restore("t1");
        assert_eq!(sandbox.values(DB).map(|rows| rows.len()), Ok(20), "{before}; {after}: {restored:?}");
        let back: &[&str] = if after.starts_with("rm ") { &["code", ".filesnapignore"] } else { &["code"] };
        sandbox.assert_tree(&mixed(&new, &old, back));
    }
}

#[test]
fn no_planner_writes_a_part_when_another_is_too_large_then_or_now() {
    let pad = "CREATE TABLE pad AS SELECT zeroblob(900000);";
    let (large_main, shrunk) = (format!("{pad} {CHECKPOINT}"), format!("DROP TABLE pad; VACUUM; {CHECKPOINT}"));
    let sizes = [(&*large_main, ""), (&large_main, &*shrunk), ("", &large_main), ("", pad), (pad, CHECKPOINT)];
    for (planner, (before, after)) in iproduct!(PLANNERS, sizes) {
        let sandbox = Sandbox::with("echo old > code");
        add_ten_rows(&sandbox, &format!("{WAL_TABLE} {before}"), true);
        let (old, mut host) = (sandbox.tree(), sandbox.host_with("--max-file-bytes 500000"));
        host.turn("t1");
        host.command(|| (add_ten_rows(&sandbox, after, true), sandbox.write("code", "new")));
        let new = sandbox.tree();

        let plan = planner(&mut host, "t1");
        assert_eq!(plan.ticked(), ["code"], "{before} {after}");
        assert!(plan.left().iter().any(|left| left.starts_with(DB)), "{before} {after}: {plan:?}");
        host.select(&plan, json!({ "include": Vec::from_iter(0..plan.files().len()) }));
        sandbox.assert_tree(&mixed(&new, &old, &["code"]));
    }
}

#[test]
fn when_one_part_is_not_held_all_are_named_with_its_reason() {
    let sandbox = Sandbox::with("");
    add_ten_rows(&sandbox, &format!("{WAL_TABLE} CREATE TABLE pad AS SELECT zeroblob(900000); {CHECKPOINT}"), true);
    let all = |reason| PARTS.map(|part| format!("{part}: {reason}"));
    assert_eq!(sandbox.ok("--max-file-bytes 500000 status").paths("unprotected"), all("too-large"));
    assert_eq!(sandbox.ok("--max-file-bytes 500000 capture --session s --turn t1").paths("dropped"), all("too-large"));

    add_ten_rows(&sandbox, "INSERT INTO t VALUES (1, 'SECRET-MARKER');", true);
    for pattern in ["*.db", "*-wal"] {
        sandbox.write(".filesnapignore", pattern);
        assert_eq!(sandbox.ok("status").paths("unprotected"), all("excluded"));
        sandbox.capture(pattern);
        assert!(!sandbox.stores("SECRET-MARKER"));
    }
}

#[test]
fn naming_any_part_restores_the_whole() {
    for (part, is_previewed) in iproduct!(PARTS, [false, true]) {
        let (sandbox, old, new) = changed_in_every_part();
        let plan = is_previewed.then(|| crate::support::text(&sandbox.ok("diff --to t1").last()["plan"]));
        let expect = plan.map_or(String::new(), |plan| format!("--expect {plan}"));
        sandbox.ok(&format!("{RESTORE} --path {part} {expect}"));
        sandbox.assert_tree(&mixed(&new, &old, &[DB]));
    }
}

#[test]
fn unticking_any_part_leaves_the_whole_and_hunks_are_refused() {
    let (sandbox, old, new) = changed_in_every_part();
    let mut host = sandbox.host();
    for part in PARTS {
        let plan = host.exact("t1");
        assert_eq!(plan.0["units"][0]["files"][0], plan.index(DB));
        let hunks = json!([{ "file": plan.index(part), "hunks": [{ "before": [0, 1], "after": [0, 1] }] }]);
        host.try_apply(&plan, json!({ "selection": { "hunks": hunks } })).refuses("bad-request");
        sandbox.assert_tree(&new);

        host.select(&plan, json!({ "include": PARTS.map(|part| plan.index(part)), "exclude": [plan.index(part)] }));
        sandbox.assert_tree(&mixed(&new, &old, &["code"]));
        host.redo();
    }
}

#[test]
fn a_git_ignored_database_is_no_by_product_and_goes_back_with_the_code() {
    let sandbox = Sandbox::with("git init -q; printf '*.db*\\n*.log\\n' > .gitignore; echo old | tee code > dev.log");
    add_ten_rows(&sandbox, WAL_TABLE, true);
    let (old, mut host) = (sandbox.tree(), sandbox.host());
    host.turn("t1");
    host.command(|| (add_ten_rows(&sandbox, "", false), sandbox.sh("echo new | tee code > dev.log")));
    let new = sandbox.tree();

    let plan = host.plan(json!({ "kind": "rewind", "target": "t1", "keepMine": true, "spareByProducts": true }));
    assert_eq!(plan.listed("byProducts"), ["dev.log"]);
    host.apply(&plan);
    sandbox.assert_tree(&mixed(&old, &new, &["dev.log"]));
}

#[test]
fn a_server_that_only_checkpointed_and_closed_between_turns_has_made_no_change_to_keep() {
    for (planner, closes) in iproduct!(PLANNERS, [true, false]) {
        let sandbox = Sandbox::with("");
        let (mut server, mut host) = (sandbox.server(DB, &[WAL_TABLE, TEN_ROWS].concat()), sandbox.host());
        host.turn("t1");
        host.command(|| server.run(TEN_ROWS));
        host.end();
        server.run(CHECKPOINT);
        if closes {
            server.close()
        } else {
            drop(server)
        }
        host.turn("t2");

        let plan = planner(&mut host, "t1");
        host.apply(&plan);
        assert_eq!(sandbox.rows(DB), 10, "{plan:?}");
        host.redo();
        assert_eq!(sandbox.rows(DB), 20);
    }
}

#[test]
fn rows_that_the_user_wrote_between_turns_keep_the_whole_database_until_any_part_is_ticked() {
    for (planner, crash, choice) in iproduct!(&PLANNERS[1..], [false, true], ["include", "exact"]) {
        let sandbox = Sandbox::with("echo old > code");
        add_ten_rows(&sandbox, WAL_TABLE, true);
        let (old, mut host) = (sandbox.tree(), sandbox.host());
        host.turn("t1");
        host.command(|| (add_ten_rows(&sandbox, "", false), sandbox.write("code", "new")));
        host.end();
        // After a crash the user's rows are in the log alone, and the main file has only the agent's change.
        add_ten_rows(&sandbox, "", crash);
        host.turn("t2");
        let new = sandbox.tree();

        let plan = planner(&mut host, "t1");
        host.apply(&plan);
        sandbox.assert_tree(&mixed(&new, &old, &["code"]));
        host.redo();
        let plan = planner(&mut host, "t1");
        host.select(&plan, json!({ choice: [plan.index("app.db-wal")] }));
        sandbox.assert_tree(&old);
    }
}

#[test]
fn rows_of_the_agents_own_job_go_back_with_its_change_and_are_named() {
    for (planner, owner, migrates) in iproduct!(&PLANNERS[1..], ["s", "another"], [true, false]) {
        let sandbox = Sandbox::with("");
        let (mut server, mut host) = (sandbox.server(DB, &[WAL_TABLE, TEN_ROWS].concat()), sandbox.host());
        host.turn("t1");
        let job = host.call("begin", json!({ "session": owner, "label": "npm run dev", "doubt": "background" }));
        host.command(|| sandbox.sql(DB, &[if migrates { "DELETE FROM t" } else { "SELECT * FROM t" }]));
        server.run("INSERT INTO t VALUES (1, 1)");
        drop(server);
        host.step(&[job]);
        let rows = sandbox.rows(DB);

        let plan = planner(&mut host, "t1");
        let restore = host.apply(&plan)["restore"].clone();
        if owner == "s" && migrates {
            assert_eq!((sandbox.rows(DB), &plan.0["units"][0]["hasNewerRows"]), (10, &json!(true)));
            assert_eq!([&restore["newerRows"], &restore["written"]], [&json!([{ "path": DB }]), &json!(1)]);
            host.redo();
        } else if migrates {
            assert_eq!([&restore["conflicted"], &restore["conflictedCount"]], [&json!([{ "path": DB }]), &json!(1)]);
        }
        assert_eq!(sandbox.rows(DB), rows, "{plan:?}");
    }
}

#[test]
fn a_side_file_that_the_user_left_and_the_agent_used_up_does_not_come_back_alone() {
    let crashes = [(WAL_TABLE, TEN_ROWS), (TABLE, HALF_A_TRANSACTION)];
    for (planner, (table, crash), name, limit) in iproduct!(PLANNERS, crashes, [DB, "state"], [500_000, 5_000_000]) {
        let (sandbox, pad) = (Sandbox::with(""), "CREATE TABLE pad AS SELECT zeroblob(900000);");
        sandbox.sql(name, &[table, TEN_ROWS]);
        let (first, mut host) = (sandbox.values(name), sandbox.host_with(&format!("--max-file-bytes {limit}")));
        host.turn("t1");
        sandbox.sql_and_crash(name, &[crash]);
        host.command(|| sandbox.sql(name, &[TEN_ROWS, pad]));
        let (last, plan) = (sandbox.values(name), planner(&mut host, "t1"));
        host.apply(&plan);
        let found = sandbox.values(name);
        assert!(found == first || found == last, "{name}, {table}, {limit}: {found:?} after {:?}", plan.ticked());
    }
}

#[test]
fn a_log_that_appears_after_the_preview_stops_the_main_file_too() {
    for moment in ["preview", "restore.request", "restore.rescue"] {
        let sandbox = Sandbox::with("");
        add_ten_rows(&sandbox, WAL_TABLE, false);
        sandbox.capture("t1");
        add_ten_rows(&sandbox, "", false);
        let plan = crate::support::text(&sandbox.ok("diff --to t1").last()["plan"]);
        if moment == "preview" {
            add_ten_rows(&sandbox, "", true);
        }
        let fault = format!("{moment}:1:{}", sql_command(DB, TEN_ROWS));
        let ran = sandbox.run_with_fault(&format!("{RESTORE} --expect {plan}"), &fault);
        assert!(ran.code != Some(0) && ran.paths("written").is_empty(), "{moment}: {ran:?}");
        assert_eq!(sandbox.rows(DB), 30, "{moment}");
    }
}

#[test]
fn a_redo_over_newer_rows_is_a_conflict_and_forcing_it_leaves_no_foreign_log() {
    for (crashed_before, crashes_after) in iproduct!([false, true], [false, true]) {
        let sandbox = Sandbox::with("");
        add_ten_rows(&sandbox, WAL_TABLE, crashed_before);
        sandbox.capture("t1");
        add_ten_rows(&sandbox, CHECKPOINT, crashes_after);
        let undone = sandbox.tree();
        sandbox.restore("t1");
        sandbox.sql_and_crash(DB, &[TEN_ROWS, TEN_ROWS]);
        let newer = sandbox.tree();

        sandbox.run("undo --session s").refuses("conflict");
        sandbox.assert_tree(&newer);
        let forced = sandbox.ok("undo --session s --force");
        sandbox.assert_tree(&undone);
        sandbox.restore(forced.last()["safety"].as_str().unwrap());
        sandbox.assert_tree(&newer);
    }
}

#[test]
fn a_disk_that_fills_up_between_two_parts_leaves_the_database_of_one_moment() {
    for nth in 1..=3 {
        let (sandbox, old, _) = changed_in_every_part();
        let ran = sandbox.run_with_fault(RESTORE, &format!("write.bytes:{nth}:full")).exits(1);
        assert!(matches!(sandbox.values(DB).map(|rows| rows.len()), Ok(10 | 20)), "{ran:?}");
        assert!(ran.paths("written").iter().all(|path| !path.starts_with(DB)), "{ran:?}");
        sandbox.ok("recover --finish");
        sandbox.assert_tree(&old);
    }
}

#[test]
fn a_restore_that_stops_between_two_parts_finishes_or_rolls_back_all_of_them() {
    for (nth, action, way) in iproduct!(1..=3, ["kill", "full"], ["finish", "roll-back"]) {
        let (sandbox, old, new) = changed_in_every_part();
        assert!(sandbox.run_with_fault(RESTORE, &format!("write.rename:{nth}:{action}")).was_faulted());
        sandbox.ok(&format!("recover --{way}"));
        sandbox.assert_tree(if way == "finish" { &old } else { &new });
    }
}

#[test]
fn recovery_leaves_all_of_a_database_of_which_one_part_has_changed_since() {
    for (stop, way) in [("restore.record:1:kill", "roll-back"), ("write.:1:kill", "finish")] {
        let (sandbox, old, new) = changed_in_every_part();
        sandbox.run_with_fault(RESTORE, stop);
        add_ten_rows(&sandbox, "", true);
        let used = sandbox.tree();
        sandbox.ok(&format!("recover --{way}"));
        sandbox.assert_tree(&mixed(if way == "finish" { &old } else { &new }, &used, &[DB]));
    }
}

#[test]
fn a_checkpoint_between_the_reading_of_two_parts_never_tears_a_point() {
    let write = sql_command(DB, &[TEN_ROWS, CHECKPOINT, TEN_ROWS].concat());
    for nth in ["1", "2", "3", "*"] {
        let sandbox = Sandbox::with("");
        add_ten_rows(&sandbox, WAL_TABLE, true);
        let mut capture = sandbox.command("capture --session s --turn t1");
        capture.env("FILESNAP_FAULT", format!("scan.read:{nth}:{write}")).env("RAYON_NUM_THREADS", "1");
        let dropped = crate::support::Ran::of(&mut capture).exits(0).paths("dropped");
        if nth == "*" {
            assert_eq!(dropped, PARTS.map(|part| format!("{part}: changing")));
        }
        let written = sandbox.values(DB).unwrap();
        sandbox.restore("t1");
        let restored = sandbox.values(DB).unwrap();
        assert!(restored == written || restored == written[..10], "{nth}: {} rows", restored.len());
    }
}

#[test]
fn no_point_that_was_taken_while_a_server_wrote_holds_a_torn_database() {
    for table in [WAL_TABLE, TABLE] {
        let sandbox = Sandbox::with("");
        let mut server = sandbox.server(DB, &format!("{table} PRAGMA wal_autocheckpoint = 50;"));
        server.keep_running("DELETE FROM t WHERE rowid IN (SELECT rowid FROM t ORDER BY rowid DESC LIMIT 9 OFFSET 300); INSERT INTO t VALUES (1, randomblob(900)), (-1, randomblob(900));");
        let points = (0..rounds(8, 200)).map(|point| point.to_string());
        let held: Vec<_> = points.filter(|point| sandbox.capture(point).last()["dropped"] == 0).collect();
        drop(server);
        for point in held {
            sandbox.restore(&point);
            assert!(sandbox.rows(DB).is_multiple_of(2));
        }
    }
}

#[test]
fn text_files_that_are_only_named_like_side_files_are_ordinary_files() {
    let names = "travel travel-journal fire fire-wal notes notes.wal";
    let sandbox = Sandbox::with(&format!("echo travel > .filesnapignore; echo old | tee {names}"));
    let (old, mut host) = (sandbox.tree(), sandbox.host());
    host.turn("t1");
    sandbox.sh(&format!("echo new | tee {names}"));
    let (new, plan) = (sandbox.tree(), host.exact("t1"));
    assert_eq!(plan.units(), [""; 0]);
    host.select(&plan, json!({ "exclude": [plan.index("fire"), plan.index("notes")] }));
    sandbox.assert_tree(&mixed(&new, &old, &["travel-journal", "fire-wal", "notes.wal"]));
}

/// The files of other kinds of database, in `db/`. The last two of each change.
const OTHER_KINDS: [&str; 6] = [
    "data.duckdb data.duckdb.wal",
    "PG_VERSION postgresql.conf base/1/1259 global/pg_control pg_wal/000000010000000000000001",
    "auto.cnf mysql/general_log.CSV mysql.ibd ibdata1 shop/orders.ibd",
    "WiredTiger WiredTiger.wt WiredTiger.turtle journal/WiredTigerLog.0000000001",
    "CURRENT LOCK MANIFEST-000002 000003.log",
    "data.mdb lock.mdb",
];

#[test]
fn duckdb_and_databases_that_are_directories_are_units_too() {
    for (files, obstacle) in iproduct!(OTHER_KINDS, ["none", "unticked", "large", "excluded", "open"]) {
        let (sandbox, files) = (Sandbox::with("echo old > code"), Vec::from_iter(files.split(' ')));
        let content = |file: &str| match file {
            "data.duckdb" => "\0\0\0\0\0\0\0\0DUCK@\0\0\0\0\0\0\0",
            "CURRENT" => "MANIFEST-000002\n",
            "PG_VERSION" => "16\n",
            _ => "\0old",
        };
        files.iter().for_each(|file| sandbox.write(format!("db/{file}"), content(file)));
        let (old, mut host) = (sandbox.tree(), sandbox.host_with("--max-file-bytes 1000"));
        host.turn("t1");
        let [.., first, second] = files[..] else { unreachable!() };
        sandbox.sh(&format!("echo new | tee -a code db/{first} db/{second}"));
        let _program = sandbox.hold(&match obstacle {
            "large" => format!("seq 1000 >> db/{first}"),
            "excluded" => format!("echo /db/{second} > .filesnapignore"),
            "open" if cfg!(target_os = "linux") => format!("exec 3<> db/{second}"),
            "open" => continue,
            _ => "true".into(),
        });
        let (new, plan) = (sandbox.tree(), host.exact("t1"));
        let exclude = Vec::from_iter((obstacle == "unticked").then(|| plan.index(&format!("db/{second}"))));
        println!("{files:?}, {obstacle}");
        host.select(&plan, json!({ "exclude": exclude }));
        sandbox.assert_tree(&mixed(&new, &old, if obstacle == "none" { &["code", "db"] } else { &["code"] }));
    }
}

#[test]
fn a_database_directory_that_was_written_an_instant_before_the_capture_is_held() {
    let sandbox = Sandbox::with("mkdir db; touch db/data.mdb db/lock.mdb");
    let mut host = sandbox.host();
    for round in 0..30 {
        sandbox.write("db/data.mdb", format!("{round}"));
        let captured = host.call("capture", json!({ "session": "s", "kind": "turn", "turn": format!("t{round}") }));
        assert_eq!(captured["unprotected"], 0, "round {round}");
    }
}

#[test]
fn a_database_that_is_declared_in_a_skipped_directory_is_saved_with_its_log() {
    let (sandbox, path) = (Sandbox::with("mkdir node_modules"), "node_modules/app.db");
    sandbox.sql_and_crash(path, &["PRAGMA journal_mode = WAL; CREATE TABLE t (v); INSERT INTO t VALUES (1)"]);
    sandbox.capture("t1");
    sandbox.ok(&format!("declare --session s --turn t1 --path {path}"));
    sandbox.sql(path, &["INSERT INTO t VALUES (2)"]);
    sandbox.restore("t1");
    assert_eq!(sandbox.values(path), Ok(vec![1]));
}
