//! Adds another store's history after this one's.

use std::path::Path;

use crate::model::error::{Error, Result};
use crate::store::Store;
use crate::store::db::Db;
use crate::store::files::DATABASE;

/// `:points` leaves a gap in the sequence, since nothing is known of the time between the two histories.
const STATEMENTS: &str = "
    INSERT OR IGNORE INTO objects (hash, kind, size, data) SELECT hash, kind, size, data FROM later.objects;
    INSERT INTO points (seq, id, session, kind, turn, step, phase, name, at, tree, patterns, head, reduced, bytes,
                        unprotected, stashes, repository, project, work_trees)
      SELECT seq + :points, id, session, kind, turn, step, phase, name, at, tree, patterns, head, reduced, bytes,
             unprotected, stashes, repository, project, work_trees FROM later.points;
    INSERT INTO activities (session, turn, label, doubt, elsewhere, since, until)
      SELECT session, turn, label, doubt, elsewhere, since + :points, until + :points FROM later.activities ORDER BY id;
    INSERT INTO edits (session, turn, label, path, before, after, since, until, at)
      SELECT session, turn, label, path, before, after, since + :points, until + :points, at FROM later.edits ORDER BY id;
    INSERT INTO moves (since, scan, path, source, was, born, content)
      SELECT since + :points, scan, path, source, was, born, content FROM later.moves ORDER BY rowid;
    INSERT INTO unseen (point, path) SELECT point + :points, path FROM later.unseen;
    INSERT INTO removed_saves SELECT seq + :points FROM later.removed_saves;
    INSERT INTO restores (id, request, kind, session, source, target, rescue, about, state, undone, recorded, at,
                          written, deleted, failed, subject, summary)
      SELECT id, request, kind, session, source, target, rescue, about, state, undone, recorded, at,
             written, deleted, failed, subject, summary FROM later.restores ORDER BY seq;
    INSERT OR IGNORE INTO sessions (session, parent) SELECT session, parent FROM later.sessions ORDER BY rowid;
    INSERT OR IGNORE INTO journals SELECT * FROM later.journals;
    INSERT OR IGNORE INTO holds SELECT * FROM later.holds;
    INSERT OR REPLACE INTO numbers SELECT * FROM later.numbers;
    INSERT OR IGNORE INTO failures SELECT * FROM later.failures;
    INSERT OR IGNORE INTO retired SELECT * FROM later.retired;
    INSERT OR IGNORE INTO purged SELECT * FROM later.purged;
    INSERT OR IGNORE INTO damaged SELECT * FROM later.damaged;
    INSERT OR REPLACE INTO meta SELECT * FROM later.meta WHERE key IN ('current', 'began');
    DELETE FROM stat_cache;
    DELETE FROM plans;
    UPDATE meta SET value = value + 1 WHERE key IN ('sweeps', 'revision');";

impl Store {
    /// Adds a later store's history to this one, in one transaction. A second call does nothing. The caller holds the
    /// locks of both stores.
    pub fn append(&self, later: &Path) -> Result<()> {
        self.read(|db| {
            db.run("ATTACH ? AS later", [later.join(DATABASE).to_string_lossy()])?;
            let appended = append_attached(db).inspect_err(|_| drop(db.0.execute_batch("ROLLBACK")));
            db.run("DETACH later", []).and(appended)
        })
    }
}

fn append_attached(db: Db) -> Result<()> {
    db.0.execute_batch("PRAGMA synchronous = FULL; BEGIN IMMEDIATE")?;
    let is_done =
        db.value("SELECT NOT EXISTS (SELECT id, at FROM later.points EXCEPT SELECT id, at FROM points)", [])?;
    let clash: Option<String> =
        db.value("SELECT min(id) FROM later.points WHERE id IN (SELECT id FROM main.points)", [])?;
    match (is_done, clash) {
        (true, _) => {}
        (false, Some(id)) => return Err(Error::PointExists { point: id }),
        (false, None) => db.0.execute_batch(&STATEMENTS.replace(":points", &(db.latest_seq()? + 1).to_string()))?,
    }
    Ok(db.0.execute_batch("COMMIT")?)
}
