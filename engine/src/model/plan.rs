//! Plans as values: the request, what a restore would do, and the user's choices in it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::author::Author;
use crate::model::change::{Detail, FileChange, WhileJob};
use crate::model::git::{GitOutlook, LooseEnd};
use crate::model::hash::Hash;
use crate::model::left::Left;
use crate::model::path::{PathSet, TreePath};
use crate::model::project::RepositoryOffer;
use crate::model::restore::{Conflict, PlanKind, Restore, Write};
use crate::model::session::Running;
use crate::model::state::State;

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields, rename = "EnginePlanRequest")]
pub struct PlanRequest {
    /// The session whose authors and declared paths count, and that can redo the restore.
    pub session: String,
    pub kind: PlanKind,
    /// The point that a rewind or a switch goes to, or the key of the turn to revert or apply. For `nothing`, it is what
    /// the fork will believe the files to be.
    pub target: Option<String>,
    /// Revert or apply only this step of the turn.
    pub step: Option<u32>,
    /// Revert or apply only the steps before this one, which are all that a fork has of the turn.
    pub cut_at: Option<u32>,
    /// In a rewind or a switch, merge the outside changes onto the files of the point. A call does by default.
    #[serde(default = "yes")]
    #[ts(optional, as = "Option<_>")]
    pub keep_mine: bool,
    /// Start git-ignored logs and build output unselected. By default, a plan that keeps outside changes does.
    pub spare_by_products: Option<bool>,
    /// Only these files and folders, if there are any.
    #[serde(default)]
    #[ts(optional, as = "Option<_>")]
    pub paths: Vec<TreePath>,
    /// Paths whose changes during commands are the user's own.
    #[serde(default)]
    #[ts(optional, as = "Option<_>")]
    pub claim: Vec<TreePath>,
    /// The caller's own description, kept with the plan and its restore.
    #[ts(optional, type = "Subject")]
    pub subject: Option<Value>,
    /// The plan goes stale when the agent works on, since its preview would no longer say all that the user gives up.
    #[serde(default)]
    #[ts(skip)]
    pub follows_the_agent: bool,
    /// How much to say of each path.
    #[serde(skip)]
    pub detail: Detail,
}

fn yes() -> bool {
    true
}

impl PlanRequest {
    /// For every path, with line counts and authors. It is exact, as suits a caller that knows no conversation.
    pub fn new(session: &str, kind: PlanKind, target: Option<&str>) -> Self {
        Self {
            session: session.into(),
            kind,
            target: target.map(Into::into),
            step: None,
            cut_at: None,
            keep_mine: false,
            spare_by_products: None,
            paths: vec![],
            claim: vec![],
            subject: None,
            follows_the_agent: false,
            detail: Detail::default(),
        }
    }

    /// Whether the files are to be just as at the target, whoever has changed them since.
    pub fn is_exact(&self) -> bool {
        self.kind.goes_to_a_point() && !self.keep_mine
    }

    /// Whether this author's change to the path stays when outside changes are kept.
    pub(crate) fn keeps(&self, path: &TreePath, author: &Author) -> bool {
        author.stays(self.claim.iter().any(|claim| claim.covers(path)))
    }

    pub fn spares_by_products(&self) -> bool {
        self.spare_by_products
            .unwrap_or((self.kind.goes_to_a_point() && self.keep_mine) || self.kind == PlanKind::Revert)
    }
}

/// `before` is the disk now, and `after` is what a restore writes if the file is selected.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct PlannedFile {
    #[serde(flatten)]
    pub file: FileChange,
    /// Whether a restore with no selection writes it.
    pub selected: bool,
    /// Only changes that stay were made here. `after` is the point's side, for the user who wants it anyway.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(optional, type = "true")]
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum UnitKind {
    Database,
    Move,
}

