use std::fs::{self, DirEntry, File, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use cap_std::fs::Dir;

use crate::disk::open_files::in_use;
use crate::disk::platform::{Opener, Stamp, Stat};
use crate::model::state::Owner;
use crate::store::faults;

const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;
const FILE_ATTRIBUTE_REPARSE_POINT: u32 = 0x400;
const FILE_SHARE_READ_AND_DELETE: u32 = 0x1 | 0x4;
const ERROR_SHARING_VIOLATION: i32 = 32;
const ERROR_PRIVILEGE_NOT_HELD: i32 = 1314;
/// File times count 100 ns ticks from 1601.
const TICKS_BEFORE_1970: i64 = 116_444_736_000_000_000;
const DIRECTORY_MODE: u32 = 0o755;

/// Windows has one permission bit, read-only. `Metadata` gives no change time, so the creation time stands in for the
/// inode and the write time for both times.
pub fn stat(metadata: &Metadata) -> Stat {
    let modified = faults::clock((metadata.last_write_time() as i64 - TICKS_BEFORE_1970).saturating_mul(100));
    let file_mode = if metadata.permissions().readonly() { 0o444 } else { 0o644 };
    Stat {
        stamp: Stamp { size: metadata.len(), modified, changed: modified, inode: metadata.creation_time() },
        mode: if metadata.is_dir() { DIRECTORY_MODE } else { file_mode },
        links: 1,
        device: 0,
        owner: Owner::default(),
        born: super::born(metadata),
    }
}

/// Asks the file itself: NTFS leaves the size and time in a listing out of date while the file is open for writing.
pub fn entry_metadata(entry: &DirEntry) -> io::Result<Metadata> {
    // Windows drops these from the end of a name, so the path would lead to another file or to none.
    if matches!(entry.file_name().as_encoded_bytes().last(), Some(b'.' | b' ')) {
        return Err(io::ErrorKind::InvalidFilename.into());
    }
    fs::symlink_metadata(entry.path())
}

pub fn directory_mode(_metadata: &cap_std::fs::Metadata) -> u32 {
    DIRECTORY_MODE
}

pub fn open_to_read(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(path)?;
    let metadata = file.metadata()?;
    // A cloud or deduplicated file is a reparse point too, and gives its bytes only to an ordinary open.
    let is_filtered = metadata.file_attributes() & FILE_ATTRIBUTE_REPARSE_POINT != 0 && !metadata.is_symlink();
    if is_filtered { File::open(path) } else { Ok(file) }
}

pub fn create_new(directory: &Dir, name: &Path) -> io::Result<File> {
    Ok(directory.open_with(name, cap_std::fs::OpenOptions::new().write(true).create_new(true))?.into_std())
}

pub fn is_bound_by_permissions() -> bool {
    true
}

/// A new file inherits its directory's access rules.
pub fn set_owner(_directory: &Dir, _name: &Path, _recorded: Option<Owner>) -> io::Result<()> {
    Ok(())
}

/// An open that allows no writer fails while there is one. Windows does not say who that is.
pub fn locker(file: usize, path: &Path) -> Option<Opener> {
    let refused = File::options().read(true).share_mode(FILE_SHARE_READ_AND_DELETE).open(path).err()?;
    (refused.raw_os_error() == Some(ERROR_SHARING_VIOLATION)).then_some(Opener { file, writes: true, program: None })
}

/// A time that no file made or changed from now on can be older than. File times come from a coarse clock.
pub fn file_clock() -> i64 {
    faults::clock(jiff::Timestamp::now().as_nanosecond() as i64 - 20_000_000)
}

pub fn finish_file(
    file: &File,
    mode: u32,
    _recorded: Option<Owner>,
    _directory: &Dir,
    _replaces: &Path,
) -> io::Result<()> {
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

/// Goes by path, since `Dir` refuses an absolute target and cannot tell what kind of thing `..` leads to.
pub fn create_link(directory: &Dir, target: &Path, name: &Path) -> io::Result<()> {
    let directory = winx::file::get_file_path(&directory.try_clone()?.into_std_file())?;
    // Windows does not follow a relative link that is spelled with `/`.
    let target = PathBuf::from(target.to_string_lossy().replace('/', "\\"));
    let link = directory.join(name);
    let created =
        if directory.join(&target).is_dir() { symlink_dir(&target, link) } else { symlink_file(&target, link) };
    created.map_err(|error| match error.raw_os_error() {
        Some(ERROR_PRIVILEGE_NOT_HELD) => io::Error::other("Windows allows symbolic links only in Developer Mode"),
        _ => error,
    })
}

/// Runs a rename over, or a removal of, the file `name`. Windows refuses both while the file is read-only, and while an
/// indexer or a virus scanner has it open for a moment.
pub fn displace(directory: &Dir, name: &Path, act: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let stamp = || directory.symlink_metadata(name).ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
    let checked = stamp();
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
            // Whoever had it open may have been writing bytes that no rescue holds.
            if stamp() != checked {
                break;
            }
            outcome = act();
        }
    }
    if let (Err(_), Some(permissions)) = (&outcome, read_only) {
        directory.set_permissions(name, permissions)?;
    }
    outcome
}
