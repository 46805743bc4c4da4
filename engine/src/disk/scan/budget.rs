//! Chooses the files that get a place in the budget.

use std::collections::HashMap;

use bstr::ByteSlice;

use crate::disk::scan::folder::{Folder, Slot};
use crate::disk::scan::found::Found;
use crate::disk::scan::totals::{BUDGET_BYTES, BUDGET_FILES};
use crate::model::state::Reason;

/// The crowd that a file belongs to: all files below git-ignored directories of one name, or else all with one
/// extension. Build output comes in large crowds, and an irreplaceable file such as `.env` does not.
fn crowd_of<'a>(folder: &'a Folder, slot: &'a Slot) -> (bool, &'a [u8]) {
    match folder.ignored_from {
        Some(depth) => (true, folder.path.steps()[depth - 1]),
        None => (false, slot.name.rsplit_once_str(".").map_or(&[], |(_, extension)| extension)),
    }
}

/// 0 for a crowd that needs a fiftieth of the budget at most, 1 for a quarter and 2 for more. Few classes keep a crowd
/// that grows a little from changing which files are held.
fn size_class((files, bytes): (u64, u64)) -> usize {
    [50, 4].into_iter().filter(|share| files > BUDGET_FILES / share || bytes > BUDGET_BYTES / share).count()
}

/// Leaves out the files that do not fit. Git-ignored files in small crowds come first, then those that are held already,
/// and then the shallowest. Under reduced coverage the newest come first.
pub fn enforce(folders: &mut [Folder], reduced: bool) {
    let (mut candidates, mut crowds) = (Vec::new(), HashMap::<_, (u64, u64)>::new());
    for (index, folder) in folders.iter().enumerate() {
        for (position, slot) in folder.slots.iter().enumerate().filter(|(_, slot)| slot.budgeted) {
            if let Found::File { stat, .. } = slot.found {
                let (files, bytes) = crowds.entry(crowd_of(folder, slot)).or_default();
                (*files, *bytes) = (*files + 1, *bytes + stat.stamp.size);
                candidates.push((index, position, stat));
            }
        }
    }
    candidates.sort_by_cached_key(|&(index, position, stat)| {
        let (folder, slot) = (&folders[index], &folders[index].slots[position]);
        let rank = if reduced {
            (0, false, -stat.stamp.changed)
        } else {
            (size_class(crowds[&crowd_of(folder, slot)]), !slot.held, folder.depth as i64)
        };
        (rank, &folder.path)
    });
    let (mut files, mut bytes) = (0, 0);
    for (index, position, stat) in candidates {
        if files < BUDGET_FILES && bytes + stat.stamp.size <= BUDGET_BYTES {
            (files, bytes) = (files + 1, bytes + stat.stamp.size);
        } else {
            folders[index].slots[position].found =
                Found::left_out(if reduced { Reason::Reduced } else { Reason::Budget }, &stat);
        }
    }
}
