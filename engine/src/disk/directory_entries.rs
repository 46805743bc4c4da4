//! Reaches planned paths one directory handle at a time, so that no link is ever followed on the way.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use crate::disk::folding::Folding;
use crate::disk::platform;
use crate::disk::platform::{Directory, Kind};
use crate::model::path::{TreePath, ordinary, path_to_bytes};
use crate::model::problem::Problem;
use crate::model::state::{LinkTarget, State};

/// The mode of a new directory before the umask is applied.
const NEW_DIRECTORY_MODE: u32 = 0o777;

pub struct Disk {
    root: Directory,
    root_path: PathBuf,
    folding: OnceLock<Folding>,
}

/// A name in an open directory.
pub struct DirectoryEntry {
    pub directory: Directory,
    pub name: PathBuf,
}

impl Disk {
    pub fn open(root: &Path) -> io::Result<Self> {
        let directory = Directory::open(root)?;
        if platform::real_path(root)? != ordinary(root) {
            return Err(io::Error::other(Problem::ReplacedByLink));
        }
        Ok(Self { root: directory, root_path: root.to_owned(), folding: OnceLock::new() })
    }

    pub fn folding(&self) -> Folding {
        *self.folding.get_or_init(|| Folding::of(&self.root_path))
    }

    /// With `create`, missing directories on the way are made.
    pub fn entry(&self, path: &TreePath, create: bool) -> io::Result<DirectoryEntry> {
        let spelled = path.under(Path::new(""));
        let is_top = |step: &Component| path.is_outside() && matches!(step, Component::Prefix(_) | Component::RootDir);
        let top: PathBuf = spelled.components().take_while(is_top).collect();
        let steps = spelled.components().skip_while(is_top).map(|step| match step {
            Component::Normal(name) => Ok(Path::new(name)),
            _ => Err(ErrorKind::InvalidFilename.into()),
        });
        let mut steps = steps.collect::<io::Result<Vec<_>>>()?;
        let name = steps.pop().unwrap_or(Path::new(".")).into();
        let mut directory = if path.is_outside() { Directory::open(&top)? } else { self.root.try_clone()? };
        let is_in_the_way = |kind| matches!(kind, Kind::File { .. } | Kind::Link | Kind::Special);
        for step in steps {
            directory = match directory.enter(step) {
                Err(error) if create && error.kind() == ErrorKind::NotFound => {
                    // Another thread may make it first.
                    let made = directory.create_directory(step, NEW_DIRECTORY_MODE);
                    directory.enter(step).map_err(|error| made.err().unwrap_or(error))?
                }
                Err(_) if directory.kind(step).is_ok_and(is_in_the_way) => {
                    return Err(io::Error::new(ErrorKind::NotADirectory, Problem::DirectoryInTheWay));
                }
                opened => opened?,
            };
        }
        Ok(DirectoryEntry { directory, name })
    }

    /// The name under which the directory lists what is at the entry, if that is not the entry's own.
    pub fn other_spelling(&self, entry: &DirectoryEntry) -> Option<PathBuf> {
        let listed = self.folding().find(entry.directory.names().ok()?, entry.name.as_os_str().as_encoded_bytes())?;
        (listed != entry.name).then(|| listed.into())
    }

    /// Fails unless the path is a directory with the mode `from`.
    pub fn change_mode(&self, directory: &TreePath, from: u32, to: u32) -> io::Result<()> {
        let entry = self.entry(directory, false)?;
        if entry.look()? != (State::Directory { mode: from }) {
            return Err(io::Error::other(Problem::ModeChanged));
        }
        entry.directory.set_mode(&entry.name, to)
    }

    /// Whether the path is in this state right now, by its bytes and not by its stamp.
    pub fn holds(&self, path: &TreePath, state: &State) -> bool {
        self.compare(path, state).unwrap_or(false)
    }

    /// Whether another scan would find the path in another state. One that merely cannot be looked at, because it is
    /// locked or the system refuses its name, has not changed: every new plan would list it again.
    pub fn has_changed(&self, path: &TreePath, state: &State) -> bool {
        match self.compare(path, state) {
            Ok(is_same) => !is_same,
            // The system never gives this kind of error. Our own code uses it for a change that it saw, such as a write
            // in progress.
            Err(error) if error.kind() == ErrorKind::Other => true,
            Err(_) => !state.is_absent() && platform::lstat(&path.under(&self.root_path)).is_err(),
        }
    }

    fn compare(&self, path: &TreePath, state: &State) -> io::Result<bool> {
        let found = self.entry(path, false).and_then(|entry| Ok((entry.directory.kind(&entry.name)?, entry)));
        match (found, state) {
            (Err(error), _) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Ok(state.is_absent())
            }
            (_, State::Absent) => Ok(!self.is_listed(path)?),
            (Ok((kind, _)), &State::File { size, mode, .. }) if kind != (Kind::File { size, mode }) => Ok(false),
            (found, _) => Ok(found?.1.look()? == *state),
        }
    }

    /// Whether each name on the way is spelled just so. On a volume that folds names, a look-up also finds the others.
    fn is_listed(&self, path: &TreePath) -> io::Result<bool> {
        let upwards: Vec<_> = [path.clone()].into_iter().chain(path.ancestors()).collect();
        for step in upwards.iter().rev() {
            let DirectoryEntry { directory, name } = self.entry(step, false)?;
            if !directory.names()?.contains(&name.into_os_string()) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl DirectoryEntry {
    pub fn look(&self) -> io::Result<State> {
        match self.directory.kind(&self.name) {
            Ok(Kind::File { .. }) => self.read(),
            Ok(Kind::Link) => Ok(State::Link(LinkTarget(path_to_bytes(&self.directory.read_link(&self.name)?).into()))),
            Ok(Kind::Directory { mode }) => Ok(State::Directory { mode }),
            Ok(Kind::Special) => Err(io::Error::other(Problem::SpecialFile)),
            Ok(Kind::CloudOnly) => Err(platform::cloud_only()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(State::Absent),
            Err(error) => Err(error),
        }
    }

    fn read(&self) -> io::Result<State> {
        let file = self.directory.open_file(&self.name)?;
        let before = platform::stat(&file.metadata()?);
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(&file)?;
        // Being replaced by a rename changes a file's stamp too.
        if platform::stat(&file.metadata()?) != before {
            return Err(io::Error::other(Problem::BeingWritten));
        }
        Ok(State::File { content: hasher.finalize().into(), size: hasher.count(), mode: before.mode })
    }
}
