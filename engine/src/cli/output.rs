use std::io::{self, BufWriter, Stdout, Write};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::exit_codes::{REFUSED, WRONG_ARGUMENTS};
use crate::cli::problems::error_line;
use crate::cli::terminal;
use crate::model::error::Error;

static STDOUT: LazyLock<Mutex<BufWriter<Stdout>>> =
    LazyLock::new(|| Mutex::new(BufWriter::with_capacity(1 << 16, io::stdout())));

static WRITE_FAILURE: Mutex<Option<io::Error>> = Mutex::new(None);

/// A reader that has gone wants no more. Any other failure, such as a full disk, leaves a patch or a file cut short.
fn note(written: io::Result<()>) {
    if let Some(error) = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        WRITE_FAILURE.lock().get_or_insert(error);
    }
}

/// Writes to stdout. A failure must not stop a restore half-way, so it is reported only by `finish`.
pub fn write(bytes: &[u8]) {
    note(STDOUT.lock().write_all(bytes));
}

pub fn flush() {
    terminal::clear_progress();
    note(STDOUT.lock().flush());
}

/// Fails if some of the output has been lost.
pub fn finish() -> io::Result<()> {
    flush();
    WRITE_FAILURE.lock().take().map_or(Ok(()), Err)
}

#[derive(Serialize)]
struct Both<First, Second> {
    #[serde(flatten)]
    first: First,
    #[serde(flatten)]
    second: Second,
}

/// The fields of two objects in one line.
pub fn both(first: impl Serialize, second: impl Serialize) -> impl Serialize {
    Both { first, second }
}

/// An error with what the command line knows better than the library.
pub struct Refusal {
    pub error: Error,
    message: Option<String>,
    /// The targets that would have worked.
    valid: Vec<String>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { error, message: None, valid: vec![] }
    }
}

impl Refusal {
    pub fn worded(error: Error, message: String) -> Self {
        Self { message: Some(message), ..error.into() }
    }

    pub fn with_valid(self, valid: Vec<String>) -> Self {
        Self { valid, ..self }
    }
}

#[derive(Clone)]
pub enum Output {
    Terminal,
    Lines,
    /// Lines that answer the `serve` request with this id.
    Reply(Option<Value>),
}

#[derive(Serialize)]
struct Line<'a, Body> {
    v: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a Value>,
    r#type: &'a str,
    #[serde(flatten)]
    body: &'a Body,
}

impl Output {
    pub fn emit(&self, r#type: &str, body: &impl Serialize) {
        let id = match self {
            Self::Terminal => return write(terminal::render(r#type, &json!(body)).as_bytes()),
            Self::Lines => None,
            Self::Reply(id) => id.as_ref(),
        };
        let mut line = serde_json::to_vec(&Line { v: 1, id, r#type, body }).expect("a line always encodes");
        line.push(b'\n');
        write(&line);
    }

    pub fn emit_each<Body: Serialize>(&self, r#type: &str, bodies: impl IntoIterator<Item = Body>) {
        bodies.into_iter().for_each(|body| self.emit(r#type, &body));
    }

    pub fn patch(&self, bytes: &[u8]) {
        match self {
            Self::Terminal => write(terminal::colour_patch(bytes).as_bytes()),
            Self::Lines => write(bytes),
            Self::Reply(_) => self.emit("diff.patch", &json!({ "base64": BASE64_STANDARD.encode(bytes) })),
        }
    }

    /// Bytes of a stored file. A terminal needs a whole text at once.
    pub fn content(&self, bytes: &[u8]) {
        match self {
            Self::Terminal => write(terminal::inert_lines(bytes).as_bytes()),
            Self::Lines => write(bytes),
            Self::Reply(_) => self.emit("show.content", &json!({ "base64": BASE64_STANDARD.encode(bytes) })),
        }
    }

    /// Returns the exit code.
    pub fn refuse(&self, refusal: impl Into<Refusal>) -> u8 {
        let Refusal { error, message, valid } = refusal.into();
        let (mut line, message) = (error_line(&error), message.unwrap_or_else(|| error.to_string()));
        line["message"] = json!(message);
        if !valid.is_empty() {
            line["valid"] = json!(valid);
        }
        if !matches!(self, Self::Terminal) {
            self.emit("error", &line);
        }
        if !matches!(self, Self::Reply(_)) {
            flush();
            let _ = writeln!(io::stderr(), "filesnap: {}", terminal::inert(&message));
        }
        if error.code() == "bad-request" { WRONG_ARGUMENTS } else { REFUSED }
    }
}
