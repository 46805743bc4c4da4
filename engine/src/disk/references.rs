//! Reads HEAD, branches and the stash of the repository that a workspace is in.

use std::path::Path;

use bstr::BStr;
use gix_ref::Target;

use crate::disk::git::{Layout, enclosing_top, read_text};
use crate::disk::reftable::{self, Table};
use crate::model::git::{GitOperation, Head, HeadState};

pub struct References {
    store: gix_ref::file::Store,
    /// With reftable, which gix does not read: the work tree's own references, and the shared ones. The inner `None` is
    /// for tables that cannot be read.
    tables: Option<Option<(Option<Table>, Table)>>,
}

impl References {
    /// Returns `None` outside a repository.
    pub fn around(root: &Path) -> Option<Self> {
        enclosing_top(root).map(|top| Self::of(&Layout::of(top)))
    }

    pub fn of(layout: &Layout) -> Self {
        let hash = layout.hash_kind();
        let table_in = |directory: &Path| Table::read(&directory.join("reftable"), hash);
        let tables = layout.common.join("reftable").is_dir().then(|| {
            let own = if layout.own == layout.common { None } else { Some(table_in(&layout.own)?) };
            Some((own, table_in(&layout.common)?))
        });
        let store = if layout.own == layout.common {
            gix_ref::file::Store::at(layout.own.clone(), hash)
        } else {
            gix_ref::file::Store::for_linked_worktree(layout.own.clone(), layout.common.clone(), hash)
        };
        Self { store, tables }
    }

    pub fn head(&self) -> Head {
        let read = || {
            let (branch, commit) = match self.find("HEAD")?? {
                Target::Object(commit) => (None, Some(commit.to_string())),
                Target::Symbolic(name) => (Some(name.shorten().to_string()), self.commit_of(&name.to_string())?),
            };
            Some(Head { state: HeadState::Known, branch, commit })
        };
        read().unwrap_or(Head::UNKNOWN)
    }

    /// What waits to be finished, by the signs that `git status` goes by.
    pub fn unfinished(&self) -> Vec<GitOperation> {
        let has = |name: &str| self.store.git_dir().join(name).exists();
        let has_reference = |name: &str| has(name) || (self.tables.is_some() && self.find(name).flatten().is_some());
        // Between two commits of a series, only the list of those to come is left.
        let to_come = read_text(&self.store.git_dir().join("sequencer/todo"));
        let is_am = has("rebase-apply/applying");
        let signs = [
            (GitOperation::Merge, has("MERGE_HEAD")),
            (GitOperation::Rebase, has("rebase-merge") || (has("rebase-apply") && !is_am)),
            (GitOperation::Am, is_am),
            (GitOperation::CherryPick, has_reference("CHERRY_PICK_HEAD") || to_come.starts_with(b"p")),
            (GitOperation::Revert, has_reference("REVERT_HEAD") || to_come.starts_with(b"revert")),
            (GitOperation::Bisect, has("BISECT_LOG")),
        ];
        signs.into_iter().filter(|(_, is_open)| *is_open).map(|(operation, _)| operation).collect()
    }

    pub fn is_branch_at(&self, branch: &str, commit: &str) -> bool {
        self.commit_of(&format!("refs/heads/{branch}")).flatten().as_deref() == Some(commit)
    }

    pub fn has_branch(&self, branch: &str) -> bool {
        self.commit_of(&format!("refs/heads/{branch}")) != Some(None)
    }

    fn commit_of(&self, name: &str) -> Option<Option<String>> {
        match self.find(name)? {
            Some(target) => Some(Some(target.try_id()?.to_string())),
            None => Some(None),
        }
    }

    /// Returns `None` if the references cannot be read, and `Some(None)` if there is no such reference.
    fn find(&self, name: &str) -> Option<Option<Target>> {
        let Some(tables) = &self.tables else { return Some(self.store.try_find(name).ok()?.map(|found| found.target)) };
        let (own, shared) = tables.as_ref()?;
        let table = own.as_ref().filter(|_| !name.starts_with("refs/")).unwrap_or(shared);
        Some(match table.references.get(name.as_bytes()) {
            Some(reftable::Target::Object(id)) => Some(Target::Object(*id)),
            Some(reftable::Target::Symbolic(other)) => Some(Target::Symbolic(BStr::new(other).try_into().ok()?)),
            None => None,
        })
    }

    /// The commit of each entry in the stash.
    pub fn stashes(&self) -> Vec<String> {
        if let Some(Some((_, shared))) = &self.tables {
            return shared.log_of("refs/stash").rev().map(|entry| entry.new.to_string()).collect();
        }
        let mut buffer = Vec::new();
        let log = self.store.reflog_iter("refs/stash", &mut buffer).ok().flatten();
        log.into_iter().flatten().flatten().map(|line| line.new_oid.to_string()).collect()
    }
}
