//! Whether the disk is still as a plan found it.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use crate::disk::access::{Opened, READ_AND_SEARCH};
use crate::disk::directory_entries::Disk;
use crate::disk::{access, open_files};
use crate::model::error::{At, Error, Result};
use crate::model::hash::Hash;
use crate::model::path::{PathSet, TreePath, parents_of};
use crate::model::restore::{Journal, OWNER_ACCESS, Write};
use crate::model::state::State;
use crate::ops::workspace::{Locked, Workspace};

/// Reads every planned file, whatever its stamp says, and every saved copy that is to be written. Returns the directories
/// that the writer will have to open.
#[tracing::instrument(skip_all)]
pub fn check_writes(
    locked: &Locked,
    planned_against: Option<Hash>,
    Journal { writes, steady, .. }: &Journal,
) -> Result<Vec<(TreePath, u32)>> {
    let workspace = locked.workspace;
    let disk = Disk::open(&workspace.root).at(&workspace.root)?;
    let mut opened = Opened::in_workspace(&workspace.root);
    let closed = closed_directories(&workspace.root, writes, &mut opened);
    let holds = |Write { path, before, .. }: &Write| match opened.modes.iter().find(|(opened, _)| opened == path) {
        Some(&(_, mode)) => *before == State::Directory { mode },
        // A path that cannot be looked at fails alone, when its turn comes.
        None => !disk.has_changed(path, before),
    };
    let mut stale: Vec<_> = writes
        .par_iter()
        .chain(steady)
        .with_min_len(16)
        .filter(|write| !holds(write))
        .map(|write| write.path.clone())
        .collect();
    stale.extend(opened_since(&workspace.root, writes));
    stale.extend(planned_against.map_or(Ok(vec![]), |tree| new_work_trees(workspace, tree, writes))?);
    drop(opened);
    if !stale.is_empty() {
        // If the stat cache had missed the change, the next preview would miss it too.
        locked.distrust(&stale)?;
        return Err(Error::FilesChanged { paths: stale });
    }
    writes.par_iter().with_min_len(16).try_for_each(|write| {
        let Some(content) = write.after.content() else { return Ok(()) };
        workspace.store.verify(content).map_err(|error| error.about(&write.path))
    })?;
    Ok(closed)
}

/// The directories on the way to the writes that shut their owner out, with their modes. Unreadable ones are opened.
fn closed_directories(root: &Path, writes: &[Write], opened: &mut Opened) -> Vec<(TreePath, u32)> {
    let inside = || writes.iter().map(|write| &write.path).filter(|path| !path.is_outside());
    let parents: PathSet = inside().map(TreePath::parent).collect();
    let mut closed = Vec::new();
    for directory in parents_of(inside()).into_iter().chain(parents.iter().cloned()).collect::<PathSet>() {
        let needed = if parents.contains(&directory) { OWNER_ACCESS } else { READ_AND_SEARCH };
        if let Some(mode) = access::lacks(&directory.under(root), needed) {
            if mode & READ_AND_SEARCH != READ_AND_SEARCH {
                opened.open(&directory, mode);
            }
            closed.push((directory, mode));
        }
    }
    closed
}

/// The files to be replaced that a program has opened since the preview. A database's main file counts even if only its
/// log is written.
pub fn opened_since(root: &Path, writes: &[Write]) -> Vec<TreePath> {
    let replaced = writes.iter().filter(|write| write.before.content().is_some());
    let mains = writes.iter().filter_map(|write| write.database.clone()).dedup().map(|main| (main, true));
    let files = replaced.map(|write| (write.path.clone(), write.database.is_some())).chain(mains).collect_vec();
    open_files::in_use(root, &files).into_keys().collect()
}

/// The directories above the writes that have become work trees since the workspace was `planned_against`.
fn new_work_trees(workspace: &Workspace, planned_against: Hash, writes: &[Write]) -> Result<Vec<TreePath>> {
    let mut found = Vec::new();
    for directory in parents_of(writes.iter().map(|write| &write.path)) {
        if directory.under(&workspace.root).join(".git").exists()
            && workspace.store.state(planned_against, &directory.join(b".git"))? == Ok(State::Absent)
        {
            found.push(directory);
        }
    }
    Ok(found)
}
