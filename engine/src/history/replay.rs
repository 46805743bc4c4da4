//! Decides whose lines survive a rewind that keeps outside changes.

use std::collections::HashMap;

use crate::history::lines::new_lines;
use crate::history::merge::{Merged, merge};
use crate::history::three_way::Side;
use crate::model::author::{Author, FileVersion};
use crate::model::error::Result;
use crate::model::restore::Conflict;
use crate::model::state::State;
use crate::store::Store;

/// Starts from the point's side of a path and goes through its changes in order, merging in those that stay and passing
/// over the others. The staying side of each merge is `Side::Theirs`.
pub fn replay(
    store: &Store,
    at_point: &State,
    versions: &[FileVersion],
    stays: impl Fn(&FileVersion) -> bool,
    favoured: Option<Side>,
) -> Result<Merged> {
    // What the path would be by now if only the staying changes had been made.
    let mut wanted = Ok(at_point.clone());
    // For each state that the path has really had, what `wanted` was then. This is needed when the path returns to one.
    let mut wanted_when = HashMap::from([(at_point, wanted.clone())]);
    let mut staying = Vec::new();

    for version in versions {
        let wanted_back_then = wanted_when.get(&version.after).cloned();
        match wanted_back_then {
            _ if is_decision(version) => {
                wanted = match wanted {
                    Ok(so_far) => follow_decision(store, version, &so_far, favoured)?,
                    Err(conflict) => wanted_back_then.unwrap_or(Err(conflict)),
                };
                staying.push(version);
            }
            // A restore that brings back an earlier state brings back the outside changes that were in it, and no others.
            Some(earlier) if version.restored => wanted = earlier,
            _ if stays(version) => {
                wanted = match wanted {
                    Ok(so_far) => merge(store, &version.before, &so_far, &version.after, favoured)?,
                    // A conflict lasts, unless the user goes back to a state from before it.
                    Err(conflict) => wanted_back_then.unwrap_or(Err(conflict)),
                };
                staying.push(version);
            }
            _ if version.restored => {
                for decision in staying.iter().rev().filter(|earlier| is_decision(earlier)) {
                    if let Ok(so_far) = &wanted
                        && takes_out(store, version, decision)?
                    {
                        wanted = merge(store, &decision.after, so_far, &decision.before, favoured)?;
                    }
                }
                if let Ok(so_far) = &wanted
                    && brings_back_a_users_line(store, version, &staying, so_far)?
                {
                    wanted = Err(Conflict::Overlap);
                }
            }
            // This is the agent's own change, so it is left out.
            _ => {}
        }
        wanted_when.insert(&version.after, wanted.clone());
    }
    Ok(wanted)
}

/// A revert, or another restore, that the planner counts as the user's own change.
fn is_decision(version: &FileVersion) -> bool {
    version.restored && version.author == Author::Outside { session: None }
}

/// A decision was made on a file that also held later work of the agent's, so it may collide with leaving that work out.
/// It then wins, unless it would bring a line of that work along.
fn follow_decision(store: &Store, decision: &FileVersion, so_far: &State, favoured: Option<Side>) -> Result<Merged> {
    let FileVersion { before, after, .. } = decision;
    let merged = merge(store, before, so_far, after, None)?;
    if merged.is_ok() {
        return Ok(merged);
    }
    let won = merge(store, before, so_far, after, Some(Side::Theirs))?.unwrap_or_else(|_| after.clone());
    let brings_work_along = !new_lines(store, so_far, before)?.is_disjoint(&new_lines(store, so_far, &won)?);
    if brings_work_along { merge(store, before, so_far, after, favoured) } else { Ok(Ok(won)) }
}

/// Whether a change was in the file before this restore, and is not after it.
pub fn takes_out(store: &Store, restore: &FileVersion, change: &FileVersion) -> Result<bool> {
    let holds =
        |state: &State, from, to| merge(store, from, state, to, None).map(|merged| merged.as_ref() == Ok(state));
    Ok(holds(&restore.before, &change.before, &change.after)? && holds(&restore.after, &change.after, &change.before)?)
}

/// Whether this restore put back a line that the user wrote and an earlier restore took out. A restore of some hunks,
/// or of a merge, makes a new state whose changes cannot be told apart, and passing over it must not lose such a line.
fn brings_back_a_users_line(
    store: &Store,
    restore: &FileVersion,
    staying: &[&FileVersion],
    wanted: &State,
) -> Result<bool> {
    if staying.is_empty() {
        return Ok(false);
    }
    let put_back = new_lines(store, &restore.before, &restore.after)?;
    let would_be_lost = &put_back & &new_lines(store, wanted, &restore.after)?;
    for change in staying.iter().filter(|_| !would_be_lost.is_empty()) {
        if !would_be_lost.is_disjoint(&new_lines(store, &change.before, &change.after)?) {
            return Ok(true);
        }
    }
    Ok(false)
}
