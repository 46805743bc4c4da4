//! Finds the work of the user's that a turn deleted or undid, and that Git does not have.

use std::cell::OnceCell;
use std::collections::HashSet;

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::history::by_products::is_named_like_a_by_product;
use crate::history::changes::{Changes, History};
use crate::history::compare::renames;
use crate::history::lines::{MAX_TEXT_BYTES, text_of};
use crate::model::author::{Author, Doubt, FileVersion};
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::model::state::State;
use crate::store::Store;

/// This many of the lost lines are enough to know the work again.
const TELLING_LINES: usize = 8;
/// A larger file is not read to ask Git about it.
const MAX_COMPARED_BYTES: u64 = 8 * MAX_TEXT_BYTES;

/// What the repository around a path can give back.
pub trait Git {
    fn is_around(&self, path: &TreePath) -> bool;
    /// Whether the index, one of these commits or stashes, or a commit that HEAD has been at has these bytes.
    fn has(&self, path: &TreePath, bytes: &[u8], commits: &[&str]) -> bool;
    fn committed(&self, path: &TreePath, commit: &str) -> Option<Vec<u8>>;
}

#[derive(Serialize, Deserialize)]
pub struct Loss {
    path: BString,
    /// The content that held the work.
    had: Hash,
    /// The content that the turn left, if it left a file.
    left: Option<Hash>,
    /// Hashes of the longest lost lines. A binary has none, and nor has an edit that only removed lines.
    lines: Vec<u64>,
}

impl Loss {
    pub fn path(&self) -> TreePath {
        TreePath::new(self.path.clone())
    }

    /// Whether a file with this content has the work again.
    pub fn is_back_in(&self, bytes: &[u8]) -> bool {
        let content = Hash::of(bytes);
        if self.lines.is_empty() {
            return content == self.had || self.left.is_some_and(|left| left != content);
        }
        lines_of(bytes).iter().any(|line| self.lines.contains(&Hash::of(line).prefix()))
    }

    pub fn is_back_as(&self, store: &Store, state: &State) -> Result<bool> {
        let Some(content) = state.content() else { return Ok(false) };
        Ok(content == self.had || text_of(store, state)?.is_some_and(|text| self.is_back_in(&text)))
    }
}

/// Indentation and line endings are no work to lose.
fn lines_of(text: &[u8]) -> HashSet<Vec<u8>> {
    text.lines().map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).map(Vec::from).collect()
}

pub struct Losses<'a> {
    store: &'a Store,
    git: &'a dyn Git,
    control: &'a Control,
    /// Every change that the workspace has seen. It is read only once a turn has taken something that Git lacks.
    all_changes: OnceCell<Changes>,
}

/// One path, and what is known of the turn that changed it.
struct Subject<'a> {
    path: &'a TreePath,
    versions: &'a [FileVersion],
    is_ignored: bool,
    /// The turn's commits, the one that it began at first, and the stashes that it left.
    commits: &'a [&'a str],
}

impl<'a> Losses<'a> {
    pub fn new(store: &'a Store, git: &'a dyn Git, control: &'a Control) -> Self {
        Self { store, git, control, all_changes: OnceCell::new() }
    }

    /// `changes` are those between the first and the last of the turn's `points`.
    pub fn of_turn(&self, points: &[&Point], changes: &Changes) -> Result<Vec<Loss>> {
        let (first, last) = (points[0], points[points.len() - 1]);
        let heads = points.iter().filter_map(|point| point.head.commit.as_deref());
        let commits = heads.chain(last.stashes.iter().map(String::as_str)).unique().collect_vec();
        let mut losses = Vec::new();
        for (path, versions) in &changes.0 {
            self.control.check()?;
            let may_take = |version: &&FileVersion| {
                let is_command = matches!(version.author, Author::Command { .. });
                version.author.agent().is_some_and(|(_, turn)| turn == first.place.turn.as_deref())
                    && matches!(version.before, State::File { size: 1.., .. })
                    && version.before.content() != version.after.content()
                    && (is_command || version.after.is_absent())
            };
            for version in versions.iter().filter(may_take) {
                let is_ignored = self.store.entry(first.tree, path)?.git_ignored;
                if let Some(loss) =
                    self.taken_by(version, &Subject { path, versions, is_ignored, commits: &commits })?
                {
                    losses.push(loss);
                    break;
                }
            }
        }
        self.without_moved(losses, changes)
    }

