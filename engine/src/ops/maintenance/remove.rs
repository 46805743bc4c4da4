//! Removes points when the user or a size limit says so, and then whatever nothing needs.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::disk::scan::listing::forget_content;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::ops::maintenance::reach::Reach;
use crate::ops::maintenance::{Removal, unfinished_removal};
use crate::ops::workspace::{Locked, Workspace};
use crate::store::authors::Edit;
use crate::store::columns::Json;
use crate::store::points::Point;
use crate::store::restores::Restore;

/// Freed pages are zeroed through the log, so a sweep needs this much room and never a second copy of the store.
const SWEEP_BYTES: u64 = 16 << 20;
const VACUUM_PAGES: u64 = 4096;

/// Everything that keeps objects alive.
pub(super) struct Roots {
    pub points: Vec<Point>,
    pub edits: Vec<Edit>,
    pub restores: Vec<Restore>,
}

impl Workspace {
    pub(super) fn roots(&self) -> Result<Roots> {
        self.store.read(|db| {
            let restores = db.restores("state != 'abandoned'", [])?;
            Ok(Roots { points: db.points("true", [])?, edits: db.edits("true", [])?, restores })
        })
    }

    /// Removes the content that only old previews and interrupted captures left, and returns the space. No point goes.
    pub fn gc(&self, dry_run: bool, control: &Control) -> Result<Removal> {
        self.lock(control)?.remove(self.roots()?, &[], None, dry_run)
    }

    /// Removes a session's points, except those that a fork still uses. `register` every fork first.
    pub fn delete(&self, session: &str, dry_run: bool, control: &Control) -> Result<Removal> {
        let locked = self.lock(control)?;
        let roots = self.roots()?;
        let (mut cleared, holds) = self.store.read(|db| {
            let cleared: HashMap<String, i64> =
                db.all("SELECT session, cleared FROM sessions", [], |row| row.try_into())?;
            let holds: Vec<(String, String)> = db.all("SELECT turn, session FROM holds", [], |row| row.try_into())?;
            Ok((cleared, holds.into_iter().into_group_map()))
        })?;
        cleared.insert(session.into(), i64::MAX);
        let unfinished = self.unfinished()?.and_then(|restore| restore.rescue);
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
        Ok(Removal { kept_points, ..locked.remove(roots, &doomed, Some(session), dry_run)? })
    }

    /// Removes the oldest turns, whole, until the store is within `max_store_bytes`. Named points, rescues and the
    /// latest turn always stay.
    pub fn evict(&self, control: &Control) -> Result<Removal> {
        let Some(limit) = self.settings.max_store_bytes.filter(|&limit| self.disk_bytes() > limit) else {
            return Ok(Removal::default());
        };
        let locked = self.lock(control)?;
        self.store.checkpoint()?;
        let Some(mut excess) = self.disk_bytes().checked_sub(limit) else { return Ok(Removal::default()) };
        let roots = self.roots()?;
        let evictable = |point: &'_ Point| point.place.turn.clone().filter(|_| point.place.name.is_none());
        let newest_first = roots.points.iter().rev().filter_map(evictable).unique();
        let ages: HashMap<String, usize> = newest_first.enumerate().map(|(age, turn)| (turn, age)).collect();
        let age = |turn: Option<String>| turn.and_then(|turn| ages.get(&turn).copied()).unwrap_or(0);

        // An object is freed when the newest turn that needs it goes.
        let mut reach = Reach::new(&self.store, control, usize::min);
        roots.restores.iter().try_for_each(|restore| reach.restore(restore, 0))?;
        for point in roots.points.iter().sorted_by_key(|point| age(evictable(point))) {
            reach.point(point, age(evictable(point)))?;
        }
        roots.edits.iter().try_for_each(|edit| reach.edit(edit, age(edit.turn.clone())))?;
        let inventory = self.store.inventory()?.into_iter();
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
        locked.remove(roots, &doomed, None, false)
    }
}

