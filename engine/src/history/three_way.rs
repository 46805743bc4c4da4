//! Merges two changes to one text. Unlike Git's merge, it takes changes to neighbouring lines: only changes to the very
//! same lines, or two insertions at one place, are in conflict.

use std::ops::Range;

use itertools::Itertools;

use crate::history::line_diff::hunks_between;
use crate::history::lines::split_lines;
use crate::model::plan::Hunk;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Ours,
    Theirs,
}

/// Lines of the base, and what one side has in their place.
struct Change<'a> {
    side: Side,
    replaced: Range<usize>,
    lines: Vec<&'a [u8]>,
}

impl Change<'_> {
    /// Whether two changes collide. `next` must start no earlier than `self`.
    fn collides_with(&self, next: &Self) -> bool {
        let touches = self.replaced.end == next.replaced.start;
        let both_insert = self.replaced.is_empty() && next.replaced.is_empty();
        // Nothing can follow a last line that has lost its line ending.
        let ends_open = self.lines.last().is_some_and(|line| !line.ends_with(b"\n"));
        next.replaced.start < self.replaced.end || (touches && (both_insert || ends_open))
    }
}

/// Merges two texts. Where the sides collide, the `favoured` one wins; with no favourite, the result is `None`.
pub fn merge_text(base: &[u8], ours: &[u8], theirs: &[u8], favoured: Option<Side>) -> Option<Vec<u8>> {
    let base_lines = split_lines(base).collect_vec();
    let mut changes = Vec::new();
    for (side, text) in [(Side::Ours, ours), (Side::Theirs, theirs)] {
        let lines = split_lines(text).collect_vec();
        for Hunk { before, after } in hunks_between(base, text) {
            changes.push(Change { side, replaced: before.0..before.1, lines: lines[after.0..after.1].to_vec() });
        }
    }
    changes.sort_by_key(|change| (change.replaced.start, change.replaced.end));

    let mut regions: Vec<Vec<Change>> = Vec::new();
    for change in changes {
        match regions.last_mut() {
            Some(region) if region.iter().any(|earlier| earlier.collides_with(&change)) => region.push(change),
            _ => regions.push(vec![change]),
        }
    }

    let (mut merged, mut next) = (Vec::new(), 0);
    for region in regions {
        let span = region[0].replaced.start..region.iter().map(|change| change.replaced.end).max()?;
        let version = |side| as_changed_by(side, &region, &base_lines, span.clone());
        let is_contested = region.len() > 1 && version(Side::Ours) != version(Side::Theirs);
        merged.extend(base_lines[next..span.start].concat());
        merged.extend(version(if is_contested { favoured? } else { region[0].side }));
        next = span.end;
    }
    merged.extend(base_lines[next..].concat());
    Some(merged)
}

/// These lines of the base with one side's changes.
fn as_changed_by(side: Side, changes: &[Change], base: &[&[u8]], span: Range<usize>) -> Vec<u8> {
    let (mut lines, mut next) = (Vec::new(), span.start);
    for change in changes.iter().filter(|change| change.side == side) {
        lines.extend_from_slice(&base[next..change.replaced.start]);
        lines.extend_from_slice(&change.lines);
        next = change.replaced.end;
    }
    lines.extend_from_slice(&base[next..span.end]);
    lines.concat()
}

#[cfg(test)]
mod tests {
    use super::{Side, merge_text};

    fn merged(base: &str, ours: &str, theirs: &str, favoured: Option<Side>) -> Option<String> {
        let text = |words: &str| words.replace(' ', "\n").into_bytes();
        let bytes = merge_text(&text(base), &text(ours), &text(theirs), favoured)?;
        Some(String::from_utf8(bytes).unwrap().replace('\n', " "))
    }

    #[test]
    fn neighbouring_changes_merge_whichever_side_made_them() {
        for (base, one, other, wanted) in [
            ("a b c d ", "a B c d ", "a b C d ", "a B C d "),
            ("a b c ", "a c ", "a b C ", "a C "),
            ("a b c ", "a B c ", "a b new c ", "a B new c "),
            ("a b c ", "a B c ", "a new b c ", "a new B c "),
            ("a b c", "a B c", "a b C", "a B C"),
            ("a b c ", "a B c ", "a B c more ", "a B c more "),
        ] {
            assert_eq!(merged(base, one, other, None).as_deref(), Some(wanted));
            assert_eq!(merged(base, other, one, None).as_deref(), Some(wanted));
        }
    }

    #[test]
    fn a_collision_is_a_conflict_or_goes_to_the_favoured_side_and_takes_nothing_else_with_it() {
        for (base, ours, theirs, if_ours, if_theirs) in [
            ("a b c d ", "A b X d ", "a b Y d e ", "A b X d e ", "A b Y d e "),
            ("a b ", "a X b ", "a Y b ", "a X b ", "a Y b "),
            ("a b c d ", "a d ", "a b new c d ", "a d ", "a b new c d "),
            ("a b ", "a b", "a b c ", "a b", "a b c "),
        ] {
            assert_eq!(merged(base, ours, theirs, None), None);
            assert_eq!(merged(base, ours, theirs, Some(Side::Ours)).as_deref(), Some(if_ours));
            assert_eq!(merged(base, ours, theirs, Some(Side::Theirs)).as_deref(), Some(if_theirs));
        }
    }
}
