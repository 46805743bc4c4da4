//! Answers the host plugin's private calls.

#[cfg(feature = "faults")]
pub mod typescript;
pub mod wire;

use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::Deserialize;
use serde_json::Value;

use crate::cli::calls::wire::{Answer, Call, ContentPage, Exported, LeaseKind};
use crate::cli::output;
use crate::cli::output::Output;
use crate::cli::problems::bad_arguments;
use crate::history::find::find;
use crate::model::change::{Detail, LISTED_UNPROTECTED};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::path::{TreePath, from_wire};
use crate::model::plan::PlanRequest;
use crate::model::point::Place;
use crate::model::session::Running;
use crate::ops::blame::{blame_file, trace_file};
use crate::ops::capture::{Capture, capture_with_start, fail_turn};
use crate::ops::checkout::{all_points, check_out_point};
use crate::ops::choices::{carry_to_preview, pick, ticks_of};
use crate::ops::compare::compare_sides;
use crate::ops::declare::{begin_activity, declare, settle};
use crate::ops::engine::Engine;
use crate::ops::export::{diff_of_turn, export_patches, export_point, make_patch, quotable};
use crate::ops::leases::Lease;
use crate::ops::loose_ends::still_loose;
use crate::ops::lost_work::read_lost_work;
use crate::ops::maintenance::age::{has_newly_passed, remove_older_half};
use crate::ops::maintenance::doctor::{check_health, mending_caches};
use crate::ops::maintenance::evict::evict;
use crate::ops::maintenance::exclude::{cover_again, exclude};
use crate::ops::maintenance::purge::purge;
use crate::ops::maintenance::remove::{delete_sessions, gc};
use crate::ops::maintenance::repair::repair;
use crate::ops::maintenance::status::read_status_within;
use crate::ops::maintenance::stores::{delete_store, gc_everywhere};
use crate::ops::reading::{Needed, Pulse, Reader, read_drift, read_outline, read_pulse, read_revision, read_timeline};
use crate::ops::replan::replan;
use crate::ops::repository::{export_repository, hold_repository};
use crate::ops::root::resolved;
use crate::ops::saves::follow_saves;
use crate::ops::screening::screen;
use crate::ops::targets::{number_turns, resolve};
use crate::ops::whereabouts::read_whereabouts;
use crate::ops::workspace::Workspace;

const MAX_PAGE_BYTES: u64 = 4 << 20;
/// A lease ends with its process, and no system tells of that.
const WATCH_EVERY: Duration = Duration::from_millis(250);

/// One line of `serve`'s input.
#[derive(Deserialize)]
pub struct Envelope {
    call: String,
    request: Value,
    workspace: PathBuf,
    /// The conversation that works there, whose store is meant wherever its folder is now.
    conversation: Option<String>,
    /// The conversation that it was forked from.
    parent: Option<String>,
}

impl Envelope {
    /// These calls last until they are cancelled, so the end of `serve` must not wait for them.
    pub fn is_held(&self) -> bool {
        matches!(self.call.as_str(), "prepare" | "lease" | "watch" | "followSaves")
    }
}

pub fn call(engine: &Engine, envelope: &Envelope, output: &Output, control: &Control) -> Result<()> {
    let Envelope { call: name, request, workspace: directory, conversation, parent } = envelope;
    let engine = &engine.for_conversation(conversation.as_deref(), parent.as_deref());
    let _span = tracing::info_span!("call", name).entered();
    let reporter = output.clone();
    let control = &control.clone().on_progress(move |progress| {
        reporter.emit("call.progress", &progress);
        output::flush();
    });
    let mut lease = None;
    let value = &match Call::parse(name, request)? {
        Call::Doctor { repair: Some(true), .. } => Answer::Doctor(repair(engine, directory, control)?),
        Call::Gc { all: Some(true), dry_run, .. } => Answer::Gc(gc_everywhere(engine, is_set(dry_run), control)),
        Call::DeleteStore { store, dry_run } => {
            Answer::DeleteStore(delete_store(engine, &store, is_set(dry_run), control)?)
        }
        Call::Doctor { verify, .. } => Answer::Doctor(check_health(engine, directory, is_set(verify), control)?),
        Call::Relink { from } => engine.relink(directory, &from, control).map(Answer::Relink)?,
        Call::Whereabouts { target } => {
            Answer::Whereabouts(read_whereabouts(&*engine.workspace(directory)?, directory, target.as_deref())?)
        }
        // A refusal abandons the restore, so this one cannot be tried again.
        call @ Call::Write { .. } => answer(&*engine.workspace(directory)?, call, &mut lease, control)?,
        _ => {
            let workspace = engine.workspace(directory)?;
            mending_caches(&workspace, control, || {
                answer(&workspace, Call::parse(name, request)?, &mut lease, control)
            })?
        }
    };
    if envelope.is_held() {
        output.emit("call.held", value);
        output::flush();
        match value {
            Answer::Watch(pulse) => wait_for_change(engine, directory, pulse, control),
            // It has been answered, so a failure only ends it.
            &Answer::FollowSaves(tick) => _ = follow_saves(engine, directory, Duration::from_millis(tick), control),
            _ => control.wait_until_cancelled(),
        }
    } else {
        output.emit("call.done", value);
    }
    Ok(())
}

