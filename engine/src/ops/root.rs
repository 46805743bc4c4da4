//! Pairs stores with folders, which may have been renamed, swapped, copied or deleted since their last point.
//! Nothing here writes.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{fs, io, iter};

use itertools::Itertools;

use crate::disk::identity::identity_at;
use crate::disk::platform;
use crate::model::error::{Error, Result};
use crate::model::problem::Problem;
use crate::model::project::Identity;
use crate::store::location::{Label, all_labels, first_store_of, forwarded_to};

/// Forwardings are followed only this far, since they may form a circle.
const MAX_FORWARDINGS: usize = 16;

/// A store's directory, and the canonical root that it stands for now.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Home {
    pub store: PathBuf,
    pub root: PathBuf,
}

/// The store of a folder that has never moved, which is found without reading every label.
pub fn first_home(data_dir: &Path, root: &Path) -> Option<Home> {
    let Label { store, path, identity } = Label::read(&first_store_of(data_dir, root))?;
    (path == root && identity.is_some() && identity == identity_at(root)).then_some(Home { store, root: path })
}

/// Every store of a data directory.
pub struct Homes<'a> {
    data_dir: &'a Path,
    pub labels: Vec<Label>,
}

impl<'a> Homes<'a> {
    pub fn read(data_dir: &'a Path) -> Self {
        Self { data_dir, labels: all_labels(data_dir) }
    }

    /// The store of the folder at this path or, if that is gone, of the one that was there. It may have yet to be made.
    pub fn at(&self, directory: &Path) -> Result<Home> {
        let refuse = |cause: Problem| Error::BadWorkspace { path: directory.into(), cause: cause.into() };
        let root = resolved(directory);
        match fs::metadata(&root) {
            Ok(found) if found.is_dir() => Ok(self.of_folder(root)),
            Ok(_) => Err(refuse(Problem::NotADirectory)),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(refuse(Problem::of_io(&error))),
            Err(error) => self.once_at(&root).next().ok_or_else(|| refuse(Problem::of_io(&error))),
        }
    }

    fn of_folder(&self, root: PathBuf) -> Home {
        let identity = identity_at(&root);
        let same = self.labels.iter().filter(|label| label.identity == identity);
        let mut candidates = same.sorted_by_key(|label| label.path != root).chain(self.labelled(&root));
        let own = candidates.find(|label| self.folder_of(label, Some(&root)) == root);
        Home { store: own.map_or_else(|| self.unused_store(&root), |label| label.store.clone()), root }
    }

    /// Two processes that make a store for one folder at once must choose the same name.
    fn unused_store(&self, root: &Path) -> PathBuf {
        let first = first_store_of(self.data_dir, root);
        let mut names = iter::once(first.clone()).chain((2..).map(|nth: u64| first.with_extension(nth.to_string())));
        names.find(|name| self.labels.iter().all(|label| label.store != *name)).expect("the names never end")
    }

    /// The labels with this path, starting with the youngest folder's.
    fn labelled(&self, path: &Path) -> impl Iterator<Item = &Label> + use<'_> {
        let labels = self.labels.iter().filter(|label| label.path == path);
        labels.sorted_by_key(|label| Reverse(label.identity.and_then(|identity| identity.born)))
    }

    /// The stores of all folders that have had this path, first those that were last captured there.
    pub fn once_at(&self, path: &Path) -> impl Iterator<Item = Home> + use<'_> {
        let forwarded = iter::successors(Some(path.to_owned()), |path| forwarded_to(self.data_dir, path));
        let paths = forwarded.take(MAX_FORWARDINGS).collect_vec();
        let earlier = self.labels.iter().filter(move |label| paths.iter().any(|path| label.has_been_at(path)));
        let (labels, path) = (self.labelled(path).chain(earlier), path.to_owned());
        let home = move |label: &Label| Home { store: label.store.clone(), root: self.folder_of(label, Some(&path)) };
        labels.unique_by(|label| label.store.clone()).map(home)
    }

    /// Where the system shows the store's folder to be, or else where it was. `hint` is one more place to look.
    pub fn folder_of(&self, label: &Label, hint: Option<&Path>) -> PathBuf {
        // One directory can also be mounted in two places.
        let is_in_place = identity_at(&label.path) == label.identity;
        let found = label.identity.filter(|_| !is_in_place).and_then(|identity| self.find(identity, label, hint));
        // A folder that was set aside as a backup must not take the history away from the copy that replaced it.
        let is_backup = |found: &Path| !self.is_anothers(&label.store, &label.path) && is_copy_of(&label.path, found);
        found.filter(|found| !is_backup(found)).unwrap_or_else(|| label.path.clone())
    }

    /// Looks beside the store's path, and wherever a folder with a store has been seen.
    pub fn find(&self, identity: Identity, label: &Label, hint: Option<&Path>) -> Option<PathBuf> {
        // Without a birth time, an inode could as well be a deleted folder's.
        identity.born?;
        let known = self.labels.iter().map(|label| label.path.clone());
        let siblings = label.path.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
        let places = hint.map(Path::to_owned).into_iter().chain(label.aliases()).chain(known);
        let mut places = places.chain(siblings.map(|sibling| sibling.path()));
        places.find(|place| identity_at(place) == Some(identity)).map(|place| resolved(&place))
    }

    /// Whether the folder at this path belongs to a store other than this one.
    pub fn is_anothers(&self, store: &Path, path: &Path) -> bool {
        let Some(identity) = identity_at(path) else { return false };
        let is_sure = |label: &Label| identity.born.is_some() || label.path == path;
        let mut others = self.labels.iter().filter(|label| label.store.file_name() != store.file_name());
        others.any(|label| label.identity == Some(identity) && is_sure(label))
    }
}

/// Like `canonicalize`, for a path whose end may be gone.
pub fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = |above: &Path| Some(platform::real_path(above).ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().find_map(real).unwrap_or_else(|| path.clone()).components().collect()
}

/// Whether `one` has most of the names that `other` has.
pub fn is_copy_of(one: &Path, other: &Path) -> bool {
    let names = fs::read_dir(other).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let (shared, own): (Vec<_>, Vec<_>) = names.partition(|name| one.join(name).symlink_metadata().is_ok());
    shared.len() > own.len()
}
