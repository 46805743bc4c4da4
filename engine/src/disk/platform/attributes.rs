//! Extended attributes, among which Linux keeps a file's ACL.

use std::fs::File;
use std::io;

use rustix::fs::{XattrFlags, fgetxattr, fgetxattr_query, flistxattr, flistxattr_query, fremovexattr, fsetxattr};

const ACCESS_LIST: &str = "system.posix_acl_access";
/// These attributes vouch for a file's bytes or give them privileges, so they must not pass to other bytes.
const BOUND_TO_CONTENT: [&str; 4] = ["security.capability", "security.ima", "security.evm", "com.apple.cs."];

/// Gives a new file the attributes of the one that it replaces. Call it before setting the mode, which an ACL changes.
pub fn carry_over(old: &File, new: &File) -> io::Result<()> {
    let list = flistxattr_query(old).and_then(|size| read(size, |bytes| flistxattr(old, bytes))).unwrap_or_default();
    let is_wanted =
        |name: &&[u8]| !name.is_empty() && !BOUND_TO_CONTENT.iter().any(|start| name.starts_with(start.as_bytes()));
    let (access_lists, others): (Vec<_>, Vec<_>) =
        list.split(|&byte| byte == 0).filter(is_wanted).partition(|name| name.starts_with(b"system."));
    let copy = |name: &[u8]| {
        let value = read(fgetxattr_query(old, name)?, |bytes| fgetxattr(old, name, bytes))?;
        fsetxattr(new, name, &value, XattrFlags::empty())
    };
    // Failures are ignored: only the system may set some attributes, and the file matters more than they do.
    others.into_iter().for_each(|name| _ = copy(name));
    // The new file may have inherited an ACL from its directory that the old one did not have.
    let _ = fremovexattr(new, ACCESS_LIST);
    // A failure here is an error, since without its ACL the file could be open to people whom the ACL kept out.
    Ok(access_lists.into_iter().try_for_each(copy)?)
}

fn read(size: usize, fill: impl Fn(&mut [u8]) -> rustix::io::Result<usize>) -> rustix::io::Result<Vec<u8>> {
    let mut bytes = vec![0; size];
    let length = fill(&mut bytes)?;
    bytes.truncate(length);
    Ok(bytes)
}
