//! Divides the store's bytes among sessions and among files, reading each tree once.

use std::collections::HashMap;

use bstr::BString;
use itertools::Itertools;

use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::ops::maintenance::reach::{Child, Reach, Roots};
use crate::ops::maintenance::users::Users;
use crate::store::Store;

pub struct Shares<'a> {
    /// The bytes of each session. The key `None` has what several sessions share.
    pub by_session: HashMap<Option<&'a str>, u64>,
    /// The bytes of each file, without content that several paths share.
    pub by_file: HashMap<TreePath, u64>,
}

/// Who uses an object. A field is `None` where the object has more than one such user.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Owner<'a> {
    session: Option<&'a str>,
    /// An index into `Paths`.
    path: Option<usize>,
}

impl Owner<'_> {
    fn shared_with(self, other: Self) -> Self {
        Self {
            session: self.session.filter(|_| self.session == other.session),
            path: self.path.filter(|_| self.path == other.path),
        }
    }
}

#[derive(Default)]
struct KnownPath {
    path: TreePath,
    is_file: bool,
    files: foldhash::HashMap<BString, usize>,
    directories: foldhash::HashMap<BString, usize>,
}

/// Numbers each path, so that its thousands of versions need not spell it out.
struct Paths(Vec<KnownPath>);

impl Paths {
    const ROOT: usize = 0;

    fn child(&mut self, parent: usize, Child { name, is_directory }: Child) -> usize {
        let (next, KnownPath { path, files, directories, .. }) = (self.0.len(), &mut self.0[parent]);
        let children = if is_directory { directories } else { files };
        if let Some(&known) = children.get(name) {
            return known;
        }
        children.insert(name.into(), next);
        let path = path.join(name);
        self.0.push(KnownPath { path, is_file: !is_directory, ..KnownPath::default() });
        next
    }
}

pub fn measure_shares<'a>(store: &Store, roots: &'a Roots, users: &'a Users, control: &Control) -> Result<Shares<'a>> {
    let mut paths = Paths(vec![KnownPath::default()]);
    let reach = Reach::new(store, control, Owner::shared_with)
        .descending(|owner, child| Owner { path: owner.path.map(|parent| paths.child(parent, child)), ..owner });
    let owned = bytes_by_owner(reach, roots, users)?;

    let of_file = |(owner, &bytes): (&Owner, &u64)| {
        let file = Some(&paths.0[owner.path?]).filter(|known| known.is_file)?;
        Some((file.path.clone(), bytes))
    };
    Ok(Shares {
        by_session: owned.iter().map(|(owner, &bytes)| (owner.session, bytes)).into_grouping_map().sum(),
        by_file: owned.iter().filter_map(of_file).into_grouping_map().sum(),
    })
}

fn bytes_by_owner<'a>(
    mut reach: Reach<Owner<'a>>,
    roots: &'a Roots,
    users: &'a Users,
) -> Result<HashMap<Owner<'a>, u64>> {
    let at_root = |session| Owner { session, path: Some(Paths::ROOT) };
    let (mut turns, mut rescues) = (foldhash::HashMap::default(), foldhash::HashMap::default());
    for point in &roots.points {
        let session = users.of(point).into_iter().exactly_one().ok().filter(|_| !users.is_pinned(point));
        reach.files(point, at_root(session))?;
        reach.beside_files(point, Owner { session, path: None })?;
        turns.insert(&point.place.turn, session);
        rescues.insert(Some(&point.id), session);
    }
    for edit in &roots.edits {
        let of_turn = turns.get(&edit.turn).filter(|_| edit.turn.is_some());
        reach.edit(edit, at_root(of_turn.copied().unwrap_or(Some(edit.session.as_str()))))?;
    }
    for restore in &roots.restores {
        reach.restore(restore, at_root(rescues.get(&restore.rescue.as_ref()).copied().flatten()))?;
    }
    reach.bytes_by_owner()
}
