//! The numbers by which a user knows a conversation's turns, and where a fork has cut one short.
//!
//! Only dsh knows them. Counting points would go wrong wherever a turn has none.

use crate::model::error::Result;
use crate::model::point::Point;
use crate::model::session::{Family, NumberedTurn};
use crate::store::columns::IN_FAMILY;
use crate::store::db::Db;

impl Db<'_> {
    pub fn set_turn_number(self, session: &str, NumberedTurn { number, key, cut_at }: &NumberedTurn) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO numbers (session, number, turn, cut_at) VALUES (?, ?, ?, ?)";
        self.run(sql, (session, number, key, cut_at))
    }

    /// The session's turns in order, including the inherited ones.
    pub fn numbered_turns(self, session: &str) -> Result<Vec<NumberedTurn>> {
        self.all("SELECT number, turn, cut_at FROM numbers WHERE session = ? ORDER BY number", [session], |row| {
            Ok(NumberedTurn { number: row.get(0)?, key: row.get(1)?, cut_at: row.get(2)? })
        })
    }

    /// The step before which the session's copy of a turn ends, if it has only half of it.
    pub fn cut_of(self, session: &str, turn: &str) -> Result<Option<u32>> {
        self.value("SELECT min(cut_at) FROM numbers WHERE session = ? AND turn = ?", (session, turn))
    }

    /// Each turn that a session of the family has only half of, with the step at which it was cut.
    pub fn cuts(self, family: &Family) -> Result<Vec<(String, u32)>> {
        let sql = format!("SELECT DISTINCT turn, cut_at FROM numbers WHERE {IN_FAMILY} AND cut_at NOT NULL");
        self.all(&sql, [family], |row| row.try_into())
    }

    /// A turn's points up to the first of the step `cut_at` or of a later one.
    pub fn points_before_cut(self, turn: &str, cut_at: Option<u32>) -> Result<Vec<Point>> {
        let is_kept = |point: &Point| cut_at.is_none() || point.place.step < cut_at;
        Ok(self.points_of_turn(turn)?.into_iter().take_while(is_kept).collect())
    }

    /// The points of as much of a turn as the session has.
    pub fn points_of_turn_in(self, session: &str, turn: &str) -> Result<Vec<Point>> {
        self.points_before_cut(turn, self.cut_of(session, turn)?)
    }
}
