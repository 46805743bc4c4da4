//! What takes the store's space. Each size is what removing its owner would free.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::ops::maintenance::reach::{Reach, Roots, visit_paths};
use crate::ops::maintenance::stores::{WorkspaceUsage, list_stores};
use crate::ops::maintenance::users::Users;
use crate::ops::workspace::Workspace;
use crate::store::Store;

const LARGEST_FILES: usize = 10;
/// A smaller file is not worth a decision.
const LARGE_BYTES: u64 = 100 << 10;

/// `disk_bytes` is the sessions' `bytes` plus `shared_bytes` plus `other_bytes`.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// For display, like `workspace`.
    pub data_dir: String,
    /// The workspace's path.
    pub workspace: String,
    /// The size of this workspace's store.
    pub disk_bytes: u64,
    /// Stored bytes that several sessions use.
    pub shared_bytes: u64,
    /// Indexes, previews, the write-ahead log and free pages.
    pub other_bytes: u64,
    /// What a plain copy of every point would take.
    pub logical_bytes: u64,
    /// How many there are in all.
    pub points: usize,
    /// Each session that has made or inherited points, the most recent last.
    pub sessions: Vec<SessionUsage>,
    /// Every workspace in the data directory, this one included.
    pub workspaces: Vec<WorkspaceUsage>,
}

/// What one session takes.
#[skip_serializing_none]
#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct SessionUsage {
    /// Its id.
    pub session: String,
    /// The session that it was forked from.
    pub parent: Option<String>,
    /// How many it has made.
    pub points: usize,
    /// Stored bytes that no other session uses, and so what deleting it would free.
    pub bytes: u64,
    /// Of its latest point.
    pub at: i64,
}

#[derive(Debug, Serialize, TS)]
pub struct LargeFile {
    #[serde(flatten)]
    pub path: TreePath,
    /// Of all its versions as stored, without what other paths hold too.
    pub bytes: u64,
}

pub fn read_usage(workspace: &Workspace, roots: &Roots, users: &Users, control: &Control) -> Result<Usage> {
    let store = &workspace.store;
    // What several sessions use has no one owner.
    let (mut reach, mut turns, mut rescues) = (Reach::new(store, control, |_, _| None), HashMap::new(), HashMap::new());
    for point in &roots.points {
        let owner = users.of(point).into_iter().exactly_one().ok().filter(|_| !users.is_pinned(point));
        reach.point(point, owner)?;
        turns.insert(&point.place.turn, owner);
        rescues.insert(Some(&point.id), owner);
    }
    for edit in &roots.edits {
        let of_turn = turns.get(&edit.turn).filter(|_| edit.turn.is_some());
        reach.edit(edit, of_turn.copied().unwrap_or(Some(edit.session.as_str())))?;
    }
    for restore in &roots.restores {
        reach.restore(restore, rescues.get(&restore.rescue.as_ref()).copied().flatten())?;
    }
    let owned = reach.bytes_by_owner()?;

    let mut parents = store.read(|db| db.parents())?;
    let sessions = users.points_by_session(roots).into_iter().map(|(session, points)| SessionUsage {
        session: session.into(),
        parent: parents.remove(session).flatten(),
        points: points.iter().filter(|point| point.place.session == session).count(),
        bytes: owned.get(&Some(session)).copied().unwrap_or(0),
        at: points[points.len() - 1].at,
    });
    let sessions: Vec<_> = sessions.sorted_by_key(|usage| (usage.at, usage.session.clone())).collect();
    let (disk_bytes, shared_bytes) = (store.disk_bytes(), owned.get(&None).copied().unwrap_or(0));
    Ok(Usage {
        data_dir: workspace.settings.data_dir.display().to_string(),
        workspace: workspace.root.display().to_string(),
        other_bytes: disk_bytes.saturating_sub(shared_bytes + sessions.iter().map(|usage| usage.bytes).sum::<u64>()),
        logical_bytes: roots.points.iter().map(|point| point.bytes).sum(),
        points: roots.points.len(),
        workspaces: list_stores(&workspace.settings.data_dir),
        disk_bytes,
        shared_bytes,
        sessions,
    })
}

/// For each session that shares points, the others that use them.
pub fn co_holders(roots: &Roots, users: &Users) -> BTreeMap<String, BTreeSet<String>> {
    let groups = roots.points.iter().map(|point| users.of(point)).unique();
    let pairs = groups.flat_map(|group| group.into_iter().permutations(2));
    pairs.map(|pair| (pair[0].to_owned(), pair[1].to_owned())).into_grouping_map().collect().into_iter().collect()
}

pub fn largest_files(store: &Store, roots: &Roots, control: &Control) -> Result<Vec<LargeFile>> {
    let (mut reach, mut numbers) = (Reach::new(store, control, |_, _| None), HashMap::new());
    visit_paths(store, roots, control, |path, state| {
        let next = numbers.len();
        reach.state(state, Some(*numbers.entry(path.clone()).or_insert(next)))
    })?;
    let owned = reach.bytes_by_owner()?;
    let files = numbers.into_iter().filter_map(|(path, number)| Some((Reverse(*owned.get(&Some(number))?), path)));
    let largest = files.k_smallest(LARGEST_FILES).map(|(Reverse(bytes), path)| LargeFile { path, bytes });
    Ok(largest.filter(|file| file.bytes >= LARGE_BYTES).collect())
}
