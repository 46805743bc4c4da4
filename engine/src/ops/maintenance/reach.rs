//! Finds the objects that points and records need, and on whose behalf.

use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::collections::{HashMap, HashSet};

use foldhash::fast::RandomState;
use itertools::Itertools;

use crate::history::tally::unless_damaged;
use crate::model::author::Edit;
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::model::restore::Restore;
use crate::model::state::State;
use crate::model::tree::{Entry, Node};
use crate::store::Store;
use crate::store::objects::{Chunk, Object};
use crate::store::sink::WHOLE_UP_TO;

/// Everything that keeps objects alive.
#[derive(Default)]
pub struct Roots {
    pub points: Vec<Point>,
    pub edits: Vec<Edit>,
    pub restores: Vec<Restore>,
}

pub fn read_roots(store: &Store) -> Result<Roots> {
    store.read(|db| Ok(Roots { points: db.points_from(0)?, edits: db.edits_from(0)?, restores: db.all_restores()? }))
}

/// Shows `visit` each version of each path that the points and declarations hold, parents first, and some more than once.
/// It passes over a tree that is damaged, and returns the damage.
pub fn visit_paths(
    store: &Store,
    roots: &Roots,
    control: &Control,
    mut visit: impl FnMut(&TreePath, &State) -> Result<()>,
) -> Result<Option<Error>> {
    let mut waiting: Vec<_> = roots.points.iter().map(|point| (point.tree, TreePath::default())).collect();
    let (mut seen, mut damage) = (HashSet::new(), None);
    while let Some((hash, at)) = waiting.pop() {
        control.check()?;
        let tree = match seen.insert((hash, at.clone())).then(|| store.tree_on_disk(hash)).transpose() {
            Err(error @ Error::StoreDamaged { .. }) => damage.replace(error).and(None),
            tree => tree?,
        };
        let Some(tree) = tree else { continue };
        waiting.extend(tree.pieces().iter().map(|&piece| (piece, at.clone())));
        for entry in tree.own_entries() {
            let path = at.join(&entry.name);
            entry.node.state().iter().try_for_each(|state| visit(&path, state))?;
            if let Node::Directory { tree, .. } = entry.node {
                waiting.push((tree, path));
            }
        }
    }
    for edit in &roots.edits {
        edit.before.iter().chain(&edit.after).try_for_each(|state| visit(&edit.path, state))?;
    }
    Ok(damage)
}

/// One step down from a directory.
#[derive(Clone, Copy)]
pub struct Child<'a> {
    pub name: &'a [u8],
    pub is_directory: bool,
}

type Descend<'a, Owner> = Box<dyn FnMut(Owner, Child) -> Owner + 'a>;

pub struct Reach<'a, Owner> {
    store: &'a Store,
    control: &'a Control,
    /// Decides who owns an object that two owners reach.
    share: fn(Owner, Owner) -> Owner,
    descend: Descend<'a, Owner>,
    pub owners: HashMap<Hash, Owner, RandomState>,
    /// A tree could not be read, so what it needs is not known.
    pub damage: Option<Error>,
}

impl<'a, Owner: Copy + Eq + std::hash::Hash> Reach<'a, Owner> {
    pub fn new(store: &'a Store, control: &'a Control, share: fn(Owner, Owner) -> Owner) -> Self {
        Self { store, control, share, descend: Box::new(|owner, _| owner), owners: HashMap::default(), damage: None }
    }

    /// Sets how an owner changes along a path. Without this, a directory's owner also owns what is in it.
    pub fn descending(self, descend: impl FnMut(Owner, Child) -> Owner + 'a) -> Self {
        Self { descend: Box::new(descend), ..self }
    }

    pub fn point(&mut self, point: &Point, owner: Owner) -> Result<()> {
        self.beside_files(point, owner)?;
        self.files(point, owner)
    }

    pub fn files(&mut self, point: &Point, owner: Owner) -> Result<()> {
        self.tree(point.tree, owner)
    }

