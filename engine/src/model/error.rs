//! How an operation fails.

use std::io;
use std::path::Path;

use crate::model::problem::Problem;

/// A problem that ends an operation. Its `Display` names the cause and the next step.
pub type Error = Problem;

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) trait At<T> {
    /// Names the path that an I/O error is about.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::file_unusable(path, Problem::of_io(&error)))
    }
}
