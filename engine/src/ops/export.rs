//! Takes points and turns elsewhere: as a folder, as one patch, or as a patch for each turn.

use std::fs::{self, File};
use std::io::{BufWriter, Write as _};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::disk::checkout::{CheckedOut, check_out};
use crate::disk::export::{Written, create_directory, refuse_unless_empty, write_tree};
use crate::disk::git::{Layout, enclosing_top};
use crate::disk::scan::Scan;
use crate::disk::scan::context::Site;
use crate::history::patch::Patcher;
use crate::model::change::{Detail, FileChange};
use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::path::TreePath;
use crate::model::restore::FailedPath;
use crate::ops::compare::compare_sides;
use crate::ops::root::resolved;
use crate::ops::workspace::Workspace;

const MAX_PATCH_BYTES: usize = 16 << 20;
const SUBJECT_CHARACTERS: usize = 72;

#[derive(Serialize, TS)]
pub struct ExportedPoint {
    pub path: String,
    /// How many files and links it has.
    pub written: usize,
    pub failed: Vec<FailedPath>,
    /// How many paths the point lacks that the user would not expect it to.
    pub unprotected: u64,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Patch {
    pub base64: String,
    pub files: usize,
    /// Some files are left out, since the patch would be over 16 MiB.
    pub is_cut: bool,
}

#[derive(Deserialize, TS)]
pub struct TitledTurn {
    pub key: String,
    pub subject: String,
}

#[derive(Serialize, TS)]
pub struct ExportedPatches {
    pub path: String,
    /// The names of the patches, in the order to apply them.
    pub files: Vec<String>,
}

/// `to` is relative to the workspace, or absolute.
pub fn export_point(workspace: &Workspace, point: &str, to: &Path, control: &Control) -> Result<ExportedPoint> {
    let (point, to) = (workspace.point(point)?, resolved(&workspace.root.join(to)));
    let Written { files, failed } = write_tree(&workspace.store, point.tree, &to, control)?;
    Ok(ExportedPoint { path: to.display().to_string(), written: files, failed, unprotected: point.unprotected })
}

/// Its paths are relative to the workspace.
pub fn patcher_for(workspace: &Workspace) -> Patcher<'_> {
    let hash = enclosing_top(&workspace.root).map_or(gix_hash::Kind::Sha1, |top| Layout::of(top).hash_kind());
    Patcher { store: &workspace.store, hash, prefix: TreePath::default(), for_display: false }
}

/// Only of `paths` and what is below them, if there are any.
pub fn make_patch(
    workspace: &Workspace,
    session: &str,
    sides: (Option<&str>, Option<&str>),
    paths: &[TreePath],
    control: &Control,
) -> Result<Patch> {
    let paths = paths.iter().map(|path| workspace.normalise(path)).collect_vec();
    let mut changes = compare_sides(workspace, session, sides, Detail::Bare, control)?.comparison.files;
    changes.retain(|file| paths.is_empty() || paths.iter().any(|wanted| wanted.covers(&file.path)));
    let (patcher, mut patch, mut files, mut is_cut) = (patcher_for(workspace), Vec::new(), 0, false);
    for change in &changes {
        control.check()?;
        let start = patch.len();
        patcher.write(change, &mut |piece| {
            if patch.len() <= MAX_PATCH_BYTES {
                patch.extend(piece)
            }
        })?;
        if patch.len() > MAX_PATCH_BYTES {
            patch.truncate(start);
            is_cut = true;
        }
        files += usize::from(patch.len() > start);
    }
    Ok(Patch { base64: BASE64_STANDARD.encode(patch), files, is_cut })
}

