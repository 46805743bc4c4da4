use rusqlite::{Params, Row, params};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::left::Left;
use crate::model::path::TreePath;
use crate::model::state::{Owner, State};
use crate::ops::plan::{Conflict, PlanKind};
use crate::store::Db;
use crate::store::columns::{Json, Packed};

/// What a planned directory is given while the writer works inside it.
pub const OWNER_ACCESS: u32 = 0o700;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RestoreState {
    /// Journalled, with nothing written.
    Requested,
    /// The rescue is durable, and any of the writes may have happened.
    Writing,
    Complete,
    Partial,
    Abandoned,
    RolledBack,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailedPath {
    #[serde(flatten)]
    pub path: TreePath,
    pub error: String,
}

/// The stored record of one restore.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct Restore {
    pub id: String,
    pub kind: PlanKind,
    /// The session that it landed in, and that can redo it.
    pub session: String,
    /// The session that it left, when it left one.
    pub source: Option<String>,
    pub target: Option<String>,
    pub rescue: Option<String>,
    pub state: RestoreState,
    pub undone: bool,
    pub at: i64,
    pub written: usize,
    pub deleted: usize,
    pub failed: Vec<FailedPath>,
    /// The first few of the paths that it had to leave, and how many there are.
    pub(crate) left: Vec<Left>,
    #[serde(rename = "leftCount")]
    pub(crate) left_count: usize,
    /// The caller's own description, kept as it was given.
    pub subject: Option<Value>,
    /// Equal for a repeat of the same request.
    #[serde(skip)]
    pub(crate) request: Hash,
    /// The restore that a redo, finish or roll-back is about.
    #[serde(skip)]
    pub(crate) about: Option<String>,
    /// Whether it lived to say which writes failed.
    #[serde(skip)]
    pub(crate) recorded: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Write {
    #[serde(flatten)]
    pub path: TreePath,
    pub before: State,
    pub after: State,
    /// A directory that is made or removed only for the sake of what is inside it. Reports leave it out.
    pub implied: bool,
    /// The owner that the point recorded, which it does where that is not the directory's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<Owner>,
    /// The database that this is a part of. Its parts are written together or not at all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub database: Option<TreePath>,
}

impl Write {
    pub fn new(path: TreePath, before: State, after: State) -> Self {
        Self { path, before, after, implied: false, owner: None, database: None }
    }

    /// Whether this write, carried out in full or cut short, can have left the path in that state. A change between a
    /// file and a directory passes through absent, as does a part of a database, and a directory gets its mode last.
    pub fn may_have_left(&self, state: &State) -> bool {
        let (was_directory, is_directory) = (self.before.is_directory(), self.after.is_directory());
        match *state {
            _ if *state == self.after => true,
            State::Absent => was_directory != is_directory || self.database.is_some(),
            State::Directory { mode } => [&self.before, &self.after]
                .into_iter()
                .any(|side| matches!(*side, State::Directory { mode: planned } if mode == planned | OWNER_ACCESS)),
            _ => false,
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeptPath {
    #[serde(flatten)]
    pub path: TreePath,
    pub conflict: Option<Conflict>,
}

/// What a restore sets out to do, and what it knowingly leaves.
#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    /// Sorted by path.
    pub writes: Vec<Write>,
    pub replaced: Vec<TreePath>,
    pub kept: Vec<KeptPath>,
    pub left: Vec<Left>,
    /// The directories that shut their owner out, with their modes. The writer opens them, and closes them again.
    #[serde(default)]
    pub closed: Vec<(TreePath, u32)>,
    /// The parts of written databases that are to stay as they are. If one changes, the others must not be written.
    #[serde(default)]
    pub steady: Vec<Write>,
}

fn read_restore(row: &Row) -> rusqlite::Result<Restore> {
    Ok(Restore {
        id: row.get(1)?,
        request: row.get(2)?,
        kind: row.get(3)?,
        session: row.get(4)?,
        source: row.get(5)?,
        target: row.get(6)?,
        rescue: row.get(7)?,
        about: row.get(8)?,
        state: row.get(9)?,
        undone: row.get(10)?,
        recorded: row.get(11)?,
        at: row.get(12)?,
        written: row.get(13)?,
        deleted: row.get(14)?,
        failed: row.get::<_, Json<_>>(15)?.0,
        subject: row.get::<_, Json<_>>(16)?.0,
        left: row.get::<_, Json<_>>("left_paths")?.0,
        left_count: row.get("left_count")?,
    })
}

impl Db<'_> {
    /// Oldest first.
    pub fn restores(self, condition: &str, params: impl Params) -> Result<Vec<Restore>> {
        self.all(&format!("SELECT * FROM restores WHERE {condition} ORDER BY seq"), params, read_restore)
    }

    pub fn latest_restore(self, condition: &str, params: impl Params) -> Result<Option<Restore>> {
        self.first(&format!("SELECT * FROM restores WHERE {condition} ORDER BY seq DESC"), params, read_restore)
    }

    /// This restore and the attempts to recover it, as far as they were cut short while writing.
    pub fn interrupted(self, restore: Option<&str>) -> Result<Vec<Restore>> {
        self.restores("(id = ?1 OR about = ?1) AND state = 'writing'", [restore])
    }

    /// What a redo in this session would take back.
    pub fn redoable(self, session: &str) -> Result<Option<Restore>> {
        let condition = "session = ? AND about IS NULL AND state IN ('complete', 'partial') AND NOT undone";
        self.latest_restore(condition, [session])
    }

    pub fn save_restore(self, restore: &Restore) -> Result<()> {
        let Restore { id, request, kind, session, source, target, rescue, about, state, undone, .. } = restore;
        let Restore { recorded, at, written, deleted, .. } = restore;
        let (failed, subject) = (Json(&restore.failed), Json(&restore.subject));
        let sql = "INSERT OR REPLACE INTO restores
                   VALUES ((SELECT seq FROM restores WHERE id = ?1), ?1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let values = params![
            id,
            request,
            kind,
            session,
            source,
            target,
            rescue,
            about,
            state,
            undone,
            recorded,
            at,
            written,
            deleted,
            failed,
            subject,
            Json(&restore.left),
            restore.left_count
        ];
        self.run(sql, values).map(drop)
    }

    pub fn journal(self, restore: &str) -> Result<Journal> {
        Ok(self.value::<Packed<Journal>>("SELECT journal FROM journals WHERE restore = ?", [restore])?.0)
    }

    pub fn save_journal(self, restore: &str, journal: &Journal) -> Result<()> {
        self.run("INSERT OR REPLACE INTO journals VALUES (?, ?)", (restore, Packed(journal))).map(drop)
    }
}
