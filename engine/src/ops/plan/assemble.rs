//! Turns any planner's draft into a plan that obeys the safety rules.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use crate::disk::exclusions::{IGNORE_FILE, rules_to_keep};
use crate::disk::open_files;
use crate::disk::scan::Snapshot;
use crate::history::line_diff::hunks_between;
use crate::history::lines::text_of;
use crate::model::change::LISTED_UNPROTECTED;
use crate::model::database;
use crate::model::error::{Error, Result};
use crate::model::git::LooseEnd;
use crate::model::left::{Cause, Left};
use crate::model::path::{PathSet, TreePath, parents_of};
use crate::model::plan::{Database, Overlap, Plan, PlannedFile, StoredPlan, followed_from};
use crate::model::restore::{Conflict, PlanKind};
use crate::model::state::{Reason, State};
use crate::ops::loose_ends::packages::Projects;
use crate::ops::plan::bonds::units_of;
use crate::ops::plan::draft::{Bond, Draft, Planner};
use crate::ops::plan::nesting::nest;
use crate::ops::repository::repository_offer;

impl Planner<'_, '_> {
    pub(super) fn assemble(&self, mut draft: Draft) -> Result<StoredPlan> {
        let (kind, now) = (self.request.kind, draft.now.take());
        let loose_ends = now.as_ref().map_or(Ok(vec![]), |now| self.make_safe(&mut draft, now))?;
        let Draft { target, files, mut left, bonds, history, .. } = draft;

        let all_parents = parents_of(files.keys());
        let selected_parents = parents_of(files.iter().filter(|(_, planned)| planned.selected).map(|(path, _)| path));
        let (implied, files): (Vec<_>, Vec<_>) = files.into_values().partition(|planned| {
            let parents = if planned.selected { &selected_parents } else { &all_parents };
            planned.file.is_bare_directory() && parents.contains(&planned.file.path)
        });

        // The plan says more of the workspace's own repository, in `git`.
        left.retain(|left| left.path != ".git".into() || left.cause != Some(Cause::Vanished));
        // If a path is left for several reasons, the last one is the most exact.
        left = left.into_iter().rev().unique_by(|left| left.path.clone()).collect();
        left.sort_by_cached_key(|left| (left.cause.is_none() && !left.reason.is_surprising(), left.path.clone()));
        let left_count = left.len();
        left.truncate(LISTED_UNPROTECTED);

        let indexes_of =
            |paths: &PathSet| files.iter().positions(|planned| paths.contains(&planned.file.path)).collect();
        // A turn that is applied here brings only its changes, so it does not matter where Git stood then.
        let sides = now.as_ref().zip(target.as_ref()).filter(|_| kind != PlanKind::Apply);
        let units = units_of(&bonds, &files);
        let (seq, turns) = self.store.read(|db| Ok((db.latest_seq_before_saves()?, db.count_turns(&self.family)?)))?;
        let plan = Plan {
            other_project: sides.map_or(Ok(false), |(now, target)| self.is_other_project(now, target, &files))?,
            repository: sides.map(|(_, target)| repository_offer(self.locked.workspace, target)).transpose()?.flatten(),
            yours: files.iter().positions(|planned| self.would_lose_a_users_change(planned)).collect(),
            overlaps: self.regions_of(draft.overlaps, &files)?,
            while_jobs: history
                .map_or(vec![], |history| history.changes.while_jobs(files.iter().map(|planned| &planned.file.path))),
            git: sides.map(|(now, target)| self.git_outlook(now, target, &files, &loose_ends)).transpose()?.flatten(),
            loose_ends,
            later_turns: draft.later_turns,
            rewritten: vec![],
            id: String::new(),
            kind,
            session: self.request.session.clone(),
            reduced: sides.is_some_and(|(now, target)| now.reduced || target.reduced),
            target: target.map(|point| point.id),
            units,
            only_copies: indexes_of(&draft.only_copies),
            by_products: indexes_of(&draft.by_products),
            files,
            left,
            left_count,
            subject: self.request.subject.clone(),
            restore: None,
            running: vec![],
        };
        let databases = bonds
            .into_iter()
            .filter_map(|bond| if let Bond::Database(database) = bond { Some(database) } else { None });
        Ok(StoredPlan {
            plan,
            seq,
            turns,
            request: self.request.clone(),
            implied,
            unwritable: draft.unwritable,
            followed: draft.followed,
            databases: databases.collect(),
            tree: now.map(|now| now.tree),
            about: draft.about.map(|restore| restore.id),
        })
    }

