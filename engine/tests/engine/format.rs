//! Every release must open, whole, the stores that earlier releases wrote. Never change a file in `stores/`.

use std::fs;

use filesnap::{Capture, Place, PointKind, Problem, Recovery};

use crate::support::{Agent, Sandbox, Tree, numbered, timeline_of};

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stores/format-1.db.zst");

/// What the workspace went through when the store was written: its start, a tool, a command and the user.
const CHANGES: [&str; 4] = [
    "mkdir -m 750 src empty node_modules; echo 1 > node_modules/m; seq 40 > src/code; echo '#!' > run; chmod 755 run
     ln -s run link; yes chunked | head -c 1300000 > large; echo '*.key' > .filesnapignore; touch secret.key; echo .env > .gitignore; echo 1 > .env",
    "echo 2 > node_modules/m",
    "echo more >> large; rmdir empty; rm link; echo 2 > .env; { echo agent; seq 2 40; } > src/code",
    "echo mine >> src/code",
];

fn tree_after(changes: usize) -> Tree {
    Sandbox::with(&CHANGES[..changes].join("\n")).tree()
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let sandbox = Sandbox::with(&CHANGES.join("\n"));
    sandbox.ok("log --session none");
    fs::write(sandbox.store().join("store.db"), zstd::decode_all(fs::File::open(FORMAT_1).unwrap()).unwrap()).unwrap();
    sandbox.ok("doctor --verify");
    let workspace = sandbox.workspace(false);
    let (source, fork) = (Agent::new(&workspace, "source"), Agent::new(&workspace, "fork"));

    let timeline = timeline_of(&workspace, "fork");
    assert_eq!((timeline.sessions.len(), timeline.points.len(), timeline.failures.len()), (2, 7, 1));
    assert_eq!(timeline.failures[0].message.to_string(), "timed out", "a failure that was stored as text");
    assert_eq!(timeline.redo.unwrap().source.as_deref(), Some("source"));
    assert_eq!(workspace.current_session().unwrap().as_deref(), Some("fork"));
    workspace.recover(Recovery::RollBack, Default::default(), &source.control).unwrap().unwrap();
    assert_eq!(sandbox.tree(), tree_after(1));

    fork.redo();
    assert_eq!(sandbox.tree(), tree_after(4));
    source.apply(&source.keep_mine("t1"));
    assert_eq!(sandbox.read("src/code"), numbered(40).replace("line ", "") + "mine\n");
    for (point, changes) in [("named", 4), ("t1", 1)] {
        source.apply(&source.exact(point));
        assert_eq!(sandbox.tree(), tree_after(changes));
    }
}

/// Run this once, under a new file name, when the format changes.
#[test]
#[ignore = "writes the fixture"]
fn write_a_store_of_the_current_format() {
    let sandbox = Sandbox::with(CHANGES[0]);
    let mut source = Agent::new(&sandbox.workspace(false), "source");
    source.turn("t1");
    source.tool("node_modules/m", || _ = sandbox.sh(CHANGES[1]));
    source.command(|| sandbox.sh(CHANGES[2]));
    sandbox.sh(CHANGES[3]);
    let place = Place { name: Some("good".into()), ..Place::new("source", PointKind::Named) };
    source.workspace.capture(&Capture { id: Some("named".into()), ..Capture::at(place) }, &source.control).unwrap();
    filesnap::fail_turn(&source.workspace, "source", "t2", &Problem::Verbatim("timed out".into())).unwrap();
    let fork = source.rewind(&source.exact("t1"), "fork");
    fork.workspace.set_current_session("fork").unwrap();
    assert!(sandbox.run_with_fault("restore --session source --turn named", "restore.record:1:kill").was_faulted());

    sandbox.database().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let database = fs::read(sandbox.store().join("store.db")).unwrap();
    let mut fixture = fs::File::create_new(FORMAT_1).unwrap();
    zstd::stream::copy_encode(&database[..], &mut fixture, 19).unwrap();
}
