//! Every change between two points, with its author. It is worked out on demand from points, declarations, activities
//! and journals, so that a capture costs nothing for it.

pub mod compare;
pub mod drift;
pub mod lines;
pub mod merge;
pub mod sides;
pub mod timeline;

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::model::author::{Author, Doubt};
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::State;
use crate::model::tree::Difference;
use crate::store::authors::{Edit, Span};
use crate::store::points::{Point, PointKind};
use crate::store::restores::Restore;
use crate::store::sessions::Family;
use crate::store::{Store, now_ms};

/// One change to one path.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct FileVersion {
    pub before: State,
    pub after: State,
    pub author: Author,
    pub at: i64,
    /// The points on either side. `to` is missing until a capture has followed.
    pub from: String,
    pub to: Option<String>,
    /// The session whose agent made it, or that its restore landed in.
    #[serde(skip)]
    pub(crate) by: Option<String>,
    /// A restore made it. If that was an unrelated session's, its author is still `Outside`.
    #[serde(skip)]
    pub(crate) restored: bool,
}

/// The changes to each path, oldest first. Each starts from the state that the one before it left.
#[derive(Default)]
pub struct Changes(pub BTreeMap<TreePath, Vec<FileVersion>>);

impl Changes {
    pub fn of(&self, path: &TreePath) -> &[FileVersion] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }

    pub fn authors(&self, path: &TreePath) -> Vec<Author> {
        let mut authors = Vec::new();
        for FileVersion { author, .. } in self.of(path) {
            if !authors.contains(author) {
                authors.push(author.clone());
            }
        }
        authors
    }
}

/// A change that a tool or a restore told us of. A side is missing where it could not be seen.
struct Told {
    before: Option<State>,
    after: Option<State>,
    author: Author,
    by: String,
    at: i64,
    restored: bool,
}

/// The time from one point to the next, or to now.
struct Interval<'a> {
    start: &'a Point,
    end: Option<&'a Point>,
    /// Missing when nothing has looked at the workspace since `start`.
    end_tree: Option<Hash>,
    differences: &'a [Difference],
}

pub struct History<'a> {
    store: &'a Store,
    family: Family,
    /// Of every session, since any of them may have looked in between.
    points: Vec<Point>,
    latest_seq: i64,
    spans: Vec<Span>,
    /// By the `seq` of the point that they came after.
    edits: HashMap<i64, Vec<Edit>>,
    /// By the id of their rescue.
    restores: HashMap<String, Restore>,
    unseen: HashSet<(i64, TreePath)>,
}

impl<'a> History<'a> {
    /// From the point with this `seq` on.
    pub fn load(store: &'a Store, family: Family, since: i64) -> Result<Self> {
        let (mut history, edits) = store.read(|db| {
            let restores = db.restores("rescue IN (SELECT id FROM points WHERE seq >= ?)", [since])?;
            let history = Self {
                store,
                family,
                points: db.points("seq >= ?", [since])?,
                latest_seq: db.latest_seq()?,
                spans: db.spans_after(since)?,
                edits: HashMap::new(),
                restores: restores.into_iter().filter_map(|restore| Some((restore.rescue.clone()?, restore))).collect(),
                unseen: db.all("SELECT point, path FROM unseen WHERE point > ?", [since], |row| row.try_into())?,
            };
            Ok((history, db.edits("coalesce(until, since) >= ?", [since])?))
        })?;
        history.end_open_spans()?;
        for edit in edits {
            if let Some(seq) = history.place(&edit) {
                history.edits.entry(seq).or_default().push(edit);
            }
        }
        Ok(history)
    }

    /// An activity that no capture closed casts doubt until the family's next turn.
    fn end_open_spans(&mut self) -> Result<()> {
        for span in self.spans.iter_mut().filter(|span| span.until.is_none()) {
            let sql = format!("SELECT min(seq) FROM points WHERE {} AND kind = ?2 AND seq > ?3", Family::HAS_SESSION);
            span.until = self.store.read(|db| db.value(&sql, (&self.family, PointKind::Turn, span.since)))?;
            span.activity.doubt.get_or_insert(Doubt::NoCapture);
        }
        Ok(())
    }

    /// Another session may capture between a declaration and its settling. The edit then belongs before the first
    /// point that no longer shows its pre-image.
    fn place(&self, edit: &Edit) -> Option<i64> {
        let count_up_to = |seq: i64| self.points.partition_point(|point| point.seq <= seq);
        let (declared, settled) = (count_up_to(edit.since), count_up_to(edit.until.unwrap_or(edit.since)));
        let shows_it = |&index: &usize| matches!(self.store.state(self.points[index].tree, &edit.path), Ok(Ok(state)) if Some(&state) != edit.before.as_ref());
        let next = (declared..settled).find(shows_it).unwrap_or(settled);
        Some(self.points[next.checked_sub(1)?].seq)
    }

