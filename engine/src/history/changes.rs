//! Every change between two points, with its author. It is worked out on demand from points, declarations, activities
//! and journals, so that a capture costs nothing for it.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{Range, RangeInclusive};

use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::history::by_products::is_named_like_settings;
use crate::history::intervals::{Fresh, Intervals};
use crate::history::stashes::Stashes;
use crate::history::touching::{Touching, touching};
use crate::history::unheld::Unheld;
use crate::model::author::{Activity, Author, Doubt, Edit, FileVersion, Span};
use crate::model::change::WhileJob;
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::fresh::now_ms;
use crate::model::hash::Hash;
use crate::model::path::{PathSet, TreePath};
use crate::model::point::{Point, PointKind, StepPhase};
use crate::model::restore::{PlanKind, Restore};
use crate::model::session::{Family, Running};
use crate::model::state::State;
use crate::model::tree::Difference;
use crate::store::Store;

/// Intervals are saved only once this many have been worked out.
const WORTH_A_WRITE: usize = 64;

/// The changes to each path, oldest first. Each starts from the state that the one before it left.
#[derive(Default)]
pub struct Changes(pub BTreeMap<TreePath, Vec<FileVersion>>);

impl Changes {
    pub fn of(&self, path: &TreePath) -> &[FileVersion] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }

    pub fn only(&self, is_wanted: impl Fn(&FileVersion) -> bool) -> Self {
        let wanted = self.0.iter().map(|(path, versions)| {
            (path.clone(), versions.iter().filter(|version| is_wanted(version)).cloned().collect_vec())
        });
        Self(wanted.filter(|(_, versions)| !versions.is_empty()).collect())
    }

    /// For each job, the indexes of the paths that changed while only that job ran.
    pub fn while_jobs<'a>(&self, paths: impl Iterator<Item = &'a TreePath>) -> Vec<WhileJob> {
        let mut jobs = BTreeMap::<_, Vec<_>>::new();
        for (index, path) in paths.enumerate() {
            self.of(path)
                .iter()
                .filter_map(|version| version.job.as_ref())
                .unique()
                .for_each(|job| jobs.entry(job).or_default().push(index));
        }
        jobs.into_iter().map(|(label, files)| WhileJob { label: label.clone(), files }).collect()
    }

    pub fn authors(&self, path: &TreePath) -> Vec<Author> {
        without_round_trips(self.of(path)).into_iter().map(|version| &version.author).unique().cloned().collect()
    }
}

/// Commands that only move content away and back, as a stash and its pop do, change nobody's authorship.
fn without_round_trips(mut versions: &[FileVersion]) -> Vec<&FileVersion> {
    let mut lasting = Vec::new();
    while let [first, ..] = versions {
        let mut commands = versions.iter().take_while(|version| matches!(version.author, Author::Command { .. }));
        let back_at = commands.position(|version| version.after == first.before);
        lasting.extend(back_at.is_none().then_some(first));
        versions = &versions[back_at.unwrap_or(0) + 1..];
    }
    lasting
}

/// The turn and the step in which a change was made, if it was made during one.
#[skip_serializing_none]
#[derive(Serialize, TS)]
#[ts(optional_fields)]
pub struct During {
    /// The conversation that ran the turn.
    pub session: Option<String>,
    pub turn: Option<String>,
    pub step: Option<u32>,
}

/// A change that a tool or a restore reported. A side is missing where it could not be seen.
struct Reported {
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
    /// The tree at the end is missing when nothing has looked at the workspace since `start`.
    end_tree: Option<Hash>,
    differences: &'a [Difference],
    /// The author of unreported changes, and the job that ran if nothing else did.
    whoever_ran: Author,
    job: Option<String>,
    /// The same author for git-ignored files, which a command writes even if it only tests.
    of_output: Author,
    /// Whether a job of the family ran all the while.
    has_own_job: bool,
}

fn is_working(running: &[Running], session: &str) -> bool {
    running.iter().any(|work| !work.is_job() && work.session == session)
}

type BothEnds = (Option<State>, Option<State>);

/// The states that one path goes through in an interval.
struct Trail<'a> {
    interval: &'a Interval<'a>,
    /// The path's state, which is missing until the path has been seen.
    current: Option<State>,
    versions: Vec<FileVersion>,
}

