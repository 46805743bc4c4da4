use std::path::Path;

use crate::disk::platform::Event;
use crate::model::path::TreePath;
use crate::model::problem::Problem;

/// FSEvents and ReadDirectoryChangesW deliver events late, so an empty queue does not show that nothing has changed.
pub enum Watcher {}

impl Watcher {
    pub fn start(_root: &Path) -> Result<Self, Problem> {
        Err(Problem::EventsComeLate)
    }

    pub fn watch(&self, _directory: &TreePath, _path: &Path) -> bool {
        match *self {}
    }

    pub fn drain(&mut self) -> Option<Vec<Event>> {
        match *self {}
    }

    pub fn failure(&self) -> Option<Problem> {
        match *self {}
    }
}
