//! Reads and writes a directory. Everything here takes any root, and knows nothing of sessions.

pub mod access;
pub mod attributes;
pub mod checkout;
pub mod committed;
pub mod directory_entries;
pub mod exclusions;
pub mod export;
pub mod folding;
pub mod git;
pub mod identity;
pub mod lending;
pub mod open_files;
pub mod patterns;
pub mod platform;
pub mod references;
pub mod reftable;
pub mod repository_copy;
pub mod scan;
pub mod staged;
pub mod temporaries;
pub mod work_trees;
pub mod writer;