impl Trail<'_> {
    /// Moves on to a state that was seen, and records the change if it is one.
    fn reach(&mut self, seen: Option<&State>, author: &Author, report: Option<&Reported>, at: i64) {
        let Some(after) = seen else { return };
        let Some(before) = self.current.replace(after.clone()).filter(|before| before != after) else { return };
        let agent = || author.agent().map(|(session, _)| session.to_owned());
        self.versions.push(FileVersion {
            before,
            after: after.clone(),
            author: author.clone(),
            at,
            from: self.interval.start.id.clone(),
            seq: self.interval.start.seq,
            to: self.interval.end.map(|point| point.id.clone()),
            by: report.map(|report| report.by.clone()).or_else(agent),
            restored: report.is_some_and(|report| report.restored),
            is_own_jobs: self.interval.has_own_job
                && matches!(author, Author::Unknown { doubt } if !matches!(doubt, Doubt::Overlap | Doubt::NoCapture)),
            job: self.interval.job.clone().filter(|_| *author == Author::Unknown { doubt: Doubt::Background }),
        });
    }
}

pub struct History<'a> {
    store: &'a Store,
    family: Family,
    /// The points of every session, since any session may have captured in between.
    points: Vec<Point>,
    /// If only some intervals were loaded, the `seq` at which each starts.
    only: Option<HashSet<i64>>,
    latest_seq: i64,
    /// The `seq` of each save that there has been, whether or not it is among the points.
    saves: Vec<i64>,
    /// The spans, in the order in which they began.
    spans: Vec<Span>,
    /// For each span, the latest end among it and all earlier spans. A search can then skip spans that are long over.
    open_until: Vec<i64>,
    /// The edits, by the `seq` of the point that they came after.
    edits: HashMap<i64, Vec<Edit>>,
    /// The restores, by the id of their rescue.
    restores: HashMap<String, Restore>,
    unseen: HashSet<(i64, TreePath)>,
    running: Vec<Running>,
    control: Control,
    fresh: RefCell<Vec<Fresh>>,
}

impl<'a> History<'a> {
    /// Loads the history from the point with this `seq` on. `running` tells a command that still runs from one whose
    /// end was never recorded. Later saves are passed over, so that no count, merge or author depends on them.
    pub fn load(store: &'a Store, family: Family, since: i64, running: &[Running]) -> Result<Self> {
        Self::between(store, family, since..=i64::MAX, running)
    }

    /// As `load`, for the changes between these points only.
    pub fn between(store: &'a Store, family: Family, seqs: RangeInclusive<i64>, running: &[Running]) -> Result<Self> {
        let since = *seqs.start();
        Self::load_points(store, family, seqs, running, None, |point| !point.is_save() || point.seq == since)
    }

    /// As `load`, with a version for each of the user's saves.
    pub fn with_saves(store: &'a Store, family: Family, since: i64, running: &[Running]) -> Result<Self> {
        Self::load_points(store, family, since..=i64::MAX, running, None, |_| true)
    }

    fn load_points(
        store: &'a Store,
        family: Family,
        seqs: RangeInclusive<i64>,
        running: &[Running],
        part: Option<Touching>,
        is_wanted: impl Fn(&Point) -> bool,
    ) -> Result<Self> {
        let (since, until) = seqs.into_inner();
        let (mut history, edits) = store.read(|db| {
            let restores = db.restores_from(since)?;
            let (points, edits) = match &part {
                Some(Touching { points, .. }) => (db.points_at(points)?, db.edits_at(points)?),
                None => (db.points_between(since, until)?, db.edits_between(since, until)?),
            };
            let history = Self {
                store,
                family,
                points: points.into_iter().filter(is_wanted).collect(),
                only: part.map(|part| part.starts),
                saves: db.saves_after(since)?,
                latest_seq: db.latest_seq()?,
                spans: db.spans_after(since)?,
                open_until: vec![],
                edits: HashMap::new(),
                restores: restores.into_iter().filter_map(|restore| Some((restore.rescue.clone()?, restore))).collect(),
                unseen: db.unseen_after(since)?,
                running: running.to_vec(),
                control: Control::default(),
                fresh: RefCell::default(),
            };
            Ok((history, edits))
        })?;
        history.end_open_spans()?;
        let ends = history.spans.iter().map(|span| span.until.unwrap_or(i64::MAX));
        history.open_until = ends
            .scan(0, |latest, end| {
                *latest = end.max(*latest);
                Some(*latest)
            })
            .collect();
        for edit in edits {
            if let Some(seq) = history.place(&edit) {
                history.edits.entry(seq).or_default().push(edit);
            }
        }
        Ok(history)
    }

