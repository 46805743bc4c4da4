//! The order of a restore: hold the workspace, check the plan, journal it, capture the rescue, write, record.

pub mod checks;
pub mod prepare;
pub mod write;

use std::collections::HashSet;

use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::fresh::fresh_id;
use crate::model::path::TreePath;
use crate::model::plan::{Apply, Plan, PlanRequest, StoredPlan};
use crate::model::restore::{PlanKind, Report};
use crate::ops::maintenance::doctor::mending_caches;
use crate::ops::plan::plan_locked;
use crate::ops::restore::prepare::prepare_locked;
use crate::ops::restore::write::write_locked;
use crate::ops::workspace::Workspace;

/// A plan and its restore, in one call.
#[derive(Clone, Debug)]
pub struct RestoreTo {
    pub request: PlanRequest,
    /// If this names a stored plan, that plan is applied in place of a new one, or nothing if a path in it has changed.
    pub apply: Apply,
    /// The session that can undo the restore, if not the request's own.
    pub undo_for: Option<String>,
}

impl RestoreTo {
    /// Puts every path back exactly as it was at the point.
    pub fn new(session: &str, point: &str) -> Self {
        Self::of(PlanRequest::new(session, PlanKind::Rewind, Some(point)), Apply::default())
    }

    pub fn of(request: PlanRequest, apply: Apply) -> Self {
        Self { request, apply, undo_for: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Recovery {
    /// Write what is still missing.
    Finish,
    /// Take back what was written.
    RollBack,
}

impl Workspace {
    /// Plans, captures a rescue and writes. What cannot go back safely, such as a database that another program has open,
    /// is in the report's `left`.
    pub fn restore(&self, RestoreTo { request, apply, undo_for }: &RestoreTo, control: &Control) -> Result<Report> {
        mending_caches(self, control, || {
            let id = fresh_id();
            let _lease = self.leases.lease_restoring(&id, control)?;
            let mut locked = self.lock(control)?;
            let mut apply = apply.clone();
            let mut stored;
            if apply.plan.is_empty() {
                stored = plan_locked(&mut locked, request)?;
                apply.plan.clone_from(&stored.plan.id);
            } else {
                stored = self.expected_plan(&apply.plan, request)?;
                apply.selection.exclude.extend(self.files_outside(&stored.plan, &request.paths));
            }
            stored.plan.session.clone_from(undo_for.as_ref().unwrap_or(&request.session));
            let prepared = prepare_locked(&mut locked, id, &stored, &apply)?;
            write_locked(&mut locked, prepared.restore.clone())
        })
    }

    /// Takes back the session's latest restore.
    pub fn undo(&self, session: &str, apply: Apply, control: &Control) -> Result<Report> {
        self.restore(&RestoreTo::of(PlanRequest::new(session, PlanKind::Redo, None), apply), control)
    }

    /// Finishes or rolls back the unfinished restore. `None` if there is none.
    pub fn recover(&self, recovery: Recovery, apply: Apply, control: &Control) -> Result<Option<Report>> {
        let Some(unfinished) = self.unfinished()? else { return Ok(None) };
        let kind = match recovery {
            Recovery::Finish => PlanKind::Finish,
            Recovery::RollBack => PlanKind::RollBack,
        };
        match self.restore(&RestoreTo::of(PlanRequest::new(&unfinished.session, kind, None), apply), control) {
            Err(Error::NothingToRecover) => Ok(None),
            report => report.map(Some),
        }
    }

    /// Applies a stored plan, for a caller that has no fork to make between [`Self::prepare`] and [`Self::write`].
    pub fn apply(&self, apply: &Apply, control: &Control) -> Result<Report> {
        let prepared = self.prepare(apply, control)?;
        match prepared.report {
            Some(first) => Ok(first),
            None => self.write(&prepared.restore.id, control),
        }
    }

    fn expected_plan(&self, expected: &str, request: &PlanRequest) -> Result<StoredPlan> {
        let stored = self.store.read(|db| db.plan(expected))?;
        if stored.plan.kind != request.kind || stored.plan.target != request.target {
            let point = request.target.clone().unwrap_or_default();
            return Err(Error::PlanOfOtherPoint { plan: expected.into(), point });
        }
        Ok(stored)
    }

    /// The indexes of the files that none of the paths asks for. No paths ask for all.
    fn files_outside(&self, Plan { files, units, .. }: &Plan, paths: &[TreePath]) -> Vec<usize> {
        let paths = self.normalise_all(paths);
        let is_wanted = |index: &usize| {
            let path = &files[*index].file.path;
            paths.is_empty() || paths.iter().any(|wanted| wanted.covers(path) || path.covers(wanted))
        };
        // Excluding one part of a unit would leave all of it.
        let wanted_units = units.iter().filter(|unit| unit.files.iter().any(is_wanted));
        let with_a_wanted_one: HashSet<_> = wanted_units.flat_map(|unit| &unit.files).collect();
        (0..files.len()).filter(|index| !is_wanted(index) && !with_a_wanted_one.contains(index)).collect()
    }
}
