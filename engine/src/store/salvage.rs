//! Copies every row that is whole from a damaged database file into a new one.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::fresh::now_ms;
use crate::model::problem::Problem;
use crate::store::db::Db;
use crate::store::migrations::FORMAT;
use crate::store::pages::{Pages, Row};

const CACHES: [&str; 4] = ["intervals", "plans", "stat_cache", "tallies"];
const SCHEMA_PAGE: u32 = 1;

type Read = fn(Db) -> Result<()>;

/// Reads every row of the tables whose columns hold more than plain values.
pub const READS: [(&str, Read); 5] = [
    ("points", |db| db.points_from(0).map(drop)),
    ("edits", |db| db.edits_from(0).map(drop)),
    ("activities", |db| db.spans_after(0).map(drop)),
    ("moves", |db| db.moves_since(0).map(drop)),
    ("restores", read_restores),
];

fn read_restores(db: Db) -> Result<()> {
    let sql = "SELECT EXISTS (SELECT 1 FROM restores WHERE state != 'abandoned' AND id NOT IN (SELECT restore FROM journals))";
    if db.value(sql, [])? {
        return Err(Error::damaged(Problem::JournalLost));
    }
    db.all_restores()?.iter().try_for_each(|restore| db.journal(&restore.id).map(drop))
}

#[derive(Default)]
pub struct Losses {
    /// The tables that have lost rows, or may have. Caches and indexes do not count.
    pub tables: BTreeSet<String>,
    /// The key of each lost point's turn, or else its id.
    pub points: Vec<String>,
}

/// The first page of each table and index.
type Roots = HashMap<String, u32>;

struct Column {
    name: String,
    declared: String,
    is_required: bool,
    has_default: bool,
}

struct Table {
    name: String,
    has_ids: bool,
    columns: Vec<Column>,
}

impl Table {
    /// Whether a row has this table's shape. A row may lack the columns that were added after it was written.
    fn fits(&self, Row { id, values }: &Row) -> bool {
        let fits = |(index, column): (usize, &Column)| match (values.get(index), column.declared.as_str()) {
            (None, _) => column.has_default || !column.is_required,
            (Some(Value::Null), _) => !column.is_required,
            (Some(Value::Integer(_)), "INTEGER") | (Some(Value::Text(_)), "TEXT") | (Some(Value::Blob(_)), "BLOB") => {
                true
            }
            (_, declared) => declared.is_empty(),
        };
        id.is_some() == self.has_ids && values.len() <= self.columns.len() && self.columns.iter().enumerate().all(fits)
    }

    fn insert(&self, db: Db, Row { id, values }: Row) -> Result<()> {
        // A column that stands for the row id is stored as null.
        let given = self.columns.iter().zip(values).filter(|(_, value)| *value != Value::Null);
        let id = id.filter(|_| self.name != "sqlite_sequence").map(|id| ("rowid", Value::Integer(id)));
        let (names, values): (Vec<_>, Vec<_>) =
            given.map(|(column, value)| (column.name.as_str(), value)).chain(id).unzip();
        let places = names.iter().map(|_| "?").join(", ");
        let sql = format!("INSERT OR REPLACE INTO {} ({}) VALUES ({places})", self.name, names.join(", "));
        db.run(&sql, params_from_iter(values))
    }
}

/// Copies every readable row into `db`, which must be an empty database in a transaction.
pub fn salvage(pages: &Pages, db: Db, control: &Control) -> Result<Losses> {
    let format = format_of(pages)?;
    db.migrate_to(format)?;
    let tables = tables_of(db)?;
    let roots = find_roots(pages, format, &tables)?;
    let (mut losses, mut copied) = (Losses::default(), HashSet::new());
    for table in tables.iter().filter(|table| !CACHES.contains(&table.name.as_str())) {
        let mut all_fit = true;
        let is_whole = pages.walk(roots[&table.name], |number, rows| {
            control.check()?;
            all_fit &= rows.iter().all(|row| table.fits(row));
            for row in rows.into_iter().filter(|row| table.fits(row)) {
                copied.insert(number);
                table.insert(db, row)?;
            }
            Ok(())
        })?;
        if !(is_whole && all_fit) {
            losses.tables.insert(table.name.clone());
        }
    }

    // The leaves below a damaged page are known by the shape of their rows. Freed pages are zeroed, so none is stale.
    let broken = tables.iter().filter(|table| losses.tables.contains(&table.name)).collect_vec();
    for number in (1..=pages.count).filter(|number| !broken.is_empty() && !copied.contains(number)) {
        control.check()?;
        let rows = pages.leaf(number).unwrap_or_default();
        if let Some(table) = broken.iter().find(|table| rows.iter().all(|row| table.fits(row))) {
            rows.into_iter().try_for_each(|row| table.insert(db, row))?;
        }
    }

    db.0.execute_batch(
        "DELETE FROM sqlite_sequence
         WHERE rowid NOT IN (SELECT id FROM (SELECT rowid AS id, max(seq) FROM sqlite_sequence GROUP BY name))",
    )?;
    db.migrate()?;
    drop_unreadable(db, &mut losses)?;
    losses.points = record_lost_points(pages, &roots, db)?;
    db.0.execute_batch("INSERT OR IGNORE INTO sessions (session) SELECT session FROM points WHERE kind != 'save'")?;
    // No process may take what it remembers of the old file to be true of this one.
    db.run("UPDATE meta SET value = ? WHERE key = 'sweeps'", [now_ms()])?;
    db.renew_edition()?;
    Ok(losses)
}

