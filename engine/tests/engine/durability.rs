//! What is reported is on the disk, and the stat cache vouches for nothing else.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::support::mounts::in_own_mounts;
use crate::support::{Sandbox, noise};

/// Longer than the time within which a change makes the stat cache doubt a file anyway.
const SETTLE: &str = "sleep 0.1";

/// The workspace is on an ext4 image. The store is not, so that its syncs do nothing for the workspace.
fn on_own_disk() -> Sandbox {
    let mut sandbox = Sandbox::with(
        "cd ..; truncate -s 64M image; mkfs.ext4 -q -b 4096 image; mkdir disk; mount -o loop,commit=600 image disk
         mkdir disk/project; sync -f disk",
    );
    sandbox.root = sandbox.top.join("disk/project");
    sandbox
}

/// Mounts the image as it is at this moment, without what the system has yet to write to it.
fn cut_power(sandbox: &Sandbox) {
    sandbox.sh("cd ../..; cp image cut; umount disk; mv cut image; mount -o loop,commit=600 image disk");
}

fn unmount(sandbox: &Sandbox) {
    sandbox.sh("cd ../..; umount disk");
}

#[test]
#[ignore = "needs the right to mount a disk image"]
fn with_a_disk_a_reported_restore_survives_a_power_cut() {
    in_own_mounts(|| {
        let changes = ["rm -r *", "for f in src/*; do echo new > $f; done", "touch src/made", "chmod 700 src"];
        // Few files are synced one by one, and many with their volume.
        for count in [3, 200] {
            let sandbox = on_own_disk();
            sandbox.write_many("src", count);
            sandbox.sh("ln -s src link");
            let old = sandbox.tree();
            sandbox.capture("t1");
            for change in changes {
                println!("{count} files: {change}");
                sandbox.sh(&format!("{change}; sync -f ."));
                sandbox.restore("t1");
                cut_power(&sandbox);
                sandbox.assert_tree(&old);
            }
            unmount(&sandbox);
        }
    });
}

#[test]
#[ignore = "needs the right to mount a disk image"]
fn with_a_disk_a_power_cut_during_a_restore_leaves_whole_files_and_it_can_be_finished() {
    in_own_mounts(|| {
        let sandbox = on_own_disk();
        sandbox.write_many("src", 5);
        let old = sandbox.tree();
        sandbox.capture("t1");
        sandbox.sh("rm src/*; sync -f .");
        assert!(sandbox.run_with_fault("restore --session s --turn t1", "write.rename:4:kill").was_faulted());
        // This commits ext4's journal, and so the renames, but no file's bytes.
        sandbox.sh("touch ../other; sync ../other");
        cut_power(&sandbox);
        assert_eq!(sandbox.read("src/0.txt"), "src 0\n");
        sandbox.ok("recover --finish");
        sandbox.assert_tree(&old);
        unmount(&sandbox);
    });
}

#[test]
#[ignore = "needs the right to mount a disk image"]
fn with_a_disk_a_file_that_was_captured_before_a_power_cut_comes_back() {
    in_own_mounts(|| {
        for count in [3, 200] {
            let sandbox = on_own_disk();
            for index in 0..count {
                // With its size set first, a file that loses its bytes keeps its stamp.
                let file = File::create(sandbox.root.join(index.to_string())).unwrap();
                file.set_len(100).unwrap();
                file.write_all_at(&noise(index, 100), 0).unwrap();
            }
            let old = sandbox.tree();
            sandbox.sh(&format!("sync .; {SETTLE}"));
            sandbox.capture("t1");
            cut_power(&sandbox);
            sandbox.restore("t1");
            sandbox.assert_tree(&old);
            unmount(&sandbox);
        }
    });
}

#[test]
#[ignore = "needs the right to mount a disk image"]
fn with_a_disk_a_repository_that_was_brought_back_survives_a_power_cut() {
    in_own_mounts(|| {
        let sandbox = on_own_disk();
        let commit = sandbox.sh("git init -q; echo 1 > a; git add a; git commit -qm one; git rev-parse HEAD");
        sandbox.capture("t1");
        sandbox.sh("rm -rf .git; sync -f .");
        sandbox.ok("restore --session s --turn t1 --with-repository");
        cut_power(&sandbox);
        assert_eq!(sandbox.sh("git fsck --no-dangling; git rev-parse HEAD"), commit);
        unmount(&sandbox);
    });
}

#[test]
fn what_is_written_through_a_memory_map_after_one_capture_is_in_the_next() {
    // The temporary directory may be in memory, where no page is ever written back.
    let volume = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let mut sandbox = Sandbox::with("");
    sandbox.root = volume.path().canonicalize().unwrap();
    sandbox.write("results", "00000000");
    let file = File::options().read(true).write(true).open(sandbox.root.join("results")).unwrap();
    // SAFETY: nothing else changes or shortens the file while it is mapped.
    let mut map = unsafe { memmap2::MmapMut::map_mut(&file) }.unwrap();
    for (turn, bytes) in [("t1", b"halfway."), ("t2", b"finished")] {
        map.copy_from_slice(bytes);
        sandbox.sh(SETTLE);
        sandbox.capture(turn);
    }
    drop((map, file));
    sandbox.sh("rm results");
    sandbox.restore("t2");
    assert_eq!(sandbox.read("results"), "finished");
}
