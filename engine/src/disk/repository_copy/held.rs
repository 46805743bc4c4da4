//! The `objects` directory of a copy. It only grows, so a repack costs nothing, and a deleted object stays in it.

use std::collections::BTreeMap;
use std::io::{BufWriter, Seek, Write};

use bstr::BString;
use foldhash::HashSet;
use gix_hash::ObjectId;
use itertools::Itertools;
use rayon::prelude::*;

use crate::disk::exclusions::Exclusions;
use crate::disk::platform;
use crate::disk::repository_copy::objects::Objects;
use crate::disk::repository_copy::packs::{Packed, ids_in, loose_object, write_pack};
use crate::disk::repository_copy::plain;
use crate::disk::repository_copy::walk::Findings;
use crate::disk::scan::context::Site;
use crate::disk::scan::read::read_file;
use crate::model::error::{At, Result};
use crate::model::tree::{Entry, Node, Tree};
use crate::store::Store;
use crate::store::sink::Sink;

const READ_ONLY: u32 = 0o444;

#[derive(Default)]
pub struct Held {
    pub ids: HashSet<ObjectId>,
    directories: BTreeMap<BString, BTreeMap<BString, Node>>,
}

impl Held {
    pub fn of(store: &Store, objects: &Node, hash: gix_hash::Kind) -> Result<Self> {
        let mut held = Self::default();
        for directory in &store.inside(objects)?.entries {
            for Entry { name, node, .. } in &store.inside(&directory.node)?.entries {
                match node {
                    Node::File { content, .. } if name.ends_with(b".idx") => {
                        held.ids.extend(ids_in(&store.bytes(*content)?, hash))
                    }
                    _ => {
                        let name = plain::in_git(name).map_or(&name[..], |(name, _)| name);
                        held.ids.extend(ObjectId::from_hex(&[&directory.name[..], name].concat()))
                    }
                }
                held.put(&directory.name, name, node.clone());
            }
        }
        Ok(held)
    }

    fn put(&mut self, directory: &[u8], name: &[u8], node: Node) {
        self.directories.entry(directory.into()).or_default().insert(name.into(), node);
    }

    /// A plain blob comes with the size that it has in Git.
    fn put_loose(&mut self, id: &ObjectId, plain_size: Option<u64>, node: Node) {
        let hex = id.to_string().into_bytes();
        let (directory, name) = hex.split_at(2);
        self.put(directory, &plain_size.map_or_else(|| name.into(), |size| plain::name_of(name, size)), node);
    }

    /// The size that the objects have in Git.
    pub fn bytes(&self) -> u64 {
        let size_of = |(name, node): (&BString, _)| plain::in_git(name).map_or(size_of_file(node), |(_, size)| size);
        self.directories.values().flatten().map(size_of).sum()
    }

    /// Adds the objects that a walk has found, and returns those that could not be read. Returns `None` if they exceed
    /// `room`.
    pub fn add(
        &mut self,
        site: Site,
        sink: &Sink,
        objects: &Objects,
        found: &Findings,
        exclusions: &Exclusions,
        room: u64,
    ) -> Result<Option<Vec<ObjectId>>> {
        let mut by_pack = found.wanted.keys().map(|id| (objects.pack_of(id), *id)).into_group_map();
        let size_of = |id| platform::lstat(&objects.loose_path(&id)).map_or(0, |file| file.len());
        let loose = by_pack.remove(&None).unwrap_or_default().into_par_iter().map(|id| (id, size_of(id)));
        let loose: Vec<_> = loose.collect();
        let Some(mut room) = room.checked_sub(loose.iter().map(|(_, size)| size).sum()) else { return Ok(None) };

        let read = loose.par_iter().map(|&(id, size)| {
            site.control.check()?;
            let work_file =
                found.work_files.get(&id).filter(|(path, _)| size > 0 && exclusions.of(path, false).is_none());
            Ok(match work_file.and_then(|(path, size)| plain::read_if_blob(&path.under(site.root), *size, &id)) {
                Some(bytes) => (id, Some(size), stored(sink, &bytes, plain::MODE)?),
                None => (id, None, read_file(&objects.loose_path(&id), sink, u64::MAX, site.control)?.node()),
            })
        });
        let mut missing = Vec::new();
        for (id, plain_size, node) in read.collect::<Result<Vec<_>>>()? {
            // A power cut leaves empty objects.
            if plain_size.is_some() || size_of_file(&node) > 0 {
                self.put_loose(&id, plain_size, node)
            } else {
                missing.push(id)
            }
        }
        for (id, (kind, data)) in &found.made {
            self.put_loose(id, None, stored(sink, &loose_object(*kind, data), READ_ONLY)?);
        }

        let scratch = &site.store.directory;
        for (pack, ids) in by_pack.into_iter().filter_map(|(pack, ids)| Some((&objects.packs[pack?], ids))) {
            if ids.len() == pack.index.num_objects() as usize && pack.pack.data_len() as u64 > room {
                return Ok(None);
            }
            let mut file = tempfile::tempfile_in(scratch).at(scratch)?;
            let mut out = BufWriter::new(&file);
            let packed = write_pack(objects, pack, &ids.iter().copied().collect(), &mut out).at(scratch)?;
            out.flush().at(scratch)?;
            drop(out);
            let Some(Packed { checksum, index }) = packed else {
                missing.extend(ids);
                continue;
            };
            let size = file.stream_position().at(scratch)?;
            let Some(left) = room.checked_sub(size + index.len() as u64) else { return Ok(None) };
            room = left;
            file.rewind().at(scratch)?;
            let (content, size) = sink.stream(file, size, site.control)?.at(scratch)?;
            let mut put = |end: &str, node| self.put(b"pack", format!("pack-{checksum}.{end}").as_bytes(), node);
            put("pack", Node::File { content, size, mode: READ_ONLY });
            put("idx", stored(sink, &index, READ_ONLY)?);
            if objects.is_partial {
                put("promisor", stored(sink, b"", READ_ONLY)?);
            }
        }
        if let Some(alternates) = objects.alternates() {
            self.put(b"info", b"alternates", stored(sink, &alternates, 0o644)?);
        }
        Ok(Some(missing))
    }

    /// Stores the objects' directory. Each directory in it gets this mode too.
    pub fn store(mut self, sink: &Sink, mode: u32) -> Result<Node> {
        for name in ["info", "pack"] {
            self.directories.entry(name.into()).or_default();
        }
        let inside = self.directories.into_iter().map(|(name, files)| Ok((name, directory(sink, files, mode)?)));
        directory(sink, inside.collect::<Result<_>>()?, mode)
    }
}

pub fn size_of_file(node: &Node) -> u64 {
    if let Node::File { size, .. } = *node { size } else { 0 }
}

pub fn stored(sink: &Sink, bytes: &[u8], mode: u32) -> Result<Node> {
    Ok(Node::File { content: sink.content(bytes)?, size: bytes.len() as u64, mode })
}

pub fn tree_of(nodes: BTreeMap<BString, Node>) -> Tree {
    let entries = nodes.into_iter().map(|(name, node)| Entry { name, node, git_ignored: false });
    Tree { entries: entries.collect(), ..Tree::default() }
}

pub fn directory(sink: &Sink, nodes: BTreeMap<BString, Node>, mode: u32) -> Result<Node> {
    Ok(Node::Directory { tree: sink.tree(&tree_of(nodes), None)?, mode })
}
