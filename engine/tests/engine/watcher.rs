//! The watcher may only narrow a capture, never change it.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use filesnap::{Author, Capture, Control, Declaration, Detail, Doubt, Engine, Settings};
use serde_json::{Value, json};

use crate::support::mounts::in_own_mounts;
use crate::support::{Agent, Sandbox, list, rounds, seed};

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

/// The changes that raise no event where they matter, or that change what a directory is.
#[derive(Default)]
struct Surroundings {
    /// A directory that is held open outlives its removal, and a file can be written under any later name.
    held: Vec<fs::File>,
    /// In the order in which they were mounted.
    mounts: Option<Vec<fs::File>>,
    copies: u32,
}

impl Surroundings {
    fn disturb(&mut self, sandbox: &Sandbox, random: &mut fastrand::Rng) -> std::io::Result<()> {
        let path = sandbox.root.join(random_path(random));
        match random.u8(..12) {
            0..3 => {
                let directory = path.ancestors().find(|above| above.is_dir()).unwrap();
                self.held.push(fs::File::open(directory)?);
                if directory != sandbox.root && random.bool() {
                    fs::remove_dir_all(directory)?;
                    fs::create_dir(directory)?;
                }
            }
            3 => self.held.push(fs::File::options().append(true).open(path)?),
            4 => self.held.iter().for_each(|mut file| _ = file.write(b"more")),
            5 => self.held.truncate(random.usize(..3)),
            6 => {
                let repository = path.with_file_name("");
                fs::create_dir_all(repository.join(["objects", "refs"][random.usize(..2)]))?;
                let head = repository.join("HEAD");
                fs::remove_file(&head).or_else(|_| fs::write(head, "ref: refs/heads/main\n"))?;
            }
            7 => fs::write(path, "SQLite format 3\0")?,
            8 => fs::write(format!("{}-wal", path.display()), vec![0; random.usize(..200)])?,
            9 if self.mounts.is_none() => {
                let level = ["outer", "outer/inner", "outer/inner/project"][random.usize(..3)];
                self.replace_by_copy(sandbox, level, "cp -a");
            }
            _ => {
                let Some(mounts) = &mut self.mounts else { return Ok(()) };
                let directory = path.ancestors().find(|above| above.is_dir()).unwrap();
                if mounts.len() > random.usize(..3) {
                    unmount(mounts.pop().unwrap());
                } else if directory != sandbox.root {
                    sandbox.sh(&format!("mount -t tmpfs none '{}'", directory.display()));
                    mounts.push(fs::File::open(directory)?);
                }
            }
        }
        Ok(())
    }

    fn replace_by_copy(&mut self, sandbox: &Sandbox, level: &str, copy: &str) {
        self.copies += 1;
        let old = format!("old{}", self.copies);
        sandbox.sh(&format!("cd; mv {level} {old}; {copy} {old} {level}; echo {old} > outer/inner/project/replaced"));
    }
}

/// Wherever its directory has been moved to.
fn unmount(top: fs::File) {
    let path = fs::read_link(format!("/proc/self/fd/{}", top.as_raw_fd())).unwrap();
    assert!(Command::new("umount").arg("-l").arg(path).status().unwrap().success());
}

fn compare_with_fresh_walks(cases: u32, with_mounts: bool) {
    let control = Control::default();
    for case in 0..u64::from(cases) {
        let mut random = fastrand::Rng::with_seed(seed() + case);
        let mut sandbox = Sandbox::with("git init -q --template= ../outer/inner/project");
        sandbox.root = sandbox.top.join("outer/inner/project");
        let mut surroundings = Surroundings { mounts: with_mounts.then(Vec::new), ..Surroundings::default() };
        let open = |data: &str, watch| {
            let settings =
                Settings { data_dir: sandbox.top.join(data), max_file_bytes: 100, watch, ..sandbox.settings() };
            Engine::new(settings).workspace(&sandbox.root).unwrap()
        };
        let watched = open("watched", true);
        assert!(filesnap::read_status(&watched, None, &control).unwrap().coverage.watch.watching);
        for round in 0..120 {
            let walked = open("walked", false);
            (0..random.usize(..2)).for_each(|_| _ = surroundings.disturb(&sandbox, &mut random));
            (0..random.usize(..6)).for_each(|_| _ = disturb(&sandbox, &mut random));
            let session = ["s", "t"][random.usize(..2)];
            if random.u8(..10) == 0 {
                let declaration = Declaration {
                    session: session.into(),
                    turn: None,
                    label: String::new(),
                    path: random_path(&mut random).into(),
                };
                [&watched, &walked]
                    .iter()
                    .for_each(|workspace| _ = filesnap::declare(workspace, &declaration, &control).unwrap());
            }
            let is_linked = !with_mounts && random.u8(..40) == 0;
            if is_linked {
                surroundings.replace_by_copy(&sandbox, "outer", "link() { cp -a $1 linked; ln -s linked $2; }; link");
            }
            let capture = Capture::turn(session, &round.to_string());
            let [ours, fresh] = [&watched, &walked].map(|workspace| workspace.capture(&capture, &control).unwrap());
            let facts = |captured: filesnap::Captured| {
                (captured.point.tree, captured.dropped, captured.hashed + captured.reused)
            };
            let missed = || {
                let walk = Capture { walk: true, ..Capture::turn(session, "walked") };
                watched.capture(&walk, &control).unwrap();
                let sides = (capture.id.as_deref(), Some("walked"));
                filesnap::compare_sides(&watched, session, sides, &[], Detail::Bare, &control).unwrap().files
            };
            assert_eq!(facts(ours), facts(fresh), "case {case}, round {round}: {:?}", missed());
            if is_linked {
                sandbox.sh("cd; rm outer; mv linked outer");
            }
        }
        surroundings.mounts.into_iter().flatten().rev().for_each(unmount);
    }
}

