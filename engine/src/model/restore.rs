//! What a restore sets out to do, its stored record and its result.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::git::{GitOutlook, LooseEnd};
use crate::model::hash::Hash;
use crate::model::left::{Cause, Left};
use crate::model::path::TreePath;
use crate::model::problem::Problem;
use crate::model::state::{Owner, Reason, State};

/// Which planner made a plan.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum PlanKind {
    /// Goes back to a point.
    Rewind,
    /// Goes to the latest point of a related session.
    Switch,
    /// Takes back one turn or step, and keeps the later ones.
    Revert,
    /// Makes the changes of one turn or step here. It may be any session's.
    Apply,
    /// Takes back a restore.
    Redo,
    /// Completes an unfinished restore.
    Finish,
    /// Takes back an unfinished restore.
    RollBack,
    /// Writes no file.
    Nothing,
}

impl PlanKind {
    pub(crate) fn goes_to_a_point(self) -> bool {
        matches!(self, Self::Rewind | Self::Switch)
    }

    /// Whether its files come from the history of the work, and not from an earlier restore.
    pub(crate) fn acts_on_work(self) -> bool {
        self.goes_to_a_point() || matches!(self, Self::Revert | Self::Apply)
    }
}

/// Why two changes to one path cannot both be had.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Conflict {
    /// They change the same lines.
    Overlap,
    /// The file cannot be merged by line.
    Binary,
    /// One side edited it, and the other does not have it.
    EditedAndDeleted,
    /// The two sides are different kinds of file.
    Kind,
    /// It has changed since the restore that is taken back.
    ChangedSince,
}

/// What a planned directory is given while the writer works inside it.
pub const OWNER_ACCESS: u32 = 0o700;

/// How far a restore got.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum RestoreState {
    /// Journalled, with nothing written.
    Requested,
    /// The rescue is durable, and any of the writes may have happened.
    Writing,
    /// Every write was made.
    Complete,
    /// Some writes failed.
    Partial,
    /// Given up before it wrote anything.
    Abandoned,
    /// It was unfinished, and has been taken back.
    RolledBack,
}

/// A planned path that could not be written.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct FailedPath {
    /// Which.
    #[serde(flatten)]
    pub path: TreePath,
    /// Why not, in English.
    pub error: String,
    /// Why not, as data. Earlier releases stored only `error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub problem: Option<Problem>,
}

impl FailedPath {
    pub(crate) fn new(path: TreePath, problem: Problem) -> Self {
        Self { path, error: problem.to_string(), problem: Some(problem) }
    }

    /// For an operation that this failure ends.
    pub(crate) fn into_error(self, folder: &std::path::Path) -> Problem {
        Problem::file_unusable(&self.path.under(folder), self.problem.unwrap_or(Problem::verbatim(self.error)))
    }
}

/// A record names this many paths of each kind.
const NAMED_IN_SUMMARY: usize = 10;

/// What a banner or a notice says of a restore, long after its report has gone.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Summary {
    /// The first few of the paths that it had to leave.
    pub left: Vec<Left>,
    pub left_count: usize,
    /// The first few of the paths that were gone, and that it could not bring back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(optional, as = "Option<_>")]
    pub gone: Vec<Left>,
    pub gone_count: Option<usize>,
    /// The first few of the files in which it replaced an outside change.
    pub replaced: Vec<TreePath>,
    pub replaced_count: usize,
    pub replaced_whose: Option<Whose>,
    pub kept_count: usize,
    /// The first few of the conflicts that it left as they were, with the work that it was to take back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(optional, as = "Option<_>")]
    pub conflicted: Vec<TreePath>,
    pub conflicted_count: Option<usize>,
    /// The databases that went back although the agent's job had written to them since. The rescue has those rows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(optional, as = "Option<_>")]
    pub newer_rows: Vec<TreePath>,
    /// The user chose only some paths, files or hunks.
    pub is_partial: bool,
    /// It was to bring back the repository too.
    pub with_repository: bool,
    /// Another was in that one's place, and is kept in `.git/replaced`.
    pub replaced_repository: Option<bool>,
    pub git: Option<GitOutlook<usize>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(optional, as = "Option<_>")]
    pub loose_ends: Vec<LooseEnd>,
}

