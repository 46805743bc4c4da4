//! The documented verbs and their lines.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use crate::cli::arguments::{Arguments, Diff, Turn, Verb};
use crate::cli::calls;
use crate::cli::exit_codes::{DONE, PARTLY_DONE};
use crate::cli::output::Output;
use crate::cli::upkeep::{checked, purge_or_lift, removed, sessions_older_than, stores};
use crate::history::patch::Patcher;
use crate::model::change::{Detail, FileChange};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::left::{Cause, Left};
use crate::model::path::TreePath;
use crate::model::plan::{Goal, PlanOptions, PlanRequest};
use crate::model::point::{Point, PointKind};
use crate::model::restore::Report;
use crate::model::state::Unprotected;
use crate::ops::capture::{Capture, capture_point};
use crate::ops::compare::compare_sides;
use crate::ops::declare::{Declaration, declare};
use crate::ops::engine::Engine;
use crate::ops::export::patcher_for;
use crate::ops::maintenance::doctor::{check_health, mending_caches};
use crate::ops::maintenance::evict::evict;
use crate::ops::maintenance::remove::{delete_sessions, gc};
use crate::ops::maintenance::repair::repair;
use crate::ops::maintenance::status::{Coverage, FullStatus, read_status};
use crate::ops::maintenance::stores::{delete_store, gc_everywhere};
use crate::ops::plan::make_plan;
use crate::ops::repository::export_repository;
use crate::ops::restore::{Recovery, RestoreTo, recover, restore_to, undo};
use crate::ops::root::resolved;
use crate::ops::workspace::Workspace;

/// The fields of two objects in one line.
#[derive(Serialize)]
struct Both<First, Second> {
    #[serde(flatten)]
    first: First,
    #[serde(flatten)]
    second: Second,
}

fn both(first: impl Serialize, second: impl Serialize) -> impl Serialize {
    Both { first, second }
}

/// Returns the exit code.
pub fn run(engine: &Engine, arguments: &Arguments, output: &Output, control: &Control) -> u8 {
    let outcome = match &arguments.verb {
        Verb::Doctor { workdir, verify, repair: repairs } => {
            let directory = workdir.as_ref().unwrap_or(&arguments.cwd);
            let health = if *repairs {
                repair(engine, directory, control)
            } else {
                check_health(engine, directory, *verify, control)
            };
            health.map(|health| checked(output, &health))
        }
        Verb::Stores => Ok(stores(engine, output)),
        Verb::Gc { all: true, removal } => {
            Ok(removed(output, "gc", removal, &gc_everywhere(engine, removal.dry_run, control)))
        }
        Verb::Delete { store: Some(store), removal, .. } => {
            delete_store(engine, store, removal.dry_run, control).map(|gone| removed(output, "delete", removal, &gone))
        }
        Verb::Relink { from } => engine.relink(&arguments.cwd, from, control).map(|()| {
            output.emit("relink.done", &json!({ "from": resolved(from).display().to_string() }));
            DONE
        }),
        Verb::Call { name, request } => {
            calls::call(engine, &arguments.cwd, name, request, output, control).map(|()| DONE)
        }
        verb => engine.workspace(&arguments.cwd).and_then(|workspace| {
            check_is_where_named(&workspace, verb, &arguments.cwd)?;
            mending_caches(&workspace, control, || Run { workspace: &workspace, output, control }.verb(verb))
        }),
    };
    outcome.unwrap_or_else(|error| output.refuse(&error))
}

/// The old path of a moved folder still leads to its history. But the folder may have been set aside as a backup, and a
/// command shows no preview, so it writes only where it was told to.
fn check_is_where_named(workspace: &Workspace, verb: &Verb, directory: &Path) -> Result<()> {
    if !matches!(verb, Verb::Restore { .. } | Verb::Undo { .. } | Verb::Recover { .. })
        || resolved(directory) == workspace.root
    {
        return Ok(());
    }
    let cause = format!(
        "it has moved to {0}; restore there, or make this folder again and run `relink --from {0}` in it",
        workspace.root.display()
    );
    Err(Error::BadWorkspace { path: directory.to_owned(), cause })
}

struct Run<'a> {
    workspace: &'a Workspace,
    output: &'a Output,
    control: &'a Control,
}

