//! No byte is overwritten or deleted until those very bytes are durable in the rescue.

use rayon::prelude::*;

use crate::disk::access::READ_AND_SEARCH;
use crate::disk::directory_entries::Disk;
use crate::disk::scan::{Scan, Snapshot};
use crate::disk::work_trees::{orphaned_repository, write_pointer};
use crate::disk::writer::{Writer, remove_temporaries};
use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::fresh::fresh_id;
use crate::model::git::WorkTreeState;
use crate::model::point::{Place, PointKind};
use crate::model::problem::Problem;
use crate::model::restore::{FailedPath, Journal, PlanKind, Report, Restore, RestoreState, Write};
use crate::ops::capture::record_point;
use crate::ops::declare::save_path;
use crate::ops::repository::bring_back;
use crate::ops::restore::checks::opened_since;
use crate::ops::workspace::{Locked, Workspace};
use crate::store::db::Db;
use crate::store::sink::Sink;

impl Workspace {
    /// Carries out a restore while its `Prepared` is held. A refusal abandons it. Once it has begun to write, it goes on
    /// whatever `control` says.
    pub fn write(&self, restore: &str, control: &Control) -> Result<Report> {
        let not_prepared = || Error::NotPrepared { restore: restore.into() };
        let requested = || {
            self.store
                .read(|db| db.find_restore(Some(restore)))?
                .filter(|found| found.state == RestoreState::Requested)
                .ok_or_else(not_prepared)
        };
        if requested().is_err() || !self.leases.is_restoring(restore)? {
            return Err(not_prepared());
        }
        // The caller may let go of its own lease at any time.
        let _lease = self.leases.lease_writes(restore, &self.store.read(|db| db.journal(restore))?.writes, control)?;
        let mut locked = self.lock(control).inspect_err(|_| drop(self.abandon(restore)))?;
        write_locked(&mut locked, requested()?)
    }
}

#[tracing::instrument(skip_all)]
pub fn write_locked(locked: &mut Locked, mut restore: Restore) -> Result<Report> {
    let (workspace, store) = (locked.workspace, &locked.workspace.store);
    let journal = store.read(|db| db.journal(&restore.id))?;
    // If this fails too, the request is found later as an interrupted one that wrote nothing.
    let disk = begin_writing(locked, &mut restore, &journal).inspect_err(|_| drop(workspace.abandon(&restore.id)))?;

    restore.failed = Writer { disk: &disk, store, restore: &restore.id, control: locked.control }.write_all(&journal);
    if let Some(point) = &journal.repository {
        let failure = bring_back(workspace, point, locked.control).err();
        restore.failed.extend(failure.map(|error| FailedPath::new(".git".into(), error)));
    }
    let unlinked = link_work_trees(workspace, &disk, &restore, &journal);
    restore.failed.extend(unlinked);
    restore.state = if restore.failed.is_empty() { RestoreState::Complete } else { RestoreState::Partial };
    restore.recorded = true;
    let mut report = Report::new(restore, journal);
    if let Err(error) = store.write("restore.record", |db| record(db, &report.restore)) {
        // The files have changed, so this must not pass for a refusal.
        report.failed.push(FailedPath::new(".".into(), Problem::NotRecorded { cause: error.into() }));
        (report.outcome, report.restore.state) = (RestoreState::Partial, RestoreState::Writing);
    }
    Ok(report)
}

/// Gives each restored work tree its `.git` file again. Without it, Git there would act on the repository around it.
fn link_work_trees(workspace: &Workspace, disk: &Disk, restore: &Restore, journal: &Journal) -> Vec<FailedPath> {
    let states = workspace
        .store
        .read(|db| db.find_point(restore.target.as_deref())?.map_or(Ok(vec![]), |target| db.work_trees_at(target.seq)));
    let link = |was: WorkTreeState| {
        let is_written_to = journal.writes.iter().any(|write| was.top.covers(&write.path));
        let is_wanted = (is_written_to || !restore.summary.is_partial) && was.top.under(&workspace.root).is_dir();
        orphaned_repository(&workspace.root, &was).filter(|_| is_wanted)?;
        let path = was.top.join(b".git");
        let error = write_pointer(disk, &path, &was.pointer?).at(&path.under(&workspace.root)).err()?;
        Some(FailedPath::new(path, error))
    };
    match states {
        Ok(states) => states.into_iter().filter_map(link).collect(),
        Err(error) => vec![FailedPath::new(".git".into(), error)],
    }
}

