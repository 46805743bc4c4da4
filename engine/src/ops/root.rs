//! Decides which root a directory stands for. A folder may have been renamed, moved or deleted since its last point.

use std::fs;
use std::path::{Path, PathBuf};

use crate::disk::identity::identity_at;
use crate::disk::platform;
use crate::model::error::{Error, Result};
use crate::model::project::Identity;
use crate::store::location::{all_stores, forwarded_to, move_store, noted_identity, root_of, store_of};

/// A folder may be moved on several times.
const MAX_FORWARDINGS: usize = 16;

/// The canonical root to work on. A store follows its folder wherever the system shows it to be the same directory, and
/// `close` is told the old root first.
pub fn resolve_root(data_dir: &Path, directory: &Path, mut close: impl FnMut(&Path)) -> Result<PathBuf> {
    let refuse = |cause: String| Error::BadWorkspace { path: directory.to_owned(), cause };
    let mut root = resolved(directory);
    for _ in 0..MAX_FORWARDINGS {
        let has_store = store_of(data_dir, &root).exists();
        let (from, to) = match fs::metadata(&root) {
            Ok(found) if !found.is_dir() => return Err(refuse("it is not a directory".into())),
            Ok(_) if has_store => break,
            Ok(_) => (earlier_root(data_dir, &root), Some(root.clone())),
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(refuse(error.to_string())),
            Err(_) if has_store => (Some(root.clone()), renamed_to(data_dir, &root)),
            Err(error) => {
                root = forwarded_to(data_dir, &root).ok_or_else(|| refuse(error.to_string()))?;
                continue;
            }
        };
        if let (Some(from), Some(to)) = (from, to) {
            close(&from);
            // Another process may have noticed first.
            move_store(data_dir, &from, &to)
                .or_else(|error| if store_of(data_dir, &to).exists() { Ok(()) } else { Err(error) })?;
            root = to;
        }
        break;
    }
    Ok(root)
}

/// Like `canonicalize`, for a path whose end may be gone.
pub fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = |above: &Path| Some(platform::real_path(above).ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().find_map(real).unwrap_or_else(|| path.clone()).components().collect()
}

/// Without a birth time, an inode could as well be a deleted folder's.
fn sure_identity(root: &Path) -> Option<Identity> {
    identity_at(root).filter(|identity| identity.born.is_some())
}

/// Where this directory was when it was last captured, if it is not there any more.
fn earlier_root(data_dir: &Path, root: &Path) -> Option<PathBuf> {
    let identity = Some(sure_identity(root)?);
    let stores = all_stores(data_dir).filter(|(_, store)| noted_identity(store) == identity);
    // One directory can also be mounted in two places.
    stores
        .filter_map(|(_, store)| root_of(&store))
        .find(|earlier| identity_at(earlier) != identity && !is_copy_of(earlier, root))
}

/// A folder that was set aside as a backup must not take the history from the copy that replaced it.
fn is_copy_of(one: &Path, other: &Path) -> bool {
    let names = fs::read_dir(other).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let (shared, own): (Vec<_>, Vec<_>) = names.partition(|name| one.join(name).symlink_metadata().is_ok());
    shared.len() > own.len()
}

/// The new name of a folder that is gone, if it is still in the same parent.
fn renamed_to(data_dir: &Path, root: &Path) -> Option<PathBuf> {
    let identity = Some(noted_identity(&store_of(data_dir, root))?);
    let mut siblings = fs::read_dir(root.parent()?).ok()?.flatten().map(|entry| entry.path());
    siblings.find(|sibling| sure_identity(sibling) == identity && !store_of(data_dir, sibling).exists())
}
