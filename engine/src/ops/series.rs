//! Turns as commits that apply in a row.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use itertools::Itertools;

use crate::history::changes::{Changes, History};
use crate::history::moves::{Half, Moves};
use crate::history::replay::takes_out;
use crate::history::sides::Past;
use crate::history::three_way::Side;
use crate::model::author::FileVersion;
use crate::model::change::{Detail, FileChange};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::path::{PathSet, TreePath, parents_of};
use crate::model::point::{Point, PointKind};
use crate::model::restore::{PlanKind, RestoreState};
use crate::model::session::Family;
use crate::model::state::State;
use crate::ops::blobs::Blobs;
use crate::ops::compare::compare_sides;
use crate::ops::gate::Gate;
use crate::ops::workspace::Workspace;
use crate::store::Store;

/// Work that was not asked for. The order is that of its commits.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needed {
    /// Uncommitted when the first turn began.
    Earlier,
    /// The turn with this key, which began at `seq`, or without a key the edits by others before that.
    Between { seq: i64, turn: Option<String> },
}

const LATEST_EDITS: Needed = Needed::Between { seq: i64::MAX, turn: None };

pub struct TurnCommits {
    /// The earlier changes that `own` needs in order to apply.
    pub needed: BTreeMap<Needed, Vec<FileChange>>,
    pub own: Vec<FileChange>,
    /// Where the turn began, and where it ended.
    pub ends: (Point, Point),
}

#[derive(Default)]
pub struct Series {
    /// One entry for each of the turns. The first applies to the commit that it started from, or without one to the
    /// workspace as it was then.
    pub turns: Vec<TurnCommits>,
    /// The files from which changes are left out, since they have been reverted.
    pub reverted: PathSet,
    /// The files in which a turn builds on work that is uncommitted or was to be left out, so that it is in `needed`.
    pub carried: PathSet,
}

pub fn ends_of_turn(workspace: &Workspace, session: &str, key: &str) -> Result<(Point, Point)> {
    let points = workspace.store.read(|db| db.points_of_turn_in(session, key))?;
    points.first().cloned().zip(points.last().cloned()).ok_or_else(|| Error::UnknownPoint { point: key.into() })
}

pub fn commits_of_turns(
    workspace: &Workspace,
    gate: &mut Gate,
    session: &str,
    keys: &[&str],
    control: &Control,
) -> Result<Series> {
    let store = &workspace.store;
    let turns: Vec<_> = keys.iter().map(|key| ends_of_turn(workspace, session, key)).try_collect()?;
    let Some((base, _)) = turns.first() else { return Ok(Series::default()) };
    let (family, points) = (store.read(|db| db.family(session, None))?, workspace.log(session)?);
    let at_base = Past::at(store, &family, base, None)?;
    let reverts = reverts_since(store, &family, session, base)?;
    let history = History::load(store, family, base.seq, &workspace.leases.running()?)?.cancelled_by(control);
    let changes = history.changes(base.seq, None, None)?;
    // The command line captures only the starts of turns and knows no authors, so there a turn lasts until the next.
    let has_only_starts = !points.iter().any(|point| matches!(point.place.kind, PointKind::Step | PointKind::End));
    let starts = points.iter().filter(|point| point.place.kind == PointKind::Turn).collect_vec();
    let turn_of = |version: &FileVersion| match version.author.agent() {
        _ if has_only_starts => starts.iter().rfind(|start| start.seq <= version.seq)?.place.turn.clone(),
        agent => agent?.1.map(String::from),
    };
    let others = starts.iter().filter_map(|start| Some((start.place.turn.clone()?, start.seq)));

    let mut builder = Builder {
        store,
        gate,
        base,
        at_base,
        changes: &changes,
        moves: Moves::new(store, &changes, control)?,
        turn_of: &turn_of,
        skipped: others.filter(|(key, _)| !keys.contains(&&**key)).collect(),
        blobs: Blobs::new(workspace, base),
        uncommitted: HashMap::new(),
        reached: BTreeMap::new(),
        series: Series::default(),
    };
    for (key, (first, last)) in keys.iter().zip(&turns) {
        let next = starts.iter().copied().find(|start| has_only_starts && start.seq > last.seq);
        let mut own = match next {
            Some(next) => {
                let compared =
                    compare_sides(workspace, session, (Some(&first.id), Some(&next.id)), &[], Detail::Bare, control)?;
                compared.files.into_iter().filter(|file| builder.gate.passes(file)).collect()
            }
            None => builder.gate.work_of_turn(&history, first, last)?,
        };
        let last = next.unwrap_or(last);
        for (_, rescue) in reverts.iter().filter(|(turn, _)| turn == key) {
            own.iter_mut().try_for_each(|file| builder.take_revert_out(file, first.seq..last.seq, rescue))?;
        }
        own.retain(FileChange::shows_in_git);
        builder.add(own, first, last)?;
    }
    Ok(builder.series)
}

