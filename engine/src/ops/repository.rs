//! Holds a copy of the workspace's repository, and brings it back when it is gone. An existing one is never changed.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use gix_hash::ObjectId;
use itertools::Itertools;

use crate::disk::directory_entries::Disk;
use crate::disk::exclusions::Exclusions;
use crate::disk::export::{create_directory, refuse_unless_empty, write_into, writes_of};
use crate::disk::git::enclosing_top;
use crate::disk::identity::identity_at;
use crate::disk::platform;
use crate::disk::platform::{Directory, Flush};
use crate::disk::repository_copy::copier::Copier;
use crate::disk::repository_copy::files::{Files, Role, Rules, fingerprint};
use crate::disk::repository_copy::manifest::{MANIFEST, Summary};
use crate::disk::repository_copy::objects::Objects;
use crate::disk::repository_copy::plain::make_loose;
use crate::history::tally::unless_damaged;
use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::fresh::fresh_id;
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::model::project::{NotHeld, Project, RepositoryCopy, RepositoryOffer, RepositoryStatus};
use crate::ops::workspace::Workspace;
use crate::store::sink::Sink;
use crate::store::{Store, faults};

/// The folder inside a restored `.git` that keeps the repositories which had taken its place.
const STAGING: &str = ".filesnap-0000000000000000-0.tmp";
/// In a repository that came back, where the ones that had taken its place are kept.
const REPLACED: &str = "replaced";
const PRIVATE: u32 = 0o700;

/// What a point is to record of the project, and whether the point before says the same. If the repository has changed,
/// its copy is left for `hold_repository`. An unchanged one costs a look at each file that is not an object.
#[tracing::instrument(skip_all)]
pub fn look_at_project(workspace: &Workspace, exclusions: &Exclusions, after: i64) -> Result<(Project, bool)> {
    let Workspace { root, store, settings, .. } = workspace;
    let (folder, git) = (identity_at(root), identity_at(&root.join(".git")));
    let (latest, is_store_damaged) = store.read(|db| Ok((db.project_at(after)?, db.has_damaged_objects()?)))?;
    let latest = latest.filter(|latest| (latest.folder, latest.git) == (folder, git) && !is_store_damaged);
    if let Some(why) = why_not_held(workspace, exclusions) {
        let is_known = latest.is_some_and(|latest| latest.copy.err() == Some(why));
        return Ok((Project { folder, git, copy: Err(why), fingerprint: None }, is_known));
    }
    let terms = exclusions.digest.then(&settings.max_repository_bytes.to_le_bytes());
    let fingerprint = fingerprint(&root.join(".git"), Role::Top, platform::file_clock(), terms);
    Ok(match latest.filter(|latest| fingerprint.is_some() && latest.fingerprint == fingerprint) {
        Some(latest) => (latest.clone(), !latest.awaits_copy()),
        None => (Project { folder, git, copy: Err(NotHeld::NotYet), fingerprint }, false),
    })
}

/// Gives a point the copy of the repository that its capture left out, if it did. Captures go on meanwhile.
#[tracing::instrument(skip_all)]
pub fn hold_repository(workspace: &Workspace, point: &str, control: &Control) -> Result<()> {
    let store = &workspace.store;
    let Some((seq, recorded)) = store.read(|db| db.project_without_copy(point))? else { return Ok(()) };
    let _copying = workspace.lock_for_copying(control)?;
    let exclusions = workspace.exclusions()?;
    let (mut project, _) = look_at_project(workspace, &exclusions, seq - 1)?;
    if (project.folder, project.git) != (recorded.folder, recorded.git) {
        return Ok(());
    }
    if project.awaits_copy() {
        project.copy = match copy_repository(workspace, &exclusions, control) {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(Error::LowDisk { .. }) => Err(NotHeld::LowDisk),
            Err(Error::FileUnusable { cause, .. }) if cause.is_disk_full() => Err(NotHeld::LowDisk),
            copy => copy.unwrap_or(Err(NotHeld::Changing)),
        };
        // These two reasons can end without a change that the fingerprint would show.
        project.fingerprint.take_if(|_| matches!(project.copy, Err(NotHeld::Changing | NotHeld::LowDisk)));
    }
    store.write("repository.point", |db| db.set_project(seq, &project))
}

