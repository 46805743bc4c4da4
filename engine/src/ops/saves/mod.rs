//! Captures what the user saves between turns.

pub mod bursts;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::disk::identity::identity_at;
use crate::disk::scan::Scan;
use crate::disk::scan::read::read_head;
use crate::history::by_products::has_a_leftovers_extension;
use crate::model::control::Control;
use crate::model::database;
use crate::model::error::{Error, Result};
use crate::model::fresh::fresh_id;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::point::{Place, Point, PointKind};
use crate::model::tree::Difference;
use crate::ops::capture::record_point;
use crate::ops::engine::Engine;
use crate::ops::saves::bursts::Bursts;
use crate::ops::workspace::Workspace;

/// A folder is in use for this many ticks after its last new point.
const IN_USE: u64 = 3600;
/// The most saves between two other points. This stops a program that writes ever new files.
const MAX_IN_A_ROW: usize = 500;
/// The pause after a look is at least this many times what it took.
const PAUSE_PER_WORK: u32 = 50;
/// Without a watcher, the pause grows by a tick for each so many that nothing has happened in, up to `MAX_PAUSE`.
const SLOWING: u64 = 20;
const MAX_PAUSE: u64 = 30;
/// The engine is told this often that the workspace is not idle.
const KEEP_OPEN: Duration = Duration::from_secs(60);

/// Captures saves until `control` is cancelled, the folder has gone out of use or its store has been closed.
pub fn follow_saves(engine: &Engine, directory: &Path, tick: Duration, control: &Control) -> Result<()> {
    // A strong reference would keep a store open that is to be deleted.
    let followed = Arc::downgrade(&engine.workspace(directory)?);
    let (began, mut kept_open) = (Instant::now(), Instant::now());
    let (mut follower, mut pause) = (Follower::default(), tick);
    loop {
        control.sleep(pause)?;
        let now = (began.elapsed().as_millis() / tick.as_millis().max(1)) as u64;
        let Some(workspace) = followed.upgrade().filter(|_| now - follower.last_news < IN_USE) else { return Ok(()) };
        if kept_open.elapsed() >= KEEP_OPEN && workspace.is_current() {
            kept_open = Instant::now();
            engine.workspace(directory)?;
        }
        let stirs = workspace.stirs();
        pause = tick;
        if stirs.is_some() && stirs == follower.stirs_seen && !follower.bursts.has_pending() {
            continue;
        }
        if !workspace.is_current() {
            return Ok(());
        }
        match follower.look(&workspace, now, &giving_way(&workspace, control)) {
            Ok(work) => (follower.stirs_seen, pause) = (stirs, pause.max(work * PAUSE_PER_WORK)),
            Err(Error::Cancelled) => continue,
            // The next turn's capture meets the same trouble, and reports it.
            Err(_) => pause = tick * MAX_PAUSE as u32,
        }
        if stirs.is_none() && !follower.bursts.has_pending() {
            pause = pause.max(tick * ((now - follower.last_news) / SLOWING).min(MAX_PAUSE) as u32);
        }
    }
}

/// An agent's own captures cover the time in which it works. A job may run all day, so it does not count.
fn has_working_agent(workspace: &Workspace) -> bool {
    !workspace.running().is_ok_and(|running| running.iter().all(|work| work.is_job()))
}

/// A control for one look. Work in this process cancels it through the lock, and an agent in another by its lease.
fn giving_way(workspace: &Arc<Workspace>, caller: &Control) -> Control {
    // The workspace keeps this control, so a strong reference to it would never let it close.
    let (look, workspace, caller) = (Control::default(), Arc::downgrade(workspace), caller.clone());
    look.clone().on_progress(move |_| {
        if caller.check().is_err() || workspace.upgrade().is_some_and(|workspace| has_working_agent(&workspace)) {
            look.cancel();
        }
    })
}

#[derive(Default)]
struct Follower {
    bursts: Bursts,
    stirs_seen: Option<u64>,
    latest_seq: i64,
    /// The tick at which a new point was last seen.
    last_news: u64,
}

