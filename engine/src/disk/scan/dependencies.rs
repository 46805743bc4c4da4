//! Tells the directories that a tool can make again, which scans leave out, from those that hold somebody's work.

use std::path::Path;

use crate::disk::git::Scope;
use crate::disk::platform;
use crate::model::path::TreePath;

const BY_NAME: [&str; 13] = [
    "node_modules",
    "bower_components",
    ".pnpm-store",
    ".venv",
    ".tox",
    ".nox",
    "__pycache__",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".gradle",
    ".turbo",
    ".parcel-cache",
];
const CACHE_MARKER: &str = "CACHEDIR.TAG";
const ENVIRONMENT_MARKER: &str = "pyvenv.cfg";
/// What people commit to keep a generated directory in a repository, or out of it.
const PLACEHOLDERS: [&str; 4] = [CACHE_MARKER, ".gitignore", ".gitkeep", ".keep"];
/// What venv, virtualenv, uv, pip and the Finder put at the top of a virtual environment.
const ENVIRONMENT_PARTS: [&str; 14] = [
    ENVIRONMENT_MARKER,
    "bin",
    "Scripts",
    "lib",
    "Lib",
    "lib64",
    "include",
    "Include",
    "share",
    "etc",
    "man",
    ".lock",
    "pip-selfcheck.json",
    ".DS_Store",
];

/// Whether its path alone shows a directory to hold installed packages or a cache.
pub fn is_named_as_dependency(directory: &TreePath) -> bool {
    match directory.steps()[..] {
        [.., b"Lib", b"site-packages"] => true,
        [.., b"lib" | b"lib64", version, b"site-packages"] => version.starts_with(b"py"),
        [.., name] => is_among(name, &BY_NAME),
        [] => false,
    }
}

pub fn is_marker(name: &[u8]) -> bool {
    is_among(name, &[CACHE_MARKER, ENVIRONMENT_MARKER])
}

/// Whether a directory that has a marker is the tool's alone. A tool that is pointed at a source folder, as by
/// `python -m venv backend`, leaves its marker there too.
pub fn is_wholly_generated(directory: &TreePath, on_disk: &Path, scope: &Scope) -> bool {
    let has = |name: &str| platform::lstat(&on_disk.join(name)).is_ok();
    if directory.is_root() || has(".git") || scope.tracked_in(directory).any(|name| !is_among(name, &PLACEHOLDERS)) {
        return false;
    }
    let is_part = |name: &[u8]| is_among(name, &ENVIRONMENT_PARTS) || is_among(name, &PLACEHOLDERS);
    // A cache's files can have any names, so only a virtual environment can be checked for files that are not the
    // tool's.
    !has(ENVIRONMENT_MARKER)
        || platform::list(on_disk)
            .is_ok_and(|entries| entries.flatten().all(|entry| is_part(entry.file_name().as_encoded_bytes())))
}

fn is_among(name: &[u8], names: &[&str]) -> bool {
    names.iter().any(|other| other.as_bytes() == name)
}
