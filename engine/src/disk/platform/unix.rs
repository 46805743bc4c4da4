use std::fs::{DirEntry, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use cap_std::fs::{Dir, DirBuilderExt as _, MetadataExt as _, OpenOptionsExt as _, PermissionsExt as _};
use rustix::fs::{AtFlags, Gid, OFlags, Uid, chownat};
use rustix::process::{Flock, FlockType, fcntl_getlk};
use rustix::time::{ClockId, clock_gettime};

use crate::disk::platform::{Opener, Stamp, Stat};
use crate::model::state::{Owner, SET_ID_BITS};
use crate::store::faults;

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
        owner: Owner { user: metadata.uid(), group: metadata.gid() },
        born: super::born(metadata),
    }
}

pub fn entry_metadata(entry: &DirEntry) -> io::Result<Metadata> {
    entry.metadata()
}

pub fn directory_mode(metadata: &cap_std::fs::Metadata) -> u32 {
    metadata.mode() & PERMISSION_BITS
}

/// Neither follows a link nor waits on a pipe that has just taken the file's place.
pub fn open_to_read(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32).open(path)
}

/// Owner-only until it is complete, since the final mode may be stricter than the umask.
pub fn create_new(directory: &Dir, name: &Path) -> io::Result<File> {
    Ok(directory.open_with(name, cap_std::fs::OpenOptions::new().write(true).create_new(true).mode(0o600))?.into_std())
}

/// The owner for something new called `name`: the one that its point recorded, or else that of the file which it replaces,
/// or else its directory's. Only root may give a file away, so for anyone else it stays theirs, as after any atomic save.
fn owner_for(directory: &Dir, name: &Path, recorded: Option<Owner>) -> io::Result<Option<Owner>> {
    let owner = |metadata: cap_std::fs::Metadata| Owner { user: metadata.uid(), group: metadata.gid() };
    let replaced = directory.symlink_metadata(name).ok().filter(|metadata| metadata.is_file()).map(owner);
    let inherited = owner(directory.dir_metadata()?);
    Ok(recorded.or(replaced).or(Some(inherited).filter(|_| !is_bound_by_permissions())))
}

pub fn is_bound_by_permissions() -> bool {
    !rustix::process::geteuid().is_root()
}

/// Gives a new file its owner and its mode. It is never made to run as anyone but its recorded owner, and never as root
/// on a guess.
pub fn finish_file(
    file: &File,
    mode: u32,
    recorded: Option<Owner>,
    directory: &Dir,
    replaces: &Path,
) -> io::Result<()> {
    if let Some(Owner { user, group }) = owner_for(directory, replaces, recorded)? {
        let _ = fchown(file, Some(user), Some(group));
    }
    let may_run_as = |owner: Owner| recorded.map_or(owner.user != 0, |recorded| recorded == owner);
    let is_safe = mode & SET_ID_BITS == 0 || may_run_as(stat(&file.metadata()?).owner);
    file.set_permissions(Permissions::from_mode(if is_safe { mode } else { mode & !SET_ID_BITS }))
}

/// Gives a new link or directory its owner.
pub fn set_owner(directory: &Dir, name: &Path, recorded: Option<Owner>) -> io::Result<()> {
    if let Some(Owner { user, group }) = owner_for(directory, name, recorded)? {
        let _ =
            chownat(directory, name, Some(Uid::from_raw(user)), Some(Gid::from_raw(group)), AtFlags::SYMLINK_NOFOLLOW);
    }
    Ok(())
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
