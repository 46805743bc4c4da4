//! What a copy says of itself, so that nothing has to read its objects.

use gix_hash::ObjectId;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::disk::repository_copy::walk::Names;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::problem::Problem;
use crate::store::Store;

/// The directory in a stored copy that has both files. It is never written out.
pub const MANIFEST: &str = "filesnap-manifest";
pub const SUMMARY: &str = "summary";
pub const NAMES: &str = "names";

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    /// The commits of the repository's own branches and tags, in hex. A remote has the rest.
    pub tips: Vec<String>,
    /// The next copy adds to this copy's objects only if its terms are the same.
    pub terms: Option<Hash>,
}

impl Summary {
    /// A copy of store format 2 has no manifest, and gives `None`.
    pub fn of(store: &Store, copy: Hash) -> Result<Option<Self>> {
        content_of(store, copy, SUMMARY)?.map(|content| decode(store, content)).transpose()
    }

    pub fn tips(&self) -> impl Iterator<Item = ObjectId> {
        self.tips.iter().flat_map(|tip| ObjectId::from_hex(tip.as_bytes()))
    }
}

/// The list of every path in the copy's commits, stash and index. `None` for a copy of store format 2.
pub fn names_list(store: &Store, copy: Hash) -> Result<Option<Hash>> {
    content_of(store, copy, NAMES)
}

pub fn names_in(store: &Store, list: Hash) -> Result<Names> {
    let listed: Vec<(Vec<u8>, Vec<Vec<u8>>)> = decode(store, list)?;
    Ok(listed.into_iter().map(|(path, names)| (TreePath::new(path), names.into_iter().collect())).collect())
}

pub fn paths_in(store: &Store, list: Hash) -> Result<Vec<TreePath>> {
    Ok(names_in(store, list)?.iter().flat_map(|(path, names)| names.iter().map(|name| path.join(name))).collect())
}

pub fn encode_names(names: &Names) -> Vec<u8> {
    let listed = names.iter().map(|(directory, names)| (directory.bytes(), names.iter().sorted().collect_vec()));
    encode(&listed.sorted().collect_vec())
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("a manifest always encodes")
}

fn content_of(store: &Store, copy: Hash, name: &str) -> Result<Option<Hash>> {
    Ok(store.state(copy, &TreePath::new(format!("{MANIFEST}/{name}")))?.ok().and_then(|state| state.content()))
}

fn decode<T: for<'a> Deserialize<'a>>(store: &Store, content: Hash) -> Result<T> {
    postcard::from_bytes(&store.bytes(content)?).map_err(|_| Error::damaged(Problem::TreeUndecodable))
}
