//! Follows each file that has moved since a point back to where it was then.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::history::compare::renames;
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::model::restore::{Restore, Write};
use crate::model::state::State;
use crate::ops::plan::draft::Planner;
use crate::store::moves::{Move, Was};

/// File times lag behind the clock that dates a point.
const CLOCK_LAG_MS: i64 = 20;

/// Where a file that has moved was at the target.
#[derive(Clone)]
pub enum Origin {
    Held(TreePath),
    /// The file came from a place that the target did not hold, with this content.
    Elsewhere(Hash),
}

type Origins = BTreeMap<TreePath, Origin>;

impl Planner<'_, '_> {
    pub(super) fn origins(&self, target: &Point) -> Result<Origins> {
        let mut origins = Origins::new();
        let moves = self.store.read(|db| db.moves_since(target.seq))?;
        if moves.is_empty() {
            return Ok(origins);
        }
        let mut restores = self.restores_since(target)?.into_iter().peekable();
        for together in moves.chunk_by(|one, next| one.scan == next.scan) {
            while let Some((_, restore)) = restores.next_if(|&(rescue, _)| rescue <= together[0].since) {
                self.follow_restore(&restore, &mut origins)?;
            }
            // Files that change places must each be looked up as they were before.
            let found = together
                .iter()
                .map(|one| Ok(self.origin_of(one, &origins, target)?.map(|origin| (one.path.clone(), origin))));
            origins.extend(found.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        }
        restores.try_for_each(|(_, restore)| self.follow_restore(&restore, &mut origins))?;
        Ok(origins)
    }

    /// The restores since the target, each with the `seq` of its rescue.
    fn restores_since(&self, target: &Point) -> Result<Vec<(i64, Restore)>> {
        self.store.read(|db| {
            let with_seq =
                |restore: Restore| Ok(db.find_point(restore.rescue.as_deref())?.map(|rescue| (rescue.seq, restore)));
            db.restores_from(target.seq)?.into_iter().map(with_seq).flatten_ok().collect()
        })
    }

    /// A restore moves a file by writing a new one, so no scan sees that as a move.
    fn follow_restore(&self, restore: &Restore, origins: &mut Origins) -> Result<()> {
        if !origins.values().any(|origin| matches!(origin, Origin::Elsewhere(_))) {
            return Ok(());
        }
        let came_in = |write: &Write| matches!(origins.get(&write.path), Some(Origin::Elsewhere(_)));
        let mut writes = self.store.read(|db| db.journal(&restore.id))?.writes;
        writes.retain(|write| write.before.is_absent() || came_in(write));
        let sides = writes.iter().map(|write| (&write.before, &write.after)).collect_vec();
        for (_, created) in renames(self.store, &sides, self.locked.control)? {
            let Write { path, after, .. } = &writes[created];
            origins.extend(after.content().map(|content| (path.clone(), Origin::Elsewhere(content))));
        }
        Ok(())
    }

    fn origin_of(&self, found: &Move, earlier: &Origins, target: &Point) -> Result<Option<Origin>> {
        if let Some(source) = &found.source {
            return Ok(Some(earlier.get(source).cloned().unwrap_or(Origin::Held(source.clone()))));
        }
        let is_older = found.born + CLOCK_LAG_MS < target.at;
        let came_in = match found.was {
            Was::Absent => true,
            // A younger file in a held one's place is a new version that was prepared elsewhere.
            Was::Held => is_older,
            // No scan saw the file arrive, but it may be older than a point that saw the path empty.
            Was::Unknown => is_older && self.store.state(target.tree, &found.path)? == Ok(State::Absent),
        };
        Ok(came_in.then_some(Origin::Elsewhere(found.content)))
    }
}
