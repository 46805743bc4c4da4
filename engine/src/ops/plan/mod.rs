//! Planners decide what a restore would do. They never touch the workspace; one writer applies every plan.

pub mod assemble;
pub mod bonds;
pub mod builds;
pub mod by_products;
pub mod databases;
pub mod decisions;
pub mod draft;
pub mod git;
pub mod ignore_rules;
pub mod keep;
pub mod moves;
pub mod nesting;
pub mod origins;
pub mod other_project;
pub mod out_of_reach;
pub mod repositories;
pub mod reverse;
pub mod selection;
pub mod turn;

use crate::history::compare::describe;
use crate::model::change::Detail;
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::plan::{Plan, PlanRequest, StoredPlan};
use crate::model::restore::PlanKind;
use crate::ops::maintenance::doctor::mending_caches;
use crate::ops::plan::draft::{Draft, Planner};
use crate::ops::workspace::{Locked, Workspace};

#[tracing::instrument(skip_all)]
pub fn plan_locked(locked: &mut Locked, request: &PlanRequest) -> Result<StoredPlan> {
    let workspace = locked.workspace;
    let store = &workspace.store;
    // In a folder that is gone, the only change to keep would be that all of it is gone.
    let keep_mine = request.keep_mine && workspace.root.exists();
    let (paths, claim) = (workspace.normalise_all(&request.paths), workspace.normalise_all(&request.claim));
    let request = PlanRequest { keep_mine, paths, claim, ..request.clone() };
    let family = store.read(|db| db.family(&request.session, None))?;
    let (kind, target) = (request.kind, request.target.clone());
    let missing = || Error::CallMalformed { call: "plan".into(), cause: "missing field `target`".into() };
    let required = || target.as_deref().ok_or_else(missing);
    let mut planner = Planner { locked, store, request, family };
    let draft = match kind {
        PlanKind::Rewind | PlanKind::Switch => planner.restore(workspace.point(required()?)?)?,
        PlanKind::Revert => planner.revert(required()?)?,
        PlanKind::Apply => planner.apply_turn(required()?)?,
        PlanKind::Redo => planner.redo()?,
        PlanKind::Finish => planner.recover(true)?,
        PlanKind::RollBack => planner.recover(false)?,
        PlanKind::Nothing => Draft { target: store.read(|db| db.find_point(target.as_deref()))?, ..Draft::default() },
    };
    let mut stored = planner.assemble(draft)?;
    let latest = store.read(|db| db.latest_restore())?.map(|restore| restore.id);
    let turns = stored.request.follows_the_agent.then_some(stored.turns);
    let identity = serde_json::to_vec(&(&stored.plan, &stored.about, latest, turns)).expect("a plan always encodes");
    stored.plan.id = Hash::of(&identity).short();
    Ok(stored)
}

impl Workspace {
    /// Looks at the workspace, and stores what a restore would do to it.
    pub fn plan(&self, request: &PlanRequest, control: &Control) -> Result<Plan> {
        mending_caches(self, control, || make_plan(self, request, control))
    }

    /// A plan that [`Self::plan`] made.
    pub fn stored_plan(&self, id: &str) -> Result<Plan> {
        present(self, self.store.read(|db| db.plan(id))?)
    }
}

fn make_plan(workspace: &Workspace, request: &PlanRequest, control: &Control) -> Result<Plan> {
    let (store, mut locked) = (&workspace.store, workspace.lock(control)?);
    let mut stored = plan_locked(&mut locked, request)?;
    store.stage("plan.commit", |db| db.save_plan(&stored))?;
    // Counting lines can take seconds, and must hold up no capture.
    drop(locked);
    if request.detail != Detail::Bare && !stored.plan.files.is_empty() {
        let mut files = stored.plan.files.iter_mut().map(|planned| &mut planned.file).collect::<Vec<_>>();
        stored.plan.rewritten = describe(store, &mut files, control)?;
        store.stage("plan.describe", |db| db.update_plan(&stored))?;
    }
    present(workspace, stored)
}

fn present(workspace: &Workspace, StoredPlan { plan, about, .. }: StoredPlan) -> Result<Plan> {
    let running = workspace.leases.running_over(plan.files.iter().map(|planned| &planned.file.path))?;
    Ok(Plan { restore: workspace.store.read(|db| db.find_restore(about.as_deref()))?, running, ..plan })
}
