//! A directory together with its store, and the lock that keeps its history one sequence.

use std::collections::HashSet;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::{Mutex, MutexGuard};

use crate::disk::access;
use crate::disk::access::READ_AND_SEARCH;
use crate::disk::exclusions::{Exclusions, IGNORE_FILE, read_patterns};
use crate::disk::identity::identity_at;
use crate::disk::scan::context::Site;
use crate::disk::scan::glance::Glance;
use crate::disk::scan::listing::forget_content;
use crate::disk::scan::survey::Survey;
use crate::disk::scan::{Scan, Scanner, Snapshot};
use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::hash::Hash;
use crate::model::path::{PathSet, TreePath};
use crate::model::point::Point;
use crate::model::problem::Problem;
use crate::model::restore::{Restore, RestoreState};
use crate::model::session::{Lineage, Running};
use crate::model::settings::Settings;
use crate::model::state::Reason;
use crate::model::tree::{Difference, Node};
use crate::ops::leases::Leases;
use crate::ops::root::{Home, Homes};
use crate::store::Store;
use crate::store::files::{create_private_directory, lock_for_copying, lock_for_writing};
use crate::store::location::{Label, note_alias, note_identity, note_path, stores_directory};

/// A directory and its store. Any number of threads and processes may use one at once.
pub struct Workspace {
    pub(crate) root: PathBuf,
    pub(crate) settings: Settings,
    pub(crate) store: Store,
    pub(crate) leases: Leases,
    /// The path on the store's label when the store was opened. After a move it differs from the root, until a capture
    /// or a restore claims the new folder.
    labelled: PathBuf,
    own_data: Vec<TreePath>,
    scanner: Mutex<Scanner>,
    /// Stops the latest work that took the lock in the background.
    background: Mutex<Control>,
}

/// The right to add or remove objects and points. One holder at a time, across processes, keeps the workspace's history
/// linear and keeps gc away from objects that are about to be named. Reading needs no lock.
pub(crate) struct Locked<'a> {
    pub workspace: &'a Workspace,
    pub control: &'a Control,
    /// The latest scan under this lock.
    pub snapshot: Option<Snapshot>,
    _file: File,
    _copying: Option<File>,
    scanner: MutexGuard<'a, Scanner>,
}

impl Workspace {
    pub(crate) fn open(Home { store, root }: Home, mut settings: Settings) -> Result<Self> {
        create_private_directory(&settings.data_dir).at(&settings.data_dir)?;
        settings.data_dir = dunce::canonicalize(&settings.data_dir).at(&settings.data_dir)?;
        let (stores, leases) = (stores_directory(&settings.data_dir), Leases::new(&settings.data_dir, &root));
        if root.starts_with(&stores) || root.starts_with(&leases.directory) {
            return Err(Error::BadWorkspace { path: root.as_path().into(), cause: Problem::PartOfStore.into() });
        }
        let directory = stores.join(store.file_name().unwrap_or_default());
        let label = match Label::read(&directory) {
            Some(label) => label,
            // A relink may have emptied the store since it was found.
            None if Homes::read(&settings.data_dir).at(&root)?.store != directory => return Err(store_is_gone()),
            None => {
                note_path(&directory, &root)?;
                Label { store, path: root.clone(), identity: None }
            }
        };
        // A store that cannot be written can still be read, and the next capture tries again.
        if let (None, Some(folder)) = (label.identity, identity_at(&root)) {
            let _ = note_identity(&directory, folder);
        }
        if label.path != root {
            // Conversations that still name the old path look here too.
            let _ = note_alias(&directory, &root);
        }
        let ours = [stores, leases.directory.clone(), settings.data_dir.clone()];
        let theirs = settings.own_data.iter().map(|path| dunce::canonicalize(path).unwrap_or_else(|_| path.clone()));
        // If the workspace lies inside one of these directories, it is still the user's.
        let own_data = ours.into_iter().chain(theirs).filter(|path| !root.starts_with(path));
        let own_data = own_data.map(|path| TreePath::locate(&root, &path)).collect();
        Ok(Self {
            store: Store::open(directory)?,
            root,
            settings,
            leases,
            labelled: label.path,
            own_data,
            scanner: Mutex::default(),
            background: Mutex::default(),
        })
    }

    /// Returns false once the store has been deleted or replaced, or has gone to another folder.
    pub(crate) fn is_current(&self) -> bool {
        self.store.is_current() && self.has_its_label()
    }

    fn has_its_label(&self) -> bool {
        Label::read(&self.store.directory).is_some_and(|label| label.path == self.root || label.path == self.labelled)
    }

    /// The canonical path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A path as people type it, relative to the workspace or absolute, in the form that points use.
    pub fn locate(&self, path: &Path) -> TreePath {
        let spelled = TreePath::locate(&self.root, path);
        // An absolute path may reach the workspace through a link, as `/tmp` does on macOS.
        let is_root = |ancestor: &&Path| dunce::canonicalize(ancestor).is_ok_and(|real| real == self.root);
        let absolute = spelled.under(&self.root);
        let alias = spelled.is_outside().then(|| absolute.ancestors().find(is_root)).flatten();
        alias.map_or(spelled.clone(), |alias| TreePath::locate(alias, &absolute))
    }

