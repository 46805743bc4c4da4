//! The exact difference between the workspace and an older point.

use std::collections::{BTreeMap, HashMap};

use crate::model::author::Edit;
use crate::model::change::FileChange;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::left::{Cause, Left};
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::model::session::Family;
use crate::model::state::{Reason, State};
use crate::model::tree::Node;
use crate::store::Store;

/// A point, filled in with the pre-images that were declared later for paths that it never looked at.
pub struct Past<'a> {
    store: &'a Store,
    tree: Hash,
    first_edits: HashMap<TreePath, Edit>,
}

/// A state, and the turn that it is "as of" if the point itself does not hold it.
pub type Recalled = Result<(State, Option<String>), Reason>;

impl<'a> Past<'a> {
    pub fn at(store: &'a Store, family: &Family, point: &Point, until: Option<i64>) -> Result<Self> {
        let edits = store.read(|db| db.edits_declared_between(family, point.seq, until.unwrap_or(i64::MAX)))?;
        let first_edits = edits.into_iter().rev().map(|edit| (edit.path.clone(), edit)).collect();
        Ok(Self { store, tree: point.tree, first_edits })
    }

    pub fn recall(&self, path: &TreePath) -> Result<Recalled> {
        Ok(self.fill_in(path, &self.store.entry(self.tree, path)?.node))
    }

    fn fill_in(&self, path: &TreePath, node: &Node) -> Recalled {
        match (node, self.first_edits.get(path)) {
            // A stamp shows that the point saw a file there, so it cannot have been absent.
            (&Node::Unknown { reason, stamp }, Some(Edit { before: Some(before), turn, .. }))
                if reason.yields_to_a_look() && (stamp == 0 || !before.is_absent()) =>
            {
                Ok((before.clone(), turn.clone()))
            }
            _ => node.state().map(|state| (state, None)),
        }
    }
}

/// In each change, `before` is the newer side and `after` the older point's.
pub struct Sides {
    pub files: BTreeMap<TreePath, FileChange>,
    pub left: Vec<Left>,
}

impl Sides {
    /// The newer side is a tree, with its `seq` if it is a point's.
    pub fn between(store: &Store, family: &Family, (newer, until): (Hash, Option<i64>), older: &Point) -> Result<Self> {
        let past = Past::at(store, family, older, until)?;
        let mut sides = Self { files: BTreeMap::new(), left: vec![] };
        for found in store.differences(newer, older.tree)?.iter() {
            let path = found.path.clone();
            match (found.before.state(), past.fill_in(&path, &found.after)) {
                (Ok(before), Ok((after, _))) if before == after => {}
                (Ok(before), Ok((after, as_of))) => {
                    let file = FileChange::new(path.clone(), before, after);
                    sides.files.insert(path, FileChange { as_of, git_ignored: found.git_ignored, ..file });
                }
                (Err(reason), _) | (_, Err(reason)) => {
                    let is_named_already = sides.left.last().is_some_and(|above| above.path.covers(&path));
                    // A skipped directory has not changed merely because one side looked into it for a single file.
                    let both_skip =
                        store.inside(&found.before)?.rest.is_some() && store.inside(&found.after)?.rest.is_some();
                    let is_directory = |node: &Node| matches!(node, Node::Directory { .. });
                    if !is_named_already && !(both_skip && (is_directory(&found.before) || is_directory(&found.after)))
                    {
                        let is_gone = found.before == Node::Absent && reason != Reason::Unvisited;
                        let cause = is_gone.then_some(Cause::Vanished);
                        sides.left.push(Left { cause, ..Left::new(path, reason) });
                    }
                }
            }
        }
        Ok(sides)
    }
}
