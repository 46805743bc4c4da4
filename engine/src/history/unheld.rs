//! Follows paths through the points that do not hold them.

use std::collections::HashMap;

use crate::model::author::Author;
use crate::model::path::TreePath;
use crate::model::state::State;

struct Gap {
    last_seen: State,
    /// The latest command to rewrite the file, as long as nothing else may have.
    builder: Option<Author>,
    /// Whether a command was seen to write it. A file can also drop out of the budget unchanged.
    is_built: bool,
}

#[derive(Default)]
pub struct Unheld(HashMap<TreePath, Gap>);

fn as_command(author: &Author) -> Option<Author> {
    matches!(author, Author::Command { .. }).then(|| author.clone())
}

impl Unheld {
    /// `during` ran while the path dropped out, and `earlier` made its last known change.
    pub fn begin(&mut self, path: TreePath, last_seen: State, during: &Author, earlier: Option<&Author>) {
        let is_built = earlier.and_then(as_command).is_some();
        self.0.insert(path, Gap { last_seen, builder: as_command(during), is_built });
    }

    /// A point shows by its size and time that a file which it does not hold has changed.
    pub fn changed(&mut self, path: &TreePath, during: &Author) {
        if let Some(gap) = self.0.get_mut(path) {
            (gap.builder, gap.is_built) = (gap.builder.take().and(as_command(during)), true);
        }
    }

    /// The path's last known state and, if only the agent's commands have rebuilt it since, the latest of them.
    pub fn end(&mut self, path: &TreePath) -> Option<(State, Option<Author>)> {
        self.0.remove(path).map(|gap| (gap.last_seen, gap.builder.filter(|_| gap.is_built)))
    }
}
