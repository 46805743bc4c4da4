//! Makes a scan hold each database whole and as it was at one moment, or not at all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::{BString, ByteSlice};

use crate::disk::platform;
use crate::disk::scan::context::Site;
use crate::disk::scan::folder::{Folder, Slot};
use crate::disk::scan::found::Found;
use crate::disk::scan::read::{READ_ATTEMPTS, read_file, read_head};
use crate::model::database;
use crate::model::error::Result;
use crate::model::state::Reason;
use crate::model::tree::Node;
use crate::store::sink::Sink;

/// The slots of each database that has a side file in the folder, by the name of its main file.
fn with_side_files(folder: &Folder, directory: &Path) -> BTreeMap<BString, Vec<usize>> {
    let is_file = |slot: &Slot| {
        !slot.verdict.directory && matches!(slot.found, Found::File { .. } | Found::Node(Node::Unknown { .. }))
    };
    let mut databases = BTreeMap::<BString, Vec<usize>>::new();
    for (index, slot) in folder.slots.iter().enumerate() {
        let Some(main) = database::main_of(&slot.name).filter(|_| is_file(slot)) else { continue };
        if let Ok(main_index) = folder.slots.binary_search_by(|slot| slot.name.as_slice().cmp(main))
            && is_file(&folder.slots[main_index])
            && database::starts_like_a_side_file(&read_head(&directory.join(slot.name.to_path_lossy())))
        {
            databases.entry(main.into()).or_insert_with(|| vec![main_index]).push(index);
        }
    }
    databases
}

/// If one part of a database is left out, leaves out the others for the same reason. Returns whether it did.
fn leave_out_together(slots: &mut [Slot], parts: &[usize]) -> bool {
    let reason_of = |&part: &usize| {
        if let Found::Node(Node::Unknown { reason, .. }) = slots[part].found { Some(reason) } else { None }
    };
    let Some(reason) = parts.iter().find_map(reason_of) else { return false };
    leave_out(slots, parts, reason);
    true
}

fn leave_out(slots: &mut [Slot], parts: &[usize], reason: Reason) {
    for &part in parts {
        slots[part].found = match slots[part].found {
            Found::Node(Node::Unknown { .. }) => continue,
            Found::File { stat, .. } if reason.is_surprising() => Found::left_out(reason, &stat),
            _ => Found::Node(Node::unknown(reason)),
        };
    }
}

/// Call this before anything is read, so that no part of an excluded database gets into the store.
pub fn exclude_whole(folders: &mut [Folder], root: &Path) {
    for folder in folders {
        for parts in with_side_files(folder, &folder.path.under(root)).values() {
            leave_out_together(&mut folder.slots, parts);
        }
    }
}

/// Checks the databases that a scan has just read, and reads again those that changed meanwhile.
pub struct Steadier<'a> {
    pub site: Site<'a>,
    pub sink: &'a Sink<'a>,
    /// When the scan began, by the files' clock.
    pub began: i64,
}

impl Steadier<'_> {
    pub fn steady(&self, folder: &mut Folder) -> Result<()> {
        let directory = folder.path.under(self.site.root);
        folder.torn_at = folder.is_database.then(|| last_change_below(&directory)).filter(|&at| at >= self.began);
        let mut databases = with_side_files(folder, &directory);
        for (index, Slot { name, found, .. }) in folder.slots.iter().enumerate() {
            // A transaction may have begun, and made its journal, after the directory was listed.
            if let Found::File { stat, racy, .. } = found
                && (*racy || stat.stamp.changed >= self.began)
                && database::starts_like_a_database(&read_head(&directory.join(name.to_path_lossy())))
            {
                databases.entry(name.clone()).or_insert_with(|| vec![index]);
            }
        }
        databases.values().try_for_each(|parts| self.read_at_one_moment(&mut folder.slots, parts, &directory))
    }

    /// `parts` starts with the main file. Every part is read before any is checked, so if none has changed there was a
    /// moment at which all were as read. SQLite opens such a copy as it would after a crash.
    fn read_at_one_moment(&self, slots: &mut [Slot], parts: &[usize], directory: &Path) -> Result<()> {
        let on_disk = |name: &[u8]| directory.join(name.to_path_lossy());
        let unlisted = database::sides_of(&slots[parts[0]].name)
            .into_iter()
            .filter(|side| slots.iter().all(|slot| slot.name != *side));
        let unlisted: Vec<PathBuf> = unlisted.map(|side| on_disk(&side)).collect();
        for attempt in 0..=READ_ATTEMPTS {
            for &part in parts.iter().filter(|_| attempt > 0) {
                slots[part].found = read_file(
                    &on_disk(&slots[part].name),
                    self.sink,
                    self.site.settings.max_file_bytes,
                    self.site.control,
                )?;
            }
            // The main file is checked last: a journal that came and went unseen has changed it.
            if leave_out_together(slots, parts)
                || (unlisted.iter().all(|side| platform::lstat(side).is_err())
                    && parts.iter().rev().all(|&part| is_as_read(&on_disk(&slots[part].name), &slots[part].found)))
            {
                return Ok(());
            }
        }
        leave_out(slots, parts, Reason::Changing);
        Ok(())
    }
}

fn last_change_below(directory: &Path) -> i64 {
    let changed = |metadata: io::Result<fs::Metadata>| metadata.map_or(0, |found| platform::stat(&found).stamp.changed);
    let inside = platform::list(directory).into_iter().flatten().flatten().map(|entry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() && !platform::is_cloud_only(&metadata) => last_change_below(&entry.path()),
        metadata => changed(metadata),
    });
    inside.max().unwrap_or(0).max(changed(platform::lstat(directory)))
}

fn is_as_read(path: &Path, found: &Found) -> bool {
    let Found::File { stat, content, racy } = *found else { return platform::lstat(path).is_err() };
    let Ok(file) = platform::open_to_read(path) else { return false };
    // Within one tick of the clock, only the bytes can show a change.
    let has_same_bytes =
        || blake3::Hasher::new().update_reader(&file).is_ok_and(|hasher| Some(hasher.finalize().into()) == content);
    (!racy || has_same_bytes()) && file.metadata().is_ok_and(|now| platform::stat(&now).stamp == stat.stamp)
}
