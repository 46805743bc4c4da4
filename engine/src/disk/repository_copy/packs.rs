//! Writes objects in Git's own formats: a pack of some of another's objects, its index, and a loose object.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use flate2::write::ZlibEncoder;
use flate2::{Compression, Crc};
use gix_hash::ObjectId;
use gix_object::Kind;
use gix_pack::Bundle;
use gix_pack::data::entry::Header;
use itertools::Itertools;

use crate::disk::repository_copy::objects::Objects;

const INDEX_START: &[u8] = b"\xfftOc\0\0\0\x02";
/// In an index, an offset with this bit is a position in the table of long ones.
const LONG_OFFSET: u64 = 1 << 31;

pub struct Packed {
    pub checksum: ObjectId,
    pub index: Vec<u8>,
}

struct Placed {
    id: ObjectId,
    crc: u32,
    offset: u64,
}

/// Copies entries into a new pack unchanged, so that the store shares their chunks. A delta whose base stays behind is
/// written whole. Returns `None` if the source is damaged.
pub fn write_pack(
    objects: &Objects,
    Bundle { pack, index }: &Bundle,
    chosen: &HashSet<ObjectId>,
    out: &mut impl Write,
) -> io::Result<Option<Packed>> {
    let (mut hasher, mut length) = (gix_hash::hasher(objects.hash), 0);
    let mut append = |bytes: &[u8]| {
        hasher.update(bytes);
        length += bytes.len() as u64;
        out.write_all(bytes).map(|()| length)
    };
    let mut offset = append(&[&b"PACK\0\0\0\x02"[..], &(chosen.len() as u32).to_be_bytes()].concat())?;
    let sources = index.iter().sorted_by_key(|source| source.pack_offset).collect_vec();
    let ends = sources.iter().skip(1).map(|next| next.pack_offset).chain([pack.pack_end() as u64]);
    let (mut placed, mut new_offsets) = (Vec::new(), HashMap::new());
    for (source, end) in sources.iter().zip(ends).filter(|(source, _)| chosen.contains(&source.oid)) {
        let raw =
            pack.entry_slice(source.pack_offset..end).filter(|raw| source.crc32.is_none_or(|crc| crc == crc_of(raw)));
        let (Some(raw), Ok(entry)) = (raw, pack.entry(source.pack_offset)) else { return Ok(None) };
        let base = match entry.header {
            Header::OfsDelta { base_distance } => entry.checked_base_pack_offset(base_distance),
            Header::RefDelta { base_id } => index.lookup(base_id).map(|at| index.pack_offset_at_index(at)),
            _ => None,
        };
        let mut bytes = Vec::new();
        if entry.header.is_base() {
            bytes.extend(raw);
        } else if let Some(base) = base.and_then(|base| new_offsets.get(&base)) {
            Header::OfsDelta { base_distance: offset - base }.write_to(entry.decompressed_size, &mut bytes)?;
            bytes.extend(&raw[entry.header_size()..]);
        } else {
            let Some((kind, data)) = objects.read(&source.oid) else { return Ok(None) };
            header_of(kind).write_to(data.len() as u64, &mut bytes)?;
            bytes.extend(deflated(&data));
        }
        new_offsets.insert(source.pack_offset, offset);
        placed.push(Placed { id: source.oid, crc: crc_of(&bytes), offset });
        offset = append(&bytes)?;
    }
    let checksum = hasher.try_finalize().map_err(io::Error::other)?;
    out.write_all(checksum.as_bytes())?;
    Ok(Some(Packed { checksum, index: index_of(placed, checksum)? }))
}

fn index_of(mut placed: Vec<Placed>, pack: ObjectId) -> io::Result<Vec<u8>> {
    placed.sort_by_key(|object| object.id);
    let (mut index, mut long_offsets) = (INDEX_START.to_vec(), Vec::new());
    let count_up_to = |byte| placed.partition_point(|object| object.id.first_byte() <= byte) as u32;
    index.extend((0..=u8::MAX).flat_map(|byte| count_up_to(byte).to_be_bytes()));
    index.extend(placed.iter().flat_map(|object| object.id.as_bytes()));
    index.extend(placed.iter().flat_map(|object| object.crc.to_be_bytes()));
    for &Placed { mut offset, .. } in &placed {
        if offset >= LONG_OFFSET {
            long_offsets.push(offset.to_be_bytes());
            offset = LONG_OFFSET | (long_offsets.len() as u64 - 1);
        }
        index.extend((offset as u32).to_be_bytes());
    }
    index.extend(long_offsets.iter().flatten().chain(pack.as_bytes()));
    let mut hasher = gix_hash::hasher(pack.kind());
    hasher.update(&index);
    index.extend(hasher.try_finalize().map_err(io::Error::other)?.as_bytes());
    Ok(index)
}

/// The objects in an index that `write_pack` made.
pub fn ids_in(index: &[u8], hash: gix_hash::Kind) -> impl Iterator<Item = ObjectId> {
    let (counts, ids) = index.split_at_checked(INDEX_START.len() + 256 * 4).unwrap_or_default();
    let count = counts.last_chunk().map_or(0, |&count| u32::from_be_bytes(count));
    ids.chunks_exact(hash.len_in_bytes()).take(count as usize).map(ObjectId::from_bytes_or_panic)
}

pub fn loose_object(kind: Kind, data: &[u8]) -> Vec<u8> {
    deflated(&[format!("{kind} {}\0", data.len()).as_bytes(), data].concat())
}

fn header_of(kind: Kind) -> Header {
    match kind {
        Kind::Commit => Header::Commit,
        Kind::Tree => Header::Tree,
        Kind::Blob => Header::Blob,
        Kind::Tag => Header::Tag,
    }
}

fn deflated(data: &[u8]) -> Vec<u8> {
    let mut packer = ZlibEncoder::new(Vec::new(), Compression::default());
    packer.write_all(data).and_then(|()| packer.finish()).expect("memory takes every write")
}

fn crc_of(bytes: &[u8]) -> u32 {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum()
}
