use std::fs::{DirEntry, File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use rustix::fs::OFlags;
use rustix::process::{Flock, FlockType, fcntl_getlk};
use rustix::time::{ClockId, clock_gettime};

use crate::disk::platform::{Opener, Stamp, Stat, cloud_only};
use crate::model::state::Owner;
use crate::store::faults;

pub(super) const PERMISSION_BITS: u32 = 0o7777;
/// Only systems that have cloud placeholders spend a look-up on checking for one.
pub(super) const HAS_CLOUD_FILES: bool = cfg!(any(target_os = "macos", feature = "faults"));
#[cfg(target_os = "macos")]
pub(super) const SF_DATALESS: u32 = 0x4000_0000;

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
        owner: Owner { user: metadata.uid(), group: metadata.gid() },
        born: super::born(metadata),
    }
}

pub fn file_number(path: &Path) -> io::Result<u64> {
    Ok(path.symlink_metadata()?.ino())
}

pub fn entry_metadata(entry: &DirEntry) -> io::Result<Metadata> {
    entry.metadata()
}

/// Whether only a placeholder is here, so that to read or list it would download it.
pub fn is_cloud_only(metadata: &Metadata) -> bool {
    #[cfg(target_os = "macos")]
    if std::os::macos::fs::MetadataExt::st_flags(metadata) & SF_DATALESS != 0 {
        return true;
    }
    faults::is_cloud_only(metadata.mode())
}

/// Opens a file without following a link, waiting on a pipe that has just taken its place, or downloading anything.
pub fn open_to_read(path: &Path) -> io::Result<File> {
    if HAS_CLOUD_FILES && is_cloud_only(&path.symlink_metadata()?) {
        return Err(cloud_only());
    }
    File::options().read(true).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32).open(path)
}

pub fn is_bound_by_permissions() -> bool {
    !rustix::process::geteuid().is_root()
}

/// The program that holds a lock on the file, as SQLite does while a database is in use. This also finds the programs of
/// other users and containers.
pub fn locker(file: usize, path: &Path) -> Option<Opener> {
    let lock = fcntl_getlk(open_to_read(path).ok()?, &Flock::from(FlockType::WriteLock)).ok()??;
    let program = lock.pid.map(|process| super::processes::describe(process.as_raw_nonzero().get()));
    Some(Opener { file, writes: true, program })
}

/// A time that no file made or changed from now on can be older than. File times come from a coarse clock.
pub fn file_clock() -> i64 {
    #[cfg(target_os = "linux")]
    let (clock, lag) = (ClockId::RealtimeCoarse, 0);
    #[cfg(not(target_os = "linux"))]
    let (clock, lag) = (ClockId::Realtime, 20_000_000);
    let now = clock_gettime(clock);
    faults::clock(now.tv_sec * 1_000_000_000 + now.tv_nsec - lag)
}
