//! Compares Git's index with HEAD.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use gix_hash::ObjectId;
use gix_index::entry::{Flags, Mode, Stage};
use gix_index::extension::Tree as CachedTree;
use gix_object::{CommitRef, TreeRefIter};

use crate::disk::git::Layout;
use crate::disk::repository_copy::objects::Objects;
use crate::model::git::{Staged, Staging};
use crate::model::hash::Hash;

/// Every point records what is staged, so this bounds the cost of a point.
const MAX_ENTRIES: usize = 1000;

/// `is_private` is asked about names in the repository.
pub fn read_staged(layout: &Layout, commit: Option<&str>, is_private: impl Fn(&[u8]) -> bool) -> Staged {
    let Some(mut all) = differences(layout, commit) else {
        return Staged { overflow: Some(Hash::of(b"unreadable")), ..Staged::default() };
    };
    for (name, staging) in &mut all {
        if !name.is_utf8() || is_private(name) {
            *staging = Staging::Opaque;
        }
    }
    Staged {
        count: all.len(),
        overflow: (all.len() > MAX_ENTRIES).then(|| Hash::of(format!("{all:?}").as_bytes())),
        entries: all.into_iter().take(MAX_ENTRIES).map(|(name, staging)| (name.to_string(), staging)).collect(),
    }
}

fn differences(layout: &Layout, commit: Option<&str>) -> Option<BTreeMap<BString, Staging>> {
    let Some(index) = layout.index() else {
        return (commit.is_none() && !layout.own.join("index").exists()).then(BTreeMap::new);
    };
    let (objects, is_committed) = (Objects::of(&layout.common), vec![false; index.entries().len()]);
    let mut comparison = Comparison { index, objects: &objects, is_committed, found: BTreeMap::new() };
    if let Some(commit) = commit {
        let (_, bytes) = objects.read(&ObjectId::from_hex(commit.as_bytes()).ok()?)?;
        comparison.visit(CommitRef::from_bytes(&bytes, objects.hash).ok()?.tree(), b"", index.tree())?;
    }
    let Comparison { is_committed, mut found, .. } = comparison;
    for (entry, _) in index.entries().iter().zip(is_committed).filter(|(_, is_committed)| !is_committed) {
        let staging = if entry.stage() != Stage::Unconflicted {
            Staging::Conflicted
        } else if entry.flags.contains(Flags::INTENT_TO_ADD) {
            Staging::Intended
        } else if entry.mode.is_sparse() {
            Staging::Opaque
        } else {
            Staging::Entry { mode: entry.mode.bits(), id: entry.id.to_string() }
        };
        found.insert(entry.path(index).into(), staging);
    }
    Some(found)
}

struct Comparison<'a> {
    index: &'a gix_index::File,
    objects: &'a Objects,
    /// For each entry of the index, whether HEAD has the same.
    is_committed: Vec<bool>,
    found: BTreeMap<BString, Staging>,
}

impl Comparison<'_> {
    /// `directory` is empty or ends with a slash. Git remembers the trees that its index amounts to, and those that
    /// equal HEAD's are not read.
    fn visit(&mut self, tree: ObjectId, directory: &[u8], cached: Option<&CachedTree>) -> Option<()> {
        let (index, entries) = (self.index, self.index.entries());
        let from = |name: &[u8]| entries.partition_point(|entry| entry.path(index).as_bytes() < name);
        let first = from(directory);
        let is_collapsed = entries.get(first).is_some_and(|entry| entry.path(index) == directory && entry.id == tree);
        if is_collapsed || cached.is_some_and(|cached| cached.num_entries.is_some() && cached.id == tree) {
            let count = entries[first..].partition_point(|entry| entry.path(index).starts_with(directory));
            self.is_committed[first..first + count].fill(true);
            return Some(());
        }
        let (_, bytes) = self.objects.read(&tree)?;
        for committed in TreeRefIter::from_bytes(&bytes, self.objects.hash) {
            let committed = committed.ok()?;
            let name = [directory, committed.filename.as_bytes()].concat();
            if committed.mode.is_tree() {
                let mut children = cached.into_iter().flat_map(|cached| &cached.children);
                let child = children.find(|child| child.name.as_slice() == committed.filename.as_bytes());
                self.visit(committed.oid.to_owned(), &[name.as_slice(), b"/"].concat(), child)?;
                continue;
            }
            let position = from(&name);
            match entries.get(position).filter(|entry| entry.path(index).as_bytes() == name) {
                Some(entry) => {
                    self.is_committed[position] = entry.id == committed.oid
                        && entry.mode == Mode::from(committed.mode)
                        && entry.stage() == Stage::Unconflicted;
                }
                None => drop(self.found.insert(name.into(), Staging::Removed)),
            }
        }
        Some(())
    }
}