/// Each patch starts where the one before it ended, so that they apply in a row. It therefore also has what the user
/// changed just before its turn.
pub fn export_patches(
    workspace: &Workspace,
    session: &str,
    turns: &[TitledTurn],
    to: &Path,
    control: &Control,
) -> Result<ExportedPatches> {
    let (root, to) = (&workspace.root, resolved(&workspace.root.join(to)));
    refuse_unless_empty(&to)?;
    let (mut commits, mut previous_end) = (Vec::new(), None);
    for TitledTurn { key, subject } in turns {
        let points = workspace.store.read(|db| db.points_of_turn(key))?;
        let (first, last) = points.first().zip(points.last()).ok_or_else(|| Error::UnknownPoint(key.clone()))?;
        let start = previous_end.replace(last.id.clone()).unwrap_or(first.id.clone());
        let mut changes =
            compare_sides(workspace, session, (Some(&start), Some(&last.id)), Detail::Bare, control)?.comparison.files;
        changes.retain(|file| !file.git_ignored && !file.path.is_outside() && file.shows_in_git());
        if !changes.is_empty() {
            commits.push((one_line(subject), last.at, changes));
        }
    }

    create_directory(&to).at(&to)?;
    let prefix = enclosing_top(root).map(|top| TreePath::locate(top, root)).unwrap_or_default();
    let (patcher, mut files) = (Patcher { prefix, ..patcher_for(workspace) }, Vec::new());
    for (index, (subject, at, changes)) in commits.iter().enumerate() {
        let words = subject.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(6).join("-");
        let name = format!("{:04}-{}.patch", index + 1, words.chars().take(40).collect::<String>());
        let path = to.join(&name);
        write_mail(&patcher, &path, (subject, *at), changes).inspect_err(|_| drop(fs::remove_file(&path)))?;
        files.push(name);
    }
    Ok(ExportedPatches { path: to.display().to_string(), files })
}

fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()).join(" ");
    if words.is_empty() { "A turn".into() } else { words.chars().take(SUBJECT_CHARACTERS).collect() }
}

fn write_mail(patcher: &Patcher, path: &Path, (subject, at): (&str, i64), changes: &[FileChange]) -> Result<()> {
    // `git am` takes carriage returns off the lines of a plain mail, and ends them at a NUL.
    let mut is_plain = true;
    changes.iter().try_for_each(|change| {
        patcher.write(change, &mut |piece| is_plain &= !piece.contains(&b'\r') && !piece.contains(&0))
    })?;
    let subject = if subject.is_ascii() && !subject.contains("=?") {
        subject.into()
    } else {
        format!("=?UTF-8?B?{}?=", BASE64_STANDARD.encode(subject))
    };
    let date = jiff::Timestamp::from_millisecond(at).unwrap_or_default().strftime("%a, %d %b %Y %H:%M:%S +0000");
    let encoding = if is_plain { "8bit" } else { "base64" };

    let mut file = BufWriter::new(File::create_new(path).at(path)?);
    let mut written = write!(
        file,
        "From {:040} Mon Sep 17 00:00:00 2001\nFrom: Agent <agent@example.invalid>\nDate: {date}\nSubject: [PATCH] {subject}\n\
         Content-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: {encoding}\n\n",
        0
    );
    let mut pending = Vec::new();
    let mut put = |piece: &[u8], is_last: bool| {
        pending.extend(piece);
        // A line of base64 holds 57 bytes, and only the last may hold fewer.
        let ready = if is_plain || is_last { pending.len() } else { pending.len() / 57 * 57 };
        let ready = pending.drain(..ready).collect_vec();
        let bytes = if is_plain {
            ready
        } else {
            ready.chunks(57).flat_map(|line| (BASE64_STANDARD.encode(line) + "\n").into_bytes()).collect()
        };
        if written.is_ok() {
            written = file.write_all(&bytes);
        }
    };
    put(b"---\n", false);
    changes.iter().try_for_each(|change| patcher.write(change, &mut |piece| put(piece, false)))?;
    put(b"", true);
    written.and_then(|()| file.flush()).at(path)
}

/// With no point, it is of the workspace now. `to` is a scratch folder, and `after` the token of the checkout before.
pub fn check_out_point(
    workspace: &Workspace,
    point: Option<&str>,
    to: &Path,
    after: Option<&str>,
    control: &Control,
) -> Result<CheckedOut> {
    let (Workspace { root, settings, store, .. }, to) = (workspace, resolved(to));
    if to.starts_with(root) || root.starts_with(&to) {
        return Err(Error::BadRequest(format!(
            "{} overlaps the workspace. Name a scratch folder elsewhere.",
            to.display()
        )));
    }
    let tree = match point {
        Some(id) => workspace.point(id)?.tree,
        None => workspace.lock(control)?.scan(&Scan::default())?.tree,
    };
    check_out(Site { root, settings, store, control }, tree, &to, after)
}
