//! The stat cache's row for one directory. It spares a scan from reading files and from matching ignore rules.

use serde::{Deserialize, Serialize};

use crate::disk::platform::{Stamp, Stat};
use crate::disk::scan::found::Found;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::{Owner, Reason};
use crate::store::db::Db;

#[derive(Serialize, Deserialize)]
pub struct Listing<'a> {
    /// Whether the directory was listed in full. This field comes first, so that `was_complete` need not decode the
    /// rest.
    pub complete: bool,
    /// The digest of the rules that gave the verdicts.
    pub rules: Hash,
    /// A tree that is known to be in the store.
    pub tree: Option<Hash>,
    /// The directory's entries, sorted by name.
    #[serde(borrow)]
    pub entries: Vec<Listed<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct Listed<'a> {
    #[serde(serialize_with = "as_bytes")]
    pub name: &'a [u8],
    pub verdict: Verdict,
    /// A held file keeps its place in the budget.
    pub held: bool,
    file: Option<ListedFile>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ListedFile {
    pub stamp: Stamp,
    pub mode: u32,
    pub owner: Owner,
    pub content: Hash,
    /// The file was read so soon after a change that another change could leave the same stamp. Such a file is flagged
    /// and not left out, so that an edit keeps the row's length: SQLite then rewrites only the pages that differ.
    racy: bool,
}

impl<'a> Listed<'a> {
    pub fn of(name: &'a [u8], verdict: Verdict, found: &Found) -> Self {
        let (held, file) = match *found {
            Found::File { stat: Stat { stamp, mode, owner, .. }, content, racy } => {
                (true, content.map(|content| ListedFile { stamp, mode, owner, content, racy }))
            }
            _ => (false, None),
        };
        Self { name, verdict, held, file }
    }

    /// The inode of the file that was held under this name, whether or not its stamp can be trusted.
    pub fn inode(&self) -> Option<u64> {
        self.file.map(|file| file.stamp.inode)
    }

    /// The stamp that the file had, whether or not it vouches for the content.
    pub fn stamp(&self) -> Option<Stamp> {
        self.file.map(|file| file.stamp)
    }

    /// The file, if the same stamp means the same content.
    pub fn file(&self) -> Option<ListedFile> {
        self.file.filter(|file| !file.racy)
    }
}

fn as_bytes<S: serde::Serializer>(name: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(name)
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Verdict {
    pub directory: bool,
    pub excluded: Option<Reason>,
    pub ignored: bool,
}

impl<'a> Listing<'a> {
    /// A row that does not decode is only a cache miss.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    pub fn was_complete(bytes: &[u8]) -> bool {
        postcard::from_bytes(bytes).unwrap_or(false)
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_extend(self, Vec::with_capacity(80 + 96 * self.entries.len())).expect("a listing always encodes")
    }
}

/// Stops the cache from vouching for the files that `is_doubtful` picks, and for any tree. Every process reloads it.
pub fn forget_content(db: Db, is_doubtful: impl Fn(&TreePath, Hash) -> bool) -> Result<()> {
    for (directory, bytes) in db.listings()? {
        let kept = Listing::decode(&bytes).map(|mut listing| {
            listing.tree = None;
            for Listed { name, file, .. } in &mut listing.entries {
                // The entry stays, since its inode tells a later rename from a file that was moved in.
                if let Some(file) = file.as_mut().filter(|file| is_doubtful(&directory.join(name), file.content)) {
                    (file.content, file.racy) = (Hash::of(b""), true);
                }
            }
            listing.encode()
        });
        if kept.as_ref() != Some(&bytes) {
            db.save_listing(&directory, kept.as_deref())?;
        }
    }
    db.count_sweep()
}
