//! Git's reftable format: reads a stack of tables, and writes what they add up to as one table.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::path::Path;

use bstr::ByteSlice;
use flate2::bufread::ZlibDecoder;
use flate2::write::ZlibEncoder;
use flate2::{Compression, Crc};
use gix_hash::{Kind, ObjectId};

pub const TABLE_LIST: &str = "tables.list";
/// Reading is retried, because Git may merge tables after their list was read.
const ATTEMPTS: usize = 10;
/// What follows the repeated header at the end of a table: five positions and a checksum.
const FOOTER_BYTES: usize = 44;
const BLOCK_HEADER_BYTES: usize = 4;

pub enum Target {
    Object(ObjectId),
    Symbolic(Vec<u8>),
}

pub struct LogEntry {
    pub old: ObjectId,
    pub new: ObjectId,
    /// The author's name, address and time, as they were encoded.
    signature: Vec<u8>,
    pub message: Vec<u8>,
}

#[derive(Default)]
pub struct Table {
    pub references: BTreeMap<Vec<u8>, Target>,
    /// The log entries, keyed by the reference's name, a zero byte and a number that puts the newest first.
    pub logs: BTreeMap<Vec<u8>, LogEntry>,
    last_update: u64,
}

impl Table {
    /// The references at one moment. `None` if they cannot be read.
    pub fn read(directory: &Path, hash: Kind) -> Option<Self> {
        (0..ATTEMPTS).find_map(|_| {
            let mut merged = Self::default();
            for name in fs::read(directory.join(TABLE_LIST)).ok()?.lines() {
                merged.add(&fs::read(directory.join(name.to_path().ok()?.file_name()?)).ok()?, hash)?;
            }
            Some(merged)
        })
    }

    /// A reference's log, newest first.
    pub fn log_of<'a>(&'a self, name: &str) -> impl DoubleEndedIterator<Item = &'a LogEntry> + use<'a> {
        self.logs.range(format!("{name}\0").into_bytes()..format!("{name}\x01").into_bytes()).map(|(_, entry)| entry)
    }

    fn add(&mut self, file: &[u8], hash: Kind) -> Option<()> {
        let header_bytes = if file.strip_prefix(b"REFT")?.first()? == &1 { 24 } else { 28 };
        let (blocks, footer) = file.split_at_checked(file.len().checked_sub(header_bytes + FOOTER_BYTES)?)?;
        self.last_update = self.last_update.max(number(&footer[16..24]));
        let first_log = number(&footer[header_bytes + 24..][..8]) as usize;
        let mut start = 0;
        loop {
            // The first block begins with the file, and its length includes the header.
            let at = start.max(header_bytes);
            let Some(&[kind, ref length @ ..]) = blocks.get(at..at + BLOCK_HEADER_BYTES) else { return Some(()) };
            let (body, end) = (at + BLOCK_HEADER_BYTES, start + number(length) as usize);
            start = match kind {
                b'r' => {
                    self.add_references(blocks.get(body..end)?, hash)?;
                    end + blocks[end..].iter().take_while(|&&padding| padding == 0).count()
                }
                b'g' => {
                    let (mut packed, mut records) = (ZlibDecoder::new(&blocks[body..]), Vec::new());
                    packed.by_ref().take(end as u64).read_to_end(&mut records).ok()?;
                    self.add_logs(&records, hash)?;
                    body + packed.total_in() as usize
                }
                // The rest are indexes.
                _ if first_log > start => first_log,
                _ => return Some(()),
            };
        }
    }

    fn add_references(&mut self, block: &[u8], hash: Kind) -> Option<()> {
        each_record(block, |name, kind, rest| {
            let _update = rest.varint()?;
            match kind {
                0 => self.references.remove(name),
                1 | 2 => {
                    let id = rest.id(hash)?;
                    let _peeled = rest.take(if kind == 2 { hash.len_in_bytes() } else { 0 })?;
                    self.references.insert(name.into(), Target::Object(id))
                }
                _ => self.references.insert(name.into(), Target::Symbolic(rest.text()?.into())),
            };
            Some(())
        })
    }

    fn add_logs(&mut self, block: &[u8], hash: Kind) -> Option<()> {
        each_record(block, |key, kind, rest| {
            if kind == 0 {
                self.logs.remove(key);
                return Some(());
            }
            let (old, new, from_name) = (rest.id(hash)?, rest.id(hash)?, rest.0);
            let (_name, _address, _time, _zone) = (rest.text()?, rest.text()?, rest.varint()?, rest.take(2)?);
            let signature = from_name[..from_name.len() - rest.0.len()].into();
            self.logs.insert(key.into(), LogEntry { old, new, signature, message: rest.text()?.into() });
            Some(())
        })
    }

    /// The name and bytes of a table without indexes. `None` if its references or its logs are too many for one block.
    pub fn encode(&self, hash: Kind) -> Option<(String, Vec<u8>)> {
        let (version, hash_name) = if hash == Kind::Sha1 { (1, "") } else { (2, "s256") };
        let updates = [1, self.last_update].map(u64::to_be_bytes).concat();
        let header = [b"REFT", &[version, 0, 0, 0], &updates[..], hash_name.as_bytes()].concat();

        let references = self.references.iter().map(|(name, target)| match target {
            Target::Object(id) => record(name, 1, &[&varint(0), id.as_bytes()]),
            Target::Symbolic(other) => record(name, 3, &[&varint(0), &varint(other.len()), other]),
        });
        let mut file = block(&header, b'r', references)?;
        let mut first_log = 0;
        if !self.logs.is_empty() {
            let logs = self.logs.iter().map(|(key, LogEntry { old, new, signature, message })| {
                record(key, 1, &[old.as_bytes(), new.as_bytes(), signature, &varint(message.len()), message])
            });
            let logs = block(&[], b'g', logs)?;
            first_log = file.len() as u64;
            file.extend(&logs[..BLOCK_HEADER_BYTES]);
            let mut packer = ZlibEncoder::new(&mut file, Compression::default());
            packer.write_all(&logs[BLOCK_HEADER_BYTES..]).and_then(|()| packer.try_finish()).ok()?;
        }

        let (footer, mut checksum) =
            ([header, [0, 0, 0, first_log, 0].map(u64::to_be_bytes).concat()].concat(), Crc::new());
        checksum.update(&footer);
        file.extend(footer.into_iter().chain(checksum.sum().to_be_bytes()));
        Some((format!("0x{:012x}-0x{:012x}-00000000.ref", 1, self.last_update), file))
    }
}

