//! What another program has open for writing stays, and the program is named.
#![cfg(target_os = "linux")]

use itertools::iproduct;
use serde_json::json;

use crate::support::sqlite::{TABLE, TEN_ROWS, WAL_TABLE};
use crate::support::{PLANNERS, Sandbox, list, mixed, text};

const DB: &str = "app.db";
/// An idle connection to a database without a log holds no lock, and changes no file.
const READ: &str = "SELECT count(*) FROM t;";

/// Ten rows at the point `t1`, and twenty now.
fn changed(table: &str) -> Sandbox {
    let sandbox = Sandbox::with("echo old > code");
    sandbox.sql(DB, &[table, TEN_ROWS]);
    sandbox.capture("t1");
    sandbox.sql(DB, &[TEN_ROWS]);
    sandbox.write("code", "new\n");
    sandbox
}

#[test]
fn every_planner_leaves_an_open_database_names_its_program_and_takes_it_once_it_is_closed() {
    for (planner, table) in iproduct!(PLANNERS, [WAL_TABLE, TABLE]) {
        let sandbox = Sandbox::with("echo old > code");
        let (mut server, mut host) = (sandbox.server(DB, &[table, TEN_ROWS].concat()), sandbox.host());
        let old = sandbox.tree();
        host.turn("t1");
        host.command(|| (server.run(TEN_ROWS), sandbox.write("code", "new")));
        let new = sandbox.tree();

        let plan = planner(&mut host, "t1");
        let report = host.select(&plan, json!({ "include": Vec::from_iter(0..plan.files().len()) }));
        sandbox.assert_tree(&mixed(&new, &old, &["code"]));
        for left in [&plan.0["left"], &report["left"]] {
            let main = list(left).iter().find(|left| left["path"] == DB).unwrap();
            assert_eq!((&main["reason"], &main["cause"]), (&json!("blocked"), &json!("open")));
            assert!(text(&main["by"]).ends_with(&format!("(pid {})", server.pid())), "{main}");
        }

        server.run(TEN_ROWS);
        server.close();
        assert_eq!(sandbox.rows(DB), 30);
        sandbox.restore("t1");
        assert_eq!(sandbox.rows(DB), 10);
    }
}

#[test]
fn an_open_database_that_was_made_since_is_not_deleted() {
    let sandbox = Sandbox::with("");
    sandbox.capture("t1");
    sandbox.sh("mkdir data");
    let _server = sandbox.server("data/app.db", &[WAL_TABLE, TEN_ROWS].concat());
    let new = sandbox.tree();
    assert!(sandbox.restore("t1").left().contains(&"data/app.db: blocked open".into()));
    sandbox.assert_tree(&new);
}

#[test]
fn a_database_that_is_opened_after_the_preview_makes_it_stale() {
    for table in [WAL_TABLE, TABLE] {
        let sandbox = changed(table);
        let mut host = sandbox.host();
        let plan = host.exact("t1");
        let _server = sandbox.server(DB, READ);
        let opened = sandbox.tree();
        host.try_apply(&plan, json!({})).refuses("plan-stale");
        sandbox.assert_tree(&opened);
    }
}

#[test]
fn a_database_that_is_opened_while_the_conversation_is_forked_is_not_written() {
    for table in [WAL_TABLE, TABLE] {
        let sandbox = changed(table);
        let mut host = sandbox.host();
        let plan = host.exact("t1");
        host.serve.call(100, "prepare", json!({ "plan": plan.0["id"] }));
        let restore = host.serve.held(100)["restore"]["id"].clone();
        let mut server = sandbox.server(DB, READ);
        host.try_call("write", json!({ "restore": restore }));
        server.run(TEN_ROWS);
        server.close();
        assert_eq!(sandbox.rows(DB), 30);
    }
}

#[test]
fn a_redo_that_would_leave_an_open_database_goes_ahead_only_when_forced() {
    let sandbox = changed(WAL_TABLE);
    sandbox.restore("t1");
    let server = sandbox.server(DB, READ);
    let opened = sandbox.tree();
    sandbox.run("undo --session s").refuses("conflict");
    sandbox.assert_tree(&opened);

    let forced = sandbox.ok("undo --session s --force");
    assert!(forced.left().contains(&"app.db: blocked open".into()), "{forced:?}");
    server.close();
    assert_eq!((sandbox.rows(DB), sandbox.read("code")), (10, "new\n".into()));
}

#[test]
fn recovery_leaves_a_database_that_was_opened_after_the_interruption() {
    for (stop, way, rows) in [("write.:1:kill", "finish", 20), ("restore.record:1:kill", "roll-back", 10)] {
        let sandbox = changed(TABLE);
        sandbox.run_with_fault("restore --session s --turn t1", stop);
        let _server = sandbox.server(DB, READ);
        let recovered = sandbox.run(&format!("recover --{way}"));
        assert_eq!((sandbox.rows(DB), recovered.left()), (rows, vec!["app.db: blocked open".into()]));
    }
}

#[test]
fn a_file_that_is_open_for_writing_stays_and_one_that_is_only_read_goes_back() {
    let sandbox = Sandbox::with("echo old | tee appended read");
    let old = sandbox.tree();
    sandbox.capture("t1");
    let program = sandbox.hold("echo new | tee appended read > made; exec 3>> appended 4< read 5<> made");
    let new = sandbox.tree();
    let restored = sandbox.restore("t1");
    assert_eq!(restored.left(), ["appended: blocked open", "made: blocked open"]);
    assert!(restored.events("left").all(|left| left["by"] == format!("sh (pid {})", program.0.id())));
    sandbox.assert_tree(&mixed(&new, &old, &["read"]));

    drop(program);
    sandbox.restore("t1");
    sandbox.assert_tree(&old);
}

#[test]
#[ignore = "needs root"]
fn as_root_a_database_that_another_user_has_open_is_known_by_its_locks() {
    let mut sandbox = Sandbox::unprivileged("touch app.db");
    let nobody = sandbox.user.take();
    let mut server = sandbox.server(DB, &[WAL_TABLE, TEN_ROWS].concat());
    sandbox.user = nobody;
    sandbox.capture("t1");
    server.run(TEN_ROWS);
    let new = sandbox.tree();
    assert!(sandbox.restore("t1").left().contains(&"app.db: blocked open".into()));
    sandbox.assert_tree(&new);
}
