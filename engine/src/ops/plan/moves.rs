//! Plans the two halves of a move together, and never deletes unasked a file that has no other half.

use std::collections::HashSet;
use std::fs;

use itertools::Itertools;

use crate::disk::platform;
use crate::disk::scan::Snapshot;
use crate::history::compare::renames;
use crate::history::moves::Moves;
use crate::history::replay::replay;
use crate::history::sides::Past;
use crate::model::author::FileVersion;
use crate::model::change::FileChange;
use crate::model::error::Result;
use crate::model::path::{PathSet, TreePath};
use crate::model::plan::PlannedFile;
use crate::model::point::Point;
use crate::model::restore::{Conflict, PlanKind};
use crate::model::state::State;
use crate::model::tree::Difference;
use crate::ops::plan::draft::{Bond, Draft, Planner};
use crate::ops::plan::origins::Origin;

impl Planner<'_, '_> {
    pub(super) fn bond_moves(&self, draft: &mut Draft, now: &Snapshot, target: &Point) -> Result<()> {
        let (mut pairs, mut from_elsewhere) = (Vec::new(), PathSet::new());
        let (past, mut passed_on) = (Past::at(self.store, &self.family, target, None)?, HashSet::new());
        let origins = self.origins(target)?;
        for (new, origin) in origins.clone() {
            if let Origin::Elsewhere(content) = origin
                && self.store.state(now.tree, &new)? == Ok(State::Absent)
            {
                passed_on.insert(content);
            }
            if draft.files.get(&new).is_none_or(|planned| planned.file.before.content().is_none()) {
                continue;
            }
            let Origin::Held(old) = origin else {
                from_elsewhere.insert(new);
                continue;
            };
            match past.recall(&old)?.map(|(state, _)| state) {
                _ if old == new => {}
                Err(_) => _ = from_elsewhere.insert(new),
                Ok(was @ State::File { .. }) if self.store.state(now.tree, &old)?.as_ref() != Ok(&was) => {
                    pairs.push((old, new))
                }
                Ok(_) => {}
            }
        }
        // The file may have been moved again, by a copy and a delete.
        let copies = draft
            .files
            .iter()
            .filter(|(_, planned)| planned.file.before.content().is_some_and(|content| passed_on.contains(&content)));
        from_elsewhere.extend(copies.map(|(path, _)| path.clone()));
        // A file that has another hard link besides these has not left its first place.
        let stat = |path: &TreePath| {
            fs::symlink_metadata(path.under(&self.locked.workspace.root)).ok().map(|file| platform::stat(&file))
        };
        let names = from_elsewhere.iter().filter_map(stat).counts_by(|stat| stat.stamp.inode);
        from_elsewhere.retain(|path| {
            stat(path).is_some_and(|stat| names.get(&stat.stamp.inode).is_some_and(|&count| count as u64 >= stat.links))
        });
        // The plan follows these moves, and does not take them back.
        let followed: PathSet = draft.followed.iter().map(|(_, now)| now.clone()).collect();
        pairs.retain(|(_, new)| !followed.contains(new));
        pairs.extend(self.pairs_by_content(draft, now, target, &pairs)?);
        pairs.extend(self.pairs_by_history(draft, &pairs)?);

        // A finish only does what the user has agreed to already.
        if self.request.kind != PlanKind::Finish {
            let paired: HashSet<_> = pairs.iter().map(|(_, new)| new).collect();
            for path in
                from_elsewhere.into_iter().filter(|path| !paired.contains(path) && !self.request.paths.contains(path))
            {
                if !merge_keeps_it(draft, &path, origins.get(&path))
                    && let Some(planned) = draft.files.get_mut(&path).filter(|planned| planned.selected)
                {
                    (planned.selected, planned.kept) = (false, true);
                    draft.only_copies.insert(path);
                }
            }
        }
        pairs.retain(|(old, new)| !only_takes_edits_back(draft, old, new));
        for (old, new) in pairs {
            if self.request.kind.goes_to_a_point() {
                self.carry_edits_back(draft, &old, &new)?;
            }
            draft.bonds.push(Bond::Move { old, new });
        }
        Ok(())
    }

