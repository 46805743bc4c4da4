//! Keeps a path out of captures, or lets it in again.

use std::fs;
use std::io::Write;

use bstr::ByteSlice;
use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use crate::disk::exclusions::IGNORE_FILE;
use crate::model::control::Control;
use crate::model::error::{At, Error, Result};
use crate::model::path::TreePath;
use crate::ops::maintenance::purge::{purged_as, purged_rules};
use crate::ops::workspace::Workspace;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Lifted {
    /// The ignore file or another purge keeps out what this one took, or some of it.
    pub still_excluded: bool,
}

/// Lets captures hold a purged path or pattern again. What was purged stays gone.
pub fn cover_again(workspace: &Workspace, typed: &TreePath, control: &Control) -> Result<Lifted> {
    let (path, _locked) = (workspace.normalise(typed), workspace.lock(control)?);
    let lifted = purged_as(workspace, typed)?.into_iter().map(|purged| purged.path).collect_vec();
    if lifted.is_empty() {
        let (path, known) = ((&path).into(), purged_rules(workspace)?);
        return Err(if known.is_empty() { Error::NothingPurged { path } } else { Error::NotPurged { path, known } });
    }
    workspace.store.write("purge.lift", |db| {
        lifted.iter().try_for_each(|path| db.remove_purged(path))?;
        db.count_sweep()
    })?;
    // An ignore file that cannot be read stops every capture.
    let still_excluded = workspace
        .exclusions()
        .ok()
        .is_none_or(|rules| lifted.iter().any(|path| rules.of(path, path.under(&workspace.root).is_dir()).is_some()));
    Ok(Lifted { still_excluded })
}

/// Adds a rule to the ignore file. Does nothing if the path is excluded already.
pub fn exclude(workspace: &Workspace, path: &TreePath) -> Result<()> {
    let (path, file) = (workspace.normalise(path), workspace.root.join(IGNORE_FILE));
    let Some(name) = path.bytes().to_str().ok().filter(|name| !name.is_empty() && !name.contains(['\n', '\r'])) else {
        return Err(Error::RuleCannotSpell);
    };
    if path.is_outside() {
        return Err(Error::RuleOutsideWorkspace);
    }
    if file.is_symlink() {
        return Err(Error::IgnoreFileIsLink);
    }
    // A new ignore file would replace the rules that have outlasted the missing one, so it starts with those rules.
    let earlier = workspace.patterns_without_file()?;
    if earlier.is_empty() && workspace.exclusions()?.of(&path, false).is_some() {
        return Ok(());
    }
    let escape =
        |character: char| if "\\*?[{ ".contains(character) { format!("\\{character}") } else { character.into() };
    let ends_mid_line =
        !earlier.is_empty() || fs::read(&file).is_ok_and(|rules| rules.last().is_some_and(|&last| last != b'\n'));
    let rule = format!(
        "{earlier}{}/{}\n",
        if ends_mid_line { "\n" } else { "" },
        name.chars().map(escape).collect::<String>()
    );
    fs::File::options()
        .append(true)
        .create(true)
        .open(&file)
        .and_then(|mut open| open.write_all(rule.as_bytes()))
        .at(&file)
}