/// Commits the rescue together with the intent to write.
fn begin_writing(locked: &mut Locked, restore: &mut Restore, journal: &Journal) -> Result<Disk> {
    let (workspace, store) = (locked.workspace, &locked.workspace.store);
    let disk = Disk::open(&workspace.root).at(&workspace.root)?;
    let session = restore.source.clone().unwrap_or_else(|| restore.session.clone());
    let snapshot = match capture_rescue(locked, &session, journal) {
        // With nothing to write there is nothing to lose, and a broken capture should not trap the session.
        Err(error) if journal.writes.is_empty() && !matches!(error, Error::Cancelled) => None,
        rescued => Some(rescued?),
    };
    for interrupted in store.read(|db| db.interrupted(restore.about.as_deref()))? {
        remove_temporaries(&disk, &interrupted.id, &store.read(|db| db.journal(&interrupted.id))?.writes);
    }
    store.write("restore.rescue", |db| {
        db.register(&session, None)?;
        let place = Place::new(&session, PointKind::Rescue);
        restore.rescue =
            snapshot.map(|snapshot| record_point(db, &snapshot, fresh_id(), place)).transpose()?.map(|point| point.id);
        restore.state = RestoreState::Writing;
        db.save_restore(restore)?;
        if restore.kind == PlanKind::Finish {
            // From here on the restore that this finishes has writes to roll back, and needs a rescue for its redo.
            db.mark_writing(restore.about.as_deref(), restore.rescue.as_deref())?;
        } else if restore.kind != PlanKind::RollBack {
            db.supersede_earlier_than(&restore.id)?;
        }
        locked.control.check()
    })?;
    Ok(disk)
}

#[tracing::instrument(skip_all)]
fn capture_rescue(locked: &mut Locked, session: &str, Journal { writes, closed, .. }: &Journal) -> Result<Snapshot> {
    let (workspace, store) = (locked.workspace, &locked.workspace.store);
    // A plan that was made under this same lock has just walked the workspace.
    let snapshot = match locked.snapshot.take().filter(|snapshot| snapshot.walked) {
        Some(snapshot) => snapshot,
        None => {
            let mut named = store.read(|db| db.declared_paths(&db.family(session, None)?))?;
            named.extend(writes.iter().map(|write| write.path.clone()));
            let shut = closed.iter().filter(|(_, mode)| mode & READ_AND_SEARCH != READ_AND_SEARCH);
            locked.scan(&Scan {
                named,
                shut: shut.map(|(path, _)| path.clone()).collect(),
                walk: true,
                ..Scan::default()
            })?
        }
    };
    let is_saved = |write: &Write| {
        let is_excluded = snapshot.exclusions.of(&write.path, write.after.is_directory()).is_some();
        if is_excluded || store.state(snapshot.tree, &write.path)?.as_ref() != Ok(&write.before) {
            return Ok(false);
        }
        match write.before.content().map_or(Ok(()), |content| store.verify(content)) {
            Err(Error::StoreDamaged { .. }) => {
                let sink = Sink::new(store).overwriting();
                let saved = save_path(workspace, &write.path, &sink, locked.control)?;
                store.stage("restore.repair", |db| sink.finish(db))?;
                Ok(saved.as_ref() == Ok(&write.before))
            }
            verified => verified.map(|()| true),
        }
    };
    let saved: Vec<bool> = writes.par_iter().with_min_len(16).map(is_saved).collect::<Result<_>>()?;
    let mut stale: Vec<_> =
        writes.iter().zip(saved).filter(|(_, saved)| !saved).map(|(write, _)| write.path.clone()).collect();
    stale.extend(opened_since(&workspace.root, writes));
    if stale.is_empty() { Ok(snapshot) } else { Err(Error::FilesChanged { paths: stale }) }
}

/// Saves a finished restore, and what it means for the ones that it is about.
fn record(db: Db, restore: &Restore) -> Result<()> {
    db.save_restore(restore)?;
    let mut about = db.find_restore(restore.about.as_deref())?;
    if let Some(earlier) = about.as_mut().filter(|_| restore.kind != PlanKind::Redo) {
        earlier.state = match (restore.kind, restore.state) {
            (PlanKind::RollBack, RestoreState::Complete) => RestoreState::RolledBack,
            (_, state) => state,
        };
        // Its own failures are superseded, so only the next point can still say which of its writes happened.
        (earlier.failed, earlier.recorded) = (restore.failed.clone(), false);
        let totals = Report::new(earlier.clone(), db.journal(&earlier.id)?).restore;
        db.save_restore(&totals)?;
    }
    let redo = if restore.kind == PlanKind::Redo { Some(restore) } else { about.as_ref() };
    if let Some(redo) = redo.filter(|redo| redo.kind == PlanKind::Redo) {
        db.set_undone(redo.about.as_deref(), redo.state != RestoreState::RolledBack)?;
    }
    Ok(())
}