    /// The moves that no scan recorded: those between older points, across file systems, or with an edit straight after.
    fn pairs_by_content(
        &self,
        draft: &Draft,
        now: &Snapshot,
        target: &Point,
        known: &[(TreePath, TreePath)],
    ) -> Result<Vec<(TreePath, TreePath)>> {
        let known: HashSet<_> = known.iter().flat_map(|(old, new)| [old, new]).collect();
        let planned = draft.files.values().map(|planned| &planned.file).filter(|file| !known.contains(&file.path));
        let mut halves: Vec<_> = planned.map(|file| (&file.path, file.before.clone(), file.after.clone())).collect();
        // The old place may be one that the plan cannot see into any more.
        let differences = self.store.differences(now.tree, target.tree)?;
        for Difference { path, before, after, .. } in differences.iter().filter(|found| !known.contains(&found.path)) {
            if let (Err(_), Ok(was @ State::File { size, .. })) = (before.state(), after.state())
                && !fs::symlink_metadata(path.under(&self.locked.workspace.root))
                    .is_ok_and(|there| there.is_file() && there.len() == size)
            {
                halves.push((path, State::Absent, was));
            }
        }
        let sides: Vec<_> = halves.iter().map(|(_, before, after)| (before, after)).collect();
        let pairs = renames(self.store, &sides, self.locked.control)?
            .into_iter()
            .map(|(new, old)| (halves[old].0.clone(), halves[new].0.clone()));
        // The user's copy of a file that the agent then deleted is no move.
        let authors = |path: &TreePath, is_half: fn(&&FileVersion) -> bool| {
            let versions = draft.history.as_ref().map_or(&[][..], |history| history.changes.of(path));
            versions.iter().filter(is_half).map(|version| &version.author).collect_vec()
        };
        let has_one_author = |(old, new): &(TreePath, TreePath)| {
            let deleters = authors(old, |version| version.after.is_absent());
            let creators = authors(new, |version| version.before.is_absent());
            deleters.is_empty() || creators.is_empty() || deleters.iter().any(|author| creators.contains(author))
        };
        Ok(pairs.filter(has_one_author).collect())
    }

    /// The files that were moved several times. Those may be nothing like they were, and each move has its own author.
    fn pairs_by_history(&self, draft: &Draft, known: &[(TreePath, TreePath)]) -> Result<Vec<(TreePath, TreePath)>> {
        let known: HashSet<_> = known.iter().flat_map(|(old, new)| [old, new]).collect();
        let unpaired = |is_half: fn(&FileChange) -> bool| -> HashSet<_> {
            let halves = draft.files.iter().filter(|(path, planned)| !known.contains(path) && is_half(&planned.file));
            halves.map(|(path, _)| path).collect()
        };
        let mut left = unpaired(|file| file.before.is_absent() && file.after.is_blob());
        let Some(history) = draft.history.as_ref().filter(|_| self.request.kind.goes_to_a_point() && !left.is_empty())
        else {
            return Ok(vec![]);
        };
        let (moves, mut pairs) = (Moves::new(self.store, &history.changes, self.locked.control)?, Vec::new());
        for new in unpaired(|file| file.before.is_blob() && file.after.is_absent()).into_iter().sorted() {
            if let [_, .., (old, _)] = moves.departures_before((new, history.changes.of(new).len()))?[..]
                && left.remove(old)
            {
                pairs.push((old.clone(), new.clone()));
            }
        }
        Ok(pairs)
    }

    /// The agent moved a file and the user edited it at its new path. The edits go back with it, if they merge.
    fn carry_edits_back(&self, draft: &mut Draft, old: &TreePath, new: &TreePath) -> Result<()> {
        let (Some(history), Some(at_old), Some(at_new)) = (&draft.history, draft.files.get(old), draft.files.get(new))
        else {
            return Ok(());
        };
        let [arrival, edits @ ..] = history.changes.of(new) else { return Ok(()) };
        let is_plain_return = at_old.selected && at_old.exact.is_none() && at_old.file.before.is_absent();
        if !is_plain_return || at_new.conflict != Some(Conflict::EditedAndDeleted) || (history.stays)(new, arrival) {
            return Ok(());
        }
        if let Ok(merged @ State::File { .. }) =
            replay(self.store, &at_old.file.after, edits, |edit| self.request.keeps(new, &edit.author), None)
                .map_err(|error| error.about(new))?
        {
            let file = FileChange { authors: at_new.file.authors.clone(), ..at_old.file.clone().ending_in(merged) };
            let at_old = PlannedFile { exact: Some(at_old.file.after.clone()), ..file.into() };
            draft.add(at_new.file.clone().into());
            draft.add(at_old);
        }
        Ok(())
    }
}

/// The user moved a file and the agent edited it at its new path. The move stays, so its halves need no bond.
fn only_takes_edits_back(draft: &Draft, old: &TreePath, new: &TreePath) -> bool {
    let Some(history) = &draft.history else { return false };
    let Some(departure) = history.changes.of(old).last().filter(|last| last.after.is_absent()) else { return false };
    let is_users_arrival = |version: &FileVersion| version.seq == departure.seq && (history.stays)(new, version);
    (history.stays)(old, departure)
        && history.changes.of(new).iter().any(is_users_arrival)
        && draft.files.get(new).is_some_and(|planned| planned.exact.is_some())
}

/// Whether the plan only takes edits out of a file that was moved in. If the agent moved it over a file of the user's, the
/// merge brings that other file back.
fn merge_keeps_it(draft: &Draft, path: &TreePath, origin: Option<&Origin>) -> bool {
    let is_merge = draft.files.get(path).is_some_and(|planned| planned.exact.is_some());
    let (Some(history), Some(&Origin::Elsewhere(content))) = (&draft.history, origin) else { return is_merge };
    let is_users_arrival =
        |version: &FileVersion| version.after.content() == Some(content) && (history.stays)(path, version);
    is_merge && history.changes.of(path).iter().any(is_users_arrival)
}
