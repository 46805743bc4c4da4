//! Writes objects, in batches. The caller holds the workspace lock, so gc cannot take one that is about to be named.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::io::{self, BufReader, Read};

use fastcdc::v2020::StreamCDC;
use itertools::Itertools;
use parking_lot::Mutex;
use zstd::bulk::Compressor;

use crate::model::control::Control;
use crate::model::database::{HEAD_BYTES, page_bytes};
use crate::model::error::{At, Error, Result};
use crate::model::hash::Hash;
use crate::model::state::State;
use crate::model::tree::Tree;
use crate::store::Store;
use crate::store::db::Db;
use crate::store::objects::{Chunk, ObjectKind, total_size};
use crate::store::packing::in_packing_order;
use crate::store::pieces::{Split, split};

/// Larger files are cut where their content says, so that an edit stores only the chunks around it.
pub const WHOLE_UP_TO: u64 = 1 << 20;
const CHUNK_BYTES: (usize, usize, usize) = (16 << 10, 64 << 10, 256 << 10);
const PAGES_IN_A_GROUP: usize = 16;
const BATCH_BYTES: usize = 8 << 20;
const ZSTD_LEVEL: i32 = 1;
/// The most that an object's row holds besides its data.
const RECORD_BYTES: usize = 44;

struct Encoded {
    hash: Hash,
    kind: ObjectKind,
    size: u64,
    data: Vec<u8>,
}

#[derive(Default)]
struct Batch {
    objects: Vec<Encoded>,
    bytes: usize,
}

pub struct Sink<'a> {
    store: &'a Store,
    batch: Mutex<Batch>,
    claimed: Mutex<HashSet<Hash>>,
    /// For each new file that was cut by its content, whether most of its bytes were new too.
    novelties: Mutex<HashMap<Hash, bool>>,
    min_free_bytes: u64,
    overwrite: bool,
}

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(ZSTD_LEVEL).expect("a valid level"));
}

impl<'a> Sink<'a> {
    pub fn new(store: &'a Store) -> Self {
        let (batch, claimed, novelties) = Default::default();
        Self { store, batch, claimed, novelties, min_free_bytes: 0, overwrite: false }
    }

    /// Makes the sink refuse, now and before each batch, if the disk has less room than this.
    pub fn leaving_free(self, min_free_bytes: u64) -> Result<Self> {
        let sink = Self { min_free_bytes, ..self };
        sink.check_room().map(|()| sink)
    }

    /// Makes the sink replace what the store has, for content that was found damaged.
    pub fn overwriting(self) -> Self {
        Self { overwrite: true, ..self }
    }

    pub fn content(&self, bytes: &[u8]) -> Result<Hash> {
        if bytes.len() as u64 > WHOLE_UP_TO {
            return self.large(bytes, &Control::default())?.map(|(hash, _)| hash).at(&self.store.directory);
        }
        self.small(bytes).map(|(hash, _)| hash)
    }

    /// Also returns whether the content is new.
    fn small(&self, bytes: &[u8]) -> Result<(Hash, bool)> {
        let hash = Hash::of(bytes);
        Ok(if self.is_new(hash)? { (self.whole(hash, ObjectKind::Content, bytes)?, true) } else { (hash, false) })
    }

    /// Whether a large file had little in common with what was stored. `None` if this sink did not store it, or if it
    /// is a database's.
    pub fn was_mostly_new(&self, content: Hash) -> Option<bool> {
        self.novelties.lock().get(&content).copied()
    }

    /// Stores a tree. If it equals `stored`, which is known to be in the store, no look-up is needed.
    pub fn tree(&self, tree: &Tree, stored: Option<Hash>) -> Result<Hash> {
        let encoded = tree.encode();
        let hash = Hash::of_tree(&encoded);
        if stored == Some(hash) {
            return Ok(hash);
        }
        let Some(pieces) = split(tree) else {
            return if self.is_new(hash)? { self.whole(hash, ObjectKind::Tree, &encoded) } else { Ok(hash) };
        };
        // A stored list does not vouch for its pieces: a sweep that stopped halfway may have taken some.
        let pieces = pieces.iter().map(|piece| self.tree(piece, None)).collect::<Result<_>>()?;
        self.list_of_pieces(hash, encoded.len(), &Split { pieces, rest: tree.rest })
    }

    /// Stores a tree whose pieces are stored already.
    pub fn split_tree(&self, tree: &Tree, split: &Split) -> Result<Hash> {
        let encoded = tree.encode();
        self.list_of_pieces(Hash::of_tree(&encoded), encoded.len(), split)
    }

    fn list_of_pieces(&self, hash: Hash, size: usize, split: &Split) -> Result<Hash> {
        if self.is_new(hash)? {
            self.push(Encoded { hash, kind: ObjectKind::Pieces, size: size as u64, data: split.encode(hash) })?;
        }
        Ok(hash)
    }

    /// The hash and size of what was read. The inner error is the source's, and the outer one the store's.
    pub fn stream(&self, mut source: impl Read, size: u64, control: &Control) -> Result<io::Result<(Hash, u64)>> {
        if size > WHOLE_UP_TO {
            return self.large(source, control);
        }
        let mut bytes = Vec::with_capacity(size as usize);
        match source.read_to_end(&mut bytes) {
            Ok(read) => Ok(Ok((self.content(&bytes)?, read as u64))),
            Err(error) => Ok(Err(error)),
        }
    }

