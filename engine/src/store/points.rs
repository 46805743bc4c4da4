use rusqlite::{Params, Row, params};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::{PathSet, TreePath};
use crate::store::Db;
use crate::store::columns::Json;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PointKind {
    Turn,
    Step,
    End,
    Named,
    Rescue,
}

/// Whether a step's point comes before or after its tools.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepPhase {
    Before,
    After,
}

/// Where a point belongs.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    pub session: String,
    pub kind: PointKind,
    pub turn: Option<String>,
    pub step: Option<u32>,
    pub phase: Option<StepPhase>,
    pub name: Option<String>,
}

impl Place {
    pub fn new(session: &str, kind: PointKind) -> Self {
        Self { session: session.into(), kind, turn: None, step: None, phase: None, name: None }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Point {
    pub id: String,
    #[serde(flatten)]
    pub place: Place,
    /// Milliseconds since the epoch.
    pub at: i64,
    /// How many paths are left out that the user would not expect to be.
    pub unprotected: u64,
    pub reduced: bool,
    /// The hash of the root tree. Equal trees mean equal workspaces.
    #[serde(skip)]
    pub tree: Hash,
    /// Counts up by one across the workspace, so a gap shows that points were removed.
    #[serde(skip)]
    pub(crate) seq: i64,
    #[serde(skip)]
    pub(crate) patterns: Option<Hash>,
    #[serde(skip)]
    pub(crate) head: Option<String>,
    #[serde(skip)]
    pub(crate) bytes: u64,
}

fn read_point(row: &Row) -> rusqlite::Result<Point> {
    Ok(Point {
        seq: row.get(0)?,
        id: row.get(1)?,
        place: Place {
            session: row.get(2)?,
            kind: row.get(3)?,
            turn: row.get(4)?,
            step: row.get(5)?,
            phase: row.get(6)?,
            name: row.get(7)?,
        },
        at: row.get(8)?,
        tree: row.get(9)?,
        patterns: row.get(10)?,
        head: row.get(11)?,
        reduced: row.get(12)?,
        bytes: row.get(13)?,
        unprotected: row.get(14)?,
    })
}

impl Db<'_> {
    /// Oldest first.
    pub fn points(self, condition: &str, params: impl Params) -> Result<Vec<Point>> {
        self.all(&format!("SELECT * FROM points WHERE {condition} ORDER BY seq"), params, read_point)
    }

    pub fn latest_point(self, condition: &str, params: impl Params) -> Result<Option<Point>> {
        self.first(&format!("SELECT * FROM points WHERE {condition} ORDER BY seq DESC"), params, read_point)
    }

    pub fn point(self, id: &str) -> Result<Point> {
        self.latest_point("id = ?", [id])?.ok_or_else(|| Error::UnknownPoint(id.into()))
    }

    /// Of the latest point that there has ever been, or 0.
    pub fn latest_seq(self) -> Result<i64> {
        self.value("SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'points'), 0)", [])
    }

    pub fn check_unused(self, id: &str) -> Result<()> {
        let used = self.value("SELECT ?1 IN retired OR EXISTS (SELECT 1 FROM points WHERE id = ?1)", [id])?;
        if used { Err(Error::PointExists(id.into())) } else { Ok(()) }
    }

    /// Returns the point with its `seq`.
    pub fn insert_point(self, point: Point) -> Result<Point> {
        self.check_unused(&point.id)?;
        let Point { id, place, at, tree, patterns, head, reduced, bytes, unprotected, .. } = &point;
        let Place { session, kind, turn, step, phase, name } = place;
        self.run(
            "INSERT INTO points VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![id, session, kind, turn, step, phase, name, at, tree, patterns, head, reduced, bytes, unprotected],
        )?;
        Ok(Point { seq: self.0.last_insert_rowid(), ..point })
    }

    /// The directories in which a walk has found changes that the watcher had missed.
    pub fn missed_directories(self) -> Result<PathSet> {
        let paths: Vec<TreePath> = self.column("SELECT DISTINCT path FROM unseen", [])?;
        Ok(paths.iter().map(TreePath::parent).collect())
    }

    /// Removes points for good, with the records of the restores that they were the rescues of.
    pub fn retire_points(self, ids: &[&str]) -> Result<()> {
        const IDS: &str = "(SELECT value FROM json_each(?))";
        self.run(&format!("INSERT OR IGNORE INTO retired SELECT * FROM {IDS}"), [Json(ids)])?;
        self.run(&format!("DELETE FROM points WHERE id IN {IDS}"), [Json(ids)])?;
        self.run(&format!("DELETE FROM restores WHERE rescue IN {IDS}"), [Json(ids)])?;
        self.run("DELETE FROM journals WHERE restore NOT IN (SELECT id FROM restores)", [])?;
        self.run("DELETE FROM moves WHERE NOT EXISTS (SELECT 1 FROM points WHERE seq <= since)", [])?;
        self.run("DELETE FROM unseen WHERE point NOT IN (SELECT seq FROM points)", []).map(drop)
    }
}
