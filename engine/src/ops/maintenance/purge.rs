//! Takes paths out of every point, for a secret that should never have been captured.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use itertools::Itertools;

use crate::disk::exclusions::Exclusions;
use crate::disk::scan::listing::forget_content;
use crate::model::change::LISTED_UNPROTECTED;
use crate::model::control::Control;
use crate::model::database;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::{PathSet, TreePath, parents_of};
use crate::model::point::Point;
use crate::model::state::{Reason, State};
use crate::model::tree::Node;
use crate::ops::maintenance::copies::{copies_holding, has_unlisted_copy, paths_in_copies};
use crate::ops::maintenance::quotations::{QUOTABLE_BYTES, Telltales};
use crate::ops::maintenance::reach::{Reach, Roots, read_roots, visit_paths};
use crate::ops::maintenance::removal::{Removal, unfinished_removal};
use crate::ops::maintenance::remove::{find_garbage, sweep};
use crate::ops::maintenance::rewrite::{Fate, Rewrite};
use crate::ops::workspace::Workspace;
use crate::store::Store;
use crate::store::purged::Purged;
use crate::store::sink::Sink;

/// Every version of every path in the store.
type Versions = HashMap<TreePath, HashSet<State>>;

/// What a purge takes.
struct Matches {
    /// The matching paths, each standing for all that is below it too.
    paths: PathSet,
    pattern: Option<String>,
}

/// Takes a path out of every point, and keeps it out unless nothing matched. If neither the store nor the disk has the
/// path, `typed` is read as an ignore pattern. If this is interrupted, run it again.
#[tracing::instrument(skip_all)]
pub fn purge(workspace: &Workspace, typed: &TreePath, dry_run: bool, control: &Control) -> Result<Removal> {
    let (store, locked) = (&workspace.store, workspace.lock_for_upkeep(control)?);
    let (roots, mut versions) = (read_roots(store)?, Versions::new());
    let damage = visit_paths(store, &roots, control, |path, state| {
        if !state.is_absent() {
            versions.entry(path.clone()).or_default().insert(state.clone());
        }
        Ok(())
    })?;
    // A damaged tree may hold the path, and it cannot be taken out of that.
    damage.map_or(Ok(()), Err)?;
    let matches = Matches::find(workspace, typed, &versions, &roots.points)?;
    let removal = forecast(store, &roots, &matches, &versions, control)?;
    if dry_run {
        return Ok(removal);
    }
    if let Some(pattern) = matches.pattern.as_ref().filter(|_| matches.paths.is_empty()) {
        return Err(Error::PatternUnmatched { pattern: pattern.clone() });
    }
    take_out(store, &roots, &matches, &versions)?;
    // The store has changed, so it is too late to cancel.
    let finish = || {
        sweep(&locked, find_garbage(&locked, &read_roots(store)?, &Control::default())?)?;
        if !matches.paths.is_empty() {
            store.discard_copies()?;
        }
        store.rewrite()
    };
    Ok(Removal { unfinished: finish().err().map(unfinished_removal), ..removal })
}

/// The purged paths and patterns, in the form that `cover_again` takes.
pub fn purged_rules(workspace: &Workspace) -> Result<Vec<TreePath>> {
    let rule = |Purged { path, pattern }| pattern.map_or(path, TreePath::new);
    let rules: PathSet = workspace.store.read(|db| db.purged())?.into_iter().map(rule).collect();
    let is_side =
        |rule: &TreePath| database::main_of(rule.bytes()).is_some_and(|main| rules.contains(&TreePath::new(main)));
    Ok(rules.iter().filter(|rule| !is_side(rule)).cloned().collect())
}

/// What an earlier purge of the same path or pattern took.
pub(super) fn purged_as(workspace: &Workspace, typed: &TreePath) -> Result<Vec<Purged>> {
    let (path, mut purged) = (workspace.normalise(typed), workspace.store.read(|db| db.purged())?);
    purged.retain(|purged| match &purged.pattern {
        Some(pattern) => *pattern == pattern_of(workspace, typed),
        None => purged.path == path || database::main_of(purged.path.bytes()) == Some(path.bytes()),
    });
    Ok(purged)
}

