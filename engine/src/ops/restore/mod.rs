//! The order of a restore: hold the workspace, check the plan, journal it, capture the rescue, write, record.

pub mod apply;
pub mod prepare;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::left::Left;
use crate::model::path::TreePath;
use crate::ops::leases::Lease;
use crate::ops::plan::selection::Selection;
use crate::ops::plan::{Detail, Goal, Plan, PlanKind, PlanOptions, PlanRequest};
use crate::ops::workspace::Workspace;
use crate::store::fresh_id;
use crate::store::restores::{FailedPath, Journal, KeptPath, Restore, RestoreState};

/// How to apply a stored plan.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Apply {
    pub plan: String,
    #[serde(default)]
    pub selection: Selection,
    /// Let a redo overwrite its conflicts.
    #[serde(default)]
    pub force: bool,
    /// The fork or branch that the user goes on in, and whose redo comes back to the plan's session.
    pub landing: Option<String>,
    /// `landing` was made up for this request, so a repeat with another one is still a repeat.
    #[serde(default)]
    pub fresh: bool,
}

/// A journalled restore. Until this is dropped, no other restore and no new work starts in the workspace.
#[derive(Serialize)]
pub struct Prepared {
    pub restore: Restore,
    /// The first request's result, if this one is a repeat. Nothing is then to be applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<Report>,
    #[serde(skip)]
    pub leases: Vec<Lease>,
}

/// What a restore did, path by path.
#[derive(Debug, Serialize)]
pub struct Report {
    pub restore: Restore,
    /// `Complete` or `Partial`.
    pub outcome: RestoreState,
    pub written: Vec<TreePath>,
    pub deleted: Vec<TreePath>,
    pub failed: Vec<FailedPath>,
    /// Outside changes, and changes by an unknown author, that were overwritten. The rescue holds them.
    pub replaced: Vec<TreePath>,
    /// Kept files and conflicts that stayed as they were.
    pub kept: Vec<KeptPath>,
    pub left: Vec<Left>,
    pub repeated: bool,
}

impl Report {
    fn new(restore: Restore, journal: Journal) -> Self {
        let failed = restore.failed.clone();
        let failures: HashSet<_> = failed.iter().map(|failed| &failed.path).collect();
        let done = journal.writes.into_iter().filter(|write| !write.implied && !failures.contains(&write.path));
        let (deleted, written): (Vec<_>, Vec<_>) = done.partition(|write| write.after.is_absent());
        Self {
            outcome: if failed.is_empty() { RestoreState::Complete } else { RestoreState::Partial },
            restore: Restore { written: written.len(), deleted: deleted.len(), ..restore },
            written: written.into_iter().map(|write| write.path).collect(),
            deleted: deleted.into_iter().map(|write| write.path).collect(),
            replaced: journal.replaced.into_iter().filter(|path| !failures.contains(path)).collect(),
            kept: journal.kept,
            left: journal.left,
            repeated: false,
            failed,
        }
    }
}

/// An exact restore of a point, in one call.
#[derive(Clone, Debug)]
pub struct RestoreTo {
    /// The session that can undo it.
    pub session: String,
    /// The session whose declared paths count, if it is another.
    pub made_by: Option<String>,
    pub point: String,
    /// Only these files and folders, if there are any.
    pub paths: Vec<TreePath>,
    /// Apply this stored plan, or nothing if a path in it has changed since.
    pub expect: Option<String>,
}

