//! One verb's workspace and output, and the session and points that its arguments name.

use std::path::PathBuf;

use itertools::Itertools;
use serde_json::json;

use crate::cli::output::{Output, Refusal};
use crate::cli::problems::bad_arguments;
use crate::model::control::Control;
use crate::model::error::Error;
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::ops::targets::{MIN_PREFIX, Positions, latest_session, resolve, sessions_matching, short_id};
use crate::ops::workspace::Workspace;

const LISTED_TARGETS: usize = 20;

pub type Outcome<T> = Result<T, Refusal>;

pub struct Run<'a> {
    pub workspace: &'a Workspace,
    pub output: &'a Output,
    pub control: &'a Control,
}

impl Run<'_> {
    pub fn locate(&self, paths: &[PathBuf]) -> Vec<TreePath> {
        paths.iter().map(|path| self.workspace.locate(path)).collect()
    }

    /// A text that abbreviates no session is a session itself, with no points so far.
    pub fn named_session(&self, typed: &str, min_length: usize) -> Outcome<String> {
        let found = sessions_matching(self.workspace, typed, min_length)?;
        if found.len() > 1 {
            let message = format!("Several sessions start with \"{typed}\": {}. Type more of one.", found.join(", "));
            return Err(bad_arguments(message).into());
        }
        Ok(found.into_iter().next().unwrap_or_else(|| typed.into()))
    }

    fn session_if_any(&self, typed: Option<&str>) -> Outcome<Option<String>> {
        match typed {
            Some(typed) => self.named_session(typed, MIN_PREFIX).map(Some),
            None => Ok(latest_session(self.workspace)?),
        }
    }

    /// With none typed, it is the workspace's latest.
    pub fn session(&self, typed: Option<&str>) -> Outcome<String> {
        self.session_if_any(typed)?.ok_or_else(|| {
            let root = self.workspace.root.display();
            let advice =
                "Run this in the workspace's top folder, or pass --cwd; `filesnap stores` lists the workspaces";
            bad_arguments(format!("{root} has no points in this data directory. {advice}.")).into()
        })
    }

    /// The point that a target means, and the session to see it from: the typed one, or else the latest if the point is in
    /// its family, or else the point's own.
    pub fn point(&self, typed_session: Option<&str>, target: &str) -> Outcome<(Point, String)> {
        let session = self.session_if_any(typed_session)?;
        let point = match resolve(self.workspace, session.as_deref(), None, target)?.points.into_iter().at_most_one() {
            Ok(Some(point)) => point,
            Ok(None) => return Err(self.unknown(session.as_deref(), target)?),
            Err(several) => {
                let ids = several.map(|point| point.id).collect_vec();
                let message = format!("\"{target}\" can mean several points: {}. Name one by its id.", listed(&ids));
                return Err(Refusal::worded(Error::UnknownPoint { point: target.into() }, message).with_valid(ids));
            }
        };
        let maker = point.place.session.clone();
        let session = match session {
            Some(session) if typed_session.is_some() => session,
            Some(latest) if self.workspace.store.read(|db| db.family(&latest, None))?.has(&maker) => latest,
            _ => maker,
        };
        Ok((point, session))
    }

    fn unknown(&self, session: Option<&str>, target: &str) -> Outcome<Refusal> {
        let error = Error::UnknownPoint { point: target.into() };
        let Some(session) = session else { return Ok(error.into()) };
        let Positions { turns, points, targets } = Positions::of(self.workspace, session)?;
        // Only the turn that was asked for has its steps listed.
        let asked = target.split_once('.').map(|(turn, _)| turn);
        let is_worth_listing = |position: &String| position.split_once('.').is_none_or(|(turn, _)| Some(turn) == asked);
        let positions = targets.into_iter().map(|(position, _)| position).filter(is_worth_listing);
        let valid = positions.chain(points.into_iter().filter_map(|point| point.place.name)).collect_vec();
        let session = short_id(session);
        let advice = if turns.is_empty() {
            format!("Session {session} has no turn numbers. `filesnap log` lists its points.")
        } else {
            format!("Session {session} has: {}. `filesnap log --all` lists every point.", listed(&valid))
        };
        Ok(Refusal::worded(error, format!("This workspace has no point \"{target}\". {advice}")).with_valid(valid))
    }

    /// Says what was worked out, unless it is just what was typed.
    pub fn announce(&self, verb: &str, typed: (Option<&str>, &str), point: &Point, session: &str) {
        if typed != (Some(session), &point.id) {
            let line = json!({ "target": typed.1, "point": point.id, "at": point.at, "session": session });
            self.output.emit(&format!("{verb}.target"), &line);
        }
    }
}

/// The latest are the likeliest to be meant.
fn listed(choices: &[String]) -> String {
    match choices.len().saturating_sub(LISTED_TARGETS) {
        _ if choices.is_empty() => "none".into(),
        0 => choices.join(", "),
        more => format!("{} and {more} more", choices[more..].join(", ")),
    }
}
