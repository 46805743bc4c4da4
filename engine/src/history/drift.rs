use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::history::compare::{ChangeKind, parents_of};
use crate::history::{FileVersion, History};
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::model::state::is_bare_directory;
use crate::ops::workspace::Workspace;
use crate::store::restores::Restore;

/// How the files differ from what a session last saw, through restores or the turns of related sessions.
#[skip_serializing_none]
#[derive(Default, Serialize)]
pub struct Drift {
    pub paths: Vec<DriftedPath>,
    pub restores: Vec<Restore>,
    pub unfinished: Option<Restore>,
}

#[derive(Serialize)]
pub struct DriftedPath {
    #[serde(flatten)]
    pub path: TreePath,
    pub change: ChangeKind,
}

impl Workspace {
    /// `last_turn` is the latest turn that the session sees. This reads only the store, so it delays no turn.
    pub fn drift(&self, session: &str, parent: Option<&str>, last_turn: Option<&str>) -> Result<Drift> {
        let mut drift = Drift { unfinished: self.unfinished()?, ..Drift::default() };
        let Some(last_turn) = last_turn else { return Ok(drift) };
        let (family, seen) = self.store.read(|db| {
            let own_latest = || db.latest_point("session = ? AND turn NOT NULL", [session]);
            let seen = db.latest_point("turn = ?", [last_turn])?.map_or_else(own_latest, |point| Ok(Some(point)))?;
            Ok((db.family(session, parent)?, seen))
        })?;
        let Some(seen) = seen else { return Ok(drift) };

        let is_news = |version: &FileVersion| match version.author.agent() {
            Some((by, turn)) => by != session && turn != Some(last_turn),
            None => version.restored,
        };
        let changes = History::load(&self.store, family, seen.seq)?.changes(seen.seq, None, None)?;
        let drifted = changes.0.iter().filter_map(|(path, versions)| {
            let (before, after) = (&versions.iter().find(|version| is_news(version))?.before, &versions.last()?.after);
            (before != after && versions[0].before != *after).then_some((path, &versions[0].before, after))
        });
        let parents = parents_of(drifted.clone().map(|(path, ..)| path));
        drift.paths = drifted
            .filter(|(path, before, after)| !(is_bare_directory(before, after) && parents.contains(path)))
            .map(|(path, before, after)| DriftedPath { path: path.clone(), change: ChangeKind::between(before, after) })
            .collect();
        drift.restores =
            self.store.read(|db| db.restores("rescue IN (SELECT id FROM points WHERE seq > ?)", [seen.seq]))?;
        Ok(drift)
    }
}
