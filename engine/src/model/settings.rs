//! The limits and places that a caller chooses.

use std::path::PathBuf;

/// Where an engine keeps its stores, and its limits.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Holds the store of every workspace.
    pub data_dir: PathBuf,
    /// Larger files are unprotected.
    pub max_file_bytes: u64,
    /// Past this many entries, a workspace gets reduced coverage.
    pub max_entries: u64,
    /// Captures stop when the store's disk has less free.
    pub min_free_bytes: u64,
    /// What `evict` keeps each workspace's store within.
    pub max_store_bytes: Option<u64>,
    /// The budget for the copy of the Git repository that points hold. 0 holds none.
    pub max_repository_bytes: u64,
    /// The caller's own directories, which are never captured.
    pub own_data: Vec<PathBuf>,
    /// Watch for changes between captures. It pays only in a process that stays.
    pub watch: bool,
}

impl Settings {
    /// The default for `max_file_bytes`.
    pub const MAX_FILE_BYTES: u64 = 256 << 20;
    /// The default for `max_entries`.
    pub const MAX_ENTRIES: u64 = 500_000;
    /// The default for `min_free_bytes`.
    pub const MIN_FREE_BYTES: u64 = 1 << 30;

    /// With the default limits, and no watcher.
    pub fn new(data_dir: impl Into<PathBuf>) -> Self {
        Self {
            data_dir: data_dir.into(),
            max_file_bytes: Self::MAX_FILE_BYTES,
            max_entries: Self::MAX_ENTRIES,
            min_free_bytes: Self::MIN_FREE_BYTES,
            max_store_bytes: None,
            max_repository_bytes: 512 << 20,
            own_data: vec![],
            watch: false,
        }
    }

    /// `None` when the user has no home directory.
    pub fn default_data_dir() -> Option<PathBuf> {
        Some(directories::BaseDirs::new()?.data_local_dir().join("dsh-filesnap-timeline"))
    }
}
