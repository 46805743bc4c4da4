//! Lists one directory and judges each name in it. No file is read here.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use itertools::Itertools;

use crate::disk::git::is_in_repository;
use crate::disk::platform;
use crate::disk::platform::Stat;
use crate::disk::scan::context::Walk;
use crate::disk::scan::dependencies::{is_marker, is_wholly_generated};
use crate::disk::scan::folder::{Folder, Slot, Visit};
use crate::disk::scan::found::{Found, look_outside};
use crate::disk::scan::listing::{Listed, ListedFile, Listing, Verdict};
use crate::disk::scan::totals::BUDGET_BYTES;
use crate::disk::scan::totals::{BUDGET_ENTRIES, Totals};
use crate::disk::temporaries::is_temporary;
use crate::model::database;
use crate::model::database::SHARED_MEMORY;
use crate::model::path::{TreePath, names_in};
use crate::model::state::{Owner, Reason};
use crate::model::tree::{Node, is_safe_name};

type Name = (BString, Option<DirEntry>);

impl Walk<'_> {
    pub fn list(&self, visit: &Visit) -> io::Result<Folder> {
        let directory = visit.path.under(self.site.root);
        let cached = self.listings.get(&visit.path).and_then(|bytes| Listing::decode(bytes));
        let mut folder = Folder {
            path: visit.path.clone(),
            depth: visit.depth,
            parent: visit.parent,
            setting: visit.setting(),
            scope: visit.scope.clone(),
            owner: visit.owner,
            ignored_from: visit.ignored_from,
            slots: vec![],
            rest: visit.only_named,
            vanished: false,
            stored_tree: cached.as_ref().and_then(|listing| listing.tree),
            watched: !self.mode.reduced && self.watch.add(&visit.path, &directory),
            followed: self.mode.reuse && self.watch.follows(&visit.path),
            totals: Totals::default(),
            has_new_link: false,
            unannounced: vec![],
            is_database: false,
            torn_at: None,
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
        let has = |wanted: &str| names.binary_search_by(|(name, _)| name.as_slice().cmp(wanted.as_bytes())).is_ok();
        folder.is_database = !visit.path.is_root() && database::is_database_directory(has);
        if visit.scope.is_repository(&visit.path, &directory, folder.rest.is_some() || has("HEAD")) {
            // No event here would tell of a work tree that appears in one of its directories.
            (folder.rest, folder.watched) = (Some(Reason::VersionControl), false);
        } else {
            self.extend_scope(&mut folder, &directory, has);
        }
        if folder.rest.is_some() {
            names = self.wanted_names(&folder, &directory, &remembered).into_iter().map(|name| (name, None)).collect();
        }
        if visit.path.is_root() {
            let outside = self.named.iter().filter(|path| path.is_outside()).map(TreePath::bytes);
            names.extend(with_side_files(&directory, outside).into_iter().map(|name| (name, None)));
            names.sort_by(|left, right| left.0.cmp(&right.0));
        }

        let is_followed = self.watch.follows(&visit.path);
        let same_rules = rules == Some(folder.scope.digest);
        let mut remembered = remembered.iter().peekable();
        folder.slots.reserve(names.len());
        for (name, entry) in names {
            while remembered.next_if(|listed| listed.name < name.as_slice()).is_some() {}
            let listed = remembered.next_if(|listed| listed.name == name.as_slice());
            let is_quiet = is_followed && entry.is_some() && !self.watch.was_touched(&folder.path, &name);
            let quiet_file = listed.and_then(Listed::file).filter(|_| is_quiet);
            let (found, owner) = match quiet_file.filter(|_| folder.followed) {
                // A followed directory has no file with a second name, and only a directory's device matters.
                Some(ListedFile { stamp, mode, owner, .. }) => {
                    let stat = Stat { stamp, mode, owner, links: 1, device: 0, born: None };
                    (Found::File { stat, content: None, racy: false }, Some(owner))
                }
                None => self.look(&directory, &name, entry),
            };
            if let (Some(was), Found::File { stat, .. }) = (quiet_file, &found)
                && (was.stamp.size, was.stamp.modified) != (stat.stamp.size, stat.stamp.modified)
            {
                folder.unannounced.push(folder.path.join(&name));
            }
            self.add_slot(&mut folder, &directory, name, (found, owner), listed, same_rules);
        }
        Ok(folder)
    }

    /// The names to look at in a directory that is not listed in full.
    fn wanted_names(&self, folder: &Folder, directory: &Path, remembered: &[Listed]) -> BTreeSet<BString> {
        let tracked = || folder.scope.tracked_in(&folder.path).filter(|name| is_safe_name(name));
        if folder.rest == Some(Reason::VersionControl) {
            let work_trees = platform::list(directory)
                .into_iter()
                .flatten()
                .flatten()
                .filter(|entry| entry.path().join(".git").is_file());
            return work_trees.map(|entry| entry.file_name().into_encoded_bytes().into()).collect();
        }
        let keeps_its_files = folder.rest != folder.setting.only_named && folder.rest != Some(Reason::Dependency);
        let held = remembered.iter().filter(|listed| keeps_its_files && listed.held).map(|listed| listed.name);
        let tracked_databases = tracked().filter(|name| database::has_database_extension(name));
        let mut wanted =
            with_side_files(directory, names_in(self.named, &folder.path).chain(held).chain(tracked_databases));
        wanted.extend(tracked().map(BString::from));
        wanted
    }

    fn look(&self, directory: &Path, name: &[u8], entry: Option<DirEntry>) -> (Found, Option<Owner>) {
        let on_disk = || directory.join(name.to_path_lossy());
        let metadata = match entry {
            Some(entry) => platform::entry_metadata(&entry),
            None if name.contains(&b'/') => look_outside(&name.to_path_lossy()),
            None => platform::lstat(&on_disk()),
        };
        let owner = metadata.as_ref().ok().map(|metadata| platform::stat(metadata).owner);
        (Found::of(metadata, on_disk, self.site.settings.max_file_bytes), owner)
    }

    /// A directory's names, sorted. The inner error is a reason not to take the directory whole.
    fn read_names(&self, directory: &Path, visit: &Visit) -> io::Result<Result<Vec<Name>, Reason>> {
        let (limit, past_limit) = match (self.mode.reduced, visit.ignored_from.is_some()) {
            (true, _) => (BUDGET_ENTRIES, Reason::Reduced),
            (false, true) => (BUDGET_ENTRIES, Reason::Budget),
            (false, false) => (self.site.settings.max_entries, Reason::Reduced),
        };
        let mut names = Vec::new();
        for entry in platform::list(directory)? {
            let entry = entry?;
            let name = BString::from(entry.file_name().into_encoded_bytes());
            if is_marker(&name) && is_wholly_generated(&visit.path, directory, &visit.scope) {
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

    fn extend_scope(&self, folder: &mut Folder, directory: &Path, lists: impl Fn(&str) -> bool) {
        let has = |wanted: &str| match folder.rest {
            None => lists(wanted),
            Some(_) => folder.path.is_root() && directory.join(wanted).exists(),
        };
        // A home directory can hold more repositories than any budget.
        let is_repository = has(".git") && (folder.path.is_root() || !self.mode.reduced);
        let has_gitignore = has(".gitignore");
        if is_repository {
            Arc::make_mut(&mut folder.scope).enter_repository(directory, self.site.root, self.repositories);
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
        (found, owner): (Found, Option<Owner>),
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
            None if is_outside && is_in_repository(&name.to_path_lossy()) => {
                Found::Node(Node::unknown(Reason::VersionControl))
            }
            None if is_outside && is_directory => Found::Node(Node::unknown(Reason::Unvisited)),
            None => found,
        };
        let (mut git_ignored, mut budgeted) = (false, false);
        if verdict.ignored || self.mode.reduced {
            let path = folder.path.join(&name);
            let is_tracked = folder.scope.tracks(&path, is_directory);
            git_ignored = verdict.ignored && !is_tracked;
            // No budget has room for such a file. It has come this far only because the user raised the limit for one
            // file.
            let is_huge = matches!(&found, Found::File { stat, .. } if stat.stamp.size > BUDGET_BYTES);
            budgeted = !is_tracked && !self.named.contains(&path) && (self.mode.reduced || !is_huge);
        }

        let totals = &mut folder.totals;
        *if budgeted { &mut totals.budgeted_entries } else { &mut totals.plain_entries } += 1;
        let mut is_newcomer = false;
        if let Found::File { stat, content, .. } = &mut found {
            is_newcomer = listed.and_then(Listed::inode) != Some(stat.stamp.inode);
            folder.has_new_link |= stat.links > 1 && is_newcomer;
            // Neither a stamp nor an event shows what is written through a memory map.
            let is_mapped = name.ends_with(SHARED_MEMORY.as_bytes());
            let remembered = listed.and_then(Listed::file).filter(|was| was.stamp == stat.stamp && !is_mapped);
            *content = remembered.map(|was| was.content).filter(|_| !self.watch.was_written(&folder.path, &name));
            // A write through another name of the file raises no event here.
            folder.watched &= stat.links == 1 && !is_mapped;
            totals.budgeted_files += u64::from(budgeted);
            *if budgeted { &mut totals.budgeted_bytes } else { &mut totals.plain_bytes } += stat.stamp.size;
        }
        let held = listed.is_some_and(|listed| listed.held);
        folder.slots.push(Slot { name, verdict, found, git_ignored, budgeted, held, owner, is_newcomer });
    }
}

/// The names, and the side files that are on disk beside them, so that no database is looked at in part.
fn with_side_files<'a>(directory: &Path, names: impl Iterator<Item = &'a [u8]>) -> BTreeSet<BString> {
    let exists = |name: &Vec<u8>| platform::lstat(&directory.join(name.to_path_lossy())).is_ok();
    let parts = names.dedup().flat_map(|name| {
        let main = database::main_of(name).unwrap_or(name);
        database::sides_of(main).into_iter().chain([main.to_vec()]).filter(exists).chain([name.to_vec()])
    });
    parts.map(BString::from).collect()
}
