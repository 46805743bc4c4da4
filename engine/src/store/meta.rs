//! The store's single values.

use itertools::Itertools;
use rusqlite::types::{FromSql, ToSql};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::error::Result;
use crate::model::project::Identity;
use crate::store::columns::Json;
use crate::store::db::Db;

/// The user has said that the history up to the point `seq` belongs to the folder `into`, and not to `from`.
#[derive(Serialize, Deserialize)]
pub struct Relink {
    pub seq: i64,
    pub from: Option<Identity>,
    pub into: Option<Identity>,
}

impl Db<'_> {
    fn meta<T: FromSql>(self, key: &str) -> Result<Option<T>> {
        self.value("SELECT (SELECT value FROM meta WHERE key = ?)", [key])
    }

    fn set_meta(self, key: &str, value: impl ToSql) -> Result<()> {
        self.run("INSERT OR REPLACE INTO meta (key, value) VALUES (?, ?)", (key, value))
    }

    /// The revision differs after every durable write, and between two stores.
    pub fn revision(self) -> Result<String> {
        let count = self.meta::<i64>("revision")?.map(|count| count.to_string());
        Ok([self.meta("id")?, count].into_iter().flatten().join("-"))
    }

    pub fn edition(self) -> Result<String> {
        Ok(self.meta("id")?.unwrap_or_default())
    }

    /// Gives the store a new id. Each revision starts with that id, so readers learn that what they saw of a point may
    /// be stale.
    pub fn renew_edition(self) -> Result<()> {
        self.run("UPDATE meta SET value = lower(hex(randomblob(8))) WHERE key = 'id'", [])
    }

    pub fn current_session(self) -> Result<Option<String>> {
        self.meta("current")
    }

    pub fn set_current_session(self, session: &str) -> Result<()> {
        self.set_meta("current", session)
    }

    /// When the latest point's scan began, by the files' clock.
    pub fn latest_scan_began(self) -> Result<Option<i64>> {
        self.meta("began")
    }

    pub fn set_latest_scan_began(self, began: i64) -> Result<()> {
        self.set_meta("began", began)
    }

    /// The `seq` from which points record owners. Points of format 1 do not.
    pub fn first_point_with_owners(self) -> Result<i64> {
        Ok(self.meta("owners-from")?.unwrap_or(0))
    }

    /// When a scan last found the workspace too large, and for which limit on entries.
    pub fn found_too_large(self) -> Result<Option<(i64, u64)>> {
        Ok(self.meta("too-large")?.map(|Json(finding)| finding))
    }

    pub fn set_found_too_large(self, finding: Option<(i64, u64)>) -> Result<()> {
        self.set_meta("too-large", finding.map(Json))
    }

    /// Whether the user has been told that the store is large.
    pub fn was_found_large(self) -> Result<bool> {
        Ok(self.meta("large")?.unwrap_or(false))
    }

    pub fn set_found_large(self) -> Result<()> {
        self.set_meta("large", true)
    }

    /// The scan's counts of rewritten files. They can be lost without harm.
    pub fn rewrites<Counts: DeserializeOwned + Default>(self) -> Result<Counts> {
        let text = self.meta::<String>("rewrites")?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default())
    }

    pub fn set_rewrites(self, counts: &impl Serialize) -> Result<()> {
        self.set_meta("rewrites", Json(counts))
    }

    /// The patterns of the ignore file when a scan last found one.
    pub fn last_patterns(self) -> Result<String> {
        Ok(self.meta("patterns")?.unwrap_or_default())
    }

    pub fn set_last_patterns(self, patterns: &str) -> Result<()> {
        self.set_meta("patterns", patterns)
    }

    pub fn latest_relink(self) -> Result<Option<Relink>> {
        Ok(self.meta("relink")?.map(|Json(relink)| relink))
    }

    pub fn set_latest_relink(self, relink: Relink) -> Result<()> {
        self.set_meta("relink", Json(relink))
    }

    /// A counter that goes up whenever rows of the stat cache stop being true, so that every process reloads the cache.
    pub fn sweeps(self) -> Result<Option<i64>> {
        self.meta("sweeps")
    }

    pub fn count_sweep(self) -> Result<()> {
        self.run("UPDATE meta SET value = value + 1 WHERE key = 'sweeps'", [])
    }
}
