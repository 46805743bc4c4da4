//! Which sessions keep each point alive.

use std::collections::HashMap;

use itertools::Itertools;

use crate::model::error::Result;
use crate::model::point::Point;
use crate::ops::maintenance::reach::{Roots, read_roots};
use crate::ops::workspace::Workspace;

pub struct Users {
    /// The `seq` up to which each session has given up its points.
    cleared: HashMap<String, i64>,
    /// The sessions that hold each turn.
    holders: HashMap<String, Vec<String>>,
    /// The sessions that can redo to each rescue.
    redoers: HashMap<String, Vec<String>>,
    unfinished_rescue: Option<String>,
}

impl Users {
    pub fn read(workspace: &Workspace, roots: &Roots) -> Result<Self> {
        let (cleared, holders) = workspace.store.read(|db| Ok((db.cleared()?, db.holders()?)))?;
        let redoable = roots.restores.iter().filter(|restore| !restore.undone && restore.about.is_none());
        let redoers = redoable.filter_map(|restore| Some((restore.rescue.clone()?, restore.session.clone())));
        let unfinished_rescue = workspace.unfinished()?.and_then(|restore| restore.rescue);
        Ok(Self { cleared, holders, redoers: redoers.into_group_map(), unfinished_rescue })
    }

    /// The sessions that use a point: its maker, forks that inherited its turn, and any that can redo to it. Deleted
    /// sessions do not count, and a save has none.
    pub fn of<'a>(&'a self, point: &'a Point) -> Vec<&'a str> {
        if point.is_save() {
            return vec![];
        }
        let holders = point.place.turn.as_ref().and_then(|turn| self.holders.get(turn));
        let all = holders.into_iter().chain(self.redoers.get(&point.id)).flatten().chain([&point.place.session]);
        let alive = all.filter(|user| self.cleared.get(*user).is_none_or(|&up_to| up_to < point.seq));
        alive.map(String::as_str).sorted().dedup().collect()
    }

    /// Whether a roll-back needs this point, in which case no deletion takes it.
    pub fn is_pinned(&self, point: &Point) -> bool {
        Some(&point.id) == self.unfinished_rescue.as_ref()
    }

    pub fn points_by_session<'a>(&'a self, roots: &'a Roots) -> HashMap<&'a str, Vec<&'a Point>> {
        roots.points.iter().flat_map(|point| self.of(point).into_iter().map(move |user| (user, point))).into_group_map()
    }
}

/// The sessions whose latest point is older than `at`, in milliseconds since the epoch.
pub fn sessions_before(workspace: &Workspace, at: i64) -> Result<Vec<String>> {
    let roots = read_roots(&workspace.store)?;
    let users = Users::read(workspace, &roots)?;
    let old =
        users.points_by_session(&roots).into_iter().filter(|(_, points)| points.iter().all(|point| point.at < at));
    Ok(old.map(|(session, _)| session.into()).sorted().collect())
}
