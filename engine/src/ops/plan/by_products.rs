//! Git-ignored logs and build output. Taking them back helps nobody, and fights with the programs that write them.

use std::collections::HashSet;

use crate::history::by_products::is_named_like_a_by_product;
use crate::model::author::Author;
use crate::model::path::TreePath;
use crate::model::plan::PlannedFile;
use crate::ops::plan::draft::{Bond, Draft};

impl Draft {
    /// Unselects logs and build output that merely changed. A deleted one still comes back, one that a tool edited
    /// is the agent's work, and one that the request names, or whose output folder is, was asked for.
    pub fn spare_by_products(&mut self, named: &[TreePath]) {
        let is_output = |named: &TreePath| is_named_like_a_by_product(&named.join(b"file"));
        let bonded: HashSet<_> = self.bonds.iter().flat_map(Bond::paths).collect();
        for (path, PlannedFile { file, selected, conflict, .. }) in &mut self.files {
            let is_edited = file.authors.iter().any(|author| matches!(author, Author::Tool { .. }));
            // A log that a command began and a job went on with is no conflict for the user to settle.
            let is_by_hand = file.authors.iter().any(|author| matches!(author, Author::Outside { .. }));
            if (*selected || (conflict.is_some() && !is_by_hand))
                && file.git_ignored
                && !file.before.is_absent()
                && !is_edited
                && !bonded.contains(path)
                && is_named_like_a_by_product(path)
                && !named.iter().any(|named| named == path || (named.covers(path) && is_output(named)))
            {
                (*selected, *conflict) = (false, None);
                self.by_products.insert(path.clone());
            }
        }
    }
}
