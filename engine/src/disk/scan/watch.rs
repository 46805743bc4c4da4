//! Remembers which subtrees the watcher vouches for. The walk stays the truth; this only narrows it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::disk::platform::Watcher;
use crate::disk::scan::totals::Totals;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::{PathSet, TreePath};
use crate::model::problem::Problem;
use crate::model::state::Reason;
use crate::store::Store;

/// Everything outside a directory that its tree depends on.
#[derive(Clone, Copy, PartialEq)]
pub struct Setting {
    /// The directory's own inode. A parent that is not watched would not tell that another directory has taken its
    /// name.
    pub inode: u64,
    pub rules: Hash,
    pub ignored: bool,
    pub only_named: Option<Reason>,
}

/// A directory as a scan left it.
pub struct Subtree {
    /// Whether the subtree can be reused for as long as no event names it.
    pub watched: bool,
    pub setting: Setting,
    pub tree: Hash,
    pub totals: Totals,
}

#[derive(Default)]
pub struct Watch {
    watcher: Option<Watcher>,
    refusal: Option<Problem>,
    /// The subtrees in which nothing has happened since they were scanned.
    clean: HashMap<TreePath, Subtree>,
    /// The directories that were clean until events came. Their files that no event names are as they were.
    soiled: HashSet<TreePath>,
    /// The paths that events have named since the last scan, each with whether it was open for writing.
    touched: HashMap<TreePath, bool>,
    named: PathSet,
    /// Goes up whenever events come or may have been lost.
    stirs: u64,
    /// The directories in which a walk has found changes that no event announced. These are listed every time.
    pub distrusted: PathSet,
}

impl Watch {
    pub fn begin_scan(&mut self, root: &Path, wanted: bool, named: &PathSet) {
        self.drain();
        if self.watcher.is_none() && self.refusal.is_none() {
            match if wanted { Watcher::start(root) } else { Err(Problem::ShortLived) } {
                Ok(watcher) => self.watcher = Some(watcher),
                Err(reason) => self.refusal = Some(reason),
            }
        }
        let before = std::mem::replace(&mut self.named, named.clone());
        before.symmetric_difference(named).for_each(|path| _ = soil(&mut self.clean, path));
    }

    /// Records every subtree that the scan built. If the scan was a check on the watcher, returns all changes that no
    /// event announced. `unannounced` then has the changed files in directories whose events named only other files.
    pub fn finish_scan(
        &mut self,
        built: Vec<(TreePath, Subtree)>,
        unannounced: Option<PathSet>,
        walked: bool,
        store: &Store,
    ) -> Result<PathSet> {
        self.soiled.clear();
        self.touched.clear();
        let before = if walked { std::mem::take(&mut self.clean) } else { HashMap::new() };
        let mut surprises = HashMap::new();
        for (directory, new) in built {
            if let Some(old) = before.get(&directory).filter(|old| old.setting == new.setting && old.tree != new.tree) {
                surprises.insert(directory.clone(), (old.tree, new.tree));
            }
            if new.watched {
                self.clean.insert(directory, new);
            }
        }
        // What changed during the walk has its event by now.
        let (Some(announced), Some(mut unseen)) = (self.drain(), unannounced) else { return Ok(PathSet::new()) };
        announced.iter().for_each(|directory| _ = soil(&mut surprises, directory));
        surprises.retain(|directory, _| !directory.ancestors().any(|above| self.touched.contains_key(&above)));
        unseen.retain(|path| !self.touched.contains_key(path));
        for (directory, (old, new)) in surprises {
            unseen.extend(store.differences(old, new)?.iter().map(|found| directory.join(found.path.bytes())));
        }
        for directory in unseen.iter().map(TreePath::parent) {
            soil(&mut self.clean, &directory);
            self.distrusted.insert(directory);
        }
        Ok(unseen)
    }

    /// Returns the directories in which something happened, if that is known.
    fn drain(&mut self) -> Option<HashSet<TreePath>> {
        let watcher = self.watcher.as_mut()?;
        self.refusal = watcher.failure();
        let Some(events) = watcher.drain().filter(|_| self.refusal.is_none()) else {
            self.watcher = None;
            self.stirs += 1;
            self.forget_all();
            return None;
        };
        self.stirs += events.len() as u64;
        let (mut directories, mut replaced) = (HashSet::new(), HashSet::new());
        for event in events {
            replaced.extend(event.is_directory.then(|| event.path.clone()));
            directories.insert(event.directory);
            *self.touched.entry(event.path).or_default() |= event.written;
        }
        self.soiled.extend(directories.iter().flat_map(|directory| soil(&mut self.clean, directory)));
        // A deleted directory reports its end only when the last process lets go of it, and another may have its name by
        // then. So its parent's event has to stand for it and for all below it.
        if !replaced.is_empty() {
            let stands = |directory: &TreePath| {
                !replaced.contains(directory) && !directory.ancestors().any(|above| replaced.contains(&above))
            };
            self.clean.retain(|directory, _| stands(directory));
            self.soiled.retain(stands);
        }
        directories.extend(replaced);
        Some(directories)
    }

    /// A count that stays the same while nothing happens in the workspace. There is none without a watcher.
    pub fn stirs(&mut self) -> Option<u64> {
        self.drain().map(|_| self.stirs)
    }

    pub fn forget_all(&mut self) {
        self.clean.clear();
        self.soiled.clear();
    }

    /// Call this before listing the directory. Returns false if changes in it could go unseen.
    pub fn add(&self, directory: &TreePath, path: &Path) -> bool {
        self.watcher.as_ref().is_some_and(|watcher| watcher.watch(directory, path))
            && !self.distrusted.contains(directory)
    }

    pub fn clean(&self, directory: &TreePath, setting: Setting) -> Option<&Subtree> {
        self.clean.get(directory).filter(|clean| clean.setting == setting)
    }

    /// Whether an event names every file in the directory that has changed since it was last listed.
    pub fn follows(&self, directory: &TreePath) -> bool {
        self.soiled.contains(directory) && !self.touched.contains_key(directory)
    }

    pub fn was_touched(&self, directory: &TreePath, name: &[u8]) -> bool {
        self.touched.contains_key(&directory.join(name))
    }

    pub fn was_written(&self, directory: &TreePath, name: &[u8]) -> bool {
        !self.touched.is_empty() && self.touched.get(&directory.join(name)) == Some(&true)
    }

    pub fn why_not(&self) -> Option<Problem> {
        self.refusal.clone().or_else(|| self.watcher.as_ref()?.failure())
    }
}

/// Removes the path and the directories above it, and returns those that were there.
fn soil<Value>(clean: &mut HashMap<TreePath, Value>, path: &TreePath) -> Vec<TreePath> {
    let above = [path.clone(), TreePath::default()].into_iter().chain(path.ancestors());
    above.filter(|directory| clean.remove(directory).is_some()).collect()
}
