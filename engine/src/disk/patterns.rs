//! The lines of one ignore file, matched as Git matches them on this volume.

use std::path::Path;

use bstr::ByteSlice;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::disk::folding::Folding;
use crate::model::path::path_to_bytes;

pub struct Patterns {
    matcher: Gitignore,
    folding: Folding,
}

impl Patterns {
    pub fn strict(text: &str, folding: Folding) -> Result<Self, ignore::Error> {
        Self::compile(text, folding, Err)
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

    /// `None` if no line has an opinion.
    pub fn ignores(&self, path: &Path, is_directory: bool) -> Option<bool> {
        let opinion = if self.folding.is_exact() {
            self.matcher.matched(path, is_directory)
        } else {
            self.matcher.matched(self.folding.key(&path_to_bytes(path)).to_path_lossy(), is_directory)
        };
        (!opinion.is_none()).then(|| opinion.is_ignore())
    }
}

/// To Git a brace is an ordinary character, and to the matcher it is one only when escaped.
fn with_plain_braces(pattern: &str) -> String {
    let (mut plain, mut in_class, mut is_escaped) = (String::new(), false, false);
    for character in pattern.chars() {
        match character {
            _ if is_escaped => {}
            '[' => in_class = pattern.contains(']'),
            ']' => in_class = false,
            '{' | '}' if !in_class => plain.push('\\'),
            _ => {}
        }
        is_escaped = character == '\\' && !is_escaped;
        plain.push(character);
    }
    plain
}
