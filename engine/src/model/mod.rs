//! The values that every layer speaks of. Nothing here reads or writes a file.
//!
//! Everywhere, `at` is in milliseconds since the epoch, `turn` is a turn's key, and `parent` is the session that another
//! was forked from.

pub mod author;
pub mod change;
pub mod control;
pub mod database;
pub mod error;
pub mod fresh;
pub mod git;
pub mod hash;
pub mod left;
pub mod path;
pub mod plan;
pub mod point;
pub mod problem;
pub mod project;
pub mod restore;
pub mod session;
pub mod settings;
pub mod state;
pub mod tree;
