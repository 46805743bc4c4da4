//! Tells one directory from another that has taken its path.

use std::path::Path;

use crate::disk::platform;
use crate::model::project::Identity;

pub fn identity_at(path: &Path) -> Option<Identity> {
    let born = platform::stat(&platform::lstat(path).ok()?).born;
    Some(Identity { inode: platform::file_number(path).ok()?, born })
}
