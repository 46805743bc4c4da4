//! Where a conversation's folder is now, and what the user has to be asked before a restore writes there.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::disk::identity::identity_at;
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::model::point::{Point, PointKind};
use crate::ops::root::{Homes, is_copy_of, resolved};
use crate::ops::workspace::Workspace;
use crate::store::location::Label;

#[skip_serializing_none]
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Whereabouts {
    /// Where the folder is, if not at the path that the conversation works in.
    pub moved_to: Option<String>,
    pub question: Option<FolderQuestion>,
    /// The store has no points, and another's folder is gone, which this one may be.
    pub may_have_moved_here: bool,
}

/// Why a restore into `folder` may be in the wrong place.
#[derive(Serialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum FolderQuestion {
    /// It vanished between turns, so it may have been moved and not deleted.
    Gone { folder: String },
    /// `other` could as well be meant.
    Twofold { folder: String, other: String },
}

/// `directory` is the conversation's, and `target` the point that a restore would go to.
pub fn read_whereabouts(workspace: &Workspace, directory: &Path, target: Option<&str>) -> Result<Whereabouts> {
    let (root, store, asked) = (&workspace.root, &workspace.store, resolved(directory));
    let homes = || Homes::read(&workspace.settings.data_dir);
    let show = |path: &Path| path.display().to_string();
    let twofold = |other: &Path| FolderQuestion::Twofold { folder: show(root), other: show(other) };

    // A relink has answered the question, for as long as its folder is the one here.
    let relink = store.read(|db| db.latest_relink())?.filter(|it| it.into.is_some() && it.into == identity_at(root));
    let was_given_up = relink.as_ref().is_some_and(|relink| relink.from == identity_at(&asked));
    // A tool may have made the old path again, which alone does not make it a second candidate.
    let is_rival = || (!was_given_up && is_copy_of(&asked, root)) || homes().is_anothers(&store.directory, &asked);
    let question = match store.read(|db| db.find_point(target))? {
        _ if asked != *root && is_rival() => Some(twofold(&asked)),
        None => None,
        Some(target) if relink.is_some_and(|relink| target.seq <= relink.seq) => None,
        Some(target) => match fate_of_folder(workspace, &target)? {
            Fate::SetAside(other) => Some(twofold(&other)),
            Fate::Gone => Some(FolderQuestion::Gone { folder: show(root) }),
            Fate::Known => None,
        },
    };
    let has_stray = |homes: Homes| homes.labels.iter().any(|label| !homes.folder_of(label, None).is_dir());
    Ok(Whereabouts {
        moved_to: (asked != *root).then(|| show(root)),
        question,
        may_have_moved_here: store.read(|db| db.latest_point())?.is_none() && root.is_dir() && has_stray(homes()),
    })
}

/// Of the directory that a point was captured in.
enum Fate {
    /// It is the workspace, or there is no reason to look for it elsewhere.
    Known,
    SetAside(PathBuf),
    Gone,
}

fn fate_of_folder(Workspace { root, store, settings, .. }: &Workspace, target: &Point) -> Result<Fate> {
    let was = store.read(|db| db.project_at(target.seq))?.and_then(|project| project.folder);
    let Some(was) = was.filter(|&was| Some(was) != identity_at(root)) else { return Ok(Fate::Known) };
    let (last, restore) = store.read(|db| Ok((db.latest_point_in_folder(was)?, db.latest_restore()?)))?;
    let last = last.as_ref().unwrap_or(target);
    // The user has answered already, for the folder that is here now.
    let born = identity_at(root).map(|folder| folder.born.unwrap_or(0) / 1_000_000);
    let restored = restore.filter(|restore| restore.rescue.is_some()).map(|restore| restore.at);
    if born.zip(restored).is_some_and(|(born, restored)| restored >= born.max(last.at)) {
        return Ok(Fate::Known);
    }
    let label = Label::read(&store.directory);
    if let Some(other) = label.and_then(|label| Homes::read(&settings.data_dir).find(was, &label, None)) {
        return Ok(Fate::SetAside(other));
    }
    // A turn that began in the folder and never ended there has deleted it.
    if last.place.kind == PointKind::Turn {
        return Ok(Fate::Known);
    }
    let tree = store.tree(last.tree)?;
    let names = tree.entries.iter().map(|entry| TreePath::default().join(&entry.name).under(root));
    let (present, missing): (Vec<_>, Vec<_>) = names.partition(|path| path.symlink_metadata().is_ok());
    Ok(if !root.exists() || missing.len() > present.len() { Fate::Gone } else { Fate::Known })
}
