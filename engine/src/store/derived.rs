//! What has been worked out from points, kept so that a long history is read once. Both tables can be emptied with no loss.

use std::collections::HashMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::point::Point;
use crate::store::columns::Json;
use crate::store::db::{Db, LISTED};

/// A cached value, with a checksum over it and all its inputs. A stale or damaged row is therefore just a cache miss.
pub struct Derived {
    checksum: i64,
    bytes: Vec<u8>,
}

impl Derived {
    pub fn new(basis: Hash, value: &impl Serialize) -> Self {
        let bytes = postcard::to_stdvec(value).expect("a derived value always encodes");
        Self { checksum: checksum(basis, &bytes), bytes }
    }

    pub fn value<Value: DeserializeOwned>(&self, basis: Hash) -> Option<Value> {
        postcard::from_bytes(self.bytes(basis)?).ok()
    }

    pub fn bytes(&self, basis: Hash) -> Option<&[u8]> {
        (self.checksum == checksum(basis, &self.bytes)).then_some(&self.bytes)
    }
}

fn checksum(basis: Hash, bytes: &[u8]) -> i64 {
    basis.then(bytes).prefix().cast_signed()
}

fn read_derived(row: &rusqlite::Row) -> rusqlite::Result<(i64, Derived)> {
    let (point, checksum, bytes) = row.try_into()?;
    Ok((point, Derived { checksum, bytes }))
}

impl Db<'_> {
    /// What changed on the way to each point, by its `seq`.
    pub fn intervals(self) -> Result<HashMap<i64, Derived>> {
        self.all("SELECT point, checksum, differences FROM intervals", [], read_derived)
    }

    pub fn intervals_at(self, seqs: &[i64]) -> Result<HashMap<i64, Derived>> {
        let sql = format!("SELECT point, checksum, differences FROM intervals WHERE point IN {LISTED}");
        self.all(&sql, [Json(seqs)], read_derived)
    }

    /// The row names paths, so it is not saved if a purge has rewritten either point since they were read.
    pub fn save_interval(self, start: &Point, end: &Point, differences: &Derived) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO intervals (point, checksum, differences) SELECT ?3, ?5, ?6
                   WHERE EXISTS (SELECT 1 FROM points WHERE seq = ?1 AND tree = ?2)
                   AND EXISTS (SELECT 1 FROM points WHERE seq = ?3 AND tree = ?4)";
        self.run(sql, (start.seq, start.tree, end.seq, end.tree, differences.checksum, &differences.bytes))
    }

    /// The counts of each turn that begins at this point or later, by the `seq` of its first point.
    pub fn tallies(self, from: i64) -> Result<HashMap<i64, Derived>> {
        let sql = "SELECT point, checksum, tally FROM tallies WHERE point >= ?";
        self.all(sql, [from], read_derived)
    }

    pub fn tally(self, point: i64) -> Result<Option<Derived>> {
        let sql = "SELECT point, checksum, tally FROM tallies WHERE point = ?";
        Ok(self.first(sql, [point], read_derived)?.map(|(_, tally)| tally))
    }

    pub fn save_tally(self, first: i64, tally: &Derived) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO tallies (point, checksum, tally) VALUES (?, ?, ?)";
        self.run(sql, (first, tally.checksum, &tally.bytes))
    }

    /// Both tables name paths, so a purge empties them.
    pub fn forget_derived(self) -> Result<()> {
        self.run("DELETE FROM tallies", [])?;
        self.run("DELETE FROM intervals", [])
    }

    /// An interval that began at a removed point may name paths that no point has any more, out of a purge's sight.
    pub(super) fn forget_derived_from_removed(self) -> Result<()> {
        let sql = "DELETE FROM intervals WHERE point NOT IN (SELECT seq FROM points) OR point - 1 NOT IN (SELECT seq FROM points)";
        self.run(sql, [])?;
        self.run("DELETE FROM tallies WHERE point NOT IN (SELECT seq FROM points)", [])
    }
}
