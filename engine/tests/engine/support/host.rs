use itertools::Itertools;
use serde_json::{Value, json};

use super::process::Serve;
use super::{Ran, Sandbox};

/// Drives session `s` through the private calls of `serve`.
pub struct Host {
    pub serve: Serve,
    last_id: u32,
    turn: Option<String>,
}

/// The ways to take back a turn. All but the first keep outside changes.
pub const PLANNERS: [fn(&mut Host, &str) -> Preview; 3] = [Host::exact, Host::keep_mine, Host::revert];

impl Sandbox {
    pub fn host(&self) -> Host {
        self.host_with("")
    }

    /// A host that has just captured the start of this turn.
    pub fn host_in_turn(&self, key: &str) -> Host {
        let mut host = self.host();
        host.turn(key);
        host
    }

    pub fn host_with(&self, flags: &str) -> Host {
        Host { serve: self.serve_with(flags), last_id: 0, turn: None }
    }
}

impl Host {
    fn send(&mut self, name: &str, request: Value) -> u32 {
        self.last_id += 1;
        self.serve.call(self.last_id, name, request);
        self.last_id
    }

    pub fn try_call(&mut self, name: &str, request: Value) -> Ran {
        let id = self.send(name, request);
        self.serve.answer(id)
    }

    #[track_caller]
    pub fn call(&mut self, name: &str, request: Value) -> Value {
        self.try_call(name, request).exits(0).last()["value"].clone()
    }

    fn capture(&mut self, request: Value) -> String {
        let point = text(&self.call("capture", request)["id"]);
        self.call("holdRepository", json!({ "point": point }));
        point
    }

    pub fn turn(&mut self, key: &str) {
        self.capture(json!({ "session": "s", "kind": "turn", "turn": key, "id": key, "walk": true }));
        self.turn = Some(key.into());
    }

    /// Returns the point's id, as `end` and `command` do.
    pub fn step(&mut self, closes: &[Value]) -> String {
        let request = json!({ "session": "s", "kind": "step", "turn": self.turn, "closes": closes });
        self.capture(request)
    }

    pub fn end(&mut self) -> String {
        self.capture(json!({ "session": "s", "kind": "end", "turn": self.turn, "walk": true }))
    }

    pub fn command<T>(&mut self, run: impl FnOnce() -> T) -> String {
        self.labelled("make", run)
    }

    pub fn labelled<T>(&mut self, label: &str, run: impl FnOnce() -> T) -> String {
        self.step(&[]);
        let activity = self.call("begin", json!({ "session": "s", "turn": self.turn, "label": label }));
        run();
        self.step(&[activity])
    }

    #[track_caller]
    pub fn plan(&mut self, mut request: Value) -> Preview {
        request["session"] = "s".into();
        Preview(self.call("plan", request))
    }

    pub fn exact(&mut self, target: &str) -> Preview {
        self.plan(json!({ "kind": "rewind", "target": target, "keepMine": false }))
    }

    pub fn keep_mine(&mut self, target: &str) -> Preview {
        self.plan(json!({ "kind": "rewind", "target": target }))
    }

    pub fn revert(&mut self, turn: &str) -> Preview {
        self.plan(json!({ "kind": "revert", "target": turn }))
    }

    /// The turn or else the kind of author of each line, and `-` for an older one.
    pub fn blamed(&mut self, mut request: Value) -> String {
        request["session"] = "s".into();
        let blame = self.call("blame", request);
        let writer = |line: &Value| match line.as_u64().map(|index| &blame["origins"][index as usize]) {
            Some(origin) => text(origin.get("turn").unwrap_or(&origin["author"]["kind"])),
            None => "-".into(),
        };
        list(&blame["lines"]).iter().map(writer).join(" ")
    }

    /// The answer of `apply`, or the refusal of `prepare`.
    pub fn try_apply(&mut self, plan: &Preview, mut options: Value) -> Ran {
        options["plan"] = plan.0["id"].clone();
        let id = self.send("prepare", options);
        let prepared = self.serve.read_until(|line| line["id"] == id && line["type"] != "call.progress").pop().unwrap();
        if prepared["type"] != "call.held" {
            return Ran { lines: vec![prepared], ..self.serve.answer(id) };
        }
        let applied = match prepared["value"].get("report") {
            Some(first) => Ran { code: Some(0), lines: vec![json!({ "value": first })], stderr: String::new() },
            None => self.try_call("write", json!({ "restore": prepared["value"]["restore"]["id"] })),
        };
        self.serve.send(json!({ "cancel": id }).to_string());
        self.serve.answer(id);
        applied
    }

    /// Returns the report.
    #[track_caller]
    pub fn select(&mut self, plan: &Preview, selection: Value) -> Value {
        let report = self.try_apply(plan, json!({ "selection": selection })).exits(0).last()["value"].clone();
        assert_eq!(report["failed"], json!([]));
        report
    }

    #[track_caller]
    pub fn apply(&mut self, plan: &Preview) -> Value {
        self.select(plan, json!({}))
    }

    #[track_caller]
    pub fn redo(&mut self) -> Value {
        let plan = self.plan(json!({ "kind": "redo" }));
        self.apply(&plan)
    }
}

/// A plan as the host gets it.
#[derive(Debug)]
pub struct Preview(pub Value);

impl Preview {
    pub fn files(&self) -> &[Value] {
        list(&self.0["files"])
    }

    #[track_caller]
    pub fn index(&self, path: &str) -> usize {
        let index = self.files().iter().position(|file| file["path"] == path);
        index.unwrap_or_else(|| panic!("{path} is not in {}", self.0))
    }

    pub fn ticked(&self) -> Vec<String> {
        self.files().iter().filter(|file| file["selected"] == true).map(|file| text(&file["path"])).collect()
    }

    /// The paths in one of the plan's lists of indexes.
    #[track_caller]
    pub fn listed(&self, field: &str) -> Vec<String> {
        self.paths_at(&self.0[field])
    }

    /// Each as `kind: path path`.
    pub fn units(&self) -> Vec<String> {
        let describe = |unit: &Value| format!("{}: {}", text(&unit["kind"]), self.paths_at(&unit["files"]).join(" "));
        list(&self.0["units"]).iter().map(describe).sorted().collect()
    }

    pub fn left(&self) -> Vec<String> {
        causes(list(&self.0["left"]))
    }

    #[track_caller]
    fn paths_at(&self, indexes: &Value) -> Vec<String> {
        let path = |index: &Value| text(&self.files()[index.as_u64().unwrap() as usize]["path"]);
        list(indexes).iter().map(path).sorted().collect()
    }
}

/// Each left path as `path: reason cause`, sorted.
pub fn causes<'a>(left: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let describe = |left: &Value| {
        let why = ["reason", "cause"].iter().filter_map(|field| left[field].as_str()).join(" ");
        (text(&left["path"]), why)
    };
    left.into_iter().map(describe).sorted().map(|(path, why)| format!("{path}: {why}")).collect()
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().expect("a string").into()
}
