//! Everything that differs between operating systems and file systems.

use std::borrow::Cow;
use std::fs::{self, Metadata, ReadDir};
use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

use serde::{Deserialize, Serialize};

#[cfg(unix)]
mod attributes;
pub mod backdating;
#[cfg_attr(unix, path = "unix_directory.rs")]
#[cfg_attr(windows, path = "windows_directory.rs")]
mod directory;
mod flush;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;
#[cfg_attr(target_os = "linux", path = "inotify.rs")]
#[cfg_attr(not(target_os = "linux"), path = "no_watcher.rs")]
mod watcher;

#[cfg_attr(target_os = "linux", path = "procfs.rs")]
#[cfg_attr(not(target_os = "linux"), path = "no_procfs.rs")]
mod processes;

pub use directory::Directory;
pub use flush::Flush;
pub use os::*;
pub use processes::openers;
pub use watcher::Watcher;

use crate::model::path::{TreePath, ordinary};
use crate::model::problem::Problem;
use crate::model::state::Owner;

/// What the file system says of a file without reading it. While it stays the same, so do the bytes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    /// Nanoseconds since the epoch, like `changed`.
    pub modified: i64,
    pub changed: i64,
    pub inode: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Stat {
    pub stamp: Stamp,
    pub mode: u32,
    pub links: u64,
    pub device: u64,
    pub owner: Owner,
    /// When the file was made, in nanoseconds since the epoch, where the system keeps that.
    pub born: Option<i64>,
}

/// What is under a name, as far as that shows without opening it.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    File { size: u64, mode: u32 },
    Link,
    Directory { mode: u32 },
    Special,
    CloudOnly,
}

pub fn cloud_only() -> io::Error {
    io::Error::other(Problem::OnlyInCloud)
}

/// A program that has a file open.
pub struct Opener {
    /// The file's index among the paths that were asked about.
    pub file: usize,
    pub writes: bool,
    pub program: Option<String>,
}

/// The form of an absolute path that Windows takes literally. In any other it opens a device for `aux.c`, and drops a
/// dot or a space from the end of a name.
pub fn literal(path: &Path) -> Cow<'_, Path> {
    let mut components = path.components();
    let mut literal = match components.next() {
        Some(Component::Prefix(prefix)) if path.has_root() => match prefix.kind() {
            Prefix::Disk(letter) => PathBuf::from(format!(r"\\?\{}:\", char::from(letter))),
            Prefix::UNC(server, share) => PathBuf::from(format!(r"\\?\UNC\{}\{}\", server.display(), share.display())),
            _ => return path.into(),
        },
        _ => return path.into(),
    };
    literal.extend(components.filter(|component| *component != Component::RootDir));
    literal.into()
}

pub fn lstat(path: &Path) -> io::Result<Metadata> {
    fs::symlink_metadata(literal(path))
}

pub fn list(directory: &Path) -> io::Result<ReadDir> {
    fs::read_dir(literal(directory))
}

/// The path with no link in it, in its ordinary form.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    Ok(ordinary(&fs::canonicalize(literal(path))?).into_owned())
}

/// Whether a file on this volume always has a higher inode than those made before it.
#[cfg(target_os = "macos")]
pub fn numbers_files_in_order(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|volume| volume.f_fstypename.map(|letter| letter as u8).starts_with(b"apfs\0"))
}

#[cfg(not(target_os = "macos"))]
pub fn numbers_files_in_order(_path: &Path) -> bool {
    false
}

fn born(metadata: &Metadata) -> Option<i64> {
    let since_epoch = metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Some(since_epoch.as_nanos() as i64).filter(|&nanos| nanos > 0)
}

/// Something that happened in a watched directory.
pub struct Event {
    pub directory: TreePath,
    /// The path that the event is about: the directory itself, or a name in it.
    pub path: TreePath,
    /// The file was open for writing. Its stamp may not show what was written through a memory map.
    pub written: bool,
    pub is_directory: bool,
}
