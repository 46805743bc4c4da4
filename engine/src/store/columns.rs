//! How values that are not plain SQL go into columns.

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::de::DeserializeOwned;
use serde::de::value::StrDeserializer;
use serde::{Deserialize, Serialize};

use crate::model::author::Doubt;
use crate::model::error::Error;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::point::{PointKind, StepPhase};
use crate::model::problem::Problem;
use crate::model::restore::{PlanKind, RestoreState};
use crate::model::session::Family;
use crate::store::moves::Was;

fn unwritable(error: impl std::error::Error + Send + Sync + 'static) -> rusqlite::Error {
    rusqlite::Error::ToSqlConversionFailure(error.into())
}

pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        serde_json::to_string(&self.0).map_err(unwritable)?.to_sql(to)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

/// JSON in a zstd frame, for long lists of paths.
pub struct Packed<T>(pub T);

impl<T: Serialize> ToSql for Packed<T> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let json = serde_json::to_vec(&self.0).map_err(unwritable)?;
        zstd::bulk::compress(&json, 1).map_err(unwritable)?.to_sql(to)
    }
}

impl<T: DeserializeOwned> FromSql for Packed<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let json = zstd::decode_all(value.as_blob()?).map_err(FromSqlError::other)?;
        serde_json::from_slice(&json).map(Self).map_err(FromSqlError::other)
    }
}

/// Stores each enum as the word that it has on the wire.
macro_rules! stored_as_words {
    ($($name:ty),*) => {$(
        impl ToSql for $name {
            fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
                let word = serde_json::to_value(self).and_then(serde_json::from_value::<String>);
                word.map_err(unwritable)?.to_sql(to)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                Self::deserialize(StrDeserializer::<serde::de::value::Error>::new(value.as_str()?))
.map_err(FromSqlError::other)
            }
        }
    )*};
}

stored_as_words!(Was, PointKind, StepPhase, Doubt, PlanKind, RestoreState);

/// A condition for a query whose first parameter is a `Family`. With a `+` before it SQLite goes by `seq` and not by session,
/// which reads only the end of a long history.
pub const IN_FAMILY: &str = "session IN (SELECT value FROM json_each(?1))";

/// As a parameter, a family is a JSON list of its sessions.
impl ToSql for Family {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        self.0.iter().map(|member| member.session.as_str()).collect::<serde_json::Value>().to_string().to_sql(to)
    }
}

impl ToSql for Hash {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        self.bytes().to_sql(to)
    }
}

impl FromSql for Hash {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        <[u8; 32]>::column_result(value).map(|bytes| blake3::Hash::from(bytes).into())
    }
}

impl ToSql for TreePath {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        self.bytes().to_sql(to)
    }
}

impl FromSql for TreePath {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_blob().map(Self::new)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::{FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, Utf8Error};
        use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
        let bad_row = matches!(
            error,
            FromSqlConversionFailure(..) | InvalidColumnType(..) | IntegralValueOutOfRange(..) | Utf8Error(..)
        );
        let cause = match error.sqlite_error_code() {
            Some(code) => Problem::system(code, &error),
            None => Problem::verbatim(&error),
        };
        if bad_row || matches!(error.sqlite_error_code(), Some(DatabaseCorrupt | NotADatabase)) {
            Self::damaged(cause)
        } else {
            Self::store_failed(cause)
        }
    }
}
