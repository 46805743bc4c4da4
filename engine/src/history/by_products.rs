//! Tells by its name what a git-ignored file is likely to be.

use bstr::ByteSlice;

use crate::model::path::TreePath;

const BUILD_FOLDERS: [&str; 9] = ["dist", "build", "out", "target", "bin", "obj", ".next", ".nuxt", ".output"];
const BUILD_EXTENSIONS: [&str; 7] = ["o", "a", "so", "pyc", "class", "map", "tsbuildinfo"];
const OTHER_FOLDERS: [&str; 5] = ["log", "logs", "tmp", "temp", "coverage"];
const OTHER_EXTENSIONS: [&str; 5] = ["log", "pid", "swp", "DS_Store", "eslintcache"];

pub(super) fn is_among(names: &[&str], name: &[u8]) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
}

/// Without the number that a rotated log or a library has after it.
pub(super) fn extension_of(path: &TreePath) -> Option<&[u8]> {
    path.name().split_str(".").skip(1).filter(|part| !part.iter().all(u8::is_ascii_digit)).last()
}

fn is_named_after(path: &TreePath, folders: &[&str], extensions: &[&str]) -> bool {
    extension_of(path).is_some_and(|extension| is_among(extensions, extension))
        || path.ancestors().any(|folder| is_among(folders, folder.name()))
}

pub fn is_named_like_build_output(path: &TreePath) -> bool {
    is_named_after(path, &BUILD_FOLDERS, &BUILD_EXTENSIONS)
        || path.ancestors().any(|folder| folder.name().ends_with(b".egg-info"))
}

/// A log, a temporary file or a report.
pub(super) fn is_named_like_a_leftover(path: &TreePath) -> bool {
    is_named_after(path, &OTHER_FOLDERS, &OTHER_EXTENSIONS)
}

/// A log or the like by its own name, in whichever folder.
pub fn has_a_leftovers_extension(path: &TreePath) -> bool {
    is_named_after(path, &[], &OTHER_EXTENSIONS)
}

/// A log, build output or the like, which a program can make again.
pub fn is_named_like_a_by_product(path: &TreePath) -> bool {
    is_named_like_build_output(path) || is_named_like_a_leftover(path)
}

/// Private settings such as `.env` or `config.local.json`, which people write by hand.
pub fn is_named_like_settings(path: &TreePath) -> bool {
    path.name().split_str(".").skip(1).any(|part| matches!(part, b"env" | b"envrc" | b"local"))
}
