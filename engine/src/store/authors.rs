//! The records from which the author of each change is worked out. `since` and `until` are the `seq` of points.

use rusqlite::{Params, Row};
use serde::Deserialize;

use crate::model::author::Doubt;
use crate::model::error::Result;
use crate::model::path::{PathSet, TreePath};
use crate::model::state::State;
use crate::store::Db;
use crate::store::columns::Json;
use crate::store::sessions::Family;

/// A tool that may write or, with `doubt`, a time when changes have an unknown author.
#[derive(Clone, Debug, Deserialize)]
pub struct Activity {
    pub session: String,
    pub turn: Option<String>,
    pub label: String,
    pub doubt: Option<Doubt>,
}

/// An activity between the point before it and the one that closed it.
pub struct Span {
    pub activity: Activity,
    pub since: i64,
    pub until: Option<i64>,
}

/// One path of a declaration. A side is missing where the path could not be saved, and `after` until it is settled.
#[derive(Clone)]
pub struct Edit {
    pub id: i64,
    pub session: String,
    pub turn: Option<String>,
    pub label: String,
    pub path: TreePath,
    pub before: Option<State>,
    pub after: Option<State>,
    /// The latest point when it was declared, and when it was settled.
    pub since: i64,
    pub until: Option<i64>,
    pub at: i64,
}

fn read_edit(row: &Row) -> rusqlite::Result<Edit> {
    let state = |index| row.get::<_, Option<Json<State>>>(index).map(|state| state.map(|json| json.0));
    Ok(Edit {
        id: row.get(0)?,
        session: row.get(2)?,
        turn: row.get(3)?,
        label: row.get(4)?,
        path: row.get(5)?,
        before: state(6)?,
        after: state(7)?,
        since: row.get(8)?,
        until: row.get(9)?,
        at: row.get(10)?,
    })
}

impl Db<'_> {
    /// Oldest first, like `edits`.
    pub fn spans_after(self, seq: i64) -> Result<Vec<Span>> {
        let sql = "SELECT * FROM activities WHERE until IS NULL OR until > ? ORDER BY id";
        self.all(sql, [seq], |row| {
            let activity = Activity { session: row.get(1)?, turn: row.get(2)?, label: row.get(3)?, doubt: row.get(4)? };
            Ok(Span { activity, since: row.get(5)?, until: row.get(6)? })
        })
    }

    pub fn edits(self, condition: &str, params: impl Params) -> Result<Vec<Edit>> {
        self.all(&format!("SELECT * FROM edits WHERE {condition} ORDER BY id"), params, read_edit)
    }

    pub fn declared_paths(self, family: &Family) -> Result<PathSet> {
        self.column(&format!("SELECT path FROM edits WHERE {}", Family::HAS_SESSION), [family])
    }
}
