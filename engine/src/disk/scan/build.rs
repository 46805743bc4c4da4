//! Builds the trees of listed folders from the bottom up, and the cache rows that go with them.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use crate::disk::scan::folder::Sealed;
use crate::disk::scan::found::Found;
use crate::disk::scan::totals::Totals;
use crate::disk::scan::walk::Walked;
use crate::disk::scan::watch::Subtree;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::{Reason, Unprotected};
use crate::model::tree::Node;
use crate::store::sink::Sink;

pub struct Built {
    pub tree: Hash,
    pub totals: Totals,
    pub dropped: Vec<Unprotected>,
    /// The cache rows that changed. `None` removes one.
    pub listings: Vec<(TreePath, Option<Vec<u8>>)>,
    pub subtrees: Vec<(TreePath, Subtree)>,
}

pub fn build_trees(walked: Walked, cached: &HashMap<TreePath, Vec<u8>>, sink: &Sink) -> Result<Built> {
    let Walked { mut folders, reused, over_budget, .. } = walked;
    let (mut dropped, mut listings, mut subtrees) = (vec![], vec![], vec![]);
    if !reused {
        let listed: HashSet<_> = folders.iter().map(|folder| &folder.path).collect();
        listings.extend(cached.keys().filter(|path| !listed.contains(path)).map(|path| (path.clone(), None)));
    }
    // The walk lists by depth, so the folders come in long runs of which none is another's parent.
    let runs = folders.iter().map(|folder| folder.depth).dedup_with_count().map(|(length, _)| length).collect_vec();
    for length in runs.into_iter().rev() {
        let mut run = folders.split_off(folders.len() - length);
        run.par_iter_mut().with_min_len(2).try_for_each(|folder| folder.seal(cached, sink))?;
        for mut folder in run {
            if folder.torn_at.is_some() {
                dropped.push(Unprotected { path: folder.path.clone(), reason: Reason::Changing });
                (folder.rest, folder.watched) = (Some(Reason::Changing), false);
            }
            let hash = folder.sealed.as_ref().map(|sealed| sealed.tree).filter(|_| folder.torn_at.is_none());
            if let Some(Sealed { tree, listing, dropped: own }) = folder.sealed {
                dropped.extend(own);
                listings.extend(listing.map(|listing| (folder.path.clone(), Some(listing))));
                let watched = folder.watched && !(over_budget && folder.totals.budgeted_entries > 0);
                subtrees.push((folder.path, Subtree { watched, setting: folder.setting, tree, totals: folder.totals }));
            }
            let Some((parent, slot)) = folder.parent else {
                dropped.sort_by(|left, right| left.path.cmp(&right.path));
                let tree = hash.expect("the root is never skipped");
                return Ok(Built { tree, totals: folder.totals, dropped, listings, subtrees });
            };
            let parent = &mut folders[parent];
            parent.totals += folder.totals;
            parent.watched &= folder.watched;
            let found = &mut parent.slots[slot].found;
            *found = Found::Node(match (hash, &*found) {
                (Some(tree), Found::Directory(stat)) => Node::Directory { tree, mode: stat.mode },
                _ if folder.vanished => Node::Absent,
                _ => Node::unknown(folder.rest.unwrap_or(Reason::Unvisited)),
            });
        }
    }
    unreachable!("the root is the first folder")
}
