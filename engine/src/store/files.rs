//! The store's own files, which only their owner may read.

use std::fs::{self, File, Metadata, TryLockError};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
#[cfg(windows)]
use std::os::windows::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::model::control::Control;
use crate::model::error::{At, Result};

pub const DATABASE: &str = "store.db";
pub const LOG: &str = "store.db-wal";

/// Waits for the right to add or remove objects and points in the store in this directory.
pub fn lock_for_writing(directory: &Path, control: &Control) -> Result<File> {
    lock(directory.join("write.lock"), control)
}

/// Waits until no repository is being copied into the store. Take this before the lock for writing, so that no capture
/// waits for a copy.
pub fn lock_for_copying(directory: &Path, control: &Control) -> Result<File> {
    lock(directory.join("copy.lock"), control)
}

fn lock(path: PathBuf, control: &Control) -> Result<File> {
    let file = open_private(&path).at(&path)?;
    control.retry(|| match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        locked => locked.map(Some).map_err(Into::into).at(&path),
    })?;
    Ok(file)
}

/// On Windows, the user's local application data is private by inheritance.
pub fn create_private_directory(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

pub fn open_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o600);
    options.read(true).write(true).create(true).truncate(false).open(path)
}

/// Makes a rename in `directory` survive a power loss. NTFS journals renames, and cannot flush a directory.
pub fn sync_directory(directory: &Path) -> io::Result<()> {
    if cfg!(windows) { Ok(()) } else { File::open(directory)?.sync_all() }
}

/// Tells a file from another that later takes its name.
pub fn identity_of(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    return metadata.ino();
    #[cfg(windows)]
    return metadata.creation_time();
}

pub fn directory_bytes(directory: &Path) -> u64 {
    let files = fs::read_dir(directory).into_iter().flatten().flatten();
    // A listing's own sizes lag behind open files on Windows.
    let sizes = files.map(|entry| entry.path()).filter_map(|path| Some((fs::symlink_metadata(&path).ok()?, path)));
    sizes.map(|(metadata, path)| if metadata.is_dir() { directory_bytes(&path) } else { metadata.len() }).sum()
}
