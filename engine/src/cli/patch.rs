//! Git's patch format. A binary file is written as lines too, as `git diff --text` does, which `git apply` accepts.

use std::fmt::Write;

use filesnap::{FileChange, Result, State, TreePath, Workspace};

const NOTHING: &str = "/dev/null";

/// Git's mode and bytes for a state. It has none for a directory.
fn side(workspace: &Workspace, state: &State) -> Result<Option<(u32, Vec<u8>)>> {
    Ok(match *state {
        State::File { content, mode, .. } => {
            Some((if mode & 0o100 == 0 { 0o100644 } else { 0o100755 }, workspace.content(content, 0..u64::MAX)?.0))
        }
        State::Link(ref target) => Some((0o120000, target.0.to_vec())),
        State::Absent | State::Directory { .. } => None,
    })
}

/// With `for_display`, a binary file gets a line that says so.
pub fn patch(workspace: &Workspace, file: &FileChange, for_display: bool) -> Result<Vec<u8>> {
    let (before, after) = (side(workspace, &file.before)?, side(workspace, &file.after)?);
    let one = |before, after| entry(&file.path, before, after, for_display && file.binary);
    let is_link = |state: &State| matches!(state, State::Link(_));
    Ok(match (&before, &after) {
        _ if before == after => vec![],
        (Some(_), Some(_)) if is_link(&file.before) != is_link(&file.after) => {
            [one(before, None), one(None, after)].concat()
        }
        _ => one(before, after),
    })
}

fn entry(path: &TreePath, before: Option<(u32, Vec<u8>)>, after: Option<(u32, Vec<u8>)>, hide_lines: bool) -> Vec<u8> {
    let (old_name, new_name) = (quote("a/", path), quote("b/", path));
    let modes = match (&before, &after) {
        (None, Some((mode, _))) => format!("new file mode {mode:o}\n"),
        (Some((mode, _)), None) => format!("deleted file mode {mode:o}\n"),
        (Some((old, _)), Some((new, _))) if old != new => format!("old mode {old:o}\nnew mode {new:o}\n"),
        _ => String::new(),
    };
    let header = format!("diff --git {old_name} {new_name}\n{modes}");
    let (old_name, new_name) =
        (if before.is_some() { &old_name } else { NOTHING }, if after.is_some() { &new_name } else { NOTHING });
    let (old, new) = (before.unwrap_or_default().1, after.unwrap_or_default().1);
    if old == new {
        return header.into();
    }
    if hide_lines {
        return format!("{header}Binary files {old_name} and {new_name} differ\n").into();
    }
    let unified = diffy::create_patch_bytes(&old, &new).to_bytes();
    let hunks = unified.splitn(3, |&byte| byte == b'\n').last().unwrap_or_default();
    [format!("{header}--- {old_name}\n+++ {new_name}\n").as_bytes(), hunks].concat()
}

/// As a C string, unless the name is plain.
fn quote(prefix: &str, path: &TreePath) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"\\".contains(byte);
    if path.bytes().iter().all(is_plain) {
        return format!("{prefix}{path}");
    }
    let mut quoted = format!("\"{prefix}");
    for byte in path.bytes() {
        if is_plain(byte) || *byte == b' ' {
            quoted.push(char::from(*byte))
        } else {
            _ = write!(quoted, "\\{byte:03o}")
        }
    }
    quoted + "\""
}
