//! The planners that act on an earlier restore: redo, finish and roll-back.

use std::collections::HashSet;

use itertools::Itertools;

use crate::disk::exclusions::IGNORE_FILE;
use crate::history::changes::Changes;
use crate::history::merge::{Merged, merge};
use crate::history::replay::replay;
use crate::history::sides::Past;
use crate::history::three_way::Side;
use crate::model::author::{Author, FileVersion};
use crate::model::change::FileChange;
use crate::model::error::{Error, Result};
use crate::model::left::Left;
use crate::model::path::PathSet;
use crate::model::point::Point;
use crate::model::restore::{Conflict, Restore, RestoreState, Write};
use crate::model::state::State;
use crate::ops::plan::draft::{Draft, Planner};

impl Planner<'_, '_> {
    pub(super) fn redo(&mut self) -> Result<Draft> {
        let restore = self.store.read(|db| db.redoable(&self.request.session))?.ok_or(Error::NothingToRedo)?;
        let mut writes = self.store.read(|db| db.journal(&restore.id))?.writes;
        let failed: HashSet<_> = restore.failed.iter().map(|failed| &failed.path).collect();
        // A failed change between a file and a directory may have got half-way.
        writes
            .retain(|write| !failed.contains(&write.path) || write.before.is_directory() != write.after.is_directory());
        let store = self.store;
        let keep_later_edits = |draft: &mut Draft, write: &Write, file: &FileChange| {
            let is_half_done = failed.contains(&write.path) && write.may_have_left(&file.before);
            let left = if is_half_done { &file.before } else { &write.after };
            draft.merge_with(&write.path, Side::Theirs, |favoured| {
                merge(store, left, &write.before, &file.before, favoured)
            })
        };
        let draft = match (self.rescue_of(&restore)?, &restore.source) {
            (Some(rescue), Some(source)) => self.return_to_source(&restore.session, source, rescue, &writes)?,
            (rescue, _) => self.move_writes(&writes, rescue, |write| &write.before, keep_later_edits)?,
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
        let mut draft = self.move_writes(&writes, rescue, goal, |_, write, file| {
            let is_expected = file.before == write.before || write.may_have_left(&file.before);
            Ok(if is_expected { Ok(file.after.clone()) } else { Err(Conflict::ChangedSince) })
        })?;
        if finish {
            draft.target = self.store.read(|db| db.find_point(restore.target.as_deref()))?;
        }
        Ok(draft.about(restore, &writes))
    }

    fn rescue_of(&self, restore: &Restore) -> Result<Option<Point>> {
        self.store.read(|db| db.find_point(restore.rescue.as_deref()))
    }

    /// Takes each written path to one side of its write. `decide` says what becomes of the changes since.
    fn move_writes(
        &mut self,
        writes: &[Write],
        rescue: Option<Point>,
        goal: fn(&Write) -> &State,
        decide: impl Fn(&mut Draft, &Write, &FileChange) -> Result<Merged>,
    ) -> Result<Draft> {
        let mut draft = Draft::default();
        if writes.is_empty() {
            return Ok(Draft { target: rescue, ..draft });
        }
        let now = self.scan(writes.iter().map(|write| write.path.clone()).collect())?;
        for write in writes {
            let Some(file) = self.change_to(&now, &write.path, goal(write).clone(), &mut draft.left)? else { continue };
            let wanted = decide(&mut draft, write, &file)?;
            draft.propose(file, wanted);
        }
        if let Some(rescue) = &rescue {
            draft.consider(self.changes_since(rescue, Some(&now))?, |_, version| !version.restored);
        }
        Ok(Draft { now: Some(now), target: rescue, ..draft })
    }

    /// A rewind to the rescue in which only the fork's side goes: what the restore wrote, and what the fork has done
    /// since. What the user or the source did meanwhile is merged onto the work that comes back.
    fn return_to_source(&mut self, fork: &str, source: &str, rescue: Point, writes: &[Write]) -> Result<Draft> {
        let branch = self.family.branch_of(fork, source);
        let goes = move |version: &FileVersion| {
            !matches!(version.author, Author::Unknown { .. })
                && version.by.as_ref().is_some_and(|by| branch.contains(by))
        };
        let forks_points = self.store.read(|db| db.turn_points_after(fork, rescue.seq))?;
        let may_go = |version: &FileVersion| match version.author {
            Author::Unknown { .. } => forks_points.iter().any(|point| point.id == version.from),
            _ => goes(version),
        };
        let paths_of = |changes: &Changes| -> PathSet {
            let changed = changes.0.iter().filter(|(_, versions)| versions.iter().any(may_go));
            changed.map(|(path, _)| path).chain(writes.iter().map(|write| &write.path)).cloned().collect()
        };
        let now = self.scan(paths_of(&self.changes_since(&rescue, None)?))?;
        let changes = self.changes_since(&rescue, Some(&now))?;
        let past = Past::at(self.store, &self.family, &rescue, None)?;

        let mut draft = Draft::default();
        for path in paths_of(&changes) {
            self.locked.control.check()?;
            let (after, as_of) = match past.recall(&path)? {
                Ok(recalled) => recalled,
                Err(reason) => {
                    draft.left.push(Left::new(path, reason));
                    continue;
                }
            };
            let Some(file) = self.change_to(&now, &path, after, &mut draft.left)? else { continue };
            let wanted = draft.merge_with(&path, Side::Theirs, |favoured| {
                replay(self.store, &file.after, changes.of(&path), |version| !goes(version), favoured)
            })?;
            draft.propose(FileChange { as_of, ..file }, wanted);
        }
        let taken = draft.files.iter().filter(|(_, planned)| !planned.kept).flat_map(|(path, _)| changes.of(path));
        let in_order = taken.filter(|version| goes(version)).sorted_by_key(|version| version.seq);
        draft.later_turns = in_order.filter_map(|version| version.author.agent()?.1).unique().map(Into::into).collect();
        draft.consider(changes, move |_, version| !goes(version));
        Ok(Draft { now: Some(now), target: Some(rescue), ..draft })
    }
}

impl Draft {
    fn about(self, restore: Restore, writes: &[Write]) -> Self {
        let takes_ignore_file = writes.iter().any(|write| write.path == IGNORE_FILE.into());
        Self { about: Some(restore), takes_ignore_file, ..self }
    }
}
