//! Finds a text in the whole history of the folder: in changed lines, in paths and in commands.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::history::changes::History;
use crate::history::compare::renames;
use crate::history::line_diff::hunks_between;
use crate::history::lines::{split_lines, text_of};
use crate::history::tally::unless_damaged;
use crate::model::author::{Author, FileVersion};
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::model::session::Running;
use crate::model::state::State;
use crate::store::Store;

const EXCERPT_CHARACTERS: usize = 160;
/// One generated folder must not crowd out the rest of the history.
const MAX_FILES_PER_TURN: usize = 20;

#[derive(Clone, Copy, Default, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum MatchKind {
    #[default]
    Path,
    Text,
    Command,
}

#[skip_serializing_none]
#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Match {
    pub kind: MatchKind,
    pub at: i64,
    /// The turn's key. It is missing if no agent is known to have made the change.
    pub turn: Option<String>,
    /// Who made the change. A command has none.
    pub author: Option<Author>,
    /// Set if the turn took the change back, so that only this step shows it.
    pub step: Option<u32>,
    /// The point before the change.
    pub from: Option<String>,
    pub path: Option<String>,
    /// The part of the line or the command around the text.
    pub excerpt: Option<String>,
    /// The number of that line, from 1: after the change or, if it was removed, before.
    pub line: Option<usize>,
    pub is_removed: Option<bool>,
}

/// What is searched as one: a turn's work, or else what others changed after the point with this `seq`.
#[derive(PartialEq, Eq, Hash)]
enum Work<'a> {
    Turn(&'a str),
    After(i64),
}

type Change<'a> = (&'a TreePath, &'a FileVersion);

/// A line's number and excerpt, and whether it was removed.
type ChangedLine = ((usize, String), bool);

/// Finds a text, ignoring case, newest first and at most `limit` times. A turn has at most one match for each file and
/// one for its commands. Restores are left out, since they only repeat earlier changes.
pub fn find(store: &Store, running: &[Running], text: &str, limit: usize, control: &Control) -> Result<Vec<Match>> {
    let history = History::of_folder(store, running)?.cancelled_by(control);
    let changes = history.changes(0, None, None)?;
    history.remember();
    let (points, commands) = store.read(|db| Ok((db.points_from(0)?, db.commands(&db.everyone()?)?)))?;
    let points = points.iter().map(|point| (point.id.as_str(), point)).collect();
    let mut search =
        Search { store, history: &history, control, points, wanted: text.to_lowercase(), holds: HashMap::new() };

    let all = changes.0.iter().flat_map(|(path, versions)| versions.iter().map(move |version| (path, version)));
    let works = all.filter(|(_, version)| !version.restored).into_group_map_by(|&(_, version)| {
        version.author.agent().and_then(|(_, turn)| turn).map_or(Work::After(version.seq), Work::Turn)
    });
    let end_of = |work: &[Change]| work.iter().map(|(_, version)| (version.seq, version.at)).max();
    let mut matches = Vec::new();
    for work in works.into_values().sorted_by_cached_key(|work| Reverse(end_of(work))) {
        if matches.len() < limit {
            matches.extend(search.in_work(work)?);
        }
    }
    let commands = commands.into_iter().filter_map(|(turn, command)| Some((turn, excerpt(&command, &search.wanted)?)));
    matches.extend(commands.unique_by(|(turn, _)| turn.clone()).filter_map(|(turn, command)| {
        let (kind, at) = (MatchKind::Command, search.points.get(turn.as_str())?.at);
        Some(Match { kind, at, turn: Some(turn), excerpt: Some(command), ..Match::default() })
    }));
    matches.sort_by_key(|found| Reverse(found.at));
    matches.truncate(limit);
    Ok(matches)
}

struct Search<'a> {
    store: &'a Store,
    history: &'a History<'a>,
    control: &'a Control,
    points: HashMap<&'a str, &'a Point>,
    wanted: String,
    /// Whether each content has the text. Most are a side of two changes.
    holds: HashMap<Hash, bool>,
}

