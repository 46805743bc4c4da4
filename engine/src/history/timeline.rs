//! The reads behind a timeline. None of them waits for a capture.

use std::collections::HashMap;

use bstr::ByteSlice;
use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::history::changes::History;
use crate::history::compare::renames;
use crate::history::lines::count_lines;
use crate::model::author::{Author, FileVersion};
use crate::model::change::{Counts, Lines};
use crate::model::error::{Error, Result};
use crate::model::git::{Head, HeadMove};
use crate::model::hash::Hash;
use crate::model::path::{TreePath, parents_of};
use crate::model::point::Point;
use crate::model::restore::Restore;
use crate::model::session::{Family, Lineage};
use crate::model::state::{Reason, State, is_bare_directory};
use crate::model::tree::Difference;
use crate::store::Store;

/// Everything about one session and those related to it by forks. Lists are oldest first.
#[skip_serializing_none]
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Timeline {
    /// The workspace's path, for display.
    pub workspace: String,
    /// The session and those related to it.
    pub sessions: Vec<Lineage>,
    /// The points of all of them.
    pub points: Vec<TimelinePoint>,
    /// The turns that have points.
    pub turns: Vec<Turn>,
    /// The turns whose capture failed.
    pub failures: Vec<Failure>,
    /// The restores that landed in one of the sessions.
    pub restores: Vec<Restore>,
    /// What a redo in this session would take back.
    pub redo: Option<Restore>,
    /// The workspace's restore that can be finished or rolled back.
    pub unfinished: Option<Restore>,
    /// The size of the workspace's store.
    pub store_bytes: u64,
}

#[skip_serializing_none]
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TimelinePoint {
    #[serde(flatten)]
    pub point: Point,
    /// How many paths differ from the same turn's previous point.
    pub changed: usize,
    /// Set if Git's HEAD is not where it was at the point before.
    pub head_move: Option<HeadMove>,
}

#[skip_serializing_none]
#[derive(Serialize, TS)]
#[ts(optional_fields)]
pub struct Turn {
    pub key: String,
    /// From the turn's first point to its latest.
    pub counts: Counts,
    /// How many files only others changed during the turn. They are not in `counts`.
    #[serde(rename = "othersFiles")]
    pub others_files: usize,
    pub outside: Option<Outside>,
    /// Some of what it changed cannot be read, or could not be then, so the counts may be too low.
    pub unreadable: Option<bool>,
}

/// The outside changes between the point `from` and a turn.
#[derive(Serialize, TS)]
pub struct Outside {
    pub files: usize,
    pub from: String,
}

#[derive(Serialize, TS)]
pub struct Failure {
    pub turn: String,
    pub message: String,
}

type Changed = (TreePath, State, State);

/// As a list would show them, without the directories that hold another of them.
fn visible(mut changed: Vec<Changed>) -> Vec<Changed> {
    let parents = parents_of(changed.iter().map(|(path, ..)| path));
    changed.retain(|(path, before, after)| !(is_bare_directory(before, after) && parents.contains(path)));
    changed
}

/// A damaged point still gets its stop on the timeline, with nothing to show.
pub fn unless_damaged<T: Default>(result: Result<T>) -> Result<T> {
    match result {
        Err(Error::Damaged(_)) => Ok(T::default()),
        other => other,
    }
}

/// The first and the latest point of each turn.
fn turn_ends(points: &[Point]) -> Vec<(&str, &Point, &Point)> {
    let turns = points.iter().filter_map(|point| Some((point.place.turn.as_deref()?, point))).into_group_map();
    let ends = turns.into_iter().map(|(key, points)| (key, points[0], points[points.len() - 1]));
    ends.sorted_by_key(|(_, first, _)| first.seq).collect()
}

/// The timeline without its turns and counts, and without what only the workspace knows: its path and its unfinished restore.
pub fn outline_of(store: &Store, session: &str, family: Family) -> Result<Timeline> {
    let points = store.read(|db| db.points_of_family(&family))?;
    store.read(|db| {
        Ok(Timeline {
            workspace: String::new(),
            sessions: family.0.clone(),
            points: with_head_moves(points),
            turns: vec![],
            failures: db.failures(&family)?.into_iter().map(|(turn, message)| Failure { turn, message }).collect(),
            restores: db.restores_of_family(&family)?,
            redo: db.redoable(session)?,
            unfinished: None,
            store_bytes: store.disk_bytes(),
        })
    })
}

fn with_head_moves(points: Vec<Point>) -> Vec<TimelinePoint> {
    let mut previous: Option<Head> = None;
    let mark = |point: Point| {
        let moved_from = previous.replace(point.head.clone()).filter(|from| from.differs_from(&point.head));
        TimelinePoint { head_move: moved_from.map(|from| HeadMove { from, to: point.head.clone() }), changed: 0, point }
    };
    points.into_iter().map(mark).collect()
}

