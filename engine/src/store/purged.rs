//! What has been purged, and the texts in which a secret may be quoted.

use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::store::db::Db;

/// This label stands for a command whose own text is not stored.
pub const HIDDEN_COMMAND: &str = "a command";

pub struct Purged {
    pub path: TreePath,
    /// The pattern that matched the path. The pattern keeps out later matches too.
    pub pattern: Option<String>,
}

impl Db<'_> {
    pub fn purged(self) -> Result<Vec<Purged>> {
        self.all("SELECT path, pattern FROM purged", [], |row| Ok(Purged { path: row.get(0)?, pattern: row.get(1)? }))
    }

    pub fn add_purged(self, path: &TreePath, pattern: Option<&str>) -> Result<()> {
        self.run("INSERT OR IGNORE INTO purged (path, pattern) VALUES (?, ?)", (path, pattern))
    }

    pub fn remove_purged(self, path: &TreePath) -> Result<()> {
        self.run("DELETE FROM purged WHERE path = ?", [path])
    }

    /// Every command and tool call that the store holds, each once.
    pub fn quotations(self) -> Result<Vec<String>> {
        self.column("SELECT label FROM activities UNION SELECT label FROM edits", [])
    }

    pub fn command_of(self, activity: i64) -> Result<Option<String>> {
        self.first("SELECT label FROM activities WHERE id = ?", [activity], |row| row.get(0))
    }

    pub fn hide_quotation(self, text: &str) -> Result<()> {
        self.run("UPDATE activities SET label = ? WHERE label = ?", (HIDDEN_COMMAND, text))?;
        self.run("UPDATE edits SET label = 'an edit' WHERE label = ?", [text])
    }
}