impl Summary {
    pub fn of(kind: PlanKind, journal: &Journal) -> Self {
        let takes_work_back = kind.goes_to_a_point() || matches!(kind, PlanKind::Revert | PlanKind::Redo);
        let conflicts = journal.kept.iter().filter(|kept| takes_work_back && kept.conflict.is_some());
        let conflicted = journal.as_files(conflicts.map(|kept| &kept.path));
        let replaced = journal.as_files(journal.replaced.iter());
        let (mut gone, mut left): (Vec<_>, Vec<_>) =
            journal.left.iter().partition(|left| left.cause == Some(Cause::Vanished));
        left.sort_by_key(|left| left.cause.is_none());
        // What can be installed again must not hide what is lost.
        gone.sort_by_key(|gone| matches!(gone.reason, Reason::Dependency | Reason::Special));
        Self {
            gone_count: Some(gone.len()).filter(|&count| count > 0),
            gone: gone.into_iter().take(NAMED_IN_SUMMARY).cloned().collect(),
            left_count: left.len(),
            left: left.into_iter().take(NAMED_IN_SUMMARY).cloned().collect(),
            replaced: replaced.iter().take(NAMED_IN_SUMMARY).cloned().collect(),
            replaced_count: replaced.len(),
            replaced_whose: journal.replaced_whose,
            kept_count: journal.as_files(journal.kept.iter().map(|kept| &kept.path)).len(),
            newer_rows: journal.newer_rows.clone(),
            conflicted_count: Some(conflicted.len()).filter(|&count| count > 0),
            conflicted: conflicted.into_iter().take(NAMED_IN_SUMMARY).collect(),
            with_repository: journal.repository.is_some(),
            ..Self::default()
        }
    }
}

/// The stored record of one restore.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct Restore {
    /// Never reused.
    pub id: String,
    /// Which planner made its plan.
    pub kind: PlanKind,
    /// The session that it landed in, and that can redo it.
    pub session: String,
    /// The session that it left, when it left one.
    pub source: Option<String>,
    /// The point that the files went to.
    pub target: Option<String>,
    /// The point of the files as they were just before.
    pub rescue: Option<String>,
    /// How far it got.
    pub state: RestoreState,
    /// A redo has taken it back.
    pub undone: bool,
    /// Milliseconds since the epoch.
    pub at: i64,
    /// How many paths it made or replaced. A database counts as one.
    pub written: usize,
    /// How many it removed.
    pub deleted: usize,
    /// Those that it could not write.
    pub failed: Vec<FailedPath>,
    #[serde(flatten)]
    pub summary: Summary,
    /// The caller's own description, kept as it was given.
    #[ts(optional, type = "Subject")]
    pub subject: Option<Value>,
    /// Equal for a repeat of the same request.
    #[serde(skip)]
    pub(crate) request: Hash,
    /// The restore that a redo, finish or roll-back is about.
    #[serde(skip)]
    pub(crate) about: Option<String>,
    /// Whether `failed` is complete. It is not after a kill, or once a finish or roll-back has written more.
    #[serde(skip)]
    pub(crate) recorded: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Write {
    #[serde(flatten)]
    pub path: TreePath,
    pub before: State,
    pub after: State,
    /// A directory that is made or removed only for the sake of what is inside it. Reports leave it out.
    pub implied: bool,
    /// The owner that it had at the point, if the point knows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<Owner>,
    /// The database that this is a part of. Its parts are written together or not at all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub database: Option<TreePath>,
    /// A build made it, so it is backdated.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_output: bool,
}

impl Write {
    pub fn new(path: TreePath, before: State, after: State) -> Self {
        Self { path, before, after, implied: false, owner: None, database: None, is_output: false }
    }

