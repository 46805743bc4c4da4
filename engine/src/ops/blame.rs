//! The history of one file, by change and by line.

use crate::disk::scan::Scan;
use crate::history::blame::{Blame, blame};
use crate::history::changes::History;
use crate::history::trace::{TracedVersion, trace};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::Reason;
use crate::ops::workspace::Workspace;

pub fn trace_file(workspace: &Workspace, path: &TreePath, control: &Control) -> Result<Vec<TracedVersion>> {
    versions_until(workspace, &workspace.normalise(path), None, None, control)
}

/// Says who wrote each line of a file, as it is at the point `at`, or else now.
pub fn blame_file(
    workspace: &Workspace,
    session: &str,
    path: &TreePath,
    at: Option<&str>,
    control: &Control,
) -> Result<Blame> {
    let (store, path) = (&workspace.store, workspace.normalise(path));
    let (mut locked, point) = (None, at.map(|id| workspace.point(id)).transpose()?);
    let tree = match &point {
        Some(point) => point.tree,
        None => {
            let mut named = store.read(|db| db.declared_paths(&db.family(session, None)?))?;
            named.insert(path.clone());
            locked.insert(workspace.lock(control)?).scan(&Scan { named, ..Scan::default() })?.tree
        }
    };
    // Comparing every version takes a while, and must hold up no capture.
    drop(locked);
    let state = store.state(tree, &path)?.map_err(|reason| match reason {
        Reason::Excluded | Reason::Purged => Error::LinesKeptOut { path: (&path).into() },
        _ => Error::LinesUnprotected { path: (&path).into() },
    })?;
    let versions = versions_until(
        workspace,
        &path,
        point.as_ref().map(|point| point.seq),
        point.is_none().then_some(tree),
        control,
    )?;
    blame(store, &path, state, versions, control)
}

fn versions_until(
    workspace: &Workspace,
    path: &TreePath,
    until: Option<i64>,
    live: Option<Hash>,
    control: &Control,
) -> Result<Vec<TracedVersion>> {
    let store = &workspace.store;
    let history = History::of_folder(store, &workspace.leases.running()?)?.cancelled_by(control);
    let changes = history.changes(0, until, live)?;
    history.remember();
    trace(store, &history, &changes, path, control)
}
