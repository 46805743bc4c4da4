use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args, Parser, Subcommand};
use clap_complete::Shell;

use crate::cli::problems::bad_arguments;
use crate::model::error::Result;
use crate::model::plan::Apply;
use crate::model::settings::Settings;

const EXAMPLES: &str = "\
In a folder where dsh has worked:
  filesnap log
  filesnap diff --from 7 --to 7.end --patch
  filesnap show --turn 7 --path src/app.ts
  filesnap restore --turn 7
  filesnap undo

In any folder:
  filesnap capture --session work --turn before-refactor
  filesnap restore --turn before-refactor

A TARGET is a point's id, a turn (7), a step (7.3, 7.3+), a turn's end (7.end), a name, or the start of a generated id.
Piped output is JSON Lines. Exit codes: 0 done, 1 partly done, 2 refused with nothing changed, 3 wrong arguments.";

/// Captures a directory as points and restores it without losing a byte. Git is never touched.
#[derive(Parser)]
#[command(name = "filesnap", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub verb: Verb,
    /// The workspace
    #[arg(long, global = true, default_value = ".", value_name = "DIR")]
    pub cwd: PathBuf,
    /// Print JSON Lines to a terminal too
    #[arg(long, global = true)]
    pub json: bool,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Store and limits")]
pub struct Limits {
    /// Where the store lives [default: dsh-filesnap-timeline in the platform's data directory]
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Larger files are unprotected [default: 256 MiB]
    #[arg(long, global = true, value_name = "BYTES")]
    max_file_bytes: Option<u64>,
    /// Past this, a workspace gets reduced coverage [default: 500000]
    #[arg(long, global = true, value_name = "COUNT")]
    max_entries: Option<u64>,
    /// Captures stop when the store's disk has less free [default: 1 GiB]
    #[arg(long, global = true, value_name = "BYTES")]
    min_free_bytes: Option<u64>,
    /// Past this, a capture removes the oldest turns
    #[arg(long, global = true, value_name = "BYTES")]
    max_store_bytes: Option<u64>,
    /// A capture removes the turns that are older than this
    #[arg(long, global = true, value_name = "DAYS", value_parser = clap::value_parser!(u32).range(1..))]
    max_age_days: Option<u32>,
    /// The budget for the held copy of the Git repository; 0 holds none [default: 512 MiB]
    #[arg(long, global = true, value_name = "BYTES")]
    max_repository_bytes: Option<u64>,
    #[arg(long, global = true, hide = true)]
    own_data: Vec<PathBuf>,
}

impl Limits {
    pub fn settings(&self) -> Result<Settings> {
        let no_home = || bad_arguments("This user has no home directory. Pass --data-dir.".into());
        Ok(self.over(Settings::new(self.data_dir.clone().or_else(Settings::default_data_dir).ok_or_else(no_home)?)))
    }

    pub fn over(&self, base: Settings) -> Settings {
        Settings {
            data_dir: self.data_dir.clone().unwrap_or(base.data_dir),
            max_file_bytes: self.max_file_bytes.unwrap_or(base.max_file_bytes),
            max_entries: self.max_entries.unwrap_or(base.max_entries),
            min_free_bytes: self.min_free_bytes.unwrap_or(base.min_free_bytes),
            max_store_bytes: self.max_store_bytes.or(base.max_store_bytes),
            max_age_days: self.max_age_days.or(base.max_age_days),
            max_repository_bytes: self.max_repository_bytes.unwrap_or(base.max_repository_bytes),
            own_data: [base.own_data, self.own_data.clone()].concat(),
            watch: false,
        }
    }
}

#[derive(Args)]
pub struct Turn {
    /// The session: any name that groups points
    #[arg(long)]
    pub session: String,
    /// The point's id, which is unique in the workspace
    #[arg(long, visible_alias = "point")]
    pub turn: String,
}

#[derive(Args)]
pub struct Target {
    /// The session, or the start of its id [default: the latest]
    #[arg(long)]
    pub session: Option<String>,
    /// The point: its id, 7, 7.3, 7.end, a name, or the start of an id
    #[arg(long, visible_alias = "point", value_name = "TARGET")]
    pub turn: String,
}

#[derive(Args)]
pub struct Restore {
    #[command(flatten)]
    pub at: Target,
    /// The session that can undo it [default: --session]
    #[arg(long, value_name = "SESSION")]
    pub undo_for: Option<String>,
    /// Only this file or folder; can be repeated
    #[arg(long, allow_hyphen_values = true)]
    pub path: Vec<PathBuf>,
    /// Apply the plan that `diff --to` showed, or nothing if a file in it has changed since
    #[arg(long, value_name = "PLAN", value_parser = NonEmptyStringValueParser::new())]
    pub expect: Option<String>,
    /// Overwrite another project that is at this path now; a rescue is captured first
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(Args)]
pub struct Undo {
    /// The session, or the start of its id [default: the latest]
    #[arg(long)]
    pub session: Option<String>,
    /// Only list what it would do
    #[arg(long, conflicts_with = "expect")]
    pub preview: bool,
    /// Do all that this preview listed, or nothing if it would list something else now
    #[arg(long, value_name = "FINGERPRINT")]
    pub expect: Option<String>,
    /// Overwrite files that have changed since; a rescue is captured first
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true))]
pub struct Export {
    /// The session, or the start of its id [default: the latest]
    #[arg(long)]
    pub session: Option<String>,
    /// The point whose files to write
    #[arg(long, visible_alias = "point", value_name = "TARGET", group = "what")]
    pub turn: Option<String>,
    /// Write a patch for each of these turns, such as 1,3,5..7, for `git am` [default: all of the session's]
    #[arg(long, value_name = "TURNS", group = "what")]
    pub patches: Option<Option<String>>,
    /// A new or empty folder
    #[arg(long, value_name = "DIR")]
    pub to: PathBuf,
}