/// Paths that make sense only together. Selecting one selects all, and leaving one out leaves out all.
#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Unit {
    pub kind: UnitKind,
    /// For display: the main file or the directory of a database.
    pub path: Option<String>,
    /// Indexes into the plan's files.
    pub files: Vec<usize>,
    /// The database goes back although the agent's background job has written to it since.
    #[serde(rename = "hasNewerRows")]
    pub has_newer_rows: Option<bool>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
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
    pub units: Vec<Unit>,
    /// Files that start unselected because they were moved in from a place that the point did not hold.
    pub only_copies: Vec<usize>,
    /// Files that start unselected because they are git-ignored logs or build output that merely changed.
    pub by_products: Vec<usize>,
    /// Files that would lose a change of the user's if they were selected or, for a merge, written `exact`.
    pub yours: Vec<usize>,
    pub overlaps: Vec<Overlap>,
    pub while_jobs: Vec<WhileJob>,
    /// The files whose lines were too costly to compare. All of their lines count as changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(optional, as = "Option<_>")]
    pub rewritten: Vec<usize>,
    /// For a redo, the keys of the fork's turns whose work it takes off the disk.
    pub later_turns: Vec<String>,
    /// What is at the workspace's path now is another project. Only `force` writes over it.
    pub other_project: bool,
    pub repository: Option<RepositoryOffer>,
    /// Set when HEAD has moved, cannot be read, or has gone with its repository.
    pub git: Option<GitOutlook<Vec<usize>>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(optional, as = "Option<_>")]
    pub loose_ends: Vec<LooseEnd>,
    pub reduced: bool,
    #[ts(optional, type = "Subject")]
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
    pub unwritable: Vec<TreePath>,
    /// The paths that a turn changed and whose files have moved since, each with its path now.
    #[serde(default)]
    pub followed: Vec<(TreePath, TreePath)>,
    pub request: PlanRequest,
    /// The latest point when it was planned, and how many turns the session's family had begun.
    pub seq: i64,
    pub turns: u64,
}

/// Where the files that were at or below a path are now.
pub(crate) fn followed_from(followed: &[(TreePath, TreePath)], path: &TreePath) -> PathSet {
    followed.iter().filter(|(then, _)| path.covers(then)).map(|(_, now)| now.clone()).collect()
}

impl PlannedFile {
    pub(crate) fn write_of(&self, after: &State) -> Write {
        Write::new(self.file.path.clone(), self.file.before.clone(), after.clone())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Database {
    /// Its main file, or its directory.
    pub main: TreePath,
    /// Every part that is on disk now, whether it has to be written or not.
    pub on_disk: Vec<TreePath>,
    /// The parts that have to be written.
    pub differing: Vec<TreePath>,
    /// The others, with the state that they have now and at the target.
    pub steady: Vec<(TreePath, State)>,
    #[serde(default)]
    pub has_newer_rows: bool,
}

/// Lines count from 0. Lines `before.0` up to `before.1` become lines `after.0` up to `after.1`.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Hunk {
    /// The lines of the file on disk that go.
    pub before: (usize, usize),
    /// The lines of the planned file that take their place.
    pub after: (usize, usize),
}

/// The only hunks to apply, in order, of a path that is a file on both sides.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Hunks {
    /// An index into the plan's files.
    pub file: usize,
    /// They must not overlap.
    pub hunks: Vec<Hunk>,
}

/// Departures from a plan's defaults. Every number is an index into its `files`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Selection {
    /// Write these, and the rest of their units.
    #[ts(optional, as = "Option<_>")]
    pub include: Vec<usize>,
    /// Leave these, and the rest of their units. This wins over `include`.
    #[ts(optional, as = "Option<_>")]
    pub exclude: Vec<usize>,
    /// Write the point's own side in place of the merge.
    #[ts(optional, as = "Option<_>")]
    pub exact: Vec<usize>,
    /// Write only parts of these. A database has no hunks.
    #[ts(optional, as = "Option<_>")]
    pub hunks: Vec<Hunks>,
}

/// A text in which both sides changed the same lines. All that does merge is merged in both of its versions.
#[derive(Debug, Serialize, Deserialize, TS)]
pub struct Overlap {
    /// An index into the plan's files.
    pub file: usize,
    /// With every contested region left as it is.
    pub mine: State,
    /// With every contested region taken back.
    pub theirs: State,
    /// Each region's lines: `before` in `mine`, and `after` in `theirs`.
    pub regions: Vec<Hunk>,
}

/// Selects a file that has an `Overlap`, and writes its `mine` with some regions from its `theirs`.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Resolution {
    pub file: usize,
    /// Indexes into its regions.
    pub take: Vec<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Apply {
    pub plan: String,
    #[serde(default)]
    #[ts(optional, as = "Option<_>")]
    pub selection: Selection,
    #[serde(default)]
    #[ts(optional, as = "Option<_>")]
    pub resolutions: Vec<Resolution>,
    /// Let a redo overwrite its conflicts, and any restore overwrite another project.
    #[serde(default)]
    #[ts(optional, as = "Option<_>")]
    pub force: bool,
    /// Background jobs do not refuse the restore.
    #[serde(default)]
    #[ts(optional, as = "Option<_>")]
    pub leave_running: bool,
    /// Bring back the repository, if the plan offers that.
    #[serde(default)]
    #[ts(optional, as = "Option<_>")]
    pub with_repository: bool,
    /// The fork or branch that the user goes on in, and whose redo comes back to the plan's session.
    pub landing: Option<String>,
    /// `landing` was made up for this request, so a repeat with another one is still a repeat.
    #[serde(default)]
    #[ts(optional, as = "Option<_>")]
    pub fresh: bool,
}
