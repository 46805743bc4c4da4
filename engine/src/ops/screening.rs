//! The gate for text that is not a file's, such as a command's output: which of its lines give a private file away.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, File};
use std::io::Read as _;

use bstr::ByteSlice;
use serde::Serialize;
use ts_rs::TS;

use crate::disk::exclusions::is_version_control;
use crate::disk::scan::dependencies::is_named_as_dependency;
use crate::history::by_products::{is_named_like_a_by_product, is_named_like_settings};
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::model::state::{Reason, State};
use crate::ops::gate::Gate;
use crate::ops::maintenance::quotations::QUOTABLE_BYTES;
use crate::ops::workspace::Workspace;

/// How much of the private files is read. Those nearest the top of the workspace come first.
const BUDGET_BYTES: u64 = 16 << 20;
const SECRET_NAMES: [&str; 6] = ["key", "token", "secret", "pass", "pwd", "credential"];
const COMMON_VALUES: [&str; 7] = ["true", "false", "null", "none", "localhost", "development", "production"];
/// Programs print a key cut short, so its start has to be enough.
const KEY_START: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Screened {
    Clear,
    /// The line gives nothing away, but the output of such a command may, in any encoding.
    NamesPrivateFile,
    Secret,
}

/// Judges each line by the private files on disk, and by their versions at the points from `since` on.
pub fn screen(
    workspace: &Workspace,
    since: Option<&str>,
    lines: &[String],
    control: &Control,
) -> Result<Vec<Screened>> {
    let mut screen = Screen {
        gate: Gate::new(workspace, control)?,
        workspace,
        text: lines.join("\n"),
        quoted: HashSet::new(),
        names: HashSet::new(),
        room: BUDGET_BYTES,
    };
    screen.read_disk(control)?;
    if let Some(point) = since {
        screen.read_versions(point, control)?;
    }
    Ok(lines.iter().map(|line| screen.judge(line.as_bytes())).collect())
}

struct Screen<'a> {
    gate: Gate<'a>,
    workspace: &'a Workspace,
    text: String,
    /// The parts of private files that the text holds.
    quoted: HashSet<Vec<u8>>,
    /// The names of the private files.
    names: HashSet<Vec<u8>>,
    room: u64,
}

impl Screen<'_> {
    /// Logs and build output are git-ignored too, but what they hold is what commands print anyway.
    fn is_private(&mut self, path: &TreePath, was_git_ignored: bool) -> bool {
        self.gate.keeps_out(path, false)
            || is_named_like_settings(path)
            || (!is_named_like_a_by_product(path) && !self.gate.admits(path, was_git_ignored))
    }

    fn read_disk(&mut self, control: &Control) -> Result<()> {
        let exclusions = self.workspace.exclusions()?;
        let mut directories = VecDeque::from([TreePath::new("")]);
        while let Some(directory) = directories.pop_front() {
            control.check()?;
            for entry in fs::read_dir(directory.under(&self.workspace.root)).into_iter().flatten().flatten() {
                let path = directory.join(entry.file_name().as_encoded_bytes());
                if is_version_control(path.name()) {
                    continue;
                }
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    if !is_named_as_dependency(&path) && exclusions.of(&path, true) != Some(Reason::OwnData) {
                        directories.push_back(path);
                    }
                // `.env` is often a link, and this follows it.
                } else if self.is_private(&path, false) && entry.path().is_file() {
                    let mut content = Vec::new();
                    // What cannot be opened here, a command could not read either.
                    let _ = File::open(entry.path())
                        .and_then(|file| file.take(QUOTABLE_BYTES.min(self.room)).read_to_end(&mut content));
                    self.take(&path, &content);
                }
            }
        }
        Ok(())
    }

    /// A command may have printed a value that has since been changed or deleted.
    fn read_versions(&mut self, since: &str, control: &Control) -> Result<()> {
        let store = &self.workspace.store;
        let points = store.read(|db| db.points_from(db.point(since)?.seq))?;
        self.room = BUDGET_BYTES;
        for (earlier, later) in points.iter().zip(points.iter().skip(1)) {
            control.check()?;
            for difference in store.differences(earlier.tree, later.tree)?.iter() {
                for node in [&difference.before, &difference.after] {
                    if let Ok(State::File { content, size: size @ ..=QUOTABLE_BYTES, .. }) = node.state()
                        && size <= self.room
                        && self.is_private(&difference.path, difference.git_ignored)
                    {
                        self.take(&difference.path, &store.bytes(content)?);
                    }
                }
            }
        }
        Ok(())
    }

    fn take(&mut self, path: &TreePath, content: &[u8]) {
        self.names.insert(path.name().to_vec());
        self.room = self.room.saturating_sub(content.len() as u64);
        if content.contains(&0) {
            return;
        }
        let content = content.strip_prefix(b"\xef\xbb\xbf").unwrap_or(content);
        let quoted = content.lines().flat_map(telltales).filter(|part| self.text.as_bytes().contains_str(part));
        self.quoted.extend(quoted.map(<[u8]>::to_vec));
    }

    fn judge(&self, line: &[u8]) -> Screened {
        if self.quoted.iter().any(|part| line.contains_str(part)) || looks_like_a_credential(line) {
            return Screened::Secret;
        }
        let is_private = |word: &[u8]| {
            let path = self.workspace.normalise(&TreePath::new(word.strip_suffix(b"/").unwrap_or(word)));
            self.names.contains(path.name())
                || word.starts_with(b"~/.")
                || word.starts_with(b"$HOME/.")
                || self.gate.keeps_out(&path, true)
        };
        if split(line, b" \t\"'`=:;,<>|&()").any(is_private) { Screened::NamesPrivateFile } else { Screened::Clear }
    }
}

