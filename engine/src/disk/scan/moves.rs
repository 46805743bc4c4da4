//! Notices files that are new at their path but were born before the latest point. Only a scan can: an edit may soon give
//! such a file a new inode, and no point records inodes.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::disk::identity::identity_at;
use crate::disk::platform;
use crate::disk::scan::context::Site;
use crate::disk::scan::folder::Folder;
use crate::disk::scan::found::Found;
use crate::disk::scan::listing::Listing;
use crate::disk::scan::mark::Mark;
use crate::model::error::{Error, Result};
use crate::model::state::State;
use crate::store::moves::{Move, Was};

fn has_inode(path: &Path, inode: u64) -> bool {
    platform::lstat(path).is_ok_and(|file| platform::stat(&file).stamp.inode == inode)
}

/// `began` is when this scan began, by the files' clock.
pub fn find_moves(
    folders: &[Folder],
    Site { root, store, .. }: Site,
    began: i64,
    last_mark: Option<Mark>,
) -> Result<Vec<Move>> {
    let horizon = store.read(|db| db.latest_scan_began())?.unwrap_or(0);
    let mut newcomers = Vec::new();
    for folder in folders {
        for slot in folder.slots.iter().filter(|slot| slot.is_newcomer) {
            if let Found::File { stat, content: Some(content), .. } = slot.found
                && let Some(born) = stat.born.filter(|&born| born < horizon)
                && !last_mark.as_ref().is_some_and(|mark| mark.proves_younger(&stat, horizon))
            {
                newcomers.push((folder.path.join(&slot.name), stat.stamp.inode, content, born));
            }
        }
    }
    if newcomers.is_empty() {
        return Ok(vec![]);
    }
    let Some(latest) = store.read(|db| db.latest_point())? else { return Ok(vec![]) };
    // If another folder has taken the root's place, its inodes and birth times say nothing of moves.
    let last_folder = store.read(|db| db.project_at(latest.seq))?.and_then(|project| project.folder);
    if last_folder.is_some() && last_folder != identity_at(root) {
        return Ok(vec![]);
    }
    let since = store.read(|db| db.latest_seq_before_saves())?;
    // If later points have been removed, a file may have been made in their time.
    let is_horizons_point = latest.seq == since;
    // Read these from the store and not from memory, since another process may have scanned last.
    let mut held_at = HashMap::new();
    let mut held = HashSet::new();
    for (directory, row) in store.read(|db| db.listings())? {
        for listed in Listing::decode(&row).map_or(vec![], |listing| listing.entries) {
            if let Some(inode) = listed.inode() {
                held.insert(directory.join(listed.name));
                held_at.entry(inode).or_insert_with(Vec::new).push(directory.join(listed.name));
            }
        }
    }

    let mut moves = Vec::new();
    for (path, inode, content, born) in newcomers {
        let before = match store.state(latest.tree, &path) {
            Err(Error::StoreDamaged { .. }) => continue,
            before => before?,
        };
        let source = match (held_at.get(&inode), &before) {
            (Some(paths), _) if paths.contains(&path) => continue,
            // A new hard link moves nothing.
            (Some(paths), _) if paths.iter().all(|source| has_inode(&source.under(root), inode)) => continue,
            (Some(paths), _) => paths.iter().find(|source| !has_inode(&source.under(root), inode)).cloned(),
            // Either the stat cache was lost, or the file system has numbered its files anew.
            (None, Ok(State::File { content: was, .. })) if !held.contains(&path) || *was == content => continue,
            (None, _) => None,
        };
        let was = match before {
            Ok(State::Absent) if is_horizons_point => Was::Absent,
            Ok(State::Absent) | Err(_) => Was::Unknown,
            Ok(_) => Was::Held,
        };
        moves.push(Move { since, scan: began, path, source, was, born: born / 1_000_000, content });
    }
    Ok(moves)
}
