//! Which folder and which repository a point was captured in. A path alone does not say.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::hash::Hash;

pub const MAX_REPOSITORY_BYTES: u64 = 512 << 20;

/// Follows a directory through a rename. An inode alone is soon used again, and a device's number can change at boot.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub inode: u64,
    pub born: Option<i64>,
}

/// What a point that starts or ends a turn records of the project besides its files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Project {
    pub folder: Option<Identity>,
    /// Of the `.git` in that folder.
    pub git: Option<Identity>,
    pub copy: Result<RepositoryCopy, NotHeld>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RepositoryCopy {
    pub tree: Hash,
    pub bytes: u64,
    /// When reading it began, by the files' clock.
    pub began: i64,
}

/// Why a point has no copy of the repository.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum NotHeld {
    /// The budget is 0.
    Off,
    TooLarge,
    /// Git kept repacking it, or a part is missing or could not be read.
    Changing,
    /// It is not the workspace's own `.git` directory: the workspace is a linked work tree, or lies below the top.
    Elsewhere,
    NotYet,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct RepositoryStatus {
    pub held: bool,
    /// The size of the copy before compression.
    pub bytes: u64,
    pub limit: u64,
    pub reason: Option<NotHeld>,
}

/// The repository is gone, and this point's copy of it can come back.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct RepositoryOffer {
    pub point: String,
    pub at: i64,
}
