//! Finds the change that wrote each line of a file.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::history::line_diff::{hunks_within_budget, rewrite};
use crate::history::lines::{split_lines, text_of};
use crate::history::trace::TracedVersion;
use crate::model::author::{Author, FileVersion};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::plan::Hunk;
use crate::model::state::State;
use crate::store::Store;

#[derive(Serialize, TS)]
pub struct Blame {
    pub state: State,
    pub origins: Vec<LineOrigin>,
    /// For each line, an index into `origins`, or none if the line is older than the history.
    pub lines: Vec<Option<usize>>,
    /// Two versions were too costly to compare, so the later one counts as having written every line.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[ts(optional, type = "true")]
    pub rewritten: bool,
}

#[skip_serializing_none]
#[derive(Serialize, TS)]
#[ts(optional_fields)]
pub struct LineOrigin {
    pub author: Author,
    pub at: i64,
    /// The points on either side.
    pub from: String,
    pub to: Option<String>,
    pub turn: Option<String>,
    pub step: Option<u32>,
}

/// A version of the text, and for each of its lines the position of the change that wrote it.
#[derive(Clone, Default)]
struct Blamed {
    text: Vec<u8>,
    writers: Vec<Option<usize>>,
    rewritten: bool,
}

impl Blamed {
    /// Moves on to the next version of the text. Lines that stay keep their writers, and `writer_of` names the others'.
    fn changed_to(&self, text: Vec<u8>, writer_of: impl Fn(&[u8]) -> Option<usize>) -> Self {
        let (lines, mut writers, mut next) = (split_lines(&text).collect_vec(), Vec::new(), 0);
        let hunks = hunks_within_budget(&self.text, &text);
        let rewritten = self.rewritten || hunks.is_none();
        for Hunk { before, after } in hunks.unwrap_or_else(|| vec![rewrite(&self.text, &text)]) {
            writers.extend(&self.writers[next..before.0]);
            writers.extend(lines[after.0..after.1].iter().map(|line| writer_of(line)));
            next = before.1;
        }
        writers.extend(&self.writers[next..]);
        Self { text, writers, rewritten }
    }
}

/// Says who wrote each line of `state`, the file at `path`, given the `versions` that lead up to it. A restore never
/// counts as a writer, since it only brings lines back.
pub fn blame(
    store: &Store,
    path: &TreePath,
    state: State,
    versions: Vec<TracedVersion>,
    control: &Control,
) -> Result<Blame> {
    let text = state.content().map(|_| text_of(store, &state)).transpose()?.flatten();
    let text = text.ok_or_else(|| Error::NotText { path: path.into() })?;
    let read = |state| text_of(store, state).map(Option::unwrap_or_default);

    let oldest = versions.first().map_or(Ok(text.clone()), |first| read(&first.version.before))?;
    let mut blamed = Blamed::default().changed_to(oldest, |_| None);
    let (mut writers_when, mut latest_writers) = (HashMap::new(), HashMap::new());
    let last_restored = versions.iter().rposition(|traced| traced.version.restored);
    for (position, TracedVersion { version, .. }) in versions.iter().enumerate() {
        control.check()?;
        writers_when.insert(version.before.content(), blamed.writers.clone());
        if Some(position) <= last_restored {
            latest_writers.extend(split_lines(&blamed.text).map(Hash::of).zip(blamed.writers.iter().copied()));
        }
        let text = read(&version.after)?;
        // A command that puts back a whole earlier version, as the pop of a stash does, writes no line either.
        let only_returns = version.restored || matches!(version.author, Author::Command { .. });
        blamed = match writers_when.get(&version.after.content()).filter(|_| only_returns) {
            Some(writers) => Blamed { text, writers: writers.clone(), ..blamed },
            None if version.restored => {
                blamed.changed_to(text, |line| latest_writers.get(&Hash::of(line)).copied().unwrap_or(Some(position)))
            }
            None => blamed.changed_to(text, |_| Some(position)),
        };
    }
    let Blamed { writers, rewritten, .. } = blamed.changed_to(text, |_| None);

    let positions = writers.iter().flatten().copied().sorted().dedup().collect_vec();
    let origin = |&position: &usize| {
        let TracedVersion { version: FileVersion { author, at, from, to, .. }, turn, step, .. } = &versions[position];
        LineOrigin {
            author: author.clone(),
            at: *at,
            from: from.clone(),
            to: to.clone(),
            turn: turn.clone(),
            step: *step,
        }
    };
    let lines = writers.into_iter().map(|writer| positions.binary_search(&writer?).ok()).collect();
    Ok(Blame { state, origins: positions.iter().map(origin).collect(), lines, rewritten })
}
