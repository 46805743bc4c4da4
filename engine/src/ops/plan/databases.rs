//! Plans each database as one thing: every part goes to its state at the target, or every part stays. This works from the
//! two trees alone, so it holds for points of any age.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::disk::scan::Snapshot;
use crate::history::sides::Past;
use crate::model::author::FileVersion;
use crate::model::change::FileChange;
use crate::model::database;
use crate::model::database::{LOG, ROLLBACK_JOURNAL, SHARED_MEMORY};
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::left::Left;
use crate::model::path::{PathSet, TreePath};
use crate::model::plan::{Database, PlannedFile};
use crate::model::point::Point;
use crate::model::restore::Conflict;
use crate::model::state::{Reason, State};
use crate::model::tree::{Entry, Node};
use crate::ops::plan::draft::{Bond, Considered, Draft, Planner};

/// One part of a database, now and at the target.
struct Part {
    path: TreePath,
    before: Result<State, Reason>,
    after: Result<State, Reason>,
}

/// Who has changed a database's rows, going by the history that the planner considered.
#[derive(PartialEq)]
enum Writers {
    /// Nobody whose change is to stay.
    Agent,
    AgentAndItsJob,
    OnlyItsJob,
    Others,
}

impl Planner<'_, '_> {
    pub(super) fn bond_databases(&self, draft: &mut Draft, now: &Snapshot, target: &Point) -> Result<()> {
        let databases = self.find_databases(draft, [now.tree, target.tree])?;
        if databases.is_empty() {
            return Ok(());
        }
        let past = Past::at(self.store, &self.family, target, None)?;
        for (main, paths) in databases {
            let parts =
                paths.into_iter().map(|path| self.part(path, &main, now, target, &past)).collect::<Result<Vec<_>>>()?;
            let is_on_disk = |part: &&Part| !matches!(part.before, Ok(State::Absent | State::Directory { .. }));
            let on_disk = parts.iter().filter(is_on_disk).map(|part| part.path.clone()).collect();
            let unknown =
                parts.iter().find_map(|part| Some((&part.path, *part.before.as_ref().and(part.after.as_ref()).err()?)));
            let steady = parts
                .iter()
                .filter(|part| part.before == part.after)
                .filter_map(|part| Some((part.path.clone(), part.before.clone().ok()?)))
                .collect();
            let (differing, has_newer_rows) = match unknown {
                Some((path, reason)) => {
                    draft.leave(Left::new(path.clone(), reason));
                    ([path].into_iter().chain(parts.iter().map(|part| &part.path)).unique().cloned().collect(), false)
                }
                None => self.plan_whole(draft, now, &main, parts)?,
            };
            draft.bonds.push(Bond::Database(Database { main, on_disk, differing, steady, has_newer_rows }));
        }
        Ok(())
    }

    /// The databases that have a part in the draft: each one's main file or directory, and the paths of all its parts.
    fn find_databases(&self, draft: &Draft, trees: [Hash; 2]) -> Result<BTreeMap<TreePath, PathSet>> {
        let mut databases = BTreeMap::<TreePath, PathSet>::new();
        let with_sides = |main: &TreePath| {
            database::sides_of(main.bytes()).map(TreePath::new).into_iter().chain([main.clone()]).collect()
        };
        for directory in [TreePath::default()].into_iter().chain(draft.directories()) {
            if databases.keys().any(|found| found.covers(&directory)) {
                continue;
            }
            for tree in trees {
                let listing = self.store.listing(tree, &directory)?;
                if !directory.is_root()
                    && database::is_database_directory(|name| listing.node(name.as_bytes()).is_some())
                {
                    let mut parts = PathSet::new();
                    trees.iter().try_for_each(|&tree| self.list_below(tree, &directory, &mut parts))?;
                    databases.insert(directory.clone(), parts);
                    break;
                }
                for Entry { name, node, .. } in &listing.entries {
                    let Some(main) = database::main_of(name).map(|main| directory.join(main)) else { continue };
                    if self.is_side_file(node)? && !self.is_directory_in_any(trees, &main)? {
                        databases.insert(main.clone(), with_sides(&main));
                    }
                }
            }
        }
        for (path, PlannedFile { file, .. }) in &draft.files {
            // Keeping outside changes can propose a side file that neither tree has.
            let (main, starts_right): (_, fn(&[u8]) -> bool) = match database::main_of(path.bytes()) {
                Some(main) => (TreePath::new(main), database::starts_like_a_side_file),
                None if database::has_database_extension(path.name()) => {
                    (path.clone(), database::starts_like_a_database)
                }
                None => continue,
            };
            for content in [&file.before, &file.after].into_iter().filter_map(State::content) {
                if !databases.keys().any(|found| found.covers(&main))
                    && self.head(content)?.is_none_or(|head| starts_right(&head))
                    && !self.is_directory_in_any(trees, &main)?
                {
                    databases.insert(main.clone(), with_sides(&main));
                }
            }
        }
        databases.retain(|_, parts| parts.iter().any(|part| draft.files.contains_key(part)));
        Ok(databases)
    }