    pub(crate) fn normalise(&self, path: &TreePath) -> TreePath {
        self.locate(&path.under(&self.root))
    }

    pub(crate) fn normalise_all(&self, paths: &[TreePath]) -> Vec<TreePath> {
        paths.iter().map(|path| self.normalise(path)).collect()
    }

    pub(crate) fn lock<'a>(&'a self, control: &'a Control) -> Result<Locked<'a>> {
        let scanner = control.retry(|| {
            self.background.lock().cancel();
            Ok(self.scanner.try_lock_for(std::time::Duration::from_millis(50)))
        })?;
        self.lock_store(scanner, control)
    }

    /// Takes the lock only if nothing in this process has it. Whatever wants it next cancels `control`.
    pub(crate) fn lock_in_background<'a>(&'a self, control: &'a Control) -> Result<Locked<'a>> {
        let scanner = self.scanner.try_lock().ok_or(Error::Cancelled)?;
        *self.background.lock() = control.clone();
        self.lock_store(scanner, control)
    }

    /// A count that stays the same while nothing happens in the workspace, if the watcher can give one now.
    pub(crate) fn stirs(&self) -> Option<u64> {
        self.scanner.try_lock()?.stirs()
    }

    fn lock_store<'a>(&'a self, scanner: MutexGuard<'a, Scanner>, control: &'a Control) -> Result<Locked<'a>> {
        let file = lock_for_writing(&self.store.directory, control)?;
        self.check_store()?;
        Ok(Locked { workspace: self, control, snapshot: None, _file: file, _copying: None, scanner })
    }

    /// The lock for removing or moving objects, which also shuts out the copying of the repository.
    pub(crate) fn lock_for_upkeep<'a>(&'a self, control: &'a Control) -> Result<Locked<'a>> {
        let copying = lock_for_copying(&self.store.directory, control)?;
        Ok(Locked { _copying: Some(copying), ..self.lock(control)? })
    }

    /// The right to add the repository's objects, beside captures and restores.
    pub(crate) fn lock_for_copying(&self, control: &Control) -> Result<File> {
        let copying = lock_for_copying(&self.store.directory, control)?;
        self.check_store().map(|()| copying)
    }

    fn check_store(&self) -> Result<()> {
        self.store.follow_replacement()?;
        if self.has_its_label() { Ok(()) } else { Err(store_is_gone()) }
    }

    pub(crate) fn site<'a>(&'a self, control: &'a Control) -> Site<'a> {
        Site { root: &self.root, settings: &self.settings, store: &self.store, control }
    }

    /// A missing ignore file lifts nothing, since `git stash -u` or `git clean` may have taken it.
    pub(crate) fn exclusions(&self) -> Result<Exclusions> {
        let (was_there, patterns) = (self.has_ignore_file(), read_patterns(&self.root)?);
        let is_missing = patterns.is_empty() && !(was_there && self.has_ignore_file());
        self.exclusions_with(if is_missing { self.store.read(|db| db.last_patterns())? } else { patterns })
    }

    /// The rules that are in force although the ignore file is missing. Empty if it is there.
    pub(crate) fn patterns_without_file(&self) -> Result<String> {
        if self.has_ignore_file() { Ok(String::new()) } else { self.store.read(|db| db.last_patterns()) }
    }

    fn has_ignore_file(&self) -> bool {
        self.root.join(IGNORE_FILE).symlink_metadata().is_ok()
    }

    pub(crate) fn exclusions_with(&self, patterns: String) -> Result<Exclusions> {
        let purged = self.store.read(|db| db.purged())?;
        let purged_patterns = purged.iter().filter_map(|purged| purged.pattern.as_ref()).unique().join("\n");
        let purged = purged.into_iter().filter(|purged| purged.pattern.is_none());
        let own_data = self.own_data.iter().map(|path| (path.clone(), Reason::OwnData));
        let fixed = own_data.chain(purged.map(|purged| (purged.path, Reason::Purged)));
        Exclusions::new(&self.root, patterns, fixed.collect())?.and_purged(purged_patterns)
    }

    /// The latest restore, if it was interrupted or some of its writes failed.
    pub fn unfinished(&self) -> Result<Option<Restore>> {
        let latest = || self.store.read(|db| db.latest_recoverable());
        let is_under_way = |restore: &Restore| match restore.state {
            // With no fork and no write, nothing has come of the request.
            RestoreState::Requested => restore.source.is_some(),
            state => state == RestoreState::Writing,
        };
        Ok(match latest()? {
            Some(restore) if is_under_way(&restore) && !self.leases.is_restoring(&restore.id)? => {
                // The restore may have ended normally between the two reads.
                latest()?.filter(|again| {
                    again.id == restore.id && (is_under_way(again) || again.state == RestoreState::Partial)
                })
            }
            other => other.filter(|restore| restore.state == RestoreState::Partial && !restore.undone),
        })
    }

    pub fn disk_bytes(&self) -> u64 {
        self.store.disk_bytes()
    }

    /// What runs, in any process, in a workspace that overlaps this one.
    pub fn running(&self) -> Result<Vec<Running>> {
        self.leases.running()
    }

    pub fn point(&self, id: &str) -> Result<Point> {
        self.store.read(|db| db.point(id))
    }

    /// The points that a session made or inherited, oldest first.
    pub fn log(&self, session: &str) -> Result<Vec<Point>> {
        self.store.read(|db| db.points_held_by(session))
    }

    /// A range of a stored file, and the size of the whole.
    pub fn content(&self, content: Hash, range: Range<u64>) -> Result<(Vec<u8>, u64)> {
        self.store.page(content, range)
    }

    /// Adds to what the store knows of forks, so that their inherited points outlive the deletion of their source.
    pub fn register(&self, sessions: &[Lineage]) -> Result<()> {
        self.store.stage("sessions.register", |db| {
            for Lineage { session, parent, turns } in sessions {
                db.register(session, parent.as_deref())?;
                for turn in turns {
                    db.add_hold(session, turn)?;
                }
            }
            Ok(())
        })
    }

    /// The session that a caller with no other way to choose should go on with.
    pub fn current_session(&self) -> Result<Option<String>> {
        self.store.read(|db| db.current_session())
    }

    pub fn set_current_session(&self, session: &str) -> Result<()> {
        self.store.write("sessions.current", |db| db.set_current_session(session))
    }
}

