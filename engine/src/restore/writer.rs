//! The only code that changes a workspace. One failing path does not stop the others.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Write as _};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use bstr::ByteSlice;
use cap_fs_ext::DirExt;
use rayon::prelude::*;

use super::disk::{Disk, Spot};
use crate::error::At;
use crate::store::{OWNER_ACCESS, Store, Write};
use crate::{Control, Error, FailedPath, Phase, State, TreePath, faults, platform};

pub struct Writer<'a> {
    pub disk: &'a Disk,
    pub store: &'a Store,
    pub restore: &'a str,
    pub control: &'a Control,
}

fn temporary_name(restore: &str, index: usize) -> PathBuf {
    format!(".filesnap-{restore}-{index}.tmp").into()
}

/// Scans pass over these, so that one left by a kill never enters a point.
pub fn is_temporary(name: &[u8]) -> bool {
    let middle = name.strip_prefix(b".filesnap-").and_then(|rest| rest.strip_suffix(b".tmp"));
    middle.and_then(|middle| middle.split_once_str("-")).is_some_and(|(restore, index)| {
        restore.len() == 16 && restore.iter().all(u8::is_ascii_hexdigit) && index.iter().all(u8::is_ascii_digit)
    })
}

/// Clears up after an interrupted restore. Most of its writes have left nothing to remove.
pub fn remove_temporaries(disk: &Disk, restore: &str, writes: &[Write]) {
    for (index, write) in writes.iter().enumerate().filter(|(_, write)| is_placed(write)) {
        let _ = disk
            .spot(&write.path, false)
            .and_then(|spot| spot.directory.remove_file_or_symlink(temporary_name(restore, index)));
    }
}

fn is_placed(write: &Write) -> bool {
    matches!(write.after, State::File { .. } | State::Link(_))
}

/// A rename cannot put a file over a directory, or the reverse.
fn needs_removal(write: &Write) -> bool {
    !write.before.is_absent() && (write.after.is_absent() || write.before.is_directory() != write.after.is_directory())
}

/// The last check before a path is changed: what is there must be what the rescue holds.
fn expect(spot: &Spot, state: &State) -> io::Result<()> {
    let found = spot.look()?;
    if found == *state || (found.is_directory() && state.is_directory()) {
        Ok(())
    } else {
        Err(io::Error::other("it changed while the restore ran, and was left as it is"))
    }
}

impl Writer<'_> {
    /// `writes` is sorted by path, so parents come before their children.
    pub fn write_all(&self, writes: &[Write]) -> Vec<FailedPath> {
        let mut failures = BTreeMap::new();
        let done = AtomicU64::new(0);
        let advance =
            || self.control.report(Phase::Restore, done.fetch_add(1, Ordering::Relaxed) + 1, writes.len() as u64);

        for write in writes {
            if let State::Directory { mode } = write.before
                && mode & OWNER_ACCESS != OWNER_ACCESS
            {
                // If this fails, so do the writes inside, and they are reported.
                let _ = self.set_mode(write, mode | OWNER_ACCESS);
            }
        }
        for (index, write) in writes.iter().enumerate().rev().filter(|(_, write)| needs_removal(write)) {
            failures.extend(self.remove(write).err().map(|error| (index, error)));
            advance();
        }
        let mut unmade: Vec<&TreePath> = Vec::new();
        for (index, write) in writes.iter().enumerate() {
            if unmade.iter().any(|directory| directory.covers(&write.path)) {
                failures.insert(index, io::Error::other("its directory could not be made"));
            } else if let State::Directory { mode } = write.after
                && !write.before.is_directory()
                && let Err(error) =
                    failures.remove(&index).map_or_else(|| self.make_directory(write, mode | OWNER_ACCESS), Err)
            {
                failures.insert(index, error);
                unmade.push(&write.path);
            }
        }
        let placed = writes
            .par_iter()
            .enumerate()
            .with_min_len(16)
            .filter(|(index, write)| is_placed(write) && !failures.contains_key(index));
        let failed =
            placed.inspect(|_| advance()).filter_map(|(index, write)| Some((index, self.place(write, index).err()?)));
        failures.extend(failed.collect::<Vec<_>>());
        for (index, write) in writes.iter().enumerate().rev() {
            let is_failed = failures.contains_key(&index);
            if let State::Directory { mode } = *if is_failed { &write.before } else { &write.after }
                && let Err(error) = self.set_mode(write, mode)
            {
                failures.entry(index).or_insert(error);
            }
        }

        // A directory that was only to go with its files stays without fuss if something else is in it.
        failures.retain(|&index, error| !(writes[index].implied && error.kind() == ErrorKind::DirectoryNotEmpty));
        let failed = |(index, error): (usize, io::Error)| FailedPath {
            path: writes[index].path.clone(),
            error: error.to_string(),
        };
        failures.into_iter().map(failed).collect()
    }

    fn remove(&self, write: &Write) -> io::Result<()> {
        faults::step("write.remove")?;
        let removed = self.disk.spot(&write.path, false).and_then(|spot| {
            expect(&spot, &write.before)?;
            let Spot { directory, name } = &spot;
            if write.before.is_directory() {
                directory.remove_dir(name)
            } else {
                platform::displace(directory, name, || directory.remove_file_or_symlink(name))
            }
        });
        removed.or_else(|error| if self.disk.holds(&write.path, &State::Absent) { Ok(()) } else { Err(error) })
    }

    fn make_directory(&self, write: &Write, mode: u32) -> io::Result<()> {
        faults::step("write.directory")?;
        let spot = self.disk.spot(&write.path, true)?;
        match platform::create_directory(&spot.directory, &spot.name, mode) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
            _ => self.set_mode(write, mode),
        }
    }

    fn set_mode(&self, write: &Write, mode: u32) -> io::Result<()> {
        let spot = self.disk.spot(&write.path, false)?;
        let wanted = State::Directory { mode };
        if spot.look()? == wanted {
            return Ok(());
        }
        faults::step("write.mode")?;
        expect(&spot, &wanted)?;
        platform::set_directory_mode(&spot.directory, &spot.name, mode)
    }

    /// Writes beside the path and renames, so that the path holds all of one version at every moment.
    fn place(&self, write: &Write, index: usize) -> io::Result<()> {
        let spot = self.disk.spot(&write.path, true)?;
        let temporary = temporary_name(self.restore, index);
        let placed = self.fill(&spot, &temporary, &write.after).and_then(|()| {
            faults::step("write.rename")?;
            expect(&spot, if needs_removal(write) { &State::Absent } else { &write.before })?;
            let Spot { directory, name } = &spot;
            platform::displace(directory, name, || directory.rename(&temporary, directory, name))
        });
        placed.inspect_err(|_| drop(spot.directory.remove_file_or_symlink(&temporary)))
    }

    fn fill(&self, spot: &Spot, temporary: &Path, state: &State) -> io::Result<()> {
        match *state {
            State::Link(ref target) => platform::create_link(&spot.directory, &target.0.to_path_lossy(), temporary),
            State::File { content, mode, .. } => {
                let mut file = platform::create_new(&spot.directory, temporary)?;
                let write =
                    |piece: &[u8]| faults::step("write.bytes").and_then(|()| file.write_all(piece)).at(temporary);
                self.store.stream(content, write).map_err(|error| match error {
                    Error::Io { source, .. } => source,
                    other => io::Error::other(other),
                })?;
                platform::finish_file(&file, mode, &spot.directory, &spot.name)
            }
            State::Absent | State::Directory { .. } => unreachable!("only files and links are placed"),
        }
    }
}
