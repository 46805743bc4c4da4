//! The planners that act on one turn or step: take its changes back, or make them again here.

use itertools::Itertools;

use crate::history::changes::History;
use crate::history::merge::{Merged, merge};
use crate::history::sides::Sides;
use crate::history::three_way::Side;
use crate::model::author::{Author, FileVersion};
use crate::model::change::FileChange;
use crate::model::error::{Error, Result};
use crate::model::plan::PlanRequest;
use crate::model::point::{Point, PointKind, StepPhase};
use crate::model::state::State;
use crate::ops::plan::draft::{Draft, Planner};
use crate::ops::plan::keep::propose;
use crate::store::Store;

/// Joins each run of changes that `role` gives the same answer for into one change.
fn runs<Role: PartialEq>(versions: &[FileVersion], role: impl Fn(&FileVersion) -> Role) -> Vec<(Role, &State, &State)> {
    let single = versions.iter().map(|version| (role(version), &version.before, &version.after));
    single
        .coalesce(|first, next| if first.0 == next.0 { Ok((first.0, first.1, next.2)) } else { Err((first, next)) })
        .collect()
}

/// The part of a turn that is to be reverted or applied.
#[derive(Clone)]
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
        let recorded = self.changes_since(first, None)?.0.into_iter();
        let touched = recorded.filter(|(_, versions)| versions.iter().any(|version| stretch.may_have_made(version)));
        let scan = self.scan_of(touched.map(|(path, _)| path).collect())?;
        let now = self.locked.scan(&scan)?;
        let changes = self.changes_since(first, Some(&now))?;

        let Sides { left, .. } = Sides::between(self.store, &self.family, (last.tree, Some(last.seq)), first)?;
        let mut draft = Draft { left, target: Some(first.clone()), ..Draft::default() };
        for (path, versions) in &changes.0 {
            let Some(earliest) = versions.iter().find(|version| stretch.may_have_made(version)) else { continue };
            let Some(file) = self.change_to(&now, path, earliest.before.clone(), &mut draft.left)? else { continue };
            let claimed = self.is_claimed(path);
            let runs = runs(versions, |version| stretch.made(version) && !version.author.stays(claimed));
            let undoing =
                runs.iter().rev().filter(|(goes, ..)| *goes).map(|&(_, before, after)| (after, before)).collect_vec();
            let wanted =
                draft.merge_with(path, Side::Ours, |favoured| self.merge_all(&file.before, &undoing, favoured))?;
            // Nothing is left of the turn's own change, so there is nothing to offer.
            if wanted.as_ref() == Ok(&file.before) && !earliest.author.stays(claimed) {
                continue;
            }
            draft.files.extend(propose(file, wanted).map(|planned| (path.clone(), planned)));
        }
        let claim = self.request.claim.clone();
        // What other turns did stays, and is no reason for this plan.
        let named = changes.only(|version| stretch.made(version) || version.author.agent().is_none());
        draft.consider(changes, move |path, version| {
            !stretch.made(version) || version.author.stays(claim.iter().any(|claim| claim.covers(path)))
        });
        draft.files.iter_mut().for_each(|(path, planned)| planned.file.authors = named.authors(path));
        Ok(Draft { now: Some(now), ..draft })
    }

    /// Merges the changes that a turn of any session made onto the files as they are.
    pub(super) fn apply_turn(&mut self, turn: &str) -> Result<Draft> {
        let stretch = Stretch::find(self.store, turn, &self.request)?;
        let Stretch { first, last, .. } = &stretch;
        let theirs = self.store.read(|db| db.family(&first.place.session, None))?;
        let Sides { left, .. } = Sides::between(self.store, &theirs, (last.tree, Some(last.seq)), first)?;
        let changes = History::load(self.store, theirs, first.seq, &[])?.changes(first.seq, Some(last.seq), None)?;
        let made = changes.only(|version| stretch.made(version));
        let scan = self.scan_of(made.0.keys().cloned().collect())?;
        let now = self.locked.scan(&scan)?;

        let mut draft = Draft { left, target: Some(last.clone()), ..Draft::default() };
        for (path, versions) in &made.0 {
            let joined = versions.iter().map(|version| (&version.before, &version.after));
            let joined = joined
                .coalesce(|one, next| if one.1 == next.0 { Ok((one.0, next.1)) } else { Err((one, next)) })
                .collect_vec();
            let Some(file) = self.change_to(&now, path, joined[joined.len() - 1].1.clone(), &mut draft.left)? else {
                continue;
            };
            let wanted =
                draft.merge_with(path, Side::Ours, |favoured| self.merge_all(&file.before, &joined, favoured))?;
            if wanted.as_ref() != Ok(&file.before) {
                draft.files.extend(
                    propose(FileChange { authors: made.authors(path), ..file }, wanted)
                        .map(|planned| (path.clone(), planned)),
                );
            }
        }
        Ok(Draft { now: Some(now), ..draft })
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
