//! Merges two changes to one path, whatever kind of thing is there.

use crate::history::lines::{count_lines, text_of};
use crate::history::three_way::{Side, merge_text};
use crate::model::error::Result;
use crate::model::restore::Conflict;
use crate::model::state::State;
use crate::store::Store;

/// A side that changes more lines than this is a conflict. Such a rewrite would overlap the other side anyway.
const MAX_CHANGED_LINES: u32 = 20_000;

pub type Merged = Result<State, Conflict>;

fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

/// Applies the change from `base` to `theirs` on top of `ours`. The `favoured` side wins lines that both change.
pub fn merge(store: &Store, base: &State, ours: &State, theirs: &State, favoured: Option<Side>) -> Result<Merged> {
    if let Some(state) = pick(base, ours, theirs) {
        return Ok(Ok(state.clone()));
    }
    let (&State::File { mode: our_mode, .. }, &State::File { mode: their_mode, .. }) = (ours, theirs) else {
        return Ok(match (ours, theirs) {
            (State::Directory { .. }, State::Directory { .. }) => Ok(theirs.clone()),
            (State::Absent, _) | (_, State::Absent) => Err(Conflict::EditedAndDeleted),
            _ => Err(Conflict::Kind),
        });
    };
    let mode = if matches!(*base, State::File { mode, .. } if mode == their_mode) { our_mode } else { their_mode };
    let bytes_of = |state: &State| state.content().map(|content| (content, state.size()));
    if let Some(Some((content, size))) = pick(bytes_of(base), bytes_of(ours), bytes_of(theirs)) {
        return Ok(Ok(State::File { content, size, mode }));
    }
    let (Some(base_text), Some(our_text), Some(their_text)) =
        (text_of(store, base)?, text_of(store, ours)?, text_of(store, theirs)?)
    else {
        return Ok(Err(Conflict::Binary));
    };
    for side in [ours, theirs] {
        let lines = count_lines(store, base, side)?;
        if lines.added + lines.removed > MAX_CHANGED_LINES {
            return Ok(Err(Conflict::Overlap));
        }
    }
    match merge_text(&base_text, &our_text, &their_text, favoured) {
        Some(merged) => store.put(&merged, mode).map(Ok),
        None => Ok(Err(Conflict::Overlap)),
    }
}
