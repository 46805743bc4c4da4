//! Checks the store, and traces damage to the points and paths that it affects.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use ts_rs::TS;

use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::model::problem::Problem;
use crate::ops::engine::Engine;
use crate::ops::maintenance::audit::Audit;
use crate::ops::workspace::Workspace;
use crate::store::damage::{self, Extent};
use crate::store::migrations::FORMAT;

/// Damage to a whole page or disk is better told by a count.
const NAMED_PATHS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// Something needs attention, and nothing is lost.
    Warning,
    /// Something stored cannot be read.
    Damage,
}

#[derive(Debug, Serialize, TS)]
pub struct Finding {
    pub level: Level,
    /// A stable name for programs to match on.
    pub code: &'static str,
    /// What it is, and the next step.
    pub message: String,
    pub problem: Problem,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(optional, as = "Option<_>")]
    pub points: Vec<String>,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct Health {
    pub damaged: bool,
    pub findings: Vec<Finding>,
}

impl Health {
    pub(crate) fn add(&mut self, level: Level, problem: Problem, points: Vec<String>) {
        self.damaged |= level == Level::Damage;
        self.findings.push(Finding { level, code: problem.code(), message: problem.to_string(), problem, points });
    }

    /// One finding for each of the first paths, and one that counts the rest.
    pub(crate) fn add_paths(
        &mut self,
        level: Level,
        affected: BTreeMap<TreePath, Vec<Point>>,
        of_path: impl Fn(&TreePath) -> Problem,
        of_rest: impl Fn(usize) -> Problem,
    ) {
        let unnamed = affected.len().saturating_sub(NAMED_PATHS);
        for (path, points) in affected.into_iter().take(NAMED_PATHS) {
            self.add(level, of_path(&path), points.into_iter().map(|point| point.id).collect());
        }
        if unnamed > 0 {
            self.add(level, of_rest(unnamed), vec![]);
        }
    }
}

/// Checks a store. One that cannot even be opened gives a finding, and not an error. `verify` reads every object, as
/// does any check after damage has been met.
#[tracing::instrument(skip_all)]
pub fn check_health(engine: &Engine, directory: &Path, verify: bool, control: &Control) -> Result<Health> {
    let (workspace, mut health) = (engine.workspace(directory)?, Health::default());
    match mending_caches(&workspace, control, || {
        health = Health::default();
        examine(&workspace, &mut health, verify, control)
    }) {
        Err(Error::StoreDamaged { cause }) => health.add(Level::Damage, Problem::DatabaseDamaged { cause }, vec![]),
        examined => examined?,
    }
    Ok(health)
}

/// Does `work`. If that fails over damage that is only in a cache or an index, rebuilds those and does it again.
pub fn mending_caches<T>(workspace: &Workspace, control: &Control, mut work: impl FnMut() -> Result<T>) -> Result<T> {
    let (store, directory) = (&workspace.store, &workspace.store.directory);
    let extent = || damage::remembered(directory).map(|damage| damage.extent);
    // Another process may rebuild while this one waits for the lock.
    let mend = || {
        workspace.lock_for_upkeep(control).and_then(|_locked| match extent() {
            Some(Extent::Pages) => store.rebuild_caches(control),
            other => Ok(other.is_none()),
        })
    };
    let result = work();
    if let Err(Error::StoreDamaged { cause }) = &result {
        if extent() == Some(Extent::Pages) && mend().unwrap_or(false) {
            let again = work();
            if let (Err(Error::StoreDamaged { cause }), Some(Extent::Pages)) = (&again, extent()) {
                // Note that a rebuild is not enough, or every request would copy the store anew.
                damage::remember(directory, Extent::Records, cause);
            }
            return again;
        }
        damage::remember(directory, Extent::Content, cause);
    }
    result
}

fn examine(workspace: &Workspace, health: &mut Health, verify: bool, control: &Control) -> Result<()> {
    let (store, minimum) = (&workspace.store, workspace.settings.min_free_bytes);
    let (path, points) = (store.directory.as_path().into(), store.read(|db| db.count_points())?);
    health.add(Level::Ok, Problem::StoreOpened { path, format: FORMAT, points }, vec![]);
    let free = fs4::available_space(&store.directory).at(&store.directory)?;
    let low_disk = (free < minimum).then_some(Error::LowDisk { free, minimum });
    let bad_rules = workspace.exclusions().err();
    let unfinished =
        workspace.unfinished()?.map(|restore| Error::EarlierRestoreUnfinished { restore: serde_json::json!(restore) });
    for problem in [low_disk, bad_rules, unfinished].into_iter().flatten() {
        health.add(Level::Warning, problem, vec![]);
    }
    let missed = store.read(|db| db.missed_directories())?;
    if !missed.is_empty() {
        let folders = missed.iter().take(5).map(Into::into).collect();
        health.add(Level::Warning, Problem::WatcherMissed { folders, total: missed.len() }, vec![]);
    }
    let was_met = damage::remembered(&store.directory).is_some() || store.read(|db| db.has_known_damage())?;
    if verify || was_met { verify_all(workspace, health, control) } else { Ok(()) }
}

fn verify_all(workspace: &Workspace, health: &mut Health, control: &Control) -> Result<()> {
    let (store, locked) = (&workspace.store, workspace.lock_for_upkeep(control)?);
    store.check_pages()?;
    let (audit, roots) = Audit::of(&locked)?;
    audit.mark()?;
    damage::forget(&store.directory);
    if audit.affected.is_empty() {
        health.add(Level::Ok, Problem::AllWhole { points: roots.points.len() }, vec![]);
    } else {
        damage::remember(&store.directory, Extent::Content, &Problem::CopiesUnreadable);
    }
    let damaged = |path: &TreePath| {
        if path.is_root() { Problem::ListingDamaged } else { Problem::CopyDamaged { path: path.into() } }
    };
    health.add_paths(Level::Damage, audit.affected, damaged, |total| Problem::MoreDamaged { total });
    Ok(())
}
