use std::fs::{self, File, TryLockError};
use std::ops::Range;
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};

use crate::disk::exclusions::{Exclusions, read_patterns};
use crate::disk::platform;
use crate::disk::scan::{Scanner, Snapshot};
use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::Reason;
use crate::ops::engine::Settings;
use crate::ops::leases::Leases;
use crate::store::Store;
use crate::store::points::Point;
use crate::store::sessions::Lineage;

pub const WORKSPACES: &str = "workspaces";
/// The file beside each database that says whose it is.
pub const LABEL: &str = "workspace";

/// A directory and its store. Any number of threads and processes may use one at once.
pub struct Workspace {
    pub(crate) root: PathBuf,
    pub(crate) settings: Settings,
    pub(crate) store: Store,
    pub(crate) leases: Leases,
    own_data: Vec<TreePath>,
    scanner: Mutex<Scanner>,
}

/// The right to add or remove objects and points. One holder at a time, across processes, keeps the workspace's history
/// linear and keeps gc away from objects that are about to be named. Reading needs no lock.
pub(crate) struct Locked<'a> {
    pub workspace: &'a Workspace,
    pub control: &'a Control,
    /// The latest scan under this lock.
    pub snapshot: Option<Snapshot>,
    _file: File,
    pub scanner: MutexGuard<'a, Scanner>,
}

impl Workspace {
    pub(crate) fn open(root: PathBuf, mut settings: Settings) -> Result<Self> {
        platform::create_private_directory(&settings.data_dir).at(&settings.data_dir)?;
        settings.data_dir = dunce::canonicalize(&settings.data_dir).at(&settings.data_dir)?;
        let (stores, leases) = (settings.data_dir.join(WORKSPACES), Leases::new(&settings.data_dir));
        if root.starts_with(&stores) || root.starts_with(&leases.directory) {
            return Err(Error::BadWorkspace { path: root, cause: "it is part of the store".into() });
        }
        let name = platform::path_to_bytes(&root);
        let directory = stores.join(Hash::of(&name).short());
        let label = directory.join(LABEL);
        if !label.exists() {
            platform::create_private_directory(&directory).at(&directory)?;
            platform::open_private(&label).and_then(|_| fs::write(&label, name)).at(&label)?;
        }
        let ours = [stores, leases.directory.clone(), settings.data_dir.clone()];
        let theirs = settings.own_data.iter().map(|path| dunce::canonicalize(path).unwrap_or_else(|_| path.clone()));
        // A workspace that lies inside one of them is still the user's.
        let own_data = ours.into_iter().chain(theirs).filter(|path| !root.starts_with(path));
        let own_data = own_data.map(|path| TreePath::locate(&root, &path)).collect();
        Ok(Self { store: Store::open(directory)?, root, settings, leases, own_data, scanner: Mutex::default() })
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

    pub(crate) fn lock<'a>(&'a self, control: &'a Control) -> Result<Locked<'a>> {
        let scanner = control.retry(|| Ok(self.scanner.try_lock_for(std::time::Duration::from_millis(50))))?;
        let path = self.store.directory.join("write.lock");
        let file = platform::open_private(&path).at(&path)?;
        control.retry(|| match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            locked => locked.map(Some).map_err(Into::into).at(&path),
        })?;
        Ok(Locked { workspace: self, control, snapshot: None, _file: file, scanner })
    }

    pub(crate) fn exclusions(&self) -> Result<Exclusions> {
        self.exclusions_with(read_patterns(&self.root)?)
    }

    pub(crate) fn exclusions_with(&self, patterns: String) -> Result<Exclusions> {
        let purged: Vec<TreePath> = self.store.read(|db| db.column("SELECT path FROM purged", []))?;
        let own_data = self.own_data.iter().map(|path| (path.clone(), Reason::OwnData));
        let fixed = own_data.chain(purged.into_iter().map(|path| (path, Reason::Purged)));
        Exclusions::new(&self.root, patterns, fixed.collect())
    }

    pub fn point(&self, id: &str) -> Result<Point> {
        self.store.read(|db| db.point(id))
    }

    /// The points that a session made or inherited, oldest first.
    pub fn log(&self, session: &str) -> Result<Vec<Point>> {
        let held = "session = ?1 OR turn IN (SELECT turn FROM holds WHERE session = ?1)";
        self.store.read(|db| db.points(held, [session]))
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
                    db.run("INSERT OR IGNORE INTO holds VALUES (?, ?)", (turn, session))?;
                }
            }
            Ok(())
        })
    }

    /// The session that a caller with no other way to choose should go on with.
    pub fn current_session(&self) -> Result<Option<String>> {
        self.store.read(|db| db.meta("current"))
    }

    pub fn set_current_session(&self, session: &str) -> Result<()> {
        self.store.write("sessions.current", |db| db.set_meta("current", session))
    }
}
