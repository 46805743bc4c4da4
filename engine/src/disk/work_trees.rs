//! Git's work trees: the state of those in and around a workspace, and the linked ones wherever they lie.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use bstr::ByteSlice;

use crate::disk::directory_entries::{DirectoryEntry, Disk};
use crate::disk::exclusions::Exclusions;
use crate::disk::git::{Layout, Repositories, enclosing_top, read_text};
use crate::disk::platform::{Flush, Stamp};
use crate::disk::references::References;
use crate::disk::staged::read_staged;
use crate::model::git::{Staged, WorkTreeState};
use crate::model::hash::Hash;
use crate::model::path::TreePath;

const POINTER_MODE: u32 = 0o644;

/// The index, HEAD's commit and the exclusions. While they are the same, so is what is staged.
type Terms = ([Option<Stamp>; 2], Option<String>, Hash);

/// Reads the states of work trees, and an index only when it has changed.
#[derive(Default)]
pub struct StateReader(HashMap<PathBuf, (Terms, Staged)>);

impl StateReader {
    /// The work tree that the workspace is in, and those that scans have met in it.
    pub fn read_all(&mut self, root: &Path, met: &Repositories, exclusions: &Exclusions) -> Vec<WorkTreeState> {
        let mut nested = met.tops();
        nested.retain(|top| {
            top != root && top.starts_with(root) && exclusions.of(&TreePath::locate(root, top), true).is_none()
        });
        nested.sort();
        let tops = enclosing_top(root).into_iter().chain(nested.iter().map(PathBuf::as_path));
        let tops = tops.filter(|top| top.join(".git").exists());
        tops.map(|top| self.read(root, top, &met.layout(top), exclusions)).collect()
    }

    pub fn read(&mut self, root: &Path, top: &Path, layout: &Layout, exclusions: &Exclusions) -> WorkTreeState {
        let (references, dot_git) = (References::of(layout), top.join(".git"));
        let head = references.head();
        let terms = (layout.stamps, head.commit.clone(), exclusions.digest);
        if self.0.get(top).is_none_or(|(known, _)| *known != terms) {
            let is_private = |name: &[u8]| {
                let path = TreePath::locate(root, &top.join(name.to_path_lossy()));
                !path.is_outside() && exclusions.of(&path, false).is_some()
            };
            self.0.insert(top.into(), (terms, read_staged(layout, head.commit.as_deref(), is_private)));
        }
        let pointer = (top.starts_with(root) && dot_git.is_file()).then(|| read_text(&dot_git));
        WorkTreeState {
            top: if top.starts_with(root) { TreePath::locate(root, top) } else { TreePath::default() },
            head,
            unfinished: references.unfinished(),
            staged: self.0[top].1.clone(),
            pointer: pointer.and_then(|text| String::from_utf8(text).ok()).filter(|text| text.starts_with("gitdir:")),
        }
    }
}

/// The repository of a work tree that has lost its `.git` file, if it still takes that folder for its own.
pub fn orphaned_repository(root: &Path, was: &WorkTreeState) -> Option<Layout> {
    let top = was.top.under(root);
    // The folder may be missing, and the system could then not resolve a `..` in the pointer.
    let own = TreePath::locate(root, &top.join(was.pointer.as_ref()?.strip_prefix("gitdir:")?.trim()));
    let layout = Layout::at(own.under(root));
    // A linked work tree's repository names its `.git`, and a submodule's names its folder.
    let config = read_text(&layout.own.join("config"));
    let folder = config.lines().find_map(|line| line.trim().strip_prefix(b"worktree = "));
    let named = folder.map_or_else(|| read_text(&layout.own.join("gitdir")), |folder| [folder, b"/.git"].concat());
    let is_its_own = TreePath::locate(root, &layout.own.join(named.trim().to_path_lossy())) == was.top.join(b".git");
    (is_its_own && layout.own.join("HEAD").is_file() && top.join(".git").symlink_metadata().is_err()).then_some(layout)
}

/// Never replaces a file.
pub fn write_pointer(disk: &Disk, path: &TreePath, pointer: &str) -> io::Result<()> {
    let DirectoryEntry { directory, name } = disk.entry(path, false)?;
    let mut file = directory.create_file(&name)?;
    let written =
        file.write_all(pointer.as_bytes()).and_then(|()| directory.finish_file(&file, POINTER_MODE, None, &name));
    written.and_then(|()| file.sync_all()).inspect_err(|_| drop(directory.remove_file(&name)))?;
    let flush = Flush::of(1);
    directory.flush(&flush).and_then(|()| flush.finish())
}

pub struct WorkTree {
    pub top: PathBuf,
    /// The branch that the work tree has checked out, if the branch is new too.
    pub new_branch: Option<String>,
}

/// The work trees that were added after a time in milliseconds, except the one that the workspace is in.
pub fn added_since(root: &Path, time: i64) -> Vec<WorkTree> {
    let Some(Layout { own, common, .. }) = enclosing_top(root).map(Layout::of) else { return vec![] };
    let is_new = |file: PathBuf| {
        let made = fs::metadata(file).and_then(|metadata| metadata.created().or(metadata.modified()));
        made.is_ok_and(|made| made > UNIX_EPOCH + Duration::from_millis(time.unsigned_abs()))
    };
    let read = |record: PathBuf| {
        let pointer = record.join(fs::read(record.join("gitdir")).ok()?.trim().to_path_lossy());
        let top = dunce::canonicalize(pointer).ok()?.parent()?.to_owned();
        let branch = References::around(&top)?.head().branch;
        Some(WorkTree { top, new_branch: branch.filter(|name| is_new(common.join("logs/refs/heads").join(name))) })
    };
    let records = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
    // Git writes `commondir` once, when it adds the work tree.
    let mut added: Vec<_> =
        records.filter(|record| *record != own && is_new(record.join("commondir"))).filter_map(read).collect();
    added.sort_by(|one, other| one.top.cmp(&other.top));
    added
}
