//! The budget that git-ignored files share, and that all untracked files share under reduced coverage.

use std::collections::HashMap;
use std::ops::AddAssign;

use bstr::ByteSlice;

use crate::disk::scan::list::{Folder, Slot};
use crate::disk::scan::read::Found;
use crate::model::state::Reason;

pub const BUDGET_FILES: u64 = 5_000;
pub const BUDGET_BYTES: u64 = 256 << 20;
/// How many names a scan lists in search of those files.
pub const BUDGET_ENTRIES: u64 = 20_000;

#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// Outside the budget. These decide whether the workspace is too large.
    pub plain_entries: u64,
    pub plain_bytes: u64,
    pub budgeted_entries: u64,
    pub budgeted_files: u64,
    pub budgeted_bytes: u64,
    /// What the tree holds. Known once it is built.
    pub files: u64,
    pub bytes: u64,
}

impl Totals {
    pub fn over_budget(&self) -> bool {
        self.budgeted_entries > BUDGET_ENTRIES
            || self.budgeted_files > BUDGET_FILES
            || self.budgeted_bytes > BUDGET_BYTES
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, more: Self) {
        self.plain_entries += more.plain_entries;
        self.plain_bytes += more.plain_bytes;
        self.budgeted_entries += more.budgeted_entries;
        self.budgeted_files += more.budgeted_files;
        self.budgeted_bytes += more.budgeted_bytes;
        self.files += more.files;
        self.bytes += more.bytes;
    }
}

/// Files that are alike: those below git-ignored directories of one name, or else those with one extension. Build output
/// comes in crowds, and what cannot be made again, such as a `.env`, does not.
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
pub fn apply(folders: &mut [Folder], reduced: bool) {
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
