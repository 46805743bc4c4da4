//! Which lines of a text a change only kept, laid out anew or moved, and which it wrote and removed.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;

use crate::history::layout::{Syntax, Wording};
use crate::history::line_diff::{hunks_of_keys, hunks_within_budget, place_before, rewrite};
use crate::history::lines::split_lines;
use crate::model::plan::Hunk;

/// Hunks this near are compared as one, since a re-indent leaves blank lines, and makes a bracket equal to another.
const NEAR_LINES: usize = 4;
/// A block with fewer letters and digits may be equal to a removed one by chance. Git asks for as many.
const MIN_MOVED_WEIGHT: usize = 20;
/// How many equal lines are tried as the start of a moved block.
const MAX_STARTS: usize = 8;

/// A line that says something, by its number from 0.
#[derive(Clone, Copy)]
pub struct Line {
    pub number: usize,
    key: u64,
    weight: usize,
}

pub struct Matching {
    hunks: Vec<Hunk>,
    /// For each line that was laid out anew or moved, the earlier lines that it was made of.
    carried: HashMap<usize, Range<usize>>,
    /// The lines that are new, and those that are gone, in order. Blank lines and lone brackets are in neither.
    pub written: Vec<Line>,
    pub removed: Removed,
    /// The texts were too costly to compare, so all that differs counts as written.
    pub is_rewritten: bool,
}

impl Matching {
    /// The cost is that of the stretch that differs, and of one quick pass over the rest.
    pub fn between(before: &[u8], after: &[u8], syntax: Syntax) -> Self {
        let (first, before, after) = without_equal_ends(before, after);
        let hunks = hunks_within_budget(before, after);
        let is_rewritten = hunks.is_none();
        let hunks = hunks.unwrap_or_else(|| vec![rewrite(before, after)]);
        let shift = |(start, end)| (start + first, end + first);
        let hunks =
            hunks.iter().map(|hunk| Hunk { before: shift(hunk.before), after: shift(hunk.after) }).collect_vec();

        let (old_lines, new_lines) = (split_lines(before).collect_vec(), split_lines(after).collect_vec());
        let read = |lines: &[&[u8]], (start, end): (usize, usize)| {
            lines[start - first..end - first].iter().map(|line| Wording::of(line, syntax)).collect_vec()
        };
        let (mut carried, mut written, mut removed) = (HashMap::new(), Vec::new(), Vec::new());
        for near in hunks.chunk_by(|one, next| next.after.0 - one.after.1 <= NEAR_LINES) {
            let (start, end) = (&near[0], &near[near.len() - 1]);
            let (old_start, new_start) = (start.before.0, start.after.0);
            let (old, new) = (read(&old_lines, (old_start, end.before.1)), read(&new_lines, (new_start, end.after.1)));
            let mut survivors = HashSet::new();
            let only_adds = near.iter().all(|hunk| hunk.before.0 == hunk.before.1);
            for (line, source) in if is_rewritten || only_adds { vec![] } else { laid_out_anew(&old, &new) } {
                let source = source.start + old_start..source.end + old_start;
                survivors.extend(source.clone());
                carried.insert(line + new_start, source);
            }
            for Hunk { before, after } in near {
                let gone = (before.0..before.1).filter(|number| !survivors.contains(number));
                removed.extend(gone.filter_map(|number| Line::of(number, &old[number - old_start])));
                let come = (after.0..after.1).filter(|number| !carried.contains_key(number));
                written.extend(come.filter_map(|number| Line::of(number, &new[number - new_start])));
            }
        }

        let removed = Removed::new(if is_rewritten { vec![] } else { removed });
        // A change that writes nothing new only sorts, as a formatter does with imports, so even a short line has moved.
        let only_sorts = written.iter().all(|line| removed.starts.contains_key(&line.key));
        let moved = removed.blocks_among(&written, if only_sorts { 1 } else { MIN_MOVED_WEIGHT });
        written.retain(|line| !moved.contains_key(&line.number));
        let sources: HashSet<_> = moved.values().copied().collect();
        let removed = Removed::new(removed.lines.into_iter().filter(|line| !sources.contains(&line.number)).collect());
        carried.extend(moved.into_iter().map(|(line, source)| (line, source..source + 1)));
        Self { hunks, carried, written, removed, is_rewritten }
    }

    /// The earlier lines that this line was, or else the number of the earlier line in whose place it stands.
    pub fn source(&self, line: usize) -> Result<Range<usize>, usize> {
        match self.carried.get(&line) {
            Some(source) => Ok(source.clone()),
            None => place_before(&self.hunks, line).map(|line| line..line + 1).map_err(|hunk| hunk.before.0),
        }
    }

    pub fn has_written(&self, line: usize) -> bool {
        self.written.binary_search_by_key(&line, |written| written.number).is_ok()
    }

    /// Whether enough was written that some of it could be told to have come from elsewhere.
    pub fn may_have_received(&self) -> bool {
        self.written.iter().map(|line| line.weight).sum::<usize>() >= MIN_MOVED_WEIGHT
    }
}

impl Line {
    fn of(number: usize, wording: &Wording) -> Option<Self> {
        wording.core().next().map(|_| Self { number, key: wording.key(), weight: wording.weight })
    }
}

/// The lines that a change took out.
pub struct Removed {
    lines: Vec<Line>,
    /// Indexes into `lines`, by key.
    starts: HashMap<u64, Vec<usize>>,
}

impl Removed {
    fn new(lines: Vec<Line>) -> Self {
        Self { starts: lines.iter().enumerate().map(|(index, line)| (line.key, index)).into_group_map(), lines }
    }

    /// For each of the lines that another change wrote and that came from here, its number here.
    pub fn moved_to(&self, other: &Matching) -> HashMap<usize, usize> {
        self.blocks_among(&other.written, MIN_MOVED_WEIGHT)
    }

