//! Gives a database its name only once it is complete, so that no process opens half of one or writes to a replaced one.
//!
//! The gate is a lock. Whoever opens, writes or closes the database shares it, and whoever replaces the file holds it
//! alone. A finished draft waits as `next.db`. The moment that the old file loses its name is the commit: from then on,
//! the next process to pass the gate puts the new one in its place.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use crate::model::error::{At, Error, Result};
use crate::model::fresh::now_ms;
use crate::model::problem::Problem;
use crate::store::db::Db;
use crate::store::faults;
use crate::store::files::{DATABASE, LOG, create_private_directory, open_private, sync_directory};
use crate::store::packing::PAGE_BYTES;

const GATE: &str = "create.lock";
const DRAFT: &str = "draft.db";
const NEXT: &str = "next.db";
/// This prefix starts the name of each directory in which a repair has kept a damaged database.
const KEPT: &str = "damaged-";

/// Locks the gate, the file that guards the database's name. Opening it to read also works on a disk that cannot be
/// written.
fn gate(directory: &Path, lock: fn(&File) -> io::Result<()>) -> Result<File> {
    let path = directory.join(GATE);
    File::open(&path).or_else(|_| open_private(&path)).and_then(|file| lock(&file).map(|()| file)).at(&path)
}

/// Keeps the database from being replaced until the returned file is dropped.
pub fn pass_gate(directory: &Path) -> Result<File> {
    loop {
        let shared = gate(directory, File::lock_shared)?;
        if directory.join(DATABASE).exists() {
            return Ok(shared);
        }
        drop(shared);
        if !directory.join(NEXT).exists() && !directory.join(DATABASE).exists() {
            return Err(Error::store_failed(Problem::StoreDeleted));
        }
        create(directory)?;
    }
}

pub fn close_gate(directory: &Path) -> Result<File> {
    gate(directory, File::lock)
}

/// Creates the database, unless there is one.
pub fn create(directory: &Path) -> Result<()> {
    let _gate = close_gate(directory)?;
    if directory.join(DATABASE).exists() {
        return Ok(());
    }
    if !directory.join(NEXT).exists() {
        write_draft(directory, |db| db.migrate())?;
    }
    install(directory)
}

/// Writes a new database under a draft name. The caller has closed the gate, as for `replace`.
pub fn write_draft<T>(directory: &Path, fill: impl FnOnce(Db) -> Result<T>) -> Result<T> {
    let draft = directory.join(DRAFT);
    let write = || {
        discard_drafts(directory);
        // SQLite gives the log the permissions of the database.
        open_private(&draft).at(&draft)?;
        let connection = Connection::open(&draft)?;
        connection.execute_batch(&format!(
            "PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA secure_delete = ON;
             PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY; BEGIN"
        ))?;
        let value = fill(Db(&connection))?;
        connection.execute_batch("COMMIT; PRAGMA journal_mode = WAL")?;
        drop(connection);
        faults::step("store.create").and_then(|()| fs::rename(&draft, directory.join(NEXT))).at(&draft)?;
        Ok(value)
    };
    write().inspect_err(|_| discard_drafts(directory))
}

/// Puts the draft in the database's place, and returns where the old file is kept.
pub fn replace(directory: &Path) -> Result<PathBuf> {
    let (path, kept) = (directory.join(DATABASE), directory.join(format!("{KEPT}{}", now_ms())));
    let commit = || {
        create_private_directory(&kept)?;
        if directory.join(LOG).exists() {
            fs::copy(directory.join(LOG), kept.join(LOG))?;
        }
        sync_directory(directory)?;
        faults::step("store.replace")?;
        fs::rename(&path, kept.join(DATABASE))
    };
    if let Err(error) = commit() {
        discard_drafts(directory);
        let _ = fs::remove_dir_all(&kept);
        return Err(Error::store_failed(Problem::CannotReplace { cause: Problem::of_io(&error).into() }));
    }
    install(directory).map(|()| kept)
}

fn install(directory: &Path) -> Result<()> {
    let path = directory.join(DATABASE);
    remove_database(&path);
    faults::step("store.install").and_then(|()| fs::rename(directory.join(NEXT), &path)).at(&path)?;
    sync_directory(directory).at(directory)
}

/// Removes leftover drafts. Call this only while the database is in place, or has never been made.
pub fn discard_drafts(directory: &Path) {
    [DRAFT, NEXT].iter().for_each(|name| remove_database(&directory.join(name)));
}

/// Removes what a kill or a deletion may have left of a database. There is usually nothing.
fn remove_database(path: &Path) {
    for suffix in ["", "-wal", "-shm", "-journal"] {
        let _ = fs::remove_file(path.with_extension(format!("db{suffix}")));
    }
}

/// The directories in which repairs have kept damaged databases.
pub fn kept_copies(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(KEPT)).map(|entry| entry.path()).collect()
}
