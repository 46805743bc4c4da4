//! The verbs that write to the workspace: `restore`, `undo` and `recover`.

use itertools::Itertools;
use serde_json::json;

use crate::cli::arguments::{Consent, Restore, Undo};
use crate::cli::exit_codes::{DONE, PARTLY_DONE};
use crate::cli::output::{Output, Refusal, both};
use crate::cli::run::{Outcome, Run};
use crate::model::change::{ChangeKind, Detail};
use crate::model::error::{Error, Result};
use crate::model::path::TreePath;
use crate::model::plan::{Goal, Plan, PlanOptions, PlanRequest};
use crate::model::restore::Report;
use crate::ops::plan::make_plan;
use crate::ops::restore::apply::apply_prepared;
use crate::ops::restore::prepare::{Apply, prepare_restore};
use crate::ops::restore::{self, Recovery, RestoreTo, restore_to};
use crate::ops::targets::MIN_PREFIX;

pub fn restore(run: &Run, Restore { at, undo_for, path, expect, force, consent }: &Restore) -> Outcome<u8> {
    let (point, session) = run.point(at.session.as_deref(), &at.turn)?;
    let undoer = undo_for.as_ref().map_or(Ok(session.clone()), |typed| run.named_session(typed, MIN_PREFIX))?;
    run.announce("restore", (at.session.as_deref(), &at.turn), &point, &session);
    let request = RestoreTo {
        paths: run.locate(path),
        expect: expect.clone(),
        made_by: Some(session),
        ..RestoreTo::new(&undoer, &point.id)
    };
    Ok(report(run.output, "restore", &restore_to(run.workspace, &request, *force, &consent.options(), run.control)?))
}

pub fn undo(run: &Run, Undo { session, preview, expect, force, consent }: &Undo) -> Outcome<u8> {
    let (&Run { workspace, output, control }, session) = (run, run.session(session.as_deref())?);
    let plan = || {
        let request = PlanRequest { detail: Detail::Bare, ..PlanRequest::new(&session, Goal::Redo) };
        make_plan(workspace, &request, PlanOptions::default(), control)
    };
    if *preview {
        show_undo(output, &plan()?);
        return Ok(DONE);
    }
    let undone = match expect {
        None => restore::undo(workspace, &session, *force, &consent.options(), control),
        Some(expected) => {
            let plan = plan()?;
            if plan.id != *expected {
                let message = "That preview is stale, so nothing was written. Run `filesnap undo --preview` again.";
                return Err(Refusal::worded(Error::PlanStale(vec![]), message.into()));
            }
            apply_previewed(run, plan, *force, consent)
        }
    };
    if let Err(Error::Conflict(paths)) | Ok(Report { replaced: paths, .. }) = &undone {
        output.emit_each("undo.conflict", paths);
    }
    Ok(report(output, "undo", &undone?))
}

fn show_undo(output: &Output, plan: &Plan) {
    let files = plan.files.iter().filter(|planned| planned.selected || planned.conflict.is_some()).collect_vec();
    let changes = files.iter().map(|planned| {
        let action = if planned.file.change == ChangeKind::Delete { "delete" } else { "write" };
        json!(both(&planned.file.path, json!({ "action": action, "conflict": planned.conflict.is_some() })))
    });
    let changes = changes.collect_vec();
    let deletes = files.iter().filter(|planned| planned.file.change == ChangeKind::Delete).count();
    output.emit_each("undo.change", &changes);
    output.emit_each("undo.left", &plan.left);
    let preview = json!({
        "fingerprint": plan.id,
        "target": plan.target,
        "writes": files.len() - deletes,
        "deletes": deletes,
        "changes": changes,
    });
    output.emit("undo.preview", &preview);
}

/// The preview has named the later changes that go, so they need no `--force`. Another project in the folder still does.
fn apply_previewed(run: &Run, plan: Plan, force: bool, consent: &Consent) -> Result<Report> {
    let apply = Apply { force: force || !plan.other_project, plan: plan.id, ..Apply::default() };
    let prepared = prepare_restore(run.workspace, &apply, &consent.options(), run.control)?;
    match prepared.report {
        Some(report) => Ok(report),
        None => apply_prepared(run.workspace, &prepared.restore.id, run.control),
    }
}

pub fn recover(&Run { workspace, output, control }: &Run, recovery: Recovery, consent: &Consent) -> Outcome<u8> {
    let Some(recovered) = restore::recover(workspace, recovery, &consent.options(), control)? else {
        output.emit("recover.done", &json!({ "recovered": false, "written": 0, "deleted": 0, "failed": 0 }));
        return Ok(DONE);
    };
    Ok(report(output, "recover", &recovered))
}

fn report(output: &Output, verb: &str, report: &Report) -> u8 {
    let Report { written, deleted, failed, kept, left, restore, .. } = report;
    output.emit_each(&format!("{verb}.deleted"), deleted);
    output.emit_each(&format!("{verb}.written"), written);
    output.emit_each(&format!("{verb}.kept"), kept);
    output.emit_each(&format!("{verb}.left"), left);
    output.emit_each(&format!("{verb}.failed"), failed);
    output.emit_each(&format!("{verb}.git"), &restore.summary.git);
    let done =
        json!({ "written": written.len(), "deleted": deleted.len(), "failed": failed.len(), "safety": restore.rescue });
    let is_back = restore.summary.with_repository && failed.iter().all(|failed| failed.path != ".git".into());
    output.emit_each(&format!("{verb}.written"), is_back.then(|| TreePath::from(".git")));
    let recovered = (verb == "recover").then(|| json!({ "recovered": true }));
    output.emit(&format!("{verb}.done"), &both(done, recovered));
    if failed.is_empty() { DONE } else { PARTLY_DONE }
}
