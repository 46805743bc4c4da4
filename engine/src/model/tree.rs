//! The Merkle trees that points are made of: one for each directory.

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::problem::Problem;
use crate::model::state::{LinkTarget, Owner, Reason, State};

/// Trees store the position of each variant, so add new ones at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Node {
    File {
        content: Hash,
        size: u64,
        mode: u32,
    },
    Link {
        target: BString,
    },
    Directory {
        tree: Hash,
        mode: u32,
    },
    Absent,
    /// `stamp` differs when a file that is not held has changed. It is 0 for anything else.
    Unknown {
        reason: Reason,
        stamp: u64,
    },
}

impl Node {
    pub fn unknown(reason: Reason) -> Self {
        Self::Unknown { reason, stamp: 0 }
    }

    /// The state, or the reason why it is not known.
    pub fn state(&self) -> Result<State, Reason> {
        match *self {
            Self::File { content, size, mode } => Ok(State::File { content, size, mode }),
            Self::Link { ref target } => Ok(State::Link(LinkTarget(target.clone()))),
            Self::Directory { mode, .. } => Ok(State::Directory { mode }),
            Self::Absent => Ok(State::Absent),
            Self::Unknown { reason, .. } => Err(reason),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: BString,
    pub node: Node,
    pub git_ignored: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    /// The entries, sorted by name.
    pub entries: Vec<Entry>,
    /// Why names that are not listed are unknown. `None` means that the directory was listed in full, so they are
    /// absent.
    pub rest: Option<Reason>,
    /// The entries whose owner is not the directory's, or that run as their owner, sorted by name. They are encoded after
    /// the tree and only if there are any, so most trees are the same in every format.
    #[serde(skip)]
    pub owners: Vec<(BString, Owner)>,
}

impl Tree {
    pub fn encode(&self) -> Vec<u8> {
        let encoded =
            if self.owners.is_empty() { postcard::to_stdvec(self) } else { postcard::to_stdvec(&(self, &self.owners)) };
        encoded.expect("a tree always encodes")
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::damaged(Problem::TreeUndecodable);
        let (mut tree, mut trailing): (Self, _) = postcard::take_from_bytes(bytes).map_err(|_| damaged())?;
        if !trailing.is_empty() {
            (tree.owners, trailing) = postcard::take_from_bytes(trailing).map_err(|_| damaged())?;
        }
        let sorted = tree.entries.is_sorted_by(|left, right| left.name < right.name);
        let named_safely = tree.entries.iter().all(|entry| is_safe_name(&entry.name));
        if trailing.is_empty() && sorted && named_safely { Ok(tree) } else { Err(damaged()) }
    }

    pub fn find(&self, name: &[u8]) -> Result<usize, usize> {
        self.entries.binary_search_by(|entry| entry.name.as_slice().cmp(name))
    }

    pub fn node(&self, name: &[u8]) -> Option<&Node> {
        self.find(name).ok().map(|index| &self.entries[index].node)
    }

    pub fn owner(&self, name: &[u8]) -> Option<Owner> {
        let index = self.owners.binary_search_by(|(owned, _)| owned.as_slice().cmp(name)).ok()?;
        Some(self.owners[index].1)
    }

    /// What a name that is not listed stands for. An outside path is known only where it is listed.
    pub fn unlisted(&self, path: &TreePath) -> Node {
        let reason = if path.is_outside() { Some(Reason::Unvisited) } else { self.rest };
        reason.map_or(Node::Absent, Node::unknown)
    }
}

pub fn is_safe_name(name: &[u8]) -> bool {
    let is_plain = |part: &[u8]| !matches!(part, b"" | b"." | b"..") && !part.contains(&0);
    if name.contains(&b'/') {
        TreePath::new(name).is_outside() && name.trim_start_with(|c| c == '/').split_str("/").all(is_plain)
    } else {
        is_plain(name)
    }
}

/// A path at which two trees differ. A directory counts only if its kind or mode differs.
pub struct Difference {
    pub path: TreePath,
    pub before: Node,
    pub after: Node,
    pub git_ignored: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Tree {
        let hash = Hash::of(b"");
        let nodes = [
            ("/outside/file", Node::Absent),
            ("directory", Node::Directory { tree: hash, mode: 0o755 }),
            ("file", Node::File { content: hash, size: 300, mode: 0o644 }),
            ("link", Node::Link { target: "../x".into() }),
            ("unknown", Node::Unknown { reason: Reason::TooLarge, stamp: 7 }),
        ];
        let entries = nodes.map(|(name, node)| Entry { name: name.into(), node, git_ignored: true });
        Tree {
            entries: entries.into(),
            rest: Some(Reason::Budget),
            owners: vec![("file".into(), Owner { user: 1, group: 2 })],
        }
    }

    #[test]
    fn names_that_could_lead_elsewhere_do_not_decode() {
        for name in ["", ".", "..", "a/b", "/a/../b", "a\0"] {
            let entries = vec![Entry { name: name.into(), node: Node::Absent, git_ignored: false }];
            assert!(Tree::decode(&Tree { entries, ..Tree::default() }.encode()).is_err(), "{name:?}");
        }
    }

    #[test]
    fn mutated_bytes_decode_to_a_sound_tree_or_to_an_error() {
        let (mut random, valid) = (fastrand::Rng::with_seed(1), sample().encode());
        assert_eq!(Tree::decode(&valid).unwrap(), sample());
        let rounds = if std::env::var_os("FILESNAP_LONG").is_some() { 200_000_000 } else { 50_000 };
        let mut decoded = 0;
        for _ in 0..rounds {
            let mut bytes = valid.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                bytes.splice(at..at + random.usize(..2), std::iter::repeat_n(random.u8(..), random.usize(..10) / 3));
            }
            if let Ok(tree) = Tree::decode(&bytes) {
                assert!(tree.entries.iter().enumerate().all(|(index, entry)| tree.find(&entry.name) == Ok(index)));
                assert_eq!(Tree::decode(&tree.encode()).unwrap(), tree);
                decoded += 1;
            }
        }
        assert!(decoded > 0 && decoded < rounds);
        println!("{rounds} trees, {decoded} of them decoded");
    }
}
