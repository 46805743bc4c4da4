//! Keeps workspaces open between requests.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::settings::Settings;
use crate::ops::maintenance::purge::{purge, purged_rules};
use crate::ops::root::{resolve_root, resolved};
use crate::ops::workspace::Workspace;
use crate::store::location::{forwarded_to, move_store, store_of};

/// Opens workspaces, and keeps them open while they are in use.
pub struct Engine {
    settings: Settings,
    pub max_repository_bytes: u64,
    open: Mutex<HashMap<PathBuf, (Arc<Workspace>, Instant)>>,
}

impl Engine {
    pub fn new(settings: Settings, max_repository_bytes: u64) -> Self {
        Self { settings, max_repository_bytes, open: Mutex::default() }
    }

    /// Creates the workspace's store if it has none.
    pub fn workspace(&self, directory: &Path) -> Result<Arc<Workspace>> {
        let mut open = self.open.lock();
        let root = resolve_root(&self.settings.data_dir, directory, |moved| drop(open.remove(moved)))?;
        let workspace = match open.remove(&root).filter(|(workspace, _)| workspace.store.is_current()) {
            Some((workspace, _)) => workspace,
            None => Arc::new(Workspace::open(root.clone(), self.settings.clone(), self.max_repository_bytes)?),
        };
        open.insert(root, (workspace.clone(), Instant::now()));
        Ok(workspace)
    }

    /// Gives the workspace the history of the folder that it was moved or copied from. Its own points come after.
    pub fn relink(&self, directory: &Path, from: &Path, control: &Control) -> Result<()> {
        let (here, from) = (self.workspace(directory)?, resolved(from));
        let data_dir = here.settings.data_dir.clone();
        if from == here.root || !store_of(&data_dir, &from).exists() {
            let is_done = forwarded_to(&data_dir, &from).as_ref() == Some(&here.root);
            let advice = "`status` lists the folders that have one";
            return if is_done {
                Ok(())
            } else {
                Err(Error::BadRequest(format!("{} is not another folder with a store; {advice}.", from.display())))
            };
        }
        let old = Workspace::open(from.clone(), self.settings.clone(), self.max_repository_bytes)?;
        let running = [old.leases.running()?, here.leases.running()?].concat();
        if !running.is_empty() {
            return Err(Error::Busy(running));
        }
        let (root, locks) = (here.root.clone(), (old.lock(control)?, here.lock(control)?));
        old.store.append(&here.store.directory)?;

        drop(locks);
        // What was purged from one history must not come back with the other.
        purged_rules(&old)?.iter().try_for_each(|rule| purge(&old, rule, false, control).map(drop))?;

        let mut open = self.open.lock();
        open.retain(|path, _| *path != root && *path != from);
        // Windows moves no directory with a file open in it.
        drop((old, here));
        let emptied = store_of(&data_dir, &root);
        std::fs::remove_dir_all(&emptied).at(&emptied)?;
        move_store(&data_dir, &from, &root)
    }

    pub fn data_dir(&self) -> &Path {
        &self.settings.data_dir
    }

    /// Lets go of the store in this directory.
    pub fn close(&self, store: &Path) {
        self.open.lock().retain(|_, (workspace, _)| workspace.store.directory.file_name() != store.file_name());
    }

    /// For a process that is about to end. Closing a store moves its log into the database, which costs more than a small
    /// capture does, so a short log is left for the next process, as a kill would leave it.
    pub fn leave(self) {
        let workspaces = self.open.into_inner().into_values();
        workspaces.filter(|(workspace, _)| workspace.store.has_short_log()).for_each(std::mem::forget);
    }

    /// Gives up the watches, caches and connections of workspaces that nothing has used for this long.
    pub fn close_idle(&self, idle: Duration) {
        // Opening a store can wait for a long repair, and the caller has requests to answer meanwhile.
        if let Some(mut open) = self.open.try_lock() {
            open.retain(|_, (workspace, used)| used.elapsed() < idle || Arc::strong_count(workspace) > 1);
        }
    }
}
