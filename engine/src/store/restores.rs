//! The records of restores, and their journals. Lists are oldest first.

use rusqlite::{Params, Row, named_params};

use crate::model::error::Result;
use crate::model::restore::{Journal, Restore};
use crate::model::session::Family;
use crate::store::columns::{IN_FAMILY, Json, Packed};
use crate::store::db::Db;

fn read_restore(row: &Row) -> rusqlite::Result<Restore> {
    Ok(Restore {
        id: row.get("id")?,
        request: row.get("request")?,
        kind: row.get("kind")?,
        session: row.get("session")?,
        source: row.get("source")?,
        target: row.get("target")?,
        rescue: row.get("rescue")?,
        about: row.get("about")?,
        state: row.get("state")?,
        undone: row.get("undone")?,
        recorded: row.get("recorded")?,
        at: row.get("at")?,
        written: row.get("written")?,
        deleted: row.get("deleted")?,
        failed: row.get::<_, Json<_>>("failed")?.0,
        subject: row.get::<_, Json<_>>("subject")?.0,
        summary: row.get::<_, Json<_>>("summary")?.0,
    })
}

impl Db<'_> {
    fn restores_where(self, condition: &str, params: impl Params) -> Result<Vec<Restore>> {
        self.all(&format!("SELECT * FROM restores WHERE {condition} ORDER BY seq"), params, read_restore)
    }

    fn latest_restore_where(self, condition: &str, params: impl Params) -> Result<Option<Restore>> {
        self.first(&format!("SELECT * FROM restores WHERE {condition} ORDER BY seq DESC"), params, read_restore)
    }

    pub fn find_restore(self, id: Option<&str>) -> Result<Option<Restore>> {
        self.latest_restore_where("id = ?", [id])
    }

    /// The latest restore. An abandoned restore does not count, here or in the lists below.
    pub fn latest_restore(self) -> Result<Option<Restore>> {
        self.latest_restore_where("state != 'abandoned'", [])
    }

    pub fn all_restores(self) -> Result<Vec<Restore>> {
        self.restores_where("state != 'abandoned'", [])
    }

    pub fn restores_of_family(self, family: &Family) -> Result<Vec<Restore>> {
        self.restores_where(&format!("{IN_FAMILY} AND state != 'abandoned'"), [family])
    }

    /// The restores whose rescue is this point or a later one.
    pub fn restores_from(self, seq: i64) -> Result<Vec<Restore>> {
        self.restores_where("rescue IN (SELECT id FROM points WHERE seq >= ?)", [seq])
    }

    /// The only restore that can be unfinished. If its finish or roll-back is cut short too, it is still this one.
    pub fn latest_recoverable(self) -> Result<Option<Restore>> {
        let condition = "state != 'abandoned' AND kind NOT IN ('finish', 'roll-back')
                         AND seq > coalesce((SELECT value FROM meta WHERE key = 'superseded'), 0)";
        self.latest_restore_where(condition, [])
    }

    /// Makes every earlier restore unrecoverable, even if this one's record is deleted later.
    pub fn supersede_earlier_than(self, restore: &str) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO meta (key, value) SELECT 'superseded', seq - 1 FROM restores WHERE id = ?",
            [restore],
        )
    }

    /// Among this restore and the attempts to recover it, those that were cut short while writing.
    pub fn interrupted(self, restore: Option<&str>) -> Result<Vec<Restore>> {
        self.restores_where("(id = ?1 OR about = ?1) AND state = 'writing'", [restore])
    }

    /// What a redo in this session would take back.
    pub fn redoable(self, session: &str) -> Result<Option<Restore>> {
        self.latest_restore_where(
            "session = ? AND about IS NULL AND state IN ('complete', 'partial') AND NOT undone",
            [session],
        )
    }

    pub fn save_restore(self, restore: &Restore) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO restores (
                     seq, id, request, kind, session, source, target, rescue, about, state, undone, recorded, at,
                     written, deleted, failed, subject, summary)
                   VALUES (
                     (SELECT seq FROM restores WHERE id = :id), :id, :request, :kind, :session, :source, :target,
                     :rescue, :about, :state, :undone, :recorded, :at, :written, :deleted, :failed, :subject,
                     :summary)";
        let values = named_params! {
            ":id": restore.id,
            ":request": restore.request,
            ":kind": restore.kind,
            ":session": restore.session,
            ":source": restore.source,
            ":target": restore.target,
            ":rescue": restore.rescue,
            ":about": restore.about,
            ":state": restore.state,
            ":undone": restore.undone,
            ":recorded": restore.recorded,
            ":at": restore.at,
            ":written": restore.written,
            ":deleted": restore.deleted,
            ":failed": Json(&restore.failed),
            ":subject": Json(&restore.subject),
            ":summary": Json(&restore.summary),
        };
        self.run(sql, values)
    }

    /// Marks a restore as writing, if it had only been requested when its finish began to write.
    pub fn mark_writing(self, restore: Option<&str>, rescue: Option<&str>) -> Result<()> {
        self.run(
            "UPDATE restores SET state = 'writing', rescue = ? WHERE id = ? AND state = 'requested'",
            (rescue, restore),
        )
    }

    pub fn set_undone(self, restore: Option<&str>, undone: bool) -> Result<()> {
        self.run("UPDATE restores SET undone = ? WHERE id = ?", (undone, restore))
    }

    /// Abandons a restore, unless it has begun to write.
    pub fn abandon_restore(self, restore: &str) -> Result<()> {
        self.run("UPDATE restores SET state = 'abandoned' WHERE id = ? AND state = 'requested'", [restore])?;
        self.run(
            "DELETE FROM journals WHERE restore IN (SELECT id FROM restores WHERE id = ? AND state = 'abandoned')",
            [restore],
        )
    }

    /// Abandons the requests that made neither a fork nor a write.
    pub fn abandon_fruitless_requests(self) -> Result<()> {
        self.run("UPDATE restores SET state = 'abandoned' WHERE state = 'requested' AND source IS NULL", [])
    }

    pub fn forget_abandoned(self) -> Result<()> {
        self.run("DELETE FROM restores WHERE state = 'abandoned'", [])?;
        self.run("DELETE FROM journals WHERE restore NOT IN (SELECT id FROM restores)", [])
    }

    pub fn journal(self, restore: &str) -> Result<Journal> {
        Ok(self.value::<Packed<Journal>>("SELECT journal FROM journals WHERE restore = ?", [restore])?.0)
    }

    pub fn save_journal(self, restore: &str, journal: &Journal) -> Result<()> {
        self.run("INSERT OR REPLACE INTO journals (restore, journal) VALUES (?, ?)", (restore, Packed(journal)))
    }
}
