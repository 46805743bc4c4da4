//! The library as other programs see it. It only hands calls on, so the engine behind it is free to change.

pub mod released;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use self::released::{Plan, Prepared, Removal, Report};
use crate::history::timeline::search_turns;
use crate::model::plan::{ApplyOptions, PlanOptions};
use crate::ops::capture::{capture_point, fail_turn};
use crate::ops::compare::compare_sides;
use crate::ops::declare::{begin_activity, declare, settle};
use crate::ops::maintenance::doctor::{check_health, mending_caches};
use crate::ops::maintenance::evict::evict;
use crate::ops::maintenance::purge::purge;
use crate::ops::maintenance::remove::{delete_sessions, gc};
use crate::ops::maintenance::repair::repair;
use crate::ops::maintenance::status::read_status;
use crate::ops::plan::{make_plan, stored_plan};
use crate::ops::reading::{Reader, read_drift, read_file_history, read_revision, read_timeline};
use crate::ops::restore::apply::apply_prepared;
use crate::ops::restore::prepare::{abandon, prepare_restore};
use crate::ops::restore::{recover, restore_to, undo};

use crate::history::drift::Drift;
use crate::history::timeline::Timeline;
use crate::model::author::{Activity, FileVersion};
use crate::model::change::{Comparison, Detail};
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::plan::PlanRequest;
use crate::model::point::Point;
use crate::model::project::MAX_REPOSITORY_BYTES;
use crate::model::restore::Restore;
use crate::model::session::{Lineage, Running};
use crate::model::settings::Settings;
use crate::ops::capture::{Capture, Captured};
use crate::ops::declare::{Declaration, Declared};
use crate::ops::leases::Lease;
use crate::ops::maintenance::doctor::Health;
use crate::ops::maintenance::status::Status;
use crate::ops::restore::prepare::Apply;
use crate::ops::restore::{Recovery, RestoreTo};
use crate::ops::{engine, workspace};

/// Opens workspaces, and keeps them open while they are in use.
pub struct Engine(engine::Engine);

impl Engine {
    /// Touches nothing until a workspace is opened.
    pub fn new(settings: Settings) -> Self {
        Self(engine::Engine::new(settings, MAX_REPOSITORY_BYTES))
    }

    /// As [`Self::new`], with another budget for the copy of a workspace's Git repository that points hold. The default
    /// is 512 MiB, and 0 holds none.
    pub fn with_max_repository_bytes(settings: Settings, bytes: u64) -> Self {
        Self(engine::Engine::new(settings, bytes))
    }

    /// Creates the workspace's store if it has none, and upgrades one that an earlier release wrote.
    pub fn workspace(&self, directory: &Path) -> Result<Arc<Workspace>> {
        Ok(Arc::new(Workspace(self.0.workspace(directory)?)))
    }

    /// Checks a workspace's store. One that cannot even be opened is a finding, and not an error. `verify` reads every
    /// object.
    pub fn doctor(&self, directory: &Path, verify: bool, control: &Control) -> Result<Health> {
        check_health(&self.0, directory, verify, control)
    }

    /// Saves all that is whole from a damaged store into a sound one, and keeps the old file. The findings name what was
    /// lost. A sound store is left as it is.
    pub fn repair(&self, directory: &Path, control: &Control) -> Result<Health> {
        repair(&self.0, directory, control)
    }

    /// For a process that is about to end: skips the work of closing stores that the next process can do more cheaply.
    pub fn leave(self) {
        self.0.leave();
    }

    /// Gives up the watches, caches and connections of workspaces that nothing has used for this long.
    pub fn close_idle(&self, idle: Duration) {
        drop(self.0.take_idle(idle));
    }
}

/// A directory and its store. Any number of threads and processes may use one at once.
pub struct Workspace(Arc<workspace::Workspace>);

impl Workspace {
    /// The canonical path.
    pub fn root(&self) -> &Path {
        self.0.root()
    }

    /// A path as people type it, relative to the workspace or absolute, in the form that points use.
    pub fn locate(&self, path: &Path) -> TreePath {
        self.0.locate(path)
    }

    /// Records the workspace as it is now. A capture that fails or is cancelled leaves no point.
    pub fn capture(&self, capture: &Capture, control: &Control) -> Result<Captured> {
        mending_caches(&self.0, control, || capture_point(&self.0, capture, control))
    }

