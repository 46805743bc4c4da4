//! Changes as Git would commit them: each in its own repository, with line endings converted and large files in LFS.

use std::collections::{BTreeMap, HashMap};

use bstr::ByteSlice;

use crate::disk::attributes::{Attributes, Conversion, Endings, looks_binary};
use crate::disk::committed::Committed;
use crate::disk::git::read_text;
use crate::history::losses::Git;
use crate::model::change::FileChange;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::model::state::{Reason, State};
use crate::ops::gate::Gate;
use crate::ops::loose_ends::git::top_on_disk;
use crate::ops::workspace::Workspace;

const POINTER_START: &str = "version https://git-lfs.github.com/spec/v1\n";

/// Converts the commits of one series, in order.
pub struct Blobs<'a> {
    workspace: &'a Workspace,
    /// The point that the series applies to.
    base: &'a Point,
    committed: Committed<'a>,
    attributes: HashMap<TreePath, Attributes>,
    /// What Git holds of each path after the commits so far.
    held: HashMap<TreePath, State>,
    /// The content behind each new LFS pointer, by its repository and its id there.
    pub large_files: BTreeMap<(TreePath, String), Hash>,
}

impl<'a> Blobs<'a> {
    pub fn new(workspace: &'a Workspace, base: &'a Point) -> Self {
        Self {
            workspace,
            base,
            committed: Committed::around(&workspace.root),
            attributes: HashMap::new(),
            held: HashMap::new(),
            large_files: BTreeMap::new(),
        }
    }

    /// Splits a commit that ends at this point by the folders of the repositories. Paths then start at their tops.
    pub fn commit(
        &mut self,
        gate: &mut Gate,
        changes: &[FileChange],
        point: &Point,
    ) -> Result<BTreeMap<TreePath, Vec<FileChange>>> {
        let mut commits = BTreeMap::<_, Vec<_>>::new();
        for FileChange { path, before, after, .. } in changes {
            let (repository, name) = self.place_of(path, point)?;
            let place = (&repository, &name);
            let old = match self.held.get(path) {
                Some(held) => held.clone(),
                None => self.as_at_base(gate, place, path, before)?,
            };
            let (new, large_file) = self.as_added(gate, place, (before, &old), after, point)?;
            self.large_files.extend(large_file.map(|id| (repository.clone(), id)).zip(after.content()));
            self.held.insert(path.clone(), new.clone());
            let change = FileChange::new(name, old, new);
            if change.shows_in_git() {
                commits.entry(repository).or_default().push(change);
            }
        }
        Ok(commits)
    }

    /// A path as a checkout of the base's commit has it, given its `state` at the base. That state stands in where Git
    /// cannot tell.
    pub fn checked_out(&mut self, gate: &mut Gate, path: &TreePath, state: &State) -> Result<State> {
        let (base, store, unchanged) = (self.base, &self.workspace.store, Ok(state.clone()));
        let Some(commit) = &base.head.commit else { return unchanged };
        if state.is_blob() && self.committed.lacks(path, commit) {
            return Ok(State::Absent);
        }
        let (blob, mode) = match (self.committed.committed(path, commit), state) {
            (Some(blob), State::File { mode, .. }) => (blob, *mode),
            (Some(blob), State::Absent) => (blob, 0o644),
            _ => return unchanged,
        };
        let (repository, name) = self.place_of(path, base)?;
        let place = (&repository, &name);
        let Conversion { endings, is_for_lfs, has_filter } = self.conversion(place, base)?;
        let bytes_of = |state: &State| state.content().map(|content| store.bytes(content)).transpose();
        if (has_filter && !is_for_lfs) || bytes_of(&self.as_at_base(gate, place, path, state)?)?.as_ref() == Some(&blob)
        {
            return unchanged;
        }
        let is_convertible =
            endings != Endings::Kept && !is_for_lfs && !blob.contains_str("\r\n") && !looks_binary(&blob);
        let has_crlf = is_convertible && bytes_of(state)?.is_some_and(|bytes| bytes.contains_str("\r\n"));
        gate.put(&if has_crlf { blob.replace("\n", "\r\n") } else { blob }, mode)
    }

    /// The folder of a file's repository, whose attributes are then loaded, and the file's name in that.
    fn place_of(&mut self, path: &TreePath, point: &Point) -> Result<(TreePath, TreePath)> {
        let repository = self.repository_of(path, point)?;
        let top = top_on_disk(&self.workspace.root, &repository);
        self.attributes.entry(repository.clone()).or_insert_with(|| Attributes::of(&top));
        Ok((repository, TreePath::locate(&top, &path.under(&self.workspace.root))))
    }

