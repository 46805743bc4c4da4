//! Tells one directory from another that has taken its path.

use std::path::Path;

use crate::disk::platform;
use crate::disk::platform::Stat;
use crate::model::project::Identity;

pub fn identity_at(path: &Path) -> Option<Identity> {
    let Stat { stamp, born, .. } = platform::stat(&path.symlink_metadata().ok()?);
    Some(Identity { inode: stamp.inode, born })
}
