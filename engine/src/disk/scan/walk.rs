//! Decides which directories to list, in which order, and when to stop.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;

use parking_lot::Mutex;
use rayon::prelude::*;

use crate::disk::access::{Opened, READ_AND_SEARCH};
use crate::disk::git::Scope;
use crate::disk::platform;
use crate::disk::scan::budget;
use crate::disk::scan::context::{Mode, Walk};
use crate::disk::scan::dependencies::is_named_as_dependency;
use crate::disk::scan::folder::{Folder, Visit};
use crate::disk::scan::found::Found;
use crate::disk::scan::listing::Listing;
use crate::disk::scan::totals::{BUDGET_ENTRIES, Totals};
use crate::model::control::Phase;
use crate::model::error::{Error, Result};
use crate::model::path::{TreePath, names_in};
use crate::model::problem::Problem;
use crate::model::state::Reason;
use crate::model::tree::Node;

const MAX_PLAIN_BYTES: u64 = 8 << 30;
const MAX_DEPTH: usize = 256;
/// Limits are checked between batches. Batches under a budget are small, so that they overshoot it little.
const PLAIN_BATCH: usize = 2048;
const BUDGETED_BATCH: usize = 32;

pub struct Walked {
    /// Parents come before their children, so the root is first.
    pub folders: Vec<Folder>,
    pub mode: Mode,
    pub reused: bool,
    pub over_budget: bool,
    pub totals: Totals,
    /// The directories that were opened for the scan stay open until their files are read.
    _opened: Opened,
}

impl Walked {
    /// Whether a walk with reduced coverage left nothing out, so that the workspace may well fit again.
    pub fn could_be_full(&self, max_entries: u64) -> bool {
        let Totals { plain_entries, budgeted_entries, plain_bytes, .. } = self.totals;
        let is_whole = !self.over_budget && self.folders.iter().all(|folder| folder.rest != Some(Reason::Reduced));
        is_whole && plain_entries + budgeted_entries <= max_entries && plain_bytes <= MAX_PLAIN_BYTES
    }
}

#[derive(Default)]
struct Frontier {
    folders: Vec<Folder>,
    plain: Vec<Visit>,
    /// The directories under the budget. Those nearest to the top of their git-ignored tree come first or, under
    /// reduced coverage, the most recently changed.
    budgeted: BTreeMap<(Reverse<i64>, TreePath), Visit>,
    totals: Totals,
    reused: Option<Totals>,
    /// The root's device. Directories on another device, and all below them, are never left to the watcher.
    device: u64,
    opened: Opened,
}

