//! What a scan counts, and the budget that git-ignored files share. Under reduced coverage all untracked files share it.

use std::ops::AddAssign;

pub const BUDGET_FILES: u64 = 5_000;

pub const BUDGET_BYTES: u64 = 256 << 20;

/// How many names a scan lists in search of files for the budget.
pub const BUDGET_ENTRIES: u64 = 20_000;

#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// The entries outside the budget, which decide whether the workspace is too large.
    pub plain_entries: u64,
    pub plain_bytes: u64,
    pub budgeted_entries: u64,
    pub budgeted_files: u64,
    pub budgeted_bytes: u64,
    /// How many files the tree holds. This is known only once the tree is built.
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
