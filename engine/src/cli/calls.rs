//! The host plugin's private calls. host/engine/protocol.ts describes them.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::cli::output;
use crate::cli::output::Output;
use crate::history::drift::Drift;
use crate::history::timeline::{Timeline, search_turns};
use crate::model::author::Activity;
use crate::model::change::{Detail, LISTED_UNPROTECTED};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::path::TreePath;
use crate::model::plan::{Plan, PlanOptions, PlanRequest, StoredPlan};
use crate::model::session::{Lineage, Running};
use crate::ops::capture::{Capture, capture_point, fail_turn};
use crate::ops::compare::compare_sides;
use crate::ops::declare::{Declaration, begin_activity, declare, settle};
use crate::ops::engine::Engine;
use crate::ops::leases::Lease;
use crate::ops::maintenance::doctor::check_health;
use crate::ops::maintenance::purge::purge;
use crate::ops::maintenance::remove::{delete_session, evict, gc};
use crate::ops::maintenance::status::{Status, read_status};
use crate::ops::plan::{make_plan, stored_plan};
use crate::ops::reading::{read_drift, read_file_history, read_outline, read_revision, read_timeline};
use crate::ops::restore::apply::apply_prepared;
use crate::ops::restore::prepare::{Apply, abandon, prepare_restore};

const MAX_PAGE_BYTES: u64 = 4 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Call {
    Capture(Capture),
    Fail {
        session: String,
        turn: String,
        message: String,
    },
    Begin(Activity),
    Declare(Declaration),
    Settle {
        declarations: Vec<i64>,
    },
    Register {
        sessions: Vec<Lineage>,
    },
    Current {
        set: Option<String>,
    },
    Timeline {
        session: String,
        parent: Option<String>,
    },
    Revision {},
    Compare {
        session: String,
        from: Option<String>,
        to: Option<String>,
    },
    Content {
        content: String,
        offset: Option<u64>,
        length: Option<u64>,
    },
    FileHistory {
        session: String,
        #[serde(flatten)]
        path: TreePath,
    },
    Search {
        session: String,
        text: String,
    },
    Drift {
        session: String,
        parent: Option<String>,
        last_turn: Option<String>,
    },
    Plan {
        #[serde(flatten)]
        request: PlanRequest,
        #[serde(default)]
        spare_by_products: bool,
    },
    Outline {
        session: String,
        parent: Option<String>,
    },
    StoredPlan {
        plan: String,
    },
    Prepare(Apply),
    Apply {
        restore: String,
    },
    Abandon {
        restore: String,
    },
    Lease(LeaseRequest),
    Running {},
    Status {
        session: Option<String>,
    },
    Doctor {
        #[serde(default)]
        verify: bool,
    },
    Gc {
        #[serde(default)]
        dry_run: bool,
    },
    Delete {
        session: String,
        #[serde(default)]
        dry_run: bool,
    },
    Evict {},
    Purge {
        #[serde(flatten)]
        path: TreePath,
        #[serde(default)]
        dry_run: bool,
    },
}

#[derive(Deserialize)]
#[serde(tag = "lease", rename_all = "lowercase")]
enum LeaseRequest {
    Running(Running),
    Session { session: String, label: String, process: u32 },
}

#[derive(Serialize)]
struct Answer<Value> {
    value: Value,
}

/// These last until they are cancelled, so the end of `serve` must not wait for them.
pub fn is_held(name: &str) -> bool {
    matches!(name, "prepare" | "lease")
}

fn done(output: &Output, value: impl Serialize) {
    output.emit("call.done", &Answer { value });
}

fn hold(output: &Output, value: impl Serialize, control: &Control) {
    output.emit("call.held", &Answer { value });
    output::flush();
    control.wait_until_cancelled();
}

