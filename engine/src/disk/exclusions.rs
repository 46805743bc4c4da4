//! The paths that are never stored, restored or deleted.

use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use crate::disk::folding::Folding;
use crate::disk::patterns::Patterns;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::path::{TreePath, ordinary};
use crate::model::problem::Problem;
use crate::model::state::Reason;

pub const IGNORE_FILE: &str = ".filesnapignore";
const MAX_IGNORE_FILE_BYTES: u64 = 1 << 20;

pub struct Exclusions {
    root: PathBuf,
    /// The ignore file's patterns, one to a line. Points keep them, since a plan obeys its target's too.
    pub patterns: String,
    matcher: Patterns,
    pub folding: Folding,
    /// The paths that are excluded whatever the patterns say, by their keys under `folding`.
    fixed: Vec<(TreePath, Reason)>,
    purged_patterns: Option<Box<Self>>,
    /// This digest changes whenever the verdict on any path could.
    pub digest: Hash,
}

impl Exclusions {
    /// `fixed` adds paths that are excluded, with all below them, whatever the patterns say.
    pub fn new(root: &Path, patterns: String, fixed: Vec<(TreePath, Reason)>) -> Result<Self> {
        let folding = Folding::of(root);
        let matcher = Patterns::strict(&patterns, folding).map_err(|error| bad_pattern(root, folding, &error))?;
        let fixed: Vec<_> = fixed.into_iter().map(|(path, reason)| (folding.path_key(&path), reason)).collect();
        let digest = Hash::of(patterns.as_bytes()).then(&[folding.case.into(), folding.form.into()]);
        let digest = fixed.iter().fold(digest, |digest, (path, _)| digest.then(path.bytes()));
        Ok(Self { root: root.to_owned(), patterns, matcher, folding, fixed, purged_patterns: None, digest })
    }

    /// Adds patterns that no rule of the ignore file can take back.
    pub fn and_purged(self, patterns: String) -> Result<Self> {
        if patterns.is_empty() {
            return Ok(self);
        }
        let purged = Self::new(&self.root, patterns, vec![])?;
        Ok(Self { digest: self.digest.then(purged.digest.bytes()), purged_patterns: Some(Box::new(purged)), ..self })
    }

    /// The verdict on a path whose directory is known not to be excluded.
    pub fn of_entry(&self, path: &TreePath, is_directory: bool) -> Option<Reason> {
        if is_version_control(path.name()) {
            return Some(Reason::VersionControl);
        }
        self.by_rules(path, is_directory)
    }

    /// The verdict of the rules alone, for a path that may be in a repository.
    pub fn by_rules(&self, path: &TreePath, is_directory: bool) -> Option<Reason> {
        self.fixed_over(path)
            .or_else(|| self.purged_patterns.as_ref()?.by_rules(path, is_directory).and(Some(Reason::Purged)))
            .or_else(|| self.matches(&path.bytes().to_path_lossy(), is_directory).then_some(Reason::Excluded))
    }

    pub fn of(&self, path: &TreePath, is_directory: bool) -> Option<Reason> {
        if path.is_outside() {
            return self.of_outside(path, is_directory);
        }
        path.ancestors().find_map(|parent| self.of_entry(&parent, true)).or_else(|| self.of_entry(path, is_directory))
    }

    /// The verdict on a path outside the workspace. Each name that it does not share with the workspace's path is
    /// judged alone, so `*.pem` holds everywhere.
    fn of_outside(&self, path: &TreePath, is_directory: bool) -> Option<Reason> {
        if let Some(reason) = self.fixed_over(path) {
            return Some(reason);
        }
        if path.bytes().split_str("/").any(is_version_control) {
            return Some(Reason::VersionControl);
        }
        if self.purged_patterns.as_ref().is_some_and(|purged| purged.of_outside(path, is_directory).is_some()) {
            return Some(Reason::Purged);
        }
        let (absolute, root) = (path.under(&self.root), ordinary(&self.root));
        let unshared = absolute.ancestors().take_while(|ancestor| !root.starts_with(ancestor));
        let mut names = unshared.filter_map(Path::file_name).enumerate();
        names.any(|(height, name)| self.matches(name.as_ref(), is_directory || height > 0)).then_some(Reason::Excluded)
    }

