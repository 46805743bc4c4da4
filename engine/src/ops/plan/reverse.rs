//! The planners that act on an earlier restore: redo, finish and roll-back.

use std::collections::HashSet;

use itertools::Itertools;

use crate::disk::exclusions::IGNORE_FILE;
use crate::history::changes::Changes;
use crate::history::sides::Past;
use crate::model::author::{Author, FileVersion};
use crate::model::change::FileChange;
use crate::model::error::{Error, Result};
use crate::model::left::Left;
use crate::model::path::PathSet;
use crate::model::plan::PlannedFile;
use crate::model::point::Point;
use crate::model::restore::{Conflict, Restore, RestoreState, Write};
use crate::model::state::State;
use crate::ops::plan::draft::{Draft, Planner};

impl Draft {
    fn add(&mut self, file: Option<FileChange>, is_expected: impl FnOnce(&State) -> bool) {
        if let Some(file) = file.filter(|file| file.before != file.after) {
            let conflict = (!is_expected(&file.before)).then_some(Conflict::ChangedSince);
            self.files.insert(file.path.clone(), PlannedFile { selected: conflict.is_none(), conflict, ..file.into() });
        }
    }
}

impl Planner<'_, '_> {
    pub(super) fn redo(&mut self) -> Result<Draft> {
        let restore = self.store.read(|db| db.redoable(&self.request.session))?.ok_or(Error::NothingToRedo)?;
        let mut writes = self.store.read(|db| db.journal(&restore.id))?.writes;
        let failed: HashSet<_> = restore.failed.iter().map(|failed| &failed.path).collect();
        // A failed change between a file and a directory may have got half-way.
        writes
            .retain(|write| !failed.contains(&write.path) || write.before.is_directory() != write.after.is_directory());
        let rescue = self.rescue_of(&restore)?;
        let draft = match (rescue, &restore.source) {
            (Some(rescue), Some(source)) => self.return_to_source(&restore.session, source, rescue, &writes)?,
            (rescue, _) => {
                let is_expected = |write: &Write, now: &State| {
                    *now == write.after || (failed.contains(&write.path) && write.may_have_left(now))
                };
                self.move_writes(&writes, rescue, |write| &write.before, is_expected)?
            }
        };
        Ok(draft.about(restore, &writes))
    }

    /// Paths that were edited after the interruption are conflicts, and stay unless they are selected.
    pub(super) fn recover(&mut self, finish: bool) -> Result<Draft> {
        let restore = self.locked.workspace.unfinished()?.ok_or(Error::NothingToRecover)?;
        let mut writes = self.store.read(|db| db.journal(&restore.id))?.writes;
        if !finish && restore.state == RestoreState::Requested {
            writes.clear();
        }
        let rescue = self.rescue_of(&restore)?;
        let goal: fn(&Write) -> &State = if finish { |write| &write.after } else { |write| &write.before };
        let mut draft =
            self.move_writes(&writes, rescue, goal, |write, now| *now == write.before || write.may_have_left(now))?;
        if finish {
            draft.target = self.store.read(|db| db.find_point(restore.target.as_deref()))?;
        }
        Ok(draft.about(restore, &writes))
    }

    fn rescue_of(&self, restore: &Restore) -> Result<Option<Point>> {
        self.store.read(|db| db.find_point(restore.rescue.as_deref()))
    }

    /// Takes each written path to one side of its write.
    fn move_writes(
        &mut self,
        writes: &[Write],
        rescue: Option<Point>,
        goal: fn(&Write) -> &State,
        is_expected: impl Fn(&Write, &State) -> bool,
    ) -> Result<Draft> {
        let mut draft = Draft::default();
        if writes.is_empty() {
            return Ok(Draft { target: rescue, ..draft });
        }
        let scan = self.scan_of(writes.iter().map(|write| write.path.clone()).collect())?;
        let now = self.locked.scan(&scan)?;
        for write in writes {
            let file = self.change_to(&now, &write.path, goal(write).clone(), &mut draft.left)?;
            draft.add(file, |state| is_expected(write, state));
        }
        if let Some(rescue) = &rescue {
            draft.consider(self.changes_since(rescue, Some(&now))?, |_, version| !version.restored);
        }
        Ok(Draft { now: Some(now), target: rescue, ..draft })
    }

    /// Brings what the rewind wrote, and what the fork has changed since, to the source's latest state.
    fn return_to_source(&mut self, fork: &str, source: &str, rescue: Point, writes: &[Write]) -> Result<Draft> {
        let latest = self.store.read(|db| db.turn_points_after(source, rescue.seq))?.pop().unwrap_or(rescue.clone());
        let paths_to_return = |changes: Changes| -> PathSet {
            let forks = changes
                .0
                .into_iter()
                .filter(|(_, versions)| versions.iter().any(|version| version.by.as_deref() == Some(fork)));
            forks.map(|(path, _)| path).chain(writes.iter().map(|write| write.path.clone())).collect()
        };
        let scan = self.scan_of(paths_to_return(self.changes_since(&rescue, None)?))?;
        let now = self.locked.scan(&scan)?;
        let changes = self.changes_since(&latest, Some(&now))?;
        let past = Past::at(self.store, &self.family, &latest, None)?;

        let since_rescue = self.changes_since(&rescue, Some(&now))?;
        let forks_points = self.store.read(|db| db.turn_points_after(fork, rescue.seq))?;
        let may_be_forks = |version: &FileVersion| {
            matches!(version.author, Author::Unknown { .. })
                && forks_points.iter().any(|point| point.id == version.from)
        };
        let doubtful = since_rescue.0.iter().filter(|(_, versions)| versions.iter().any(may_be_forks));
        let doubtful: PathSet = doubtful.map(|(path, _)| path.clone()).collect();
        let returning = paths_to_return(since_rescue);

        let later_turns = forks_points.iter().filter_map(|point| point.place.turn.clone()).unique().collect();
        let mut draft = Draft { later_turns, ..Draft::default() };
        for path in returning.union(&doubtful).cloned() {
            let (after, as_of) = match past.recall(&path)? {
                Ok(recalled) => recalled,
                Err(reason) => {
                    draft.left.push(Left::new(path, reason));
                    continue;
                }
            };
            // The states that came about through the fork alone. Any other holds somebody else's work.
            let mut forks_own = HashSet::from([after.clone()]);
            for version in changes.of(&path) {
                if version.by.as_deref() == Some(fork) && forks_own.contains(&version.before) {
                    forks_own.insert(version.after.clone());
                }
            }
            let file = self.change_to(&now, &path, after, &mut draft.left)?;
            let is_kept = !returning.contains(&path);
            draft.add(file.map(|file| FileChange { as_of, ..file }), |state| is_kept || forks_own.contains(state));
            if is_kept {
                draft.files.entry(path).and_modify(|planned| (planned.selected, planned.kept) = (false, true));
            }
        }
        let fork = fork.to_owned();
        draft.consider(changes, move |_, version| version.by.as_ref() != Some(&fork));
        Ok(Draft { now: Some(now), target: Some(latest), ..draft })
    }
}

impl Draft {
    fn about(self, restore: Restore, writes: &[Write]) -> Self {
        let takes_ignore_file = writes.iter().any(|write| write.path == IGNORE_FILE.into());
        Self { about: Some(restore), takes_ignore_file, ..self }
    }
}
