//! The `filesnap` command. It parses arguments and prints; the library decides.

pub mod arguments;
pub mod calls;
pub mod exit_codes;
pub mod explanations;
pub mod exporting;
pub mod output;
pub mod problems;
pub mod reading;
pub mod recording;
pub mod restoring;
pub mod run;
pub mod serve;
pub mod terminal;
pub mod upkeep;
pub mod verbs;

use std::io::{IsTerminal, Write};

use clap::{CommandFactory, Parser};
use tracing_subscriber::fmt::format::FmtSpan;

use crate::cli::arguments::{Arguments, Verb};
use crate::cli::exit_codes::{DONE, PARTLY_DONE, WRONG_ARGUMENTS};
use crate::cli::output::Output;
use crate::cli::problems::{bad_arguments, error_line};
use crate::model::control::Control;
use crate::ops::engine::Engine;

/// `FILESNAP_LOG=info` or `debug` prints each operation and its time to stderr. No path or content is in it.
fn start_tracing() {
    if let Some(level) = std::env::var("FILESNAP_LOG").ok().and_then(|level| level.parse::<tracing::Level>().ok()) {
        tracing_subscriber::fmt()
            .with_max_level(level)
            .with_span_events(FmtSpan::CLOSE)
            .with_target(false)
            .with_writer(std::io::stderr)
            .init();
    }
}

/// Returns the exit code.
pub fn main() -> u8 {
    start_tracing();
    let is_terminal = std::io::stdout().is_terminal();
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => {
            // A reader that has gone away is not an error of ours.
            let _ = error.print();
            if error.use_stderr() && !is_terminal {
                Output::Lines.emit("error", &error_line(&bad_arguments(error.to_string())));
            }
            output::flush();
            return if error.use_stderr() { WRONG_ARGUMENTS } else { DONE };
        }
    };
    let output = if is_terminal && !arguments.json { Output::Terminal } else { Output::Lines };
    let code = match (&arguments.verb, arguments.limits.settings()) {
        (Verb::Completions { shell }, _) => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "filesnap", &mut script);
            output::write(&script);
            DONE
        }
        (_, Err(error)) => output.refuse(error),
        (Verb::Serve, Ok(settings)) => serve::serve(settings),
        (_, Ok(settings)) => {
            let control = Control::default();
            let interrupted = control.clone();
            // Without a handler a signal is a kill, which the store survives too.
            let _ = ctrlc::set_handler(move || interrupted.cancel());
            let control =
                if std::io::stderr().is_terminal() { control.on_progress(terminal::show_progress) } else { control };
            let engine = Engine::new(settings);
            let code = verbs::run(&engine, &arguments, &output, &control);
            engine.leave();
            code
        }
    };
    match output::finish() {
        Ok(()) => code,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "filesnap: The output is incomplete: {error}. Check where it goes.");
            code.max(PARTLY_DONE)
        }
    }
}
