//! Counts, compares and splices lines. All of it works on bytes, so line endings and encodings survive.

use std::collections::HashSet;

use crate::history::line_diff::{hunks_within_budget, rewrite};
use crate::model::change::Lines;
use crate::model::error::{Error, Result};
use crate::model::plan::Hunk;
use crate::model::state::State;
use crate::store::Store;

/// A file that is larger than this is treated as binary.
pub const MAX_TEXT_BYTES: u64 = 8 << 20;

/// The bytes of a text file. Anything that is not a file gives no bytes, and a binary file gives `None`.
pub fn text_of(store: &Store, state: &State) -> Result<Option<Vec<u8>>> {
    match *state {
        State::File { size, .. } if size > MAX_TEXT_BYTES => Ok(None),
        State::File { content, .. } => Ok(Some(store.bytes(content)?).filter(|bytes| !bytes.contains(&0))),
        _ => Ok(Some(vec![])),
    }
}

/// The lines that `after` has and `before` has nowhere. A binary has no lines.
pub fn new_lines(store: &Store, before: &State, after: &State) -> Result<HashSet<Vec<u8>>> {
    let (old, new) = (text_of(store, before)?.unwrap_or_default(), text_of(store, after)?.unwrap_or_default());
    let old: HashSet<_> = split_lines(&old).collect();
    Ok(split_lines(&new).filter(|line| !old.contains(line)).map(Vec::from).collect())
}

/// Content that is damaged has no counts, so that a preview still opens and the other files can be restored.
pub fn count_lines(store: &Store, before: &State, after: &State) -> Result<Lines> {
    let binary = Lines { binary: true, ..Lines::default() };
    let count = || {
        let (Some(old), Some(new)) = (text_of(store, before)?, text_of(store, after)?) else { return Ok(binary) };
        let is_one_sided = old.is_empty() || new.is_empty();
        let hunks = if is_one_sided { None } else { hunks_within_budget(&old, &new) };
        let mut lines = Lines { rewritten: hunks.is_none() && !is_one_sided, ..Lines::default() };
        for Hunk { before, after } in hunks.unwrap_or_else(|| vec![rewrite(&old, &new)]) {
            lines.added += (after.1 - after.0) as u32;
            lines.removed += (before.1 - before.0) as u32;
        }
        Ok(lines)
    };
    match store.known_lines.get_or_try((before.content(), after.content()), |_| 0, count) {
        Err(Error::StoreDamaged { .. }) => Ok(binary),
        counted => counted.map(|lines| *lines),
    }
}

pub fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    bstr::ByteSlice::lines_with_terminator(text)
}

/// `before` with only these hunks of `after` applied. `None` if they are out of order or out of range.
pub fn splice_hunks(before: &[u8], after: &[u8], hunks: &[Hunk]) -> Option<Vec<u8>> {
    let (old, new): (Vec<_>, Vec<_>) = (split_lines(before).collect(), split_lines(after).collect());
    let (mut lines, mut next) = (Vec::new(), 0);
    for Hunk { before, after } in hunks {
        old.get(before.0..before.1)?;
        lines.extend_from_slice(old.get(next..before.0)?);
        lines.extend_from_slice(new.get(after.0..after.1)?);
        next = before.1;
    }
    lines.extend_from_slice(&old[next..]);
    Some(lines.concat())
}
