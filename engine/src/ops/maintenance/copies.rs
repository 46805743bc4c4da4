//! Upkeep of the stored copies of the repository.

use std::collections::HashMap;

use itertools::Itertools;

use crate::disk::repository_copy::credentials::{Config, is_credential_file};
use crate::disk::repository_copy::files::{Role, TEXT_BYTES};
use crate::disk::repository_copy::held::stored;
use crate::disk::repository_copy::manifest::{names_list, paths_in};
use crate::history::tally::unless_damaged;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::{PathSet, TreePath};
use crate::model::point::Point;
use crate::model::project::RepositoryCopy;
use crate::model::tree::{Entry, Node, Tree};
use crate::ops::maintenance::reach::read_roots;
use crate::ops::maintenance::remove::{find_garbage, sweep};
use crate::ops::workspace::Workspace;
use crate::store::Store;
use crate::store::sink::Sink;

/// The paths in the copies' commits, stashes and indexes.
pub fn paths_in_copies(store: &Store, points: &[Point]) -> Result<PathSet> {
    let mut paths = PathSet::new();
    for list in lists_of(store, points)?.values().flatten().unique() {
        paths.extend(unless_damaged(paths_in(store, *list).map(Some))?.into_iter().flatten());
    }
    Ok(paths)
}

/// The points whose copies may hold one of these paths. A copy that does not say what it holds may hold any.
pub fn copies_holding<'a>(store: &Store, points: &'a [Point], paths: &PathSet) -> Result<Vec<&'a Point>> {
    let (lists, git) = (lists_of(store, points)?, TreePath::from(".git"));
    let mut is_clean = HashMap::new();
    for &list in lists.values().flatten().unique() {
        let held = unless_damaged(paths_in(store, list).map(Some))?;
        is_clean.insert(list, held.is_some_and(|held| !held.iter().any(|path| paths.contains(path))));
    }
    let may_hold = |copy: Hash| {
        let has_own = |path: &TreePath| {
            let inside = TreePath::new(path.bytes().get(git.bytes().len() + 1..).unwrap_or_default());
            git.covers(path) && !store.entry(copy, &inside).is_ok_and(|entry| entry.node == Node::Absent)
        };
        paths.iter().any(|path| !path.is_outside())
            && (paths.iter().any(has_own) || lists[&copy].is_none_or(|list| !is_clean[&list]))
    };
    Ok(points.iter().filter(|point| point.repository.is_some_and(may_hold)).collect())
}

/// Whether some copy does not say what it holds.
pub fn has_unlisted_copy(store: &Store, points: &[Point]) -> Result<bool> {
    Ok(lists_of(store, points)?.values().any(Option::is_none))
}

/// For each copy, its list of paths.
fn lists_of(store: &Store, points: &[Point]) -> Result<HashMap<Hash, Option<Hash>>> {
    let copies = points.iter().filter_map(|point| point.repository).unique();
    copies.map(|copy| Ok((copy, unless_damaged(names_list(store, copy))?))).collect()
}

/// Takes the credentials out of the copies of store format 2, and judges whether each is sound. This needs the lock and
/// rewrites the database, so it is not part of the migration.
pub fn upgrade_copies(workspace: &Workspace, control: &Control) -> Result<()> {
    let store = &workspace.store;
    let old_projects = || store.read(|db| db.projects_of_format_2());
    if old_projects()?.is_empty() {
        return Ok(());
    }
    let (locked, mut projects) = (&workspace.lock_for_upkeep(control)?, old_projects()?);
    let sink = Sink::new(store);
    let mut cleaner = Cleaner { store, sink: &sink, done: HashMap::new() };
    let mut has_changed = false;
    for (_, project) in &mut projects {
        let (Ok(copy), lineage) = (project.copy, project.lineage()) else { continue };
        let tree = cleaner.tree(copy.tree, Role::Top, None)?;
        let packs = store.listing(copy.tree, &"objects/pack".into())?;
        let count = |end: &[u8]| packs.entries.iter().filter(|entry| entry.name.ends_with(end)).count();
        let is_damaged = count(b".idx") > count(b".pack");
        has_changed |= tree != copy.tree;
        project.copy = Ok(RepositoryCopy { tree, lineage: lineage.or(Some(0)), is_damaged, ..copy });
    }
    store.write("copies.upgrade", |db| {
        sink.finish(db)?;
        projects.iter().try_for_each(|(seq, project)| db.set_project(*seq, project))
    })?;
    if has_changed {
        sweep(locked, find_garbage(locked, &read_roots(store)?, &Control::default())?)?;
        store.rewrite()?;
    }
    Ok(())
}

struct Cleaner<'a> {
    store: &'a Store,
    sink: &'a Sink<'a>,
    done: HashMap<(Hash, Role), Hash>,
}

impl Cleaner<'_> {
    fn tree(&mut self, hash: Hash, role: Role, outer_config: Option<&Config>) -> Result<Hash> {
        if let Some(&done) = self.done.get(&(hash, role)) {
            return Ok(done);
        }
        let (store, tree) = (self.store, self.store.tree(hash)?);
        let config = tree.node(b"config").filter(|_| role == Role::Top).and_then(|node| node.state().ok()?.content());
        let config = config.map(|content| store.bytes(content)).transpose()?.and_then(|text| Config::clean(&text));
        let config = config.as_ref().or(outer_config);
        let mut entries = Vec::new();
        for entry @ Entry { name, node, .. } in &tree.entries {
            let inside = store.inside(node)?;
            let role = role.of_child(name, |name| inside.node(name.as_bytes()).is_some());
            let node = match (role, node) {
                (Role::Skipped, _) => None,
                (Role::Other, _) if is_credential_file(name, config) => None,
                (Role::Objects | Role::References | Role::Index | Role::Tables | Role::Lfs, _) => Some(node.clone()),
                (_, &Node::Directory { tree, mode }) => {
                    Some(Node::Directory { tree: self.tree(tree, role, config)?, mode })
                }
                (_, &Node::File { content, size, mode }) if size <= TEXT_BYTES || role != Role::Other => {
                    role.clean(name, &store.bytes(content)?).map(|text| stored(self.sink, &text, mode)).transpose()?
                }
                _ => Some(node.clone()),
            };
            entries.extend(node.map(|node| Entry { node, ..entry.clone() }));
        }
        let cleaned = self.sink.tree(&Tree { entries, ..Tree::default() }, Some(hash))?;
        self.done.insert((hash, role), cleaned);
        Ok(cleaned)
    }
}
