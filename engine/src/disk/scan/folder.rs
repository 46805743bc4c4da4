//! One directory on its way from a listing to a tree.

use std::collections::HashMap;
use std::sync::Arc;

use bstr::BString;

use crate::disk::git::Scope;
use crate::disk::scan::found::Found;
use crate::disk::scan::listing::{Listed, Listing, Verdict};
use crate::disk::scan::totals::Totals;
use crate::disk::scan::watch::Setting;
use crate::model::database;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::{Owner, Reason, SET_ID_BITS, Unprotected};
use crate::model::tree::{Entry, Node, Tree};
use crate::store::sink::Sink;

/// A directory that is to be listed.
pub struct Visit {
    pub path: TreePath,
    pub depth: usize,
    /// The folder and slot that this directory belongs in.
    pub parent: Option<(usize, usize)>,
    pub scope: Arc<Scope>,
    pub inode: u64,
    pub owner: Owner,
    /// The depth of the outermost git-ignored directory among this one and its parents.
    pub ignored_from: Option<usize>,
    /// Look only at named and tracked paths, and leave the rest out for this reason.
    pub only_named: Option<Reason>,
}

impl Visit {
    pub fn setting(&self) -> Setting {
        Setting {
            inode: self.inode,
            rules: self.scope.digest,
            ignored: self.ignored_from.is_some(),
            only_named: self.only_named,
        }
    }
}

pub struct Folder {
    pub path: TreePath,
    pub depth: usize,
    pub parent: Option<(usize, usize)>,
    pub setting: Setting,
    pub scope: Arc<Scope>,
    pub owner: Owner,
    pub ignored_from: Option<usize>,
    /// The folder's entries, sorted by name.
    pub slots: Vec<Slot>,
    /// Why names that have no slot are unknown.
    pub rest: Option<Reason>,
    pub vanished: bool,
    /// The folder's tree from the last scan, if that is still in the store.
    pub stored_tree: Option<Hash>,
    /// Whether the watcher would see every change in the folder and below it.
    pub watched: bool,
    /// Whether the scan trusted the watcher about the folder's files.
    pub followed: bool,
    pub totals: Totals,
    /// Whether the folder has a new hard link to a file. No event tells the directories of the file's other names.
    pub has_new_link: bool,
    /// Files that changed with no event, in a directory that the watcher was following.
    pub unannounced: Vec<TreePath>,
    /// Whether the whole directory is one database.
    pub is_database: bool,
    /// When that database was last written, if the write may have come while the scan read it.
    pub torn_at: Option<i64>,
    pub sealed: Option<Sealed>,
}

pub struct Slot {
    pub name: BString,
    pub verdict: Verdict,
    pub found: Found,
    /// Whether Git's rules ignore the path, and Git does not track it.
    pub git_ignored: bool,
    pub budgeted: bool,
    pub held: bool,
    pub owner: Option<Owner>,
    /// Whether this is another file than the one that the last scan held under this name, if it held one.
    pub is_newcomer: bool,
}

pub struct Sealed {
    pub tree: Hash,
    /// The cache row, if it changed.
    pub listing: Option<Vec<u8>>,
    pub dropped: Vec<Unprotected>,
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
                    // The folder is never reused, so that every scan names the path and tries it again.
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
        Listing {
            complete,
            rules,
            tree: Some(tree),
            entries: self.slots.iter().map(|slot| Listed::of(&slot.name, slot.verdict, &slot.found)).collect(),
        }
        .encode()
    }

    /// Whether nothing in the folder is still to be read, listed, weighed against the budget or checked as a database.
    pub fn is_settled(&self) -> bool {
        let is_open = |found: &Found| matches!(found, Found::Directory(_) | Found::File { content: None, .. });
        !self.slots.iter().any(|slot| slot.budgeted || is_open(&slot.found) || database::main_of(&slot.name).is_some())
    }

    /// Turns the folder's slots, which are most of a scan's memory, into a tree. A folder that was not looked into gets
    /// none.
    pub fn seal(&mut self, cached: &HashMap<TreePath, Vec<u8>>, sink: &Sink) -> Result<()> {
        if self.sealed.is_some() || (self.rest.is_some() && self.slots.is_empty() && self.parent.is_some()) {
            return Ok(());
        }
        let mut dropped = vec![];
        let tree = sink.tree(&self.tree(&mut dropped), self.stored_tree)?;
        let listing = Some(self.listing(tree)).filter(|listing| cached.get(&self.path) != Some(listing));
        if let Some(rest) = self.unprotected_rest().filter(|rest| rest.reason.is_surprising()) {
            dropped.push(rest);
            self.watched = false;
        }
        (self.slots, self.sealed) = (vec![], Some(Sealed { tree, listing, dropped }));
        Ok(())
    }
}
