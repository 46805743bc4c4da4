//! Tells a build's output from its sources. A point holds no times, so this decides which time a restored file gets.

use bstr::ByteSlice;

use crate::history::by_products::{
    extension_of, is_among, is_named_like_a_leftover, is_named_like_build_output, is_named_like_settings,
};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::State;
use crate::store::Store;

/// The files of tools that compare times, and whose targets can have any name.
const RULE_FILES: [&str; 6] = ["Makefile", "makefile", "GNUmakefile", "build.ninja", "Rakefile", "Snakefile"];
/// What a compiler or a build tool reads, even if Git ignores it.
const SOURCE_EXTENSIONS: [&str; 24] = [
    "c", "cc", "cpp", "cxx", "h", "hh", "hpp", "m", "s", "rs", "go", "java", "kt", "cs", "swift", "ts", "tsx", "py",
    "rb", "sh", "mk", "cmake", "config", "conf",
];

/// Whether the file at this path of the tree is what a build made. When in doubt it is a source, since a source that is
/// taken for output could hide a change from the build.
pub fn is_build_output(store: &Store, tree: Hash, path: &TreePath) -> bool {
    let has = |path: &TreePath| {
        store.state(tree, path).is_ok_and(|state| state.is_ok_and(|state| matches!(state, State::File { .. })))
    };
    let has_above = |names: &[&str]| {
        let mut folders = path.ancestors().chain([TreePath::default()]);
        folders.any(|folder| names.iter().any(|name| has(&folder.join(name.as_bytes()))))
    };
    let Ok(entry) = store.entry(tree, path) else { return false };
    let Ok(State::File { content, mode, .. }) = entry.node.state() else { return false };
    if path.is_outside() || is_named_like_settings(path) {
        return false;
    }
    let is_source = || extension_of(path).is_some_and(|extension| is_among(&SOURCE_EXTENSIONS, extension));
    let is_program = || mode & 0o100 != 0 && store.head(content).is_ok_and(|head| starts_like_a_program(&head));
    let is_output = if entry.git_ignored {
        is_named_like_build_output(path) || (!is_source() && !is_named_like_a_leftover(path) && has_above(&RULE_FILES))
    } else {
        // Where a project lists its output, what it does not list is a source, whatever its folder is called.
        is_named_like_build_output(path) && !is_source() && !has_above(&[".gitignore"])
    };
    is_output || is_program()
}

/// ELF or Mach-O.
fn starts_like_a_program(head: &[u8]) -> bool {
    head.starts_with_str(b"\x7fELF") || head.starts_with_str(b"\xcf\xfa\xed\xfe")
}
