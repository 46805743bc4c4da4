//! Sessions, their forks and what runs in them.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// A session, the one that it was forked from, and the turns that it holds, inherited ones included.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lineage {
    pub session: String,
    pub parent: Option<String>,
    #[serde(default, skip_serializing)]
    pub turns: Vec<String>,
}

/// The sessions that are related by forks, oldest first.
#[derive(Clone)]
pub struct Family(pub Vec<Lineage>);

impl Family {
    pub fn has(&self, session: &str) -> bool {
        self.0.iter().any(|member| member.session == session)
    }
}

/// An agent, subagent or job that may write in its workspace.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Running {
    pub kind: String,
    pub session: String,
    pub label: String,
    pub process: u32,
    /// For display. The engine fills it in.
    #[serde(default)]
    pub workspace: String,
}
