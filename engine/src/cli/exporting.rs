//! The verbs that write to another folder: `export` and `repository`. That folder is named from the shell's directory.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use serde_json::json;

use crate::cli::arguments::{Export, Target};
use crate::cli::exit_codes::{DONE, PARTLY_DONE};
use crate::cli::problems::bad_arguments;
use crate::cli::run::{Outcome, Run};
use crate::model::point::PointKind;
use crate::model::problem::Problem;
use crate::ops::export::{ExportedPatches, ExportedPoint, TitledTurn, export_patches, export_point};
use crate::ops::repository::export_repository;
use crate::ops::root::resolved;
use crate::ops::targets::Positions;

pub fn export(run: &Run, Export { session, turn, to, patches: list }: &Export) -> Outcome<u8> {
    let (session, to) = (session.as_deref(), resolved(to));
    let Some(target) = turn else {
        return patches(run, &run.session(session)?, list.as_ref().and_then(Option::as_deref), &to);
    };
    let (point, seen_from) = run.point(session, target)?;
    run.announce("export", (session, target), &point, &seen_from);
    let ExportedPoint { path, written, ignored, failed, unprotected } =
        export_point(run.workspace, &point.id, &to, run.control)?;
    run.output.emit_each("export.failed", &failed);
    let done = json!({ "path": path, "written": written, "ignored": ignored, "failed": failed.len(), "unprotected": unprotected });
    run.output.emit("export.done", &done);
    Ok(if failed.is_empty() { DONE } else { PARTLY_DONE })
}

fn patches(run: &Run, session: &str, list: Option<&str>, to: &Path) -> Outcome<u8> {
    let positions = Positions::of(run.workspace, session)?;
    let starts = positions.points.iter().filter(|point| point.place.kind == PointKind::Turn);
    let titled = |key: &String| {
        let subject = positions.number_of(key).map_or(key.clone(), |number| format!("Turn {number}"));
        TitledTurn { key: key.clone(), subject }
    };
    let keys = starts.filter_map(|point| point.place.turn.as_ref()).collect_vec();
    if keys.is_empty() {
        let message = format!("The session \"{session}\" has no turns here. `filesnap status` lists the sessions.");
        return Err(bad_arguments(message).into());
    }
    let chosen = list.map_or(Ok((0..keys.len()).collect()), |list| listed(list, &keys, &positions))?;
    let turns = chosen.into_iter().map(|index| titled(keys[index])).collect_vec();
    let ExportedPatches { path, files, withheld, reverted, commit, carried, lfs } =
        export_patches(run.workspace, session, (&turns, &keys.into_iter().map(titled).collect_vec()), to, run.control)?;
    run.output.emit_each("export.written", files.iter().map(|name| json!({ "path": name })));
    let nested = files.iter().filter(|name| name.contains('/')).count();
    let done = json!({
        "path": path, "patches": files.len(), "nested": nested, "withheld": withheld, "reverted": reverted,
        "commit": commit, "carried": carried, "lfs": lfs,
    });
    run.output.emit("export.done", &done);
    Ok(DONE)
}

/// The places among `keys` of the turns in a list such as `1,3,5..7`. A turn goes by its number or its id.
fn listed(list: &str, keys: &[&String], positions: &Positions) -> Result<BTreeSet<usize>, Problem> {
    let find = |name: &str| {
        let has_number = |key: &&String| positions.number_of(key).is_some_and(|number| name.parse() == Ok(number));
        let found = keys.iter().position(has_number).or_else(|| keys.iter().position(|key| *key == name));
        found.ok_or_else(|| bad_arguments(format!("\"{name}\" is no turn of this session. `filesnap log` lists them.")))
    };
    let mut chosen = BTreeSet::new();
    for item in list.split([',', '，', '、']) {
        let (first, last) = item.split_once("..").unwrap_or((item, item));
        let range = find(first.trim())?..=find(last.trim())?;
        if range.is_empty() {
            return Err(bad_arguments(format!("In \"{item}\", put the earlier turn first.")));
        }
        chosen.extend(range);
    }
    Ok(chosen)
}

pub fn repository(run: &Run, Target { session, turn }: &Target, to: &Path) -> Outcome<u8> {
    let (point, _) = run.point(session.as_deref(), turn)?;
    export_repository(run.workspace, &point.id, to, run.control)?;
    run.output.emit("repository.done", &json!({ "path": resolved(to).display().to_string() }));
    Ok(DONE)
}