impl Follower {
    /// Makes a point if one is due. Returns how long it took to find that out.
    fn look(&mut self, workspace: &Workspace, now: u64, control: &Control) -> Result<Duration> {
        if has_working_agent(workspace) {
            self.last_news = now;
            return Err(Error::Cancelled);
        }
        let (store, mut locked) = (&workspace.store, workspace.lock_in_background(control)?);
        let Some((latest, scan)) = point_to_follow(workspace)? else {
            self.bursts = Bursts::default();
            return Ok(Duration::ZERO);
        };
        if std::mem::replace(&mut self.latest_seq, latest.seq) != latest.seq {
            self.last_news = now;
        }
        let began = Instant::now();
        let is_due = match locked.glance(&scan)? {
            Some((last_scan, mut changed)) => {
                changed.retain(|path, _| may_be_saved_by_hand(workspace, path));
                // A preview may have scanned since the latest point, and a sweep may have taken that tree.
                for path in saved_paths(workspace, &latest, last_scan).unwrap_or_default() {
                    changed.entry(path).or_default();
                }
                self.bursts.is_due(changed, now)
            }
            None => true,
        };
        let work = began.elapsed();
        if is_due {
            let snapshot = locked.scan(&scan)?;
            let saved = saved_paths(workspace, &latest, snapshot.tree)?;
            if !saved.is_empty() {
                if has_working_agent(workspace) {
                    return Err(Error::Cancelled);
                }
                let place = Place::new("", PointKind::Save);
                store.write("save.commit", |db| record_point(db, &snapshot, fresh_id(), place))?;
                self.last_news = now;
            }
            self.bursts.captured(saved, now);
        }
        Ok(work)
    }
}

/// The newest point of any kind, and the scan that sees what it saw. There is none if no save may follow it.
fn point_to_follow(workspace: &Workspace) -> Result<Option<(Point, Scan)>> {
    if workspace.unfinished()?.is_some() {
        return Ok(None);
    }
    workspace.store.read(|db| {
        let Some(latest) = db.latest_point()? else { return Ok(None) };
        // Only a turn may take up another folder that has come to this path.
        let folder = db.project_at(latest.seq)?.and_then(|project| project.folder);
        let mut saves = db.points_from(latest.seq + 1)?;
        if (folder.is_some() && folder != identity_at(&workspace.root)) || saves.len() >= MAX_IN_A_ROW {
            return Ok(None);
        }
        let named = db.declared_paths(&db.family(&latest.place.session, None)?)?;
        let scan =
            Scan { named, must_exist: true, min_free_bytes: workspace.settings.min_free_bytes, ..Scan::default() };
        Ok(Some((saves.pop().unwrap_or(latest), scan)))
    })
}

/// The files that the user may have changed between a point and a tree.
fn saved_paths(workspace: &Workspace, point: &Point, tree: Hash) -> Result<Vec<TreePath>> {
    let restored: HashMap<_, _> = workspace.store.read(|db| {
        let restore = db.restores_from(point.seq)?.into_iter().find(|it| it.rescue.as_ref() == Some(&point.id));
        let writes = restore.map(|restore| db.journal(&restore.id)).transpose()?.map_or(vec![], |it| it.writes);
        Ok(writes.into_iter().map(|write| (write.path, write.after)).collect())
    })?;
    let is_saved = |Difference { path, before, after, git_ignored }: &&Difference| {
        let (Ok(before), Ok(after)) = (before.state(), after.state()) else { return false };
        let is_new_content = before.content() != after.content() && restored.get(path) != Some(&after);
        is_new_content && !git_ignored && may_be_saved_by_hand(workspace, path)
    };
    Ok(workspace.store.differences(point.tree, tree)?.iter().filter(is_saved).map(|found| found.path.clone()).collect())
}

/// Programs write logs and databases, also where Git does not ignore them.
fn may_be_saved_by_hand(workspace: &Workspace, path: &TreePath) -> bool {
    let main = database::main_of(path.bytes()).map_or(path.clone(), TreePath::new);
    !has_a_leftovers_extension(path)
        && !database::has_database_extension(main.name())
        && !database::starts_like_a_database(&read_head(&main.under(&workspace.root)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::settings::Settings;

    #[test]
    fn a_workspace_goes_idle_after_a_look_for_saves() {
        let (data, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let engine = Engine::new(Settings::new(data.path()));
        let workspace = engine.workspace(project.path()).unwrap();
        Follower::default().look(&workspace, 0, &giving_way(&workspace, &Control::default())).unwrap();
        drop(workspace);
        assert_eq!(engine.take_idle(Duration::ZERO).len(), 1);
    }
}
