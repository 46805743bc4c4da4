//! Reads HEAD, branches and the stash of the repository that a workspace is in.

use std::path::Path;

use gix_ref::Target;

use crate::disk::git::{Layout, enclosing_top};
use crate::model::git::{Head, HeadState};

pub struct References {
    store: gix_ref::file::Store,
    /// They are in a format that gix does not read.
    is_reftable: bool,
}

impl References {
    /// `None` outside a repository.
    pub fn around(root: &Path) -> Option<Self> {
        let layout = Layout::of(enclosing_top(root)?);
        let (is_reftable, hash) = (layout.common.join("reftable").is_dir(), layout.hash_kind());
        let store = if layout.own == layout.common {
            gix_ref::file::Store::at(layout.own, hash)
        } else {
            gix_ref::file::Store::for_linked_worktree(layout.own, layout.common, hash)
        };
        Some(Self { store, is_reftable })
    }

    pub fn head(&self) -> Head {
        let read = || {
            let (branch, commit) = match self.store.find("HEAD").ok().filter(|_| !self.is_reftable)?.target {
                Target::Object(commit) => (None, Some(commit.to_string())),
                Target::Symbolic(name) => (Some(name.shorten().to_string()), self.commit_of(&name.to_string())?),
            };
            Some(Head { state: HeadState::Known, branch, commit })
        };
        read().unwrap_or(Head::UNKNOWN)
    }

    /// A rebase, a merge or the like is waiting to be finished, and moving HEAD would not end it.
    pub fn is_in_mid_operation(&self) -> bool {
        let signs = ["rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG"];
        signs.iter().any(|name| self.store.git_dir().join(name).exists())
    }

    pub fn is_branch_at(&self, branch: &str, commit: &str) -> bool {
        self.commit_of(&format!("refs/heads/{branch}")).flatten().as_deref() == Some(commit)
    }

    pub fn has_branch(&self, branch: &str) -> bool {
        self.commit_of(&format!("refs/heads/{branch}")) != Some(None)
    }

    /// `None` if it cannot be read, and `Some(None)` if there is no such reference.
    fn commit_of(&self, name: &str) -> Option<Option<String>> {
        match self.store.try_find(name).ok()? {
            Some(reference) => Some(Some(reference.target.try_id()?.to_string())),
            None => Some(None),
        }
    }

    /// The commit of each entry in the stash.
    pub fn stashes(&self) -> Vec<String> {
        let mut buffer = Vec::new();
        let log = self.store.reflog_iter("refs/stash", &mut buffer).ok().flatten();
        log.into_iter().flatten().flatten().map(|line| line.new_oid.to_string()).collect()
    }
}
