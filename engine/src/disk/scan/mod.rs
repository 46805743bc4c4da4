//! Turns the workspace into a tree in the store: list, apply the budgets, read what changed, build.

pub mod budget;
pub mod build;
pub mod context;
pub mod databases;
pub mod dependencies;
pub mod folder;
pub mod found;
pub mod glance;
pub mod list;
pub mod listing;
pub mod mark;
pub mod moves;
pub mod read;
pub mod rebuilt;
pub mod survey;
pub mod totals;
pub mod walk;
pub mod watch;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::disk::exclusions::Exclusions;
use crate::disk::git::Repositories;
use crate::disk::platform;
use crate::disk::references::References;
use crate::disk::scan::build::build_trees;
use crate::disk::scan::context::{Mode, Site, Walk};
use crate::disk::scan::databases::{Steadier, exclude_whole};
use crate::disk::scan::glance::{Glance, changed_files};
use crate::disk::scan::mark::Mark;
use crate::disk::scan::moves::find_moves;
use crate::disk::scan::read::read_changed;
use crate::disk::scan::rebuilt::Rewrites;
use crate::disk::scan::survey::{Survey, count_into};
use crate::disk::scan::totals::Totals;
use crate::disk::scan::walk::Walked;
use crate::disk::scan::watch::Watch;
use crate::disk::work_trees::StateReader;
use crate::model::error::Result;
use crate::model::fresh::now_ms;
use crate::model::git::{Head, WorkTreeState};
use crate::model::hash::Hash;
use crate::model::path::{PathSet, TreePath};
use crate::model::problem::Problem;
use crate::model::state::Unprotected;
use crate::model::tree::Tree;
use crate::store::Store;
use crate::store::sink::Sink;

/// Finding out that a workspace is still too large costs a long listing, so the answer is kept this long.
const STAY_REDUCED_MS: i64 = 10 * 60 * 1000;
/// The most that `platform::file_clock` lags.
const CLOCK_TICK: Duration = Duration::from_millis(25);

/// What one scan leaves for the next.
#[derive(Default)]
pub struct Scanner {
    /// A copy of the `stat_cache` table. Only a sweep can make a row untrue, so the copy holds until the next sweep.
    listings: HashMap<TreePath, Vec<u8>>,
    sweeps: Option<i64>,
    rewrites: Rewrites,
    repositories: Repositories,
    work_trees: StateReader,
    watch: Watch,
    /// The tree of the last scan, and whether its coverage was reduced.
    last: Option<(Hash, bool)>,
}

#[derive(Clone, Default)]
pub struct Scan {
    /// These paths are looked at whatever the budgets say.
    pub named: PathSet,
    /// Directories in and below these paths are opened for the scan if they shut their owner out.
    pub shut: PathSet,
    /// Fail if the workspace's folder is gone. Without this it counts as empty.
    pub must_exist: bool,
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
    pub head: Head,
    pub stashes: Vec<String>,
    pub work_trees: Vec<WorkTreeState>,
    pub reduced: bool,
    /// Whether every directory was listed.
    pub walked: bool,
    pub files: u64,
    pub bytes: u64,
    pub hashed: u64,
    /// The paths that are left out although the user would expect them to be held.
    pub dropped: Vec<Unprotected>,
    /// Changes that a walk found and the watcher had not.
    pub unseen: PathSet,
    /// When the scan began, by the files' clock.
    pub began: i64,
}

fn is_missing(root: &Path) -> bool {
    root.try_exists().is_ok_and(|exists| !exists)
}

/// Returns how many files were read.
fn read_steadily(walked: &mut Walked, site: Site, sink: &Sink, began: i64) -> Result<u64> {
    let hashed = read_changed(&mut walked.folders, site, sink)?;
    let steadier = Steadier { site, sink, began };
    walked.folders.iter_mut().try_for_each(|folder| steadier.steady(folder)).map(|()| hashed)
}

