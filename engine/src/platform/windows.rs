use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;
use cap_std::fs::Dir;

use super::{Stamp, Stat};
use crate::faults;

const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;
const ERROR_SHARING_VIOLATION: i32 = 32;
const ERROR_PRIVILEGE_NOT_HELD: i32 = 1314;
/// File times count 100 ns ticks from 1601.
const TICKS_BEFORE_1970: i64 = 116_444_736_000_000_000;
const DIRECTORY_MODE: u32 = 0o755;

/// Windows has one permission bit, read-only. A listing gives no change time, so the creation time stands in for the
/// inode and the write time for both times.
pub fn stat(metadata: &Metadata) -> Stat {
    let modified = faults::clock((metadata.last_write_time() as i64 - TICKS_BEFORE_1970).saturating_mul(100));
    let file_mode = if metadata.permissions().readonly() { 0o444 } else { 0o644 };
    Stat {
        stamp: Stamp { size: metadata.len(), modified, changed: modified, inode: identity(metadata) },
        mode: if metadata.is_dir() { DIRECTORY_MODE } else { file_mode },
        links: 1,
        device: 0,
    }
}

/// Tells a file from another that later takes its name.
pub fn identity(metadata: &Metadata) -> u64 {
    metadata.creation_time()
}

pub fn directory_mode(_metadata: &cap_std::fs::Metadata) -> u32 {
    DIRECTORY_MODE
}

pub fn path_to_bytes(path: &Path) -> Vec<u8> {
    path.as_os_str().as_encoded_bytes().replace("\\", "/")
}

pub fn open_to_read(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(path)
}

/// The user's local application data is private by inheritance.
pub fn create_private_directory(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn open_private(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// NTFS journals renames, and a directory cannot be opened for flushing.
pub fn sync_directory(_directory: &Path) -> io::Result<()> {
    Ok(())
}

pub fn create_new(directory: &Dir, name: &Path) -> io::Result<File> {
    Ok(directory.open_with(name, cap_std::fs::OpenOptions::new().write(true).create_new(true))?.into_std())
}

pub fn finish_file(file: &File, mode: u32, _directory: &Dir, _replaces: &Path) -> io::Result<()> {
    let mut permissions = file.metadata()?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    file.set_permissions(permissions)
}

pub fn create_directory(parent: &Dir, name: &Path, _mode: u32) -> io::Result<()> {
    parent.create_dir(name)
}

pub fn set_directory_mode(_parent: &Dir, _name: &Path, _mode: u32) -> io::Result<()> {
    Ok(())
}

pub fn create_link(directory: &Dir, target: &Path, name: &Path) -> io::Result<()> {
    let created = if directory.is_dir(target) {
        directory.symlink_dir(target, name)
    } else {
        directory.symlink_file(target, name)
    };
    created.map_err(|error| match error.raw_os_error() {
        Some(ERROR_PRIVILEGE_NOT_HELD) => io::Error::other("Windows allows symbolic links only in Developer Mode"),
        _ => error,
    })
}

/// Runs a rename over, or a removal of, the file `name`. Windows refuses both while the file is read-only, and while an
/// indexer or a virus scanner has it open for a moment.
pub fn displace(directory: &Dir, name: &Path, act: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let file = directory.symlink_metadata(name).ok().filter(cap_std::fs::Metadata::is_file);
    let read_only = file.map(|metadata| metadata.permissions()).filter(cap_std::fs::Permissions::readonly);
    if let Some(mut writable) = read_only.clone() {
        writable.set_readonly(false);
        directory.set_permissions(name, writable)?;
    }
    let in_use = |error: &io::Error| {
        error.kind() == io::ErrorKind::PermissionDenied || error.raw_os_error() == Some(ERROR_SHARING_VIOLATION)
    };
    let mut outcome = act();
    for pause in [10, 50, 200] {
        if outcome.as_ref().is_err_and(in_use) {
            std::thread::sleep(Duration::from_millis(pause));
            outcome = act();
        }
    }
    if let (Err(_), Some(permissions)) = (&outcome, read_only) {
        directory.set_permissions(name, permissions)?;
    }
    outcome
}
