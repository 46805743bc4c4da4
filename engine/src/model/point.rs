//! A finished capture, and where it belongs.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::git::Head;
use crate::model::hash::Hash;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum PointKind {
    /// Before a turn.
    Turn,
    /// Within a turn.
    Step,
    /// After a turn.
    End,
    Named,
    /// Just before a restore.
    Rescue,
    /// After the user saved files between turns. It belongs to no session, and only adds versions to the history of files:
    /// authors, rewinds and "the latest point" are the same with and without it.
    Save,
}

impl PointKind {
    /// An episode is a turn, or the time between one turn or restore and the next.
    pub(crate) fn starts_an_episode(self) -> bool {
        matches!(self, Self::Turn | Self::End | Self::Rescue)
    }
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StartedTurn {
    pub key: String,
    pub session: String,
    /// The id of that session's latest point.
    pub latest_point: String,
}

/// As little of a point as tells whether the interval that it starts is of interest.
pub struct BarePoint {
    pub seq: i64,
    pub kind: PointKind,
    pub tree: Hash,
    /// Git's stash as it is stored, unless it is empty.
    pub stashes: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum StepPhase {
    Before,
    After,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Place {
    pub session: String,
    pub kind: PointKind,
    pub turn: Option<String>,
    pub step: Option<u32>,
    pub phase: Option<StepPhase>,
    pub name: Option<String>,
}

impl Point {
    pub fn is_save(&self) -> bool {
        self.place.kind == PointKind::Save
    }
}

impl Place {
    /// In no turn, and with no name.
    pub fn new(session: &str, kind: PointKind) -> Self {
        Self { session: session.into(), kind, turn: None, step: None, phase: None, name: None }
    }
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct Point {
    /// Never reused in its workspace.
    pub id: String,
    #[serde(flatten)]
    pub place: Place,
    pub at: i64,
    /// How many paths are left out that the user would not expect to be.
    pub unprotected: u64,
    /// The workspace was too large for full coverage.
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
    pub(crate) head: Head,
    /// The commits in Git's stash.
    #[serde(skip)]
    pub(crate) stashes: Vec<String>,
    /// The tree of its copy of the repository.
    #[serde(skip)]
    pub(crate) repository: Option<Hash>,
    #[serde(skip)]
    pub(crate) bytes: u64,
}