fn store_is_gone() -> Error {
    Error::store_failed(Problem::StoreDeleted)
}

impl<'a> Locked<'a> {
    /// Makes the history belong to the folder that is at the root now. Only a capture or a restore may call this.
    pub fn claim_folder(&self) -> Result<()> {
        let Workspace { root, store, settings, .. } = self.workspace;
        note_path(&store.directory, root)?;
        let noted = Label::read(&store.directory).and_then(|label| label.identity);
        match identity_at(root).filter(|&folder| Some(folder) != noted) {
            Some(folder) if !Homes::read(&settings.data_dir).is_anothers(&store.directory, root) => {
                note_identity(&store.directory, folder)
            }
            _ => Ok(()),
        }
    }

    pub fn site(&self) -> Site<'a> {
        self.workspace.site(self.control)
    }

    pub fn scan(&mut self, scan: &Scan) -> Result<Snapshot> {
        let site = self.site();
        let exclusions = self.workspace.exclusions()?;
        if site.store.read(|db| db.last_patterns())? != exclusions.patterns {
            // A store that cannot be written can still be read, and the next scan tries again.
            let _ = site.store.stage("scan.patterns", |db| db.set_last_patterns(&exclusions.patterns));
        }
        let snapshot = self.scanner.scan(site, Arc::new(exclusions), scan)?;
        Ok(self.snapshot.insert(snapshot).clone())
    }

    /// Scans, and also looks at every path that `target` holds, whatever the budgets say and also in directories that have
    /// since shut their owner out.
    pub fn scan_against(&mut self, mut scan: Scan, target: Hash) -> Result<Snapshot> {
        let Site { root, store, .. } = self.site();
        let mut snapshot = self.scan(&scan)?;

        let is_open =
            |node: &Node| matches!(node, Node::Directory { mode, .. } if mode & READ_AND_SEARCH == READ_AND_SEARCH);
        for Difference { path, before, after, .. } in store.differences(snapshot.tree, target)?.iter() {
            if is_open(after) && !is_open(before) && access::lacks(&path.under(root), READ_AND_SEARCH).is_some() {
                scan.shut.insert(path.clone());
            }
        }
        if !scan.shut.is_empty() {
            snapshot = self.scan(&scan)?;
        }

        let named_before = scan.named.len();
        for Difference { path, before, after, .. } in store.differences(snapshot.tree, target)?.iter() {
            let is_held = after.state().is_ok_and(|state| !state.is_absent() || path.is_outside());
            if is_held && before.state().is_err_and(Reason::yields_to_a_look) {
                scan.named.insert(path.clone());
            }
        }
        if scan.named.len() == named_before { Ok(snapshot) } else { self.scan(&scan) }
    }

    /// The tree of this process's last scan, and what has changed since. There is none before the first scan.
    pub fn glance(&mut self, scan: &Scan) -> Result<Option<(Hash, Glance)>> {
        let (site, Some(tree)) = (self.site(), self.scanner.last_tree()) else { return Ok(None) };
        Ok(Some((tree, self.scanner.glance(site, &self.workspace.exclusions()?, scan)?)))
    }

    pub fn survey(&mut self, named: PathSet) -> Result<Survey> {
        let site = self.site();
        self.scanner.survey(site, &self.workspace.exclusions()?, &Scan { named, ..Scan::default() })
    }

    /// Makes the next scan, in any process, read these files again.
    pub fn distrust(&self, paths: &[TreePath]) -> Result<()> {
        let paths: HashSet<_> = paths.iter().collect();
        self.workspace.store.stage("scan.distrust", |db| forget_content(db, |path, _| paths.contains(path)))
    }
}
