use std::fs::{self, DirEntry, File, Metadata, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use cap_std::fs::{Dir, DirBuilderExt as _, MetadataExt as _, OpenOptionsExt as _, PermissionsExt as _};
use rustix::fs::OFlags;

use super::{Stamp, Stat};
use crate::faults;

const PERMISSION_BITS: u32 = 0o7777;

pub fn stat(metadata: &Metadata) -> Stat {
    let nanos = |seconds: i64, part: i64| faults::clock(seconds.saturating_mul(1_000_000_000).saturating_add(part));
    Stat {
        stamp: Stamp {
            size: metadata.len(),
            modified: nanos(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanos(metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
        },
        mode: metadata.mode() & PERMISSION_BITS,
        links: metadata.nlink(),
        device: metadata.dev(),
    }
}

pub fn entry_metadata(entry: &DirEntry) -> io::Result<Metadata> {
    entry.metadata()
}

/// Tells a file from another that later takes its name.
pub fn identity(metadata: &Metadata) -> u64 {
    metadata.ino()
}

pub fn directory_mode(metadata: &cap_std::fs::Metadata) -> u32 {
    metadata.mode() & PERMISSION_BITS
}

pub fn path_to_bytes(path: &Path) -> Vec<u8> {
    path.as_os_str().as_bytes().to_vec()
}

/// Neither follows a link nor waits on a pipe that has just taken the file's place.
pub fn open_to_read(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32).open(path)
}

pub fn create_private_directory(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn open_private(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)
}

/// Makes a rename in `directory` survive a power loss.
pub fn sync_directory(directory: &Path) -> io::Result<()> {
    File::open(directory)?.sync_all()
}

/// Owner-only until it is complete, since the final mode may be stricter than the umask.
pub fn create_new(directory: &Dir, name: &Path) -> io::Result<File> {
    Ok(directory.open_with(name, cap_std::fs::OpenOptions::new().write(true).create_new(true).mode(0o600))?.into_std())
}

/// Gives a new file its mode, and the owner of the file that it replaces or else of its directory.
pub fn finish_file(file: &File, mode: u32, directory: &Dir, replaces: &Path) -> io::Result<()> {
    let model = directory.symlink_metadata(replaces).or_else(|_| directory.dir_metadata())?;
    if model.is_file() || rustix::process::geteuid().is_root() {
        // Only root may give a file away. For anyone else the file becomes theirs, as after any atomic save.
        let _ = fchown(file, Some(model.uid()), Some(model.gid()));
    }
    file.set_permissions(Permissions::from_mode(mode))
}

pub fn create_directory(parent: &Dir, name: &Path, mode: u32) -> io::Result<()> {
    parent.create_dir_with(name, cap_std::fs::DirBuilder::new().mode(mode))
}

/// The caller has checked that `name` is a directory. A link put there since cannot lead out of `parent`.
pub fn set_directory_mode(parent: &Dir, name: &Path, mode: u32) -> io::Result<()> {
    parent.set_permissions(name, cap_std::fs::Permissions::from_mode(mode))
}

pub fn create_link(directory: &Dir, target: &Path, name: &Path) -> io::Result<()> {
    directory.symlink_contents(target, name)
}

/// Runs a rename over, or a removal of, the file `name`.
pub fn displace(_directory: &Dir, _name: &Path, act: impl Fn() -> io::Result<()>) -> io::Result<()> {
    act()
}