    /// The history of the whole folder, in which the agent of every conversation is an author.
    pub fn of_folder(store: &'a Store, running: &[Running]) -> Result<Self> {
        Self::with_saves(store, store.read(|db| db.everyone())?, 0, running)
    }

    /// As much of the folder's history as has every change to these paths. It has only some of the changes to others.
    pub fn of_paths(store: &'a Store, paths: &PathSet, running: &[Running]) -> Result<Self> {
        let part = touching(store, paths)?;
        Self::load_points(store, store.read(|db| db.everyone())?, 0..=i64::MAX, running, Some(part), |_| true)
    }

    pub fn cancelled_by(self, control: &Control) -> Self {
        Self { control: control.clone(), ..self }
    }

    /// The intervals that had to be worked out from trees so far.
    pub fn take_fresh(&self) -> Vec<Fresh> {
        self.fresh.take()
    }

    /// Saves the fresh intervals for the next reader, if there are many. Failure is ignored, so that a store that
    /// cannot be written can still be read.
    pub fn remember(&self) {
        let fresh = self.take_fresh();
        if fresh.len() >= WORTH_A_WRITE {
            let _ = self.store.stage("history.remember", |db| fresh.iter().try_for_each(|interval| interval.save(db)));
        }
    }

    /// If an activity was never closed and no longer runs, authors are in doubt until the family's next turn.
    fn end_open_spans(&mut self) -> Result<()> {
        let is_live_job = |Activity { session, label, doubt, .. }: &Activity| {
            *doubt == Some(Doubt::Background)
                && self.running.iter().any(|work| work.is_job() && work.session == *session && work.label == *label)
        };
        for span in self.spans.iter_mut().filter(|span| span.until.is_none() && !is_live_job(&span.activity)) {
            span.until = self.store.read(|db| db.next_turn_after(&self.family, span.since))?;
            if span.until.is_some() || !is_working(&self.running, &span.activity.session) {
                let doubt = span.activity.doubt.filter(|&doubt| doubt != Doubt::Passive);
                span.activity.doubt = doubt.or(Some(Doubt::NoCapture));
            }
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

    /// The folders outside the workspace that a turn's commands may have changed.
    pub fn elsewhere(&self, turn: Option<&str>) -> Vec<String> {
        Span::elsewhere(self.spans.iter(), &self.family, turn)
    }

    /// The `seq`s of the points that start the intervals of a change's episode.
    pub fn episode_of(&self, version: &FileVersion) -> Range<i64> {
        let (earlier, later) = self.points.split_at(self.points.partition_point(|point| point.seq <= version.seq));
        let start = |point: &Point| point.place.kind.starts_an_episode().then_some(point.seq);
        earlier.iter().rev().find_map(start).unwrap_or(0)..later.iter().find_map(start).unwrap_or(i64::MAX)
    }

    /// If a restore made the change, the `seq` of the point that it went to.
    pub fn target_of(&self, version: &FileVersion) -> Result<Option<i64>> {
        let Some(restore) = self.restores.get(&version.from).filter(|_| version.restored) else { return Ok(None) };
        Ok(self.store.read(|db| db.find_point(restore.target.as_deref()))?.map(|point| point.seq))
    }

    /// Two attempts may leave the same file, so that going from one to the other does not write it. Its lines are then the
    /// other attempt's all the same, so this adds a version for each such return.
    pub fn add_silent_returns(&self, changes: &mut Changes, until: Option<i64>) -> Result<()> {
        let changes_attempt = |restore: &&Restore| restore.source.is_some() || restore.kind == PlanKind::Redo;
        for rescue in self.points.iter().filter(|point| until.is_none_or(|until| point.seq < until)) {
            let Some(restore) = self.restores.get(&rescue.id).filter(changes_attempt) else { continue };
            let Some(target) = self.store.read(|db| db.find_point(restore.target.as_deref()))? else { continue };
            for versions in changes.0.values_mut() {
                let [then, now] = [&target, rescue].map(|point| versions.partition_point(|it| it.seq < point.seq));
                let is_written = versions.get(now).is_some_and(|next| next.seq == rescue.seq && next.restored);
                if then < now && !is_written && versions[then].before == versions[now - 1].after {
                    let (last, from, seq) = (versions[now - 1].clone(), rescue.id.clone(), rescue.seq);
                    let (before, author) = (last.after.clone(), Author::Restore);
                    if before.content().is_some() {
                        versions.insert(now, FileVersion { before, author, from, seq, restored: true, ..last });
                    }
                }
            }
        }
        Ok(())
    }

    pub fn during(&self, version: &FileVersion) -> During {
        let start = self
            .points
            .binary_search_by_key(&version.seq, |point| point.seq)
            .ok()
            .map(|index| &self.points[index].place);
        let during = start.filter(|place| matches!(place.kind, PointKind::Turn | PointKind::Step));
        let turn = version.author.agent().map_or(during.and_then(|place| place.turn.as_deref()), |(_, turn)| turn);
        let step = during
            .filter(|place| place.turn.as_deref() == turn && place.phase != Some(StepPhase::After))
            .and_then(|place| place.step);
        let session = version.author.agent().map(|(session, _)| session).or(during.map(|place| place.session.as_str()));
        During { session: session.map(Into::into), turn: turn.map(Into::into), step }
    }

    /// The changes from one point to another or, with no `until`, to the `live` tree. With neither, the changes after
    /// the latest point are only those that were declared or journalled.
    pub fn changes(&self, from: i64, until: Option<i64>, live: Option<Hash>) -> Result<Changes> {
        let first = self.points.partition_point(|point| point.seq < from);
        let last = self.points.partition_point(|point| until.is_none_or(|until| point.seq <= until));
        let (mut changes, mut unheld) = (Changes::default(), Unheld::default());
        let Some((mut start, later)) = self.points.get(first..last).and_then(<[Point]>::split_first) else {
            return Ok(changes);
        };
        let mut stashes = Stashes::between(start, later.last().unwrap_or(start));
        let mut intervals = Intervals::between(self.store, &self.points[first..last])?;
        let mut ends = later.iter().map(Some).chain(until.is_none().then_some(None)).peekable();
        while let Some(end) = ends.next() {
            self.control.check()?;
            if self.only.as_ref().is_some_and(|starts| !starts.contains(&start.seq)) {
                start = end.unwrap_or(start);
                continue;
            }
            let end_tree = end.map(|point| point.tree).or(live);
            let differences = match end {
                Some(end) => intervals.differences(start, end),
                None => self.store.differences(start.tree, live.unwrap_or(start.tree)),
            };
            let differences = match differences {
                // A damaged point on the way is passed over like a removed one.
                Err(Error::StoreDamaged { .. }) if ends.peek().is_some() => continue,
                differences => differences?,
            };
            let (mut whoever_ran, job) = self.author_between(start.seq, self.seq_of(end), false);
            let (of_output, _) = self.author_between(start.seq, self.seq_of(end), true);
            let has_own_job = self.open_between(start.seq, self.seq_of(end)).any(|Span { activity, .. }| {
                activity.doubt == Some(Doubt::Background) && self.family.has(&activity.session)
            });
            if stashes.follow(start, end, &whoever_ran) {
                whoever_ran = Author::Outside { session: None };
            }
            self.add_interval(
                &Interval { start, end, end_tree, differences: &differences, whoever_ran, job, of_output, has_own_job },
                &mut changes,
                &mut unheld,
            )?;
            start = end.unwrap_or(start);
        }
        self.fresh.borrow_mut().extend(intervals.fresh);
        Ok(changes)
    }

    /// Adds the changes of one interval.
    fn add_interval(&self, interval: &Interval, changes: &mut Changes, unheld: &mut Unheld) -> Result<()> {
        let mut reported = self.reported_in(interval)?;
        let ends = self.states_at_both_ends(interval, reported.keys())?;
        if ends.is_empty() {
            return Ok(());
        }
        let end_seq = self.seq_of(interval.end);
        let ignored = interval.differences.iter().filter(|found| found.git_ignored).map(|found| &found.path);
        let output: HashSet<_> = ignored.filter(|path| !is_named_like_settings(path)).collect();
        let end_at = interval.end.map_or_else(now_ms, |point| point.at);

        for (path, (at_start, at_end)) in ends {
            let whoever_ran = if output.contains(&path) { &interval.of_output } else { &interval.whoever_ran };
            let was_watched =
                at_start.is_some() && (self.unseen.is_empty() || !self.unseen.contains(&(end_seq, path.clone())));
            let reports = reported.remove(&path).unwrap_or_default();
            if at_start.is_none() && at_end.is_none() && reports.is_empty() {
                unheld.changed(&path, whoever_ran);
                continue;
            }
            let (last_seen, builder) = at_start.is_none().then(|| unheld.end(&path)).flatten().unzip();
            // The author of whatever happens next without being reported.
            let mut suspect = match builder.flatten().filter(|_| output.contains(&path)) {
                Some(builder) => builder,
                None if was_watched => whoever_ran.clone(),
                None => Author::Unknown { doubt: Doubt::Unseen },
            };
            let mut trail = Trail { interval, current: at_start.or(last_seen), versions: vec![] };
            for report in reports {
                // Somebody else may have changed the path before the tool or the restore got to it.
                trail.reach(report.before.as_ref(), &suspect, None, report.at);
                trail.reach(report.after.as_ref(), &report.author, Some(&report), report.at);
                // If nobody saw what the tool or the restore wrote, the next state that is seen counts as its work.
                suspect = if report.after.is_some() { whoever_ran.clone() } else { report.author };
            }
            trail.reach(at_end.as_ref(), &suspect, None, end_at);

            if let (None, Some(state)) = (at_end, trail.current) {
                unheld.begin(path.clone(), state, &suspect, changes.of(&path).last().map(|version| &version.author));
            }
            if !trail.versions.is_empty() {
                changes.0.entry(path).or_default().extend(trail.versions);
            }
        }
        Ok(())
    }

    /// The first and last state of each path that differs or was reported. A state is missing where it is unknown.
    fn states_at_both_ends<'p>(
        &self,
        interval: &Interval,
        reported: impl Iterator<Item = &'p TreePath>,
    ) -> Result<HashMap<TreePath, BothEnds>> {
        let differing = interval
            .differences
            .iter()
            .map(|found| (found.path.clone(), (found.before.state().ok(), found.after.state().ok())));
        let mut ends: HashMap<_, _> = differing.collect();
        for path in reported {
            if !ends.contains_key(path) {
                let unchanged = self.store.state(interval.start.tree, path)?.ok();
                ends.insert(path.clone(), (unchanged.clone(), interval.end_tree.and(unchanged)));
            }
        }
        Ok(ends)
    }

    /// The workspace now comes after every point.
    fn seq_of(&self, end: Option<&Point>) -> i64 {
        end.map_or(self.latest_seq + 1, |point| point.seq)
    }

    /// What ran all the way from one point to the next.
    fn open_between(&self, start: i64, end: i64) -> impl Iterator<Item = &Span> {
        let begun = self.spans.partition_point(|span| span.since <= start);
        let first_still_open = self.open_until[..begun].partition_point(|&until| until < end);
        self.spans[first_still_open..begun].iter().filter(move |span| span.until.is_none_or(|until| until >= end))
    }

    /// The author of unreported changes.
    fn author_between(&self, start: i64, end: i64, is_output: bool) -> (Author, Option<String>) {
        let saves = self.saves.partition_point(|&seq| seq < end) - self.saves.partition_point(|&seq| seq <= start);
        let has_removed_points = end != start + 1 + saves as i64;
        Author::while_open(self.open_between(start, end), &self.family, has_removed_points, is_output)
    }

    /// A restore holds the lock from its rescue to its last write, so its writes come first.
    fn reported_in(&self, interval: &Interval) -> Result<HashMap<TreePath, Vec<Reported>>> {
        let mut reported = Vec::new();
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
                    reported.push((
                        write.path,
                        Reported { before: Some(write.before), after, author, by, at, restored: true },
                    ));
                }
            }
        }
        for edit in self.edits.get(&interval.start.seq).into_iter().flatten() {
            let Edit { path, before, after, session: by, at, .. } = edit.clone();
            let author = Author::of_edit(edit, &self.family, interval.end.is_none() && is_working(&self.running, &by));
            reported.push((path, Reported { before, after, author, by, at, restored: false }));
        }
        Ok(reported.into_iter().into_group_map())
    }
}
