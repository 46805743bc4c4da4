//! What a line says, apart from its layout: spacing, the kind of quotes, semicolons, commas and idle parentheses.

use std::hash::BuildHasher;

use bstr::ByteSlice;
use foldhash::quality::FixedState;

use crate::model::path::TreePath;

/// A mark of punctuation as its byte, or the hash of a word or a string.
pub type Token = u64;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Code,
    /// JavaScript and its kin, whose formatters also add and remove the quotes of a key.
    Script,
    Prose,
    /// Values with separators, where only the line's ending is layout.
    Table,
}

impl Syntax {
    pub fn of(path: &TreePath) -> Self {
        match path
            .name()
            .rsplit_once_str(".")
            .map_or(vec![], |(_, extension)| extension.to_ascii_lowercase())
            .as_slice()
        {
            b"js" | b"jsx" | b"mjs" | b"cjs" | b"ts" | b"tsx" | b"mts" | b"cts" | b"vue" | b"svelte" => Self::Script,
            b"md" | b"markdown" | b"rst" | b"txt" => Self::Prose,
            b"csv" | b"tsv" => Self::Table,
            _ => Self::Code,
        }
    }
}

pub struct Wording {
    pub tokens: Vec<Token>,
    /// How many bytes of letters and digits it has. A line with few may well be written twice by chance.
    pub weight: usize,
}

impl Wording {
    pub fn of(line: &[u8], syntax: Syntax) -> Self {
        let line = line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(line);
        let tokens = match (syntax, line.trim_ascii()) {
            (_, []) => vec![],
            (Syntax::Table, _) => vec![hash(line.trim_end_with(|end| matches!(end, '\r' | '\n')))],
            (Syntax::Prose, [b'-' | b'+' | b'>', b' ', text @ ..] | text) => prose_tokens(text),
            // To comment a line out is to change it, so a comment's words differ from the same words in code.
            (_, [b'/', b'/', b'/' | b'!', text @ ..] | [b'/', b'/', text @ ..] | [b'#', b' ', text @ ..]) => {
                prose_tokens(text).into_iter().map(|token| !token).collect()
            }
            (_, code) => code_tokens(code, syntax),
        };
        Self { tokens, weight: line.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).count() }
    }

    pub fn key(&self) -> u64 {
        hash(&self.tokens)
    }

    /// The tokens that stay the same however the line is wrapped.
    pub fn core(&self) -> impl Iterator<Item = Token> {
        self.tokens.iter().copied().filter(|&token| !comes_with_wrapping(token))
    }

    /// The tokens, but for brackets that pair with one on another line, and so may have come from there.
    pub fn without_open_brackets(&self) -> Vec<Token> {
        let (mut kept, mut open) = (Vec::new(), Vec::new());
        for &token in &self.tokens {
            match u8::try_from(token) {
                Ok(b'(' | b'{') => open.push(kept.len()),
                Ok(b')' | b'}') if open.pop().is_none() => continue,
                _ => {}
            }
            kept.push(Some(token));
        }
        open.into_iter().for_each(|index| kept[index] = None);
        kept.into_iter().flatten().collect()
    }
}

