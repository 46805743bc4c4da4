//! Looks paths up in stored trees, and compares trees.

use std::sync::Arc;

use bstr::BString;

use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::{Owner, Reason, State};
use crate::model::tree::{Difference, Entry, Node, Tree};
use crate::store::Store;
use crate::store::pieces::{piece_for, without_shared};

impl Store {
    /// What is inside a node: nothing in a file, and only unknowns in an unknown.
    pub fn inside(&self, node: &Node) -> Result<Arc<Tree>> {
        match *node {
            Node::Directory { tree, .. } => self.tree(tree),
            Node::Unknown { reason, .. } => Ok(Arc::new(Tree { rest: Some(reason), ..Tree::default() })),
            _ => Ok(Arc::default()),
        }
    }

    pub fn entry(&self, root: Hash, path: &TreePath) -> Result<Entry> {
        let node = Node::Directory { tree: root, mode: 0 };
        let mut entry = Entry { name: BString::default(), node, git_ignored: false };
        for name in path.steps() {
            let (tree, rest) = match entry.node {
                Node::Directory { tree, .. } => piece_for(tree, name, &|tree| self.stored_tree(tree))?,
                ref other => self.inside(other).map(|tree| (tree.clone(), tree.rest))?,
            };
            match tree.find(name) {
                Ok(index) => entry.clone_from(&tree.entries[index]),
                Err(_) => entry.node = Tree { rest, ..Tree::default() }.unlisted(path),
            }
        }
        Ok(entry)
    }

    /// What is inside the directory at this path.
    pub fn listing(&self, root: Hash, directory: &TreePath) -> Result<Arc<Tree>> {
        self.inside(&self.entry(root, directory)?.node)
    }

    pub fn state(&self, root: Hash, path: &TreePath) -> Result<Result<State, Reason>> {
        Ok(self.entry(root, path)?.node.state())
    }

    /// The owner of a path, or `None` if the tree does not hold it. A tree records only owners that differ from their
    /// directory's.
    pub fn owner(&self, root: Hash, root_owner: Owner, path: &TreePath) -> Result<Option<Owner>> {
        let (mut listing, mut owner) = (self.tree(root)?, root_owner);
        for name in path.steps() {
            let Some(node) = listing.node(name).filter(|node| node.state().is_ok()) else { return Ok(None) };
            owner = listing.owner(name).unwrap_or(owner);
            listing = self.inside(node)?;
        }
        Ok(Some(owner))
    }

    /// The paths that differ between two trees, parents first. Equal subtrees are not read.
    pub fn differences(&self, before: Hash, after: Hash) -> Result<Arc<Vec<Difference>>> {
        self.known_differences.get_or_try((before, after), Vec::len, || {
            let mut found = Vec::new();
            if before != after {
                let (old, new) = without_shared(before, after, &|tree| self.stored_tree(tree))?;
                self.compare_trees(&TreePath::default(), &old, &new, &mut found)?;
            }
            Ok(found)
        })
    }

    fn compare_trees(&self, at: &TreePath, old: &Tree, new: &Tree, found: &mut Vec<Difference>) -> Result<()> {
        use itertools::EitherOrBoth::Both;
        for pair in itertools::merge_join_by(&old.entries, &new.entries, |left, right| left.name.cmp(&right.name)) {
            if matches!(pair, Both(left, right) if left.node == right.node) {
                continue;
            }
            let any = pair.reduce(|_, right| right);
            let path = at.join(&any.name);
            let (left, right) = pair.left_and_right();
            let before = left.map_or_else(|| old.unlisted(&path), |entry| entry.node.clone());
            let after = right.map_or_else(|| new.unlisted(&path), |entry| entry.node.clone());
            let has_children = [&before, &after].iter().any(|node| matches!(node, Node::Directory { .. }));
            let children = match (&before, &after) {
                (&Node::Directory { tree: old, .. }, &Node::Directory { tree: new, .. }) => {
                    Some(without_shared(old, new, &|tree| self.stored_tree(tree))?)
                }
                _ if has_children => Some((self.inside(&before)?, self.inside(&after)?)),
                _ => None,
            };
            let differs = if has_children { before.state() != after.state() } else { before != after };
            if differs {
                found.push(Difference { path: path.clone(), before, after, git_ignored: any.git_ignored });
            }
            if let Some((old, new)) = children {
                self.compare_trees(&path, &old, &new, found)?;
            }
        }
        Ok(())
    }
}
