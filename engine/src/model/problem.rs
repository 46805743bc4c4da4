//! Every refusal, finding and failure, as data. `cli/problems.rs` words them for a terminal, and `shared/text/` for the
//! plugin. Stores keep some of them, so a variant keeps its name and its fields.

use std::path::Path;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::model::path::TreePath;
use crate::model::session::Running;

/// Declares the enum from its variants, which are grouped by their code.
macro_rules! problems {
    ($($code:literal: $($name:ident $({ $($facts:tt)* })?),+;)+) => {
        /// A refusal, a finding or a failure, with its facts.
        #[allow(missing_docs)]
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
        #[serde(tag = "reason", content = "facts", rename_all = "kebab-case")]
        pub enum Problem {
            $($($name $({ $($facts)* })?,)+)+
            /// Kept as it came: a text that an earlier release stored, a library's words, or a problem of the host.
            #[serde(untagged)]
            Verbatim(#[ts(type = "string | HostProblem")] Value),
        }

        impl Problem {
            /// The stable code that programs match on. It may cover several variants.
            pub fn code(&self) -> &'static str {
                match self {
                    $($(Self::$name { .. })|+ => $code,)+
                    Self::Verbatim(_) => "io",
                }
            }
        }
    };
}

problems! {
    // Refusals.
    "bad-request":
        BadArguments { text: String },
        CallMalformed { call: String, cause: String },
        BadId { of: String, limit: usize, bytes: usize },
        BadDeclaredPath,
        NotPrepared { restore: String },
        PlanOfOtherPoint { plan: String, point: String },
        FileNotInPlan { index: usize, total: usize },
        HunksOfDatabase { path: ShownPath },
        HunksUnusable { path: ShownPath, cause: Box<Problem> },
        NoSuchRegion { path: ShownPath },
        RepositoryNotHeld,
        PointWithoutRepository { point: String },
        StepWithoutTool { step: u32 },
        NoSuchPath { path: ShownPath },
        NotText { path: ShownPath },
        LinesKeptOut { path: ShownPath },
        LinesUnprotected { path: ShownPath },
        FolderNotEmpty { path: ShownPath },
        FolderOverlaps { path: ShownPath },
        NoSuchStore { path: ShownPath },
        NothingToRelink { path: ShownPath },
        PurgeOfEverything,
        PatternUnmatched { pattern: String },
        BadPattern { pattern: String },
        NothingPurged { path: ShownPath },
        NotPurged { path: ShownPath, known: Vec<TreePath> },
        RuleCannotSpell, RuleOutsideWorkspace, IgnoreFileIsLink;
    "bad-workspace": BadWorkspace { path: ShownPath, cause: Box<Problem> };
    "bad-ignore-file": BadIgnoreFile { path: ShownPath, cause: Box<Problem> };
    "unknown-point": UnknownPoint { point: String };
    "unknown-plan": PlanGone { plan: String };
    "unknown-content": UnknownContent { content: String };
    "point-exists": PointExists { point: String };
    "name-taken": NameTaken { name: String };
    "nothing-to-redo": NothingToRedo;
    "nothing-to-recover": NothingToRecover;
    "plan-stale": ConversationChanged, FilesChanged { paths: Vec<TreePath> };
    "conflict": OtherProject, ChangedSinceRestore { paths: Vec<TreePath> };
    "busy": WorkspaceInUse { running: Vec<Running> };
    // The restore is JSON here, because a `Restore` holds problems itself.
    "unfinished-restore": EarlierRestoreUnfinished { #[ts(type = "Restore")] restore: Value };
    "session-held": SessionHeld { session: String, process: u32, label: String };
    "low-disk": LowDisk { free: u64, minimum: u64 };
    "store-damaged": StoreDamaged { cause: Box<Problem> };
    "store-too-new": StoreTooNew { path: ShownPath, found: u32, known: u32 };
    "store-failed": StoreFailed { cause: Box<Problem> };
    "cancelled": Cancelled;

    // Findings of a health check or a repair.
    "store": StoreOpened { path: ShownPath, format: u32, points: u64 };
    "verified": AllWhole { points: usize };
    "watcher-missed": WatcherMissed { folders: Vec<ShownPath>, total: usize };
    "database": DatabaseDamaged { cause: Box<Problem> };
    "content": ListingDamaged, CopyDamaged { path: ShownPath }, MoreDamaged { total: usize };
    "repaired": Repaired { points: u64, path: ShownPath };
    "lost-points": PointsLost;
    "lost-content": CopyLost { path: ShownPath }, MoreLost { total: usize };
    "lost-records": PurgesLost, RestoresLost, AuthorsLost, ForksLost;

    "io":
        FileUnusable { path: ShownPath, cause: Box<Problem> },
        // Words of the operating system or of SQLite. `kind` names their `ErrorKind` or `ErrorCode`.
        System { kind: String, text: String },
        // What failed after something had changed.
        NotRecorded { cause: Box<Problem> },
        RemovalUnfinished { cause: Box<Problem> },
        InWorkspace { path: ShownPath, cause: Box<Problem> },
        Several { causes: Vec<Problem> },
        TurnLost,
        // Why a store is damaged, or fails.
        CopyUnreadable { path: ShownPath, cause: Box<Problem> },
        CannotOpen { path: ShownPath, cause: Box<Problem> },
        CannotReplace { cause: Box<Problem> },
        ObjectCorrupt { id: String },
        ObjectMissing { id: String },
        TablesUnreadable { tables: Vec<String> },
        CopiesUnreadable, RepairUnfinished, TreeUndecodable, JournalLost, StoreEmpty, LogInUse, StoreDeleted,
        // Why a folder, the ignore file or a hunk cannot be used.
        NotADirectory, PartOfStore, IgnoreFileTooLarge, NotUtf8, BadLine { line: usize },
        NotTwoFiles, TooLargeForHunks { maximum: u64 }, HunksDoNotFit,
        // Why a path cannot be read or written.
        OnlyInCloud, ReplacedByLink, DirectoryInTheWay, ModeChanged, SpecialFile, BeingWritten, DirectoryNotMade,
        ChangedMeanwhile, NeedsDeveloperMode,
        DatabasePartFailed { cause: Box<Problem> },
        PartChangedMeanwhile { path: ShownPath },
        SameName { path: ShownPath },
        // Why every capture walks the workspace.
        UntrustedFileSystem, NoInotify { cause: Box<Problem> }, NoWatchesLeft, EventsComeLate,
        WorkspaceGone, WorkspaceTooLarge, ShortLived;
}

impl Problem {
    pub(crate) fn damaged(cause: Self) -> Self {
        Self::StoreDamaged { cause: cause.into() }
    }

    pub(crate) fn store_failed(cause: Self) -> Self {
        Self::StoreFailed { cause: cause.into() }
    }

    pub(crate) fn file_unusable(path: &Path, cause: Self) -> Self {
        Self::FileUnusable { path: path.into(), cause: cause.into() }
    }

    pub(crate) fn verbatim(text: impl ToString) -> Self {
        Self::Verbatim(text.to_string().into())
    }

    pub(crate) fn system(kind: impl fmt::Debug, text: impl ToString) -> Self {
        Self::System { kind: format!("{kind:?}"), text: text.to_string() }
    }

    pub(crate) fn is_disk_full(&self) -> bool {
        matches!(self, Self::System { kind, .. } if *kind == format!("{:?}", io::ErrorKind::StorageFull))
    }

    /// Says which workspace path damaged content belongs to.
    pub(crate) fn about(self, path: &TreePath) -> Self {
        match self {
            Self::StoreDamaged { cause } => Self::damaged(Self::CopyUnreadable { path: path.into(), cause }),
            other => other,
        }
    }

    /// The problem that was wrapped with `io::Error::other`, or else what the system said.
    pub(crate) fn of_io(error: &io::Error) -> Self {
        let wrapped = error.get_ref().and_then(|inner| inner.downcast_ref::<Self>());
        wrapped.cloned().unwrap_or_else(|| Self::system(error.kind(), error))
    }
}

/// A path for a reader. Bytes that are not UTF-8 are replaced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ShownPath(String);

impl From<&Path> for ShownPath {
    fn from(path: &Path) -> Self {
        Self(path.display().to_string())
    }
}

impl From<&TreePath> for ShownPath {
    fn from(path: &TreePath) -> Self {
        Self(if path.is_root() { ".".into() } else { path.to_string() })
    }
}

impl fmt::Display for ShownPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
