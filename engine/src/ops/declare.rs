//! Records what tools are about to do, so that their changes have pre-images and authors.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use ts_rs::TS;

use crate::disk::folding::Folding;
use crate::disk::git::is_in_repository;
use crate::disk::platform;
use crate::disk::scan::found::{Found, look_outside};
use crate::disk::scan::read::read_file;
use crate::model::author::Activity;
use crate::model::control::Control;
use crate::model::database;
use crate::model::error::{Error, Result};
use crate::model::path::TreePath;
use crate::model::state::{Reason, State};
use crate::ops::maintenance::quotations::storable;
use crate::ops::workspace::Workspace;
use crate::store::sink::Sink;

/// Dangling links are followed this deep, which also ends a loop of them.
const MAX_LINKS: usize = 8;

/// A path that a tool is about to change.
#[derive(Clone, Debug, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Declaration {
    pub session: String,
    pub turn: Option<String>,
    pub label: String,
    /// The path, relative to the workspace or absolute.
    pub path: PathBuf,
}

#[derive(Debug)]
pub struct Declared {
    /// The id to pass to `settle`. A path that is never stored has none.
    pub id: Option<i64>,
    /// Where a write to the declared path lands, once links are followed.
    pub path: TreePath,
    /// The pre-image, or why there is none.
    pub before: Result<State, Reason>,
}

/// Records a path just before a tool changes it. The session's later captures look at it, wherever it is.
#[tracing::instrument(skip_all)]
pub fn declare(workspace: &Workspace, declaration: &Declaration, control: &Control) -> Result<Declared> {
    let Declaration { session, turn, label, path } = declaration;
    if path.as_os_str().is_empty() || path.as_os_str().as_encoded_bytes().contains(&0) {
        return Err(Error::BadDeclaredPath);
    }
    let landing = follow_links(&workspace.root.join(path), MAX_LINKS);
    let path = Folding::of(&workspace.root).locate(&workspace.root, &landing);
    let is_directory = platform::literal(&path.under(&workspace.root)).is_dir();
    let _locked = workspace.lock(control)?;
    let is_vast = is_directory && (path.is_root() || path.is_outside());
    let in_repository = lies_in_repository(workspace, &path)?.then_some(Reason::VersionControl);
    let exclusions = workspace.exclusions()?;
    if let Some(reason) = exclusions.of(&path, is_directory).or(in_repository).or(is_vast.then_some(Reason::Unvisited))
    {
        return Ok(Declared { id: None, path, before: Err(reason) });
    }
    let sink = Sink::new(&workspace.store).leaving_free(workspace.settings.min_free_bytes)?;
    let before = save_path(workspace, &path, &sink, control)?;
    // The tool will make these directories, so they are its changes too.
    let missing = path.ancestors().filter(|parent| platform::lstat(&parent.under(&workspace.root)).is_err());
    let mut edits = vec![(path.clone(), before.clone())];
    edits.extend(missing.map(|parent| (parent, Ok(State::Absent))));
    // Declare a database's side files too, since its latest rows are in its log.
    for side in database::sides_of(path.bytes()).map(TreePath::new) {
        if platform::lstat(&side.under(&workspace.root)).is_ok() && exclusions.of(&side, false).is_none() {
            let before = save_path(workspace, &side, &sink, control)?;
            edits.push((side, before));
        }
    }
    let id = workspace.store.write("declare.commit", |db| {
        sink.finish(db)?;
        db.register(session, None)?;
        let mut first = None;
        for (path, before) in &edits {
            let id = db.add_edit(first, (session, turn.as_deref(), label), path, before.as_ref().ok())?;
            first.get_or_insert(id);
        }
        Ok(first)
    })?;
    Ok(Declared { id, path, before })
}

/// Records what the tools wrote. A declaration whose path did not change is withdrawn: its write was refused.
#[tracing::instrument(skip_all)]
pub fn settle(workspace: &Workspace, declarations: &[i64], control: &Control) -> Result<()> {
    let _locked = workspace.lock(control)?;
    let edits = workspace.store.read(|db| db.open_edits(declarations))?;
    let (sink, exclusions) = (Sink::new(&workspace.store), workspace.exclusions()?);
    let save = |path| {
        exclusions.of(path, false).map_or_else(|| save_path(workspace, path, &sink, control), |reason| Ok(Err(reason)))
    };
    let afters = edits.iter().map(|edit| save(&edit.path)).collect::<Result<Vec<_>>>()?;
    workspace.store.stage("settle.commit", |db| {
        sink.finish(db)?;
        for (edit, after) in edits.iter().zip(afters.into_iter().map(Result::ok)) {
            if after == edit.before {
                db.remove_edit(edit.id)?;
            } else {
                db.close_edit(edit.id, after)?;
            }
        }
        Ok(())
    })
}

/// Opens an activity at the latest point. A capture closes it.
pub fn begin_activity(workspace: &Workspace, activity: &Activity) -> Result<i64> {
    let activity = Activity { label: storable(workspace, &activity.label)?.into(), ..activity.clone() };
    workspace.store.stage("activity.begin", |db| db.open_activity(&activity))
}

/// A repository whose files the latest point holds is only a fixture, and does not count.
fn lies_in_repository(workspace: &Workspace, path: &TreePath) -> Result<bool> {
    if !is_in_repository(&path.under(&workspace.root)) {
        return Ok(false);
    }
    let latest = workspace.store.read(|db| db.latest_point())?;
    latest.map_or(Ok(true), |point| Ok(workspace.store.state(point.tree, path)?.is_err()))
}

/// Stores one path as it is now.
pub fn save_path(
    workspace: &Workspace,
    path: &TreePath,
    sink: &Sink,
    control: &Control,
) -> Result<Result<State, Reason>> {
    let (on_disk, limit) = (path.under(&workspace.root), workspace.settings.max_file_bytes);
    Ok(match Found::of(look_outside(&on_disk), || on_disk.clone(), limit) {
        Found::File { .. } => read_file(&on_disk, sink, limit, control)?.node().state(),
        Found::Directory(stat) => Ok(State::Directory { mode: stat.mode }),
        Found::Node(node) => node.state(),
    })
}

/// Like `canonicalize`, for a path whose end may not exist yet.
fn follow_links(path: &Path, hops: usize) -> PathBuf {
    if let Ok(real) = platform::real_path(path) {
        return real;
    }
    let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else { return path.to_owned() };
    let parent = follow_links(parent, hops);
    match fs::read_link(platform::literal(&parent.join(last))) {
        Ok(target) if hops > 0 => follow_links(&parent.join(target), hops - 1),
        _ => parent.join(last),
    }
}