    /// Whether this write, carried out in full or cut short, can have left the path in that state. A change between a
    /// file and a directory passes through absent, as does a part of a database, and a directory gets its mode last.
    pub fn may_have_left(&self, state: &State) -> bool {
        let (was_directory, is_directory) = (self.before.is_directory(), self.after.is_directory());
        match *state {
            _ if *state == self.after => true,
            State::Absent => was_directory != is_directory || self.database.is_some(),
            State::Directory { mode } => [&self.before, &self.after]
                .into_iter()
                .any(|side| matches!(*side, State::Directory { mode: planned } if mode == planned | OWNER_ACCESS)),
            _ => false,
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct KeptPath {
    #[serde(flatten)]
    pub path: TreePath,
    pub conflict: Option<Conflict>,
}

/// Whose outside changes they are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Whose {
    Yours,
    OtherChat,
    Both,
}

impl Whose {
    pub fn and(self, other: Self) -> Self {
        if self == other { self } else { Self::Both }
    }
}

/// What a restore sets out to do, and what it knowingly leaves.
#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    /// Sorted by path.
    pub writes: Vec<Write>,
    pub replaced: Vec<TreePath>,
    #[serde(default)]
    pub replaced_whose: Option<Whose>,
    pub kept: Vec<KeptPath>,
    pub left: Vec<Left>,
    /// The directories that shut their owner out, with their modes. The writer opens them, and closes them again.
    #[serde(default)]
    pub closed: Vec<(TreePath, u32)>,
    /// The parts of written databases that are to stay as they are. If one changes, the others must not be written.
    #[serde(default)]
    pub steady: Vec<Write>,
    /// The point whose copy of the repository is to come back.
    #[serde(default)]
    pub repository: Option<String>,
    /// Build output that stays although it is not the target's. It is backdated.
    #[serde(default)]
    pub outdated: Vec<TreePath>,
    /// Each planned part of a database, with the main file or directory of that database.
    #[serde(default)]
    pub databases: Vec<(TreePath, TreePath)>,
    /// The written databases that lose rows of the agent's job.
    #[serde(default)]
    pub newer_rows: Vec<TreePath>,
}

impl Journal {
    /// The paths as a user counts them: a database is one file.
    fn as_files<'a>(&self, paths: impl Iterator<Item = &'a TreePath>) -> Vec<TreePath> {
        let main_of: HashMap<_, _> = self.databases.iter().map(|(part, main)| (part, main)).collect();
        paths.map(|path| main_of.get(path).copied().unwrap_or(path).clone()).unique().collect()
    }

    /// How many files these writes replace or make, and how many they delete. A database that only loses a side file is
    /// replaced.
    fn count(&self, done: &[&Write]) -> (usize, usize) {
        let is_side_file = |write: &Write| write.database.as_ref().is_some_and(|main| !main.covers(&write.path));
        let files = |is_wanted: &dyn Fn(&Write) -> bool| {
            self.as_files(done.iter().filter(|write| is_wanted(write)).map(|write| &write.path))
        };
        let placed: HashSet<_> = files(&|write| !write.after.is_absent()).into_iter().collect();
        let going = files(&|write| write.after.is_absent() && !is_side_file(write));
        let deleted = going.iter().filter(|file| !placed.contains(file)).count();
        (files(&|_| true).len() - deleted, deleted)
    }
}

/// What a restore did, path by path.
#[derive(Debug, Serialize, TS)]
pub struct Report {
    pub restore: Restore,
    /// `Complete` or `Partial`.
    #[ts(type = "'complete' | 'partial'")]
    pub outcome: RestoreState,
    pub written: Vec<TreePath>,
    pub deleted: Vec<TreePath>,
    pub failed: Vec<FailedPath>,
    /// Outside changes, and changes by an unknown author, that were overwritten. The rescue holds them.
    pub replaced: Vec<TreePath>,
    /// Kept files and conflicts that stayed as they were.
    pub kept: Vec<KeptPath>,
    pub left: Vec<Left>,
    pub repeated: bool,
    /// For each listed part of a database, the main file or directory of that database.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[ts(optional, type = "Record<string, string>")]
    pub databases: BTreeMap<String, String>,
}

impl Report {
    pub fn new(restore: Restore, journal: Journal) -> Self {
        let failed = restore.failed.clone();
        let failures: HashSet<_> = failed.iter().map(|failed| &failed.path).collect();
        let done =
            journal.writes.iter().filter(|write| !write.implied && !failures.contains(&write.path)).collect_vec();
        let (written_files, deleted_files) = journal.count(&done);
        let (deleted, written): (Vec<_>, Vec<_>) = done.into_iter().partition(|write| write.after.is_absent());
        Self {
            outcome: if failed.is_empty() { RestoreState::Complete } else { RestoreState::Partial },
            restore: Restore { written: written_files, deleted: deleted_files, ..restore },
            written: written.into_iter().map(|write| write.path.clone()).collect(),
            deleted: deleted.into_iter().map(|write| write.path.clone()).collect(),
            replaced: journal.replaced.into_iter().filter(|path| !failures.contains(path)).collect(),
            kept: journal.kept,
            left: journal.left,
            databases: journal.databases.iter().map(|(part, main)| (part.to_string(), main.to_string())).collect(),
            repeated: false,
            failed,
        }
    }
}
