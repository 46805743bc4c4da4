//! Makes a set of writes fit together: a directory goes only when it is empty, and a file needs its directory.

use std::collections::{BTreeMap, HashMap};

use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::restore::Write;
use crate::model::state::{Reason, State};
use crate::model::tree::Node;
use crate::store::Store;

const NEW_DIRECTORY: State = State::Directory { mode: 0o755 };

pub struct Nested {
    pub writes: BTreeMap<TreePath, Write>,
    /// The paths that are blocked by something that stays.
    pub blocked: Vec<TreePath>,
    /// Directories that were to go but still hold something, with the reason if that is not known.
    pub spared: Vec<(TreePath, Option<Reason>)>,
}

/// `now` is the workspace's tree, and `directories` has the states to give to missing parents.
pub fn nest(
    store: &Store,
    now: Hash,
    writes: impl Iterator<Item = Write>,
    directories: &HashMap<&TreePath, &State>,
) -> Result<Nested> {
    let writes = writes.filter(|write| write.before != write.after).map(|write| (write.path.clone(), write)).collect();
    let mut nested = Nested { writes, blocked: vec![], spared: vec![] };
    nested.spare_occupied_directories(store, now)?;
    nested.provide_parents(store, now, directories)?;
    Ok(nested)
}

impl Nested {
    fn spare_occupied_directories(&mut self, store: &Store, now: Hash) -> Result<()> {
        let going = self.writes.values().filter(|write| write.before.is_directory() && !write.after.is_directory());
        for Write { path, after, .. } in going.rev().cloned().collect::<Vec<_>>() {
            let inside = store.inside(&store.entry(now, &path)?.node)?;
            let is_deleted =
                |name: &[u8]| self.writes.get(&path.join(name)).is_some_and(|write| write.after.is_absent());
            let is_emptied = inside.rest.is_none()
                && inside.entries.iter().all(|entry| entry.node == Node::Absent || is_deleted(&entry.name))
                && self.writes.range(path.below()).all(|(_, write)| write.after.is_absent());
            if !is_emptied {
                self.writes.remove(&path);
                if after.is_absent() { self.spared.push((path, inside.rest)) } else { self.blocked.push(path) }
            }
        }
        Ok(())
    }

    fn provide_parents(&mut self, store: &Store, now: Hash, directories: &HashMap<&TreePath, &State>) -> Result<()> {
        let placed = self.writes.values().filter(|write| write.before.is_absent());
        'paths: for path in placed.map(|write| write.path.clone()).collect::<Vec<_>>() {
            let mut missing = Vec::new();
            for parent in path.ancestors() {
                let planned = self.writes.get(&parent).map(|write| Ok(Ok(write.after.clone())));
                match planned.unwrap_or_else(|| store.state(now, &parent))? {
                    Ok(State::Directory { .. }) => break,
                    Ok(State::Absent) => missing.push(parent),
                    _ => {
                        self.writes.remove(&path);
                        self.blocked.push(path.clone());
                        continue 'paths;
                    }
                }
            }
            for path in missing {
                let after = directories.get(&path).map_or(NEW_DIRECTORY, |&state| state.clone());
                let made = Write { implied: true, ..Write::new(path.clone(), State::Absent, after.clone()) };
                self.writes.entry(path).or_insert(made).after = after;
            }
        }
        Ok(())
    }
}
