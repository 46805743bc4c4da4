//! Counts what a scan would hold, without storing anything.

use std::path::Path;

use crate::disk::platform;
use crate::disk::scan::folder::Folder;
use crate::disk::scan::found::Found;
use crate::model::problem::Problem;
use crate::model::state::{Reason, Unprotected};
use crate::model::tree::Node;

/// What a scan would cover, found without storing anything.
#[derive(Default)]
pub struct Survey {
    pub files: u64,
    pub bytes: u64,
    pub reduced: bool,
    pub unprotected: Vec<Unprotected>,
    /// Why every capture walks, if it does.
    pub unwatched: Option<Problem>,
}

/// Counts what a scan would hold, opening each file that it would have to read.
pub fn count_into(folders: &[Folder], root: &Path, survey: &mut Survey) {
    for folder in folders.iter().filter(|folder| !folder.vanished) {
        survey.unprotected.extend(folder.unprotected_rest());
        for slot in &folder.slots {
            let path = folder.path.join(&slot.name);
            match slot.found {
                Found::File { content: None, .. } if platform::open_to_read(&path.under(root)).is_err() => {
                    survey.unprotected.push(Unprotected { path, reason: Reason::Unreadable });
                }
                Found::File { stat, .. } => {
                    (survey.files, survey.bytes) = (survey.files + 1, survey.bytes + stat.stamp.size)
                }
                Found::Node(Node::Unknown { reason, .. }) => survey.unprotected.push(Unprotected { path, reason }),
                _ => {}
            }
        }
    }
}
