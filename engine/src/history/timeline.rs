//! The reads behind a timeline. None of them waits for a capture.

use std::collections::HashMap;

use bstr::ByteSlice;
use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::history::compare::parents_of;
use crate::history::{FileVersion, History};
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::{State, is_bare_directory};
use crate::ops::workspace::Workspace;
use crate::store::points::Point;
use crate::store::restores::Restore;
use crate::store::sessions::{Family, Lineage};

/// Everything about one session and those related to it by forks. Lists are oldest first.
#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    pub workspace: String,
    pub sessions: Vec<Lineage>,
    pub points: Vec<TimelinePoint>,
    pub turns: Vec<Turn>,
    pub failures: Vec<Failure>,
    pub restores: Vec<Restore>,
    pub redo: Option<Restore>,
    pub unfinished: Option<Restore>,
    pub store_bytes: u64,
}

#[derive(Serialize)]
pub struct TimelinePoint {
    #[serde(flatten)]
    pub point: Point,
    /// How many paths differ from the same turn's previous point.
    pub changed: usize,
}

#[skip_serializing_none]
#[derive(Serialize)]
pub struct Turn {
    pub key: String,
    /// From the turn's first point to its latest.
    pub counts: Counts,
    pub outside: Option<Outside>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub files: usize,
    pub added: u64,
    pub removed: u64,
}

/// The outside changes between the point `from` and a turn.
#[derive(Serialize)]
pub struct Outside {
    pub files: usize,
    pub from: String,
}

#[derive(Serialize)]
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
fn unless_damaged<T: Default>(result: Result<T>) -> Result<T> {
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

impl Workspace {
    /// The timeline without its turns and without counts, so that no tree is read.
    pub fn outline(&self, session: &str, parent: Option<&str>) -> Result<Timeline> {
        let (family, points) = self.family_points(session, parent)?;
        self.store.read(|db| {
            let failures = format!("SELECT turn, message FROM failures WHERE {} ORDER BY rowid", Family::HAS_SESSION);
            Ok(Timeline {
                workspace: self.root.display().to_string(),
                sessions: family.0.clone(),
                points: points.into_iter().map(|point| TimelinePoint { point, changed: 0 }).collect(),
                turns: vec![],
                failures: db
                    .all(&failures, [&family], |row| Ok(Failure { turn: row.get(0)?, message: row.get(1)? }))?,
                restores: db.restores(&format!("{} AND state != 'abandoned'", Family::HAS_SESSION), [&family])?,
                redo: db.redoable(session)?,
                unfinished: self.unfinished()?,
                store_bytes: self.disk_bytes(),
            })
        })
    }

    /// `parent` links a fork that the store has not been told of yet.
    pub fn timeline(&self, session: &str, parent: Option<&str>) -> Result<Timeline> {
        let mut timeline = self.outline(session, parent)?;
        let points: Vec<_> = timeline.points.drain(..).map(|counted| counted.point).collect();
        let history = History::load(
            &self.store,
            Family(timeline.sessions.clone()),
            points.first().map_or(i64::MAX, |point| point.seq),
        )?;
        for (key, first, last) in turn_ends(&points) {
            let earlier = &points[..points.partition_point(|point| point.seq < first.seq)];
            let previous = earlier.iter().rfind(|point| point.place.turn.is_some());
            let outside = previous.map(|previous| outside_changes(&history, previous, first)).transpose()?;
            let outside = outside.filter(|outside| outside.files > 0);
            timeline.turns.push(Turn { key: key.into(), counts: self.counts(first.tree, last.tree)?, outside });
        }
        let mut latest_of_turn = HashMap::new();
        for point in points {
            let previous = point.place.turn.clone().and_then(|turn| latest_of_turn.insert(turn, point.tree));
            let changed = previous.map_or(Ok(0), |tree| self.counts(tree, point.tree).map(|counts| counts.files))?;
            timeline.points.push(TimelinePoint { point, changed });
        }
        Ok(timeline)
    }

    /// Changes whenever any process changes this workspace's points or restores.
    pub fn revision(&self) -> Result<String> {
        let (id, count) = self.store.read(|db| Ok((db.meta::<String>("id")?, db.meta::<i64>("revision")?)))?;
        // A restore becomes unfinished by dying, which writes nothing.
        let unfinished = self.unfinished()?.map(|restore| restore.id);
        Ok([id, count.map(|count| count.to_string()), unfinished].into_iter().flatten().join("-"))
    }

    pub fn file_history(&self, session: &str, path: &TreePath) -> Result<Vec<FileVersion>> {
        let (family, points) = self.family_points(session, None)?;
        let Some(first) = points.first() else { return Ok(vec![]) };
        let mut changes = History::load(&self.store, family, first.seq)?.changes(first.seq, None, None)?;
        Ok(changes.0.remove(&self.normalise(path)).unwrap_or_default())
    }

    /// The turns that changed a path holding this text, in any case.
    pub fn search(&self, session: &str, text: &str) -> Result<Vec<String>> {
        let ((_, points), text) = (self.family_points(session, None)?, text.to_lowercase());
        let mut keys = Vec::new();
        for (key, first, last) in turn_ends(&points) {
            let changed = self.changed(first.tree, last.tree)?;
            if changed.iter().any(|(path, ..)| path.bytes().to_lowercase().contains_str(&text)) {
                keys.push(key.into());
            }
        }
        Ok(keys)
    }

    fn family_points(&self, session: &str, parent: Option<&str>) -> Result<(Family, Vec<Point>)> {
        self.store.read(|db| {
            let family = db.family(session, parent)?;
            let points = db.points(Family::HAS_SESSION, [&family])?;
            Ok((family, points))
        })
    }

    fn changed(&self, before: Hash, after: Hash) -> Result<Vec<Changed>> {
        let differences = unless_damaged(self.store.differences(before, after))?;
        let known = differences
            .iter()
            .filter_map(|found| Some((found.path.clone(), found.before.state().ok()?, found.after.state().ok()?)));
        Ok(visible(known.collect()))
    }

    fn counts(&self, before: Hash, after: Hash) -> Result<Counts> {
        let count = || {
            let changed = self.changed(before, after)?;
            let contents = |side: fn(&Changed) -> Option<Hash>| changed.iter().filter_map(side).counts();
            let deleted = contents(|(_, before, after)| before.content().filter(|_| after.is_absent()));
            let created = contents(|(_, before, after)| after.content().filter(|_| before.is_absent()));
            let mut counts = Counts { files: changed.len(), ..Counts::default() };
            for (_, before, after) in &changed {
                // A file that only moved changes no lines.
                let moved = before.content().xor(after.content());
                if !moved.is_some_and(|content| deleted.contains_key(&content) && created.contains_key(&content)) {
                    let lines = self.store.lines(before, after)?;
                    counts.added += u64::from(lines.added);
                    counts.removed += u64::from(lines.removed);
                }
            }
            Ok(counts)
        };
        self.store.known_counts.get_or_try((before, after), |_| 0, count).map(|counts| *counts)
    }
}

fn outside_changes(history: &History, from: &Point, to: &Point) -> Result<Outside> {
    let changes = unless_damaged(history.changes(from.seq, Some(to.seq), None))?;
    let outside = changes.0.into_iter().filter_map(|(path, versions)| {
        let version = versions.into_iter().find(|version| version.author.stays(false))?;
        Some((path, version.before, version.after))
    });
    Ok(Outside { files: visible(outside.collect()).len(), from: from.id.clone() })
}
