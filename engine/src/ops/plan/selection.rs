//! From a plan and the user's choices to the exact writes.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use crate::history::lines::{MAX_TEXT_BYTES, splice_hunks};
use crate::model::author::Author;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::left::{Cause, Left};
use crate::model::path::{PathSet, TreePath};
use crate::model::plan::{Apply, Database, Hunk, Hunks, Overlap, PlannedFile, Resolution, StoredPlan, Unit, UnitKind};
use crate::model::problem::Problem;
use crate::model::restore::{Journal, KeptPath, PlanKind, Whose, Write};
use crate::model::state::{Owner, Reason, State};
use crate::ops::plan::builds::mark_builds;
use crate::ops::plan::nesting::{Nested, nest};
use crate::store::Store;

impl StoredPlan {
    /// The caller holds the lock, since hunks make new content. `force` lets a redo overwrite its conflicts.
    pub fn select(&self, store: &Store, root_owner: Owner, apply: &Apply) -> Result<Journal> {
        let &Apply { ref selection, ref resolutions, force, .. } = apply;
        let files = &self.plan.files;
        let set = |indexes: &[usize]| indexes.iter().copied().collect::<HashSet<_>>();
        let (mut exclude, exact) = (set(&selection.exclude), set(&selection.exact));
        let hunks: HashMap<_, _> = selection.hunks.iter().map(|Hunks { file, hunks }| (*file, hunks)).collect();
        let resolved: HashMap<_, _> = resolutions.iter().map(|Resolution { file, take }| (*file, take)).collect();
        let mut include: HashSet<_> =
            selection.include.iter().chain(&exact).chain(hunks.keys()).chain(resolved.keys()).copied().collect();
        if let Some(index) = include.iter().chain(&exclude).find(|&&index| index >= files.len()) {
            return Err(Error::FileNotInPlan { index: *index, total: files.len() });
        }

        for Unit { kind, files: members, .. } in &self.plan.units {
            if let Some(&index) = members.iter().find(|index| *kind == UnitKind::Database && hunks.contains_key(index))
            {
                return Err(Error::HunksOfDatabase { path: (&files[index].file.path).into() });
            }
            for chosen in [&mut include, &mut exclude] {
                if members.iter().any(|index| chosen.contains(index)) {
                    chosen.extend(members);
                }
            }
        }

        let mut journal = Journal { left: self.plan.left.clone(), ..Journal::default() };
        let (mut chosen, mut undecided) = (BTreeMap::new(), Vec::new());
        for (index, planned) in files.iter().enumerate() {
            let PlannedFile { file, selected, kept, conflict, .. } = planned;
            let is_redo_conflict = self.plan.kind == PlanKind::Redo && conflict.is_some();
            if exclude.contains(&index) || !(*selected || include.contains(&index) || (force && is_redo_conflict)) {
                // A conversation's redo leaves a conflict and names it, as its rewind does. `undo` is all or nothing.
                if is_redo_conflict && !exclude.contains(&index) && !self.request.follows_the_agent {
                    undecided.push(file.path.clone());
                }
                if self.plan.only_copies.binary_search(&index).is_ok() {
                    journal.left.push(Left::blocked(file.path.clone(), Cause::OnlyCopy, None));
                } else if *kept || conflict.is_some() || self.plan.by_products.binary_search(&index).is_ok() {
                    journal.kept.push(KeptPath { path: file.path.clone(), conflict: *conflict });
                }
                continue;
            }
            let is_merged = planned.exact.is_some() && !exact.contains(&index);
            let whole = planned.exact.as_ref().filter(|_| !is_merged).unwrap_or(&file.after);
            // An exact restore merges only ignore rules, and those are not all of the user's lines.
            let keeps_lines = is_merged && !self.request.is_exact();
            let (part, gives_up_lines) = match (resolved.get(&index), hunks.get(&index)) {
                (Some(take), _) => (Some(self.resolve(store, index, take)?), !take.is_empty()),
                (None, Some(hunks)) => (Some(splice(store, &file.path, &file.before, whole, hunks)?), !keeps_lines),
                (None, None) => (None, !keeps_lines),
            };
            if gives_up_lines && self.plan.yours.binary_search(&index).is_ok() {
                journal.replaced.push(file.path.clone());
                let outside = file.authors.iter().filter(|author| author.stays(false)).map(|author| match author {
                    Author::Outside { session: Some(_) } => Whose::OtherChat,
                    _ => Whose::Yours,
                });
                let whose = outside.reduce(Whose::and).unwrap_or(Whose::Yours);
                journal.replaced_whose = Some(journal.replaced_whose.unwrap_or(whose).and(whose));
            }
            chosen.insert(
                file.path.clone(),
                (planned.write_of(part.as_ref().unwrap_or(whole)), !selected || exact.contains(&index)),
            );
        }
        if self.plan.kind == PlanKind::Redo && !force {
            // A path that the redo needs and cannot write refuses it too.
            let is_stuck = |left: &&Left| match left.cause {
                Some(Cause::Vanished) | None => left.reason == Reason::Blocked || left.reason.is_surprising(),
                Some(_) => self.unwritable.iter().any(|path| left.path.covers(path)),
            };
            undecided.extend(self.plan.left.iter().filter(is_stuck).map(|left| left.path.clone()));
        }
        if !undecided.is_empty() {
            return Err(Error::ChangedSinceRestore { paths: undecided });
        }
        let Some(tree) = self.tree else { return Ok(journal) };

        let mut nested = self.nest(store, tree, &chosen)?;
        // What blocks one path of a unit blocks all, which may keep a directory from going, and so on.
        while !nested.blocked.is_empty() {
            let blocked: PathSet = nested.blocked.into_iter().collect();
            for Unit { kind, files: members, .. } in &self.plan.units {
                let paths = || members.iter().map(|&index| &files[index].file.path);
                let Some(by) = paths().find(|path| blocked.contains(path)) else { continue };
                let cause = if *kind == UnitKind::Database { Cause::Database } else { Cause::Move };
                let followers = paths().filter(|path| !blocked.contains(path) && chosen.remove(path).is_some());
                journal.left.extend(followers.map(|path| Left::blocked(path.clone(), cause, Some(by.to_string()))));
            }
            chosen.retain(|path, _| !blocked.contains(path));
            journal.left.extend(blocked.into_iter().map(|path| Left::new(path, Reason::Blocked)));
            nested = self.nest(store, tree, &chosen)?;
        }
        journal.replaced.retain(|path| nested.writes.contains_key(path));
        for Database { main, differing, steady, has_newer_rows, .. } in &self.databases {
            let mut is_written = false;
            for part in differing {
                if let Some(write) = nested
                    .writes
                    .get_mut(part)
                    .filter(|write| !write.before.is_directory() && !write.after.is_directory())
                {
                    (write.database, is_written) = (Some(main.clone()), true);
                }
            }
            let check = |(path, state): &(TreePath, State)| Write {
                database: Some(main.clone()),
                ..Write::new(path.clone(), state.clone(), state.clone())
            };
            journal.databases.extend(differing.iter().map(|part| (part.clone(), main.clone())));
            journal.newer_rows.extend((is_written && *has_newer_rows).then(|| main.clone()));
            journal.steady.extend(steady.iter().filter(|_| is_written).map(check));
        }
        let (target, owners_from) =
            store.read(|db| Ok((db.find_point(self.plan.target.as_deref())?, db.first_point_with_owners()?)))?;
        if let Some(target) = target.filter(|target| target.seq >= owners_from) {
            for (path, write) in nested.writes.iter_mut().filter(|(_, write)| !write.after.is_absent()) {
                write.owner = store.owner(target.tree, root_owner, path)?;
            }
        }
        journal.writes = nested.writes.into_values().collect();
        mark_builds(store, self, &mut journal)?;
        Ok(journal)
    }

