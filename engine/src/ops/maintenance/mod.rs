//! Looks after the store: what it holds, whether it is sound, and giving space back.

pub mod doctor;
pub mod purge;
pub mod reach;
pub mod remove;
pub mod status;

use std::fs;
use std::path::Path;

use serde::Serialize;

use crate::model::error::Error;
use crate::model::path::TreePath;
use crate::ops::workspace::Workspace;
use crate::store::points::{Point, PointKind};

/// What a clean-up, deletion or purge removed or, in a dry run, would remove.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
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
    /// What stopped it after it had changed the store. Running it again finishes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<String>,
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

pub fn directory_bytes(directory: &Path) -> u64 {
    let files = fs::read_dir(directory).into_iter().flatten().flatten();
    // A listing's own sizes lag behind open files on Windows.
    files.filter_map(|entry| fs::metadata(entry.path()).ok()).map(|metadata| metadata.len()).sum()
}

impl Workspace {
    /// The size of this workspace's store, its log included.
    pub fn disk_bytes(&self) -> u64 {
        directory_bytes(&self.store.directory)
    }
}

/// Once a removal has changed the store, a failure must not pass for a refusal.
pub fn unfinished_removal(cause: Error) -> String {
    format!("The removal was made, but its content is not yet cleared from the store's files. Run it again. {cause}")
}