    fn large(&self, mut source: impl Read, control: &Control) -> Result<io::Result<(Hash, u64)>> {
        let mut head = Vec::new();
        if let Err(error) = source.by_ref().take(HEAD_BYTES).read_to_end(&mut head) {
            return Ok(Err(error));
        }
        let (page_bytes, source) = (page_bytes(&head), head.chain(source));
        let pieces: Box<dyn Iterator<Item = io::Result<Vec<u8>>>> = match page_bytes {
            Some(page_bytes) => Box::new(pages_of(source, page_bytes)),
            None => {
                let cuts = StreamCDC::new(source, CHUNK_BYTES.0, CHUNK_BYTES.1, CHUNK_BYTES.2);
                Box::new(cuts.map(|piece| Ok(piece?.data)))
            }
        };
        let (mut whole, mut chunks, mut new_bytes) = (blake3::Hasher::new(), Vec::new(), 0);
        for piece in pieces {
            control.check()?;
            let bytes = match piece {
                Ok(bytes) => bytes,
                Err(error) => return Ok(Err(error)),
            };
            whole.update(&bytes);
            let ((content, is_new), size) = (self.small(&bytes)?, bytes.len() as u64);
            chunks.push(Chunk { content, size });
            new_bytes += if is_new { size } else { 0 };
        }
        let (hash, size) = (whole.finalize().into(), whole.count());
        let (kind, items) = match page_bytes {
            Some(_) => {
                (ObjectKind::Groups, chunks.chunks(PAGES_IN_A_GROUP).map(|pages| self.group(pages)).try_collect()?)
            }
            None => (ObjectKind::Chunks, chunks),
        };
        // A file that shrank while it was read is refused by its reader. It must not get a list, which nothing would look
        // for in so small a file.
        if size > WHOLE_UP_TO && self.is_new(hash)? {
            self.push(Encoded { hash, kind, size, data: encode_list(&items) })?;
            self.novelties.lock().extend(page_bytes.is_none().then_some((hash, new_bytes > size / 2)));
        }
        Ok(Ok((hash, size)))
    }

    fn group(&self, pages: &[Chunk]) -> Result<Chunk> {
        Ok(Chunk { content: self.content(&encode_list(pages))?, size: total_size(pages) })
    }

    fn whole(&self, hash: Hash, kind: ObjectKind, bytes: &[u8]) -> Result<Hash> {
        let mut data = COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(bytes)).at(&self.store.directory)?;
        if data.len() >= bytes.len() {
            data = bytes.to_vec();
        }
        data.shrink_to_fit();
        self.push(Encoded { hash, kind, size: bytes.len() as u64, data }).map(|()| hash)
    }

    fn is_new(&self, hash: Hash) -> Result<bool> {
        if !self.claimed.lock().insert(hash) {
            return Ok(false);
        }
        let sql = "SELECT NOT EXISTS (SELECT 1 FROM objects WHERE hash = ?1) OR ?1 IN damaged";
        Ok(self.overwrite || self.store.read(|db| db.value(sql, [hash]))?)
    }

    fn push(&self, object: Encoded) -> Result<()> {
        let full = {
            let mut batch = self.batch.lock();
            batch.bytes += object.data.len() + size_of::<Encoded>();
            batch.objects.push(object);
            (batch.bytes >= BATCH_BYTES).then(|| std::mem::take(&mut *batch))
        };
        let Some(batch) = full else { return Ok(()) };
        self.check_room()?;
        self.store.stage("objects.batch", |db| insert(db, batch))
    }

    pub fn is_empty(&self) -> bool {
        self.batch.lock().objects.is_empty()
    }

    /// Puts the last batch into the transaction that names its objects. After any error from this sink, the caller must
    /// not name any of its objects.
    pub fn finish(self, db: Db) -> Result<()> {
        insert(db, self.batch.into_inner())
    }

    fn check_room(&self) -> Result<()> {
        let free = fs4::available_space(&self.store.directory).at(&self.store.directory)?;
        if free < self.min_free_bytes { Err(Error::LowDisk { free, minimum: self.min_free_bytes }) } else { Ok(()) }
    }
}

impl Store {
    /// Stores bytes that the engine made, such as a merge, so that they can be read at once.
    pub fn put(&self, bytes: &[u8], mode: u32) -> Result<State> {
        let sink = Sink::new(self);
        let content = sink.content(bytes)?;
        self.stage("objects.put", |db| sink.finish(db))?;
        Ok(State::File { content, size: bytes.len() as u64, mode })
    }
}

fn pages_of(source: impl Read, page_bytes: usize) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let mut source = BufReader::with_capacity(CHUNK_BYTES.2, source);
    std::iter::from_fn(move || {
        let mut page = Vec::with_capacity(page_bytes);
        let read = source.by_ref().take(page_bytes as u64).read_to_end(&mut page);
        read.map(|read| (read > 0).then_some(page)).transpose()
    })
}

fn encode_list(chunks: &[Chunk]) -> Vec<u8> {
    postcard::to_stdvec(chunks).expect("a chunk list always encodes")
}

fn insert(db: Db, batch: Batch) -> Result<()> {
    let any_damaged = db.has_damaged_objects()?;
    for Encoded { hash, kind, size, data } in in_packing_order(batch.objects, |object| RECORD_BYTES + object.data.len())
    {
        let sql = "INSERT OR REPLACE INTO objects (hash, kind, size, data) VALUES (?, ?, ?, ?)";
        db.run(sql, (hash, kind as u8, size, data))?;
        if any_damaged {
            db.run("DELETE FROM damaged WHERE hash = ?", [hash])?;
        }
    }
    Ok(())
}
