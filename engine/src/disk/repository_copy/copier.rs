//! Puts a copy together from a repository's files and objects, and those of the repositories inside it.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use bstr::{BString, ByteSlice};
use gix_hash::ObjectId;
use itertools::Itertools;
use rayon::prelude::*;

use crate::disk::git::hash_kind_of;
use crate::disk::platform;
use crate::disk::platform::Stat;
use crate::disk::reftable::{TABLE_LIST, Table, Target};
use crate::disk::repository_copy::files::{Content, Files, Part, Role, Rules, Tips, ids_in};
use crate::disk::repository_copy::held::{Held, directory, size_of_file, stored, tree_of};
use crate::disk::repository_copy::manifest::{
    MANIFEST, NAMES, SUMMARY, Summary, encode, encode_names, names_in, names_list,
};
use crate::disk::repository_copy::objects::Objects;
use crate::disk::repository_copy::walk::{Findings, Names, Walk};
use crate::disk::scan::context::Site;
use crate::disk::scan::read::{READ_ATTEMPTS, read_file};
use crate::model::error::{At, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::project::{NotHeld, RepositoryCopy};
use crate::model::tree::Node;
use crate::store::sink::Sink;

/// File times may be this coarse.
const CLOCK_SLACK: i64 = 2_100_000_000;
const INDEX_ATTEMPTS: usize = 10;

pub struct Copier<'a> {
    pub site: Site<'a>,
    pub sink: &'a Sink<'a>,
    pub rules: &'a Rules<'a>,
    pub limit: u64,
    pub lineage: u64,
    /// The latest sound copy of the same repository. Its objects are not read again.
    pub earlier: Option<RepositoryCopy>,
}

/// What one attempt has gathered so far.
#[derive(Default)]
struct Attempt {
    earlier: Option<RepositoryCopy>,
    bytes: u64,
    names: Names,
    tips: Vec<String>,
    is_damaged: bool,
}

type Nodes = BTreeMap<BString, Node>;
/// The inner error is why there is no copy, and the outer one the store's.
type Copied<T> = Result<Result<T, NotHeld>>;

