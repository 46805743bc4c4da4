//! The verbs that read the history: `log`, `diff`, `show` and `blame`.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use bstr::ByteSlice;
use itertools::Itertools;
use serde_json::json;

use crate::cli::arguments::{Diff, Target};
use crate::cli::exit_codes::DONE;
use crate::cli::explanations::explain;
use crate::cli::output::{Output, both};
use crate::cli::problems::bad_arguments;
use crate::cli::run::{Outcome, Run};
use crate::history::blame::{Blame, LineOrigin};
use crate::history::changes::During;
use crate::history::lines::text_of;
use crate::history::patch::Patcher;
use crate::history::sides::Past;
use crate::model::change::{Detail, FileChange};
use crate::model::error::Result;
use crate::model::left::{Cause, Left};
use crate::model::path::TreePath;
use crate::model::plan::PlanRequest;
use crate::model::point::{Point, PointKind};
use crate::model::restore::PlanKind;
use crate::model::state::{State, Unprotected};
use crate::model::tree::Entry;
use crate::ops::blame::blame_file;
use crate::ops::compare::compare_sides;
use crate::ops::export::patcher_for;
use crate::ops::gate::Gate;
use crate::ops::targets::{Positions, short_id};
use crate::ops::workspace::Workspace;

pub fn log(run: &Run, session: Option<&str>, all: bool, limit: Option<usize>) -> Outcome<u8> {
    let session = run.session(session)?;
    let positions = Positions::of(run.workspace, &session)?;
    let labels = positions.labels();
    let is_listed = |point: &&Point| all || matches!(point.place.kind, PointKind::Turn | PointKind::Named);
    let points =
        positions.points.iter().filter(is_listed).tail(limit.unwrap_or(usize::MAX).min(positions.points.len()));
    let points = points.collect_vec();
    for point in &points {
        let mut entry = json!({
            "turn": point.id,
            "point": point.id,
            "manifest": point.tree,
            "at": point.at,
            "kind": point.place.kind,
        });
        if let Some(position) = labels.get(point.id.as_str()) {
            entry["position"] = json!(position);
        }
        if let Some(name) = &point.place.name {
            entry["name"] = json!(name);
        }
        run.output.emit("log.entry", &entry);
    }
    let turns = points.iter().filter(|point| point.place.kind == PointKind::Turn).count();
    run.output.emit("log.done", &json!({ "entries": points.len(), "turns": turns, "session": session }));
    Ok(DONE)
}

pub fn diff(run: &Run, Diff { from, to, session: typed, path, patch, names }: &Diff) -> Outcome<u8> {
    let (&Run { workspace, output, control }, paths) = (run, run.locate(path));
    let side = |target: &Option<String>| target.as_ref().map(|target| run.point(typed.as_deref(), target)).transpose();
    let (from, to, session) = match (side(from)?, side(to)?) {
        (from, Some((to, session))) => (from.map(|(from, _)| from.id), Some(to.id), session),
        (Some((from, session)), None) => (Some(from.id), None, session),
        (None, None) => {
            let session = run.session(typed.as_deref())?;
            (Some(latest_point(run, &session)?.id), None, session)
        }
    };
    // A patch needs to know what is binary only to keep it off a terminal.
    let is_shown = matches!(output, Output::Terminal);
    let detail = if *names || (*patch && !is_shown) { Detail::Bare } else { Detail::Lines };
    let (git, loose_ends, rewritten): (_, _, HashSet<TreePath>);
    let (mut files, left, plan): (Vec<FileChange>, _, _) = if let (None, Some(target)) = (&from, &to) {
        let request = PlanRequest::new(&session, PlanKind::Rewind, Some(target));
        let plan = workspace.plan(&PlanRequest { paths: paths.clone(), detail, ..request }, control)?;
        loose_ends = plan.loose_ends;
        git = plan.git.as_ref().map(|git| git.counting(|index| plan.files[index].selected));
        rewritten = plan.rewritten.iter().map(|&index| plan.files[index].file.path.clone()).collect();
        let only_copies = plan.only_copies.iter().map(|&index| plan.files[index].file.path.clone());
        let left =
            plan.left.into_iter().chain(only_copies.map(|path| Left::blocked(path, Cause::OnlyCopy, None))).collect();
        let selected = plan.files.into_iter().filter(|planned| planned.selected);
        (selected.map(|planned| planned.file).collect(), left, Some(plan.id))
    } else {
        let sides = (from.as_deref(), to.as_deref());
        let comparison = compare_sides(workspace, &session, sides, &paths, detail, control)?;
        (git, loose_ends) = (None, vec![]);
        rewritten = comparison.rewritten.iter().map(|&index| comparison.files[index].path.clone()).collect();
        (comparison.files, comparison.left, None)
    };

    if *patch {
        let mut gate = Gate::new(workspace, control)?.naming(&paths);
        files.retain(|file| gate.passes(file));
        let patcher = Patcher { for_display: is_shown, ..patcher_for(workspace) };
        for file in &files {
            control.check()?;
            patcher.write(file, &mut |piece| output.patch(piece))?;
        }
        if !matches!(output, Output::Reply(_)) {
            if !gate.private.is_empty() {
                eprintln!("Files left out as git-ignored or excluded: {}.", gate.private.len());
            }
            return Ok(DONE);
        }
    } else {
        for FileChange { path, change, binary, added, removed, .. } in &files {
            let lines = (!names).then(|| json!({ "binary": binary, "added": added, "removed": removed }));
            let lines = both(lines, rewritten_field(rewritten.contains(path)));
            output.emit("diff.file", &both(both(path, json!({ "change": change })), lines));
        }
        output.emit_each("diff.left", left);
        output.emit_each("diff.git", git);
        output.emit_each("diff.loose-end", loose_ends);
    }
    output.emit("diff.done", &json!({ "plan": plan, "files": files.len() }));
    Ok(DONE)
}

