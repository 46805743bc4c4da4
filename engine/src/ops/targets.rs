//! From what a user typed to a session and a point, for the command line and the plugin alike.

use std::collections::{HashMap, HashSet};
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;
use unicode_normalization::UnicodeNormalization;

use crate::model::error::Result;
use crate::model::point::{Point, PointKind, StepPhase};
use crate::model::restore::{PlanKind, Restore};
use crate::model::session::{Family, NumberedSession, NumberedTurn};
use crate::ops::workspace::Workspace;
use crate::store::db::Db;

pub const MIN_PREFIX: usize = 4;
const SHORT_ID: usize = 8;
const UUID_LENGTH: usize = 36;
const MIN_RANDOM_DIGITS: usize = 16;

/// Writes nothing if the store knows them all, so that it then waits for no capture.
pub fn number_turns(workspace: &Workspace, sessions: &[NumberedSession]) -> Result<()> {
    for NumberedSession { session, turns } in sessions {
        let known: HashSet<_> = workspace.store.read(|db| db.numbered_turns(session))?.into_iter().collect();
        let new = turns.iter().filter(|turn| !known.contains(turn)).collect_vec();
        if !new.is_empty() {
            workspace
                .store
                .stage("sessions.number", |db| new.iter().try_for_each(|turn| db.set_turn_number(session, turn)))?;
        }
    }
    Ok(())
}

/// Of an id that a program made up: all of it, or the UUID at its end.
fn random_part(id: &str) -> Option<&str> {
    let end = id.len().checked_sub(UUID_LENGTH).and_then(|start| id.get(start..));
    let is_hex = id.len() >= MIN_RANDOM_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    end.filter(|end| uuid::Uuid::try_parse(end).is_ok()).or(is_hex.then_some(id))
}

/// An id that somebody chose has no abbreviation, or a `turn-1` that was never captured would mean `turn-10`.
fn abbreviates(text: &str, id: &str, min_length: usize) -> bool {
    random_part(id).is_some_and(|random| {
        let text = text.strip_prefix(&id[..id.len() - random.len()]).unwrap_or(text);
        text.len() >= min_length && random.starts_with(text)
    })
}

pub fn short_id(id: &str) -> &str {
    random_part(id).map_or(id, |random| &random[..SHORT_ID])
}

/// The session with this very id, or else all that it abbreviates.
pub fn sessions_matching(workspace: &Workspace, text: &str, min_length: usize) -> Result<Vec<String>> {
    let known = workspace.store.read(|db| db.parents())?;
    if known.contains_key(text) {
        return Ok(vec![text.into()]);
    }
    Ok(known.into_keys().filter(|id| abbreviates(text, id, min_length)).sorted().collect())
}

/// The one in which something last happened. After a rewind that is the fork, and after its redo the source.
pub fn latest_session(workspace: &Workspace) -> Result<Option<String>> {
    workspace.store.read(|db| {
        let Some(latest) = db.latest_point()? else { return Ok(None) };
        let mut candidates = Vec::new();
        let is_last = |restore: &Restore| restore.rescue.as_ref().map_or(restore.at > latest.at, |id| *id == latest.id);
        if let Some(restore) = db.latest_restore()?.filter(is_last) {
            let taken_back = db.find_restore(restore.about.as_deref().filter(|_| restore.kind == PlanKind::Redo))?;
            candidates.extend(taken_back.and_then(|rewind| rewind.source));
            candidates.push(restore.session);
        }
        candidates.push(latest.place.session.clone());
        // A deleted session's points may live on in a fork.
        if let Some(turn) = &latest.place.turn {
            candidates.extend(db.holders()?.remove(turn).unwrap_or_default());
        }
        let cleared = db.cleared()?;
        let is_alive = |session: &String| cleared.get(session).is_none_or(|&up_to| up_to < latest.seq);
        Ok(candidates.into_iter().find(is_alive).or(Some(latest.place.session)))
    })
}

/// A session's points, with the positions that some of them stand at.
pub struct Positions {
    pub turns: Vec<NumberedTurn>,
    /// Those that it made or inherited, oldest first.
    pub points: Vec<Point>,
    /// `7`, `7.3`, `7.3+` or `7.end` with the point's id, in order.
    pub targets: Vec<(String, String)>,
}

impl Positions {
    pub fn of(workspace: &Workspace, session: &str) -> Result<Self> {
        Self::among(workspace, session, None)
    }

