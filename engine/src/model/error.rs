//! Refusals and failures.

use std::io;
use std::path::{Path, PathBuf};

use indicatif::HumanBytes;
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::model::path::TreePath;
use crate::model::restore::Restore;
use crate::model::session::Running;

/// The result of an operation, with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal or a failure. Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request itself is wrong.
    #[error("{0}")]
    BadRequest(String),
    /// The directory cannot be used.
    #[error("Cannot use {path} as a workspace: {cause}. Name a directory that exists and can be read.")]
    BadWorkspace {
        /// The file or directory concerned.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// `.filesnapignore` cannot be used.
    #[error("Cannot use {path}: {cause}. Nothing is captured until it is fixed or removed.")]
    BadIgnoreFile {
        /// The file or directory concerned.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// No point has this id.
    #[error("This workspace has no point \"{0}\". List the points that it has, and check the data directory.")]
    UnknownPoint(String),
    /// No stored plan has this id.
    #[error("The plan \"{0}\" is not stored any more, or never was. Preview again.")]
    UnknownPlan(String),
    /// No stored file has this hash.
    #[error("This workspace's store has no content \"{0}\". Preview again.")]
    UnknownContent(String),
    /// This id has been used.
    #[error("The point id \"{0}\" has been used in this workspace, and ids are never reused. Choose another.")]
    PointExists(String),
    /// A point of a related session has this name.
    #[error("A point is already named \"{0}\". Choose another name.")]
    NameTaken(String),
    /// The session has no restore to take back.
    #[error("There is no restore to take back in this session.")]
    NothingToRedo,
    /// No restore is unfinished.
    #[error("No restore in this workspace is unfinished.")]
    NothingToRecover,
    /// These planned paths have changed, or have been opened, since the preview.
    #[error("{} changed after the preview, so nothing was written. Preview again.", if .0.is_empty() { "The conversation".into() } else { list(.0) })]
    PlanStale(Vec<TreePath>),
    /// A redo would overwrite later changes to these paths, or cannot write them. With no paths, the workspace
    /// holds another project now.
    #[error("{}", describe_conflict(.0))]
    Conflict(Vec<TreePath>),
    /// This is running where a planned path is.
    #[error("Still running in this workspace: {}. Wait for it or stop it, then try again.", labels(.0))]
    Busy(Vec<Running>),
    /// This restore has to be finished or rolled back first.
    #[error("An earlier restore was interrupted. Finish it or roll it back first, with `recover`.")]
    UnfinishedRestore(Box<Restore>),
    /// Another process has claimed the session.
    #[error("Session {session} is in use by process {process} ({label}). Wait for it to end, or use that process.")]
    SessionHeld {
        /// Which.
        session: String,
        /// The holder's process id.
        process: u32,
        /// What the holder is, for display.
        label: String,
    },
    /// The store's disk is too full to capture.
    #[error("The store's disk has {} free, under the minimum of {}. Free some space or run `gc --all`.", HumanBytes(*free), HumanBytes(*minimum))]
    LowDisk {
        /// Bytes that are free.
        free: u64,
        /// Bytes that have to stay free.
        minimum: u64,
    },
    /// Something in the store fails its check.
    #[error("The store is damaged: {0}. Run `doctor --repair` to save all that is whole.")]
    Damaged(String),
    /// A later release wrote the store.
    #[error("{path} has store format {found}, and this version reads up to {known}. Upgrade the package.")]
    TooNew {
        /// The file or directory concerned.
        path: PathBuf,
        /// The store's format.
        found: u32,
        /// The newest format that this release reads.
        known: u32,
    },
    /// SQLite refused.
    #[error("The store failed: {0}. Check the data directory's free space and permissions.")]
    Store(String),
    /// The file system refused.
    #[error("Cannot use {path}: {source}. Check its permissions and the free disk space.")]
    Io {
        /// The file or directory concerned.
        path: PathBuf,
        /// What it said.
        source: io::Error,
    },
    /// The caller cancelled before anything was changed.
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

fn describe_conflict(paths: &[TreePath]) -> String {
    if paths.is_empty() {
        return "This folder now holds another project than that point was captured in, so nothing was written. If the old one has moved, go there. Use --force to overwrite this one; a rescue is taken first.".into();
    }
    format!(
        "{} changed after the restore or cannot be written now, so nothing was written. Close any program that has it open, or use --force to overwrite what can be; a rescue is taken first.",
        list(paths)
    )
}

fn labels(running: &[Running]) -> String {
    let label = |one: &Running| format!("{} \"{}\" (process {})", one.kind, one.label, one.process);
    running.iter().map(label).collect::<Vec<_>>().join(", ")
}
