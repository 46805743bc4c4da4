//! Removes points when the user or a size limit says so, and then whatever nothing needs.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::disk::scan::listing::forget_content;
use crate::model::author::Edit;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::point::Point;
use crate::model::restore::Restore;
use crate::ops::maintenance::reach::Reach;
use crate::ops::maintenance::removal::{Removal, unfinished_removal};
use crate::ops::workspace::{Locked, Workspace};

/// Everything that keeps objects alive.
pub struct Roots {
    pub points: Vec<Point>,
    pub edits: Vec<Edit>,
    pub restores: Vec<Restore>,
}

pub fn read_roots(workspace: &Workspace) -> Result<Roots> {
    workspace
        .store
        .read(|db| Ok(Roots { points: db.points_from(0)?, edits: db.edits_from(0)?, restores: db.all_restores()? }))
}

/// Removes the content that only old previews and interrupted captures left, and returns the space. No point goes.
pub fn gc(workspace: &Workspace, dry_run: bool, control: &Control) -> Result<Removal> {
    remove_points(&workspace.lock(control)?, read_roots(workspace)?, &[], None, dry_run)
}

/// Removes a session's points, except those that a fork still uses. `register` every fork first.
pub fn delete_session(workspace: &Workspace, session: &str, dry_run: bool, control: &Control) -> Result<Removal> {
    let locked = workspace.lock(control)?;
    let roots = read_roots(workspace)?;
    let (mut cleared, holds) = workspace.store.read(|db| Ok((db.cleared()?, db.holders()?)))?;
    cleared.insert(session.into(), i64::MAX);
    let unfinished = workspace.unfinished()?.and_then(|restore| restore.rescue);
    let redoers = roots.restores.iter().filter(|restore| !restore.undone && restore.about.is_none());
    let redoers = redoers.filter_map(|restore| Some((restore.rescue.as_ref()?, &restore.session))).into_group_map();
    let is_used = |point: &Point| {
        let holders = point.place.turn.iter().filter_map(|turn| holds.get(turn)).flatten();
        let mut users =
            holders.chain(redoers.get(&point.id).into_iter().flatten().copied()).chain([&point.place.session]);
        Some(&point.id) == unfinished.as_ref()
            || users.any(|user| cleared.get(user).is_none_or(|&up_to| up_to < point.seq))
    };
    let (kept, doomed): (Vec<_>, Vec<_>) = roots.points.iter().cloned().partition(is_used);
    let kept_points = kept.iter().filter(|point| point.place.session == session).count();
    Ok(Removal { kept_points, ..remove_points(&locked, roots, &doomed, Some(session), dry_run)? })
}

/// Removes the oldest turns, whole, until the store is within `max_store_bytes`. Named points, rescues and the
/// latest turn always stay.
pub fn evict(workspace: &Workspace, control: &Control) -> Result<Removal> {
    let Some(limit) = workspace.settings.max_store_bytes.filter(|&limit| workspace.store.disk_bytes() > limit) else {
        return Ok(Removal::default());
    };
    let locked = workspace.lock(control)?;
    workspace.store.checkpoint()?;
    let Some(mut excess) = workspace.store.disk_bytes().checked_sub(limit) else { return Ok(Removal::default()) };
    let roots = read_roots(workspace)?;
    let evictable = |point: &'_ Point| point.place.turn.clone().filter(|_| point.place.name.is_none());
    let newest_first = roots.points.iter().rev().filter_map(evictable).unique();
    let ages: HashMap<String, usize> = newest_first.enumerate().map(|(age, turn)| (turn, age)).collect();
    let age = |turn: Option<String>| turn.and_then(|turn| ages.get(&turn).copied()).unwrap_or(0);

    // An object is freed when the newest turn that needs it goes.
    let mut reach = Reach::new(&workspace.store, control, usize::min);
    roots.restores.iter().try_for_each(|restore| reach.restore(restore, 0))?;
    for point in roots.points.iter().sorted_by_key(|point| age(evictable(point))) {
        reach.point(point, age(evictable(point)))?;
    }
    roots.edits.iter().try_for_each(|edit| reach.edit(edit, age(edit.turn.clone())))?;
    let inventory = workspace.store.read(|db| db.inventory())?.into_iter();
    let freed = inventory.map(|(hash, bytes)| (reach.owners.get(&hash).copied(), bytes)).into_grouping_map().sum();
    excess = excess.saturating_sub(freed.get(&None).copied().unwrap_or(0));
    let mut keep = ages.len().max(1);
    while excess > 0 && keep > 1 {
        keep -= 1;
        excess = excess.saturating_sub(freed.get(&Some(keep)).copied().unwrap_or(0));
    }
    let doomed: Vec<_> = roots.points.iter().filter(|point| age(evictable(point)) >= keep).cloned().collect();
    if doomed.is_empty() && !freed.contains_key(&None) {
        return Ok(Removal::default());
    }
    remove_points(&locked, roots, &doomed, None, false)
}

