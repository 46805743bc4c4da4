//! The watcher may only narrow a capture, never change it.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use filesnap::{Author, Capture, Control, Declaration, Doubt, Engine, Settings};

use crate::support::{Agent, Sandbox, rounds, seed};

const NAMES: [&str; 8] = ["a", "b", "c", "a", "b", "out", "node_modules", "x.log"];

fn random_path(random: &mut fastrand::Rng) -> String {
    (0..random.usize(1..5)).map(|_| NAMES[random.usize(..NAMES.len())]).collect::<Vec<_>>().join("/")
}

/// Most of these can fail, as when a parent is a file. That is as good a test as any.
fn disturb(sandbox: &Sandbox, random: &mut fastrand::Rng) -> std::io::Result<()> {
    let (path, other) = (sandbox.root.join(random_path(random)), sandbox.root.join(random_path(random)));
    let rules = ["", "*.log\n", "out/\n", "b\n!a/b\n", "/c\n"][random.usize(..5)];
    match random.u8(..24) {
        0..8 => fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| fs::write(path, vec![random.u8(..); random.usize(..120)])),
        8..10 => fs::create_dir_all(path),
        10..12 => fs::remove_file(path),
        12 => fs::remove_dir_all(path),
        13 => fs::remove_dir_all(&path).and_then(|()| fs::create_dir_all(path.join("a"))),
        14..16 => fs::rename(path, other),
        16 => fs::rename(&path, sandbox.top.join("away")).or_else(|_| fs::rename(sandbox.top.join("away"), other)),
        17 => symlink("nowhere", path),
        18 => fs::set_permissions(path, fs::Permissions::from_mode([0o700, 0o755][random.usize(..2)])),
        19 => fs::write(path.with_file_name(".gitignore"), rules),
        20 if random.u8(..4) == 0 => fs::write(sandbox.root.join(".filesnapignore"), rules),
        20 => fs::remove_file(path.with_file_name("CACHEDIR.TAG"))
            .or_else(|_| fs::write(path.with_file_name("CACHEDIR.TAG"), "")),
        21 => fs::hard_link(path, other),
        22 if random.u8(..4) == 0 => {
            sandbox.sh(&format!("git add -f '{}' 2>/dev/null || git read-tree --empty", path.display()));
            Ok(())
        }
        _ => fs::File::options().write(true).open(path).and_then(|file| file.set_len(random.u64(..120))),
    }
}

#[test]
fn a_watched_capture_always_equals_a_fresh_walk() {
    let control = Control::default();
    for case in 0..u64::from(rounds(4, 60)) {
        let mut random = fastrand::Rng::with_seed(seed() + case);
        let sandbox = Sandbox::with("git init -q");
        let open = |data: &str, watch| {
            let settings =
                Settings { data_dir: sandbox.top.join(data), max_file_bytes: 100, watch, ..sandbox.settings() };
            Engine::new(settings).workspace(&sandbox.root).unwrap()
        };
        let watched = open("watched", true);
        assert!(watched.status(None, &control).unwrap().coverage.watch.watching);
        for round in 0..120 {
            let walked = open("walked", false);
            (0..random.usize(..6)).for_each(|_| _ = disturb(&sandbox, &mut random));
            let session = ["s", "t"][random.usize(..2)];
            if random.u8(..10) == 0 {
                let declaration = Declaration {
                    session: session.into(),
                    turn: None,
                    label: String::new(),
                    path: random_path(&mut random).into(),
                };
                [&watched, &walked].iter().for_each(|workspace| _ = workspace.declare(&declaration, &control).unwrap());
            }
            let capture = Capture::turn(session, &round.to_string());
            let [ours, fresh] = [&watched, &walked].map(|workspace| workspace.capture(&capture, &control).unwrap());
            let facts = |captured: filesnap::Captured| {
                (captured.point.tree, captured.dropped, captured.hashed + captured.reused)
            };
            assert_eq!(facts(ours), facts(fresh), "case {case}, round {round}");
        }
    }
}