    /// Takes the draft through the steps that every plan passes, and returns its loose ends.
    fn make_safe(&self, draft: &mut Draft, now: &Snapshot) -> Result<Vec<LooseEnd>> {
        let (kind, target) = (self.request.kind, draft.target.clone());
        if let Some(target) = &target {
            self.keep_repositories_whole(draft, now, target)?;
            self.bond_databases(draft, now, target)?;
            self.bond_moves(draft, now, target)?;
        }
        self.narrow(draft, now)?;
        self.obey_exclusions(draft, now)?;
        if self.request.spares_by_products() {
            draft.spare_by_products(&self.request.paths);
        }
        self.leave_open_files(draft);
        // Each of these two steps can take out a path that the other let stand, so they repeat.
        self.mark_blocked(draft, now)?;
        while draft.tighten_bonds() {
            self.mark_blocked(draft, now)?;
        }

        let Some(target) = &target else { return Ok(vec![]) };
        let mut loose_ends = Vec::new();
        // An interrupted restore has settled its rules already.
        if !matches!(kind, PlanKind::Finish | PlanKind::RollBack) {
            loose_ends.extend(self.added_work_trees(draft, target));
            loose_ends.extend(self.out_of_reach(target)?);
            loose_ends.extend(self.keep_ignore_rules(draft, now, target.tree)?);
        }
        if kind != PlanKind::Apply {
            loose_ends.extend(self.git_loose_ends(draft, now, target)?);
        }
        let (workspace, now) = (self.locked.workspace, (kind != PlanKind::Apply).then_some(now.tree));
        loose_ends.extend(Projects { workspace, files: &draft.files, target, now }.loose_ends()?);
        Ok(loose_ends)
    }

    /// Where outside changes are kept, a file that goes back by default has none of them left in it.
    fn would_lose_a_users_change(&self, planned: &PlannedFile) -> bool {
        let has_outside_author =
            planned.file.authors.iter().any(|author| self.request.keeps(&planned.file.path, author));
        let holds_one = self.request.is_exact() || planned.kept || planned.exact.is_some();
        planned.conflict.is_some() || (self.request.kind.acts_on_work() && has_outside_author && holds_one)
    }

    fn regions_of(
        &self,
        mut overlaps: BTreeMap<TreePath, (State, State)>,
        files: &[PlannedFile],
    ) -> Result<Vec<Overlap>> {
        let mut found = Vec::new();
        for (file, planned) in
            files.iter().enumerate().filter(|(_, planned)| planned.conflict == Some(Conflict::Overlap))
        {
            if let Some((mine, theirs)) = overlaps.remove(&planned.file.path)
                && let (Some(kept), Some(taken)) = (text_of(self.store, &mine)?, text_of(self.store, &theirs)?)
            {
                found.push(Overlap { file, mine, theirs, regions: hunks_between(&kept, &taken) });
            }
        }
        Ok(found)
    }

    /// Keeps the requested paths, what they are bound to, and the directories that have to be made for them.
    fn narrow(&self, draft: &mut Draft, now: &Snapshot) -> Result<()> {
        let wanted = &self.request.paths;
        if wanted.is_empty() {
            return Ok(());
        }
        let moved: Vec<_> = wanted.iter().map(|path| followed_from(&draft.followed, path)).collect();
        let is_named = |path: &TreePath| {
            wanted.iter().any(|wanted| wanted.covers(path)) || moved.iter().any(|moved| moved.contains(path))
        };
        let bound = draft.keep_bonds_of(is_named);
        let is_wanted = |path: &TreePath| is_named(path) || bound.contains(path);
        for (path, moved) in wanted.iter().zip(&moved) {
            let is_missing = |tree| {
                self.store.state(tree, path).map(|state| matches!(state, Ok(State::Absent) | Err(Reason::Unvisited)))
            };
            let is_planned = !moved.is_empty() || draft.files.keys().any(|planned| path.covers(planned));
            if !is_planned
                && is_missing(now.tree)?
                && is_missing(draft.target.as_ref().map_or(now.tree, |point| point.tree))?
            {
                return Err(Error::NoSuchPath { path: path.into() });
            }
        }
        let placed = draft.files.iter().filter(|(path, planned)| is_wanted(path) && !planned.file.after.is_absent());
        let parents = parents_of(placed.map(|(path, _)| path));
        draft
            .files
            .retain(|path, planned| is_wanted(path) || (parents.contains(path) && !planned.file.before.is_directory()));
        draft.left.retain(|left| is_wanted(&left.path) || wanted.iter().any(|wanted| left.path.covers(wanted)));
        Ok(())
    }

