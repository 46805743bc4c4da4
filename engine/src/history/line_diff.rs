//! Which lines differ between two texts, at a bounded cost.

use std::collections::HashSet;

use bstr::ByteSlice;
use imara_diff::{Algorithm, Diff, InternedInput, Token};

use crate::model::plan::Hunk;

/// The search for a shortest diff takes time in the square of the lines that have moved about.
const MAX_REARRANGED_LINES: usize = 20_000;
/// A line is in its old surroundings if it starts a run this long that the old text has too.
const RUN_LINES: usize = 8;

/// The hunks between two texts. A text that was reshuffled past the budget counts as rewritten, in one hunk.
pub fn hunks_between(before: &[u8], after: &[u8]) -> Vec<Hunk> {
    hunks_within_budget(before, after).unwrap_or_else(|| vec![rewrite(before, after)])
}

/// The hunk that replaces every line.
pub fn rewrite(before: &[u8], after: &[u8]) -> Hunk {
    Hunk { before: (0, before.lines().count()), after: (0, after.lines().count()) }
}

/// Each hunk is moved as far down as it goes, so that equal changes get equal hunks.
pub fn hunks_within_budget(before: &[u8], after: &[u8]) -> Option<Vec<Hunk>> {
    hunks_of(&InternedInput::new(before, after))
}

/// The same for any two sequences.
pub fn hunks_of_keys(before: impl Iterator<Item = u64>, after: impl Iterator<Item = u64>) -> Option<Vec<Hunk>> {
    let mut input = InternedInput::default();
    input.update_before(before);
    input.update_after(after);
    hunks_of(&input)
}

/// Where the item at `index` of the later sequence was in the earlier one, or else the hunk that brought it.
pub fn place_before(hunks: &[Hunk], index: usize) -> Result<usize, &Hunk> {
    match hunks[..hunks.partition_point(|hunk| hunk.after.0 <= index)].last() {
        Some(hunk) if index < hunk.after.1 => Err(hunk),
        Some(hunk) => Ok(hunk.before.1 + index - hunk.after.1),
        None => Ok(index),
    }
}

fn hunks_of<Item>(input: &InternedInput<Item>) -> Option<Vec<Hunk>> {
    if is_reshuffled(&input.before, &input.after) {
        return None;
    }
    let mut diff = Diff::compute(Algorithm::Myers, input);
    diff.postprocess_no_heuristic(input);
    let lines = |range: std::ops::Range<u32>| (range.start as usize, range.end as usize);
    Some(diff.hunks().map(|hunk| Hunk { before: lines(hunk.before), after: lines(hunk.after) }).collect())
}

/// Lines that only one side has cost the search nothing, so they do not count.
fn is_reshuffled(before: &[Token], after: &[Token]) -> bool {
    if before.len().min(after.len()) <= MAX_REARRANGED_LINES {
        return false;
    }
    let in_common = |side: &[Token], other: &[Token]| {
        let other: HashSet<_> = other.iter().collect();
        side.iter().filter(|line| other.contains(line)).map(|line| line.0).collect::<Vec<_>>()
    };
    let (before, after) = (in_common(before, after), in_common(after, before));
    let fingerprint = |run: &[u32]| {
        run.iter().fold(0u64, |sum, &line| (sum ^ u64::from(line)).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29))
    };
    let mut old_runs: Vec<_> = before.windows(RUN_LINES).map(fingerprint).collect();
    old_runs.sort_unstable();
    let mut new_runs = after.chunks_exact(RUN_LINES).filter(|run| old_runs.binary_search(&fingerprint(run)).is_err());
    new_runs.nth(MAX_REARRANGED_LINES).is_some()
}
