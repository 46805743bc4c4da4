//! Joins the history of a folder that was copied, or moved out of sight, to the folder that it is now.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use super::Engine;
use crate::disk::exclusions::{Exclusions, IGNORE_FILE};
use crate::disk::identity::identity_at;
use crate::model::change::LISTED_UNPROTECTED;
use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::path::{PathSet, TreePath};
use crate::model::state::Reason;
use crate::ops::leases::Lease;
use crate::ops::maintenance::purge::{purge, purged_rules};
use crate::ops::maintenance::reach::{read_roots, visit_paths};
use crate::ops::root::{Home, Homes, resolved};
use crate::ops::workspace::Workspace;
use crate::store::faults;
use crate::store::files::DATABASE;
use crate::store::location::{Label, note_alias, note_identity, note_path, remove_label};
use crate::store::meta::Relink;

impl Engine {
    /// Gives a workspace the history of the folder `from`, followed by its own points. If this is interrupted, run it
    /// again.
    pub fn relink(&self, directory: &Path, from: &Path, control: &Control) -> Result<Relinked> {
        let (from, mut here) = (resolved(from), self.workspace(directory)?);
        if here.root == from {
            // A conversation that has followed its folder calls the history back to the directory that it works in.
            here = self.for_conversation(None, None).workspace(directory)?;
        }
        let homes = Homes::read(self.data_dir());
        let is_here = |store: &Path| store.file_name() == here.store.directory.file_name();
        let is_source = |label: &&Label| !is_here(&label.store) && homes.folder_of(label, Some(&from)) == from;
        // Where a folder has taken a deleted one's path, the deleted one is meant.
        let sources = homes.labels.iter().filter(is_source);
        let Some(source) = sources.min_by_key(|label| label.identity == identity_at(&from)) else {
            if from != here.root && homes.once_at(&from).any(|home| is_here(&home.store)) {
                return Relinked::of(&here.exclusions()?, &here, control);
            }
            return Err(Error::NothingToRelink { path: from.as_path().into() });
        };
        let old = self.open(Home { store: source.store.clone(), root: from.clone() })?;

        let rules = here.exclusions()?.patterns;
        let _no_restore = hold_both(&old, &here, control)?;
        let running = [old.leases.running()?, here.leases.running()?].concat();
        if !running.is_empty() {
            return Err(Error::WorkspaceInUse { running });
        }
        // Anything added to this store after the append would be lost with it, so its lock is kept until nothing can
        // find it.
        let here_locked = here.lock_for_upkeep(control)?;
        old.lock_for_upkeep(control).and_then(|_locked| old.store.append(&here.store.directory))?;
        // What was purged from one history must not come back with the other.
        purged_rules(&old)?.iter().try_for_each(|rule| purge(&old, rule, false, control).map(drop))?;

        let old_locked = old.lock_for_upkeep(control)?;
        // If the ignore file is missing, the last rules of both folders stay in force.
        let earlier = old.store.read(|db| db.last_patterns())?;
        let both = earlier.lines().filter(|rule| !rules.lines().contains(rule)).chain(rules.lines()).join("\n");
        let in_force = if here.root.join(IGNORE_FILE).exists() { rules } else { both };
        old.store.write("relink.settle", |db| {
            db.set_last_patterns(&in_force)?;
            let (from, into) = (identity_at(&from), identity_at(&here.root));
            db.set_latest_relink(Relink { seq: db.latest_seq()?, from, into })
        })?;
        let relinked = Relinked::of(&here.exclusions_with(in_force)?, &old, control)?;
        let (kept, emptied) = (&old.store.directory, here.store.directory.clone());
        let paths = Label::read(&emptied).into_iter().flat_map(|label| [label.aliases(), vec![label.path]].concat());
        paths.chain([from]).try_for_each(|path| note_alias(kept, &path))?;
        faults::step("store.move").at(kept)?;
        note_path(kept, &here.root)?;
        identity_at(&here.root).map_or(Ok(()), |identity| note_identity(kept, identity))?;
        // The database goes first, so that a kill leaves none that nothing lists. Windows refuses while it is open.
        let _ = fs::remove_file(emptied.join(DATABASE));
        remove_label(&emptied)?;
        drop((here_locked, old_locked));
        self.close(&emptied);
        drop(here);
        fs::remove_dir_all(&emptied).at(&emptied).map(|()| relinked)
    }
}

#[derive(Serialize, TS)]
pub struct Relinked {
    /// The first 1,000 paths that the folder excludes and its points hold. Only a purge takes them out.
    pub excluded: Vec<TreePath>,
}

impl Relinked {
    fn of(exclusions: &Exclusions, Workspace { store, .. }: &Workspace, control: &Control) -> Result<Self> {
        let mut excluded = PathSet::new();
        visit_paths(store, &read_roots(store)?, control, |path, state| {
            let is_named = path.ancestors().any(|parent| excluded.contains(&parent));
            if !is_named && !state.is_absent() && exclusions.of(path, state.is_directory()) == Some(Reason::Excluded) {
                excluded.insert(path.clone());
            }
            Ok(())
        })?;
        Ok(Self { excluded: excluded.into_iter().take(LISTED_UNPROTECTED).collect() })
    }
}

/// Waits for restores in either folder, and keeps new ones and new turns out. The order is the same in every process.
fn hold_both(one: &Workspace, other: &Workspace, control: &Control) -> Result<Vec<Lease>> {
    let mut both = [one, other].into_iter().sorted_by_key(|workspace| &workspace.root).collect_vec();
    // A lease covers the folders inside its own, and a second one would wait for it.
    both.dedup_by(|inner, outer| inner.root.starts_with(&outer.root));
    both.into_iter().map(|workspace| workspace.leases.lease_restoring("", control)).collect()
}