    fn among(workspace: &Workspace, session: &str, log: Option<&TurnLog>) -> Result<Self> {
        let (turns, points) = workspace.store.read(|db| {
            let turns = match log {
                Some(log) => log.turns.clone(),
                None => db.numbered_turns(session)?,
            };
            let mut points = db.points_held_by(session)?;
            // A fork that dsh made by itself is registered as a holder only once something is to be deleted.
            let held: HashSet<_> = points.iter().map(|point| point.id.clone()).collect();
            for turn in turns.iter().filter(|turn| !held.contains(&turn.key)) {
                points.extend(db.points_of_turn(&turn.key)?);
            }
            points.sort_by_key(|point| point.seq);
            points.dedup_by_key(|point| point.seq);
            for turn in turns.iter().filter(|turn| turn.cut_at.is_some()) {
                let last = db.points_before_cut(&turn.key, turn.cut_at)?.pop().map(|point| point.seq);
                points.retain(|point| point.place.turn.as_ref() != Some(&turn.key) || Some(point.seq) <= last);
            }
            Ok((turns, points))
        })?;
        let is_running = match log {
            Some(log) => log.is_running,
            None => {
                !turns.is_empty()
                    && workspace.running()?.iter().any(|work| work.kind == "agent" && work.session == session)
            }
        };
        let in_turns = points.iter().filter(|point| !matches!(point.place.kind, PointKind::Named | PointKind::Rescue));
        let by_turn = in_turns.into_group_map_by(|point| point.place.turn.as_deref());
        let mut targets = Vec::new();
        for turn in &turns {
            let points = by_turn.get(&Some(turn.key.as_str())).map_or(&[][..], Vec::as_slice);
            let has_ended = !(is_running && Some(turn) == turns.last());
            targets.extend(targets_in(turn, points, has_ended));
        }
        Ok(Self { turns, points, targets })
    }

    /// Each point's position. Of several it is the plainest: `7` rather than `7.end`, and that rather than `7.3+`.
    pub fn labels(&self) -> HashMap<&str, &str> {
        let plainest_last = self.targets.iter().sorted_by_key(|(target, _)| !target.contains('.'));
        plainest_last.map(|(target, id)| (id.as_str(), target.as_str())).collect()
    }

    pub fn number_of(&self, key: &str) -> Option<u32> {
        self.turns.iter().find(|turn| turn.key == key).map(|turn| turn.number)
    }
}

fn targets_in(
    NumberedTurn { number, key, .. }: &NumberedTurn,
    points: &[&Point],
    has_ended: bool,
) -> Vec<(String, String)> {
    let start = points.iter().find(|point| point.id == *key);
    let ends = points.iter().filter(|point| point.place.kind == PointKind::End).collect_vec();
    let steps = points.iter().filter(|point| point.place.phase.is_some()).filter_map(|point| point.place.step);
    let steps = steps.sorted().dedup().collect_vec();

    let mut targets = vec![(number.to_string(), start)];
    for &step in &steps {
        let at = |phase| points.iter().find(|point| point.place.step == Some(step) && point.place.phase == Some(phase));
        // A step that was stopped, or that ended the turn, has no next step whose capture would close it.
        let closing = ends.first().copied().filter(|_| Some(&step) == steps.last());
        targets.push((format!("{number}.{step}"), at(StepPhase::Before)));
        targets.push((format!("{number}.{step}+"), at(StepPhase::After).or(closing)));
    }
    let end = if start.is_some() { points.last() } else { ends.last().copied() };
    targets.push((format!("{number}.end"), end.filter(|_| has_ended)));
    targets.into_iter().filter_map(|(target, point)| Some((target, point?.id.clone()))).collect()
}

#[derive(Clone, Copy, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum PositionSide {
    Before,
    After,
    End,
}

/// `7`, `7.3`, `7.3+` or `7.end`. The start of a turn has no side.
#[skip_serializing_none]
#[derive(Clone, Copy, Serialize, TS)]
#[ts(optional_fields)]
pub struct Position {
    turn: u32,
    step: Option<u32>,
    side: Option<PositionSide>,
}

