//! What Git would ignore and what it tracks, read from its files. Git itself is never run.

use std::collections::HashMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use gix_config::Source;
use gix_config::file::{Metadata, includes, init};
use gix_config::path::interpolate;
use parking_lot::Mutex;

use crate::disk::exclusions::Exclusions;
use crate::disk::folding::Folding;
use crate::disk::patterns::Patterns;
use crate::disk::platform;
use crate::disk::platform::Stamp;
use crate::model::hash::Hash;
use crate::model::path::{PathSet, TreePath};

const MAX_TEXT_BYTES: u64 = 16 << 20;

/// An unreadable file counts as empty. That is safe: Git's files only decide what shares a budget, never what is kept
/// out.
pub fn read_text(path: &Path) -> Vec<u8> {
    let mut text = Vec::new();
    let _ = platform::open_to_read(path).and_then(|file| file.take(MAX_TEXT_BYTES).read_to_end(&mut text));
    text
}

/// The directories of a work tree's repository, and its index. Make a new one to see a later index.
pub struct Layout {
    pub own: PathBuf,
    /// The directory that all work trees share. It differs from `own` in a linked work tree.
    pub common: PathBuf,
    /// Of the index and of `info/exclude`. They are taken before either is read, so a change meanwhile shows next time.
    pub stamps: [Option<Stamp>; 2],
    index: OnceLock<Option<gix_index::File>>,
}

impl Layout {
    pub fn of(top: &Path) -> Self {
        let dot_git = top.join(".git");
        let pointer = if dot_git.is_file() { read_text(&dot_git) } else { vec![] };
        Self::at(pointer.strip_prefix(b"gitdir:").map_or(dot_git, |path| top.join(path.trim().to_path_lossy())))
    }

    pub fn at(own: PathBuf) -> Self {
        let common = own.join(read_text(&own.join("commondir")).trim().to_path_lossy());
        let real = |path: PathBuf| dunce::canonicalize(&path).unwrap_or(path);
        let stamp = |path: PathBuf| fs::metadata(path).ok().map(|metadata| platform::stat(&metadata).stamp);
        let stamps = [stamp(own.join("index")), stamp(common.join("info/exclude"))];
        Self { own: real(own), common: real(common), stamps, index: OnceLock::new() }
    }

    /// The settings of the system, the user and the repository.
    pub fn config(&self) -> gix_config::File {
        let home = std::env::home_dir();
        let interpolation = interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
        let conditions = includes::conditional::Context { git_dir: Some(&self.own), branch_name: None };
        let options =
            init::Options { includes: includes::Options::follow(interpolation, conditions), ..Default::default() };
        // The config of Git's installation is left out, because finding it would start Git.
        let files = [Source::System, Source::Git, Source::User, Source::Local].into_iter().filter_map(|source| {
            let path = self.common.join(source.storage_location(&mut |name| std::env::var_os(name))?);
            path.is_file().then(|| Metadata::from(source).at(path))
        });
        gix_config::File::from_paths_metadata(files, options).ok().flatten().unwrap_or_default()
    }

