//! One workspace's SQLite database, which is the only commit point.

pub mod append;
pub mod authors;
pub mod caches;
pub mod columns;
pub mod db;
pub mod faults;
pub mod files;
pub mod location;
pub mod memo;
pub mod meta;
pub mod migrations;
pub mod moves;
pub mod objects;
pub mod packing;
pub mod points;
pub mod restores;
pub mod sessions;
pub mod sink;
pub mod trees;
pub mod upkeep;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::model::change::{Counts, Lines};
use crate::model::error::{At, Error, Result};
use crate::model::hash::Hash;
use crate::model::tree::{Difference, Tree};
use crate::store::db::Db;
use crate::store::files::{directory_bytes, identity_of, open_private, sync_directory};
use crate::store::memo::Memo;
use crate::store::migrations::FORMAT;
use crate::store::packing::PAGE_BYTES;

pub const DATABASE: &str = "store.db";
/// The next process to open the store reads the whole log.
const SHORT_LOG_BYTES: u64 = 192 << 10;
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Store {
    pub directory: PathBuf,
    identity: u64,
    idle: Mutex<Vec<Connection>>,
    /// Threads queue here, since SQLite's own wait for the write lock polls.
    writing: Mutex<()>,
    known_trees: Memo<Hash, Tree>,
    pub known_differences: Memo<(Hash, Hash), Vec<Difference>>,
    pub known_lines: Memo<(Option<Hash>, Option<Hash>), Lines>,
    pub known_counts: Memo<(Hash, Hash), Counts>,
}

impl Store {
    pub fn open(directory: PathBuf) -> Result<Self> {
        let path = directory.join(DATABASE);
        if !path.exists() {
            create(&directory)?;
        }
        let store = Self {
            identity: identity_of(&fs::metadata(&path).at(&path)?),
            directory,
            idle: Mutex::default(),
            writing: Mutex::default(),
            known_trees: Memo::default(),
            known_differences: Memo::default(),
            known_lines: Memo::default(),
            known_counts: Memo::default(),
        };
        match store.read(|db| db.format()) {
            Ok(FORMAT) => Ok(store),
            Ok(1..FORMAT) => store.write("store.migrate", |db| db.migrate()).map(|()| store),
            Ok(found) if found > FORMAT => Err(Error::TooNew { path, found, known: FORMAT }),
            Ok(_) | Err(Error::Damaged(_)) => Err(Error::Damaged(format!(
                "{} cannot be opened; move its directory away to start an empty store",
                path.display()
            ))),
            Err(error) => Err(error),
        }
    }

    /// False once the database has been deleted or replaced under this process.
    pub fn is_current(&self) -> bool {
        fs::metadata(self.directory.join(DATABASE)).is_ok_and(|now| identity_of(&now) == self.identity)
    }

    pub fn read<T>(&self, work: impl FnOnce(Db) -> Result<T>) -> Result<T> {
        self.with_connection(|connection| work(Db(connection)))
    }

    /// One transaction that is on disk when this returns, with all that was committed before it.
    pub fn write<T>(&self, step: &str, work: impl FnOnce(Db) -> Result<T>) -> Result<T> {
        self.transact(step, "PRAGMA synchronous = FULL", |db| {
            db.run("UPDATE meta SET value = value + 1 WHERE key = 'revision'", [])?;
            work(db)
        })
    }

    /// One transaction that survives a kill, and survives a power loss once a later `write` has returned.
    pub fn stage<T>(&self, step: &str, work: impl FnOnce(Db) -> Result<T>) -> Result<T> {
        self.transact(step, "PRAGMA synchronous = NORMAL", work)
    }

    fn transact<T>(&self, step: &str, synchronous: &str, work: impl FnOnce(Db) -> Result<T>) -> Result<T> {
        let _span = tracing::debug_span!("transaction", step).entered();
        let _writing = self.writing.lock();
        self.with_connection(|connection| {
            connection.execute_batch(synchronous)?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let value = work(Db(&transaction))?;
            faults::step(step).at(&self.directory)?;
            transaction.commit()?;
            Ok(value)
        })
    }

    fn with_connection<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let idle = self.idle.lock().pop();
        let mut connection = idle.map_or_else(|| connect(&self.directory.join(DATABASE)), Ok)?;
        let result = work(&mut connection);
        self.idle.lock().push(connection);
        result
    }

    pub fn has_short_log(&self) -> bool {
        fs::metadata(self.directory.join(format!("{DATABASE}-wal"))).is_ok_and(|log| log.len() <= SHORT_LOG_BYTES)
    }

    /// The size of the store's files, its log included.
    pub fn disk_bytes(&self) -> u64 {
        directory_bytes(&self.directory)
    }

    /// Moves the log into the database and empties it.
    pub fn checkpoint(&self) -> Result<()> {
        let blocked: bool = self.read(|db| db.value("PRAGMA wal_checkpoint(TRUNCATE)", []))?;
        if blocked { Err(Error::Store("another process kept the log in use".into())) } else { Ok(()) }
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.execute_batch(
        "PRAGMA secure_delete = ON; PRAGMA fullfsync = ON;
         PRAGMA wal_autocheckpoint = 192; PRAGMA journal_size_limit = 1048576",
    )?;
    Ok(connection)
}

/// The database gets its name only once it is complete, so no process ever opens half of one.
fn create(directory: &Path) -> Result<()> {
    let lock_path = directory.join("create.lock");
    let lock = open_private(&lock_path).at(&lock_path)?;
    lock.lock().at(&lock_path)?;
    let (path, draft) = (directory.join(DATABASE), directory.join("draft.db"));
    if path.exists() {
        return Ok(());
    }
    for name in ["store.db", "draft.db"] {
        for suffix in ["", "-wal", "-shm", "-journal"] {
            // Left by a killed creation or a deleted database. There are usually none.
            let _ = fs::remove_file(directory.join(format!("{name}{suffix}")));
        }
    }
    // SQLite gives the log the permissions of the database.
    open_private(&draft).at(&draft)?;
    let connection = connect(&draft)?;
    connection.execute_batch(&format!("PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL; BEGIN"))?;
    Db(&connection).migrate()?;
    connection.execute_batch("COMMIT; PRAGMA journal_mode = WAL")?;
    drop(connection);
    faults::step("store.create").at(directory)?;
    fs::rename(&draft, &path).at(&path)?;
    sync_directory(directory).at(directory)
}