fn why_not_held(workspace: &Workspace, exclusions: &Exclusions) -> Option<NotHeld> {
    let git = workspace.root.join(".git");
    if workspace.settings.max_repository_bytes == 0 {
        Some(NotHeld::Off)
    } else if !git.symlink_metadata().is_ok_and(|git| git.is_dir()) {
        Some(NotHeld::Elsewhere)
    } else if exclusions.by_rules(&".git".into(), true).is_some() {
        Some(NotHeld::Excluded)
    } else {
        (!git.join("HEAD").is_file()).then_some(NotHeld::Damaged)
    }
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

fn rules_in<'a>(root: &Path, all: &'a Exclusions) -> Result<Rules<'a>> {
    let naming_git = all.patterns.lines().filter(|rule| rule.to_lowercase().contains(".git")).join("\n");
    Ok(Rules { all, naming_git: Exclusions::new(root, naming_git, vec![])? })
}

/// The caller has the lock for copying.
pub fn copy_repository(
    workspace: &Workspace,
    exclusions: &Exclusions,
    control: &Control,
) -> Result<Result<RepositoryCopy, NotHeld>> {
    let Workspace { root, store, settings, .. } = workspace;
    if let Some(why) = why_not_held(workspace, exclusions) {
        return Ok(Err(why));
    }
    let (copies, is_store_damaged) = store.read(|db| Ok((db.latest_copies()?, db.has_damaged_objects()?)))?;
    let rules = rules_in(root, exclusions)?;
    let mut lineage = None;
    for (point, project) in &copies {
        if lineage.is_none() && is_still_here(workspace, &rules, point, project)? {
            lineage = project.lineage();
        }
    }
    let own = copies.iter().filter(|(_, project)| lineage.is_some() && project.lineage() == lineage);
    let earlier = own.filter_map(|(_, project)| project.copy.ok()).find(|copy| !copy.is_damaged && !is_store_damaged);
    let sink = Sink::new(store).leaving_free(settings.min_free_bytes)?;
    let lineage = lineage.unwrap_or_else(|| platform::file_clock().unsigned_abs());
    let (site, limit) = (workspace.site(control), settings.max_repository_bytes);
    let copier = Copier { site, sink: &sink, rules: &rules, limit, lineage, earlier };
    // The copy gets threads of its own, so that no scan queues behind it.
    let copy = rayon::ThreadPoolBuilder::new().build().map_err(io::Error::other).at(root)?.install(|| copier.copy())?;
    if copy.is_ok() && !sink.is_empty() {
        store.stage("repository.commit", |db| sink.finish(db))?;
    }
    Ok(copy)
}

/// Whether the repository on disk is the one that the point has a copy of. In the same directory, a trace of one of its
/// branches shows that. Another directory must have them all, which a fresh clone with unpushed commits lost does not.
fn is_still_here(workspace: &Workspace, rules: &Rules, point: &Point, project: &Project) -> Result<bool> {
    let git = workspace.root.join(".git");
    let summary = point.repository.map(|copy| Summary::of(&workspace.store, copy)).transpose();
    let tips = match unless_damaged(summary)?.flatten() {
        Some(summary) => summary.tips().collect_vec(),
        None => point.head.commit.iter().flat_map(|commit| ObjectId::from_hex(commit.as_bytes())).collect(),
    };
    let objects = Objects::of(&git);
    if project.git != identity_at(&git) {
        return Ok(!tips.is_empty() && tips.iter().all(|tip| objects.has(tip)));
    }
    if tips.is_empty() || tips.iter().any(|tip| objects.has(tip)) {
        return Ok(true);
    }
    let named = Files::read(&workspace.root, &".git".into(), rules, objects.hash)?.tips(&".git".into());
    Ok(named.history.values().chain(&named.aside).any(|id| tips.contains(id)))
}

