//! Which changes are the two halves of a move, and where a file has gone since a change.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;

use crate::history::changes::Changes;
use crate::history::compare::renames;
use crate::model::author::FileVersion;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::model::state::State;
use crate::store::Store;

/// Files that end in the same names are paired first, by at most this many names.
const NAMES_COMPARED: usize = 4;

/// A path, and the place of one change in its list.
pub type Half<'a> = (&'a TreePath, usize);

/// An interval, and whether its restore is over. A restore's writes come first, and pair only with each other.
type Moment = (i64, bool);

fn moment_of(version: &FileVersion) -> Moment {
    (version.seq, !version.restored)
}

fn turn_of(version: &FileVersion) -> Option<&str> {
    version.author.agent()?.1
}

fn leaves(version: &FileVersion) -> bool {
    version.before.is_blob() && !version.after.is_blob()
}

fn arrives(version: &FileVersion) -> bool {
    !version.before.is_blob() && version.after.is_blob()
}

/// `path` after `folder`, which covers it, has become `renamed`.
fn carried(path: &TreePath, folder: &TreePath, renamed: &TreePath) -> TreePath {
    path.steps()[folder.steps().len()..].iter().fold(renamed.clone(), |path, name| path.join(name))
}

#[derive(Default)]
struct Pairs<'a> {
    onward: HashMap<Half<'a>, Half<'a>>,
    back: HashMap<Half<'a>, Half<'a>>,
    folders: HashMap<TreePath, TreePath>,
}

impl<'a> Pairs<'a> {
    fn add(&mut self, old: Half<'a>, new: Half<'a>) {
        if old.0 != new.0 && !self.has(old, new) {
            self.onward.insert(old, new);
            self.back.insert(new, old);
        }
    }

    fn has(&self, old: Half<'a>, new: Half<'a>) -> bool {
        self.onward.contains_key(&old) || self.back.contains_key(&new)
    }
}

/// Pairs the deletes and creates of a moment, when somebody asks.
pub struct Moves<'a> {
    store: &'a Store,
    control: &'a Control,
    changes: &'a Changes,
    /// The changes that fill or empty a path.
    by_moment: HashMap<Moment, Vec<Half<'a>>>,
    by_turn: HashMap<&'a str, Vec<Half<'a>>>,
    /// The moves that scans saw by their inodes.
    seen: HashMap<Moment, Vec<(Half<'a>, Half<'a>)>>,
    of_moments: RefCell<HashMap<Moment, Rc<Pairs<'a>>>>,
    of_turns: RefCell<HashMap<&'a str, Rc<Pairs<'a>>>>,
}

impl<'a> Moves<'a> {
    pub fn new(store: &'a Store, changes: &'a Changes, control: &'a Control) -> Result<Self> {
        let all = changes.0.iter().flat_map(|(path, versions)| {
            versions.iter().enumerate().map(move |(index, version)| (version, (path, index)))
        });
        let since = all.clone().map(|(version, _)| version.seq).min().unwrap_or(i64::MAX);
        let halves = all.filter(|(version, _)| {
            leaves(version) || arrives(version) || version.before.is_directory() != version.after.is_directory()
        });
        let half_at = |path: &TreePath, moment| {
            let (path, versions) = changes.0.get_key_value(path)?;
            Some((path, versions.iter().position(|version| moment_of(version) == moment)?))
        };
        let seen = store.read(|db| db.moves_since(since))?.into_iter().filter_map(|found| {
            let moment = (found.since, true);
            Some((moment, (half_at(&found.source?, moment)?, half_at(&found.path, moment)?)))
        });
        Ok(Self {
            store,
            control,
            changes,
            by_moment: halves.clone().map(|(version, half)| (moment_of(version), half)).into_group_map(),
            by_turn: halves.filter_map(|(version, half)| Some((turn_of(version)?, half))).into_group_map(),
            seen: seen.into_group_map(),
            of_moments: RefCell::default(),
            of_turns: RefCell::default(),
        })
    }

