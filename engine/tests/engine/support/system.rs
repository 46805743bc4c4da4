//! What the tests run on. `npm run check:platforms` sets these variables to stand in for macOS and Windows.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tempfile::TempDir;

/// A directory on another file system, to put the workspaces in.
const VOLUME: &str = "FILESNAP_TEST_VOLUME";
/// A program that runs the Windows engine with its arguments.
const WINE_ENGINE: &str = "FILESNAP_TEST_WINE_ENGINE";

pub fn engine() -> PathBuf {
    env::var_os(WINE_ENGINE).map_or(env!("CARGO_BIN_EXE_filesnap").into(), PathBuf::from)
}

/// The engine then knows neither links nor modes, although the tests' scripts do.
pub fn drives_wine() -> bool {
    env::var_os(WINE_ENGINE).is_some()
}

/// The first is for the store, and the last for the workspace.
pub fn scratch_directories() -> Vec<TempDir> {
    let on_volume = env::var_os(VOLUME).map(tempfile::tempdir_in);
    [tempfile::tempdir()].into_iter().chain(on_volume).map(Result::unwrap).collect()
}

/// Whether the engine finds a file under this other spelling of its name. It is found out by writing one.
pub fn takes_for_the_same(name: &str, other: &str) -> bool {
    if drives_wine() {
        return name.to_lowercase() == other.to_lowercase();
    }
    let scratch = scratch_directories().pop().unwrap();
    fs::write(scratch.path().join(name), "").unwrap();
    scratch.path().join(other).exists()
}

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    pub const FILE_MODES: &[u32] = &[0o644, 0o755];
    pub const DIRECTORY_MODES: &[u32] = &[0o755, 0o700];

    pub fn mode_of(path: &Path) -> u32 {
        fs::symlink_metadata(path).unwrap().permissions().mode() & 0o7777
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        fs::set_permissions(path, fs::Permissions::from_mode(mode))
    }

    pub fn link(target: &Path, path: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, path)
    }
}

#[cfg(windows)]
mod windows {
    use super::*;

    pub const FILE_MODES: &[u32] = &[0o644, 0o444];
    pub const DIRECTORY_MODES: &[u32] = &[0o755];

    pub fn mode_of(path: &Path) -> u32 {
        match fs::symlink_metadata(path).unwrap() {
            found if found.is_dir() => 0o755,
            found if found.permissions().readonly() => 0o444,
            _ => 0o644,
        }
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        fs::set_permissions(path, permissions)
    }

    pub fn link(_target: &Path, _path: &Path) -> io::Result<()> {
        Err(io::Error::other("a link needs Developer Mode, and Wine makes none"))
    }
}
