//! Sessions, their forks and what runs in them.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

/// A session, the one that it was forked from, and the turns that it holds, inherited ones included.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Lineage {
    pub session: String,
    pub parent: Option<String>,
    #[serde(default, skip_serializing)]
    #[ts(optional, as = "Option<_>")]
    pub turns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct NumberedTurn {
    pub number: u32,
    pub key: String,
    /// The session was forked before this step, and has only the half of the turn that led up to it.
    pub cut_at: Option<u32>,
}

#[derive(Debug, Deserialize, TS)]
pub struct NumberedSession {
    pub session: String,
    pub turns: Vec<NumberedTurn>,
}

/// The sessions that are related by forks, oldest first.
#[derive(Clone)]
pub struct Family(pub Vec<Lineage>);

impl Family {
    pub fn has(&self, session: &str) -> bool {
        self.0.iter().any(|member| member.session == session)
    }

    /// Whether forks relate two sessions. They need not, where all of a folder's sessions count as one family.
    pub fn relates(&self, one: &str, other: &str) -> bool {
        let root_of = |session: &str| {
            let parent_of = |child: &String| self.0.iter().find(|member| member.session == *child)?.parent.clone();
            std::iter::successors(Some(session.to_owned()), parent_of).take(self.0.len() + 1).last()
        };
        one == other || root_of(one) == root_of(other)
    }

    /// A session and all that was forked from it, but for the branch of `except`.
    pub fn branch_of(&self, session: &str, except: &str) -> Vec<String> {
        let mut branch = vec![session.to_owned()];
        for Lineage { session, parent, .. } in &self.0 {
            if session != except && parent.as_ref().is_some_and(|parent| branch.contains(parent)) {
                branch.push(session.clone());
            }
        }
        branch
    }
}

/// An agent, subagent or job that may write in its workspace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Running {
    #[ts(type = "'agent' | 'subagent' | 'job'")]
    pub kind: String,
    pub session: String,
    /// A conversation's title or a job's command.
    pub label: String,
    pub process: u32,
    /// For display. The engine fills it in.
    #[serde(default)]
    pub workspace: String,
}

impl Running {
    pub(crate) fn is_job(&self) -> bool {
        self.kind == "job"
    }
}
