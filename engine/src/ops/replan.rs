//! Plans the same request again after running work has been stopped, and carries the user's choices over.

use std::collections::HashMap;

use serde::Serialize;
use ts_rs::TS;

use crate::model::author::Author;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::plan::{Plan, PlannedFile, Resolution, Selection, StoredPlan};
use crate::model::point::PointKind;
use crate::ops::choices::{Carried, carry, offer, ticks_of};
use crate::ops::workspace::Workspace;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Replanned {
    pub plan: Plan,
    pub selection: Selection,
    pub resolutions: Vec<Resolution>,
    /// The files that the user has to look at again. With none, the plan does nothing that they have not agreed to.
    pub news: Vec<usize>,
    /// The keys of the turns that have begun in related sessions since the old plan.
    pub new_turns: Vec<String>,
    /// Whether any restore has come after the old plan.
    pub restored_since: bool,
}

pub fn replan(
    workspace: &Workspace,
    id: &str,
    chosen: &Selection,
    resolved: &[Resolution],
    control: &Control,
) -> Result<Replanned> {
    let StoredPlan { plan: old, request, seq, .. } = workspace.store.read(|db| db.plan(id))?;
    let plan = workspace.plan(&request, control)?;
    let old_indexes: HashMap<_, _> =
        old.files.iter().enumerate().map(|(index, planned)| (&planned.file.path, index)).collect();
    let Carried { mut selection, resolutions, outdated, .. } = carry(ticks_of(&old, chosen, resolved), &plan);
    let mut news = Vec::new();

    for (file, planned) in plan.files.iter().enumerate() {
        let was = old_indexes.get(&planned.file.path).copied();
        let is_among = |indexes: &[usize]| was.is_some_and(|was| indexes.contains(&was));
        if selection.exclude.contains(&file) {
            if outdated.contains(&file) {
                news.push(file);
            }
        } else if was.is_none_or(|was| offer(&old, was) != offer(&plan, file)) {
            // A job that the user has just stopped was bound to go on writing, and they have chosen its file already.
            let is_chosen =
                is_among(&chosen.include) || is_among(&chosen.exact) || was.is_some_and(|was| old.files[was].selected);
            let is_a_jobs = plan.while_jobs.iter().any(|job| job.files.contains(&file))
                && !planned.file.authors.iter().any(|author| {
                    matches!(author, Author::Outside { .. })
                        && was.is_none_or(|was| !old.files[was].file.authors.contains(author))
                });
            let is_yours = plan.yours.contains(&file);
            if is_among(&chosen.include) && (is_a_jobs || !is_yours) {
                selection.include.push(file);
            } else if is_yours && needs_a_look(planned, is_chosen, is_a_jobs, was.map(|was| &old.files[was])) {
                news.push(file);
            }
        }
    }
    let (family, points, restores) = workspace
        .store
        .read(|db| Ok((db.family(&request.session, None)?, db.points_from(seq + 1)?, db.restores_from(seq + 1)?)))?;
    let turns =
        points.into_iter().filter(|point| point.place.kind == PointKind::Turn && family.has(&point.place.session));
    Ok(Replanned {
        plan,
        selection,
        resolutions,
        news,
        new_turns: turns.map(|point| point.id).collect(),
        restored_since: !restores.is_empty(),
    })
}

/// For a file that holds a change of the user's and is not as it was previewed.
fn needs_a_look(planned: &PlannedFile, was_to_go: bool, is_a_jobs: bool, old: Option<&PlannedFile>) -> bool {
    match planned {
        // It was going back, or was not in conflict, and now it stays.
        PlannedFile { selected: false, conflict, .. } => {
            was_to_go || (conflict.is_some() && old.is_none_or(|old| old.conflict.is_none()))
        }
        // Scans skip this name, so a copy that a kill left half-written never enters a point.
        PlannedFile { exact: Some(_), .. } => false,
        PlannedFile { .. } => !is_a_jobs,
    }
}
