//! Adds a rule for one path to the workspace's ignore file.

use std::fs;
use std::io::Write;

use bstr::ByteSlice;

use crate::disk::exclusions::IGNORE_FILE;
use crate::model::error::{At, Error, Result};
use crate::model::path::TreePath;
use crate::ops::workspace::Workspace;

/// Does nothing if the path is excluded already.
pub fn exclude(workspace: &Workspace, path: &TreePath) -> Result<()> {
    let (path, file) = (workspace.normalise(path), workspace.root.join(IGNORE_FILE));
    let refuse = |cause: &str| Err(Error::BadRequest(format!("{cause} Add a rule to {IGNORE_FILE} yourself.")));
    let Some(name) = path.bytes().to_str().ok().filter(|name| !name.is_empty() && !name.contains(['\n', '\r'])) else {
        return refuse("No rule can spell that path exactly.");
    };
    if path.is_outside() {
        return refuse("That path is outside the workspace, where a rule matches by name alone.");
    }
    if file.is_symlink() {
        return refuse("The ignore file is a link, and nothing is written through one.");
    }
    if workspace.exclusions()?.of(&path, false).is_some() {
        return Ok(());
    }
    let escape =
        |character: char| if "\\*?[ ".contains(character) { format!("\\{character}") } else { character.into() };
    let ends_mid_line = fs::read(&file).is_ok_and(|rules| rules.last().is_some_and(|&last| last != b'\n'));
    let rule = format!("{}/{}\n", if ends_mid_line { "\n" } else { "" }, name.chars().map(escape).collect::<String>());
    fs::File::options()
        .append(true)
        .create(true)
        .open(&file)
        .and_then(|mut open| open.write_all(rule.as_bytes()))
        .at(&file)
}