impl Copier<'_> {
    pub fn copy(&self) -> Copied<RepositoryCopy> {
        let (store, git) = (self.site.store, self.site.root.join(".git"));
        // A shallow clone that is deepened gains the parents of commits that the copy has.
        let terms = Some(self.rules.all.digest.then(&fs::read(git.join("shallow")).unwrap_or_default()));
        let summary = self.earlier.map(|earlier| Summary::of(store, earlier.tree)).transpose()?.flatten();
        let mut earlier = self.earlier.filter(|_| summary.is_some_and(|summary| summary.terms == terms));
        let mut copied = Err(NotHeld::Changing);
        for _ in 0..READ_ATTEMPTS {
            if earlier.is_none() && exceeds(&git, self.limit, &AtomicU64::new(0)) {
                return Ok(Err(NotHeld::TooLarge));
            }
            copied = self.attempt(&git, earlier, terms)?;
            match copied {
                // What Git has dropped since the first copy may be what takes the room.
                Err(NotHeld::TooLarge) if earlier.take().is_some() => {}
                Err(NotHeld::Changing) | Ok(RepositoryCopy { is_damaged: true, .. }) => {}
                _ => break,
            }
        }
        Ok(copied)
    }

    fn attempt(&self, git: &Path, earlier: Option<RepositoryCopy>, terms: Option<Hash>) -> Copied<RepositoryCopy> {
        let (began, mode) = (platform::file_clock(), platform::stat(&platform::lstat(git).at(git)?).mode);
        let list = earlier.map(|earlier| names_list(self.site.store, earlier.tree)).transpose()?.flatten();
        let names = list.map(|list| names_in(self.site.store, list)).transpose()?;
        let mut attempt = Attempt { earlier, names: names.unwrap_or_default(), ..Attempt::default() };
        let mut nodes = match self.repository(&".git".into(), mode, &mut attempt)? {
            Ok(nodes) => nodes,
            Err(why) => return Ok(Err(why)),
        };
        let Attempt { bytes, names, tips, is_damaged, .. } = attempt;
        let manifest = [(SUMMARY, encode(&Summary { tips, terms })), (NAMES, encode_names(&names))];
        let manifest = manifest.iter().map(|(name, bytes)| Ok(((*name).into(), stored(self.sink, bytes, 0o600)?)));
        nodes.insert(MANIFEST.into(), directory(self.sink, manifest.collect::<Result<_>>()?, 0o700)?);
        let tree = self.sink.tree(&tree_of(nodes), None)?;
        Ok(Ok(RepositoryCopy { tree, bytes, began, mode: Some(mode), lineage: Some(self.lineage), is_damaged }))
    }

    fn earlier_node(&self, path: &TreePath, attempt: &Attempt) -> Result<Node> {
        let inside = TreePath::new(&path.bytes()[".git/".len()..]);
        attempt.earlier.map_or(Ok(Node::Absent), |earlier| Ok(self.site.store.entry(earlier.tree, &inside)?.node))
    }

    fn repository(&self, git: &TreePath, mode: u32, attempt: &mut Attempt) -> Copied<Nodes> {
        let Site { root, store, control, .. } = self.site;
        let on_disk = git.under(root);
        let mut files = Files::read(root, git, self.rules, hash_kind_of(&on_disk))?;
        let mut indexes = self.read_indexes(&mut files, &on_disk);
        if files.lacks_a_vital_part || files.is_unreadable {
            return Ok(Err(if files.lacks_a_vital_part { NotHeld::Excluded } else { NotHeld::Changing }));
        }
        let (objects, tips) = (Objects::of(&on_disk), files.tips(git));
        let mut held = Held::of(store, &self.earlier_node(&git.join(b"objects"), attempt)?, objects.hash)?;
        let work_tree = files.config.as_ref().and_then(|config| config.work_tree.as_ref());
        let top = work_tree.map(|top| TreePath::locate(root, &on_disk.join(top.to_path_lossy())));
        let mut walk = Walk {
            objects: &objects,
            exclusions: self.rules.all,
            control,
            top: top.filter(|top| !top.is_outside()).unwrap_or_default(),
            held: &held.ids,
            shallow: ids_in(files.text_at(&git.join(b"shallow")).unwrap_or_default(), objects.hash).collect(),
            names: &mut attempt.names,
            found: Findings::default(),
        };
        walk.add_history(tips.history.values().copied().collect())?;
        if walk.found.has_purged_history {
            return Ok(Err(NotHeld::Purged));
        }
        tips.aside.iter().try_for_each(|&tip| walk.add_aside(tip))?;
        for (position, index) in &mut indexes {
            let head = head_of(&files, &files.parts[*position].path.parent(), &tips, objects.hash);
            if walk.add_index(index, head) {
                let mut bytes = Vec::new();
                index.write_to(&mut bytes, Default::default()).map_err(std::io::Error::other).at(&on_disk)?;
                files.parts[*position].content = Content::Text(bytes);
            }
            walk.find_work_files(index);
        }
        files.parts.retain(|part| lfs_pointer(part, objects.hash).is_none_or(|pointer| walk.has(&pointer)));

        let found = walk.found;
        let room = self.limit.saturating_sub(attempt.bytes + held.bytes());
        let Some(missing) = held.add(self.site, self.sink, &objects, &found, self.rules.all, room)? else {
            return Ok(Err(NotHeld::TooLarge));
        };
        // A repack may have moved the missing objects since the packs were listed.
        if !missing.is_empty() && Objects::of(&on_disk).packs.iter().any(|new| is_new_pack(new, &objects)) {
            return Ok(Err(NotHeld::Changing));
        }
        let has_all_objects = !objects.is_partial && objects.alternates().is_none();
        let lacks_objects = found.lacks_history || missing.iter().any(|id| found.wanted[id] && !id.is_empty_tree());
        let lacks_references = tips.history.is_empty() && !tips.aside.is_empty();
        attempt.is_damaged |= (has_all_objects && lacks_objects) || lacks_references || !on_disk.join("refs").exists();
        attempt.bytes += held.bytes();
        if git.bytes() == b".git" {
            let own = tips.history.iter().filter(|(name, _)| !name.starts_with(b"refs/remotes/"));
            attempt.tips = own.map(|(_, id)| id.to_string()).unique().collect();
        }

        let objects_node = held.store(self.sink, mode)?;
        let nodes = self.store_parts(git, files.parts, &found, objects.hash, attempt)?;
        Ok(nodes.map(|nodes| nodes.into_iter().chain([("objects".into(), objects_node)]).collect()))
    }

    /// Reads the indexes, each with its position among the parts. An index that Git could not read either is left out.
    fn read_indexes(&self, files: &mut Files, git: &Path) -> Vec<(usize, gix_index::File)> {
        // The bytes that are stored must be those that are walked.
        let read = |path: &Path| {
            let bytes = fs::read(path).ok()?;
            let index = gix_index::File::at(path, hash_kind_of(git), true, Default::default()).ok()?;
            (fs::read(path).ok()? == bytes).then_some((bytes, index))
        };
        let mut indexes = Vec::new();
        for (position, part) in files.parts.iter_mut().enumerate().filter(|(_, part)| part.role == Role::Index) {
            let is_file = matches!(part.content, Content::OnDisk);
            match (0..INDEX_ATTEMPTS).filter(|_| is_file).find_map(|_| read(&part.path.under(self.site.root))) {
                Some((bytes, index)) => {
                    part.content = Content::Text(bytes);
                    indexes.push((position, index));
                }
                None => part.role = Role::Skipped,
            }
        }
        indexes
    }

    fn store_parts(
        &self,
        git: &TreePath,
        parts: Vec<Part>,
        found: &Findings,
        hash: gix_hash::Kind,
        attempt: &mut Attempt,
    ) -> Copied<Nodes> {
        let mut children: HashMap<TreePath, Nodes> = HashMap::new();
        for Part { path, mode, stat, content, .. } in parts.into_iter().rev().filter(|part| part.role != Role::Skipped)
        {
            let node = match content {
                Content::Link(link) => Ok(link),
                Content::Directory => Ok(directory(self.sink, children.remove(&path).unwrap_or_default(), mode)?),
                Content::Repository => match self.repository(&path, mode, attempt)? {
                    Ok(nodes) => Ok(directory(self.sink, nodes, mode)?),
                    Err(why) => Err(why),
                },
                Content::Text(text) => {
                    let replace = |text: Vec<u8>, (old, new): (&ObjectId, &ObjectId)| {
                        text.replace(old.to_string(), new.to_string())
                    };
                    Ok(stored(self.sink, &found.stand_ins.iter().fold(text, replace), mode)?)
                }
                Content::Table(table) => self.table(table, found, hash, mode)?,
                Content::OnDisk => self.large_file(&path, stat, attempt)?,
            };
            let node = match node {
                Ok(node) => node,
                Err(why) => return Ok(Err(why)),
            };
            attempt.bytes += size_of_file(&node);
            children.entry(path.parent()).or_default().insert(path.name().into(), node);
        }
        Ok(if attempt.bytes > self.limit {
            Err(NotHeld::TooLarge)
        } else {
            Ok(children.remove(git).unwrap_or_default())
        })
    }

    fn table(&self, mut table: Table, found: &Findings, hash: gix_hash::Kind, mode: u32) -> Copied<Node> {
        let targets =
            table.references.values_mut().filter_map(|to| if let Target::Object(id) = to { Some(id) } else { None });
        let logged = table.logs.values_mut().flat_map(|entry| [&mut entry.old, &mut entry.new]);
        targets.chain(logged).for_each(|id| *id = found.stand_in(*id));
        let Some((name, bytes)) = table.encode(hash) else { return Ok(Err(NotHeld::TooLarge)) };
        let list = stored(self.sink, format!("{name}\n").as_bytes(), mode & 0o666)?;
        let files = [(TABLE_LIST.into(), list), (name.into(), stored(self.sink, &bytes, mode & 0o666)?)];
        directory(self.sink, files.into(), mode).map(Ok)
    }

    fn large_file(&self, path: &TreePath, stat: Option<Stat>, attempt: &Attempt) -> Copied<Node> {
        let (on_disk, size) = (path.under(self.site.root), stat.map_or(0, |stat| stat.stamp.size));
        if attempt.bytes + size > self.limit {
            return Ok(Err(NotHeld::TooLarge));
        }
        let is_old =
            attempt.earlier.zip(stat).is_some_and(|(earlier, stat)| stat.stamp.changed + CLOCK_SLACK < earlier.began);
        let earlier = self.earlier_node(path, attempt)?;
        if is_old && size > 0 && size_of_file(&earlier) == size {
            return Ok(Ok(earlier));
        }
        let node = read_file(&on_disk, self.sink, u64::MAX, self.site.control)?.node();
        Ok(if matches!(node, Node::File { .. }) { Ok(node) } else { Err(NotHeld::Changing) })
    }
}

