//! The planner that goes back to a point: exactly, or keeping outside changes.

use crate::disk::scan::{Scan, Snapshot};
use crate::history::changes::Changes;
use crate::history::detours::drop_detours;
use crate::history::merge::Merged;
use crate::history::replay::replay;
use crate::history::sides::{Past, Sides};
use crate::history::three_way::Side;
use crate::model::author::FileVersion;
use crate::model::change::{Detail, FileChange};
use crate::model::error::Result;
use crate::model::left::Left;
use crate::model::path::TreePath;
use crate::model::plan::PlannedFile;
use crate::model::point::Point;
use crate::model::restore::Conflict;
use crate::model::state::State;
use crate::ops::plan::draft::{Considered, Draft, Planner};

impl Draft {
    /// Adds a file of which the point has `file.after`, and the user is to get `wanted`.
    pub(super) fn propose(&mut self, file: FileChange, wanted: Merged) {
        let exact = PlannedFile::from(file);
        let FileChange { before, after, .. } = &exact.file;
        let planned = match wanted {
            Err(conflict) => PlannedFile { selected: false, conflict: Some(conflict), ..exact },
            Ok(state) if state == *after => exact,
            Ok(state) if state == *before => PlannedFile { selected: false, kept: true, ..exact },
            Ok(state) => {
                let point_side = Some(after.clone());
                PlannedFile { exact: point_side, file: exact.file.ending_in(state), ..exact }
            }
        };
        if planned.file.before != planned.file.after {
            self.add(planned);
        }
    }

    /// Runs a merge. If lines collide, it also notes how the merge ends with either side winning them, so that the user can
    /// choose for each. `staying` is the side whose changes are to stay.
    pub(super) fn merge_with(
        &mut self,
        path: &TreePath,
        staying: Side,
        merge: impl Fn(Option<Side>) -> Result<Merged>,
    ) -> Result<Merged> {
        let merge = |favoured| merge(favoured).map_err(|error| error.about(path));
        let (wanted, going) = (merge(None)?, if staying == Side::Ours { Side::Theirs } else { Side::Ours });
        if wanted == Err(Conflict::Overlap)
            && let (Ok(mine @ State::File { .. }), Ok(theirs @ State::File { .. })) =
                (merge(Some(staying))?, merge(Some(going))?)
        {
            self.overlaps.insert(path.clone(), (mine, theirs));
        }
        Ok(wanted)
    }

    pub(super) fn consider(&mut self, changes: Changes, stays: impl Fn(&TreePath, &FileVersion) -> bool + 'static) {
        self.files.iter_mut().for_each(|(path, planned)| planned.file.authors = changes.authors(path));
        self.history = Some(Considered { changes, stays: Box::new(stays) });
    }
}

impl Planner<'_, '_> {
    pub(super) fn restore(&mut self, target: Point) -> Result<Draft> {
        let named = self.store.read(|db| db.declared_paths(&self.family))?;
        let now = self.locked.scan_against(Scan { named, ..Scan::default() }, target.tree)?;
        let Sides { files, left } = Sides::between(self.store, &self.family, (now.tree, None), &target)?;
        let mut draft = Draft { left, ..Draft::default() };
        draft.files = files.into_iter().map(|(path, file)| (path, file.into())).collect();
        if self.request.keep_mine || self.request.detail == Detail::LinesAndAuthors {
            let mut changes = self.changes_since(&target, Some(&now))?;
            self.credit_decisions(&mut changes, &target)?;
            drop_detours(self.store, &self.family, &mut changes, target.seq, None)?;
            let past = Past::at(self.store, &self.family, &target, None)?;
            let request = self.request.clone();
            let stays =
                move |path: &TreePath, version: &FileVersion| request.keep_mine && request.keeps(path, &version.author);
            for (path, versions) in &changes.0 {
                self.locked.control.check()?;
                if !versions.iter().any(|version| stays(path, version)) {
                    continue;
                }
                let entry = self.store.entry(now.tree, path)?;
                let (Ok(before), Ok((after, as_of))) = (entry.node.state(), past.recall(path)?) else { continue };
                let wanted = draft.merge_with(path, Side::Theirs, |favoured| {
                    replay(self.store, &after, versions, |version| stays(path, version), favoured)
                })?;
                let git_ignored = draft.files.remove(path).map_or(entry.git_ignored, |exact| exact.file.git_ignored);
                let file = FileChange { as_of, git_ignored, ..FileChange::new(path.clone(), before, after) };
                draft.propose(file, wanted);
            }
            draft.consider(changes, stays);
        }
        Ok(Draft { now: Some(now), target: Some(target), ..draft })
    }

    /// The change from the disk to `after`. A path that the scan could not save goes into `left` instead.
    pub(super) fn change_to(
        &self,
        now: &Snapshot,
        path: &TreePath,
        after: State,
        left: &mut Vec<Left>,
    ) -> Result<Option<FileChange>> {
        let entry = self.store.entry(now.tree, path)?;
        let before = entry.node.state().map_err(|reason| left.push(Left::new(path.clone(), reason)));
        let change =
            |before| FileChange { git_ignored: entry.git_ignored, ..FileChange::new(path.clone(), before, after) };
        Ok(before.ok().map(change))
    }
}
