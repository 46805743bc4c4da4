//! Saves all that is whole into a sound store, and says what was lost. If this is interrupted, run it again.

use std::path::Path;

use itertools::Itertools;

use crate::disk::scan::Scan;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::model::problem::Problem;
use crate::model::state::Reason;
use crate::model::tree::Node;
use crate::ops::engine::Engine;
use crate::ops::maintenance::audit::Audit;
use crate::ops::maintenance::doctor::{Health, Level, check_health};
use crate::ops::maintenance::reach::{Roots, read_roots};
use crate::ops::maintenance::remove::{find_garbage, sweep};
use crate::ops::maintenance::rewrite::{Fate, Rewrite};
use crate::ops::repository::copy_repository;
use crate::store::Store;
use crate::store::damage::{self, Extent};
use crate::store::sink::Sink;

/// What the user will notice when these tables have lost rows.
const RECORDS: [(&[&str], Problem); 4] = [
    (&["purged"], Problem::PurgesLost),
    (&["restores", "journals"], Problem::RestoresLost),
    (&["edits", "activities", "moves"], Problem::AuthorsLost),
    (&["sessions", "holds"], Problem::ForksLost),
];

/// Repairs a damaged store. A sound store is left as it is.
#[tracing::instrument(skip_all)]
pub fn repair(engine: &Engine, directory: &Path, control: &Control) -> Result<Health> {
    let health = check_health(engine, directory, true, control)?;
    if !health.damaged {
        return Ok(health);
    }
    let (workspace, uncancelled) = (engine.workspace(directory)?, Control::default());
    let (store, mut locked) = (&workspace.store, workspace.lock_for_upkeep(control)?);
    let (mut losses, kept) = store.rebuild(control)?;
    damage::forget(&store.directory);
    damage::remember(&store.directory, Extent::Content, &Problem::RepairUnfinished);
    // The store has changed, so it is too late to cancel.
    locked.control = &uncancelled;

    let (mut audit, mut roots) = Audit::of(&locked)?;
    if !audit.affected.is_empty() {
        audit.mark()?;
        // A scan stores again what the workspace still has. If the scan fails, there is nothing to mend from.
        if let Ok(snapshot) = locked.scan(&Scan { walk: true, ..Scan::default() }) {
            let _ = copy_repository(&workspace, &snapshot.exclusions, &uncancelled);
            (audit, roots) = Audit::of(&locked)?;
        }
    }
    audit.mark()?;
    cut_losses(store, &audit, &roots)?;
    sweep(&locked, find_garbage(&locked, &read_roots(store)?, &uncancelled)?)?;
    store.write("repair.finish", |db| db.unmark_damaged())?;
    damage::forget(&store.directory);

    let (mut health, points) = (Health::default(), store.read(|db| db.count_points())?);
    health.add(Level::Ok, Problem::Repaired { points, path: kept.as_path().into() }, vec![]);
    let rootless = audit.affected.remove(&TreePath::default()).into_iter().flatten();
    losses.points.extend(rootless.map(|point| point.place.turn.unwrap_or(point.id)));
    if !losses.points.is_empty() {
        health.add(Level::Warning, Problem::PointsLost, losses.points.into_iter().unique().collect());
    }
    let lost = |path: &TreePath| Problem::CopyLost { path: path.into() };
    health.add_paths(Level::Warning, audit.affected, lost, |total| Problem::MoreLost { total });
    for (tables, consequence) in RECORDS {
        if tables.iter().any(|&table| losses.tables.contains(table)) {
            health.add(Level::Warning, consequence, vec![]);
        }
    }
    Ok(health)
}

/// Rewrites points and records so that nothing names an object that is damaged or missing.
fn cut_losses(store: &Store, audit: &Audit, roots: &Roots) -> Result<()> {
    let sink = Sink::new(store);
    let mut rewrite = Rewrite::new(store, &sink, |_, node: &Node| match *node {
        Node::File { content: object, .. } | Node::Directory { tree: object, .. } if !audit.has(object) => {
            // The stamp keeps two lost versions apart, so that a turn between them does not pass for one without changes.
            Fate::Replace(Node::Unknown { reason: Reason::Unreadable, stamp: object.prefix() })
        }
        _ => Fate::LookInside,
    });
    let affected = audit.affected.values().flatten().unique_by(|point| point.seq);
    let (partial, lost): (Vec<_>, Vec<_>) = affected.partition(|point| audit.has(point.tree));
    let trees: Vec<_> = partial.iter().map(|point| rewrite.root(point.tree)).try_collect()?;
    store.write("repair.cut", |db| {
        sink.finish(db)?;
        for (point, tree) in partial.iter().zip(trees) {
            db.replace_tree(point.seq, tree)?;
            if point.patterns.is_some_and(|patterns| !audit.has(patterns)) {
                db.forget_patterns(point.seq)?;
            }
        }
        audit.lost_repositories.iter().try_for_each(|&seq| db.forget_repository(seq))?;
        for edit in &roots.edits {
            if !edit.before.iter().chain(&edit.after).all(|state| audit.is_whole(state)) {
                db.remove_edit(edit.id)?;
            }
        }
        for restore in &roots.restores {
            let mut journal = db.journal(&restore.id)?;
            journal.writes.retain(|write| audit.is_whole(&write.before) && audit.is_whole(&write.after));
            db.save_journal(&restore.id, &journal)?;
        }
        db.retire_points(&lost.iter().map(|point| point.id.as_str()).collect_vec())?;
        for place in lost.iter().map(|point| &point.place) {
            place.turn.iter().try_for_each(|turn| db.lose_turn(&place.session, turn))?;
        }
        db.renew_edition()
    })
}
