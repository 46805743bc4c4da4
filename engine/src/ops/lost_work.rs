//! The work of the user's that turns have destroyed, and that has not come back.

use std::fs;

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use crate::disk::committed::Committed;
use crate::history::lines::MAX_TEXT_BYTES;
use crate::history::losses::Loss;
use crate::history::tally::{View, tally_half, tally_turns, unless_damaged};
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::ops::workspace::Workspace;

const LISTED_PATHS: usize = 100;

#[derive(Serialize, TS)]
pub struct LostWork {
    pub turn: String,
    /// The first 100 of the files that held the work. Reverting the turn for these paths brings it back.
    pub paths: Vec<TreePath>,
    pub files: usize,
}

/// Only a turn that the timeline marks with `hadLosses` is worth asking about.
pub fn read_lost_work(
    workspace: &Workspace,
    session: &str,
    turns: &[String],
    control: &Control,
) -> Result<Vec<LostWork>> {
    let Workspace { store, root, .. } = workspace;
    let (family, running) = (store.read(|db| db.family(session, None))?, workspace.leases.running()?);
    let git = &Committed::around(root);
    let view = View { store, family: &family, running: &running, git, control };
    let mut lost = Vec::new();
    for turn in turns {
        let cut_at = store.read(|db| db.cut_of(session, turn))?;
        let points = store.read(|db| db.points_before_cut(turn, cut_at))?;
        let tally = match cut_at {
            Some(_) => tally_half(&view, &points)?,
            None => tally_turns(&view, &points.iter().collect_vec())?.pop().map(|(.., tally)| tally),
        };
        if let Some(tally) = tally {
            let paths = unless_damaged(still_lost(workspace, tally.losses, &points[0]))?;
            let (files, paths) = (paths.len(), paths.into_iter().take(LISTED_PATHS).collect());
            lost.extend((files > 0).then(|| LostWork { turn: turn.clone(), paths, files }));
        }
    }
    Ok(lost)
}

fn still_lost(workspace: &Workspace, mut losses: Vec<Loss>, start: &Point) -> Result<Vec<TreePath>> {
    let (store, exclusions) = (&workspace.store, workspace.exclusions()?);
    losses.retain(|loss| exclusions.of(&loss.path(), false).is_none() && !is_on_disk(workspace, loss));
    // Once the user has had the work back, what becomes of it is not this turn's doing.
    for restore in store.read(|db| db.restores_from(start.seq))? {
        if losses.is_empty() || restore.undone || !restore.recorded {
            continue;
        }
        let mut writes = store.read(|db| db.journal(&restore.id))?.writes;
        writes.retain(|write| !restore.failed.iter().any(|failed| failed.path == write.path));
        losses.retain(|loss| {
            let write = writes.binary_search_by_key(&&loss.path(), |write| &write.path);
            !write.is_ok_and(|index| loss.is_back_as(store, &writes[index].after).unwrap_or(false))
        });
    }
    Ok(losses.iter().map(Loss::path).collect())
}

/// A file that is too large to read at every look counts as back.
fn is_on_disk(workspace: &Workspace, loss: &Loss) -> bool {
    let path = loss.path().under(&workspace.root);
    let Some(file) = path.symlink_metadata().ok().filter(fs::Metadata::is_file) else { return false };
    file.len() > MAX_TEXT_BYTES || fs::read(path).is_ok_and(|bytes| loss.is_back_in(&bytes))
}
