//! The table of points, and what is recorded beside them. Lists are oldest first.

use std::collections::HashSet;

use rusqlite::{Params, Row, params};

use crate::model::error::{Error, Result};
use crate::model::git::WorkTreeState;
use crate::model::hash::Hash;
use crate::model::path::{PathSet, TreePath};
use crate::model::point::{BarePoint, Place, Point, StartedTurn};
use crate::model::problem::Problem;
use crate::model::project::{Identity, Project};
use crate::model::session::Family;
use crate::store::columns::{IN_FAMILY, Json, Packed};
use crate::store::db::{Db, LISTED};

const COLUMNS: &str =
    "id, session, kind, turn, step, phase, name, at, tree, patterns, head, reduced, bytes, unprotected, stashes";
/// rusqlite converts a row to a tuple of at most 16 values, so this column is read separately.
const REPOSITORY_COLUMN: usize = 16;

fn read_point(row: &Row) -> rusqlite::Result<Point> {
    let (
        seq,
        id,
        session,
        kind,
        turn,
        step,
        phase,
        name,
        at,
        tree,
        patterns,
        Json(head),
        reduced,
        bytes,
        unprotected,
        Json(stashes),
    ) = row.try_into()?;
    let place = Place { session, kind, turn, step, phase, name };
    Ok(Point {
        seq,
        id,
        place,
        at,
        tree,
        patterns,
        head,
        reduced,
        bytes,
        unprotected,
        stashes,
        repository: row.get(REPOSITORY_COLUMN)?,
    })
}