    /// The user's own rules for every repository: the file that the setting names, or else the one called `name`.
    pub fn users_file(&self, top: &Path, setting: &str, name: &str) -> Option<PathBuf> {
        let home = std::env::home_dir();
        let interpolation = interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
        match self.config().path(setting) {
            Some(path) => Some(top.join(path.interpolate(interpolation).ok()?)),
            None => {
                let config_home =
                    std::env::var_os("XDG_CONFIG_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
                Some(config_home.or(Some(home?.join(".config")))?.join("git").join(name))
            }
        }
    }

    pub fn hash_kind(&self) -> gix_hash::Kind {
        hash_kind_of(&self.common)
    }

    pub fn index(&self) -> Option<&gix_index::File> {
        let parse = || {
            let path = self.own.join("index");
            platform::lstat(&path).ok().filter(|index| !platform::is_cloud_only(index))?;
            gix_index::File::at(path, self.hash_kind(), true, Default::default()).ok()
        };
        self.index.get_or_init(parse).as_ref()
    }

    fn is_same(&self, other: &Self) -> bool {
        self.own == other.own && self.stamps == other.stamps
    }
}

pub fn hash_kind_of(repository: &Path) -> gix_hash::Kind {
    let is_sha256 = read_text(&repository.join("config")).to_ascii_lowercase().contains_str("objectformat = sha256");
    if is_sha256 { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 }
}

/// Whether the directory has the shape of a repository, or of a linked work tree's part of one, whatever it is called.
fn has_repository_shape(directory: &Path) -> bool {
    let has = |name: &str| directory.join(name).exists();
    let is_head = |text: Vec<u8>| {
        text.starts_with(b"ref:") || text.get(..40).is_some_and(|id| id.iter().all(u8::is_ascii_hexdigit))
    };
    has("HEAD") && (has("objects") || has("commondir")) && is_head(read_text(&directory.join("HEAD")))
}

/// Whether the path is a repository or lies in one. A work tree may lie in its bare repository, and is not part of it.
pub fn is_in_repository(path: &Path) -> bool {
    path.ancestors().take_while(|directory| !directory.join(".git").exists()).any(has_repository_shape)
}

pub fn enclosing_top(root: &Path) -> Option<&Path> {
    root.ancestors().find(|directory| directory.join(".git").exists())
}

struct Repository {
    root: PathBuf,
    top: PathBuf,
    layout: Arc<Layout>,
    /// The names in the index by their keys, on a volume that folds names.
    tracked_keys: OnceLock<PathSet>,
}

impl Repository {
    /// A workspace path as the index spells it. The repository starts either inside the workspace or above it.
    fn name_of(&self, path: &TreePath) -> TreePath {
        TreePath::locate(&self.top, &path.under(&self.root))
    }

    /// The names in the index that start with `prefix`, without it, in order.
    fn tracked_after(&self, prefix: Vec<u8>) -> impl Iterator<Item = &[u8]> {
        let index = self.layout.index();
        let entries = index.and_then(|index| index.prefixed_entries(prefix.as_bstr())).unwrap_or_default();
        entries.iter().filter_map(move |entry| entry.path(index?).strip_prefix(&prefix[..]))
    }
}

/// The repositories that scans have met. An index is parsed only if it is needed, and again only when it changes.
#[derive(Default)]
pub struct Repositories(Mutex<HashMap<PathBuf, Arc<Repository>>>);

impl Repositories {
    /// Forgets the repositories that have changed, and returns whether there were any.
    pub fn drop_changed(&mut self) -> bool {
        let known = self.0.get_mut();
        let before = known.len();
        known.retain(|top, repository| repository.layout.is_same(&Layout::of(top)));
        known.len() < before
    }

    pub fn tops(&self) -> Vec<PathBuf> {
        self.0.lock().keys().cloned().collect()
    }

    /// The present layout, with the index that a scan has parsed if that still holds.
    pub fn layout(&self, top: &Path) -> Arc<Layout> {
        let (now, known) = (Layout::of(top), self.0.lock().get(top).map(|repository| repository.layout.clone()));
        known.filter(|known| known.is_same(&now)).unwrap_or_else(|| now.into())
    }

    fn at(&self, top: &Path, root: &Path) -> Arc<Repository> {
        let open = || {
            let layout = Layout::of(top).into();
            Arc::new(Repository { root: root.into(), top: top.into(), layout, tracked_keys: OnceLock::new() })
        };
        self.0.lock().entry(top.to_owned()).or_insert_with(open).clone()
    }
}

/// One ignore file. It is compiled only when a name has no cached verdict.
struct Layer {
    directory: PathBuf,
    text: Vec<u8>,
    matcher: OnceLock<Patterns>,
}

impl Layer {
    fn compile(&self, folding: Folding) -> Patterns {
        Patterns::lenient(self.text.to_str_lossy().trim_start_matches('\u{feff}'), folding)
    }
}

/// The rules in force in one directory.
#[derive(Clone)]
pub struct Scope {
    /// This digest changes whenever the verdict on any path could.
    pub digest: Hash,
    folding: Folding,
    layers: Vec<Arc<Layer>>,
    repository: Option<Arc<Repository>>,
}

impl Scope {
    /// The rules that a repository above the workspace brings into it.
    pub fn around(root: &Path, exclusions: &Exclusions, repositories: &Repositories) -> Self {
        let mut scope =
            Self { digest: exclusions.digest, folding: exclusions.folding, layers: vec![], repository: None };
        if let Some(top) = enclosing_top(root).filter(|top| *top != root) {
            scope.enter_repository(top, root, repositories);
            let between: Vec<_> = root.ancestors().skip(1).take_while(|above| above.starts_with(top)).collect();
            between.into_iter().rev().for_each(|directory| scope.add_gitignore(directory));
        }
        scope
    }

