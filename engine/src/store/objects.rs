//! Reads objects. Nothing leaves here without having been checked against its hash.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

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
}

#[derive(Serialize, Deserialize)]
pub struct Chunk {
    pub content: Hash,
    pub size: u64,
}

pub enum Object {
    Content(Vec<u8>),
    Chunks(Vec<Chunk>),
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

    fn required(&self, hash: Hash) -> Result<Object> {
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

    /// A file's chunks. The list is empty for content that is stored whole.
    pub fn chunks(&self, content: Hash) -> Result<Vec<Chunk>> {
        Ok(if let Object::Chunks(chunks) = self.required(content)? { chunks } else { vec![] })
    }

    fn chunk(&self, chunk: &Chunk) -> Result<Vec<u8>> {
        match self.required(chunk.content)? {
            Object::Content(bytes) if bytes.len() as u64 == chunk.size => Ok(bytes),
            _ => Err(corrupt(chunk.content)),
        }
    }

    /// Hands over a file piece by piece. The pieces are to be trusted only once this has returned `Ok`.
    pub fn stream(&self, content: Hash, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        match self.required(content)? {
            Object::Content(bytes) => take(&bytes),
            Object::Chunks(chunks) => {
                let mut whole = blake3::Hasher::new();
                for chunk in &chunks {
                    let bytes = self.chunk(chunk)?;
                    whole.update(&bytes);
                    take(&bytes)?;
                }
                if Hash::from(whole.finalize()) == content { Ok(()) } else { Err(corrupt(content)) }
            }
            Object::Tree(_) => Err(corrupt(content)),
        }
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
        match self.object(content)? {
            Some(Object::Content(bytes)) => Ok((cut(&bytes, 0), bytes.len() as u64)),
            Some(Object::Chunks(chunks)) => {
                let (mut page, mut start) = (Vec::new(), 0);
                for chunk in &chunks {
                    if start < wanted.end && start + chunk.size > wanted.start {
                        page.extend(cut(&self.chunk(chunk)?, start));
                    }
                    start += chunk.size;
                }
                Ok((page, start))
            }
            Some(Object::Tree(_)) | None => Err(Error::UnknownContent { content: content.to_string() }),
        }
    }
}
