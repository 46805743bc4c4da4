//! Keeps workspaces open between requests.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::model::error::{Error, Result};
use crate::model::settings::Settings;
use crate::ops::workspace::Workspace;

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