    fn taken_by(&self, version: &FileVersion, subject: &Subject) -> Result<Option<Loss>> {
        let &Subject { path, versions, is_ignored, commits } = subject;
        let (FileVersion { before, after, .. }, end) = (version, &versions[versions.len() - 1]);
        let is_by_product = is_named_like_a_by_product(path) && (is_ignored || !self.git.is_around(path));
        let is_built_again =
            is_ignored && after.is_absent() && !end.after.is_absent() && matches!(end.author, Author::Command { .. });
        let Some(had) = before.content().filter(|&had| Some(had) != end.after.content()) else { return Ok(None) };
        let is_emptied = !matches!(after, State::File { size: 1.., .. });
        // An edit makes new content. Only going back to content that Git has can be an undoing.
        if is_by_product
            || is_built_again
            || !(is_emptied || self.git_has(subject, after)?)
            || self.git_has(subject, before)?
        {
            return Ok(None);
        }

        let committed = commits.first().and_then(|commit| self.git.committed(path, commit));
        let uncommitted = &self.lines(before)? - &lines_of(committed.as_deref().unwrap_or_default());
        let Some(theirs) = self.users_part(version, subject, &uncommitted)? else { return Ok(None) };
        let is_reset = committed.is_some_and(|bytes| {
            [Hash::of(&bytes), Hash::of(&bytes.replace("\n", "\r\n"))].map(Some).contains(&after.content())
        });
        // Git also has what a command edited and then committed, and that keeps the user's lines.
        let is_replaced = is_ignored || (!theirs.is_empty() && theirs.is_disjoint(&self.lines(after)?));
        let lost = &theirs - &self.lines(&end.after)?;
        if !(is_emptied || is_reset || is_replaced) || (lost.is_empty() && !theirs.is_empty()) {
            return Ok(None);
        }
        let longest = lost.iter().sorted_by_key(|line| (usize::MAX - line.len(), *line)).take(TELLING_LINES);
        let lines = longest.map(|line| Hash::of(line).prefix()).collect();
        Ok(Some(Loss { path: path.bytes().into(), had, left: end.after.content(), lines }))
    }

    /// Which of these lines the user wrote. `None` if nothing in the file before `version` was the user's.
    fn users_part(
        &self,
        version: &FileVersion,
        subject: &Subject,
        lines: &HashSet<Vec<u8>>,
    ) -> Result<Option<HashSet<Vec<u8>>>> {
        let all = self.all_changes()?.of(subject.path);
        let earlier = &all[..all.partition_point(|other| other.seq <= version.seq)];
        let at_first = earlier.first().map_or(&version.before, |first| &first.before);
        let saves = earlier.iter().filter(|other| {
            matches!(other.author, Author::Outside { .. } | Author::Unknown { doubt: Doubt::Passive | Doubt::Approval })
        });
        let (mut theirs, mut is_as_saved) = (HashSet::new(), false);
        for (from, to) in saves.map(|save| (&save.before, &save.after)).chain([(&State::Absent, at_first)]) {
            let written = &(&self.lines(to)? - &self.lines(from)?) & lines;
            let is_this = to.content() == version.before.content();
            if (is_this || !written.is_empty()) && !self.git_has(subject, to)? {
                theirs.extend(written);
                is_as_saved |= is_this;
            }
        }
        Ok((is_as_saved || !theirs.is_empty()).then_some(theirs))
    }

    /// All conversations count as one here, since no agent's file is the user's.
    fn all_changes(&self) -> Result<&Changes> {
        if let Some(changes) = self.all_changes.get() {
            return Ok(changes);
        }
        let everyone = self.store.read(|db| db.sessions_in_view("", None, true))?;
        let history = History::load(self.store, everyone, 0, &[])?.cancelled_by(self.control);
        let changes = history.changes(0, None, None)?;
        history.remember();
        Ok(self.all_changes.get_or_init(|| changes))
    }

    fn without_moved(&self, mut losses: Vec<Loss>, changes: &Changes) -> Result<Vec<Loss>> {
        if losses.is_empty() {
            return Ok(losses);
        }
        let sides = changes.0.values().map(|all| (&all[0].before, &all[all.len() - 1].after)).collect_vec();
        let moved = renames(self.store, &sides, self.control)?.into_iter().map(|(deleted, _)| sides[deleted].0);
        let elsewhere: HashSet<_> = moved.chain(sides.iter().map(|&(_, end)| end)).filter_map(State::content).collect();
        losses.retain(|loss| !elsewhere.contains(&loss.had));
        Ok(losses)
    }

    fn git_has(&self, Subject { path, commits, .. }: &Subject, state: &State) -> Result<bool> {
        Ok(match *state {
            State::File { content, size: ..=MAX_COMPARED_BYTES, .. } if self.git.is_around(path) => {
                self.git.has(path, &self.store.bytes(content)?, commits)
            }
            _ => false,
        })
    }

    fn lines(&self, state: &State) -> Result<HashSet<Vec<u8>>> {
        Ok(lines_of(&text_of(self.store, state)?.unwrap_or_default()))
    }
}