/// The reverts that stand in a session or those that it was forked from, each as its turn and its rescue.
fn reverts_since(store: &Store, family: &Family, session: &str, base: &Point) -> Result<Vec<(String, Point)>> {
    let is_inherited = |from: &str| family.branch_of(from, "").iter().any(|member| member == session);
    store.read(|db| {
        let mut reverts = Vec::new();
        for restore in db.restores_from(base.seq)? {
            let stands = !restore.undone && restore.state != RestoreState::RolledBack;
            if restore.kind == PlanKind::Revert && stands && is_inherited(&restore.session) {
                let turn = db.find_point(restore.target.as_deref())?.and_then(|target| target.place.turn);
                reverts.extend(turn.zip(db.find_point(restore.rescue.as_deref())?));
            }
        }
        Ok(reverts)
    })
}

struct Builder<'a, 'gate> {
    store: &'a Store,
    gate: &'a mut Gate<'gate>,
    base: &'a Point,
    at_base: Past<'a>,
    changes: &'a Changes,
    moves: Moves<'a>,
    turn_of: &'a dyn Fn(&FileVersion) -> Option<String>,
    /// The session's turns that are not in the series, each with the `seq` of its start.
    skipped: HashMap<String, i64>,
    blobs: Blobs<'a>,
    /// The files that had uncommitted work when the series began, as the commit has them and as they were then.
    uncommitted: HashMap<TreePath, (State, State)>,
    /// Each path after the commits so far, and the `seq` up to which they have dealt with it.
    reached: BTreeMap<TreePath, (State, i64)>,
    series: Series,
}

