//! Looks after the store: what it holds, whether it is sound, and giving space back.

pub mod age;
pub mod audit;
pub mod copies;
pub mod doctor;
pub mod evict;
pub mod exclude;
pub mod purge;
pub mod quotations;
pub mod reach;
pub mod removal;
pub mod remove;
pub mod repair;
pub mod rewrite;
pub mod shares;
pub mod status;
pub mod stores;
pub mod usage;
pub mod users;