/// A pattern with a slash is taken from the workspace's root, however its start is spelled.
fn pattern_of(workspace: &Workspace, typed: &TreePath) -> String {
    let path = workspace.normalise(typed);
    let is_rooted = typed.bytes().trim_end_with(|last| last == '/').contains(&b'/') && !path.is_outside();
    format!("{}{path}", if is_rooted { "/" } else { "" })
}

impl Matches {
    fn find(workspace: &Workspace, typed: &TreePath, versions: &Versions, points: &[Point]) -> Result<Self> {
        let (path, root) = (workspace.normalise(typed), &workspace.root);
        if path.is_root() || (path.is_outside() && root.starts_with(path.under(root))) {
            return Err(Error::PurgeOfEverything);
        }
        let in_git = paths_in_copies(&workspace.store, points)?;
        let matching = |rules: Exclusions, reason| -> PathSet {
            let is_match = |path: &TreePath, state: &State| rules.of(path, state.is_directory()) == Some(reason);
            let held = versions.iter().filter(|(path, states)| states.iter().any(|state| is_match(path, state)));
            let committed = in_git.iter().filter(|path| rules.of(path, false) == Some(reason));
            held.map(|(path, _)| path).chain(committed).cloned().collect()
        };
        let exactly = Exclusions::new(root, String::new(), vec![(path.clone(), Reason::Purged)])?;
        let (mut paths, mut pattern) = (matching(exactly, Reason::Purged), None);
        // Add what an earlier purge took, so that one that was interrupted can be finished.
        paths.extend(purged_as(workspace, typed)?.into_iter().filter(|was| was.pattern.is_none()).map(|was| was.path));
        // No point has an excluded path, but a copy of store format 2 may.
        let is_excluded = workspace.exclusions().is_ok_and(|rules| rules.of(&path, true) == Some(Reason::Excluded));
        let may_be_in_git =
            TreePath::from(".git").covers(&path) || (is_excluded && has_unlisted_copy(&workspace.store, points)?);
        if (path.is_outside() && !paths.is_empty()) || may_be_in_git {
            paths.insert(path.clone());
        }
        // Brackets alone are no sign of a pattern: `app/[id]` is a common name, and a wrong match cannot be taken back.
        let has_wildcard = path.bytes().find_byteset("*?").is_some();
        if paths.is_empty() && has_wildcard && path.under(root).symlink_metadata().is_err() {
            let text = pattern.insert(pattern_of(workspace, typed));
            let bad = || Error::BadPattern { pattern: text.clone() };
            let rules = Exclusions::new(root, text.clone(), vec![]).ok().filter(|_| !text.contains(['\n', '\r']));
            paths = matching(rules.ok_or_else(bad)?, Reason::Excluded);
            paths.extend(purged_as(workspace, typed)?.into_iter().map(|was| was.path));
        }

        // Purge a database's side files too, since its log holds its latest rows.
        for side in paths.iter().flat_map(|main| database::sides_of(main.bytes())).map(TreePath::new).collect_vec() {
            for content in versions.get(&side).into_iter().flatten().filter_map(State::content) {
                if database::starts_like_a_side_file(&workspace.store.head(content)?) {
                    paths.insert(side.clone());
                }
            }
        }
        let all = Self { paths, pattern };
        let outermost = all.paths.iter().filter(|path| !path.ancestors().any(|parent| all.paths.contains(&parent)));
        Ok(Self { paths: outermost.cloned().collect(), pattern: all.pattern })
    }

    fn covers(&self, path: &TreePath) -> bool {
        self.paths.contains(path) || path.ancestors().any(|parent| self.paths.contains(&parent))
    }

    /// What the point has at each path.
    fn nodes_in(&self, store: &Store, point: &Point) -> Result<Vec<Node>> {
        self.paths.iter().map(|path| Ok(store.entry(point.tree, path)?.node)).collect()
    }
}

