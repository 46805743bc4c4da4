//! The verbs that write to another folder: `export` and `repository`. That folder is named from the shell's directory.

use std::path::Path;

use itertools::Itertools;
use serde_json::json;

use crate::cli::arguments::{Export, Target};
use crate::cli::exit_codes::{DONE, PARTLY_DONE};
use crate::cli::problems::bad_arguments;
use crate::cli::run::{Outcome, Run};
use crate::model::point::PointKind;
use crate::ops::export::{ExportedPatches, ExportedPoint, TitledTurn, export_patches, export_point};
use crate::ops::repository::export_repository;
use crate::ops::root::resolved;
use crate::ops::targets::Positions;

pub fn export(run: &Run, Export { session, turn, to, .. }: &Export) -> Outcome<u8> {
    let (session, to) = (session.as_deref(), resolved(to));
    let Some(target) = turn else { return patches(run, &run.session(session)?, &to) };
    let (point, seen_from) = run.point(session, target)?;
    run.announce("export", (session, target), &point, &seen_from);
    let ExportedPoint { path, written, ignored, failed, unprotected } =
        export_point(run.workspace, &point.id, &to, run.control)?;
    run.output.emit_each("export.failed", &failed);
    let done = json!({ "path": path, "written": written, "ignored": ignored, "failed": failed.len(), "unprotected": unprotected });
    run.output.emit("export.done", &done);
    Ok(if failed.is_empty() { DONE } else { PARTLY_DONE })
}

fn patches(run: &Run, session: &str, to: &Path) -> Outcome<u8> {
    let positions = Positions::of(run.workspace, session)?;
    let starts = positions.points.iter().filter(|point| point.place.kind == PointKind::Turn);
    let titled = |key: &String| {
        let subject = positions.number_of(key).map_or(key.clone(), |number| format!("Turn {number}"));
        TitledTurn { key: key.clone(), subject }
    };
    let turns = starts.filter_map(|point| point.place.turn.as_ref()).map(titled).collect_vec();
    if turns.is_empty() {
        let message = format!("The session \"{session}\" has no turns here. `filesnap status` lists the sessions.");
        return Err(bad_arguments(message).into());
    }
    let ExportedPatches { path, files, withheld } = export_patches(run.workspace, session, &turns, to, run.control)?;
    run.output.emit_each("export.written", files.iter().map(|name| json!({ "path": name })));
    run.output.emit("export.done", &json!({ "path": path, "patches": files.len(), "withheld": withheld }));
    Ok(DONE)
}

pub fn repository(run: &Run, Target { session, turn }: &Target, to: &Path) -> Outcome<u8> {
    let (point, _) = run.point(session.as_deref(), turn)?;
    export_repository(run.workspace, &point.id, to, run.control)?;
    run.output.emit("repository.done", &json!({ "path": resolved(to).display().to_string() }));
    Ok(DONE)
}