    /// Whether a rule that starts with `!` names the file.
    pub fn has_exception_for(&self, path: &TreePath) -> bool {
        self.matcher.ignores(&path.bytes().to_path_lossy(), false) == Some(false)
    }

    fn fixed_over(&self, path: &TreePath) -> Option<Reason> {
        let key = self.folding.path_key(path);
        self.fixed.iter().find(|(fixed, _)| fixed.covers(&key)).map(|&(_, reason)| reason)
    }

    fn matches(&self, path: &Path, is_directory: bool) -> bool {
        self.matcher.ignores(path, is_directory) == Some(true)
    }
}

/// Ignores case, since a file system that folds case opens `.GIT` as `.git`.
pub fn is_version_control(name: &[u8]) -> bool {
    [".git", ".jj", ".hg", ".svn", ".sl", ".bzr", ".pijul", "_darcs"]
        .iter()
        .any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
}

/// The patterns of the workspace's ignore file. One that cannot be read is an error: going on without it would store
/// what it was meant to keep out.
pub fn read_patterns(root: &Path) -> Result<String> {
    let path = root.join(IGNORE_FILE);
    match fs::symlink_metadata(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(String::new()),
        _ => {}
    }
    let metadata = fs::metadata(&path).map_err(|error| bad_file(root, Problem::of_io(&error)))?;
    if !metadata.is_file() || metadata.len() > MAX_IGNORE_FILE_BYTES {
        return Err(bad_file(root, Problem::IgnoreFileTooLarge));
    }
    let bytes = fs::read(&path).map_err(|error| bad_file(root, Problem::of_io(&error)))?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| bad_file(root, Problem::NotUtf8))?;
    Ok(rules_in(&text).join("\n"))
}

fn rules_in(text: &str) -> Vec<&str> {
    text.split(['\n', '\r']).map(trim_pattern).filter(|line| !line.is_empty() && !line.starts_with('#')).collect()
}

/// The rules to append to an ignore file's `text`, so that it lets in nothing that the patterns `in_force` keep out.
pub fn rules_to_keep<'a>(text: &str, in_force: &'a str) -> Vec<&'a str> {
    let (rules, mut in_force) = (rules_in(text), rules_in(in_force));
    let is_exception = |rule: &&str| rule.starts_with('!');
    if !rules.iter().chain(&in_force).any(is_exception) {
        in_force.retain(|rule| !rules.contains(rule));
        return in_force;
    }
    // The last rule that matches wins, so the order has to hold, and no new exception may follow a rule in force.
    let mut found = 0;
    for rule in &rules {
        if in_force.get(found) == Some(rule) {
            found += 1;
        } else if found > 0 && is_exception(rule) {
            return in_force;
        }
    }
    if found == in_force.len() { vec![] } else { in_force }
}

/// Unlike Git, this drops leading space too: an indented rule that silently matched nothing would leak a secret.
fn trim_pattern(line: &str) -> &str {
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let trimmed = line.trim_end();
    if trimmed.ends_with('\\') && line[trimmed.len()..].starts_with(' ') { &line[..=trimmed.len()] } else { trimmed }
}

/// The error names the line and does not quote it, because a failure's cause can reach dsh's log. A pattern that is not
/// in the file was typed by the user.
fn bad_pattern(root: &Path, folding: Folding, error: &ignore::Error) -> Error {
    let text = fs::read_to_string(root.join(IGNORE_FILE)).unwrap_or_default().replace("\r\n", "\n");
    match text.split(['\n', '\r']).position(|line| Patterns::strict(trim_pattern(line), folding).is_err()) {
        Some(index) => bad_file(root, Problem::BadLine { line: index + 1 }),
        None => bad_file(root, Problem::verbatim(error)),
    }
}

fn bad_file(root: &Path, cause: Problem) -> Error {
    Error::BadIgnoreFile { path: root.join(IGNORE_FILE).as_path().into(), cause: cause.into() }
}
