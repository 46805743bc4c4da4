//! Keeps together the paths that make sense only together.

use std::collections::HashMap;

use crate::model::left::{Cause, Left};
use crate::model::path::{PathSet, TreePath};
use crate::model::plan::{PlannedFile, Unit, UnitKind};
use crate::ops::plan::draft::{Bond, Draft};

impl Draft {
    /// Drops the bonds that no named path leads to, and returns the paths of the others. Naming only the old half of a
    /// move leads to no bond: the user gets a copy, and loses no file that they did not name.
    pub fn keep_bonds_of(&mut self, is_named: impl Fn(&TreePath) -> bool) -> PathSet {
        let (mut bound, mut kept) = (PathSet::new(), Vec::new());
        loop {
            let is_reached = |path: &TreePath| is_named(path) || bound.contains(path);
            let reached: Vec<_> = self
                .bonds
                .extract_if(.., |bond| match bond {
                    Bond::Database(database) => is_reached(&database.main) || database.differing.iter().any(is_reached),
                    Bond::Move { new, .. } => is_reached(new),
                })
                .collect();
            if reached.is_empty() {
                self.bonds = kept;
                return bound;
            }
            bound.extend(reached.iter().flat_map(Bond::paths).cloned());
            kept.extend(reached);
        }
    }

    /// Where one path of a bond is left or unselected, makes the others so too. Returns whether that changed anything.
    pub fn tighten_bonds(&mut self) -> bool {
        let (bonds, mut changed) = (std::mem::take(&mut self.bonds), false);
        let in_use: PathSet =
            self.left.iter().filter(|left| left.cause == Some(Cause::Open)).map(|left| left.path.clone()).collect();
        for bond in &bonds {
            let (planned, missing): (Vec<_>, Vec<_>) =
                bond.paths().into_iter().partition(|path| self.files.contains_key(path));
            let open_main = bond.as_database().map(|database| &database.main).filter(|main| in_use.contains(main));
            if let Some(missing) = open_main.or(missing.first().copied()) {
                changed |= !planned.is_empty();
                planned
                    .into_iter()
                    .for_each(|path| self.leave(Left::blocked(path.clone(), bond.cause(), Some(missing.to_string()))));
            } else if let Some(&PlannedFile { kept, conflict, .. }) =
                planned.iter().map(|&path| &self.files[path]).find(|planned| !planned.selected)
            {
                for path in planned {
                    if let Some(follower) = self.files.get_mut(path).filter(|planned| planned.selected) {
                        (follower.selected, follower.kept, follower.conflict, changed) = (false, kept, conflict, true);
                    }
                }
            }
        }
        self.bonds = bonds;
        changed
    }
}

/// Bonds that share a path become one unit, as the parts of a database that was moved do.
pub fn units_of(bonds: &[Bond], files: &[PlannedFile]) -> Vec<Unit> {
    let indexes: HashMap<_, _> = files.iter().enumerate().map(|(index, planned)| (&planned.file.path, index)).collect();
    let (mut units, mut unit_of) = (Vec::<Unit>::new(), HashMap::new());
    for bond in bonds {
        let kind = if matches!(bond, Bond::Database(_)) { UnitKind::Database } else { UnitKind::Move };
        let path = bond.as_database().map(|database| database.main.to_string());
        let has_newer_rows = bond.as_database().is_some_and(|database| database.has_newer_rows).then_some(true);
        let mut unit = Unit { kind, path, files: vec![], has_newer_rows };
        for &index in bond.paths().into_iter().filter_map(|path| indexes.get(path)) {
            match unit_of.get(&index).and_then(|&earlier| units.get_mut::<usize>(earlier)) {
                Some(earlier) => {
                    unit.files.append(&mut earlier.files);
                    unit.path = earlier.path.take().or(unit.path);
                    unit.has_newer_rows = earlier.has_newer_rows.or(unit.has_newer_rows);
                    unit.kind = if earlier.kind == UnitKind::Database { earlier.kind } else { unit.kind };
                }
                None => unit.files.push(index),
            }
        }
        unit.files.sort_unstable();
        unit_of.extend(unit.files.iter().map(|&index| (index, units.len())));
        units.push(unit);
    }
    units.retain(|unit| !unit.files.is_empty());
    units
}
