//! The requests and answers of the host plugin's private calls. `shared/wire.ts` is generated from these.
//!
//! No request flattens another type, since a field that nothing reads could then go unnoticed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::history::blame::Blame;
use crate::history::drift::Drift;
use crate::history::find::Match;
use crate::history::timeline::{Timeline, TimelineUpdate};
use crate::history::trace::TracedVersion;
use crate::model::author::Activity;
use crate::model::change::Comparison;
use crate::model::error::{Error, Result};
use crate::model::git::LooseEnd;
use crate::model::path::TreePath;
use crate::model::plan::{Apply, Plan, PlanRequest, Resolution, Selection};
use crate::model::point::{Point, PointKind, StartedTurn, StepPhase};
use crate::model::problem::Problem;
use crate::model::restore::Report;
use crate::model::session::{Lineage, NumberedSession, Running};
use crate::ops::checkout::{CheckedOut, FolderPoint, Variation};
use crate::ops::choices::{Carried, Flags, Picked, Tick};
use crate::ops::declare::Declaration;
use crate::ops::engine::relink::Relinked;
use crate::ops::export::{ExportedPatches, ExportedPoint, Patch, TitledTurn, TurnDiff};
use crate::ops::lost_work::LostWork;
use crate::ops::maintenance::doctor::Health;
use crate::ops::maintenance::exclude::Lifted;
use crate::ops::maintenance::removal::Removal;
use crate::ops::maintenance::status::Status;
use crate::ops::reading::Pulse;
use crate::ops::replan::Replanned;
use crate::ops::restore::prepare::Prepared;
use crate::ops::screening::Screened;
use crate::ops::targets::{Meaning, TurnLog};
use crate::ops::whereabouts::Whereabouts;

