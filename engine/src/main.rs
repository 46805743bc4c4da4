//! The `filesnap` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(filesnap::run_command_line())
}
