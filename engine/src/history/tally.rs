//! Counts what each turn changed. The store keeps the counts of finished turns, so each is counted once.

use std::collections::HashSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::history::changes::{Changes, History};
use crate::history::compare::renames;
use crate::history::lines::count_lines;
use crate::history::losses::{Git, Loss, Losses};
use crate::model::author::{Author, Span};
use crate::model::change::{Counts, Lines};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::{TreePath, parents_of};
use crate::model::point::{Point, PointKind};
use crate::model::session::{Family, Running};
use crate::model::state::{Reason, State, is_bare_directory};
use crate::model::tree::Difference;
use crate::store::Store;
use crate::store::derived::Derived;

/// Whose turns are counted, and as whom.
pub struct View<'a> {
    pub store: &'a Store,
    pub family: &'a Family,
    pub running: &'a [Running],
    pub git: &'a dyn Git,
    pub control: &'a Control,
}

#[derive(Serialize, Deserialize)]
pub struct Tally {
    pub counts: Counts,
    pub ignored_files: usize,
    pub others_files: usize,
    pub elsewhere: Vec<String>,
    pub losses: Vec<Loss>,
    pub outside: Option<Outside>,
    pub unreadable: bool,
    /// For each of the turn's points, how many paths differ from the one before.
    pub changed: Vec<usize>,
}

/// The outside changes between the point `from` and a turn.
#[derive(Serialize, Deserialize, TS)]
pub struct Outside {
    pub files: usize,
    pub from: String,
}

/// Each turn's key with the indexes of its points, in the order in which the turns began.
fn turns_among(points: &[&Point]) -> Vec<(String, Vec<usize>)> {
    let turns = points.iter().enumerate().filter_map(|(index, point)| Some((point.place.turn.as_deref()?, index)));
    let turns = turns.into_group_map().into_iter().sorted_by_key(|(_, indexes)| indexes[0]);
    turns.map(|(key, indexes)| (key.into(), indexes)).collect()
}

/// `points` are the family's from some point on, with no turn cut in two.
pub fn tally_turns(view: &View, points: &[&Point]) -> Result<Vec<(String, Vec<usize>, Tally)>> {
    let &View { store, family, running, git, control } = view;
    let losses = Losses::new(store, git, control);
    let Some(from) = points.first().map(|point| point.seq) else { return Ok(vec![]) };
    let (kept, (_, before_all)) = store.read(|db| Ok((db.tallies(from)?, db.points_before(family, from)?)))?;
    let surroundings = Surroundings::read(view, before_all.as_ref().map_or(from, |point| point.seq))?;
    let (mut history, mut tallies, mut fresh) = (None, Vec::new(), Vec::new());

    let mut turns = turns_among(points).into_iter().peekable();
    while let Some((key, indexes)) = turns.next() {
        let own = indexes.iter().map(|&index| points[index]).collect_vec();
        let previous =
            points[..indexes[0]].iter().rfind(|point| point.place.turn.is_some()).copied().or(before_all.as_ref());
        let basis = surroundings.basis_of(previous, &own);
        if let Some(tally) = kept.get(&own[0].seq).and_then(|kept| kept.value(basis)) {
            tallies.push((key, indexes, tally));
            continue;
        }
        let history = match &mut history {
            Some(loaded) => loaded,
            unloaded => {
                let seqs = previous.unwrap_or(own[0]).seq..=points[points.len() - 1].seq;
                unloaded.insert(History::between(store, family.clone(), seqs, running)?.cancelled_by(control))
            }
        };
        let (tally, intervals) = (tally_turn(view, history, &losses, previous, &own)?, history.take_fresh());
        let is_over = turns.peek().is_some() || own.iter().any(|point| point.place.kind == PointKind::End);
        // A tally with unreadable parts is not saved, since a repair may mend them.
        if is_over && !tally.unreadable {
            fresh.push((own[0].seq, Derived::new(basis, &tally), intervals));
        }
        tallies.push((key, indexes, tally));
    }

    if !fresh.is_empty() {
        // A store that cannot be written can still be read.
        let _ = store.stage("timeline.remember", |db| {
            fresh.iter().try_for_each(|(first, tally, intervals)| {
                db.save_tally(*first, tally)?;
                intervals.iter().try_for_each(|interval| interval.save(db))
            })
        });
    }
    Ok(tallies)
}

