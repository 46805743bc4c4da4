//! What the writer makes is what was there: its owner, its holes, and the permissions around it.

mod builds;

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};

use itertools::iproduct;

use crate::support::{Sandbox, noise};

const RESTORE: &str = "restore --session s --turn t1";

fn owners(sandbox: &Sandbox) -> Vec<String> {
    let describe = |path: std::path::PathBuf| {
        let metadata = fs::symlink_metadata(sandbox.root.join(&path)).unwrap();
        format!("{} {}:{} {:o}", path.display(), metadata.uid(), metadata.gid(), metadata.mode())
    };
    sandbox.tree().into_keys().map(describe).collect()
}

#[test]
#[ignore = "needs root"]
fn as_root_each_path_goes_back_to_its_owner_with_its_setuid_bit() {
    let changes = [
        "rm -r *",
        "rm -r src link; echo root > src; mkdir link",
        "for f in src/tool src/lib/f theirs; do rm $f; echo 2 > $f; done",
    ];
    for change in changes {
        let sandbox = Sandbox::with(
            "mkdir -p src/lib; echo 1 | tee src/lib/f src/tool theirs roots; ln -s src link
             chown -hR 65534:65534 .; chown 1234:4321 theirs; chown 0:0 roots; chmod 6755 src/tool; chmod 2775 src/lib",
        );
        let (old, old_owners) = (sandbox.tree(), owners(&sandbox));
        sandbox.capture("t1");
        sandbox.sh(change);
        let new_owners = owners(&sandbox);
        sandbox.restore("t1");
        sandbox.assert_tree(&old);
        assert_eq!(owners(&sandbox), old_owners, "{change}");
        sandbox.ok("undo --session s");
        assert_eq!(owners(&sandbox), new_owners, "{change}");
    }
}

#[test]
#[ignore = "needs root"]
fn as_root_a_merge_that_root_writes_and_the_parents_that_it_makes_keep_their_owner() {
    let sandbox = Sandbox::with("mkdir -p a/b; seq 100 | tee merged > a/b/f; chown -R 65534:65534 .");
    let (before, mut host) = (owners(&sandbox), sandbox.host());
    host.turn("t1");
    host.command(|| sandbox.sh("rm -r a; (echo agent; seq 2 100) > merged"));
    sandbox.sh("echo mine >> merged");
    sandbox.ok(&format!("{RESTORE} --path a/b/f"));
    let plan = host.keep_mine("t1");
    assert_eq!(plan.ticked(), ["merged"]);
    host.apply(&plan);
    assert_eq!(owners(&sandbox), before);
}

#[test]
#[ignore = "needs root"]
fn as_root_a_user_who_cannot_give_a_file_away_still_gets_it_back_but_not_as_their_own_setuid_program() {
    let mut sandbox = Sandbox::unprivileged("true");
    let nobody = sandbox.user.take();
    sandbox.sh("echo 1 | tee plain tool; chown 1234:1234 plain tool; chmod 4755 tool");
    sandbox.user = nobody;
    sandbox.capture("t1");
    sandbox.sh("rm -f plain tool");
    sandbox.restore("t1");
    assert_eq!(owners(&sandbox), ["plain 65534:65534 100644", "tool 65534:65534 100755"]);
}

#[test]
fn holes_stay_holes_at_the_start_in_the_middle_and_at_the_end() {
    const SIZE: u64 = 12 << 20;
    let sandbox = Sandbox::with("");
    let layouts: [&[u64]; 4] = [&[], &[0], &[SIZE - 5000], &[123, (5 << 20) + 7, 9 << 20]];
    for (index, offsets) in layouts.iter().enumerate() {
        let file = File::create(sandbox.root.join(index.to_string())).unwrap();
        file.set_len(SIZE).unwrap();
        offsets.iter().for_each(|&offset| file.write_all_at(&noise(offset, 5000), offset).unwrap());
    }
    let blocks =
        || (0..4).map(|index| fs::metadata(sandbox.root.join(index.to_string())).unwrap().blocks()).sum::<u64>();
    let (old, old_blocks) = (sandbox.tree(), blocks());
    sandbox.capture("t1");
    sandbox.sh("rm 0 1; echo short | tee 2 3");
    sandbox.restore("t1");
    sandbox.assert_tree(&old);
    assert!(blocks() <= old_blocks + 2048, "{} blocks, and {old_blocks} before", blocks());
}

#[cfg(target_os = "linux")]
#[test]
fn a_replaced_file_keeps_its_attributes_and_its_access_list_and_inherits_no_other() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    const ACCESS: &str = "system.posix_acl_access";
    /// As Linux stores `user::r--,user:1234:r--,group::---,mask::r--,other::---`: a version, then tag, rights and id.
    fn access_list() -> Vec<u8> {
        let entries = [(1, 4, u32::MAX), (2, 4, 1234), (4, 0, u32::MAX), (0x10, 4, u32::MAX), (0x20, 0, u32::MAX)];
        let words = entries.into_iter().flat_map(|(tag, rights, id): (u32, u32, u32)| [tag | rights << 16, id]);
        [2].into_iter().chain(words).flat_map(u32::to_le_bytes).collect()
    }
    let sandbox = Sandbox::unprivileged("echo 1 | tee shared plain");
    let set = |path: &str, name: &str, value: &[u8]| {
        setxattr(sandbox.root.join(path), name, value, XattrFlags::empty()).unwrap()
    };
    let get = |path: &str, name: &str| {
        let mut value = [0; 100];
        getxattr(sandbox.root.join(path), name, &mut value[..]).ok().map(|length| value[..length].to_vec())
    };
    set("shared", "user.note", b"mine");
    set("shared", ACCESS, &access_list());
    set(".", "system.posix_acl_default", &[&access_list()[..6], &[7], &access_list()[7..]].concat());
    let old = sandbox.tree();
    sandbox.capture("t1");
    sandbox.sh("chmod u+w shared; echo 2 | tee shared plain; chmod u-w shared");

    assert_eq!(sandbox.restore("t1").paths("written"), ["plain", "shared"]);
    sandbox.assert_tree(&old);
    assert_eq!(get("shared", "user.note"), Some(b"mine".into()));
    assert_eq!((get("shared", ACCESS), get("plain", ACCESS)), (Some(access_list()), None));
}