impl RestoreTo {
    pub fn new(session: &str, point: &str) -> Self {
        Self { session: session.into(), made_by: None, point: point.into(), paths: vec![], expect: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Recovery {
    Finish,
    RollBack,
}

impl Workspace {
    pub fn restore(&self, request: &RestoreTo, control: &Control) -> Result<Report> {
        let RestoreTo { session, made_by, point, paths, expect } = request;
        let Some(expected) = expect else {
            let goal = Goal::Restore { target: point.clone(), keep_mine: false };
            let request = PlanRequest::new(made_by.as_ref().unwrap_or(session), goal);
            return self.plan_and_apply(PlanRequest { paths: paths.clone(), ..request }, session, false, control);
        };
        let id = fresh_id();
        let _lease = self.lease_restoring(&id, control)?;
        let mut locked = self.lock(control)?;
        let mut stored = self.load_plan(expected)?;
        if stored.plan.kind != PlanKind::Restore || stored.plan.target.as_ref() != Some(point) {
            return Err(Error::BadRequest(format!(
                "The plan {expected} does not lead to {point}. Run `diff --to` again."
            )));
        }
        stored.plan.session.clone_from(session);
        let paths: Vec<_> = paths.iter().map(|path| self.normalise(path)).collect();
        let is_unwanted = |path: &TreePath| {
            !paths.is_empty() && !paths.iter().any(|wanted| wanted.covers(path) || path.covers(wanted))
        };
        let Plan { files, units, .. } = &stored.plan;
        // Excluding one part of a unit would leave all of it.
        let wanted_units =
            units.iter().filter(|unit| unit.files.iter().any(|&index| !is_unwanted(&files[index].file.path)));
        let with_a_wanted_one: HashSet<_> = wanted_units.flat_map(|unit| &unit.files).collect();
        let exclude = (0..files.len())
            .filter(|index| is_unwanted(&files[*index].file.path) && !with_a_wanted_one.contains(index));
        let selection = Selection { exclude: exclude.collect(), ..Selection::default() };
        locked.run(id, &stored, &Apply { plan: expected.clone(), selection, ..Apply::default() })
    }

    /// Takes back the session's latest restore. `force` overwrites paths that have changed since.
    pub fn undo(&self, session: &str, force: bool, control: &Control) -> Result<Report> {
        self.plan_and_apply(PlanRequest::new(session, Goal::Redo), session, force, control)
    }

    /// `None` if there is nothing to recover.
    pub fn recover(&self, recovery: Recovery, control: &Control) -> Result<Option<Report>> {
        let Some(unfinished) = self.unfinished()? else { return Ok(None) };
        let goal = match recovery {
            Recovery::Finish => Goal::Finish,
            Recovery::RollBack => Goal::RollBack,
        };
        match self.plan_and_apply(PlanRequest::new(&unfinished.session, goal), &unfinished.session, false, control) {
            Err(Error::NothingToRecover) => Ok(None),
            report => report.map(Some),
        }
    }

    /// The latest restore, if it was interrupted or some of its writes failed.
    pub fn unfinished(&self) -> Result<Option<Restore>> {
        // A finish or roll-back that is itself cut short leaves the same restore unfinished.
        let condition = "state != 'abandoned' AND kind NOT IN ('finish', 'roll-back')
                         AND seq > coalesce((SELECT value FROM meta WHERE key = 'superseded'), 0)";
        let latest = || self.store.read(|db| db.latest_restore(condition, []));
        let is_under_way = |restore: &Restore| match restore.state {
            // With no fork and no write, nothing has come of the request.
            RestoreState::Requested => restore.source.is_some(),
            state => state == RestoreState::Writing,
        };
        Ok(match latest()? {
            Some(restore) if is_under_way(&restore) && !self.leases.is_restoring(&restore.id)? => {
                // It may have ended in the ordinary way between the two looks.
                latest()?.filter(|again| {
                    again.id == restore.id && (is_under_way(again) || again.state == RestoreState::Partial)
                })
            }
            other => other.filter(|restore| restore.state == RestoreState::Partial && !restore.undone),
        })
    }

    /// The record goes under `session`.
    fn plan_and_apply(&self, request: PlanRequest, session: &str, force: bool, control: &Control) -> Result<Report> {
        let id = fresh_id();
        let _lease = self.lease_restoring(&id, control)?;
        let mut locked = self.lock(control)?;
        let mut stored = locked.plan(&PlanRequest { detail: Detail::Bare, ..request }, PlanOptions::default())?;
        stored.plan.session = session.into();
        locked.run(id, &stored, &Apply { plan: stored.plan.id.clone(), force, ..Apply::default() })
    }
}
