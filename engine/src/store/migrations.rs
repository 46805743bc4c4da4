//! Brings a store of any earlier format up to date.

use crate::model::error::Result;
use crate::store::db::Db;

/// Each step migrates the format before it to the next. Never change a step that has been released.
const STEPS: [&str; 3] = [include_str!("formats/1.sql"), include_str!("formats/2.sql"), include_str!("formats/3.sql")];
pub const FORMAT: u32 = STEPS.len() as u32;

impl Db<'_> {
    pub fn format(self) -> Result<u32> {
        self.value("PRAGMA user_version", [])
    }

    /// Call this inside one write transaction, so that a kill or a full disk leaves the old format whole. The format is
    /// read again here, since another process may have migrated while this one waited for the transaction.
    pub fn migrate(self) -> Result<()> {
        self.migrate_to(FORMAT)
    }

    pub(super) fn migrate_to(self, format: u32) -> Result<()> {
        for (done, step) in STEPS[..format as usize].iter().enumerate().skip(self.format()? as usize) {
            self.0.execute_batch(step)?;
            self.0.pragma_update(None, "user_version", done as u32 + 1)?;
        }
        Ok(())
    }
}