impl Snapshot {
    fn of_nothing(store: &Store, exclusions: Arc<Exclusions>, began: i64) -> Result<Self> {
        let sink = Sink::new(store);
        let tree = sink.tree(&Tree::default(), None)?;
        store.stage("scan.commit", |db| sink.finish(db))?;
        Ok(Self {
            tree,
            exclusions,
            began,
            patterns: None,
            head: Head::default(),
            stashes: vec![],
            work_trees: vec![],
            reduced: false,
            walked: false,
            files: 0,
            bytes: 0,
            hashed: 0,
            dropped: vec![],
            unseen: PathSet::new(),
        })
    }
}

impl Scanner {
    /// The caller holds the store's lock, and so keeps gc away from the objects of the snapshot.
    pub fn scan(&mut self, site: Site, exclusions: Arc<Exclusions>, scan: &Scan) -> Result<Snapshot> {
        let _span = tracing::debug_span!("scan", walk = scan.walk).entered();
        let Site { root, settings, store, .. } = site;
        let sink = Sink::new(store).leaving_free(scan.min_free_bytes)?;
        let (began, began_exactly) = (platform::file_clock(), jiff::Timestamp::now().as_nanosecond() as i64);
        if !scan.must_exist && is_missing(root) {
            return Snapshot::of_nothing(store, exclusions, began);
        }
        let last_mark = Mark::renew(&store.directory);
        self.catch_up(site, &scan.named)?;

        let too_large = store.read(|db| db.found_too_large())?;
        let mut stays_reduced =
            too_large.is_some_and(|(at, limit)| limit == settings.max_entries && now_ms() < at + STAY_REDUCED_MS);
        let walk = |reduced| self.walk(site, &exclusions, scan, Mode { reduced, reuse: !scan.walk }, Some(&sink));
        let mut walked = walk(stays_reduced)?;
        if stays_reduced && walked.could_be_full(settings.max_entries) {
            drop(walked);
            (walked, stays_reduced) = (walk(false)?, false);
        }
        let mut hashed = read_steadily(&mut walked, site, &sink, began)?;
        // A database that was last written just before the scan looks written during it, until the files' clock ticks.
        if walked.folders.iter().any(|folder| folder.torn_at.is_some_and(|at| at <= began_exactly)) {
            drop(walked);
            std::thread::sleep(CLOCK_TICK);
            let began_again = platform::file_clock();
            walked = walk(stays_reduced)?;
            hashed = read_steadily(&mut walked, site, &sink, began_again)?;
        }
        let rewrites = Some(self.rewrites.after(&walked.folders, root, &sink)).filter(|new| *new != self.rewrites);
        let moves = find_moves(&walked.folders, site, began, last_mark)?;
        // The watcher knows that it misses writes through a new hard link, and then walks by itself.
        let is_fair_check = scan.walk && !walked.folders.iter().any(|folder| folder.has_new_link);
        let unannounced = is_fair_check
            .then(|| walked.folders.iter().flat_map(|folder| folder.unannounced.iter().cloned()).collect());
        let (reduced, is_full_walk) = (walked.mode.reduced, !walked.reused);
        let built = build_trees(walked, &self.listings, &sink)?;
        let patterns = Some(&exclusions.patterns).filter(|text| !text.is_empty());
        let patterns = patterns.map(|text| sink.content(text.as_bytes())).transpose()?;
        tracing::debug!(hashed, reduced, is_full_walk, changed_directories = built.listings.len());

        let has_new_verdict = !stays_reduced && (reduced || too_large.is_some());
        if !sink.is_empty() || !built.listings.is_empty() || has_new_verdict {
            store.stage("scan.commit", |db| {
                if has_new_verdict {
                    db.set_found_too_large(reduced.then(|| (now_ms(), settings.max_entries)))?;
                }
                db.add_moves(&moves)?;
                rewrites.iter().try_for_each(|rewrites| db.set_rewrites(rewrites))?;
                sink.finish(db)?;
                built
                    .listings
                    .iter()
                    .try_for_each(|(directory, listing)| db.save_listing(directory, listing.as_deref()))
            })?;
        }
        for (directory, listing) in built.listings {
            match listing {
                Some(listing) => self.listings.insert(directory, listing),
                None => self.listings.remove(&directory),
            };
        }

        self.last = Some((built.tree, reduced));

        let references = References::around(root);
        let Totals { files, bytes, .. } = built.totals;
        Ok(Snapshot {
            unseen: self.watch.finish_scan(built.subtrees, unannounced, is_full_walk, store)?,
            tree: built.tree,
            head: references.as_ref().map(References::head).unwrap_or_default(),
            stashes: references.as_ref().map(References::stashes).unwrap_or_default(),
            work_trees: self.work_trees.read_all(root, &self.repositories, &exclusions),
            dropped: built.dropped,
            walked: is_full_walk,
            exclusions,
            patterns,
            reduced,
            files,
            bytes,
            hashed,
            began,
        })
    }

