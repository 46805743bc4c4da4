//! Which session was forked from which, and which turns each holds.

use std::collections::HashMap;

use itertools::Itertools;

use crate::model::error::Result;
use crate::model::session::{Family, Lineage};
use crate::store::db::Db;

fn read_lineage(row: &rusqlite::Row) -> rusqlite::Result<Lineage> {
    Ok(Lineage { session: row.get(0)?, parent: row.get(1)?, turns: vec![] })
}

impl Db<'_> {
    /// Registers a session and its parent. This only ever adds to what is known.
    pub fn register(self, session: &str, parent: Option<&str>) -> Result<()> {
        if let Some(parent) = parent {
            self.register(parent, None)?;
        }
        let sql = "INSERT INTO sessions (session, parent) VALUES (?1, nullif(?2, ?1))
                   ON CONFLICT DO UPDATE SET parent = excluded.parent WHERE parent IS NULL AND excluded.parent NOT NULL";
        self.run(sql, (session, parent))
    }

    pub fn add_hold(self, session: &str, turn: &str) -> Result<()> {
        self.run("INSERT OR IGNORE INTO holds (turn, session) VALUES (?, ?)", (turn, session))
    }

    /// The sessions that hold each turn.
    pub fn holders(self) -> Result<HashMap<String, Vec<String>>> {
        let holds: Vec<(String, String)> = self.all("SELECT turn, session FROM holds", [], |row| row.try_into())?;
        Ok(holds.into_iter().into_group_map())
    }

    pub fn parents(self) -> Result<HashMap<String, Option<String>>> {
        self.all("SELECT session, parent FROM sessions", [], |row| row.try_into())
    }

    /// For each session, the `seq` up to which it has given up its points.
    pub fn cleared(self) -> Result<HashMap<String, i64>> {
        self.all("SELECT session, cleared FROM sessions", [], |row| row.try_into())
    }

    /// Records that the session has given up every point so far.
    pub fn clear_session(self, session: &str) -> Result<()> {
        self.run("DELETE FROM failures WHERE session = ?", [session])?;
        self.run("UPDATE sessions SET cleared = ? WHERE session = ?", (self.latest_seq()?, session))
    }

    /// The session's family or, for the `whole_workspace`, every session as if it were of that family.
    pub fn sessions_in_view(self, session: &str, parent: Option<&str>, whole_workspace: bool) -> Result<Family> {
        let mut family = self.family(session, parent)?;
        if whole_workspace {
            let others: Vec<_> = self.everyone()?.0.into_iter().filter(|other| !family.has(&other.session)).collect();
            family.0.extend(others);
        }
        Ok(family)
    }

    /// Every session of the folder, as one family.
    pub fn everyone(self) -> Result<Family> {
        self.all("SELECT session, parent FROM sessions ORDER BY rowid", [], read_lineage).map(Family)
    }

    /// The sessions that forks relate to this one. `parent` links a fork that the store has not been told of yet.
    pub fn family(self, session: &str, parent: Option<&str>) -> Result<Family> {
        let sql = "WITH RECURSIVE family (id) AS (
                     VALUES (?1), (?2)
                     UNION SELECT parent FROM sessions JOIN family ON session = id
                     UNION SELECT session FROM sessions JOIN family ON parent = id)
                   SELECT session, parent FROM sessions WHERE session IN family ORDER BY rowid";
        let mut members: Vec<Lineage> = self.all(sql, (session, parent), read_lineage)?;
        match members.iter_mut().find(|member| member.session == session) {
            Some(known) => known.parent = known.parent.take().or(parent.map(Into::into)),
            None => members.push(Lineage { session: session.into(), parent: parent.map(Into::into), turns: vec![] }),
        }
        Ok(Family(members))
    }
}
