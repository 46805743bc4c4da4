//! Builds the trees of listed folders from the bottom up, and the cache rows that go with them.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use crate::disk::scan::budget::Totals;
use crate::disk::scan::list::{Folder, Slot};
use crate::disk::scan::listing::{Listed, Listing};
use crate::disk::scan::read::Found;
use crate::disk::scan::walk::Walked;
use crate::disk::scan::watch::Subtree;
use crate::model::database;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::{Reason, SET_ID_BITS, Unprotected};
use crate::model::tree::{Entry, Node, Tree};
use crate::store::sink::Sink;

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
        let (mut entries, mut owners) = (Vec::with_capacity(self.slots.len()), Vec::new());
        for Slot { name, found, git_ignored, owner, .. } in &self.slots {
            let node = found.node();
            let runs_as_owner = matches!(node, Node::File { mode, .. } if mode & SET_ID_BITS != 0);
            let is_held = !matches!(node, Node::Absent | Node::Unknown { .. });
            if let Some(owner) = owner.filter(|&owner| is_held && (runs_as_owner || owner != self.owner)) {
                owners.push((name.clone(), owner));
            }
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
        Tree { entries, rest: self.rest, owners }
    }

    fn listing(&self, tree: Hash) -> Vec<u8> {
        let (complete, rules) = (self.rest.is_none(), self.scope.digest);
        Listing { complete, rules, tree: Some(tree), entries: self.slots.iter().map(Listed::of).collect() }.encode()
    }

    /// Whether nothing in it is still to be read, listed, weighed against the budget or checked as a database.
    pub fn is_settled(&self) -> bool {
        let is_open = |found: &Found| matches!(found, Found::Directory(_) | Found::File { content: None, .. });
        !self.slots.iter().any(|slot| slot.budgeted || is_open(&slot.found) || database::main_of(&slot.name).is_some())
    }

    /// Turns its slots, which are most of a scan's memory, into a tree. One that was not looked into gets none.
    pub fn seal(&mut self, cached: &HashMap<TreePath, Vec<u8>>, sink: &Sink) -> Result<()> {
        if self.sealed.is_some() || (self.rest.is_some() && self.slots.is_empty() && self.parent.is_some()) {
            return Ok(());
        }
        let mut dropped = vec![];
        let encoded = self.tree(&mut dropped).encode();
        let tree = Hash::of_tree(&encoded);
        if self.stored_tree != Some(tree) {
            sink.tree(tree, &encoded)?;
        }
        let listing = Some(self.listing(tree)).filter(|listing| cached.get(&self.path) != Some(listing));
        if let Some(rest) = self.unprotected_rest().filter(|rest| rest.reason.is_surprising()) {
            dropped.push(rest);
            self.watched = false;
        }
        (self.slots, self.sealed) = (vec![], Some(Sealed { tree, listing, dropped }));
        Ok(())
    }
}

pub struct Sealed {
    tree: Hash,
    /// The cache row, if it changed.
    listing: Option<Vec<u8>>,
    dropped: Vec<Unprotected>,
}

pub fn build(walked: Walked, cached: &HashMap<TreePath, Vec<u8>>, sink: &Sink) -> Result<Built> {
    let Walked { mut folders, reused, over_budget, .. } = walked;
    let (mut dropped, mut listings, mut subtrees) = (vec![], vec![], vec![]);
    if !reused {
        let listed: HashSet<_> = folders.iter().map(|folder| &folder.path).collect();
        listings.extend(cached.keys().filter(|path| !listed.contains(path)).map(|path| (path.clone(), None)));
    }
    // The walk lists by depth, so the folders come in long runs of which none is another's parent.
    let runs = folders.iter().map(|folder| folder.depth).dedup_with_count().map(|(length, _)| length).collect_vec();
    for length in runs.into_iter().rev() {
        let mut run = folders.split_off(folders.len() - length);
        run.par_iter_mut().with_min_len(2).try_for_each(|folder| folder.seal(cached, sink))?;
        for mut folder in run {
            if folder.is_torn {
                dropped.push(Unprotected { path: folder.path.clone(), reason: Reason::Changing });
                (folder.rest, folder.watched) = (Some(Reason::Changing), false);
            }
            let hash = folder.sealed.as_ref().map(|sealed| sealed.tree).filter(|_| !folder.is_torn);
            if let Some(Sealed { tree, listing, dropped: own }) = folder.sealed {
                dropped.extend(own);
                listings.extend(listing.map(|listing| (folder.path.clone(), Some(listing))));
                let watched = folder.watched && !(over_budget && folder.totals.budgeted_entries > 0);
                subtrees.push((folder.path, Subtree { watched, setting: folder.setting, tree, totals: folder.totals }));
            }
            let Some((parent, slot)) = folder.parent else {
                dropped.sort_by(|left, right| left.path.cmp(&right.path));
                let tree = hash.expect("the root is never skipped");
                return Ok(Built { tree, totals: folder.totals, dropped, listings, subtrees });
            };
            let parent = &mut folders[parent];
            parent.totals += folder.totals;
            parent.watched &= folder.watched;
            let found = &mut parent.slots[slot].found;
            *found = Found::Node(match (hash, &*found) {
                (Some(tree), Found::Directory(stat)) => Node::Directory { tree, mode: stat.mode },
                _ if folder.vanished => Node::Absent,
                _ => Node::unknown(folder.rest.unwrap_or(Reason::Unvisited)),
            });
        }
    }
    unreachable!("the root is the first folder")
}
