//! The verbs that write to the workspace: `restore`, `undo` and `recover`.

use itertools::Itertools;
use serde_json::json;

use crate::cli::arguments::{Consent, Restore, Undo};
use crate::cli::exit_codes::{DONE, PARTLY_DONE};
use crate::cli::output::{Output, Refusal, both};
use crate::cli::run::{Outcome, Run};
use crate::model::change::{ChangeKind, Detail};
use crate::model::error::Error;
use crate::model::path::TreePath;
use crate::model::plan::{Apply, Plan, PlanRequest};
use crate::model::restore::{PlanKind, Report};
use crate::ops::restore::{Recovery, RestoreTo};
use crate::ops::targets::MIN_PREFIX;

pub fn restore(run: &Run, Restore { at, undo_for, path, expect, force, consent }: &Restore) -> Outcome<u8> {
    let (point, session) = run.point(at.session.as_deref(), &at.turn)?;
    let undo_for = undo_for.as_ref().map(|typed| run.named_session(typed, MIN_PREFIX)).transpose()?;
    run.announce("restore", (at.session.as_deref(), &at.turn), &point, &session);
    let request =
        PlanRequest { paths: run.locate(path), ..PlanRequest::new(&session, PlanKind::Rewind, Some(&point.id)) };
    let apply = Apply { plan: expect.clone().unwrap_or_default(), ..consent.apply(*force) };
    Ok(report(run.output, "restore", &run.workspace.restore(&RestoreTo { request, apply, undo_for }, run.control)?))
}

pub fn undo(run: &Run, Undo { session, preview, expect, force, consent }: &Undo) -> Outcome<u8> {
    let (&Run { workspace, output, control }, session) = (run, run.session(session.as_deref())?);
    let plan = || {
        let request = PlanRequest { detail: Detail::Bare, ..PlanRequest::new(&session, PlanKind::Redo, None) };
        workspace.plan(&request, control)
    };
    if *preview {
        show_undo(output, &plan()?);
        return Ok(DONE);
    }
    let undone = match expect {
        None => workspace.undo(&session, consent.apply(*force), control),
        Some(expected) => {
            let plan = plan()?;
            if plan.id != *expected {
                let message = "That preview is stale, so nothing was written. Run `filesnap undo --preview` again.";
                return Err(Refusal::worded(Error::ConversationChanged, message.into()));
            }
            // The preview has named the later changes that go, so they need no `--force`. Another project still does.
            workspace.apply(&Apply { plan: plan.id, ..consent.apply(*force || !plan.other_project) }, control)
        }
    };
    if let Err(Error::ChangedSinceRestore { paths }) | Ok(Report { replaced: paths, .. }) = &undone {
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

pub fn recover(&Run { workspace, output, control }: &Run, recovery: Recovery, consent: &Consent) -> Outcome<u8> {
    let Some(recovered) = workspace.recover(recovery, consent.apply(false), control)? else {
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
    output.emit_each(&format!("{verb}.loose-end"), &restore.summary.loose_ends);
    let done =
        json!({ "written": written.len(), "deleted": deleted.len(), "failed": failed.len(), "safety": restore.rescue });
    let is_back = restore.summary.with_repository && failed.iter().all(|failed| failed.path != ".git".into());
    output.emit_each(&format!("{verb}.written"), is_back.then(|| TreePath::from(".git")));
    let recovered = (verb == "recover").then(|| json!({ "recovered": true }));
    output.emit(&format!("{verb}.done"), &both(done, recovered));
    if failed.is_empty() { DONE } else { PARTLY_DONE }
}
