//! The difference between two states of a path, as people read it.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::author::Author;
use crate::model::left::Left;
use crate::model::path::TreePath;
use crate::model::state::{State, is_bare_directory};

/// Long lists of unprotected paths are cut to this on the wire.
pub const LISTED_UNPROTECTED: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Create,
    Modify,
    Delete,
}

impl ChangeKind {
    pub(crate) fn between(before: &State, after: &State) -> Self {
        match (before, after) {
            (State::Absent, _) => Self::Create,
            (_, State::Absent) => Self::Delete,
            _ => Self::Modify,
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct FileChange {
    #[serde(flatten)]
    pub path: TreePath,
    pub change: ChangeKind,
    pub before: State,
    pub after: State,
    /// No lines were counted: a side holds a NUL byte or is over 8 MiB.
    pub binary: bool,
    pub added: u32,
    pub removed: u32,
    /// Everyone who changed the path between the two sides, oldest first, each once.
    pub authors: Vec<Author>,
    /// Ignored by Git's rules, and not tracked.
    pub git_ignored: bool,
    /// A rename is a delete and a create, each holding the other's index in the same list.
    pub rename_pair: Option<usize>,
    /// On the create of an edited rename, the lines added to and removed from the deleted file.
    pub rename_lines: Option<(u32, u32)>,
    /// The older side never looked at this path, so it is the pre-image that was declared in this turn.
    pub as_of: Option<String>,
}

impl FileChange {
    pub(crate) fn new(path: TreePath, before: State, after: State) -> Self {
        Self {
            change: ChangeKind::between(&before, &after),
            path,
            before,
            after,
            binary: false,
            added: 0,
            removed: 0,
            authors: vec![],
            git_ignored: false,
            rename_pair: None,
            rename_lines: None,
            as_of: None,
        }
    }

    pub(crate) fn ending_in(self, after: State) -> Self {
        Self { change: ChangeKind::between(&self.before, &after), after, ..self }
    }

    /// Git knows no directories, and no permission but the one to execute.
    pub(crate) fn shows_in_git(&self) -> bool {
        let as_git_sees = |state: &State| match *state {
            State::File { content, size, mode } => State::File { content, size, mode: mode & 0o100 },
            State::Directory { .. } => State::Absent,
            ref other => other.clone(),
        };
        as_git_sees(&self.before) != as_git_sees(&self.after)
    }

    pub(crate) fn is_bare_directory(&self) -> bool {
        is_bare_directory(&self.before, &self.after)
    }
}

#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// A directory that was made or removed is listed only when nothing inside it is.
    pub files: Vec<FileChange>,
    /// The first 1,000 of the paths that differ, or may, and that one side does not hold.
    pub left: Vec<Left>,
    pub left_count: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub while_jobs: Vec<WhileJob>,
    /// The files whose lines were too costly to compare. All of their lines count as changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rewritten: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Lines {
    pub binary: bool,
    /// Comparing them was over the budget, so every line counts as changed.
    pub rewritten: bool,
    pub added: u32,
    pub removed: u32,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, TS)]
pub struct Counts {
    pub files: usize,
    pub added: u64,
    pub removed: u64,
}

/// How much a plan or a comparison says beyond the two states of each path.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Detail {
    Bare,
    /// Line counts and renames.
    Lines,
    /// Those, and who made each change.
    #[default]
    LinesAndAuthors,
}

/// The files that changed while only this background job ran. Their author is unknown.
#[derive(Debug, Serialize, Deserialize, TS)]
pub struct WhileJob {
    /// The job's command.
    pub label: String,
    /// Indexes into the list of files.
    pub files: Vec<usize>,
}
