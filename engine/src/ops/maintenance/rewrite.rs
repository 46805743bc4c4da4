//! Makes paths unknown in stored trees. They are never just left out, since a restore would take them for absent.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::Reason;
use crate::model::tree::{Entry, Node, Tree};
use crate::store::Store;
use crate::store::pieces::{Split, StoredTree, join};
use crate::store::sink::Sink;

pub enum Fate {
    Keep,
    /// Decide on each entry, if it is a directory.
    LookInside,
    Replace(Node),
}

pub struct Rewrite<'a, Decide> {
    store: &'a Store,
    sink: &'a Sink<'a>,
    decide: Decide,
    done: HashMap<(Hash, TreePath), Hash>,
    /// The rewritten trees and pieces, which the store cannot give until the sink is finished.
    made: HashMap<Hash, StoredTree>,
}

impl<'a, Decide: Fn(&TreePath, &Node) -> Fate> Rewrite<'a, Decide> {
    pub fn new(store: &'a Store, sink: &'a Sink<'a>, decide: Decide) -> Self {
        Self { store, sink, decide, done: HashMap::new(), made: HashMap::new() }
    }

    pub fn root(&mut self, tree: Hash) -> Result<Hash> {
        self.tree(tree, TreePath::default())
    }

    /// A wide tree is rewritten piece by piece, since its versions share nearly all of them.
    fn tree(&mut self, hash: Hash, at: TreePath) -> Result<Hash> {
        if let Some(&done) = self.done.get(&(hash, at.clone())) {
            return Ok(done);
        }
        let (rewritten, made) = match self.store.tree_on_disk(hash)? {
            StoredTree::Whole(tree) => self.entries(Arc::unwrap_or_clone(tree), &at)?,
            StoredTree::Split(split) => self.pieces(split, &at)?,
        };
        self.made.insert(rewritten, made);
        self.done.insert((hash, at), rewritten);
        Ok(rewritten)
    }

    fn entries(&mut self, mut tree: Tree, at: &TreePath) -> Result<(Hash, StoredTree)> {
        for Entry { name, node, .. } in &mut tree.entries {
            let path = at.join(name);
            match ((self.decide)(&path, node), node) {
                (Fate::Replace(unknown), node) => *node = unknown,
                (Fate::LookInside, Node::Directory { tree, .. }) => *tree = self.tree(*tree, path)?,
                _ => {}
            }
        }
        Ok((self.sink.tree(&tree, None)?, StoredTree::Whole(tree.into())))
    }

    /// A damaged piece is left out, and the names that the tree then does not list are unknown.
    fn pieces(&mut self, old: Split, at: &TreePath) -> Result<(Hash, StoredTree)> {
        let mut split = Split { pieces: vec![], rest: old.rest };
        for piece in old.pieces {
            match self.tree(piece, at.clone()) {
                Err(Error::StoreDamaged { .. }) if self.store.tree_on_disk(piece).is_err() => {
                    split.rest = split.rest.or(Some(Reason::Unreadable));
                }
                piece => split.pieces.push(piece?),
            }
        }
        let tree =
            Arc::unwrap_or_clone(join(StoredTree::Split(split.clone()), &|piece| Ok(self.made[&piece].clone()))?);
        if split.pieces.len() < 2 || tree.rest.is_some_and(|rest| rest == Reason::Unreadable) {
            return Ok((self.sink.tree(&tree, None)?, StoredTree::Whole(tree.into())));
        }
        Ok((self.sink.split_tree(&tree, &split)?, StoredTree::Split(split)))
    }
}
