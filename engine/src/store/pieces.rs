//! Stores the tree of a wide directory in pieces, so that a change to one entry adds one piece.
//!
//! Each piece is a tree of its own, holding a run of the entries, and a wide piece is split again. None is a delta of
//! another, so a damaged piece costs its own entries and no more.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::state::Reason;
use crate::model::tree::{Entry, Tree};

/// A tree with more entries than this is split.
const WHOLE_UP_TO_ENTRIES: usize = 48;
/// On average one name in `2^BITS_PER_RANK` ends a piece, and the same share of those ends a piece of pieces.
const BITS_PER_RANK: u32 = 4;

#[derive(Clone)]
pub enum StoredTree {
    Whole(Arc<Tree>),
    Split(Split),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Split {
    /// The pieces, in the order of their entries.
    pub pieces: Vec<Hash>,
    pub rest: Option<Reason>,
}

impl Split {
    /// The list is stored under the hash of the whole tree, which cannot check it, so it ends in a checksum of its own.
    pub fn encode(&self, tree: Hash) -> Vec<u8> {
        let mut bytes = postcard::to_stdvec(self).expect("a list of pieces always encodes");
        bytes.extend(tree.then(&bytes).bytes());
        bytes
    }

    pub fn decode(tree: Hash, bytes: &[u8]) -> Option<Self> {
        let (list, checksum) = bytes.split_last_chunk()?;
        postcard::from_bytes(list).ok().filter(|_| tree.then(list).bytes() == checksum)
    }
}

impl StoredTree {
    pub fn pieces(&self) -> &[Hash] {
        if let Self::Split(split) = self { &split.pieces } else { &[] }
    }

    /// The entries that this object holds itself, without those in its pieces.
    pub fn own_entries(&self) -> &[Entry] {
        if let Self::Whole(tree) = self { &tree.entries } else { &[] }
    }
}

/// Splits a tree, or returns `None` if it stays whole. Only names decide where the cuts are, so an edit moves no cut.
pub fn split(tree: &Tree) -> Option<Vec<Tree>> {
    let (_last, others) = tree.entries.split_last().filter(|_| tree.entries.len() > WHOLE_UP_TO_ENTRIES)?;
    let ranks: Vec<_> =
        others.iter().map(|entry| Hash::of(&entry.name).prefix().trailing_zeros() / BITS_PER_RANK).collect();
    let highest = ranks.iter().max().filter(|&&rank| rank > 0)?;
    let mut pieces = vec![Tree::default()];
    for (index, entry) in tree.entries.iter().enumerate() {
        let piece = pieces.last_mut()?;
        piece.entries.push(entry.clone());
        piece.owners.extend(tree.owner(&entry.name).map(|owner| (entry.name.clone(), owner)));
        if ranks.get(index) == Some(highest) {
            pieces.push(Tree::default());
        }
    }
    Some(pieces)
}

/// Reads one stored tree, whole or split.
pub trait Load: Fn(Hash) -> Result<StoredTree> {}
impl<Function: Fn(Hash) -> Result<StoredTree>> Load for Function {}

pub fn join(stored: StoredTree, load: &impl Load) -> Result<Arc<Tree>> {
    match stored {
        StoredTree::Whole(tree) => Ok(tree),
        StoredTree::Split(Split { pieces, rest }) => join_pieces(&pieces, rest, load),
    }
}

fn join_pieces(pieces: &[Hash], rest: Option<Reason>, load: &impl Load) -> Result<Arc<Tree>> {
    let mut joined = Tree { rest, ..Tree::default() };
    for &piece in pieces {
        let piece = Arc::unwrap_or_clone(join(load(piece)?, load)?);
        joined.entries.extend(piece.entries);
        joined.owners.extend(piece.owners);
        joined.rest = joined.rest.or(piece.rest);
    }
    Ok(Arc::new(joined))
}

/// The one piece in which a name would be, and why the whole tree's unlisted names are unknown.
pub fn piece_for(tree: Hash, name: &[u8], load: &impl Load) -> Result<(Arc<Tree>, Option<Reason>)> {
    let Split { pieces, rest } = match load(tree)? {
        StoredTree::Whole(tree) => return Ok((tree.clone(), tree.rest)),
        StoredTree::Split(split) => split,
    };
    let mut candidates = &pieces[..];
    while let [_, _, ..] = candidates {
        let (earlier, later) = candidates.split_at(candidates.len() / 2);
        candidates = if starts_after(later[0], name, load)? { earlier } else { later };
    }
    let piece = candidates.first().map(|&piece| piece_for(piece, name, load)).transpose()?;
    Ok((piece.map_or_else(Arc::default, |(piece, _)| piece), rest))
}

fn starts_after(piece: Hash, name: &[u8], load: &impl Load) -> Result<bool> {
    let stored = load(piece)?;
    match stored.pieces().first() {
        Some(&first) => starts_after(first, name, load),
        None => Ok(stored.own_entries().first().is_some_and(|entry| entry.name.as_slice() > name)),
    }
}

/// Loads two trees without the pieces that both share. Those pieces are not read.
pub fn without_shared(old: Hash, new: Hash, load: &impl Load) -> Result<(Arc<Tree>, Arc<Tree>)> {
    let (old_rest, new_rest) = match (load(old)?, load(new)?) {
        (StoredTree::Split(old), StoredTree::Split(new)) => (old.rest, new.rest),
        (old, new) => return Ok((join(old, load)?, join(new, load)?)),
    };
    let (mut old, mut new) = (vec![old], vec![new]);
    while open_splits(&mut old, load)? | open_splits(&mut new, load)? {
        let shared = &HashSet::<Hash>::from_iter(old.iter().copied()) & &HashSet::from_iter(new.iter().copied());
        old.retain(|piece| !shared.contains(piece));
        new.retain(|piece| !shared.contains(piece));
    }
    Ok((join_pieces(&old, old_rest, load)?, join_pieces(&new, new_rest, load)?))
}

/// Replaces each split tree in the list by its pieces, and says whether there was one.
fn open_splits(trees: &mut Vec<Hash>, load: &impl Load) -> Result<bool> {
    let mut any_split = false;
    for tree in std::mem::take(trees) {
        match load(tree)? {
            StoredTree::Whole(_) => trees.push(tree),
            StoredTree::Split(split) => {
                trees.extend(split.pieces);
                any_split = true;
            }
        }
    }
    Ok(any_split)
}
