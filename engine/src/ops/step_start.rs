//! Works out the point before a step from a later scan, so that tools that declare their writes wait for no scan.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;
use ts_rs::TS;

use crate::model::database;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::{LinkTarget, State};
use crate::model::tree::{Entry, Node, Tree};
use crate::store::Store;
use crate::store::sink::Sink;

/// A step whose tools have begun without a point before them. They have changed nothing but what they declared.
#[derive(Deserialize, TS)]
pub struct StepStart {
    pub step: u32,
    /// All since the conversation's latest capture.
    pub declarations: Vec<i64>,
}

/// The `scanned` tree with each declared path as it was before its first edit. `None` where that would not be a state
/// that the workspace had. The caller holds the lock.
pub fn tree_before(store: &Store, sink: &Sink, scanned: Hash, declarations: &[i64]) -> Result<Option<Hash>> {
    let (edits, latest) = store.read(|db| Ok((db.edits_of(declarations)?, db.latest_point()?)))?;
    let Some(latest) = latest else { return Ok(edits.is_empty().then_some(scanned)) };
    let mut originals = BTreeMap::new();
    for edit in edits.iter().unique_by(|edit| &edit.path) {
        let at_latest = store.entry(latest.tree, &edit.path)?.node;
        // Somebody else has captured since, and a point cannot be put in before theirs.
        let is_overtaken = edit.since != latest.seq && at_latest.state().ok() != edit.before;
        let node = match edit.before.clone() {
            _ if is_overtaken || has_side_file(store, scanned, &edit.path)? => return Ok(None),
            Some(State::Absent) => Node::Absent,
            Some(State::File { content, size, mode }) => Node::File { content, size, mode },
            Some(State::Link(LinkTarget(target))) => Node::Link { target },
            None if at_latest.state().is_err() => at_latest,
            // What was inside a directory is in no pre-image.
            Some(State::Directory { .. }) | None => return Ok(None),
        };
        originals.insert(edit.path.clone(), node);
    }
    if originals.is_empty() {
        return Ok(Some(scanned));
    }
    let reversal = Reversal { store, sink, latest: latest.tree, originals };
    reversal.directory(&TreePath::default(), scanned)?.map(|root| reversal.save(&root)).transpose()
}

/// A database's parts must all be of one moment.
fn has_side_file(store: &Store, tree: Hash, path: &TreePath) -> Result<bool> {
    let sides = database::sides_of(path.bytes()).map(|side| store.state(tree, &TreePath::new(side)));
    sides.into_iter().process_results(|mut states| states.any(|state| matches!(state, Ok(State::File { .. }))))
}

struct Reversal<'a> {
    store: &'a Store,
    sink: &'a Sink<'a>,
    /// The tree of the latest point, which knows the owners that the tools may have replaced.
    latest: Hash,
    originals: BTreeMap<TreePath, Node>,
}

impl Reversal<'_> {
    /// `None` if a file has no directory to go back into.
    fn directory(&self, at: &TreePath, scanned: Hash) -> Result<Option<Tree>> {
        let (mut tree, earlier) = (Tree::clone(&*self.store.tree(scanned)?), self.store.listing(self.latest, at)?);
        let depth = at.steps().len();
        let below = self.originals.keys().filter(|path| at.is_root() || at.covers(path));
        for name in below.filter_map(|path| path.steps().get(depth).copied()).unique() {
            let path = at.join(name);
            let found = tree.node(name).cloned().unwrap_or_else(|| tree.unlisted(&path));
            let Some(node) = self.node(&path, found)? else { return Ok(None) };
            if self.originals.contains_key(&path) && !matches!(node, Node::Directory { .. }) {
                tree.owners.retain(|(owned, _)| owned != name);
                tree.owners.extend(earlier.owner(name).filter(|_| node != Node::Absent).map(|by| (name.into(), by)));
                tree.owners.sort_by(|left, right| left.0.cmp(&right.0));
            }
            let needs_entry = node != tree.unlisted(&path);
            match tree.find(name) {
                Ok(index) if needs_entry => tree.entries[index].node = node,
                Ok(index) => drop(tree.entries.remove(index)),
                Err(index) if needs_entry => {
                    let git_ignored = earlier.find(name).is_ok_and(|index| earlier.entries[index].git_ignored);
                    tree.entries.insert(index, Entry { name: name.into(), node, git_ignored });
                }
                Err(_) => {}
            }
        }
        Ok(Some(tree))
    }

    /// What was at a path that is declared or leads to one, given what the scan `found` there.
    fn node(&self, path: &TreePath, found: Node) -> Result<Option<Node>> {
        Ok(match (self.originals.get(path), found) {
            (original @ (None | Some(Node::Absent)), Node::Directory { tree, mode }) => {
                let Some(inside) = self.directory(path, tree)? else { return Ok(None) };
                // A directory that a tool made stays if somebody else has put a file in it.
                let is_tools = original.is_some() && inside.entries.iter().all(|entry| entry.node == Node::Absent);
                Some(if is_tools { Node::Absent } else { Node::Directory { tree: self.save(&inside)?, mode } })
            }
            (Some(original), _) => Some(original.clone()),
            // Nothing below it is claimed to be absent.
            (None, unknown @ Node::Unknown { .. }) => Some(unknown),
            (None, _) => None,
        })
    }

    fn save(&self, tree: &Tree) -> Result<Hash> {
        self.sink.tree(tree, None)
    }
}
