//! Plans the same request again after running work has been stopped, and carries the user's choices over.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use ts_rs::TS;

use crate::history::by_products::is_named_like_settings;
use crate::model::author::Author;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::plan::{Plan, PlannedFile, Resolution, Selection, StoredPlan, UnitKind};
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
    let (family, points, restores) = workspace
        .store
        .read(|db| Ok((db.family(&request.session, None)?, db.points_from(seq + 1)?, db.restores_from(seq + 1)?)))?;
    let turns =
        points.into_iter().filter(|point| point.place.kind == PointKind::Turn && family.has(&point.place.session));
    let new_turns: Vec<_> = turns.map(|point| point.id).collect();
    let series: HashSet<_> = old.files.iter().filter_map(series_of).collect();
    // Programs write databases, so a change to one is no save of the user's.
    let databases = plan.units.iter().filter(|unit| unit.kind == UnitKind::Database);
    let in_databases: HashSet<_> = databases.flat_map(|unit| unit.files.clone()).collect();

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
            let is_expected = was.is_some() || planned.file.git_ignored;
            let is_a_jobs = is_expected
                && plan.while_jobs.iter().any(|job| job.files.contains(&file))
                && !planned.file.authors.iter().any(|author| {
                    matches!(author, Author::Outside { .. })
                        && was.is_none_or(|was| !old.files[was].file.authors.contains(author))
                });
            let is_yours = plan.yours.contains(&file);
            if is_among(&chosen.include) && (is_a_jobs || !is_yours) {
                selection.include.push(file);
            } else if may_be_a_save(planned, was.map(|was| &old.files[was]), &new_turns)
                && !in_databases.contains(&file)
                && series_of(planned).is_none_or(|name| !series.contains(&name))
            {
                selection.exclude.push(file);
                news.push(file);
            } else if is_yours && needs_a_look(planned, is_chosen, is_a_jobs, was.map(|was| &old.files[was])) {
                news.push(file);
            }
        }
    }
    Ok(Replanned { plan, selection, resolutions, news, new_turns, restored_since: !restores.is_empty() })
}

/// Whether a file goes back only because a command was running while the user read the preview, which did not show that
/// command at work on it. They may have saved it themselves.
fn may_be_a_save(planned: &PlannedFile, old: Option<&PlannedFile>, new_turns: &[String]) -> bool {
    let file = &planned.file;
    let is_unseen_command = |author: &Author| {
        matches!(author, Author::Command { turn, .. } if turn.as_ref().is_none_or(|turn| !new_turns.contains(turn)))
            && old.is_none_or(|old| !old.file.authors.contains(author))
    };
    let is_output = file.git_ignored && !is_named_like_settings(&file.path);
    planned.selected && file.before.content().is_some() && !is_output && file.authors.iter().any(is_unseen_command)
}

/// What `frame-1.png` and `frame-2.png` have in common, if a command made them. Nobody saves the next one by hand.
fn series_of(PlannedFile { file, .. }: &PlannedFile) -> Option<Vec<u8>> {
    let is_commands = file.authors.iter().any(|author| matches!(author, Author::Command { .. }));
    let name: Vec<_> = file.path.bytes().iter().copied().filter(|byte| !byte.is_ascii_digit()).collect();
    (is_commands && file.after.is_absent() && name != file.path.bytes()).then_some(name)
}

/// For a file that holds a change of the user's and is not as it was previewed.
fn needs_a_look(planned: &PlannedFile, was_to_go: bool, is_a_jobs: bool, old: Option<&PlannedFile>) -> bool {
    match planned {
        // It was going back, or was not in conflict, and now it stays.
        PlannedFile { selected: false, conflict, .. } => {
            was_to_go || (conflict.is_some() && old.is_none_or(|old| old.conflict.is_none()))
        }
        // The merge keeps the user's lines.
        PlannedFile { exact: Some(_), .. } => false,
        PlannedFile { .. } => !is_a_jobs,
    }
}
