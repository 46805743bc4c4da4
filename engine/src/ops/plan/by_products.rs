//! Git-ignored logs and build output. Taking them back helps nobody, and fights with the programs that write them.

use std::collections::HashSet;

use bstr::ByteSlice;

use crate::model::author::Author;
use crate::model::path::TreePath;
use crate::model::plan::PlannedFile;
use crate::ops::plan::draft::{Bond, Draft};

const FOLDERS: [&str; 14] = [
    "log", "logs", "tmp", "temp", "dist", "build", "out", "target", "bin", "obj", "coverage", ".next", ".nuxt",
    ".output",
];
const EXTENSIONS: [&str; 9] = ["log", "pid", "o", "a", "so", "pyc", "class", "map", "tsbuildinfo"];

fn is_named_like_one(path: &TreePath) -> bool {
    let is_among = |names: &[&str], name: &[u8]| names.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()));
    // A rotated log has a number after its extension.
    let extension = path.name().split_str(".").skip(1).filter(|part| !part.iter().all(u8::is_ascii_digit)).last();
    extension.is_some_and(|extension| is_among(&EXTENSIONS, extension))
        || path.ancestors().any(|folder| is_among(&FOLDERS, folder.name()))
}

impl Draft {
    /// Unselects logs and build output that merely changed. A deleted one still comes back, and one that a tool edited
    /// is the agent's work.
    pub fn spare_by_products(&mut self) {
        let bonded: HashSet<_> = self.bonds.iter().flat_map(Bond::paths).collect();
        for (path, PlannedFile { file, selected, .. }) in &mut self.files {
            let is_edited = file.authors.iter().any(|author| matches!(author, Author::Tool { .. }));
            if *selected
                && file.git_ignored
                && !file.before.is_absent()
                && !is_edited
                && !bonded.contains(path)
                && is_named_like_one(path)
            {
                *selected = false;
                self.by_products.insert(path.clone());
            }
        }
    }
}