#[derive(Args)]
pub struct Diff {
    /// The point to start from [default: the workspace now or, without --to, the session's latest point]
    #[arg(long, value_name = "TARGET")]
    pub from: Option<String>,
    /// The point to go to [default: the workspace now]
    #[arg(long, value_name = "TARGET")]
    pub to: Option<String>,
    /// The session, or the start of its id [default: the latest]
    #[arg(long)]
    pub session: Option<String>,
    /// Only this file or folder; can be repeated
    #[arg(long, allow_hyphen_values = true)]
    pub path: Vec<PathBuf>,
    /// Print a patch for `git apply` in place of the list
    #[arg(long)]
    pub patch: bool,
    /// List the paths without counting lines
    #[arg(long, conflicts_with = "patch")]
    pub names: bool,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Record the workspace as a point
    Capture(Turn),
    /// Record paths before they change, also outside the workspace or in a skipped directory
    Declare {
        #[command(flatten)]
        at: Turn,
        /// Can be repeated
        #[arg(long, required = true, allow_hyphen_values = true)]
        path: Vec<PathBuf>,
    },
    /// List a session's points, oldest first
    Log {
        /// The session, or the start of its id [default: the latest]
        #[arg(long)]
        session: Option<String>,
        /// Also list steps, ends of turns and rescues
        #[arg(long)]
        all: bool,
        /// Only this many, the latest
        #[arg(long, value_name = "COUNT")]
        limit: Option<usize>,
    },
    /// Compare two points, or a point and the workspace
    Diff(Diff),
    /// Print a file as it was at a point, or list a folder
    Show {
        #[command(flatten)]
        at: Target,
        /// The file or folder
        #[arg(long, allow_hyphen_values = true, default_value = ".")]
        path: PathBuf,
    },
    /// Say which turn, or who else, wrote each line of a file
    Blame {
        /// The file
        #[arg(long, allow_hyphen_values = true)]
        path: PathBuf,
        /// The session, or the start of its id [default: the latest]
        #[arg(long)]
        session: Option<String>,
        /// Take the file as it was at this point [default: as it is now]
        #[arg(long, visible_alias = "point", value_name = "TARGET")]
        turn: Option<String>,
    },
    /// Write a point's files, or a patch for each turn, to another folder
    Export(Export),
    /// Put the files back as they were at a point, after capturing a rescue
    Restore(Restore),
    /// Take back a session's latest restore
    Undo(Undo),
    /// Deal with a restore that was interrupted or partly failed
    #[command(group = ArgGroup::new("way").required(true))]
    Recover {
        /// Write what is still missing
        #[arg(long, group = "way")]
        finish: bool,
        /// Take back what was written
        #[arg(long, group = "way")]
        roll_back: bool,
        #[command(flatten)]
        consent: Consent,
    },
    /// Write the copy of the Git repository that a point holds to another folder, to fetch lost commits from
    Repository {
        #[command(flatten)]
        at: Target,
        /// A new or empty folder
        #[arg(long, value_name = "DIR")]
        to: PathBuf,
    },
    /// Take over the history of the folder that this workspace was moved or copied from
    Relink {
        /// Its old path
        #[arg(long, value_name = "DIR")]
        from: PathBuf,
    },
    /// Show disk use, and what a capture would leave out
    Status {
        /// Whose declared paths count
        #[arg(long)]
        session: Option<String>,
    },
    /// List every workspace that has a store
    Stores,
    /// Remove sessions' points and rescues, except those that a fork uses; or a whole store
    #[command(group = ArgGroup::new("which").required(true))]
    Delete {
        /// The session, or at least 8 characters of its id; can be repeated
        #[arg(long, group = "which")]
        session: Vec<String>,
        /// Every session whose latest point is from before this day
        #[arg(long, group = "which", value_name = "YYYY-MM-DD")]
        older_than: Option<jiff::civil::Date>,
        /// The store of the workspace at this path, which need not exist any more
        #[arg(long, group = "which", value_name = "DIR")]
        store: Option<String>,
        #[command(flatten)]
        removal: DryRun,
    },
    /// Return the space that no point needs
    Gc {
        /// In every workspace
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        removal: DryRun,
    },
    /// Remove a file or folder from every point, and keep it out from now on
    Purge {
        /// The file or folder, or a pattern as in .filesnapignore
        #[arg(long, allow_hyphen_values = true)]
        path: PathBuf,
        /// Let captures hold it again. What was purged stays gone
        #[arg(long, conflicts_with = "dry_run")]
        lift: bool,
        #[command(flatten)]
        removal: DryRun,
    },
    /// Check the store
    Doctor {
        /// The same as --cwd
        #[arg(long, value_name = "DIR")]
        workdir: Option<PathBuf>,
        /// Read every object, and name the points that damage affects
        #[arg(long)]
        verify: bool,
        /// If there is damage, save all that is whole into a sound store, and keep the old file
        #[arg(long)]
        repair: bool,
    },
    /// Answer requests from stdin, one JSON line each, until it closes
    Serve,
    /// Print a completion script
    Completions { shell: Shell },
}

#[derive(Args)]
pub struct DryRun {
    /// Only say what would go
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Consent {
    /// Go ahead although a background job is running; files that it has open for writing are left
    #[arg(long)]
    leave_running: bool,
    /// If the Git repository is gone, bring back its latest held copy
    #[arg(long)]
    with_repository: bool,
}

impl Consent {
    pub fn apply(&self, force: bool) -> Apply {
        Apply { force, leave_running: self.leave_running, with_repository: self.with_repository, ..Apply::default() }
    }
}