    fn resolve(&self, store: &Store, file: usize, take: &[usize]) -> Result<State> {
        let path = &self.plan.files[file].file.path;
        let refuse = || Error::NoSuchRegion { path: path.into() };
        let Overlap { mine, theirs, regions, .. } =
            self.plan.overlaps.iter().find(|overlap| overlap.file == file).ok_or_else(refuse)?;
        let taken = take.iter().sorted().dedup().map(|&region| regions.get(region).cloned().ok_or_else(refuse));
        splice(store, path, mine, theirs, &taken.collect::<Result<Vec<_>>>()?)
    }

    /// Adds the directories that the chosen writes need or empty. Each write comes with whether the user asked for it.
    fn nest(&self, store: &Store, tree: Hash, chosen: &BTreeMap<TreePath, (Write, bool)>) -> Result<Nested> {
        // A directory goes with the files in it, unless it is the user's and they only went by default.
        let emptied = self.implied.iter().filter(|directory| {
            let mut inside = chosen.range(directory.file.path.below());
            directory.file.after.is_absent() && inside.any(|(_, (_, on_request))| directory.selected || *on_request)
        });
        let emptied = emptied.map(|directory| Write { implied: true, ..directory.write_of(&State::Absent) });
        let directories =
            self.implied.iter().chain(&self.plan.files).filter(|planned| planned.file.after.is_directory());
        let directories = directories.map(|planned| (&planned.file.path, &planned.file.after)).collect();
        nest(store, tree, chosen.values().map(|(write, _)| write.clone()).chain(emptied), &directories)
    }
}

fn splice(store: &Store, path: &TreePath, before: &State, after: &State, hunks: &[Hunk]) -> Result<State> {
    let refuse = |cause: Problem| Error::HunksUnusable { path: path.into(), cause: cause.into() };
    let (&State::File { content: old, size: old_size, mode }, &State::File { content: new, size: new_size, .. }) =
        (before, after)
    else {
        return Err(refuse(Problem::NotTwoFiles));
    };
    if old_size.max(new_size) > MAX_TEXT_BYTES {
        return Err(refuse(Problem::TooLargeForHunks { maximum: MAX_TEXT_BYTES }));
    }
    let bytes = |content| store.bytes(content).map_err(|error| error.about(path));
    let spliced = splice_hunks(&bytes(old)?, &bytes(new)?, hunks).ok_or_else(|| refuse(Problem::HunksDoNotFit))?;
    store.put(&spliced, mode)
}