    pub fn enter_repository(&mut self, top: &Path, root: &Path, repositories: &Repositories) {
        let repository = repositories.at(top, root);
        self.layers.clear();
        repository.layout.users_file(top, "core.excludesFile", "ignore").inspect(|file| self.add(top, file));
        self.add(top, &repository.layout.common.join("info/exclude"));
        self.repository = Some(repository);
    }

    pub fn add_gitignore(&mut self, directory: &Path) {
        self.add(directory, &directory.join(".gitignore"));
    }

    fn add(&mut self, directory: &Path, file: &Path) {
        self.digest = self.digest.then(file.as_os_str().as_encoded_bytes());
        self.add_rules(directory, read_text(file));
    }

    pub fn add_rules(&mut self, directory: &Path, text: Vec<u8>) {
        self.digest = self.digest.then(&text);
        self.layers.push(Arc::new(Layer { directory: directory.to_owned(), text, matcher: OnceLock::new() }));
    }

    /// Whether the directory at `path` is a repository. One whose `HEAD` the enclosing repository tracks is a fixture,
    /// unless it is where that repository's own `.git` points.
    pub fn is_repository(&self, path: &TreePath, directory: &Path, may_have_head: bool) -> bool {
        if path.is_root() {
            return is_in_repository(directory);
        }
        let layout = self.repository.as_ref().map(|repository| &repository.layout);
        layout.is_some_and(|layout| layout.own == directory || layout.common == directory)
            || (may_have_head && has_repository_shape(directory) && !self.tracks(&path.join(b"HEAD"), false))
    }

    /// The nearest ignore file with an opinion decides.
    pub fn ignores(&self, path: &Path, is_directory: bool) -> bool {
        let opinion = |layer: &Arc<Layer>| {
            let matcher = layer.matcher.get_or_init(|| layer.compile(self.folding));
            matcher.ignores(path.strip_prefix(&layer.directory).ok()?, is_directory)
        };
        self.layers.iter().rev().find_map(opinion).unwrap_or(false)
    }

    /// Whether the index has the file, or anything in the directory, in any spelling that the volume takes for it.
    pub fn tracks(&self, path: &TreePath, is_directory: bool) -> bool {
        let Some(repository) = self.repository.as_ref().filter(|_| !path.is_outside()) else { return false };
        let name = repository.name_of(path);
        if self.folding.is_exact() {
            let is_listed = repository.tracked_after(name.bytes().into()).next() == Some(b"");
            return is_listed || (is_directory && self.tracked_in(path).next().is_some());
        }
        let key_of = |name: &[u8]| self.folding.path_key(&TreePath::new(name));
        let keys = repository.tracked_keys.get_or_init(|| repository.tracked_after(vec![]).map(key_of).collect());
        let key = self.folding.path_key(&name);
        keys.contains(&key) || (is_directory && keys.range(key.below()).next().is_some())
    }

    /// The names in a directory that the index has, or that lead to something that it has.
    pub fn tracked_in<'a>(&'a self, directory: &TreePath) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let below = self
            .repository
            .as_ref()
            .map(|repository| repository.tracked_after(repository.name_of(directory).join(b"").bytes().into()));
        below.into_iter().flatten().filter_map(|rest| rest.split_str("/").next())
    }
}
