//! Looks after the store: what it holds, whether it is sound, and giving space back.

pub mod doctor;
pub mod purge;
pub mod reach;
pub mod removal;
pub mod remove;
pub mod status;
