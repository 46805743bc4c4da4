//! Looks after the store: what it holds, whether it is sound, and giving space back.

mod doctor;
mod purge;
mod reach;
mod remove;
mod status;

use std::fs;
use std::path::Path;

use serde::Serialize;

pub use doctor::{Finding, Health, Level};
pub use status::{Coverage, SessionUsage, Status, Usage};

use crate::{TreePath, Workspace};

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
}

impl Removal {
    fn of<'a>(points: impl Iterator<Item = &'a crate::Point> + Clone) -> Self {
        Self {
            points: points.clone().count(),
            rescues: points.clone().filter(|point| point.place.kind == crate::PointKind::Rescue).count(),
            named: points.filter_map(|point| point.place.name.clone()).collect(),
            ..Self::default()
        }
    }
}

fn directory_bytes(directory: &Path) -> u64 {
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
