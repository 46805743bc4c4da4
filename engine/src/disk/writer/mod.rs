//! The only code that changes a workspace. One failing path does not stop the others.

pub mod sparse;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use bstr::ByteSlice;
use itertools::Itertools;
use rayon::prelude::*;

use crate::disk::directory_entries::{DirectoryEntry, Disk};
use crate::disk::platform::backdating::backdate;
use crate::disk::platform::{Flush, Kind};
use crate::disk::temporaries::temporary_name;
use crate::disk::writer::sparse::write_with_holes;
use crate::model::control::{Control, Phase};
use crate::model::database;
use crate::model::error::{At, Error};
use crate::model::path::TreePath;
use crate::model::problem::Problem;
use crate::model::restore::{FailedPath, Journal, OWNER_ACCESS, Write};
use crate::model::state::State;
use crate::store::{Store, faults};

/// New files wait beside the old ones until they are durable, so a batch takes up to this much more space for a moment.
const BATCH_BYTES: u64 = 64 << 20;
const BATCH_FILES: usize = 4096;

pub struct Writer<'a> {
    pub disk: &'a Disk,
    pub store: &'a Store,
    pub restore: &'a str,
    pub control: &'a Control,
}

/// Clears up after an interrupted restore. Most of its writes have left nothing to remove.
pub fn remove_temporaries(disk: &Disk, restore: &str, writes: &[Write]) {
    writes.iter().enumerate().for_each(|(index, write)| remove_temporary(disk, restore, index, write));
}

fn remove_temporary(disk: &Disk, restore: &str, index: usize, write: &Write) {
    if is_placed(write)
        && let Ok(entry) = disk.entry(&write.path, false)
    {
        let _ = entry.directory.remove_file(&temporary_name(restore, index));
    }
}

fn is_placed(write: &Write) -> bool {
    matches!(write.after, State::File { .. } | State::Link(_))
}

/// A rename cannot put a file over a directory, or the reverse.
fn needs_removal(write: &Write) -> bool {
    !write.before.is_absent() && (write.after.is_absent() || write.before.is_directory() != write.after.is_directory())
}

/// How many of these writes go into the next batch. A file that is larger than a batch goes alone.
fn batch_length(writes: &[(usize, &Write)]) -> usize {
    let mut bytes = 0;
    let fitting = writes.iter().take(BATCH_FILES).take_while(|(_, write)| {
        bytes += write.after.size();
        bytes <= BATCH_BYTES
    });
    fitting.count().max(1)
}

