//! Takes one path out of every point, for a secret that should never have been captured.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use crate::disk::scan::listing::forget_content;
use crate::model::control::Control;
use crate::model::database;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::model::state::{Reason, State};
use crate::model::tree::{Entry, Node, Tree};
use crate::ops::maintenance::removal::{Removal, unfinished_removal};
use crate::ops::maintenance::remove::{find_garbage, read_roots, sweep};
use crate::ops::workspace::Workspace;
use crate::store::Store;
use crate::store::sink::Sink;

/// The path stays excluded afterwards, unless nothing held it. If this is interrupted, run it again.
#[tracing::instrument(skip_all)]
pub fn purge(workspace: &Workspace, path: &TreePath, dry_run: bool, control: &Control) -> Result<Removal> {
    let (path, store) = (workspace.normalise(path), &workspace.store);
    if path.is_root() || (path.is_outside() && workspace.root.starts_with(path.under(&workspace.root))) {
        return Err(Error::BadRequest("Name a file or folder to purge. To drop whole points, use `delete`.".into()));
    }
    let locked = workspace.lock(control)?;
    let mut removal = take_out(workspace, &path, dry_run)?;
    let finish = |removal: &mut Removal| {
        // A database's log holds its latest rows.
        for side in side_files_held(store, &read_roots(workspace)?.points, &path)? {
            removal.bytes += take_out(workspace, &side, dry_run)?.bytes;
        }
        if dry_run {
            return Ok(());
        }
        // The store has changed, so it is too late to cancel.
        sweep(&locked, find_garbage(&locked, &read_roots(workspace)?, &Control::default())?)?;
        store.rewrite()
    };
    match finish(&mut removal) {
        Err(error) if !dry_run => Ok(Removal { unfinished: Some(unfinished_removal(error)), ..removal }),
        finished => finished.map(|()| removal),
    }
}

/// Makes the path unknown in every point and record. Its content is garbage afterwards.
fn take_out(workspace: &Workspace, path: &TreePath, dry_run: bool) -> Result<Removal> {
    let (path, store, roots) = (path.clone(), &workspace.store, read_roots(workspace)?);
    let mut search = Search { store, purged: &path, contents: HashMap::new(), holders: HashMap::new() };
    let holding = roots.points.iter().filter_map(|point| {
        search.tree(point.tree, &TreePath::default()).map(|held| held.then_some(point)).transpose()
    });
    let holding = holding.collect::<Result<Vec<_>>>()?;
    for edit in &roots.edits {
        edit.before.iter().chain(&edit.after).for_each(|state| search.note(&edit.path, state));
    }
    let mut removal = Removal::of(holding.iter().copied());
    for found in search.contents.into_values().filter(|found| found.is_purged && found.size > 0) {
        removal.bytes += if found.others.is_empty() { found.size } else { 0 };
        removal.same_content.extend(found.others);
    }
    removal.same_content = BTreeSet::from_iter(removal.same_content).into_iter().collect();
    if dry_run {
        return Ok(removal);
    }

    let sink = Sink::new(store);
    let mut rewrite = Rewrite { store, sink: &sink, purged: &path, done: HashMap::new() };
    let trees = holding.iter().map(|point| Ok((rewrite.tree(point.tree, &path.steps())?, point.seq)));
    let trees = trees.collect::<Result<Vec<_>>>()?;
    let changed_during = intervals_that_changed(store, &roots.points, &path)?;
    store.write("purge.points", |db| {
        sink.finish(db)?;
        if !holding.is_empty() || roots.edits.iter().any(|edit| path.covers(&edit.path)) {
            db.add_purged(&path)?;
        }
        // A command's own text may hold what it wrote, as `echo KEY=… > .env` does.
        db.blank_commands_during(&changed_during)?;
        trees.into_iter().try_for_each(|(tree, seq)| db.replace_tree(seq, tree))?;
        for edit in roots.edits.iter().filter(|edit| path.covers(&edit.path)) {
            db.remove_edit(edit.id)?;
        }
        for restore in &roots.restores {
            let mut journal = db.journal(&restore.id)?;
            journal.writes.retain(|write| !path.covers(&write.path));
            db.save_journal(&restore.id, &journal)?;
        }
        db.forget_moves(&path)?;
        db.forget_plans()?;
        forget_content(db, |file, _| path.covers(file))
    })?;
    Ok(removal)
}

