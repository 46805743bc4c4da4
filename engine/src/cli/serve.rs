//! The resident engine: one thread for each request, so that a long one holds up no other.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread::{self, Scope};
use std::time::Duration;

use clap::Parser;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cli::arguments::{Arguments, Limits};
use crate::cli::calls::Envelope;
use crate::cli::exit_codes::{DONE, REFUSED};
use crate::cli::output::Output;
use crate::cli::problems::bad_arguments;
use crate::cli::{calls, output, verbs};
use crate::model::control::Control;
use crate::model::settings::Settings;
use crate::ops::engine::Engine;

const MAX_REQUEST_BYTES: u64 = 16 << 20;
const SHAPE: &str = r#"Send {"id":1,"args":["status"]} or {"cancel":1}."#;
const MAX_OPEN_REQUESTS: usize = 1024;
const IDLE_WORKSPACE: Duration = Duration::from_secs(10 * 60);
const IDLE_CHECK: Duration = Duration::from_secs(60);

enum Input {
    Line(Vec<u8>),
    /// With the request's id, if that came before the limit.
    TooLong(Option<Value>),
    Closed,
    Signal,
}

#[derive(Deserialize)]
struct Request {
    id: Option<Value>,
    args: Option<Value>,
    cancel: Option<Value>,
    call: Option<Value>,
    ping: Option<Value>,
}

enum Work {
    Command(Box<Arguments>),
    /// One of the host plugin's private calls.
    Call(Envelope),
}

fn parse_work(Request { args, call, .. }: Request, line: &[u8]) -> Result<Work, String> {
    if call.is_some() {
        return serde_json::from_slice(line)
            .map(Work::Call)
            .map_err(|error| format!("The call is malformed: {error}."));
    }
    let Ok(args) = serde_json::from_value::<Vec<String>>(args.unwrap_or_default()) else {
        return Err(format!("`args` must be a list of strings. {SHAPE}"));
    };
    match Arguments::try_parse_from(["filesnap".into()].into_iter().chain(args)) {
        Ok(arguments) => Ok(Work::Command(arguments.into())),
        Err(error) => Err(error.to_string()),
    }
}

struct Open {
    control: Control,
    is_held: bool,
}

struct Server {
    engine: Engine,
    settings: Settings,
    open: Mutex<HashMap<Value, Open>>,
}

