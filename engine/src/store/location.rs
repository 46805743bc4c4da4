//! The label beside each database, which says whose store it is. A store never moves: its label changes.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::model::error::{At, Result};
use crate::model::fresh::fresh_id;
use crate::model::hash::Hash;
use crate::model::path::path_to_bytes;
use crate::model::project::Identity;
use crate::store::files::{create_private_directory, open_private};

const PATH: &str = "workspace";
const IDENTITY: &str = "identity";
/// This directory has a file for each other path that the folder has had, so that two processes can add paths at once.
const ALIASES: &str = "aliases";

#[derive(Clone)]
pub struct Label {
    pub store: PathBuf,
    /// Where the folder was when it was last captured or restored.
    pub path: PathBuf,
    /// The identity of the directory that was at `path` then.
    pub identity: Option<Identity>,
}

impl Label {
    pub fn read(store: &Path) -> Option<Self> {
        Some(Self { path: read_path(&store.join(PATH))?, identity: noted_identity(store), store: store.to_owned() })
    }

    pub fn aliases(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.store.join(ALIASES)).into_iter().flatten().flatten();
        files.filter_map(|file| read_path(&file.path())).collect()
    }

    pub fn has_been_at(&self, path: &Path) -> bool {
        self.path == path || self.store.join(ALIASES).join(key_of(path)).exists()
    }
}

pub fn stores_directory(data_dir: &Path) -> PathBuf {
    data_dir.join("workspaces")
}

fn key_of(root: &Path) -> String {
    Hash::of(&path_to_bytes(root)).short()
}

/// The directory of the first store that is made for this canonical root.
pub fn first_store_of(data_dir: &Path, root: &Path) -> PathBuf {
    stores_directory(data_dir).join(key_of(root))
}

/// Every store's label, in the order of their directories, so that every process makes the same choice among them.
pub fn all_labels(data_dir: &Path) -> Vec<Label> {
    let stores = fs::read_dir(stores_directory(data_dir)).into_iter().flatten().flatten();
    let mut labels: Vec<_> = stores.filter_map(|store| Label::read(&store.path())).collect();
    labels.sort_by(|one, other| one.store.cmp(&other.store));
    labels
}

fn read_path(file: &Path) -> Option<PathBuf> {
    let bytes = fs::read(file).ok().filter(|bytes| !bytes.is_empty())?;
    Some(bytes.to_path_lossy().components().collect())
}

fn noted_identity(store: &Path) -> Option<Identity> {
    serde_json::from_slice(&fs::read(store.join(IDENTITY)).ok()?).ok()
}

/// Readers take no lock, so they must never see half of a file.
fn write_whole(store: &Path, file: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(file).is_ok_and(|present| present == bytes) {
        return Ok(());
    }
    let draft = store.join(fresh_id()).with_extension("tmp");
    let write = || {
        create_private_directory(file.parent().unwrap_or(store))?;
        let mut opened = open_private(&draft)?;
        opened.write_all(bytes)?;
        opened.sync_all()?;
        drop(opened);
        fs::rename(&draft, file)
    };
    write().inspect_err(|_| _ = fs::remove_file(&draft)).at(file)
}

/// Records the folder's path, and makes the store's directory if there is none. The earlier path stays as an alias.
pub fn note_path(store: &Path, path: &Path) -> Result<()> {
    let earlier = read_path(&store.join(PATH)).filter(|earlier| earlier != path);
    earlier.map_or(Ok(()), |earlier| note_alias(store, &earlier))?;
    write_whole(store, &store.join(PATH), &path_to_bytes(path))
}

pub fn note_alias(store: &Path, path: &Path) -> Result<()> {
    write_whole(store, &store.join(ALIASES).join(key_of(path)), &path_to_bytes(path))
}

pub fn note_identity(store: &Path, identity: Identity) -> Result<()> {
    write_whole(store, &store.join(IDENTITY), &serde_json::to_vec(&identity).expect("an identity always encodes"))
}

/// Removes the label, after which nothing finds the store.
pub fn remove_label(store: &Path) -> Result<()> {
    fs::remove_file(store.join(PATH)).at(store)
}

/// Where the folder at this path went, as version 0.1 noted it in place of an alias.
pub fn forwarded_to(data_dir: &Path, root: &Path) -> Option<PathBuf> {
    read_path(&data_dir.join("moved").join(key_of(root)))
}
