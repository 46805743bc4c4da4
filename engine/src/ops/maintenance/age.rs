//! Removes old turns and saves, which happens only on the user's word. Named points, rescues and `lasting_turns` stay.

use std::collections::HashSet;

use itertools::Itertools;

use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::fresh::now_ms;
use crate::model::point::{Point, PointKind};
use crate::ops::maintenance::reach::read_roots;
use crate::ops::maintenance::removal::Removal;
use crate::ops::maintenance::remove::remove_points;
use crate::ops::workspace::Workspace;
use crate::store::Store;

const DAY_MS: i64 = 24 * 60 * 60 * 1000;

/// Removes what is older than `max_age_days`. The limit moves once a day, since each removal reads the whole store.
pub fn expire(workspace: &Workspace, control: &Control) -> Result<Removal> {
    let Some(days) = workspace.settings.max_age_days else { return Ok(Removal::default()) };
    let limit = (now_ms() / DAY_MS - i64::from(days)) * DAY_MS;
    if older_than(&workspace.store, limit, &workspace.store.read(|db| db.points_from(0))?)?.is_empty() {
        return Ok(Removal::default());
    }
    remove_older(workspace, |_| limit, false, control)
}

pub fn remove_older_half(workspace: &Workspace, dry_run: bool, control: &Control) -> Result<Removal> {
    let middle = |points: &[Point]| {
        let starts = points.iter().filter(|point| point.place.kind == PointKind::Turn).collect_vec();
        starts.get(starts.len() / 2).map_or(0, |point| point.at)
    };
    remove_older(workspace, middle, dry_run, control)
}

fn remove_older(
    workspace: &Workspace,
    limit: impl Fn(&[Point]) -> i64,
    dry_run: bool,
    control: &Control,
) -> Result<Removal> {
    let locked = workspace.lock_for_upkeep(control)?;
    let roots = read_roots(&workspace.store)?;
    let doomed = older_than(&workspace.store, limit(&roots.points), &roots.points)?;
    remove_points(&locked, roots, &doomed, &[], dry_run)
}

/// The turns that no limit removes: the latest, and each that has the last copy of a repository, which may be the only one.
pub fn lasting_turns(store: &Store, points: &[Point]) -> Result<HashSet<String>> {
    let latest = points.iter().rev().find(|point| point.place.turn.is_some() && point.place.name.is_none());
    let copies = store.read(|db| db.latest_copies())?;
    Ok(copies.iter().map(|(point, _)| point).chain(latest).map(|point| group_of(point).clone()).collect())
}

fn group_of(point: &Point) -> &String {
    point.place.turn.as_ref().unwrap_or(&point.id)
}

/// A turn goes whole, and so only once its last point is old enough.
fn older_than(store: &Store, limit: i64, points: &[Point]) -> Result<Vec<Point>> {
    let lasting = lasting_turns(store, points)?;
    let may_go = |point: &&Point| point.place.name.is_none() && point.place.kind != PointKind::Rescue;
    let by_turn = points.iter().filter(may_go).into_group_map_by(|point| group_of(point));
    let old =
        by_turn.into_iter().filter(|(turn, own)| !lasting.contains(*turn) && own.iter().all(|point| point.at < limit));
    Ok(old.flat_map(|(_, own)| own).cloned().collect())
}

/// Whether the store has passed this size, if no call has said so before.
pub fn has_newly_passed(workspace: &Workspace, bytes: u64) -> Result<bool> {
    let store = &workspace.store;
    let is_news = store.disk_bytes() > bytes && !store.read(|db| db.was_found_large())?;
    if is_news { store.stage("size.note", |db| db.set_found_large()).map(|()| true) } else { Ok(false) }
}
