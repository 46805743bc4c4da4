//! Turns the workspace into a tree in the store: list, apply the budgets, read what changed, build.

mod budget;
mod build;
mod git;
mod list;
mod listing;
mod read;
mod walk;
mod watch;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use list::look_outside;
pub use listing::forget_content;
pub use read::{Found, read_file};

use self::budget::Totals;
use self::git::Repositories;
use self::walk::{Mode, Walk, Walked};
use self::watch::Watch;
use crate::exclusions::Exclusions;
use crate::path::PathSet;
use crate::store::{Db, Json, Sink, now};
use crate::workspace::Locked;
use crate::{Hash, Reason, Result, TreePath, Unprotected};

/// Finding out that a workspace is still too large costs a long listing, so the answer is kept this long.
const STAY_REDUCED_MS: i64 = 10 * 60 * 1000;

/// What one scan leaves for the next.
#[derive(Default)]
pub struct Scanner {
    /// The `stat_cache` table, as of this count of sweeps. Only a sweep can make a row untrue.
    listings: HashMap<TreePath, Vec<u8>>,
    sweeps: Option<i64>,
    repositories: Repositories,
    watch: Watch,
}

#[derive(Clone, Default)]
pub struct Scan {
    /// Looked at whatever the budgets say.
    pub named: PathSet,
    /// Distrust the watcher.
    pub walk: bool,
    pub min_free_bytes: u64,
}

/// The workspace as a scan found it. Its objects are in the store for as long as the lock is held.
#[derive(Clone)]
pub struct Snapshot {
    pub tree: Hash,
    pub exclusions: Arc<Exclusions>,
    pub patterns: Option<Hash>,
    pub head: Option<String>,
    pub reduced: bool,
    /// Whether every directory was listed.
    pub walked: bool,
    pub files: u64,
    pub bytes: u64,
    pub hashed: u64,
    /// What is left out that the user would not expect to be.
    pub dropped: Vec<Unprotected>,
    /// Changes that a walk found and the watcher had not.
    pub unseen: PathSet,
}

/// What a scan would cover, found without storing anything.
pub struct Survey {
    pub files: u64,
    pub bytes: u64,
    pub reduced: bool,
    pub unprotected: Vec<Unprotected>,
    /// Why every capture walks, if it does.
    pub unwatched: Option<String>,
}

