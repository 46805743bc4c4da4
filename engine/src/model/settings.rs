//! The limits and places that a caller chooses.

use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Settings {
    pub data_dir: PathBuf,
    /// Larger files are unprotected.
    pub max_file_bytes: u64,
    /// Past this many entries, a workspace gets reduced coverage.
    pub max_entries: u64,
    /// Captures stop when the store's disk has less free.
    pub min_free_bytes: u64,
    /// What `evict` keeps each workspace's store within.
    pub max_store_bytes: Option<u64>,
    /// `evict` removes the turns that are older than this.
    pub max_age_days: Option<u32>,
    /// The budget for the copy of the Git repository that points hold. 0 holds none.
    pub max_repository_bytes: u64,
    /// The caller's own directories, which are never captured.
    pub own_data: Vec<PathBuf>,
    /// Watch for changes between captures. It pays only in a process that stays.
    pub watch: bool,
}

impl Settings {
    /// With the default limits, and no watcher.
    pub fn new(data_dir: impl Into<PathBuf>) -> Self {
        Self {
            data_dir: data_dir.into(),
            max_file_bytes: 256 << 20,
            max_entries: 500_000,
            min_free_bytes: 1 << 30,
            max_store_bytes: None,
            max_age_days: None,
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
