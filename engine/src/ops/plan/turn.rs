//! The planners that act on one turn or step: take its changes back, or make them again here.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::history::changes::{Changes, History};
use crate::history::merge::{Merged, merge};
use crate::history::moves::{Half, Moves};
use crate::history::sides::Sides;
use crate::history::three_way::Side;
use crate::model::author::{Author, FileVersion};
use crate::model::change::FileChange;
use crate::model::error::{Error, Result};
use crate::model::path::TreePath;
use crate::model::plan::{PlanRequest, PlannedFile};
use crate::model::point::{Point, PointKind, StepPhase};
use crate::model::restore::Conflict;
use crate::model::state::State;
use crate::ops::plan::draft::{Bond, Draft, Planner};
use crate::store::Store;

/// The two sides of each change. One that goes on from the last is joined to it.
fn joined<'a>(versions: impl Iterator<Item = &'a FileVersion>) -> Vec<(&'a State, &'a State)> {
    let sides = versions.map(|version| (&version.before, &version.after));
    sides.coalesce(|one, next| if one.1 == next.0 { Ok((one.0, next.1)) } else { Err((one, next)) }).collect()
}

/// Some changes, at the paths that their files have now.
#[derive(Default)]
struct Work<'a> {
    /// For each path, its changes in order, with the paths that they were made at.
    files: BTreeMap<TreePath, Vec<(&'a TreePath, &'a FileVersion)>>,
    /// The moves among the changes, from the old path to the new.
    moves: Vec<(TreePath, TreePath)>,
}

impl<'a> Work<'a> {
    fn find(changes: &'a Changes, moves: &Moves<'a>, is_own: impl Fn(&FileVersion) -> bool) -> Result<Self> {
        let (mut work, mut places) = (Self::default(), BTreeMap::<Half, TreePath>::new());
        for (path, versions) in &changes.0 {
            for (index, version) in versions.iter().enumerate().filter(|(_, version)| is_own(version)) {
                let place = moves.place((path, index), i64::MAX, &is_own)?;
                work.files.entry(place.clone()).or_default().push((path, version));
                places.insert((path, index), place);
            }
        }
        work.files.values_mut().for_each(|versions| versions.sort_by_key(|(_, version)| version.seq));
        for (&(path, index), new) in &places {
            if moves.source((path, index))?.is_some() {
                let departures = moves.departures_before((path, index + 1))?;
                let old = departures.iter().map_while(|departure| places.get(departure)).last();
                work.moves.extend(old.filter(|&old| old != new).map(|old| (old.clone(), new.clone())));
            }
        }
        Ok(work)
    }

    /// Each path that a change was made at and that its file has left, with the file's path now.
    fn followed(&self) -> Vec<(TreePath, TreePath)> {
        let both = self.files.iter().flat_map(|(now, versions)| versions.iter().map(move |&(then, _)| (then, now)));
        both.filter(|(then, now)| then != now).dedup().map(|(then, now)| (then.clone(), now.clone())).collect()
    }

    fn at(&self, path: &TreePath) -> impl DoubleEndedIterator<Item = &'a FileVersion> {
        self.files.get(path).into_iter().flatten().map(|&(_, version)| version)
    }

    /// Everyone who changed the file that is at `path` now, there or at its earlier paths.
    fn authors(&self, changes: &Changes, path: &TreePath) -> Vec<Author> {
        let paths = self.files.get(path).into_iter().flatten().map(|&(then, _)| then).chain([path]).unique();
        paths.flat_map(|path| changes.authors(path)).unique().collect()
    }
}

/// The part of a turn that is to be reverted or applied.
struct Stretch {
    turn: String,
    /// The points before and after the stretch.
    first: Point,
    last: Point,
    /// The stretch has no closing capture, so it may have gone on after its last point.
    is_open_ended: bool,
    /// The turn has other steps, whose changes are not meant.
    is_part: bool,
}

