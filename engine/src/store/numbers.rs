//! The numbers by which a user knows a conversation's turns.
//!
//! Only dsh knows them. Counting points would go wrong wherever a turn has none.

use crate::model::error::Result;
use crate::model::session::NumberedTurn;
use crate::store::db::Db;

impl Db<'_> {
    pub fn set_turn_number(self, session: &str, NumberedTurn { number, key }: &NumberedTurn) -> Result<()> {
        self.run("INSERT OR REPLACE INTO numbers (session, number, turn) VALUES (?, ?, ?)", (session, number, key))
    }

    /// The session's turns in order, including the inherited ones.
    pub fn numbered_turns(self, session: &str) -> Result<Vec<NumberedTurn>> {
        self.all("SELECT number, turn FROM numbers WHERE session = ? ORDER BY number", [session], |row| {
            Ok(NumberedTurn { number: row.get(0)?, key: row.get(1)? })
        })
    }
}
