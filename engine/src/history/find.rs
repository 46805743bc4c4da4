//! Finds the turns that have to do with a text: by a path, by a changed line or by a command.

use bstr::ByteSlice;
use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::history::line_diff::hunks_between;
use crate::history::lines::{split_lines, text_of};
use crate::history::tally::unless_damaged;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::plan::Hunk;
use crate::model::session::Family;
use crate::model::state::State;
use crate::model::tree::Difference;
use crate::store::Store;

const EXCERPT_CHARACTERS: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum MatchKind {
    Path,
    Text,
    Command,
}

#[skip_serializing_none]
#[derive(Serialize, TS)]
#[ts(optional_fields)]
pub struct TurnMatch {
    pub turn: String,
    pub kind: MatchKind,
    pub path: Option<String>,
    /// The part of the line or the command around the text.
    pub excerpt: Option<String>,
}

/// Finds the turns that touched a text, ignoring case, with at most one match of each kind for a turn. The search goes
/// step by step, so it also finds what a turn made and removed again.
pub fn find_turns(store: &Store, family: &Family, text: &str, control: &Control) -> Result<Vec<TurnMatch>> {
    let wanted = text.to_lowercase();
    let (points, commands) = store.read(|db| Ok((db.points_of_family(family)?, db.commands(family)?)))?;
    let by_turn = points.iter().filter_map(|point| Some((point.place.turn.as_ref()?, point))).into_group_map();
    let mut matches = Vec::new();
    for (turn, points) in by_turn.into_iter().sorted_by_key(|(_, points)| points[0].seq) {
        control.check()?;
        let (mut by_path, mut by_text) = (None::<(String, bool)>, None);
        for (before, after) in points.iter().tuple_windows() {
            for Difference { path, before, after, git_ignored } in
                unless_damaged(store.differences(before.tree, after.tree))?.iter()
            {
                let (Ok(before), Ok(after)) = (before.state(), after.state()) else { continue };
                let is_a_file = !before.is_directory() && !after.is_directory();
                if path.bytes().to_lowercase().contains_str(&wanted)
                    && by_path.as_ref().is_none_or(|&(_, was_a_file)| is_a_file && !was_a_file)
                {
                    by_path = Some((path.to_string(), is_a_file));
                }
                if by_text.is_none() && !git_ignored {
                    by_text = unless_damaged(changed_line_with(store, &before, &after, &wanted))?
                        .map(|line| (path.to_string(), line));
                }
            }
        }
        let found = |kind, path, excerpt| TurnMatch { turn: turn.clone(), kind, path, excerpt };
        matches.extend(by_path.map(|(path, _)| found(MatchKind::Path, Some(path), None)));
        matches.extend(by_text.map(|(path, line)| found(MatchKind::Text, Some(path), Some(line))));
    }
    let commands = commands.into_iter().filter_map(|(turn, command)| Some((turn, excerpt(&command, &wanted)?)));
    let commands = commands.unique_by(|(turn, _)| turn.clone());
    matches.extend(commands.map(|(turn, command)| TurnMatch {
        turn,
        kind: MatchKind::Command,
        path: None,
        excerpt: Some(command),
    }));
    Ok(matches)
}

fn changed_line_with(store: &Store, before: &State, after: &State, wanted: &str) -> Result<Option<String>> {
    let (old, new) = (text_of(store, before)?.unwrap_or_default(), text_of(store, after)?.unwrap_or_default());
    if ![&old, &new].iter().any(|text| text.to_lowercase().contains_str(wanted)) {
        return Ok(None);
    }
    let (old_lines, new_lines) = (split_lines(&old).collect_vec(), split_lines(&new).collect_vec());
    let changed = |Hunk { before, after }| new_lines[after.0..after.1].iter().chain(&old_lines[before.0..before.1]);
    Ok(hunks_between(&old, &new).into_iter().flat_map(changed).find_map(|line| excerpt(&line.to_str_lossy(), wanted)))
}

fn excerpt(line: &str, wanted: &str) -> Option<String> {
    let lowered = line.to_lowercase();
    let start = lowered[..lowered.find(wanted)?].chars().count().saturating_sub(EXCERPT_CHARACTERS / 4);
    Some(line.chars().skip(start).take(EXCERPT_CHARACTERS).collect::<String>().trim().to_owned())
}