impl Search<'_> {
    /// The changes come path by path, and the oldest first for each.
    fn in_work(&mut self, work: Vec<Change>) -> Result<Vec<Match>> {
        let mut near = Vec::new();
        for (path, version) in work {
            self.control.check()?;
            let is_file = !version.before.is_directory() && !version.after.is_directory();
            if is_file && (self.names(path) || self.holds(&version.before)? || self.holds(&version.after)?) {
                near.push((path, version));
            }
        }
        // A move is one change, from the file at its old path to the file at its new one.
        let sides = near.iter().map(|(_, version)| (&version.before, &version.after)).collect_vec();
        let mut moves = unless_damaged(renames(self.store, &sides, self.control))?;
        moves.retain(|&(old, new)| near[old].0 != near[new].0);
        let departures: HashSet<_> = moves.iter().map(|&(old, _)| old).collect();
        let sources: HashMap<_, _> = moves.iter().map(|&(old, new)| (new, near[old])).collect();

        let mut matches = Vec::new();
        let staying = (0..near.len()).filter(|index| !departures.contains(index));
        for (path, indexes) in &staying.chunk_by(|&index| near[index].0) {
            let with_source = |index| (*sources.get(&index).unwrap_or(&near[index]), near[index].1);
            matches.extend(self.in_file(path, &indexes.map(with_source).collect_vec())?);
            if matches.len() == MAX_FILES_PER_TURN {
                break;
            }
        }
        Ok(matches)
    }

    /// Each version comes with the change whose `before` it starts from: itself, or the other half of its move.
    fn in_file(&self, path: &TreePath, versions: &[(Change, &FileVersion)]) -> Result<Option<Match>> {
        let (((old_path, start), first), (_, last)) = (versions[0], versions[versions.len() - 1]);
        let found = |kind, version: &FileVersion| Match {
            kind,
            at: version.at,
            turn: version.author.agent().and_then(|(_, turn)| turn).map(Into::into),
            author: Some(version.author.clone()),
            from: Some(version.from.clone()),
            path: Some(path.to_string()),
            ..Match::default()
        };
        let in_text = |version, ((line, text), is_removed): ChangedLine| Match {
            line: Some(line),
            is_removed: is_removed.then_some(true),
            excerpt: Some(text),
            ..found(MatchKind::Text, version)
        };
        if self.may_quote(path, versions)? {
            if let Some(line) = self.changed_line(&start.before, &last.after)? {
                return Ok(Some(in_text(first, line)));
            }
            for &((_, start), version) in versions.iter().filter(|_| versions.len() > 1) {
                if let Some(line) = self.changed_line(&start.before, &version.after)? {
                    return Ok(Some(Match { step: self.history.during(version).step, ..in_text(version, line) }));
                }
            }
        }
        let has_only_moved = old_path != path && self.names(old_path) && start.before == last.after;
        Ok((self.names(path) && !has_only_moved).then(|| found(MatchKind::Path, first)))
    }

    fn names(&self, path: &TreePath) -> bool {
        path.bytes().to_lowercase().contains_str(&self.wanted)
    }

    fn holds(&mut self, state: &State) -> Result<bool> {
        let Some(content) = state.content() else { return Ok(false) };
        if let Some(&holds) = self.holds.get(&content) {
            return Ok(holds);
        }
        let text = unless_damaged(text_of(self.store, state))?;
        let holds = text.is_some_and(|text| text.to_lowercase().contains_str(&self.wanted));
        self.holds.insert(content, holds);
        Ok(holds)
    }

    /// What Git ignores may be a secret. Only a point that holds the file says whether Git does.
    fn may_quote(&self, path: &TreePath, versions: &[(Change, &FileVersion)]) -> Result<bool> {
        let ends = versions.iter().flat_map(|(_, version)| [Some(&version.from), version.to.as_ref()]).flatten();
        let mut is_held = false;
        for point in ends.filter_map(|id| self.points.get(id.as_str())) {
            let Some(entry) = unless_damaged(self.store.entry(point.tree, path).map(Some))? else { continue };
            if entry.git_ignored {
                return Ok(false);
            }
            is_held |= entry.node.state().is_ok_and(|state| !state.is_absent());
        }
        Ok(is_held)
    }

    /// The first added line with the text, or else the first removed one.
    fn changed_line(&self, before: &State, after: &State) -> Result<Option<ChangedLine>> {
        let read = |state| unless_damaged(text_of(self.store, state)).map(Option::unwrap_or_default);
        let (old, new) = (read(before)?, read(after)?);
        let hunks = hunks_between(&old, &new);
        let first_in = |text: &[u8], ranges: Vec<(usize, usize)>| {
            let lines = split_lines(text).collect_vec();
            let mut indexes = ranges.into_iter().flat_map(|(start, end)| start..end);
            indexes.find_map(|index| Some((index + 1, excerpt(&lines[index].to_str_lossy(), &self.wanted)?)))
        };
        let added = first_in(&new, hunks.iter().map(|hunk| hunk.after).collect());
        let removed = || first_in(&old, hunks.iter().map(|hunk| hunk.before).collect());
        Ok(added.map(|line| (line, false)).or_else(|| removed().map(|line| (line, true))))
    }
}

fn excerpt(line: &str, wanted: &str) -> Option<String> {
    let lowered = line.to_lowercase();
    let start = lowered[..lowered.find(wanted)?].chars().count().saturating_sub(EXCERPT_CHARACTERS / 4);
    Some(line.chars().skip(start).take(EXCERPT_CHARACTERS).collect::<String>().trim().to_owned())
}
