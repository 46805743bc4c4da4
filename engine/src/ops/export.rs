//! Takes points and turns elsewhere: as a folder, as one patch, or as a patch for each turn.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write as _};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::disk::export::{Written, create_directory, refuse_unless_empty, write_into, writes_of};
use crate::disk::git::{Layout, enclosing_top};
use crate::history::changes::History;
use crate::history::lines::count_lines;
use crate::history::patch::Patcher;
use crate::model::change::{Detail, FileChange};
use crate::model::control::Control;
use crate::model::error::{At, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::restore::FailedPath;
use crate::ops::blobs::Blobs;
use crate::ops::compare::compare_sides;
use crate::ops::gate::Gate;
use crate::ops::loose_ends::git::top_on_disk;
use crate::ops::root::resolved;
use crate::ops::series::{Needed, TurnCommits, commits_of_turns, ends_of_turn};
use crate::ops::workspace::Workspace;
use crate::store::Store;

const MAX_PATCH_BYTES: usize = 16 << 20;
const SUBJECT_CHARACTERS: usize = 72;
const AGENT: &str = "Agent <agent@example.invalid>";
const OTHERS: &str = "Workspace <workspace@example.invalid>";
const EARLIER_WORK: &str = "Earlier uncommitted work";
const BETWEEN_TURNS: &str = "Edits between turns";

#[derive(Serialize, TS)]
pub struct ExportedPoint {
    pub path: String,
    pub written: usize,
    /// How many of those Git ignores. They may hold secrets.
    pub ignored: usize,
    pub failed: Vec<FailedPath>,
    /// How many paths the point lacks that the user would not expect it to.
    pub unprotected: u64,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Patch {
    pub base64: String,
    /// A renamed file counts once.
    pub files: usize,
    /// How many files are left out for being git-ignored or excluded.
    pub withheld: usize,
    /// Some files are left out, since the patch would be over 16 MiB.
    pub is_cut: bool,
}

#[derive(Serialize, TS)]
pub struct TurnDiff {
    pub text: String,
    /// The files that the turn also changed.
    pub omitted: Vec<TreePath>,
}

#[derive(Deserialize, TS)]
pub struct TitledTurn {
    pub key: String,
    pub subject: String,
}

#[derive(Serialize, TS)]
pub struct ExportedPatches {
    pub path: String,
    /// The names of the patches, in the order to apply them. Those of a submodule are in a folder of its path.
    pub files: Vec<String>,
    /// How many files that changed during the turns are in no patch: git-ignored, excluded or not the agent's.
    pub withheld: usize,
    /// From how many files changes are left out, since they have been reverted.
    pub reverted: usize,
    /// The commit that the first turn started from, and that the patches apply to.
    pub commit: Option<String>,
    /// The files in which a turn builds on work that is uncommitted or was to be left out. The patches include it.
    pub carried: Vec<String>,
    /// The folders of LFS objects. Each has to be copied into its repository's `.git` before the patches apply.
    pub lfs: Vec<String>,
}

/// `to` is relative to the workspace, or absolute.
pub fn export_point(workspace: &Workspace, point: &str, to: &Path, control: &Control) -> Result<ExportedPoint> {
    let (point, to) = (workspace.point(point)?, resolved(&workspace.root.join(to)));
    refuse_unless_empty(&to)?;
    let (mut gate, mut writes) = (Gate::new(workspace, control)?, writes_of(&workspace.store, point.tree)?);
    writes.retain(|write| !gate.keeps_out(&write.path, write.after.is_directory()));
    for write in writes.iter().filter(|write| !write.after.is_directory()) {
        gate.admits(&write.path, workspace.store.entry(point.tree, &write.path)?.git_ignored);
    }
    let Written { files, failed } = write_into(&workspace.store, writes, &to, control)?;
    let ignored = gate.private.iter().filter(|&path| failed.iter().all(|failed| failed.path != *path)).count();
    Ok(ExportedPoint {
        path: to.display().to_string(),
        written: files,
        ignored,
        failed,
        unprotected: point.unprotected,
    })
}

/// Its paths are relative to the workspace.
pub fn patcher_for(workspace: &Workspace) -> Patcher<'_> {
    let hash = enclosing_top(&workspace.root).map_or(gix_hash::Kind::Sha1, |top| Layout::of(top).hash_kind());
    Patcher { store: &workspace.store, hash, for_display: false }
}

/// Makes a patch of `paths` and all below them, or of everything if there are none. `is_list` is set unless the user
/// typed the paths.
pub fn make_patch(
    workspace: &Workspace,
    session: &str,
    sides: (Option<&str>, Option<&str>),
    (paths, is_list): (&[TreePath], bool),
    control: &Control,
) -> Result<Patch> {
    let paths = workspace.normalise_all(paths);
    let changes = compare_sides(workspace, session, sides, &[], Detail::Lines, control)?.files;
    let is_wanted = |file: &FileChange| paths.is_empty() || paths.iter().any(|wanted| wanted.covers(&file.path));
    let mut gate = Gate::new(workspace, control)?.naming(if is_list { &[] } else { &paths });
    let (patcher, mut patch, mut files, mut is_cut) = (patcher_for(workspace), Vec::new(), 0, false);
    let mut is_written = vec![false; changes.len()];
    for (index, change) in changes.iter().enumerate().filter(|(_, change)| is_wanted(change) && gate.passes(change)) {
        control.check()?;
        is_written[index] = append_within(&patcher, change, &mut patch, MAX_PATCH_BYTES)?;
        is_cut |= !is_written[index];
        files += usize::from(is_written[index] && !change.rename_pair.is_some_and(|other| is_written[other]));
    }
    Ok(Patch { base64: BASE64_STANDARD.encode(patch), files, withheld: gate.private.len(), is_cut })
}

/// Adds all of the change or, if the patch would then be over the limit, none.
fn append_within(patcher: &Patcher, change: &FileChange, patch: &mut Vec<u8>, limit: usize) -> Result<bool> {
    let start = patch.len();
    patcher.write(change, &mut |piece| {
        if patch.len() <= limit {
            patch.extend(piece)
        }
    })?;
    let fits = patch.len() <= limit;
    if !fits {
        patch.truncate(start);
    }
    Ok(fits)
}

/// The agent's changes in a turn, to quote in a prompt. If not all fit, the files in `first` win.
pub fn diff_of_turn(
    workspace: &Workspace,
    (session, key): (&str, &str),
    first: &[TreePath],
    max_bytes: usize,
    control: &Control,
) -> Result<TurnDiff> {
    let (store, (start, end)) = (&workspace.store, ends_of_turn(workspace, session, key)?);
    let family = store.read(|db| db.family(session, None))?;
    let history = History::load(store, family, start.seq, &workspace.leases.running()?)?.cancelled_by(control);
    let mut gate = Gate::new(workspace, control)?;
    let mut files = gate.work_of_turn(&history, &start, &end)?;
    files.sort_by_key(|file| !first.contains(&file.path));
    let (patcher, mut diff) = (Patcher { for_display: true, ..patcher_for(workspace) }, Vec::new());
    let mut omitted = gate.private.iter().cloned().collect_vec();
    for mut file in files {
        control.check()?;
        file.binary = count_lines(store, &file.before, &file.after)?.binary;
        if !append_within(&patcher, &file, &mut diff, max_bytes)? {
            omitted.push(file.path);
        }
    }
    Ok(TurnDiff { text: String::from_utf8_lossy(&diff).into(), omitted })
}

pub fn quotable(workspace: &Workspace, mut paths: Vec<TreePath>, control: &Control) -> Result<Vec<TreePath>> {
    let mut gate = Gate::new(workspace, control)?;
    paths.retain(|path| gate.admits(&workspace.normalise(path), false));
    Ok(paths)
}

/// `others` names the turns that are not asked for, in case one is needed.
pub fn export_patches(
    workspace: &Workspace,
    session: &str,
    (turns, others): (&[TitledTurn], &[TitledTurn]),
    to: &Path,
    control: &Control,
) -> Result<ExportedPatches> {
    let to = resolved(&workspace.root.join(to));
    refuse_unless_empty(&to)?;
    let (mut gate, keys) = (Gate::new(workspace, control)?, turns.iter().map(|turn| &*turn.key).collect_vec());
    let series = commits_of_turns(workspace, &mut gate, session, &keys, control)?;
    let title_of = |key: &str| {
        let turn = turns.iter().chain(others).find(|turn| turn.key == key);
        gate.title(turn.map_or("", |turn| &turn.subject)).map(one_line)
    };
    let mut commits = Vec::new();
    for (TurnCommits { needed, own, ends }, key) in series.turns.iter().zip(keys) {
        for (work, changes) in needed {
            let (author, subject) = match work {
                Needed::Earlier => (OTHERS, EARLIER_WORK.into()),
                Needed::Between { turn: None, .. } => (OTHERS, BETWEEN_TURNS.into()),
                Needed::Between { turn: Some(key), .. } => (AGENT, title_of(key)?),
            };
            commits.push((author, subject, &ends.0, changes));
        }
        commits.push((AGENT, title_of(key)?, &ends.1, own));
    }
    create_directory(&to).at(&to)?;
    let (mut files, mut lfs) = (BTreeMap::<TreePath, Vec<String>>::new(), Vec::new());
    let mut left_out = &gate.private | &gate.by_others;
    if let Some(TurnCommits { ends: (base, _), .. }) = series.turns.first() {
        let mut blobs = Blobs::new(workspace, base);
        for &(author, ref subject, point, changes) in &commits {
            control.check()?;
            for (repository, changes) in blobs.commit(&mut gate, changes, point)? {
                let (folder, names) = (repository.under(&to), files.entry(repository.clone()).or_default());
                let name = patch_name(names.len() + 1, subject);
                let hash = Layout::of(&top_on_disk(&workspace.root, &repository)).hash_kind();
                let (patcher, path) = (Patcher { hash, ..patcher_for(workspace) }, folder.join(&name));
                create_directory(&folder).at(&folder)?;
                write_mail(&patcher, &path, (author, subject, point.at), &changes)
                    .inspect_err(|_| drop(fs::remove_file(&path)))?;
                names.push(repository.join(name.as_bytes()).to_string());
            }
            changes.iter().for_each(|change| _ = left_out.remove(&change.path));
        }
        for ((repository, id), &content) in &blobs.large_files {
            let folder = repository.under(&to).join("lfs");
            write_large_file(&workspace.store, content, &folder.join("objects").join(&id[..2]).join(&id[2..4]), id)?;
            lfs.push(folder.display().to_string());
        }
    }
    Ok(ExportedPatches {
        path: to.display().to_string(),
        files: files.into_values().flatten().collect(),
        withheld: left_out.len(),
        reverted: series.reverted.len(),
        commit: series.turns.first().and_then(|turn| turn.ends.0.head.commit.clone()),
        carried: series.carried.iter().map(TreePath::to_string).collect(),
        lfs: lfs.into_iter().dedup().collect(),
    })
}

fn patch_name(number: usize, subject: &str) -> String {
    let words = subject.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(6).join("-");
    format!("{number:04}-{}.patch", words.chars().take(40).collect::<String>())
}

fn write_large_file(store: &Store, content: Hash, folder: &Path, name: &str) -> Result<()> {
    let path = folder.join(name);
    let mut file = create_directory(folder).and_then(|()| File::create_new(&path)).at(&path)?;
    store.stream(content, |piece| file.write_all(piece).at(&path)).inspect_err(|_| drop(fs::remove_file(&path)))
}

fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()).join(" ");
    if words.is_empty() { "A turn".into() } else { words.chars().take(SUBJECT_CHARACTERS).collect() }
}

fn write_mail(
    patcher: &Patcher,
    path: &Path,
    (author, subject, at): (&str, &str, i64),
    changes: &[FileChange],
) -> Result<()> {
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
        "From {:040} Mon Sep 17 00:00:00 2001\nFrom: {author}\nDate: {date}\nSubject: [PATCH] {subject}\n\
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