impl Walk<'_> {
    pub fn run(self) -> Result<Walked> {
        let root = self.site.root;
        let is_vast = root.parent().is_none()
            || std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok()).as_deref() == Some(root);
        let reduced = Self { mode: Mode { reduced: true, reuse: false }, ..self };
        let walk = if self.mode.reduced || is_vast { reduced } else { self };
        let Some(Frontier { mut folders, totals, reused, opened, .. }) = walk.list_all()? else { return reduced.run() };
        let over_budget = totals.over_budget();
        let has_new_link = folders.iter().any(|folder| folder.has_new_link);
        // Which files fit the budget depends on all of them.
        if reused.is_some_and(|reused| has_new_link || (over_budget && reused.budgeted_entries > 0)) {
            drop(opened);
            return Self { mode: Mode { reuse: false, ..walk.mode }, ..walk }.run();
        }
        if over_budget {
            budget::enforce(&mut folders, walk.mode.reduced);
        }
        Ok(Walked { folders, mode: walk.mode, reused: reused.is_some(), over_budget, totals, _opened: opened })
    }

    /// Returns `None` if the workspace turns out too large for full coverage.
    fn list_all(&self) -> Result<Option<Frontier>> {
        let root = self.site.root;
        let unusable =
            |error: std::io::Error| Error::BadWorkspace { path: root.into(), cause: Problem::of_io(&error).into() };
        let scope = Scope::around(root, self.exclusions, self.repositories).into();
        let top = platform::stat(&fs::metadata(root).map_err(unusable)?);
        let mut frontier = Frontier {
            plain: vec![Visit {
                path: TreePath::default(),
                depth: 0,
                parent: None,
                scope,
                inode: top.stamp.inode,
                owner: top.owner,
                ignored_from: None,
                only_named: None,
            }],
            device: top.device,
            opened: Opened::in_workspace(root),
            ..Frontier::default()
        };
        loop {
            let batch = self.next_batch(&mut frontier);
            if batch.is_empty() {
                return Ok(Some(frontier));
            }
            self.site.control.check()?;
            let max_entries = self.site.settings.max_entries;
            let entries = Mutex::new(frontier.totals.plain_entries);
            let list = |visit| {
                if !self.mode.reduced && *entries.lock() > max_entries {
                    return None;
                }
                Some(self.list(visit).map_err(unusable).and_then(|mut folder| {
                    *entries.lock() += folder.totals.plain_entries;
                    if let Some(sink) = self.sink.filter(|_| folder.is_settled()) {
                        folder.seal(self.listings, sink)?;
                    }
                    Ok(folder)
                }))
            };
            let listed: Option<Vec<_>> =
                if batch.len() == 1 { batch.iter().map(list).collect() } else { batch.par_iter().map(list).collect() };
            let Some(listed) = listed else { return Ok(None) };
            for folder in listed {
                let folder = folder?;
                if !self.mode.reduced && folder.rest == Some(Reason::Reduced) {
                    return Ok(None);
                }
                self.take_in(folder, &mut frontier);
            }
            let Totals { plain_entries, plain_bytes, budgeted_entries, .. } = frontier.totals;
            if !self.mode.reduced && (plain_entries > max_entries || plain_bytes > MAX_PLAIN_BYTES) {
                return Ok(None);
            }
            self.site.control.report(Phase::List, plain_entries + budgeted_entries, 0);
        }
    }

    fn next_batch(&self, frontier: &mut Frontier) -> Vec<Visit> {
        if !frontier.plain.is_empty() {
            return frontier.plain.split_off(frontier.plain.len().saturating_sub(PLAIN_BATCH));
        }
        let mut batch = Vec::new();
        while batch.len() < BUDGETED_BATCH
            && let Some((_, mut visit)) = frontier.budgeted.pop_first()
        {
            // A directory that was listed before keeps its place, like the files in it, up to a hard limit.
            let held =
                !self.mode.reduced && self.listings.get(&visit.path).is_some_and(|row| Listing::was_complete(row));
            if frontier.totals.budgeted_entries > BUDGET_ENTRIES * if held { 5 } else { 1 } {
                visit.only_named = Some(if self.mode.reduced { Reason::Reduced } else { Reason::Budget });
            }
            match (self.skip(&visit), visit.parent) {
                (Some(node), Some((folder, slot))) => frontier.folders[folder].slots[slot].found = Found::Node(node),
                _ => batch.push(visit),
            }
        }
        batch
    }

    /// The node of a directory that has no path in it to look at.
    fn skip(&self, visit: &Visit) -> Option<Node> {
        let reason = visit.only_named?;
        let mut wanted = names_in(self.named, &visit.path).chain(visit.scope.tracked_in(&visit.path));
        wanted.next().is_none().then(|| Node::unknown(reason))
    }

    /// Queues the subdirectories of a listed folder, or settles them without a listing.
    fn take_in(&self, mut folder: Folder, frontier: &mut Frontier) {
        frontier.totals += folder.totals;
        if folder.followed {
            frontier.reused.get_or_insert_default();
        }
        if let Some((parent, slot)) = folder.parent {
            let on_same_device = matches!(frontier.folders[parent].slots[slot].found, Found::Directory(stat) if stat.device == frontier.device);
            folder.watched &= on_same_device;
        }
        for (index, slot) in folder.slots.iter_mut().enumerate() {
            let Found::Directory(stat) = slot.found else { continue };
            let path = folder.path.join(&slot.name);
            let is_dependency = is_named_as_dependency(&path);
            let visit = Visit {
                path,
                depth: folder.depth + 1,
                parent: Some((frontier.folders.len(), index)),
                scope: folder.scope.clone(),
                inode: stat.stamp.inode,
                owner: stat.owner,
                ignored_from: folder.ignored_from.or(slot.verdict.ignored.then_some(folder.depth + 1)),
                only_named: folder
                    .rest
                    .filter(|&rest| rest != Reason::VersionControl)
                    .or(is_dependency.then_some(Reason::Dependency)),
            };
            if stat.mode & READ_AND_SEARCH != READ_AND_SEARCH && self.shut.iter().any(|shut| shut.covers(&visit.path)) {
                frontier.opened.open(&visit.path, stat.mode);
            }
            let too_deep = (visit.depth > MAX_DEPTH).then(|| Node::unknown(Reason::Unreadable));
            if let Some(node) = too_deep.or_else(|| self.skip(&visit)) {
                slot.found = Found::Node(node);
            } else if let Some(clean) = self.watch.clean(&visit.path, visit.setting()).filter(|_| self.mode.reuse) {
                slot.found = Found::Node(Node::Directory { tree: clean.tree, mode: stat.mode });
                *frontier.reused.get_or_insert_default() += clean.totals;
                frontier.totals += clean.totals;
                folder.totals += clean.totals;
            } else if visit.only_named.is_none() && (visit.ignored_from.is_some() || self.mode.reduced) {
                let depth = visit.depth - visit.ignored_from.unwrap_or(0);
                let rank = if self.mode.reduced { stat.stamp.modified } else { -(depth as i64) };
                frontier.budgeted.insert((Reverse(rank), visit.path.clone()), visit);
            } else {
                frontier.plain.push(visit);
            }
        }
        frontier.folders.push(folder);
    }
}
