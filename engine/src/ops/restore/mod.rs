//! The order of a restore: hold the workspace, check the plan, journal it, capture the rescue, write, record.

pub mod apply;
pub mod checks;
pub mod prepare;

use std::collections::HashSet;

use crate::model::change::Detail;
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::fresh::fresh_id;
use crate::model::path::TreePath;
use crate::model::plan::{ApplyOptions, Goal, Plan, PlanOptions, PlanRequest, Selection, StoredPlan};
use crate::model::restore::{PlanKind, Report};
use crate::ops::plan::plan_locked;
use crate::ops::restore::apply::apply_locked;
use crate::ops::restore::prepare::{Apply, prepare_locked};
use crate::ops::workspace::{Locked, Workspace};

/// An exact restore of a point, in one call.
#[derive(Clone, Debug)]
pub struct RestoreTo {
    /// The session that can undo it.
    pub session: String,
    /// The session whose declared paths count, if it is another.
    pub made_by: Option<String>,
    /// The point's id.
    pub point: String,
    /// Only these files and folders, if there are any.
    pub paths: Vec<TreePath>,
    /// Apply this stored plan, or nothing if a path in it has changed since.
    pub expect: Option<String>,
}

impl RestoreTo {
    /// Of every path.
    pub fn new(session: &str, point: &str) -> Self {
        Self { session: session.into(), made_by: None, point: point.into(), paths: vec![], expect: None }
    }
}

/// What to do with an unfinished restore.
#[derive(Clone, Copy, Debug)]
pub enum Recovery {
    /// Write what is still missing.
    Finish,
    /// Take back what was written.
    RollBack,
}

pub fn restore_to(
    workspace: &Workspace,
    request: &RestoreTo,
    force: bool,
    options: &ApplyOptions,
    control: &Control,
) -> Result<Report> {
    let RestoreTo { session, made_by, point, paths, expect } = request;
    let Some(expected) = expect else {
        let goal = Goal::Restore { target: point.clone(), keep_mine: false };
        let request = PlanRequest::new(made_by.as_ref().unwrap_or(session), goal);
        return plan_and_apply(
            workspace,
            PlanRequest { paths: paths.clone(), ..request },
            session,
            force,
            options,
            control,
        );
    };
    let id = fresh_id();
    let _lease = workspace.leases.lease_restoring(&id, control)?;
    let mut locked = workspace.lock(control)?;
    let mut stored = workspace.store.read(|db| db.plan(expected))?;
    if stored.plan.kind != PlanKind::Restore || stored.plan.target.as_ref() != Some(point) {
        return Err(Error::BadRequest(format!("The plan {expected} does not lead to {point}. Run `diff --to` again.")));
    }
    stored.plan.session.clone_from(session);
    let paths: Vec<_> = paths.iter().map(|path| workspace.normalise(path)).collect();
    let is_unwanted =
        |path: &TreePath| !paths.is_empty() && !paths.iter().any(|wanted| wanted.covers(path) || path.covers(wanted));
    let Plan { files, units, .. } = &stored.plan;
    // Excluding one part of a unit would leave all of it.
    let wanted_units =
        units.iter().filter(|unit| unit.files.iter().any(|&index| !is_unwanted(&files[index].file.path)));
    let with_a_wanted_one: HashSet<_> = wanted_units.flat_map(|unit| &unit.files).collect();
    let exclude =
        (0..files.len()).filter(|index| is_unwanted(&files[*index].file.path) && !with_a_wanted_one.contains(index));
    let selection = Selection { exclude: exclude.collect(), ..Selection::default() };
    prepare_and_apply(
        &mut locked,
        id,
        &stored,
        &Apply { plan: expected.clone(), selection, force, ..Apply::default() },
        options,
    )
}

/// Takes back the session's latest restore. `force` overwrites paths that have changed since.
pub fn undo(
    workspace: &Workspace,
    session: &str,
    force: bool,
    options: &ApplyOptions,
    control: &Control,
) -> Result<Report> {
    plan_and_apply(workspace, PlanRequest::new(session, Goal::Redo), session, force, options, control)
}

/// `None` if there is nothing to recover.
pub fn recover(
    workspace: &Workspace,
    recovery: Recovery,
    options: &ApplyOptions,
    control: &Control,
) -> Result<Option<Report>> {
    let Some(unfinished) = workspace.unfinished()? else { return Ok(None) };
    let goal = match recovery {
        Recovery::Finish => Goal::Finish,
        Recovery::RollBack => Goal::RollBack,
    };
    match plan_and_apply(
        workspace,
        PlanRequest::new(&unfinished.session, goal),
        &unfinished.session,
        false,
        options,
        control,
    ) {
        Err(Error::NothingToRecover) => Ok(None),
        report => report.map(Some),
    }
}

/// The record goes under `session`.
fn plan_and_apply(
    workspace: &Workspace,
    request: PlanRequest,
    session: &str,
    force: bool,
    options: &ApplyOptions,
    control: &Control,
) -> Result<Report> {
    let id = fresh_id();
    let _lease = workspace.leases.lease_restoring(&id, control)?;
    let mut locked = workspace.lock(control)?;
    let mut stored =
        plan_locked(&mut locked, &PlanRequest { detail: Detail::Bare, ..request }, PlanOptions::default())?;
    stored.plan.session = session.into();
    prepare_and_apply(
        &mut locked,
        id,
        &stored,
        &Apply { plan: stored.plan.id.clone(), force, ..Apply::default() },
        options,
    )
}

/// The caller holds the lease of the restore `id`.
fn prepare_and_apply(
    locked: &mut Locked,
    id: String,
    stored: &StoredPlan,
    apply: &Apply,
    options: &ApplyOptions,
) -> Result<Report> {
    let prepared = prepare_locked(locked, id, stored, apply, options)?;
    apply_locked(locked, prepared.restore.clone())
}