pub fn call(
    engine: &Engine,
    directory: &Path,
    name: &str,
    request: &str,
    output: &Output,
    control: &Control,
) -> Result<()> {
    let call = serde_json::from_str(request)
        .and_then(|request: serde_json::Value| serde_json::from_value(json!({ name: request })));
    let call = call.map_err(|error| Error::BadRequest(format!("The call \"{name}\" is malformed: {error}.")))?;
    let reporter = output.clone();
    let control = &control.clone().on_progress(move |progress| {
        reporter.emit("call.progress", &progress);
        output::flush();
    });
    let workspace = || engine.workspace(directory);
    match call {
        Call::Capture(capture) => done(output, capture_point(&*workspace()?, &capture, control)?.point),
        Call::Fail { session, turn, message } => {
            fail_turn(&*workspace()?, &session, &turn, &message).map(|()| done(output, ()))?
        }
        Call::Begin(activity) => done(output, begin_activity(&*workspace()?, &activity)?),
        Call::Declare(declaration) => done(output, declare(&*workspace()?, &declaration, control)?.id),
        Call::Settle { declarations } => settle(&*workspace()?, &declarations, control).map(|()| done(output, ()))?,
        Call::Register { sessions } => workspace()?.register(&sessions).map(|()| done(output, ()))?,
        Call::Current { set } => {
            set.map_or(Ok(()), |session| workspace()?.set_current_session(&session))?;
            done(output, workspace()?.current_session()?);
        }
        Call::Timeline { session, parent } => done(output, read_timeline(&*workspace()?, &session, parent.as_deref())?),
        Call::Revision {} => done(output, read_revision(&*workspace()?)?),
        Call::Compare { session, from, to } => done(
            output,
            compare_sides(
                &*workspace()?,
                &session,
                (from.as_deref(), to.as_deref()),
                Detail::LinesAndAuthors,
                control,
            )?,
        ),
        Call::Content { content, offset, length } => {
            let (start, length) = (offset.unwrap_or(0), length.unwrap_or(MAX_PAGE_BYTES).min(MAX_PAGE_BYTES));
            let hash = content.parse().map_err(|_| Error::UnknownContent(content))?;
            let (bytes, size) = workspace()?.content(hash, start..start.saturating_add(length))?;
            done(output, json!({ "base64": BASE64_STANDARD.encode(bytes), "size": size }));
        }
        Call::FileHistory { session, path } => done(output, read_file_history(&*workspace()?, &session, &path)?),
        Call::Search { session, text } => done(output, search_turns(&workspace()?.store, &session, &text)?),
        Call::Drift { session, parent, last_turn } => {
            done(output, read_drift(&*workspace()?, &session, parent.as_deref(), last_turn.as_deref())?)
        }
        Call::Outline { session, parent } => done(output, read_outline(&*workspace()?, &session, parent.as_deref())?),
        Call::Plan { request, spare_by_products } => {
            done(output, make_plan(&*workspace()?, &request, PlanOptions { spare_by_products }, control)?)
        }
        Call::StoredPlan { plan } => done(output, stored_plan(&*workspace()?, &plan)?),
        Call::Prepare(apply) => {
            let prepared = prepare_restore(&*workspace()?, &apply, control)?;
            hold(output, &prepared, control);
        }
        Call::Apply { restore } => done(output, apply_prepared(&*workspace()?, &restore, control)?),
        Call::Abandon { restore } => abandon(&*workspace()?, &restore).map(|()| done(output, ()))?,
        Call::Lease(request) => {
            let _lease = match request {
                LeaseRequest::Running(running) => workspace()?.leases.lease_running(running, control)?,
                LeaseRequest::Session { session, label, process } => {
                    workspace()?.leases.lease_session(&session, &label, process, control)?
                }
            };
            hold(output, (), control);
        }
        Call::Running {} => done(output, workspace()?.leases.running()?),
        Call::Status { session } => {
            let mut status = read_status(&*workspace()?, session.as_deref(), control)?;
            status.coverage.unprotected.truncate(LISTED_UNPROTECTED);
            done(output, status);
        }
        Call::Doctor { verify } => done(output, check_health(engine, directory, verify, control)?),
        Call::Gc { dry_run } => done(output, gc(&*workspace()?, dry_run, control)?),
        Call::Delete { session, dry_run } => done(output, delete_session(&*workspace()?, &session, dry_run, control)?),
        Call::Evict {} => done(output, evict(&*workspace()?, control)?),
        Call::Purge { path, dry_run } => done(output, purge(&*workspace()?, &path, dry_run, control)?),
    }
    Ok(())
}
