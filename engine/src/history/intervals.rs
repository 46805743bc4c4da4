//! What differs between one point and the next. The store keeps the answers, so that a long history needs no trees.

use std::collections::HashMap;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use itertools::Itertools;

use crate::model::error::Result;
use crate::model::path::{PathSet, TreePath};
use crate::model::point::{BarePoint, Point};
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

/// What an interval does to some paths. For one that the store does not have, both are taken to be true.
#[derive(Default)]
pub struct Touch {
    pub changes: bool,
    /// It does more than edit a file that stays, as far as its row tells.
    pub may_move: bool,
}

pub struct Intervals<'a> {
    store: &'a Store,
    kept: HashMap<i64, Derived>,
    pub fresh: Vec<Fresh>,
}

impl<'a> Intervals<'a> {
    pub fn between(store: &'a Store, points: &[Point]) -> Result<Self> {
        let changing = points.iter().tuple_windows().filter(|(start, end)| start.tree != end.tree);
        let seqs = changing.map(|(_, end)| end.seq).collect_vec();
        Ok(Self { store, kept: store.read(|db| db.intervals_at(&seqs))?, fresh: vec![] })
    }

    pub fn all(store: &'a Store) -> Result<Self> {
        Ok(Self { store, kept: store.read(|db| db.intervals())?, fresh: vec![] })
    }

    /// Reads no tree, and decodes only a row that has the bytes of one of the paths.
    pub fn touch(&self, start: &BarePoint, end: &BarePoint, paths: &PathSet) -> Touch {
        const UNKNOWN: Touch = Touch { changes: true, may_move: true };
        if start.tree == end.tree {
            return Touch::default();
        }
        let basis = start.tree.then(end.tree.bytes());
        let Some(bytes) = self.kept.get(&end.seq).and_then(|kept| kept.bytes(basis)) else { return UNKNOWN };
        if !paths.iter().any(|path| bytes.contains_str(path.bytes())) {
            return Touch::default();
        }
        let Ok(mut row) = postcard::from_bytes::<Row>(bytes) else { return UNKNOWN };
        row.retain(|(changed, ..)| paths.iter().any(|path| path.bytes() == changed.as_slice()));
        let is_edit = |before: &Node, after: &Node| matches!((before, after), (Node::File { .. }, Node::File { .. }));
        Touch { changes: !row.is_empty(), may_move: row.iter().any(|(_, before, after, _)| !is_edit(before, after)) }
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
