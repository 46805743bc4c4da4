//! Asks Git's ignore rules about single paths, outside a scan.

use std::collections::HashMap;
use std::path::Path;

use crate::disk::exclusions::Exclusions;
use crate::disk::git::{Repositories, Scope};
use crate::model::path::TreePath;

pub struct GitIgnores<'a> {
    root: &'a Path,
    repositories: Repositories,
    around: Scope,
    /// For a directory, the text that stands in for its `.gitignore` on disk.
    planned: HashMap<TreePath, Vec<u8>>,
    /// For each directory, Git's rules in it and whether Git ignores the directory itself.
    scopes: HashMap<TreePath, (Scope, bool)>,
}

impl<'a> GitIgnores<'a> {
    pub fn new(root: &'a Path, exclusions: &Exclusions, planned: HashMap<TreePath, Vec<u8>>) -> Self {
        let repositories = Repositories::default();
        let around = Scope::around(root, exclusions, &repositories);
        Self { root, repositories, around, planned, scopes: HashMap::new() }
    }

    /// Whether a rule matches the path or a directory above it, even if the path is tracked.
    pub fn hides(&mut self, path: &TreePath, is_directory: bool) -> bool {
        let (scope, is_in_ignored) = self.scope_in(&path.parent());
        is_in_ignored || scope.ignores(&path.under(self.root), is_directory)
    }

    pub fn tracks(&mut self, file: &TreePath) -> bool {
        self.scope_in(&file.parent()).0.tracks(file, false)
    }

    fn scope_in(&mut self, directory: &TreePath) -> (Scope, bool) {
        if let Some(known) = self.scopes.get(directory) {
            return known.clone();
        }
        let (mut scope, is_ignored) = if directory.is_root() {
            (self.around.clone(), false)
        } else {
            (self.scope_in(&directory.parent()).0, self.hides(directory, true))
        };
        let on_disk = directory.under(self.root);
        if on_disk.join(".git").exists() {
            scope.enter_repository(&on_disk, self.root, &self.repositories);
        }
        match self.planned.get(directory) {
            Some(text) => scope.add_rules(&on_disk, text.clone()),
            None => scope.add_gitignore(&on_disk),
        }
        self.scopes.insert(directory.clone(), (scope.clone(), is_ignored));
        (scope, is_ignored)
    }
}
