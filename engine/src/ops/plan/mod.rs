//! Planners decide what a restore would do. They never touch the workspace; one writer applies every plan.

pub mod assemble;
pub mod bonds;
pub mod by_products;
pub mod databases;
pub mod keep;
pub mod moves;
pub mod nesting;
pub mod repositories;
pub mod reverse;
pub mod selection;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::disk::scan::{Scan, Snapshot};
use crate::history::compare::{FileChange, parents_of};
use crate::history::{Changes, FileVersion, History};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::left::Left;
use crate::model::path::{PathSet, TreePath};
use crate::model::state::State;
use crate::ops::leases::Running;
use crate::ops::plan::bonds::{Bond, Database};
use crate::ops::workspace::{Locked, Workspace};
use crate::store::Store;
use crate::store::columns::Packed;
use crate::store::points::Point;
use crate::store::restores::Restore;
use crate::store::sessions::Family;

/// How many plans stay stored. A preview older than that has to be made again.
const KEPT_PLANS: i64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PlanKind {
    Restore,
    Revert,
    Redo,
    Finish,
    RollBack,
    Nothing,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Goal {
    /// The files of a point and, with `keep_mine`, the outside changes made since.
    Restore {
        target: String,
        #[serde(default)]
        keep_mine: bool,
    },
    /// Take back one turn's changes and keep the later ones.
    Revert {
        turn: String,
    },
    /// No files: only the session moves.
    Nothing {
        target: Option<String>,
    },
    Redo,
    Finish,
    RollBack,
}

/// How much a plan or a comparison says beyond the two states of each path.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Detail {
    Bare,
    Lines,
    #[default]
    LinesAndAuthors,
}

#[derive(Clone, Debug, Deserialize)]
pub struct PlanRequest {
    pub session: String,
    #[serde(flatten)]
    pub goal: Goal,
    /// Only these files and folders, if there are any.
    #[serde(default)]
    pub paths: Vec<TreePath>,
    /// Paths whose changes during commands are the user's own.
    #[serde(default)]
    pub claim: Vec<TreePath>,
    /// The caller's own description, kept with the plan and its restore.
    pub subject: Option<Value>,
    #[serde(skip)]
    pub detail: Detail,
}

