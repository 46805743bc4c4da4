//! Planners decide what a restore would do. They never touch the workspace; one writer applies every plan.

mod assemble;
mod keep;
mod merge;
mod nesting;
mod reverse;
mod selection;
mod sides;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

pub use selection::{Hunk, Hunks, Selection};
pub use sides::Sides;

use crate::history::{Changes, History};
use crate::path::PathSet;
use crate::scan::{Scan, Snapshot};
use crate::store::{Family, Packed, Store};
use crate::workspace::Locked;
use crate::{
    Control, Error, FileChange, Hash, Point, Restore, Result, Running, State, TreePath, Unprotected, Workspace,
};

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
    pub left: Vec<Unprotected>,
    pub left_count: usize,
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
}

/// What a planner proposes, before exclusions and nesting are taken into account.
#[derive(Default)]
struct Draft {
    now: Option<Snapshot>,
    target: Option<Point>,
    about: Option<Restore>,
    files: BTreeMap<TreePath, PlannedFile>,
    left: Vec<Unprotected>,
    /// Whether it puts back an ignore file that the user chose to restore.
    takes_ignore_file: bool,
}

struct Planner<'a, 'lock> {
    locked: &'a mut Locked<'lock>,
    store: &'lock Store,
    request: PlanRequest,
    family: Family,
}

impl Planner<'_, '_> {
    fn scan_of(&self, more: PathSet) -> Result<Scan> {
        let mut named = self.store.read(|db| db.declared_paths(&self.family))?;
        named.extend(more);
        Ok(Scan { named, ..Scan::default() })
    }

    fn changes_since(&self, point: &Point, now: Option<&Snapshot>) -> Result<Changes> {
        History::load(self.store, self.family.clone(), point.seq)?.changes(point.seq, None, now.map(|now| now.tree))
    }

    fn is_claimed(&self, path: &TreePath) -> bool {
        self.request.claim.iter().any(|claim| claim.covers(path))
    }
}

impl Locked<'_> {
    pub(crate) fn plan(&mut self, request: &PlanRequest) -> Result<StoredPlan> {
        let workspace = self.workspace;
        let store = &workspace.store;
        let normalise = |paths: &[TreePath]| paths.iter().map(|path| workspace.normalise(path)).collect();
        let request =
            PlanRequest { paths: normalise(&request.paths), claim: normalise(&request.claim), ..request.clone() };
        let family = store.read(|db| db.family(&request.session, None))?;
        let goal = request.goal.clone();
        let mut planner = Planner { locked: self, store, request, family };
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
    pub fn plan(&self, request: &PlanRequest, control: &Control) -> Result<Plan> {
        let mut locked = self.lock(control)?;
        let stored = locked.plan(request)?;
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
