//! Git's patch format. A binary file is written as lines too, as `git diff --text` does, which `git apply` accepts.

use std::fmt::Write;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput, Token};

use crate::model::change::FileChange;
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::model::state::State;
use crate::ops::workspace::Workspace;

const CONTEXT: u32 = 3;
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
    [format!("{header}--- {old_name}\n+++ {new_name}\n").into(), hunks(&old, &new)].concat()
}

/// imara-diff prints only text, and a patch has to carry any bytes.
fn hunks(old: &[u8], new: &[u8]) -> Vec<u8> {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let changes: Vec<_> = diff.hunks().collect();
    let mut patch = Vec::new();
    let print = |patch: &mut Vec<u8>, sign: u8, side: &[Token], lines: Range<u32>| {
        for line in lines.map(|index| input.interner[side[index as usize]]) {
            let end: &[u8] = if line.ends_with(b"\n") { b"" } else { b"\n\\ No newline at end of file\n" };
            patch.extend([&[sign], line, end].concat());
        }
    };
    for group in changes.chunk_by(|one, next| next.before.start - one.before.end <= 2 * CONTEXT) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let (above, below) =
            (first.before.start.min(CONTEXT), (input.before.len() as u32 - last.before.end).min(CONTEXT));
        let span = |start: u32, end: u32| {
            let count = above + end - start + below;
            format!("{},{count}", start - above + u32::from(count > 0))
        };
        let (old_span, new_span) = (span(first.before.start, last.before.end), span(first.after.start, last.after.end));
        patch.extend(format!("@@ -{old_span} +{new_span} @@\n").bytes());
        let mut next = first.before.start - above;
        for change in group {
            print(&mut patch, b' ', &input.before, next..change.before.start);
            print(&mut patch, b'-', &input.before, change.before.clone());
            print(&mut patch, b'+', &input.after, change.after.clone());
            next = change.before.end;
        }
        print(&mut patch, b' ', &input.before, next..next + below);
    }
    patch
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
