use std::fs::{DirEntry, File, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use crate::disk::platform::{Opener, Stamp, Stat, cloud_only, literal, lstat};
use crate::model::state::Owner;
use crate::store::faults;

pub(super) const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;
const FILE_ATTRIBUTE_REPARSE_POINT: u32 = 0x400;
const FILE_ATTRIBUTE_RECALL_ON_OPEN: u32 = 0x0004_0000;
const FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS: u32 = 0x0040_0000;
const FILE_SHARE_READ_AND_DELETE: u32 = 0x1 | 0x4;
pub(super) const ERROR_SHARING_VIOLATION: i32 = 32;
/// File times count 100 ns ticks from 1601.
const TICKS_BEFORE_1970: i64 = 116_444_736_000_000_000;
const DIRECTORY_MODE: u32 = 0o755;

/// Windows has one permission bit, read-only. `Metadata` gives no change time, so the creation time stands in for the
/// inode and the write time for both times.
pub fn stat(metadata: &Metadata) -> Stat {
    let modified = faults::clock((metadata.last_write_time() as i64 - TICKS_BEFORE_1970).saturating_mul(100));
    let file_mode = if metadata.permissions().readonly() { 0o444 } else { 0o644 };
    let created = (!faults::hides_creation_times()).then(|| metadata.creation_time());
    Stat {
        stamp: Stamp { size: metadata.len(), modified, changed: modified, inode: created.unwrap_or(0) },
        mode: if metadata.is_dir() { DIRECTORY_MODE } else { file_mode },
        links: 1,
        device: 0,
        owner: Owner::default(),
        born: created.and_then(|_| super::born(metadata)),
    }
}

/// The real counterpart of an inode, which costs an open. Directories that were made in one tick share a creation time.
pub fn file_number(path: &Path) -> io::Result<u64> {
    Ok(winapi_util::file::information(winapi_util::Handle::from_path_any(path)?)?.file_index())
}

/// Asks the file itself: NTFS leaves the size and time in a listing out of date while the file is open for writing.
pub fn entry_metadata(entry: &DirEntry) -> io::Result<Metadata> {
    // Only a listing shows that opening a placeholder would download it.
    entry.metadata().ok().filter(is_cloud_only).map_or_else(|| lstat(&entry.path()), Ok)
}

/// Whether only a placeholder is here, so that to read or list it would download it.
pub fn is_cloud_only(metadata: &Metadata) -> bool {
    metadata.file_attributes() & (FILE_ATTRIBUTE_RECALL_ON_OPEN | FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS) != 0
}

/// Opens a file without following a link or downloading anything.
pub fn open_to_read(path: &Path) -> io::Result<File> {
    let path = literal(path);
    let file = File::options().read(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(&path)?;
    let metadata = file.metadata()?;
    if is_cloud_only(&metadata) {
        return Err(cloud_only());
    }
    // A downloaded or deduplicated file is a reparse point too, and gives its bytes only to an ordinary open.
    let is_filtered = metadata.file_attributes() & FILE_ATTRIBUTE_REPARSE_POINT != 0 && !metadata.is_symlink();
    if is_filtered { File::open(&path) } else { Ok(file) }
}

pub fn is_bound_by_permissions() -> bool {
    true
}

/// An open that allows no writer fails while there is one. Windows does not say who that is.
pub fn locker(file: usize, path: &Path) -> Option<Opener> {
    let refused = File::options().read(true).share_mode(FILE_SHARE_READ_AND_DELETE).open(literal(path)).err()?;
    (refused.raw_os_error() == Some(ERROR_SHARING_VIOLATION)).then_some(Opener { file, writes: true, program: None })
}

/// A time that no file made or changed from now on can be older than. File times come from a coarse clock.
pub fn file_clock() -> i64 {
    faults::clock(jiff::Timestamp::now().as_nanosecond() as i64 - 20_000_000)
}
