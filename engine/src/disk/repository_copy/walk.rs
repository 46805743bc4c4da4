//! Finds the objects that a copy needs and does not have yet.
//!
//! What a branch or a tag leads to is taken as it is, since leaving a file out would change every commit after it. The
//! index, the stash and what only a log remembers are taken without the excluded files.

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use gix_hash::ObjectId;
use gix_index::entry::Mode;
use gix_object::tree::{Entry, EntryRef};
use gix_object::{CommitRefIter, Kind, TagRefIter, TreeRefIter, WriteTo};
use itertools::Itertools;

use crate::disk::exclusions::Exclusions;
use crate::disk::repository_copy::objects::Objects;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::model::state::Reason;

/// The names that each directory has had.
pub type Names = HashMap<TreePath, HashSet<Vec<u8>>>;

#[derive(Default)]
pub struct Findings {
    /// The objects to copy, each with whether the history needs it.
    pub wanted: HashMap<ObjectId, bool>,
    /// The trees and commits that stand in for those with excluded files.
    pub made: HashMap<ObjectId, (Kind, Vec<u8>)>,
    pub stand_ins: HashMap<ObjectId, ObjectId>,
    /// For each wanted blob in an index, the work file that may equal it, and its size.
    pub work_files: HashMap<ObjectId, (TreePath, u64)>,
    pub lacks_history: bool,
    pub has_purged_history: bool,
}

pub struct Walk<'a> {
    pub objects: &'a Objects,
    pub exclusions: &'a Exclusions,
    pub control: &'a Control,
    /// Where in the workspace the repository's work tree starts.
    pub top: TreePath,
    /// The objects that the copy has already, each with all that it leads to.
    pub held: &'a HashSet<ObjectId>,
    /// The commits of a shallow clone whose parents it does not have.
    pub shallow: HashSet<ObjectId>,
    pub names: &'a mut Names,
    pub found: Findings,
}

