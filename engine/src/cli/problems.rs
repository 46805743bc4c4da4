//! Each problem in English, with advice for the `filesnap` command.

use std::fmt;

use indicatif::HumanBytes;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::model::path::TreePath;
use crate::model::problem::Problem;
use crate::model::session::Running;

const LISTED_PATHS: usize = 5;
const OWN_RULE: &str = "Add a rule to .filesnapignore yourself.";

/// A mistake that only the command line can make, so it is worded where it is found.
pub fn bad_arguments(text: String) -> Problem {
    Problem::BadArguments { text }
}

/// The body of an `error` line.
pub fn error_line(problem: &Problem) -> Value {
    let mut line = match problem {
        Problem::ConversationChanged => json!({ "changed": [] }),
        Problem::FilesChanged { paths } => json!({ "changed": paths }),
        Problem::OtherProject => json!({ "paths": [] }),
        Problem::ChangedSinceRestore { paths } => json!({ "paths": paths }),
        Problem::WorkspaceInUse { running } => json!({ "running": running }),
        Problem::EarlierRestoreUnfinished { restore } => json!({ "restore": restore }),
        _ => json!({}),
    };
    let data = json!(problem);
    line["reason"] = data["reason"].clone();
    line["facts"] = data.get("facts").cloned().unwrap_or(json!({}));
    line["code"] = problem.code().into();
    line["message"] = problem.to_string().into();
    line
}

impl std::error::Error for Problem {}

