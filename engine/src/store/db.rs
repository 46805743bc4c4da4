//! One connection. Only the files of this folder can send it SQL.

use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::model::error::Result;

/// A connection, inside a transaction or not. The queries of each table are methods of it.
#[derive(Clone, Copy)]
pub struct Db<'a>(pub(super) &'a Connection);

/// A list as a parameter, which is passed as `Json`.
pub(super) const LISTED: &str = "(SELECT value FROM json_each(?))";

impl Db<'_> {
    pub(super) fn run(self, sql: &str, params: impl Params) -> Result<()> {
        Ok(self.0.prepare_cached(sql)?.execute(params).map(drop)?)
    }

    pub(super) fn value<T: FromSql>(self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, |row| row.get(0))?)
    }

    pub(super) fn first<T>(
        self,
        sql: &str,
        params: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    pub(super) fn all<T, All: FromIterator<T>>(
        self,
        sql: &str,
        params: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<All> {
        Ok(self.0.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<All>>()?)
    }

    pub(super) fn column<T: FromSql, All: FromIterator<T>>(self, sql: &str, params: impl Params) -> Result<All> {
        self.all(sql, params, |row| row.get(0))
    }
}
