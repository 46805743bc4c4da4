//! Finds what a restore of the files does not settle.

pub mod ecosystems;
pub mod git;
pub mod packages;

use crate::disk::git::Layout;
use crate::disk::work_trees::StateReader;
use crate::model::error::Result;
use crate::model::git::{HeadMove, LooseEnd, WorkTreeState};
use crate::model::path::TreePath;
use crate::model::restore::Restore;
use crate::ops::loose_ends::git::{GitHistory, WayBack, folder_name, top_on_disk};
use crate::ops::loose_ends::packages::last_install;
use crate::ops::workspace::Workspace;

/// Those of a restore's loose ends that hold now. Git's are worked out anew, so that a remedy spares what has been
/// staged since.
pub fn still_loose(workspace: &Workspace, restore: &str) -> Result<Vec<LooseEnd>> {
    let restore = workspace.store.read(|db| db.find_restore(Some(restore)))?;
    let Some(restore) = restore.filter(|restore| !restore.undone) else { return Ok(vec![]) };
    let root = &workspace.root;
    let mut holding = Vec::new();
    for end in &restore.summary.loose_ends {
        let holds = match end {
            LooseEnd::Git { path, head, .. } => {
                holding.extend(git_now(workspace, &restore, path, head.as_ref())?);
                continue;
            }
            LooseEnd::Packages { path, tool, .. } => {
                last_install(root, &TreePath::locate(root, path.as_ref()), tool).is_none_or(|(_, at)| at <= restore.at)
            }
            LooseEnd::WorkTree { path, .. } | LooseEnd::OutOfReach { path } => root.join(path).exists(),
            LooseEnd::IgnoreRules { path, hides, others } => {
                root.join(path).exists() && (*others > 0 || root.join(hides).exists())
            }
        };
        holding.extend(holds.then(|| end.clone()));
    }
    Ok(holding)
}

fn git_now(workspace: &Workspace, restore: &Restore, path: &str, moved: Option<&HeadMove>) -> Result<Option<LooseEnd>> {
    let (target, rescue, family, journal) = workspace.store.read(|db| {
        let (target, rescue) = (db.find_point(restore.target.as_deref())?, db.find_point(restore.rescue.as_deref())?);
        Ok((target, rescue, db.family(&restore.session, restore.source.as_deref())?, db.journal(&restore.id)?))
    })?;
    let Some(target) = &target else { return Ok(None) };
    let way_back = WayBack {
        workspace,
        kind: restore.kind,
        family: &family,
        target,
        written: journal.writes.into_iter().map(|write| write.path).collect(),
        is_partial: restore.summary.is_partial,
        rescue: Some(rescue.map_or(target.seq, |rescue| rescue.seq)),
    };
    let history = GitHistory::load(&way_back)?;
    let Some(was) = history.at_target().into_iter().find(|was| folder_name(&was.top) == path) else { return Ok(None) };
    let top = top_on_disk(&workspace.root, &was.top);
    let layout = Layout::of(&top);
    let now = if top.join(".git").exists() {
        StateReader::default().read(&workspace.root, &top, &layout, &workspace.exclusions()?)
    } else {
        WorkTreeState::default()
    };
    // Whoever has committed or checked out since then has settled where Git stands.
    let left_at = moved.map_or(&was.head, |moved| &moved.to);
    if now.head.commit != left_at.commit {
        return Ok(None);
    }
    let moves_head = moved.is_some() && (now.head == *left_at || now.head.commit != was.head.commit);
    Ok(history.loose_end(&was, &now, &layout, moves_head))
}
