//! A purged secret is nowhere in the store, and stays out.

use serde_json::json;

use crate::support::{Agent, Host, Ran, Sandbox};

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
    assert_eq!(sandbox.ok("purge --path env").last()["paths"], json!([]));
    assert!(sandbox.stores("npm test"));
    sandbox.write("env", "no secret");

    sandbox.ok("purge --path .env");
    assert!(!sandbox.stores("npm test"));
    assert_eq!(sandbox.ok("status").paths("unprotected"), [".env: purged"]);
}

fn run_command(host: &mut Host, label: &str, run: impl FnOnce()) {
    host.step(&[]);
    let activity = host.call("begin", json!({ "session": "s", "label": label }));
    run();
    host.step(&[activity]);
}

#[test]
fn a_purge_reaches_the_commands_that_quote_the_secret_before_and_after_it() {
    let sandbox = Sandbox::with("mkdir config; echo 'KEY=\"sk-FIRST-0123456789\"' > config/.env");
    let mut host = sandbox.host();
    host.turn("t1");
    run_command(&mut host, "curl -uadmin:sk-FIRST-01234…", || {});
    run_command(&mut host, "cargo build", || {});
    let revision = host.call("revision", json!({}));
    host.call("purge", json!({ "path": "config/.env" }));
    assert_ne!(host.call("revision", json!({})).as_str().unwrap()[..16], revision.as_str().unwrap()[..16]);

    run_command(&mut host, "curl -psk-FIRST-0123456789", || {});
    run_command(&mut host, "cd config && echo KEY=SECOND >.env", || sandbox.write("config/.env", "KEY=SECOND"));
    run_command(&mut host, "./set-key sk-THIRD-0123", || sandbox.write("config/.env", "KEY=sk-THIRD-0123"));
    run_command(&mut host, "cargo test", || {});
    let stored = ["FIRST", "SECOND", "THIRD", "cargo build", "cargo test"].map(|text| sandbox.stores(text));
    assert_eq!(stored, [false, false, false, true, true]);
}

#[test]
fn a_pattern_takes_every_match_and_later_ones_until_it_is_lifted() {
    let sandbox = Sandbox::with(
        "mkdir -p a/b; echo MARK-1 > top.pem; echo MARK-2 > a/b/k.pem; echo page > 'a/[id].js'; echo i > a/i.js",
    );
    sandbox.capture("t1");
    assert!(sandbox.run("purge --path *.key").refuses("bad-request").starts_with("Nothing was purged"));
    sandbox.write("a/?.js", "in no point yet");
    for literal in ["a/?.js", "a/[hi].js"] {
        assert_eq!(sandbox.ok(&format!("purge --path {literal}")).last()["paths"], json!([]));
    }
    assert_eq!(sandbox.ok("purge --path a/[id].js --dry-run").last()["paths"], json!([{ "path": "a/[id].js" }]));
    assert_eq!(sandbox.ok("purge --path ./*.pem --dry-run").last()["paths"], json!([{ "path": "top.pem" }]));
    assert_eq!(sandbox.ok("purge --path *.pem").last()["pathCount"], 2);

    sandbox.sh("echo MARK-3 > a/new.pem; echo '!*.pem' > .filesnapignore");
    sandbox.capture("t2");
    assert!(!sandbox.stores("MARK-"));
    assert_eq!(sandbox.ok("status").paths("purged"), ["*.pem"]);
    assert!(sandbox.run("purge --lift --path top.pem").refuses("bad-request").contains("*.pem"));
    sandbox.ok("purge --lift --path *.pem");
    sandbox.capture("t3");
    let whole = sandbox.tree();
    sandbox.sh("rm top.pem a/new.pem");
    sandbox.restore("t3");
    sandbox.restore("t2");
    sandbox.assert_tree(&whole);
}

#[test]
fn a_purge_takes_the_side_files_of_each_database_and_writes_only_beside_the_store() {
    let sandbox = Sandbox::with(
        "printf 'MARK\\0' > a.db; printf 'MARK-LOG\\0' > a.db-wal; echo notes > a.db-journal; mkdir ../tmp",
    );
    // More than SQLite's cache holds, so that the rewrite needs a file.
    sandbox.write("large", crate::support::noise(1, 4 << 20));
    sandbox.capture("t1");
    let changed = || std::fs::metadata(sandbox.top.join("tmp")).unwrap().modified().unwrap();
    let before = changed();
    let purged = Ran::of(sandbox.command("purge --path *.db").env("SQLITE_TMPDIR", sandbox.top.join("tmp"))).exits(0);
    assert_eq!(purged.last()["paths"], json!([{ "path": "a.db" }, { "path": "a.db-wal" }]));
    assert!(!sandbox.stores("MARK"));
    assert_eq!(changed(), before);
}
