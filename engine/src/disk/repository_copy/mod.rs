//! Copies a repository into the store while Git may be working in it.
//!
//! Git writes an object before anything names it. So the files that name objects are read first, and then the objects that
//! they lead to and that the copy before lacks. Only a repack can take one away meanwhile, and that is noticed.

pub mod copier;
pub mod credentials;
pub mod files;
pub mod held;
pub mod manifest;
pub mod objects;
pub mod packs;
pub mod plain;
pub mod walk;