    fn list_below(&self, tree: Hash, directory: &TreePath, paths: &mut PathSet) -> Result<()> {
        for Entry { name, node, .. } in &self.store.listing(tree, directory)?.entries {
            if matches!(node, Node::Directory { .. }) {
                self.list_below(tree, &directory.join(name), paths)?;
            }
            // A server's socket holds no data.
            if *node != Node::unknown(Reason::Special) {
                paths.insert(directory.join(name));
            }
        }
        Ok(())
    }

    /// The start of a file. Damaged content gives `None`, since it must not keep a preview from opening.
    fn head(&self, content: Hash) -> Result<Option<Vec<u8>>> {
        match self.store.head(content) {
            Err(Error::StoreDamaged { .. } | Error::UnknownContent { .. }) => Ok(None),
            head => head.map(Some),
        }
    }

    fn is_side_file(&self, node: &Node) -> Result<bool> {
        Ok(match *node {
            Node::File { content, .. } => {
                self.head(content)?.is_none_or(|head| database::starts_like_a_side_file(&head))
            }
            Node::Unknown { .. } => true,
            Node::Link { .. } | Node::Directory { .. } | Node::Absent => false,
        })
    }

    fn is_directory_in_any(&self, trees: [Hash; 2], path: &TreePath) -> Result<bool> {
        trees.iter().try_fold(false, |found, &tree| {
            Ok(found || self.store.state(tree, path)?.is_ok_and(|state| state.is_directory()))
        })
    }

    /// Where a directory is not listed in full, a scan lists the side files that it has. So one that is not listed now is
    /// absent, and if the target does not list it either, it plays no part.
    fn part(&self, path: TreePath, main: &TreePath, now: &Snapshot, target: &Point, past: &Past) -> Result<Part> {
        let is_unlisted_side = |tree| {
            let listing = self.store.listing(tree, &path.parent())?;
            Ok::<_, Error>(!main.covers(&path) && path.steps().last().is_some_and(|name| listing.node(name).is_none()))
        };
        let before = if is_unlisted_side(now.tree)? { Ok(State::Absent) } else { self.store.state(now.tree, &path)? };
        let after = match past.recall(&path)? {
            Err(_) if before == Ok(State::Absent) && is_unlisted_side(target.tree)? => Ok(State::Absent),
            recalled => recalled.map(|(state, _)| state),
        };
        Ok(Part { path, before, after })
    }

