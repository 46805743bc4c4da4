use rusqlite::types::{Assign, ToSql};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::error::Result;
use crate::store::Db;

/// A session, the one that it was forked from, and the turns that it holds, inherited ones included.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lineage {
    pub session: String,
    pub parent: Option<String>,
    #[serde(default, skip_serializing)]
    pub turns: Vec<String>,
}

/// The sessions that are related by forks, oldest first. As a parameter it is a JSON list of their ids.
#[derive(Clone)]
pub struct Family(pub Vec<Lineage>);

impl Family {
    pub const HAS_SESSION: &str = "session IN (SELECT value FROM json_each(?1))";

    pub fn has(&self, session: &str) -> bool {
        self.0.iter().any(|member| member.session == session)
    }
}

impl ToSql for Family {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        self.0.iter().map(|member| member.session.as_str()).collect::<serde_json::Value>().to_string().to_sql(to)
    }
}

impl Db<'_> {
    /// Only ever adds to what is known.
    pub fn register(self, session: &str, parent: Option<&str>) -> Result<()> {
        if let Some(parent) = parent {
            self.register(parent, None)?;
        }
        let sql = "INSERT INTO sessions (session, parent) VALUES (?1, nullif(?2, ?1))
                   ON CONFLICT DO UPDATE SET parent = excluded.parent WHERE parent IS NULL AND excluded.parent NOT NULL";
        self.run(sql, (session, parent)).map(drop)
    }

    /// `parent` links a fork that the store has not been told of yet.
    pub fn family(self, session: &str, parent: Option<&str>) -> Result<Family> {
        let sql = "WITH RECURSIVE family (id) AS (
                     VALUES (?1), (?2)
                     UNION SELECT parent FROM sessions JOIN family ON session = id
                     UNION SELECT session FROM sessions JOIN family ON parent = id)
                   SELECT session, parent FROM sessions WHERE session IN family ORDER BY rowid";
        let mut members: Vec<Lineage> = self.all(sql, (session, parent), |row| {
            Ok(Lineage { session: row.get(0)?, parent: row.get(1)?, turns: vec![] })
        })?;
        match members.iter_mut().find(|member| member.session == session) {
            Some(known) => known.parent = known.parent.take().or(parent.map(Into::into)),
            None => members.push(Lineage { session: session.into(), parent: parent.map(Into::into), turns: vec![] }),
        }
        Ok(Family(members))
    }
}
