//! Finds the store of a workspace in the data directory.

use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::model::error::{At, Result};
use crate::model::hash::Hash;
use crate::model::path::path_to_bytes;
use crate::store::files::{create_private_directory, open_private};

/// The file beside each database that says whose it is.
const LABEL: &str = "workspace";

pub fn stores_directory(data_dir: &Path) -> PathBuf {
    data_dir.join("workspaces")
}

/// The directory of the store for this canonical root. It is made if there is none.
pub fn locate_store(data_dir: &Path, root: &Path) -> Result<PathBuf> {
    let name = path_to_bytes(root);
    let directory = stores_directory(data_dir).join(Hash::of(&name).short());
    let label = directory.join(LABEL);
    if !label.exists() {
        create_private_directory(&directory).at(&directory)?;
        open_private(&label).and_then(|_| fs::write(&label, name)).at(&label)?;
    }
    Ok(directory)
}

/// The path of each workspace that has a store, and that store's directory.
pub fn all_stores(data_dir: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let stores = fs::read_dir(stores_directory(data_dir)).into_iter().flatten().flatten();
    stores
        .filter_map(|store| Some((fs::read(store.path().join(LABEL)).ok()?.to_str_lossy().into_owned(), store.path())))
}
