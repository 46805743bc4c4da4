//! What changed, who changed it, and how changes merge. Everything here needs only a store.

pub mod changes;
pub mod compare;
pub mod drift;
pub mod lines;
pub mod merge;
pub mod replay;
pub mod sides;
pub mod three_way;
pub mod timeline;
