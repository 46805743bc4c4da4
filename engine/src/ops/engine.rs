use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::model::error::{Error, Result};
use crate::ops::workspace::Workspace;

#[derive(Clone, Debug)]
pub struct Settings {
    pub data_dir: PathBuf,
    /// Larger files are unprotected.
    pub max_file_bytes: u64,
    /// Past this many entries, a workspace gets reduced coverage.
    pub max_entries: u64,
    /// Captures stop when the store's disk has less free.
    pub min_free_bytes: u64,
    /// What `Workspace::evict` keeps each workspace's store within.
    pub max_store_bytes: Option<u64>,
    /// The caller's own directories, which are never captured.
    pub own_data: Vec<PathBuf>,
    /// Watch for changes between captures. It pays only in a process that stays.
    pub watch: bool,
}

impl Settings {
    pub const MAX_FILE_BYTES: u64 = 256 << 20;
    pub const MAX_ENTRIES: u64 = 500_000;
    pub const MIN_FREE_BYTES: u64 = 1 << 30;

    pub fn new(data_dir: impl Into<PathBuf>) -> Self {
        Self {
            data_dir: data_dir.into(),
            max_file_bytes: Self::MAX_FILE_BYTES,
            max_entries: Self::MAX_ENTRIES,
            min_free_bytes: Self::MIN_FREE_BYTES,
            max_store_bytes: None,
            own_data: vec![],
            watch: false,
        }
    }

    /// `None` when the user has no home directory.
    pub fn default_data_dir() -> Option<PathBuf> {
        Some(directories::BaseDirs::new()?.data_local_dir().join("dsh-filesnap-timeline"))
    }
}

/// Opens workspaces, and keeps them open while they are in use.
pub struct Engine {
    settings: Settings,
    open: Mutex<HashMap<PathBuf, (Arc<Workspace>, Instant)>>,
}

impl Engine {
    pub fn new(settings: Settings) -> Self {
        Self { settings, open: Mutex::default() }
    }

    /// Creates the workspace's store if it has none.
    pub fn workspace(&self, directory: &Path) -> Result<Arc<Workspace>> {
        let refuse = |cause: String| Error::BadWorkspace { path: directory.to_owned(), cause };
        let root = dunce::canonicalize(directory).map_err(|error| refuse(error.to_string()))?;
        if !root.is_dir() {
            return Err(refuse("it is not a directory".into()));
        }
        let mut open = self.open.lock();
        let workspace = match open.remove(&root).filter(|(workspace, _)| workspace.store.is_current()) {
            Some((workspace, _)) => workspace,
            None => Arc::new(Workspace::open(root.clone(), self.settings.clone())?),
        };
        open.insert(root, (workspace.clone(), Instant::now()));
        Ok(workspace)
    }

    /// For a process that is about to end. Closing a store moves its log into the database, which costs more than a small
    /// capture does, so a short log is left for the next process, as a kill would leave it.
    pub fn leave(self) {
        let workspaces = self.open.into_inner().into_values();
        workspaces.filter(|(workspace, _)| workspace.store.has_short_log()).for_each(std::mem::forget);
    }

    /// Gives up the watches, caches and connections of workspaces that nothing has used for this long.
    pub fn close_idle(&self, idle: Duration) {
        self.open.lock().retain(|_, (workspace, used)| used.elapsed() < idle || Arc::strong_count(workspace) > 1);
    }
}
