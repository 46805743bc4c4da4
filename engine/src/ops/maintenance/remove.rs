//! Removes points when the user or a size limit says so, and then whatever nothing needs.

use std::collections::{HashMap, HashSet};

use crate::disk::scan::listing::forget_content;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::point::Point;
use crate::ops::maintenance::reach::{Reach, Roots, read_roots};
use crate::ops::maintenance::removal::{Removal, unfinished_removal};
use crate::ops::maintenance::users::Users;
use crate::ops::repository::would_lose_repository;
use crate::ops::workspace::{Locked, Workspace};

/// Removes the content that only old previews and interrupted captures left, and the damaged files that repairs kept. No
/// point goes.
pub fn gc(workspace: &Workspace, dry_run: bool, control: &Control) -> Result<Removal> {
    let (store, locked) = (&workspace.store, workspace.lock_for_upkeep(control)?);
    let (mut removal, kept) = (remove_points(&locked, read_roots(store)?, &[], &[], dry_run)?, store.kept_bytes());
    match if dry_run { Ok(()) } else { store.discard_copies() } {
        Ok(()) => (removal.bytes, removal.damaged_copy_bytes) = (removal.bytes + kept, (kept > 0).then_some(kept)),
        Err(error) => removal.unfinished = Some(unfinished_removal(error)),
    }
    Ok(removal)
}

/// Removes the points of these sessions, except those that another still uses. `register` every fork first. The user's
/// saves belong to the folder, and go only with its last other point.
pub fn delete_sessions(
    workspace: &Workspace,
    sessions: &[String],
    dry_run: bool,
    control: &Control,
) -> Result<Removal> {
    let locked = workspace.lock_for_upkeep(control)?;
    let roots = read_roots(&workspace.store)?;
    let users = Users::read(workspace, &roots)?;
    let is_going = |user: &str| sessions.iter().any(|session| session == user);
    let is_needed = |point: &Point| users.is_pinned(point) || !users.of(point).into_iter().all(is_going);
    let keeps_saves = roots.points.iter().any(is_needed);
    let is_used = |point: &Point| if point.is_save() { keeps_saves } else { is_needed(point) };
    let (kept, doomed): (Vec<_>, Vec<_>) = roots.points.iter().cloned().partition(is_used);
    let kept_points = kept.iter().filter(|point| users.of(point).into_iter().any(is_going)).count();
    let last_repository = would_lose_repository(workspace, &kept)?.then_some(true);
    Ok(Removal { kept_points, last_repository, ..remove_points(&locked, roots, &doomed, sessions, dry_run)? })
}

/// Removes points with the records of their turns, and the other records of the sessions.
#[tracing::instrument(skip_all)]
pub fn remove_points(
    locked: &Locked,
    mut roots: Roots,
    doomed: &[Point],
    sessions: &[String],
    dry_run: bool,
) -> Result<Removal> {
    let (workspace, store) = (locked.workspace, &locked.workspace.store);
    let ids: HashSet<&str> = doomed.iter().map(|point| point.id.as_str()).collect();
    roots.points.retain(|point| !ids.contains(point.id.as_str()));
    let kept_turns: HashSet<_> = roots.points.iter().filter_map(|point| point.place.turn.as_ref()).collect();
    let doomed_turns: HashSet<_> = doomed.iter().filter_map(|point| point.place.turn.as_ref()).collect();
    let (edits, doomed_edits): (Vec<_>, Vec<_>) = roots.edits.into_iter().partition(|edit| {
        let is_in = |turns: &HashSet<&String>| edit.turn.as_ref().is_some_and(|turn| turns.contains(turn));
        is_in(&kept_turns) || !(is_in(&doomed_turns) || sessions.contains(&edit.session))
    });
    roots.edits = edits;
    roots.restores.retain(|restore| restore.rescue.as_deref().is_none_or(|rescue| !ids.contains(rescue)));

    let garbage = find_garbage(locked, &roots, locked.control)?;
    if dry_run {
        return Ok(Removal {
            bytes: store.slack_bytes()? + garbage.values().sum::<u64>(),
            ..Removal::of(doomed.iter())
        });
    }
    let before = workspace.store.disk_bytes();
    store.write("remove.points", |db| {
        db.retire_points(&ids.iter().copied().collect::<Vec<_>>())?;
        doomed_edits.iter().try_for_each(|edit| db.remove_edit(edit.id))?;
        db.forget_activities(sessions, &Vec::from_iter(doomed_turns))?;
        sessions.iter().try_for_each(|session| db.clear_session(session))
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
