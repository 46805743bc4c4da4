//! Checks the store, and traces damage to the points and paths that it affects.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use ts_rs::TS;

use crate::disk::exclusions::IGNORE_FILE;
use crate::disk::scan::listing::forget_content;
use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::State;
use crate::model::tree::Node;
use crate::ops::engine::Engine;
use crate::ops::maintenance::remove::read_roots;
use crate::ops::workspace::Workspace;
use crate::store::Store;
use crate::store::migrations::FORMAT;
use crate::store::sink::WHOLE_UP_TO;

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
    fn add(&mut self, level: Level, code: &'static str, message: String, points: Vec<String>) {
        self.damaged |= level == Level::Damage;
        self.findings.push(Finding { level, code, message, points });
    }
}

/// A store that cannot even be opened is a finding here, and not an error. `verify` reads every object.
#[tracing::instrument(skip_all)]
pub fn check_health(engine: &Engine, directory: &Path, verify: bool, control: &Control) -> Result<Health> {
    let mut health = Health::default();
    match engine.workspace(directory).and_then(|workspace| examine(&workspace, &mut health, verify, control)) {
        Err(Error::Damaged(cause)) => {
            health.add(Level::Damage, "database", format!("The store is damaged: {cause}."), vec![])
        }
        examined => examined?,
    }
    Ok(health)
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
    let patterns = workspace.exclusions().map(|rules| rules.patterns).unwrap_or_default();
    let lists_choices = |rule: &&str| {
        rule.split_once('{').and_then(|(_, rest)| rest.split_once('}')).is_some_and(|(inside, _)| inside.contains(','))
    };
    for rule in patterns.lines().filter(lists_choices) {
        let message = format!(
            "The rule {rule} in {IGNORE_FILE} matches only names that hold those braces, as in Git. Write one rule for each choice."
        );
        health.add(Level::Warning, "ignore-braces", message, vec![]);
    }
    if verify || store.read(|db| db.has_known_damage())? { verify_all(workspace, health, control) } else { Ok(()) }
}

fn verify_all(workspace: &Workspace, health: &mut Health, control: &Control) -> Result<()> {
    let store = &workspace.store;
    // Without the lock, an object that gc has just removed would pass for damage.
    let _locked = workspace.lock(control)?;
    let problems = store.read(|db| db.integrity_problems())?;
    if !problems.is_empty() {
        health.add(
            Level::Damage,
            "database",
            format!("SQLite finds the database damaged: {}.", problems.join("; ")),
            vec![],
        );
    }
    let all: Vec<Hash> = store.read(|db| db.inventory())?.into_iter().map(|(hash, _)| hash).collect();
    let sound = all.par_iter().filter_map(|&hash| {
        is_sound(control.check().and_then(|()| store.check(hash))).map(|sound| sound.then_some(hash)).transpose()
    });
    let mut audit = Audit { store, sound: sound.collect::<Result<_>>()?, files: HashMap::new(), trees: HashMap::new() };

    let mut affected = BTreeMap::<TreePath, Vec<String>>::new();
    let roots = read_roots(workspace)?;
    for point in &roots.points {
        let lost_rules = point.patterns.filter(|patterns| !audit.sound.contains(patterns)).map(|_| IGNORE_FILE.into());
        for path in audit.tree(point.tree)?.iter().cloned().chain(lost_rules) {
            affected.entry(path).or_default().push(point.id.clone());
        }
    }
    for edit in &roots.edits {
        if !edit
            .before
            .iter()
            .chain(&edit.after)
            .try_fold(true, |sound, state| audit.state(state).map(|this| sound && this))?
        {
            affected.entry(edit.path.clone()).or_default();
        }
    }

    let mut broken: HashSet<Hash> = all.iter().filter(|hash| !audit.sound.contains(hash)).copied().collect();
    broken.extend(audit.files.iter().filter(|(_, sound)| !**sound).map(|(hash, _)| hash));
    if affected.is_empty() {
        health.add(Level::Ok, "verified", format!("All {} points are whole.", roots.points.len()), vec![]);
    }
    let unnamed = affected.len().saturating_sub(NAMED_PATHS);
    let is_affected = !affected.is_empty();
    for (path, points) in affected.into_iter().take(NAMED_PATHS) {
        let what = if path.is_root() { "the workspace's own listing".into() } else { path.to_string() };
        let message = format!(
            "A saved copy of {what} is damaged. The next capture mends it if the workspace still has that version."
        );
        health.add(Level::Damage, "content", message, points);
    }
    if unnamed > 0 {
        health.add(Level::Damage, "content", format!("{unnamed} more paths are damaged."), vec![]);
    }
    if is_affected || !broken.is_empty() {
        // Captures must stop sharing these objects, and store them again.
        store.write("doctor.mark", |db| {
            broken.iter().try_for_each(|&hash| db.mark_damaged(hash))?;
            forget_content(db, |_, content| broken.contains(&content) || !audit.sound.contains(&content))
        })?;
    }
    Ok(())
}

fn is_sound(check: Result<()>) -> Result<bool> {
    match check {
        Err(Error::Damaged(_)) => Ok(false),
        checked => checked.map(|()| true),
    }
}

/// Traces damaged and missing objects to the paths that need them.
struct Audit<'a> {
    store: &'a Store,
    sound: HashSet<Hash>,
    /// Chunked files, and whether their chunks add up to them.
    files: HashMap<Hash, bool>,
    trees: HashMap<Hash, Rc<Vec<TreePath>>>,
}

impl Audit<'_> {
    /// The paths in the tree that cannot be restored. The empty path is the tree itself.
    fn tree(&mut self, hash: Hash) -> Result<Rc<Vec<TreePath>>> {
        if let Some(known) = self.trees.get(&hash) {
            return Ok(known.clone());
        }
        let mut lost = Vec::new();
        if self.sound.contains(&hash) {
            for entry in self.store.tree_on_disk(hash)?.entries {
                let path = TreePath::new(entry.name);
                if let Node::Directory { tree, .. } = entry.node {
                    let inside = self.tree(tree)?;
                    lost.extend(
                        inside
                            .iter()
                            .map(|inner| if inner.is_root() { path.clone() } else { path.join(inner.bytes()) }),
                    );
                } else if !entry.node.state().map_or(Ok(true), |state| self.state(&state))? {
                    lost.push(path);
                }
            }
        } else {
            lost.push(TreePath::default());
        }
        Ok(self.trees.entry(hash).or_insert(Rc::new(lost)).clone())
    }

    fn state(&mut self, state: &State) -> Result<bool> {
        let &State::File { content, size, .. } = state else { return Ok(true) };
        if size > WHOLE_UP_TO && !self.files.contains_key(&content) {
            self.files.insert(content, is_sound(self.store.verify(content))?);
        }
        Ok(self.files.get(&content).copied().unwrap_or_else(|| self.sound.contains(&content)))
    }
}
