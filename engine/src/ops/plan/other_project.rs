//! Notices that the workspace's path now leads to another project than the target was captured in.

use std::collections::HashSet;
use std::fs;

use bstr::ByteSlice;

use crate::disk::identity::identity_at;
use crate::disk::repository_copy::credentials::without_logins;
use crate::disk::scan::Snapshot;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::plan::PlannedFile;
use crate::model::point::Point;
use crate::model::tree::{Entry, Node};
use crate::ops::plan::draft::Planner;
use crate::ops::root::Homes;

impl Planner<'_, '_> {
    /// A folder or repository that was made anew may still be the same project: emptied, copied or cloned again.
    pub(super) fn is_other_project(&self, now: &Snapshot, target: &Point, files: &[PlannedFile]) -> Result<bool> {
        let root = &self.locked.workspace.root;
        let (folder, git) = (identity_at(root), identity_at(&root.join(".git")));
        let (is_replaced, last) = match self.store.read(|db| db.project_at(target.seq))? {
            Some(was) => (
                was.folder != folder || (was.git.is_some() && git.is_some() && was.git != git),
                self.store.read(|db| db.latest_point_in(was.folder, was.git))?,
            ),
            // Points of format 1 do not say where they were captured, but the folder's age tells which came before it.
            None => match folder.and_then(|folder| folder.born).map(|born| born / 1_000_000) {
                Some(born) if born > target.at => (true, self.store.read(|db| db.latest_point_before(born))?),
                _ => (false, None),
            },
        };
        let data_dir = &self.locked.workspace.settings.data_dir;
        // Two projects from one template look alike, but this one has a history of its own.
        if is_replaced && Homes::read(data_dir).is_anothers(&self.store.directory, root) {
            return Ok(true);
        }
        let last = last.as_ref().unwrap_or(target);
        let is_agents =
            |PlannedFile { file, .. }: &PlannedFile| file.authors.iter().any(|author| author.agent().is_some());
        let would_lose_nothing = files.iter().filter(|planned| planned.file.before.content().is_some()).all(is_agents);
        if !is_replaced || would_lose_nothing {
            return Ok(false);
        }
        let same_repository = self.is_same_repository(now, last)?;
        if same_repository == Some(true) {
            return Ok(false);
        }

        // A restore may have put the old project here already, as it was at any of its points.
        let restored = self.store.read(|db| db.find_point(db.latest_restore()?.and_then(|it| it.target).as_deref()))?;
        // After a relink, the store may hold points of other projects too.
        let folder_at = |seq| self.store.read(|db| Ok(db.project_at(seq)?.and_then(|project| project.folder)));
        let restored = match restored {
            Some(point) if point.seq < last.seq && folder_at(point.seq)? == folder_at(target.seq)? => Some(point),
            _ => None,
        };
        let mut is = Vec::new();
        self.list_files(now.tree, &TreePath::default(), &mut is)?;
        for known in [Some(last), restored.as_ref()].into_iter().flatten() {
            if !self.is_unlike(&is, known, same_repository == Some(false))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_unlike(&self, is: &[(TreePath, Hash)], known: &Point, has_other_remotes: bool) -> Result<bool> {
        let mut was = Vec::new();
        self.list_files(known.tree, &TreePath::default(), &mut was)?;
        let (names, versions): (HashSet<_>, HashSet<_>) =
            (was.iter().map(|(path, _)| path).collect(), was.iter().collect());
        let unchanged = is.iter().filter(|file| versions.contains(file)).count();
        let looks_foreign = has_other_remotes || is.iter().any(|(path, _)| !names.contains(path));
        Ok(looks_foreign && 2 * unchanged < was.len().min(is.len()).max(1))
    }

    /// Tells by a commit that both repositories had checked out, or by their remotes. Returns `None` if neither tells.
    fn is_same_repository(&self, now: &Snapshot, last: &Point) -> Result<Option<bool>> {
        if let Some(commit) = &now.head.commit
            && self.store.read(|db| db.was_at_commit(commit, last.seq))?
        {
            return Ok(Some(true));
        }
        let held = last.repository.map(|copy| self.store.state(copy, &"config".into())).transpose()?;
        let Some(config) = held.and_then(|state| state.ok()?.content()) else { return Ok(None) };
        let (was, is) =
            (self.store.bytes(config)?, fs::read(self.locked.workspace.root.join(".git/config")).unwrap_or_default());
        let (was, is) = (without_logins(&was), without_logins(&is));
        let (was, is) = (remotes_in(&was), remotes_in(&is));
        Ok((!was.is_empty() && !is.is_empty()).then(|| !was.is_disjoint(&is)))
    }

    fn list_files(&self, tree: Hash, directory: &TreePath, files: &mut Vec<(TreePath, Hash)>) -> Result<()> {
        for Entry { name, node, .. } in &self.store.tree(tree)?.entries {
            match *node {
                Node::Directory { tree, .. } => self.list_files(tree, &directory.join(name), files)?,
                Node::File { content, .. } => files.push((directory.join(name), content)),
                _ => {}
            }
        }
        Ok(())
    }
}

fn remotes_in(config: &[u8]) -> HashSet<&[u8]> {
    config.lines().filter_map(|line| line.trim().strip_prefix(b"url = ")).collect()
}
