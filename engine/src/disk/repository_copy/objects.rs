//! Reads the objects of a repository on disk.

use std::fs;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::ZlibDecoder;
use gix_hash::ObjectId;
use gix_object::Kind;
use gix_pack::Bundle;
use gix_pack::cache::lru::StaticLinkedList;
use parking_lot::Mutex;

use crate::disk::git::hash_kind_of;
use crate::disk::platform;

const DELTA_CACHE_BYTES: usize = 64 << 20;

pub struct Objects {
    directory: PathBuf,
    pub hash: gix_hash::Kind,
    /// The packs that are whole, the largest first.
    pub packs: Vec<Bundle>,
    /// Whether the repository is a partial clone, whose remote has promised what it lacks.
    pub is_partial: bool,
    decoder: Mutex<(gix_zlib::Inflate, Box<StaticLinkedList<64>>)>,
}

impl Objects {
    pub fn of(repository: &Path) -> Self {
        let (directory, hash) = (repository.join("objects"), hash_kind_of(repository));
        let files: Vec<_> =
            fs::read_dir(directory.join("pack")).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        let ending_in =
            |end: &'static str| files.iter().filter(move |file| file.extension().is_some_and(|it| it == end));
        let is_here = |index: &&PathBuf| {
            [index, &index.with_extension("pack")].iter().all(|file| platform::open_to_read(file).is_ok())
        };
        let mut packs: Vec<_> = ending_in("idx").filter(is_here).flat_map(|index| Bundle::at(index, hash)).collect();
        packs.retain(|bundle| bundle.pack.checksum() == bundle.index.pack_checksum());
        packs.sort_by_key(|bundle| (u32::MAX - bundle.index.num_objects(), bundle.index.pack_checksum()));
        let decoder = Mutex::new((Default::default(), Box::new(StaticLinkedList::new(DELTA_CACHE_BYTES))));
        Self { is_partial: ending_in("promisor").next().is_some(), directory, hash, packs, decoder }
    }

    /// The file that names other repositories to take objects from.
    pub fn alternates(&self) -> Option<Vec<u8>> {
        fs::read(self.directory.join("info/alternates")).ok()
    }

    pub fn loose_path(&self, id: &ObjectId) -> PathBuf {
        let name = id.to_string();
        self.directory.join(&name[..2]).join(&name[2..])
    }

    /// The position in `packs` of the pack that has this object.
    pub fn pack_of(&self, id: &ObjectId) -> Option<usize> {
        self.packs.iter().position(|bundle| bundle.index.lookup(id).is_some())
    }

    pub fn has(&self, id: &ObjectId) -> bool {
        id.kind() == self.hash && (self.pack_of(id).is_some() || self.loose_path(id).exists())
    }

    /// Returns `None` if the object is missing or damaged.
    pub fn read(&self, id: &ObjectId) -> Option<(Kind, Vec<u8>)> {
        let mut bytes = Vec::new();
        // Git knows the empty tree without storing it.
        if id.is_empty_tree() {
            return Some((Kind::Tree, bytes));
        }
        if let Some(pack) = self.pack_of(id) {
            let (inflate, cache) = &mut *self.decoder.lock();
            let (object, _) = self.packs[pack].find(id, &mut bytes, inflate, &mut **cache).ok()??;
            return Some((object.kind, object.data.into()));
        }
        let file = platform::open_to_read(&self.loose_path(id)).ok()?;
        ZlibDecoder::new(BufReader::new(file)).read_to_end(&mut bytes).ok()?;
        let (kind, _, header_bytes) = gix_object::decode::loose_header(&bytes).ok()?;
        Some((kind, bytes.split_off(header_bytes)))
    }
}