#[test]
fn a_watched_capture_always_equals_a_fresh_walk() {
    compare_with_fresh_walks(rounds(4, 60), false);
}

#[test]
#[ignore = "needs the right to mount"]
fn with_mounts_a_watched_capture_equals_a_fresh_walk_while_mounts_come_and_go() {
    in_own_mounts(|| {
        compare_with_fresh_walks(rounds(1, 20), true);
    });
}

/// After each script, a restore to a point that the watcher has just taken must find nothing to do.
fn assert_points_are_true(sandbox: &Sandbox, scripts: &[&str]) {
    let mut agent = Agent::new(&sandbox.workspace(true), "s");
    agent.turn("t1");
    for script in scripts {
        sandbox.sh(script);
        let (tree, point) = (sandbox.tree(), agent.step(&[]));
        assert_eq!(sandbox.ok(&format!("diff --to {point}")).paths("file"), [""; 0], "{script}");
        sandbox.assert_tree(&tree);
    }
}

#[test]
#[ignore = "needs the right to mount"]
fn with_mounts_a_mount_in_or_over_the_workspace_is_seen() {
    in_own_mounts(|| {
        let sandbox = Sandbox::with("mkdir -p d ../other/d; echo 1 | tee d/f file; echo 2 | tee ../other/d/f ../file");
        let scripts = [
            "mount --bind ../other/d d",
            "echo 3 > ../other/d/f",
            "umount d",
            "mount --bind ../file file",
            "echo 4 > file",
            "echo 5 > ../file",
            "umount file",
            "mount --bind ../other .",
            "echo 6 > d/f",
            "cd; umount -l project",
        ];
        assert_points_are_true(&sandbox, &scripts);
    });
}

#[test]
fn a_directory_that_is_made_again_under_a_terminal_is_watched_again() {
    let sandbox = Sandbox::with("mkdir -p out/deep");
    let _terminals = ["cd out", "cd out/deep", "true"].map(|script| sandbox.hold(script));
    let scripts = [
        "rm -rf out; mkdir -p out/deep; echo 1 | tee out/f out/deep/f",
        "echo 2 | tee out/f out/deep/f",
        "cd; rm -rf project; mkdir -p project/out; echo 3 > project/out/f",
        "echo 4 > out/f",
    ];
    assert_points_are_true(&sandbox, &scripts);
}

#[test]
#[ignore = "needs the right to mount"]
fn with_mounts_a_directory_that_is_made_again_beside_a_mount_is_watched_again() {
    in_own_mounts(|| {
        let sandbox = Sandbox::with("mkdir out volume; mount -t tmpfs none volume");
        let _terminal = sandbox.hold("cd out");
        assert_points_are_true(&sandbox, &["rmdir out; mkdir out; echo 1 > out/f", "echo 2 > out/f", "umount volume"]);
    });
}

#[test]
fn a_workspace_whose_parent_was_replaced_is_watched_at_its_new_place() {
    let mut sandbox = Sandbox::with("mkdir -p ../parent/project/src; echo 1 > ../parent/project/src/f");
    sandbox.root = sandbox.top.join("parent/project");
    let replace = "cd; mv parent old; cp -a old parent; echo 2 > parent/project/src/f";
    assert_points_are_true(&sandbox, &[replace, "echo 3 > src/f", "cd; mv parent new; mv old parent"]);
}

#[test]
fn a_link_above_the_workspace_that_is_swapped_leads_to_the_new_files() {
    let sandbox = Sandbox::with("cd; for v in 1 2; do mkdir -p v$v/app; echo $v > v$v/app/f; done; ln -s v1 current");
    let mut serve = sandbox.serve();
    for (turn, version) in ["v1", "v2", "v1"].into_iter().enumerate() {
        sandbox.sh(&format!("cd; ln -sfn {version} current; echo {turn} >> current/app/f"));
        serve.request(1, &format!("capture --cwd ../current/app --session s --turn {turn}"));
        serve.answer(1).exits(0);
        assert_eq!(sandbox.ok(&format!("diff --cwd ../current/app --to {turn}")).paths("file"), [""; 0]);
    }
}

#[test]
fn where_a_closing_walk_disagrees_with_the_watcher_later_captures_look_and_the_doctor_says_so() {
    let sandbox = Sandbox::with("mkdir d; echo 1 | tee d/a d/b; sleep 0.03");
    let mut host = sandbox.host();
    let warnings =
        |health: Value| list(&health["findings"]).iter().filter(|found| found["code"] == "watcher-missed").count();
    host.turn("t1");
    host.command(|| sandbox.write("seen", "1"));
    host.end();
    assert_eq!(warnings(host.call("doctor", json!({}))), 0);

    // The second name is gone again, so only the watcher's record tells this file from any other.
    let write_unseen = |path: &str| sandbox.sh(&format!("ln {path} ../second; echo 2 > ../second; rm ../second"));
    host.turn("t2");
    host.command(|| write_unseen("d/a"));
    host.end();
    assert_eq!(warnings(host.call("doctor", json!({}))), 1);
    assert!(sandbox.ok("doctor").events("finding").any(|found| found["code"] == "watcher-missed"));

    host.turn("t3");
    let point = host.command(|| write_unseen("d/b"));
    assert_eq!(sandbox.ok(&format!("diff --from t3 --to {point}")).paths("file"), ["d/b"]);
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
    engine.take_idle(std::time::Duration::from_secs(600));
    assert!(is_watched());
    engine.take_idle(std::time::Duration::ZERO);
    assert!(!is_watched());
}
