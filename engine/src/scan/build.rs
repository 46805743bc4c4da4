//! Builds the trees of listed folders from the bottom up, and the cache rows that go with them.

use std::collections::{HashMap, HashSet};

use super::budget::Totals;
use super::list::{Folder, Slot};
use super::listing::{Listed, Listing};
use super::read::Found;
use super::walk::Walked;
use super::watch::Subtree;
use crate::store::Sink;
use crate::tree::{Entry, Node, Tree};
use crate::{Hash, Reason, Result, TreePath, Unprotected};

pub struct Built {
    pub tree: Hash,
    pub totals: Totals,
    pub dropped: Vec<Unprotected>,
    /// The cache rows that changed. `None` removes one.
    pub listings: Vec<(TreePath, Option<Vec<u8>>)>,
    pub subtrees: Vec<(TreePath, Subtree)>,
}

impl Folder {
    pub fn unprotected_rest(&self) -> Option<Unprotected> {
        let path = if self.path.is_root() { ".".into() } else { self.path.clone() };
        self.rest.map(|reason| Unprotected { path, reason })
    }

    fn tree(&mut self, dropped: &mut Vec<Unprotected>) -> Tree {
        let mut entries = Vec::with_capacity(self.slots.len());
        for Slot { name, found, git_ignored, .. } in &self.slots {
            let node = found.node();
            match node {
                Node::File { size, .. } => {
                    (self.totals.files, self.totals.bytes) = (self.totals.files + 1, self.totals.bytes + size)
                }
                Node::Unknown { reason, .. } if reason.is_surprising() => {
                    dropped.push(Unprotected { path: self.path.join(name), reason });
                    // Never reused, so that every scan names the path and tries it again.
                    self.watched = false;
                }
                Node::Absent if self.rest.is_none() && !name.contains(&b'/') => continue,
                _ => {}
            }
            entries.push(Entry { name: name.clone(), node, git_ignored: *git_ignored });
        }
        Tree { entries, rest: self.rest }
    }

    fn listing(&self, tree: Hash) -> Vec<u8> {
        let entries = self.slots.iter().map(|slot| {
            let (held, file) = match slot.found {
                Found::File { stat, content, racy } => (true, content.filter(|_| !racy).map(|hash| (stat.stamp, hash))),
                _ => (false, None),
            };
            Listed { name: &slot.name, verdict: slot.verdict, held, file }
        });
        let (complete, rules) = (self.rest.is_none(), self.scope.digest);
        Listing { complete, rules, tree: Some(tree), entries: entries.collect() }.encode()
    }
}

pub fn build(walked: Walked, cached: &HashMap<TreePath, Vec<u8>>, sink: &Sink) -> Result<Built> {
    let Walked { mut folders, reused, over_budget, .. } = walked;
    let (mut dropped, mut listings, mut subtrees) = (vec![], vec![], vec![]);
    if !reused {
        let listed: HashSet<_> = folders.iter().map(|folder| &folder.path).collect();
        listings.extend(cached.keys().filter(|path| !listed.contains(path)).map(|path| (path.clone(), None)));
    }
    loop {
        let mut folder = folders.pop().expect("the root is the last folder");
        let skipped = folder.rest.filter(|_| folder.slots.is_empty() && folder.parent.is_some());
        let mut hash = None;
        if skipped.is_none() {
            let encoded = folder.tree(&mut dropped).encode();
            let tree = *hash.insert(Hash::of_tree(&encoded));
            if folder.stored_tree != hash {
                sink.tree(tree, &encoded)?;
            }
            let listing = folder.listing(tree);
            if cached.get(&folder.path) != Some(&listing) {
                listings.push((folder.path.clone(), Some(listing)));
            }
            if let Some(rest) = folder.unprotected_rest().filter(|rest| rest.reason.is_surprising()) {
                dropped.push(rest);
                folder.watched = false;
            }
            let watched = folder.watched && !(over_budget && folder.totals.budgeted_entries > 0);
            subtrees.push((folder.path, Subtree { watched, setting: folder.setting, tree, totals: folder.totals }));
        }
        let Some((parent, slot)) = folder.parent else {
            dropped.sort_by(|left: &Unprotected, right| left.path.cmp(&right.path));
            return Ok(Built {
                tree: hash.expect("the root is never skipped"),
                totals: folder.totals,
                dropped,
                listings,
                subtrees,
            });
        };
        let parent = &mut folders[parent];
        parent.totals += folder.totals;
        parent.watched &= folder.watched;
        let found = &mut parent.slots[slot].found;
        *found = Found::Node(match (hash, &*found) {
            (Some(tree), Found::Directory(stat)) => Node::Directory { tree, mode: stat.mode },
            _ if folder.vanished => Node::Absent,
            _ => Node::unknown(skipped.unwrap_or(Reason::Unvisited)),
        });
    }
}
