//! Finds the change that wrote each line of a file.
//!
//! The search goes back in time, and hands each line on to the version that had it before. So it holds each line's
//! number once and two texts at a time, however many versions there are, and it ends when every line has its writer.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::history::changes::{Changes, During, History};
use crate::history::layout::Syntax;
use crate::history::line_match::{Matching, Removed};
use crate::history::lines::{split_lines, text_of};
use crate::history::moves::{Half, Moves};
use crate::history::trace::{lineage, start_of};
use crate::model::author::{Author, FileVersion};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::State;
use crate::store::Store;

/// A line that was joined from several is the work of the newest, among this many.
const MAX_JOINED_LINES: usize = 16;
/// How many of a turn's changes are searched for the source of a moved line, and how large their files may be in all.
const MAX_DONORS: usize = 100;
const MAX_DONOR_BYTES: u64 = 16 << 20;
/// Lines that still come back to a change after this many rounds go in a circle, among files that were copied to and fro.
const MAX_VISITS: usize = 2 * MAX_DONORS;

#[derive(Serialize, TS)]
pub struct Blame {
    /// Where the file is, which is another path than was asked for if it has moved.
    pub path: TreePath,
    pub state: State,
    /// Oldest first.
    pub origins: Vec<LineOrigin>,
    /// For each line, an index into `origins`, or none if the line is older than the history.
    pub lines: Vec<Option<usize>>,
    /// Two versions were too costly to compare, so the later one counts as having written all that differs.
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
    #[serde(flatten)]
    pub during: During,
    /// The file that the change started from, unless it made a new one.
    pub before: Option<EarlierFile>,
}

#[derive(Serialize, TS)]
pub struct EarlierFile {
    pub path: TreePath,
    /// The first line of each of the origin's runs, and the line of this file in whose place it came. Both count from 0.
    pub places: Vec<(usize, usize)>,
}

/// A path as it was after this many of its changes, and so before the change with this index.
type Version<'a> = Half<'a>;

/// A line whose writer is not known yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sought {
    /// Its number in the blamed text, and in the version that it has been followed to.
    line: usize,
    here: usize,
    /// The start of the episode in which it was last followed to a later change. Twice could be a circle.
    went_forward_in: Option<i64>,
}

#[derive(Clone, Copy)]
struct Writer<'a> {
    change: Half<'a>,
    /// The line of the earlier text in whose place it wrote.
    place: usize,
    /// The line is blank or a lone bracket.
    is_filler: bool,
}

