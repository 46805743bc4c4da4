//! What the store holds, and what a capture would cover.

use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::state::Unprotected;
use crate::ops::maintenance::reach::Reach;
use crate::ops::maintenance::remove::read_roots;
use crate::ops::workspace::Workspace;
use crate::store::files::directory_bytes;
use crate::store::location::all_stores;

/// The state of a workspace and its store.
#[derive(Debug, Serialize, TS)]
pub struct Status {
    /// What the store holds.
    pub usage: Usage,
    /// What a capture would cover.
    pub coverage: Coverage,
}

/// `disk_bytes` is the sessions' `bytes` plus `shared_bytes` plus `other_bytes`.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// For display, like `workspace`.
    pub data_dir: String,
    /// The workspace's path.
    pub workspace: String,
    /// The size of this workspace's store.
    pub disk_bytes: u64,
    /// Stored bytes that several sessions use.
    pub shared_bytes: u64,
    /// Indexes, previews, the write-ahead log and free pages.
    pub other_bytes: u64,
    /// What a plain copy of every point would take.
    pub logical_bytes: u64,
    /// How many there are in all.
    pub points: usize,
    /// Each session that has points, the most recent last.
    pub sessions: Vec<SessionUsage>,
    /// Every workspace in the data directory, this one included.
    pub workspaces: Vec<WorkspaceUsage>,
}

/// What one session takes.
#[skip_serializing_none]
#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct SessionUsage {
    /// Its id.
    pub session: String,
    /// The session that it was forked from.
    pub parent: Option<String>,
    /// How many it has made.
    pub points: usize,
    /// Stored bytes that no other session's points use.
    pub bytes: u64,
    /// Of its latest point.
    pub at: i64,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceUsage {
    pub path: String,
    pub disk_bytes: u64,
}

/// What a capture would cover right now.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// How many files it would hold.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// The workspace is too large for full coverage.
    pub reduced: bool,
    /// Those that the user would not expect come first.
    pub unprotected: Vec<Unprotected>,
    /// How many there are, if the list was cut.
    pub unprotected_count: usize,
    /// How changes are found.
    pub watch: Watching,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct Watching {
    pub watching: bool,
    /// Why every capture walks the workspace.
    pub reason: Option<String>,
}

/// Looks at the workspace afresh, with the paths that `session` has declared, and stores nothing.
#[tracing::instrument(skip_all)]
pub fn read_status(workspace: &Workspace, session: Option<&str>, control: &Control) -> Result<Status> {
    let named = workspace.store.read(|db| db.declared_paths(&db.family(session.unwrap_or_default(), None)?))?;
    let mut survey = workspace.lock(control)?.survey(named)?;
    survey.unprotected.sort_by(|left, right| (left.reason, &left.path).cmp(&(right.reason, &right.path)));
    let coverage = Coverage {
        files: survey.files,
        bytes: survey.bytes,
        reduced: survey.reduced,
        unprotected_count: survey.unprotected.len(),
        unprotected: survey.unprotected,
        watch: Watching { watching: survey.unwatched.is_none(), reason: survey.unwatched },
    };
    Ok(Status { usage: read_usage(workspace, control)?, coverage })
}

fn read_usage(workspace: &Workspace, control: &Control) -> Result<Usage> {
    let roots = read_roots(workspace)?;
    // An object that two sessions reach has no one owner.
    let mut reach = Reach::<Option<&str>>::new(&workspace.store, control, |_, _| None);
    roots.points.iter().try_for_each(|point| reach.point(point, Some(&point.place.session)))?;
    roots.edits.iter().try_for_each(|edit| reach.edit(edit, Some(&edit.session)))?;
    let owned = workspace
        .store
        .read(|db| db.inventory())?
        .into_iter()
        .filter_map(|(hash, bytes)| Some((*reach.owners.get(&hash)?, bytes)));
    let owned = owned.into_grouping_map().sum();

    let mut parents = workspace.store.read(|db| db.parents())?;
    let by_session = roots.points.iter().into_group_map_by(|point| point.place.session.as_str());
    let sessions = by_session.into_iter().map(|(session, points)| SessionUsage {
        session: session.into(),
        parent: parents.remove(session).flatten(),
        points: points.len(),
        bytes: owned.get(&Some(session)).copied().unwrap_or(0),
        at: points[points.len() - 1].at,
    });
    let sessions: Vec<_> = sessions.sorted_by_key(|usage| (usage.at, usage.session.clone())).collect();

    let workspaces = all_stores(&workspace.settings.data_dir)
        .map(|(path, store)| WorkspaceUsage { path, disk_bytes: directory_bytes(&store) });
    let (disk_bytes, shared_bytes) = (workspace.store.disk_bytes(), owned.get(&None).copied().unwrap_or(0));
    Ok(Usage {
        data_dir: workspace.settings.data_dir.display().to_string(),
        workspace: workspace.root.display().to_string(),
        other_bytes: disk_bytes.saturating_sub(shared_bytes + sessions.iter().map(|usage| usage.bytes).sum::<u64>()),
        logical_bytes: roots.points.iter().map(|point| point.bytes).sum(),
        points: roots.points.len(),
        workspaces: workspaces.sorted_by_key(|usage| std::cmp::Reverse(usage.disk_bytes)).collect(),
        disk_bytes,
        shared_bytes,
        sessions,
    })
}
