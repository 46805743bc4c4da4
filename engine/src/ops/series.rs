//! Turns as commits that apply in a row.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::history::changes::History;
use crate::history::sides::Past;
use crate::model::change::{Detail, FileChange};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::path::{PathSet, TreePath, parents_of};
use crate::model::point::{Point, PointKind};
use crate::model::state::State;
use crate::ops::compare::compare_sides;
use crate::ops::gate::Gate;
use crate::ops::workspace::Workspace;

pub struct TurnCommits {
    /// The earlier changes by others that `own` needs in order to apply.
    pub needed: Vec<FileChange>,
    pub own: Vec<FileChange>,
    /// When the turn began, and when it ended.
    pub times: (i64, i64),
}

pub fn ends_of_turn(workspace: &Workspace, session: &str, key: &str) -> Result<(Point, Point)> {
    let points = workspace.store.read(|db| db.points_of_turn_in(session, key))?;
    points.first().cloned().zip(points.last().cloned()).ok_or_else(|| Error::UnknownPoint { point: key.into() })
}

/// One entry for each of the turns. The first applies to the workspace as it was before the first turn.
pub fn commits_of_turns(
    workspace: &Workspace,
    gate: &mut Gate,
    session: &str,
    keys: &[&str],
    control: &Control,
) -> Result<Vec<TurnCommits>> {
    let store = &workspace.store;
    let turns: Vec<_> = keys.iter().map(|key| ends_of_turn(workspace, session, key)).try_collect()?;
    let Some((base, _)) = turns.first() else { return Ok(vec![]) };
    let (family, points) = (store.read(|db| db.family(session, None))?, workspace.log(session)?);
    let at_base = Past::at(store, &family, base, None)?;
    let history = History::load(store, family, base.seq, &workspace.leases.running()?)?.cancelled_by(control);
    // The command line captures only the starts of turns and knows no authors, so there a turn lasts until the next.
    let has_only_starts = !points.iter().any(|point| matches!(point.place.kind, PointKind::Step | PointKind::End));

    let (mut reached, mut commits) = (BTreeMap::<TreePath, State>::new(), Vec::new());
    for (first, last) in &turns {
        let next = points.iter().find(|point| point.seq > last.seq && point.place.kind == PointKind::Turn);
        let next = next.filter(|_| has_only_starts);
        let mut own = match next {
            Some(next) => {
                let compared =
                    compare_sides(workspace, session, (Some(&first.id), Some(&next.id)), &[], Detail::Bare, control)?;
                compared.files.into_iter().filter(|file| gate.passes(file)).collect()
            }
            None => gate.work_of_turn(&history, first, last)?,
        };
        let so_far = |path: &TreePath| -> Result<Option<State>> {
            match reached.get(path) {
                Some(state) => Ok(Some(state.clone())),
                None => Ok(at_base.recall(path)?.ok().map(|(state, _)| state)),
            }
        };

        let mut needed = Vec::new();
        for file in &mut own {
            let Some(state) = so_far(&file.path)? else { continue };
            if is_blob(&file.after) {
                needed.push(FileChange::new(file.path.clone(), state, file.before.clone()));
            } else {
                // A patch that deletes a file does not need the edits that others made to it first.
                *file = FileChange::new(file.path.clone(), state, file.after.clone());
            }
        }
        // A file may have made way for a folder, or a folder for a file.
        let touched: PathSet = own.iter().map(|file| file.path.clone()).collect();
        let written: PathSet = own.iter().filter(|file| is_blob(&file.after)).map(|file| file.path.clone()).collect();
        let (folders, since_base) = (parents_of(written.iter()), store.differences(base.tree, last.tree)?);
        for path in since_base.iter().map(|found| &found.path).chain(reached.keys()).unique() {
            let is_in_the_way = folders.contains(path) || path.ancestors().any(|parent| written.contains(&parent));
            if is_in_the_way && !touched.contains(path) {
                needed.extend(so_far(path)?.map(|state| FileChange::new(path.clone(), state, State::Absent)));
            }
        }
        needed.retain(|file| gate.passes(file));
        reached.extend(needed.iter().chain(&own).map(|file| (file.path.clone(), file.after.clone())));
        own.retain(FileChange::shows_in_git);
        commits.push(TurnCommits { needed, own, times: (first.at, next.unwrap_or(last).at) });
    }
    Ok(commits)
}

fn is_blob(state: &State) -> bool {
    matches!(state, State::File { .. } | State::Link(_))
}
