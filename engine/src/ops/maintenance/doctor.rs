//! Checks the store, and traces damage to the points and paths that it affects.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::ops::engine::Engine;
use crate::ops::maintenance::audit::Audit;
use crate::ops::workspace::Workspace;
use crate::store::damage::{self, Extent};
use crate::store::migrations::FORMAT;

/// Damage to a whole page or disk is better told by a count.
const NAMED_PATHS: usize = 100;

/// How bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Nothing is wrong.
    Ok,
    /// Something needs attention, and nothing is lost.
    Warning,
    /// Something stored cannot be read.
    Damage,
}

/// One thing that a health check found.
#[derive(Debug, Serialize, TS)]
pub struct Finding {
    /// How bad it is.
    pub level: Level,
    /// A stable name for programs to match on.
    pub code: &'static str,
    /// What it is, and the next step.
    pub message: String,
    /// The points that it affects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(optional, as = "Option<_>")]
    pub points: Vec<String>,
}

/// The result of a health check.
#[derive(Debug, Default, Serialize, TS)]
pub struct Health {
    /// Whether any finding is damage.
    pub damaged: bool,
    /// In the order of the checks.
    pub findings: Vec<Finding>,
}

impl Health {
    pub(crate) fn add(&mut self, level: Level, code: &'static str, message: String, points: Vec<String>) {
        self.damaged |= level == Level::Damage;
        self.findings.push(Finding { level, code, message, points });
    }

    /// One finding for each path. `tell` makes its sentence.
    pub(crate) fn add_paths(
        &mut self,
        (level, code): (Level, &'static str),
        affected: BTreeMap<TreePath, Vec<Point>>,
        tell: impl Fn(String) -> String,
    ) {
        let unnamed = affected.len().saturating_sub(NAMED_PATHS);
        for (path, points) in affected.into_iter().take(NAMED_PATHS) {
            let what = if path.is_root() { "the workspace's own listing".into() } else { path.to_string() };
            self.add(level, code, tell(what), points.into_iter().map(|point| point.id).collect());
        }
        if unnamed > 0 {
            self.add(level, code, format!("The same goes for {unnamed} more paths."), vec![]);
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
        Err(Error::Damaged(cause)) => {
            health.add(Level::Damage, "database", format!("The store is damaged: {cause}."), vec![])
        }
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
        workspace.lock(control).and_then(|_locked| match extent() {
            Some(Extent::Pages) => store.rebuild_caches(control),
            other => Ok(other.is_none()),
        })
    };
    let result = work();
    if let Err(Error::Damaged(cause)) = &result {
        if extent() == Some(Extent::Pages) && mend().unwrap_or(false) {
            let again = work();
            if let (Err(Error::Damaged(cause)), Some(Extent::Pages)) = (&again, extent()) {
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
    let count = store.read(|db| db.count_points())?;
    health.add(
        Level::Ok,
        "store",
        format!("The store in {} has format {FORMAT} and {count} points.", store.directory.display()),
        vec![],
    );
    let free = fs4::available_space(&store.directory).at(&store.directory)?;
    let low_disk = (free < minimum).then_some(Error::LowDisk { free, minimum });
    let bad_rules = workspace.exclusions().err();
    let unfinished = workspace.unfinished()?.map(|restore| Error::UnfinishedRestore(restore.into()));
    for problem in [low_disk, bad_rules, unfinished].into_iter().flatten() {
        health.add(Level::Warning, problem.code(), problem.to_string(), vec![]);
    }
    let missed = store.read(|db| db.missed_directories())?;
    if !missed.is_empty() {
        let named = missed
            .iter()
            .take(5)
            .map(|directory| if directory.is_root() { ".".into() } else { directory.to_string() })
            .join(", ");
        let message = format!(
            "A walk found changes that the watcher had missed, in {named} ({} in all). Every capture now lists those directories. Steps before that walk may lack the changes.",
            missed.len()
        );
        health.add(Level::Warning, "watcher-missed", message, vec![]);
    }
    let was_met = damage::remembered(&store.directory).is_some() || store.read(|db| db.has_known_damage())?;
    if verify || was_met { verify_all(workspace, health, control) } else { Ok(()) }
}

fn verify_all(workspace: &Workspace, health: &mut Health, control: &Control) -> Result<()> {
    let (store, locked) = (&workspace.store, workspace.lock(control)?);
    store.check_pages()?;
    let (audit, roots) = Audit::of(&locked)?;
    audit.mark()?;
    damage::forget(&store.directory);
    if audit.affected.is_empty() {
        health.add(Level::Ok, "verified", format!("All {} points are whole.", roots.points.len()), vec![]);
    } else {
        damage::remember(&store.directory, Extent::Content, "some saved copies cannot be read");
    }
    health.add_paths((Level::Damage, "content"), audit.affected, |what| {
        format!("A saved copy of {what} is damaged. A repair mends it if the workspace still has that version.")
    });
    Ok(())
}