/// Counts the first points of a turn, which are all that a fork has of it. The store keeps these counts under the last
/// of them, since those of the whole turn are under the first.
pub fn tally_half(view: &View, points: &[Point]) -> Result<Option<Tally>> {
    let &View { store, family, running, git, control } = view;
    let Some((first, last)) = points.first().zip(points.last()) else { return Ok(None) };
    let own = points.iter().collect_vec();
    let basis = Surroundings::read(view, first.seq)?.basis_of(None, &own);
    let kept = store.read(|db| db.tally(last.seq))?;
    if let Some(tally) = kept.and_then(|kept| kept.value(basis)) {
        return Ok(Some(tally));
    }
    let history = History::load(store, family.clone(), first.seq, running)?.cancelled_by(control);
    let spans = store.read(|db| db.spans_after(first.seq))?;
    let begun = spans.iter().filter(|span| span.since < last.seq);
    let tally = Tally {
        elsewhere: Span::elsewhere(begun, family, first.place.turn.as_deref()),
        ..tally_turn(view, &history, &Losses::new(store, git, control), None, &own)?
    };
    if first.seq != last.seq && !tally.unreadable {
        let derived = Derived::new(basis, &tally);
        let _ = store.stage("timeline.remember", |db| db.save_tally(last.seq, &derived));
    }
    Ok(Some(tally))
}

/// What else a turn's counts depend on, besides its points.
struct Surroundings {
    edition: String,
    /// The family's sessions, each with the `seq` of its first point. A fork that comes later changes no earlier author.
    sessions: Vec<(String, i64)>,
    /// Of every session's points, since removing one takes away what was known of that time.
    seqs: Vec<i64>,
}

impl Surroundings {
    fn read(view: &View, from: i64) -> Result<Self> {
        view.store.read(|db| {
            Ok(Self { edition: db.edition()?, sessions: db.first_seqs(view.family)?, seqs: db.seqs_from(from)? })
        })
    }

    fn basis_of(&self, previous: Option<&Point>, own: &[&Point]) -> Hash {
        let points = previous.iter().chain(own).map(|point| (point.seq, point.tree)).collect_vec();
        let (first, last) = (points[0].0, points[points.len() - 1].0);
        let everyones = self.seqs.partition_point(|&seq| seq <= last) - self.seqs.partition_point(|&seq| seq < first);
        let sessions = self.sessions.iter().take_while(|&&(_, since)| since <= last).map(|(session, _)| session);
        let basis = (&self.edition, sessions.sorted().collect_vec(), everyones, points);
        Hash::of(&postcard::to_stdvec(&basis).expect("a basis always encodes"))
    }
}

fn tally_turn(
    view: &View,
    history: &History,
    losses: &Losses,
    previous: Option<&Point>,
    own: &[&Point],
) -> Result<Tally> {
    let (first, last) = (own[0], own[own.len() - 1]);
    let outside = previous.map(|previous| outside_changes(history, previous, first)).transpose()?;
    let changes = unless_damaged(history.changes(first.seq, Some(last.seq), None))?;
    let counted = unless_damaged(count_turn(view, &changes, first, last).map(Some))?;
    let count_step = |(before, after): (&&Point, &&Point)| unless_damaged(count_changes(view, before.tree, after.tree));
    let steps: Vec<Counts> = own.iter().tuple_windows().map(count_step).try_collect()?;
    let (counts, ignored_files, others_files) = counted.unwrap_or_default();
    Ok(Tally {
        counts,
        ignored_files,
        others_files,
        elsewhere: history.elsewhere(first.place.turn.as_deref()),
        losses: unless_damaged(losses.of_turn(own, &changes))?,
        outside: outside.filter(|outside| outside.files > 0),
        unreadable: counted.is_none() || has_unreadable_change(view.store, first.tree, last.tree)?,
        changed: [0].into_iter().chain(steps.iter().map(|counts| counts.files)).collect(),
    })
}

type Changed = (TreePath, State, State);

/// The changes as a list would show them: a directory is left out if it holds another change.
fn visible(mut changed: Vec<Changed>) -> Vec<Changed> {
    let parents = parents_of(changed.iter().map(|(path, ..)| path));
    changed.retain(|(path, before, after)| !(is_bare_directory(before, after) && parents.contains(path)));
    changed
}