impl fmt::Display for Problem {
    // One line for each problem.
    #[rustfmt::skip]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Problem::*;
        match self {
            BadArguments { text } | System { text, .. } | Verbatim(Value::String(text)) => write!(f, "{text}"),
            Verbatim(other) => write!(f, "{other}"),
            CallMalformed { call, cause } => write!(f, "The call \"{call}\" is malformed: {cause}."),
            BadId { of, limit, bytes } => write!(f, "A {of} id must have 1 to {limit} bytes, and this one has {bytes}."),
            BadDeclaredPath => write!(f, "A declared path must not be empty or hold a NUL byte."),
            NotPrepared { restore } => write!(f, "The restore {restore} is not prepared. Preview again."),
            PlanOfOtherPoint { plan, point } => write!(f, "The plan {plan} does not lead to {point}. Run `diff --to` again."),
            FileNotInPlan { index, total } => write!(f, "The selection names file {index}, and the plan has {total}."),
            HunksOfDatabase { path } => write!(f, "{path} is part of a database, which has no hunks. Select it whole."),
            HunksUnusable { path, cause } => write!(f, "Cannot apply hunks to {path}: {cause}. Select the whole file."),
            NoSuchRegion { path } => write!(f, "{path} has no such region in conflict. Preview again."),
            RepositoryNotHeld => write!(f, "No copy of this repository is held, so nothing was written. Restore without it to get the files back."),
            PointWithoutRepository { point } => write!(f, "The point {point} holds no copy of the repository. Try another; `status` says why one is not held."),
            StepWithoutTool { step } => write!(f, "That turn has no step {step} that ran a tool. Choose another."),
            NoSuchPath { path } => write!(f, "{path} is neither in the workspace nor at that point. Give a path relative to the workspace."),
            NotText { path } => write!(f, "{path} is not a text file there, so it has no lines. Name one that is."),
            LinesKeptOut { path } => write!(f, "{path} is excluded or purged, so its lines are not recorded. `status` says which."),
            LinesUnprotected { path } => write!(f, "{path} is not protected there, so its lines are not recorded. `status` says why."),
            FolderNotEmpty { path } => write!(f, "{path} is not empty. Name a new or empty folder."),
            FolderOverlaps { path } => write!(f, "{path} overlaps the workspace. Name a scratch folder elsewhere."),
            NoSuchStore { path } => write!(f, "No workspace with a store is at \"{path}\". `filesnap stores` lists them."),
            NothingToRelink { path } => write!(f, "{path} is not another folder with a store; `status` lists the folders that have one."),
            PurgeOfEverything => write!(f, "Name a file or folder to purge. To drop whole points, use `delete`."),
            PatternUnmatched { pattern } => write!(f, "Nothing was purged: no point holds a match of {pattern}. Check its spelling. To keep such paths out, list the pattern in .filesnapignore."),
            BadPattern { pattern } => write!(f, "\"{pattern}\" is no pattern. Write it as one rule of .filesnapignore."),
            NothingPurged { path } => write!(f, "\"{path}\" is not purged in this workspace. Nothing is."),
            NotPurged { path, known } => write!(f, "\"{path}\" is not purged in this workspace. These are: {}.", known.iter().format(", ")),
            RuleCannotSpell => write!(f, "No rule can spell that path exactly. {OWN_RULE}"),
            RuleOutsideWorkspace => write!(f, "That path is outside the workspace, where a rule matches by name alone. {OWN_RULE}"),
            IgnoreFileIsLink => write!(f, "The ignore file is a link, and nothing is written through one. {OWN_RULE}"),
            BadWorkspace { path, cause } => write!(f, "Cannot use {path} as a workspace: {cause}. Name a directory that exists and can be read."),
            BadIgnoreFile { path, cause } => write!(f, "Cannot use {path}: {cause}. Nothing is captured until it is fixed or removed."),
            UnknownPoint { point } => write!(f, "This workspace has no point \"{point}\". List the points that it has, and check the data directory."),
            PlanGone { plan } => write!(f, "The plan \"{plan}\" is not stored any more, or never was. Preview again."),
            UnknownContent { content } => write!(f, "This workspace's store has no content \"{content}\". Preview again."),
            PointExists { point } => write!(f, "The point id \"{point}\" has been used in this workspace, and ids are never reused. Choose another."),
            NameTaken { name } => write!(f, "A point is already named \"{name}\". Choose another name."),
            NothingToRedo => write!(f, "There is no restore to take back in this session."),
            NothingToRecover => write!(f, "No restore in this workspace is unfinished."),
            ConversationChanged => write!(f, "The conversation changed after the preview, so nothing was written. Preview again."),
            FilesChanged { paths } => write!(f, "{} changed after the preview, so nothing was written. Preview again.", list(paths)),
            OtherProject => write!(f, "This folder now holds another project than that point was captured in, so nothing was written. If the old one has moved, go there. Use --force to overwrite this one; a rescue is taken first."),
            ChangedSinceRestore { paths } => write!(f, "{} changed after the restore or cannot be written now, so nothing was written. Close any program that has it open, or use --force to overwrite what can be; a rescue is taken first.", list(paths)),
            WorkspaceInUse { running } => write!(f, "Still running in this workspace: {}. Wait for it or stop it, then try again.", labels(running)),
            EarlierRestoreUnfinished { .. } => write!(f, "An earlier restore was interrupted. Finish it or roll it back first, with `recover`."),
            SessionHeld { session, process, label } => write!(f, "Session {session} is in use by process {process} ({label}). Wait for it to end, or use that process."),
            LowDisk { free, minimum } => write!(f, "The store's disk has {} free, under the minimum of {}. Free some space or run `gc --all`.", HumanBytes(*free), HumanBytes(*minimum)),
            StoreDamaged { cause } => write!(f, "The store is damaged: {cause}. Run `doctor --repair` to save all that is whole."),
            StoreTooNew { path, found, known } => write!(f, "{path} has store format {found}, and this version reads up to {known}. Upgrade the package."),
            StoreFailed { cause } => write!(f, "The store failed: {cause}. Check the data directory's free space and permissions."),
            Cancelled => write!(f, "Cancelled. Nothing was changed."),

            StoreOpened { path, format, points } => write!(f, "The store in {path} has format {format} and {points} points."),
            AllWhole { points } => write!(f, "All {points} points are whole."),
            WatcherMissed { folders, total } => write!(f, "A walk found changes that the watcher had missed, in {} ({total} in all). Every capture now lists those directories. Steps before that walk may lack the changes.", folders.iter().format(", ")),
            DatabaseDamaged { cause } => write!(f, "The store is damaged: {cause}."),
            ListingDamaged => write!(f, "A saved copy of the workspace's own listing is damaged. A repair mends it if the workspace still has that version."),
            CopyDamaged { path } => write!(f, "A saved copy of {path} is damaged. A repair mends it if the workspace still has that version."),
            MoreDamaged { total } | MoreLost { total } => write!(f, "The same goes for {total} more paths."),
            Repaired { points, path } => write!(f, "The store is sound again, with {points} points. The damaged file stays in {path} until the next gc or purge."),
            PointsLost => write!(f, "Points of these turns were lost, and files cannot be rewound to them."),
            CopyLost { path } => write!(f, "A saved copy of {path} was lost. A rewind to there leaves it as it is, and restores the rest."),
            PurgesLost => write!(f, "The list of purged paths was damaged. Purge them again, or the next capture may store them."),
            RestoresLost => write!(f, "Some restores may no longer be taken back with redo. Their rescues are still targets."),
            AuthorsLost => write!(f, "Some earlier changes may have lost their author, and count as outside changes."),
            ForksLost => write!(f, "Some forks may not show their source's turns until dsh is started again."),

            FileUnusable { path, cause } => write!(f, "Cannot use {path}: {cause}. Check its permissions and the free disk space."),
            NotRecorded { cause } => write!(f, "the files were written, but that could not be recorded; run `recover`. {cause}"),
            RemovalUnfinished { cause } => write!(f, "The removal was made, but its content is not yet cleared from the store's files. Run it again. {cause}"),
            InWorkspace { path, cause } => write!(f, "{path}: {cause}"),
            Several { causes } => write!(f, "{}", causes.iter().format(" ")),
            TurnLost => write!(f, "A point of this turn was lost to damage in the store."),
            CopyUnreadable { path, cause } => write!(f, "the saved copy of {path} cannot be read ({cause})"),
            CannotOpen { path, cause } => write!(f, "{path} cannot be opened ({cause})"),
            CannotReplace { cause } => write!(f, "its file cannot be replaced ({cause}); stop any other dsh that uses it"),
            ObjectCorrupt { id } => write!(f, "object {id} is corrupt"),
            ObjectMissing { id } => write!(f, "object {id} is missing"),
            TablesUnreadable { tables } => write!(f, "some of its tables cannot be read ({})", tables.join(", ")),
            CopiesUnreadable => write!(f, "some saved copies cannot be read"),
            RepairUnfinished => write!(f, "a repair has not finished"),
            TreeUndecodable => write!(f, "a tree cannot be decoded"),
            JournalLost => write!(f, "a restore has lost its journal"),
            StoreEmpty => write!(f, "it is empty"),
            LogInUse => write!(f, "another process kept the log in use"),
            StoreDeleted => write!(f, "it was deleted while it was in use"),
            NotADirectory => write!(f, "it is not a directory"),
            PartOfStore => write!(f, "it is part of the store"),
            IgnoreFileTooLarge => write!(f, "it must be a file of at most 1 MiB"),
            NotUtf8 => write!(f, "it is not UTF-8 text; save it as UTF-8"),
            BadLine { line } => write!(f, "line {line} is not a valid pattern"),
            NotTwoFiles => write!(f, "it is not a file on both sides"),
            TooLargeForHunks { maximum } => write!(f, "it is over {}", HumanBytes(*maximum)),
            HunksDoNotFit => write!(f, "they do not fit its lines"),
            OnlyInCloud => write!(f, "it is only in the cloud, or lies in a folder that is"),
            ReplacedByLink => write!(f, "it has been replaced by a link"),
            DirectoryInTheWay => write!(f, "a link or a file is in the place of its directory"),
            ModeChanged => write!(f, "its mode has changed"),
            SpecialFile => write!(f, "it is a socket, a pipe or a device"),
            BeingWritten => write!(f, "it is being written"),
            DirectoryNotMade => write!(f, "its directory could not be made"),
            ChangedMeanwhile => write!(f, "it changed while the restore ran, and was left as it is"),
            NeedsDeveloperMode => write!(f, "Windows allows symbolic links only in Developer Mode"),
            DatabasePartFailed { cause } => write!(f, "a part of its database failed: {cause}"),
            PartChangedMeanwhile { path } => write!(f, "{path} changed while the restore ran"),
            SameName { path } => write!(f, "{path} stays, and on this volume that is the same name"),
            UntrustedFileSystem => write!(f, "the workspace is on a file system that may change unseen, such as a network mount"),
            NoInotify { cause } => write!(f, "inotify is not available ({cause}); raise fs.inotify.max_user_instances"),
            NoWatchesLeft => write!(f, "no inotify watches are left; raise fs.inotify.max_user_watches"),
            EventsComeLate => write!(f, "this system's change events cannot be shown to be up to date"),
            WorkspaceGone => write!(f, "the folder is gone"),
            WorkspaceTooLarge => write!(f, "the workspace is too large"),
            ShortLived => write!(f, "this process does not stay"),
        }
    }
}

fn list(paths: &[TreePath]) -> String {
    let shown = paths.iter().take(LISTED_PATHS).join(", ");
    match paths.len().saturating_sub(LISTED_PATHS) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

fn labels(running: &[Running]) -> String {
    running.iter().map(|one| format!("{} \"{}\" (process {})", one.kind, one.label, one.process)).join(", ")
}
