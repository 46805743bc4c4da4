//! Makes paths unknown in stored trees. They are never just left out, since a restore would take them for absent.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::tree::{Entry, Node};
use crate::store::Store;
use crate::store::pieces::join_what_is_whole;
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
}

impl<'a, Decide: Fn(&TreePath, &Node) -> Fate> Rewrite<'a, Decide> {
    pub fn new(store: &'a Store, sink: &'a Sink<'a>, decide: Decide) -> Self {
        Self { store, sink, decide, done: HashMap::new() }
    }

    pub fn root(&mut self, tree: Hash) -> Result<Hash> {
        self.tree(tree, TreePath::default())
    }

    fn tree(&mut self, hash: Hash, at: TreePath) -> Result<Hash> {
        if let Some(&done) = self.done.get(&(hash, at.clone())) {
            return Ok(done);
        }
        let load = |tree| self.store.tree_on_disk(tree);
        let mut tree = Arc::unwrap_or_clone(join_what_is_whole(load(hash)?, &load)?);
        for Entry { name, node, .. } in &mut tree.entries {
            let path = at.join(name);
            match ((self.decide)(&path, node), node) {
                (Fate::Replace(unknown), node) => *node = unknown,
                (Fate::LookInside, Node::Directory { tree, .. }) => *tree = self.tree(*tree, path)?,
                _ => {}
            }
        }
        let rewritten = self.sink.tree(&tree, None)?;
        self.done.insert((hash, at), rewritten);
        Ok(rewritten)
    }
}
