//! What changed, who changed it, and how changes merge. Everything here needs only a store.

pub mod blame;
pub mod builds;
pub mod by_products;
pub mod changes;
pub mod compare;
pub mod cursor;
pub mod detours;
pub mod drift;
pub mod find;
pub mod intervals;
pub mod layout;
pub mod line_diff;
pub mod line_match;
pub mod lines;
pub mod losses;
pub mod merge;
pub mod moves;
pub mod patch;
pub mod replay;
pub mod sides;
pub mod stashes;
pub mod tally;
pub mod three_way;
pub mod timeline;
pub mod touching;
pub mod trace;