impl Walk<'_> {
    pub fn has(&self, id: &ObjectId) -> bool {
        self.held.contains(id) || self.found.wanted.contains_key(id) || self.found.made.contains_key(id)
    }

    fn want(&mut self, id: ObjectId, is_history: bool) {
        if !self.has(&id) {
            self.found.wanted.insert(id, is_history);
        }
    }

    fn read(&self, id: &ObjectId) -> Option<(Kind, Vec<u8>)> {
        self.found.made.get(id).cloned().or_else(|| self.objects.read(id))
    }

    /// A commit's tree and parents.
    fn links(&self, id: &ObjectId, commit: &[u8]) -> Option<(ObjectId, Vec<ObjectId>)> {
        let tokens = || CommitRefIter::from_bytes(commit, self.objects.hash);
        let parents = tokens().parent_ids().filter(|_| !self.shallow.contains(id));
        Some((tokens().tree_id().ok()?, parents.collect()))
    }

    fn tree_of(&self, commit: &ObjectId) -> Option<ObjectId> {
        Some(self.links(commit, &self.read(commit)?.1)?.0)
    }

    fn entries(&self, tree: Option<ObjectId>) -> Option<Vec<Entry>> {
        let (_, bytes) = self.read(&tree?)?;
        TreeRefIter::from_bytes(&bytes, self.objects.hash).map(|entry| entry.ok().map(Entry::from)).collect()
    }

    fn note(&mut self, path: &TreePath) {
        self.names.entry(path.parent()).or_default().insert(path.name().into());
    }

    fn is_excluded(&self, path: &TreePath, is_directory: bool) -> bool {
        self.exclusions.of(path, is_directory).is_some_and(|reason| reason != Reason::VersionControl)
    }

    pub fn add_history(&mut self, mut waiting: Vec<ObjectId>) -> Result<()> {
        while let Some(id) = waiting.pop() {
            self.control.check()?;
            if self.has(&id) {
                continue;
            }
            match self.read(&id) {
                Some((Kind::Commit, bytes)) => {
                    let Some((tree, parents)) = self.links(&id, &bytes) else { continue };
                    waiting.extend(parents);
                    if !self.has(&tree) {
                        self.add_tree(tree, &self.top.clone());
                    }
                }
                Some((Kind::Tag, bytes)) => {
                    waiting.extend(TagRefIter::from_bytes(&bytes, self.objects.hash).target_id())
                }
                Some((Kind::Tree, _)) => self.add_tree(id, &self.top.clone()),
                Some((Kind::Blob, _)) => {}
                _ => self.found.lacks_history = true,
            }
            self.want(id, true);
        }
        Ok(())
    }

    fn add_tree(&mut self, id: ObjectId, directory: &TreePath) {
        let Some((_, bytes)) = self.read(&id) else {
            self.found.lacks_history |= !self.has(&id);
            return;
        };
        self.want(id, true);
        let mut names = self.names.remove(directory).unwrap_or_default();
        for EntryRef { mode, filename, oid } in TreeRefIter::from_bytes(&bytes, self.objects.hash).map_while(Result::ok)
        {
            let is_new_name = !names.contains(filename.as_bytes()) && names.insert(filename.to_vec());
            if is_new_name
                && self.exclusions.of_entry(&directory.join(filename), mode.is_tree()) == Some(Reason::Purged)
            {
                self.found.has_purged_history = true;
            }
            if mode.is_blob_or_symlink() {
                self.want(oid.into(), true);
            } else if mode.is_tree() && (is_new_name || !self.has(&oid.into())) {
                self.add_tree(oid.into(), &directory.join(filename));
            }
        }
        self.names.insert(directory.clone(), names);
    }

    /// Adds a commit or tree that is not in the history. A missing one is passed over, as Git passes over it in a log.
    pub fn add_aside(&mut self, tip: ObjectId) -> Result<()> {
        let (mut waiting, mut opened) = (vec![tip], HashSet::default());
        while let Some(id) = waiting.pop() {
            self.control.check()?;
            if self.has(&id) || self.found.stand_ins.contains_key(&id) {
                continue;
            }
            let kept = match self.read(&id) {
                Some((Kind::Commit, bytes)) => {
                    let Some((tree, parents)) = self.links(&id, &bytes) else { continue };
                    if opened.insert(id) {
                        waiting.extend([id].iter().chain(&parents));
                        continue;
                    }
                    self.sieve_commit(id, bytes, tree, &parents)
                }
                Some((Kind::Tree, _)) => self.sieve_tree(id, None, &self.top.clone()),
                _ => id,
            };
            if kept != id {
                self.found.stand_ins.insert(id, kept);
            }
        }
        Ok(())
    }

    fn sieve_commit(&mut self, id: ObjectId, bytes: Vec<u8>, tree: ObjectId, parents: &[ObjectId]) -> ObjectId {
        let mut links = parents.iter().map(|&parent| (parent, self.found.stand_in(parent))).collect_vec();
        let base = links.first().and_then(|(_, parent)| self.tree_of(parent));
        links.push((tree, self.sieve_tree(tree, base, &self.top.clone())));
        let relinked =
            links.iter().fold(bytes, |bytes, (old, new)| bytes.replacen(old.to_string(), new.to_string(), 1));
        self.keep(id, Kind::Commit, links.iter().any(|(old, new)| old != new).then_some(relinked))
    }

    /// Rewrites a tree so that each excluded path is as in `base`. Applying the stash then neither changes nor deletes
    /// it.
    fn sieve_tree(&mut self, id: ObjectId, base: Option<ObjectId>, directory: &TreePath) -> ObjectId {
        let Some(entries) = self.entries(Some(id).filter(|id| !self.has(id))) else { return id };
        let (base, mut kept) = (self.entries(base).unwrap_or_default(), Vec::new());
        for entry in &entries {
            let (path, is_tree) = (directory.join(&entry.filename), entry.mode.is_tree());
            let in_base = || base.iter().find(|was| was.filename == entry.filename && was.mode.is_tree() == is_tree);
            if entry.mode.is_commit() || self.has(&entry.oid) {
                kept.push(entry.clone());
            } else if self.is_excluded(&path, is_tree) {
                kept.extend(in_base().cloned());
            } else {
                self.note(&path);
                let oid =
                    if is_tree { self.sieve_tree(entry.oid, in_base().map(|was| was.oid), &path) } else { entry.oid };
                self.want(oid, false);
                kept.push(Entry { oid, ..entry.clone() });
            }
        }
        let changed = (kept != entries).then(|| {
            let mut bytes = Vec::new();
            let _ = gix_object::Tree { entries: kept }.write_to(&mut bytes);
            bytes
        });
        self.keep(id, Kind::Tree, changed)
    }

    /// Returns the id of the object, or of what it was changed to.
    fn keep(&mut self, id: ObjectId, kind: Kind, changed: Option<Vec<u8>>) -> ObjectId {
        let Some(bytes) = changed else {
            self.want(id, false);
            return id;
        };
        let Ok(stand_in) = gix_object::compute_hash(self.objects.hash, kind, &bytes) else { return id };
        if !self.has(&stand_in) {
            self.found.made.insert(stand_in, (kind, bytes));
        }
        stand_in
    }

    /// Call this once all that is wanted is known.
    pub fn find_work_files(&mut self, index: &gix_index::File) {
        for entry in index.entries().iter().filter(|entry| self.found.wanted.contains_key(&entry.id)) {
            self.found.work_files.insert(entry.id, (self.top.join(entry.path(index)), entry.stat.size.into()));
        }
    }

    /// Adds an index, with each excluded path put back as in `head`. Returns whether the index was changed.
    pub fn add_index(&mut self, index: &mut gix_index::File, head: Option<ObjectId>) -> bool {
        let (tree, mut is_changed) = (head.and_then(|head| self.tree_of(&head)), false);
        index.remove_entries(|_, name, entry| {
            if entry.mode == Mode::COMMIT || self.has(&entry.id) {
                return false;
            }
            let path = self.top.join(name);
            if !self.is_excluded(&path, false) {
                path.ancestors().chain([path.clone()]).for_each(|path| self.note(&path));
                self.want(entry.id, false);
                return false;
            }
            is_changed = true;
            let child = |tree, name| Some(self.entries(tree)?.iter().find(|entry| entry.filename == name)?.oid);
            let committed = name.split_str("/").fold(tree, child);
            (entry.id, entry.stat) = (committed.unwrap_or(entry.id), Default::default());
            committed.is_none()
        });
        let mut cached_trees = Vec::from_iter(index.tree());
        while let Some(cached) = cached_trees.pop() {
            is_changed |= cached.num_entries.is_some() && !self.has(&cached.id);
            cached_trees.extend(&cached.children);
        }
        if is_changed {
            index.remove_tree();
        }
        is_changed
    }
}

impl Findings {
    pub fn stand_in(&self, id: ObjectId) -> ObjectId {
        self.stand_ins.get(&id).copied().unwrap_or(id)
    }
}
