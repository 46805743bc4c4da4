//! The history of one file through all of the folder's conversations, by change and by line.

use crate::disk::scan::Scan;
use crate::history::blame::{Blame, blame};
use crate::history::changes::History;
use crate::history::moves::Moves;
use crate::history::trace::{TracedVersion, last_path, trace};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::path::TreePath;
use crate::model::state::Reason;
use crate::ops::workspace::Workspace;

pub fn trace_file(workspace: &Workspace, path: &TreePath, control: &Control) -> Result<Vec<TracedVersion>> {
    trace(&workspace.store, &workspace.leases.running()?, &workspace.normalise(path), control)
}

/// Says who wrote each line of a file, as it is at the point `at`, or else now. The file is the one that was at `path` at
/// the point `since`, or else the last that was there, wherever it has moved.
pub fn blame_file(
    workspace: &Workspace,
    session: &str,
    path: &TreePath,
    (since, at): (Option<&str>, Option<&str>),
    control: &Control,
) -> Result<Blame> {
    let (store, path) = (&workspace.store, workspace.normalise(path));
    let since = since.map(|id| workspace.point(id)).transpose()?;
    let point = at.map(|id| workspace.point(id)).transpose()?;
    let tree = match &point {
        Some(point) => point.tree,
        None => {
            let mut named = store.read(|db| db.declared_paths(&db.family(session, None)?))?;
            named.insert(path.clone());
            // The lock ends with the scan, since comparing versions takes a while and must hold up no capture.
            workspace.lock(control)?.scan(&Scan { named, ..Scan::default() })?.tree
        }
    };
    let state_of = |path: &TreePath| {
        store.state(tree, path)?.map_err(|reason| match reason {
            Reason::Excluded | Reason::Purged => Error::LinesKeptOut { path: path.into() },
            _ => Error::LinesUnprotected { path: path.into() },
        })
    };
    state_of(&path)?;

    let history = History::of_folder(store, &workspace.leases.running()?)?.cancelled_by(control);
    let until = point.as_ref().map(|point| point.seq);
    let mut changes = history.changes(0, until, point.is_none().then_some(tree))?;
    history.add_silent_returns(&mut changes, until)?;
    history.remember();
    let moves = Moves::new(store, &changes, control)?;
    let path = last_path(&changes, &moves, &path, since.map(|point| point.seq))?;
    blame(store, (&history, &changes, &moves), path, state_of(path)?, control)
}