#[test]
fn in_a_directory_with_events_only_the_files_that_they_name_are_looked_at() {
    let sandbox =
        Sandbox::with("mkdir d; cd d; for name in edited moded replaced silent still; do echo 1 > $name; done");
    // Files that are this new would be read again anyway.
    std::thread::sleep(std::time::Duration::from_millis(30));
    let mut agent = Agent::new(&sandbox.workspace(true), "s");
    agent.turn("t1");
    sandbox.sh("ln d/silent ../elsewhere; echo 2 > ../elsewhere");
    sandbox.sh("cd d; echo 2 > edited; chmod +x moded; echo 2 > new; mv new replaced");
    let changed = || agent.exact("t1").files.iter().map(|planned| planned.file.path.to_string()).collect::<Vec<_>>();
    assert_eq!(changed(), ["d/edited", "d/moded", "d/replaced"]);

    agent.workspace.capture(&Capture { walk: true, ..Capture::turn("s", "t2") }, &agent.control).unwrap();
    assert_eq!(changed(), ["d/edited", "d/moded", "d/replaced", "d/silent"]);
}

#[test]
fn more_events_than_the_queue_holds_lead_to_a_walk() {
    let sandbox = Sandbox::with("mkdir busy quiet; echo 1 > quiet/a");
    let mut agent = Agent::new(&sandbox.workspace(true), "s");
    agent.turn("t1");
    let capacity: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    let files = ["busy/a", "busy/b"].map(|path| fs::File::create(sandbox.root.join(path)).unwrap());
    (0..=capacity).for_each(|event| files[event % 2].set_len(0).unwrap());
    sandbox.write("quiet/a", "2");
    agent.turn("t2");
    assert_eq!(sandbox.ok("diff --from t1 --to t2").paths("file"), ["busy/a", "busy/b", "quiet/a"]);
}

#[test]
fn a_write_through_a_new_hard_link_shows_under_both_names() {
    let sandbox = Sandbox::with("mkdir d e; echo 1 > d/a");
    let mut agent = Agent::new(&sandbox.workspace(true), "s");
    agent.turn("t1");
    sandbox.sh("ln d/a e/b; echo 2 > e/b");
    let paths: Vec<_> = agent.exact("t1").files.iter().map(|planned| planned.file.path.to_string()).collect();
    assert_eq!(paths, ["d/a", "e/b"]);
}

#[test]
fn a_write_that_raises_no_event_is_found_by_the_next_walk_with_an_unknown_author() {
    let sandbox = Sandbox::with("mkdir d; echo 1 > d/a");
    let mut agent = Agent::new(&sandbox.workspace(true), "s");
    agent.turn("t1");
    let command = agent.begin(None);
    sandbox.sh("ln d/a ../elsewhere; echo 2 > ../elsewhere");
    agent.step(&[]);
    assert!(agent.exact("t1").files.is_empty(), "the watcher was not used");

    agent
        .workspace
        .capture(&Capture { walk: true, closes: vec![command], ..Capture::turn("s", "t2") }, &agent.control)
        .unwrap();
    assert_eq!(agent.exact("t1").files[0].file.authors, [Author::Unknown { doubt: Doubt::Unseen }]);
    // It is known to have a second name now, so it is checked every time.
    sandbox.write("../elsewhere", "1\n");
    assert!(agent.exact("t1").files.is_empty());
}

#[test]
fn an_idle_workspace_gives_up_its_watches() {
    let sandbox = Sandbox::with("");
    let inode = format!(" ino:{:x} ", std::os::unix::fs::MetadataExt::ino(&fs::metadata(&sandbox.root).unwrap()));
    let is_watched = || {
        let mut infos =
            fs::read_dir("/proc/self/fdinfo").unwrap().filter_map(|entry| fs::read_to_string(entry.ok()?.path()).ok());
        infos.any(|info| info.lines().any(|line| line.starts_with("inotify") && line.contains(&inode)))
    };
    let engine = Engine::new(Settings { watch: true, ..sandbox.settings() });
    Agent::new(&engine.workspace(&sandbox.root).unwrap(), "s").turn("t1");
    engine.close_idle(std::time::Duration::from_secs(600));
    assert!(is_watched());
    engine.close_idle(std::time::Duration::ZERO);
    assert!(!is_watched());
}
