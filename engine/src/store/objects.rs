//! Reads objects. Nothing leaves here without having been checked against its hash.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use zstd::bulk::Decompressor;

use crate::model::database::HEAD_BYTES;
use crate::model::error::{Error, Result};
use crate::model::hash::Hash;
use crate::model::problem::Problem;
use crate::model::tree::Tree;
use crate::store::damage::Extent;
use crate::store::pieces::{Split, StoredTree, join};
use crate::store::{Store, damage};

/// This limit is above any tree within the entry limits. It keeps a damaged size from asking for all memory.
const MAX_OBJECT_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum ObjectKind {
    Content = 0,
    /// The list of a large file's chunks, under the hash of the whole file.
    Chunks = 1,
    Tree = 2,
    /// The list of a wide tree's pieces, under the hash of the whole tree.
    Pieces = 3,
    /// Like `Chunks`, but each item names a list of chunks, which is stored as content. A database has so many pages that
    /// one list of them would cost more than the pages that changed.
    Groups = 4,
}

#[derive(Serialize, Deserialize)]
pub struct Chunk {
    pub content: Hash,
    pub size: u64,
}

pub fn total_size(chunks: &[Chunk]) -> u64 {
    chunks.iter().map(|chunk| chunk.size).sum()
}

/// The chunks that have some of the wanted bytes, each with its offset. The first of all begins at `start`.
fn overlapping<'a>(chunks: &'a [Chunk], start: u64, wanted: &Range<u64>) -> Vec<(u64, &'a Chunk)> {
    let placed = chunks.iter().scan(start, |next, chunk| Some((std::mem::replace(next, *next + chunk.size), chunk)));
    placed.filter(|(start, chunk)| *start < wanted.end && start + chunk.size > wanted.start).collect()
}

pub enum Object {
    Content(Vec<u8>),
    Chunks(Vec<Chunk>),
    Groups(Vec<Chunk>),
    Tree(StoredTree),
}