    /// The folder of the nearest submodule or other repository inside the workspace, or else the root.
    fn repository_of(&self, path: &TreePath, point: &Point) -> Result<TreePath> {
        for folder in path.ancestors() {
            for tree in [point.tree, self.base.tree] {
                let state = self.workspace.store.state(tree, &folder.join(b".git"))?;
                if matches!(state, Err(Reason::VersionControl) | Ok(State::File { .. })) {
                    return Ok(folder);
                }
            }
        }
        Ok(TreePath::default())
    }

    /// What Git holds of a file before the series. Its blob may be older than the rules, so the blob is asked first.
    fn as_at_base(&self, gate: &mut Gate, place: Place, path: &TreePath, state: &State) -> Result<State> {
        let State::File { content, size, mode } = *state else { return Ok(state.clone()) };
        let at_head = self.base.head.commit.as_ref().and_then(|commit| self.committed.committed(path, commit));
        let Some(blob) = at_head.or_else(|| self.committed.staged(path)) else {
            return Ok(self.as_added(gate, place, (&State::Absent, &State::Absent), state, self.base)?.0);
        };
        if blob.starts_with(POINTER_START.as_bytes()) {
            return Ok(self.as_pointer(gate, state)?.0);
        }
        if blob.contains_str("\r\n") || looks_binary(&blob) {
            return Ok(state.clone());
        }
        let bytes = self.workspace.store.bytes(content)?;
        let normalised = bytes.replace("\r\n", "\n");
        if normalised.len() as u64 == size {
            Ok(state.clone())
        } else if normalised == blob && self.conversion(place, self.base)?.endings != Endings::Kept {
            gate.put(&normalised, mode)
        } else {
            Ok(self.as_added(gate, place, (&State::Absent, &State::Absent), state, self.base)?.0)
        }
    }

    /// What `git add` makes of a file whose last version was `raw` on disk and `held` in Git, and its id in LFS.
    fn as_added(
        &self,
        gate: &mut Gate,
        place: Place,
        (raw, held): (&State, &State),
        state: &State,
        point: &Point,
    ) -> Result<(State, Option<String>)> {
        let (store, unchanged) = (&self.workspace.store, Ok((state.clone(), None)));
        let State::File { content, mode, .. } = *state else { return unchanged };
        let Conversion { endings, is_for_lfs, .. } = self.conversion(place, point)?;
        // Git's installation has settings too, as `core.autocrlf` on Windows. They show only in what they have done.
        let was_converted = raw != held;
        if is_for_lfs && (was_converted || self.attributes[place.0].has_lfs_filter) {
            return self.as_pointer(gate, state);
        }
        let is_guess = endings != Endings::Normalised;
        if endings == Endings::Kept
            || (endings == Endings::Unstated && !was_converted)
            || (is_guess && store.head(content)?.contains(&0))
        {
            return unchanged;
        }
        let bytes = store.bytes(content)?;
        let is_held_with_crlf = || {
            let blob = held.content().map_or(Ok(vec![]), |content| store.bytes(content));
            blob.map(|blob| blob.contains_str("\r\n") && !looks_binary(&blob))
        };
        if !bytes.contains_str("\r\n") || (is_guess && (looks_binary(&bytes) || is_held_with_crlf()?)) {
            return unchanged;
        }
        Ok((gate.put(&bytes.replace("\r\n", "\n"), mode)?, None))
    }

    /// LFS leaves an empty file as it is, and one that is a pointer already.
    fn as_pointer(&self, gate: &mut Gate, state: &State) -> Result<(State, Option<String>)> {
        let store = &self.workspace.store;
        let State::File { content, size: size @ 1.., mode } = *state else { return Ok((state.clone(), None)) };
        if store.head(content)?.starts_with(POINTER_START.as_bytes()) {
            return Ok((state.clone(), None));
        }
        let mut hasher = gix_hash::hasher(gix_hash::Kind::Sha256);
        store.stream(content, |piece| {
            hasher.update(piece);
            Ok(())
        })?;
        let id = hasher.try_finalize().expect("only SHA-1 can fail, on a collision").to_string();
        Ok((gate.put(format!("{POINTER_START}oid sha256:{id}\nsize {size}\n").as_bytes(), mode)?, Some(id)))
    }

    /// By the attributes that the point had. Those above the workspace are in no point.
    fn conversion(&self, (repository, name): Place, point: &Point) -> Result<Conversion> {
        let Workspace { root, store, .. } = self.workspace;
        let top = top_on_disk(root, repository);
        self.attributes[repository].conversion(name, |file| {
            let on_disk = file.under(&top);
            match store.state(point.tree, &TreePath::locate(root, &on_disk))? {
                Ok(state) => state.content().map_or(Ok(vec![]), |content| store.bytes(content)),
                Err(_) => Ok(read_text(&on_disk)),
            }
        })
    }
}

/// The folder of a file's repository, and the file's name in that.
type Place<'a> = (&'a TreePath, &'a TreePath);
