//! What differs between one point and the next. The store keeps the answers, so that a long history needs no trees.

use std::collections::HashMap;
use std::sync::Arc;

use bstr::BString;
use itertools::Itertools;

use crate::model::error::Result;

use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::model::tree::{Difference, Node};
use crate::store::Store;
use crate::store::db::Db;
use crate::store::derived::Derived;

/// An interval with more differences is not saved: it would take about as long to read as its trees, and as much room.
const MAX_KEPT_DIFFERENCES: usize = 64;

type Row = Vec<(BString, Node, Node, bool)>;

/// An interval that the store does not have yet.
pub struct Fresh {
    start: Point,
    end: Point,
    differences: Derived,
}

impl Fresh {
    pub fn save(&self, db: Db) -> Result<()> {
        db.save_interval(&self.start, &self.end, &self.differences)
    }
}

pub struct Intervals<'a> {
    store: &'a Store,
    kept: HashMap<i64, Derived>,
    pub fresh: Vec<Fresh>,
}

impl<'a> Intervals<'a> {
    pub fn between(store: &'a Store, first: &Point, last: &Point) -> Result<Self> {
        Ok(Self { store, kept: store.read(|db| db.intervals(first.seq + 1, last.seq))?, fresh: vec![] })
    }

    pub fn differences(&mut self, start: &Point, end: &Point) -> Result<Arc<Vec<Difference>>> {
        if start.tree == end.tree {
            return Ok(Arc::default());
        }
        let basis = start.tree.then(end.tree.bytes());
        if let Some(row) = self.kept.get(&end.seq).and_then(|kept| kept.value::<Row>(basis)) {
            let difference = |(path, before, after, git_ignored)| Difference {
                path: TreePath::new(path),
                before,
                after,
                git_ignored,
            };
            return Ok(Arc::new(row.into_iter().map(difference).collect()));
        }
        let differences = self.store.differences(start.tree, end.tree)?;
        if differences.len() <= MAX_KEPT_DIFFERENCES {
            let row = differences
                .iter()
                .map(|found| (bstr::BStr::new(found.path.bytes()), &found.before, &found.after, found.git_ignored));
            self.fresh.push(Fresh {
                start: start.clone(),
                end: end.clone(),
                differences: Derived::new(basis, &row.collect_vec()),
            });
        }
        Ok(differences)
    }
}
