//! Holds a copy of the workspace's repository, and brings it back when it is gone. An existing one is never changed.

use std::fs;
use std::path::Path;

use crate::disk::export::write_tree;
use crate::disk::git::enclosing_top;
use crate::disk::identity::identity_at;
use crate::disk::references::References;
use crate::disk::repository_copy::Copier;
use crate::history::lines::split_lines;
use crate::history::tally::unless_damaged;
use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::hash::Hash;
use crate::model::point::Point;
use crate::model::project::{Identity, NotHeld, Project, RepositoryCopy, RepositoryOffer, RepositoryStatus};
use crate::model::restore::FailedPath;
use crate::ops::workspace::{Locked, Workspace};
use crate::store::sink::Sink;
use crate::store::{Store, faults};

/// Scans pass over this name, so a copy that a kill left half-written never enters a point.
const STAGING: &str = ".filesnap-0000000000000000-0.tmp";

/// Stores a copy of the repository. Nothing that goes wrong with that keeps a turn from its point.
#[tracing::instrument(skip_all)]
pub fn look_at_project(locked: &Locked) -> Result<Project> {
    let root = &locked.workspace.root;
    let (folder, git) = (identity_at(root), identity_at(&root.join(".git")));
    locked.claim_folder()?;
    let copy = match why_not_held(locked.workspace).map_or_else(|| copy_repository(locked, git), |why| Ok(Err(why))) {
        Err(Error::Cancelled) => return Err(Error::Cancelled),
        copy => copy.unwrap_or(Err(NotHeld::Changing)),
    };
    Ok(Project { folder, git, copy })
}

fn why_not_held(workspace: &Workspace) -> Option<NotHeld> {
    let git = workspace.root.join(".git");
    if workspace.max_repository_bytes == 0 {
        Some(NotHeld::Off)
    } else if !git.symlink_metadata().is_ok_and(|git| git.is_dir()) {
        Some(NotHeld::Elsewhere)
    } else {
        (!looks_whole(&workspace.root)).then_some(NotHeld::Changing)
    }
}

/// A copy of a repository that is half deleted must not take the place of the last sound one.
fn looks_whole(root: &Path) -> bool {
    let (git, objects) = (root.join(".git"), root.join(".git/objects"));
    let may_have = |commit: &str| {
        let is_loose =
            commit.split_at_checked(2).is_some_and(|(directory, name)| objects.join(directory).join(name).exists());
        is_loose || holds_a_file(&objects.join("pack")) || objects.join("info/alternates").exists()
    };
    let commit = References::around(root).and_then(|references| references.head().commit);
    git.join("HEAD").is_file()
        && git.join("refs").is_dir()
        && objects.is_dir()
        && commit.as_deref().is_none_or(may_have)
}

fn holds_a_file(directory: &Path) -> bool {
    let mut entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.any(|entry| !entry.file_type().is_ok_and(|kind| kind.is_dir()) || holds_a_file(&entry.path()))
}

fn remove_empty_directories(directory: &Path) {
    let inside = fs::read_dir(directory)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    inside.for_each(|entry| remove_empty_directories(&entry.path()));
    let _ = fs::remove_dir(directory);
}

fn copy_repository(locked: &Locked, git: Option<Identity>) -> Result<Result<RepositoryCopy, NotHeld>> {
    let Workspace { root, store, settings, max_repository_bytes, .. } = locked.workspace;
    let (latest, is_damaged) = store.read(|db| Ok((db.project_at(i64::MAX)?, db.has_damaged_objects()?)))?;
    let earlier = latest.filter(|latest| latest.git == git && !is_damaged).and_then(|latest| latest.copy.ok());
    let sink = Sink::new(store).leaving_free(settings.min_free_bytes)?;
    let copy =
        Copier { site: locked.site(), sink: &sink, limit: *max_repository_bytes, earlier }.copy(&root.join(".git"))?;
    if !sink.is_empty() {
        store.stage("repository.commit", |db| sink.finish(db))?;
    }
    Ok(copy)
}