/// The format of a damaged database. If the header is lost, the points tell: only format 1 has no JSON in `head`.
fn format_of(pages: &Pages) -> Result<u32> {
    const HEAD_COLUMN: usize = 11;
    if let Some(format @ 1..=FORMAT) = pages.format() {
        return Ok(format);
    }
    let point = pages.sample(layout(1, 0)?["points"]);
    let has_json = |row: Row| matches!(row.values.get(HEAD_COLUMN), Some(Value::Text(head)) if head.starts_with('{'));
    Ok(if point.is_none_or(has_json) { FORMAT } else { 1 })
}

fn tables_of(db: Db) -> Result<Vec<Table>> {
    let sql =
        "SELECT name, NOT wr FROM pragma_table_list WHERE schema = 'main' AND name != 'sqlite_schema' ORDER BY name";
    let table = |(name, has_ids): (String, bool)| {
        let sql = "SELECT name, type, \"notnull\", dflt_value NOT NULL FROM pragma_table_info(?)";
        let columns = db.all(sql, [&name], |row| {
            let (name, declared, is_required, has_default) = row.try_into()?;
            Ok(Column { name, declared, is_required, has_default })
        })?;
        Ok(Table { name, has_ids, columns })
    };
    db.all::<_, Vec<_>>(sql, [], |row| row.try_into())?.into_iter().map(table).collect()
}

/// Finds each table's first page. If the schema is lost, a new store with the same migrations shows where they are.
fn find_roots(pages: &Pages, format: u32, tables: &[Table]) -> Result<Roots> {
    let layouts: Vec<Roots> = (0..=format).map(|rewritten_at| layout(format, rewritten_at)).try_collect()?;
    let misfits = |roots: &Roots| {
        tables.iter().filter(|table| pages.sample(roots[&table.name]).is_some_and(|row| !table.fits(&row))).count()
    };
    let mut roots = layouts.into_iter().min_by_key(misfits).expect("there is a layout");
    pages.walk(SCHEMA_PAGE, |_, rows| {
        for row in rows {
            if let [_, Value::Text(name), _, Value::Integer(root), _] = &row.values[..] {
                roots.insert(name.clone(), *root as u32);
            }
        }
        Ok(())
    })?;
    Ok(roots)
}

/// The roots in a store of this `format` that a purge last rewrote at the format `rewritten_at`. A rewrite puts the
/// tables in another order.
fn layout(format: u32, rewritten_at: u32) -> Result<Roots> {
    let connection = Connection::open_in_memory()?;
    connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA temp_store = MEMORY")?;
    Db(&connection).migrate_to(rewritten_at)?;
    connection.execute_batch("VACUUM")?;
    Db(&connection).migrate_to(format)?;
    Db(&connection).all("SELECT name, rootpage FROM sqlite_schema", [], |row| row.try_into())
}

/// A row can have the right shape and still hold nonsense, which would fail every read of its table.
fn drop_unreadable(db: Db, losses: &mut Losses) -> Result<()> {
    db.run("DELETE FROM objects WHERE length(hash) != 32", [])?;
    for seq in db.column::<i64, Vec<_>>("SELECT seq FROM points WHERE project NOT NULL ORDER BY seq", [])? {
        if matches!(db.project_at(seq), Err(Error::StoreDamaged { .. })) {
            db.run("UPDATE points SET project = NULL, repository = NULL WHERE seq = ?", [seq])?;
        }
    }
    for (table, read) in READS {
        if !matches!(read(db), Err(Error::StoreDamaged { .. })) {
            continue;
        }
        losses.tables.insert(table.into());
        for id in db.column::<i64, Vec<_>>(&format!("SELECT rowid FROM {table}"), [])? {
            db.0.execute_batch(&format!("SAVEPOINT alone; DELETE FROM {table} WHERE rowid != {id}"))?;
            let is_readable = read(db).is_ok();
            db.0.execute_batch("ROLLBACK TO alone; RELEASE alone")?;
            if !is_readable {
                db.run(&format!("DELETE FROM {table} WHERE rowid = ?"), [id])?;
            }
        }
    }
    db.run("DELETE FROM journals WHERE restore NOT IN (SELECT id FROM restores)", [])
}

/// The indexes still name the points whose rows are gone.
fn record_lost_points(pages: &Pages, roots: &Roots, db: Db) -> Result<Vec<String>> {
    let saved: HashSet<i64> = db.column("SELECT seq FROM points", [])?;
    let lost_in = |index: &str| {
        let mut lost = BTreeMap::new();
        let walked = pages.walk(roots[index], |_, rows| {
            lost.extend(rows.into_iter().filter_map(|row| match &row.values[..] {
                [Value::Text(text), Value::Integer(seq)] if !saved.contains(seq) => Some((*seq, text.clone())),
                _ => None,
            }));
            Ok(())
        });
        walked.map(|_| lost)
    };
    let (mut names, sessions) = (lost_in("sqlite_autoindex_points_1")?, lost_in("points_by_session")?);
    let turns = lost_in("points_by_turn")?;
    db.retire_points(&names.values().map(String::as_str).collect_vec())?;
    for (seq, turn) in &turns {
        sessions.get(seq).map_or(Ok(()), |session| db.lose_turn(session, turn))?;
    }
    names.extend(turns);
    Ok(names.into_values().unique().collect())
}

impl Db<'_> {
    pub fn lose_turn(self, session: &str, turn: &str) -> Result<()> {
        self.register(session, None)?;
        self.add_failure(session, turn, &Problem::TurnLost)
    }
}
