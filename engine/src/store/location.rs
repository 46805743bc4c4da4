//! Finds the store of a workspace in the data directory, also after the workspace has moved.

use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::model::error::{At, Result};
use crate::model::hash::Hash;
use crate::model::path::path_to_bytes;
use crate::model::project::Identity;
use crate::store::faults;
use crate::store::files::{create_private_directory, open_private};

/// The files beside each database that say whose it is: the workspace's path, and which directory that last led to.
const LABEL: &str = "workspace";
const IDENTITY: &str = "identity";

pub fn stores_directory(data_dir: &Path) -> PathBuf {
    data_dir.join("workspaces")
}

fn key_of(root: &Path) -> String {
    Hash::of(&path_to_bytes(root)).short()
}

/// Where the store of this canonical root is or would be.
pub fn store_of(data_dir: &Path, root: &Path) -> PathBuf {
    stores_directory(data_dir).join(key_of(root))
}

/// Holds the new path of a workspace that has moved away from this one.
fn forwarding_of(data_dir: &Path, root: &Path) -> PathBuf {
    data_dir.join("moved").join(key_of(root))
}

fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    open_private(path).and_then(|_| fs::write(path, bytes)).at(path)
}

/// The directory of the store for this canonical root. It is made if there is none.
pub fn locate_store(data_dir: &Path, root: &Path) -> Result<PathBuf> {
    let (directory, name) = (store_of(data_dir, root), path_to_bytes(root));
    // A kill just after a move leaves the old path in the label.
    if fs::read(directory.join(LABEL)).ok().as_ref() != Some(&name) {
        create_private_directory(&directory).at(&directory)?;
        write_private(&directory.join(LABEL), &name)?;
    }
    Ok(directory)
}

/// The path of each workspace that has a store, and that store's directory.
pub fn all_stores(data_dir: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let stores = fs::read_dir(stores_directory(data_dir)).into_iter().flatten().flatten();
    stores.filter_map(|store| Some((root_of(&store.path())?.display().to_string(), store.path())))
}

pub fn root_of(store: &Path) -> Option<PathBuf> {
    Some(fs::read(store.join(LABEL)).ok()?.to_path_lossy().components().collect())
}

pub fn noted_identity(store: &Path) -> Option<Identity> {
    serde_json::from_slice(&fs::read(store.join(IDENTITY)).ok()?).ok()
}

pub fn note_identity(store: &Path, identity: Identity) -> Result<()> {
    if noted_identity(store) == Some(identity) {
        return Ok(());
    }
    write_private(&store.join(IDENTITY), &serde_json::to_vec(&identity).expect("an identity always encodes"))
}

pub fn forwarded_to(data_dir: &Path, root: &Path) -> Option<PathBuf> {
    Some(fs::read(forwarding_of(data_dir, root)).ok()?.to_path_lossy().components().collect())
}

/// Gives one root's store to another that has none, and leaves word for whoever still asks for the old one.
pub fn move_store(data_dir: &Path, from: &Path, to: &Path) -> Result<()> {
    let (old, forwarding) = (store_of(data_dir, from), forwarding_of(data_dir, from));
    create_private_directory(&data_dir.join("moved")).at(data_dir)?;
    write_private(&forwarding, &path_to_bytes(to))?;
    let _ = fs::remove_file(forwarding_of(data_dir, to));
    faults::step("store.move").and_then(|()| fs::rename(&old, store_of(data_dir, to))).at(&old)?;
    locate_store(data_dir, to).map(drop)
}