/// Returns `None` if the workspace is in no repository, and the store holds none.
pub fn repository_status(workspace: &Workspace) -> Result<Option<RepositoryStatus>> {
    let limit = workspace.settings.max_repository_bytes;
    if is_repository_gone(&workspace.root)
        && let Some(copy) = workspace.store.read(|db| db.latest_copies())?.iter().find_map(|(_, was)| was.copy.ok())
    {
        return Ok(Some(RepositoryStatus { held: true, bytes: copy.bytes, limit, reason: None, gone: Some(true) }));
    }
    if enclosing_top(&workspace.root).is_none() {
        return Ok(None);
    }
    let latest = workspace.store.read(|db| db.project_at(i64::MAX))?;
    let latest = latest.filter(|latest| latest.git == identity_at(&workspace.root.join(".git")));
    let obstacle = workspace.exclusions().ok().and_then(|exclusions| why_not_held(workspace, &exclusions));
    let copy = obstacle.map_or_else(|| latest.map_or(Err(NotHeld::NotYet), |latest| latest.copy), Err);
    let copy = copy.and_then(|copy| if copy.is_damaged { Err(NotHeld::Damaged) } else { Ok(copy) });
    let bytes = copy.map_or(0, |copy| copy.bytes);
    Ok(Some(RepositoryStatus { held: copy.is_ok(), bytes, limit, reason: copy.err(), gone: None }))
}

