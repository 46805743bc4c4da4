//! What the user has reverted, restored or applied since a point is their own work, and a rewind to it keeps that.

use std::collections::HashSet;

use crate::history::changes::Changes;
use crate::model::author::Author;
use crate::model::error::Result;
use crate::model::point::Point;
use crate::model::restore::{PlanKind, Restore, RestoreState};
use crate::ops::plan::draft::Planner;

impl Planner<'_, '_> {
    /// Makes the user the author of what those restores wrote. A switch leaves them with the branch that they were made
    /// in, and whoever names paths decides on those anew.
    pub(super) fn credit_decisions(&self, changes: &mut Changes, point: &Point) -> Result<()> {
        if self.request.kind != PlanKind::Rewind || !self.request.paths.is_empty() {
            return Ok(());
        }
        let mut rescues = HashSet::new();
        for restore in self.store.read(|db| db.restores_from(point.seq + 1))? {
            let finished = restore.about.as_deref().filter(|_| restore.kind == PlanKind::Finish);
            let finished = self.store.read(|db| db.find_restore(finished))?;
            if self.outlasts(finished.as_ref().unwrap_or(&restore), point)? {
                rescues.extend(restore.rescue);
            }
        }
        for version in changes.0.values_mut().flatten() {
            if version.author == Author::Restore && rescues.contains(&version.from) {
                version.author = Author::Outside { session: None };
            }
        }
        Ok(())
    }

    /// Whether a restore is about work that a rewind to the point does not take back anyway.
    fn outlasts(&self, restore: &Restore, point: &Point) -> Result<bool> {
        let stands = !restore.undone && restore.state != RestoreState::RolledBack;
        let target = self.store.read(|db| db.find_point(restore.target.as_deref()))?;
        // A point that has left the store is older than any that is still in it, but for pinned ones.
        let is_earlier = target.as_ref().is_none_or(|target| target.seq < point.seq);
        let is_unrelated = target.is_some_and(|target| !self.family.has(&target.place.session));
        Ok(stands
            && match restore.kind {
                PlanKind::Revert | PlanKind::Apply => is_earlier || is_unrelated,
                // A rewind of everything only moves through the history, and the next one moves on.
                PlanKind::Rewind => is_earlier && restore.summary.is_partial && restore.source.is_none(),
                _ => false,
            })
    }
}
