//! Reads what a repository has besides its objects, without credentials and without what is excluded.

use std::collections::BTreeMap;
use std::fs;
use std::io::{ErrorKind, Read};
use std::path::Path;

use bstr::{BString, ByteSlice};
use gix_hash::ObjectId;

use crate::disk::exclusions::Exclusions;
use crate::disk::platform;
use crate::disk::platform::Stat;
use crate::disk::reftable::{Table, Target};
use crate::disk::repository_copy::credentials::{Config, cleaned, is_credential_file, without_logins};
use crate::disk::scan::found::Found;
use crate::disk::scan::read::is_racy;
use crate::model::error::{At, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::state::Reason;
use crate::model::tree::Node;
use crate::store::faults;

/// A file that is not Git's own and is larger than this is stored without a search for credentials.
pub const TEXT_BYTES: u64 = 1 << 20;
/// These files are left out. They quote work files whatever the exclusions say, and Git does without them.
const LEFTOVERS: [&str; 5] = ["lost-found", "rr-cache", "MERGE_RR", "ADD_EDIT.patch", "addp-hunk-edit.diff"];
/// Git writes this file before it removes a loose reference.
const READ_LAST: &str = "packed-refs";

/// What a file or directory is to Git.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// The directory of a repository, or of one of its work trees.
    Top,
    /// A directory that only leads to repositories or work trees.
    Holder,
    References,
    Logs,
    Tables,
    Index,
    Objects,
    /// Git LFS's directory, and its objects.
    Lfs,
    LfsObjects,
    Hooks,
    Config,
    Other,
    Skipped,
}

impl Role {
    /// `has` says whether the child is a directory with a certain name in it.
    pub fn of_child(self, name: &[u8], has: impl Fn(&str) -> bool) -> Self {
        match (self, name) {
            _ if name.ends_with(b".lock") && self != Self::Hooks => Self::Skipped,
            (Self::Top, b"HEAD" | b"refs" | b"packed-refs" | b"shallow") => Self::References,
            (Self::Top, b"logs" | b"FETCH_HEAD") => Self::Logs,
            (Self::Top, b"reftable") => Self::Tables,
            (Self::Top, b"index") => Self::Index,
            (Self::Top, b"objects") => Self::Objects,
            (Self::Top, b"lfs") => Self::Lfs,
            (Self::Top, b"hooks") => Self::Hooks,
            (Self::Top, b"config" | b"config.worktree") => Self::Config,
            (Self::Top, b"modules" | b"worktrees") => Self::Holder,
            (Self::Top, b"gc.pid") => Self::Skipped,
            (Self::Top, _) if name.ends_with(b"_EDITMSG") || LEFTOVERS.iter().any(|it| it.as_bytes() == name) => {
                Self::Skipped
            }
            (Self::Lfs, b"objects") => Self::LfsObjects,
            (Self::Lfs, _) => Self::Skipped,
            (Self::Top | Self::Holder | Self::Other, _) if has("HEAD") && (has("objects") || has("commondir")) => {
                Self::Top
            }
            (Self::Top, _) => Self::Other,
            (inherited, _) => inherited,
        }
    }

    /// What may be stored of a file's text, if anything.
    pub fn clean(self, name: &[u8], text: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::References => Some(text.into()),
            Self::Logs | Self::Hooks if !text.contains(&0) => Some(without_logins(text)),
            _ => cleaned(name, text),
        }
    }
}

pub enum Content {
    Directory,
    Text(Vec<u8>),
    Table(Table),
    /// A repository inside this one, as a submodule's is.
    Repository,
    /// The file is read only when it is stored.
    OnDisk,
    Link(Node),
}

pub struct Part {
    /// The path from the workspace's root.
    pub path: TreePath,
    pub role: Role,
    pub mode: u32,
    pub stat: Option<Stat>,
    pub content: Content,
}

/// The rules for paths in `.git`.
pub struct Rules<'a> {
    pub all: &'a Exclusions,
    /// The rules that name `.git`. Only these reach Git's own files, since a rule `logs/` or `build` is not meant for a
    /// reflog or a branch.
    pub naming_git: Exclusions,
}

