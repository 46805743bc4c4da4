//! Decides when changes are worth a point: once a burst has settled, and ever more rarely for a file that never rests.
//! Time is counted in ticks.

use std::collections::HashMap;

use crate::disk::platform::Stamp;
use crate::disk::scan::glance::Glance;
use crate::model::path::TreePath;

/// A settled file waits this long for others that keep changing.
const PATIENCE: u64 = 5;
/// So many points in a row can be for one file. Then the wait for the next one starts at `FIRST_WAIT`, and doubles.
const FREE_POINTS: u32 = 20;
const FIRST_WAIT: u64 = 5;
/// People pause, and programs do not. A file that has rested this long starts afresh.
const REST: u64 = 90;

struct Restlessness {
    points: u32,
    last_point: u64,
    last_change: u64,
}

#[derive(Default)]
pub struct Bursts {
    /// The changes that no point has yet, each with the time since which it has looked as it does.
    pending: HashMap<TreePath, (Option<Stamp>, u64)>,
    recent: HashMap<TreePath, Restlessness>,
}

impl Bursts {
    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Takes in what differs now, and returns whether to capture it.
    pub fn is_due(&mut self, changed: Glance, now: u64) -> bool {
        self.recent.retain(|_, file| now - file.last_change < REST);
        let before = std::mem::take(&mut self.pending);
        for (path, stamp) in changed {
            let since = before.get(&path).filter(|(was, _)| *was == stamp).map_or(now, |&(_, since)| since);
            if let Some(file) = self.recent.get_mut(&path) {
                file.last_change = since;
            }
            self.pending.insert(path, (stamp, since));
        }
        let wanted = self.pending.iter().filter(|(path, _)| !self.must_wait(path, now));
        let ages: Vec<_> = wanted.map(|(_, (_, since))| now - since).collect();
        ages.iter().any(|&age| age >= PATIENCE) || (!ages.is_empty() && !ages.contains(&0))
    }

    fn must_wait(&self, path: &TreePath, now: u64) -> bool {
        self.recent.get(path).is_some_and(|file| {
            let wait = file.points.checked_sub(FREE_POINTS).map_or(0, |excess| FIRST_WAIT << excess.min(32));
            now - file.last_point < wait
        })
    }

    /// Call this after a capture, with the paths that got a new version by it.
    pub fn captured(&mut self, paths: Vec<TreePath>, now: u64) {
        self.pending.clear();
        for path in paths {
            // A file that only came along with another has not used up a point.
            if !self.must_wait(&path, now) {
                let points = self.recent.get(&path).map_or(0, |file| file.points) + 1;
                self.recent.insert(path, Restlessness { points, last_point: now, last_change: now });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ticks at which points are made, if `writes` names the files that are written in each tick.
    fn points(ticks: u64, writes: impl Fn(u64) -> Vec<&'static str>) -> Vec<u64> {
        let (mut bursts, mut changed, mut points) = (Bursts::default(), Glance::new(), vec![]);
        for now in 0..ticks {
            let stamp = Stamp { size: 0, modified: 0, changed: now as i64, inode: 1 };
            changed.extend(writes(now).into_iter().map(|name| (name.into(), Some(stamp))));
            if bursts.is_due(changed.clone(), now) {
                bursts.captured(changed.drain().map(|(path, _)| path).collect(), now);
                points.push(now);
            }
        }
        points
    }

    #[test]
    fn a_burst_gives_one_point_once_it_has_settled() {
        assert_eq!(points(20, |now| ["a", "b", "a"].get(now as usize).into_iter().copied().collect()), [3]);
    }

    #[test]
    fn a_file_that_is_written_all_the_time_makes_no_point_and_holds_up_none_for_long() {
        assert_eq!(points(1000, |now| if now == 10 { vec!["state", "mine"] } else { vec!["state"] }), [15]);
    }

    #[test]
    fn a_file_that_is_written_every_few_seconds_for_a_day_makes_few_points_and_hides_no_save() {
        let writes = |now| match now {
            50_001 => vec!["mine"],
            _ if now % 3 == 0 => vec!["state"],
            _ => vec![],
        };
        let points = points(86_400, writes);
        assert!(points.len() < 40 && points.contains(&50_002), "{points:?}");
    }

    #[test]
    fn someone_who_pauses_now_and_then_loses_no_save() {
        let is_saving = |now: u64| now % 300 < 150 && now.is_multiple_of(10);
        assert_eq!(points(3000, |now| if is_saving(now) { vec!["mine"] } else { vec![] }).len(), 150);
    }
}
