//! Finds the files that another program is using. Replacing one would send that program's later writes to a file that
//! has no name any more.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::disk::platform;
use crate::disk::scan::read::read_head;
use crate::model::database;
use crate::model::path::TreePath;

/// This pause is long enough for an editor's save to end, and for a starting process to close what it inherited.
const SECOND_LOOK_AFTER: Duration = Duration::from_millis(30);

/// Each file that is open for writing, or is part of a database and open at all, with its program where that is known.
#[tracing::instrument(skip_all)]
pub fn in_use(root: &Path, files: &[(TreePath, bool)]) -> BTreeMap<TreePath, Option<String>> {
    let first = look(root, files);
    if first.is_empty() {
        return first;
    }
    std::thread::sleep(SECOND_LOOK_AFTER);
    look(root, files)
}

/// Each file comes with whether it is known to be part of a database.
fn look(root: &Path, files: &[(TreePath, bool)]) -> BTreeMap<TreePath, Option<String>> {
    if files.is_empty() {
        return BTreeMap::new();
    }
    let on_disk: Vec<PathBuf> = files.iter().map(|(path, _)| path.under(root)).collect();
    let is_database = |file: usize| files[file].1 || database::starts_like_a_database(&read_head(&on_disk[file]));
    let lockers =
        (0..files.len()).filter(|&file| files[file].1).filter_map(|file| platform::locker(file, &on_disk[file]));
    let openers = platform::openers(&on_disk).into_iter().filter(|opener| opener.writes || is_database(opener.file));
    // A later entry replaces an earlier one, so `/proc` goes last: it knows more programs' names than a lock does.
    lockers.chain(openers).map(|opener| (files[opener.file].0.clone(), opener.program)).collect()
}
