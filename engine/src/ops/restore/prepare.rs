//! Everything that can refuse a restore before the caller forks a session for it.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::disk::platform;
use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::fresh::{fresh_id, now_ms};
use crate::model::hash::Hash;
use crate::model::left::Cause;
use crate::model::plan::{Selection, StoredPlan};
use crate::model::restore::{PlanKind, Report, Restore, RestoreState};
use crate::ops::leases::Lease;
use crate::ops::restore::checks::check_writes;
use crate::ops::workspace::{Locked, Workspace};

/// A banner names this many of the paths that a restore left.
const LEFT_IN_RECORD: usize = 10;

impl Apply {
    fn digest(&self) -> Hash {
        let landing = self.landing.as_deref().map(|landing| if self.fresh { "" } else { landing });
        Hash::of(
            &serde_json::to_vec(&(&self.plan, &self.selection, self.force, landing)).expect("a request always encodes"),
        )
    }
}

/// Waits for other restores, holds the workspace, checks the plan and journals the request. Follow it with `apply`
/// or `abandon`.
pub fn prepare_restore(workspace: &Workspace, apply: &Apply, control: &Control) -> Result<Prepared> {
    let id = fresh_id();
    let lease = workspace.leases.lease_restoring(&id, control)?;
    if let Some(report) = first_result(workspace, apply)? {
        return Ok(Prepared { restore: report.restore.clone(), report: Some(report), leases: vec![] });
    }
    let mut prepared =
        prepare_locked(&mut workspace.lock(control)?, id, &workspace.store.read(|db| db.plan(&apply.plan))?, apply)?;
    prepared.leases.push(lease);
    Ok(prepared)
}

/// Gives up a prepared restore that has written nothing.
pub fn abandon(workspace: &Workspace, restore: &str) -> Result<()> {
    workspace.store.write("restore.abandon", |db| db.abandon_restore(restore))
}

fn first_result(workspace: &Workspace, apply: &Apply) -> Result<Option<Report>> {
    workspace.store.read(|db| {
        let latest = db.latest_restore()?;
        let Some(first) = latest.filter(|latest| latest.request == apply.digest() && latest.recorded) else {
            return Ok(None);
        };
        let journal = db.journal(&first.id)?;
        Ok(Some(Report { repeated: true, ..Report::new(first, journal) }))
    })
}

#[tracing::instrument(skip_all)]
pub fn prepare_locked(locked: &mut Locked, id: String, stored: &StoredPlan, apply: &Apply) -> Result<Prepared> {
    let (workspace, plan) = (locked.workspace, &stored.plan);
    let about = check_order(locked, stored)?;
    let root_owner = platform::stat(&workspace.root.metadata().at(&workspace.root)?).owner;
    let mut journal = stored.select(&workspace.store, root_owner, &apply.selection, apply.force)?;
    let lease = workspace.leases.lease_writes(&id, &journal.writes, locked.control)?;
    let running = workspace.leases.running_over(journal.writes.iter().map(|write| &write.path))?;
    if !running.is_empty() {
        return Err(Error::Busy(running));
    }
    journal.closed = check_writes(locked, stored.tree, &journal)?;
    for interrupted in workspace.store.read(|db| db.interrupted(stored.about.as_deref()))? {
        // It did not get as far as closing them again.
        journal.closed.extend(workspace.store.read(|db| db.journal(&interrupted.id))?.closed);
    }

    let landing = apply.landing.clone().filter(|landing| *landing != plan.session && about.is_none());
    let left = journal
        .left
        .iter()
        .filter(|left| left.cause != Some(Cause::Vanished))
        .sorted_by_key(|left| left.cause.is_none())
        .collect_vec();
    let restore = Restore {
        id,
        kind: plan.kind,
        source: landing.is_some().then(|| plan.session.clone()),
        session: landing.or(about.map(|about| about.session)).unwrap_or_else(|| plan.session.clone()),
        target: plan.target.clone(),
        rescue: None,
        state: RestoreState::Requested,
        undone: false,
        at: now_ms(),
        written: 0,
        deleted: 0,
        failed: vec![],
        left: left.iter().take(LEFT_IN_RECORD).map(|&left| left.clone()).collect(),
        left_count: left.len(),
        subject: plan.subject.clone(),
        request: apply.digest(),
        about: stored.about.clone(),
        recorded: false,
    };
    workspace.store.write("restore.request", |db| {
        // No other restore is alive, so these died before anything came of them.
        db.abandon_fruitless_requests()?;
        db.save_restore(&restore)?;
        db.save_journal(&restore.id, &journal)
    })?;
    Ok(Prepared { restore, report: None, leases: vec![lease] })
}

/// Returns the restore that the plan is about, which must still be the one to act on.
fn check_order(locked: &Locked, StoredPlan { plan, about, .. }: &StoredPlan) -> Result<Option<Restore>> {
    let unfinished = locked.workspace.unfinished()?;
    let is_it = |restore: &Restore| Some(&restore.id) == about.as_ref();
    match (plan.kind, unfinished) {
        (PlanKind::Finish | PlanKind::RollBack, unfinished) => {
            unfinished.filter(is_it).ok_or(Error::NothingToRecover).map(Some)
        }
        (_, Some(interrupted)) if interrupted.state != RestoreState::Partial => {
            Err(Error::UnfinishedRestore(interrupted.into()))
        }
        (PlanKind::Redo, _) => {
            let redoable = locked.workspace.store.read(|db| db.redoable(&plan.session))?;
            redoable.filter(is_it).ok_or(Error::NothingToRedo).map(Some)
        }
        _ => Ok(None),
    }
}

/// How to apply a stored plan.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Apply {
    /// The plan's id.
    pub plan: String,
    /// The user's departures from its defaults.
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
#[derive(Serialize, TS)]
#[ts(optional_fields)]
pub struct Prepared {
    pub restore: Restore,
    /// The first request's result, if this one is a repeat. Nothing is then to be applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<Report>,
    #[serde(skip)]
    pub leases: Vec<Lease>,
}
