//! What must hold on every platform. The tests in `engine/` need a Unix shell.

use std::fs;
use std::path::Path;

use filesnap::{Capture, Control, Engine, RestoreTo, Settings};

fn tree(root: &Path) -> Vec<(String, Option<Vec<u8>>, bool)> {
    let entries = walkdir::WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter().map(Result::unwrap);
    let describe = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(root).unwrap().display().to_string();
        (name, fs::read(entry.path()).ok(), entry.metadata().unwrap().permissions().readonly())
    };
    entries.map(describe).collect()
}

#[test]
fn a_restore_and_its_undo_give_exact_trees_through_renames_of_case_and_read_only_files() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().join("project");
    fs::create_dir_all(root.join("src/empty")).unwrap();
    fs::write(root.join("readme.md"), "one\r\n").unwrap();
    fs::write(root.join("src/caf\u{e9}.txt"), "two").unwrap();
    let settings = Settings { min_free_bytes: 0, ..Settings::new(scratch.path().join("data")) };
    let (workspace, control) = (Engine::new(settings).workspace(&root).unwrap(), Control::default());
    workspace.capture(&Capture::turn("s", "first"), &control).unwrap();
    let first = tree(&root);

    fs::rename(root.join("readme.md"), root.join("README.md")).unwrap();
    fs::remove_dir(root.join("src/empty")).unwrap();
    let locked = root.join("src/caf\u{e9}.txt");
    fs::write(&locked, "changed").unwrap();
    let mut permissions = fs::metadata(&locked).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&locked, permissions).unwrap();
    let second = tree(&root);

    assert!(workspace.restore(&RestoreTo::new("s", "first"), &control).unwrap().failed.is_empty());
    assert_eq!(tree(&root), first);
    assert!(workspace.undo("s", false, &control).unwrap().failed.is_empty());
    assert_eq!(tree(&root), second);
}
