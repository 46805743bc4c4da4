//! The stores of all workspaces. None of this needs a workspace's folder.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::problem::Problem;
use crate::ops::engine::Engine;
use crate::ops::leases::Leases;
use crate::ops::maintenance::doctor::mending_caches;
use crate::ops::maintenance::removal::Removal;
use crate::ops::maintenance::remove::gc;
use crate::ops::root::{Home, Homes};
use crate::store::files::{DATABASE, directory_bytes, lock_for_copying, lock_for_writing};
use crate::store::location::Label;
use crate::store::{Store, drafts};

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceUsage {
    pub path: String,
    pub disk_bytes: u64,
    /// The name of its store's directory.
    pub store: String,
    /// Its folder is not at that path, where another store's may be.
    pub missing: bool,
}

/// Every store where its folder is now, and whether that is missing.
fn all_homes(data_dir: &Path) -> Vec<(Home, bool)> {
    let homes = Homes::read(data_dir);
    let locate = |label: &Label| {
        let home = Home { root: homes.folder_of(label, None), store: label.store.clone() };
        let is_missing = !home.root.is_dir() || homes.is_anothers(&home.store, &home.root);
        (home, is_missing)
    };
    homes.labels.iter().map(locate).collect()
}

/// Lists every store, the largest first.
pub fn list_stores(data_dir: &Path) -> Vec<WorkspaceUsage> {
    let stores = all_homes(data_dir).into_iter().map(|(Home { store, root }, missing)| WorkspaceUsage {
        missing,
        disk_bytes: directory_bytes(&store),
        store: store.file_name().unwrap_or_default().to_string_lossy().into(),
        path: root.display().to_string(),
    });
    stores.sorted_by_key(|usage| (Reverse(usage.disk_bytes), usage.path.clone())).collect()
}

/// One store that fails does not stop the others.
pub fn gc_everywhere(engine: &Engine, dry_run: bool, control: &Control) -> Removal {
    let (mut total, mut failures) = (Removal::default(), Vec::new());
    for (home, _) in all_homes(engine.data_dir()) {
        let (root, workspace) = (home.root.clone(), engine.open(home));
        let here = |cause: Problem| Problem::InWorkspace { path: root.as_path().into(), cause: cause.into() };
        match workspace.and_then(|open| mending_caches(&open, control, || gc(&open, dry_run, control))) {
            Ok(removal) => {
                total.bytes += removal.bytes;
                total.damaged_copy_bytes =
                    [total.damaged_copy_bytes, removal.damaged_copy_bytes].into_iter().flatten().sum1();
                failures.extend(removal.unfinished.map(here));
            }
            Err(error) => failures.push(here(error)),
        }
    }
    Removal { unfinished: (!failures.is_empty()).then_some(Problem::Several { causes: failures }), ..total }
}

/// Removes a whole store, which is named by its directory's name or by its workspace's path.
pub fn delete_store(engine: &Engine, name: &str, dry_run: bool, control: &Control) -> Result<Removal> {
    let is_named = |Home { store, root }: &Home| root == Path::new(name) || store.file_name() == Some(name.as_ref());
    // Where a folder has taken a deleted one's path, the deleted one is meant.
    let found = all_homes(engine.data_dir()).into_iter().filter(|(home, _)| is_named(home));
    let found = found.max_by_key(|&(_, is_missing)| is_missing);
    let (path, directory) = found
        .map(|(home, _)| (home.root.display().to_string(), home.store))
        .ok_or_else(|| Error::NoSuchStore { path: Path::new(name).into() })?;
    // A store that is damaged, or is from a later release, can go too.
    let points =
        Store::open(directory.clone()).and_then(|store| store.read(|db| db.points_from(0))).unwrap_or_default();
    let removal = Removal { bytes: directory_bytes(&directory), ..Removal::of(points.iter()) };
    if dry_run {
        return Ok(removal);
    }

    let leases = Leases::new(engine.data_dir(), Path::new(&path));
    let _no_restore = leases.lease_restoring("", control)?;
    let running = leases.running()?.into_iter().filter(|running| running.workspace == path).collect_vec();
    if !running.is_empty() {
        return Err(Error::WorkspaceInUse { running });
    }
    let _locks = (lock_for_copying(&directory, control)?, lock_for_writing(&directory, control)?);
    engine.close(&directory);
    let _gate = drafts::close_gate(&directory)?;
    drafts::discard_drafts(&directory);
    // The database goes first, so that a kill leaves none that nothing lists.
    fs::remove_file(directory.join(DATABASE)).and_then(|()| fs::remove_dir_all(&directory)).at(&directory)?;
    Ok(removal)
}
