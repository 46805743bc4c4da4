//! The files that scans found at a new path although they were not new.

use serde::{Deserialize, Serialize};

use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::{PathSet, TreePath};
use crate::store::db::Db;

pub struct Move {
    /// The `seq` of the point that the move came after.
    pub since: i64,
    /// When the scan that found the move began. The moves of one scan have no order.
    pub scan: i64,
    pub path: TreePath,
    /// Where the file was held before. `None` means that it came from a place that no scan held.
    pub source: Option<TreePath>,
    pub was: Was,
    /// The file's birth time, in milliseconds since the epoch.
    pub born: i64,
    pub content: Hash,
}

/// What the latest point had at the path that a file moved to.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Was {
    Absent,
    Held,
    Unknown,
}

impl Db<'_> {
    pub fn add_moves(self, moves: &[Move]) -> Result<()> {
        let sql = "INSERT INTO moves (since, scan, path, source, was, born, content) VALUES (?, ?, ?, ?, ?, ?, ?)";
        moves.iter().try_for_each(|Move { since, scan, path, source, was, born, content }| {
            self.run(sql, (since, scan, path, source, was, born, content))
        })
    }

    pub fn forget_moves(self, is_forgotten: impl Fn(&TreePath) -> bool) -> Result<()> {
        let paths: PathSet = self.column("SELECT path FROM moves", [])?;
        let mut forgotten = paths.iter().filter(|path| is_forgotten(path));
        forgotten.try_for_each(|path| self.run("DELETE FROM moves WHERE path = ?", [path]))
    }

    /// The moves after the point with this `seq`, oldest first. For a save, they start at the last other point.
    pub fn moves_since(self, seq: i64) -> Result<Vec<Move>> {
        let sql = "SELECT since, scan, path, source, was, born, content FROM moves WHERE since >= ? ORDER BY rowid";
        self.all(sql, [self.seq_before_saves(seq)?], |row| {
            let (since, scan, path, source, was, born, content) = row.try_into()?;
            Ok(Move { since, scan, path, source, was, born, content })
        })
    }
}
