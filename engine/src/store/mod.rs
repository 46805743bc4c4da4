//! One workspace's SQLite database, which is the only commit point.

pub mod append;
pub mod authors;
pub mod caches;
pub mod columns;
pub mod damage;
pub mod db;
pub mod derived;
pub mod drafts;
pub mod faults;
pub mod files;
pub mod location;
pub mod memo;
pub mod meta;
pub mod migrations;
pub mod moves;
pub mod numbers;
pub mod objects;
pub mod packing;
pub mod pages;
pub mod pieces;
pub mod points;
pub mod purged;
pub mod rebuild;
pub mod restores;
pub mod salvage;
pub mod sessions;
pub mod sink;
pub mod trees;
pub mod upkeep;

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::model::change::{Counts, Lines};
use crate::model::error::{At, Error, Result};
use crate::model::hash::Hash;
use crate::model::problem::Problem;
use crate::model::tree::{Difference, Tree};
use crate::store::damage::Extent;
use crate::store::db::Db;
use crate::store::files::{DATABASE, LOG, directory_bytes, identity_of};
use crate::store::memo::Memo;
use crate::store::migrations::FORMAT;
use crate::store::pieces::StoredTree;

/// A write-ahead log up to this size counts as short. The size matters because the next process to open the store reads
/// the whole log.
const SHORT_LOG_BYTES: u64 = 192 << 10;
const DURABLE: &str = "PRAGMA synchronous = FULL";
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

/// The idle connections, and the identity of the file that they have open.
#[derive(Default)]
struct Pool {
    identity: u64,
    idle: Vec<Connection>,
}

pub struct Store {
    pub directory: PathBuf,
    pool: Mutex<Pool>,
    /// Threads queue here, since SQLite's own wait for the write lock polls.
    writing: Mutex<()>,
    known_trees: Memo<Hash, StoredTree>,
    known_joined: Memo<Hash, Tree>,
    pub known_differences: Memo<(Hash, Hash), Vec<Difference>>,
    pub known_lines: Memo<(Option<Hash>, Option<Hash>), Lines>,
    pub known_counts: Memo<(Hash, Hash), Counts>,
}

impl Store {
    /// Opens the store. A damaged database opens too, so that it can be repaired; only reading it fails.
    pub fn open(directory: PathBuf) -> Result<Self> {
        if !directory.join(DATABASE).exists() {
            drafts::create(&directory)?;
        }
        let store = Self {
            directory,
            pool: Mutex::default(),
            writing: Mutex::default(),
            known_trees: Memo::default(),
            known_joined: Memo::default(),
            known_differences: Memo::default(),
            known_lines: Memo::default(),
            known_counts: Memo::default(),
        };
        match store.read(|_| Ok(())) {
            Ok(()) | Err(Error::StoreDamaged { .. }) => Ok(store),
            Err(error) => Err(error),
        }
    }

    /// Returns false once the database has been deleted or replaced under this process.
    pub fn is_current(&self) -> bool {
        fs::metadata(self.directory.join(DATABASE)).is_ok_and(|now| identity_of(&now) == self.pool.lock().identity)
    }

    /// Switches to the new file if a repair has replaced the database. No repair can replace it until the result is
    /// dropped.
    pub fn follow_replacement(&self) -> Result<File> {
        let (gate, path) = (drafts::pass_gate(&self.directory)?, self.directory.join(DATABASE));
        let (identity, mut pool) = (identity_of(&fs::metadata(&path).at(&path)?), self.pool.lock());
        if pool.identity != identity {
            *pool = Pool { identity, idle: vec![] };
        }
        Ok(gate)
    }

    pub fn read<T>(&self, work: impl FnOnce(Db) -> Result<T>) -> Result<T> {
        self.with_connection(|connection| work(Db(connection)))
    }

    /// One transaction that is on disk when this returns, with all that was committed before it.
    pub fn write<T>(&self, step: &str, work: impl FnOnce(Db) -> Result<T>) -> Result<T> {
        self.transact(step, DURABLE, |db| {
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
        let _gate = self.follow_replacement()?;
        self.with_connection(|connection| self.commit(connection, step, synchronous, work))
    }

    fn commit<T>(
        &self,
        connection: &mut Connection,
        step: &str,
        synchronous: &str,
        work: impl FnOnce(Db) -> Result<T>,
    ) -> Result<T> {
        connection.execute_batch(synchronous)?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let value = work(Db(&transaction))?;
        faults::step(step).at(&self.directory)?;
        transaction.commit()?;
        Ok(value)
    }

    fn with_connection<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let idle = {
            let mut pool = self.pool.lock();
            pool.idle.pop().map(|connection| (connection, pool.identity))
        };
        let result = idle.map_or_else(|| self.connect(), Ok).and_then(|(mut connection, identity)| {
            let (result, mut pool) = (work(&mut connection), self.pool.lock());
            if pool.identity == identity {
                pool.idle.push(connection);
            }
            result
        });
        if let Err(Error::StoreDamaged { cause }) = &result
            && self.is_current()
        {
            damage::remember(&self.directory, Extent::Pages, cause);
        }
        result
    }

    /// Opens a connection, migrates the database to the present format, and also returns the file's identity.
    fn connect(&self) -> Result<(Connection, u64)> {
        let (_gate, path) = (self.follow_replacement()?, self.directory.join(DATABASE));
        let open = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let mut connection = Connection::open_with_flags(&path, flags)?;
            connection.busy_timeout(BUSY_TIMEOUT)?;
            connection.set_prepared_statement_cache_capacity(64);
            connection.execute_batch(
                "PRAGMA secure_delete = ON; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY;
                 PRAGMA wal_autocheckpoint = 192; PRAGMA journal_size_limit = 1048576",
            )?;
            match Db(&connection).format()? {
                FORMAT => {}
                1..FORMAT => self.commit(&mut connection, "store.migrate", DURABLE, |db| db.migrate())?,
                0 => return Err(Error::damaged(Problem::StoreEmpty)),
                found => return Err(Error::StoreTooNew { path: path.as_path().into(), found, known: FORMAT }),
            }
            Ok((connection, self.pool.lock().identity))
        };
        open().map_err(|error| match error {
            Error::StoreDamaged { cause } => Error::damaged(Problem::CannotOpen { path: path.as_path().into(), cause }),
            other => other,
        })
    }

    pub fn has_short_log(&self) -> bool {
        fs::metadata(self.directory.join(LOG)).is_ok_and(|log| log.len() <= SHORT_LOG_BYTES)
    }

    /// The size of the store's files, its log included.
    pub fn disk_bytes(&self) -> u64 {
        directory_bytes(&self.directory)
    }

    /// Moves the log into the database and empties it.
    pub fn checkpoint(&self) -> Result<()> {
        let blocked: bool = self.read(|db| db.value("PRAGMA wal_checkpoint(TRUNCATE)", []))?;
        if blocked { Err(Error::store_failed(Problem::LogInUse)) } else { Ok(()) }
    }
}

impl Drop for Store {
    /// The last connection removes the log by name, so that name must not have gone to a new database by then.
    fn drop(&mut self) {
        let _gate = drafts::pass_gate(&self.directory);
        self.pool.get_mut().idle.clear();
    }
}