impl Rules<'_> {
    pub fn excludes(&self, path: &TreePath, role: Role, is_directory: bool) -> bool {
        let is_gits_own = !matches!(role, Role::Other | Role::Hooks) || (is_directory && role == Role::Hooks);
        match self.all.by_rules(path, is_directory) {
            Some(Reason::Excluded) if is_gits_own => self.naming_git.by_rules(path, is_directory).is_some(),
            verdict => verdict.is_some(),
        }
    }
}

pub struct Files<'a> {
    root: &'a Path,
    rules: &'a Rules<'a>,
    hash: gix_hash::Kind,
    pub config: Option<Config>,
    /// The files and directories, parents first.
    pub parts: Vec<Part>,
    /// A rule excludes a part without which there is no repository.
    pub lacks_a_vital_part: bool,
    pub is_unreadable: bool,
}

impl<'a> Files<'a> {
    pub fn read(root: &'a Path, git: &TreePath, rules: &'a Rules<'a>, hash: gix_hash::Kind) -> Result<Self> {
        let config = read_whole(&git.join(b"config").under(root)).ok().and_then(|text| Config::clean(&text));
        let mut files =
            Self { root, rules, hash, config, parts: vec![], lacks_a_vital_part: false, is_unreadable: false };
        files.add_children(git, Role::Top).map(|()| files)
    }

