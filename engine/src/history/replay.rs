//! Decides whose lines survive a rewind that keeps outside changes.

use std::collections::HashMap;

use crate::history::lines::new_lines;
use crate::history::merge::{Merged, merge};
use crate::history::three_way::Side;
use crate::model::author::FileVersion;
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
