//! Which folder and which repository a point was captured in. A path alone does not say.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::hash::Hash;

/// Follows a directory through a rename. An inode alone is soon used again, and a device's number can change at boot.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub inode: u64,
    pub born: Option<i64>,
}

/// What a point records of the project besides its files. A step's point records it only if Git has changed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Project {
    pub folder: Option<Identity>,
    /// Of the `.git` in that folder.
    pub git: Option<Identity>,
    pub copy: Result<RepositoryCopy, NotHeld>,
    /// The repository and the rules that led to `copy`. While they are the same, so is that.
    pub fingerprint: Option<Hash>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RepositoryCopy {
    pub tree: Hash,
    pub bytes: u64,
    /// When reading it began, by the files' clock.
    pub began: i64,
    /// Of the `.git` directory. Store format 2 has neither this nor the next.
    pub mode: Option<u32>,
    /// The same in all copies of one repository, also after it was moved or brought back.
    pub lineage: Option<u64>,
    /// Its branches lead to something that it lacks.
    #[serde(default)]
    pub is_damaged: bool,
}

impl Project {
    pub fn awaits_copy(&self) -> bool {
        matches!(self.copy, Err(NotHeld::NotYet))
    }

    pub fn lineage(&self) -> Option<u64> {
        self.copy.ok()?.lineage.or(Some(self.git?.inode))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum NotHeld {
    /// The budget is 0.
    Off,
    TooLarge,
    /// Git kept repacking it, or a part could not be read.
    Changing,
    /// A part is missing.
    Damaged,
    LowDisk,
    /// A rule excludes it, or a part that it cannot do without.
    Excluded,
    /// A purged path is in its commits.
    Purged,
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
    /// The repository has been deleted, so the held copy may be the only one.
    pub gone: Option<bool>,
}

/// The repository is gone, and this point's copy of it can come back.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct RepositoryOffer {
    pub point: String,
    pub at: i64,
    /// Another is in its place, which would be kept whole in `.git/replaced`.
    #[ts(optional)]
    pub replaces: Option<bool>,
}
