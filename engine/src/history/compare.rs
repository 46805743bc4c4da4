//! Describes the differences between two trees for people to read.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::disk::scan::Scan;
use crate::history::History;
use crate::history::sides::Sides;
use crate::model::author::Author;
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::{State, Unprotected, is_bare_directory};
use crate::ops::plan::Detail;
use crate::ops::workspace::Workspace;
use crate::store::Store;
use crate::store::points::Point;

/// Long lists of unprotected paths are cut to this on the wire.
pub const LISTED_UNPROTECTED: usize = 1000;
/// Looking for edited renames compares every deleted file with every new one.
const MAX_RENAME_PAIRS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Create,
    Modify,
    Delete,
}

impl ChangeKind {
    pub(crate) fn between(before: &State, after: &State) -> Self {
        match (before, after) {
            (State::Absent, _) => Self::Create,
            (_, State::Absent) => Self::Delete,
            _ => Self::Modify,
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileChange {
    #[serde(flatten)]
    pub path: TreePath,
    pub change: ChangeKind,
    pub before: State,
    pub after: State,
    /// No lines were counted: a side holds a NUL byte or is over 8 MiB.
    pub binary: bool,
    pub added: u32,
    pub removed: u32,
    /// Everyone who changed the path between the two sides, oldest first, each once.
    pub authors: Vec<Author>,
    pub git_ignored: bool,
    /// A rename is a delete and a create, each holding the other's index in the same list.
    pub rename_pair: Option<usize>,
    /// On the create of an edited rename, the lines added to and removed from the deleted file.
    pub rename_lines: Option<(u32, u32)>,
    /// The older side never looked at this path, so it is the pre-image that was declared in this turn.
    pub as_of: Option<String>,
}

impl FileChange {
    pub(crate) fn new(path: TreePath, before: State, after: State) -> Self {
        Self {
            change: ChangeKind::between(&before, &after),
            path,
            before,
            after,
            binary: false,
            added: 0,
            removed: 0,
            authors: vec![],
            git_ignored: false,
            rename_pair: None,
            rename_lines: None,
            as_of: None,
        }
    }

    pub(crate) fn ending_in(self, after: State) -> Self {
        Self { change: ChangeKind::between(&self.before, &after), after, ..self }
    }

    pub(crate) fn is_bare_directory(&self) -> bool {
        is_bare_directory(&self.before, &self.after)
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// A directory that was made or removed is listed only when nothing inside it is.
    pub files: Vec<FileChange>,
    /// The first 1,000 of the paths that differ, or may, and that one side does not hold.
    pub left: Vec<Unprotected>,
    pub left_count: usize,
}

impl Workspace {
    /// A missing side is the workspace now. Authors are as `session` sees them.
    pub fn compare(
        &self,
        session: &str,
        (from, to): (Option<&str>, Option<&str>),
        detail: Detail,
        control: &Control,
    ) -> Result<Comparison> {
        let point = |id: Option<&str>| id.map(|id| self.point(id)).transpose();
        let (from, to) = (point(from)?, point(to)?);
        let order = |side: &Option<Point>| side.as_ref().map_or(i64::MAX, |point| point.seq);
        let backwards = order(&from) > order(&to);
        let (Some(older), newer) = (if backwards { (to, from) } else { (from, to) }) else {
            return Ok(Comparison { files: vec![], left: vec![], left_count: 0 });
        };
        let family = self.store.read(|db| db.family(session, None))?;
        let mut locked = None;
        let newer_tree = match &newer {
            Some(point) => point.tree,
            None => {
                let named = self.store.read(|db| db.declared_paths(&family))?;
                locked.insert(self.lock(control)?).scan_against(Scan { named, ..Scan::default() }, older.tree)?.tree
            }
        };
        let until = newer.map(|point| point.seq);
        let Sides { mut files, mut left } = Sides::between(&self.store, &family, (newer_tree, until), &older)?;
        if detail == Detail::LinesAndAuthors {
            let live = until.is_none().then_some(newer_tree);
            let changes = History::load(&self.store, family, older.seq)?.changes(older.seq, until, live)?;
            files.iter_mut().for_each(|(path, file)| file.authors = changes.authors(path));
        }
        drop(locked);

        let mut files = without_implied(files.into_values().collect());
        if !backwards {
            for file in &mut files {
                std::mem::swap(&mut file.before, &mut file.after);
                file.change = ChangeKind::between(&file.before, &file.after);
            }
        }
        if detail != Detail::Bare {
            describe(&self.store, &mut files.iter_mut().collect::<Vec<_>>())?;
        }
        let left_count = left.len();
        left.truncate(LISTED_UNPROTECTED);
        Ok(Comparison { files, left: left.into_iter().map(Into::into).collect(), left_count })
    }
}

fn without_implied(mut files: Vec<FileChange>) -> Vec<FileChange> {
    let parents = parents_of(files.iter().map(|file| &file.path));
    files.retain(|file| !(file.is_bare_directory() && parents.contains(&file.path)));
    files
}

pub(crate) fn parents_of<'a>(paths: impl Iterator<Item = &'a TreePath>) -> HashSet<TreePath> {
    let mut parents = HashSet::new();
    for path in paths {
        path.ancestors().all(|parent| parents.insert(parent));
    }
    parents
}

/// Fills in line counts and pairs up renames.
pub(crate) fn describe(store: &Store, files: &mut [&mut FileChange]) -> Result<()> {
    files.par_iter_mut().with_min_len(32).try_for_each(|file| {
        let lines = store.lines(&file.before, &file.after)?;
        (file.binary, file.added, file.removed) = (lines.binary, lines.added, lines.removed);
        Ok::<_, Error>(())
    })?;
    for (deleted, created) in renames(store, &files.iter().map(|file| (&file.before, &file.after)).collect::<Vec<_>>())?
    {
        (files[deleted].rename_pair, files[created].rename_pair) = (Some(created), Some(deleted));
        if files[deleted].before.content() != files[created].after.content() {
            let lines = store.lines(&files[deleted].before, &files[created].after)?;
            files[created].rename_lines = Some((lines.added, lines.removed));
        }
    }
    Ok(())
}

/// Among changes given as their two sides, pairs each deleted file with a created one: equal files first, and then text
/// files that share at least half of their lines.
pub fn renames(store: &Store, changes: &[(&State, &State)]) -> Result<Vec<(usize, usize)>> {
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
    let line_count = |state| store.lines(&State::Absent, state).map(|lines| lines.added);
    for index in unpaired {
        let (mut best, arrived) = (None, changes[index].1);
        for (position, &source) in sources.iter().enumerate() {
            let gone = changes[source].0;
            let (old, new) = (line_count(gone)?, line_count(arrived)?);
            if old > 0 && 2 * old.min(new) >= old.max(new) {
                let shared = new.saturating_sub(store.lines(gone, arrived)?.added);
                best = best.max(Some((shared, position)).filter(|_| 2 * shared >= old.max(new)));
            }
        }
        pairs.extend(best.map(|(_, position)| (sources.remove(position), index)));
    }
    Ok(pairs)
}