impl Run<'_> {
    fn verb(&self, verb: &Verb) -> Result<u8> {
        let &Self { workspace, output, control } = self;
        match verb {
            Verb::Capture(at) => self.capture(at)?,
            Verb::Declare { at, path } => self.declare(at, path)?,
            Verb::Log { session, all } => self.log(session, *all)?,
            Verb::Diff(diff) => self.diff(diff)?,
            Verb::Restore { at, undo_for, path, expect, force, consent } => {
                let to = RestoreTo::new(undo_for.as_ref().unwrap_or(&at.session), &at.turn);
                let request = RestoreTo {
                    paths: self.locate(path),
                    expect: expect.clone(),
                    made_by: Some(at.session.clone()),
                    ..to
                };
                return Ok(
                    self.report("restore", &restore_to(workspace, &request, *force, &consent.options(), control)?)
                );
            }
            Verb::Undo { session, force, consent } => {
                let undone = undo(workspace, session, *force, &consent.options(), control);
                if let Err(Error::Conflict(paths)) | Ok(Report { replaced: paths, .. }) = &undone {
                    output.emit_each("undo.conflict", paths);
                }
                return Ok(self.report("undo", &undone?));
            }
            Verb::Recover { finish, consent, .. } => {
                match recover(
                    workspace,
                    if *finish { Recovery::Finish } else { Recovery::RollBack },
                    &consent.options(),
                    control,
                )? {
                    Some(report) => return Ok(self.report("recover", &report)),
                    None => output
                        .emit("recover.done", &json!({ "recovered": false, "written": 0, "deleted": 0, "failed": 0 })),
                }
            }
            Verb::Repository { turn, to } => {
                export_repository(workspace, turn, to, control)?;
                output.emit("repository.done", &json!({ "path": resolved(to).display().to_string() }));
            }
            Verb::Status { session } => self.status(session.as_deref())?,
            Verb::Delete { session, older_than, removal, .. } => {
                let sessions =
                    older_than.map_or_else(|| Ok(session.clone()), |day| sessions_older_than(workspace, day))?;
                let gone = delete_sessions(workspace, &sessions, removal.dry_run, control)?;
                return Ok(removed(output, "delete", removal, &gone));
            }
            Verb::Gc { removal, .. } => {
                return Ok(removed(output, "gc", removal, &gc(workspace, removal.dry_run, control)?));
            }
            Verb::Purge { path, lift, removal } => {
                return purge_or_lift(workspace, path, (!lift).then_some(removal), output, control);
            }
            Verb::Serve
            | Verb::Stores
            | Verb::Relink { .. }
            | Verb::Completions { .. }
            | Verb::Doctor { .. }
            | Verb::Call { .. } => {
                return Err(Error::BadRequest(
                    "`serve` and `completions` cannot be requests. Run them as commands.".into(),
                ));
            }
        }
        Ok(DONE)
    }

    fn locate(&self, paths: &[PathBuf]) -> Vec<TreePath> {
        paths.iter().map(|path| self.workspace.locate(path)).collect()
    }

    fn capture(&self, Turn { session, turn }: &Turn) -> Result<()> {
        let captured = capture_point(self.workspace, &Capture::turn(session, turn), self.control)?;
        self.output.emit_each("capture.dropped", &captured.dropped);
        // The point stands whether or not room could be made, and the next capture tries again.
        let evicted = evict(self.workspace, self.control).map_or(0, |removal| removal.points);
        let done = json!({
            "point": captured.point.id,
            "manifest": captured.point.tree,
            "reused": captured.reused,
            "hashed": captured.hashed,
            "dropped": captured.dropped.len(),
            "reduced": captured.point.reduced,
            "evicted": evicted,
        });
        self.output.emit("capture.done", &done);
        Ok(())
    }

    fn declare(&self, Turn { session, turn }: &Turn, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            let declaration = Declaration {
                session: session.clone(),
                turn: Some(turn.clone()),
                label: "declare".into(),
                path: path.clone(),
            };
            let declared = declare(self.workspace, &declaration, self.control)?;
            match declared.before {
                Ok(before) => self
                    .output
                    .emit("declare.recorded", &both(declared.path, json!({ "existed": !before.is_absent() }))),
                Err(reason) => self.output.emit("declare.dropped", &Unprotected { path: declared.path, reason }),
            }
        }
        self.output.emit("declare.done", &json!({}));
        Ok(())
    }

    fn log(&self, session: &str, all: bool) -> Result<()> {
        let mut points = self.workspace.log(session)?;
        points.retain(|point| all || matches!(point.place.kind, PointKind::Turn | PointKind::Named));
        let entry = |point: &Point| json!({ "turn": point.id, "point": point.id, "manifest": point.tree, "at": point.at, "kind": point.place.kind });
        self.output.emit_each("log.entry", points.iter().map(entry));
        self.output.emit("log.done", &json!({ "entries": points.len() }));
        Ok(())
    }

    fn diff(&self, Diff { from, to, session, path, patch, names }: &Diff) -> Result<()> {
        let (workspace, paths) = (self.workspace, self.locate(path));
        let named = match (to.as_ref().or(from.as_ref()), session) {
            (Some(id), _) => workspace.point(id)?,
            (None, session) => {
                let session = session.as_deref().unwrap_or_default();
                let latest = workspace.log(session)?.into_iter().rfind(|point| point.place.kind != PointKind::Rescue);
                latest.ok_or_else(|| {
                    Error::BadRequest(format!("The session \"{session}\" has no points here. Capture one first."))
                })?
            }
        };
        let session = session.as_ref().unwrap_or(&named.place.session);
        let detail = if *names { Detail::Bare } else { Detail::Lines };
        let mut git = None;
        let (mut files, left, plan): (Vec<FileChange>, _, _) = if from.is_none() && to.is_some() {
            let request = PlanRequest::new(session, Goal::Restore { target: named.id.clone(), keep_mine: false });
            let plan =
                make_plan(workspace, &PlanRequest { paths, detail, ..request }, PlanOptions::default(), self.control)?;
            git = plan.git.as_ref().map(|git| git.counting(|index| plan.files[index].selected));
            let only_copies = plan.only_copies.iter().map(|&index| plan.files[index].file.path.clone());
            let left = plan
                .left
                .into_iter()
                .chain(only_copies.map(|path| Left::blocked(path, Cause::OnlyCopy, None)))
                .collect();
            let selected = plan.files.into_iter().filter(|planned| planned.selected);
            (selected.map(|planned| planned.file).collect(), left, Some(plan.id))
        } else {
            let sides = (Some(from.as_deref().unwrap_or(&named.id)), to.as_deref());
            let mut comparison = compare_sides(workspace, session, sides, detail, self.control)?.comparison;
            let is_wanted = |path: &TreePath| paths.is_empty() || paths.iter().any(|wanted| wanted.covers(path));
            comparison.files.retain(|file| is_wanted(&file.path));
            comparison.left.retain(|left| is_wanted(&left.path));
            let left = comparison.left.into_iter().map(|left| Left::new(left.path, left.reason));
            (comparison.files, left.collect::<Vec<_>>(), None)
        };

        if *patch {
            files.retain(|file| !file.path.is_outside());
            let patcher = Patcher { for_display: matches!(self.output, Output::Terminal), ..patcher_for(workspace) };
            files.iter().try_for_each(|file| patcher.write(file, &mut |piece| self.output.patch(piece)))?;
            if !matches!(self.output, Output::Reply(_)) {
                return Ok(());
            }
        } else {
            for FileChange { path, change, binary, added, removed, .. } in &files {
                let lines = (!names).then(|| json!({ "binary": binary, "added": added, "removed": removed }));
                self.output.emit("diff.file", &both(both(path, json!({ "change": change })), lines));
            }
            self.output.emit_each("diff.left", left);
            self.output.emit_each("diff.git", git);
        }
        self.output.emit("diff.done", &json!({ "plan": plan, "files": files.len() }));
        Ok(())
    }

    fn report(&self, verb: &str, report: &Report) -> u8 {
        let Report { written, deleted, failed, kept, left, restore, .. } = report;
        self.output.emit_each(&format!("{verb}.deleted"), deleted);
        self.output.emit_each(&format!("{verb}.written"), written);
        self.output.emit_each(&format!("{verb}.kept"), kept);
        self.output.emit_each(&format!("{verb}.left"), left);
        self.output.emit_each(&format!("{verb}.failed"), failed);
        self.output.emit_each(&format!("{verb}.git"), &restore.summary.git);
        let done = json!({ "written": written.len(), "deleted": deleted.len(), "failed": failed.len(), "safety": restore.rescue });
        let is_back = restore.summary.with_repository && failed.iter().all(|failed| failed.path != ".git".into());
        self.output.emit_each(&format!("{verb}.written"), is_back.then(|| TreePath::from(".git")));
        let recovered = (verb == "recover").then(|| json!({ "recovered": true }));
        self.output.emit(&format!("{verb}.done"), &both(done, recovered));
        if failed.is_empty() { DONE } else { PARTLY_DONE }
    }

    fn status(&self, session: Option<&str>) -> Result<()> {
        let FullStatus { released: mut status, damage, largest, purged, oversized, max_file_bytes, repository, .. } =
            read_status(self.workspace, session, self.control)?;
        self.output.emit_each("status.session", &status.usage.sessions);
        for left in status.coverage.unprotected.drain(..) {
            let size = oversized.iter().find(|file| file.path == left.path);
            let size = size.map(|file| json!({ "bytes": file.bytes, "limit": max_file_bytes }));
            self.output.emit("status.unprotected", &both(left, size));
        }
        self.output.emit_each("status.large", largest);
        self.output.emit_each("status.purged", purged);
        self.output.emit_each("status.damage", damage.map(|cause| json!({ "cause": cause })));
        self.output.emit_each("status.repository", repository);
        self.output.emit("status.usage", &status.usage);
        let Coverage { files, bytes, reduced, unprotected_count, watch, .. } = status.coverage;
        let done = json!({ "files": files, "bytes": bytes, "reduced": reduced, "unprotected": unprotected_count, "watch": watch });
        self.output.emit("status.done", &done);
        Ok(())
    }
}
