//! Damage, purged paths and giving space back.

use crate::model::error::{At, Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::store::db::Db;
use crate::store::{Store, faults};

/// Freed pages are zeroed through the log, so a sweep needs this much room and never a second copy of the store.
const SWEEP_BYTES: u64 = 16 << 20;
const VACUUM_PAGES: u64 = 4096;

impl Db<'_> {
    /// Every object with its stored size.
    pub fn inventory(self) -> Result<Vec<(Hash, u64)>> {
        self.all("SELECT hash, length(data) FROM objects", [], |row| row.try_into())
    }

    /// The size of the pages that hold nothing.
    pub fn unused_bytes(self) -> Result<u64> {
        self.value("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size", [])
    }

    pub fn purged_paths(self) -> Result<Vec<TreePath>> {
        self.column("SELECT path FROM purged", [])
    }

    pub fn add_purged(self, path: &TreePath) -> Result<()> {
        self.run("INSERT OR IGNORE INTO purged (path) VALUES (?)", [path])
    }

    /// Makes the next capture that meets this content store it again.
    pub fn mark_damaged(self, hash: Hash) -> Result<()> {
        self.run("INSERT OR IGNORE INTO damaged (hash) VALUES (?)", [hash])
    }

    /// Without reading any object.
    pub fn has_known_damage(self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM damaged)
                   OR EXISTS (SELECT 1 FROM points WHERE tree NOT IN (SELECT hash FROM objects))";
        self.value(sql, [])
    }

    /// The first few things that SQLite finds wrong with the file.
    pub fn integrity_problems(self) -> Result<Vec<String>> {
        match self.column::<String, Vec<_>>("PRAGMA integrity_check(3)", []) {
            Ok(problems) if problems == ["ok"] => Ok(vec![]),
            Err(Error::Damaged(cause)) => Ok(vec![cause]),
            problems => problems,
        }
    }
}

impl Store {
    /// Removes objects that nothing names any more, given with their sizes, and returns their pages to the file system.
    pub fn remove_objects(&self, garbage: impl IntoIterator<Item = (Hash, u64)>) -> Result<()> {
        let mut garbage = garbage.into_iter().peekable();
        while garbage.peek().is_some() {
            self.stage("sweep.objects", |db| {
                let mut room = SWEEP_BYTES;
                while let Some((hash, bytes)) = garbage.next_if(|_| room > 0) {
                    db.run("DELETE FROM objects WHERE hash = ?", [hash])?;
                    db.run("DELETE FROM damaged WHERE hash = ?", [hash])?;
                    room = room.saturating_sub(bytes + 4096);
                }
                Ok(())
            })?;
        }
        while self.read(|db| db.unused_bytes())? > 0 {
            // The pragma frees one page for each row that is read.
            let vacuum = format!("PRAGMA incremental_vacuum({VACUUM_PAGES})");
            self.stage("sweep.vacuum", |db| db.all::<(), ()>(&vacuum, [], |_| Ok(())))?;
        }
        self.checkpoint()
    }

    /// Writes the database afresh. Secure delete zeroes what is freed, but SQLite can leave stale copies of rows that it
    /// once moved between pages.
    pub fn rewrite(&self) -> Result<()> {
        faults::step("purge.vacuum").at(&self.directory)?;
        self.read(|db| Ok(db.0.execute_batch("VACUUM")?))?;
        self.checkpoint()
    }
}
