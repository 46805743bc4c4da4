//! Never parts a nested repository from its files. No plan writes the repository itself, so one that was cloned or moved
//! since the point can only stay, and its files stay with it.

use std::fs;

use crate::disk::exclusions::is_version_control;
use crate::disk::platform;
use crate::disk::scan::Snapshot;
use crate::model::error::Result;
use crate::model::left::{Cause, Left};
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::model::tree::Tree;
use crate::ops::plan::draft::{Draft, Planner};

/// The name of the repository in a directory that is the top of a work tree.
fn repository_in(listing: &Tree) -> Option<&[u8]> {
    listing.entries.iter().map(|entry| entry.name.as_slice()).find(|name| is_version_control(name))
}

/// Whether at least half of what one directory held is in the other under the same name.
fn is_alike(was: &Tree, is: &Tree) -> bool {
    let names: Vec<_> = was.entries.iter().filter(|entry| !is_version_control(&entry.name)).collect();
    let shared = names.iter().filter(|entry| is.node(&entry.name).is_some()).count();
    shared > 0 && 2 * shared >= names.len()
}

fn unchanged(was: &Tree, is: &Tree) -> usize {
    was.entries.iter().filter(|entry| is.node(&entry.name) == Some(&entry.node)).count()
}

impl Planner<'_, '_> {
    pub(super) fn keep_repositories_whole(&self, draft: &mut Draft, now: &Snapshot, target: &Point) -> Result<()> {
        let is_newer = |path: &TreePath| {
            let metadata = fs::symlink_metadata(path.under(&self.locked.workspace.root)).ok()?;
            Some(platform::stat(&metadata).born? / 1_000_000 > target.at)
        };
        let mut tops = Vec::new();
        for directory in draft.directories() {
            let (is, was) = (self.store.listing(now.tree, &directory)?, self.store.listing(target.tree, &directory)?);
            if repository_in(&is).or(repository_in(&was)).is_some() {
                tops.push((directory, is, was));
            }
        }
        let (mut arrived, mut departed) = (Vec::new(), Vec::new());
        for (directory, is, was) in tops.iter().cloned() {
            let has_anothers_files = || {
                tops.iter().any(|(_, _, other)| {
                    repository_in(other).is_some()
                        && is_alike(other, &is)
                        && unchanged(other, &is) > unchanged(&was, &is)
                })
            };
            let is_new_repository = repository_in(&is).and_then(|name| is_newer(&directory.join(name)));
            let has_arrived = match (repository_in(&was), repository_in(&is)) {
                // After a mere `git init`, the files go back in place.
                (None, Some(_)) => !is_alike(&was, &is) || is_newer(&directory) == Some(true),
                // The files also go back in a fresh clone of the same project, since uncommitted work is in no
                // repository.
                (Some(_), Some(_)) if is_new_repository == Some(true) => !is_alike(&was, &is),
                (Some(_), Some(_)) => has_anothers_files(),
                (_, None) => false,
            };
            if repository_in(&was).is_some() && (repository_in(&is).is_none() || is_new_repository == Some(true)) {
                departed.push((directory.clone(), was));
            }
            if has_arrived {
                arrived.push((directory, is, is_new_repository));
            }
        }

        let is_wanted = |path: &TreePath| {
            self.request.paths.is_empty() || self.request.paths.iter().any(|wanted| wanted.covers(path))
        };
        for (directory, is, is_new_repository) in arrived {
            let source = departed
                .iter()
                .find(|(_, was)| is_new_repository != Some(true) && is_alike(was, &is))
                .map(|(source, _)| source);
            draft.leave_repository(&directory, None);
            // A user who asks for the old place alone gets its files.
            if let Some(source) = source.filter(|_| is_wanted(&directory)) {
                draft.leave_repository(source, Some(&directory));
            }
        }
        Ok(())
    }
}

impl Draft {
    fn leave_repository(&mut self, top: &TreePath, other_place: Option<&TreePath>) {
        let inside: Vec<_> = self.files.keys().filter(|path| top.covers(path)).cloned().collect();
        if inside.is_empty() {
            return;
        }
        let was_to_go =
            inside.iter().filter_map(|path| self.files.remove(path)).filter(|planned| planned.selected).count() > 0;
        self.unwritable.extend(was_to_go.then(|| top.clone()));
        self.left.retain(|left| !top.covers(&left.path));
        self.left.push(Left::blocked(top.clone(), Cause::Repository, other_place.map(ToString::to_string)));
    }
}
