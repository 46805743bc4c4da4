//! What makes files a database. Its parts make sense only together: SQLite replays any log that it finds beside a
//! database, whichever version of that database the log was written for.

use std::collections::HashMap;

use bstr::ByteSlice;

pub const LOG: &str = "-wal";
pub const ROLLBACK_JOURNAL: &str = "-journal";
/// An index of the log, written through a memory map. SQLite builds it again when the database is next opened.
pub const SHARED_MEMORY: &str = "-shm";
/// The suffixes of SQLite's three side files, and of DuckDB's log.
const SIDE_SUFFIXES: [&str; 4] = [LOG, SHARED_MEMORY, ROLLBACK_JOURNAL, ".wal"];
const EXTENSIONS: [&str; 5] = [".db", ".db3", ".sqlite", ".sqlite3", ".duckdb"];
/// The names by which a directory shows that it is one database: PostgreSQL, MySQL, MongoDB, LevelDB or RocksDB, LMDB.
const DIRECTORY_SHAPES: [[&str; 2]; 5] = [
    ["PG_VERSION", "global"],
    ["ibdata1", "mysql"],
    ["WiredTiger", "WiredTiger.wt"],
    ["CURRENT", "LOCK"],
    ["data.mdb", "lock.mdb"],
];
const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
/// How much of a file's start the checks here need.
pub const HEAD_BYTES: u64 = 512;

/// The name or path of the main file, if this is named like a side file.
pub fn main_of(name: &[u8]) -> Option<&[u8]> {
    let main = SIDE_SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix.as_bytes()))?;
    (!matches!(main.rsplit_str("/").next(), Some(b"" | b"." | b".."))).then_some(main)
}

pub fn sides_of(main: &[u8]) -> [Vec<u8>; 4] {
    SIDE_SUFFIXES.map(|suffix| [main, suffix.as_bytes()].concat())
}

pub fn has_database_extension(name: &[u8]) -> bool {
    EXTENSIONS.iter().any(|extension| name.ends_with(extension.as_bytes()))
}

pub fn is_database_directory(has: impl Fn(&str) -> bool) -> bool {
    DIRECTORY_SHAPES.iter().any(|names| names.iter().all(|name| has(name)))
}

pub fn starts_like_a_database(head: &[u8]) -> bool {
    head.starts_with(SQLITE_MAGIC) || head.get(8..12) == Some(b"DUCK")
}

/// The size of the pages in which a database changes this file, going by its first page.
pub fn page_bytes(head: &[u8]) -> Option<usize> {
    const POSTGRESQL_SIZE_AND_VERSION: [u8; 2] = (8192_u16 | 4).to_le_bytes();
    const LMDB_MAGIC: [u8; 4] = 0xbeef_c0de_u32.to_le_bytes();
    let field: [u8; 4] = *head.get(16..)?.first_chunk()?;
    match field {
        // SQLite writes 1 for 65,536. Smaller pages than 4 KiB would cost more in rows than they save.
        [0, 1, ..] if head.starts_with(SQLITE_MAGIC) => Some(65_536),
        [high, low, ..] if head.starts_with(SQLITE_MAGIC) => Some(u16::from_be_bytes([high, low]).max(4096).into()),
        LMDB_MAGIC => Some(4096),
        _ => field.ends_with(&POSTGRESQL_SIZE_AND_VERSION).then_some(8192),
    }
}

/// Tells a real side file from a text that is only named like one, such as `work-journal`.
pub fn starts_like_a_side_file(head: &[u8]) -> bool {
    head.is_empty() || head.contains(&0)
}

/// Applies a log's committed pages to its database, as a checkpoint would.
pub fn replay_log(database: &mut Vec<u8>, log: &[u8]) {
    let (pages, count) = committed_pages(log);
    let most_bytes = database.len() + log.len();
    for (number, page) in pages {
        database.resize((count.unwrap_or(0) * page.len()).min(most_bytes), 0);
        if let Some(place) = database.get_mut((number - 1) * page.len()..number * page.len()) {
            place.copy_from_slice(page);
        }
    }
}

/// The latest version of each page in a log, and how many pages the database has after its last commit. Section 4 of
/// SQLite's file format has the layout: a frame counts if it carries the log's salt and continues its checksum.
pub fn committed_pages(log: &[u8]) -> (HashMap<usize, &[u8]>, Option<usize>) {
    let word = |bytes: &[u8], at: usize| u32::from_be_bytes(bytes[at..at + 4].try_into().expect("four bytes"));
    let (mut committed, mut count) = (HashMap::new(), None);
    let Some((header, frames)) = log.split_at_checked(32) else { return (committed, count) };
    let (page_bytes, is_big_endian) = (word(header, 8) as usize, word(header, 0) & 1 == 1);
    let add_to = |(first, second): (u32, u32), bytes: &[u8]| {
        let read = |pair: &[u8], at| if is_big_endian { word(pair, at) } else { word(pair, at).swap_bytes() };
        bytes.chunks_exact(8).fold((first, second), |(first, second), pair| {
            let first = first.wrapping_add(read(pair, 0)).wrapping_add(second);
            (first, second.wrapping_add(read(pair, 4)).wrapping_add(first))
        })
    };
    let (mut checksum, mut uncommitted) = (add_to((0, 0), &header[..24]), Vec::new());
    for frame in frames.chunks_exact(24 + page_bytes) {
        checksum = add_to(add_to(checksum, &frame[..8]), &frame[24..]);
        if frame[8..16] != header[16..24] || checksum != (word(frame, 16), word(frame, 20)) {
            break;
        }
        uncommitted.push((word(frame, 0) as usize, &frame[24..]));
        // A commit's last frame says how many pages the database has after it.
        if let pages @ 1.. = word(frame, 4) as usize {
            committed.extend(uncommitted.drain(..).filter(|&(number, _)| number > 0));
            count = Some(pages);
        }
    }
    (committed, count)
}