    pub fn version(&self, (path, index): Half) -> &'a FileVersion {
        &self.changes.of(path)[index]
    }

    /// The change by which the file arrived elsewhere, if this one moved it away.
    pub fn destination(&self, half: Half<'a>) -> Result<Option<Half<'a>>> {
        self.other_half(half, leaves(self.version(half)), |pairs| pairs.onward.get(&half).copied())
    }

    /// The change by which the file left its last path, if this one moved it here.
    pub fn source(&self, half: Half<'a>) -> Result<Option<Half<'a>>> {
        self.other_half(half, arrives(self.version(half)), |pairs| pairs.back.get(&half).copied())
    }

    /// The changes by which the file left its earlier paths before this change, the latest first.
    pub fn departures_before(&self, (mut path, mut index): Half<'a>) -> Result<Vec<Half<'a>>> {
        let mut departures = Vec::new();
        while let Some(earlier) = index.checked_sub(1) {
            match self.source((path, earlier))?.filter(|source| !departures.contains(source)) {
                Some(source) => {
                    departures.push(source);
                    (path, index) = source;
                }
                None if arrives(self.version((path, earlier))) => break,
                None => index = earlier,
            }
        }
        Ok(departures)
    }

    /// Where a change of some piece of work belongs at the point `until`: with its file or, if there is none, in its
    /// folder. The work's own moves are not followed, nor are those that take them back.
    pub fn place(&self, start: Half<'a>, until: i64, is_own: impl Fn(&FileVersion) -> bool) -> Result<TreePath> {
        let is_emptied_by_it = |path: &TreePath| {
            self.changes.of(path).iter().rfind(|&version| is_own(version)).is_some_and(|last| last.after.is_absent())
        };
        let (mut half, mut visited) = (start, HashSet::new());
        let mut gone = (!self.version(start).after.is_blob()).then_some(start);
        while let Some(version) = self.changes.of(half.0).get(half.1 + 1).filter(|version| version.seq < until) {
            half.1 += 1;
            if let Some(departure) = gone {
                if version.after.is_blob() && self.are_alike(&self.version(departure).before, &version.after)? {
                    gone = None;
                }
            } else if !is_own(version)
                && let Some(arrival) = self.destination(half)?
                && !self.is_written_again(half)?
                && visited.insert(arrival)
            {
                if is_emptied_by_it(arrival.0) {
                    return self.with_folders(start.0, moment_of(version), until, &is_own, &is_emptied_by_it);
                }
                half = arrival;
            } else if !version.after.is_blob() {
                gone = Some(half);
            }
        }
        match gone {
            Some(last) => self.with_folders(last.0, moment_of(self.version(last)), until, &is_own, &is_emptied_by_it),
            None => Ok(half.0.clone()),
        }
    }

    /// The path after the moves of its folders from this moment on.
    fn with_folders(
        &self,
        path: &TreePath,
        since: Moment,
        until: i64,
        is_own: &dyn Fn(&FileVersion) -> bool,
        is_barred: &dyn Fn(&TreePath) -> bool,
    ) -> Result<TreePath> {
        let (mut path, mut latest) = (path.clone(), None);
        'moved: loop {
            let folders = [path.clone()].into_iter().chain(path.ancestors()).collect_vec();
            let changes = folders.iter().flat_map(|folder| self.changes.of(folder).iter().map(move |it| (folder, it)));
            let removals = changes.filter(|(_, version)| {
                let is_later = moment_of(version) >= since && Some(moment_of(version)) > latest;
                is_later && version.seq < until && version.before.is_directory() && !is_own(version)
            });
            for (folder, removal) in removals.sorted_by_key(|(_, version)| moment_of(version)) {
                if let Some(renamed) = self.of_moment(moment_of(removal))?.folders.get(folder)
                    && !is_barred(renamed)
                {
                    (path, latest) = (carried(&path, folder, renamed), Some(moment_of(removal)));
                    continue 'moved;
                }
            }
            return Ok(path);
        }
    }

    /// Whether what left was only a backup, since the same file was then written at its path again.
    fn is_written_again(&self, (path, index): Half<'a>) -> Result<bool> {
        let Some(next) = self.changes.of(path).get(index + 1).filter(|next| !next.restored) else { return Ok(false) };
        Ok(self.source((path, index + 1))?.is_none()
            && self.are_alike(&self.version((path, index)).before, &next.after)?)
    }

    fn are_alike(&self, one: &State, other: &State) -> Result<bool> {
        let halves = [(one, &State::Absent), (&State::Absent, other)];
        Ok(one == other || !renames(self.store, &halves, self.control)?.is_empty())
    }

    fn other_half(
        &self,
        half: Half<'a>,
        is_whole_file: bool,
        find: impl Fn(&Pairs<'a>) -> Option<Half<'a>>,
    ) -> Result<Option<Half<'a>>> {
        let version = self.version(half);
        if !is_whole_file && !self.seen.contains_key(&moment_of(version)) {
            return Ok(None);
        }
        match (find(&*self.of_moment(moment_of(version))?), turn_of(version)) {
            (None, Some(turn)) if is_whole_file => Ok(find(&*self.of_turn(turn)?)),
            (found, _) => Ok(found),
        }
    }

    fn of_moment(&self, moment: Moment) -> Result<Rc<Pairs<'a>>> {
        if let Some(known) = self.of_moments.borrow().get(&moment) {
            return Ok(known.clone());
        }
        // The search for a file's earlier paths must end, even if it leads back to this moment.
        self.of_moments.borrow_mut().insert(moment, Rc::default());
        let (halves, mut pairs) = (self.by_moment.get(&moment).map_or(&[][..], Vec::as_slice), Pairs::default());
        for &(old, new) in self.seen.get(&moment).into_iter().flatten() {
            let FileVersion { before, after, .. } = self.version(old);
            // Editors, and `sed -i.bak`, move a file aside in order to write it anew.
            let is_backup =
                after.is_blob() && (new.0.bytes().starts_with(old.0.bytes()) || self.are_alike(before, after)?);
            if before.is_blob() && self.version(new).after.is_blob() && !is_backup {
                pairs.add(old, new);
            }
        }
        self.pair_by_content(halves, &mut pairs)?;

        let departures = halves.iter().copied().filter(|&half| leaves(self.version(half))).collect_vec();
        let arrivals = halves.iter().copied().filter(|&half| arrives(self.version(half)));
        let arrivals: HashMap<_, _> = arrivals.map(|half| (half.0, half)).collect();
        // A restore may take a file back to an earlier path, and to a version that is not like the latest.
        for &old in departures.iter().filter(|&&old| self.version(old).restored && !arrivals.is_empty()) {
            let earlier = self.departures_before(old)?;
            earlier.iter().find_map(|(path, _)| arrivals.get(path)).inspect(|&&new| pairs.add(old, new));
        }
        pairs.folders = self.moved_folders(halves, &departures, &pairs);
        // A file that is empty, or was rewritten, goes with its folder.
        for &old in &departures {
            let in_moved =
                old.0.ancestors().find_map(|folder| Some(carried(old.0, &folder, pairs.folders.get(&folder)?)));
            in_moved.and_then(|path| arrivals.get(&path).copied()).inspect(|&new| pairs.add(old, new));
        }
        let pairs = Rc::new(pairs);
        self.of_moments.borrow_mut().insert(moment, pairs.clone());
        Ok(pairs)
    }

    /// An agent also moves a file by writing the new one in one step, and deleting the old one in another.
    fn of_turn(&self, turn: &'a str) -> Result<Rc<Pairs<'a>>> {
        if let Some(known) = self.of_turns.borrow().get(turn) {
            return Ok(known.clone());
        }
        let (halves, mut unpaired) = (&self.by_turn[turn], Vec::new());
        let counts = halves.iter().counts_by(|half| half.0);
        for &half in halves.iter().filter(|half| counts[half.0] == 1) {
            if !self.of_moment(moment_of(self.version(half)))?.has(half, half) {
                unpaired.push(half);
            }
        }
        let mut pairs = Pairs::default();
        self.pair_by_content(&unpaired, &mut pairs)?;
        let pairs = Rc::new(pairs);
        self.of_turns.borrow_mut().insert(turn, pairs.clone());
        Ok(pairs)
    }

    /// Names come first, so that equal files in a moved folder keep apart, and many edited ones are cheap to match.
    fn pair_by_content(&self, halves: &[Half<'a>], pairs: &mut Pairs<'a>) -> Result<()> {
        for names in (0..=NAMES_COMPARED).rev() {
            let unpaired = halves.iter().copied().filter(|&half| !pairs.has(half, half));
            let groups = unpaired.into_group_map_by(|half| half.0.steps().into_iter().rev().take(names).collect_vec());
            for group in groups.into_values().filter(|group| group.len() > 1) {
                let sides = group.iter().map(|&half| self.version(half)).map(|it| (&it.before, &it.after));
                for (old, new) in renames(self.store, &sides.collect_vec(), self.control)? {
                    pairs.add(group[old], group[new]);
                }
            }
        }
        Ok(())
    }

    /// A folder has moved if it is gone, and most of its files went to one folder under their names.
    fn moved_folders(&self, halves: &[Half], departures: &[Half], pairs: &Pairs) -> HashMap<TreePath, TreePath> {
        let removed = halves.iter().filter(|&&half| self.version(half).before.is_directory());
        let removed: HashSet<_> = removed.map(|half| half.0).collect();
        let has_content = |half: &&Half| !matches!(self.version(**half).before, State::File { size: 0, .. });
        let files_in = departures.iter().filter(has_content).flat_map(|half| half.0.ancestors()).counts();
        let mut votes = HashMap::<_, usize>::new();
        for (old, new) in &pairs.onward {
            let (mut old, mut new) = (old.0.clone(), new.0.clone());
            while old.name() == new.name() && !old.is_root() {
                (old, new) = (old.parent(), new.parent());
                *votes.entry((old.clone(), new.clone())).or_default() += 1;
            }
        }
        let has_majority = |folder: &TreePath, count: usize| 2 * count > files_in.get(folder).copied().unwrap_or(0);
        let moved = votes.into_iter().filter(|((old, _), count)| removed.contains(old) && has_majority(old, *count));
        moved.sorted_by(|one, other| (one.1, &one.0).cmp(&(other.1, &other.0))).map(|(folders, _)| folders).collect()
    }
}