struct Search<'a> {
    store: &'a Store,
    history: &'a History<'a>,
    changes: &'a Changes,
    moves: &'a Moves<'a>,
    control: &'a Control,
    /// The lines that wait at each version, in the order of time.
    waiting: BTreeMap<(i64, Version<'a>), Vec<Sought>>,
    writers: Vec<Option<Writer<'a>>>,
    rewritten: bool,
    /// The text that was read last. One change's earlier side is the next one's later side.
    text: Option<(Option<Hash>, Rc<Vec<u8>>)>,
    /// Every change to a file that was there already, with its `seq`, in order.
    edits: Vec<(i64, Half<'a>)>,
    /// What the changes of one episode removed, and the start of that episode.
    donors: Option<(i64, Rc<Donors<'a>>)>,
}

type Donors<'a> = Vec<(Half<'a>, Removed)>;

/// Says who wrote each line of `state`, the file at `path` after all the `changes`.
pub fn blame<'a>(
    store: &'a Store,
    (history, changes, moves): (&'a History<'a>, &'a Changes, &'a Moves<'a>),
    path: &'a TreePath,
    state: State,
    control: &'a Control,
) -> Result<Blame> {
    let text = state.content().map(|_| text_of(store, &state)).transpose()?.flatten();
    let text = text.ok_or_else(|| Error::NotText { path: path.into() })?;
    let count = split_lines(&text).count();
    let edits = changes.0.iter().flat_map(|(path, versions)| {
        let edits = versions.iter().positions(|version| version.before.content().is_some() && !version.restored);
        edits.map(move |index| (versions[index].seq, (path, index)))
    });
    let mut search = Search {
        store,
        history,
        changes,
        moves,
        control,
        waiting: BTreeMap::new(),
        writers: vec![None; count],
        rewritten: false,
        text: None,
        edits: edits.sorted().collect(),
        donors: None,
    };
    if let last @ (_, 1..) = (path, changes.of(path).len()) {
        let all = (0..count).map(|line| Sought { line, here: line, went_forward_in: None }).collect();
        search.hand_back(all, &text, last)?;
    }
    drop(text);
    let mut visits = HashMap::<_, usize>::new();
    while let Some(((_, (path, count)), mut sought)) = search.waiting.pop_last() {
        control.check()?;
        sought.retain(|sought| search.writers[sought.line].is_none());
        let (change, visit) = ((path, count - 1), visits.entry((path, count)).or_default());
        *visit += 1;
        if *visit > MAX_VISITS {
            let writer = Some(Writer { change, place: 0, is_filler: false });
            sought.iter().for_each(|sought| search.writers[sought.line] = writer);
        } else if !sought.is_empty() {
            search.undo(change, sought)?;
        }
    }
    let (origins, lines) = search.origins()?;
    Ok(Blame { path: path.clone(), state, origins, lines, rewritten: search.rewritten })
}

impl<'a> Search<'a> {
    fn state(&self, (path, count): Version) -> &'a State {
        let versions = self.changes.of(path);
        count.checked_sub(1).map_or(&versions[0].before, |last| &versions[last].after)
    }

    fn read(&mut self, version: Version) -> Result<Rc<Vec<u8>>> {
        let state = self.state(version);
        let text = match self.text.take() {
            Some((content, text)) if content == state.content() => text,
            _ => Rc::new(text_of(self.store, state)?.unwrap_or_default()),
        };
        self.text = Some((state.content(), text.clone()));
        Ok(text)
    }

    /// Lines that reach a path's first version are older than the history.
    fn wait_at(&mut self, version @ (path, count): Version<'a>, mut sought: Vec<Sought>) {
        if let Some(last) = count.checked_sub(1).filter(|_| !sought.is_empty()) {
            let waiting = self.waiting.entry((self.moves.version((path, last)).seq, version)).or_default();
            sought.append(waiting);
            *waiting = sought;
        }
    }

    /// Hands those lines of `text` that `version` has over to it, and returns the others.
    fn hand_back(&mut self, sought: Vec<Sought>, text: &[u8], version: Version<'a>) -> Result<(Vec<Sought>, Matching)> {
        let matching = Matching::between(&self.read(version)?, text, Syntax::of(version.0));
        let (mut found, mut rest, mut has_joined) = (Vec::with_capacity(sought.len()), Vec::new(), false);
        for sought in sought {
            match matching.source(sought.here) {
                Ok(lines) => {
                    has_joined |= lines.len() > 1;
                    found.extend(lines.take(MAX_JOINED_LINES).map(|here| Sought { here, ..sought }));
                }
                Err(_) => rest.push(sought),
            }
        }
        if has_joined {
            found.sort_unstable();
            found.dedup();
        }
        self.wait_at(version, found);
        Ok((rest, matching))
    }

    /// Takes lines from after a change to where they were before it, and credits it with the others.
    fn undo(&mut self, change @ (path, index): Half<'a>, mut sought: Vec<Sought>) -> Result<()> {
        if let Some(earlier) = self.returned_to(change)? {
            self.wait_at(earlier, sought);
            return Ok(());
        }
        let (text, before) = (self.read((path, index + 1))?, start_of(self.moves, change)?);
        if let Some(target) = self.target_of(change)? {
            sought = self.hand_back(sought, &text, target)?.0;
        }
        let (mut sought, matching) = self.hand_back(sought, &text, before)?;
        if self.moves.version(change).restored {
            // A restore that merges has its lines from earlier versions, each from the latest that had it.
            for (_, earlier) in lineage(self.moves, before)? {
                if !sought.iter().any(|sought| matching.has_written(sought.here)) {
                    break;
                }
                self.control.check()?;
                sought = self.hand_back(sought, &text, earlier)?.0;
            }
        } else if !sought.is_empty() && matching.may_have_received() {
            sought = self.hand_to_donors(sought, change, &matching)?;
        }
        self.rewritten |= matching.is_rewritten && !sought.is_empty();
        for Sought { line, here, .. } in sought {
            let place = matching.source(here).err().unwrap_or_default();
            self.writers[line].get_or_insert(Writer { change, place, is_filler: !matching.has_written(here) });
        }
        Ok(())
    }

    /// For a restore, the version of its path at the point that it went to.
    fn target_of(&self, change @ (path, index): Half<'a>) -> Result<Option<Version<'a>>> {
        let count_at = |seq| self.changes.of(path)[..index].partition_point(|version| version.seq < seq);
        Ok(self.history.target_of(self.moves.version(change))?.map(|seq| (path, count_at(seq))))
    }

    /// The earlier version that a change put back whole, as a rewind, a checkout or the pop of a stash does.
    fn returned_to(&self, change @ (path, index): Half<'a>) -> Result<Option<Version<'a>>> {
        let FileVersion { after, author, restored, .. } = self.moves.version(change);
        let is_equal = |version: &Version| self.state(*version).content() == after.content();
        let latest_equal = (0..=index).rev().map(|count| (path, count)).find(is_equal);
        if *restored {
            return Ok(self.target_of(change)?.filter(is_equal).or(latest_equal));
        }
        if latest_equal.is_none() || matches!(author, Author::Tool { .. }) {
            return Ok(None);
        }
        // What a restore took away was abandoned, so whoever makes it again has written it.
        let mut count = index;
        while !is_equal(&(path, count)) {
            let Some(last) = count.checked_sub(1) else { return Ok(None) };
            count = last;
            if self.moves.version((path, last)).restored {
                let Some(source) = self.returned_to((path, last))?.or(self.target_of((path, last))?) else {
                    return Ok(None);
                };
                count = source.1;
            }
        }
        Ok(Some((path, count)))
    }

    /// Hands over the lines that another change of the same episode removed, and returns the others. An agent often
    /// moves code in two steps, and may write the copy first.
    fn hand_to_donors(
        &mut self,
        mut sought: Vec<Sought>,
        change: Half<'a>,
        matching: &Matching,
    ) -> Result<Vec<Sought>> {
        let seq = self.moves.version(change).seq;
        let (episode, donors) = self.donors_around(change)?;
        for (donor, removed) in donors.iter().filter(|(donor, _)| *donor != change) {
            let (moved, mut found) = (removed.moved_to(matching), Vec::new());
            let is_forward = self.moves.version(*donor).seq >= seq;
            sought.retain(|&sought| {
                let may_go = !is_forward || sought.went_forward_in != Some(episode);
                let here = moved.get(&sought.here).filter(|_| may_go);
                let went_forward_in = if is_forward { Some(episode) } else { sought.went_forward_in };
                found.extend(here.map(|&here| Sought { here, went_forward_in, ..sought }));
                here.is_none()
            });
            self.wait_at(*donor, found);
        }
        Ok(sought)
    }

    fn donors_around(&mut self, change: Half<'a>) -> Result<(i64, Rc<Donors<'a>>)> {
        let episode = self.history.episode_of(self.moves.version(change));
        let count_before = |seq| self.edits.partition_point(|&(other, _)| other < seq);
        let edits = &self.edits[count_before(episode.start)..count_before(episode.end)];
        if edits.iter().all(|&(_, edit)| edit == change) {
            return Ok((episode.start, Rc::default()));
        }
        if let Some(known) = self.donors.clone().filter(|(start, _)| *start == episode.start) {
            return Ok(known);
        }
        let growth = |&&(_, edit): &&(i64, Half)| {
            let FileVersion { before, after, .. } = self.moves.version(edit);
            after.size().cast_signed() - before.size().cast_signed()
        };
        let (mut donors, mut budget) = (Vec::new(), MAX_DONOR_BYTES);
        for &(_, edit) in edits.iter().sorted_by_key(growth).take(MAX_DONORS) {
            self.control.check()?;
            let FileVersion { before, after, .. } = self.moves.version(edit);
            let Some(left) = budget.checked_sub(before.size()) else { continue };
            budget = left;
            // Damage to another file must not cost this one its blame.
            if let (Ok(Some(before)), Ok(Some(after))) = (text_of(self.store, before), text_of(self.store, after)) {
                donors.push((edit, Matching::between(&before, &after, Syntax::of(edit.0)).removed));
            }
        }
        Ok(self.donors.insert((episode.start, Rc::new(donors))).clone())
    }

    /// Filler that a change put among the lines of others is layout, so it goes with the line above it, or else below.
    fn settle_filler(&mut self) {
        let is_filler = |writer: &Option<Writer>| writer.is_some_and(|writer| writer.is_filler);
        let mut start = 0;
        while let Some(first) = self.writers[start..].iter().position(is_filler).map(|offset| start + offset) {
            start = first + self.writers[first..].iter().take_while(|writer| is_filler(writer)).count();
            let around = [first.checked_sub(1), Some(start)].map(|line| self.writers.get(line?).copied());
            for filler in &mut self.writers[first..start] {
                let change = |writer: &Option<Writer<'a>>| writer.map(|writer| writer.change);
                if !around.iter().flatten().any(|neighbour| change(neighbour) == change(filler)) {
                    *filler = around[0].or(around[1]).unwrap_or(*filler);
                }
            }
        }
    }

    fn origins(&mut self) -> Result<(Vec<LineOrigin>, Vec<Option<usize>>)> {
        self.settle_filler();
        let mut places = BTreeMap::<_, Vec<_>>::new();
        let runs = self
            .writers
            .iter()
            .enumerate()
            .dedup_by(|(_, one), (_, next)| one.map(|writer| writer.change) == next.map(|writer| writer.change));
        for (line, Writer { change, place, .. }) in runs.filter_map(|(line, writer)| Some((line, (*writer)?))) {
            places.entry((self.moves.version(change).seq, change)).or_default().push((line, place));
        }
        let (mut origins, mut indexes) = (Vec::new(), HashMap::new());
        for ((_, change), places) in places {
            let (version, before) = (self.moves.version(change), start_of(self.moves, change)?);
            let FileVersion { author, at, from, to, .. } = version.clone();
            let before = self.state(before).content().map(|_| EarlierFile { path: before.0.clone(), places });
            indexes.insert(change, origins.len());
            origins.push(LineOrigin { author, at, from, to, during: self.history.during(version), before });
        }
        Ok((origins, self.writers.iter().map(|writer| writer.map(|writer| indexes[&writer.change])).collect()))
    }
}
