//! Git's patch format. A binary file is written as lines too, as `git diff --text` does, which `git apply` accepts.

use std::fmt::Write;

use crate::history::line_diff::hunks_between;
use crate::history::lines::{MAX_TEXT_BYTES, split_lines};
use crate::model::change::FileChange;
use crate::model::error::{Error, Result};
use crate::model::path::TreePath;
use crate::model::plan::Hunk;
use crate::model::state::State;
use crate::store::Store;

const CONTEXT: usize = 3;
const NO_NEWLINE: &[u8] = b"\n\\ No newline at end of file\n";
const NOTHING: &str = "/dev/null";

/// Writes changes as Git's patches, a piece at a time.
pub struct Patcher<'a> {
    pub store: &'a Store,
    /// The hash function for the ids in `index` lines, by which `git apply --3way` finds the versions to merge.
    pub hash: gix_hash::Kind,
    /// In a patch for display, a binary file gets only a line that says it is binary.
    pub for_display: bool,
}

type Out<'a> = &'a mut dyn FnMut(&[u8]);

/// Git has no mode for a directory.
fn git_mode(state: &State) -> Option<u32> {
    match *state {
        State::File { mode, .. } => Some(if mode & 0o100 == 0 { 0o100644 } else { 0o100755 }),
        State::Link(_) => Some(0o120000),
        State::Absent | State::Directory { .. } => None,
    }
}

fn size_of_state(state: &State) -> u64 {
    if let State::Link(target) = state { target.0.len() as u64 } else { state.size() }
}

impl Patcher<'_> {
    /// Writes nothing for a path outside the workspace, since `git apply` refuses a whole patch that leaves its directory.
    pub fn write(&self, FileChange { path, before, after, binary, .. }: &FileChange, out: Out) -> Result<()> {
        let (is_link, hides_lines) = (|state: &State| matches!(state, State::Link(_)), self.for_display && *binary);
        match (git_mode(before), git_mode(after)) {
            _ if path.is_outside() => Ok(()),
            (Some(_), Some(_)) if is_link(before) != is_link(after) => {
                self.entry(path, [before, &State::Absent], hides_lines, out)?;
                self.entry(path, [&State::Absent, after], hides_lines, out)
            }
            _ => self.entry(path, [before, after], hides_lines, out),
        }
    }

    fn entry(&self, path: &TreePath, [before, after]: [&State; 2], hides_lines: bool, out: Out) -> Result<()> {
        let (modes, ids) = ((git_mode(before), git_mode(after)), (self.blob_id(before)?, self.blob_id(after)?));
        if modes.0 == modes.1 && ids.0 == ids.1 {
            return Ok(());
        }
        let (old_name, new_name) = (quote("a/", path), quote("b/", path));
        let (mode_lines, same_mode) = match modes {
            (None, Some(mode)) => (format!("new file mode {mode:o}\n"), String::new()),
            (Some(mode), None) => (format!("deleted file mode {mode:o}\n"), String::new()),
            (Some(old), Some(new)) if old != new => (format!("old mode {old:o}\nnew mode {new:o}\n"), String::new()),
            (mode, _) => (String::new(), format!(" {:o}", mode.unwrap_or_default())),
        };
        let index = if ids.0 == ids.1 { String::new() } else { format!("index {}..{}{same_mode}\n", ids.0, ids.1) };
        out(format!("diff --git {old_name} {new_name}\n{mode_lines}{index}").as_bytes());

        let (old_name, new_name) = (modes.0.map_or(NOTHING, |_| &old_name), modes.1.map_or(NOTHING, |_| &new_name));
        let largest = size_of_state(before).max(size_of_state(after));
        if ids.0 == ids.1 || largest == 0 {
            return Ok(());
        }
        if hides_lines {
            out(format!("Binary files {old_name} and {new_name} differ\n").as_bytes());
            return Ok(());
        }
        out(format!("--- {old_name}\n+++ {new_name}\n").as_bytes());
        if largest > MAX_TEXT_BYTES {
            return self.whole_rewrite(before, after, out);
        }
        let bytes = |state| {
            let mut bytes = Vec::new();
            self.stream(state, &mut |piece| bytes.extend(piece)).map(|()| bytes)
        };
        out(&hunks(&bytes(before)?, &bytes(after)?));
        Ok(())
    }

    fn stream(&self, state: &State, take: Out) -> Result<()> {
        if let State::Link(target) = state {
            take(&target.0);
        }
        state.content().map_or(Ok(()), |content| {
            self.store.stream(content, |piece| {
                take(piece);
                Ok(())
            })
        })
    }

    fn blob_id(&self, state: &State) -> Result<gix_hash::ObjectId> {
        let mut hasher = gix_hash::hasher(self.hash);
        hasher.update(format!("blob {}\0", size_of_state(state)).as_bytes());
        self.stream(state, &mut |piece| hasher.update(piece))?;
        Ok(hasher.try_finalize().ok().filter(|_| git_mode(state).is_some()).unwrap_or(self.hash.null()))
    }

    /// One hunk that replaces every line, so that a file of any size needs only a piece of it in memory.
    fn whole_rewrite(&self, before: &State, after: &State, out: Out) -> Result<()> {
        let span = |state| {
            let (mut lines, mut ends_open) = (0, false);
            self.stream(state, &mut |piece| {
                lines += piece.iter().filter(|&&byte| byte == b'\n').count();
                ends_open = piece.last().map_or(ends_open, |&last| last != b'\n');
            })?;
            lines += usize::from(ends_open);
            Ok::<_, Error>(format!("{},{lines}", lines.min(1)))
        };
        out(format!("@@ -{} +{} @@\n", span(before)?, span(after)?).as_bytes());
        for (sign, state) in [(b'-', before), (b'+', after)] {
            let mut at_line_start = true;
            self.stream(state, &mut |piece| {
                let mut signed = Vec::with_capacity(piece.len());
                for line in split_lines(piece) {
                    signed.extend(at_line_start.then_some(sign));
                    signed.extend(line);
                    at_line_start = line.ends_with(b"\n");
                }
                out(&signed);
            })?;
            if !at_line_start {
                out(NO_NEWLINE);
            }
        }
        Ok(())
    }
}

