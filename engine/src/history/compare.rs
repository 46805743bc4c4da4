//! Describes the differences between two trees for people to read.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;

use crate::history::lines::count_lines;
use crate::model::change::FileChange;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::parents_of;
use crate::model::state::State;
use crate::store::Store;

/// Looking for edited renames compares every deleted file with every new one.
const MAX_RENAME_PAIRS: usize = 400;

pub fn without_implied(mut files: Vec<FileChange>) -> Vec<FileChange> {
    let parents = parents_of(files.iter().map(|file| &file.path));
    files.retain(|file| !(file.is_bare_directory() && parents.contains(&file.path)));
    files
}

/// Fills in line counts and pairs up renames. Returns the indexes of the files that count as rewritten.
pub(crate) fn describe(store: &Store, files: &mut [&mut FileChange], control: &Control) -> Result<Vec<usize>> {
    let count = |file: &mut &mut FileChange| {
        control.check()?;
        let lines = count_lines(store, &file.before, &file.after)?;
        (file.binary, file.added, file.removed) = (lines.binary, lines.added, lines.removed);
        Ok(lines.rewritten)
    };
    let rewritten: Vec<bool> = files.par_iter_mut().with_min_len(32).map(count).collect::<Result<_>>()?;
    let sides = files.iter().map(|file| (&file.before, &file.after)).collect_vec();
    for (deleted, created) in renames(store, &sides, control)? {
        (files[deleted].rename_pair, files[created].rename_pair) = (Some(created), Some(deleted));
        if files[deleted].before.content() != files[created].after.content() {
            let lines = count_lines(store, &files[deleted].before, &files[created].after)?;
            files[created].rename_lines = Some((lines.added, lines.removed));
        }
    }
    Ok(rewritten.into_iter().positions(|is_rewritten| is_rewritten).collect())
}

/// Among changes given as their two sides, pairs each deleted file with a created one: equal files first, and then text
/// files that share at least half of their lines.
pub fn renames(store: &Store, changes: &[(&State, &State)], control: &Control) -> Result<Vec<(usize, usize)>> {
    let (mut deleted, mut created) = (HashMap::<Hash, Vec<usize>>::new(), Vec::new());
    for (index, change) in changes.iter().enumerate().rev() {
        match change {
            (State::File { content, size: 1.., .. }, State::Absent) => deleted.entry(*content).or_default().push(index),
            (State::Absent, State::File { content, size: 1.., .. }) => created.push((index, *content)),
            _ => {}
        }
    }
    let (mut pairs, mut unpaired) = (Vec::new(), Vec::new());
    for (index, content) in created.into_iter().rev() {
        match deleted.get_mut(&content).and_then(Vec::pop) {
            Some(source) => pairs.push((source, index)),
            None => unpaired.push(index),
        }
    }
    let mut sources: Vec<usize> = deleted.into_values().flatten().collect();
    sources.sort_unstable();
    if sources.is_empty() || sources.len() * unpaired.len() > MAX_RENAME_PAIRS {
        return Ok(pairs);
    }
    // A binary has no lines, so it is like no other file.
    let line_count = |state| count_lines(store, &State::Absent, state).map(|lines| lines.added);
    for index in unpaired {
        let (mut best, arrived) = (None, changes[index].1);
        for (position, &source) in sources.iter().enumerate() {
            control.check()?;
            let gone = changes[source].0;
            let (old, new) = (line_count(gone)?, line_count(arrived)?);
            if old > 0 && 2 * old.min(new) >= old.max(new) {
                let shared = new.saturating_sub(count_lines(store, gone, arrived)?.added);
                best = best.max(Some((shared, position)).filter(|_| 2 * shared >= old.max(new)));
            }
        }
        pairs.extend(best.map(|(_, position)| (sources.remove(position), index)));
    }
    Ok(pairs)
}
