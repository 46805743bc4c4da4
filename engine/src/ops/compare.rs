//! Compares two points, or a point and the workspace.

use crate::disk::scan::Scan;
use crate::history::changes::{Changes, History};
use crate::history::compare::{describe, without_implied};
use crate::history::detours::drop_detours;
use crate::history::sides::Sides;
use crate::model::change::{ChangeKind, Comparison, Detail, LISTED_UNPROTECTED};
use crate::model::control::Control;
use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::ops::workspace::Workspace;

/// Compares two points, where a missing side is the workspace now. Authors are as `session` sees them. With `paths`, only those files and
/// folders are compared.
#[tracing::instrument(skip_all)]
pub fn compare_sides(
    workspace: &Workspace,
    session: &str,
    (from, to): (Option<&str>, Option<&str>),
    paths: &[TreePath],
    detail: Detail,
    control: &Control,
) -> Result<Comparison> {
    let point = |id: Option<&str>| id.map(|id| workspace.point(id)).transpose();
    let (from, to) = (point(from)?, point(to)?);
    let order = |side: &Option<Point>| side.as_ref().map_or(i64::MAX, |point| point.seq);
    let backwards = order(&from) > order(&to);
    let (Some(older), newer) = (if backwards { (to, from) } else { (from, to) }) else {
        return Ok(Comparison::default());
    };
    let family = workspace.store.read(|db| db.family(session, None))?;
    let mut locked = None;
    let newer_tree = match &newer {
        Some(point) => point.tree,
        None => {
            let named = workspace.store.read(|db| db.declared_paths(&family))?;
            locked.insert(workspace.lock(control)?).scan_against(Scan { named, ..Scan::default() }, older.tree)?.tree
        }
    };
    let read_history =
        if newer.as_ref().is_some_and(|point| point.is_save()) { History::with_saves } else { History::load };
    let until = newer.map(|point| point.seq);
    let Sides { mut files, mut left } = Sides::between(&workspace.store, &family, (newer_tree, until), &older)?;
    let load = || read_history(&workspace.store, family.clone(), older.seq, &workspace.leases.running()?);
    let history = (detail == Detail::LinesAndAuthors).then(load).transpose()?;
    // The rest takes a while, and must hold up no capture.
    drop(locked);

    let mut changes = Changes::default();
    if let Some(history) = history.map(|history| history.cancelled_by(control)) {
        changes = history.changes(older.seq, until, until.is_none().then_some(newer_tree))?;
        history.remember();
        drop_detours(&workspace.store, &family, &mut changes, older.seq, until)?;
        files.iter_mut().for_each(|(path, file)| file.authors = changes.authors(path));
    }

    let mut files = without_implied(files.into_values().collect());
    if !paths.is_empty() {
        let paths = workspace.normalise_all(paths);
        let is_wanted = |path: &TreePath| paths.iter().any(|wanted| wanted.covers(path));
        files.retain(|file| is_wanted(&file.path));
        left.retain(|left| is_wanted(&left.path));
    }
    if !backwards {
        for file in &mut files {
            std::mem::swap(&mut file.before, &mut file.after);
            file.change = ChangeKind::between(&file.before, &file.after);
        }
    }
    let rewritten = match detail {
        Detail::Bare => vec![],
        _ => describe(&workspace.store, &mut files.iter_mut().collect::<Vec<_>>(), control)?,
    };
    let left_count = left.len();
    left.truncate(LISTED_UNPROTECTED);
    let while_jobs = changes.while_jobs(files.iter().map(|file| &file.path));
    Ok(Comparison { files, left, left_count, while_jobs, rewritten })
}
