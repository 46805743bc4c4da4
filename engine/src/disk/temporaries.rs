//! The names under which the writer prepares a file beside its place.

use std::path::PathBuf;

use bstr::ByteSlice;

pub fn temporary_name(restore: &str, index: usize) -> PathBuf {
    format!(".filesnap-{restore}-{index}.tmp").into()
}

/// Whether a name is one of the writer's temporary files. Scans skip these, so that one left by a kill enters no point.
pub fn is_temporary(name: &[u8]) -> bool {
    let middle = name.strip_prefix(b".filesnap-").and_then(|rest| rest.strip_suffix(b".tmp"));
    middle.and_then(|middle| middle.split_once_str("-")).is_some_and(|(restore, index)| {
        restore.len() == 16 && restore.iter().all(u8::is_ascii_hexdigit) && index.iter().all(u8::is_ascii_digit)
    })
}
