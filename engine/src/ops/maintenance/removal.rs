//! The result of taking something out of the store.

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::error::Error;
use crate::model::path::TreePath;
use crate::model::point::{Point, PointKind};
use crate::model::problem::Problem;

/// What a clean-up, deletion or purge removed or, in a dry run, would remove.
#[skip_serializing_none]
#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Removal {
    pub bytes: u64,
    /// Points removed or, for a purge, points that held the path.
    pub points: usize,
    /// Among them.
    pub rescues: usize,
    pub named: Vec<String>,
    /// The session's points that stay because a fork uses them.
    pub kept_points: usize,
    /// Other paths whose content equals a purged one's, and so is still stored.
    pub same_content: Vec<TreePath>,
    /// For a purge, the first of the paths that matched. With none it did nothing.
    pub paths: Option<Vec<TreePath>>,
    pub path_count: Option<usize>,
    /// The size of the damaged files that repairs had kept, which go too.
    pub damaged_copy_bytes: Option<u64>,
    /// For a purge, the points that lose their copy of the repository, since it holds the path.
    pub repository_copies: Option<usize>,
    /// The last copy of a deleted repository goes with the points.
    pub last_repository: Option<bool>,
    /// What stopped it after it had changed the store. Running it again finishes it.
    pub unfinished: Option<Problem>,
}

impl Removal {
    pub fn of<'a>(points: impl Iterator<Item = &'a Point> + Clone) -> Self {
        Self {
            points: points.clone().count(),
            rescues: points.clone().filter(|point| point.place.kind == PointKind::Rescue).count(),
            named: points.filter_map(|point| point.place.name.clone()).collect(),
            ..Self::default()
        }
    }
}

/// Once a removal has changed the store, a failure must not pass for a refusal.
pub fn unfinished_removal(cause: Error) -> Problem {
    Problem::RemovalUnfinished { cause: cause.into() }
}