impl Stretch {
    fn find(store: &Store, turn: &str, &PlanRequest { step, cut_at, .. }: &PlanRequest) -> Result<Self> {
        let points = store.read(|db| db.points_before_cut(turn, cut_at))?;
        let is_within =
            |point: &Point| step.is_none() || (point.place.step == step && point.place.phase != Some(StepPhase::After));
        let (start, end) =
            points.iter().position(is_within).zip(points.iter().rposition(is_within)).ok_or_else(|| match step {
                Some(step) if !points.is_empty() => Error::StepWithoutTool { step },
                _ => Error::UnknownPoint { point: turn.into() },
            })?;
        let last = points.get(end + 1).unwrap_or(&points[end]).clone();
        let is_open_ended = cut_at.is_none() && end + 1 == points.len() && last.place.kind != PointKind::End;
        let is_part = step.is_some() || cut_at.is_some();
        Ok(Self { turn: turn.into(), first: points[start].clone(), last, is_open_ended, is_part })
    }

    fn covers(&self, version: &FileVersion) -> bool {
        (self.first.seq..self.last.seq + i64::from(self.is_open_ended)).contains(&version.seq)
    }

    fn made(&self, version: &FileVersion) -> bool {
        version.author.agent().is_some_and(|(_, turn)| turn == Some(&self.turn))
            && (!self.is_part || self.covers(version))
    }

    fn may_have_made(&self, version: &FileVersion) -> bool {
        self.made(version) || (matches!(version.author, Author::Unknown { .. }) && self.covers(version))
    }
}

impl Planner<'_, '_> {
    pub(super) fn revert(&mut self, turn: &str) -> Result<Draft> {
        let stretch = Stretch::find(self.store, turn, &self.request)?;
        let Stretch { first, last, .. } = &stretch;
        // Only the turn's own family has its agent as an author, and another conversation may be asking.
        let theirs = self.store.read(|db| db.family(&first.place.session, None))?;
        let family = if self.family.has(&first.place.session) { self.family.clone() } else { theirs };
        let recorded = self.changes_seen_by(&family, first, None)?.0.into_iter();
        let touched = recorded.filter(|(_, versions)| versions.iter().any(|version| stretch.may_have_made(version)));
        let now = self.scan(touched.map(|(path, _)| path).collect())?;
        let changes = self.changes_seen_by(&family, first, Some(&now))?;

        let Sides { left, .. } = Sides::between(self.store, &family, (last.tree, Some(last.seq)), first)?;
        let moves = Moves::new(self.store, &changes, self.locked.control)?;
        let work = Work::find(&changes, &moves, |version| stretch.may_have_made(version))?;
        let mut draft = Draft { left, target: Some(first.clone()), followed: work.followed(), ..Draft::default() };
        for (path, versions) in &work.files {
            let (first_path, earliest) = versions[0];
            let Some(file) = self.change_to(&now, path, earliest.before.clone(), &mut draft.left)? else { continue };
            let stays =
                |version: &FileVersion| [path, first_path].iter().any(|path| self.request.keeps(path, &version.author));
            let going = joined(work.at(path).filter(|version| stretch.made(version) && !stays(version)));
            let undoing = going.into_iter().rev().map(|(before, after)| (after, before)).collect_vec();
            let wanted =
                draft.merge_with(path, Side::Ours, |favoured| self.merge_all(&file.before, &undoing, favoured))?;
            // Nothing is left of the turn's own change, so there is nothing to offer.
            if wanted.as_ref() == Ok(&file.before) && !stays(earliest) {
                continue;
            }
            draft.propose(file, wanted);
        }
        for (old, new) in &work.moves {
            if let Some(last) = work.at(new).next_back() {
                self.move_with_edits(&mut draft, (new, old), &last.after)?;
            }
        }
        // What other turns did stays, and is no reason for this plan.
        let named = changes.only(|version| stretch.made(version) || version.author.agent().is_none());
        let authors = draft.files.keys().map(|path| work.authors(&named, path)).collect_vec();
        let request = self.request.clone();
        drop(moves);
        draft.consider(changes, move |path, version| !stretch.made(version) || request.keeps(path, &version.author));
        draft.files.values_mut().zip(authors).for_each(|(planned, authors)| planned.file.authors = authors);
        Ok(Draft { now: Some(now), ..draft })
    }