/// Removes points with the records of their turns and, if a session is given, its other records.
#[tracing::instrument(skip_all)]
fn remove_points(
    locked: &Locked,
    mut roots: Roots,
    doomed: &[Point],
    session: Option<&str>,
    dry_run: bool,
) -> Result<Removal> {
    let (workspace, store) = (locked.workspace, &locked.workspace.store);
    let ids: HashSet<&str> = doomed.iter().map(|point| point.id.as_str()).collect();
    roots.points.retain(|point| !ids.contains(point.id.as_str()));
    let kept_turns: HashSet<_> = roots.points.iter().filter_map(|point| point.place.turn.as_ref()).collect();
    let doomed_turns: HashSet<_> = doomed.iter().filter_map(|point| point.place.turn.as_ref()).collect();
    let (edits, doomed_edits): (Vec<_>, Vec<_>) = roots.edits.into_iter().partition(|edit| {
        let is_in = |turns: &HashSet<&String>| edit.turn.as_ref().is_some_and(|turn| turns.contains(turn));
        is_in(&kept_turns) || !(is_in(&doomed_turns) || Some(edit.session.as_str()) == session)
    });
    roots.edits = edits;
    roots.restores.retain(|restore| restore.rescue.as_deref().is_none_or(|rescue| !ids.contains(rescue)));

    let garbage = find_garbage(locked, &roots, locked.control)?;
    if dry_run {
        let unused = store.read(|db| db.unused_bytes())?;
        return Ok(Removal { bytes: unused + garbage.values().sum::<u64>(), ..Removal::of(doomed.iter()) });
    }
    let before = workspace.store.disk_bytes();
    store.write("remove.points", |db| {
        db.retire_points(&ids.iter().copied().collect::<Vec<_>>())?;
        doomed_edits.iter().try_for_each(|edit| db.remove_edit(edit.id))?;
        db.forget_activities(session, &Vec::from_iter(doomed_turns))?;
        session.map_or(Ok(()), |session| db.clear_session(session))
    })?;
    let unfinished = sweep(locked, garbage).err().map(unfinished_removal);
    Ok(Removal { unfinished, bytes: before.saturating_sub(workspace.store.disk_bytes()), ..Removal::of(doomed.iter()) })
}

/// The objects that these roots do not need, with their sizes.
pub fn find_garbage(locked: &Locked, roots: &Roots, control: &Control) -> Result<HashMap<Hash, u64>> {
    let store = &locked.workspace.store;
    let mut reach = Reach::new(store, control, |(), ()| ());
    roots.points.iter().try_for_each(|point| reach.point(point, ()))?;
    roots.edits.iter().try_for_each(|edit| reach.edit(edit, ()))?;
    roots.restores.iter().try_for_each(|restore| reach.restore(restore, ()))?;
    // What a damaged tree names may be the only copy of something, and a later capture can mend the tree.
    if let Some(damage) = reach.damage {
        return Err(damage);
    }
    Ok(store.read(|db| db.inventory())?.into_iter().filter(|(hash, _)| !reach.owners.contains_key(hash)).collect())
}

/// Nothing may still name an object when it goes, so plans and cache entries go first. A kill after that only leaves
/// garbage for the next sweep.
#[tracing::instrument(skip_all)]
pub fn sweep(locked: &Locked, garbage: HashMap<Hash, u64>) -> Result<()> {
    let store = &locked.workspace.store;
    if !garbage.is_empty() {
        store.write("sweep.forget", |db| {
            db.forget_plans()?;
            db.forget_abandoned()?;
            forget_content(db, |_, content| garbage.contains_key(&content))
        })?;
    }
    store.remove_objects(garbage)
}
