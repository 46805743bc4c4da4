//! Keeps a store within its size limit, by removing no more turns than that takes.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;

use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::point::Point;
use crate::ops::maintenance::age::{expire, lasting_turns};
use crate::ops::maintenance::reach::{Reach, Roots, read_roots};
use crate::ops::maintenance::removal::Removal;
use crate::ops::maintenance::remove::remove_points;
use crate::ops::workspace::{Locked, Workspace};

/// What a row takes besides its data, with its indexes and its share of half-empty pages. These are on the high side, so
/// that a round removes too little rather than too much, and the next round measures again.
const OBJECT_OVERHEAD: u64 = 160;
const POINT_OVERHEAD: u64 = 1024;

/// Removes what is past `max_age_days`. Then removes the user's oldest saves, and only then the oldest turns, whole, until
/// the store is within `max_store_bytes`. Named points, rescues and `lasting_turns` always stay. Where those alone are over
/// the limit, the other turns get the whole limit to themselves.
pub fn evict(workspace: &Workspace, control: &Control) -> Result<Removal> {
    let (store, mut total) = (&workspace.store, expire(workspace, control)?);
    let size = || store.disk_bytes().saturating_sub(store.kept_bytes());
    let Some(limit) = workspace.settings.max_store_bytes.filter(|&limit| size() > limit) else { return Ok(total) };
    let locked = workspace.lock_for_upkeep(control)?;
    store.checkpoint()?;
    while size() > limit && total.unfinished.is_none() {
        let roots = read_roots(store)?;
        let mut doomed = roots.points.iter().filter(|point| point.is_save()).cloned().collect_vec();
        doomed.truncate(doomed.len().div_ceil(2));
        if doomed.is_empty() {
            let turns = Turns::measure(&locked, &roots)?;
            let ages = if turns.has_garbage { 0..0 } else { turns.choose(size() - limit, limit) };
            if ages.is_empty() && !turns.has_garbage {
                break;
            }
            doomed.extend(roots.points.iter().filter(|point| ages.contains(&turns.age(point))).cloned());
        }
        let Removal { bytes, points, unfinished, .. } = remove_points(&locked, roots, &doomed, &[], false)?;
        total = Removal { bytes: total.bytes + bytes, points: total.points + points, unfinished, ..total };
    }
    Ok(total)
}

#[derive(Default)]
struct Turns {
    /// Each turn's place from the newest, which has 1. Whatever has to stay has 0.
    ages: HashMap<String, usize>,
    /// The bytes that are needed from one age to another.
    spans: HashMap<(usize, usize), u64>,
    has_garbage: bool,
}

impl Turns {
    fn measure(locked: &Locked, roots: &Roots) -> Result<Self> {
        let store = &locked.workspace.store;
        let lasting = lasting_turns(store, &roots.points)?;
        let newest_first = roots.points.iter().rev().filter_map(evictable_turn).filter(|turn| !lasting.contains(*turn));
        let mut turns = Self { ages: newest_first.unique().cloned().zip(1..).collect(), ..Self::default() };
        let by_age = roots.points.iter().map(|point| (point, turns.age(point))).sorted_by_key(|(_, age)| *age);
        let by_age = by_age.collect_vec();
        // In these orders, no tree is read twice.
        let [mut newest, mut oldest] = [usize::min, usize::max].map(|share| Reach::new(store, locked.control, share));
        by_age.iter().try_for_each(|&(point, age)| newest.point(point, age))?;
        by_age.iter().rev().try_for_each(|&(point, age)| oldest.point(point, age))?;
        for reach in [&mut newest, &mut oldest] {
            roots.restores.iter().try_for_each(|restore| reach.restore(restore, 0))?;
            roots.edits.iter().try_for_each(|edit| reach.edit(edit, turns.age_of(edit.turn.as_ref())))?;
        }

        for (hash, bytes) in store.read(|db| db.inventory())? {
            match newest.owners.get(&hash).zip(oldest.owners.get(&hash)) {
                Some((&from, &to)) => {
                    *turns.spans.entry((from, to)).or_default() += bytes + bytes / 8 + OBJECT_OVERHEAD
                }
                None => turns.has_garbage = true,
            }
        }
        by_age.iter().for_each(|&(_, age)| *turns.spans.entry((age, age)).or_default() += POINT_OVERHEAD);
        Ok(turns)
    }

    fn age_of(&self, turn: Option<&String>) -> usize {
        turn.and_then(|turn| self.ages.get(turn)).copied().unwrap_or(0)
    }

    fn age(&self, point: &Point) -> usize {
        self.age_of(evictable_turn(point))
    }

    fn freed_by(&self, ages: Range<usize>) -> u64 {
        self.spans
            .iter()
            .filter(|((from, to), _)| ages.contains(from) && ages.contains(to))
            .map(|(_, bytes)| bytes)
            .sum()
    }

    /// The ages of the turns to remove.
    fn choose(&self, excess: u64, limit: u64) -> Range<usize> {
        let end = self.ages.len() + 1;
        let (ages, evictable) = (Vec::from_iter(1..end), self.freed_by(1..end));
        let needed = if evictable >= excess { excess } else { evictable.saturating_sub(limit) };
        if needed == 0 {
            return 0..0;
        }
        let start = ages.partition_point(|&start| self.freed_by(start..end) >= needed);
        // If one large download is what has to go, the small turns before it can stay.
        let enough = needed.max(self.freed_by(start..end) / 10 * 9);
        start..2 + ages.partition_point(|&last| self.freed_by(start..last + 1) < enough)
    }
}

fn evictable_turn(point: &Point) -> Option<&String> {
    point.place.turn.as_ref().filter(|_| point.place.name.is_none())
}
