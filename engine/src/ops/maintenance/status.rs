//! What the store holds, and what a capture would cover.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::model::change::LISTED_UNPROTECTED;
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::model::problem::Problem;
use crate::model::project::RepositoryStatus;
use crate::model::state::{Reason, Unprotected};
use crate::ops::maintenance::purge::purged_rules;
use crate::ops::maintenance::reach::{Roots, read_roots};
use crate::ops::maintenance::shares::measure_shares;
use crate::ops::maintenance::usage::{LargeFile, Usage, co_holders, largest_files, read_usage};
use crate::ops::maintenance::users::Users;
use crate::ops::repository::repository_status;
use crate::ops::workspace::Workspace;
use crate::store::damage;

#[skip_serializing_none]
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Status {
    pub usage: Usage,
    /// The store's bytes were not divided among sessions and files, so all that tells of their shares is empty.
    pub lacks_shares: Option<bool>,
    pub coverage: Coverage,
    /// Damage that has been met, and that no check has found mended since.
    pub damage: Option<Problem>,
    /// For each session that shares points, the others that use them.
    pub co_holders: BTreeMap<String, BTreeSet<String>>,
    pub largest: Vec<LargeFile>,
    /// The paths and patterns that are kept out since they were purged.
    pub purged: Vec<TreePath>,
    /// `.filesnapignore` is missing, and its last rules are still in force.
    pub rules_outlast_file: bool,
    /// The largest of the files that are over `max_file_bytes`, with their sizes on disk.
    pub oversized: Vec<LargeFile>,
    pub repository: Option<RepositoryStatus>,
    pub max_file_bytes: u64,
    pub max_store_bytes: Option<u64>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub files: u64,
    pub bytes: u64,
    /// The workspace is too large for full coverage.
    pub reduced: bool,
    /// Those that the user would not expect come first.
    pub unprotected: Vec<Unprotected>,
    /// How many there are, if the list was cut.
    pub unprotected_count: usize,
    /// The workspace's folder is gone, so there is nothing to cover.
    pub folder_gone: bool,
    pub watch: Watching,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct Watching {
    pub watching: bool,
    /// Why every capture walks the workspace.
    pub reason: Option<Problem>,
}

/// Looks at the workspace afresh, with the paths that `session` has declared, and stores nothing.
pub fn read_status(workspace: &Workspace, session: Option<&str>, control: &Control) -> Result<Status> {
    read_status_within(workspace, session, None, control)
}

/// Working out the shares reads every tree of every point, so that is left out if there are more than `max_points`.
#[tracing::instrument(name = "read_status", skip_all)]
pub fn read_status_within(
    workspace: &Workspace,
    session: Option<&str>,
    max_points: Option<usize>,
    control: &Control,
) -> Result<Status> {
    let named = workspace.store.read(|db| db.declared_paths(&db.family(session.unwrap_or_default(), None)?))?;
    let mut survey = workspace.lock(control)?.survey(named)?;
    survey.unprotected.sort_by(|left, right| (left.reason, &left.path).cmp(&(right.reason, &right.path)));
    let coverage = Coverage {
        files: survey.files,
        bytes: survey.bytes,
        reduced: survey.reduced,
        folder_gone: !workspace.root.is_dir(),
        unprotected_count: survey.unprotected.len(),
        unprotected: survey.unprotected,
        watch: Watching { watching: survey.unwatched.is_none(), reason: survey.unwatched },
    };
    let store = &workspace.store;
    let points = store.read(|db| db.count_points())? as usize;
    let lacks_shares = max_points.is_some_and(|max| points > max);
    let roots = if lacks_shares { Roots::default() } else { read_roots(store)? };
    let users = Users::read(workspace, &roots)?;
    let shares = measure_shares(store, &roots, &users, control)?;
    Ok(Status {
        oversized: measure_oversized(workspace, &coverage),
        usage: Usage { points, ..read_usage(workspace, &roots, &users, &shares)? },
        lacks_shares: lacks_shares.then_some(true),
        coverage,
        co_holders: co_holders(&roots, &users),
        largest: largest_files(shares),
        purged: purged_rules(workspace)?,
        rules_outlast_file: !workspace.patterns_without_file()?.is_empty(),
        damage: damage::remembered(&store.directory).map(|damage| damage.cause),
        repository: repository_status(workspace)?,
        max_file_bytes: workspace.settings.max_file_bytes,
        max_store_bytes: workspace.settings.max_store_bytes,
    })
}

fn measure_oversized(workspace: &Workspace, coverage: &Coverage) -> Vec<LargeFile> {
    let paths =
        coverage.unprotected.iter().filter(|left| left.reason == Reason::TooLarge).map(|left| left.path.clone());
    let measure =
        |path: TreePath| Some(LargeFile { bytes: fs::metadata(path.under(&workspace.root)).ok()?.len(), path });
    paths.filter_map(measure).sorted_by_key(|file| Reverse(file.bytes)).take(LISTED_UNPROTECTED).collect()
}