    /// Records why a turn has no point, and removes the session's own point of it if its capture won the race with a cancel.
    pub fn fail_turn(&self, session: &str, turn: &str, message: &str) -> Result<()> {
        fail_turn(&self.0, session, turn, message)
    }

    /// Records a path just before a tool changes it. The session's later captures look at it, wherever it is.
    pub fn declare(&self, declaration: &Declaration, control: &Control) -> Result<Declared> {
        declare(&self.0, declaration, control)
    }

    /// Records what the tools wrote. A declaration whose path did not change is withdrawn: its write was refused.
    pub fn settle(&self, declarations: &[i64], control: &Control) -> Result<()> {
        settle(&self.0, declarations, control)
    }

    /// Opens an activity at the latest point, and returns its id. A capture closes it.
    pub fn begin(&self, activity: &Activity) -> Result<i64> {
        begin_activity(&self.0, activity)
    }

    /// Adds to what the store knows of forks, so that their inherited points outlive the deletion of their source.
    pub fn register(&self, sessions: &[Lineage]) -> Result<()> {
        self.0.register(sessions)
    }

    /// The session that a caller with no other way to choose should go on with.
    pub fn current_session(&self) -> Result<Option<String>> {
        self.0.current_session()
    }

    /// Sets what [`Self::current_session`] gives.
    pub fn set_current_session(&self, session: &str) -> Result<()> {
        self.0.set_current_session(session)
    }

    /// The point with this id.
    pub fn point(&self, id: &str) -> Result<Point> {
        self.0.point(id)
    }

    /// The points that a session made or inherited, oldest first.
    pub fn log(&self, session: &str) -> Result<Vec<Point>> {
        self.0.log(session)
    }

    /// A range of a stored file, and the size of the whole.
    pub fn content(&self, content: Hash, range: Range<u64>) -> Result<(Vec<u8>, u64)> {
        self.0.content(content, range)
    }

    /// Everything about a session and its forks. `parent` links a fork that the store has not been told of yet.
    pub fn timeline(&self, session: &str, parent: Option<&str>) -> Result<Timeline> {
        let reader = Reader { session, parent, whole_workspace: false };
        read_timeline(&self.0, reader, None, &Control::default()).map(|update| update.timeline)
    }

    /// Changes whenever any process changes this workspace's points or restores.
    pub fn revision(&self) -> Result<String> {
        read_revision(&self.0)
    }

    /// Every change to one path that a session and its forks saw, oldest first.
    pub fn file_history(&self, session: &str, path: &TreePath) -> Result<Vec<FileVersion>> {
        read_file_history(&self.0, session, path)
    }

    /// The turns that changed a path holding this text, in any case.
    pub fn search(&self, session: &str, text: &str) -> Result<Vec<String>> {
        search_turns(&self.0.store, session, text)
    }

    /// How the files differ from what a session saw at the end of `last_turn`. It reads only the store.
    pub fn drift(&self, session: &str, parent: Option<&str>, last_turn: Option<&str>) -> Result<Drift> {
        read_drift(&self.0, session, parent, last_turn)
    }

    /// The changes from one point to another. A missing side is the workspace now. Authors are as `session` sees them.
    pub fn compare(
        &self,
        session: &str,
        sides: (Option<&str>, Option<&str>),
        detail: Detail,
        control: &Control,
    ) -> Result<Comparison> {
        mending_caches(&self.0, control, || compare_sides(&self.0, session, sides, detail, control))
            .map(|compared| compared.comparison)
    }

    /// Looks at the workspace, and stores what a restore would do to it.
    pub fn plan(&self, request: &PlanRequest, control: &Control) -> Result<Plan> {
        mending_caches(&self.0, control, || make_plan(&self.0, request, PlanOptions::default(), control))
            .map(Into::into)
    }

    /// A plan that [`Self::plan`] made.
    pub fn stored_plan(&self, id: &str) -> Result<Plan> {
        stored_plan(&self.0, id).map(Into::into)
    }

    /// Waits for other restores, holds the workspace, checks the plan and journals the request. Follow it with
    /// [`Self::apply`] or [`Self::abandon`].
    pub fn prepare(&self, apply: &Apply, control: &Control) -> Result<Prepared> {
        prepare_restore(&self.0, apply, &ApplyOptions::default(), control).map(Into::into)
    }

