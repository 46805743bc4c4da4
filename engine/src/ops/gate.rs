//! The one way by which stored content leaves: in a patch, an export or a prompt.

use std::collections::HashMap;

use crate::disk::exclusions::Exclusions;
use crate::history::changes::History;
use crate::history::merge::{Merged, merge};
use crate::history::three_way::Side;
use crate::model::author::{Author, Doubt, FileVersion};
use crate::model::change::FileChange;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::path::{PathSet, TreePath};
use crate::model::point::Point;
use crate::model::state::State;
use crate::ops::git_ignores::GitIgnores;
use crate::ops::maintenance::quotations::storable;
use crate::ops::workspace::{Locked, Workspace};

/// Decides which content may leave the store. It goes by today's rules, since a point may be older than a rule.
pub struct Gate<'a> {
    workspace: &'a Workspace,
    control: &'a Control,
    exclusions: Exclusions,
    git: GitIgnores<'a>,
    named: &'a [TreePath],
    /// Keeps gc away from the files that the gate has stored.
    locked: Option<Locked<'a>>,
    /// The files that were turned away as git-ignored, excluded or purged.
    pub private: PathSet,
    /// The files that were turned away since only others had changed them.
    pub by_others: PathSet,
}

impl<'a> Gate<'a> {
    pub fn new(workspace: &'a Workspace, control: &'a Control) -> Result<Self> {
        let exclusions = workspace.exclusions()?;
        Ok(Self {
            workspace,
            control,
            git: GitIgnores::new(&workspace.root, &exclusions, HashMap::new()),
            exclusions,
            named: &[],
            locked: None,
            private: PathSet::new(),
            by_others: PathSet::new(),
        })
    }

    /// Tells the gate that the user typed these paths. A git-ignored file among them passes, as with `git add --force`.
    pub fn naming(self, named: &'a [TreePath]) -> Self {
        Self { named, ..self }
    }

    /// Whether the path is excluded or purged. Not even a copy of a whole point has such a path.
    pub fn keeps_out(&self, path: &TreePath, is_directory: bool) -> bool {
        self.exclusions.of(path, is_directory).is_some()
    }

    pub fn admits(&mut self, path: &TreePath, was_git_ignored: bool) -> bool {
        let is_private = path.is_outside()
            || self.keeps_out(path, false)
            || (!self.named.contains(path) && (was_git_ignored || self.is_git_ignored(path)));
        if is_private {
            self.private.insert(path.clone());
        }
        !is_private
    }

    /// Whether a patch can express the change, and is allowed to hold it.
    pub fn passes(&mut self, file: &FileChange) -> bool {
        file.shows_in_git() && !file.path.is_outside() && self.admits(&file.path, file.git_ignored)
    }

    /// The prompt, or nothing if it gives a purged file away.
    pub fn title<'p>(&self, prompt: &'p str) -> Result<&'p str> {
        Ok(if storable(self.workspace, prompt)? == prompt { prompt } else { "" })
    }

    /// What the agent changed from the first point of a turn to its last, without what others did meanwhile.
    pub fn work_of_turn(&mut self, history: &History, first: &Point, last: &Point) -> Result<Vec<FileChange>> {
        let is_own = |version: &FileVersion| match &version.author {
            // The turn's commands ran, though no capture proves which of them wrote.
            Author::Unknown { doubt } => matches!(doubt, Doubt::NoCapture | Doubt::Overlap),
            author => author.agent().is_some_and(|(_, turn)| turn == first.place.turn.as_deref()),
        };
        let (store, mut files) = (&self.workspace.store, Vec::new());
        for (path, versions) in history.changes(first.seq, Some(last.seq), None)?.0 {
            let own: Vec<_> = versions.iter().filter(|version| is_own(version)).collect();
            let Some(latest) = own.last() else {
                let whole =
                    FileChange::new(path, versions[0].before.clone(), versions[versions.len() - 1].after.clone());
                self.by_others.extend(whole.shows_in_git().then_some(whole.path));
                continue;
            };
            let git_ignored = store.entry(first.tree, &path)?.git_ignored || store.entry(last.tree, &path)?.git_ignored;
            let file = FileChange { git_ignored, ..FileChange::new(path, self.without(&own)?, latest.after.clone()) };
            if self.passes(&file) {
                files.push(file);
            }
        }
        Ok(files)
    }

    /// The file after the last of these changes, with all of them taken back. Other people's edits in between are then
    /// on both sides of the diff. If lines collide, the result is the file before the first change.
    fn without(&mut self, changes: &[&FileVersion]) -> Result<State> {
        let mut state = changes[changes.len() - 1].after.clone();
        for FileVersion { before, after, .. } in changes.iter().rev() {
            match self.merge(after, &state, before, None)? {
                Ok(merged) => state = merged,
                Err(_) => return Ok(changes[0].before.clone()),
            }
        }
        Ok(state)
    }

    /// A merge whose result stays in the store while the gate lasts.
    pub fn merge(&mut self, base: &State, ours: &State, theirs: &State, favoured: Option<Side>) -> Result<Merged> {
        if ours != base {
            self.hold_store()?;
        }
        merge(&self.workspace.store, base, ours, theirs, favoured)
    }

    /// Stores a file for as long as the gate lasts.
    pub fn put(&mut self, bytes: &[u8], mode: u32) -> Result<State> {
        self.hold_store()?;
        self.workspace.store.put(bytes, mode)
    }

    pub fn hold_store(&mut self) -> Result<()> {
        if self.locked.is_none() {
            self.locked = Some(self.workspace.lock(self.control)?);
        }
        Ok(())
    }

    fn is_git_ignored(&mut self, path: &TreePath) -> bool {
        !path.is_root() && self.git.hides(path, false) && !self.git.tracks(path)
    }
}
