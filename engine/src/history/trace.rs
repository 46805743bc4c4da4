//! Follows one file through its changes, wherever it has moved.

use std::collections::HashSet;

use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::history::changes::{Changes, During, History};
use crate::history::moves::{Half, Moves};
use crate::model::author::FileVersion;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::path::{PathSet, TreePath};
use crate::model::session::Running;
use crate::store::Store;

/// One change to a file. A move is one change, from its state at the old path to its state at the new.
#[skip_serializing_none]
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TracedVersion {
    #[serde(flatten)]
    pub version: FileVersion,
    /// Where the file was after the change.
    pub path: TreePath,
    pub moved_from: Option<TreePath>,
    #[serde(flatten)]
    pub during: During,
}

/// The change that has the file's state before this one: the other half if it is a move, and else itself.
pub fn start_of<'a>(moves: &Moves<'a>, half: Half<'a>) -> Result<Half<'a>> {
    Ok(moves.source(half)?.unwrap_or(half))
}

/// The changes that led to a path's state after `count` of its own, each with its start, the latest first.
pub fn lineage<'a>(moves: &Moves<'a>, (mut path, mut count): Half<'a>) -> Result<Vec<(Half<'a>, Half<'a>)>> {
    let (mut changes, mut departures) = (Vec::new(), HashSet::new());
    while let Some(index) = count.checked_sub(1) {
        // Two files that came and went together can each seem to come from the other.
        let start = moves.source((path, index))?.filter(|&source| departures.insert(source)).unwrap_or((path, index));
        changes.push(((path, index), start));
        (path, count) = start;
    }
    Ok(changes)
}

/// Where the file is in the end that was at `path` at the point with the `seq` `since`, or else was there last.
pub fn last_path<'a>(
    changes: &'a Changes,
    moves: &Moves<'a>,
    mut path: &'a TreePath,
    since: Option<i64>,
) -> Result<&'a TreePath> {
    let (versions, mut arrivals) = (changes.of(path), HashSet::new());
    let mut index = match since {
        Some(since) => versions.partition_point(|version| version.seq < since),
        None if versions.last().is_some_and(|last| last.after.is_absent()) => versions.len() - 1,
        None => versions.len(),
    };
    while index < changes.of(path).len() {
        let arrival = moves.destination((path, index))?.filter(|&arrival| arrivals.insert(arrival));
        (path, index) = arrival.unwrap_or((path, index));
        index += 1;
    }
    Ok(path)
}

/// The folder's changes to the file that is at `path`, or that was there last, oldest first.
pub fn trace(store: &Store, running: &[Running], path: &TreePath, control: &Control) -> Result<Vec<TracedVersion>> {
    let mut paths = PathSet::from_iter([path.clone()]);
    loop {
        let history = History::of_paths(store, &paths, running)?.cancelled_by(control);
        let changes = history.changes(0, None, None)?;
        history.remember();
        let traced = trace_among(&history, &changes, &Moves::new(store, &changes, control)?, path)?;
        let visited = traced.iter().flat_map(|traced| traced.moved_from.iter().chain([&traced.path]));
        let unread = visited.filter(|path| !paths.contains(path)).cloned().collect_vec();
        if unread.is_empty() {
            return Ok(traced);
        }
        paths.extend(unread);
    }
}

fn trace_among<'a>(
    history: &History,
    changes: &'a Changes,
    moves: &Moves<'a>,
    path: &'a TreePath,
) -> Result<Vec<TracedVersion>> {
    let path = last_path(changes, moves, path, None)?;
    let describe = |(change, start): (Half, Half)| TracedVersion {
        version: FileVersion { before: moves.version(start).before.clone(), ..moves.version(change).clone() },
        path: change.0.clone(),
        moved_from: (start != change).then(|| start.0.clone()),
        during: history.during(moves.version(change)),
    };
    Ok(lineage(moves, (path, changes.of(path).len()))?.into_iter().rev().map(describe).collect())
}
