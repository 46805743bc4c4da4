//! Paths as points hold them: exact bytes, the same on every system.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf, Prefix};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A path as a point holds it: relative to the workspace with `/`, or absolute outside it. Empty for the workspace.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "WirePath", try_from = "WirePath")]
pub struct TreePath(BString);

impl TreePath {
    /// Takes the bytes as they are. [`Workspace::locate`](Workspace::locate) takes a path as people type it.
    pub fn new(bytes: impl Into<BString>) -> Self {
        Self(bytes.into())
    }

    /// Resolves `path` against `root` by its spelling alone, without following links.
    pub(crate) fn locate(root: &Path, path: &Path) -> Self {
        let (root, mut absolute) = (ordinary(root), PathBuf::new());
        for component in root.join(ordinary(path)).components() {
            match component {
                Component::ParentDir => drop(absolute.pop()),
                other => absolute.push(other),
            }
        }
        Self::new(path_to_bytes(absolute.strip_prefix(&root).unwrap_or(&absolute)))
    }

    /// The exact bytes, which need not be UTF-8.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_outside(&self) -> bool {
        self.0.to_path_lossy().has_root()
    }

    /// The path on disk.
    pub fn under(&self, root: &Path) -> PathBuf {
        root.join(self.0.to_path_lossy())
    }

    pub(crate) fn join(&self, name: &[u8]) -> Self {
        if self.is_root() { Self::new(name) } else { Self::new([&self.0, &b"/"[..], name].concat()) }
    }

    pub(crate) fn name(&self) -> &[u8] {
        self.0.rsplit_once_str("/").map_or(&self.0, |(_, name)| name)
    }

    /// The directory whose tree lists this path. For an outside path, that is the workspace.
    pub(crate) fn parent(&self) -> Self {
        self.ancestors().next().unwrap_or_default()
    }

    /// The names that lead to this path from a point's root tree, where an outside path is a single entry.
    pub(crate) fn steps(&self) -> Vec<&[u8]> {
        match self {
            root if root.is_root() => vec![],
            outside if outside.is_outside() => vec![&self.0],
            _ => self.0.split_str("/").collect(),
        }
    }

    /// The directories between the workspace and this path, nearest first. An outside path has none.
    pub(crate) fn ancestors(&self) -> impl Iterator<Item = Self> + '_ {
        let inside: &[u8] = if self.is_outside() { &[] } else { &self.0 };
        inside.rfind_iter("/").map(|slash| Self::new(&inside[..slash]))
    }

    /// Whether `other` is this path or lies below it.
    pub fn covers(&self, other: &Self) -> bool {
        if self.is_root() {
            return !other.is_outside();
        }
        other.0.strip_prefix(self.bytes()).is_some_and(|rest| matches!(rest.first(), None | Some(b'/')))
    }

    /// Bounds every path below this one in a sorted collection. `0` is the byte after `/`.
    pub(crate) fn below(&self) -> (Bound<Self>, Bound<Self>) {
        if self.is_root() {
            return (Bound::Unbounded, Bound::Unbounded);
        }
        let with = |end: &[u8]| Self::new([self.bytes(), end].concat());
        (Bound::Included(with(b"/")), Bound::Excluded(with(b"0")))
    }
}

/// Paths that a scan must look at, whatever its budgets say.
pub(crate) type PathSet = BTreeSet<TreePath>;

/// The names in `directory` that are in `paths` or lead to one of them.
pub(crate) fn names_in<'a>(paths: &'a PathSet, directory: &TreePath) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    let start = if directory.is_root() { 0 } else { directory.bytes().len() + 1 };
    let inside = paths.range(directory.below()).filter(|path| !path.is_outside());
    inside.filter_map(move |path| path.bytes()[start..].split_str("/").next())
}

impl fmt::Display for TreePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for TreePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<&str> for TreePath {
    fn from(path: &str) -> Self {
        Self::new(path)
    }
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct WirePath {
    /// Relative to the workspace with `/`, or absolute outside it.
    path: String,
    /// The exact bytes in base64, when `path` is not UTF-8 and so is only fit for display.
    #[serde(skip_serializing_if = "Option::is_none")]
    path_bytes: Option<String>,
}

/// Derived, it could not be flattened.
impl TS for TreePath {
    type WithoutGenerics = Self;
    type OptionInnerType = Self;

    fn name(config: &ts_rs::Config) -> String {
        WirePath::name(config)
    }

    fn inline(config: &ts_rs::Config) -> String {
        WirePath::name(config)
    }

    fn inline_flattened(config: &ts_rs::Config) -> String {
        WirePath::name(config)
    }
}

impl From<TreePath> for WirePath {
    fn from(path: TreePath) -> Self {
        let (path, path_bytes) = to_wire(&path.0);
        Self { path, path_bytes }
    }
}

impl TryFrom<WirePath> for TreePath {
    type Error = base64::DecodeError;

    fn try_from(wire: WirePath) -> Result<Self, Self::Error> {
        from_wire(wire.path, wire.path_bytes).map(Self)
    }
}

/// JSON carries only Unicode, so other bytes travel as text for display plus base64.
pub(crate) fn to_wire(bytes: &[u8]) -> (String, Option<String>) {
    (bytes.to_str_lossy().into_owned(), (!bytes.is_utf8()).then(|| BASE64_STANDARD.encode(bytes)))
}

pub(crate) fn from_wire(text: String, exact: Option<String>) -> Result<BString, base64::DecodeError> {
    exact.map_or(Ok(text.into()), |exact| BASE64_STANDARD.decode(exact).map(BString::from))
}

pub(crate) fn parents_of<'a>(paths: impl Iterator<Item = &'a TreePath>) -> HashSet<TreePath> {
    let mut parents = HashSet::new();
    for path in paths {
        path.ancestors().all(|parent| parents.insert(parent));
    }
    parents
}

/// A path without the `\\?\` that Windows puts before one that is long, on a share or has a reserved name. Only in this
/// form can two paths be compared.
pub(crate) fn ordinary(path: &Path) -> Cow<'_, Path> {
    let mut components = path.components();
    let Some(Component::Prefix(prefix)) = components.next() else { return path.into() };
    let mut ordinary = match prefix.kind() {
        Prefix::VerbatimDisk(letter) => PathBuf::from(format!(r"{}:\", char::from(letter))),
        Prefix::VerbatimUNC(server, share) => PathBuf::from(format!(r"\\{}\{}\", server.display(), share.display())),
        _ => return path.into(),
    };
    ordinary.extend(components.filter(|component| *component != Component::RootDir));
    ordinary.into()
}

/// A path's bytes, with `/` between its names on every system.
pub(crate) fn path_to_bytes(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_encoded_bytes();
    if cfg!(windows) { bytes.replace("\\", "/") } else { bytes.to_vec() }
}