impl<'a> Builder<'a, '_> {
    /// What the patches so far leave at a path, if that is known. Git never had a file that it ignored.
    fn so_far(&mut self, path: &TreePath) -> Result<Option<State>> {
        if let Some((state, _)) = self.reached.get(path) {
            return Ok(Some(state.clone()));
        }
        if self.store.entry(self.base.tree, path)?.git_ignored {
            return Ok(Some(State::Absent));
        }
        let Ok((state, _)) = self.at_base.recall(path)? else { return Ok(None) };
        // What is excluded must not get into the store from Git.
        if self.gate.keeps_out(path, false) {
            return Ok(Some(state));
        }
        let committed = self.blobs.checked_out(self.gate, path, &state)?;
        if committed != state {
            self.uncommitted.insert(path.clone(), (committed.clone(), state));
        }
        Ok(Some(committed))
    }

    fn halves(&self, path: &TreePath, during: Range<i64>) -> Vec<Half<'a>> {
        let Some((path, versions)) = self.changes.0.get_key_value(path) else { return vec![] };
        versions.iter().positions(|version| during.contains(&version.seq)).map(|index| (path, index)).collect()
    }

    fn take_revert_out(&mut self, file: &mut FileChange, turn: Range<i64>, rescue: &Point) -> Result<()> {
        let Some(&last) = self.halves(&file.path, turn.clone()).last() else { return Ok(()) };
        let path = self.moves.place(last, rescue.seq, |version| turn.contains(&version.seq))?;
        let mut restored = self.changes.of(&path).iter().filter(|version| version.restored);
        let Some(revert) = restored.find(|version| version.from == rescue.id) else { return Ok(()) };
        // An exact rewind, or an apply, may have brought the change back.
        let (mut stands, store) = (true, self.store);
        for later in restored {
            self.gate.hold_store()?;
            let again = FileVersion { before: revert.after.clone(), after: revert.before.clone(), ..revert.clone() };
            stands ^= takes_out(store, later, if stands { revert } else { &again })?;
        }
        if stands {
            let is_whole = revert.after == file.before || !revert.before.is_blob() || !revert.after.is_blob();
            let merged = self.gate.merge(&revert.before, &file.after, &revert.after, Some(Side::Theirs))?;
            file.after = merged.ok().filter(|_| !is_whole).unwrap_or(file.before.clone());
            self.series.reverted.insert(file.path.clone());
        }
        Ok(())
    }

    fn add(&mut self, mut own: Vec<FileChange>, first: &Point, last: &Point) -> Result<()> {
        let (mut needed, turn) = (BTreeMap::<_, Vec<_>>::new(), first.seq..last.seq);
        let touched: PathSet = own.iter().map(|file| file.path.clone()).collect();
        for file in &mut own {
            let mut past = vec![file.path.clone()];
            let half = self.halves(&file.path, turn.clone()).first().copied();
            if let Some(half) = half.filter(|_| file.before.is_blob())
                && let Some(departure) = self.missing_move(half, &touched)?
            {
                let old = departure.0.clone();
                if (self.turn_of)(self.moves.version(departure)).is_some() || !file.after.is_blob() {
                    file.path = old.clone();
                    past.push(old);
                } else {
                    let removal = self.so_far(&old)?.map(|state| FileChange::new(old, state, State::Absent));
                    needed.entry(LATEST_EDITS).or_default().extend(removal);
                }
            }
            let Some(state) = self.so_far(&file.path)? else { continue };
            if !file.after.is_blob() {
                // A patch that deletes a file does not need the edits that others made to it first.
                *file = FileChange::new(file.path.clone(), state, file.after.clone());
                continue;
            }
            let source = half.map(|half| self.moves.source(half)).transpose()?.flatten();
            if let Some(source) = source.filter(|_| !file.before.is_blob()) {
                let moved = (&self.moves.version(source).before, &file.after);
                file.after = self.rebase(std::slice::from_ref(source.0), moved, first.seq)?.1;
                if let Some(sides) = self.uncommitted.get(source.0).cloned() {
                    self.uncommitted.insert(file.path.clone(), sides);
                }
                needed.entry(LATEST_EDITS).or_default().push(FileChange::new(
                    file.path.clone(),
                    state,
                    file.before.clone(),
                ));
                continue;
            }
            (file.before, file.after) = self.rebase(&past, (&file.before, &file.after), first.seq)?;
            for (work, change) in self.steps_between(&past, state, file, first.seq)? {
                needed.entry(work).or_default().push(change);
            }
        }
        // A file may have made way for a folder, or a folder for a file.
        let touched: PathSet = own.iter().chain(needed.values().flatten()).map(|file| file.path.clone()).collect();
        let written: PathSet = own.iter().filter(|file| file.after.is_blob()).map(|file| file.path.clone()).collect();
        let (folders, since_base) = (parents_of(written.iter()), self.store.differences(self.base.tree, last.tree)?);
        let reached = self.reached.keys().cloned().collect_vec();
        for path in since_base.iter().map(|found| &found.path).chain(&reached).unique() {
            let is_in_the_way = folders.contains(path) || path.ancestors().any(|parent| written.contains(&parent));
            if is_in_the_way && !touched.contains(path) {
                let removal = self.so_far(path)?.map(|state| FileChange::new(path.clone(), state, State::Absent));
                needed.entry(LATEST_EDITS).or_default().extend(removal);
            }
        }
        needed.values_mut().for_each(|files| files.retain(|file| self.gate.passes(file)));
        let ends =
            needed.values().flatten().chain(&own).map(|file| (file.path.clone(), (file.after.clone(), last.seq)));
        self.reached.extend(ends);
        own.retain(|file| self.gate.passes(file));
        self.series.turns.push(TurnCommits { needed, own, ends: (first.clone(), last.clone()) });
        Ok(())
    }

    fn is_there(&mut self, path: &TreePath) -> Result<bool> {
        Ok(self.so_far(path)?.is_some_and(|state| state.is_blob()))
    }

    /// The skipped turn that made a change.
    fn skipped_turn(&self, version: &FileVersion) -> Option<Needed> {
        let key = (self.turn_of)(version)?;
        Some(Needed::Between { seq: *self.skipped.get(&key)?, turn: Some(key) })
    }

    fn is_edit_by_others(&self, version: &FileVersion) -> bool {
        version.author.stays(false) && (self.turn_of)(version).is_none()
    }

    /// The move that brought a file to its path, if the patches so far still have the file at the old one.
    fn missing_move(&mut self, half: Half<'a>, touched: &PathSet) -> Result<Option<Half<'a>>> {
        if self.is_there(half.0)? {
            return Ok(None);
        }
        for departure in self.moves.departures_before(half)? {
            let is_dealt_with =
                self.reached.get(departure.0).is_some_and(|it| it.1 > self.moves.version(departure).seq);
            if !is_dealt_with && !touched.contains(departure.0) && self.is_there(departure.0)? {
                return Ok(Some(departure));
            }
        }
        Ok(None)
    }

    /// The two sides of a change without the work that is left out, if the change can do without it. `past` has the
    /// file's paths, of which the last is the one in the patches.
    fn rebase(&mut self, past: &[TreePath], (before, after): (&State, &State), until: i64) -> Result<(State, State)> {
        let (path, changes, as_made) = (&past[past.len() - 1], self.changes, Ok((before.clone(), after.clone())));
        let earlier = past.iter().flat_map(|path| changes.of(path)).filter(|version| version.seq < until);
        let Some(bare) = self.so_far(path)? else { return as_made };
        let lacks_work = past.iter().any(|path| self.series.reverted.contains(path))
            || self.uncommitted.contains_key(path)
            || earlier.clone().any(|version| self.skipped_turn(version).is_some());
        if !lacks_work {
            return as_made;
        }

        let (since, mut edited) = (self.reached.get(path).map_or(0, |reached| reached.1), bare.clone());
        for version in earlier.filter(|version| version.seq >= since).sorted_by_key(|version| version.seq) {
            if self.is_edit_by_others(version) {
                edited = self.gate.merge(&version.before, &edited, &version.after, None)?.unwrap_or(edited);
            }
        }
        for start in [edited, bare] {
            // A move changes no line, and so merges even with a file that is not there.
            if let Some(merged) = self.gate.merge(before, &start, after, None)?.ok().filter(State::is_blob) {
                return Ok((start, merged));
            }
        }
        self.series.carried.insert(path.clone());
        // Of the work that was uncommitted, only the places that have changed again since are needed.
        let Some((committed, at_base)) = self.uncommitted.get(path) else { return as_made };
        let bare = self.gate.merge(at_base, committed, after, Some(Side::Theirs))?;
        let Some(bare) = bare.ok().filter(State::is_blob) else { return as_made };
        self.gate.merge(after, &bare, before, None)?.map_or(as_made, |start| Ok((start, bare)))
    }

    /// Splits the way from `state` to the start of a turn's change by whose work each part is.
    fn steps_between(
        &mut self,
        past: &[TreePath],
        mut state: State,
        FileChange { path, before: goal, after, .. }: &FileChange,
        until: i64,
    ) -> Result<Vec<(Needed, FileChange)>> {
        let (mut parts, mut steps) = (Vec::new(), BTreeMap::new());
        if self.series.carried.contains(path) {
            if let Some((committed, at_base)) = self.uncommitted.get(path).cloned() {
                // `after` already lacks the uncommitted lines that are not needed, so those are the ones that come back.
                let whole = self.gate.merge(&committed, &at_base, after, Some(Side::Theirs))?.ok();
                let needed = whole.map(|whole| self.gate.merge(&whole, after, &at_base, None)).transpose()?;
                parts.push((Needed::Earlier, committed, needed.and_then(|it| it.ok()).unwrap_or(at_base)));
            }
            let earlier = past.iter().flat_map(|path| self.changes.of(path)).filter(|version| version.seq < until);
            let mut next_turn = None;
            for version in earlier.sorted_by_key(|version| version.seq).rev() {
                let work = self.skipped_turn(version);
                if let Some(Needed::Between { seq, .. }) = work {
                    next_turn = Some(seq);
                }
                let edits = next_turn.filter(|_| self.is_edit_by_others(version));
                let work = work.or(edits.map(|seq| Needed::Between { seq, turn: None }));
                parts.extend(work.map(|work| (work, version.before.clone(), version.after.clone())));
            }
        }
        for (work, from, to) in parts.into_iter().rev().sorted_by(|one, other| one.0.cmp(&other.0)) {
            let is_in_goal = self.gate.merge(&to, goal, &from, None)?.ok().as_ref() != Some(goal);
            if let Some(next) = self.gate.merge(&from, &state, &to, None)?.ok().filter(|_| is_in_goal && state != *goal)
            {
                let start = steps.remove(&work).map_or(state, |step: FileChange| step.before);
                steps.insert(work, FileChange::new(path.clone(), start, next.clone()));
                state = next;
            }
        }
        steps.insert(LATEST_EDITS, FileChange::new(path.clone(), state, goal.clone()));
        Ok(steps.into_iter().collect())
    }
}
