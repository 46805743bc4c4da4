//! Tells which files have changed since the last scan, without reading or storing any.

use std::collections::HashMap;

use crate::disk::platform::Stamp;
use crate::disk::scan::folder::Folder;
use crate::disk::scan::found::Found;
use crate::disk::scan::listing::{Listed, Listing};
use crate::model::path::TreePath;

/// Each changed path with its stamp, if it has one.
pub type Glance = HashMap<TreePath, Option<Stamp>>;

/// Leaves out what Git ignores, and directories that are databases.
pub fn changed_files(folders: &[Folder], listings: &HashMap<TreePath, Vec<u8>>) -> Glance {
    let databases: Vec<_> = folders.iter().filter(|folder| folder.is_database).map(|folder| &folder.path).collect();
    let mut changed = Glance::new();
    for folder in folders.iter().filter(|folder| !databases.iter().any(|database| database.covers(&folder.path))) {
        let listed = listings.get(&folder.path).and_then(|row| Listing::decode(row)).map_or(vec![], |row| row.entries);
        for slot in folder.slots.iter().filter(|slot| !slot.git_ignored) {
            let was = listed.binary_search_by(|entry| entry.name.cmp(slot.name.as_slice())).ok();
            if let Found::File { stat, .. } = &slot.found
                && was.and_then(|index| listed[index].stamp()) != Some(stat.stamp)
            {
                changed.insert(folder.path.join(&slot.name), Some(stat.stamp));
            }
        }
        let is_gone = |entry: &&Listed| {
            let is_covered = !entry.verdict.ignored && entry.verdict.excluded.is_none();
            is_covered && folder.slots.binary_search_by(|slot| slot.name.as_slice().cmp(entry.name)).is_err()
        };
        changed.extend(listed.iter().filter(is_gone).map(|entry| (folder.path.join(entry.name), None)));
    }
    changed
}
