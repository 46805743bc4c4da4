//! Reads every object, and traces those that are damaged or missing to the points and paths that need them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use rayon::prelude::*;

use crate::disk::exclusions::IGNORE_FILE;
use crate::disk::scan::listing::forget_content;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::model::state::State;
use crate::model::tree::Node;
use crate::ops::maintenance::reach::{Roots, read_roots};
use crate::ops::workspace::Locked;
use crate::store::Store;
use crate::store::sink::WHOLE_UP_TO;

/// Stands for the entries in a lost piece of a wide tree, whose names went with it.
const SOME_ENTRIES: &str = "…";

pub struct Audit<'a> {
    store: &'a Store,
    sound: HashSet<Hash>,
    /// The stored objects that do not match their hashes.
    broken: HashSet<Hash>,
    /// The chunked files that have been read as a whole.
    joined: HashSet<Hash>,
    trees: HashMap<Hash, Rc<Vec<TreePath>>>,
    /// The points in which each path cannot be restored. The empty path is a point as a whole.
    pub affected: BTreeMap<TreePath, Vec<Point>>,
    /// The `seq` of each point whose copy of the repository is not whole.
    pub lost_repositories: Vec<i64>,
}

impl<'a> Audit<'a> {
    /// The audit needs the lock, or an object that gc has just removed would pass for damage.
    pub fn of(locked: &Locked<'a>) -> Result<(Self, Roots)> {
        let (store, control) = (&locked.workspace.store, locked.control);
        let check = |(hash, _)| is_sound(control.check().and_then(|()| store.check(hash))).map(|sound| (hash, sound));
        let checked: Vec<_> = store.read(|db| db.inventory())?.into_par_iter().map(check).collect::<Result<_>>()?;
        let those = |wanted| checked.iter().filter(|(_, sound)| *sound == wanted).map(|(hash, _)| *hash).collect();
        let (joined, trees, affected, lost_repositories) = Default::default();
        let mut audit =
            Self { store, sound: those(true), broken: those(false), joined, trees, affected, lost_repositories };

        let roots = read_roots(store)?;
        for point in &roots.points {
            let lost_rules = point.patterns.filter(|&patterns| !audit.has(patterns)).map(|_| IGNORE_FILE.into());
            for path in audit.tree(point.tree)?.iter().cloned().chain(lost_rules) {
                audit.affected.entry(path).or_default().push(point.clone());
            }
            if let Some(copy) = point.repository
                && !audit.tree(copy)?.is_empty()
            {
                audit.affected.entry(".git".into()).or_default().push(point.clone());
                audit.lost_repositories.push(point.seq);
                // Mark the copy as broken, so that the next copy takes nothing over from it.
                audit.broken.insert(copy);
            }
        }
        for edit in &roots.edits {
            edit.before.iter().chain(&edit.after).try_for_each(|state| audit.record(&edit.path, state))?;
        }
        for restore in &roots.restores {
            for write in store.read(|db| db.journal(&restore.id))?.writes {
                [&write.before, &write.after].into_iter().try_for_each(|state| audit.record(&write.path, state))?;
            }
        }
        Ok((audit, roots))
    }

    pub fn has(&self, object: Hash) -> bool {
        self.sound.contains(&object)
    }

    pub fn is_whole(&self, state: &State) -> bool {
        state.content().is_none_or(|content| self.has(content))
    }

    /// Makes captures stop sharing what is damaged, and store it again.
    pub fn mark(&self) -> Result<()> {
        if self.affected.is_empty() && self.broken.is_empty() {
            // A list of pieces is whole again once a capture of any version has stored the piece that it lacked.
            let has_marks = self.store.read(|db| db.has_damaged_objects())?;
            return if has_marks { self.store.write("doctor.unmark", |db| db.unmark_damaged()) } else { Ok(()) };
        }
        self.store.write("doctor.mark", |db| {
            self.broken.iter().try_for_each(|&hash| db.mark_damaged(hash))?;
            forget_content(db, |_, content| !self.has(content))
        })
    }

    /// The paths in the tree that cannot be restored. The empty path is the tree itself.
    fn tree(&mut self, hash: Hash) -> Result<Rc<Vec<TreePath>>> {
        if let Some(known) = self.trees.get(&hash) {
            return Ok(known.clone());
        }
        let mut lost = Vec::new();
        if self.has(hash) {
            let stored = self.store.tree_on_disk(hash)?;
            for &piece in stored.pieces() {
                let unnamed = |path: &TreePath| if path.is_root() { SOME_ENTRIES.into() } else { path.clone() };
                lost.extend(self.tree(piece)?.iter().map(unnamed));
            }
            if !stored.pieces().is_empty() && lost.contains(&SOME_ENTRIES.into()) {
                // Mark the list too, or a capture would reuse it and never store the lost piece again.
                self.broken.insert(hash);
            }
            for entry in stored.own_entries() {
                let path = TreePath::new(entry.name.clone());
                if let Node::Directory { tree, .. } = entry.node {
                    let below =
                        |inner: &TreePath| if inner.is_root() { path.clone() } else { path.join(inner.bytes()) };
                    lost.extend(self.tree(tree)?.iter().map(below));
                } else if !entry.node.state().map_or(Ok(true), |state| self.check(&state))? {
                    lost.push(path);
                }
            }
        } else {
            lost.push(TreePath::default());
        }
        Ok(self.trees.entry(hash).or_insert(Rc::new(lost)).clone())
    }

    fn record(&mut self, path: &TreePath, state: &State) -> Result<()> {
        if !self.check(state)? {
            self.affected.entry(path.clone()).or_default();
        }
        Ok(())
    }

    /// A list of chunks is sound only if they add up to its file.
    fn check(&mut self, state: &State) -> Result<bool> {
        if let State::File { content, size, .. } = *state
            && size > WHOLE_UP_TO
            && self.joined.insert(content)
            && !is_sound(self.store.verify(content))?
            && self.sound.remove(&content)
        {
            self.broken.insert(content);
        }
        Ok(self.is_whole(state))
    }
}

fn is_sound(check: Result<()>) -> Result<bool> {
    match check {
        Err(Error::StoreDamaged { .. }) => Ok(false),
        checked => checked.map(|()| true),
    }
}
