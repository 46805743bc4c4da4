//! What takes the store's space. Each size is what removing its owner would free.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::ops::maintenance::reach::Roots;
use crate::ops::maintenance::shares::Shares;
use crate::ops::maintenance::stores::{WorkspaceUsage, list_stores};
use crate::ops::maintenance::users::Users;
use crate::ops::workspace::Workspace;

const LARGEST_FILES: usize = 10;
/// A smaller file is not worth a decision.
const LARGE_BYTES: u64 = 100 << 10;

/// `disk_bytes` is the sessions' `bytes` plus `shared_bytes` plus `other_bytes`.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// For display, like `workspace`.
    pub data_dir: String,
    pub workspace: String,
    pub disk_bytes: u64,
    /// Stored bytes that several sessions use.
    pub shared_bytes: u64,
    /// Indexes, previews, the write-ahead log and free pages.
    pub other_bytes: u64,
    pub points: usize,
    /// Each session that has made or inherited points, the most recent last.
    pub sessions: Vec<SessionUsage>,
    /// Every workspace in the data directory, this one included.
    pub workspaces: Vec<WorkspaceUsage>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct SessionUsage {
    pub session: String,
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

pub fn read_usage(workspace: &Workspace, roots: &Roots, users: &Users, shares: &Shares) -> Result<Usage> {
    let (store, owned) = (&workspace.store, &shares.by_session);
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

pub fn largest_files(shares: Shares) -> Vec<LargeFile> {
    let large = shares.by_file.into_iter().filter(|&(_, bytes)| bytes >= LARGE_BYTES);
    let largest = large.map(|(path, bytes)| (Reverse(bytes), path)).k_smallest(LARGEST_FILES);
    largest.map(|(Reverse(bytes), path)| LargeFile { path, bytes }).collect()
}
