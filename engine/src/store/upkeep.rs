//! Damaged objects, and giving space back.

use std::fs;

use parking_lot::Mutex;

use crate::model::error::{At, Error, Result};
use crate::model::hash::Hash;
use crate::model::problem::Problem;
use crate::model::project::{NotHeld, Project};
use crate::store::columns::Json;
use crate::store::db::Db;
use crate::store::files::{DATABASE, LOG, directory_bytes};
use crate::store::salvage::READS;
use crate::store::{Store, drafts, faults};

/// Freed pages are zeroed through the log, so a sweep needs this much room and never a second copy of the store.
const SWEEP_BYTES: u64 = 16 << 20;
const VACUUM_PAGES: u64 = 4096;

impl Db<'_> {
    /// Every object with its stored size.
    pub fn inventory(self) -> Result<Vec<(Hash, u64)>> {
        self.all("SELECT hash, length(data) FROM objects", [], |row| row.try_into())
    }

    pub fn count_objects(self) -> Result<u64> {
        self.value("SELECT count(*) FROM objects", [])
    }

    /// The size of the pages that hold nothing.
    pub fn unused_bytes(self) -> Result<u64> {
        self.value("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size", [])
    }

    /// Makes the next capture that meets this content store it again.
    pub fn mark_damaged(self, hash: Hash) -> Result<()> {
        self.run("INSERT OR IGNORE INTO damaged (hash) VALUES (?)", [hash])
    }

    /// Call this when the store has no damaged object any more.
    pub fn unmark_damaged(self) -> Result<()> {
        self.run("DELETE FROM damaged", [])
    }

    pub fn forget_patterns(self, seq: i64) -> Result<()> {
        self.run("UPDATE points SET patterns = NULL WHERE seq = ?", [seq])
    }

    /// The `seq` and the project of a point that still awaits its copy of the repository.
    pub fn project_without_copy(self, point: &str) -> Result<Option<(i64, Project)>> {
        let sql = "SELECT seq, project FROM points WHERE id = ? AND project NOT NULL";
        let found = self.first(sql, [point], |row| row.try_into().map(|(seq, Json(project))| (seq, project)))?;
        Ok(found.filter(|(_, project): &(i64, Project)| project.awaits_copy()))
    }

    pub fn forget_repository(self, seq: i64) -> Result<()> {
        let sql = "UPDATE points SET repository = NULL, project = json_set(project, '$.copy', json(?), '$.fingerprint', NULL) WHERE seq = ?";
        self.run(sql, (Json(Err::<(), _>(NotHeld::NotYet)), seq))
    }

    /// Whether damage has been noted. This reads no object.
    pub fn has_known_damage(self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM damaged)
                   OR EXISTS (SELECT 1 FROM points WHERE tree NOT IN (SELECT hash FROM objects))";
        self.value(sql, [])
    }
}

impl Store {
    /// Fails with the first few things that SQLite finds wrong with the file, or if a record holds nonsense.
    pub fn check_pages(&self) -> Result<()> {
        self.read(|db| match db.column::<String, Vec<_>>("PRAGMA integrity_check(3)", [])? {
            problems if problems == ["ok"] => READS.iter().try_for_each(|(_, read)| read(db)),
            problems => Err(Error::damaged(Problem::system(
                rusqlite::ErrorCode::DatabaseCorrupt,
                problems.join("; ").replace('\n', " "),
            ))),
        })
    }

    /// What any sweep gives back besides its garbage: the empty pages, and the log as far as it repeats the database.
    pub fn slack_bytes(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        let in_use: u64 = self.read(|db| db.value(sql, []))?;
        let size_of = |name| fs::metadata(self.directory.join(name)).map_or(0, |file| file.len());
        Ok((size_of(DATABASE) + size_of(LOG)).saturating_sub(in_use))
    }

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
        // The copy goes beside the database: the temporary directory may be small, in memory or open to others. SQLite
        // has one such setting for the whole process.
        static TEMPORARY_DIRECTORY: Mutex<()> = Mutex::new(());
        let _setting = TEMPORARY_DIRECTORY.lock();
        self.read(|db| {
            db.0.pragma_update(None, "temp_store_directory", self.directory.to_str().unwrap_or_default())?;
            let rewritten = db.0.execute_batch("PRAGMA temp_store = FILE; VACUUM");
            db.0.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA temp_store_directory = ''")?;
            Ok(rewritten?)
        })?;
        self.checkpoint()
    }

    /// The size of the damaged databases that repairs have kept.
    pub fn kept_bytes(&self) -> u64 {
        drafts::kept_copies(&self.directory).iter().map(|kept| directory_bytes(kept)).sum()
    }

    /// Removes the damaged databases that repairs have kept, and the draft of a repair that was killed. The caller
    /// holds the workspace's lock.
    pub fn discard_copies(&self) -> Result<()> {
        drafts::discard_drafts(&self.directory);
        drafts::kept_copies(&self.directory).iter().try_for_each(|kept| fs::remove_dir_all(kept).at(kept))
    }
}
