//! Finds what a restore of the files does not settle.

use crate::model::error::Result;
use crate::model::git::LooseEnd;
use crate::ops::workspace::Workspace;

/// Those of a restore's loose ends that hold now.
pub fn still_loose(workspace: &Workspace, restore: &str) -> Result<Vec<LooseEnd>> {
    let restore = workspace.store.read(|db| db.find_restore(Some(restore)))?.filter(|restore| !restore.undone);
    let mut ends = restore.map_or(vec![], |restore| restore.summary.loose_ends);
    ends.retain(|end| !matches!(end, LooseEnd::WorkTree { path, .. } if !workspace.root.join(path).exists()));
    Ok(ends)
}
