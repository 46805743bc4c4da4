//! Puts files and directories on the disk itself, so that a power cut leaves them as they are.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind};

use parking_lot::Mutex;

use crate::disk::platform::stat;

/// Up to this many files are synced one by one, because syncing a volume also waits for other programs' writes.
const MAX_SINGLE_SYNCS: usize = 64;

/// A set of files and directories that are durable once `finish` has returned.
pub struct Flush {
    by_volume: bool,
    /// One open file on each device that `finish` has to sync.
    volumes: Mutex<HashMap<u64, File>>,
}

impl Flush {
    /// Makes a flush for about `count` files or directories.
    pub fn of(count: usize) -> Self {
        Self { by_volume: cfg!(target_os = "linux") && count > MAX_SINGLE_SYNCS, volumes: Mutex::default() }
    }

    /// On Windows the file must be open for writing.
    pub fn add(&self, file: File) -> io::Result<()> {
        if !self.by_volume {
            where_supported(sync_file(&file))?;
        }
        if self.by_volume || cfg!(target_os = "macos") {
            let device = stat(&file.metadata()?).device;
            self.volumes.lock().entry(device).or_insert(file);
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        self.volumes.into_inner().values().try_for_each(|file| where_supported(sync_volume(file)))
    }
}

/// On macOS this reaches only the drive's cache. Emptying the cache is slow, so `sync_volume` does it once for all
/// files.
#[cfg(unix)]
fn sync_file(file: &File) -> io::Result<()> {
    Ok(rustix::fs::fsync(file)?)
}

#[cfg(windows)]
fn sync_file(file: &File) -> io::Result<()> {
    file.sync_all()
}

#[cfg(target_os = "linux")]
fn sync_volume(file: &File) -> io::Result<()> {
    Ok(rustix::fs::syncfs(file)?)
}

#[cfg(not(target_os = "linux"))]
fn sync_volume(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// Some shares and FUSE mounts cannot sync, or not a directory. Nothing more can be done for their files.
fn where_supported(synced: io::Result<()>) -> io::Result<()> {
    let Err(error) = &synced else { return synced };
    #[cfg(unix)]
    if let Some(rustix::io::Errno::NOTSUP | rustix::io::Errno::NOTTY | rustix::io::Errno::BADF) =
        rustix::io::Errno::from_io_error(error)
    {
        return Ok(());
    }
    if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput) { Ok(()) } else { synced }
}