    fn add_children(&mut self, directory: &TreePath, role: Role) -> Result<()> {
        let mut names = names_in(&directory.under(self.root)).unwrap_or_else(|error| {
            self.is_unreadable |= error.kind() != ErrorKind::NotFound;
            vec![]
        });
        if role == Role::Top {
            names.retain(|name| name != READ_LAST);
            names.push(READ_LAST.into());
        }
        for name in names {
            let path = directory.join(&name);
            let role = role.of_child(&name, |inside| path.under(self.root).join(inside).exists());
            if role != Role::Skipped && !(role == Role::Other && is_credential_file(&name, self.config.as_ref())) {
                self.add(path, role)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, path: TreePath, role: Role) -> Result<()> {
        let on_disk = path.under(self.root);
        let found = Found::of(fs::symlink_metadata(&on_disk), || on_disk.clone(), u64::MAX);
        let is_directory = matches!(found, Found::Directory(_));
        if !matches!(found, Found::Node(Node::Absent)) && self.rules.excludes(&path, role, is_directory) {
            let has_extensions = self.config.as_ref().is_some_and(|config| config.text.contains_str("[extensions]"));
            self.lacks_a_vital_part |= matches!(role, Role::Objects | Role::Tables)
                || [&b"HEAD"[..], b"refs"].contains(&path.name()) && role == Role::References
                || (path.name() == b"config" && has_extensions);
            return Ok(());
        }
        let (stat, content) = match found {
            _ if role == Role::Objects => return Ok(()),
            Found::Directory(stat) if role == Role::Top && on_disk.join("objects").exists() => {
                (Some(stat), Some(Content::Repository))
            }
            Found::Directory(stat) if role == Role::Tables => (Some(stat), self.table(&on_disk)),
            Found::Directory(stat) => (Some(stat), Some(Content::Directory)),
            Found::File { stat, .. } => {
                let is_text = matches!(role, Role::References | Role::Logs | Role::Config)
                    || (stat.stamp.size <= TEXT_BYTES && !matches!(role, Role::Index | Role::LfsObjects));
                (Some(stat), if is_text { self.text(&path, role)? } else { Some(Content::OnDisk) })
            }
            Found::Node(link @ Node::Link { .. }) => (None, Some(Content::Link(link))),
            Found::Node(node) => {
                self.is_unreadable |= !matches!(node, Node::Absent | Node::Unknown { reason: Reason::Special, .. });
                (None, None)
            }
        };
        let Some(content) = content else { return Ok(()) };
        let has_children = matches!(content, Content::Directory);
        self.parts.push(Part { path: path.clone(), role, mode: stat.map_or(0, |stat| stat.mode), stat, content });
        if has_children { self.add_children(&path, role) } else { Ok(()) }
    }

    fn table(&mut self, directory: &Path) -> Option<Content> {
        let mut table = Table::read(directory, self.hash);
        self.is_unreadable |= table.is_none();
        for entry in table.iter_mut().flat_map(|table| table.logs.values_mut()) {
            entry.message = without_logins(&entry.message);
        }
        table.map(Content::Table)
    }

    /// Git replaces such a file whole or adds a line to it, so a single read is consistent.
    fn text(&mut self, path: &TreePath, role: Role) -> Result<Option<Content>> {
        let on_disk = path.under(self.root);
        let text = read_whole(&on_disk).inspect_err(|error| self.is_unreadable |= error.kind() != ErrorKind::NotFound);
        faults::step("scan.read").at(&on_disk)?;
        Ok(text.ok().and_then(|text| role.clean(path.name(), &text)).map(Content::Text))
    }

    pub fn text_at(&self, path: &TreePath) -> Option<&[u8]> {
        let part = self.parts.iter().find(|part| part.path == *path)?;
        if let Content::Text(text) = &part.content { Some(text) } else { None }
    }

    /// Every object that a file names.
    pub fn tips(&self, git: &TreePath) -> Tips {
        let mut tips = Tips::default();
        for Part { path, role, content, .. } in &self.parts {
            let name = &path.bytes()[git.bytes().len() + 1..];
            match (content, role) {
                (Content::Table(table), _) => {
                    for (name, target) in &table.references {
                        if let Target::Object(id) = target {
                            tips.add(name, *id);
                        }
                    }
                    tips.aside.extend(table.logs.values().flat_map(|entry| [entry.old, entry.new]));
                }
                (Content::Text(text), Role::References) if name == READ_LAST.as_bytes() => {
                    for (id, name) in text.lines().filter_map(|line| line.split_once_str(" ")) {
                        ids_in(id, self.hash).for_each(|id| tips.add(name, id));
                    }
                }
                (Content::Text(text), Role::References) if !text.starts_with(b"ref:") && name != b"shallow" => {
                    ids_in(text, self.hash).for_each(|id| tips.add(name, id));
                }
                (Content::Text(text), Role::Logs | Role::Other) => tips.aside.extend(ids_in(text, self.hash)),
                _ => {}
            }
        }
        tips.aside.retain(|id| !id.is_null());
        tips
    }
}

#[derive(Default)]
pub struct Tips {
    /// What each branch, tag and detached HEAD leads to, by its name.
    pub history: BTreeMap<Vec<u8>, ObjectId>,
    pub aside: Vec<ObjectId>,
}

impl Tips {
    /// If two references have one name, the first counts, as a loose reference does over a packed one.
    fn add(&mut self, name: &[u8], id: ObjectId) {
        let is_history = name == b"HEAD" || name.ends_with(b"/HEAD") || (name.contains(&b'/') && name != b"refs/stash");
        if is_history {
            self.history.entry(name.into()).or_insert(id);
        } else {
            self.aside.push(id);
        }
    }
}

pub fn ids_in(text: &[u8], hash: gix_hash::Kind) -> impl Iterator<Item = ObjectId> {
    text.split(|byte| !byte.is_ascii_hexdigit())
        .filter(move |word| word.len() == hash.len_in_hex())
        .flat_map(ObjectId::from_hex)
}

fn read_whole(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut text = Vec::new();
    platform::open_to_read(path)?.read_to_end(&mut text).map(|_| text)
}

fn names_in(directory: &Path) -> std::io::Result<Vec<BString>> {
    let names = platform::list(directory)?.map(|entry| Ok(entry?.file_name().into_encoded_bytes().into()));
    names.collect::<std::io::Result<Vec<_>>>().map(|mut names| {
        names.sort();
        names
    })
}

/// A fingerprint that changes whenever a copy could. Objects are left out, since they count only once a file names
/// them. Returns `None` if a file changed within a clock tick of `now`, as a second change could then leave the same
/// times.
pub fn fingerprint(directory: &Path, role: Role, now: i64, mut digest: Hash) -> Option<Hash> {
    for name in names_in(directory).ok()? {
        let path = directory.join(name.to_path_lossy());
        let metadata = platform::lstat(&path).ok()?;
        let role = role.of_child(&name, |inside| metadata.is_dir() && path.join(inside).exists());
        if matches!(role, Role::Objects | Role::Lfs | Role::Skipped) {
            continue;
        }
        let Stat { stamp, mode, .. } = platform::stat(&metadata);
        digest = digest.then(&name).then(&mode.to_le_bytes());
        digest = match metadata.is_dir() {
            true => fingerprint(&path, role, now, digest)?.then(b"/"),
            false if is_racy(stamp, now) => return None,
            false => digest.then(&[stamp.size, stamp.changed as u64, stamp.inode].map(u64::to_le_bytes).concat()),
        };
    }
    Some(digest)
}