fn split<'a>(text: &'a [u8], separators: &'static [u8]) -> impl Iterator<Item = &'a [u8]> {
    text.split(|byte| separators.contains(byte)).filter(|part| !part.is_empty())
}

fn is_named_as_secret(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_NAMES.iter().any(|word| name.contains_str(word))
}

/// The password of an address such as `postgres://me:password@host`.
fn password_in(text: &[u8]) -> Option<&[u8]> {
    let authority = split(text.split_once_str("://")?.1, b"/ \t").next()?;
    Some(authority.rsplit_once_str("@")?.0.split_once_str(":")?.1).filter(|password| !password.is_empty())
}

/// What gives a line of a private file away: all of it, its values, and its words that look like keys. Plain words do
/// not, or a comment in `.env` would hide every error message.
fn telltales(line: &[u8]) -> Vec<&[u8]> {
    let line = line.trim();
    let mut found = Vec::from_iter(password_in(line));
    if line.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).count() >= 6 {
        found.push(line);
    }
    for setting in split(line, b",;&{}") {
        let Some(at) = setting.find_byteset(b"=:") else { continue };
        let value = &setting[at + 1..];
        let value = value.split_once_str(" #").map_or(value, |(value, _comment)| value);
        let value = value.trim_with(|letter| letter.is_whitespace() || "\"'`".contains(letter));
        let shortest = if is_named_as_secret(&setting[..at]) { 3 } else { 8 };
        if value.len() >= shortest && !COMMON_VALUES.iter().any(|common| value.eq_ignore_ascii_case(common.as_bytes()))
        {
            found.push(value);
        }
    }
    let is_like_a_key = |word: &&[u8]| {
        word.len() >= 8 && word.iter().any(u8::is_ascii_digit) && word.iter().any(u8::is_ascii_alphabetic)
    };
    let keys = split(line, b" \t\"'`=:;,@<>|&(){}[]").filter(is_like_a_key);
    found.extend(keys.map(|key| &key[..key.len().min(KEY_START)]));
    found
}

/// Catches secrets whose file is elsewhere, or that came from the environment.
fn looks_like_a_credential(line: &[u8]) -> bool {
    let sets_a_secret = |word: &[u8]| {
        word.split_once_str("=").is_some_and(|(name, value)| {
            !value.is_empty() && is_named_as_secret(name) && !name.iter().any(u8::is_ascii_lowercase)
        })
    };
    line.contains_str("Bearer ") || line.fields().any(|word| sets_a_secret(word) || password_in(word).is_some())
}
