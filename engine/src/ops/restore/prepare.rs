//! Everything that can refuse a restore before the caller forks a session for it.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use crate::disk::access::{Opened, READ_AND_SEARCH};
use crate::disk::spots::Disk;
use crate::disk::{access, open_files};
use crate::history::compare::parents_of;
use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::hash::Hash;
use crate::model::left::Cause;
use crate::model::path::{PathSet, TreePath};
use crate::model::state::State;
use crate::ops::plan::{PlanKind, StoredPlan};
use crate::ops::restore::{Apply, Prepared, Report};
use crate::ops::workspace::{Locked, Workspace};
use crate::store::restores::{Journal, OWNER_ACCESS, Restore, RestoreState, Write};
use crate::store::{fresh_id, now_ms};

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
        let mut journal = stored.select(&workspace.store, &apply.selection, apply.force)?;
        let lease = workspace.lease_writes(&id, &journal.writes, self.control)?;
        let running = workspace.running_over(journal.writes.iter().map(|write| &write.path))?;
        if !running.is_empty() {
            return Err(Error::Busy(running));
        }
        journal.closed = self.check_writes(&journal)?;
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

    /// Reads every planned file, whatever its stamp says, and every saved copy that is to be written. Returns the directories
    /// that the writer will have to open.
    fn check_writes(&mut self, Journal { writes, steady, .. }: &Journal) -> Result<Vec<(TreePath, u32)>> {
        let workspace = self.workspace;
        let disk = Disk::open(&workspace.root).at(&workspace.root)?;
        let mut opened = Opened::in_workspace(&workspace.root);
        let closed = closed_directories(&workspace.root, writes, &mut opened);
        let holds = |Write { path, before, .. }: &Write| match opened.modes.iter().find(|(opened, _)| opened == path) {
            Some(&(_, mode)) => *before == State::Directory { mode },
            None => disk.holds(path, before),
        };
        let mut stale: Vec<_> = writes
            .par_iter()
            .chain(steady)
            .with_min_len(16)
            .filter(|write| !holds(write))
            .map(|write| write.path.clone())
            .collect();
        stale.extend(open_files::in_use(&workspace.root, &files_at_stake(writes)).into_keys());
        drop(opened);
        if !stale.is_empty() {
            // If the stat cache had missed the change, the next preview would miss it too.
            self.distrust(&stale)?;
            return Err(Error::PlanStale(stale));
        }
        writes.par_iter().with_min_len(16).try_for_each(|write| {
            let Some(content) = write.after.content() else { return Ok(()) };
            workspace.store.verify(content).map_err(|error| error.about(&write.path))
        })?;
        Ok(closed)
    }
}

/// Those on the way to the writes that shut their owner out, with their modes. Any that cannot be read are opened.
fn closed_directories(root: &Path, writes: &[Write], opened: &mut Opened) -> Vec<(TreePath, u32)> {
    let inside = || writes.iter().map(|write| &write.path).filter(|path| !path.is_outside());
    let parents: PathSet = inside().map(TreePath::parent).collect();
    let mut closed = Vec::new();
    for directory in parents_of(inside()).into_iter().chain(parents.iter().cloned()).collect::<PathSet>() {
        let needed = if parents.contains(&directory) { OWNER_ACCESS } else { READ_AND_SEARCH };
        if let Some(mode) = access::lacks(&directory.under(root), needed) {
            if mode & READ_AND_SEARCH != READ_AND_SEARCH {
                opened.open(&directory, mode);
            }
            closed.push((directory, mode));
        }
    }
    closed
}

/// What nobody may have opened since the preview, and whether each is part of a database. A database's main file counts
/// even if only its log is written.
fn files_at_stake(writes: &[Write]) -> Vec<(TreePath, bool)> {
    let replaced = writes.iter().filter(|write| write.before.content().is_some());
    let mains = writes.iter().filter_map(|write| write.database.clone()).dedup().map(|main| (main, true));
    replaced.map(|write| (write.path.clone(), write.database.is_some())).chain(mains).collect()
}
