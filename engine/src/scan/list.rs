//! Lists one directory and judges each name in it. No file is read here.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::budget::{BUDGET_ENTRIES, Totals};
use super::build::Sealed;
use super::git::Scope;
use super::listing::{Listed, ListedFile, Listing, Verdict};
use super::read::Found;
use super::walk::Walk;
use super::watch::Setting;
use crate::path::names_in;
use crate::platform::Stat;
use crate::restore::is_temporary;
use crate::tree::{Node, is_safe_name};
use crate::{Hash, Reason, TreePath, platform};

/// A directory that holds one of these is a cache or a virtual environment, whatever its name.
const DEPENDENCY_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// A directory that is to be listed.
pub struct Visit {
    pub path: TreePath,
    pub depth: usize,
    /// The folder and slot that it belongs in.
    pub parent: Option<(usize, usize)>,
    pub scope: Arc<Scope>,
    pub ignored: bool,
    /// Look only at named and tracked paths, and leave the rest out for this reason.
    pub only_named: Option<Reason>,
}

impl Visit {
    pub fn setting(&self) -> Setting {
        Setting { rules: self.scope.digest, ignored: self.ignored, only_named: self.only_named }
    }
}

pub struct Folder {
    pub path: TreePath,
    pub depth: usize,
    pub parent: Option<(usize, usize)>,
    pub setting: Setting,
    pub scope: Arc<Scope>,
    /// Sorted by name.
    pub slots: Vec<Slot>,
    /// Why names that have no slot are unknown.
    pub rest: Option<Reason>,
    pub vanished: bool,
    /// The tree that it had last time, if that is still in the store.
    pub stored_tree: Option<Hash>,
    /// Whether the watcher would see every change in it and below it.
    pub watched: bool,
    /// Whether the watcher's word was taken for its files.
    pub followed: bool,
    pub totals: Totals,
    /// Whether it has a new name of a file that has others. No event tells their directories of that.
    pub has_new_link: bool,
    pub sealed: Option<Sealed>,
}

pub struct Slot {
    pub name: BString,
    pub verdict: Verdict,
    pub found: Found,
    /// Ignored by Git's rules, and not tracked.
    pub git_ignored: bool,
    pub budgeted: bool,
    pub held: bool,
}

type Name = (BString, Option<DirEntry>);

