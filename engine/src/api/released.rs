//! The results of the library, in the shape that was released. A program may build or take apart any of these, so they
//! cannot gain a field. The engine's own results say more, and the JSON lines show that.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::model::error::{Error, Result};
use crate::model::path::TreePath;
use crate::model::plan::PlannedFile;
use crate::model::restore::{FailedPath, KeptPath, PlanKind, Restore, RestoreState};
use crate::model::session::Running;
use crate::model::state::Unprotected;
use crate::model::{plan, restore};
use crate::ops::leases::Lease;
use crate::ops::maintenance::removal;
use crate::ops::restore::prepare;

/// Exactly what a restore would do.
#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// The same request on the same files gives the same id, until a restore comes between.
    pub id: String,
    /// Which planner made it.
    pub kind: PlanKind,
    /// The session that asked for it.
    pub session: String,
    /// The point that the files go to.
    pub target: Option<String>,
    /// Sorted by path. A [`Selection`](crate::Selection) counts into this list.
    pub files: Vec<PlannedFile>,
    /// The first 1,000 of the paths that differ, or may, and stay as they are.
    pub left: Vec<Unprotected>,
    /// How many of those there are in all.
    pub left_count: usize,
    /// Git's HEAD is not where it was at the target.
    pub head_moved: bool,
    /// One side has reduced coverage, so changes may be missing.
    pub reduced: bool,
    /// The caller's own description, as the request gave it.
    pub subject: Option<Value>,
    /// The restore that a redo, finish or roll-back is about.
    #[serde(skip_deserializing)]
    pub restore: Option<Restore>,
    /// What would refuse this plan right now.
    #[serde(skip_deserializing)]
    pub running: Vec<Running>,
}

impl From<plan::Plan> for Plan {
    fn from(plan: plan::Plan) -> Self {
        Self {
            id: plan.id,
            kind: plan.kind,
            session: plan.session,
            target: plan.target,
            files: plan.files,
            left: plan.left.into_iter().map(Into::into).collect(),
            left_count: plan.left_count,
            head_moved: plan.head_moved,
            reduced: plan.reduced,
            subject: plan.subject,
            restore: plan.restore,
            running: plan.running,
        }
    }
}

/// A journalled restore. Until this is dropped, no other restore and no new work starts in the workspace.
#[derive(Serialize)]
pub struct Prepared {
    /// Its `id` goes to `apply` or `abandon`.
    pub restore: Restore,
    /// The first request's result, if this one is a repeat. Nothing is then to be applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<Report>,
    #[serde(skip)]
    _leases: Vec<Lease>,
}

impl From<prepare::Prepared> for Prepared {
    fn from(prepared: prepare::Prepared) -> Self {
        Self { restore: prepared.restore, report: prepared.report.map(Into::into), _leases: prepared.leases }
    }
}

/// What a restore did, path by path.
#[derive(Debug, Serialize)]
pub struct Report {
    /// Its stored record.
    pub restore: Restore,
    /// `Complete` or `Partial`.
    pub outcome: RestoreState,
    /// Made or replaced.
    pub written: Vec<TreePath>,
    /// Removed. The rescue holds them.
    pub deleted: Vec<TreePath>,
    /// Planned, and not done.
    pub failed: Vec<FailedPath>,
    /// Outside changes, and changes by an unknown author, that were overwritten. The rescue holds them.
    pub replaced: Vec<TreePath>,
    /// Kept files and conflicts that stayed as they were.
    pub kept: Vec<KeptPath>,
    /// Paths that differ, or may, and that could not be planned.
    pub left: Vec<Unprotected>,
    /// The same request had already been carried out, and this is its result.
    pub repeated: bool,
}

impl From<restore::Report> for Report {
    fn from(report: restore::Report) -> Self {
        Self {
            restore: report.restore,
            outcome: report.outcome,
            written: report.written,
            deleted: report.deleted,
            failed: report.failed,
            replaced: report.replaced,
            kept: report.kept,
            left: report.left.into_iter().map(Into::into).collect(),
            repeated: report.repeated,
        }
    }
}

/// What a clean-up, deletion or purge removed or, in a dry run, would remove.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Removal {
    /// The space that it gives back.
    pub bytes: u64,
    /// Points removed or, for a purge, points that held the path.
    pub points: usize,
    /// How many of them are rescues.
    pub rescues: usize,
    /// The names of those that have one.
    pub named: Vec<String>,
    /// The session's points that stay because a fork uses them.
    pub kept_points: usize,
    /// Other paths whose content equals a purged one's, and so is still stored.
    pub same_content: Vec<TreePath>,
}

impl removal::Removal {
    /// The released result has no way to say "partly done", so that is an error which says so.
    pub(super) fn released(self) -> Result<Removal> {
        let Self { bytes, points, rescues, named, kept_points, same_content, unfinished, .. } = self;
        match unfinished {
            Some(cause) => Err(Error::Store(cause)),
            None => Ok(Removal { bytes, points, rescues, named, kept_points, same_content }),
        }
    }
}
