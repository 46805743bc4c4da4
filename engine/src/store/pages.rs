//! Reads rows straight from the pages of a database file, as SQLite's file format describes them. SQL finds nothing below
//! a damaged page, although the pages there are whole.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use rusqlite::types::Value;

use crate::model::database::committed_pages;
use crate::model::error::Result;
use crate::store::files::{DATABASE, LOG};
use crate::store::packing::{PAGE_BYTES, bytes_in_page};

const FILE_HEADER_BYTES: usize = 100;
const TABLE_LEAF: u8 = 13;

pub struct Row {
    /// The row id. Rows of an index, or of a table without row ids, have none.
    pub id: Option<i64>,
    pub values: Vec<Value>,
}

/// One page of a b-tree.
#[derive(Default)]
pub struct Node {
    pub rows: Vec<Row>,
    children: Vec<u32>,
    is_whole: bool,
}

pub struct Pages {
    file: File,
    /// The pages of which the log has a later version.
    logged: HashMap<u32, Vec<u8>>,
    pub count: u32,
}

impl Pages {
    /// Closing a file ends this process's POSIX locks on it, SQLite's included. So while the database stays in use, end
    /// with `leave_open`.
    pub fn open(directory: &Path) -> io::Result<Self> {
        let log = match fs::read(directory.join(LOG)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => vec![],
            log => log?,
        };
        let file = File::open(directory.join(DATABASE))?;
        let (logged, count) = committed_pages(&log);
        Ok(Self {
            count: count.unwrap_or(file.metadata()?.len() as usize / PAGE_BYTES) as u32,
            logged: logged.into_iter().map(|(number, page)| (number as u32, page.to_vec())).collect(),
            file,
        })
    }

    pub fn leave_open(self) {
        if cfg!(unix) {
            std::mem::forget(self.file);
        }
    }

    /// `user_version`, if the header is there.
    pub fn format(&self) -> Option<u32> {
        word(&self.page(1).filter(|page| page.starts_with(b"SQLite format 3\0"))?, 60)
    }

    /// Hands over each page below `root` with its number, and says whether all pages could be read.
    pub fn walk(&self, root: u32, mut take: impl FnMut(u32, Vec<Row>) -> Result<()>) -> Result<bool> {
        let (mut waiting, mut seen, mut is_whole) = (vec![root], HashSet::new(), true);
        while let Some(number) = waiting.pop() {
            let node = seen.insert(number).then(|| self.node(number)).flatten().unwrap_or_default();
            is_whole &= node.is_whole;
            waiting.extend(node.children.into_iter().rev());
            take(number, node.rows)?;
        }
        Ok(is_whole)
    }

    /// A row from near the top of the b-tree, to tell which table it is.
    pub fn sample(&self, root: u32) -> Option<Row> {
        const DEEPEST: usize = 20;
        let leftmost = std::iter::successors(self.node(root), |node| self.node(*node.children.first()?));
        leftmost.take(DEEPEST).find_map(|node| node.rows.into_iter().next())
    }

    /// The rows of this page, if it is a leaf of some table with row ids.
    pub fn leaf(&self, number: u32) -> Option<Vec<Row>> {
        self.page(number).filter(|page| page[0] == TABLE_LEAF)?;
        self.node(number).map(|node| node.rows)
    }

    /// A sector that cannot be read is damage like any other.
    fn page(&self, number: u32) -> Option<Vec<u8>> {
        if let Some(page) = self.logged.get(&number) {
            return Some(page.clone()).filter(|page| page.len() == PAGE_BYTES);
        }
        let (mut file, mut page) = (&self.file, vec![0; PAGE_BYTES]);
        file.seek(SeekFrom::Start(u64::from(number.checked_sub(1)?) * PAGE_BYTES as u64)).ok()?;
        file.read_exact(&mut page).ok().map(|()| page)
    }

    fn node(&self, number: u32) -> Option<Node> {
        let page = self.page(number)?;
        let header = if number == 1 { FILE_HEADER_BYTES } else { 0 };
        let (has_ids, is_leaf) = match page[header] {
            2 => (false, false),
            5 => (true, false),
            10 => (false, true),
            TABLE_LEAF => (true, true),
            _ => return None,
        };
        let half_word = |bytes: &[u8]| usize::from(u16::from_be_bytes([bytes[0], bytes[1]]));
        let pointers = page[header + if is_leaf { 8 } else { 12 }..].get(..2 * half_word(&page[header + 3..]))?;
        let mut node = Node { is_whole: true, ..Node::default() };
        for start in pointers.chunks(2).map(half_word) {
            let mut read_cell = || {
                let mut cell = page.get(start..)?;
                if !is_leaf {
                    node.children.push(word(cell.split_off(..4)?, 0)?);
                }
                if is_leaf || !has_ids {
                    node.rows.push(self.row(cell, has_ids)?);
                }
                Some(())
            };
            node.is_whole &= read_cell().is_some();
        }
        node.children.extend(word(&page, header + 8).filter(|_| !is_leaf));
        Some(node)
    }

    fn row(&self, mut cell: &[u8], has_id: bool) -> Option<Row> {
        let length =
            usize::try_from(varint(&mut cell)?).ok().filter(|length| length / PAGE_BYTES < self.count as usize)?;
        let id = if has_id { Some(varint(&mut cell)?) } else { None };
        let mut record = cell.split_off(..bytes_in_page(length, has_id))?.to_vec();
        let mut next = word(cell, 0);
        while record.len() < length {
            let overflow = self.page(next?)?;
            record.extend(overflow[4..].iter().take(length - record.len()));
            next = word(&overflow, 0);
        }
        Some(Row { id, values: decode(&record)? })
    }
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn varint(bytes: &mut &[u8]) -> Option<i64> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | i64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | i64::from(*bytes.split_off_first()?))
}

/// Decodes one record. Floating-point numbers are not handled, since the store has none.
fn decode(record: &[u8]) -> Option<Vec<Value>> {
    let mut after_length = record;
    let (header, mut body) = record.split_at_checked(usize::try_from(varint(&mut after_length)?).ok()?)?;
    let (mut types, mut values) = (header.get(record.len() - after_length.len()..)?, Vec::new());
    while !types.is_empty() {
        values.push(match usize::try_from(varint(&mut types)?).ok()? {
            0 => Value::Null,
            serial @ 1..=6 => {
                let (first, rest) = body.split_off(..[1, 2, 3, 4, 6, 8][serial - 1])?.split_first()?;
                Value::Integer(
                    rest.iter().fold(first.cast_signed().into(), |value, &byte| value << 8 | i64::from(byte)),
                )
            }
            serial @ (8 | 9) => Value::Integer(serial as i64 - 8),
            serial @ 12.. => {
                let bytes = body.split_off(..(serial - 12) / 2)?.to_vec();
                if serial % 2 == 0 { Value::Blob(bytes) } else { Value::Text(String::from_utf8(bytes).ok()?) }
            }
            _ => return None,
        });
    }
    body.is_empty().then_some(values)
}
