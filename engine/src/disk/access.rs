//! Opens directories that shut their owner out, as a read-only one or a `chmod -R 644` does, for as long as it takes.

use std::fs;
use std::path::{Path, PathBuf};

use crate::disk::directory_entries::Disk;
use crate::disk::platform;
use crate::model::path::TreePath;

pub const READ_AND_SEARCH: u32 = 0o500;

/// The directory's mode, if it denies its owner some of this access.
pub fn lacks(directory: &Path, access: u32) -> Option<u32> {
    let metadata = fs::symlink_metadata(directory).ok().filter(fs::Metadata::is_dir)?;
    Some(platform::stat(&metadata).mode).filter(|mode| mode & access != access && platform::is_bound_by_permissions())
}

/// Directories that were opened for reading. They get their modes back when this is dropped.
#[derive(Default)]
pub struct Opened {
    root: PathBuf,
    /// The directories' former modes, parents first.
    pub modes: Vec<(TreePath, u32)>,
}

impl Opened {
    pub fn in_workspace(root: &Path) -> Self {
        Self { root: root.to_owned(), modes: vec![] }
    }

    /// Opens a directory for reading. Somebody else's directory stays shut, and its contents stay unreadable.
    pub fn open(&mut self, directory: &TreePath, mode: u32) {
        if self.set_mode(directory, mode, mode | READ_AND_SEARCH) {
            self.modes.push((directory.clone(), mode));
        }
    }

    fn set_mode(&self, directory: &TreePath, from: u32, to: u32) -> bool {
        Disk::open(&self.root).and_then(|disk| disk.change_mode(directory, from, to)).is_ok()
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        for (directory, mode) in self.modes.iter().rev() {
            self.set_mode(directory, mode | READ_AND_SEARCH, *mode);
        }
    }
}
