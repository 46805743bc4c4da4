//! Writes a stored tree into a directory of its own.

use std::fs;
use std::path::Path;

use crate::disk::directory_entries::Disk;
use crate::disk::platform;
use crate::disk::writer::Writer;
use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::fresh::fresh_id;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::restore::{FailedPath, Journal, Write};
use crate::model::state::State;
use crate::model::tree::{Entry, Node};
use crate::store::Store;

pub struct Written {
    /// How many files and links were written.
    pub files: usize,
    pub failed: Vec<FailedPath>,
}

pub fn refuse_unless_empty(directory: &Path) -> Result<()> {
    let is_empty =
        fs::read_dir(directory).map_or(directory.symlink_metadata().is_err(), |mut entries| entries.next().is_none());
    if is_empty { Ok(()) } else { Err(Error::FolderNotEmpty { path: directory.into() }) }
}

/// The writes that create the whole tree in an empty folder.
pub fn writes_of(store: &Store, tree: Hash) -> Result<Vec<Write>> {
    let mut writes = Vec::new();
    add_writes(store, tree, &TreePath::default(), &mut writes)?;
    Ok(writes)
}

/// Writes into a directory, which is made if it is missing.
pub fn write_into(store: &Store, writes: Vec<Write>, directory: &Path, control: &Control) -> Result<Written> {
    let mut journal = Journal { writes, ..Journal::default() };
    journal.writes.sort_by(|left, right| left.path.cmp(&right.path));
    let disk = create_directory(directory).and_then(|()| Disk::open(&platform::real_path(directory)?)).at(directory)?;
    let failed = Writer { disk: &disk, store, restore: &fresh_id(), control }.write_all(&journal);
    let files = journal
        .writes
        .iter()
        .filter(|write| !write.after.is_directory() && failed.iter().all(|failed| failed.path != write.path));
    Ok(Written { files: files.count(), failed })
}

/// Creates a directory and its parents. As root, this gives each to the owner of the directory above it.
pub fn create_directory(directory: &Path) -> std::io::Result<()> {
    let directory = std::path::absolute(directory)?;
    let (Some(parent), Some(name), false) = (directory.parent(), directory.file_name(), directory.is_dir()) else {
        return Ok(());
    };
    create_directory(parent)?;
    fs::create_dir(&directory)?;
    let entry = Disk::open(&platform::real_path(parent)?)?.entry(&TreePath::new(name.as_encoded_bytes()), false)?;
    entry.directory.set_owner(&entry.name, None)
}

fn add_writes(store: &Store, tree: Hash, directory: &TreePath, writes: &mut Vec<Write>) -> Result<()> {
    for Entry { name, node, .. } in &store.tree(tree)?.entries {
        let path = directory.join(name);
        let Some(state) = node.state().ok().filter(|state| !state.is_absent() && !path.is_outside()) else { continue };
        if let Node::Directory { tree, .. } = *node {
            add_writes(store, tree, &path, writes)?;
        }
        writes.push(Write::new(path, State::Absent, state));
    }
    Ok(())
}