/// Declares `Call` and `Answer` from one list of `Name request -> answer`.
macro_rules! calls {
    ($($(#[$doc:meta])* $name:ident $request:tt -> $answer:ty,)+) => {
        #[derive(Deserialize, TS)]
        #[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
        #[ts(optional_fields)]
        pub enum Call {
            $($(#[$doc])* $name $request,)+
        }

        /// The value of the call with the same name.
        #[derive(Serialize, TS)]
        #[serde(tag = "call", content = "value", rename_all = "camelCase")]
        pub enum Answer {
            $($name($answer),)+
        }
    };
}

calls! {
    Capture {
        session: String,
        kind: PointKind,
        turn: Option<String>,
        step: Option<u32>,
        phase: Option<StepPhase>,
        name: Option<String>,
        /// A fresh one if left out. Give a turn's point the turn's key.
        id: Option<String>,
        parent: Option<String>,
        /// The activities that end at this point.
        closes: Option<Vec<i64>>,
        /// Distrust the watcher.
        walk: Option<bool>,
        /// Also records the point before this step, which has only read. `closes` then end there.
        before: Option<u32>,
    } -> Point,
    /// Copies the repository for a point whose capture found it changed. Other calls go on meanwhile.
    HoldRepository {
        point: String,
    } -> (),
    /// Records why a turn has no point, and removes the point if its capture won the race with a cancel.
    Fail {
        session: String,
        turn: String,
        message: Problem,
    } -> (),
    /// Opens an activity at the latest point. One that no capture closes makes changes unknown until the next turn.
    Begin(Activity) -> i64,
    /// Records a path's pre-image. The answer is `None` for a path that is never stored.
    Declare(Declaration) -> Option<i64>,
    /// After the tool: records what it wrote, and withdraws a declaration whose path did not change.
    Settle {
        declarations: Vec<i64>,
    } -> (),
    /// Adds to what the store knows of forks. It never takes anything away.
    Register {
        sessions: Vec<Lineage>,
    } -> (),
    /// Tells the store dsh's numbers for turns, so that the command line knows them too.
    Number {
        sessions: Vec<NumberedSession>,
    } -> (),
    /// The workspace's current headless conversation.
    Current {
        set: Option<String>,
    } -> Option<String>,
    Timeline {
        session: String,
        parent: Option<String>,
        /// The cursor of an earlier answer that had all turns.
        after: Option<String>,
        /// The keys of the only turns that are needed.
        turns: Option<Vec<String>>,
    } -> TimelineUpdate,
    /// The timeline without `turns` and `changed`, which are slow to work out.
    Outline {
        session: String,
        parent: Option<String>,
        /// Every session of the store, and not only the related ones.
        whole_workspace: Option<bool>,
    } -> Timeline,
    LatestTurns {
        limit: usize,
    } -> Vec<StartedTurn>,
    LostWork {
        session: String,
        turns: Vec<String>,
    } -> Vec<LostWork>,
    Revision {} -> String,
    /// The call stays open until the revision, or what is running, has changed.
    Watch {} -> Pulse,
    /// The call stays open and captures the user's saves, until the folder has gone out of use.
    FollowSaves {
        /// How often it looks for changes, and so how long they must have settled.
        tick_ms: u64,
    } -> u64,
    Compare {
        session: String,
        paths: Option<Vec<TreePath>>,
        from: Option<String>,
        to: Option<String>,
    } -> Comparison,
    Content {
        content: String,
        offset: Option<u64>,
        length: Option<u64>,
    } -> ContentPage,
    FileHistory {
        path: String,
        path_bytes: Option<String>,
    } -> Vec<TracedVersion>,
    /// The change that wrote each line, at the point `at` or else now.
    Blame {
        session: String,
        path: String,
        path_bytes: Option<String>,
        at: Option<String>,
        /// The point at which the file had this path. It is followed wherever it has moved since.
        since: Option<String>,
    } -> Blame,
    Find {
        text: String,
        limit: usize,
    } -> Vec<Match>,
    /// Every point of the folder, saves too, oldest first.
    Points {} -> Vec<FolderPoint>,
    /// Makes a scratch folder equal to a point. It is empty or missing at first; afterwards pass the last `token` as `after`.
    Checkout {
        /// The workspace now, if left out.
        point: Option<String>,
        to: PathBuf,
        after: Option<String>,
        variation: Option<Variation>,
        /// Replaces the folder's packages, which an install has changed, with the workspace's.
        renews_packages: Option<bool>,
    } -> CheckedOut,
    Export {
        point: String,
        to: PathBuf,
    } -> ExportedPoint,
    Patch {
        session: String,
        from: Option<String>,
        to: Option<String>,
        paths: Option<Vec<TreePath>>,
        /// `paths` are those of a list on show. The user did not name them, so git-ignored ones stay out.
        is_list: Option<bool>,
    } -> Patch,
    /// What the agent did in a turn, for a prompt.
    TurnDiff {
        session: String,
        turn: String,
        /// The files that get their room before the others.
        first: Vec<TreePath>,
        max_bytes: usize,
    } -> TurnDiff,
    Quotable {
        paths: Vec<TreePath>,
    } -> Vec<TreePath>,
    /// Judges lines that a prompt is to quote. They were printed after the point `since`.
    Screen {
        since: Option<String>,
        lines: Vec<String>,
    } -> Vec<Screened>,
    ExportPatches {
        session: String,
        turns: Vec<TitledTurn>,
        others: Option<Vec<TitledTurn>>,
        to: PathBuf,
    } -> ExportedPatches,
    Drift {
        session: String,
        parent: Option<String>,
        /// The latest turn that the conversation sees.
        last_turn: Option<String>,
    } -> Drift,
    Resolve {
        session: String,
        log: TurnLog,
        target: String,
    } -> Meaning,
    Plan(PlanRequest) -> Plan,
    /// Carries the choices that were made in the plan `from` over to the plan `to`.
    Carry {
        from: String,
        to: String,
        selection: Selection,
        resolutions: Vec<Resolution>,
        /// As the last answer gave them.
        unplaced: Vec<Tick>,
    } -> Carried,
    Pick(Flags) -> Picked,
    /// Those of a restore's loose ends that still hold, with their remedies for the project as it is now.
    LooseEnds {
        restore: String,
    } -> Vec<LooseEnd>,
    StoredPlan {
        plan: String,
    } -> Plan,
    /// The same request again, after running work was stopped.
    Replan {
        plan: String,
        selection: Option<Selection>,
        resolutions: Option<Vec<Resolution>>,
    } -> Replanned,
    /// Holds. Waits for other restores, holds the workspace, checks the plan and journals the request.
    Prepare(Apply) -> Prepared,
    /// While `prepare` holds: captures the rescue, writes and records. A refusal abandons the restore.
    Write {
        restore: String,
    } -> Report,
    /// While `prepare` holds: gives up a restore that has written nothing, as when the fork failed.
    Abandon {
        restore: String,
    } -> (),
    /// Holds.
    Lease {
        lease: LeaseKind,
        /// What is running, for a `running` lease.
        #[ts(optional, type = "Running['kind']")]
        kind: Option<String>,
        session: String,
        label: String,
        process: u32,
    } -> (),
    /// Writes the copy of the repository that a point holds into an empty or missing folder.
    ExportRepository {
        point: String,
        to: PathBuf,
    } -> Exported,
    /// Takes over the history of the folder that the workspace was moved from.
    Relink {
        from: PathBuf,
    } -> Relinked,
    Whereabouts {
        /// The point that a restore would go to.
        target: Option<String>,
    } -> Whereabouts,
    Running {} -> Vec<Running>,
    Status {
        session: Option<String>,
        /// With more points than this, the answer has `lacksShares`.
        max_points: Option<usize>,
    } -> Status,
    Doctor {
        verify: Option<bool>,
        repair: Option<bool>,
    } -> Health,
    Gc {
        /// Also remove the older half of the turns.
        older_half: Option<bool>,
        /// In every workspace.
        all: Option<bool>,
        dry_run: Option<bool>,
    } -> Removal,
    /// `register` every fork first, here and before `evict`.
    Delete {
        session: String,
        /// Those that go with it.
        others: Option<Vec<String>>,
        dry_run: Option<bool>,
    } -> Removal,
    DeleteStore {
        /// The name of its directory, or its workspace's path.
        store: String,
        dry_run: Option<bool>,
    } -> Removal,
    Evict {} -> Removal,
    /// Answers true only once in a store's life.
    HasPassed {
        bytes: u64,
    } -> bool,
    Exclude {
        path: String,
        path_bytes: Option<String>,
    } -> (),
    Lift {
        path: String,
        path_bytes: Option<String>,
    } -> Lifted,
    Purge {
        path: String,
        path_bytes: Option<String>,
        dry_run: Option<bool>,
    } -> Removal,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum LeaseKind {
    /// Waits for any restore that overlaps the workspace, and then refuses restores of paths in it.
    Running,
    /// Exclusive across processes.
    Session,
}

#[derive(Serialize, TS)]
pub struct Exported {
    /// Absolute.
    pub path: String,
}

#[derive(Serialize, TS)]
pub struct ContentPage {
    pub base64: String,
    /// Of the whole file.
    pub size: u64,
}

impl Call {
    /// Refuses a field that it does not know, at any depth: a misspelt `keepMine` would overwrite the user's files.
    pub fn parse(name: &str, request: &Value) -> Result<Self> {
        let malformed = |cause: String| Error::CallMalformed { call: name.into(), cause };
        let mut unknown = None;
        let call = serde_ignored::deserialize(Value::from_iter([(name, request.clone())]), |field| {
            unknown = Some(field.to_string())
        });
        match unknown {
            Some(field) => Err(malformed(format!("it has no field `{field}`"))),
            None => call.map_err(|error| malformed(error.to_string())),
        }
    }
}
