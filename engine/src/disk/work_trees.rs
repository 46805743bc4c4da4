//! The linked work trees of the repository that a workspace is in, wherever they lie.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use bstr::ByteSlice;

use crate::disk::git::{Layout, enclosing_top};
use crate::disk::references::References;

pub struct WorkTree {
    pub top: PathBuf,
    /// The branch that the work tree has checked out, if the branch is new too.
    pub new_branch: Option<String>,
}

/// The work trees that were added after a time in milliseconds, except the one that the workspace is in.
pub fn added_since(root: &Path, time: i64) -> Vec<WorkTree> {
    let Some(Layout { own, common }) = enclosing_top(root).map(Layout::of) else { return vec![] };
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
