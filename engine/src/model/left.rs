//! The paths that a plan leaves as they are, and why.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::path::TreePath;
use crate::model::state::Reason;

/// What a reason alone does not say.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// Another program has it open. `by` is that program.
    Open,
    /// It is part of a database, and the part `by` stays.
    Database,
    /// It is a nested repository that was cloned or moved since the point. At its old place, `by` is the new one.
    Repository,
    /// It is half of a move, and the half `by` stays.
    Move,
    /// It was moved in from a place that the point did not hold.
    OnlyCopy,
    /// It is gone, and the point does not hold it or a rule keeps it out.
    Vanished,
}

/// A path that differs, or may, and that stays as it is.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Left {
    #[serde(flatten)]
    pub path: TreePath,
    pub reason: Reason,
    pub cause: Option<Cause>,
    pub by: Option<String>,
}

impl Left {
    pub fn new(path: TreePath, reason: Reason) -> Self {
        Self { path, reason, cause: None, by: None }
    }

    pub fn blocked(path: TreePath, cause: Cause, by: Option<String>) -> Self {
        Self { path, reason: Reason::Blocked, cause: Some(cause), by }
    }
}
