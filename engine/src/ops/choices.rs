//! A user's choices in a plan: carrying them over to another plan, and making them from a command's flags.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::disk::exclusions::IGNORE_FILE;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::plan::{Hunk, Hunks, Plan, PlannedFile, Resolution, Selection, followed_from};
use crate::ops::workspace::Workspace;

/// What the user chose for one path, apart from any plan's indexes.
#[skip_serializing_none]
#[derive(Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Tick {
    path: TreePath,
    /// A digest of what the plan offered for the path. The choice fits another plan only if that offers the same.
    offer: String,
    ticked: bool,
    exact: bool,
    hunks: Option<Vec<Hunk>>,
    take: Option<Vec<usize>>,
}

/// The choices that were made in one plan, in the indexes of another.
#[derive(Default, Serialize, TS)]
pub struct Carried {
    pub selection: Selection,
    pub resolutions: Vec<Resolution>,
    /// The choices about paths that the new plan lacks. A later plan may have those paths again.
    pub unplaced: Vec<Tick>,
    /// The files that were chosen whole or in part, and for which the new plan offers something else.
    #[serde(skip)]
    pub outdated: HashSet<usize>,
}

pub fn offer(plan: &Plan, index: usize) -> String {
    let PlannedFile { file, exact, selected, .. } = &plan.files[index];
    let sides = plan.overlaps.iter().find(|overlap| overlap.file == index).map(|found| (&found.mine, &found.theirs));
    let offered = serde_json::to_vec(&(&file.before, &file.after, exact, selected, sides));
    Hash::of(&offered.expect("a state always encodes")).short()
}

/// One for each file in which the user has departed from the plan's default.
pub fn ticks_of(plan: &Plan, selection: &Selection, resolutions: &[Resolution]) -> Vec<Tick> {
    let mut hunks: HashMap<_, _> = selection.hunks.iter().map(|part| (part.file, part.hunks.clone())).collect();
    let mut takes: HashMap<_, _> = resolutions.iter().map(|part| (part.file, part.take.clone())).collect();
    let [excluded, exact] = [&selection.exclude, &selection.exact].map(|list| list.iter().collect::<HashSet<_>>());
    let chosen = selection.include.iter().chain(&selection.exclude).chain(&selection.exact);
    let chosen = chosen.chain(hunks.keys()).chain(takes.keys()).copied().sorted().dedup().collect_vec();
    let tick = |index: usize| Tick {
        path: plan.files[index].file.path.clone(),
        offer: offer(plan, index),
        ticked: !excluded.contains(&index),
        exact: exact.contains(&index),
        hunks: hunks.remove(&index),
        take: takes.remove(&index),
    };
    chosen.into_iter().filter(|&index| index < plan.files.len()).map(tick).collect()
}

pub fn carry(ticks: Vec<Tick>, plan: &Plan) -> Carried {
    let indexes: HashMap<_, _> = plan.files.iter().map(|planned| &planned.file.path).zip(0..).collect();
    let mut carried = Carried::default();
    let Carried { selection, resolutions, unplaced, outdated } = &mut carried;
    for tick in ticks {
        let Some(&file) = indexes.get(&tick.path) else {
            unplaced.push(tick);
            continue;
        };
        if !tick.ticked {
            // Newer work in a file is no reason to overwrite it after all.
            selection.exclude.push(file);
        } else if tick.offer != offer(plan, file) {
            outdated.insert(file);
            if tick.hunks.is_some() || tick.take.is_some() {
                selection.exclude.push(file);
            }
        } else if let Some(take) = tick.take {
            resolutions.push(Resolution { file, take });
        } else {
            if !plan.files[file].selected {
                selection.include.push(file);
            }
            if tick.exact {
                selection.exact.push(file);
            }
            selection.hunks.extend(tick.hunks.map(|hunks| Hunks { file, hunks }));
        }
    }
    carried
}

