//! After a restore, no output may pass for current unless a build has made it from the sources on disk.

use crate::history::builds::is_build_output;
use crate::model::error::Result;
use crate::model::plan::StoredPlan;
use crate::model::restore::Journal;
use crate::store::Store;

/// Marks the output that is written, and the later output that stays: no time shows that one of its sources was deleted.
pub fn mark_builds(store: &Store, stored: &StoredPlan, journal: &mut Journal) -> Result<()> {
    let Some(now) = stored.tree.filter(|_| !journal.writes.is_empty()) else { return Ok(()) };
    let target = store.read(|db| db.find_point(stored.plan.target.as_deref()))?.map_or(now, |point| point.tree);
    for write in journal.writes.iter_mut().filter(|write| write.database.is_none()) {
        write.is_output = is_build_output(store, target, &write.path);
    }
    let staying = journal.kept.iter().map(|kept| &kept.path).filter(|path| {
        !stored.databases.iter().any(|database| database.differing.contains(path)) && is_build_output(store, now, path)
    });
    journal.outdated = staying.cloned().collect();
    Ok(())
}
