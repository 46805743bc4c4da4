//! Records the workspace as a point.

use crate::disk::scan::{Scan, Snapshot};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::fresh::{fresh_id, now_ms};
use crate::model::point::{Place, Point, PointKind, StepPhase};
use crate::model::problem::Problem;
use crate::model::state::Unprotected;
use crate::ops::maintenance::copies::upgrade_copies;
use crate::ops::maintenance::doctor::mending_caches;
use crate::ops::maintenance::quotations::hide_telling_commands;
use crate::ops::repository::{hold_repository, look_at_project};
use crate::ops::workspace::Workspace;
use crate::store::db::Db;

const MAX_ID_BYTES: usize = 512;

/// A request for a point.
#[derive(Clone, Debug)]
pub struct Capture {
    /// Where the point belongs.
    pub place: Place,
    /// The point's id. A fresh id is made if this is left out.
    pub id: Option<String>,
    /// The session that this one was forked from.
    pub parent: Option<String>,
    /// The activities that end at this point.
    pub closes: Vec<i64>,
    /// Distrust the watcher.
    pub walk: bool,
}

impl Capture {
    /// A request for a point with a fresh id.
    pub fn at(place: Place) -> Self {
        Self { place, id: None, parent: None, closes: vec![], walk: false }
    }

    /// The point before a turn. Its id is the turn's.
    pub fn turn(session: &str, turn: &str) -> Self {
        let place = Place { turn: Some(turn.into()), ..Place::new(session, PointKind::Turn) };
        Self { id: Some(turn.into()), ..Self::at(place) }
    }
}

/// The result of a capture.
#[derive(Debug)]
pub struct Captured {
    /// The new point.
    pub point: Point,
    /// How many files were taken from the stat cache.
    pub reused: u64,
    /// How many files were read.
    pub hashed: u64,
    /// The paths that are left out although the user would expect them to be held.
    pub dropped: Vec<Unprotected>,
}

impl Workspace {
    /// Records the workspace as it is now. A capture that fails or is cancelled leaves no point.
    pub fn capture(&self, capture: &Capture, control: &Control) -> Result<Captured> {
        let captured = mending_caches(self, control, || capture_with_start(self, capture, None, control))?;
        // The point stands without its copy, and the next capture tries again.
        let _ = hold_repository(self, &captured.point.id, control);
        Ok(captured)
    }
}

/// Captures a point, and leaves the repository's copy to `hold_repository`. If `start` names a step that has only read, the same scan also gives the point before that step.
#[tracing::instrument(name = "capture_point", skip_all)]
pub fn capture_with_start(
    workspace: &Workspace,
    capture: &Capture,
    start: Option<u32>,
    control: &Control,
) -> Result<Captured> {
    let Capture { place, parent, closes, walk, .. } = capture;
    let id = capture.id.clone().unwrap_or_else(fresh_id);
    check_id("point", &id)?;
    check_id("session", &place.session)?;
    if place.kind != PointKind::Step {
        // A failed upgrade must not cost this turn its point. The next turn tries again.
        let _ = upgrade_copies(workspace, control);
    }
    let mut locked = workspace.lock(control)?;
    let named = workspace.store.read(|db| {
        db.check_unused(&id)?;
        let family = db.family(&place.session, parent.as_deref())?;
        if let Some(name) = &place.name
            && db.points_named(name)?.iter().any(|point| family.has(&point.place.session))
        {
            return Err(Error::NameTaken { name: name.clone() });
        }
        db.declared_paths(&family)
    })?;
    let may_be_gone = may_have_removed_the_folder(workspace, capture)?;
    let snapshot = locked.scan(&Scan {
        named,
        walk: *walk,
        must_exist: !may_be_gone,
        min_free_bytes: workspace.settings.min_free_bytes,
        ..Scan::default()
    })?;
    let is_gone = may_be_gone && !workspace.root.exists();
    let look = || locked.claim_folder().and_then(|()| look_at_project(workspace, &snapshot.exclusions, i64::MAX));
    let project = (!is_gone).then(look).transpose()?;
    let project =
        project.filter(|(_, is_known)| place.kind != PointKind::Step || !is_known).map(|(project, _)| project);
    let point = workspace.store.write("capture.commit", |db| {
        db.register(&place.session, parent.as_deref())?;
        if start.is_some() {
            let (kind, phase) = (PointKind::Step, Some(StepPhase::Before));
            let place = Place { kind, step: start, phase, name: None, ..place.clone() };
            let point = record_point(db, &snapshot, fresh_id(), place)?;
            db.close_activities(closes, point.seq)?;
        }
        let point = record_point(db, &snapshot, id, place.clone())?;
        project.iter().try_for_each(|project| db.set_project(point.seq, project))?;
        db.close_activities(closes, point.seq)?;
        // The caller may have stopped waiting and let a tool run, so the scan may hold that tool's changes.
        control.check().map(|()| point)
    })?;
    // The point stands even if hiding the commands fails.
    let _ = hide_telling_commands(workspace, closes);
    let Snapshot { files, hashed, dropped, .. } = snapshot;
    Ok(Captured { point, reused: files.saturating_sub(hashed), hashed, dropped })
}

/// A folder that is gone when a command ends was removed by it, and is recorded as empty for the rest of that turn. At
/// any other time it may only have been moved or unmounted, and the capture fails.
fn may_have_removed_the_folder(workspace: &Workspace, Capture { place, closes, .. }: &Capture) -> Result<bool> {
    if !matches!(place.kind, PointKind::Step | PointKind::End) || workspace.root.exists() {
        return Ok(false);
    }
    let (latest, ends_a_command) =
        workspace.store.read(|db| Ok((db.latest_point()?, db.has_writing_command(closes)?)))?;
    let Some(latest) = latest.filter(|point| point.place.turn == place.turn) else { return Ok(false) };
    Ok(ends_a_command || workspace.store.tree(latest.tree)?.entries.is_empty())
}

/// Records why a turn has no point, and removes the point if its capture won the race with a cancel.
pub fn fail_turn(workspace: &Workspace, session: &str, turn: &str, message: &Problem) -> Result<()> {
    workspace.store.write("capture.fail", |db| {
        let point = db.find_point(Some(turn))?;
        // A fork inherits its source's turns, and cannot fail them.
        if point.as_ref().is_some_and(|point| point.place.session != session) {
            return Ok(());
        }
        db.register(session, None)?;
        db.add_failure(session, turn, message)?;
        if point.is_some_and(|point| point.place.kind == PointKind::Turn) {
            db.retire_points(&[turn])?;
        }
        Ok(())
    })
}

fn check_id(of: &str, id: &str) -> Result<()> {
    if (1..=MAX_ID_BYTES).contains(&id.len()) {
        return Ok(());
    }
    Err(Error::BadId { of: of.into(), limit: MAX_ID_BYTES, bytes: id.len() })
}

pub fn record_point(db: Db, snapshot: &Snapshot, id: String, place: Place) -> Result<Point> {
    let point = db.insert_point(Point {
        id,
        place,
        at: now_ms(),
        unprotected: snapshot.dropped.len() as u64,
        reduced: snapshot.reduced,
        tree: snapshot.tree,
        seq: 0,
        patterns: snapshot.patterns,
        head: snapshot.head.clone(),
        stashes: snapshot.stashes.clone(),
        repository: None,
        bytes: snapshot.bytes,
    })?;
    db.set_work_trees(point.seq, &snapshot.work_trees)?;
    if !point.is_save() {
        db.set_latest_scan_began(snapshot.began)?;
    }
    for path in &snapshot.unseen {
        db.add_unseen(point.seq, path)?;
    }
    Ok(point)
}