impl Db<'_> {
    fn points_where(self, condition: &str, params: impl Params) -> Result<Vec<Point>> {
        self.all(
            &format!("SELECT seq, {COLUMNS}, repository FROM points WHERE {condition} ORDER BY seq"),
            params,
            read_point,
        )
    }

    fn latest_point_where(self, condition: &str, params: impl Params) -> Result<Option<Point>> {
        self.first(
            &format!("SELECT seq, {COLUMNS}, repository FROM points WHERE {condition} ORDER BY seq DESC"),
            params,
            read_point,
        )
    }

    pub fn point(self, id: &str) -> Result<Point> {
        self.find_point(Some(id))?.ok_or_else(|| Error::UnknownPoint { point: id.into() })
    }

    /// Looks up an id from a record. The point may have been removed since.
    pub fn find_point(self, id: Option<&str>) -> Result<Option<Point>> {
        self.latest_point_where("id = ?", [id])
    }

    /// The latest point that is not a save.
    pub fn latest_point(self) -> Result<Option<Point>> {
        self.latest_point_where("kind != 'save'", [])
    }

    /// The `seq` of every save after this point, removed ones included.
    pub fn saves_after(self, seq: i64) -> Result<Vec<i64>> {
        let sql = "SELECT seq FROM points WHERE session = '' AND seq > ?1
                   UNION SELECT seq FROM removed_saves WHERE seq > ?1 ORDER BY seq";
        self.column(sql, [seq])
    }

    /// This `seq` or, if it is a save's, the last one before it that is not.
    pub fn seq_before_saves(self, seq: i64) -> Result<i64> {
        let sql = "WITH RECURSIVE back (place) AS (VALUES (?) UNION ALL SELECT place - 1 FROM back
                     WHERE place IN removed_saves OR EXISTS (SELECT 1 FROM points WHERE seq = place AND kind = 'save'))
                   SELECT min(place) FROM back";
        self.value(sql, [seq])
    }

    /// What begins now is dated from this `seq`, as it would be if no save had been captured.
    pub fn latest_seq_before_saves(self) -> Result<i64> {
        self.seq_before_saves(self.latest_seq()?)
    }

    pub fn points_from(self, seq: i64) -> Result<Vec<Point>> {
        self.points_between(seq, i64::MAX)
    }

    pub fn points_between(self, first: i64, last: i64) -> Result<Vec<Point>> {
        self.points_where("seq BETWEEN ? AND ?", [first, last])
    }

    pub fn points_at(self, seqs: &[i64]) -> Result<Vec<Point>> {
        self.points_where(&format!("seq IN {LISTED}"), [Json(seqs)])
    }

    pub fn bare_points(self) -> Result<Vec<BarePoint>> {
        self.all("SELECT seq, kind, tree, nullif(stashes, '[]') FROM points ORDER BY seq", [], |row| {
            row.try_into().map(|(seq, kind, tree, stashes)| BarePoint { seq, kind, tree, stashes })
        })
    }

    pub fn points_of_family_from(self, family: &Family, seq: i64) -> Result<Vec<Point>> {
        self.points_where(&format!("+{IN_FAMILY} AND seq >= ?2"), (family, seq))
    }

    /// The family's last point before this one, and its last that belongs to a turn.
    pub fn points_before(self, family: &Family, seq: i64) -> Result<(Option<Point>, Option<Point>)> {
        let last =
            |condition| self.latest_point_where(&format!("+{IN_FAMILY} AND seq < ?2 AND {condition}"), (family, seq));
        Ok((last("true")?, last("turn NOT NULL")?))
    }

    /// The earliest `seq` of any turn of the family that has a point at this `seq` or later.
    pub fn start_of_turns_from(self, family: &Family, seq: i64) -> Result<Option<i64>> {
        let turns = format!("SELECT turn FROM points WHERE +{IN_FAMILY} AND seq >= ?2");
        self.value(&format!("SELECT min(seq) FROM points WHERE turn IN ({turns})"), (family, seq))
    }

    /// The `seq` of the first point of any of these turns or, if they have none, of the next point to come.
    pub fn start_of_turns(self, keys: &[String]) -> Result<i64> {
        let start: Option<i64> =
            self.value(&format!("SELECT min(seq) FROM points WHERE turn IN {LISTED}"), [Json(keys)])?;
        Ok(start.unwrap_or(self.latest_seq()? + 1))
    }

    /// The latest turns of all sessions, newest first.
    pub fn latest_turns(self, limit: usize) -> Result<Vec<StartedTurn>> {
        let sql = "SELECT id, session, (SELECT id FROM points WHERE session = start.session ORDER BY seq DESC)
                   FROM points AS start WHERE kind = 'turn' ORDER BY seq DESC LIMIT ?";
        self.all(sql, [limit], |row| {
            row.try_into().map(|(key, session, latest_point)| StartedTurn { key, session, latest_point })
        })
    }

    /// Each session of the family that has points, with the `seq` of its first.
    pub fn first_seqs(self, family: &Family) -> Result<Vec<(String, i64)>> {
        let sql = "SELECT value, first FROM (SELECT value, (SELECT min(seq) FROM points WHERE session = value) AS first
                   FROM json_each(?)) WHERE first NOT NULL ORDER BY first";
        self.all(sql, [family], |row| row.try_into())
    }

    /// The `seq` of each point from this one on, in all sessions, without saves.
    pub fn seqs_from(self, seq: i64) -> Result<Vec<i64>> {
        self.column("SELECT seq FROM points WHERE seq >= ? AND kind != 'save' ORDER BY seq", [seq])
    }

    /// SQLite counts a whole table without reading its rows, so this costs little near the end of a long history.
    pub fn count_points_up_to(self, seq: i64) -> Result<u64> {
        self.value("SELECT (SELECT count(*) FROM points) - (SELECT count(*) FROM points WHERE seq > ?)", [seq])
    }

    pub fn first_seq(self, family: &Family) -> Result<Option<i64>> {
        Ok(self.first_seqs(family)?.first().map(|&(_, seq)| seq))
    }

    pub fn points_of_turn(self, turn: &str) -> Result<Vec<Point>> {
        self.points_where("turn = ?", [turn])
    }

    pub fn points_named(self, name: &str) -> Result<Vec<Point>> {
        self.points_where("name = ?", [name])
    }

    /// The points that the session made or inherited.
    pub fn points_held_by(self, session: &str) -> Result<Vec<Point>> {
        self.points_where("session = ?1 OR turn IN (SELECT turn FROM holds WHERE session = ?1)", [session])
    }

    /// The points that the session made in its own turns, after the point with this `seq`.
    pub fn turn_points_after(self, session: &str, seq: i64) -> Result<Vec<Point>> {
        self.points_where("session = ? AND turn NOT NULL AND seq > ?", (session, seq))
    }

    /// The `seq` of the point at which the family's next turn starts.
    pub fn next_turn_after(self, family: &Family, seq: i64) -> Result<Option<i64>> {
        self.value(
            &format!("SELECT min(seq) FROM points WHERE +{IN_FAMILY} AND kind = 'turn' AND seq > ?2"),
            (family, seq),
        )
    }

    /// A count that goes up with every turn that begins in the family, whether or not its capture works.
    pub fn count_turns(self, family: &Family) -> Result<u64> {
        let sql = format!(
            "SELECT (SELECT count(*) FROM points WHERE {IN_FAMILY} AND kind = 'turn')
                  + (SELECT count(*) FROM failures WHERE {IN_FAMILY})"
        );
        self.value(&sql, [family])
    }

    pub fn count_points(self) -> Result<u64> {
        self.value("SELECT count(*) FROM points", [])
    }

    /// The `seq` of the latest point that there has ever been, or 0.
    pub fn latest_seq(self) -> Result<i64> {
        self.value("SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'points'), 0)", [])
    }

    /// Whether a point has this id, or had it and was removed.
    pub fn is_used(self, id: &str) -> Result<bool> {
        self.value("SELECT ?1 IN retired OR EXISTS (SELECT 1 FROM points WHERE id = ?1)", [id])
    }

    pub fn check_unused(self, id: &str) -> Result<()> {
        if self.is_used(id)? { Err(Error::PointExists { point: id.into() }) } else { Ok(()) }
    }

    /// Returns the point with its `seq`.
    pub fn insert_point(self, point: Point) -> Result<Point> {
        self.check_unused(&point.id)?;
        let Point { id, place, at, tree, patterns, head, reduced, bytes, unprotected, stashes, .. } = &point;
        let (head, stashes) = (Json(head), Json(stashes));
        let Place { session, kind, turn, step, phase, name } = place;
        self.run(
            &format!("INSERT INTO points ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
            params![
                id,
                session,
                kind,
                turn,
                step,
                phase,
                name,
                at,
                tree,
                patterns,
                head,
                reduced,
                bytes,
                unprotected,
                stashes
            ],
        )?;
        Ok(Point { seq: self.0.last_insert_rowid(), ..point })
    }

    pub fn set_project(self, seq: i64, project: &Project) -> Result<()> {
        let repository = project.copy.ok().map(|copy| copy.tree);
        self.run("UPDATE points SET project = ?, repository = ? WHERE seq = ?", (Json(project), repository, seq))
    }

    pub fn set_work_trees(self, seq: i64, states: &[WorkTreeState]) -> Result<()> {
        if states.is_empty() {
            return Ok(());
        }
        self.run("UPDATE points SET work_trees = ? WHERE seq = ?", (Packed(states), seq))
    }

    /// The work trees at each point between two, both included, with its `seq`. Points before store format 3 have none.
    pub fn work_trees_between(self, first: i64, last: i64) -> Result<Vec<(i64, Vec<WorkTreeState>)>> {
        let sql = "SELECT seq, work_trees FROM points WHERE seq BETWEEN ? AND ? AND work_trees NOT NULL ORDER BY seq";
        self.all(sql, [first, last], |row| row.try_into().map(|(seq, Packed(states))| (seq, states)))
    }

    pub fn work_trees_at(self, seq: i64) -> Result<Vec<WorkTreeState>> {
        Ok(self.work_trees_between(seq, seq)?.pop().map_or(vec![], |(_, states)| states))
    }

    /// The project as the latest point up to this `seq` recorded it.
    pub fn project_at(self, seq: i64) -> Result<Option<Project>> {
        let sql = "SELECT project FROM points WHERE seq <= ? AND project NOT NULL ORDER BY seq DESC";
        Ok(self.first(sql, [seq], |row| row.get(0))?.map(|Json(project)| project))
    }

    /// The latest point that was captured in these very directories.
    pub fn latest_point_in(self, folder: Option<Identity>, git: Option<Identity>) -> Result<Option<Point>> {
        self.latest_point_where("project -> 'folder' = ? AND project -> 'git' = ?", (Json(folder), Json(git)))
    }

    pub fn latest_point_in_folder(self, folder: Identity) -> Result<Option<Point>> {
        self.latest_point_where("project -> 'folder' = ?", [Json(folder)])
    }

    pub fn latest_point_before(self, at: i64) -> Result<Option<Point>> {
        self.latest_point_where("at < ?", [at])
    }

    /// For each repository that the workspace has had, the latest points with a sound and with a damaged copy of it. The
    /// newest comes first.
    pub fn latest_copies(self) -> Result<Vec<(Point, Project)>> {
        let latest = "seq IN (SELECT max(seq) FROM points WHERE repository NOT NULL GROUP BY
            coalesce(project ->> '$.copy.Ok.lineage', project ->> '$.git.inode'), project ->> '$.copy.Ok.is_damaged')";
        let with_project = |point: Point| Ok(self.project_at(point.seq)?.map(|project| (point, project)));
        self.points_where(latest, [])?.into_iter().rev().flat_map(|point| with_project(point).transpose()).collect()
    }

    /// The projects whose copy is still as store format 2 made it, each with its point's `seq`.
    pub fn projects_of_format_2(self) -> Result<Vec<(i64, Project)>> {
        let sql = "SELECT seq, project FROM points WHERE repository NOT NULL AND NOT instr(project, '\"lineage\"')";
        self.all(sql, [], |row| row.try_into().map(|(seq, Json(project))| (seq, project)))
    }

    /// Whether HEAD was at this commit at any point of the same folder up to this one. After a relink, earlier points
    /// may be of another folder.
    pub fn was_at_commit(self, commit: &str, seq: i64) -> Result<bool> {
        let folder = self.project_at(seq)?.and_then(|project| project.folder);
        let sql = "SELECT EXISTS (SELECT 1 FROM points WHERE head ->> 'commit' = ? AND seq <= ?
                   AND seq >= coalesce((SELECT min(seq) FROM points WHERE project -> 'folder' = ?), 0))";
        self.value(sql, (commit, seq, Json(folder)))
    }

    pub fn has_damaged_objects(self) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM damaged)", [])
    }

    pub fn replace_tree(self, seq: i64, tree: Hash) -> Result<()> {
        self.run("UPDATE points SET tree = ? WHERE seq = ?", (tree, seq))
    }

    /// Removes points for good. If one was a rescue, the record of its restore goes too.
    pub fn retire_points(self, ids: &[&str]) -> Result<()> {
        self.run(&format!("INSERT OR IGNORE INTO retired (id) SELECT value FROM {LISTED}"), [Json(ids)])?;
        let saves = format!("SELECT seq FROM points WHERE kind = 'save' AND id IN {LISTED}");
        self.run(&format!("INSERT OR IGNORE INTO removed_saves {saves}"), [Json(ids)])?;
        self.run(&format!("DELETE FROM points WHERE id IN {LISTED}"), [Json(ids)])?;
        self.run(&format!("DELETE FROM restores WHERE rescue IN {LISTED}"), [Json(ids)])?;
        self.run("DELETE FROM journals WHERE restore NOT IN (SELECT id FROM restores)", [])?;
        self.run("DELETE FROM moves WHERE NOT EXISTS (SELECT 1 FROM points WHERE seq <= since)", [])?;
        self.forget_derived_from_removed()?;
        self.run("DELETE FROM unseen WHERE point NOT IN (SELECT seq FROM points)", [])
    }

    /// Records why a turn has no point, unless another session has recorded a reason for that turn.
    pub fn add_failure(self, session: &str, turn: &str, message: &Problem) -> Result<()> {
        let sql = "INSERT INTO failures (turn, session, message) VALUES (?, ?, ?)
                   ON CONFLICT DO UPDATE SET message = excluded.message WHERE session = excluded.session";
        self.run(sql, (turn, session, Json(message)))
    }

    /// Each turn whose capture failed, with the message.
    pub fn failures(self, family: &Family) -> Result<Vec<(String, Problem)>> {
        self.all(&format!("SELECT turn, message FROM failures WHERE {IN_FAMILY} ORDER BY rowid"), [family], |row| {
            let (turn, stored): (String, String) = row.try_into()?;
            // Earlier releases stored an English sentence, and no JSON.
            Ok((turn, serde_json::from_str(&stored).unwrap_or(Problem::verbatim(stored))))
        })
    }

    /// Records a change that the point's walk found and the watcher had not announced.
    pub fn add_unseen(self, seq: i64, path: &TreePath) -> Result<()> {
        self.run("INSERT INTO unseen (point, path) VALUES (?, ?)", (seq, path))
    }

    pub fn unseen_after(self, seq: i64) -> Result<HashSet<(i64, TreePath)>> {
        self.all("SELECT point, path FROM unseen WHERE point > ?", [seq], |row| row.try_into())
    }

    /// The directories in which a walk has found changes that the watcher had missed.
    pub fn missed_directories(self) -> Result<PathSet> {
        Ok(self.unseen_after(0)?.iter().map(|(_, path)| path.parent()).collect())
    }
}