/// The workspace is opened for each look, since its store may have been deleted or moved meanwhile.
fn wait_for_change(engine: &Engine, directory: &Path, known: &Pulse, control: &Control) {
    let look = || read_pulse(&*engine.workspace(directory)?);
    while control.sleep(WATCH_EVERY).and_then(|()| look()).is_ok_and(|pulse| pulse == *known) {}
}

fn answer(workspace: &Workspace, call: Call, held: &mut Option<Lease>, control: &Control) -> Result<Answer> {
    Ok(match call {
        Call::Capture { session, kind, turn, step, phase, name, id, parent, closes, walk, before } => {
            let place = Place { session, kind, turn, step, phase, name };
            let capture = Capture { place, id, parent, closes: closes.unwrap_or_default(), walk: is_set(walk) };
            Answer::Capture(capture_with_start(workspace, &capture, before, control)?.point)
        }
        Call::HoldRepository { point } => hold_repository(workspace, &point, control).map(Answer::HoldRepository)?,
        Call::Fail { session, turn, message } => fail_turn(workspace, &session, &turn, &message).map(Answer::Fail)?,
        Call::Begin(activity) => Answer::Begin(begin_activity(workspace, &activity)?),
        Call::Declare(declaration) => Answer::Declare(declare(workspace, &declaration, control)?.id),
        Call::Settle { declarations } => settle(workspace, &declarations, control).map(Answer::Settle)?,
        Call::Register { sessions } => workspace.register(&sessions).map(Answer::Register)?,
        Call::Number { sessions } => number_turns(workspace, &sessions).map(Answer::Number)?,
        Call::Current { set } => {
            set.map_or(Ok(()), |session| workspace.set_current_session(&session))?;
            Answer::Current(workspace.current_session()?)
        }
        Call::Timeline { session, parent, after, turns } => {
            let reader = Reader { session: &session, parent: parent.as_deref() };
            let needed = turns.as_deref().map(Needed::Turns).or(after.as_deref().map(Needed::After));
            Answer::Timeline(read_timeline(workspace, reader, needed.unwrap_or(Needed::All), control)?)
        }
        Call::Outline { session, parent, whole_workspace } => {
            let reader = Reader { session: &session, parent: parent.as_deref() };
            Answer::Outline(read_outline(workspace, reader, is_set(whole_workspace))?)
        }
        Call::LatestTurns { limit } => Answer::LatestTurns(workspace.store.read(|db| db.latest_turns(limit))?),
        Call::LostWork { session, turns } => Answer::LostWork(read_lost_work(workspace, &session, &turns, control)?),
        Call::Revision {} => Answer::Revision(read_revision(workspace)?),
        Call::FollowSaves { tick_ms } => Answer::FollowSaves(tick_ms),
        Call::Watch {} => Answer::Watch(read_pulse(workspace)?),
        Call::Compare { session, from, to, paths } => {
            let (sides, paths) = ((from.as_deref(), to.as_deref()), paths.unwrap_or_default());
            Answer::Compare(compare_sides(workspace, &session, sides, &paths, Detail::LinesAndAuthors, control)?)
        }
        Call::Content { content, offset, length } => {
            let (start, length) = (offset.unwrap_or(0), length.unwrap_or(MAX_PAGE_BYTES).min(MAX_PAGE_BYTES));
            let hash = content.parse().map_err(|_| Error::UnknownContent { content })?;
            let (bytes, size) = workspace.content(hash, start..start.saturating_add(length))?;
            Answer::Content(ContentPage { base64: BASE64_STANDARD.encode(bytes), size })
        }
        Call::FileHistory { path, path_bytes } => {
            Answer::FileHistory(trace_file(workspace, &path_of(path, path_bytes)?, control)?)
        }
        Call::Blame { session, path, path_bytes, at, since } => {
            let points = (since.as_deref(), at.as_deref());
            Answer::Blame(blame_file(workspace, &session, &path_of(path, path_bytes)?, points, control)?)
        }
        Call::Find { text, limit } => {
            Answer::Find(find(&workspace.store, &workspace.running()?, &text, limit, control)?)
        }
        Call::Points {} => Answer::Points(all_points(workspace)?),
        Call::Checkout { point, to, after, variation, renews_packages } => {
            let (variation, renews) = (variation.unwrap_or_default(), is_set(renews_packages));
            let folder = (to.as_path(), after.as_deref());
            Answer::Checkout(check_out_point(workspace, point.as_deref(), folder, variation, renews, control)?)
        }
        Call::Export { point, to } => Answer::Export(export_point(workspace, &point, &to, control)?),
        Call::Patch { session, from, to, paths, is_list } => {
            let (sides, paths) = ((from.as_deref(), to.as_deref()), paths.unwrap_or_default());
            Answer::Patch(make_patch(workspace, &session, sides, (&paths, is_set(is_list)), control)?)
        }
        Call::TurnDiff { session, turn, first, max_bytes } => {
            Answer::TurnDiff(diff_of_turn(workspace, (&session, &turn), &first, max_bytes, control)?)
        }
        Call::Quotable { paths } => Answer::Quotable(quotable(workspace, paths, control)?),
        Call::Screen { since, lines } => Answer::Screen(screen(workspace, since.as_deref(), &lines, control)?),
        Call::ExportPatches { session, turns, others, to } => {
            let others = others.unwrap_or_default();
            Answer::ExportPatches(export_patches(workspace, &session, (&turns, &others), &to, control)?)
        }
        Call::Drift { session, parent, last_turn } => {
            Answer::Drift(read_drift(workspace, &session, parent.as_deref(), last_turn.as_deref())?)
        }
        Call::Plan(request) => {
            Answer::Plan(workspace.plan(&PlanRequest { follows_the_agent: true, ..request }, control)?)
        }
        Call::Resolve { session, log, target } => {
            Answer::Resolve(resolve(workspace, Some(&session), Some(&log), &target)?)
        }
        Call::Carry { from, to, selection, resolutions, mut unplaced } => {
            unplaced.extend(ticks_of(&workspace.stored_plan(&from)?, &selection, &resolutions));
            Answer::Carry(carry_to_preview(unplaced, &workspace.stored_plan(&to)?))
        }
        Call::Pick(flags) => Answer::Pick(pick(workspace, &flags)?),
        Call::LooseEnds { restore } => Answer::LooseEnds(still_loose(workspace, &restore)?),
        Call::StoredPlan { plan } => Answer::StoredPlan(workspace.stored_plan(&plan)?),
        Call::Replan { plan, selection, resolutions } => {
            let (selection, resolutions) = (selection.unwrap_or_default(), resolutions.unwrap_or_default());
            Answer::Replan(replan(workspace, &plan, &selection, &resolutions, control)?)
        }
        Call::Prepare(apply) => Answer::Prepare(workspace.prepare(&apply, control)?),
        Call::Write { restore } => Answer::Write(workspace.write(&restore, control)?),
        Call::Abandon { restore } => workspace.abandon(&restore).map(Answer::Abandon)?,
        Call::Lease { lease, kind, session, label, process } => {
            *held = Some(match lease {
                LeaseKind::Session => workspace.leases.lease_session(&session, &label, process, control)?,
                LeaseKind::Running => {
                    let missing = || bad_arguments("The call is malformed: missing field `kind`.".into());
                    let kind = kind.ok_or_else(missing)?;
                    let running = Running { kind, session, label, process, workspace: String::new() };
                    workspace.leases.lease_running(running, control)?
                }
            });
            Answer::Lease(())
        }
        Call::Running {} => Answer::Running(workspace.running()?),
        Call::Status { session, max_points } => {
            let mut status = read_status_within(workspace, session.as_deref(), max_points, control)?;
            status.coverage.unprotected.truncate(LISTED_UNPROTECTED);
            Answer::Status(status)
        }
        Call::Gc { older_half: Some(true), dry_run, .. } => {
            Answer::Gc(remove_older_half(workspace, is_set(dry_run), control)?)
        }
        Call::Gc { dry_run, .. } => Answer::Gc(gc(workspace, is_set(dry_run), control)?),
        Call::Delete { session, others, dry_run } => {
            let sessions = [vec![session], others.unwrap_or_default()].concat();
            Answer::Delete(delete_sessions(workspace, &sessions, is_set(dry_run), control)?)
        }
        Call::Exclude { path, path_bytes } => exclude(workspace, &path_of(path, path_bytes)?).map(Answer::Exclude)?,
        Call::Lift { path, path_bytes } => {
            cover_again(workspace, &path_of(path, path_bytes)?, control).map(Answer::Lift)?
        }
        Call::HasPassed { bytes } => Answer::HasPassed(has_newly_passed(workspace, bytes)?),
        Call::Evict {} => Answer::Evict(evict(workspace, control)?),
        Call::Purge { path, path_bytes, dry_run } => {
            Answer::Purge(purge(workspace, &path_of(path, path_bytes)?, is_set(dry_run), control)?)
        }
        Call::ExportRepository { point, to } => {
            let to = resolved(&workspace.root.join(to));
            export_repository(workspace, &point, &to, control)?;
            Answer::ExportRepository(Exported { path: to.display().to_string() })
        }
        Call::DeleteStore { .. } | Call::Doctor { .. } | Call::Relink { .. } | Call::Whereabouts { .. } => {
            unreachable!("these are answered before a workspace is opened")
        }
    })
}

fn is_set(flag: Option<bool>) -> bool {
    flag == Some(true)
}

fn path_of(text: String, exact: Option<String>) -> Result<TreePath> {
    from_wire(text, exact)
        .map(TreePath::new)
        .map_err(|error| bad_arguments(format!("`pathBytes` is not base64: {error}.")))
}
