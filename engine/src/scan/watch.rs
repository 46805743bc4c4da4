//! Remembers which subtrees the watcher vouches for. The walk stays the truth; this only narrows it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::budget::Totals;
use crate::path::PathSet;
use crate::platform::Watcher;
use crate::store::Store;
use crate::{Hash, Reason, Result, TreePath};

/// Everything outside a directory that its tree depends on.
#[derive(Clone, Copy, PartialEq)]
pub struct Setting {
    pub rules: Hash,
    pub ignored: bool,
    pub only_named: Option<Reason>,
}

/// A subtree in which nothing has happened since it was scanned.
pub struct Clean {
    pub setting: Setting,
    pub tree: Hash,
    pub totals: Totals,
}

#[derive(Default)]
pub struct Watch {
    watcher: Option<Watcher>,
    refusal: Option<String>,
    clean: HashMap<TreePath, Clean>,
    named: PathSet,
    written: HashSet<TreePath>,
}

impl Watch {
    pub fn begin_scan(&mut self, root: &Path, wanted: bool, named: &PathSet) {
        self.drain();
        if self.watcher.is_none() && self.refusal.is_none() {
            match if wanted { Watcher::start(root) } else { Err("this process does not stay".into()) } {
                Ok(watcher) => self.watcher = Some(watcher),
                Err(reason) => self.refusal = Some(reason),
            }
        }
        let before = std::mem::replace(&mut self.named, named.clone());
        before.symmetric_difference(named).for_each(|path| soil(&mut self.clean, path));
    }

    /// Takes what the scan found to be clean. After a full walk, returns the changes that no event had announced.
    pub fn finish_scan(&mut self, found: Vec<(TreePath, Clean)>, walked: bool, store: &Store) -> Result<PathSet> {
        self.written.clear();
        let mut before = if walked { std::mem::take(&mut self.clean) } else { HashMap::new() };
        self.clean.extend(found);
        self.drain();
        let mut unseen = PathSet::new();
        for (directory, old) in before.drain() {
            if let Some(new) =
                self.clean.get(&directory).filter(|new| new.setting == old.setting && new.tree != old.tree)
            {
                let differences = store.differences(old.tree, new.tree)?;
                unseen.extend(differences.iter().map(|difference| directory.join(difference.path.bytes())));
            }
        }
        Ok(unseen)
    }

    fn drain(&mut self) {
        let Some(watcher) = &mut self.watcher else { return };
        self.refusal = watcher.failure();
        let Some(events) = watcher.drain().filter(|_| self.refusal.is_none()) else {
            self.watcher = None;
            return self.forget_all();
        };
        for event in events {
            soil(&mut self.clean, &event.directory);
            self.written.extend(event.written);
        }
    }

    pub fn forget_all(&mut self) {
        self.clean.clear();
    }

    /// Call this before listing the directory. False if changes in it could go unseen.
    pub fn add(&self, directory: &TreePath, path: &Path) -> bool {
        self.watcher.as_ref().is_some_and(|watcher| watcher.watch(directory, path))
    }

    pub fn clean(&self, directory: &TreePath, setting: Setting) -> Option<&Clean> {
        self.clean.get(directory).filter(|clean| clean.setting == setting)
    }

    pub fn was_written(&self, directory: &TreePath, name: &[u8]) -> bool {
        !self.written.is_empty() && self.written.contains(&directory.join(name))
    }

    pub fn why_not(&self) -> Option<String> {
        self.refusal.clone().or_else(|| self.watcher.as_ref()?.failure())
    }
}

fn soil(clean: &mut HashMap<TreePath, Clean>, path: &TreePath) {
    for directory in [path.clone(), TreePath::default()].into_iter().chain(path.ancestors()) {
        clean.remove(&directory);
    }
}
