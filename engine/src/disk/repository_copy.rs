//! Copies a repository into the store while Git may be working in it.
//!
//! Git writes an object before anything names it, a pack before it removes the loose objects in it, and `packed-refs`
//! before it removes a loose reference. Reading in the opposite order therefore finds all that the copy's references lead
//! to. Only a repack can still take something away, and that is noticed.

use std::fs;
use std::path::Path;

use bstr::{BString, ByteSlice};

use crate::disk::platform;
use crate::disk::platform::Stat;
use crate::disk::scan::context::Site;
use crate::disk::scan::found::Found;
use crate::disk::scan::read::{READ_ATTEMPTS, read_file};
use crate::model::error::Result;
use crate::model::hash::Hash;
use crate::model::project::{NotHeld, RepositoryCopy};
use crate::model::state::Reason;
use crate::model::tree::{Entry, Node, Tree};
use crate::store::sink::Sink;

/// File times may be this coarse.
const CLOCK_SLACK: i64 = 2_100_000_000;
/// A reference keeps its size when it moves, so files this small are read whatever their times say.
const ALWAYS_READ_BYTES: u64 = 128;

pub struct Copier<'a> {
    pub site: Site<'a>,
    pub sink: &'a Sink<'a>,
    pub limit: u64,
    /// An earlier copy of the same repository. What has not changed since is not read again.
    pub earlier: Option<RepositoryCopy>,
}

/// What a directory is to Git.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Other,
    Objects,
    LooseObjects,
    Packs,
}

/// The inner error is why there is no copy, and the outer one the store's.
type Copied<T> = Result<Result<T, NotHeld>>;

impl Copier<'_> {
    pub fn copy(&self, git: &Path) -> Copied<RepositoryCopy> {
        if self.earlier.is_none() && size_up_to(git, self.limit) > self.limit {
            return Ok(Err(NotHeld::TooLarge));
        }
        for _ in 0..READ_ATTEMPTS {
            let (began, mut bytes) = (platform::file_clock(), 0);
            match self.directory(git, Role::Other, self.earlier.map(|earlier| earlier.tree), &mut bytes)? {
                Err(NotHeld::Changing) => {}
                copied => return Ok(copied.map(|tree| RepositoryCopy { tree, bytes, began })),
            }
        }
        Ok(Err(NotHeld::Changing))
    }

    fn is_as_before(&self, stat: &Stat) -> bool {
        self.earlier.is_some_and(|earlier| stat.stamp.changed + CLOCK_SLACK < earlier.began)
    }

    fn directory(&self, path: &Path, role: Role, earlier: Option<Hash>, bytes: &mut u64) -> Copied<Hash> {
        self.site.control.check()?;
        let Some(names) = names_to_copy(path) else { return Ok(Err(NotHeld::Changing)) };
        let earlier = earlier.map(|tree| self.site.store.tree(tree)).transpose()?.unwrap_or_default();
        let is_repository = names.iter().any(|name| name == "HEAD") && names.iter().any(|name| name == "config");
        let mut entries = Vec::new();
        for name in &names {
            let role = match (role, name.as_bytes()) {
                (Role::Other, b"objects") if is_repository => Role::Objects,
                (Role::Objects, b"pack") => Role::Packs,
                (Role::Objects, [_, _]) => Role::LooseObjects,
                _ => Role::Other,
            };
            match self.node(&path.join(name.to_path_lossy()), role, earlier.node(name), bytes)? {
                Ok(Node::Absent | Node::Unknown { reason: Reason::Special, .. }) => {}
                Ok(Node::Unknown { .. }) => return Ok(Err(NotHeld::Changing)),
                Ok(node) => entries.push(Entry { name: name.clone(), node, git_ignored: false }),
                Err(why) => return Ok(Err(why)),
            }
            if *bytes > self.limit {
                return Ok(Err(NotHeld::TooLarge));
            }
        }
        if role == Role::Packs && (entries.len() < names.len() || names_to_copy(path) != Some(names)) {
            return Ok(Err(NotHeld::Changing));
        }
        entries.sort_by(|left, right| left.name.cmp(&right.name));
        self.sink.tree(&Tree { entries, ..Tree::default() }, None).map(Ok)
    }

    fn node(&self, path: &Path, role: Role, earlier: Option<&Node>, bytes: &mut u64) -> Copied<Node> {
        Ok(Ok(match (Found::of(fs::symlink_metadata(path), || path.to_owned(), u64::MAX), earlier) {
            // An object never changes, so such a directory is the same for as long as no name in it changes.
            (Found::Directory(stat), Some(earlier @ Node::Directory { .. }))
                if role == Role::LooseObjects && self.is_as_before(&stat) =>
            {
                let inside = self.site.store.inside(earlier)?;
                *bytes += inside
                    .entries
                    .iter()
                    .map(|entry| if let Node::File { size, .. } = entry.node { size } else { 0 })
                    .sum::<u64>();
                earlier.clone()
            }
            (Found::Directory(stat), earlier) => {
                let earlier =
                    earlier.and_then(|node| if let Node::Directory { tree, .. } = *node { Some(tree) } else { None });
                match self.directory(path, role, earlier, bytes)? {
                    Ok(tree) => Node::Directory { tree, mode: stat.mode },
                    Err(_) if !path.exists() => Node::Absent,
                    Err(why) => return Ok(Err(why)),
                }
            }
            (Found::File { stat, .. }, earlier) => {
                *bytes += stat.stamp.size;
                match earlier {
                    _ if *bytes > self.limit => return Ok(Err(NotHeld::TooLarge)),
                    Some(same @ &Node::File { size, .. })
                        if size == stat.stamp.size && size > ALWAYS_READ_BYTES && self.is_as_before(&stat) =>
                    {
                        same.clone()
                    }
                    _ => read_file(path, self.sink, u64::MAX, self.site.control)?.node(),
                }
            }
            (Found::Node(node), _) => node,
        }))
    }
}

/// In the order to read them. Locks and half-written files would only be in Git's way, and its indexes of commits and
/// packs could name what the copy lacks.
fn names_to_copy(directory: &Path) -> Option<Vec<BString>> {
    let is_in_objects = directory.ancestors().take(2).any(|above| above.ends_with("objects"));
    let is_transient = |name: &BString| {
        let starts = ["tmp_", ".tmp-", "commit-graph", "multi-pack-index"];
        name.ends_with(b".lock")
            || name == "gc.pid"
            || (is_in_objects && starts.iter().any(|start| name.starts_with(start.as_bytes())))
    };
    let entries =
        fs::read_dir(directory).ok()?.map(|entry| Some(BString::from(entry.ok()?.file_name().into_encoded_bytes())));
    let mut names: Vec<_> = entries.collect::<Option<_>>()?;
    names.retain(|name| !is_transient(name));
    names.sort_by_cached_key(|name| {
        (["packed-refs", "objects", "pack"].iter().position(|late| name == late), name.clone())
    });
    Some(names)
}

/// Stops counting past the limit.
fn size_up_to(directory: &Path, limit: u64) -> u64 {
    let mut size = 0;
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        size += match entry.metadata() {
            Ok(metadata) if metadata.is_dir() => size_up_to(&entry.path(), limit - size),
            metadata => metadata.map_or(0, |metadata| metadata.len()),
        };
        if size > limit {
            break;
        }
    }
    size
}
