//! Records what tools are about to do, so that their changes have pre-images and authors.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::disk::git;
use crate::disk::scan::list::look_outside;
use crate::disk::scan::read::{Found, read_file};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::path::TreePath;
use crate::model::state::{Reason, State};
use crate::ops::workspace::Workspace;
use crate::store::authors::Activity;
use crate::store::columns::Json;
use crate::store::now_ms;
use crate::store::sink::Sink;

/// Dangling links are followed this deep, which also ends a loop of them.
const MAX_LINKS: usize = 8;

#[derive(Clone, Debug, Deserialize)]
pub struct Declaration {
    pub session: String,
    pub turn: Option<String>,
    /// What the tool is doing, for display.
    pub label: String,
    /// Relative to the workspace, or absolute.
    pub path: PathBuf,
}

#[derive(Debug)]
pub struct Declared {
    /// For `settle`. None for a path that is never stored.
    pub id: Option<i64>,
    /// Where a write to the declared path lands, once links are followed.
    pub path: TreePath,
    /// The pre-image, or why there is none.
    pub before: Result<State, Reason>,
}

impl Workspace {
    /// Records a path just before a tool changes it. The session's later captures look at it, wherever it is.
    pub fn declare(&self, declaration: &Declaration, control: &Control) -> Result<Declared> {
        let Declaration { session, turn, label, path } = declaration;
        if path.as_os_str().is_empty() || path.as_os_str().as_encoded_bytes().contains(&0) {
            return Err(Error::BadRequest("A declared path must not be empty or hold a NUL byte.".into()));
        }
        let path = TreePath::locate(&self.root, &follow_links(&self.root.join(path), MAX_LINKS));
        let on_disk = path.under(&self.root);
        let _locked = self.lock(control)?;
        let is_vast = on_disk.is_dir() && (path.is_root() || path.is_outside());
        let in_repository = self.is_in_repository(&path)?.then_some(Reason::VersionControl);
        if let Some(reason) =
            self.exclusions()?.of(&path, on_disk.is_dir()).or(in_repository).or(is_vast.then_some(Reason::Unvisited))
        {
            return Ok(Declared { id: None, path, before: Err(reason) });
        }
        let sink = Sink::new(&self.store).leaving_free(self.settings.min_free_bytes)?;
        let before = self.save(&path, &sink, control)?;
        // The tool will make these directories, so they are its changes too.
        let missing = path.ancestors().filter(|parent| fs::symlink_metadata(parent.under(&self.root)).is_err());
        let edits: Vec<_> = [(path.clone(), before.clone())]
            .into_iter()
            .chain(missing.map(|parent| (parent, Ok(State::Absent))))
            .collect();
        let id = self.store.write("declare.commit", |db| {
            sink.finish(db)?;
            db.register(session, None)?;
            let mut first = None;
            for (path, before) in &edits {
                let sql = "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, ?, NULL, ?)";
                db.run(
                    sql,
                    (first, session, turn, label, path, before.as_ref().ok().map(Json), db.latest_seq()?, now_ms()),
                )?;
                first.get_or_insert(db.0.last_insert_rowid());
            }
            Ok(first)
        })?;
        Ok(Declared { id, path, before })
    }

    /// Records what the tools wrote. A declaration whose path did not change is withdrawn: its write was refused.
    pub fn settle(&self, declarations: &[i64], control: &Control) -> Result<()> {
        let _locked = self.lock(control)?;
        let open = "until IS NULL AND coalesce(declaration, id) IN (SELECT value FROM json_each(?))";
        let edits = self.store.read(|db| db.edits(open, [Json(declarations)]))?;
        let (sink, exclusions) = (Sink::new(&self.store), self.exclusions()?);
        let save =
            |path| exclusions.of(path, false).map_or_else(|| self.save(path, &sink, control), |reason| Ok(Err(reason)));
        let afters = edits.iter().map(|edit| save(&edit.path)).collect::<Result<Vec<_>>>()?;
        self.store.stage("settle.commit", |db| {
            sink.finish(db)?;
            for (edit, after) in edits.iter().zip(afters.into_iter().map(Result::ok)) {
                if after == edit.before {
                    db.run("DELETE FROM edits WHERE id = ?", [edit.id])?;
                } else {
                    db.run(
                        "UPDATE edits SET after = ?, until = ? WHERE id = ?",
                        (after.map(Json), db.latest_seq()?, edit.id),
                    )?;
                }
            }
            Ok(())
        })
    }

    /// Opens an activity at the latest point. A capture closes it.
    pub fn begin(&self, activity: &Activity) -> Result<i64> {
        let Activity { session, turn, label, doubt } = activity;
        self.store.stage("activity.begin", |db| {
            db.run(
                "INSERT INTO activities VALUES (NULL, ?, ?, ?, ?, ?, NULL)",
                (session, turn, label, doubt, db.latest_seq()?),
            )?;
            Ok(db.0.last_insert_rowid())
        })
    }

    /// The latest point knows whether a repository is only a fixture: then it holds its files.
    fn is_in_repository(&self, path: &TreePath) -> Result<bool> {
        if !git::is_in_repository(&path.under(&self.root)) {
            return Ok(false);
        }
        let latest = self.store.read(|db| db.latest_point("true", []))?;
        latest.map_or(Ok(true), |point| Ok(self.store.state(point.tree, path)?.is_err()))
    }

    /// Stores one path as it is now.
    pub(crate) fn save(&self, path: &TreePath, sink: &Sink, control: &Control) -> Result<Result<State, Reason>> {
        let (on_disk, limit) = (path.under(&self.root), self.settings.max_file_bytes);
        Ok(match Found::of(look_outside(&on_disk), || on_disk.clone(), limit) {
            Found::File { .. } => read_file(&on_disk, sink, limit, control)?.node().state(),
            Found::Directory(stat) => Ok(State::Directory { mode: stat.mode }),
            Found::Node(node) => node.state(),
        })
    }
}

/// Like `canonicalize`, for a path whose end may not exist yet.
fn follow_links(path: &Path, hops: usize) -> PathBuf {
    if let Ok(real) = dunce::canonicalize(path) {
        return real;
    }
    let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else { return path.to_owned() };
    let parent = follow_links(parent, hops);
    match fs::read_link(parent.join(last)) {
        Ok(target) if hops > 0 => follow_links(&parent.join(target), hops - 1),
        _ => parent.join(last),
    }
}
