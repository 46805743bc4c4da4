//! The values that every layer speaks of. Nothing here reads or writes a file.

pub mod author;
pub mod control;
pub mod database;
pub mod error;
pub mod hash;
pub mod left;
pub mod path;
pub mod state;
pub mod tree;
