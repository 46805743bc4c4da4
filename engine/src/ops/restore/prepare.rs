//! Everything that can refuse a restore before the caller forks a session for it.

use serde::Serialize;
use ts_rs::TS;

use crate::disk::directory_entries::Disk;
use crate::disk::export::create_directory;
use crate::disk::platform;
use crate::history::changes::History;
use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::fresh::{fresh_id, now_ms};
use crate::model::git::LooseEnd;
use crate::model::hash::Hash;
use crate::model::left::Left;
use crate::model::plan::{Apply, Selection, StoredPlan};
use crate::model::restore::{Journal, PlanKind, Report, Restore, RestoreState, Summary, Write};
use crate::model::state::Reason;
use crate::ops::leases::Lease;
use crate::ops::repository::is_repository_gone;
use crate::ops::restore::checks::check_writes;
use crate::ops::workspace::{Locked, Workspace};

/// Equal for a repeat of the same request.
fn digest(apply: &Apply) -> Hash {
    let landing = if apply.fresh { None } else { apply.landing.clone() };
    Hash::of(&serde_json::to_vec(&Apply { landing, ..apply.clone() }).expect("a request always encodes"))
}

impl Workspace {
    /// Waits for other restores, holds the workspace, checks the plan and journals the request. Follow it with
    /// [`Self::write`] or [`Self::abandon`].
    pub fn prepare(&self, apply: &Apply, control: &Control) -> Result<Prepared> {
        let id = fresh_id();
        let lease = self.leases.lease_restoring(&id, control)?;
        if let Some(report) = first_result(self, digest(apply))? {
            return Ok(Prepared { restore: report.restore.clone(), report: Some(report), leases: vec![] });
        }
        let mut locked = self.lock(control)?;
        let stored = self.store.read(|db| db.plan(&apply.plan))?;
        let mut prepared = prepare_locked(&mut locked, id, &stored, apply)?;
        prepared.leases.push(lease);
        Ok(prepared)
    }

    /// Gives up a prepared restore that has written nothing.
    pub fn abandon(&self, restore: &str) -> Result<()> {
        self.store.write("restore.abandon", |db| db.abandon_restore(restore))
    }
}

/// A workspace whose folder is gone gets it back here, since a fork needs one too.
#[tracing::instrument(skip_all)]
pub fn prepare_locked(locked: &mut Locked, id: String, stored: &StoredPlan, apply: &Apply) -> Result<Prepared> {
    let root = &locked.workspace.root;
    let was_gone = !root.exists();
    create_directory(root).at(root)?;
    let prepared = check_and_journal(locked, id, stored, apply);
    if prepared.is_err() && was_gone {
        let _ = std::fs::remove_dir(root);
    }
    prepared
}

fn check_and_journal(locked: &mut Locked, id: String, stored: &StoredPlan, apply: &Apply) -> Result<Prepared> {
    let (workspace, plan) = (locked.workspace, &stored.plan);
    let about = check_order(locked, stored)?;
    if plan.other_project && !apply.force {
        return Err(Error::OtherProject);
    }
    let root_owner = platform::stat(&workspace.root.metadata().at(&workspace.root)?).owner;
    let mut journal = stored.select(&workspace.store, root_owner, apply)?;
    // A finish does all that the interrupted restore set out to do.
    let was_asked_for =
        plan.kind == PlanKind::Finish && about.as_ref().is_some_and(|about| about.summary.with_repository);
    if apply.with_repository || was_asked_for {
        journal.repository = plan.repository.as_ref().map(|offer| offer.point.clone());
    }
    if apply.with_repository {
        if journal.repository.is_none() && is_repository_gone(&workspace.root) {
            return Err(Error::RepositoryNotHeld);
        }
        // Either it comes back, or it is named as left: one that exists is never changed.
        journal.left.retain(|left| left.path != ".git".into());
        if journal.repository.is_none() {
            journal.left.push(Left::new(".git".into(), Reason::VersionControl));
        }
    }
    let lease = workspace.leases.lease_writes(&id, &journal.writes, locked.control)?;
    let mut running = workspace.leases.running_over(journal.writes.iter().map(|write| &write.path))?;
    running.retain(|work| !(apply.leave_running && work.is_job()));
    if !running.is_empty() {
        return Err(Error::WorkspaceInUse { running });
    }
    if stored.request.follows_the_agent {
        check_agent_has_rested(workspace, stored)?;
    }
    journal.closed = check_writes(locked, stored.tree, &journal)?;
    for interrupted in workspace.store.read(|db| db.interrupted(stored.about.as_deref()))? {
        // It did not get as far as closing them again.
        journal.closed.extend(workspace.store.read(|db| db.journal(&interrupted.id))?.closed);
    }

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
        at: now_ms(),
        written: 0,
        deleted: 0,
        failed: vec![],
        summary: summarise(stored, &apply.selection, &journal),
        subject: plan.subject.clone(),
        request: digest(apply),
        about: stored.about.clone(),
        recorded: false,
    };
    locked.claim_folder()?;
    workspace.store.write("restore.request", |db| {
        // No other restore is alive, so these died before anything came of them.
        db.abandon_fruitless_requests()?;
        db.save_restore(&restore)?;
        db.save_journal(&restore.id, &journal)
    })?;
    Ok(Prepared { restore, report: None, leases: vec![lease] })
}

