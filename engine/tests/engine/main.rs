//! The real binary and library on real files. Run with `--all-features`, which adds the fault hooks.
#![cfg(all(unix, feature = "faults"))]

mod authors;
mod care;
mod command_line;
mod concurrency;
mod coverage;
mod crashes;
mod format;
mod fuzz;
mod histories;
mod limits;
mod model;
mod races;
mod restoring;
mod serve;
mod support;
mod watcher;
