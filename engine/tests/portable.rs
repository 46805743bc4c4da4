//! The tests that are compiled for Windows: those of `engine/` that need no Unix shell, and what only Windows can show.
#![cfg(windows)]

#[path = "engine/model.rs"]
mod model;
#[allow(dead_code, unused_imports, reason = "most of it serves the other tests")]
#[path = "engine/support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use filesnap::{Capture, Control, Declaration, Engine, RestoreTo, Workspace};

use crate::support::system::set_mode;
use crate::support::{Sandbox, read_tree};

/// Only through this form of a path does Windows take every name as it is.
fn literal(directory: &Path) -> PathBuf {
    directory.canonicalize().unwrap()
}

fn write(root: &Path, path: &str, text: &str) {
    let path = literal(root).join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn declare(workspace: &Workspace, path: PathBuf) -> String {
    let declaration = Declaration { session: "s".into(), turn: None, label: String::new(), path };
    let declared = filesnap::declare(workspace, &declaration, &Control::default()).unwrap();
    assert!(declared.before.is_ok(), "{declared:?}");
    declared.path.to_string()
}

/// Captures, lets `change` loose, and expects exact trees from a restore and from its undo.
#[track_caller]
fn goes_back_and_forth(sandbox: &Sandbox, root: &Path, change: impl FnOnce(&Workspace)) {
    let (workspace, control) = (Engine::new(sandbox.settings()).workspace(root).unwrap(), Control::default());
    let tree = || read_tree(&literal(root.parent().unwrap())).into_iter().filter(|(path, _)| !path.starts_with("data"));
    workspace.capture(&Capture::turn("s", "first"), &control).unwrap();
    let first: Vec<_> = tree().collect();
    change(&workspace);
    let second: Vec<_> = tree().collect();
    assert_ne!(first, second);

    let restored = workspace.restore(&RestoreTo::new("s", "first"), &control).unwrap();
    assert!(restored.failed.is_empty(), "{restored:?}");
    assert_eq!(tree().collect::<Vec<_>>(), first);
    assert!(workspace.undo("s", Default::default(), &control).unwrap().failed.is_empty());
    assert_eq!(tree().collect::<Vec<_>>(), second);
}

#[test]
fn renames_of_case_and_read_only_files_go_back() {
    let sandbox = Sandbox::with("");
    let root = &sandbox.root;
    ["readme.md", "Src/caf\u{e9}.txt"].iter().for_each(|path| write(root, path, "one\r\n"));
    goes_back_and_forth(&sandbox, root, |_| {
        // In two steps, since Wine ignores a rename that changes only case.
        for (from, to) in [("readme.md", "README.md"), ("Src", "src")] {
            fs::rename(root.join(from), root.join("between")).unwrap();
            fs::rename(root.join("between"), root.join(to)).unwrap();
        }
        write(root, "src/caf\u{e9}.txt", "changed");
        set_mode(&root.join("src/caf\u{e9}.txt"), 0o444).unwrap();
    });
}

#[test]
fn reserved_names_go_back_like_any_other() {
    let sandbox = Sandbox::with("");
    let root = &sandbox.root;
    ["aux.c", "con/nul", "dot.", "dot", "space /a"].iter().for_each(|path| write(root, path, "one"));
    goes_back_and_forth(&sandbox, root, |workspace| {
        assert_eq!(declare(workspace, root.join("aux.c")), "aux.c");
        ["aux.c", "dot.", "space /a", "prn.txt"].iter().for_each(|path| write(root, path, "changed"));
        fs::remove_dir_all(literal(root).join("con")).unwrap();
    });
}

#[test]
fn a_declared_path_past_260_characters_is_inside_the_workspace_or_outside_as_it_really_is() {
    let sandbox = Sandbox::with("");
    // No longer than this, since Wine cannot resolve a path of 265.
    let long = |directory: &str| {
        let start = format!("{directory}/{}/", "d".repeat(100));
        format!("{start}{}", "f".repeat(262 - sandbox.root.join(&start).as_os_str().len()))
    };
    let (inside, outside) = (long("node_modules"), long("outside").replacen("outside", "outside-project", 1));
    write(&sandbox.root, &inside, "one");
    write(&sandbox.top, &outside, "one");
    goes_back_and_forth(&sandbox, &sandbox.root, |workspace| {
        assert_eq!(declare(workspace, sandbox.root.join(&inside)), inside);
        assert_eq!(declare(workspace, literal(&sandbox.root).join(&inside)), inside);
        declare(workspace, sandbox.top.join(&outside));
        write(&sandbox.root, &inside, "changed");
        write(&sandbox.top, &outside, "changed");
    });
}

#[test]
fn a_workspace_whose_own_path_is_past_260_characters_goes_back() {
    let sandbox = Sandbox::with("");
    let parent = literal(&sandbox.root).join("d".repeat(100));
    let root = parent.join("r".repeat(265 - parent.as_os_str().len()));
    fs::create_dir_all(&root).unwrap();
    ["a", "gone/b"].iter().for_each(|path| write(&root, path, "one"));
    goes_back_and_forth(&sandbox, &root, |_| {
        ["a", "made/c"].iter().for_each(|path| write(&root, path, "changed"));
        fs::remove_dir_all(root.join("gone")).unwrap();
    });
}

#[test]
#[ignore = "FILESNAP_TEST_SHARE must name a folder on a share"]
fn a_workspace_on_a_network_share_goes_back() {
    let share = tempfile::tempdir_in(std::env::var_os("FILESNAP_TEST_SHARE").unwrap()).unwrap();
    assert!(literal(share.path()).to_string_lossy().starts_with(r"\\?\UNC\"), "{:?}", literal(share.path()));
    let root = share.path().join("project");
    ["project/a", "project/gone/b", "outside"].iter().for_each(|path| write(share.path(), path, "one"));
    goes_back_and_forth(&Sandbox::with(""), &root, |workspace| {
        assert_eq!(declare(workspace, root.join("a")), "a");
        declare(workspace, share.path().join("outside"));
        ["project/a", "project/made/c", "outside"].iter().for_each(|path| write(share.path(), path, "changed"));
        fs::remove_dir_all(root.join("gone")).unwrap();
    });
}

#[test]
fn a_file_that_another_program_has_locked_stays_and_blocks_nothing_else() {
    let sandbox = Sandbox::with("");
    let (workspace, control) = (sandbox.workspace(false), Control::default());
    ["locked", "other"].iter().for_each(|path| sandbox.write(path, "one"));
    workspace.capture(&Capture::turn("s", "first"), &control).unwrap();
    ["locked", "other"].iter().for_each(|path| sandbox.write(path, "changed"));
    // The stat cache then vouches for the file, although it cannot be read any more.
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    File::options().write(true).open(sandbox.root.join("locked")).unwrap().set_modified(long_ago).unwrap();
    workspace.capture(&Capture::turn("s", "second"), &control).unwrap();

    let lock = File::options().read(true).share_mode(0).open(sandbox.root.join("locked")).unwrap();
    let report = workspace.restore(&RestoreTo::new("s", "first"), &control).unwrap();
    drop(lock);
    assert_eq!(report.left.iter().map(|left| left.path.to_string()).collect::<Vec<_>>(), ["locked"], "{report:?}");
    assert_eq!((sandbox.read("locked"), sandbox.read("other")), ("changed".into(), "one".into()));
    assert_eq!(sandbox.tree().len(), 2);
}
