use std::io::{self, BufWriter, Stdout, Write};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::exit_codes::{REFUSED, WRONG_ARGUMENTS};
use crate::cli::terminal;
use crate::model::error::Error;

static STDOUT: LazyLock<Mutex<BufWriter<Stdout>>> =
    LazyLock::new(|| Mutex::new(BufWriter::with_capacity(1 << 16, io::stdout())));

/// A closed pipe must not stop a restore half-way, so what cannot be written is dropped.
pub fn write(bytes: &[u8]) {
    let _ = STDOUT.lock().write_all(bytes);
}

pub fn flush() {
    terminal::clear_progress();
    let _ = STDOUT.lock().flush();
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

    /// Returns the exit code.
    pub fn refuse(&self, error: &Error) -> u8 {
        if !matches!(self, Self::Terminal) {
            self.emit("error", error);
        }
        if !matches!(self, Self::Reply(_)) {
            flush();
            let _ = writeln!(io::stderr(), "filesnap: {}", terminal::inert(&error.to_string()));
        }
        if matches!(error, Error::BadRequest(_)) { WRONG_ARGUMENTS } else { REFUSED }
    }
}