/// A damaged point still gets its stop on the timeline, with nothing to show.
pub fn unless_damaged<T: Default>(result: Result<T>) -> Result<T> {
    match result {
        Err(Error::StoreDamaged { .. }) => Ok(T::default()),
        other => other,
    }
}

fn has_unreadable_change(store: &Store, before: Hash, after: Hash) -> Result<bool> {
    let is_unreadable =
        |found: &Difference| [&found.before, &found.after].iter().any(|node| node.state() == Err(Reason::Unreadable));
    Ok(store.differences(before, after)?.iter().any(is_unreadable))
}

fn changed_paths(store: &Store, before: Hash, after: Hash) -> Result<Vec<Changed>> {
    let differences = store.differences(before, after)?;
    let known = differences
        .iter()
        .filter_map(|found| Some((found.path.clone(), found.before.state().ok()?, found.after.state().ok()?)));
    Ok(visible(known.collect()))
}

fn outside_changes(history: &History, from: &Point, to: &Point) -> Result<Outside> {
    let changes = unless_damaged(history.changes(from.seq, Some(to.seq), None))?;
    let outside = changes.0.into_iter().filter_map(|(path, versions)| {
        let version = versions.into_iter().find(|version| version.author.stays(false))?;
        Some((path, version.before, version.after))
    });
    Ok(Outside { files: visible(outside.collect()).len(), from: from.id.clone() })
}

fn count_changes(view: &View, before: Hash, after: Hash) -> Result<Counts> {
    let count = || count_as_listed(view, &changed_paths(view.store, before, after)?);
    view.store.known_counts.get_or_try((before, after), |_| 0, count).map(|counts| *counts)
}

/// A rename is one file, with the lines that were edited in it.
fn count_as_listed(&View { store, control, .. }: &View, changed: &[Changed]) -> Result<Counts> {
    let mut sides = changed.iter().map(|(_, before, after)| Some((before, after))).collect_vec();
    for (deleted, created) in renames(store, &sides.iter().flatten().copied().collect_vec(), control)? {
        (sides[deleted], sides[created]) = (None, Some((&changed[deleted].1, &changed[created].2)));
    }
    let mut counts = Counts::default();
    for (before, after) in sides.into_iter().flatten() {
        control.check()?;
        let lines =
            if before.content() == after.content() { Lines::default() } else { count_lines(store, before, after)? };
        counts.files += 1;
        counts.added += u64::from(lines.added);
        counts.removed += u64::from(lines.removed);
    }
    Ok(counts)
}

/// The counts of a turn, how many of its files are git-ignored, and how many more only others changed meanwhile.
fn count_turn(view: &View, changes: &Changes, first: &Point, last: &Point) -> Result<(Counts, usize, usize)> {
    let mut changed = changed_paths(view.store, first.tree, last.tree)?;
    // The first point does not hold a file outside the workspace, but the tool that edited it saved it first.
    for (path, versions) in &changes.0 {
        let (before, after) = (&versions[0].before, &versions[versions.len() - 1].after);
        let is_declared = matches!(versions[0].author, Author::Tool { .. }) && !after.is_directory();
        if is_declared && before != after && view.store.state(first.tree, path)?.is_err() {
            changed.push((path.clone(), before.clone(), after.clone()));
        }
    }
    let is_others = |(path, ..): &Changed| {
        let authors = changes.authors(path);
        !authors.is_empty() && authors.iter().all(|author| matches!(author, Author::Outside { .. }))
    };
    let (others, mut own): (Vec<_>, Vec<_>) = changed.into_iter().partition(is_others);
    let (counts, listed) = (count_as_listed(view, &own)?, own.len());

    let differences = view.store.differences(first.tree, last.tree)?;
    let ignored: HashSet<_> = differences.iter().filter(|found| found.git_ignored).map(|found| &found.path).collect();
    own.retain(|(path, ..)| !ignored.contains(path));
    let in_git = if own.len() == listed { counts.files } else { count_as_listed(view, &own)?.files };
    Ok((counts, counts.files.saturating_sub(in_git), count_as_listed(view, &others)?.files))
}