fn side_files_held(store: &Store, points: &[Point], main: &TreePath) -> Result<Vec<TreePath>> {
    let mut held = Vec::new();
    for side in database::sides_of(main.bytes()).map(TreePath::new) {
        for point in points {
            if let Ok(State::File { content, .. }) = store.state(point.tree, &side)?
                && database::starts_like_a_side_file(&store.head(content)?)
            {
                held.push(side);
                break;
            }
        }
    }
    Ok(held)
}

/// As the `seq` of the points on either side.
fn intervals_that_changed(store: &Store, points: &[Point], path: &TreePath) -> Result<Vec<(i64, i64)>> {
    let mut changes = Vec::new();
    for (before, after) in points.iter().tuple_windows() {
        if store.entry(before.tree, path)?.node != store.entry(after.tree, path)?.node {
            changes.push((before.seq, after.seq));
        }
    }
    Ok(changes)
}

#[derive(Default)]
struct Content {
    size: u64,
    is_purged: bool,
    others: HashSet<TreePath>,
}

/// Finds which trees hold the path, and which other paths share its content.
struct Search<'a> {
    store: &'a Store,
    purged: &'a TreePath,
    contents: HashMap<Hash, Content>,
    holders: HashMap<(Hash, TreePath), bool>,
}

impl Search<'_> {
    fn tree(&mut self, hash: Hash, at: &TreePath) -> Result<bool> {
        if let Some(&holds) = self.holders.get(&(hash, at.clone())) {
            return Ok(holds);
        }
        let mut holds = false;
        for Entry { name, node, .. } in &self.store.tree(hash)?.entries {
            let (path, Ok(state)) = (at.join(name), node.state()) else { continue };
            holds |= self.purged.covers(&path) && !state.is_absent();
            self.note(&path, &state);
            if let Node::Directory { tree, .. } = *node {
                holds |= self.tree(tree, &path)?;
            }
        }
        self.holders.insert((hash, at.clone()), holds);
        Ok(holds)
    }

    fn note(&mut self, path: &TreePath, state: &State) {
        let &State::File { content, size, .. } = state else { return };
        let found = self.contents.entry(content).or_default();
        found.size = size;
        if self.purged.covers(path) { found.is_purged = true } else { _ = found.others.insert(path.clone()) }
    }
}

/// Makes the path unknown in a tree that holds it, so that no restore can take it for absent.
struct Rewrite<'a> {
    store: &'a Store,
    sink: &'a Sink<'a>,
    purged: &'a TreePath,
    done: HashMap<(Hash, usize), Hash>,
}

impl Rewrite<'_> {
    fn tree(&mut self, hash: Hash, steps: &[&[u8]]) -> Result<Hash> {
        if let Some(&done) = self.done.get(&(hash, steps.len())) {
            return Ok(done);
        }
        let mut tree = Tree::clone(&*self.store.tree(hash)?);
        for Entry { name, node, .. } in &mut tree.entries {
            let is_outside_one = self.purged.is_outside() && self.purged.covers(&TreePath::new(name.clone()));
            match node {
                _ if is_outside_one || steps == [name.as_slice()] => *node = Node::unknown(Reason::Purged),
                Node::Directory { tree, .. } if steps[0] == name.as_slice() => *tree = self.tree(*tree, &steps[1..])?,
                _ => {}
            }
        }
        let encoded = tree.encode();
        let rewritten = self.sink.tree(Hash::of_tree(&encoded), &encoded)?;
        self.done.insert((hash, steps.len()), rewritten);
        Ok(rewritten)
    }
}