thread_local! {
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

fn corrupt(hash: Hash) -> Error {
    Error::damaged(Problem::ObjectCorrupt { id: hash.short() })
}

impl Store {
    fn object(&self, hash: Hash) -> Result<Option<Object>> {
        let sql = "SELECT kind, size, data FROM objects WHERE hash = ?";
        let row = self.read(|db| db.first(sql, [hash], |row| <(u8, u64, Vec<u8>)>::try_from(row)))?;
        let Some((kind, size, data)) = row else { return Ok(None) };
        let corrupt = || {
            damage::remember(&self.directory, Extent::Content, &Problem::ObjectCorrupt { id: hash.short() });
            corrupt(hash)
        };
        if kind == ObjectKind::Chunks as u8 {
            return Ok(Some(Object::Chunks(postcard::from_bytes(&data).map_err(|_| corrupt())?)));
        }
        if kind == ObjectKind::Groups as u8 {
            return Ok(Some(Object::Groups(postcard::from_bytes(&data).map_err(|_| corrupt())?)));
        }
        if kind == ObjectKind::Pieces as u8 {
            return Ok(Some(Object::Tree(StoredTree::Split(Split::decode(hash, &data).ok_or_else(corrupt)?))));
        }
        let bytes = if data.len() as u64 == size {
            data
        } else {
            let capacity = size.min(MAX_OBJECT_BYTES) as usize;
            DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(&data, capacity)).map_err(|_| corrupt())?
        };
        if kind == ObjectKind::Tree as u8 && Hash::of_tree(&bytes) == hash {
            Ok(Some(Object::Tree(StoredTree::Whole(Tree::decode(&bytes)?.into()))))
        } else if kind == ObjectKind::Content as u8 && Hash::of(&bytes) == hash {
            Ok(Some(Object::Content(bytes)))
        } else {
            Err(corrupt())
        }
    }

    /// Checks one object, and not the chunks or children that it names.
    pub fn check(&self, hash: Hash) -> Result<()> {
        self.required(hash).map(drop)
    }

    pub fn required(&self, hash: Hash) -> Result<Object> {
        self.object(hash)?.ok_or_else(|| Error::damaged(Problem::ObjectMissing { id: hash.short() }))
    }

    pub fn tree(&self, hash: Hash) -> Result<Arc<Tree>> {
        match self.stored_tree(hash)? {
            StoredTree::Whole(tree) => Ok(tree),
            split => {
                let joined = || join(split, &|piece| self.tree_on_disk(piece)).map(Arc::unwrap_or_clone);
                self.known_joined.get_or_try(hash, |tree| tree.entries.len(), joined)
            }
        }
    }

    pub(super) fn stored_tree(&self, hash: Hash) -> Result<StoredTree> {
        let length = |tree: &StoredTree| tree.own_entries().len() + tree.pieces().len();
        self.known_trees.get_or_try(hash, length, || self.tree_on_disk(hash)).map(Arc::unwrap_or_clone)
    }

    pub fn tree_on_disk(&self, hash: Hash) -> Result<StoredTree> {
        match self.required(hash)? {
            Object::Tree(tree) => Ok(tree),
            _ => Err(corrupt(hash)),
        }
    }

    /// The chunks that an item of `Groups` stands for.
    pub fn group(&self, group: &Chunk) -> Result<Vec<Chunk>> {
        let Object::Content(list) = self.required(group.content)? else { return Err(corrupt(group.content)) };
        let chunks = postcard::from_bytes::<Vec<Chunk>>(&list).ok();
        chunks.filter(|chunks| total_size(chunks) == group.size).ok_or_else(|| corrupt(group.content))
    }

    fn chunk(&self, chunk: &Chunk) -> Result<Vec<u8>> {
        match self.required(chunk.content)? {
            Object::Content(bytes) if bytes.len() as u64 == chunk.size => Ok(bytes),
            _ => Err(corrupt(chunk.content)),
        }
    }

    /// Hands over a file piece by piece. The pieces are to be trusted only once this has returned `Ok`.
    pub fn stream(&self, content: Hash, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let chunks = match self.required(content)? {
            Object::Content(bytes) => return take(&bytes),
            Object::Chunks(chunks) => chunks,
            Object::Groups(groups) => groups.iter().map(|group| self.group(group)).flatten_ok().try_collect()?,
            Object::Tree(_) => return Err(corrupt(content)),
        };
        let mut whole = blake3::Hasher::new();
        for chunk in &chunks {
            let bytes = self.chunk(chunk)?;
            whole.update(&bytes);
            take(&bytes)?;
        }
        if Hash::from(whole.finalize()) == content { Ok(()) } else { Err(corrupt(content)) }
    }

    pub fn verify(&self, content: Hash) -> Result<()> {
        self.stream(content, |_| Ok(()))
    }

    pub fn bytes(&self, content: Hash) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.stream(content, |piece| {
            bytes.extend_from_slice(piece);
            Ok(())
        })?;
        Ok(bytes)
    }

    /// Enough of a file's start to tell a database's files from others.
    pub fn head(&self, content: Hash) -> Result<Vec<u8>> {
        Ok(self.page(content, 0..HEAD_BYTES)?.0)
    }

    /// Part of a file, and the size of the whole.
    pub fn page(&self, content: Hash, wanted: Range<u64>) -> Result<(Vec<u8>, u64)> {
        let cut = |bytes: &[u8], start: u64| {
            let within = |offset: u64| offset.saturating_sub(start).min(bytes.len() as u64) as usize;
            bytes[within(wanted.start)..within(wanted.end)].to_vec()
        };
        let read = |chunks: &[Chunk], start: u64| -> Result<Vec<u8>> {
            let parts = overlapping(chunks, start, &wanted).into_iter();
            parts.map(|(start, chunk)| Ok(cut(&self.chunk(chunk)?, start))).flatten_ok().collect()
        };
        match self.object(content)? {
            Some(Object::Content(bytes)) => Ok((cut(&bytes, 0), bytes.len() as u64)),
            Some(Object::Chunks(chunks)) => Ok((read(&chunks, 0)?, total_size(&chunks))),
            Some(Object::Groups(groups)) => {
                let parts = overlapping(&groups, 0, &wanted).into_iter();
                let page = parts.map(|(start, group)| read(&self.group(group)?, start)).flatten_ok().try_collect()?;
                Ok((page, total_size(&groups)))
            }
            Some(Object::Tree(_)) | None => Err(Error::UnknownContent { content: content.to_string() }),
        }
    }
}