    pub fn last_tree(&self) -> Option<Hash> {
        self.last.map(|(tree, _)| tree)
    }

    /// A count that stays the same while nothing happens in the workspace. There is none where only a walk can tell.
    pub fn stirs(&mut self) -> Option<u64> {
        self.watch.stirs().filter(|_| self.last.is_some_and(|(_, reduced)| !reduced))
    }

    pub fn glance(&mut self, site: Site, exclusions: &Exclusions, scan: &Scan) -> Result<Glance> {
        self.catch_up(site, &scan.named)?;
        let mode = Mode { reduced: self.last.is_some_and(|(_, reduced)| reduced), reuse: true };
        Ok(changed_files(&self.walk(site, exclusions, scan, mode, None)?.folders, &self.listings))
    }

    pub fn survey(&mut self, site: Site, exclusions: &Exclusions, scan: &Scan) -> Result<Survey> {
        if is_missing(site.root) {
            return Ok(Survey { unwatched: Some(Problem::WorkspaceGone), ..Survey::default() });
        }
        self.catch_up(site, &scan.named)?;
        let Walked { folders, mode, .. } =
            self.walk(site, exclusions, scan, Mode { reduced: false, reuse: false }, None)?;
        if !mode.reduced && site.store.read(|db| db.found_too_large())?.is_some() {
            // Forget that the workspace was too large, or the next capture would go by that.
            site.store.stage("scan.fits", |db| db.set_found_too_large(None))?;
        }
        let unwatched = self.watch.why_not().or(mode.reduced.then_some(Problem::WorkspaceTooLarge));
        let mut survey = Survey { files: 0, bytes: 0, reduced: mode.reduced, unprotected: vec![], unwatched };
        count_into(&folders, site.root, &mut survey);
        Ok(survey)
    }

    /// Takes in what other processes and the watcher have to say since the last scan.
    fn catch_up(&mut self, Site { root, settings, store, .. }: Site, named: &PathSet) -> Result<()> {
        let sweeps;
        (sweeps, self.rewrites) = store.read(|db| Ok((db.sweeps()?, db.rewrites()?)))?;
        let swept = self.sweeps != sweeps;
        if swept {
            (self.listings, self.watch.distrusted) = store.read(|db| Ok((db.listings()?, db.missed_directories()?)))?;
            self.sweeps = sweeps;
        }
        if self.repositories.drop_changed() || swept {
            self.watch.forget_all();
        }
        self.watch.begin_scan(root, settings.watch, named);
        Ok(())
    }

    fn walk(
        &self,
        site: Site,
        exclusions: &Exclusions,
        scan: &Scan,
        mode: Mode,
        sink: Option<&Sink>,
    ) -> Result<Walked> {
        let (Self { listings, repositories, watch, .. }, Scan { named, shut, .. }) = (self, scan);
        let mut walked = Walk { site, exclusions, named, shut, listings, repositories, watch, sink, mode }.run()?;
        self.rewrites.leave_out(&mut walked.folders, exclusions);
        exclude_whole(&mut walked.folders, site.root);
        Ok(walked)
    }
}