    fn blocks_among(&self, mut written: &[Line], min_weight: usize) -> HashMap<usize, usize> {
        let mut moved = HashMap::new();
        while let Some(first) = written.first() {
            let block_from = |&start: &usize| {
                written.iter().zip(&self.lines[start..]).take_while(|(new, old)| new.key == old.key).collect_vec()
            };
            let starts = self.starts.get(&first.key).into_iter().flatten().take(MAX_STARTS);
            let block = starts.map(block_from).max_by_key(Vec::len).unwrap_or_default();
            if block.iter().map(|(line, _)| line.weight).sum::<usize>() >= min_weight {
                moved.extend(block.iter().map(|(new, old)| (new.number, old.number)));
            }
            written = &written[block.len().max(1)..];
        }
        moved
    }
}

/// How many lines both texts start with, and the whole lines of each between those and the ones that both end with.
fn without_equal_ends<'a>(before: &'a [u8], after: &'a [u8]) -> (usize, &'a [u8], &'a [u8]) {
    const BLOCK: usize = 64;
    fn equal_bytes<'a>(blocks: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> usize {
        blocks.take_while(|(one, other)| one == other).count() * BLOCK
    }
    let equal = equal_bytes(before.chunks_exact(BLOCK).zip(after.chunks_exact(BLOCK)));
    let start = before[..equal].rfind_byte(b'\n').map_or(0, |end| end + 1);
    let (first, before, after) =
        (before[..start].iter().filter(|&&byte| byte == b'\n').count(), &before[start..], &after[start..]);
    let equal = equal_bytes(before.rchunks_exact(BLOCK).zip(after.rchunks_exact(BLOCK)));
    let tail = before[before.len() - equal..].find_byte(b'\n').map_or(0, |end| equal - end - 1);
    (first, &before[..before.len() - tail], &after[..after.len() - tail])
}

/// Each new line that says what some old lines said, with those lines.
fn laid_out_anew(old: &[Wording], new: &[Wording]) -> Vec<(usize, Range<usize>)> {
    let Some(hunks) = hunks_of_keys(old.iter().map(Wording::key), new.iter().map(Wording::key)) else { return vec![] };
    let equal = (0..new.len()).filter_map(|line| place_before(&hunks, line).ok().map(|old| (line, old..old + 1)));
    let mut found = equal.collect_vec();
    // A wrapped line may happen to equal an old one, which must not part it from its neighbours.
    for near in hunks.chunk_by(|one, next| next.after.0 - one.after.1 <= NEAR_LINES) {
        let (start, end) = (&near[0], &near[near.len() - 1]);
        let (old_start, new_start) = (start.before.0, start.after.0);
        let wrapped = wrapped_anew(&old[old_start..end.before.1], &new[new_start..end.after.1]);
        found.extend(
            wrapped.into_iter().map(|(line, old)| (line + new_start, old.start + old_start..old.end + old_start)),
        );
    }
    // One closing bracket is like another, so it is an old one only next to a line that says something old.
    let is_old: HashSet<_> = found.iter().map(|&(line, _)| line).collect();
    let saying = new.iter().positions(|wording| wording.core().next().is_some()).collect_vec();
    found.retain(|&(line, _)| {
        let next = saying.partition_point(|&other| other < line);
        let mut around = saying[next.saturating_sub(1)..saying.len().min(next + 1)].iter();
        saying.is_empty() || around.any(|line| is_old.contains(line))
    });
    found
}

/// The same for lines that were split or joined.
fn wrapped_anew(old: &[Wording], new: &[Wording]) -> Vec<(usize, Range<usize>)> {
    let flatten = |lines: &[Wording]| -> (Vec<_>, Vec<_>) {
        lines.iter().enumerate().flat_map(|(line, wording)| wording.core().map(move |token| (token, line))).unzip()
    };
    let ((old_tokens, old_line_of), (new_tokens, new_line_of)) = (flatten(old), flatten(new));
    let Some(hunks) = hunks_of_keys(old_tokens.iter().copied(), new_tokens.iter().copied()) else { return vec![] };

    let source_at = |new_range: &Range<usize>, start: usize| {
        let end = start + new_range.len();
        if old_tokens.get(start..end)? != &new_tokens[new_range.clone()] {
            return None;
        }
        let lines = old_line_of[start]..old_line_of[end - 1] + 1;
        let starts_a_line = start == 0 || old_line_of[start - 1] != lines.start;
        let ends_a_line = old_line_of.get(end) != Some(&(lines.end - 1));
        // Where an old line was cut, its other part must be next to it still. Otherwise the line was shortened.
        let is_whole = (starts_a_line || new_tokens[..new_range.start].last() == old_tokens[..start].last())
            && (ends_a_line || new_tokens.get(new_range.end) == old_tokens.get(end));
        // Brackets that come or go with no wrapping change what a line means.
        let is_bracketed_anew = starts_a_line
            && ends_a_line
            && lines.len() == 1
            && old[lines.start].without_open_brackets() != new[new_line_of[new_range.start]].without_open_brackets();
        (is_whole && !is_bracketed_anew).then_some(lines)
    };
    let (mut found, mut start) = (Vec::new(), 0);
    for tokens in new_line_of.chunk_by(|one, next| one == next) {
        let range = start..start + tokens.len();
        // The diff may have paired some of the line's tokens with those of a neighbour, so each is tried as the anchor.
        let anchors = range.clone().filter_map(|token| place_before(&hunks, token).ok()?.checked_sub(token - start));
        let source = anchors.dedup().take(MAX_STARTS).find_map(|anchor| source_at(&range, anchor));
        found.extend(source.map(|source| (tokens[0], source)));
        start = range.end;
    }
    found
}
