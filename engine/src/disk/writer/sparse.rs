//! Writes a file with holes where it has only zeros, so that a sparse file does not come back at its full size.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use itertools::Itertools;

const BLOCK_BYTES: usize = 4096;

/// Appends the piece, which starts at `offset`. Set the file's length afterwards, in case it ends in a hole.
pub fn write_with_holes(mut file: &File, offset: u64, piece: &[u8]) -> io::Result<()> {
    let to_boundary = (offset.next_multiple_of(BLOCK_BYTES as u64) - offset) as usize;
    let (head, tail) = piece.split_at(to_boundary.min(piece.len()));
    let blocks = [head].into_iter().filter(|head| !head.is_empty()).chain(tail.chunks(BLOCK_BYTES));
    let mut rest = piece;
    for (is_hole, blocks) in &blocks.chunk_by(|block| block.iter().all(|&byte| byte == 0)) {
        let (run, after) = rest.split_at(blocks.map(<[u8]>::len).sum());
        if is_hole {
            file.seek(SeekFrom::Current(run.len() as i64)).map(drop)?
        } else {
            file.write_all(run)?
        }
        rest = after;
    }
    Ok(())
}
