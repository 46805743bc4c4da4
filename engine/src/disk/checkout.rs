//! Keeps a scratch folder equal to one set of files after another, for a command to be tried on each.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rayon::prelude::*;

use crate::disk::export::{Written, write_into};
use crate::disk::lending::{Relocation, is_lendable, lend, remove, remove_caches};
use crate::disk::platform;
use crate::disk::scan::context::Site;
use crate::history::builds::is_build_output;
use crate::model::error::{At, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::restore::{OWNER_ACCESS, Write};
use crate::model::state::State;

#[derive(Clone)]
pub struct Wanted {
    pub state: State,
    pub is_ignored: bool,
}

pub type Files = BTreeMap<TreePath, Wanted>;

pub struct Checkout<'a> {
    pub site: Site<'a>,
    pub folder: &'a Path,
    /// The tree that tells build output from sources.
    pub tree: Hash,
    pub files: &'a Files,
    /// What the last checkout wrote, and when it finished by the files' clock.
    pub earlier: (&'a Files, i64),
    /// The workspace's folders of packages.
    pub packages: &'a [TreePath],
    /// The folder's own packages go, and the workspace's are copied again.
    pub renews_packages: bool,
}

impl Checkout<'_> {
    /// Deletes everything else in the folder. Returns how many files it wrote, and when it finished by the files' clock.
    pub fn run(&self) -> Result<(usize, i64)> {
        let Self { site: Site { root, store, control, .. }, folder, .. } = *self;
        let relocation = Relocation { root, folder };
        self.sweep(&TreePath::default())?;
        let is_missing = |path: &&TreePath| self.has_place_for(path) && path.under(folder).symlink_metadata().is_err();
        let missing: Vec<_> = self.packages.iter().filter(is_missing).collect();

        let mut writes = Vec::new();
        for (path, Wanted { state, .. }) in self.files.iter().filter(|(path, wanted)| !self.is_right(path, wanted)) {
            remove(&path.under(folder)).at(&path.under(folder))?;
            let state = match state {
                // A directory stays writable, so that the next checkout can clear it.
                State::Directory { mode } => State::Directory { mode: mode | OWNER_ACCESS },
                State::Link(target) => State::Link(relocation.stored_link(path, target)),
                other => other.clone(),
            };
            let is_output = is_build_output(store, self.tree, path);
            writes.push(Write { is_output, ..Write::new(path.clone(), State::Absent, state) });
        }
        let may_name_root = |write: &&Write| {
            write.after.content().is_some() && (relocation.is_unmistakable() || self.files[&write.path].is_ignored)
        };
        let texts: Vec<_> = writes.iter().filter(may_name_root).map(|write| write.path.under(folder)).collect();
        let Written { files, failed } = write_into(store, writes, folder, control)?;
        if let Some(failure) = failed.into_iter().next() {
            return Err(failure.into_error(folder));
        }
        texts.par_iter().try_for_each(|path| relocation.rewrite(path).at(path))?;
        missing.iter().try_for_each(|path| lend(path, relocation, control))?;

        // Whatever the command writes is then younger than all that was written here.
        let now = jiff::Timestamp::now().as_nanosecond() as i64;
        while platform::file_clock() <= now {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        Ok((files, platform::file_clock()))
    }

    fn has_place_for(&self, packages: &TreePath) -> bool {
        let is_directory = |path: &TreePath| self.files.get(path).map(|wanted| wanted.state.is_directory());
        let parent = packages.parent();
        (parent.is_root() || is_directory(&parent) == Some(true)) && is_directory(packages) != Some(false)
    }

    fn is_right(&self, path: &TreePath, Wanted { state, .. }: &Wanted) -> bool {
        let (earlier, finished) = self.earlier;
        path.under(self.folder).symlink_metadata().is_ok_and(|found| match state {
            State::Directory { .. } => found.is_dir(),
            _ => {
                earlier.get(path).is_some_and(|was| was.state == *state)
                    && platform::stat(&found).stamp.changed < finished
            }
        })
    }

    /// Removes what is not wanted, or is of the wrong kind. Packages stay, since copying or installing them is slow.
    fn sweep(&self, directory: &TreePath) -> Result<()> {
        self.site.control.check()?;
        for entry in fs::read_dir(directory.under(self.folder)).into_iter().flatten().flatten() {
            let (path, on_disk) = (directory.join(entry.file_name().as_encoded_bytes()), entry.path());
            let is_directory = entry.file_type().at(&on_disk)?.is_dir();
            let wanted = self.files.get(&path).map(|wanted| wanted.state.is_directory());
            let holds_packages = is_directory
                && (self.packages.contains(&path) || (wanted.is_none() && is_lendable(&on_disk)))
                && self.has_place_for(&path);
            if holds_packages {
                if self.renews_packages { remove(&on_disk) } else { remove_caches(&on_disk) }.at(&on_disk)?;
            } else if wanted != Some(is_directory) {
                remove(&on_disk).at(&on_disk)?;
            } else if is_directory {
                self.sweep(&path)?;
            }
        }
        Ok(())
    }
}
