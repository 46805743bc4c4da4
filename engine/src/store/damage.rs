//! Remembers damage that was met, in a file of its own, since the database may be unable to take a write.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::problem::Problem;
use crate::store::files::open_private;

const NOTE: &str = "damage.json";

/// How much is known to be damaged, from the least to the most.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extent {
    /// An object fails its check, or is missing.
    Content,
    /// SQLite cannot read some page, which may belong to a mere cache.
    Pages,
    /// Rows that are no cache are lost, so only a repair helps.
    Records,
}

#[derive(Serialize, Deserialize)]
pub struct Damage {
    pub extent: Extent,
    pub cause: Problem,
}

pub fn remembered(directory: &Path) -> Option<Damage> {
    serde_json::from_slice(&fs::read(directory.join(NOTE)).ok()?).ok()
}

/// Notes damage on disk. This never fails, since failing to write the note must not hide the damage from the caller.
pub fn remember(directory: &Path, extent: Extent, cause: &Problem) {
    if remembered(directory).is_none_or(|known| known.extent < extent) {
        let note = serde_json::to_vec(&Damage { extent, cause: cause.clone() }).expect("a note always encodes");
        let _ = open_private(&directory.join(NOTE)).and_then(|mut file| file.set_len(0).and(file.write_all(&note)));
    }
}

pub fn forget(directory: &Path) {
    let _ = fs::remove_file(directory.join(NOTE));
}