fn rewritten_field(is_rewritten: bool) -> Option<serde_json::Value> {
    is_rewritten.then(|| json!({ "rewritten": true }))
}

fn latest_point(run: &Run, session: &str) -> Result<Point> {
    let points = Positions::of(run.workspace, session)?.points;
    let latest = points.into_iter().rfind(|point| point.place.kind != PointKind::Rescue);
    latest.ok_or_else(|| bad_arguments(format!("The session \"{session}\" has no points here. Capture one first.")))
}

/// Shows a file as a restore would write it, so a declared pre-image counts.
pub fn show(run: &Run, Target { session, turn }: &Target, path: &Path) -> Outcome<u8> {
    let (store, output, path) = (&run.workspace.store, run.output, run.workspace.locate(path));
    let (point, session) = run.point(session.as_deref(), turn)?;
    let family = store.read(|db| db.family(&session, None))?;
    let (state, _) = Past::at(store, &family, &point, None)?.recall(&path)?.map_err(|reason| {
        let why = explain(&Left::new(path.clone(), reason));
        bad_arguments(format!("The point {turn} does not hold {path} ({why}). Try another point."))
    })?;
    let bytes = match &state {
        State::Absent => {
            let advice = "Without --path, `show` lists what was there";
            return Err(bad_arguments(format!("{path} did not exist at {turn}. {advice}.")).into());
        }
        State::Directory { .. } => return list_folder(run, &point, &path),
        State::Link(target) => {
            output.content(&target.0);
            target.0.len() as u64
        }
        &State::File { size, .. } if matches!(output, Output::Terminal) => {
            match text_of(store, &state)? {
                Some(text) => output.content(&text),
                None => output.emit("show.binary", &both(&path, json!({ "bytes": size }))),
            }
            size
        }
        &State::File { content, size, .. } => {
            store.stream(content, |piece| run.control.check().map(|()| output.content(piece)))?;
            size
        }
    };
    if matches!(output, Output::Reply(_)) {
        output.emit("show.done", &json!({ "point": point.id, "bytes": bytes }));
    }
    Ok(DONE)
}

fn list_folder(run: &Run, point: &Point, folder: &TreePath) -> Outcome<u8> {
    let mut entries = 0;
    for Entry { name, node, .. } in &run.workspace.store.listing(point.tree, folder)?.entries {
        let path = folder.join(name);
        let facts = match node.state() {
            _ if path.is_outside() && folder.is_root() => continue,
            Ok(State::Absent) => continue,
            Ok(State::File { size, .. }) => json!({ "kind": "file", "bytes": size }),
            Ok(State::Link(_)) => json!({ "kind": "link" }),
            Ok(State::Directory { .. }) => json!({ "kind": "directory" }),
            Err(reason) => {
                run.output.emit("show.unprotected", &Unprotected { path, reason });
                continue;
            }
        };
        entries += 1;
        run.output.emit("show.entry", &both(path, facts));
    }
    run.output.emit("show.done", &json!({ "point": point.id, "entries": entries }));
    Ok(DONE)
}

pub fn blame(run: &Run, session: Option<&str>, target: Option<&str>, path: &Path) -> Outcome<u8> {
    let (&Run { workspace, output, control }, path) = (run, run.workspace.locate(path));
    let (at, session) = match target {
        Some(target) => run.point(session, target).map(|(point, session)| (Some(point.id), session))?,
        None => (None, run.session(session)?),
    };
    let Blame { path, state, origins, lines, rewritten } =
        blame_file(workspace, &session, &path, (None, at.as_deref()), control)?;
    let positions = Positions::of(workspace, &session)?;
    let labels = positions.labels();
    let describe = |origin| describe_origin(workspace, origin, (&session, &positions), &labels);
    let origins: Vec<_> = origins.iter().map(describe).collect::<Outcome<_>>()?;
    let text = text_of(&workspace.store, &state)?.unwrap_or_default();
    for (index, (text, origin)) in text.lines().zip(&lines).enumerate() {
        let line = json!({ "line": index + 1, "text": text.to_str_lossy() });
        output.emit("blame.line", &both(line, origin.map(|origin| &origins[origin])));
    }
    let done = both(path, json!({ "lines": lines.len(), "session": session }));
    output.emit("blame.done", &both(done, rewritten_field(rewritten)));
    Ok(DONE)
}

/// `position` is the turn or step that wrote the line, in this session or else in the one that `session` names. `since` is
/// a target for the point before.
fn describe_origin(
    workspace: &Workspace,
    origin: &LineOrigin,
    (asker, positions): (&str, &Positions),
    labels: &HashMap<&str, &str>,
) -> Outcome<serde_json::Value> {
    let LineOrigin { author, at, from, to, during: During { session, turn, step }, .. } = origin;
    let name = || positions.points.iter().find(|point| point.id == *from)?.place.name.as_deref();
    let since = labels.get(from.as_str()).copied().or_else(name).unwrap_or(short_id(from));
    let mut described = json!({ "author": author, "at": at, "from": from, "to": to, "since": since });
    let mut number = turn.as_ref().and_then(|key| positions.number_of(key));
    if let Some(other) = session.as_ref().filter(|&session| number.is_none() && session != asker) {
        let turns = workspace.store.read(|db| db.numbered_turns(other))?;
        number = turns.iter().find(|numbered| Some(&numbered.key) == turn.as_ref()).map(|numbered| numbered.number);
        described["session"] = json!(other);
    }
    if let Some(number) = number {
        described["position"] = json!(step.map_or(number.to_string(), |step| format!("{number}.{step}")));
    }
    Ok(described)
}