impl Walk<'_> {
    pub fn list(&self, visit: &Visit) -> io::Result<Folder> {
        let directory = visit.path.under(&self.workspace.root);
        let cached = self.listings.get(&visit.path).and_then(|bytes| Listing::decode(bytes));
        let mut folder = Folder {
            path: visit.path.clone(),
            depth: visit.depth,
            parent: visit.parent,
            setting: visit.setting(),
            scope: visit.scope.clone(),
            slots: vec![],
            rest: visit.only_named,
            vanished: false,
            stored_tree: cached.as_ref().and_then(|listing| listing.tree),
            watched: !self.mode.reduced && self.watch.add(&visit.path, &directory),
            followed: self.mode.reuse && self.watch.follows(&visit.path),
            totals: Totals::default(),
            has_new_link: false,
            sealed: None,
        };
        let (rules, remembered) = cached.map_or((None, vec![]), |listing| (Some(listing.rules), listing.entries));

        let mut names = vec![];
        if folder.rest.is_none() {
            match self.read_names(&directory, visit) {
                Ok(Ok(all)) => names = all,
                Ok(Err(reason)) => folder.rest = Some(reason),
                Err(error) if visit.path.is_root() => return Err(error),
                Err(error) => {
                    (folder.vanished, folder.rest) = (error.kind() == ErrorKind::NotFound, Some(Reason::Unreadable));
                    return Ok(folder);
                }
            }
        }
        self.extend_scope(&mut folder, &directory, &names);
        if folder.rest.is_some() {
            let mut wanted: BTreeSet<_> = names_in(self.named, &visit.path).collect();
            wanted.extend(names_in(folder.scope.tracked(), &visit.path).filter(|name| is_safe_name(name)));
            if folder.rest != visit.only_named && folder.rest != Some(Reason::Dependency) {
                wanted.extend(remembered.iter().filter(|listed| listed.held).map(|listed| listed.name));
            }
            names = wanted.into_iter().map(|name| (name.into(), None)).collect();
        }
        if visit.path.is_root() {
            names.extend(self.named.iter().filter(|path| path.is_outside()).map(|path| (path.bytes().into(), None)));
            names.sort_by(|left, right| left.0.cmp(&right.0));
        }

        let same_rules = rules == Some(folder.scope.digest);
        let mut remembered = remembered.iter().peekable();
        folder.slots.reserve(names.len());
        for (name, entry) in names {
            while remembered.next_if(|listed| listed.name < name.as_slice()).is_some() {}
            let listed = remembered.next_if(|listed| listed.name == name.as_slice());
            let is_followed = folder.followed && entry.is_some() && !self.watch.was_touched(&folder.path, &name);
            let found = match listed.and_then(Listed::file).filter(|_| is_followed) {
                // A followed directory has no file with a second name, and only a directory's device matters.
                Some(ListedFile { stamp, mode, .. }) => {
                    Found::File { stat: Stat { stamp, mode, links: 1, device: 0 }, content: None, racy: false }
                }
                None => self.look(&directory, &name, entry),
            };
            self.add_slot(&mut folder, &directory, name, found, listed, same_rules);
        }
        Ok(folder)
    }

    fn look(&self, directory: &Path, name: &[u8], entry: Option<DirEntry>) -> Found {
        let on_disk = || directory.join(name.to_path_lossy());
        let metadata = match entry {
            Some(entry) => platform::entry_metadata(&entry),
            None if name.contains(&b'/') => look_outside(&name.to_path_lossy()),
            None => fs::symlink_metadata(on_disk()),
        };
        Found::of(metadata, on_disk, self.workspace.settings.max_file_bytes)
    }

    /// Sorted. The inner error is a reason not to take the directory whole.
    fn read_names(&self, directory: &Path, visit: &Visit) -> io::Result<Result<Vec<Name>, Reason>> {
        let (limit, past_limit) = match (self.mode.reduced, visit.ignored) {
            (true, _) => (BUDGET_ENTRIES, Reason::Reduced),
            (false, true) => (BUDGET_ENTRIES, Reason::Budget),
            (false, false) => (self.workspace.settings.max_entries, Reason::Reduced),
        };
        let mut names = Vec::new();
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            let name = BString::from(entry.file_name().into_encoded_bytes());
            if DEPENDENCY_MARKERS.iter().any(|marker| name == *marker) && !visit.path.is_root() {
                return Ok(Err(Reason::Dependency));
            }
            if names.len() as u64 >= limit {
                return Ok(Err(past_limit));
            }
            if !is_temporary(&name) {
                names.push((name, Some(entry)));
            }
        }
        names.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        // A listing that races with renames can show a name twice.
        names.dedup_by(|left, right| left.0 == right.0);
        Ok(Ok(names))
    }

    fn extend_scope(&self, folder: &mut Folder, directory: &Path, names: &[Name]) {
        let has = |wanted: &str| match folder.rest {
            None => names.binary_search_by(|(name, _)| name.as_slice().cmp(wanted.as_bytes())).is_ok(),
            Some(_) => folder.path.is_root() && directory.join(wanted).exists(),
        };
        // A home directory can hold more repositories than any budget.
        let is_repository = has(".git") && (folder.path.is_root() || !self.mode.reduced);
        let has_gitignore = has(".gitignore");
        if is_repository {
            Arc::make_mut(&mut folder.scope).enter_repository(directory, &self.workspace.root, self.repositories);
        }
        if has_gitignore {
            Arc::make_mut(&mut folder.scope).add_gitignore(directory);
        }
    }

    fn add_slot(
        &self,
        folder: &mut Folder,
        directory: &Path,
        name: BString,
        found: Found,
        listed: Option<&Listed>,
        same_rules: bool,
    ) {
        let is_directory = matches!(found, Found::Directory(_));
        let is_outside = name.contains(&b'/');
        let cached = listed.map(|listed| listed.verdict).filter(|was| same_rules && was.directory == is_directory);
        let mut verdict = cached.unwrap_or_else(|| {
            let path = folder.path.join(&name);
            let excluded = if is_outside {
                self.exclusions.of(&path, is_directory)
            } else {
                self.exclusions.of_entry(&path, is_directory)
            };
            Verdict { directory: is_directory, excluded, ignored: false }
        });
        if cached.is_none() && !is_outside {
            verdict.ignored =
                folder.setting.ignored || folder.scope.ignores(&directory.join(name.to_path_lossy()), is_directory);
        }

        let mut found = match verdict.excluded {
            Some(reason) => Found::Node(Node::unknown(reason)),
            None if is_outside && is_directory => Found::Node(Node::unknown(Reason::Unvisited)),
            None => found,
        };
        let (mut git_ignored, mut budgeted) = (false, false);
        if verdict.ignored || self.mode.reduced {
            let (path, tracked) = (folder.path.join(&name), folder.scope.tracked());
            let is_tracked = tracked.contains(&path) || (is_directory && tracked.range(path.below()).next().is_some());
            git_ignored = verdict.ignored && !is_tracked;
            budgeted = !is_tracked && !self.named.contains(&path);
        }

        let totals = &mut folder.totals;
        *if budgeted { &mut totals.budgeted_entries } else { &mut totals.plain_entries } += 1;
        if let Found::File { stat, content, .. } = &mut found {
            let remembered = listed.and_then(Listed::file);
            folder.has_new_link |= stat.links > 1 && remembered.is_none_or(|was| was.stamp.inode != stat.stamp.inode);
            let remembered = remembered.filter(|was| was.stamp == stat.stamp);
            *content = remembered.map(|was| was.content).filter(|_| !self.watch.was_written(&folder.path, &name));
            // A write through another name of the file raises no event here.
            folder.watched &= stat.links == 1;
            totals.budgeted_files += u64::from(budgeted);
            *if budgeted { &mut totals.budgeted_bytes } else { &mut totals.plain_bytes } += stat.stamp.size;
        }
        let held = listed.is_some_and(|listed| listed.held);
        folder.slots.push(Slot { name, verdict, found, git_ignored, budgeted, held });
    }
}

/// Like `lstat`, but refuses a path that now leads through a link, since it names another file than was declared.
pub fn look_outside(path: &Path) -> io::Result<Metadata> {
    let parent = path.parent().unwrap_or(path);
    if dunce::canonicalize(parent)? == parent {
        fs::symlink_metadata(path)
    } else {
        Err(ErrorKind::InvalidInput.into())
    }
}