const READ_ONLY: &str = "mkdir -p vendor/deep vendor/gone; echo 1 | tee top vendor/edited vendor/deep/removed vendor/gone/f; chmod -R a-w .";
const CHANGED_INSIDE: &str =
    "chmod -R u+w .; echo 2 | tee top vendor/edited vendor/deep/made; rm -r vendor/deep/removed vendor/gone
                              mkdir vendor/new; echo 2 > vendor/new/f; ln -s edited vendor/link; chmod -R a-w .";

fn root_mode(sandbox: &Sandbox) -> u32 {
    fs::metadata(&sandbox.root).unwrap().mode() & 0o777
}

#[test]
fn files_in_read_only_directories_go_back_and_the_directories_are_closed_again() {
    let sandbox = Sandbox::unprivileged(READ_ONLY);
    let old = sandbox.tree();
    sandbox.capture("t1");
    sandbox.sh(CHANGED_INSIDE);
    let new = sandbox.tree();
    for (verb, expected) in [(RESTORE, &old), ("undo --session s", &new)] {
        sandbox.ok(verb);
        sandbox.assert_tree(expected);
        assert_eq!(root_mode(&sandbox), 0o555);
    }
    sandbox.sh("chmod -R u+w .");
}

#[test]
fn a_kill_while_a_read_only_directory_is_open_is_mended_by_either_recovery() {
    let sandbox = Sandbox::unprivileged(READ_ONLY);
    let old = sandbox.tree();
    sandbox.capture("t1");
    sandbox.sh(CHANGED_INSIDE);
    let new = sandbox.tree();
    for (nth, way) in iproduct!(1.., ["finish", "roll-back"]) {
        if !sandbox.run_with_fault(RESTORE, &format!("write.:{nth}:kill")).was_faulted() {
            assert!(nth > 10, "only {nth} steps");
            break;
        }
        println!("step {nth}, {way}");
        sandbox.ok(&format!("recover --{way}"));
        if way == "finish" {
            sandbox.assert_tree(&old);
            sandbox.ok("undo --session s");
        }
        sandbox.assert_tree(&new);
        assert_eq!(root_mode(&sandbox), 0o555);
    }
    sandbox.sh("chmod -R u+w .");
}

#[test]
fn a_tree_that_lost_its_permissions_comes_back_in_one_restore() {
    let accidents = [
        "find src -depth -exec chmod 644 {} +",
        "find src -depth -type d -exec chmod 000 {} +",
        "chmod 000 src",
        "chmod 311 src/lib",
        "echo 2 > src/lib/deep/b; find src -depth -exec chmod 644 {} +",
    ];
    for accident in accidents {
        let sandbox = Sandbox::unprivileged(
            "mkdir -p src/lib/deep; echo 1 | tee src/a src/lib/deep/b src/run; chmod 755 src/run",
        );
        let old = sandbox.tree();
        sandbox.capture("t1");
        sandbox.sh(accident);
        println!("{accident}");
        sandbox.restore("t1");
        sandbox.assert_tree(&old);
    }
}

#[test]
fn a_file_that_cannot_be_read_cannot_be_saved_so_it_stays_and_is_named() {
    let sandbox = Sandbox::unprivileged("mkdir src; echo 1 > src/a");
    sandbox.capture("t1");
    sandbox.sh("echo precious > src/a; chmod 000 src/a src");
    assert_eq!(sandbox.restore("t1").left(), ["src/a: unreadable"]);
    assert_eq!(sandbox.sh("chmod 644 src/a; cat src/a"), "precious\n");
}

#[test]
fn what_was_written_behind_a_closed_directory_is_not_lost_by_opening_it() {
    let sandbox = Sandbox::unprivileged("mkdir src; echo 1 > src/a");
    sandbox.capture("t1");
    sandbox.sh("echo precious | tee src/a src/made; chmod 000 src");
    sandbox.restore("t1");
    sandbox.ok("undo --session s --force");
    assert_eq!(sandbox.sh("chmod 755 src; cat src/a src/made"), "precious\nprecious\n");
}

#[test]
#[ignore = "needs root"]
fn as_root_a_file_that_the_plan_knows_and_the_last_check_cannot_read_fails_alone() {
    let mut sandbox = Sandbox::unprivileged("echo 1 | tee theirs code");
    sandbox.capture("t1");
    // Root's captures leave the stat cache vouching for a file that the user cannot open.
    let nobody = sandbox.user.take();
    sandbox.sh("echo 2 | tee theirs code; chown 0:0 theirs; chmod 600 theirs");
    assert!((0..300).any(|round| sandbox.capture(&round.to_string()).last()["hashed"] == 0));
    sandbox.sh(&format!("chown -R {} '{}'", nobody.unwrap(), sandbox.data.display()));
    sandbox.user = nobody;
    assert_eq!(sandbox.run(RESTORE).exits(1).paths("failed"), ["theirs"]);
    assert_eq!((sandbox.read("theirs"), sandbox.read("code")), ("2\n".into(), "1\n".into()));
}