    /// From one point to another or, with no `until`, on to the `live` tree. With neither, what came after the latest
    /// point is known only as far as it was declared or journalled.
    pub fn changes(&self, from: i64, until: Option<i64>, live: Option<Hash>) -> Result<Changes> {
        let first = self.points.partition_point(|point| point.seq < from);
        let last = self.points.partition_point(|point| until.is_none_or(|until| point.seq <= until));
        let (mut changes, mut last_seen) = (Changes::default(), HashMap::new());
        let Some((mut start, later)) = self.points.get(first..last).and_then(<[Point]>::split_first) else {
            return Ok(changes);
        };
        let mut ends = later.iter().map(Some).chain(until.is_none().then_some(None)).peekable();
        while let Some(end) = ends.next() {
            let end_tree = end.map(|point| point.tree).or(live);
            let differences = match self.store.differences(start.tree, end_tree.unwrap_or(start.tree)) {
                // A damaged point on the way is passed over like a removed one.
                Err(Error::Damaged(_)) if ends.peek().is_some() => continue,
                differences => differences?,
            };
            self.add_interval(
                &Interval { start, end, end_tree, differences: &differences },
                &mut changes,
                &mut last_seen,
            )?;
            start = end.unwrap_or(start);
        }
        Ok(changes)
    }

    /// `last_seen` carries a path's state over the points that do not hold it.
    fn add_interval(
        &self,
        interval: &Interval,
        changes: &mut Changes,
        last_seen: &mut HashMap<TreePath, State>,
    ) -> Result<()> {
        let &Interval { start, end, end_tree, differences } = interval;
        let mut told = self.told_in(interval)?;
        if differences.is_empty() && told.is_empty() {
            return Ok(());
        }
        let mut sides: HashMap<_, _> = differences
            .iter()
            .map(|found| (found.path.clone(), (found.before.state().ok(), found.after.state().ok())))
            .collect();
        for path in told.keys() {
            if !sides.contains_key(path) {
                let unchanged = self.store.state(start.tree, path)?.ok();
                sides.insert(path.clone(), (unchanged.clone(), end_tree.and(unchanged)));
            }
        }

        let end_seq = end.map_or(self.latest_seq + 1, |point| point.seq);
        let open =
            self.spans.iter().filter(|span| span.since <= start.seq && span.until.is_none_or(|until| until >= end_seq));
        let ambient = Author::while_open(open, &self.family, end_seq != start.seq + 1);
        let end_at = end.map_or_else(now_ms, |point| point.at);
        for (path, (at_start, at_end)) in sides {
            let is_unseen =
                at_start.is_none() || (!self.unseen.is_empty() && self.unseen.contains(&(end_seq, path.clone())));
            let mut untold = if is_unseen { Author::Unknown { doubt: Doubt::Unseen } } else { ambient.clone() };
            let mut current = at_start.or_else(|| last_seen.remove(&path));
            let mut versions = Vec::new();
            let mut advance = |current: &mut Option<State>,
                               next: &Option<State>,
                               author: &Author,
                               told: Option<&Told>,
                               at| {
                let Some(after) = next.clone() else { return };
                if let Some(before) = current.replace(after.clone()).filter(|before| *before != after) {
                    let (from, to) = (start.id.clone(), end.map(|point| point.id.clone()));
                    let by = told.map(|told| told.by.clone()).or(author.agent().map(|(session, _)| session.into()));
                    let restored = told.is_some_and(|told| told.restored);
                    versions.push(FileVersion { before, after, author: author.clone(), at, from, to, by, restored });
                }
            };
            for told in told.remove(&path).unwrap_or_default() {
                advance(&mut current, &told.before, &untold, None, told.at);
                advance(&mut current, &told.after, &told.author, Some(&told), told.at);
                untold = if told.after.is_some() { ambient.clone() } else { told.author };
            }
            advance(&mut current, &at_end, &untold, None, end_at);
            if let (None, Some(state)) = (at_end, current) {
                last_seen.insert(path.clone(), state);
            }
            if !versions.is_empty() {
                changes.0.entry(path).or_default().extend(versions);
            }
        }
        Ok(())
    }

    /// A restore holds the lock from its rescue to its last write, so its writes come first.
    fn told_in(&self, interval: &Interval) -> Result<HashMap<TreePath, Vec<Told>>> {
        let mut told = Vec::new();
        if let Some(restore) = self.restores.get(&interval.start.id) {
            let failed: HashSet<_> = restore.failed.iter().map(|failed| &failed.path).collect();
            for write in self.store.read(|db| db.journal(&restore.id))?.writes {
                let certain = restore.recorded && !write.implied && !failed.contains(&write.path);
                let after = match interval.end_tree {
                    _ if certain => Some(write.after.clone()),
                    Some(tree) => self.store.state(tree, &write.path)?.ok().filter(|state| write.may_have_left(state)),
                    None => Some(write.after.clone()).filter(|_| restore.recorded && !failed.contains(&write.path)),
                };
                if after.is_some() {
                    let (author, by, at) =
                        (Author::of_restore(restore, &self.family), restore.session.clone(), interval.start.at);
                    told.push((write.path, Told { before: Some(write.before), after, author, by, at, restored: true }));
                }
            }
        }
        for edit in self.edits.get(&interval.start.seq).into_iter().flatten() {
            let Edit { path, before, after, session, at, .. } = edit.clone();
            told.push((
                path,
                Told { before, after, author: Author::of_edit(edit, &self.family), by: session, at, restored: false },
            ));
        }
        Ok(told.into_iter().into_group_map())
    }
}
