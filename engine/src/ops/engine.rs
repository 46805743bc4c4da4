//! Finds workspaces, and keeps them open between requests.

pub mod relink;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::model::error::Result;
use crate::model::session::Lineage;
use crate::model::settings::Settings;
use crate::ops::root::{Home, Homes, first_home, resolved};
use crate::ops::workspace::Workspace;

type Open = HashMap<Home, (Arc<Workspace>, Instant)>;

/// Opens workspaces, and keeps them open while they are in use.
#[derive(Clone)]
pub struct Engine {
    settings: Settings,
    /// The conversation that asks, if one does.
    asker: Option<Lineage>,
    /// Opening and closing a store wait for its repair, so neither may happen under this lock.
    open: Arc<Mutex<Open>>,
}

impl Engine {
    /// Touches nothing until a workspace is opened.
    pub fn new(settings: Settings) -> Self {
        Self { settings, asker: None, open: Arc::default() }
    }

    /// The same engine, for which a directory means the conversation's own folder, wherever that is now.
    pub fn for_conversation(&self, session: Option<&str>, parent: Option<&str>) -> Self {
        let lineage =
            |session: &str| Lineage { session: session.into(), parent: parent.map(Into::into), turns: vec![] };
        Self { asker: session.map(lineage), ..self.clone() }
    }

    /// Creates the workspace's store if it has none.
    pub fn workspace(&self, directory: &Path) -> Result<Arc<Workspace>> {
        let root = resolved(directory);
        if let Some(home) = first_home(self.data_dir(), &root) {
            let workspace = self.open(home)?;
            // A store that cannot say is damaged, and the conversation has to hear of that.
            if self.asker.is_none() || self.holds_asker(&workspace).unwrap_or(true) {
                return Ok(workspace);
            }
        }
        let homes = Homes::read(self.data_dir());
        let candidates = self.asker.iter().flat_map(|_| homes.once_at(&root));
        let mut candidates = candidates.filter_map(|home| self.open(home).ok());
        match candidates.find(|workspace| self.holds_asker(workspace).unwrap_or(false)) {
            Some(workspace) => Ok(workspace),
            None => self.open(homes.at(directory)?),
        }
    }

    fn holds_asker(&self, workspace: &Workspace) -> Result<bool> {
        let Some(Lineage { session, parent, .. }) = &self.asker else { return Ok(false) };
        workspace.store.read(|db| Ok(db.first_seq(&db.family(session, parent.as_deref())?)?.is_some()))
    }

    pub(crate) fn open(&self, home: Home) -> Result<Arc<Workspace>> {
        let known = self.open.lock().get_mut(&home).map(|(workspace, used)| {
            *used = Instant::now();
            workspace.clone()
        });
        if let Some(workspace) = known.as_ref().filter(|workspace| workspace.is_current()) {
            return Ok(workspace.clone());
        }
        let fresh = Arc::new(Workspace::open(home.clone(), self.settings.clone())?);
        // `known` and `fresh` outlive the guard, so the one that is not kept is closed outside the lock.
        let mut open = self.open.lock();
        let (kept, _) = open.entry(home).or_insert_with(|| (fresh.clone(), Instant::now()));
        if known.as_ref().is_some_and(|stale| Arc::ptr_eq(stale, kept)) {
            *kept = fresh.clone();
        }
        Ok(kept.clone())
    }

    pub fn data_dir(&self) -> &Path {
        &self.settings.data_dir
    }

    /// Lets go of the store in this directory.
    pub fn close(&self, store: &Path) {
        drop(self.take_out(|workspace, _| workspace.store.directory.file_name() == store.file_name()));
    }

    /// Call this when the process is about to end. Closing a store moves its log into the database, which costs more
    /// than a small capture. So a short log is left for the next process, as a kill would leave it.
    pub fn leave(self) {
        self.take_out(|workspace, _| workspace.store.has_short_log()).into_iter().for_each(std::mem::forget);
    }

    /// The workspaces that nothing has used for this long. Dropping them gives up their watches, caches and connections.
    pub fn take_idle(&self, idle: Duration) -> Vec<Arc<Workspace>> {
        self.take_out(|workspace, used| used.elapsed() >= idle && Arc::strong_count(workspace) == 1)
    }

    fn take_out(&self, is_taken: impl Fn(&Arc<Workspace>, Instant) -> bool) -> Vec<Arc<Workspace>> {
        let mut open = self.open.lock();
        let taken = open.extract_if(|_, (workspace, used)| is_taken(workspace, *used));
        taken.map(|(_, (workspace, _))| workspace).collect()
    }
}
