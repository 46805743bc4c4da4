//! A finished capture, and where it belongs.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::history::timeline::Turn;
use crate::model::hash::Hash;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PointKind {
    Turn,
    Step,
    End,
    Named,
    Rescue,
}

/// Whether a step's point comes before or after its tools.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepPhase {
    Before,
    After,
}

/// Where a point belongs.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    pub session: String,
    pub kind: PointKind,
    pub turn: Option<String>,
    pub step: Option<u32>,
    pub phase: Option<StepPhase>,
    pub name: Option<String>,
}

impl Place {
    pub fn new(session: &str, kind: PointKind) -> Self {
        Self { session: session.into(), kind, turn: None, step: None, phase: None, name: None }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Point {
    pub id: String,
    #[serde(flatten)]
    pub place: Place,
    /// Milliseconds since the epoch.
    pub at: i64,
    /// How many paths are left out that the user would not expect to be.
    pub unprotected: u64,
    pub reduced: bool,
    /// The hash of the root tree. Equal trees mean equal workspaces.
    #[serde(skip)]
    pub tree: Hash,
    /// Counts up by one across the workspace, so a gap shows that points were removed.
    #[serde(skip)]
    pub(crate) seq: i64,
    #[serde(skip)]
    pub(crate) patterns: Option<Hash>,
    #[serde(skip)]
    pub(crate) head: Option<String>,
    #[serde(skip)]
    pub(crate) bytes: u64,
}
