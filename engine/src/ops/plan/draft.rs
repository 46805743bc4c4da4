//! What a planner works with, and what it proposes.

use std::collections::BTreeMap;

use crate::disk::scan::{Scan, Snapshot};
use crate::history::changes::{Changes, History};
use crate::model::author::FileVersion;
use crate::model::error::Result;
use crate::model::left::{Cause, Left};
use crate::model::path::{PathSet, TreePath, parents_of};
use crate::model::plan::{Database, PlanRequest, PlannedFile};
use crate::model::point::Point;
use crate::model::restore::Restore;
use crate::model::session::Family;
use crate::model::state::State;
use crate::ops::workspace::Locked;
use crate::store::Store;

/// Paths that make sense only together.
pub enum Bond {
    Database(Database),
    /// The file was at `old`, to which the plan brings it back, and is at `new` now.
    Move {
        old: TreePath,
        new: TreePath,
    },
}

impl Bond {
    pub fn paths(&self) -> Vec<&TreePath> {
        match self {
            Self::Database(database) => database.differing.iter().collect(),
            Self::Move { old, new } => vec![old, new],
        }
    }

    pub fn as_database(&self) -> Option<&Database> {
        if let Self::Database(database) = self { Some(database) } else { None }
    }

    pub fn cause(&self) -> Cause {
        match self {
            Self::Database(_) => Cause::Database,
            Self::Move { .. } => Cause::Move,
        }
    }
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
    /// What the planner wanted to write and had to leave.
    pub unwritable: Vec<TreePath>,
    pub only_copies: PathSet,
    pub by_products: PathSet,
    /// For a text conflict, the merge that favours the user and the one that favours going back.
    pub overlaps: BTreeMap<TreePath, (State, State)>,
    /// The paths that a turn changed and whose files have moved since, each with its path now.
    pub followed: Vec<(TreePath, TreePath)>,
    pub later_turns: Vec<String>,
}

pub struct Considered {
    pub changes: Changes,
    /// Whether a change is somebody's work that the plan is not to take back.
    pub stays: Box<StaysRule>,
}

pub type StaysRule = dyn Fn(&TreePath, &FileVersion) -> bool;

impl Draft {
    /// Puts a file into the plan, in place of any other at its path.
    pub fn add(&mut self, planned: PlannedFile) {
        self.files.insert(planned.file.path.clone(), planned);
    }

    /// Takes the path out of the plan, and names it in place of whatever was said of it.
    pub fn leave(&mut self, left: Left) {
        if self.files.remove(&left.path).is_some_and(|planned| planned.selected || planned.conflict.is_some()) {
            self.unwritable.push(left.path.clone());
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
    pub family: Family,
}

impl Planner<'_, '_> {
    /// Scans the workspace, the paths that the family has declared, and these.
    pub fn scan(&mut self, more: PathSet) -> Result<Snapshot> {
        let mut named = self.store.read(|db| db.declared_paths(&self.family))?;
        named.extend(more);
        self.locked.scan(&Scan { named, ..Scan::default() })
    }

    pub fn changes_since(&self, point: &Point, now: Option<&Snapshot>) -> Result<Changes> {
        self.changes_seen_by(&self.family, point, now)
    }

    pub fn changes_seen_by(&self, family: &Family, point: &Point, now: Option<&Snapshot>) -> Result<Changes> {
        let running = self.locked.workspace.leases.running()?;
        let history = History::load(self.store, family.clone(), point.seq, &running)?.cancelled_by(self.locked.control);
        history.changes(point.seq, None, now.map(|now| now.tree)).inspect(|_| history.remember())
    }
}
