//! Refusals and failures.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::model::path::TreePath;
use crate::model::restore::{Conflict, Restore};
use crate::model::session::Running;
use crate::store::Store;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal or a failure. Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    BadRequest(String),
    #[error("Cannot use {path} as a workspace: {cause}. Name a directory that exists and can be read.")]
    BadWorkspace { path: PathBuf, cause: String },
    #[error("Cannot use {path}: {cause}. Nothing is captured until it is fixed or removed.")]
    BadIgnoreFile { path: PathBuf, cause: String },
    #[error("This workspace has no point \"{0}\". List the points that it has, and check the data directory.")]
    UnknownPoint(String),
    #[error("The plan \"{0}\" is not stored any more, or never was. Preview again.")]
    UnknownPlan(String),
    #[error("This workspace's store has no content \"{0}\". Preview again.")]
    UnknownContent(String),
    #[error("The point id \"{0}\" has been used in this workspace, and ids are never reused. Choose another.")]
    PointExists(String),
    #[error("A point is already named \"{0}\". Choose another name.")]
    NameTaken(String),
    #[error("There is no restore to take back in this session.")]
    NothingToRedo,
    #[error("No restore in this workspace is unfinished.")]
    NothingToRecover,
    #[error("{} changed after the preview, so nothing was written. Preview again.", list(.0))]
    PlanStale(Vec<TreePath>),
    #[error("{} changed after the restore or cannot be written now, so nothing was written. Close any program that has it open, or use --force to overwrite what can be; a rescue is taken first.", list(.0))]
    Conflict(Vec<TreePath>),
    #[error("Still running in this workspace: {}. Wait for it or stop it, then try again.", labels(.0))]
    Busy(Vec<Running>),
    #[error("An earlier restore was interrupted. Finish it or roll it back first, with `recover`.")]
    UnfinishedRestore(Box<Restore>),
    #[error("Session {session} is in use by process {process} ({label}). Wait for it to end, or use that process.")]
    SessionHeld { session: String, process: u32, label: String },
    #[error("The store's disk has {free} bytes free, under the minimum of {minimum}. Free some space or run `gc`.")]
    LowDisk { free: u64, minimum: u64 },
    #[error("The store is damaged: {0}. Run `doctor --verify` to see which points this affects.")]
    Damaged(String),
    #[error("{path} has store format {found}, and this version reads up to {known}. Upgrade the package.")]
    TooNew { path: PathBuf, found: u32, known: u32 },
    #[error("The store failed: {0}. Check the data directory's free space and permissions.")]
    Store(String),
    #[error("Cannot use {path}: {source}. Check its permissions and the free disk space.")]
    Io { path: PathBuf, source: io::Error },
    #[error("Cancelled. Nothing was changed.")]
    Cancelled,
}

impl Error {
    /// The stable code that programs match on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::BadRequest(_) => "bad-request",
            Self::BadWorkspace { .. } => "bad-workspace",
            Self::BadIgnoreFile { .. } => "bad-ignore-file",
            Self::UnknownPoint(_) => "unknown-point",
            Self::UnknownPlan(_) => "unknown-plan",
            Self::UnknownContent(_) => "unknown-content",
            Self::PointExists(_) => "point-exists",
            Self::NameTaken(_) => "name-taken",
            Self::NothingToRedo => "nothing-to-redo",
            Self::NothingToRecover => "nothing-to-recover",
            Self::PlanStale(_) => "plan-stale",
            Self::Conflict(_) => "conflict",
            Self::Busy(_) => "busy",
            Self::UnfinishedRestore(_) => "unfinished-restore",
            Self::SessionHeld { .. } => "session-held",
            Self::LowDisk { .. } => "low-disk",
            Self::Damaged(_) => "store-damaged",
            Self::TooNew { .. } => "store-too-new",
            Self::Store(_) => "store-failed",
            Self::Io { .. } => "io",
            Self::Cancelled => "cancelled",
        }
    }

    /// Says which workspace path damaged content belongs to.
    pub(crate) fn about(self, path: &TreePath) -> Self {
        match self {
            Self::Damaged(cause) => Self::Damaged(format!("the saved copy of {path} cannot be read ({cause})")),
            other => other,
        }
    }
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut refusal = match self {
            Self::PlanStale(changed) => json!({ "changed": changed }),
            Self::Conflict(paths) => json!({ "paths": paths }),
            Self::Busy(running) => json!({ "running": running }),
            Self::UnfinishedRestore(restore) => json!({ "restore": restore }),
            _ => json!({}),
        };
        refusal["code"] = self.code().into();
        refusal["message"] = self.to_string().into();
        refusal.serialize(serializer)
    }
}

pub(crate) trait At<T> {
    /// Names the path that an I/O error is about.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.to_owned(), source })
    }
}

fn list(paths: &[TreePath]) -> String {
    const SHOWN: usize = 5;
    let shown = paths.iter().take(SHOWN).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match paths.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

fn labels(running: &[Running]) -> String {
    let label = |one: &Running| format!("{} \"{}\" (process {})", one.kind, one.label, one.process);
    running.iter().map(label).collect::<Vec<_>>().join(", ")
}