    /// Merges the changes that a turn of any session made onto the files as they are.
    pub(super) fn apply_turn(&mut self, turn: &str) -> Result<Draft> {
        let stretch = Stretch::find(self.store, turn, &self.request)?;
        let Stretch { first, last, .. } = &stretch;
        let theirs = self.store.read(|db| db.family(&first.place.session, None))?;
        let Sides { left, .. } = Sides::between(self.store, &theirs, (last.tree, Some(last.seq)), first)?;
        // The restore that left the turn's branch may have taken back renames from before the turn.
        let since = self.store.read(|db| {
            let restores = db.restores_from(first.seq)?;
            let targets: Vec<_> = restores.iter().map(|it| db.find_point(it.target.as_deref())).try_collect()?;
            Ok(targets.into_iter().flatten().map(|point| point.seq).fold(first.seq, i64::min))
        })?;
        let history = History::load(self.store, theirs, since, &[])?.cancelled_by(self.locked.control);
        let is_own = |version: &FileVersion| stretch.made(version) && (first.seq..last.seq).contains(&version.seq);
        let made = history.changes(first.seq, Some(last.seq), None)?.only(is_own);
        let now = self.scan(made.0.keys().cloned().collect())?;
        let changes = history.changes(since, None, Some(now.tree))?;
        let moves = Moves::new(self.store, &changes, self.locked.control)?;
        let work = Work::find(&changes, &moves, is_own)?;

        let mut draft = Draft { left, target: Some(last.clone()), followed: work.followed(), ..Draft::default() };
        for path in work.files.keys() {
            let joined = joined(work.at(path));
            let Some(file) = self.change_to(&now, path, joined[joined.len() - 1].1.clone(), &mut draft.left)? else {
                continue;
            };
            let wanted =
                draft.merge_with(path, Side::Ours, |favoured| self.merge_all(&file.before, &joined, favoured))?;
            if wanted.as_ref() != Ok(&file.before) {
                draft.propose(FileChange { authors: work.authors(&made, path), ..file }, wanted);
            }
        }
        for (old, new) in &work.moves {
            if let Some(earliest) = work.at(old).next() {
                self.move_with_edits(&mut draft, (old, new), &earliest.before)?;
            }
        }
        Ok(Draft { now: Some(now), ..draft })
    }

    /// Binds the halves of a move that the plan makes. If the file is no longer as the turn `saw` it, the edits go along.
    fn move_with_edits(&self, draft: &mut Draft, (from, to): (&TreePath, &TreePath), saw: &State) -> Result<()> {
        let (Some(going), Some(coming)) = (draft.files.get(from), draft.files.get(to)) else { return Ok(()) };
        if !going.file.after.is_absent() || !coming.file.before.is_absent() {
            return Ok(());
        }
        if going.conflict == Some(Conflict::EditedAndDeleted)
            && coming.selected
            && let Ok(merged) = merge(self.store, saw, &going.file.before, &coming.file.after, None)?
        {
            let exact = Some(coming.file.after.clone()).filter(|exact| *exact != merged);
            let coming = PlannedFile { exact, ..coming.file.clone().ending_in(merged).into() };
            draft.add(going.file.clone().into());
            draft.add(coming);
        }
        draft.bonds.push(Bond::Move { old: to.clone(), new: from.clone() });
        Ok(())
    }

    /// Makes each change, given as its two sides, on top of `state`.
    fn merge_all(&self, state: &State, changes: &[(&State, &State)], favoured: Option<Side>) -> Result<Merged> {
        let mut merged = Ok(state.clone());
        for (from, to) in changes {
            if let Ok(so_far) = &merged {
                merged = merge(self.store, from, so_far, to, favoured)?;
            }
        }
        Ok(merged)
    }
}
