//! Follows one file through its changes, wherever it has moved.

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::history::changes::{Changes, History};
use crate::history::moves::Moves;
use crate::model::author::FileVersion;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::store::Store;

/// One change to a file. A move is one change, from its state at the old path to its state at the new.
#[skip_serializing_none]
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TracedVersion {
    #[serde(flatten)]
    pub version: FileVersion,
    /// Where the file was after the change.
    pub path: TreePath,
    pub moved_from: Option<TreePath>,
    pub turn: Option<String>,
    pub step: Option<u32>,
}

/// The changes to the file that is at `path`, or that was there last, oldest first.
pub fn trace(
    store: &Store,
    history: &History,
    changes: &Changes,
    path: &TreePath,
    control: &Control,
) -> Result<Vec<TracedVersion>> {
    let moves = Moves::new(store, changes, control)?;
    let last_of = |path| changes.0.get_key_value(path).map(|(path, versions)| (path, versions.len() - 1));
    let mut next = last_of(path);
    while let Some(gone) = next.filter(|&half| moves.version(half).after.is_absent())
        && let Some(later) = moves.destination(gone)?.and_then(|(path, _)| last_of(path))
        && (!moves.version(later).after.is_absent() || moves.version(later).seq > moves.version(gone).seq)
    {
        next = Some(later);
    }

    let mut traced = Vec::new();
    while let Some(half) = next {
        let mut version = moves.version(half).clone();
        let source = moves.source(half)?;
        source.inspect(|&source| version.before = moves.version(source).before.clone());
        let (turn, step) = history.step_of(&version);
        traced.push(TracedVersion {
            version,
            path: half.0.clone(),
            moved_from: source.map(|(path, _)| path.clone()),
            turn,
            step,
        });
        let (path, index) = source.unwrap_or(half);
        next = index.checked_sub(1).map(|earlier| (path, earlier));
    }
    traced.reverse();
    Ok(traced)
}
