//! The verbs that look after the store, and their lines.

use std::path::Path;

use itertools::Itertools;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::cli::arguments::DryRun;
use crate::cli::exit_codes::{DONE, PARTLY_DONE};
use crate::cli::output::{Output, both};
use crate::cli::problems::bad_arguments;
use crate::cli::run::{Outcome, Run};
use crate::disk::exclusions::IGNORE_FILE;
use crate::model::error::Result;
use crate::model::path::{TreePath, path_to_bytes};
use crate::model::point::PointKind;
use crate::ops::engine::Engine;
use crate::ops::maintenance::doctor::Health;
use crate::ops::maintenance::exclude::cover_again;
use crate::ops::maintenance::purge::purge;
use crate::ops::maintenance::removal::Removal;
use crate::ops::maintenance::remove::{delete_sessions, gc};
use crate::ops::maintenance::status::{Coverage, Status, read_status};
use crate::ops::maintenance::stores::list_stores;
use crate::ops::maintenance::users::sessions_before;
use crate::ops::root::resolved;
use crate::ops::targets::MIN_PREFIX;
use crate::ops::workspace::Workspace;

/// A deletion cannot be taken back, so a short word must not happen to abbreviate a session.
const MIN_PREFIX_TO_DELETE: usize = 8;

pub fn status(run: &Run, session: Option<&str>) -> Outcome<u8> {
    let &Run { workspace, output, control } = run;
    let session = session.map(|typed| run.named_session(typed, MIN_PREFIX)).transpose()?;
    let Status {
        usage,
        mut coverage,
        damage,
        largest,
        purged,
        oversized,
        max_file_bytes,
        repository,
        rules_outlast_file,
        ..
    } = read_status(workspace, session.as_deref(), control)?;
    for usage in &usage.sessions {
        let points = workspace.log(&usage.session)?;
        let turns =
            points.iter().filter(|point| point.place.kind == PointKind::Turn).map(|point| &point.id).collect_vec();
        let turns = json!({ "turns": turns.len(), "earliest": turns.first(), "latest": turns.last() });
        output.emit("status.session", &both(usage, turns));
    }
    for left in coverage.unprotected.drain(..) {
        let size = oversized.iter().find(|file| file.path == left.path);
        let size = size.map(|file| json!({ "bytes": file.bytes, "limit": max_file_bytes }));
        output.emit("status.unprotected", &both(left, size));
    }
    output.emit_each("status.large", largest);
    output.emit_each("status.purged", purged);
    output.emit_each("status.rules", rules_outlast_file.then(|| json!({ "missing": IGNORE_FILE })));
    output.emit_each("status.damage", damage.map(|cause| json!({ "cause": cause.to_string() })));
    output.emit_each("status.repository", repository);
    output.emit("status.usage", &usage);
    let Coverage { files, bytes, reduced, unprotected_count, watch, .. } = coverage;
    let mut watch_line = json!({ "watching": watch.watching });
    if let Some(reason) = watch.reason {
        watch_line["reason"] = reason.to_string().into();
    }
    let done = json!({ "files": files, "bytes": bytes, "reduced": reduced, "unprotected": unprotected_count, "watch": watch_line });
    output.emit("status.done", &done);
    Ok(DONE)
}

pub fn checked(output: &Output, health: &Health) -> u8 {
    output.emit_each("doctor.finding", &health.findings);
    output.emit("doctor.done", &json!({ "damaged": health.damaged }));
    if health.damaged { PARTLY_DONE } else { DONE }
}

pub fn stores(engine: &Engine, output: &Output) -> u8 {
    let stores = list_stores(engine.data_dir());
    output.emit_each("stores.entry", &stores);
    output.emit("stores.done", &json!({ "entries": stores.len() }));
    DONE
}

/// Stores are listed by their workspaces' real paths, and a user may type a relative one.
pub fn store_name(engine: &Engine, typed: &str) -> String {
    let stores = list_stores(engine.data_dir());
    let is_listed = stores.iter().any(|store| store.path == typed || store.store == typed);
    if is_listed || typed.is_empty() { typed.into() } else { resolved(Path::new(typed)).display().to_string() }
}

pub fn removed(output: &Output, verb: &str, dry_run: &DryRun, removal: &Removal) -> u8 {
    removed_with(output, verb, dry_run, removal, None)
}

fn removed_with(
    output: &Output,
    verb: &str,
    DryRun { dry_run }: &DryRun,
    removal: &Removal,
    more: Option<Value>,
) -> u8 {
    let mut line = json!(removal);
    if let Some(problem) = &removal.unfinished {
        line["unfinished"] = problem.to_string().into();
    }
    output.emit(&format!("{verb}.done"), &both(both(line, json!({ "dryRun": dry_run })), more));
    if removal.unfinished.is_none() { DONE } else { PARTLY_DONE }
}

pub fn delete(run: &Run, typed: &[String], older_than: Option<Date>, removal: &DryRun) -> Outcome<u8> {
    let &Run { workspace, output, control } = run;
    let sessions: Vec<String> = match older_than {
        Some(day) => sessions_older_than(workspace, day)?,
        None => typed.iter().map(|typed| run.named_session(typed, MIN_PREFIX_TO_DELETE)).try_collect()?,
    };
    let with_points = sessions_before(workspace, i64::MAX)?;
    let gone = delete_sessions(workspace, &sessions, removal.dry_run, control)?;

    let (deleted, absent): (Vec<_>, Vec<_>) =
        sessions.iter().unique().partition(|session| with_points.contains(session));
    let line = |session| json!({ "session": session, "dryRun": removal.dry_run });
    output.emit_each("delete.deleted", deleted.iter().map(line));
    output.emit_each("delete.absent", absent.iter().map(line));
    let counts = json!({ "deleted": deleted.len(), "absent": absent.len(), "manifestsRemoved": gone.points });
    Ok(removed_with(output, "delete", removal, &gone, Some(counts)))
}

pub fn collect(&Run { workspace, output, control }: &Run, removal: &DryRun) -> Outcome<u8> {
    let count = || workspace.store.read(|db| Ok((db.count_objects()?, db.count_points()?)));
    let (before, _) = count()?;
    let gone = gc(workspace, removal.dry_run, control)?;
    // The clean-up stands even if it cannot be counted.
    let counts = count().ok().filter(|_| !removal.dry_run).map(|(kept, points)| {
        json!({ "blobsRemoved": before.saturating_sub(kept), "blobsKept": kept, "manifestsRemoved": 0, "manifestsKept": points })
    });
    Ok(removed_with(output, "gc", removal, &gone, counts))
}

/// The day begins by the local clock.
fn sessions_older_than(workspace: &Workspace, day: Date) -> Result<Vec<String>> {
    let start = day.to_zoned_datetime(TimeZone::system()).map_err(|error| bad_arguments(format!("{error}.")))?;
    sessions_before(workspace, start.timestamp().as_millisecond())
}

/// Without a `removal`, it lifts.
pub fn purge_or_lift(&Run { workspace, output, control }: &Run, path: &Path, removal: Option<&DryRun>) -> Outcome<u8> {
    let typed = TreePath::new(path_to_bytes(path));
    let Some(removal) = removal else {
        output.emit("purge.lifted", &both(&typed, cover_again(workspace, &typed, control)?));
        return Ok(DONE);
    };
    Ok(removed(output, "purge", removal, &purge(workspace, &typed, removal.dry_run, control)?))
}