impl Locked<'_> {
    /// Removes points with the records of their turns and, if a session is given, its other records.
    fn remove(&self, mut roots: Roots, doomed: &[Point], session: Option<&str>, dry_run: bool) -> Result<Removal> {
        let (workspace, store) = (self.workspace, &self.workspace.store);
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

        let garbage = self.garbage(&roots, self.control)?;
        if dry_run {
            let free_pages = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size";
            let unused: u64 = store.read(|db| db.value(free_pages, []))?;
            return Ok(Removal { bytes: unused + garbage.values().sum::<u64>(), ..Removal::of(doomed.iter()) });
        }
        let before = workspace.disk_bytes();
        store.write("remove.points", |db| {
            db.retire_points(&ids.iter().copied().collect::<Vec<_>>())?;
            let edits = Json(doomed_edits.iter().map(|edit| edit.id).collect::<Vec<_>>());
            db.run("DELETE FROM edits WHERE id IN (SELECT value FROM json_each(?))", [edits])?;
            let sql = "DELETE FROM activities WHERE (session = ? OR turn IN (SELECT value FROM json_each(?)))
                       AND until NOT NULL AND NOT EXISTS (SELECT 1 FROM points WHERE points.turn = activities.turn)";
            db.run(sql, (session, Json(&doomed_turns)))?;
            db.run("DELETE FROM failures WHERE session = ?", [session])?;
            db.run("UPDATE sessions SET cleared = ? WHERE session = ?", (db.latest_seq()?, session))
        })?;
        let unfinished = self.sweep(garbage).err().map(unfinished_removal);
        Ok(Removal { unfinished, bytes: before.saturating_sub(workspace.disk_bytes()), ..Removal::of(doomed.iter()) })
    }

    /// The objects that these roots do not need, with their sizes.
    pub(super) fn garbage(&self, roots: &Roots, control: &Control) -> Result<HashMap<Hash, u64>> {
        let store = &self.workspace.store;
        let mut reach = Reach::new(store, control, |(), ()| ());
        roots.points.iter().try_for_each(|point| reach.point(point, ()))?;
        roots.edits.iter().try_for_each(|edit| reach.edit(edit, ()))?;
        roots.restores.iter().try_for_each(|restore| reach.restore(restore, ()))?;
        // What a damaged tree names may be the only copy of something, and a later capture can mend the tree.
        if let Some(damage) = reach.damage {
            return Err(damage);
        }
        Ok(store.inventory()?.into_iter().filter(|(hash, _)| !reach.owners.contains_key(hash)).collect())
    }

    /// Nothing may still name an object when it goes, so plans and cache entries go first. A kill after that only leaves
    /// garbage for the next sweep.
    pub(super) fn sweep(&self, garbage: HashMap<Hash, u64>) -> Result<()> {
        let store = &self.workspace.store;
        if !garbage.is_empty() {
            store.write("sweep.forget", |db| {
                db.0.execute_batch(
                    "DELETE FROM plans; DELETE FROM restores WHERE state = 'abandoned';
                     DELETE FROM journals WHERE restore NOT IN (SELECT id FROM restores)",
                )?;
                forget_content(db, |_, content| garbage.contains_key(&content))
            })?;
        }
        let mut garbage = garbage.into_iter().peekable();
        while garbage.peek().is_some() {
            store.stage("sweep.objects", |db| {
                let mut room = SWEEP_BYTES;
                while let Some((hash, bytes)) = garbage.next_if(|_| room > 0) {
                    db.run("DELETE FROM objects WHERE hash = ?", [hash])?;
                    db.run("DELETE FROM damaged WHERE hash = ?", [hash])?;
                    room = room.saturating_sub(bytes + 4096);
                }
                Ok(())
            })?;
        }
        while store.read(|db| db.value::<u64>("PRAGMA freelist_count", []))? > 0 {
            // The pragma frees one page for each row that is read.
            let vacuum = format!("PRAGMA incremental_vacuum({VACUUM_PAGES})");
            store.stage("sweep.vacuum", |db| db.all::<(), ()>(&vacuum, [], |_| Ok(())))?;
        }
        store.checkpoint()
    }
}
