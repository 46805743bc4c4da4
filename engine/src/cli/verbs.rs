//! Sends each verb to the function that does it.

use std::path::Path;

use serde_json::json;

use crate::cli::arguments::{Arguments, Turn, Verb};
use crate::cli::exit_codes::DONE;
use crate::cli::output::{Output, Refusal};
use crate::cli::problems::bad_arguments;
use crate::cli::run::{Outcome, Run};
use crate::cli::upkeep::{checked, purge_or_lift, removed, store_name, stores};
use crate::cli::{exporting, reading, recording, restoring, upkeep};
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::problem::Problem;
use crate::ops::engine::Engine;
use crate::ops::maintenance::doctor::{check_health, mending_caches};
use crate::ops::maintenance::repair::repair;
use crate::ops::maintenance::stores::{delete_store, gc_everywhere};
use crate::ops::restore::Recovery;
use crate::ops::root::resolved;
use crate::ops::workspace::Workspace;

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
            delete_store(engine, &store_name(engine, store), removal.dry_run, control)
                .map(|gone| removed(output, "delete", removal, &gone))
        }
        Verb::Relink { from } => engine.relink(&arguments.cwd, from, control).map(|relinked| {
            output.emit_each("relink.excluded", &relinked.excluded);
            output.emit("relink.done", &json!({ "from": resolved(from).display().to_string() }));
            DONE
        }),
        verb => engine.workspace(&arguments.cwd).and_then(|workspace| {
            check_is_where_named(&workspace, verb, &arguments.cwd)?;
            if let Verb::Capture(Turn { session, turn }) = verb {
                let roots = [workspace.root.display().to_string()];
                output.emit("capture.started", &json!({ "session": session, "turn": turn, "roots": roots }));
            }
            let run = Run { workspace: &workspace, output, control };
            mending_caches(&workspace, control, || match in_workspace(&run, verb) {
                // Mending may get past it.
                Err(Refusal { error: error @ Error::StoreDamaged { .. }, .. }) => Err(error),
                outcome => Ok(outcome.unwrap_or_else(|refusal| output.refuse(refusal))),
            })
        }),
    };
    outcome.unwrap_or_else(|error| output.refuse(error))
}

/// The old path of a moved folder still leads to its history. But the folder may have been set aside as a backup, and a
/// command shows no preview, so it writes only where it was told to.
fn check_is_where_named(workspace: &Workspace, verb: &Verb, directory: &Path) -> Result<()> {
    if !matches!(verb, Verb::Restore(_) | Verb::Undo(_) | Verb::Recover { .. }) || resolved(directory) == workspace.root
    {
        return Ok(());
    }
    let cause = format!(
        "it has moved to {0}; restore there, or make this folder again and run `relink --from {0}` in it",
        workspace.root.display()
    );
    Err(Error::BadWorkspace { path: directory.into(), cause: Problem::verbatim(cause).into() })
}

fn in_workspace(run: &Run, verb: &Verb) -> Outcome<u8> {
    match verb {
        Verb::Capture(at) => recording::capture(run, at),
        Verb::Declare { at, path } => recording::declare(run, at, path),
        Verb::Log { session, all, limit } => reading::log(run, session.as_deref(), *all, *limit),
        Verb::Diff(diff) => reading::diff(run, diff),
        Verb::Show { at, path } => reading::show(run, at, path),
        Verb::Blame { session, turn, path } => reading::blame(run, session.as_deref(), turn.as_deref(), path),
        Verb::Export(export) => exporting::export(run, export),
        Verb::Repository { at, to } => exporting::repository(run, at, to),
        Verb::Restore(restore) => restoring::restore(run, restore),
        Verb::Undo(undo) => restoring::undo(run, undo),
        Verb::Recover { finish, consent, .. } => {
            restoring::recover(run, if *finish { Recovery::Finish } else { Recovery::RollBack }, consent)
        }
        Verb::Status { session } => upkeep::status(run, session.as_deref()),
        Verb::Delete { session, older_than, removal, .. } => upkeep::delete(run, session, *older_than, removal),
        Verb::Gc { removal, .. } => upkeep::collect(run, removal),
        Verb::Purge { path, lift, removal } => purge_or_lift(run, path, (!lift).then_some(removal)),
        Verb::Serve | Verb::Stores | Verb::Relink { .. } | Verb::Completions { .. } | Verb::Doctor { .. } => {
            Err(bad_arguments("`serve` and `completions` cannot be requests. Run them as commands.".into()).into())
        }
    }
}
