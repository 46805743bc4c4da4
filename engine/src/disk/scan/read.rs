//! Reads the files that the stat cache cannot vouch for.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use crate::disk::platform;
use crate::disk::platform::backdating::BACKDATED_BY;
use crate::disk::platform::{Flush, Stamp};
use crate::disk::scan::context::Site;
use crate::disk::scan::folder::Folder;
use crate::disk::scan::found::Found;
use crate::model::control::{Control, Phase};
use crate::model::database::HEAD_BYTES;
use crate::model::error::{At, Result};
use crate::model::state::Reason;
use crate::model::tree::Node;
use crate::store::faults;
use crate::store::sink::Sink;

pub const READ_ATTEMPTS: usize = 3;
const MILLISECOND: i64 = 1_000_000;
/// The system writes a change to the disk by itself well within this time.
const WRITTEN_BACK_AFTER: i64 = 10 * 60_000 * MILLISECOND;

/// File times come from a clock that ticks more coarsely than ours: by a few milliseconds, or by up to two seconds on
/// file systems that show it by their round numbers.
pub fn is_racy(stamp: Stamp, read_at: i64) -> bool {
    let tick = if stamp.changed % (10 * MILLISECOND) == 0 { 2_020 } else { 20 } * MILLISECOND;
    let near = |time: i64| time.abs_diff(read_at) <= tick as u64;
    let if_backdated = stamp.modified.saturating_add(BACKDATED_BY.as_nanos() as i64);
    stamp.changed > read_at || near(stamp.changed) || near(stamp.modified) || near(if_backdated)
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

/// The start of a file, or nothing if the file cannot be read.
pub fn read_head(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    let _ = platform::open_to_read(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    head
}

/// A stamp vouches only for bytes that are on the disk. A power cut can leave the stamp and lose the bytes, and a write
/// through a memory map changes the stamp only if its page was clean. Returns whether all were synced.
fn sync_before_reading(files: &[PathBuf]) -> bool {
    // Windows syncs only a file that is open for writing, which would shut other programs out.
    if cfg!(windows) {
        return true;
    }
    let flush = Flush::of(files.len());
    // A file that cannot be opened will not be read either.
    let add = |path: &PathBuf| platform::open_to_read(path).map_or(Ok(()), |file| flush.add(file));
    files.par_iter().with_min_len(4).try_for_each(add).and_then(|()| flush.finish()).is_ok()
}

/// Returns how many files were read.
pub fn read_changed(folders: &mut [Folder], Site { root, settings, control, .. }: Site, sink: &Sink) -> Result<u64> {
    let mut unread = Vec::new();
    for Folder { path, slots, .. } in folders {
        let changed = slots.iter_mut().filter(|slot| matches!(slot.found, Found::File { content: None, .. }));
        unread.extend(changed.map(|slot| (&*path, slot)));
    }
    let (done, total) = (AtomicU64::new(0), unread.len() as u64);
    let began = jiff::Timestamp::now().as_nanosecond() as i64;
    // A racy file is not synced, since the cache will not vouch for it.
    let needs_sync = |found: &Found| {
        matches!(found, Found::File { stat, .. }
            if began - stat.stamp.changed < WRITTEN_BACK_AFTER && !is_racy(stat.stamp, began))
    };
    let recent = unread.iter().filter(|(_, slot)| needs_sync(&slot.found));
    let recent: Vec<_> = recent.map(|(directory, slot)| directory.join(&slot.name).under(root)).collect();
    let read_all = || {
        let is_synced = sync_before_reading(&recent);
        unread.into_par_iter().try_for_each(|(directory, slot)| {
            control.check()?;
            let path = directory.join(&slot.name).under(root);
            slot.found = read_file(&path, sink, settings.max_file_bytes, control)?;
            if let Found::File { stat, racy, .. } = &mut slot.found {
                *racy |= !is_synced || is_racy(stat.stamp, began);
            }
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
