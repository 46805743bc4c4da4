//! Captures a directory as points, and restores it without losing a byte.
//!
//! ```
//! use filesnap::{Capture, Control, Engine, RestoreTo, Settings};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let (data_dir, project) = (scratch.path().join("data"), scratch.path().join("project"));
//! # std::fs::create_dir(&project)?;
//! let workspace = Engine::new(Settings::new(data_dir)).workspace(&project)?;
//! let control = Control::default();
//!
//! std::fs::write(project.join("notes.md"), "first")?;
//! workspace.capture(&Capture::turn("session", "turn-1"), &control)?;
//!
//! std::fs::write(project.join("notes.md"), "second")?;
//! let report = workspace.restore(&RestoreTo::new("session", "turn-1"), &control)?;
//!
//! assert_eq!(report.written.len(), 1);
//! assert_eq!(std::fs::read_to_string(project.join("notes.md"))?, "first");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod api;
mod capture;
mod care;
mod cli;
mod compare;
mod control;
mod database;
mod declare;
mod engine;
mod error;
mod exclusions;
mod faults;
mod hash;
mod history;
mod lease;
mod left;
mod lines;
mod open_files;
mod path;
mod plan;
mod platform;
mod restore;
mod scan;
mod state;
mod store;
mod tree;
mod workspace;

pub use api::released::Prepared;
pub use api::released::{Plan, Removal, Report};
pub use api::{Engine, Workspace};
pub use capture::{Capture, Captured};
pub use care::doctor::{Finding, Health, Level};
pub use care::status::{Coverage, SessionUsage, Status, Usage};
#[doc(hidden)]
pub use cli::main as run_command_line;
pub use compare::{ChangeKind, Comparison, FileChange, LISTED_UNPROTECTED};
pub use control::{Control, Phase, Progress};
pub use declare::{Declaration, Declared};
pub use engine::Settings;
pub use error::{Error, Result};
pub use hash::Hash;
pub use history::FileVersion;
pub use history::author::{Author, Doubt};
pub use history::drift::Drift;
pub use history::timeline::Timeline;
pub use lease::{Lease, Running};
pub use path::TreePath;
pub use plan::selection::{Hunk, Hunks, Selection};
pub use plan::{Conflict, Detail, Goal, PlanKind, PlanRequest, PlannedFile};
pub use restore::{Apply, Recovery, RestoreTo};
pub use state::{LinkTarget, Reason, State, Unprotected};
pub use store::authors::Activity;
pub use store::points::{Place, Point, PointKind, StepPhase};
pub use store::restores::{FailedPath, Restore, RestoreState};
pub use store::sessions::Lineage;