/// For a preview that shows another plan. A unit that the choices reach only in part is left, which loses nothing.
pub fn carry_to_preview(ticks: Vec<Tick>, plan: &Plan) -> Carried {
    let mut carried = carry(ticks, plan);
    let Selection { include, exclude, .. } = &mut carried.selection;
    let included: HashSet<_> = include.iter().collect();
    for unit in &plan.units {
        if !unit.files.iter().map(|index| plan.files[*index].selected || included.contains(index)).all_equal() {
            exclude.extend(&unit.files);
        }
    }
    carried
}

#[derive(Clone, Copy, PartialEq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum TakenSide {
    Mine,
    Point,
}

/// A `--take` flag. Of several that cover a file, the last one decides.
#[derive(Deserialize, TS)]
pub struct Take {
    side: TakenSide,
    path: TreePath,
}

#[derive(Deserialize, TS)]
#[ts(optional_fields)]
pub struct Flags {
    /// The plan that the command would apply now.
    plan: String,
    /// A previewed plan, which is applied in its place if the command would still do all that it does.
    expect: Option<String>,
    paths: Vec<TreePath>,
    takes: Vec<Take>,
}

#[derive(Serialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Picked {
    Chosen {
        selection: Selection,
    },
    /// A flag names this path, and the plan has nothing in it.
    Unchanged {
        path: TreePath,
    },
    /// The expected plan leads somewhere else.
    OtherTarget,
    /// The expected plan would write these files as the command no longer would.
    Stale {
        changed: Vec<TreePath>,
    },
}

pub fn pick(workspace: &Workspace, Flags { plan, expect, paths, takes }: &Flags) -> Result<Picked> {
    let mut plan = workspace.stored_plan(plan)?;
    if let Some(expected) = expect {
        let expected = workspace.stored_plan(expected)?;
        if (expected.kind, &expected.target) != (plan.kind, &plan.target) {
            return Ok(Picked::OtherTarget);
        }
        let changed = no_longer_planned(&expected, &plan);
        if !changed.is_empty() {
            return Ok(Picked::Stale { changed });
        }
        plan = expected;
    }

    let followed = workspace.store.read(|db| db.plan(&plan.id))?.followed;
    let flags = paths.iter().map(|path| (path, None)).chain(takes.iter().map(|take| (&take.path, Some(take.side))));
    let mut sides = BTreeMap::new();
    for (typed, side) in flags {
        let path = workspace.normalise(typed);
        let moved = followed_from(&followed, &path);
        let is_covered = |planned: &PlannedFile| path.covers(&planned.file.path) || moved.contains(&planned.file.path);
        let covered = plan.files.iter().positions(is_covered).collect_vec();
        if covered.is_empty() && !path.is_root() {
            return Ok(Picked::Unchanged { path: typed.clone() });
        }
        for index in covered {
            let PlannedFile { file, kept, conflict, .. } = &plan.files[index];
            let is_only_copy = plan.only_copies.binary_search(&index).is_ok();
            let is_ignore_file = file.path.name() == IGNORE_FILE.as_bytes() && !kept && conflict.is_none();
            // An only copy is selected by its own name, never by its folder's. So is an ignore file, by `--path`.
            let applies = match side {
                Some(TakenSide::Mine) => true,
                Some(TakenSide::Point) => !is_only_copy || file.path == path,
                None => (is_only_copy || is_ignore_file) && file.path == path,
            };
            if applies {
                sides.insert(index, side);
            }
        }
    }
    let mut selection = Selection::default();
    for (index, side) in sides {
        match side {
            Some(TakenSide::Mine) => selection.exclude.push(index),
            Some(TakenSide::Point) if plan.files[index].exact.is_some() => selection.exact.push(index),
            _ => selection.include.push(index),
        }
    }
    Ok(Picked::Chosen { selection })
}

fn no_longer_planned(expected: &Plan, fresh: &Plan) -> Vec<TreePath> {
    let selected = fresh.files.iter().filter(|planned| planned.selected);
    let writes: HashMap<_, _> =
        selected.map(|PlannedFile { file, .. }| (&file.path, (&file.before, &file.after))).collect();
    let files = expected.files.iter().filter(|planned| planned.selected).map(|planned| &planned.file);
    let changed = files.filter(|file| writes.get(&file.path) != Some(&(&file.before, &file.after)));
    changed.map(|file| file.path.clone()).collect()
}
