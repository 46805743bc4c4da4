//! Says what Git will make of a restore.

use bstr::ByteSlice;
use gix_index::entry::Mode;

use crate::disk::git::{Layout, enclosing_top};
use crate::disk::scan::Snapshot;
use crate::disk::work_trees::{self, StateReader, WorkTree, orphaned_repository};
use crate::model::error::{Error, Result};
use crate::model::git::{GitOutlook, HeadState, LooseEnd, Remedy, RemedyKind, WorkTreeState, command};
use crate::model::left::Cause;
use crate::model::path::{PathSet, TreePath};
use crate::model::plan::PlannedFile;
use crate::model::point::Point;
use crate::model::restore::PlanKind;
use crate::model::state::State;
use crate::ops::loose_ends::git::{GitHistory, WayBack, top_on_disk};
use crate::ops::plan::draft::{Draft, Planner};

impl Planner<'_, '_> {
    /// Returns `None` if HEAD is known not to have moved.
    pub(super) fn git_outlook(
        &self,
        now: &Snapshot,
        target: &Point,
        files: &[PlannedFile],
        loose_ends: &[LooseEnd],
    ) -> Result<Option<GitOutlook<Vec<usize>>>> {
        let (from, to) = (target.head.clone(), now.head.clone());
        if !from.differs_from(&to) && to.state != HeadState::Unknown {
            return Ok(None);
        }
        let root = &self.locked.workspace.root;
        let realign = loose_ends.iter().find_map(|end| match end {
            LooseEnd::Git { path, remedy: Some(remedy), .. } if path == "." => Some(remedy.line.clone()),
            _ => None,
        });
        let mut outlook = GitOutlook { from, to, realign, modified: vec![], deleted: vec![], untracked: vec![] };
        let Some(top) = enclosing_top(root) else { return Ok(Some(outlook)) };
        let (layout, prefix) = (Layout::of(top), TreePath::locate(top, root));
        let index = layout.index();

        for (position, PlannedFile { file, .. }) in files.iter().enumerate() {
            if file.path.is_outside() || self.is_in_nested_repository(now, &file.path)? {
                continue;
            }
            let name = prefix.join(file.path.bytes());
            match (index.and_then(|index| index.entry_by_path(name.bytes().as_bstr())), &file.after) {
                (Some(_), State::Absent | State::Directory { .. }) => outlook.deleted.push(position),
                (Some(entry), after) if !self.is_staged(entry, after)? => outlook.modified.push(position),
                (None, State::File { .. } | State::Link(_)) if !file.git_ignored => outlook.untracked.push(position),
                _ => {}
            }
        }
        Ok(Some(outlook))
    }

    /// One for each work tree of the target in which Git does not stand as it did.
    pub(super) fn git_loose_ends(&self, draft: &mut Draft, now: &Snapshot, target: &Point) -> Result<Vec<LooseEnd>> {
        let (workspace, root) = (self.locked.workspace, &self.locked.workspace.root);
        let written: PathSet =
            draft.files.iter().filter(|(_, planned)| planned.selected).map(|(path, _)| path.clone()).collect();
        let (kind, is_partial) = (self.request.kind, !self.request.paths.is_empty());
        let way_back = WayBack { workspace, kind, family: &self.family, target, written, is_partial, rescue: None };
        let history = GitHistory::load(&way_back)?;
        let is_recorded = !self.store.read(|db| db.work_trees_at(target.seq))?.is_empty();
        let mut ends = Vec::new();
        for was in history.at_target() {
            let is_written_to = way_back.written.range(was.top.below()).next().is_some();
            let stays =
                draft.left.iter().any(|left| left.cause == Some(Cause::Repository) && left.path.covers(&was.top));
            if !was.top.is_root() && (stays || (!is_written_to && (is_partial || kind == PlanKind::Revert))) {
                continue;
            }
            let top = top_on_disk(root, &was.top);
            let (is, layout) = match orphaned_repository(root, &was).filter(|_| is_written_to || !is_partial) {
                // The restore writes its `.git` file again.
                Some(layout) => {
                    draft.left.retain(|left| left.path != was.top.join(b".git"));
                    (StateReader::default().read(root, &was.top.under(root), &layout, &now.exclusions), layout)
                }
                None => match now.work_trees.iter().find(|is| is.top == was.top) {
                    Some(is) => (is.clone(), Layout::of(&top)),
                    None if was.top.is_root() => (WorkTreeState::default(), Layout::of(&top)),
                    None => continue,
                },
            };
            let has_moved = if is_recorded { was.head != is.head } else { was.head.differs_from(&is.head) };
            ends.extend(history.loose_end(&was, &is, &layout, has_moved || is.head.state == HeadState::Unknown));
        }
        Ok(ends)
    }

    /// The Git work trees that were added since the target. A rewind of everything names them all, and any other plan
    /// those that it would have removed.
    pub(super) fn added_work_trees(&self, draft: &Draft, target: &Point) -> Vec<LooseEnd> {
        let root = &self.locked.workspace.root;
        let takes_everything = self.request.kind.goes_to_a_point() && self.request.paths.is_empty();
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
            gix_object::compute_hash(entry.id.kind(), gix_object::Kind::Blob, bytes).is_ok_and(|id| id == entry.id)
        };
        Ok((cfg!(windows) || entry.mode == mode) && (is_its_blob(&bytes) || is_its_blob(&bytes.replace("\r\n", "\n"))))
    }
}