    /// Both the live rules and the target's hold.
    fn obey_exclusions(&self, draft: &mut Draft, now: &Snapshot) -> Result<()> {
        let patterns = draft.target.as_ref().and_then(|point| point.patterns).filter(|&old| Some(old) != now.patterns);
        let patterns = patterns.map(|hash| self.store.bytes(hash)).transpose()?;
        let targets =
            patterns.map(|bytes| self.locked.workspace.exclusions_with(String::from_utf8_lossy(&bytes).into()));
        let targets = targets.transpose()?;
        let Draft { files, left, .. } = draft;
        files.retain(|path, PlannedFile { file, .. }| {
            let sides = [&file.before, &file.after].into_iter().filter(|state| !state.is_absent());
            let mut verdicts = sides.flat_map(|state| {
                [&*now.exclusions].into_iter().chain(&targets).filter_map(|rules| rules.of(path, state.is_directory()))
            });
            let Some(reason) = verdicts.next() else { return true };
            if !left.last().is_some_and(|above| above.path.covers(path)) {
                let cause = file.before.is_absent().then_some(Cause::Vanished);
                left.push(Left { cause, ..Left::new(path.clone(), reason) });
            }
            false
        });
        let ignore_file = TreePath::from(IGNORE_FILE);
        let is_asked_for = draft.takes_ignore_file || self.request.paths.contains(&ignore_file);
        let planned = draft.files.get_mut(&ignore_file).filter(|planned| planned.selected && !is_asked_for);
        planned.map_or(Ok(()), |planned| self.lift_no_rule(planned, &now.exclusions.patterns))
    }

    /// The ignore file goes back unasked only if that lifts no rule. A missing one comes back with the rules in force.
    fn lift_no_rule(&self, planned: &mut PlannedFile, in_force: &str) -> Result<()> {
        let State::File { content, mode, .. } = planned.file.after else {
            planned.selected = false;
            return Ok(());
        };
        let text = String::from_utf8_lossy(&self.store.bytes(content)?).into_owned();
        let rules = rules_to_keep(&text, in_force);
        planned.selected = rules.is_empty() || planned.file.before.is_absent();
        if planned.selected && !rules.is_empty() {
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            let merged = self.store.put(format!("{text}{gap}{}\n", rules.join("\n")).as_bytes(), mode)?;
            planned.exact.get_or_insert(planned.file.after.clone());
            planned.file = planned.file.clone().ending_in(merged);
        }
        Ok(())
    }

    /// A database is in use if any of its parts is, also one that need not be written.
    fn leave_open_files(&self, draft: &mut Draft) {
        let mut main_of = HashMap::new();
        for Database { main, on_disk, .. } in draft.bonds.iter().filter_map(Bond::as_database) {
            main_of.extend(on_disk.iter().chain([main]).map(|part| (part.clone(), main.clone())));
        }
        let replaced = draft
            .files
            .values()
            .filter(|planned| planned.file.before.content().is_some())
            .map(|planned| &planned.file.path);
        // A file that kept changing during the scan is left already, but its program is still worth naming.
        let changing = draft.left.iter().filter(|left| left.reason == Reason::Changing).map(|left| &left.path);
        let files = replaced.chain(changing).chain(main_of.keys()).unique();
        let files: Vec<_> = files.map(|path| (path.clone(), main_of.contains_key(path))).collect();
        for (path, program) in open_files::in_use(&self.locked.workspace.root, &files) {
            // A side file of a database that is `changing` has no bond.
            let side_of = database::main_of(path.bytes())
                .map(TreePath::new)
                .filter(|main| files.iter().any(|(file, _)| file == main));
            let named = main_of.get(&path).cloned().or(side_of).unwrap_or(path);
            draft.leave(Left::blocked(named, Cause::Open, program));
        }
    }

    /// A path that no selection could unblock is left. A path that only a kept file blocks is a conflict.
    fn mark_blocked(&self, draft: &mut Draft, now: &Snapshot) -> Result<()> {
        let everything =
            draft.files.values().map(|planned| planned.write_of(planned.exact.as_ref().unwrap_or(&planned.file.after)));
        let at_most = nest(self.store, now.tree, everything, &HashMap::new())?;
        let blocked = at_most.blocked.into_iter().map(|path| (path, Some(Reason::Blocked)));
        for (path, reason) in blocked.chain(at_most.spared) {
            draft.files.remove(&path);
            draft.left.extend(reason.map(|reason| Left::new(path, reason)));
        }

        let selected = draft.files.values().filter(|planned| planned.selected);
        let by_default =
            nest(self.store, now.tree, selected.map(|planned| planned.write_of(&planned.file.after)), &HashMap::new())?;
        let blocked = by_default.blocked.into_iter().map(|path| (path, Some(Conflict::Kind)));
        for (path, conflict) in blocked.chain(by_default.spared.into_iter().map(|(path, _)| (path, None))) {
            draft.files.entry(path).and_modify(|planned| (planned.selected, planned.conflict) = (false, conflict));
        }
        Ok(())
    }
}