/// Adds the turns and their counts to an outline.
#[tracing::instrument(skip_all)]
pub fn with_turns(store: &Store, mut timeline: Timeline) -> Result<Timeline> {
    let points: Vec<_> = timeline.points.iter().map(|counted| counted.point.clone()).collect();
    let history = History::load(
        store,
        Family(timeline.sessions.clone()),
        points.first().map_or(i64::MAX, |point| point.seq),
        &[],
    )?;
    for (key, first, last) in turn_ends(&points) {
        let earlier = &points[..points.partition_point(|point| point.seq < first.seq)];
        let previous = earlier.iter().rfind(|point| point.place.turn.is_some());
        let outside = previous.map(|previous| outside_changes(&history, previous, first)).transpose()?;
        let outside = outside.filter(|outside| outside.files > 0);
        let counted = unless_damaged(count_turn(store, &history, first, last).map(Some))?;
        let is_partial = counted.is_none() || timeline.failures.iter().any(|failure| failure.turn == key);
        let unreadable = (is_partial || has_unreadable_change(store, first.tree, last.tree)?).then_some(true);
        let (counts, others_files) = counted.unwrap_or_default();
        timeline.turns.push(Turn { key: key.into(), counts, others_files, outside, unreadable });
    }
    let mut latest_of_turn = HashMap::new();
    for TimelinePoint { point, changed, .. } in &mut timeline.points {
        let previous = point.place.turn.clone().and_then(|turn| latest_of_turn.insert(turn, point.tree));
        *changed = previous
            .map_or(Ok(0), |tree| unless_damaged(count_changes(store, tree, point.tree)).map(|counts| counts.files))?;
    }
    Ok(timeline)
}

pub fn versions_of(store: &Store, session: &str, path: &TreePath) -> Result<Vec<FileVersion>> {
    let (family, points) = family_points(store, session, None)?;
    let Some(first) = points.first() else { return Ok(vec![]) };
    let mut changes = History::load(store, family, first.seq, &[])?.changes(first.seq, None, None)?;
    Ok(changes.0.remove(path).unwrap_or_default())
}

/// The turns that changed a path holding this text, in any case.
pub fn search_turns(store: &Store, session: &str, text: &str) -> Result<Vec<String>> {
    let ((_, points), text) = (family_points(store, session, None)?, text.to_lowercase());
    let mut keys = Vec::new();
    for (key, first, last) in turn_ends(&points) {
        let changed = unless_damaged(changed_paths(store, first.tree, last.tree))?;
        if changed.iter().any(|(path, ..)| path.bytes().to_lowercase().contains_str(&text)) {
            keys.push(key.into());
        }
    }
    Ok(keys)
}

fn family_points(store: &Store, session: &str, parent: Option<&str>) -> Result<(Family, Vec<Point>)> {
    store.read(|db| {
        let family = db.family(session, parent)?;
        let points = db.points_of_family(&family)?;
        Ok((family, points))
    })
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

fn count_changes(store: &Store, before: Hash, after: Hash) -> Result<Counts> {
    let count = || count_as_listed(store, &changed_paths(store, before, after)?);
    store.known_counts.get_or_try((before, after), |_| 0, count).map(|counts| *counts)
}

/// A rename is one file, with the lines that were edited in it.
fn count_as_listed(store: &Store, changed: &[Changed]) -> Result<Counts> {
    let mut sides = changed.iter().map(|(_, before, after)| Some((before, after))).collect_vec();
    for (deleted, created) in renames(store, &sides.iter().flatten().copied().collect_vec())? {
        (sides[deleted], sides[created]) = (None, Some((&changed[deleted].1, &changed[created].2)));
    }
    let mut counts = Counts::default();
    for (before, after) in sides.into_iter().flatten() {
        let lines =
            if before.content() == after.content() { Lines::default() } else { count_lines(store, before, after)? };
        counts = Counts {
            files: counts.files + 1,
            added: counts.added + u64::from(lines.added),
            removed: counts.removed + u64::from(lines.removed),
        };
    }
    Ok(counts)
}

/// The counts of a turn without the files that only others changed meanwhile, and the number of those.
fn count_turn(store: &Store, history: &History, first: &Point, last: &Point) -> Result<(Counts, usize)> {
    let all = count_changes(store, first.tree, last.tree)?;
    if all.files == 0 {
        return Ok((all, 0));
    }
    let changes = unless_damaged(history.changes(first.seq, Some(last.seq), None))?;
    let is_others = |(path, ..): &Changed| {
        let authors = changes.authors(path);
        !authors.is_empty() && authors.iter().all(|author| matches!(author, Author::Outside { .. }))
    };
    let (others, own): (Vec<_>, Vec<_>) = changed_paths(store, first.tree, last.tree)?.into_iter().partition(is_others);
    if others.is_empty() {
        Ok((all, 0))
    } else {
        Ok((count_as_listed(store, &own)?, count_as_listed(store, &others)?.files))
    }
}
