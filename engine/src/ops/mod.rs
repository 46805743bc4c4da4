//! What can be done with a workspace. Each operation puts the store, its history and the disk together.

pub mod blame;
pub mod blobs;
pub mod capture;
pub mod checkout;
pub mod choices;
pub mod compare;
pub mod declare;
pub mod engine;
pub mod export;
pub mod gate;
pub mod leases;
pub mod loose_ends;
pub mod lost_work;
pub mod maintenance;
pub mod plan;
pub mod reading;
pub mod replan;
pub mod repository;
pub mod restore;
pub mod root;
pub mod saves;
pub mod screening;
pub mod series;
pub mod targets;
pub mod whereabouts;
pub mod workspace;
