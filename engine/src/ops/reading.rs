//! The reads of history that also depend on which restores are alive. None of them waits for a capture.

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use crate::history::drift::{Drift, drift_since};
use crate::history::timeline::{Timeline, outline_of, versions_of, with_turns};
use crate::model::author::FileVersion;
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::model::session::Running;
use crate::ops::workspace::Workspace;

/// `parent` links a fork that the store has not been told of yet.
pub fn read_timeline(
    workspace: &Workspace,
    session: &str,
    parent: Option<&str>,
    whole_workspace: bool,
) -> Result<Timeline> {
    with_turns(&workspace.store, read_outline(workspace, session, parent, whole_workspace)?)
}

/// The timeline without its turns and without counts, so that no tree is read.
pub fn read_outline(
    workspace: &Workspace,
    session: &str,
    parent: Option<&str>,
    whole_workspace: bool,
) -> Result<Timeline> {
    let sessions = workspace.store.read(|db| db.sessions_in_view(session, parent, whole_workspace))?;
    let outline = outline_of(&workspace.store, session, sessions)?;
    Ok(Timeline { workspace: workspace.root.display().to_string(), unfinished: workspace.unfinished()?, ..outline })
}

/// Changes whenever any process changes this workspace's points or restores.
pub fn read_revision(workspace: &Workspace) -> Result<String> {
    let written = workspace.store.read(|db| db.revision())?;
    // A restore becomes unfinished by dying, which writes nothing.
    Ok([written].into_iter().chain(workspace.unfinished()?.map(|restore| restore.id)).join("-"))
}

/// All that tells an open timeline to read again.
#[derive(PartialEq, Serialize, TS)]
#[ts(rename = "StorePulse")]
pub struct Pulse {
    pub revision: String,
    pub running: Vec<Running>,
}

pub fn read_pulse(workspace: &Workspace) -> Result<Pulse> {
    Ok(Pulse { revision: read_revision(workspace)?, running: workspace.leases.running()? })
}

pub fn read_drift(
    workspace: &Workspace,
    session: &str,
    parent: Option<&str>,
    last_turn: Option<&str>,
) -> Result<Drift> {
    let unfinished = workspace.unfinished()?;
    let drift = last_turn.map(|turn| drift_since(&workspace.store, session, parent, turn)).transpose()?;
    Ok(Drift { unfinished, ..drift.unwrap_or_default() })
}

pub fn read_file_history(workspace: &Workspace, session: &str, path: &TreePath) -> Result<Vec<FileVersion>> {
    versions_of(&workspace.store, session, &workspace.normalise(path))
}
