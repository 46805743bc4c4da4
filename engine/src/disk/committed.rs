//! Asks the repositories on disk what they can give back. Git itself is never run.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use bstr::ByteSlice;
use gix_hash::ObjectId;
use gix_object::{CommitRef, TreeRefIter};

use crate::disk::git::{Layout, enclosing_top};
use crate::disk::repository_copy::objects::Objects;
use crate::history::losses::Git;
use crate::model::path::TreePath;
use crate::store::memo::Memo;

/// How far back HEAD's log is searched.
const RECENT_HEADS: usize = 100;
/// About the size of a tree's entry, which is what a `Memo` counts.
const ENTRY_BYTES: usize = 32;

type Object = (gix_object::Kind, Vec<u8>);

/// The repositories in and around a workspace. Each is opened when it is first asked.
pub struct Committed<'a> {
    root: &'a Path,
    opened: RefCell<HashMap<PathBuf, Rc<Repository>>>,
}

struct Repository {
    layout: Layout,
    objects: Objects,
    /// Each search of HEAD's log reads the same commits and trees.
    known: Memo<ObjectId, Option<Object>>,
}

impl<'a> Committed<'a> {
    pub fn around(root: &'a Path) -> Self {
        Self { root, opened: RefCell::default() }
    }

    /// The file as the index has it.
    pub fn staged(&self, path: &TreePath) -> Option<Vec<u8>> {
        let (repository, name) = self.find(path)?;
        let index = repository.layout.index()?;
        Some(repository.read(index.entry_by_path(name.bytes().as_bstr())?.id)?.1)
    }

    /// Whether the commit can be read, and has nothing at the path.
    pub fn lacks(&self, path: &TreePath, commit: &str) -> bool {
        self.find(path).is_some_and(|(repository, name)| {
            let found = ObjectId::from_hex(commit.as_bytes()).ok().and_then(|id| repository.commit(id));
            found.is_some_and(|(tree, _)| repository.entry(tree, &name).is_none())
        })
    }

    /// The path's repository, and its name there.
    fn find(&self, path: &TreePath) -> Option<(Rc<Repository>, TreePath)> {
        let on_disk = path.under(self.root);
        let top = enclosing_top(on_disk.parent()?)?;
        let open = || {
            let layout = Layout::of(top);
            Rc::new(Repository { objects: Objects::of(&layout.common), layout, known: Memo::default() })
        };
        Some((self.opened.borrow_mut().entry(top.into()).or_insert_with(open).clone(), TreePath::locate(top, &on_disk)))
    }
}

impl Git for Committed<'_> {
    fn is_around(&self, path: &TreePath) -> bool {
        self.find(path).is_some()
    }

    fn has(&self, path: &TreePath, bytes: &[u8], commits: &[&str]) -> bool {
        let Some((repository, name)) = self.find(path) else { return false };
        let has = |bytes: &[u8]| {
            let id = gix_object::compute_hash(repository.objects.hash, gix_object::Kind::Blob, bytes);
            id.is_ok_and(|id| repository.leads_to(id, &name, commits))
        };
        has(bytes) || (bytes.contains_str("\r\n") && has(&bytes.replace("\r\n", "\n"))) || repository.has_in_lfs(bytes)
    }

    fn committed(&self, path: &TreePath, commit: &str) -> Option<Vec<u8>> {
        let (repository, name) = self.find(path)?;
        let (tree, _) = repository.commit(ObjectId::from_hex(commit.as_bytes()).ok()?)?;
        Some(repository.read(repository.entry(tree, &name)?).filter(|(kind, _)| kind.is_blob())?.1)
    }
}

impl Repository {
    /// A loose object may be left over from a dropped stash or a reset index, so something has to name it.
    fn leads_to(&self, blob: ObjectId, name: &TreePath, commits: &[&str]) -> bool {
        if !self.objects.has(&blob) {
            return false;
        }
        let is_staged =
            || self.layout.index().is_some_and(|index| index.entries().iter().any(|entry| entry.id == blob));
        let is_in_tree = |tree| self.entry(tree, name) == Some(blob);
        // A stash keeps the index and the untracked files in its parents.
        let is_in_commit = |hex: &[u8]| {
            ObjectId::from_hex(hex).ok().and_then(|id| self.commit(id)).is_some_and(|(tree, parents)| {
                is_in_tree(tree)
                    || parents.into_iter().filter_map(|id| self.commit(id)).any(|(tree, _)| is_in_tree(tree))
            })
        };
        let was_at_head = || {
            let log = fs::read(self.layout.own.join("logs/HEAD")).unwrap_or_default();
            log.lines().rev().take(RECENT_HEADS).filter_map(|line| line.split_str(" ").nth(1)).any(is_in_commit)
        };
        self.objects.pack_of(&blob).is_some()
            || commits.iter().any(|commit| is_in_commit(commit.as_bytes()))
            || is_staged()
            || was_at_head()
    }

    fn has_in_lfs(&self, bytes: &[u8]) -> bool {
        let objects = self.layout.common.join("lfs/objects");
        if !objects.is_dir() {
            return false;
        }
        let mut hasher = gix_hash::hasher(gix_hash::Kind::Sha256);
        hasher.update(bytes);
        let name = hasher.try_finalize().map(|id| id.to_string());
        name.is_ok_and(|name| objects.join(&name[..2]).join(&name[2..4]).join(&name).exists())
    }

    fn read(&self, id: ObjectId) -> Option<Object> {
        let length = |object: &Option<Object>| object.as_ref().map_or(0, |(_, bytes)| bytes.len() / ENTRY_BYTES);
        let read = || Ok(self.objects.has(&id).then(|| self.objects.read(&id)).flatten());
        Arc::unwrap_or_clone(self.known.get_or_try(id, length, read).ok()?)
    }

    /// A commit's tree and parents.
    fn commit(&self, id: ObjectId) -> Option<(ObjectId, Vec<ObjectId>)> {
        let (_, bytes) = self.read(id)?;
        let commit = CommitRef::from_bytes(&bytes, self.objects.hash).ok()?;
        Some((commit.tree(), commit.parents().collect()))
    }

    fn entry(&self, tree: ObjectId, name: &TreePath) -> Option<ObjectId> {
        name.steps().into_iter().try_fold(tree, |tree, step| {
            let (_, bytes) = self.read(tree).filter(|(kind, _)| kind.is_tree())?;
            let mut entries = TreeRefIter::from_bytes(&bytes, self.objects.hash).map_while(Result::ok);
            entries.find(|entry| entry.filename == step).map(|entry| entry.oid.to_owned())
        })
    }
}