/// `None` if the workspace is in no repository.
pub fn repository_status(workspace: &Workspace) -> Result<Option<RepositoryStatus>> {
    if enclosing_top(&workspace.root).is_none() {
        return Ok(None);
    }
    let latest = workspace.store.read(|db| db.project_at(i64::MAX))?;
    let latest = latest.filter(|latest| latest.git == identity_at(&workspace.root.join(".git")));
    let copy = why_not_held(workspace).map_or_else(|| latest.map_or(Err(NotHeld::NotYet), |latest| latest.copy), Err);
    Ok(Some(RepositoryStatus {
        held: copy.is_ok(),
        bytes: copy.map_or(0, |copy| copy.bytes),
        limit: workspace.max_repository_bytes,
        reason: copy.err(),
    }))
}

pub fn is_repository_gone(root: &Path) -> bool {
    let git = root.join(".git");
    git.symlink_metadata().map_or(true, |found| found.is_dir() && !holds_a_file(&git))
}

/// The latest copy of the repository that the target had. A rewind leaves Git alone, so it keeps the later commits too.
pub fn repository_offer(workspace: &Workspace, target: &Point) -> Result<Option<RepositoryOffer>> {
    if !is_repository_gone(&workspace.root) {
        return Ok(None);
    }
    let store = &workspace.store;
    let (was, copies) =
        store.read(|db| Ok((db.project_at(target.seq)?.and_then(|project| project.git), db.latest_copies()?)))?;
    let own = copies.iter().find(|(git, _)| was.is_some() && *git == was).map(|(_, point)| point);
    let beginning = own.map(|point| beginning_of(store, point)).transpose()?.flatten();
    for (git, point) in &copies {
        if was.is_none() || *git == was || (beginning.is_some() && beginning_of(store, point)? == beginning) {
            return Ok(Some(RepositoryOffer { point: point.id.clone(), at: point.at }));
        }
    }
    Ok(None)
}

/// The first line of HEAD's log in a point's copy. It shows the same repository after that was copied or brought back.
fn beginning_of(store: &Store, point: &Point) -> Result<Option<Vec<u8>>> {
    let read = || {
        let log = point.repository.map(|copy| store.state(copy, &"logs/HEAD".into())).transpose()?;
        let head = log.and_then(|state| state.ok()?.content()).map(|content| store.head(content)).transpose()?;
        Ok(head.and_then(|head| Some(split_lines(&head).next()?.to_vec())))
    };
    unless_damaged(read())
}

/// It gets its name only when it is whole, and no rename replaces a directory that has anything in it.
pub fn bring_back(workspace: &Workspace, copy: Hash, control: &Control) -> Result<()> {
    let (staging, git) = (workspace.root.join(STAGING), workspace.root.join(".git"));
    let _ = fs::remove_dir_all(&staging);
    let brought = write_whole(&workspace.store, copy, &staging, control).and_then(|()| {
        if is_repository_gone(&workspace.root) {
            remove_empty_directories(&git);
        }
        faults::step("repository.rename").and_then(|()| fs::rename(&staging, &git)).at(&git)
    });
    brought.inspect_err(|_| drop(fs::remove_dir_all(&staging)))
}

/// Writes the copy that was held at a point, or last before it, as a repository to fetch from.
pub fn export_repository(workspace: &Workspace, point: &str, to: &Path, control: &Control) -> Result<()> {
    let _locked = workspace.lock(control)?;
    let project = workspace.store.read(|db| db.project_at(db.point(point)?.seq))?;
    let copy = project.and_then(|project| project.copy.ok()).ok_or_else(|| {
        Error::BadRequest(format!(
            "The point {point} holds no copy of the repository. Try another; `status` says why one is not held."
        ))
    })?;
    write_whole(&workspace.store, copy.tree, to, control)
}

fn write_whole(store: &Store, copy: Hash, to: &Path, control: &Control) -> Result<()> {
    match write_tree(store, copy, to, control)?.failed.into_iter().next() {
        Some(FailedPath { path, error }) => Err(std::io::Error::other(error)).at(&path.under(to)),
        None => Ok(()),
    }
}
