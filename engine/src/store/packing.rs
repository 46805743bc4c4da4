//! Orders new rows so that they fill their pages. SQLite appends a row to the last page if it fits there and starts
//! another if not, which in a chance order leaves a tenth of the store empty. The order affects nothing but the size.

use std::collections::BTreeMap;

pub const PAGE_BYTES: usize = 4096;
const PAGE_HEADER_BYTES: usize = 8;
/// The most that a cell needs for its pointer, payload size, row id and link to its overflow pages.
const CELL_BYTES: usize = 12;

/// How much of a record lies in its b-tree's own page, by section 1.6 of SQLite's file format. The rest goes to overflow
/// pages.
pub fn bytes_in_page(record: usize, has_row_id: bool) -> usize {
    let most = if has_row_id { PAGE_BYTES - 35 } else { (PAGE_BYTES - 12) * 64 / 255 - 23 };
    let least = (PAGE_BYTES - 12) * 32 / 255 - 23;
    let remainder = if record <= most { record } else { least + (record - least) % (PAGE_BYTES - 4) };
    if remainder <= most { remainder } else { least }
}

/// Fills each page with the largest rows that still fit.
pub fn in_packing_order<Row>(rows: Vec<Row>, record_bytes: impl Fn(&Row) -> usize) -> impl Iterator<Item = Row> {
    let bytes_in_leaf = |record| CELL_BYTES + bytes_in_page(record, true);
    let mut by_size: BTreeMap<_, _> =
        rows.into_iter().enumerate().map(|(index, row)| ((bytes_in_leaf(record_bytes(&row)), index), row)).collect();
    let mut room = 0;
    std::iter::from_fn(move || {
        let fitting = by_size.range(..(room + 1, 0)).next_back();
        let key = *fitting.or(by_size.last_key_value())?.0;
        room = if fitting.is_some() { room } else { PAGE_BYTES - PAGE_HEADER_BYTES } - key.0;
        by_size.remove(&key)
    })
}
