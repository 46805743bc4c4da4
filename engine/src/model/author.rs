//! Who made a change, and the records that this is worked out from.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::path::TreePath;
use crate::model::restore::Restore;
use crate::model::session::Family;
use crate::model::state::State;

/// Why nobody can be named for a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    Background,
    Approval,
    /// A capture that would have told is missing.
    NoCapture,
    /// Another session's command or job ran at the same time as ours.
    Overlap,
    /// Only a later look found it.
    Unseen,
    /// The command that ran only tests, reads or waits. It is taken for the author of git-ignored files alone.
    Passive,
}

/// Who made a change, as one session and its forks see it.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[ts(optional_fields)]
pub enum Author {
    /// A write or edit tool declared it.
    Tool {
        session: String,
        turn: Option<String>,
        label: String,
    },
    /// Inferred: the change happened while the command ran.
    Command {
        session: String,
        turn: Option<String>,
        label: String,
    },
    /// The user, another program, or the conversation `session`.
    Outside {
        session: Option<String>,
    },
    Unknown {
        doubt: Doubt,
    },
    /// A restore in one of these sessions.
    Restore,
}

impl Author {
    /// Whether this author's change stays when outside changes are kept. `claimed` makes changes during commands the
    /// user's.
    pub fn stays(&self, claimed: bool) -> bool {
        match self {
            Self::Outside { .. } | Self::Unknown { .. } => true,
            Self::Command { .. } => claimed,
            Self::Tool { .. } | Self::Restore => false,
        }
    }

    /// The session and the turn, for a change by an agent of the family.
    pub(crate) fn agent(&self) -> Option<(&str, Option<&str>)> {
        match self {
            Self::Tool { session, turn, .. } | Self::Command { session, turn, .. } => Some((session, turn.as_deref())),
            _ => None,
        }
    }

    pub(crate) fn of_edit(edit: &Edit, family: &Family, is_running: bool) -> Self {
        let Edit { session, turn, label, until, .. } = edit;
        match (family.has(session), until.is_some() || is_running) {
            (true, true) => Self::Tool { session: session.clone(), turn: turn.clone(), label: label.clone() },
            (true, false) => Self::Unknown { doubt: Doubt::NoCapture },
            (false, _) => Self::Outside { session: Some(session.clone()) },
        }
    }

    pub(crate) fn of_restore(restore: &Restore, family: &Family) -> Self {
        // A fork may not be registered yet, but its source is.
        let session = restore.source.as_ref().unwrap_or(&restore.session);
        if family.has(session) { Self::Restore } else { Self::Outside { session: Some(session.clone()) } }
    }

    /// The author of undeclared changes while these activities were open. If only a job was open, its command is
    /// returned too. `gap` says that points of that time were removed, so what else ran is unknown. `is_output` asks
    /// about files that even a passive command writes.
    pub(crate) fn while_open<'a>(
        open: impl Iterator<Item = &'a Span>,
        family: &Family,
        gap: bool,
        is_output: bool,
    ) -> (Self, Option<String>) {
        let (mut ours, mut theirs, mut job, mut overlap, mut passive) = (None, None, None, false, false);
        for Span { activity, .. } in open {
            match (family.has(&activity.session), activity.doubt.filter(|&doubt| !is_output || doubt != Doubt::Passive))
            {
                (is_ours, Some(Doubt::Passive)) => passive |= is_ours,
                (_, Some(Doubt::Background)) => job = Some(activity.label.clone()),
                (true, Some(doubt)) => return (Self::Unknown { doubt }, None),
                (true, None) => {
                    let other = ours.replace(activity.clone());
                    overlap |= other.is_some_and(|other| !family.relates(&other.session, &activity.session));
                }
                (false, None) => theirs = Some(activity.session.clone()),
                (false, Some(_)) => overlap = true,
            }
        }
        // A dev server runs all day, so it must not take the blame from a command.
        let author = match (ours, theirs) {
            (Some(_), theirs) if overlap || theirs.is_some() => Self::Unknown { doubt: Doubt::Overlap },
            (Some(command), _) => Self::Command { session: command.session, turn: command.turn, label: command.label },
            (None, None) if passive => Self::Unknown { doubt: Doubt::Passive },
            (None, None) if job.is_some() => return (Self::Unknown { doubt: Doubt::Background }, job),
            (None, None) if gap => Self::Unknown { doubt: Doubt::NoCapture },
            (None, session) => Self::Outside { session },
        };
        (author, None)
    }
}

/// A tool that may write or, with `doubt`, a time when changes have an unknown author.
#[derive(Clone, Debug, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Activity {
    pub session: String,
    pub turn: Option<String>,
    /// What is running, for display.
    pub label: String,
    /// Set if changes meanwhile cannot be put down to it.
    pub doubt: Option<Doubt>,
    /// The folders outside the workspace that it may change.
    #[serde(default)]
    #[ts(optional, as = "Option<_>")]
    pub elsewhere: Vec<String>,
}

/// An activity between the point before it and the one that closed it.
pub struct Span {
    pub activity: Activity,
    pub since: i64,
    pub until: Option<i64>,
}

impl Span {
    /// The folders outside the workspace that the family's commands may have changed, in one turn or in any.
    pub fn elsewhere<'a>(spans: impl Iterator<Item = &'a Self>, family: &Family, turn: Option<&str>) -> Vec<String> {
        let is_wanted = |it: &&Activity| family.has(&it.session) && (turn.is_none() || it.turn.as_deref() == turn);
        spans.map(|span| &span.activity).filter(is_wanted).flat_map(|it| &it.elsewhere).unique().cloned().collect()
    }
}

/// One path of a declaration. A side is missing where the path could not be saved, and `after` until it is settled.
#[derive(Clone)]
pub struct Edit {
    pub id: i64,
    pub session: String,
    pub turn: Option<String>,
    pub label: String,
    pub path: TreePath,
    pub before: Option<State>,
    pub after: Option<State>,
    /// The latest point when it was declared, and when it was settled.
    pub since: i64,
    pub until: Option<i64>,
    pub at: i64,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct FileVersion {
    pub before: State,
    pub after: State,
    pub author: Author,
    pub at: i64,
    /// The point before it.
    pub from: String,
    /// The point after it, which is missing until a capture has followed.
    pub to: Option<String>,
    /// The command of the background job that was running, if nothing else was.
    pub(crate) job: Option<String>,
    /// Nobody can be named for it, and a job of the family was running.
    #[serde(skip)]
    pub(crate) is_own_jobs: bool,
    /// The `seq` of `from`.
    #[serde(skip)]
    pub(crate) seq: i64,
    /// The session whose agent made it, or that its restore landed in.
    #[serde(skip)]
    pub(crate) by: Option<String>,
    /// A restore made it. If that was an unrelated session's, its author is still `Outside`.
    #[serde(skip)]
    pub(crate) restored: bool,
}
