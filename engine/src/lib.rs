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

mod capture;
mod care;
mod compare;
mod control;
mod declare;
mod engine;
mod error;
mod exclusions;
mod faults;
mod hash;
mod history;
mod lease;
mod lines;
mod path;
mod plan;
mod platform;
mod restore;
mod scan;
mod state;
mod store;
mod tree;
mod workspace;

pub use capture::{Capture, Captured};
pub use care::{Coverage, Finding, Health, Level, Removal, SessionUsage, Status, Usage};
pub use compare::{ChangeKind, Comparison, FileChange, LISTED_UNPROTECTED};
pub use control::{Control, Phase, Progress};
pub use declare::{Declaration, Declared};
pub use engine::{Engine, Settings};
pub use error::{Error, Result};
pub use hash::Hash;
pub use history::{Author, Doubt, Drift, FileVersion, Timeline};
pub use lease::{Lease, Running};
pub use path::TreePath;
pub use plan::{Conflict, Detail, Goal, Hunk, Hunks, Plan, PlanKind, PlanRequest, PlannedFile, Selection};
pub use restore::{Apply, Prepared, Recovery, Report, RestoreTo};
pub use state::{LinkTarget, Reason, State, Unprotected};
pub use store::{Activity, FailedPath, Lineage, Place, Point, PointKind, Restore, RestoreState, StepPhase};
pub use workspace::Workspace;
