//! Captures a directory as points, and restores it without losing a byte. The `filesnap` command calls these same
//! functions. Times are in milliseconds since the epoch, and a `turn` is a turn's key.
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

mod cli;
mod disk;
mod history;
mod model;
mod ops;
mod store;

#[cfg(feature = "faults")]
#[doc(hidden)]
pub use cli::calls::typescript::generate as generate_typescript;
#[doc(hidden)]
pub use cli::main as run_command_line;
pub use history::drift::Drift;
pub use history::timeline::Timeline;
pub use model::author::{Activity, Author, Doubt};
pub use model::change::{ChangeKind, Comparison, Detail, FileChange, LISTED_UNPROTECTED};
pub use model::control::{Control, Phase, Progress};
pub use model::error::{Error, Result};
pub use model::hash::Hash;
pub use model::left::{Cause, Left};
pub use model::path::TreePath;
pub use model::plan::{Apply, Hunk, Hunks, Plan, PlanRequest, PlannedFile, Resolution, Selection};
pub use model::point::{Place, Point, PointKind, StepPhase};
pub use model::problem::{Problem, ShownPath};
pub use model::restore::{Conflict, FailedPath, PlanKind, Report, Restore, RestoreState};
pub use model::session::{Lineage, Running};
pub use model::settings::Settings;
pub use model::state::{LinkTarget, Reason, State, Unprotected};
pub use ops::capture::{Capture, Captured, fail_turn};
pub use ops::compare::compare_sides;
pub use ops::declare::{Declaration, Declared, begin_activity, declare, settle};
pub use ops::engine::Engine;
pub use ops::maintenance::doctor::{Finding, Health, Level, check_health};
pub use ops::maintenance::evict::evict;
pub use ops::maintenance::purge::purge;
pub use ops::maintenance::removal::Removal;
pub use ops::maintenance::remove::{delete_sessions, gc};
pub use ops::maintenance::repair::repair;
pub use ops::maintenance::status::{Coverage, Status, read_status};
pub use ops::maintenance::usage::{SessionUsage, Usage};
pub use ops::reading::{Needed, Reader, read_drift, read_timeline};
pub use ops::restore::prepare::Prepared;
pub use ops::restore::{Recovery, RestoreTo};
pub use ops::workspace::Workspace;