pub fn serve(settings: Settings) -> u8 {
    let (sender, inputs) = mpsc::sync_channel(1);
    let signals = sender.clone();
    let _ = ctrlc::set_handler(move || _ = signals.send(Input::Signal));
    thread::spawn(move || read_lines(&sender));

    let watch = std::env::var_os("FILESNAP_NO_WATCHER").is_none();
    let server =
        Server { engine: Engine::new(Settings { watch, ..settings.clone() }), settings, open: Mutex::default() };
    thread::scope(|scope| {
        let mut is_ending = false;
        while !(is_ending && server.open.lock().is_empty()) {
            match inputs.recv_timeout(if is_ending { Duration::from_millis(2) } else { IDLE_CHECK }) {
                Ok(Input::Line(_) | Input::TooLong(_)) if is_ending => {}
                Ok(Input::Line(line)) => server.accept(&line, scope),
                Ok(Input::TooLong(id)) => reject(id, format!("A request may have at most {MAX_REQUEST_BYTES} bytes.")),
                // With its input closed it still answers what it was asked. A signal stops whatever can stop safely.
                Ok(input) => {
                    is_ending = true;
                    let open = server.open.lock();
                    open.values()
                        .filter(|open| open.is_held || matches!(input, Input::Signal))
                        .for_each(|open| open.control.cancel());
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            let idle = server.engine.take_idle(IDLE_WORKSPACE);
            if !idle.is_empty() {
                // Closing a store can wait for a long repair, and there are requests to answer meanwhile.
                scope.spawn(move || drop(idle));
            }
        }
    });
    DONE
}

fn read_lines(sender: &SyncSender<Input>) {
    let mut stdin = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        let input = match (&mut stdin).take(MAX_REQUEST_BYTES).read_until(b'\n', &mut line) {
            Ok(0) | Err(_) => break,
            Ok(read) if read as u64 == MAX_REQUEST_BYTES && !line.ends_with(b"\n") => {
                let _ = stdin.skip_until(b'\n');
                Input::TooLong(leading_id(&line))
            }
            Ok(_) => Input::Line(line),
        };
        if sender.send(input).is_err() {
            return;
        }
    }
    let _ = sender.send(Input::Closed);
}

/// The id of a request that is cut off, if it is the first field.
fn leading_id(line: &[u8]) -> Option<Value> {
    let value = ["{", "\"id\"", ":"]
        .iter()
        .try_fold(line, |rest, token| rest.trim_ascii_start().strip_prefix(token.as_bytes()))?;
    serde_json::Deserializer::from_slice(value)
        .into_iter()
        .next()?
        .ok()
        .filter(|id: &Value| id.is_number() || id.is_string())
}

fn exit(output: &Output, code: u8) {
    output.emit("exit", &json!({ "code": code }));
    output::flush();
}

fn reject(id: Option<Value>, message: String) {
    let output = Output::Reply(id);
    exit(&output, output.refuse(bad_arguments(message)));
}

impl Server {
    fn accept<'scope>(&'scope self, line: &[u8], scope: &'scope Scope<'scope, '_>) {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        let request: Request = match serde_json::from_slice(line) {
            _ if line.is_empty() => return,
            Ok(request) => request,
            Err(error) => return reject(None, format!("The request is not a JSON object: {error}. {SHAPE}")),
        };
        if let Some(id) = &request.cancel {
            self.open.lock().get(id).inspect(|open| open.control.cancel());
            return;
        }
        if request.ping.is_some() {
            Output::Reply(None).emit("pong", &json!({}));
            return output::flush();
        }
        let Some(id @ (Value::Number(_) | Value::String(_))) = request.id.clone() else {
            return reject(None, format!("A request needs a number or a string as its id. {SHAPE}"));
        };
        let work = match parse_work(request, line) {
            Ok(work) => work,
            Err(message) => return reject(Some(id), message),
        };

        let control = Control::default();
        {
            let mut open = self.open.lock();
            if open.contains_key(&id) {
                // An answer with that id would pass for the open request's.
                return reject(None, format!("The id {id} belongs to an open request. Use another."));
            }
            if open.len() >= MAX_OPEN_REQUESTS {
                return reject(Some(id), format!("{MAX_OPEN_REQUESTS} requests are open. Wait for one to end."));
            }
            let is_held = matches!(&work, Work::Call(call) if call.is_held());
            open.insert(id.clone(), Open { control: control.clone(), is_held });
        }
        scope.spawn(move || {
            let output = Output::Reply(Some(id.clone()));
            let code = catch_unwind(AssertUnwindSafe(|| self.run(&work, &output, &control))).unwrap_or_else(|_| {
                let message = "The engine hit a bug; its stderr has the details. Run `doctor`, and please report it.";
                output.emit("error", &json!({ "code": "engine-failed", "message": message }));
                REFUSED
            });
            self.open.lock().remove(&id);
            exit(&output, code);
        });
    }

    fn run(&self, work: &Work, output: &Output, control: &Control) -> u8 {
        let arguments = match work {
            Work::Command(arguments) => arguments,
            Work::Call(call) => {
                return calls::call(&self.engine, call, output, control)
                    .map_or_else(|error| output.refuse(error), |()| DONE);
            }
        };
        let limits = &arguments.limits;
        let own = (*limits != Limits::default()).then(|| Engine::new(limits.over(self.settings.clone())));
        verbs::run(own.as_ref().unwrap_or(&self.engine), arguments, output, control)
    }
}