    /// Carries out a restore while its [`Prepared`] is held. A refusal abandons it. Once it has begun to write, it goes
    /// on whatever `control` says.
    pub fn apply(&self, restore: &str, control: &Control) -> Result<Report> {
        apply_prepared(&self.0, restore, control).map(Into::into)
    }

    /// Gives up a prepared restore that has written nothing.
    pub fn abandon(&self, restore: &str) -> Result<()> {
        abandon(&self.0, restore)
    }

    /// Puts the files back as they were at a point, in one call, after capturing a rescue. What cannot go back safely,
    /// such as a database that another program has open, is in the report's `left`.
    pub fn restore(&self, request: &RestoreTo, control: &Control) -> Result<Report> {
        mending_caches(&self.0, control, || restore_to(&self.0, request, false, &ApplyOptions::default(), control))
            .map(Into::into)
    }

    /// Takes back the session's latest restore. `force` overwrites paths that have changed since.
    pub fn undo(&self, session: &str, force: bool, control: &Control) -> Result<Report> {
        mending_caches(&self.0, control, || undo(&self.0, session, force, &ApplyOptions::default(), control))
            .map(Into::into)
    }

    /// Finishes or rolls back the unfinished restore. `None` if there is none.
    pub fn recover(&self, recovery: Recovery, control: &Control) -> Result<Option<Report>> {
        recover(&self.0, recovery, &ApplyOptions::default(), control).map(|report| report.map(Into::into))
    }

    /// The latest restore, if it was interrupted or some of its writes failed.
    pub fn unfinished(&self) -> Result<Option<Restore>> {
        self.0.unfinished()
    }

    /// Waits for any restore that overlaps the workspace, and then makes restores of paths in it refuse.
    pub fn lease_running(&self, running: Running, control: &Control) -> Result<Lease> {
        self.0.leases.lease_running(running, control)
    }

    /// Claims a session for one process. Another process's claim is refused for as long as the lease is held.
    pub fn lease_session(&self, session: &str, label: &str, process: u32, control: &Control) -> Result<Lease> {
        self.0.leases.lease_session(session, label, process, control)
    }

    /// What runs, in any process, in a workspace that overlaps this one.
    pub fn running(&self) -> Result<Vec<Running>> {
        self.0.leases.running()
    }

    /// What runs, in any process, in a workspace that holds one of the paths.
    pub fn running_over<'a>(&self, paths: impl Iterator<Item = &'a TreePath> + Clone) -> Result<Vec<Running>> {
        self.0.leases.running_over(paths)
    }

    /// Looks at the workspace afresh, with the paths that `session` has declared, and stores no point.
    pub fn status(&self, session: Option<&str>, control: &Control) -> Result<Status> {
        mending_caches(&self.0, control, || read_status(&self.0, session, control)).map(|status| status.released)
    }

    /// The size of this workspace's store, its log included.
    pub fn disk_bytes(&self) -> u64 {
        self.0.store.disk_bytes()
    }

    /// Removes the content that only old previews and interrupted captures left, and returns the space. No point goes.
    pub fn gc(&self, dry_run: bool, control: &Control) -> Result<Removal> {
        mending_caches(&self.0, control, || gc(&self.0, dry_run, control))?.released()
    }

    /// Removes a session's points, except those that a fork still uses. [`Self::register`] every fork first.
    pub fn delete(&self, session: &str, dry_run: bool, control: &Control) -> Result<Removal> {
        mending_caches(&self.0, control, || delete_sessions(&self.0, &[session.into()], dry_run, control))?.released()
    }

    /// Removes the oldest turns, whole, until the store is within `max_store_bytes`. Named points, rescues and the
    /// latest turn always stay.
    pub fn evict(&self, control: &Control) -> Result<Removal> {
        mending_caches(&self.0, control, || evict(&self.0, control))?.released()
    }

    /// Takes a path, or all that match a pattern, out of every point. It stays excluded afterwards, unless nothing held it. If this is interrupted,
    /// run it again.
    pub fn purge(&self, path: &TreePath, dry_run: bool, control: &Control) -> Result<Removal> {
        mending_caches(&self.0, control, || purge(&self.0, path, dry_run, control))?.released()
    }
}
