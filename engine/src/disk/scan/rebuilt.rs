//! Finds build products: large git-ignored files that keep being rewritten whole, and would grow the store without end.

use std::collections::BTreeMap;
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::disk::exclusions::Exclusions;
use crate::disk::platform;
use crate::disk::scan::folder::{Folder, Slot};
use crate::disk::scan::found::Found;
use crate::disk::scan::read::read_head;
use crate::model::database;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::Reason;
use crate::store::sink::{Sink, WHOLE_UP_TO};

/// This many whole versions in a row are held.
const HELD_VERSIONS: u32 = 8;
const DAY: i64 = 24 * 60 * 60 * 1_000_000_000;
/// A count that has not reached the limit lapses after this long without a rewrite.
const COUNTED_FOR: i64 = 7 * DAY;
/// People make these by hand, and each save rewrites them whole too.
const DOCUMENTS: [&str; 20] = [
    "docx", "xlsx", "xlsm", "pptx", "odt", "ods", "odp", "pages", "numbers", "key", "psd", "xcf", "kra", "ai",
    "sketch", "fig", "blend", "ipynb", "kdbx", "gpg",
];

/// How often in a row each file was rewritten whole, and when last. Paths are hashed, so a purge has nothing to remove.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rewrites(BTreeMap<Hash, (u32, i64)>);

fn key_of(folder: &Folder, slot: &Slot) -> Hash {
    Hash::of(folder.path.join(&slot.name).bytes())
}

fn is_large_and_ignored(slot: &Slot) -> bool {
    slot.budgeted && slot.git_ignored && matches!(slot.found, Found::File { stat, .. } if stat.stamp.size > WHOLE_UP_TO)
}

impl Rewrites {
    /// Leaves out the build products that have changed. One that has then been still for a day is held once more, so that
    /// the last version is not left without a copy.
    pub fn leave_out(&self, folders: &mut [Folder], exclusions: &Exclusions) {
        let now = platform::file_clock();
        for folder in folders.iter_mut().filter(|_| !self.0.is_empty()) {
            for index in 0..folder.slots.len() {
                let slot = &folder.slots[index];
                if let Found::File { stat, content: None, .. } = slot.found
                    && is_large_and_ignored(slot)
                    && now - stat.stamp.changed < DAY
                    && self
                        .0
                        .get(&key_of(folder, slot))
                        .is_some_and(|&(count, stored_at)| count >= HELD_VERSIONS && stat.stamp.changed > stored_at)
                    && !exclusions.has_exception_for(&folder.path.join(&slot.name))
                {
                    folder.slots[index].found = Found::left_out(Reason::Budget, &stat);
                }
            }
        }
    }

    /// Counts the files that `sink` has just stored.
    pub fn after(&self, folders: &[Folder], root: &Path, sink: &Sink) -> Self {
        let (mut counts, now) = (self.0.clone(), platform::file_clock());
        counts.retain(|_, (count, last)| *count >= HELD_VERSIONS || now - *last < COUNTED_FOR);
        for folder in folders {
            for slot in folder.slots.iter().filter(|slot| is_large_and_ignored(slot)) {
                let Found::File { content: Some(content), .. } = slot.found else { continue };
                let Some(is_whole) = sink.was_mostly_new(content) else { continue };
                let count = counts.remove(&key_of(folder, slot)).map_or(0, |(count, _)| count);
                if is_whole && !holds_work(&folder.path.join(&slot.name), folders, root) {
                    counts.insert(key_of(folder, slot), (count + 1, now));
                }
            }
        }
        Self(counts)
    }
}

/// Whether the file is a document, or part of a database.
fn holds_work(path: &TreePath, folders: &[Folder], root: &Path) -> bool {
    let extension = path.name().rsplit_once_str(".").map_or(&[][..], |(_, extension)| extension);
    DOCUMENTS.iter().any(|known| extension.eq_ignore_ascii_case(known.as_bytes()))
        || database::has_database_extension(path.name())
        || database::main_of(path.name()).is_some()
        || folders.iter().any(|folder| folder.is_database && folder.path.covers(path))
        || database::starts_like_a_database(&read_head(&path.under(root)))
}
