//! Tells by its name what a git-ignored file is likely to be.

use bstr::ByteSlice;

use crate::model::path::TreePath;

const FOLDERS: [&str; 14] = [
    "log", "logs", "tmp", "temp", "dist", "build", "out", "target", "bin", "obj", "coverage", ".next", ".nuxt",
    ".output",
];
const EXTENSIONS: [&str; 12] =
    ["log", "pid", "o", "a", "so", "pyc", "class", "map", "tsbuildinfo", "swp", "DS_Store", "eslintcache"];

/// A log, build output or the like, which a program can make again.
pub fn is_named_like_a_by_product(path: &TreePath) -> bool {
    let is_among = |names: &[&str], name: &[u8]| names.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()));
    // A rotated log has a number after its extension.
    let extension = path.name().split_str(".").skip(1).filter(|part| !part.iter().all(u8::is_ascii_digit)).last();
    extension.is_some_and(|extension| is_among(&EXTENSIONS, extension))
        || path.ancestors().any(|folder| is_among(&FOLDERS, folder.name()) || folder.name().ends_with(b".egg-info"))
}

/// Private settings such as `.env` or `config.local.json`, which people write by hand.
pub fn is_named_like_settings(path: &TreePath) -> bool {
    path.name().split_str(".").skip(1).any(|part| matches!(part, b"env" | b"envrc" | b"local"))
}