    /// The point's ignore patterns and its copy of the repository.
    pub fn beside_files(&mut self, point: &Point, owner: Owner) -> Result<()> {
        if let Some(patterns) = point.patterns {
            self.claim(patterns, owner);
        }
        point.repository.map_or(Ok(()), |copy| self.tree(copy, owner))
    }

    pub fn edit(&mut self, edit: &Edit, owner: Owner) -> Result<()> {
        edit.before.iter().chain(&edit.after).try_for_each(|state| self.state_at(&edit.path, state, owner))
    }

    pub fn restore(&mut self, restore: &Restore, owner: Owner) -> Result<()> {
        let writes = self.store.read(|db| db.journal(&restore.id))?.writes;
        writes.iter().try_for_each(|write| {
            [&write.before, &write.after].into_iter().try_for_each(|state| self.state_at(&write.path, state, owner))
        })
    }

    fn state_at(&mut self, path: &TreePath, state: &State, mut owner: Owner) -> Result<()> {
        let steps = path.steps();
        for (index, name) in steps.iter().enumerate() {
            owner = (self.descend)(owner, Child { name, is_directory: index + 1 < steps.len() });
        }
        self.state(state, owner)
    }

    pub fn bytes_by_owner(&self) -> Result<HashMap<Owner, u64>> {
        if self.owners.is_empty() {
            return Ok(HashMap::new());
        }
        let inventory = self.store.read(|db| db.inventory())?.into_iter();
        Ok(inventory.filter_map(|(hash, bytes)| Some((*self.owners.get(&hash)?, bytes))).into_grouping_map().sum())
    }

    /// Returns whether the object's owner changed, in which case the objects that it names have to be visited.
    fn claim(&mut self, hash: Hash, owner: Owner) -> bool {
        match self.owners.entry(hash) {
            Vacant(entry) => {
                entry.insert(owner);
                true
            }
            Occupied(mut entry) => {
                let shared = if *entry.get() == owner { owner } else { (self.share)(*entry.get(), owner) };
                entry.insert(shared) != shared
            }
        }
    }

    fn tree(&mut self, hash: Hash, owner: Owner) -> Result<()> {
        self.control.check()?;
        if !self.claim(hash, owner) {
            return Ok(());
        }
        let tree = match self.store.tree_on_disk(hash) {
            Err(damage @ Error::StoreDamaged { .. }) => {
                self.damage = Some(damage);
                return Ok(());
            }
            tree => tree?,
        };
        tree.pieces().iter().try_for_each(|&piece| self.tree(piece, owner))?;
        tree.own_entries().iter().try_for_each(|Entry { name, node, .. }| {
            let owner = (self.descend)(owner, Child { name, is_directory: matches!(node, Node::Directory { .. }) });
            match *node {
                Node::Directory { tree, .. } => self.tree(tree, owner),
                ref other => other.state().map_or(Ok(()), |state| self.state(&state, owner)),
            }
        })
    }

    fn claim_all(&mut self, chunks: &[Chunk], owner: Owner) {
        chunks.iter().for_each(|chunk| _ = self.claim(chunk.content, owner));
    }

    fn group(&mut self, group: &Chunk, owner: Owner) -> Result<()> {
        self.claim(group.content, owner);
        // A file with the list's very bytes may have claimed it, so the visit is noted under another name.
        if self.claim(group.content.then(b"group"), owner) {
            self.claim_all(&unless_damaged(self.store.group(group).map(Some))?.unwrap_or_default(), owner);
        }
        Ok(())
    }

    pub fn state(&mut self, state: &State, owner: Owner) -> Result<()> {
        if let State::File { content, size, .. } = *state
            && self.claim(content, owner)
            && size > WHOLE_UP_TO
        {
            // Without their list the chunks are of no use.
            match unless_damaged(self.store.required(content).map(Some))? {
                Some(Object::Chunks(chunks)) => self.claim_all(&chunks, owner),
                Some(Object::Groups(groups)) => groups.iter().try_for_each(|group| self.group(group, owner))?,
                _ => {}
            }
        }
        Ok(())
    }
}
