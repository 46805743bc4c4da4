//! The records from which the author of each change is worked out. `since` and `until` are the `seq` of points, and lists
//! are oldest first.

use rusqlite::{Params, Row};

use crate::model::author::{Activity, Edit, Span};
use crate::model::error::Result;
use crate::model::fresh::now_ms;
use crate::model::path::{PathSet, TreePath};
use crate::model::session::Family;
use crate::model::state::State;
use crate::store::columns::{IN_FAMILY, Json};
use crate::store::db::{Db, LISTED};
use crate::store::purged::HIDDEN_COMMAND;

/// Selects the edits of the declarations that the first parameter lists. The test on `id` lets SQLite skip older edits.
const OF_DECLARATIONS: &str = "id >= (SELECT min(value) FROM json_each(?1))
     AND coalesce(declaration, id) IN (SELECT value FROM json_each(?1))";

/// A query for rows in the order of their ids, for which SQLite would otherwise read the whole table. The condition's
/// index finds the first row, and reading starts there.
fn among_latest(table: &str, condition: &str) -> String {
    format!("id >= (SELECT min(+id) FROM {table} WHERE {condition}) AND ({condition})")
}

fn read_edit(row: &Row) -> rusqlite::Result<Edit> {
    let (id, session, turn, label, path, before, after, since, until, at) = row.try_into()?;
    let state = |column: Option<Json<State>>| column.map(|Json(state)| state);
    Ok(Edit { id, session, turn, label, path, before: state(before), after: state(after), since, until, at })
}

impl Db<'_> {
    /// Opens an activity at the latest point, and returns its id.
    pub fn open_activity(self, Activity { session, turn, label, doubt, elsewhere }: &Activity) -> Result<i64> {
        let sql = "INSERT INTO activities (session, turn, label, doubt, elsewhere, since) VALUES (?, ?, ?, ?, ?, ?)";
        self.run(sql, (session, turn, label, doubt, Json(elsewhere), self.latest_seq_before_saves()?))?;
        Ok(self.0.last_insert_rowid())
    }

    pub fn close_activities(self, ids: &[i64], seq: i64) -> Result<()> {
        self.run(&format!("UPDATE activities SET until = ? WHERE until IS NULL AND id IN {LISTED}"), (seq, Json(ids)))
    }

    pub fn has_writing_command(self, ids: &[i64]) -> Result<bool> {
        self.value(
            &format!("SELECT EXISTS (SELECT 1 FROM activities WHERE doubt IS NULL AND id IN {LISTED})"),
            [Json(ids)],
        )
    }

    pub fn spans_after(self, seq: i64) -> Result<Vec<Span>> {
        let condition = among_latest("activities", "until IS NULL OR until > ?1");
        let sql = format!(
            "SELECT session, turn, label, doubt, elsewhere, since, until FROM activities WHERE {condition} ORDER BY id"
        );
        self.all(&sql, [seq], |row| {
            let (session, turn, label, doubt, Json(elsewhere), since, until) = row.try_into()?;
            Ok(Span { activity: Activity { session, turn, label, doubt, elsewhere }, since, until })
        })
    }

    /// Each command and job, with its turn.
    pub fn commands(self, family: &Family) -> Result<Vec<(String, String)>> {
        let condition = "turn NOT NULL AND doubt IS NOT 'approval'";
        self.all(
            &format!("SELECT turn, label FROM activities WHERE {IN_FAMILY} AND {condition} ORDER BY id"),
            [family],
            |row| row.try_into(),
        )
    }

    /// Erases the text of every command that is still open, or that ran between one of these pairs of points.
    pub fn blank_commands_during(self, intervals: &[(i64, i64)]) -> Result<()> {
        let sql = "UPDATE activities SET label = ? WHERE until IS NULL
                   OR EXISTS (SELECT 1 FROM json_each(?) WHERE since < value ->> 1 AND until > value ->> 0)";
        self.run(sql, (HIDDEN_COMMAND, Json(intervals)))
    }

    /// Removes the finished activities of these sessions and of these turns, as far as their turns have no points left.
    pub fn forget_activities(self, sessions: &[String], turns: &[&String]) -> Result<()> {
        let sql = format!(
            "DELETE FROM activities WHERE (session IN {LISTED} OR turn IN {LISTED})
             AND until NOT NULL AND NOT EXISTS (SELECT 1 FROM points WHERE points.turn = activities.turn)"
        );
        self.run(&sql, (Json(sessions), Json(turns)))
    }

    /// Adds one path of a declaration, and returns its id. The first path's id stands for the whole `declaration`.
    pub fn add_edit(
        self,
        declaration: Option<i64>,
        (session, turn, label): (&str, Option<&str>, &str),
        path: &TreePath,
        before: Option<&State>,
    ) -> Result<i64> {
        let sql = "INSERT INTO edits (declaration, session, turn, label, path, before, since, at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        self.run(sql, (declaration, session, turn, label, path, before.map(Json), self.latest_seq()?, now_ms()))?;
        Ok(self.0.last_insert_rowid())
    }

    pub fn close_edit(self, id: i64, after: Option<State>) -> Result<()> {
        self.run("UPDATE edits SET after = ?, until = ? WHERE id = ?", (after.map(Json), self.latest_seq()?, id))
    }

    pub fn remove_edit(self, id: i64) -> Result<()> {
        self.run("DELETE FROM edits WHERE id = ?", [id])
    }

    fn edits_where(self, condition: &str, params: impl Params) -> Result<Vec<Edit>> {
        let columns = "id, session, turn, label, path, before, after, since, until, at";
        self.all(&format!("SELECT {columns} FROM edits WHERE {condition} ORDER BY id"), params, read_edit)
    }

    /// The edits that were declared or closed at this point or later.
    pub fn edits_from(self, seq: i64) -> Result<Vec<Edit>> {
        self.edits_between(seq, i64::MAX)
    }

    /// The edits that were open at some time between these points.
    pub fn edits_between(self, first: i64, last: i64) -> Result<Vec<Edit>> {
        let from_first = among_latest("edits", "coalesce(until, since) >= ?1");
        self.edits_where(&format!("{from_first} AND since <= ?2"), [first, last])
    }

    /// The edits that were closed at one of these points, or are open since.
    pub fn edits_at(self, seqs: &[i64]) -> Result<Vec<Edit>> {
        self.edits_where(&format!("coalesce(until, since) IN {LISTED}"), [Json(seqs)])
    }

    /// The points at which each edit of a path was declared and closed.
    pub fn times_of_edits(self, path: &TreePath) -> Result<Vec<(i64, i64)>> {
        self.all("SELECT since, coalesce(until, since) FROM edits WHERE path = ?", [path], |row| row.try_into())
    }

    pub fn edits_declared_between(self, family: &Family, from: i64, until: i64) -> Result<Vec<Edit>> {
        self.edits_where(&format!("{IN_FAMILY} AND since >= ?2 AND since < ?3"), (family, from, until))
    }

    pub fn open_edits(self, declarations: &[i64]) -> Result<Vec<Edit>> {
        self.edits_where(&format!("until IS NULL AND {OF_DECLARATIONS}"), [Json(declarations)])
    }

    pub fn declared_paths(self, family: &Family) -> Result<PathSet> {
        self.column(&format!("SELECT DISTINCT path FROM edits WHERE {IN_FAMILY}"), [family])
    }
}