/// Whether the store has the last copy of a deleted or replaced repository, and none of these points holds it.
pub fn would_lose_repository(workspace: &Workspace, kept: &[Point]) -> Result<bool> {
    for (point, project) in workspace.store.read(|db| db.latest_copies())? {
        if kept.iter().all(|kept| kept.repository != point.repository)
            && (is_repository_gone(&workspace.root) || is_replaced(workspace, &point, &project)?)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn is_repository_gone(root: &Path) -> bool {
    let git = root.join(".git");
    git.symlink_metadata().map_or(true, |found| found.is_dir() && !holds_a_file(&git))
}

/// The latest sound copy of the repository that the target had, or else the latest. A rewind leaves Git alone, so it keeps
/// the later commits too.
pub fn repository_offer(workspace: &Workspace, target: &Point) -> Result<Option<RepositoryOffer>> {
    let Workspace { root, store, .. } = workspace;
    let (was, copies) = store.read(|db| Ok((db.project_at(target.seq)?, db.latest_copies()?)))?;
    let (is_gone, git) = (is_repository_gone(root), was.as_ref().and_then(|was| was.git));
    let candidates = || copies.iter().filter(|(_, project)| project.git == git || (git.is_none() && is_gone));
    let lineage = was.and_then(|was| was.lineage()).or_else(|| candidates().next()?.1.lineage());
    let own = copies.iter().filter(|(_, project)| lineage.is_some() && project.lineage() == lineage);
    let Some((point, project)) = own.min_by_key(|(_, project)| project.copy.is_ok_and(|copy| copy.is_damaged)) else {
        return Ok(None);
    };
    if !is_gone && !is_replaced(workspace, point, project)? {
        return Ok(None);
    }
    let has_commits = |copy| Ok(Summary::of(store, copy)?.is_none_or(|summary| !summary.tips.is_empty()));
    let is_worth_it = is_gone || unless_damaged(point.repository.map(has_commits).transpose())? == Some(true);
    Ok(is_worth_it.then(|| RepositoryOffer {
        point: point.id.clone(),
        at: point.at,
        replaces: (!is_gone).then_some(true),
    }))
}

fn is_replaced(workspace: &Workspace, point: &Point, project: &Project) -> Result<bool> {
    let (root, none) = (&workspace.root, Exclusions::new(&workspace.root, String::new(), vec![])?);
    Ok(root.join(".git").is_dir() && !is_still_here(workspace, &rules_in(root, &none)?, point, project)?)
}

/// Writes the held repository back, and names it `.git` only when it is whole. A repository that has taken its place is
/// only ever renamed, so a kill leaves that whole too.
pub fn bring_back(workspace: &Workspace, point: &str, control: &Control) -> Result<()> {
    let Workspace { root, store, .. } = workspace;
    let (staging, git) = (root.join(STAGING), root.join(".git"));
    let _ = fs::remove_dir_all(&staging);
    let brought = write_whole(store, point, &staging, control).and_then(|()| {
        faults::step("repository.rename").at(&git)?;
        if is_repository_gone(root) {
            remove_empty_directories(&git);
            return fs::rename(&staging, &git).at(&git);
        }
        let held = workspace.point(point)?;
        let project = store.read(|db| db.project_at(held.seq))?;
        // The repository may have been put back by hand since the preview.
        if !project.map_or(Ok(false), |project| is_replaced(workspace, &held, &project))? {
            return Err(std::io::Error::from(ErrorKind::AlreadyExists)).at(&git);
        }
        let aside = root.join(format!(".git-{REPLACED}-{}", fresh_id()));
        create_directory(&staging.join(REPLACED)).and_then(|()| fs::rename(&git, &aside)).at(&git)?;
        fs::rename(&staging, &git).inspect_err(|_| drop(fs::rename(&aside, &git))).at(&git)?;
        let free = (1_u32..).map(|number| git.join(REPLACED).join(number.to_string())).find(|place| !place.exists());
        free.map_or(Ok(()), |place| fs::rename(&aside, place)).at(&aside)
    });
    brought.inspect_err(|_| drop(fs::remove_dir_all(&staging)))?;
    let flush = Flush::of(2);
    let added = [root, &git].into_iter().try_for_each(|directory| Directory::open(directory)?.flush(&flush));
    added.and_then(|()| flush.finish()).at(&git)
}

/// Writes the copy that was held at a point, or last before it, as a repository to fetch from.
pub fn export_repository(workspace: &Workspace, point: &str, to: &Path, control: &Control) -> Result<()> {
    let _locked = workspace.lock(control)?;
    write_whole(&workspace.store, point, to, control)
}

fn write_whole(store: &Store, point: &str, to: &Path, control: &Control) -> Result<()> {
    let project = store.read(|db| db.project_at(db.point(point)?.seq))?;
    let copy = project
        .and_then(|project| project.copy.ok())
        .ok_or_else(|| Error::PointWithoutRepository { point: point.into() })?;
    refuse_unless_empty(to)?;
    create_directory(to).and_then(|()| set_mode(to, copy.mode.unwrap_or(PRIVATE) | PRIVATE)).at(to)?;
    let mut writes = writes_of(store, copy.tree)?;
    writes.retain(|write| !TreePath::from(MANIFEST).covers(&write.path));
    let is_an_object = |path: &&TreePath| path.parent().parent().name() == b"objects";
    let objects = writes.iter().map(|write| &write.path).filter(is_an_object).map(|path| path.under(to)).collect_vec();
    match write_into(store, writes, to, control)?.failed.into_iter().next() {
        Some(failure) => Err(failure.into_error(to)),
        None => make_loose(&objects).at(to),
    }
}

fn set_mode(directory: &Path, mode: u32) -> std::io::Result<()> {
    let directory = platform::real_path(directory)?;
    let (Some(parent), Some(name)) = (directory.parent(), directory.file_name()) else { return Ok(()) };
    let present = platform::stat(&directory.metadata()?).mode;
    Disk::open(parent)?.change_mode(&TreePath::new(name.as_encoded_bytes()), present, mode)
}
