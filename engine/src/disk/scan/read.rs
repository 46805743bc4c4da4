//! Reads the files that the stat cache cannot vouch for.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use crate::disk::platform;
use crate::disk::platform::{Stamp, Stat};
use crate::disk::scan::Survey;
use crate::disk::scan::list::Folder;
use crate::model::control::{Control, Phase};
use crate::model::database::HEAD_BYTES;
use crate::model::error::{At, Result};
use crate::model::hash::Hash;
use crate::model::state::{Reason, Unprotected};
use crate::model::tree::Node;
use crate::ops::workspace::Workspace;
use crate::store::faults;
use crate::store::sink::Sink;

pub const READ_ATTEMPTS: usize = 3;
const MILLISECOND: i64 = 1_000_000;

/// What a scan knows of one name so far.
pub enum Found {
    File {
        stat: Stat,
        content: Option<Hash>,
        /// It was read so soon after a change that another could leave the same stamp.
        racy: bool,
    },
    Directory(Stat),
    Node(Node),
}

impl Found {
    pub fn of(metadata: io::Result<Metadata>, path: impl Fn() -> PathBuf, max_file_bytes: u64) -> Self {
        let metadata = match metadata {
            Ok(metadata) => metadata,
            Err(error) => return Self::failed(&error),
        };
        let stat = platform::stat(&metadata);
        if metadata.is_symlink() {
            let link = |target: PathBuf| Self::Node(Node::Link { target: platform::path_to_bytes(&target).into() });
            fs::read_link(path()).map_or_else(|error| Self::failed(&error), link)
        } else if metadata.is_dir() {
            Self::Directory(stat)
        } else if !metadata.is_file() {
            Self::Node(Node::unknown(Reason::Special))
        } else if stat.stamp.size > max_file_bytes {
            Self::left_out(Reason::TooLarge, &stat)
        } else {
            Self::File { stat, content: None, racy: false }
        }
    }

    fn failed(error: &io::Error) -> Self {
        let is_absent = matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
        Self::Node(if is_absent { Node::Absent } else { Node::unknown(Reason::Unreadable) })
    }

    pub fn left_out(reason: Reason, stat: &Stat) -> Self {
        Self::Node(Node::Unknown { reason, stamp: (stat.stamp.modified as u64 ^ stat.stamp.size.rotate_left(32)) | 1 })
    }

    /// Anything that has been neither read nor listed counts as not looked at.
    pub fn node(&self) -> Node {
        match *self {
            Self::File { stat, content: Some(content), .. } => {
                Node::File { content, size: stat.stamp.size, mode: stat.mode }
            }
            Self::Node(ref node) => node.clone(),
            _ => Node::unknown(Reason::Unvisited),
        }
    }
}

/// File times come from a clock that ticks more coarsely than ours: by a few milliseconds, or by up to two seconds on
/// file systems that show it by their round numbers.
fn is_racy(stamp: Stamp, read_at: i64) -> bool {
    let tick = if stamp.changed % (10 * MILLISECOND) == 0 { 2_020 } else { 20 } * MILLISECOND;
    let near = |time: i64| time.abs_diff(read_at) <= tick as u64;
    stamp.changed > read_at || near(stamp.changed) || near(stamp.modified)
}

/// Stores a file that held still from before it was read until after.
pub fn read_file(path: &Path, sink: &Sink, max_file_bytes: u64, control: &Control) -> Result<Found> {
    for _ in 0..READ_ATTEMPTS {
        let read_at = jiff::Timestamp::now().as_nanosecond() as i64;
        let file = match platform::open_to_read(path) {
            Ok(file) => file,
            Err(error) => return Ok(Found::failed(&error)),
        };
        let stat = match Found::of(file.metadata(), || path.to_owned(), max_file_bytes) {
            Found::File { stat, .. } => stat,
            Found::Directory(_) => break,
            settled => return Ok(settled),
        };
        let size = stat.stamp.size;
        let Ok((content, read)) = sink.stream((&file).take(size), size, control)? else {
            return Ok(Found::Node(Node::unknown(Reason::Unreadable)));
        };
        faults::step("scan.read").at(path)?;
        if read == size && file.metadata().is_ok_and(|after| platform::stat(&after).stamp == stat.stamp) {
            return Ok(Found::File { stat, content: Some(content), racy: is_racy(stat.stamp, read_at) });
        }
    }
    Ok(Found::Node(Node::unknown(Reason::Changing)))
}

/// Empty if the file cannot be read.
pub fn read_head(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    let _ = platform::open_to_read(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    head
}

/// Returns how many files were read.
pub fn read_changed(folders: &mut [Folder], workspace: &Workspace, sink: &Sink, control: &Control) -> Result<u64> {
    let mut unread = Vec::new();
    for Folder { path, slots, .. } in folders {
        let changed = slots.iter_mut().filter(|slot| matches!(slot.found, Found::File { content: None, .. }));
        unread.extend(changed.map(|slot| (&*path, slot)));
    }
    let (done, total) = (AtomicU64::new(0), unread.len() as u64);
    let read_all = || {
        unread.into_par_iter().try_for_each(|(directory, slot)| {
            control.check()?;
            let path = directory.join(&slot.name).under(&workspace.root);
            slot.found = read_file(&path, sink, workspace.settings.max_file_bytes, control)?;
            control.report(Phase::Capture, done.fetch_add(1, Ordering::Relaxed) + 1, total);
            Ok(())
        })
    };
    // A long job gets threads of its own, so that other workspaces' scans do not queue behind it.
    let own_threads = (total > 64).then(|| rayon::ThreadPoolBuilder::new().build().ok()).flatten();
    match own_threads {
        Some(pool) => pool.install(read_all),
        None => read_all(),
    }
    .map(|()| total)
}

/// Counts what a scan would hold, opening each file that it would have to read.
pub fn survey(folders: &[Folder], root: &Path, survey: &mut Survey) {
    for folder in folders.iter().filter(|folder| !folder.vanished) {
        survey.unprotected.extend(folder.unprotected_rest());
        for slot in &folder.slots {
            let path = folder.path.join(&slot.name);
            match slot.found {
                Found::File { content: None, .. } if platform::open_to_read(&path.under(root)).is_err() => {
                    survey.unprotected.push(Unprotected { path, reason: Reason::Unreadable });
                }
                Found::File { stat, .. } => {
                    (survey.files, survey.bytes) = (survey.files + 1, survey.bytes + stat.stamp.size)
                }
                Found::Node(Node::Unknown { reason, .. }) => survey.unprotected.push(Unprotected { path, reason }),
                _ => {}
            }
        }
    }
}
