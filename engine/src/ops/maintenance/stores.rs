//! The stores of all workspaces. None of this needs a workspace's folder.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::ops::engine::Engine;
use crate::ops::leases::Leases;
use crate::ops::maintenance::doctor::mending_caches;
use crate::ops::maintenance::removal::Removal;
use crate::ops::maintenance::remove::gc;
use crate::store::files::{DATABASE, directory_bytes, lock_for_writing};
use crate::store::location::all_stores;
use crate::store::{Store, drafts};

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceUsage {
    pub path: String,
    pub disk_bytes: u64,
    /// The name of its store's directory.
    pub store: String,
    /// There is no folder at its path.
    pub missing: bool,
}

/// The largest first.
pub fn list_stores(data_dir: &Path) -> Vec<WorkspaceUsage> {
    let stores = all_stores(data_dir).map(|(path, directory)| WorkspaceUsage {
        missing: !Path::new(&path).is_dir(),
        disk_bytes: directory_bytes(&directory),
        store: directory.file_name().unwrap_or_default().to_string_lossy().into(),
        path,
    });
    stores.sorted_by_key(|usage| (Reverse(usage.disk_bytes), usage.path.clone())).collect()
}

/// One store that fails does not stop the others.
pub fn gc_everywhere(engine: &Engine, dry_run: bool, control: &Control) -> Removal {
    let (mut total, mut failures) = (Removal::default(), Vec::new());
    for WorkspaceUsage { path, .. } in list_stores(engine.data_dir()) {
        let workspace = engine.workspace(Path::new(&path));
        match workspace.and_then(|open| mending_caches(&open, control, || gc(&open, dry_run, control))) {
            Ok(removal) => {
                total.bytes += removal.bytes;
                total.damaged_copy_bytes =
                    [total.damaged_copy_bytes, removal.damaged_copy_bytes].into_iter().flatten().sum1();
                failures.extend(removal.unfinished.map(|cause| format!("{path}: {cause}")));
            }
            Err(error) => failures.push(format!("{path}: {error}")),
        }
    }
    Removal { unfinished: (!failures.is_empty()).then(|| failures.join(" ")), ..total }
}

/// Removes a whole store, which is named by its directory's name or by its workspace's path.
pub fn delete_store(engine: &Engine, name: &str, dry_run: bool, control: &Control) -> Result<Removal> {
    let mut stores = all_stores(engine.data_dir());
    let found =
        stores.find(|(path, store)| Path::new(path) == Path::new(name) || store.file_name() == Some(name.as_ref()));
    let (path, directory) = found.ok_or_else(|| {
        Error::BadRequest(format!("No workspace with a store is at \"{name}\". `filesnap stores` lists them."))
    })?;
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
        return Err(Error::Busy(running));
    }
    let _writing = lock_for_writing(&directory, control)?;
    engine.close(&directory);
    let _gate = drafts::close_gate(&directory)?;
    drafts::discard_drafts(&directory);
    // First, so that a kill leaves no database that nothing lists.
    fs::remove_file(directory.join(DATABASE)).and_then(|()| fs::remove_dir_all(&directory)).at(&directory)?;
    Ok(removal)
}