impl Locked<'_> {
    pub fn scan(&mut self, scan: Scan) -> Result<Snapshot> {
        let store = &self.workspace.store;
        let sink = Sink::new(store).leaving_free(scan.min_free_bytes)?;
        let exclusions = Arc::new(self.workspace.exclusions()?);
        self.catch_up(&scan.named)?;

        let max_entries = self.workspace.settings.max_entries;
        let too_large: Option<Json<(i64, u64)>> = store.read(|db| db.meta("too-large"))?;
        let stay_reduced =
            too_large.is_some_and(|Json((at, limit))| limit == max_entries && now() < at + STAY_REDUCED_MS);
        let mut walked =
            self.walk(&exclusions, &scan.named, Mode { reduced: stay_reduced, reuse: !scan.walk }, Some(&sink))?;
        let hashed = read::read_changed(&mut walked.folders, self.workspace, &sink, self.control)?;
        let (reduced, full) = (walked.mode.reduced, !walked.reused);
        let built = build::build(walked, &self.scanner.listings, &sink)?;
        let patterns = Some(&exclusions.patterns).filter(|text| !text.is_empty());
        let patterns = patterns.map(|text| sink.content(text.as_bytes())).transpose()?;

        let newly_reduced = reduced && !stay_reduced;
        if !sink.is_empty() || !built.listings.is_empty() || newly_reduced {
            store.stage("scan.commit", |db| {
                if newly_reduced {
                    db.set_meta("too-large", Json((now(), max_entries)))?;
                }
                sink.finish(db)?;
                built
                    .listings
                    .iter()
                    .try_for_each(|(directory, listing)| save_listing(db, directory, listing.as_deref()))
            })?;
        }
        for (directory, listing) in built.listings {
            match listing {
                Some(listing) => self.scanner.listings.insert(directory, listing),
                None => self.scanner.listings.remove(&directory),
            };
        }

        let Totals { files, bytes, .. } = built.totals;
        let snapshot = Snapshot {
            unseen: self.scanner.watch.finish_scan(built.subtrees, full, store)?,
            tree: built.tree,
            head: git::head(&self.workspace.root),
            dropped: built.dropped,
            walked: full,
            exclusions,
            patterns,
            reduced,
            files,
            bytes,
            hashed,
        };
        Ok(self.snapshot.insert(snapshot).clone())
    }

    /// Scans, and also looks at every path that `target` holds, whatever the budgets say.
    pub fn scan_against(&mut self, mut scan: Scan, target: Hash) -> Result<Snapshot> {
        let first = self.scan(scan.clone())?;
        let differences = self.workspace.store.differences(first.tree, target)?;
        let overlooked = differences.iter().filter(|difference| {
            let is_held =
                difference.after.state().is_ok_and(|state| !state.is_absent() || difference.path.is_outside());
            is_held && difference.before.state().is_err_and(Reason::yields_to_a_look)
        });
        let named_before = scan.named.len();
        scan.named.extend(overlooked.map(|difference| difference.path.clone()));
        if scan.named.len() == named_before { Ok(first) } else { self.scan(scan) }
    }

    pub fn survey(&mut self, named: &PathSet) -> Result<Survey> {
        let exclusions = self.workspace.exclusions()?;
        self.catch_up(named)?;
        let Walked { folders, mode, .. } =
            self.walk(&exclusions, named, Mode { reduced: false, reuse: false }, None)?;
        let unwatched = self.scanner.watch.why_not().or(mode.reduced.then(|| "the workspace is too large".into()));
        let mut survey = Survey { files: 0, bytes: 0, reduced: mode.reduced, unprotected: vec![], unwatched };
        read::survey(&folders, &self.workspace.root, &mut survey);
        Ok(survey)
    }

    /// Makes the next scan, in any process, read these files again.
    pub fn distrust(&mut self, paths: &[TreePath]) -> Result<()> {
        let paths: HashSet<_> = paths.iter().collect();
        let is_one = |path: &TreePath, _| paths.contains(path);
        self.workspace.store.stage("scan.distrust", |db| forget_content(db, is_one))
    }

    fn catch_up(&mut self, named: &PathSet) -> Result<()> {
        let (workspace, scanner) = (self.workspace, &mut *self.scanner);
        let sweeps = workspace.store.read(|db| db.meta("sweeps"))?;
        let swept = scanner.sweeps != sweeps;
        if swept {
            let sql = "SELECT directory, listing FROM stat_cache";
            scanner.listings = workspace.store.read(|db| db.all(sql, [], |row| row.try_into()))?;
            scanner.sweeps = sweeps;
        }
        if scanner.repositories.drop_changed() || swept {
            scanner.watch.forget_all();
        }
        scanner.watch.begin_scan(&workspace.root, workspace.settings.watch, named);
        Ok(())
    }

    fn walk(&self, exclusions: &Exclusions, named: &PathSet, mode: Mode, sink: Option<&Sink>) -> Result<Walked> {
        let Scanner { listings, repositories, watch, .. } = &*self.scanner;
        Walk {
            workspace: self.workspace,
            control: self.control,
            exclusions,
            named,
            listings,
            repositories,
            watch,
            sink,
            mode,
        }
        .run()
    }
}

fn save_listing(db: Db, directory: &TreePath, listing: Option<&[u8]>) -> Result<()> {
    match listing {
        Some(listing) => db
            .run("INSERT INTO stat_cache VALUES (?1, ?2) ON CONFLICT DO UPDATE SET listing = ?2", (directory, listing)),
        None => db.run("DELETE FROM stat_cache WHERE directory = ?", [directory]),
    }
    .map(drop)
}
