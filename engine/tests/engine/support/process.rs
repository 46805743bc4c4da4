use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::Sandbox;

#[derive(Debug)]
pub struct Ran {
    /// None if it was killed.
    pub code: Option<i32>,
    pub lines: Vec<Value>,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter().map_while(Result::ok).collect();
        Self { code: output.status.code(), lines, stderr: String::from_utf8_lossy(&output.stderr).into() }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:?}");
        self
    }

    /// Returns the message.
    #[track_caller]
    pub fn refuses(self, code: &str) -> String {
        assert_eq!((&self.last()["type"], &self.last()["code"]), (&json!("error"), &json!(code)), "{self:?}");
        let ran = self.exits(if code == "bad-request" { 3 } else { 2 });
        ran.last()["message"].as_str().unwrap().into()
    }

    pub fn last(&self) -> &Value {
        self.lines.last().unwrap_or(&Value::Null)
    }

    pub fn events(&self, event: &str) -> impl Iterator<Item = &Value> {
        self.lines.iter().filter(move |line| line["type"].as_str().unwrap().ends_with(&format!(".{event}")))
    }

    /// The paths of one kind of line, each with its reason if it has one.
    pub fn paths(&self, event: &str) -> Vec<String> {
        let describe = |line: &Value| {
            [&line["path"], &line["reason"]].iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join(": ")
        };
        self.events(event).map(describe).collect()
    }

    /// What stayed as it was, with each cause.
    pub fn left(&self) -> Vec<String> {
        super::causes(self.events("left"))
    }

    pub fn was_faulted(&self) -> bool {
        self.stderr.contains("fault at")
    }
}

impl Sandbox {
    /// The arguments are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(&self.binary);
        command.arg("--data-dir").arg(&self.data).args(arguments.split_whitespace());
        if !arguments.contains("--min-free-bytes") {
            command.args(["--min-free-bytes", "0"]);
        }
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn run_with_fault(&self, arguments: &str, fault: &str) -> Ran {
        Ran::of(self.command(arguments).env("FILESNAP_FAULT", fault))
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Ran {
        self.run(arguments).exits(0)
    }

    #[track_caller]
    pub fn capture(&self, turn: &str) -> Ran {
        self.ok(&format!("capture --session s --turn {turn}"))
    }

    #[track_caller]
    pub fn restore(&self, turn: &str) -> Ran {
        self.ok(&format!("restore --session s --turn {turn}"))
    }

    pub fn serve(&self) -> Serve {
        self.serve_with("")
    }

    pub fn serve_with(&self, flags: &str) -> Serve {
        let mut child =
            self.command(&format!("{flags} serve")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdin, stdout) = (child.stdin.take(), BufReader::new(child.stdout.take().unwrap()).lines());
        Serve { child, stdin, stdout }
    }

    /// Runs a script in a shell that then stays, with its directory and the files that it has opened.
    pub fn hold(&self, script: &str) -> Holder {
        let mut shell = self.program("sh");
        shell
            .arg("-ec")
            .arg(format!("{{ {script}; }} > /dev/null; echo; read never"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut holder = Holder(shell.spawn().unwrap());
        assert!(BufReader::new(holder.0.stdout.as_mut().unwrap()).lines().next().is_some(), "{script}");
        holder
    }
}

pub struct Holder(pub Child);

impl Drop for Holder {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Serve {
    pub child: Child,
    pub stdin: Option<ChildStdin>,
    stdout: Lines<BufReader<ChildStdout>>,
}

impl Serve {
    pub fn send(&mut self, line: impl AsRef<[u8]>) {
        self.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub fn request(&mut self, id: u32, arguments: &str) {
        self.send(json!({ "id": id, "args": arguments.split_whitespace().collect::<Vec<_>>() }).to_string());
    }

    pub fn call(&mut self, id: u32, name: &str, request: Value) {
        self.send(json!({ "id": id, "call": name, "workspace": ".", "request": request }).to_string());
    }

    /// Every line up to and including the first that `is_last` accepts.
    pub fn read_until(&mut self, is_last: impl Fn(&Value) -> bool) -> Vec<Value> {
        let mut lines = Vec::new();
        while !lines.last().is_some_and(&is_last) {
            lines.push(serde_json::from_str(&self.stdout.next().expect("serve ended").unwrap()).unwrap());
        }
        lines
    }

    pub fn answer(&mut self, id: u32) -> Ran {
        let mut lines = self.read_until(|line| line["id"] == id && line["type"] == "exit");
        let code = lines.pop().unwrap()["code"].as_i64().map(|code| code as i32);
        lines.retain(|line| line["id"] == id);
        Ran { code, lines, stderr: String::new() }
    }

    /// The value of a call that holds.
    pub fn held(&mut self, id: u32) -> Value {
        let last = self.read_until(|line| line["id"] == id && line["type"] != "call.progress").pop().unwrap();
        assert_eq!(last["type"], "call.held", "{last}");
        last["value"].clone()
    }
}

impl Drop for Serve {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
