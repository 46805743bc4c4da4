//! Reaches planned paths one directory handle at a time, so that no link is ever followed on the way.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};

use crate::disk::platform;
use crate::model::path::{TreePath, path_to_bytes};
use crate::model::state::{LinkTarget, State};

pub struct Disk {
    root: Dir,
}

/// A name in an open directory.
pub struct Spot {
    pub directory: Dir,
    pub name: PathBuf,
}

impl Disk {
    pub fn open(root: &Path) -> io::Result<Self> {
        let directory = Dir::open_ambient_dir(root, ambient_authority())?;
        if dunce::canonicalize(root)? != root {
            return Err(io::Error::other("it has been replaced by a link"));
        }
        Ok(Self { root: directory })
    }

    /// With `create`, missing directories on the way are made.
    pub fn spot(&self, path: &TreePath, create: bool) -> io::Result<Spot> {
        let spelled = path.under(Path::new(""));
        let is_top = |component: &Component| matches!(component, Component::Prefix(_) | Component::RootDir);
        let top: PathBuf = spelled.components().take_while(is_top).collect();
        let mut directory =
            if path.is_outside() { Dir::open_ambient_dir(top, ambient_authority())? } else { self.root.try_clone()? };
        let mut names = spelled.components().filter(|component| !is_top(component));
        let name = names.next_back().unwrap_or(Component::CurDir).as_os_str().into();
        for step in names {
            directory = match directory.open_dir_nofollow(step) {
                Err(error) if create && error.kind() == ErrorKind::NotFound => {
                    // Another thread may make it first.
                    let made = directory.create_dir(step);
                    directory.open_dir_nofollow(step).map_err(|error| made.err().unwrap_or(error))?
                }
                Err(_) if directory.symlink_metadata(step).is_ok_and(|found| !found.is_dir()) => {
                    return Err(io::Error::new(
                        ErrorKind::NotADirectory,
                        "a link or a file is in the place of its directory",
                    ));
                }
                opened => opened?,
            };
        }
        Ok(Spot { directory, name })
    }

    /// Fails unless the path is a directory with the mode `from`.
    pub fn change_mode(&self, directory: &TreePath, from: u32, to: u32) -> io::Result<()> {
        let spot = self.spot(directory, false)?;
        if spot.look()? != (State::Directory { mode: from }) {
            return Err(io::Error::other("its mode has changed"));
        }
        platform::set_directory_mode(&spot.directory, &spot.name, to)
    }

    /// Whether the path is in this state right now, by its bytes and not by its stamp.
    pub fn holds(&self, path: &TreePath, state: &State) -> bool {
        match self.spot(path, false) {
            Ok(spot) if spot.look().is_ok_and(|found| found == *state) => true,
            Ok(spot) => {
                state.is_absent() && platform::lists_name(&spot.directory, path.name()).is_ok_and(|listed| !listed)
            }
            Err(error) => state.is_absent() && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
        }
    }
}

impl Spot {
    pub fn look(&self) -> io::Result<State> {
        let metadata = match self.directory.symlink_metadata(&self.name) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(State::Absent),
            metadata => metadata?,
        };
        if metadata.is_symlink() {
            let target = self.directory.read_link_contents(&self.name)?;
            return Ok(State::Link(LinkTarget(path_to_bytes(&target).into())));
        }
        if metadata.is_dir() {
            return Ok(State::Directory { mode: platform::directory_mode(&metadata) });
        }
        if !metadata.is_file() {
            return Err(io::Error::other("it is a socket, a pipe or a device"));
        }
        let mut options = OpenOptions::new();
        let file = self
            .directory
            .open_with(&self.name, options.read(true).follow(FollowSymlinks::No).nonblock(true))?
            .into_std();
        let before = platform::stat(&file.metadata()?);
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(&file)?;
        // Being replaced by a rename changes a file's stamp too.
        if platform::stat(&file.metadata()?) != before {
            return Err(io::Error::other("it is being written"));
        }
        Ok(State::File { content: hasher.finalize().into(), size: hasher.count(), mode: before.mode })
    }
}
