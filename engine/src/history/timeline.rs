//! The reads behind a timeline. None of them waits for a capture.

use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::history::tally::{Outside, Tally, View, tally_half, tally_turns};
use crate::model::change::Counts;
use crate::model::error::Result;
use crate::model::git::{Head, HeadMove};
use crate::model::point::Point;
use crate::model::problem::Problem;
use crate::model::restore::Restore;
use crate::model::session::{Family, Lineage};
use crate::store::Store;

/// Everything about one session and those related to it by forks. Lists are oldest first.
#[skip_serializing_none]
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Timeline {
    pub workspace: String,
    pub sessions: Vec<Lineage>,
    pub points: Vec<TimelinePoint>,
    pub turns: Vec<Turn>,
    /// The turns that forks have cut short, as those forks have them. An update has them all.
    pub halves: Vec<Turn>,
    pub failures: Vec<Failure>,
    /// The restores that landed in one of the sessions.
    pub restores: Vec<Restore>,
    /// What a redo in this session would take back.
    pub redo: Option<Restore>,
    /// The workspace's restore that can be finished or rolled back.
    pub unfinished: Option<Restore>,
    pub store_bytes: u64,
    /// How many of the paths that the latest point could not hold are still out of reach. An outline does not count them.
    pub unprotected: u64,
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
#[serde(rename_all = "camelCase")]
pub struct Turn {
    pub key: String,
    /// For half a turn: the first step that it lacks.
    pub cut_at: Option<u32>,
    /// From the turn's first point to its latest.
    pub counts: Counts,
    /// How many of those files Git ignores.
    pub ignored_files: usize,
    /// The folders outside the workspace that its commands may have changed.
    pub elsewhere: Vec<String>,
    /// It destroyed work of the user's. The call `lostWork` says whether that has come back.
    pub had_losses: Option<bool>,
    /// How many files only others changed during the turn. They are not in `counts`.
    pub others_files: usize,
    pub outside: Option<Outside>,
    /// Some of what it changed cannot be read, or could not be then, so the counts may be too low.
    pub unreadable: Option<bool>,
}

#[derive(Serialize, TS)]
pub struct Failure {
    pub turn: String,
    pub message: Problem,
}

#[skip_serializing_none]
#[derive(Serialize, TS)]
#[ts(optional_fields)]
pub struct TimelineUpdate {
    #[serde(flatten)]
    pub timeline: Timeline,
    /// Asks for what has changed since this answer.
    pub cursor: String,
    /// `points` and `turns` hold only the latest, which replace or follow the known ones.
    pub partial: Option<bool>,
    /// Damage was met in the store, by this read or an earlier one, and no repair has followed.
    #[serde(rename = "isDamaged")]
    pub is_damaged: bool,
}

/// The timeline from the point with this `seq` on, without its turns and counts, and without what only the workspace knows:
/// its path and its unfinished restore.
pub fn outline_of(store: &Store, session: &str, family: Family, from: i64) -> Result<Timeline> {
    store.read(|db| {
        let head_before = db.points_before(&family, from)?.0.map(|point| point.head);
        Ok(Timeline {
            workspace: String::new(),
            points: with_head_moves(db.points_of_family_from(&family, from)?, head_before),
            turns: vec![],
            halves: vec![],
            failures: db.failures(&family)?.into_iter().map(|(turn, message)| Failure { turn, message }).collect(),
            restores: db.restores_of_family(&family)?,
            redo: db.redoable(session)?,
            unfinished: None,
            store_bytes: store.disk_bytes(),
            unprotected: 0,
            sessions: family.0,
        })
    })
}

fn with_head_moves(points: Vec<Point>, mut previous: Option<Head>) -> Vec<TimelinePoint> {
    let mark = |point: Point| {
        let moved_from = previous.replace(point.head.clone()).filter(|from| from.differs_from(&point.head));
        TimelinePoint { head_move: moved_from.map(|from| HeadMove { from, to: point.head.clone() }), changed: 0, point }
    };
    points.into_iter().map(mark).collect()
}

/// Adds the turns and their counts to an outline.
#[tracing::instrument(skip_all)]
pub fn with_turns(view: &View, mut timeline: Timeline) -> Result<Timeline> {
    let points = timeline.points.iter().map(|counted| &counted.point).collect_vec();
    for (key, indexes, tally) in tally_turns(view, &points)? {
        indexes.into_iter().zip(&tally.changed).for_each(|(index, &changed)| timeline.points[index].changed = changed);
        timeline.turns.push(describe_turn(key, None, tally, &timeline.failures));
    }
    for (key, step) in view.store.read(|db| db.cuts(view.family))? {
        let points = view.store.read(|db| db.points_before_cut(&key, Some(step)))?;
        let half = tally_half(view, &points)?;
        timeline.halves.extend(half.map(|tally| describe_turn(key, Some(step), tally, &timeline.failures)));
    }
    Ok(timeline)
}

fn describe_turn(key: String, cut_at: Option<u32>, tally: Tally, failures: &[Failure]) -> Turn {
    let Tally { counts, ignored_files, others_files, elsewhere, losses, outside, unreadable, .. } = tally;
    let unreadable = (unreadable || failures.iter().any(|failure| failure.turn == key)).then_some(true);
    let had_losses = (!losses.is_empty()).then_some(true);
    Turn { key, cut_at, counts, ignored_files, elsewhere, had_losses, others_files, outside, unreadable }
}
