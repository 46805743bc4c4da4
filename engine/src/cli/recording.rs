//! The verbs that add to the store: `capture` and `declare`. They take a session and an id just as they are typed.

use std::path::PathBuf;

use serde_json::json;

use crate::cli::arguments::Turn;
use crate::cli::exit_codes::DONE;
use crate::cli::explanations::explain;
use crate::cli::output::both;
use crate::cli::run::{Outcome, Run};
use crate::model::left::Left;
use crate::model::state::{Reason, Unprotected};
use crate::ops::capture::Capture;
use crate::ops::declare::{self, Declaration};
use crate::ops::maintenance::evict::evict;

pub fn capture(&Run { workspace, output, control }: &Run, Turn { session, turn }: &Turn) -> Outcome<u8> {
    let captured = workspace.capture(&Capture::turn(session, turn), control)?;
    output.emit_each("capture.dropped", &captured.dropped);
    // The point stands whether or not room could be made, and the next capture tries again.
    let evicted = evict(workspace, control).map_or(0, |removal| removal.points);
    let done = json!({
        "point": captured.point.id,
        "manifest": captured.point.tree,
        "reused": captured.reused,
        "hashed": captured.hashed,
        "dropped": captured.dropped.len(),
        "reduced": captured.point.reduced,
        "evicted": evicted,
    });
    output.emit("capture.done", &done);
    Ok(DONE)
}

pub fn declare(
    &Run { workspace, output, control }: &Run,
    Turn { session, turn }: &Turn,
    paths: &[PathBuf],
) -> Outcome<u8> {
    let (mut recorded, mut ignored, mut failed) = (0, 0, 0);
    for path in paths {
        let declaration = Declaration {
            session: session.clone(),
            turn: Some(turn.clone()),
            label: "declare".into(),
            path: path.clone(),
        };
        let declared = declare::declare(workspace, &declaration, control)?;
        let path = declared.path;
        match declared.before {
            Ok(before) => {
                recorded += 1;
                output.emit("declare.recorded", &both(path, json!({ "existed": !before.is_absent() })));
            }
            Err(reason) => {
                output.emit("declare.dropped", &Unprotected { path: path.clone(), reason });
                // Scripts for `filesnap-cli` know the same fact by these two names.
                if matches!(reason, Reason::Excluded | Reason::Purged) {
                    ignored += 1;
                    output.emit("declare.ignored", &path);
                } else {
                    failed += 1;
                    let error = explain(&Left::new(path.clone(), reason));
                    output.emit("declare.failed", &both(path, json!({ "error": error })));
                }
            }
        }
    }
    output.emit("declare.done", &json!({ "recorded": recorded, "ignored": ignored, "failed": failed }));
    Ok(DONE)
}
