//! The verbs that look after the store, and their lines.

use std::path::Path;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::json;

use crate::cli::arguments::DryRun;
use crate::cli::exit_codes::{DONE, PARTLY_DONE};
use crate::cli::output::Output;
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::path::{TreePath, path_to_bytes};
use crate::ops::engine::Engine;
use crate::ops::maintenance::doctor::Health;
use crate::ops::maintenance::purge::{lift, purge};
use crate::ops::maintenance::removal::Removal;
use crate::ops::maintenance::stores::list_stores;
use crate::ops::maintenance::users::sessions_before;
use crate::ops::workspace::Workspace;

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

pub fn removed(output: &Output, verb: &str, DryRun { dry_run }: &DryRun, removal: &Removal) -> u8 {
    let mut line = json!(removal);
    line["dryRun"] = json!(dry_run);
    output.emit(&format!("{verb}.done"), &line);
    if removal.unfinished.is_none() { DONE } else { PARTLY_DONE }
}

/// The day begins by the local clock.
pub fn sessions_older_than(workspace: &Workspace, day: Date) -> Result<Vec<String>> {
    let start = day.to_zoned_datetime(TimeZone::system()).map_err(|error| Error::BadRequest(format!("{error}.")))?;
    sessions_before(workspace, start.timestamp().as_millisecond())
}

/// Without a `removal`, it lifts.
pub fn purge_or_lift(
    workspace: &Workspace,
    path: &Path,
    removal: Option<&DryRun>,
    output: &Output,
    control: &Control,
) -> Result<u8> {
    let typed = TreePath::new(path_to_bytes(path));
    let Some(removal) = removal else {
        lift(workspace, &typed, control)?;
        output.emit("purge.lifted", &typed);
        return Ok(DONE);
    };
    Ok(removed(output, "purge", removal, &purge(workspace, &typed, removal.dry_run, control)?))
}
