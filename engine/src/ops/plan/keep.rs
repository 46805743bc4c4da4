//! The planners that go back in time: an exact restore, one that keeps outside changes, and the revert of one turn.

use itertools::Itertools;

use crate::disk::scan::Snapshot;
use crate::history::changes::Changes;
use crate::history::merge::{Merged, merge};
use crate::history::replay::replay;
use crate::history::sides::{Past, Sides};
use crate::history::three_way::Side;
use crate::model::author::{Author, FileVersion};
use crate::model::change::{Detail, FileChange};
use crate::model::error::{Error, Result};
use crate::model::left::Left;
use crate::model::path::TreePath;
use crate::model::plan::PlannedFile;
use crate::model::point::{Point, PointKind};
use crate::model::restore::Conflict;
use crate::model::state::State;
use crate::ops::plan::draft::{Considered, Draft, Planner};

/// What goes into a plan when the point has `file.after` and the user is to get `wanted`.
fn propose(file: FileChange, wanted: Merged) -> Option<PlannedFile> {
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
    (planned.file.before != planned.file.after).then_some(planned)
}

/// Joins each run of changes that `role` gives the same answer for into one change.
fn runs<Role: PartialEq>(versions: &[FileVersion], role: impl Fn(&FileVersion) -> Role) -> Vec<(Role, &State, &State)> {
    let single = versions.iter().map(|version| (role(version), &version.before, &version.after));
    single
        .coalesce(|first, next| if first.0 == next.0 { Ok((first.0, first.1, next.2)) } else { Err((first, next)) })
        .collect()
}

impl Draft {
    /// Runs a merge. If lines collide, it also notes how the merge ends with either side winning them, so that the user can
    /// choose for each. `staying` is the side whose changes are to stay.
    fn merge_with(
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
    pub(super) fn restore(&mut self, target: Point, keep_mine: bool) -> Result<Draft> {
        let scan = self.scan_of(Default::default())?;
        let now = self.locked.scan_against(scan, target.tree)?;
        let Sides { files, left } = Sides::between(self.store, &self.family, (now.tree, None), &target)?;
        let mut draft = Draft { left, ..Draft::default() };
        draft.files = files.into_iter().map(|(path, file)| (path, file.into())).collect();
        if keep_mine || self.request.detail == Detail::LinesAndAuthors {
            let changes = self.changes_since(&target, Some(&now))?;
            let past = Past::at(self.store, &self.family, &target, None)?;
            for (path, versions) in changes.0.iter().filter(|_| keep_mine) {
                let claimed = self.is_claimed(path);
                if !versions.iter().any(|version| version.author.stays(claimed)) {
                    continue;
                }
                let entry = self.store.entry(now.tree, path)?;
                let (Ok(before), Ok((after, as_of))) = (entry.node.state(), past.recall(path)?) else { continue };
                let wanted = draft.merge_with(path, Side::Theirs, |favoured| {
                    replay(self.store, &after, versions, claimed, favoured)
                })?;
                let git_ignored = draft.files.remove(path).map_or(entry.git_ignored, |exact| exact.file.git_ignored);
                let file = FileChange { as_of, git_ignored, ..FileChange::new(path.clone(), before, after) };
                draft.files.extend(propose(file, wanted).map(|planned| (path.clone(), planned)));
            }
            let claim = self.request.claim.clone();
            draft.consider(changes, move |path, version| {
                keep_mine && version.author.stays(claim.iter().any(|claim| claim.covers(path)))
            });
        }
        Ok(Draft { now: Some(now), target: Some(target), ..draft })
    }

    pub(super) fn revert(&mut self, turn: &str) -> Result<Draft> {
        let points = self.store.read(|db| db.points_of_turn(turn))?;
        let first = points.first().ok_or_else(|| Error::UnknownPoint(turn.into()))?;
        let is_turns = |version: &FileVersion| version.author.agent().is_some_and(|(_, of)| of == Some(turn));
        let last = &points[points.len() - 1];
        // Without its closing capture, the turn may have gone on after its last point.
        let during = &points[..points.len() - usize::from(last.place.kind == PointKind::End)];
        let is_doubtful = |version: &FileVersion| {
            let is_unknown = matches!(version.author, Author::Unknown { .. });
            is_turns(version) || (is_unknown && during.iter().any(|point| point.id == version.from))
        };
        let recorded = self.changes_since(first, None)?.0.into_iter();
        let touched = recorded.filter(|(_, versions)| versions.iter().any(is_doubtful)).map(|(path, _)| path);
        let scan = self.scan_of(touched.collect())?;
        let now = self.locked.scan(&scan)?;
        let changes = self.changes_since(first, Some(&now))?;

        let Sides { left, .. } = Sides::between(self.store, &self.family, (last.tree, Some(last.seq)), first)?;
        let mut draft = Draft { left, ..Draft::default() };
        for (path, versions) in &changes.0 {
            let Some(earliest) = versions.iter().find(|version| is_doubtful(version)) else { continue };
            let Some(file) = self.change_to(&now, path, earliest.before.clone(), &mut draft.left)? else { continue };
            let claimed = self.is_claimed(path);
            let runs = runs(versions, |version| is_turns(version) && !version.author.stays(claimed));
            let wanted = draft.merge_with(path, Side::Ours, |favoured| {
                let mut wanted = Ok(file.before.clone());
                for &(goes, before, after) in runs.iter().rev() {
                    if let (true, Ok(so_far)) = (goes, &wanted) {
                        wanted = merge(self.store, after, so_far, before, favoured)?;
                    }
                }
                Ok(wanted)
            })?;
            // Nothing is left of the turn's own change, so there is nothing to offer.
            if wanted.as_ref() == Ok(&file.before) && !earliest.author.stays(claimed) {
                continue;
            }
            draft.files.extend(propose(file, wanted).map(|planned| (path.clone(), planned)));
        }
        let (claim, turn) = (self.request.claim.clone(), turn.to_owned());
        draft.consider(changes, move |path, FileVersion { author, .. }| {
            author.agent().is_none_or(|(_, of)| of != Some(&turn))
                || author.stays(claim.iter().any(|claim| claim.covers(path)))
        });
        Ok(Draft { now: Some(now), target: Some(first.clone()), ..draft })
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
