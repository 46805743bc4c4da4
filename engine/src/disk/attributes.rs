//! What Git does to a file's bytes when it adds the file, read from its attributes and settings.

use std::path::Path;

use bstr::ByteSlice;
use gix_attributes::glob::pattern::Case;
use gix_attributes::search::{MetadataCollection, Outcome};
use gix_attributes::{Search, StateRef};

use crate::disk::git::{Layout, read_text};
use crate::model::error::{At, Result};
use crate::model::path::TreePath;

const ATTRIBUTES_FILE: &[u8] = b".gitattributes";

#[derive(Clone, Copy, PartialEq)]
pub enum Endings {
    Kept,
    /// CRLF becomes LF.
    Normalised,
    /// CRLF becomes LF if the file looks like text, and Git does not hold it with CRLF already.
    Guessed,
    /// Neither an attribute nor a setting that can be read here says.
    Unstated,
}

pub struct Conversion {
    pub endings: Endings,
    pub is_for_lfs: bool,
    /// Git runs a program on the file, so its blob may be quite unlike it.
    pub has_filter: bool,
}

/// The rules of one repository, but for those in its work tree.
pub struct Attributes {
    global: Vec<u8>,
    info: Vec<u8>,
    case: Case,
    by_default: Endings,
    /// Without the filter, Git ignores `filter=lfs`.
    pub has_lfs_filter: bool,
}

impl Attributes {
    pub fn of(top: &Path) -> Self {
        let layout = Layout::of(top);
        let config = layout.config();
        let is_on = |key: &str| config.boolean(key).ok().flatten();
        let is_input = config.string("core.autocrlf").is_some_and(|value| value.eq_ignore_ascii_case(b"input"));
        Self {
            global: layout.users_file(top, "core.attributesFile", "attributes").map_or(vec![], |file| read_text(&file)),
            info: read_text(&layout.common.join("info/attributes")),
            case: if is_on("core.ignoreCase") == Some(true) { Case::Fold } else { Case::Sensitive },
            by_default: if is_input || is_on("core.autocrlf") == Some(true) {
                Endings::Guessed
            } else {
                Endings::Unstated
            },
            has_lfs_filter: ["filter.lfs.clean", "filter.lfs.process"].iter().any(|&key| config.string(key).is_some()),
        }
    }

    /// Paths start at the top of the work tree. `read` gives a file's text, or nothing if there is none.
    pub fn conversion(&self, path: &TreePath, read: impl Fn(&TreePath) -> Result<Vec<u8>>) -> Result<Conversion> {
        let (top, mut names) = (Path::new(""), MetadataCollection::default());
        let mut search = Search::new_globals(None::<&Path>, &mut vec![], &mut names).at(top)?;
        let mut add = |text: &[u8], folder: &TreePath| {
            let file = folder.join(ATTRIBUTES_FILE).under(top);
            search.add_patterns_buffer(text, file.clone(), Some(top), &mut names, folder.is_root()).at(&file)
        };
        let folders: Vec<_> = path.ancestors().chain([TreePath::default()]).collect();
        add(&self.global, &TreePath::default())?;
        folders.iter().rev().try_for_each(|folder| add(&read(&folder.join(ATTRIBUTES_FILE))?, folder))?;
        add(&self.info, &TreePath::default())?;

        let mut outcome = Outcome::default();
        outcome.initialize(&names);
        search.pattern_matching_relative_path(path.bytes().as_bstr(), self.case, Some(false), &mut outcome);
        let state = |name: &str| {
            let mut states = outcome.iter().map(|found| found.assignment).filter(|it| it.name.as_str() == name);
            states.next().map(|it| it.state).filter(|state| *state != StateRef::Unspecified)
        };
        let endings = match state("text").or(state("crlf")) {
            Some(StateRef::Unset) => Endings::Kept,
            Some(text) if text.as_bstr() == Some("auto".into()) => Endings::Guessed,
            Some(_) => Endings::Normalised,
            None if state("eol").is_some_and(|eol| eol.as_bstr().is_some()) => Endings::Normalised,
            None => self.by_default,
        };
        let is_for_lfs = state("filter").is_some_and(|it| it.as_bstr() == Some("lfs".into()));
        Ok(Conversion { endings, is_for_lfs, has_filter: state("filter").is_some_and(|it| it.as_bstr().is_some()) })
    }
}

/// Git's own guess, by which it leaves line endings alone.
pub fn looks_binary(bytes: &[u8]) -> bool {
    let bytes = bytes.strip_suffix(b"\x1a").unwrap_or(bytes);
    let has_lone_return = bytes.find_iter("\r").any(|at| bytes.get(at + 1) != Some(&b'\n'));
    let in_lines = || bytes.iter().filter(|byte| !b"\r\n".contains(byte));
    let unprintable = in_lines().filter(|byte| byte.is_ascii_control() && !b"\x08\t\x1b\x0c".contains(byte)).count();
    has_lone_return || bytes.contains(&0) || (in_lines().count() - unprintable) / 128 < unprintable
}