fn forecast(
    store: &Store,
    roots: &Roots,
    matches: &Matches,
    versions: &Versions,
    control: &Control,
) -> Result<Removal> {
    let mut holding = Vec::new();
    for point in &roots.points {
        if matches.nodes_in(store, point)?.iter().any(|node| node.state().is_ok_and(|state| !state.is_absent())) {
            holding.push(point);
        }
    }
    let each = || versions.iter().flat_map(|(path, states)| states.iter().map(move |state| (path, state)));
    let mut is_freed = Reach::new(store, control, |one, other| one && other);
    each().try_for_each(|(path, state)| is_freed.state(state, matches.covers(path)))?;
    let content_of = |state: &State| state.content().filter(|&content| content != Hash::of(b""));
    let purged: HashSet<_> =
        each().filter(|(path, _)| matches.covers(path)).filter_map(|(_, state)| content_of(state)).collect();
    let is_copy = |state| content_of(state).is_some_and(|content| purged.contains(&content));
    let copies = each().filter(|&(path, state)| is_copy(state) && !matches.covers(path)).map(|(path, _)| path.clone());
    let kept = if matches.paths.is_empty() { 0 } else { store.kept_bytes() };
    Ok(Removal {
        bytes: is_freed.bytes_by_owner()?.get(&true).unwrap_or(&0) + kept,
        same_content: BTreeSet::from_iter(copies).into_iter().collect(),
        paths: Some(matches.paths.iter().take(LISTED_UNPROTECTED).cloned().collect()),
        path_count: Some(matches.paths.len()),
        repository_copies: Some(copies_holding(store, &roots.points, &matches.paths)?.len()).filter(|&count| count > 0),
        damaged_copy_bytes: (kept > 0).then_some(kept),
        ..Removal::of(holding.into_iter())
    })
}

/// Makes the paths unknown in every point and record. Their content is garbage afterwards.
fn take_out(store: &Store, roots: &Roots, matches: &Matches, versions: &Versions) -> Result<()> {
    if matches.paths.is_empty() {
        return Ok(());
    }
    let (sink, parents) = (Sink::new(store), parents_of(matches.paths.iter()));
    let mut rewrite = Rewrite::new(store, &sink, |path: &TreePath, _: &Node| match () {
        () if matches.paths.contains(path) => Fate::Replace(Node::unknown(Reason::Purged)),
        () if parents.contains(path) => Fate::LookInside,
        () => Fate::Keep,
    });
    let trees: Vec<_> = roots.points.iter().map(|point| rewrite.root(point.tree)).try_collect()?;
    let mut changed_during = Vec::new();
    for (before, after) in roots.points.iter().tuple_windows() {
        if matches.nodes_in(store, before)? != matches.nodes_in(store, after)? {
            changed_during.push((before.seq, after.seq));
        }
    }
    let copies = copies_holding(store, &roots.points, &matches.paths)?;
    let telltales = telltales_of(store, matches, versions)?;
    store.write("purge.points", |db| {
        sink.finish(db)?;
        matches.paths.iter().try_for_each(|path| db.add_purged(path, matches.pattern.as_deref()))?;
        roots.points.iter().zip(trees).try_for_each(|(point, tree)| db.replace_tree(point.seq, tree))?;
        copies.iter().try_for_each(|point| db.forget_repository(point.seq))?;
        for edit in roots.edits.iter().filter(|edit| matches.covers(&edit.path)) {
            db.remove_edit(edit.id)?;
        }
        for restore in &roots.restores {
            let mut journal = db.journal(&restore.id)?;
            journal.writes.retain(|write| !matches.covers(&write.path));
            db.save_journal(&restore.id, &journal)?;
        }
        // A command's own text may hold what it wrote, as `echo KEY=… > .env` does.
        db.blank_commands_during(&changed_during)?;
        db.quotations()?.iter().filter(|text| telltales.show_in(text)).try_for_each(|text| db.hide_quotation(text))?;
        db.forget_moves(|path| matches.covers(path))?;
        db.forget_plans()?;
        db.forget_derived()?;
        db.renew_edition()?;
        forget_content(db, |file, _| matches.covers(file))
    })
}

fn telltales_of(store: &Store, matches: &Matches, versions: &Versions) -> Result<Telltales> {
    let mut telltales = Telltales::default();
    matches.paths.iter().for_each(|path| telltales.add_name(path));
    for state in versions.iter().filter(|(path, _)| matches.covers(path)).flat_map(|(_, states)| states) {
        if let State::File { content, size: ..=QUOTABLE_BYTES, .. } = *state {
            match store.bytes(content) {
                // Damaged content gives no words to look for, and is purged all the same.
                Err(Error::StoreDamaged { .. }) => {}
                bytes => telltales.add_content(&bytes?),
            }
        }
    }
    Ok(telltales)
}