fn is_new_pack(pack: &gix_pack::Bundle, listed: &Objects) -> bool {
    listed.packs.iter().all(|known| known.index.pack_checksum() != pack.index.pack_checksum())
}

/// The commit that the work tree with this directory has checked out.
fn head_of(files: &Files, directory: &TreePath, tips: &Tips, hash: gix_hash::Kind) -> Option<ObjectId> {
    let table = files.parts.iter().find(|part| part.path == directory.join(b"reftable"));
    let branch = match table.map(|part| &part.content) {
        Some(Content::Table(table)) => match table.references.get(&b"HEAD"[..])? {
            Target::Object(id) => return Some(*id),
            Target::Symbolic(branch) => branch,
        },
        _ => {
            let head = files.text_at(&directory.join(b"HEAD"))?;
            let Some(branch) = head.strip_prefix(b"ref:") else { return ids_in(head, hash).next() };
            branch.trim()
        }
    };
    tips.history.get(branch).copied()
}

/// The blob by which Git knows an object of Git LFS.
fn lfs_pointer(Part { path, role, stat, content, .. }: &Part, hash: gix_hash::Kind) -> Option<ObjectId> {
    let size = stat.filter(|_| *role == Role::LfsObjects && matches!(content, Content::OnDisk))?.stamp.size;
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {size}\n", path.name().as_bstr());
    gix_object::compute_hash(hash, gix_object::Kind::Blob, pointer.as_bytes()).ok()
}

/// Whether a directory is larger than the limit. Counting stops there.
fn exceeds(directory: &Path, limit: u64, counted: &AtomicU64) -> bool {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten().collect_vec();
    entries.par_iter().any(|entry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() => exceeds(&entry.path(), limit, counted),
        Ok(metadata) => counted.fetch_add(metadata.len(), Ordering::Relaxed) + metadata.len() > limit,
        Err(_) => false,
    })
}
