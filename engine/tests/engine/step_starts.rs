//! The point before a step's edits, worked out from the scan after them.

use serde_json::{Value, json};

use crate::support::{Host, Sandbox, list, text};

fn edit(host: &mut Host, sandbox: &Sandbox, path: &str, script: &str) -> Value {
    let id = host.call("declare", json!({ "session": "s", "turn": "t1", "label": "edit", "path": path }));
    sandbox.sh(script);
    host.call("settle", json!({ "declarations": [id] }));
    id
}

/// Returns the point before the step, if there is one.
fn close_step(host: &mut Host, declarations: &[Value]) -> Option<String> {
    let before = json!({ "step": 1, "declarations": declarations });
    let place = json!({ "session": "s", "kind": "step", "turn": "t1", "step": 1, "phase": "after", "before": before });
    host.call("capture", place);
    let outline = host.call("outline", json!({ "session": "s" }));
    list(&outline["points"]).iter().find(|point| point["phase"] == "before").map(|point| text(&point["id"]))
}

fn changes(host: &mut Host, from: &str, to: Option<&str>) -> Vec<String> {
    let compared = host.call("compare", json!({ "session": "s", "from": from, "to": to }));
    let authors = |file: &Value| list(&file["authors"]).iter().map(|by| text(&by["kind"])).collect::<Vec<_>>();
    list(&compared["files"]).iter().map(|file| format!("{} {}", text(&file["path"]), authors(file).join("+"))).collect()
}

#[test]
fn it_has_what_the_user_saved_meanwhile_and_nothing_of_the_tools() {
    let sandbox = Sandbox::with(
        "mkdir -p src node_modules/x; echo 1 | tee src/a both gone node_modules/x/i.js ../beside; chmod 755 src/a",
    );
    let mut host = sandbox.host();
    host.turn("t1");
    sandbox.sh("echo mine | tee -a both > src/mine");
    let before = sandbox.tree();

    let declarations = [
        ("src/a", "echo 2 > src/a; chmod 600 src/a"),
        ("src/a", "echo 3 > src/a"),
        ("both", "echo tool >> both"),
        ("gone", "rm gone"),
        ("new/deep/file", "mkdir -p new/deep; echo 1 > new/deep/file"),
        ("refused", "true"),
        ("node_modules/x/i.js", "echo 2 > node_modules/x/i.js"),
        ("node_modules/x/new.js", "echo 2 > node_modules/x/new.js"),
        ("../beside", "echo 2 > ../beside"),
        ("../new", "echo 2 > ../new"),
    ]
    .map(|(path, script)| edit(&mut host, &sandbox, path, script));
    let point = close_step(&mut host, &declarations).unwrap();

    assert_eq!(changes(&mut host, "t1", Some(&point)), ["both outside", "src/mine outside"]);
    let since = changes(&mut host, &point, None);
    assert!(since.len() >= 8 && since.iter().all(|change| change.ends_with(" tool")), "{since:?}");
    let plan = host.exact(&point);
    host.apply(&plan);
    sandbox.assert_tree(&before);
    assert_eq!(sandbox.sh("cat ../beside; test ! -e ../new").trim(), "1");
}

#[test]
fn a_file_that_somebody_put_in_the_tools_new_directory_is_not_taken_for_absent() {
    let sandbox = Sandbox::with("");
    let mut host = sandbox.host();
    host.turn("t1");
    let declaration = edit(&mut host, &sandbox, "new/tool", "mkdir new; touch new/tool");
    sandbox.sh("touch new/mine");

    let point = close_step(&mut host, &[declaration]).unwrap();

    assert_eq!(changes(&mut host, &point, None), ["new/tool tool"]);
}

#[test]
fn there_is_none_where_it_would_be_false() {
    type Meanwhile = fn(&mut Host, &Sandbox);
    let cases: [(&str, Meanwhile); 3] = [
        ("another capture shows the edit", |host, _| {
            host.call("capture", json!({ "session": "other", "kind": "step" }));
        }),
        ("its directory is gone", |_, sandbox| drop(sandbox.sh("rm -r src"))),
        ("it is part of a database", |_, sandbox| drop(sandbox.sh("printf '\\0' > src/a-wal"))),
    ];
    for (why, meanwhile) in cases {
        let sandbox = Sandbox::with("mkdir src; echo 1 > src/a");
        let mut host = sandbox.host();
        host.turn("t1");
        let declaration = edit(&mut host, &sandbox, "src/a", "echo 2 > src/a");
        meanwhile(&mut host, &sandbox);

        assert_eq!(close_step(&mut host, &[declaration]), None, "{why}");
    }
}
