//! The budget that git-ignored files share, and that all untracked files share under reduced coverage.

use std::ops::AddAssign;

use super::list::Folder;
use super::read::Found;
use crate::Reason;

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

/// Leaves out the files that do not fit. Git-ignored files that are held already come first and then the shallowest, so
/// that a flood of build output cannot push out a `.env`. Under reduced coverage the newest come first.
pub fn apply(folders: &mut [Folder], reduced: bool) {
    let mut candidates = Vec::new();
    for Folder { path, depth, slots, .. } in folders {
        for slot in slots.iter_mut().filter(|slot| slot.budgeted) {
            if let Found::File { stat, .. } = slot.found {
                let rank = if reduced { (false, -stat.stamp.changed) } else { (!slot.held, *depth as i64) };
                candidates.push(((rank, &*path), stat, slot));
            }
        }
    }
    candidates.sort_by_key(|&(order, ..)| order);
    let (mut files, mut bytes) = (0, 0);
    for (_, stat, slot) in candidates {
        if files < BUDGET_FILES && bytes + stat.stamp.size <= BUDGET_BYTES {
            (files, bytes) = (files + 1, bytes + stat.stamp.size);
        } else {
            slot.found = Found::left_out(if reduced { Reason::Reduced } else { Reason::Budget }, &stat);
        }
    }
}