/// What is left to read of a block.
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn varint(&mut self) -> Option<usize> {
        let mut value = 0_usize;
        loop {
            let byte = self.take(1)?[0];
            value |= usize::from(byte & 0x7f);
            if byte < 0x80 {
                return Some(value);
            }
            value = value.checked_add(1)?.checked_mul(0x80)?;
        }
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        self.varint().and_then(|length| self.take(length))
    }

    fn id(&mut self, hash: Kind) -> Option<ObjectId> {
        self.take(hash.len_in_bytes()).map(ObjectId::from_bytes_or_panic)
    }
}

/// `read` gets each key and the kind of its value, and takes that value from the cursor.
fn each_record(block: &[u8], mut read: impl FnMut(&[u8], usize, &mut Cursor) -> Option<()>) -> Option<()> {
    let (rest, restarts) = block.split_last_chunk::<2>()?;
    let mut rest = Cursor(&rest[..rest.len().checked_sub(3 * number(restarts) as usize)?]);
    let mut key = Vec::new();
    while !rest.0.is_empty() {
        key.truncate(rest.varint()?);
        let length_and_kind = rest.varint()?;
        key.extend(rest.take(length_and_kind >> 3)?);
        read(&key, length_and_kind & 7, &mut rest)?;
    }
    Some(())
}

fn record(key: &[u8], kind: usize, value: &[&[u8]]) -> Vec<u8> {
    [&varint(0), &varint(key.len() << 3 | kind), key, &value.concat()].concat()
}

/// Encodes a block whose only restart point is its first record.
fn block(header: &[u8], kind: u8, records: impl Iterator<Item = Vec<u8>>) -> Option<Vec<u8>> {
    let three_bytes = |value: usize| (value < 1 << 24).then(|| (value as u32).to_be_bytes()[1..].to_vec());
    let first_record = header.len() + BLOCK_HEADER_BYTES;
    let body: Vec<_> = records.flatten().chain(three_bytes(first_record)?).chain([0, 1]).collect();
    Some([header, &[kind], &three_bytes(first_record + body.len())?, &body].concat())
}

fn varint(mut value: usize) -> Vec<u8> {
    let mut bytes = vec![(value & 0x7f) as u8];
    while value >= 0x80 {
        value = (value >> 7) - 1;
        bytes.insert(0, 0x80 | (value & 0x7f) as u8);
    }
    bytes
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}
