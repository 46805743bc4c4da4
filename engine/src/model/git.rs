//! Where Git stood at a point, and what a restore means for it. No restore moves it.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::hash::Hash;
use crate::model::path::TreePath;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum HeadState {
    Known,
    /// There is a repository, and its references cannot be read.
    Unknown,
    /// There is no repository.
    #[default]
    None,
}

/// What Git has checked out.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Head {
    pub state: HeadState,
    /// Missing when HEAD is detached, and at points of store format 1.
    pub branch: Option<String>,
    /// Missing on a branch that has no commit yet.
    pub commit: Option<String>,
}

impl Head {
    pub const UNKNOWN: Self = Self { state: HeadState::Unknown, branch: None, commit: None };

    /// A missing branch may simply not have been recorded, so by itself it does not show that HEAD moved.
    pub fn differs_from(&self, other: &Self) -> bool {
        let other_branch = self.branch.as_ref().zip(other.branch.as_ref()).is_some_and(|(one, other)| one != other);
        self.state != other.state || self.commit != other.commit || other_branch
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct HeadMove {
    pub from: Head,
    pub to: Head,
}

/// What restoring files under a HEAD that has moved will look like to Git. `from` is HEAD at the target, and `to` now.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct GitOutlook<Files> {
    pub from: Head,
    pub to: Head,
    /// A shell command that brings HEAD and the index back to the target. It changes no file and loses no commit.
    #[ts(optional)]
    pub realign: Option<String>,
    /// How `git status` will list the files that are written.
    pub modified: Files,
    pub deleted: Files,
    pub untracked: Files,
}

impl GitOutlook<Vec<usize>> {
    /// Turns the lists of indexes into a plan's files into counts of the files that are written.
    pub fn counting(&self, is_written: impl Fn(usize) -> bool) -> GitOutlook<usize> {
        let count = |files: &[usize]| files.iter().filter(|&&index| is_written(index)).count();
        let Self { from, to, realign, modified, deleted, untracked } = self.clone();
        GitOutlook {
            from,
            to,
            realign,
            modified: count(&modified),
            deleted: count(&deleted),
            untracked: count(&untracked),
        }
    }
}

/// How the index differs from HEAD at one path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Staging {
    Entry {
        mode: u32,
        id: String,
    },
    Removed,
    /// By `git add --intent-to-add`.
    Intended,
    Conflicted,
    /// The path is excluded, or its name is not Unicode, so no command can stage it again.
    Opaque,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Staged {
    /// By their names in the repository.
    pub entries: BTreeMap<String, Staging>,
    pub count: usize,
    /// Set if `entries` are only some: a digest of all of them.
    pub overflow: Option<Hash>,
}

/// What a point records of a work tree besides its files: all that decides the next commit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorkTreeState {
    /// Empty for the work tree that the workspace is in, even if that starts above it.
    pub top: TreePath,
    pub head: Head,
    pub unfinished: Vec<GitOperation>,
    pub staged: Staged,
    /// The text of `.git`, if that is a file which points to the repository.
    pub pointer: Option<String>,
}

/// What Git can leave unfinished.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum GitOperation {
    Merge,
    Rebase,
    Am,
    CherryPick,
    Revert,
    Bisect,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum RemedyKind {
    Install,
    Git,
}

/// The commands that settle a loose end. The engine never runs them.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Remedy {
    pub kind: RemedyKind,
    /// Where they run: `.` for the workspace, a path in it, or an absolute path.
    pub folder: String,
    /// Each is a program and its arguments. They run in order, until one fails.
    pub commands: Vec<Vec<String>>,
    /// The same as one line for a shell in the workspace.
    pub line: String,
}

impl Remedy {
    pub fn new(kind: RemedyKind, folder: &str, commands: Vec<Vec<String>>) -> Self {
        let place = if folder.starts_with('-') { format!("./{folder}") } else { folder.into() };
        let enter = (folder != ".").then(|| vec!["cd".into(), place]);
        let line =
            enter.iter().chain(&commands).map(|words| words.iter().map(|word| quoted(word)).join(" ")).join(" && ");
        Self { kind, folder: folder.into(), commands, line }
    }
}

pub fn command(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

/// The name of a branch or a folder may hold what a shell would run.
fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "/._-,:".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// A fact about the project that a restore of its files does not settle.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum LooseEnd {
    /// What `tool` has installed for the folder `path` does not match the restored `files`, or is gone.
    Packages {
        path: String,
        tool: String,
        files: Vec<String>,
        /// Where packages were installed at the target. No point holds them, so they do not come back.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        gone: Vec<String>,
        remedy: Remedy,
    },
    /// Git does not stand where it stood at the target. `path` is `.` for the repository that the workspace is in, and
    /// otherwise the top of a submodule or another nested work tree.
    Git {
        path: String,
        #[ts(optional)]
        head: Option<HeadMove>,
        /// Begun since the target.
        unfinished: Vec<GitOperation>,
        /// Open at the target, and not now. No command opens one again.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        ended: Vec<GitOperation>,
        /// The files in which those left conflict markers.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        marked: Vec<String>,
        /// The first few of the paths whose staging the agent changed.
        staged: Vec<String>,
        staged_count: usize,
        /// The first few of the paths that the user has staged since. They stay staged, although their files go back.
        stays_staged: Vec<String>,
        /// It changes no file, and loses no commit and nothing that the user staged.
        #[ts(optional)]
        remedy: Option<Remedy>,
    },
    /// A linked work tree that was added since the target.
    WorkTree {
        path: String,
        /// Its branch, if that was made since the target too.
        #[ts(optional)]
        branch: Option<String>,
        /// Removes both. Git refuses that rather than lose changes or commits.
        remedy: Remedy,
    },
    /// A folder outside the workspace that commands worked in. Only what an edit tool changed there can go back.
    OutOfReach { path: String },
    /// A `.gitignore` that keeps the rules which hide `hides`, and as many `others`.
    IgnoreRules { path: String, hides: String, others: usize },
}
