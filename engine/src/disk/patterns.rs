//! The lines of one ignore file, matched as Git matches them on this volume.

use std::path::Path;

use bstr::ByteSlice;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::disk::folding::Folding;
use crate::model::path::path_to_bytes;

/// Each group of choices multiplies the readings of a rule.
const MAX_READINGS: usize = 4096;

pub struct Patterns {
    matcher: Gitignore,
    folding: Folding,
}

impl Patterns {
    /// Parses the rules of `.filesnapignore`. There `*.{pem,key}` also has the shell's meaning, since a rule that
    /// silently matched nothing would leak a secret.
    pub fn strict(text: &str, folding: Folding) -> Result<Self, ignore::Error> {
        let lines: Vec<_> = text.lines().map(readings).collect::<Result<_, _>>()?;
        Self::compile(&lines.concat().join("\n"), folding, Err)
    }

    /// Skips a line that it cannot parse, as Git does.
    pub fn lenient(text: &str, folding: Folding) -> Self {
        Self::compile(text, folding, |_| Ok(())).unwrap_or_else(|_| Self { matcher: Gitignore::empty(), folding })
    }

    fn compile(
        text: &str,
        folding: Folding,
        on_bad_line: impl Fn(ignore::Error) -> Result<(), ignore::Error>,
    ) -> Result<Self, ignore::Error> {
        let mut builder = GitignoreBuilder::new(".");
        builder.case_insensitive(folding.case)?;
        for line in text.lines() {
            if let Err(error) = builder.add_line(None, &with_plain_braces(&folding.beyond_ascii(line))) {
                on_bad_line(error)?;
            }
        }
        Ok(Self { matcher: builder.build()?, folding })
    }

    /// Returns `None` if no rule matches the path.
    pub fn ignores(&self, path: &Path, is_directory: bool) -> Option<bool> {
        let opinion = if self.folding.is_exact() {
            self.matcher.matched(path, is_directory)
        } else {
            self.matcher.matched(self.folding.key(&path_to_bytes(path)).to_path_lossy(), is_directory)
        };
        (!opinion.is_none()).then(|| opinion.is_ignore())
    }
}

/// The characters that are neither escaped nor in a class, with their offsets.
fn bare_characters(pattern: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut in_class, mut is_escaped) = (false, false);
    pattern.char_indices().filter(move |&(_, character)| {
        let is_bare = !is_escaped && !in_class;
        match character {
            _ if is_escaped => {}
            '[' => in_class = pattern.contains(']'),
            ']' => in_class = false,
            _ => {}
        }
        is_escaped = character == '\\' && !is_escaped;
        is_bare
    })
}

/// The offsets of the braces and commas of the first group that lists choices.
fn first_choices(pattern: &str) -> Option<Vec<usize>> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (offset, character) in bare_characters(pattern) {
        match (character, open.last_mut()) {
            ('{', _) => open.push(vec![offset]),
            (',', Some(group)) => group.push(offset),
            ('}', Some(group)) if group.len() > 1 => return Some([group, &[offset][..]].concat()),
            ('}', _) => drop(open.pop()),
            _ => {}
        }
    }
    None
}

/// The rule as it stands, and with each of its choices made.
fn readings(rule: &str) -> Result<Vec<String>, ignore::Error> {
    let (mut readings, mut pending) = (vec![rule.to_owned()], vec![rule.to_owned()]);
    while let Some(pattern) = pending.pop() {
        match first_choices(&pattern) {
            Some(marks) => {
                let (start, end) = (&pattern[..marks[0]], &pattern[marks[marks.len() - 1] + 1..]);
                pending.extend(marks.windows(2).map(|pair| [start, &pattern[pair[0] + 1..pair[1]], end].concat()));
            }
            None if pattern == rule => {}
            // A choice is a name, and never makes its rule a comment or an exception.
            None if rule.starts_with('{') && pattern.starts_with(['!', '#']) => readings.push(format!("\\{pattern}")),
            None => readings.push(pattern),
        }
        if readings.len() + pending.len() > MAX_READINGS {
            return Err(ignore::Error::InvalidDefinition);
        }
    }
    Ok(readings)
}

/// To Git a brace is an ordinary character, and to the matcher it is one only when escaped.
fn with_plain_braces(pattern: &str) -> String {
    let braces: Vec<_> = bare_characters(pattern).filter(|(_, character)| matches!(character, '{' | '}')).collect();
    let mut plain = pattern.to_owned();
    for &(offset, _) in braces.iter().rev() {
        plain.insert(offset, '\\');
    }
    plain
}
