//! Merges two changes to one text. Unlike Git's merge, it takes changes to neighbouring lines: only changes to the very
//! same lines, or two insertions at one place, are in conflict.

use std::ops::Range;

use itertools::Itertools;

use crate::history::line_diff::{hunks_between, hunks_of_keys};
use crate::history::lines::split_lines;
use crate::model::hash::Hash;
use crate::model::plan::Hunk;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Ours,
    Theirs,
}

/// Lines of the base, and what one side has in their place.
#[derive(Clone)]
struct Change<'a> {
    side: Side,
    replaced: Range<usize>,
    lines: Vec<&'a [u8]>,
}

impl Change<'_> {
    fn place(&self) -> (usize, usize) {
        (self.replaced.start, self.replaced.end)
    }

    fn collides_with(&self, other: &Self) -> bool {
        let (first, next) = if self.place() <= other.place() { (self, other) } else { (other, self) };
        let touches = first.replaced.end == next.replaced.start;
        let both_insert = first.replaced.is_empty() && next.replaced.is_empty();
        // Nothing can follow a last line that has lost its line ending.
        let ends_open = first.lines.last().is_some_and(|line| !line.ends_with(b"\n"));
        next.replaced.start < first.replaced.end || (touches && (both_insert || ends_open))
    }

    /// A re-indent makes one change of a whole block. Its parts are each line that was only re-indented, and the edits
    /// between those.
    fn parts(&self, base: &[&[u8]]) -> Vec<Self> {
        let old = &base[self.replaced.clone()];
        let key = |line: &&[u8]| Hash::of(line.trim_ascii()).prefix();
        let Some(edits) = hunks_of_keys(old.iter().map(key), self.lines.iter().map(key)) else {
            return vec![self.clone()];
        };
        let part = |before: Range<usize>, after: Range<usize>| Self {
            side: self.side,
            replaced: self.replaced.start + before.start..self.replaced.start + before.end,
            lines: self.lines[after].to_vec(),
        };
        let reindented = |from: (usize, usize), until: usize| {
            (from.0..until).zip(from.1..).map(|(was, is)| part(was..was + 1, is..is + 1))
        };
        let (mut parts, mut next) = (Vec::new(), (0, 0));
        for Hunk { before, after } in edits {
            parts.extend(reindented(next, before.0));
            parts.push(part(before.0..before.1, after.0..after.1));
            next = (before.1, after.1);
        }
        parts.extend(reindented(next, old.len()));
        parts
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
    changes.sort_by_key(Change::place);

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
        let with = |changes: &[Change]| with_changes(&base_lines, span.clone(), changes);
        let (ours, theirs): (Vec<_>, Vec<_>) = region.into_iter().partition(|change| change.side == Side::Ours);
        let version = if ours.is_empty() {
            with(&theirs)
        } else if theirs.is_empty() || with(&ours) == with(&theirs) {
            with(&ours)
        } else if favoured? == Side::Ours {
            with(&settled(ours, &theirs, &base_lines))
        } else {
            with(&settled(theirs, &ours, &base_lines))
        };
        merged.extend(base_lines[next..span.start].concat());
        merged.extend(version);
        next = span.end;
    }
    merged.extend(base_lines[next..].concat());
    Some(merged)
}

/// The winner's changes, and as much of the loser's as does not collide with them.
fn settled<'a>(won: Vec<Change<'a>>, lost: &[Change<'a>], base: &[&[u8]]) -> Vec<Change<'a>> {
    let mut kept = lost.iter().flat_map(|change| change.parts(base)).collect_vec();
    kept.retain(|part| !won.iter().any(|change| change.collides_with(part)));
    kept.into_iter().chain(won).sorted_by_key(Change::place).collect()
}

/// These lines of the base, with changes that are in order and do not collide.
fn with_changes(base: &[&[u8]], span: Range<usize>, changes: &[Change]) -> Vec<u8> {
    let (mut lines, mut next) = (Vec::new(), span.start);
    for change in changes {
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
            ("a b c d ", "\ta \tX \tc \td ", "a b c Y ", "\ta \tX \tc \td ", "\ta \tX \tc Y "),
            ("a b c ", "\ta \tb \tc ", "a b Y c ", "\ta \tb \tc ", "\ta \tb Y \tc "),
        ] {
            assert_eq!(merged(base, ours, theirs, None), None);
            assert_eq!(merged(base, ours, theirs, Some(Side::Ours)).as_deref(), Some(if_ours));
            assert_eq!(merged(base, ours, theirs, Some(Side::Theirs)).as_deref(), Some(if_theirs));
        }
    }
}
