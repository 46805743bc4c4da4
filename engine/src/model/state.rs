//! What can be at a path, and why that may be unknown.

use bstr::BString;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::model::hash::Hash;
use crate::model::path::{TreePath, from_wire, to_wire};

/// What is known to be at a path. An unknown path has no `State`, so it can never take part in a plan.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum State {
    Absent,
    File {
        /// Equal hashes mean equal bytes.
        content: Hash,
        size: u64,
        mode: u32,
    },
    Link(LinkTarget),
    /// A directory, whatever is in it.
    Directory {
        mode: u32,
    },
}

impl State {
    pub fn is_absent(&self) -> bool {
        *self == Self::Absent
    }

    pub fn is_directory(&self) -> bool {
        matches!(self, Self::Directory { .. })
    }

    /// A file or a link, which are what Git holds and what can move.
    pub(crate) fn is_blob(&self) -> bool {
        matches!(self, Self::File { .. } | Self::Link(_))
    }

    pub(crate) fn directory_mode(&self) -> Option<u32> {
        if let Self::Directory { mode } = *self { Some(mode) } else { None }
    }

    /// The bytes of a file. Anything else has none.
    pub(crate) fn size(&self) -> u64 {
        if let Self::File { size, .. } = *self { size } else { 0 }
    }

    pub fn content(&self) -> Option<Hash> {
        match self {
            Self::File { content, .. } => Some(*content),
            _ => None,
        }
    }
}

/// Whether a change only makes or removes a directory, which lists leave out when they show something inside it.
pub(crate) fn is_bare_directory(before: &State, after: &State) -> bool {
    matches!((before, after), (State::Absent, State::Directory { .. }) | (State::Directory { .. }, State::Absent))
}

/// The exact bytes of what a symbolic link points to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(into = "WireTarget", try_from = "WireTarget")]
#[ts(as = "WireTarget")]
pub struct LinkTarget(pub BString);

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
struct WireTarget {
    target: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    target_bytes: Option<String>,
}

impl From<LinkTarget> for WireTarget {
    fn from(link: LinkTarget) -> Self {
        let (target, target_bytes) = to_wire(&link.0);
        Self { target, target_bytes }
    }
}

impl TryFrom<WireTarget> for LinkTarget {
    type Error = base64::DecodeError;

    fn try_from(wire: WireTarget) -> Result<Self, Self::Error> {
        from_wire(wire.target, wire.target_bytes).map(Self)
    }
}

/// Why a point does not hold a path. Trees store the position of each variant, so add new ones at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    TooLarge,
    Unreadable,
    /// It did not hold still while it was read.
    Changing,
    /// It is git-ignored, and past the budget that such files share.
    Budget,
    /// The workspace is too large for full coverage.
    Reduced,
    Dependency,
    /// `.filesnapignore` excludes it.
    Excluded,
    Purged,
    /// It is a socket, a pipe or a device.
    Special,
    /// It is the store, or the caller's own data.
    OwnData,
    VersionControl,
    /// It is outside the workspace, and had not been declared.
    Unvisited,
    /// Only in plans: something that stays is in the way.
    Blocked,
}

impl Reason {
    /// Whether the user would expect the path to be protected.
    pub fn is_surprising(self) -> bool {
        self <= Self::Reduced
    }

    /// Whether a scan that is told to look at the path will hold it.
    pub(crate) fn yields_to_a_look(self) -> bool {
        matches!(self, Self::Budget | Self::Reduced | Self::Dependency | Self::Unvisited)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Unprotected {
    #[serde(flatten)]
    pub path: TreePath,
    #[ts(type = "Exclude<Reason, 'blocked'>")]
    pub reason: Reason,
}

/// A user and a group, by number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    pub user: u32,
    pub group: u32,
}

/// The bits that make a program run as its owner or its group.
pub const SET_ID_BITS: u32 = 0o6000;