/// A repeat gets the first request's result only while that is still what the disk and the conversation show.
fn first_result(workspace: &Workspace, request: Hash) -> Result<Option<Report>> {
    let store = &workspace.store;
    let Some(first) =
        store.read(|db| db.latest_restore())?.filter(|latest| latest.request == request && latest.recorded)
    else {
        return Ok(None);
    };
    let (journal, has_gone_on) = store.read(|db| {
        let family = db.family(&first.session, first.source.as_deref())?;
        let next_turn = db.find_point(first.rescue.as_deref())?.map(|rescue| db.next_turn_after(&family, rescue.seq));
        Ok((db.journal(&first.id)?, next_turn.transpose()?.flatten().is_some()))
    })?;
    let Ok(disk) = Disk::open(&workspace.root) else { return Ok(None) };
    let is_as_left = |write: &Write| {
        write.implied
            || first.failed.iter().any(|failed| failed.path == write.path)
            || disk.holds(&write.path, &write.after)
    };
    Ok((!has_gone_on && journal.writes.iter().all(is_as_left))
        .then(|| Report { repeated: true, ..Report::new(first, journal) }))
}

fn summarise(stored: &StoredPlan, selection: &Selection, journal: &Journal) -> Summary {
    let files = &stored.plan.files;
    let is_written =
        |index: usize| journal.writes.binary_search_by_key(&&files[index].file.path, |write| &write.path).is_ok();
    let leaves_some_out = selection.exclude.iter().any(|&index| files[index].selected);
    let takes_point_side = |path: &str| {
        let Some(index) = files.iter().position(|planned| planned.file.path.to_string() == path) else { return false };
        is_written(index) && (files[index].kept || selection.exact.contains(&index))
    };
    let holds = |end: &&LooseEnd| match end {
        LooseEnd::IgnoreRules { path, .. } => !takes_point_side(path),
        LooseEnd::Packages { files, gone, .. } => {
            !gone.is_empty() || journal.writes.iter().any(|write| files.contains(&write.path.to_string()))
        }
        LooseEnd::Git { path, .. } => path != "." || journal.repository.is_none(),
        _ => true,
    };
    Summary {
        loose_ends: stored.plan.loose_ends.iter().filter(holds).cloned().collect(),
        is_partial: !stored.request.paths.is_empty() || leaves_some_out || !selection.hunks.is_empty(),
        git: stored.plan.git.as_ref().filter(|_| journal.repository.is_none()).map(|git| git.counting(is_written)),
        replaced_repository: journal
            .repository
            .as_ref()
            .and(stored.plan.repository.as_ref())
            .and_then(|offer| offer.replaces),
        ..Summary::of(stored.plan.kind, journal)
    }
}

/// Refuses if a turn has begun since the preview, or an agent has changed a file in a way that the preview did not see.
fn check_agent_has_rested(workspace: &Workspace, stored: &StoredPlan) -> Result<()> {
    let store = &workspace.store;
    let family = store.read(|db| db.family(&stored.request.session, None))?;
    let has_new_turn = store.read(|db| db.count_turns(&family))? > stored.turns;
    let mut changed = Vec::new();
    if let Some(previewed) = stored.tree {
        for (path, versions) in History::load(store, family, stored.seq, &[])?.changes(stored.seq, None, None)?.0 {
            if let Some(last) = versions.last().filter(|last| last.author.agent().is_some() && last.to.is_some())
                && store.state(previewed, &path)?.is_ok_and(|seen| seen != last.after)
            {
                changed.push(path);
            }
        }
    }
    if !changed.is_empty() {
        return Err(Error::FilesChanged { paths: changed });
    }
    if has_new_turn { Err(Error::ConversationChanged) } else { Ok(()) }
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
            Err(Error::EarlierRestoreUnfinished { restore: serde_json::json!(interrupted) })
        }
        (PlanKind::Redo, _) => {
            let redoable = locked.workspace.store.read(|db| db.redoable(&plan.session))?;
            redoable.filter(is_it).ok_or(Error::NothingToRedo).map(Some)
        }
        _ => Ok(None),
    }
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
