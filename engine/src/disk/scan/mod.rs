//! Turns the workspace into a tree in the store: list, apply the budgets, read what changed, build.

pub mod budget;
pub mod build;
pub mod databases;
pub mod list;
pub mod listing;
pub mod moves;
pub mod read;
pub mod walk;
pub mod watch;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::disk::access::READ_AND_SEARCH;
use crate::disk::exclusions::Exclusions;
use crate::disk::git::Repositories;
use crate::disk::scan::budget::Totals;
use crate::disk::scan::databases::Steadier;
use crate::disk::scan::listing::forget_content;
use crate::disk::scan::moves::find_moves;
use crate::disk::scan::walk::{Mode, Walk, Walked};
use crate::disk::scan::watch::Watch;
use crate::disk::{access, git, platform};
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::path::{PathSet, TreePath};
use crate::model::state::{Reason, Unprotected};
use crate::model::tree::Node;
use crate::ops::workspace::{Locked, Workspace};
use crate::store::columns::Json;
use crate::store::sink::Sink;
use crate::store::{Db, now_ms};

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
    /// Directories in and below these are opened for the scan if they shut their owner out.
    pub shut: PathSet,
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
    /// When the scan began, by the files' clock.
    pub began: i64,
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
        let began = platform::file_clock();
        self.catch_up(&scan.named)?;

        let max_entries = self.workspace.settings.max_entries;
        let too_large: Option<Json<(i64, u64)>> = store.read(|db| db.meta("too-large"))?;
        let mut stay_reduced = too_large
            .as_ref()
            .is_some_and(|&Json((at, limit))| limit == max_entries && now_ms() < at + STAY_REDUCED_MS);
        let walk = |reduced| self.walk(&exclusions, &scan, Mode { reduced, reuse: !scan.walk }, Some(&sink));
        let mut walked = walk(stay_reduced)?;
        if stay_reduced && walked.could_be_full(max_entries) {
            drop(walked);
            (walked, stay_reduced) = (walk(false)?, false);
        }
        let hashed = read::read_changed(&mut walked.folders, self.workspace, &sink, self.control)?;
        let Workspace { root, settings, .. } = self.workspace;
        let steadier =
            Steadier { root, sink: &sink, control: self.control, max_file_bytes: settings.max_file_bytes, began };
        walked.folders.iter_mut().try_for_each(|folder| steadier.steady(folder))?;
        let moves = find_moves(&walked.folders, store, store.read(|db| db.meta("began"))?.unwrap_or(0))?;
        let unannounced = walked.folders.iter().flat_map(|folder| folder.unannounced.iter().cloned()).collect();
        let (reduced, full) = (walked.mode.reduced, !walked.reused);
        let built = build::build(walked, &self.scanner.listings, &sink)?;
        let patterns = Some(&exclusions.patterns).filter(|text| !text.is_empty());
        let patterns = patterns.map(|text| sink.content(text.as_bytes())).transpose()?;

        let newly_reduced = reduced && !stay_reduced;
        if !sink.is_empty() || !built.listings.is_empty() || newly_reduced || (too_large.is_some() && !reduced) {
            store.stage("scan.commit", |db| {
                if !stay_reduced {
                    db.set_meta("too-large", reduced.then(|| Json((now_ms(), max_entries))))?;
                }
                db.add_moves(&moves)?;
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
            unseen: self.scanner.watch.finish_scan(built.subtrees, unannounced, full, store)?,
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
            began,
        };
        Ok(self.snapshot.insert(snapshot).clone())
    }

    /// Scans, and also looks at every path that `target` holds, whatever the budgets say and also in directories that have
    /// since shut their owner out.
    pub fn scan_against(&mut self, mut scan: Scan, target: Hash) -> Result<Snapshot> {
        let first = self.scan(scan.clone())?;
        let store = &self.workspace.store;
        let is_open =
            |node: &Node| matches!(node, Node::Directory { mode, .. } if mode & READ_AND_SEARCH == READ_AND_SEARCH);
        let shut = store.differences(first.tree, target)?;
        let shut = shut.iter().filter(|found| is_open(&found.after) && !is_open(&found.before));
        let shut =
            shut.filter(|found| access::lacks(&found.path.under(&self.workspace.root), READ_AND_SEARCH).is_some());
        scan.shut = shut.map(|found| found.path.clone()).collect();
        let first = if scan.shut.is_empty() { first } else { self.scan(scan.clone())? };

        let differences = store.differences(first.tree, target)?;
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
        let scan = Scan { named: named.clone(), ..Scan::default() };
        let Walked { folders, mode, .. } =
            self.walk(&exclusions, &scan, Mode { reduced: false, reuse: false }, None)?;
        let store = &self.workspace.store;
        if !mode.reduced && store.read(|db| db.meta::<String>("too-large"))?.is_some() {
            // Or the next capture would go by the old answer.
            store.stage("scan.fits", |db| db.set_meta("too-large", None::<String>))?;
        }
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
            scanner.listings = workspace.store.read(|db| db.listings())?;
            scanner.watch.distrusted = workspace.store.read(|db| db.missed_directories())?;
            scanner.sweeps = sweeps;
        }
        if scanner.repositories.drop_changed() || swept {
            scanner.watch.forget_all();
        }
        scanner.watch.begin_scan(&workspace.root, workspace.settings.watch, named);
        Ok(())
    }

    fn walk(&self, exclusions: &Exclusions, scan: &Scan, mode: Mode, sink: Option<&Sink>) -> Result<Walked> {
        let Scanner { listings, repositories, watch, .. } = &*self.scanner;
        let mut walked = Walk {
            workspace: self.workspace,
            control: self.control,
            exclusions,
            named: &scan.named,
            shut: &scan.shut,
            listings,
            repositories,
            watch,
            sink,
            mode,
        }
        .run()?;
        databases::exclude_whole(&mut walked.folders, &self.workspace.root);
        Ok(walked)
    }
}

pub fn save_listing(db: Db, directory: &TreePath, listing: Option<&[u8]>) -> Result<()> {
    match listing {
        Some(listing) => db
            .run("INSERT INTO stat_cache VALUES (?1, ?2) ON CONFLICT DO UPDATE SET listing = ?2", (directory, listing)),
        None => db.run("DELETE FROM stat_cache WHERE directory = ?", [directory]),
    }
    .map(drop)
}
