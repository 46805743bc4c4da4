//! Keeps a purged secret out of the commands that the store holds. Hiding one too many costs only its label.

use std::collections::HashSet;
use std::fs;

use bstr::ByteSlice;

use crate::model::error::Result;
use crate::model::path::TreePath;
use crate::model::state::Reason;
use crate::ops::workspace::Workspace;
use crate::store::purged::HIDDEN_COMMAND;

/// Larger files are not checked: nobody quotes from them, and their words would match every command.
pub const QUOTABLE_BYTES: u64 = 1 << 20;
const SHORTEST_WORD: usize = 6;
/// Commands are stored cut short, so the start of a word has to be enough.
const WORD_START: usize = 12;

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii_whitespace() || b"\"'`=:;,@<>|&(){}".contains(byte))
}

/// What gives a purged file away: its name, and the words in it.
#[derive(Default)]
pub struct Telltales {
    names: HashSet<Vec<u8>>,
    word_starts: HashSet<Vec<u8>>,
}

impl Telltales {
    pub fn add_name(&mut self, path: &TreePath) {
        self.names.insert(path.name().to_vec());
    }

    pub fn add_content(&mut self, content: &[u8]) {
        let long = words(content).filter(|word| word.len() >= SHORTEST_WORD);
        self.word_starts.extend(long.map(|word| word[..word.len().min(WORD_START)].to_vec()));
    }

    pub fn show_in(&self, text: &str) -> bool {
        let text = text.as_bytes();
        words(text).flat_map(|word| word.split_str("/")).any(|name| self.names.contains(name))
            || (SHORTEST_WORD..=WORD_START)
                .flat_map(|length| text.windows(length))
                .any(|part| self.word_starts.contains(part))
    }
}

/// The command as it may be stored: hidden if it names a purged path, or quotes what one holds now.
pub fn storable<'a>(workspace: &Workspace, command: &'a str) -> Result<&'a str> {
    let (purged, mut telltales) = (workspace.store.read(|db| db.purged())?, Telltales::default());
    if purged.is_empty() {
        return Ok(command);
    }
    for path in purged.iter().map(|purged| &purged.path) {
        telltales.add_name(path);
        let on_disk = path.under(&workspace.root);
        if fs::metadata(&on_disk).is_ok_and(|file| file.is_file() && file.len() <= QUOTABLE_BYTES) {
            telltales.add_content(&fs::read(on_disk).unwrap_or_default());
        }
    }
    let exclusions = workspace.exclusions_with(String::new())?;
    let is_purged =
        |word: &[u8]| exclusions.of(&workspace.normalise(&TreePath::new(word)), false) == Some(Reason::Purged);
    Ok(if telltales.show_in(command) || words(command.as_bytes()).any(is_purged) { HIDDEN_COMMAND } else { command })
}

/// Hides ended commands that give a purged file away. A command may have written its argument into one without naming
/// it.
pub fn hide_telling_commands(workspace: &Workspace, activities: &[i64]) -> Result<()> {
    let store = &workspace.store;
    for &activity in activities {
        if let Some(command) = store.read(|db| db.command_of(activity))?
            && storable(workspace, &command)? != command
        {
            store.write("purge.command", |db| db.hide_quotation(&command))?;
            store.checkpoint()?;
        }
    }
    Ok(())
}
