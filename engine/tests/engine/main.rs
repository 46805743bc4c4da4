//! The real binary and library on real files. Run with `--all-features`, which adds the fault hooks.
#![cfg(all(unix, feature = "faults"))]

mod answers;
mod authors;
mod cloud;
mod command_line;
mod concurrency;
mod coverage;
mod crashes;
mod damage;
mod databases;
mod disasters;
mod folding;
mod format;
mod fuzz;
mod growth;
mod guards;
mod histories;
mod ignoring;
mod limits;
mod model;
mod moves;
mod open_files;
mod purging;
mod races;
mod real_work;
mod repositories;
mod restoring;
mod serve;
mod space;
mod step_starts;
mod support;
mod targets;
mod upgrade;
mod watcher;
mod working_day;
mod writer;