impl Writer<'_> {
    /// Applies the journal's writes, which are sorted so that parents come first. Everything is durable when this
    /// returns.
    pub fn write_all(&self, Journal { writes, closed, steady, outdated, .. }: &Journal) -> Vec<FailedPath> {
        let mut failures = BTreeMap::new();
        let done = AtomicU64::new(0);
        let advance =
            || self.control.report(Phase::Restore, done.fetch_add(1, Ordering::Relaxed) + 1, writes.len() as u64);
        let (parts, singles): (Vec<_>, Vec<_>) =
            writes.iter().enumerate().partition(|(_, write)| write.database.is_some());
        let databases = parts.into_iter().into_group_map_by(|(_, write)| write.database.clone()).into_values();
        let (arriving, going): (Vec<_>, Vec<_>) =
            databases.partition(|parts| parts.iter().any(|(_, write)| is_placed(write)));

        self.open_directories(writes, closed);
        // Nothing is lost if this fails, as for another user's file.
        outdated.iter().for_each(|path| drop(self.mark_outdated(path)));
        failures.extend(going.iter().flat_map(|parts| self.write_database(parts, steady)));
        for &(index, write) in singles.iter().rev().filter(|(_, write)| needs_removal(write)) {
            failures.extend(self.remove(write).err().map(|error| (index, error)));
            advance();
        }
        let mut unmade: Vec<&TreePath> = Vec::new();
        for (index, write) in writes.iter().enumerate() {
            if unmade.iter().any(|directory| directory.covers(&write.path)) {
                failures.insert(index, io::Error::other(Problem::DirectoryNotMade));
            } else if let State::Directory { mode } = write.after
                && !write.before.is_directory()
                && let Err(error) =
                    failures.remove(&index).map_or_else(|| self.make_directory(write, mode | OWNER_ACCESS, writes), Err)
            {
                failures.insert(index, error);
                unmade.push(&write.path);
            }
        }
        failures.extend(arriving.iter().flat_map(|parts| self.write_database(parts, steady)));
        // Some directories are empty only now that their databases have gone.
        for (index, write) in
            writes.iter().enumerate().rev().filter(|(_, write)| !arriving.is_empty() && write.after.is_absent())
        {
            if failures.get(&index).is_some_and(|error| error.kind() == ErrorKind::DirectoryNotEmpty)
                && self.remove(write).is_ok()
            {
                failures.remove(&index);
            }
        }
        let mut unplaced = singles;
        unplaced.retain(|(index, write)| is_placed(write) && !failures.contains_key(index));
        while !unplaced.is_empty() {
            let batch = unplaced.drain(..batch_length(&unplaced)).collect_vec();
            failures.extend(self.place(&batch, advance));
        }
        self.close_directories(writes, closed, &mut failures);

        // A directory that was only to go with its files stays without fuss if something else is in it.
        failures.retain(|&index, error| !(writes[index].implied && error.kind() == ErrorKind::DirectoryNotEmpty));
        let failed =
            |(index, error): (usize, io::Error)| FailedPath::new(writes[index].path.clone(), Problem::of_io(&error));
        let unsynced = self.flush_directories(writes).err();
        let unsynced = unsynced.map(|error| FailedPath::new(".".into(), Problem::of_io(&error)));
        failures.into_iter().map(failed).chain(unsynced).collect()
    }

    fn mark_outdated(&self, path: &TreePath) -> io::Result<()> {
        let DirectoryEntry { directory, name } = self.disk.entry(path, false)?;
        let is_file = matches!(directory.kind(&name)?, Kind::File { .. });
        if is_file { backdate(&directory.open_to_set_times(&name)?) } else { Ok(()) }
    }

    /// Makes every rename, removal and change of a directory's mode durable.
    fn flush_directories(&self, writes: &[Write]) -> io::Result<()> {
        let siblings = writes.iter().unique_by(|write| write.path.under(Path::new("")).parent().map(Path::to_owned));
        let parents = siblings.map(|write| (&write.path, false));
        let planned = writes.iter().filter(|write| write.after.is_directory()).map(|write| (&write.path, true));
        let directories = parents.chain(planned).collect_vec();
        let flush = Flush::of(directories.len());
        for (path, is_itself) in directories {
            let reached =
                self.disk.entry(path, false).and_then(
                    |DirectoryEntry { directory, name }| if is_itself { directory.enter(&name) } else { Ok(directory) },
                );
            // A directory that is gone needs only its parent flushed. One that shuts its owner out cannot be opened.
            match reached.map(|directory| directory.flush(&flush)) {
                Ok(Err(error)) if error.kind() != ErrorKind::PermissionDenied => return Err(error),
                _ => {}
            }
        }
        flush.finish()
    }

    /// Lets the owner into every directory on the way. If that fails, so do the writes inside, and they are reported.
    fn open_directories(&self, writes: &[Write], closed: &[(TreePath, u32)]) {
        let planned = writes.iter().filter_map(|write| Some((&write.path, write.before.directory_mode()?)));
        let modes: BTreeMap<_, _> = closed.iter().map(|(path, mode)| (path, *mode)).chain(planned).collect();
        for (directory, mode) in modes.into_iter().filter(|(_, mode)| mode & OWNER_ACCESS != OWNER_ACCESS) {
            let _ =
                faults::step("write.mode").and_then(|()| self.disk.change_mode(directory, mode, mode | OWNER_ACCESS));
        }
    }

    /// Gives each directory its final mode, children first, since a parent's may shut the writer out.
    fn close_directories(
        &self,
        writes: &[Write],
        closed: &[(TreePath, u32)],
        failures: &mut BTreeMap<usize, io::Error>,
    ) {
        let planned = writes.iter().enumerate().map(|(index, write)| {
            let state = if failures.contains_key(&index) { &write.before } else { &write.after };
            (&write.path, (state.directory_mode(), Some(index)))
        });
        let modes: BTreeMap<_, _> =
            closed.iter().map(|(path, mode)| (path, (Some(*mode), None))).chain(planned).collect();
        for (directory, planned) in modes.into_iter().rev() {
            match planned {
                (Some(mode), Some(index)) => {
                    if let Err(error) = self.set_mode(&writes[index], mode) {
                        failures.entry(index).or_insert(error);
                    }
                }
                // If somebody has changed its mode meanwhile, theirs stays.
                (Some(mode), None) => _ = self.disk.change_mode(directory, mode | OWNER_ACCESS, mode),
                (None, _) => {}
            }
        }
    }

    /// Writes all parts of a database, and returns those that failed. Nothing changes until every new part is written
    /// out and every old one is checked. The old side files then go first, so that not even a kill leaves a log beside
    /// the wrong database.
    fn write_database(&self, parts: &[(usize, &Write)], steady: &[Write]) -> Vec<(usize, io::Error)> {
        let mut unfinished: BTreeMap<_, _> = parts.iter().copied().collect();
        let mut steady = steady.iter().filter(|other| other.database == parts[0].1.database);
        let mut replace = || {
            let entries = parts
                .iter()
                .map(|(_, write)| self.disk.entry(&write.path, is_placed(write)))
                .collect::<io::Result<Vec<_>>>()?;
            let parts = || parts.iter().zip(&entries).map(|(&(index, write), entry)| (index, write, entry));
            let flush = Flush::of(entries.len());
            for (index, write, entry) in parts().filter(|(_, write, _)| is_placed(write)) {
                self.fill(entry, &temporary_name(self.restore, index), write, &flush)?;
            }
            flush.finish()?;
            faults::step("write.database")?;
            parts().try_for_each(|(_, write, entry)| self.expect(entry, &write.before))?;
            if let Some(changed) = steady.find(|other| !self.disk.holds(&other.path, &other.before)) {
                return Err(io::Error::other(Problem::PartChangedMeanwhile { path: (&changed.path).into() }));
            }
            let goes_first = |write: &Write| write.after.is_absent() || database::main_of(write.path.bytes()).is_some();
            for (index, write, _) in
                parts().rev().filter(|(_, write, _)| !write.before.is_absent() && goes_first(write))
            {
                self.remove(write)?;
                unfinished.retain(|&other, _| other != index || is_placed(write));
            }
            for (index, _, entry) in parts().filter(|(_, write, _)| is_placed(write)) {
                faults::step("write.rename")?;
                entry.directory.replace(&temporary_name(self.restore, index), &entry.name)?;
                unfinished.remove(&index);
            }
            Ok::<_, io::Error>(())
        };
        let Err(error) = replace() else { return vec![] };
        unfinished.iter().for_each(|(&index, write)| remove_temporary(self.disk, self.restore, index, write));
        unfinished
            .into_keys()
            .map(|index| {
                (index, io::Error::other(Problem::DatabasePartFailed { cause: Problem::of_io(&error).into() }))
            })
            .collect()
    }

    fn remove(&self, write: &Write) -> io::Result<()> {
        faults::step("write.remove")?;
        let removed = self.disk.entry(&write.path, false).and_then(|entry| {
            self.expect(&entry, &write.before)?;
            let DirectoryEntry { directory, name } = &entry;
            if write.before.is_directory() { directory.remove_directory(name) } else { directory.remove_file(name) }
        });
        removed.or_else(|error| if self.disk.holds(&write.path, &State::Absent) { Ok(()) } else { Err(error) })
    }

    /// The last check before a path is changed: what is there must be what the rescue holds.
    fn expect(&self, entry: &DirectoryEntry, state: &State) -> io::Result<()> {
        let found = entry.look()?;
        if found == *state || (found.is_directory() && state.is_directory()) {
            return Ok(());
        }
        Err(io::Error::other(match self.disk.other_spelling(entry) {
            Some(other) => Problem::SameName { path: Path::new(&other).into() },
            None => Problem::ChangedMeanwhile,
        }))
    }

    fn make_directory(&self, write: &Write, mode: u32, writes: &[Write]) -> io::Result<()> {
        faults::step("write.directory")?;
        let entry = self.disk.entry(&write.path, true)?;
        match entry.directory.create_directory(&entry.name, mode) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => self.respell(&entry, write, writes)?,
            made => made?,
        }
        entry.directory.set_owner(&entry.name, write.owner)?;
        self.set_mode(write, mode)
    }

    /// Renames a folder back to its old spelling, since a volume that folds names cannot have `Docs` beside a `docs`
    /// that still holds something. If the plan only puts files into the folder, the rename is not being taken back, so
    /// it keeps its name.
    fn respell(&self, entry: &DirectoryEntry, write: &Write, writes: &[Write]) -> io::Result<()> {
        let Some(other) = self.disk.other_spelling(entry) else { return Ok(()) };
        let leaves_it = |going: &Write| going.after.is_absent() && self.disk.folding().covers(&write.path, &going.path);
        if matches!(entry.directory.kind(&other)?, Kind::Directory { .. })
            && (!write.implied || writes.iter().any(leaves_it))
        {
            entry.directory.rename(&other, &entry.name)?;
        }
        Ok(())
    }

    fn set_mode(&self, write: &Write, mode: u32) -> io::Result<()> {
        let entry = self.disk.entry(&write.path, false)?;
        let wanted = State::Directory { mode };
        if entry.look()? == wanted {
            return Ok(());
        }
        faults::step("write.mode")?;
        self.expect(&entry, &wanted)?;
        entry.directory.set_mode(&entry.name, mode)
    }

    /// Writes beside each path, syncs and then renames, so that the path holds all of one version at every moment, and
    /// after a power cut too. Returns the writes that failed.
    fn place(&self, batch: &[(usize, &Write)], advance: impl Fn() + Sync) -> Vec<(usize, io::Error)> {
        let flush = Flush::of(batch.len());
        let fill = |&(index, write): &(usize, &Write)| {
            advance();
            let (entry, temporary) = (self.disk.entry(&write.path, true)?, temporary_name(self.restore, index));
            self.fill(&entry, &temporary, write, &flush).inspect_err(|_| drop(entry.directory.remove_file(&temporary)))
        };
        let filled: Vec<io::Result<()>> = batch.par_iter().with_min_len(16).map(fill).collect();
        let flushed = flush.finish();
        let rename = |index: usize, write: &Write| {
            let (entry, temporary) = (self.disk.entry(&write.path, false)?, temporary_name(self.restore, index));
            let renamed = flushed.as_ref().map_err(|error| io::Error::other(Problem::of_io(error))).and_then(|()| {
                faults::step("write.rename")?;
                self.expect(&entry, if needs_removal(write) { &State::Absent } else { &write.before })?;
                entry.directory.replace(&temporary, &entry.name)
            });
            renamed.inspect_err(|_| drop(entry.directory.remove_file(&temporary)))
        };
        let outcomes = batch.par_iter().zip(filled).with_min_len(16);
        outcomes
            .filter_map(|(&(index, write), filled)| Some((index, filled.and_then(|()| rename(index, write)).err()?)))
            .collect()
    }

    fn fill(&self, entry: &DirectoryEntry, temporary: &Path, write: &Write, flush: &Flush) -> io::Result<()> {
        match write.after {
            State::Link(ref target) => {
                entry.directory.create_link(&target.0.to_path_lossy(), temporary)?;
                entry.directory.set_owner(temporary, write.owner)
            }
            State::File { content, size, mode } => {
                let (file, mut offset) = (entry.directory.create_file(temporary)?, 0);
                let append = |piece: &[u8]| {
                    faults::step("write.bytes").and_then(|()| write_with_holes(&file, offset, piece)).at(temporary)?;
                    offset += piece.len() as u64;
                    Ok(())
                };
                self.store.stream(content, append).map_err(|error| match error {
                    Error::FileUnusable { cause, .. } => io::Error::other(*cause),
                    other => io::Error::other(other),
                })?;
                file.set_len(size)?;
                if write.is_output {
                    // A volume that refuses to set times must still get the file.
                    let _ = backdate(&file);
                }
                entry.directory.finish_file(&file, mode, write.owner, &entry.name)?;
                flush.add(file)
            }
            State::Absent | State::Directory { .. } => unreachable!("only files and links are placed"),
        }
    }
}