    /// Puts every part that differs from the target into the draft, with one verdict for all. Returns their paths,
    /// and whether rows that a job wrote go with them.
    fn plan_whole(
        &self,
        draft: &mut Draft,
        now: &Snapshot,
        main: &TreePath,
        parts: Vec<Part>,
    ) -> Result<(Vec<TreePath>, bool)> {
        let (mut files, mut all_go, mut all_kept) = (Vec::new(), true, true);
        for Part { path, before, after } in parts {
            let (proposed, Ok(before), Ok(after)) = (draft.files.remove(&path), before, after) else { continue };
            if before == after {
                continue;
            }
            all_go &= proposed.as_ref().is_some_and(|planned| planned.selected && planned.file.after == after);
            all_kept &= proposed.as_ref().is_some_and(|planned| planned.kept);
            let authors = draft.history.as_ref().map_or(vec![], |history| history.changes.authors(&path));
            let (git_ignored, as_of) = match proposed {
                Some(PlannedFile { file, .. }) => (file.git_ignored, file.as_of),
                None => (self.store.entry(now.tree, main)?.git_ignored, None),
            };
            files.push(FileChange { authors, git_ignored, as_of, ..FileChange::new(path, before, after) });
        }
        let goes_back_in_time = self.request.kind.acts_on_work();
        let history = draft.history.as_ref().filter(|_| !all_go && !all_kept);
        let writers = history.map(|history| self.writers_of(history, now, main)).transpose()?;
        let has_newer_rows = goes_back_in_time && writers == Some(Writers::AgentAndItsJob);
        if has_newer_rows || writers == Some(Writers::Agent) {
            all_go = true;
            files.iter_mut().for_each(|file| file.authors.retain(|author| !author.stays(false)));
        }
        all_kept |= goes_back_in_time && writers == Some(Writers::OnlyItsJob);

        let conflict =
            (!all_go && !all_kept).then_some(if goes_back_in_time { Conflict::Binary } else { Conflict::ChangedSince });
        let paths = files.iter().map(|file| file.path.clone()).collect();
        for file in files {
            draft.add(PlannedFile { selected: all_go, kept: !all_go && all_kept, conflict, ..file.into() });
        }
        Ok((paths, has_newer_rows))
    }

    fn writers_of(&self, history: &Considered, now: &Snapshot, main: &TreePath) -> Result<Writers> {
        let stays = &history.stays;
        Ok(if self.changes_data(history, now, main, |path, version| stays(path, version) && !version.is_own_jobs)? {
            Writers::Others
        } else if !self.changes_data(history, now, main, |_, version| version.is_own_jobs)? {
            Writers::Agent
        } else if self.changes_data(history, now, main, |path, version| !stays(path, version))? {
            Writers::AgentAndItsJob
        } else {
            Writers::OnlyItsJob
        })
    }

    /// Whether a change that `counts` changed what the database holds. Opening it, a checkpoint and closing it rewrite
    /// its files and change no row, so stopping a dev server does not make the agent's migration the user's.
    fn changes_data(
        &self,
        history: &Considered,
        now: &Snapshot,
        main: &TreePath,
        counts: impl Fn(&TreePath, &FileVersion) -> bool,
    ) -> Result<bool> {
        let part = |suffix: &str| TreePath::new([main.bytes(), suffix.as_bytes()].concat());
        let (parts, index) = ([part(""), part(LOG), part(ROLLBACK_JOURNAL)], part(SHARED_MEMORY));
        let mut intervals = BTreeMap::<_, Vec<_>>::new();
        for (path, versions) in
            history.changes.0.range(main.clone()..).take_while(|(path, _)| path.bytes().starts_with(main.bytes()))
        {
            let is_part = main.covers(path) || database::main_of(path.bytes()) == Some(main.bytes());
            for version in versions.iter().filter(|version| is_part && *path != index && counts(path, version)) {
                if !parts.contains(path) {
                    return Ok(true);
                }
                intervals.entry(&version.to).or_default().push((path, &version.before));
            }
        }
        for (end, first_states) in intervals {
            let tree =
                end.as_ref().map_or(Ok(now.tree), |id| self.store.read(|db| db.point(id)).map(|point| point.tree))?;
            let (mut before, mut after) = (Vec::new(), Vec::new());
            for path in &parts {
                let Ok(at_end) = self.store.state(tree, path)? else { return Ok(true) };
                before.push(
                    first_states
                        .iter()
                        .find(|(changed, _)| *changed == path)
                        .map_or(at_end.clone(), |&(_, state)| state.clone()),
                );
                after.push(at_end);
            }
            if self.data_of(&before)? != self.data_of(&after)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A key that is equal for equal data, given the states of the main file, the log and the rollback journal.
    fn data_of(&self, parts: &[State]) -> Result<(Option<Hash>, Option<Hash>)> {
        let filled =
            |state: &State| if let State::File { content, size: 1.., .. } = *state { Some(content) } else { None };
        let (main, log, journal) = (filled(&parts[0]), filled(&parts[1]), filled(&parts[2]));
        let (Some(main), Some(log)) = (main, log) else { return Ok((main, journal)) };
        let mut image = self.store.bytes(main)?;
        database::replay_log(&mut image, &self.store.bytes(log)?);
        Ok((Some(Hash::of(&image)), journal))
    }
}
