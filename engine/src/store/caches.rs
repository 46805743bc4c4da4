//! Previews and the stat cache. Both tables can be emptied with no loss.

use std::collections::HashMap;

use crate::model::error::{Error, Result};
use crate::model::path::TreePath;
use crate::model::plan::StoredPlan;
use crate::store::columns::Packed;
use crate::store::db::Db;

/// How many plans stay stored. A preview older than that has to be made again.
const KEPT_PLANS: i64 = 256;

impl Db<'_> {
    pub fn save_plan(self, stored: &StoredPlan) -> Result<()> {
        self.run("INSERT OR REPLACE INTO plans (id, plan) VALUES (?, ?)", (&stored.plan.id, Packed(stored)))?;
        self.run("DELETE FROM plans WHERE rowid <= last_insert_rowid() - ?", [KEPT_PLANS])
    }

    /// A plan that a sweep has removed meanwhile stays removed.
    pub fn update_plan(self, stored: &StoredPlan) -> Result<()> {
        self.run("UPDATE plans SET plan = ? WHERE id = ?", (Packed(stored), &stored.plan.id))
    }

    pub fn plan(self, id: &str) -> Result<StoredPlan> {
        let stored = self.first("SELECT plan FROM plans WHERE id = ?", [id], |row| row.get(0))?;
        stored.map(|Packed(stored)| stored).ok_or_else(|| Error::PlanGone { plan: id.into() })
    }

    pub fn forget_plans(self) -> Result<()> {
        self.run("DELETE FROM plans", [])
    }

    /// The stat cache's row for each directory.
    pub fn listings(self) -> Result<HashMap<TreePath, Vec<u8>>> {
        self.all("SELECT directory, listing FROM stat_cache", [], |row| row.try_into())
    }

    /// Saves a directory's row of the stat cache. `None` removes the row.
    pub fn save_listing(self, directory: &TreePath, listing: Option<&[u8]>) -> Result<()> {
        let upsert =
            "INSERT INTO stat_cache (directory, listing) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET listing = ?2";
        match listing {
            Some(listing) => self.run(upsert, (directory, listing)),
            None => self.run("DELETE FROM stat_cache WHERE directory = ?", [directory]),
        }
    }
}
