//! What a database, a build product and a commit add to the store each time that they change.

use rusqlite::Connection;
use serde_json::json;

use super::stored_bytes;
use crate::support::{Sandbox, noise};

const MIB: usize = 1 << 20;

/// A database of about 4 MB, in which each `change` touches 20 pages that lie far apart.
fn with_database(page_bytes: u64) -> (Sandbox, impl Fn()) {
    let sandbox = Sandbox::with("git init -q; echo app.db > .gitignore");
    let path = sandbox.root.join("app.db");
    let fill = "CREATE TABLE t (v, pad); WITH n (v) AS (SELECT 1 UNION ALL SELECT v + 1 FROM n LIMIT 4000) \
                INSERT INTO t SELECT 2, randomblob(900) FROM n";
    Connection::open(&path).unwrap().execute_batch(&format!("PRAGMA page_size = {page_bytes}; {fill}")).unwrap();
    let change = move || Connection::open(&path).unwrap().execute_batch("UPDATE t SET v = v + 1 WHERE rowid % 200 = 0");
    (sandbox, move || change().unwrap())
}

#[test]
fn a_database_costs_the_pages_that_changed_and_each_version_outlives_the_others() {
    for page_bytes in [1024, 4096, 65_536] {
        let (sandbox, change) = with_database(page_bytes);
        sandbox.ok("capture --session old --turn t0");
        let before = stored_bytes(&sandbox);
        change();
        sandbox.capture("t1");
        let (expected, added) = (sandbox.tree(), stored_bytes(&sandbox) - before);
        assert!(added < 21 * page_bytes.max(4096) + 20_000, "{added} bytes with pages of {page_bytes}");

        change();
        sandbox.ok("delete --session old");
        sandbox.ok("doctor --verify");
        sandbox.restore("t1");
        sandbox.assert_tree(&expected);
        let bytes = std::fs::read(sandbox.root.join("app.db")).unwrap();
        let part = sandbox.workspace(false).content(filesnap::Hash::of(&bytes), 60_000..1_100_000).unwrap();
        assert!(part == (bytes[60_000..1_100_000].to_vec(), bytes.len() as u64));
    }
}

#[test]
fn a_damaged_page_is_found_and_the_next_capture_stores_it_again() {
    let (sandbox, _) = with_database(4096);
    sandbox.capture("t1");
    let page = filesnap::Hash::of(&std::fs::read(sandbox.root.join("app.db")).unwrap()[40_960..45_056]);
    let damage = "UPDATE objects SET data = x'00' WHERE lower(hex(hash)) = ?";
    assert_eq!(sandbox.database().execute(damage, [page.to_string()]), Ok(1));
    sandbox.run("doctor --verify").exits(1);
    sandbox.capture("t2");
    sandbox.ok("doctor --verify");
}

#[test]
fn a_build_product_stops_being_stored_and_work_does_not() {
    let sandbox = Sandbox::with("git init -q; echo out > .gitignore");
    let names = ["out/app.zip", "out/asked.zip", "out/sheet.xlsx", "out/data.sqlite", "tracked.bin"];
    sandbox.write(".filesnapignore", "!out/asked.zip\n");
    let (mut log, mut trees, mut left_out) = (noise(0, MIB + 1), vec![], vec![]);
    for turn in 0..10 {
        sandbox.sh("rm -rf out");
        sandbox.capture(&format!("clean{turn}"));
        (1..).zip(names).for_each(|(seed, name)| sandbox.write(name, noise(turn * 10 + seed, MIB + 1)));
        log.extend(b"one more line\n");
        sandbox.write("out/grows.log", &log);
        left_out.push(sandbox.capture(&format!("t{turn}")).last()["dropped"].as_u64().unwrap());
        trees.push(sandbox.tree());
    }
    assert_eq!(left_out, [0, 0, 0, 0, 0, 0, 0, 0, 1, 1]);
    let status = sandbox.host().call("status", json!({}));
    assert_eq!(status["coverage"]["unprotected"][0], json!({ "path": "out/app.zip", "reason": "budget" }));

    // The early versions stay, and going back to one saves the present one first.
    sandbox.restore("t2");
    sandbox.assert_tree(&trees[2]);
    sandbox.ok("undo --session s");
    sandbox.assert_tree(&trees[9]);
}

#[test]
fn a_build_product_goes_back_as_the_agents_unless_the_user_was_seen_to_change_it() {
    for has_users_change in [false, true] {
        let sandbox = Sandbox::with("git init -q; echo app.zip > .gitignore");
        let (mut host, mut trees) = (sandbox.host(), vec![]);
        for turn in 0..11 {
            if has_users_change && turn == 10 {
                sandbox.write("app.zip", noise(99, MIB + 2));
            }
            trees.push(sandbox.tree());
            host.turn(&format!("t{turn}"));
            host.command(|| sandbox.write("app.zip", noise(turn, MIB + 1)));
            host.end();
        }
        let expected = if has_users_change { sandbox.tree() } else { trees.remove(3) };
        let plan = host.keep_mine("t3");
        host.apply(&plan);
        sandbox.assert_tree(&expected);
    }
}

#[test]
fn a_commit_and_a_repack_add_little_and_the_commit_comes_back() {
    let sandbox = Sandbox::with("git init -q -b main; git config core.autocrlf true; printf 'a\\r\\n' > filtered");
    (0..20).for_each(|index| sandbox.write(format!("{index}.bin"), noise(index, 50_000)));
    sandbox.sh("touch empty");
    sandbox.capture("t0");
    let before = stored_bytes(&sandbox);
    for (turn, script) in [("t1", "git add .; git commit -qm all; echo later > 0.bin"), ("t2", "git gc -q")] {
        sandbox.sh(script);
        sandbox.capture(turn);
    }
    // `0.bin` was no longer the committed blob.
    assert!(stored_bytes(&sandbox) - before < 70_000);
    let objects = "git fsck --full --strict --no-progress; git cat-file --batch-all-objects --batch | cksum";
    let expected = sandbox.sh(objects);
    sandbox.sh("rm -rf .git");
    sandbox.ok("restore --session s --turn t2 --with-repository");
    assert_eq!(sandbox.sh(objects), expected);
    assert_eq!(sandbox.sh("git count-objects -v | grep ^garbage"), "garbage: 0\n");
}

#[test]
fn a_capture_goes_on_during_a_copy_and_a_purge_waits_for_it() {
    let sandbox = Sandbox::with("git init -q; echo MARKER > secret");
    sandbox.capture("t0");
    let copying = std::fs::File::open(sandbox.store().join("copy.lock")).unwrap();
    copying.lock().unwrap();
    let mut host = sandbox.host();
    host.serve.call(100, "purge", json!({ "path": "secret" }));
    host.call("capture", json!({ "session": "s", "kind": "turn", "turn": "t1" }));
    assert!(sandbox.stores("MARKER"));
    drop(copying);
    host.serve.answer(100).exits(0);
    assert!(!sandbox.stores("MARKER"));
}
