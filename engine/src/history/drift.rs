//! What a session has to be told, because the files are no longer as it left them.

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::history::changes::History;
use crate::model::author::{Author, FileVersion};
use crate::model::change::ChangeKind;
use crate::model::error::{Error, Result};
use crate::model::path::{TreePath, parents_of};
use crate::model::restore::Restore;
use crate::model::session::Family;
use crate::model::state::is_bare_directory;
use crate::store::Store;

/// How the files differ from what a session last saw, through restores or the turns of related sessions.
#[skip_serializing_none]
#[derive(Default, Serialize, TS)]
#[ts(optional_fields)]
pub struct Drift {
    pub paths: Vec<DriftedPath>,
    pub restores: Vec<Restore>,
    /// A restore that may have left the files in a mix of two states.
    pub unfinished: Option<Restore>,
    pub taken: Option<Taken>,
}

/// Work of the session that an unrelated conversation's restore replaced.
#[derive(Serialize, TS)]
pub struct Taken {
    /// The session that the restore landed in.
    pub by: String,
    /// The restore's rescue, which holds the work.
    pub point: String,
    pub paths: Vec<TreePath>,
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
    let (family, seen, is_whole) = store.read(|db| {
        let own_latest = || Ok::<_, Error>(db.turn_points_after(session, 0)?.pop());
        let seen = db.points_of_turn_in(session, last_turn)?.pop().map_or_else(own_latest, |point| Ok(Some(point)))?;
        Ok((db.family(session, parent)?, seen, db.cut_of(session, last_turn)?.is_none()))
    })?;
    let Some(seen) = seen else { return Ok(drift) };
    // Only a relative or a restore makes news, and other conversations may have left a long history to read.
    if family.0.len() == 1 && store.read(|db| db.restores_from(seen.seq))?.is_empty() {
        return Ok(drift);
    }

    let is_news = |version: &FileVersion| match version.author.agent() {
        Some((by, turn)) => by != session && !(is_whole && turn == Some(last_turn)),
        None => version.restored,
    };
    let changes = History::load(store, family.clone(), seen.seq, &[])?.changes(seen.seq, None, None)?;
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
    for restore in &drift.restores {
        drift.taken = taken_by(store, restore, session, &family, &drift.paths)?;
        if drift.taken.is_some() {
            break;
        }
    }
    Ok(drift)
}

/// The session's work that this restore replaced, and that is still missing.
fn taken_by(
    store: &Store,
    restore: &Restore,
    session: &str,
    family: &Family,
    drifted: &[DriftedPath],
) -> Result<Option<Taken>> {
    if restore.summary.replaced_count == 0 || Author::of_restore(restore, family) == Author::Restore {
        return Ok(None);
    }
    let point = |id: &Option<String>| store.read(|db| db.find_point(id.as_deref()));
    let Some((target, rescue)) = point(&restore.target)?.zip(point(&restore.rescue)?) else { return Ok(None) };
    let undone = History::load(store, family.clone(), target.seq, &[])?.changes(target.seq, Some(rescue.seq), None)?;
    let is_own = |version: &FileVersion| version.author.agent().is_some_and(|(by, _)| by == session);
    let mut paths = store.read(|db| db.journal(&restore.id))?.replaced;
    paths.retain(|path| {
        drifted.binary_search_by_key(&path, |drifted| &drifted.path).is_ok() && undone.of(path).iter().any(is_own)
    });
    Ok((!paths.is_empty()).then(|| Taken { by: restore.session.clone(), point: rescue.id, paths }))
}
