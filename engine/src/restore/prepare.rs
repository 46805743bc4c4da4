//! Everything that can refuse a restore before the caller forks a session for it.

use rayon::prelude::*;

use super::disk::Disk;
use super::{Apply, Prepared, Report};
use crate::error::At;
use crate::plan::StoredPlan;
use crate::store::{Write, fresh_id, now};
use crate::workspace::Locked;
use crate::{Control, Error, Hash, PlanKind, Restore, RestoreState, Result, Workspace};

impl Apply {
    fn digest(&self) -> Hash {
        let landing = self.landing.as_deref().map(|landing| if self.fresh { "" } else { landing });
        Hash::of(
            &serde_json::to_vec(&(&self.plan, &self.selection, self.force, landing)).expect("a request always encodes"),
        )
    }
}

impl Workspace {
    /// Waits for other restores, holds the workspace, checks the plan and journals the request. Follow it with `apply`
    /// or `abandon`.
    pub fn prepare(&self, apply: &Apply, control: &Control) -> Result<Prepared> {
        let id = fresh_id();
        let lease = self.lease_restoring(&id, control)?;
        if let Some(report) = self.first_result(apply)? {
            return Ok(Prepared { restore: report.restore.clone(), report: Some(report), leases: vec![] });
        }
        let mut prepared = self.lock(control)?.prepare(id, &self.load_plan(&apply.plan)?, apply)?;
        prepared.leases.push(lease);
        Ok(prepared)
    }

    /// Gives up a prepared restore that has written nothing.
    pub fn abandon(&self, restore: &str) -> Result<()> {
        self.store.write("restore.abandon", |db| {
            let sql = "UPDATE restores SET state = 'abandoned' WHERE id = ? AND state = 'requested'";
            if db.run(sql, [restore])? > 0 {
                db.run("DELETE FROM journals WHERE restore = ?", [restore])?;
            }
            Ok(())
        })
    }

    fn first_result(&self, apply: &Apply) -> Result<Option<Report>> {
        self.store.read(|db| {
            let latest = db.latest_restore("state != 'abandoned'", [])?;
            let Some(first) = latest.filter(|latest| latest.request == apply.digest() && latest.recorded) else {
                return Ok(None);
            };
            let journal = db.journal(&first.id)?;
            Ok(Some(Report { repeated: true, ..Report::new(first, journal) }))
        })
    }
}

impl Locked<'_> {
    /// The caller holds the lease of the restore `id`.
    pub(super) fn run(&mut self, id: String, stored: &StoredPlan, apply: &Apply) -> Result<Report> {
        let prepared = self.prepare(id, stored, apply)?;
        self.apply(prepared.restore.clone())
    }

    fn prepare(&mut self, id: String, stored: &StoredPlan, apply: &Apply) -> Result<Prepared> {
        let (workspace, plan) = (self.workspace, &stored.plan);
        let about = self.check_order(stored)?;
        let journal = stored.select(&workspace.store, &apply.selection, apply.force)?;
        let lease = workspace.lease_writes(&id, &journal.writes, self.control)?;
        let running = workspace.running_over(journal.writes.iter().map(|write| &write.path))?;
        if !running.is_empty() {
            return Err(Error::Busy(running));
        }
        self.check_writes(&journal.writes)?;

        let landing = apply.landing.clone().filter(|landing| *landing != plan.session && about.is_none());
        let restore = Restore {
            id,
            kind: plan.kind,
            source: landing.is_some().then(|| plan.session.clone()),
            session: landing.or(about.map(|about| about.session)).unwrap_or_else(|| plan.session.clone()),
            target: plan.target.clone(),
            rescue: None,
            state: RestoreState::Requested,
            undone: false,
            at: now(),
            written: 0,
            deleted: 0,
            failed: vec![],
            subject: plan.subject.clone(),
            request: apply.digest(),
            about: stored.about.clone(),
            recorded: false,
        };
        workspace.store.write("restore.request", |db| {
            // No other restore is alive, so these died before anything came of them.
            db.run("UPDATE restores SET state = 'abandoned' WHERE state = 'requested' AND source IS NULL", [])?;
            db.save_restore(&restore)?;
            db.save_journal(&restore.id, &journal)
        })?;
        Ok(Prepared { restore, report: None, leases: vec![lease] })
    }

    /// Returns the restore that the plan is about, which must still be the one to act on.
    fn check_order(&self, StoredPlan { plan, about, .. }: &StoredPlan) -> Result<Option<Restore>> {
        let unfinished = self.workspace.unfinished()?;
        let is_it = |restore: &Restore| Some(&restore.id) == about.as_ref();
        match (plan.kind, unfinished) {
            (PlanKind::Finish | PlanKind::RollBack, unfinished) => {
                unfinished.filter(is_it).ok_or(Error::NothingToRecover).map(Some)
            }
            (_, Some(interrupted)) if interrupted.state != RestoreState::Partial => {
                Err(Error::UnfinishedRestore(interrupted.into()))
            }
            (PlanKind::Redo, _) => {
                let redoable = self.workspace.store.read(|db| db.redoable(&plan.session))?;
                redoable.filter(is_it).ok_or(Error::NothingToRedo).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Reads every planned file, whatever its stamp says, and every saved copy that is to be written.
    fn check_writes(&mut self, writes: &[Write]) -> Result<()> {
        let workspace = self.workspace;
        let disk = Disk::open(&workspace.root).at(&workspace.root)?;
        let stale = writes.par_iter().with_min_len(16).filter(|write| !disk.holds(&write.path, &write.before));
        let stale: Vec<_> = stale.map(|write| write.path.clone()).collect();
        if !stale.is_empty() {
            // If the stat cache had missed the change, the next preview would miss it too.
            self.distrust(&stale)?;
            return Err(Error::PlanStale(stale));
        }
        writes.par_iter().with_min_len(16).try_for_each(|write| {
            let Some(content) = write.after.content() else { return Ok(()) };
            workspace.store.verify(content).map_err(|error| error.about(&write.path))
        })
    }
}
