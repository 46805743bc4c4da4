//! The reads of history that also depend on which restores are alive. None of them waits for a capture.

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use crate::disk::committed::Committed;
use crate::disk::platform;
use crate::history::cursor::{cursor_at, stale_from, start_of_whole_turns};
use crate::history::drift::{Drift, drift_since};
use crate::history::tally::{View, unless_damaged};
use crate::history::timeline::{Timeline, TimelineUpdate, outline_of, with_turns};
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::{TreePath, path_to_bytes};
use crate::model::session::{Family, Running};
use crate::model::state::Reason;
use crate::model::tree::{Entry, Node};
use crate::ops::workspace::Workspace;
use crate::store::damage;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub session: &'a str,
    /// Links a fork that the store has not been told of yet.
    pub parent: Option<&'a str>,
}

/// The points and turns that a reader needs. It may get more.
#[derive(Clone, Copy)]
pub enum Needed<'a> {
    All,
    /// What has changed since the answer with this cursor.
    After(&'a str),
    /// The turns with these keys.
    Turns(&'a [String]),
}

/// Reads a timeline, from the first turn that is needed to the end.
pub fn read_timeline(
    workspace: &Workspace,
    Reader { session, parent }: Reader,
    needed: Needed,
    control: &Control,
) -> Result<TimelineUpdate> {
    let store = &workspace.store;
    // The cursor is taken first, so that whatever happens during the rest is told again.
    let (family, cursor, from) = store.read(|db| {
        let family = db.family(session, parent)?;
        let cursor = cursor_at(db, &family, db.latest_seq()?)?;
        let from = match needed {
            Needed::All => None,
            Needed::After(known) => stale_from(db, &family, known)?,
            Needed::Turns(keys) => Some(start_of_whole_turns(db, &family, db.start_of_turns(keys)?)?),
        };
        Ok((family, cursor, from))
    })?;
    let outline = outline_from(workspace, session, family.clone(), from.unwrap_or(0))?;
    let outline = Timeline { unprotected: count_unprotected(workspace, &family)?, ..outline };
    let (running, git) = (&workspace.leases.running()?, &Committed::around(&workspace.root));
    let view = View { store, family: &family, running, git, control };
    let timeline = with_turns(&view, outline)?;
    let is_damaged = damage::remembered(&store.directory).is_some();
    Ok(TimelineUpdate { timeline, cursor, partial: from.map(|_| true), is_damaged })
}

/// The limit may have been raised since the latest point, so its large files are measured again.
fn count_unprotected(workspace: &Workspace, family: &Family) -> Result<u64> {
    let (latest, _) = workspace.store.read(|db| db.points_before(family, i64::MAX))?;
    let Some(latest) = latest.filter(|point| point.unprotected > 0) else { return Ok(0) };
    let is_too_large = |path: TreePath| {
        platform::lstat(&path.under(&workspace.root)).is_ok_and(|file| file.len() > workspace.settings.max_file_bytes)
    };
    let (mut count, mut unread) = (latest.unprotected, vec![(TreePath::default(), latest.tree)]);
    while let Some((directory, tree)) = unread.pop() {
        for Entry { name, node, .. } in &unless_damaged(workspace.store.tree(tree))?.entries {
            match *node {
                Node::Directory { tree, .. } => unread.push((directory.join(name), tree)),
                Node::Unknown { reason: Reason::TooLarge, .. } if !is_too_large(directory.join(name)) => {
                    count = count.saturating_sub(1);
                }
                _ => {}
            }
        }
    }
    Ok(count)
}

/// The timeline without its turns and without counts, so that no tree is read.
pub fn read_outline(
    workspace: &Workspace,
    Reader { session, parent }: Reader,
    whole_workspace: bool,
) -> Result<Timeline> {
    let family = workspace.store.read(|db| db.sessions_in_view(session, parent, whole_workspace))?;
    outline_from(workspace, session, family, 0)
}

fn outline_from(workspace: &Workspace, session: &str, family: Family, from: i64) -> Result<Timeline> {
    let outline = outline_of(&workspace.store, session, family, from)?;
    Ok(Timeline { workspace: workspace.root.display().to_string(), unfinished: workspace.unfinished()?, ..outline })
}

/// The revision changes whenever any process changes this workspace's points or restores.
pub fn read_revision(workspace: &Workspace) -> Result<String> {
    let written = workspace.store.read(|db| db.revision())?;
    // A restore that dies and a folder that moves write nothing to the store, so the revision has to cover them
    // separately.
    let place = Hash::of(&path_to_bytes(&workspace.root)).short();
    Ok([written, place].into_iter().chain(workspace.unfinished()?.map(|restore| restore.id)).join("-"))
}

/// All that tells an open timeline to read again.
#[derive(PartialEq, Serialize, TS)]
#[ts(rename = "StorePulse")]
pub struct Pulse {
    pub revision: String,
    pub running: Vec<Running>,
}

pub fn read_pulse(workspace: &Workspace) -> Result<Pulse> {
    Ok(Pulse { revision: read_revision(workspace)?, running: workspace.leases.running()? })
}

pub fn read_drift(
    workspace: &Workspace,
    session: &str,
    parent: Option<&str>,
    last_turn: Option<&str>,
) -> Result<Drift> {
    let unfinished = workspace.unfinished()?;
    let drift = last_turn.map(|turn| drift_since(&workspace.store, session, parent, turn)).transpose()?;
    Ok(Drift { unfinished, ..drift.unwrap_or_default() })
}
