//! Says what Git will make of a restore when HEAD has moved since the target, or a work tree was added.

use bstr::ByteSlice;
use gix_index::entry::Mode;

use crate::disk::git::{Layout, enclosing_top};
use crate::disk::identity::identity_at;
use crate::disk::references::References;
use crate::disk::scan::Snapshot;
use crate::disk::work_trees::{self, WorkTree};
use crate::model::error::{Error, Result};
use crate::model::git::{GitOutlook, Head, HeadState, LooseEnd, Remedy, RemedyKind, command};
use crate::model::path::TreePath;
use crate::model::plan::PlannedFile;
use crate::model::point::Point;
use crate::model::restore::PlanKind;
use crate::model::state::State;
use crate::ops::plan::draft::{Draft, Planner};

impl Planner<'_, '_> {
    /// Returns `None` if HEAD is known not to have moved.
    pub(super) fn git_outlook(
        &self,
        now: &Snapshot,
        target: &Point,
        files: &[PlannedFile],
    ) -> Result<Option<GitOutlook<Vec<usize>>>> {
        let (from, to) = (target.head.clone(), now.head.clone());
        if !from.differs_from(&to) && to.state != HeadState::Unknown {
            return Ok(None);
        }
        let root = &self.locked.workspace.root;
        // Another repository may not have the target's commit.
        let was = self.store.read(|db| db.project_at(target.seq))?;
        let is_same_repository = to.state == HeadState::Known
            && was.is_none_or(|was| {
                was.git == identity_at(&root.join(".git"))
                    || enclosing_top(root).is_some_and(|top| top.join(".git").is_file())
            });
        let realign = References::around(root)
            .filter(|references| is_same_repository && !references.is_in_mid_operation())
            .and_then(|references| realigning_command(&from, &to, &references));
        let mut outlook = GitOutlook { from, to, realign, modified: vec![], deleted: vec![], untracked: vec![] };
        let Some(top) = enclosing_top(root) else { return Ok(Some(outlook)) };
        let (layout, prefix) = (Layout::of(top), TreePath::locate(top, root));
        let index = layout.index();

        for (position, PlannedFile { file, .. }) in files.iter().enumerate() {
            if file.path.is_outside() || self.is_in_nested_repository(now, &file.path)? {
                continue;
            }
            let name = prefix.join(file.path.bytes());
            match (index.as_ref().and_then(|index| index.entry_by_path(name.bytes().as_bstr())), &file.after) {
                (Some(_), State::Absent | State::Directory { .. }) => outlook.deleted.push(position),
                (Some(entry), after) if !self.is_staged(entry, after)? => outlook.modified.push(position),
                (None, State::File { .. } | State::Link(_)) if !file.git_ignored => outlook.untracked.push(position),
                _ => {}
            }
        }
        Ok(Some(outlook))
    }

    /// The Git work trees that were added since the target. A rewind of everything names them all, and any other plan
    /// those that it would have removed.
    pub(super) fn added_work_trees(&self, kind: PlanKind, draft: &Draft, target: &Point) -> Vec<LooseEnd> {
        let root = &self.locked.workspace.root;
        let takes_everything = kind.goes_to_a_point() && self.request.paths.is_empty();
        let describe = |WorkTree { top, new_branch: branch }| {
            let path = TreePath::locate(root, &top);
            let is_left = draft.left.iter().any(|left| left.path == path);
            let path = (takes_everything || is_left).then(|| path.to_string())?;
            let mut steps = vec![command(&["git", "worktree", "remove", "--", &path])];
            steps.extend(branch.iter().map(|branch| command(&["git", "branch", "-d", branch])));
            Some(LooseEnd::WorkTree { path, branch, remedy: Remedy::new(RemedyKind::Git, ".", steps) })
        };
        work_trees::added_since(root, target.at).into_iter().filter_map(describe).collect()
    }

    fn is_in_nested_repository(&self, now: &Snapshot, path: &TreePath) -> Result<bool> {
        path.ancestors()
            .try_fold(false, |found, above| Ok(found || self.store.listing(now.tree, &above)?.node(b".git").is_some()))
    }

    /// Whether the index has this very file. Of Git's filters, only the one for line endings is allowed for.
    fn is_staged(&self, entry: &gix_index::Entry, state: &State) -> Result<bool> {
        let (bytes, mode) = match *state {
            State::File { content, mode, .. } => match self.store.bytes(content) {
                Err(Error::StoreDamaged { .. }) => return Ok(false),
                bytes => (bytes?, if mode & 0o100 == 0 { Mode::FILE } else { Mode::FILE_EXECUTABLE }),
            },
            State::Link(ref target) => (target.0.to_vec(), Mode::SYMLINK),
            State::Absent | State::Directory { .. } => return Ok(false),
        };
        let is_its_blob = |bytes: &[u8]| {
            let mut hasher = gix_hash::hasher(entry.id.kind());
            hasher.update(format!("blob {}\0", bytes.len()).as_bytes());
            hasher.update(bytes);
            hasher.try_finalize().is_ok_and(|id| id == entry.id)
        };
        Ok((cfg!(windows) || entry.mode == mode) && (is_its_blob(&bytes) || is_its_blob(&bytes.replace("\r\n", "\n"))))
    }
}

/// A command that returns to the target's branch if that has not moved, and otherwise starts a new branch at the
/// target's commit. Every branch keeps its commits, and the mixed reset leaves the files alone.
fn realigning_command(target: &Head, now: &Head, references: &References) -> Option<String> {
    let free_name = |purpose: &str, commit: &str| {
        let name = format!("{purpose}-{}", commit.get(..7)?);
        [name.clone()]
            .into_iter()
            .chain((2..100).map(|count| format!("{name}-{count}")))
            .find(|name| !references.has_branch(name))
    };
    let mut steps = Vec::new();
    if let (None, Some(detached)) = (&now.branch, &now.commit) {
        // Nothing else leads to the commits made on a detached HEAD.
        steps.push(format!("git branch {}", free_name("kept", detached)?));
    }
    let commit = target.commit.as_deref()?;
    steps.extend(match target.branch.as_deref().filter(|branch| references.is_branch_at(branch, commit)) {
        Some(branch) => {
            [format!("git symbolic-ref HEAD {}", quoted(&format!("refs/heads/{branch}"))), "git reset -q".into()]
        }
        None => {
            [format!("git switch -c {}", free_name("rewound", commit)?), format!("git reset -q {}", commit.get(..12)?)]
        }
    });
    Some(steps.join(" && "))
}

/// The name of a branch or a folder may hold what a shell would run.
fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
