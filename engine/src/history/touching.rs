//! Picks out the few intervals of a long history that have to do with some paths, without reading the others' points.

use std::collections::HashSet;

use itertools::Itertools;

use crate::history::intervals::Intervals;
use crate::model::error::Result;
use crate::model::path::PathSet;
use crate::store::Store;

pub struct Touching {
    /// The `seq` at which each of the intervals starts. The one that is still open is among them.
    pub starts: HashSet<i64>,
    /// The `seq` of the points at both their ends, in order.
    pub points: Vec<i64>,
}

pub fn touching(store: &Store, paths: &PathSet) -> Result<Touching> {
    let (points, intervals) = (store.read(|db| db.bare_points())?, Intervals::all(store)?);
    let mut is_wanted = vec![false; points.len()];
    let mut episode_start = 0;
    let mut wants_episode = false;
    for (index, (start, end)) in points.iter().tuple_windows().enumerate() {
        if start.kind.starts_an_episode() {
            (episode_start, wants_episode) = (index, false);
        }
        let touch = intervals.touch(start, end, paths);
        // The other half of a move may be in any step of the turn.
        if touch.may_move && !wants_episode {
            wants_episode = true;
            is_wanted[episode_start..index].fill(true);
        }
        // Whose work a command takes out of the stash depends on who put it there.
        is_wanted[index] = wants_episode || touch.changes || start.stashes != end.stashes;
    }
    let index_at = |seq: i64| points.partition_point(|point| point.seq <= seq).saturating_sub(1);
    for path in paths {
        for (since, until) in store.read(|db| db.times_of_edits(path))? {
            is_wanted
                .iter_mut()
                .take(index_at(until) + 1)
                .skip(index_at(since))
                .for_each(|is_wanted| *is_wanted = true);
        }
    }
    for index in [0, points.len().saturating_sub(1)] {
        is_wanted.get_mut(index).into_iter().for_each(|is_wanted| *is_wanted = true);
    }
    let starts = is_wanted.iter().positions(|&is_wanted| is_wanted).collect_vec();
    let ends = starts.iter().flat_map(|&index| points[index..].iter().take(2));
    Ok(Touching {
        points: ends.map(|point| point.seq).dedup().collect(),
        starts: starts.into_iter().map(|index| points[index].seq).collect(),
    })
}