impl PlanRequest {
    pub fn new(session: &str, goal: Goal) -> Self {
        Self { session: session.into(), goal, paths: vec![], claim: vec![], subject: None, detail: Detail::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conflict {
    Overlap,
    Binary,
    EditedAndDeleted,
    Kind,
    ChangedSince,
}

/// `before` is the disk now, and `after` is what a restore writes if the file is selected.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedFile {
    #[serde(flatten)]
    pub file: FileChange,
    /// Whether a restore with no selection writes it.
    pub selected: bool,
    /// Only changes that stay were made here. `after` is the point's side, for the user who wants it anyway.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub kept: bool,
    /// `after` is a three-way merge, and this is the point's own side.
    pub exact: Option<State>,
    /// `before` is the user's side and `after` the point's.
    pub conflict: Option<Conflict>,
}

impl From<FileChange> for PlannedFile {
    fn from(file: FileChange) -> Self {
        Self { file, selected: true, kept: false, exact: None, conflict: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UnitKind {
    Database,
    Move,
}

/// Paths that make sense only together. Selecting one selects all, and leaving one out leaves out all.
#[derive(Debug, Serialize, Deserialize)]
pub struct Unit {
    pub kind: UnitKind,
    /// Indexes into the plan's files.
    pub files: Vec<usize>,
}

/// What the host may ask for beyond a `PlanRequest`.
#[derive(Clone, Copy, Default)]
pub struct PlanOptions {
    /// Start git-ignored logs and build output unselected, unless they have to be brought back.
    pub spare_by_products: bool,
}

/// Exactly what a restore would do.
#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// The same request on the same files gives the same id, until a restore comes between.
    pub id: String,
    pub kind: PlanKind,
    pub session: String,
    pub target: Option<String>,
    pub files: Vec<PlannedFile>,
    /// The first 1,000 of the paths that differ, or may, and stay as they are.
    pub left: Vec<Left>,
    pub left_count: usize,
    /// The files that go together or not at all.
    pub units: Vec<Unit>,
    /// Files that start unselected because they were moved in from a place that the point did not hold.
    pub only_copies: Vec<usize>,
    /// Files that start unselected because they are git-ignored logs or build output that merely changed.
    pub by_products: Vec<usize>,
    pub head_moved: bool,
    pub reduced: bool,
    pub subject: Option<Value>,
    /// The restore that a redo, finish or roll-back is about.
    #[serde(skip_deserializing)]
    pub restore: Option<Restore>,
    /// What would refuse this plan right now.
    #[serde(skip_deserializing)]
    pub running: Vec<Running>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredPlan {
    pub plan: Plan,
    /// The directories that are made or removed for the sake of the files in them.
    pub implied: Vec<PlannedFile>,
    /// The workspace that it was planned against.
    pub tree: Option<Hash>,
    pub about: Option<String>,
    pub databases: Vec<Database>,
    /// What the planner wanted to write and had to leave.
    pub forgone: Vec<TreePath>,
}

/// What a planner proposes, before exclusions and nesting are taken into account.
#[derive(Default)]
pub struct Draft {
    pub now: Option<Snapshot>,
    pub target: Option<Point>,
    pub about: Option<Restore>,
    pub files: BTreeMap<TreePath, PlannedFile>,
    pub left: Vec<Left>,
    /// Whether it puts back an ignore file that the user chose to restore.
    pub takes_ignore_file: bool,
    /// The history that the planner went by, if it needed any.
    pub history: Option<Considered>,
    pub bonds: Vec<Bond>,
    pub forgone: Vec<TreePath>,
    pub only_copies: PathSet,
    pub by_products: PathSet,
}

pub struct Considered {
    pub changes: Changes,
    /// Whether a change is somebody's work that the plan is not to take back.
    pub stays: Box<StaysRule>,
}

pub type StaysRule = dyn Fn(&TreePath, &FileVersion) -> bool;

impl Draft {
    /// Takes the path out of the plan, and names it in place of whatever was said of it.
    pub fn leave(&mut self, left: Left) {
        if self.files.remove(&left.path).is_some_and(|planned| planned.selected || planned.conflict.is_some()) {
            self.forgone.push(left.path.clone());
        }
        self.left.push(left);
    }

    /// Every directory inside the workspace that holds a planned path, or is one.
    pub fn directories(&self) -> PathSet {
        let planned = self
            .files
            .iter()
            .filter(|(_, PlannedFile { file, .. })| file.before.is_directory() || file.after.is_directory());
        parents_of(self.files.keys()).into_iter().chain(planned.map(|(path, _)| path.clone())).collect()
    }
}

pub struct Planner<'a, 'lock> {
    pub locked: &'a mut Locked<'lock>,
    pub store: &'lock Store,
    pub request: PlanRequest,
    pub options: PlanOptions,
    pub family: Family,
}

impl Planner<'_, '_> {
    pub fn scan_of(&self, more: PathSet) -> Result<Scan> {
        let mut named = self.store.read(|db| db.declared_paths(&self.family))?;
        named.extend(more);
        Ok(Scan { named, ..Scan::default() })
    }

    pub fn changes_since(&self, point: &Point, now: Option<&Snapshot>) -> Result<Changes> {
        History::load(self.store, self.family.clone(), point.seq)?.changes(point.seq, None, now.map(|now| now.tree))
    }

    pub fn is_claimed(&self, path: &TreePath) -> bool {
        self.request.claim.iter().any(|claim| claim.covers(path))
    }
}

impl Locked<'_> {
    pub(crate) fn plan(&mut self, request: &PlanRequest, options: PlanOptions) -> Result<StoredPlan> {
        let workspace = self.workspace;
        let store = &workspace.store;
        let normalise = |paths: &[TreePath]| paths.iter().map(|path| workspace.normalise(path)).collect();
        let request =
            PlanRequest { paths: normalise(&request.paths), claim: normalise(&request.claim), ..request.clone() };
        let family = store.read(|db| db.family(&request.session, None))?;
        let goal = request.goal.clone();
        let mut planner = Planner { locked: self, store, request, options, family };
        let (kind, draft) = match goal {
            Goal::Restore { target, keep_mine } => {
                (PlanKind::Restore, planner.restore(workspace.point(&target)?, keep_mine)?)
            }
            Goal::Revert { turn } => (PlanKind::Revert, planner.revert(&turn)?),
            Goal::Redo => (PlanKind::Redo, planner.redo()?),
            Goal::Finish => (PlanKind::Finish, planner.recover(true)?),
            Goal::RollBack => (PlanKind::RollBack, planner.recover(false)?),
            Goal::Nothing { target } => {
                let target = store.read(|db| db.latest_point("id = ?", [target]))?;
                (PlanKind::Nothing, Draft { target, ..Draft::default() })
            }
        };
        let mut stored = planner.assemble(kind, draft)?;
        let latest = store.read(|db| db.latest_restore("state != 'abandoned'", []))?.map(|restore| restore.id);
        let identity = serde_json::to_vec(&(&stored.plan, &stored.about, latest)).expect("a plan always encodes");
        stored.plan.id = Hash::of(&identity).short();
        Ok(stored)
    }
}

impl Workspace {
    /// Looks at the workspace, and stores what a restore would do to it.
    pub fn plan(&self, request: &PlanRequest, options: PlanOptions, control: &Control) -> Result<Plan> {
        let mut locked = self.lock(control)?;
        let stored = locked.plan(request, options)?;
        self.store.stage("plan.commit", |db| {
            db.run("INSERT OR REPLACE INTO plans VALUES (?, ?)", (&stored.plan.id, Packed(&stored)))?;
            db.run("DELETE FROM plans WHERE rowid <= last_insert_rowid() - ?", [KEPT_PLANS])
        })?;
        self.present(stored)
    }

    pub fn stored_plan(&self, id: &str) -> Result<Plan> {
        self.present(self.load_plan(id)?)
    }

    pub(crate) fn load_plan(&self, id: &str) -> Result<StoredPlan> {
        let stored = self.store.read(|db| db.first("SELECT plan FROM plans WHERE id = ?", [id], |row| row.get(0)))?;
        stored.map(|Packed(stored)| stored).ok_or_else(|| Error::UnknownPlan(id.into()))
    }

    fn present(&self, StoredPlan { plan, about, .. }: StoredPlan) -> Result<Plan> {
        let running = self.running_over(plan.files.iter().map(|planned| &planned.file.path))?;
        Ok(Plan { restore: self.store.read(|db| db.latest_restore("id = ?", [about]))?, running, ..plan })
    }
}
