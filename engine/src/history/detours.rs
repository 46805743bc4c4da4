//! What happened in an attempt that was left again is no part of how the present files came about.

use crate::history::changes::Changes;
use crate::model::author::{Author, FileVersion};
use crate::model::database;
use crate::model::error::Result;
use crate::model::restore::PlanKind;
use crate::model::session::Family;
use crate::store::Store;

/// The `seq`s from the target to the rescue of a restore that went from one attempt to another.
struct Detour {
    target: i64,
    rescue: i64,
    is_partial: bool,
}

/// Takes the family's detours out of the changes from one point to another, or to now. Where the way back left a path
/// just as its target had it, written or not, nothing in between counts. Where it kept the user's edits, the agent's work
/// in between is put down to the restore that took it out.
pub fn drop_detours(
    store: &Store,
    family: &Family,
    changes: &mut Changes,
    from: i64,
    until: Option<i64>,
) -> Result<()> {
    let mut detours = Vec::new();
    for restore in store.read(|db| db.restores_from(from))? {
        let changes_attempt = restore.source.is_some() || restore.kind == PlanKind::Redo;
        if !changes_attempt || Author::of_restore(&restore, family) != Author::Restore {
            continue;
        }
        let point = |id: &Option<String>| store.read(|db| db.find_point(id.as_deref()));
        if let Some((target, rescue)) = point(&restore.target)?.zip(point(&restore.rescue)?)
            && target.seq >= from
            && until.is_none_or(|until| rescue.seq < until)
        {
            detours.push(Detour { target: target.seq, rescue: rescue.seq, is_partial: restore.summary.is_partial });
        }
    }
    detours.sort_by_key(|detour| detour.rescue);
    changes.0.retain(|path, versions| {
        // A database's log is gone again after a checkpoint, and still tells whose rows are in the main file.
        if database::main_of(path.bytes()).is_none() {
            follow_back(versions, &detours);
        }
        !versions.is_empty()
    });
    Ok(())
}

/// Goes from the latest detour to the earliest. One that lies within a later one has been dealt with.
fn follow_back(versions: &mut Vec<FileVersion>, detours: &[Detour]) {
    let mut reached = i64::MAX;
    for &Detour { target, rescue, is_partial } in detours.iter().rev() {
        let [start, end] = [target, rescue].map(|seq| versions.partition_point(|version| version.seq < seq));
        let is_written = versions.get(end).is_some_and(|next| next.seq == rescue && next.restored);
        let end = end + usize::from(is_written);
        if rescue >= reached || start >= end {
            continue;
        }
        let is_exact = versions[start].before == versions[end - 1].after;
        // A later restore may have brought back some of the detour, and only the detour says which lines are the user's.
        if is_exact && !versions[end..].iter().any(|later| later.restored) {
            versions.drain(start..end);
        } else if is_exact || (is_written && !is_partial) {
            let dropped = versions[start..end].iter_mut().filter(|version| version.author.agent().is_some());
            dropped.for_each(|version| version.author = Author::Restore);
        } else {
            continue;
        }
        reached = target;
    }
}
