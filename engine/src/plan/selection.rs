//! From a plan and the user's choices to the exact writes.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::nesting::nest;
use super::{PlanKind, PlannedFile, StoredPlan};
use crate::store::{Journal, KeptPath, Store, Write};
use crate::{Error, Reason, Result, State, Unprotected, lines};

/// Lines count from 0. Lines `before.0` up to `before.1` become lines `after.0` up to `after.1`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hunk {
    pub before: (usize, usize),
    pub after: (usize, usize),
}

/// The only hunks to apply, in order, of a path that is a file on both sides.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hunks {
    pub file: usize,
    pub hunks: Vec<Hunk>,
}

/// Departures from a plan's defaults. Every number is an index into its `files`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub include: Vec<usize>,
    pub exclude: Vec<usize>,
    /// Write the point's own side in place of the merge.
    pub exact: Vec<usize>,
    pub hunks: Vec<Hunks>,
}

impl StoredPlan {
    /// The caller holds the lock, since hunks make new content. `force` lets a redo overwrite its conflicts.
    pub fn select(&self, store: &Store, selection: &Selection, force: bool) -> Result<Journal> {
        let files = &self.plan.files;
        let set = |indexes: &[usize]| indexes.iter().copied().collect::<HashSet<_>>();
        let (exclude, exact) = (set(&selection.exclude), set(&selection.exact));
        let hunks: HashMap<_, _> = selection.hunks.iter().map(|Hunks { file, hunks }| (*file, hunks)).collect();
        let include: HashSet<_> = selection.include.iter().chain(&exact).chain(hunks.keys()).copied().collect();
        if let Some(index) = include.iter().chain(&exclude).find(|&&index| index >= files.len()) {
            return Err(Error::BadRequest(format!(
                "The selection names file {index}, and the plan has {}.",
                files.len()
            )));
        }

        let mut journal = Journal { left: self.plan.left.clone(), ..Journal::default() };
        let (mut chosen, mut undecided) = (BTreeMap::new(), Vec::new());
        for (index, planned) in files.iter().enumerate() {
            let PlannedFile { file, selected, kept, conflict, .. } = planned;
            let is_redo_conflict = self.plan.kind == PlanKind::Redo && conflict.is_some();
            if exclude.contains(&index) || !(*selected || include.contains(&index) || (force && is_redo_conflict)) {
                if is_redo_conflict && !exclude.contains(&index) {
                    undecided.push(file.path.clone());
                }
                journal.kept.extend(
                    (*kept || conflict.is_some()).then(|| KeptPath { path: file.path.clone(), conflict: *conflict }),
                );
                continue;
            }
            let is_merged = planned.exact.is_some() && !exact.contains(&index);
            let whole = planned.exact.as_ref().filter(|_| !is_merged).unwrap_or(&file.after);
            let part = hunks.get(&index).map(|hunks| splice(store, planned, whole, hunks)).transpose()?;
            let is_outside = self.about.is_none() && file.authors.iter().any(|author| author.stays(false));
            if !is_merged && (is_outside || conflict.is_some()) {
                journal.replaced.push(file.path.clone());
            }
            chosen.insert(
                file.path.clone(),
                (planned.write_of(part.as_ref().unwrap_or(whole)), !selected || exact.contains(&index)),
            );
        }
        if self.plan.kind == PlanKind::Redo && !force {
            // A redo can be used only once, so it does not go ahead in part unasked.
            let stuck =
                self.plan.left.iter().filter(|left| left.reason == Reason::Blocked || left.reason.is_surprising());
            undecided.extend(stuck.map(|left| left.path.clone()));
        }
        if !undecided.is_empty() {
            return Err(Error::Conflict(undecided));
        }
        let Some(tree) = self.tree else { return Ok(journal) };

        // A directory goes with the files in it, unless it is the user's and they only went by default.
        let emptied = self.implied.iter().filter(|directory| {
            let mut inside = chosen.range(directory.file.path.below());
            directory.file.after.is_absent() && inside.any(|(_, (_, on_request))| directory.selected || *on_request)
        });
        let emptied: Vec<_> =
            emptied.map(|directory| Write { implied: true, ..directory.write_of(&State::Absent) }).collect();
        let directories = self.implied.iter().chain(files).filter(|planned| planned.file.after.is_directory());
        let directories = directories.map(|planned| (&planned.file.path, &planned.file.after)).collect();
        let nested = nest(store, tree, chosen.into_values().map(|(write, _)| write).chain(emptied), &directories)?;
        journal.replaced.retain(|path| nested.writes.contains_key(path));
        journal.left.extend(nested.blocked.into_iter().map(|path| Unprotected { path, reason: Reason::Blocked }));
        Ok(Journal { writes: nested.writes.into_values().collect(), ..journal })
    }
}

fn splice(store: &Store, planned: &PlannedFile, after: &State, hunks: &[Hunk]) -> Result<State> {
    let (path, before) = (&planned.file.path, &planned.file.before);
    let refuse =
        |cause: &str| Error::BadRequest(format!("Cannot apply hunks to {path}: {cause}. Select the whole file."));
    let (&State::File { content: old, size: old_size, mode }, &State::File { content: new, size: new_size, .. }) =
        (before, after)
    else {
        return Err(refuse("it is not a file on both sides"));
    };
    if old_size.max(new_size) > lines::MAX_TEXT_BYTES {
        return Err(refuse("it is over 8 MiB"));
    }
    let bytes = |content| store.bytes(content).map_err(|error| error.about(path));
    let spliced =
        lines::splice(&bytes(old)?, &bytes(new)?, hunks).ok_or_else(|| refuse("they do not fit its lines"))?;
    store.put(&spliced, mode)
}