/// A formatter puts brackets around what it wraps, a bar before the first of several cases, and a backslash at a break.
fn comes_with_wrapping(token: Token) -> bool {
    matches!(u8::try_from(token), Ok(b'(' | b')' | b'{' | b'}' | b'|' | b'\\'))
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// Marks of emphasis and the length of a rule are layout.
fn prose_tokens(mut text: &[u8]) -> Vec<Token> {
    let mut tokens = Vec::new();
    while let Some(&first) = text.first() {
        let run = |belongs: fn(&u8) -> bool| text.iter().take_while(|byte| belongs(byte)).count();
        let (length, token) = match first {
            b'-' => (run(|byte| *byte == b'-'), Some(first.into())),
            _ if first.is_ascii_whitespace() || matches!(first, b'*' | b'_') => (1, None),
            _ if first.is_ascii_alphanumeric() => {
                let length = run(u8::is_ascii_alphanumeric);
                (length, Some(hash(&text[..length])))
            }
            _ => (1, Some(first.into())),
        };
        tokens.extend(token);
        text = &text[length..];
    }
    tokens
}

fn code_tokens(code: &[u8], syntax: Syntax) -> Vec<Token> {
    let (mut tokens, mut at, mut open) = (Vec::new(), 0, Vec::<Bracket>::new());
    while let Some(&first) = code.get(at) {
        let rest = &code[at..];
        let (length, mut token) = match first {
            b'"' | b'\'' => match string_at(rest).filter(|_| !is_apostrophe(&code[..at], first, syntax)) {
                Some((length, text)) => {
                    let is_key = syntax == Syntax::Script && rest.get(length) == Some(&b':');
                    (length, Some(if is_key { hash(text.as_slice()) } else { hash(("string", text)) }))
                }
                None => (1, Some(b'"'.into())),
            },
            _ if first.is_ascii_whitespace() || matches!(first, b',' | b';') => (1, None),
            _ if is_in_word(&first) => {
                let length = rest.iter().take_while(|byte| is_in_word(byte)).count();
                (length, Some(hash(&rest[..length])))
            }
            _ => (1, Some(first.into())),
        };
        match first {
            b'(' | b'[' | b'{' => open.push(Bracket { at, token: tokens.len(), has_comma: false }),
            b',' => open.last_mut().into_iter().for_each(|bracket| bracket.has_comma = true),
            b')' | b']' | b'}' => {
                let pair = open.pop().filter(|bracket| first == b')' && code[bracket.at] == b'(' && !bracket.has_comma);
                if let Some(pair) =
                    pair.filter(|pair| are_idle(&code[..pair.at], &code[pair.at + 1..at], &rest[1..], syntax))
                {
                    tokens.remove(pair.token);
                    token = None;
                }
            }
            _ => {}
        }
        // `(x) =>` is `x =>`.
        if let [.., open, parameter, close] = tokens[..]
            && rest.starts_with(b"=>")
            && [open, close] == [b'(', b')'].map(Token::from)
        {
            tokens.splice(tokens.len() - 3.., [parameter]);
        }
        tokens.extend(token);
        at += length;
    }
    tokens
}

/// A bracket that is still open, by its place among the line's bytes and among its tokens.
struct Bracket {
    at: usize,
    token: usize,
    has_comma: bool,
}

/// Whether parentheses change nothing: they hold a whole value, or an operand of `||` that binds more tightly anyway.
fn are_idle(before: &[u8], inside: &[u8], after: &[u8], syntax: Syntax) -> bool {
    let (before, inside, after) = (before.trim_ascii(), inside.trim_ascii(), after.trim_ascii());
    let binds_tightly = ["?", " = ", "=>"].iter().all(|weaker| !inside.contains_str(weaker));
    let starts_value =
        [" =", "+=", "-=", "=>", ":", ",", "?", "[", "return"].iter().any(|end| before.ends_with_str(end))
            || (syntax == Syntax::Script && before.ends_with(b"("))
            || (binds_tightly && before.ends_with(b"||"));
    let ends_value =
        after.first().is_none_or(|next| b",;:)]}".contains(next)) || (binds_tightly && after.starts_with(b"||"));
    // After `=>`, a brace without them starts a block.
    starts_value && ends_value && inside.first().is_some_and(|&first| first != b'{')
}

/// A single quote after a letter is an apostrophe, unless the letter is a prefix such as Python's `f`. After `&` or `<`
/// it starts one of Rust's lifetimes.
fn is_apostrophe(before: &[u8], quote: u8, syntax: Syntax) -> bool {
    let word = before.rsplit(|byte| !is_in_word(byte)).next().unwrap_or_default();
    let is_prefix = word.len() <= 2 && word.iter().all(|letter| b"bfruBFRU".contains(letter));
    quote == b'\'' && (!is_prefix || before.ends_with(b"&") || (syntax == Syntax::Code && before.ends_with(b"<")))
}

/// The length and the text of the string that `code` starts with, if it ends on this line. Spacing counts in a string.
fn string_at(code: &[u8]) -> Option<(usize, Vec<u8>)> {
    let (mut text, mut at) = (Vec::new(), 1);
    loop {
        match code[at..] {
            [] => return None,
            [b'\\', quote @ (b'"' | b'\''), ..] => text.push(quote),
            [b'\\', escaped, ..] => text.extend([b'\\', escaped]),
            [end, ..] if end == code[0] => return Some((at + 1, text)),
            [byte, ..] => text.push(byte),
        }
        at = code.len().min(at + if code[at] == b'\\' { 2 } else { 1 });
    }
}