/// imara-diff prints only text, and a patch has to carry any bytes.
fn hunks(old: &[u8], new: &[u8]) -> Vec<u8> {
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (split_lines(old).collect(), split_lines(new).collect());
    let mut patch = Vec::new();
    let print = |patch: &mut Vec<u8>, sign: u8, lines: &[&[u8]]| {
        for line in lines {
            patch.extend([&[sign][..], *line, if line.ends_with(b"\n") { b"" } else { NO_NEWLINE }].concat());
        }
    };
    for group in hunks_between(old, new).chunk_by(|one, next| next.before.0 - one.before.1 <= 2 * CONTEXT) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let (above, below) = (first.before.0.min(CONTEXT), (old_lines.len() - last.before.1).min(CONTEXT));
        let span = |start: usize, end: usize| {
            let count = above + end - start + below;
            format!("{},{count}", start - above + usize::from(count > 0))
        };
        let (old_span, new_span) = (span(first.before.0, last.before.1), span(first.after.0, last.after.1));
        patch.extend(format!("@@ -{old_span} +{new_span} @@\n").bytes());
        let mut next = first.before.0 - above;
        for Hunk { before, after } in group {
            print(&mut patch, b' ', &old_lines[next..before.0]);
            print(&mut patch, b'-', &old_lines[before.0..before.1]);
            print(&mut patch, b'+', &new_lines[after.0..after.1]);
            next = before.1;
        }
        print(&mut patch, b' ', &old_lines[next..next + below]);
    }
    patch
}

/// Quotes a path as a C string, unless the name is plain.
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
