//! What a session has to be told, because the files are no longer as it left them.

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::history::changes::History;
use crate::model::author::FileVersion;
use crate::model::change::ChangeKind;
use crate::model::error::{Error, Result};
use crate::model::path::{TreePath, parents_of};
use crate::model::restore::Restore;
use crate::model::state::is_bare_directory;
use crate::store::Store;

/// How the files differ from what a session last saw, through restores or the turns of related sessions.
#[skip_serializing_none]
#[derive(Default, Serialize, TS)]
#[ts(optional_fields)]
pub struct Drift {
    /// The paths that differ, and how.
    pub paths: Vec<DriftedPath>,
    /// The restores made since.
    pub restores: Vec<Restore>,
    /// A restore that may have left the files in a mix of two states.
    pub unfinished: Option<Restore>,
}

#[derive(Serialize, TS)]
pub struct DriftedPath {
    #[serde(flatten)]
    pub path: TreePath,
    pub change: ChangeKind,
}

/// `last_turn` is the latest turn that the session sees. Only the workspace can fill in `unfinished`.
pub fn drift_since(store: &Store, session: &str, parent: Option<&str>, last_turn: &str) -> Result<Drift> {
    let mut drift = Drift::default();
    let (family, seen) = store.read(|db| {
        let own_latest = || Ok::<_, Error>(db.turn_points_after(session, 0)?.pop());
        let seen = db.points_of_turn(last_turn)?.pop().map_or_else(own_latest, |point| Ok(Some(point)))?;
        Ok((db.family(session, parent)?, seen))
    })?;
    let Some(seen) = seen else { return Ok(drift) };

    let is_news = |version: &FileVersion| match version.author.agent() {
        Some((by, turn)) => by != session && turn != Some(last_turn),
        None => version.restored,
    };
    let changes = History::load(store, family, seen.seq, &[])?.changes(seen.seq, None, None)?;
    let drifted = changes.0.iter().filter_map(|(path, versions)| {
        let (before, after) = (&versions.iter().find(|version| is_news(version))?.before, &versions.last()?.after);
        (before != after && versions[0].before != *after).then_some((path, &versions[0].before, after))
    });
    let parents = parents_of(drifted.clone().map(|(path, ..)| path));
    drift.paths = drifted
        .filter(|(path, before, after)| !(is_bare_directory(before, after) && parents.contains(path)))
        .map(|(path, before, after)| DriftedPath { path: path.clone(), change: ChangeKind::between(before, after) })
        .collect();
    drift.restores = store.read(|db| db.restores_from(seen.seq + 1))?;
    Ok(drift)
}