impl Position {
    /// `Turn #07.END` is `7.end`, and `第 7 轮` is `7`. Chinese keyboards give full-width digits and their own full stop.
    fn parse(text: &str) -> Option<Self> {
        let text = text.nfkc().collect::<String>().to_lowercase().replace('。', ".");
        let text = text.trim();
        let text = text.strip_prefix('第').and_then(|rest| rest.strip_suffix('轮')).unwrap_or(text);
        let text = text.strip_prefix("turn").unwrap_or(text).trim();
        let text = text.strip_prefix('#').unwrap_or(text);
        let number = |digits: &str| digits.parse::<u32>().ok().filter(|_| !digits.starts_with('+'));
        let Some((turn, rest)) = text.split_once('.') else {
            return Some(Self { turn: number(text)?, step: None, side: None });
        };
        let (step, side) = match rest.strip_suffix('+') {
            _ if rest == "end" => (None, PositionSide::End),
            Some(step) => (Some(number(step)?), PositionSide::After),
            None => (Some(number(rest)?), PositionSide::Before),
        };
        Some(Self { turn: number(turn)?, step, side: Some(side) })
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (turn, step) = (self.turn, self.step.unwrap_or_default());
        match self.side {
            None => write!(f, "{turn}"),
            Some(PositionSide::Before) => write!(f, "{turn}.{step}"),
            Some(PositionSide::After) => write!(f, "{turn}.{step}+"),
            Some(PositionSide::End) => write!(f, "{turn}.end"),
        }
    }
}

/// What dsh knows of a conversation, which may be newer than what the store has been told.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TurnLog {
    parent: Option<String>,
    turns: Vec<NumberedTurn>,
    /// Whether the last turn has yet to end.
    is_running: bool,
}

#[skip_serializing_none]
#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Meaning {
    /// Every point that it can mean.
    pub points: Vec<Point>,
    /// The position that it reads as, whether or not the session has it.
    pub position: Option<Position>,
    /// Set if it is taken for a position in one of the session's turns: the other positions in that turn.
    pub in_turn: Option<Vec<String>>,
}

/// A target is tried as a full id, a position in the session, a name in the session's family, a name elsewhere, and then
/// the start of an id.
pub fn resolve(workspace: &Workspace, session: Option<&str>, log: Option<&TurnLog>, text: &str) -> Result<Meaning> {
    let parent = log.and_then(|log| log.parent.as_deref());
    let (family, is_id, with_id) = workspace.store.read(|db| {
        let family = session.map(|session| db.family(session, parent)).transpose()?;
        Ok((family, db.is_used(text)?, db.find_point(Some(text))?))
    })?;
    let position = Position::parse(text);
    // Scripts choose ids such as `5`. The command line must find those, and they must hide no turn in a chat.
    let is_foreign = log.is_some() && with_id.as_ref().is_some_and(|point| !is_related(family.as_ref(), point));
    if (!is_id || is_foreign)
        && let (Some(session), Some(wanted)) = (session, position)
    {
        let Positions { turns, targets, .. } = Positions::among(workspace, session, log)?;
        if turns.iter().any(|turn| turn.number == wanted.turn) {
            let (name, prefix) = (wanted.to_string(), format!("{}.", wanted.turn));
            let points = targets.iter().filter(|(target, _)| *target == name).map(|(_, id)| workspace.point(id));
            let points = points.collect::<Result<_>>()?;
            let in_turn = targets.into_iter().map(|(target, _)| target).filter(|target| target.starts_with(&prefix));
            return Ok(Meaning { points, position, in_turn: Some(in_turn.collect()) });
        }
    }
    let points = match with_id {
        Some(point) => vec![point],
        // The id of a removed point must not come to mean another.
        None if is_id => vec![],
        None => workspace.store.read(|db| by_name_or_prefix(db, family.as_ref(), text))?,
    };
    Ok(Meaning { points, position, in_turn: None })
}

fn is_related(family: Option<&Family>, point: &Point) -> bool {
    family.is_some_and(|family| family.has(&point.place.session))
}

fn by_name_or_prefix(db: Db, family: Option<&Family>, text: &str) -> Result<Vec<Point>> {
    let named = db.points_named(text)?;
    if let Some(own) = named.iter().rfind(|point| is_related(family, point)) {
        return Ok(vec![own.clone()]);
    }
    if !named.is_empty() {
        return Ok(named);
    }
    Ok(db.points_from(0)?.into_iter().filter(|point| abbreviates(text, &point.id, MIN_PREFIX)).collect())
}
