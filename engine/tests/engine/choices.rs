//! Carrying a user's choices over to another plan.

use serde_json::{Value, json};

use crate::support::{Host, Preview, Sandbox, numbered};

fn carry(host: &mut Host, from: &Preview, to: &Preview, choices: Value) -> Value {
    let mut request =
        json!({ "from": from.0["id"], "to": to.0["id"], "selection": {}, "resolutions": [], "unplaced": [] });
    request.as_object_mut().unwrap().extend(choices.as_object().unwrap().clone());
    host.call("carry", request)
}

#[test]
fn choices_follow_their_files_and_never_grow_to_cover_later_edits() {
    let sandbox = Sandbox::with("for name in edited same unticked; do echo old $name > $name; done");
    let mut host = sandbox.host_in_turn("t1");
    host.command(|| sandbox.sh("for name in edited same unticked; do echo new $name >> $name; done"));
    let first = host.exact("t1");
    sandbox.sh("echo later >> edited; echo later >> unticked; echo > another");
    let second = host.exact("t1");

    let part = |file: usize| json!({ "file": file, "hunks": [{ "before": [1, 2], "after": [1, 1] }] });
    let selection = json!({ "exclude": [2], "hunks": [part(0), part(1)] });
    let carried = carry(&mut host, &first, &second, json!({ "selection": selection }));
    let exclude = ["edited", "unticked"].map(|path| second.index(path));
    let hunks = [part(second.index("same"))];
    assert_eq!(carried["selection"], json!({ "include": [], "exclude": exclude, "exact": [], "hunks": hunks }));
}

#[test]
fn a_choice_outlasts_a_plan_that_lacks_its_file() {
    let sandbox = Sandbox::with("");
    let mut host = sandbox.host();
    for turn in ["t1", "t2"] {
        host.turn(turn);
        host.command(|| sandbox.write(turn, turn));
    }
    let (both, later) = (host.exact("t1"), host.exact("t2"));
    let away = carry(&mut host, &both, &later, json!({ "selection": { "exclude": [both.index("t1")] } }));
    assert_eq!(away["selection"]["exclude"], json!([]));
    let back = carry(&mut host, &later, &both, json!({ "unplaced": away["unplaced"] }));
    assert_eq!(back["selection"]["exclude"], json!([both.index("t1")]));
}

#[test]
fn a_resolution_is_carried_only_to_the_same_regions() {
    let sandbox = Sandbox::with("");
    sandbox.write("text", numbered(9));
    let mut host = sandbox.host_in_turn("t1");
    host.command(|| sandbox.write("text", numbered(9).replace("line 2", "agent")));
    host.end();
    sandbox.write("text", numbered(9).replace("line 2", "mine"));
    let first = host.keep_mine("t1");
    let choices = json!({ "resolutions": [{ "file": 0, "take": [0] }] });

    sandbox.write("unrelated", "");
    let same = host.keep_mine("t1");
    assert_eq!(carry(&mut host, &first, &same, choices.clone())["resolutions"], choices["resolutions"]);

    sandbox.write("text", numbered(9).replace("line 2", "mine again"));
    let other = host.keep_mine("t1");
    let carried = carry(&mut host, &first, &other, choices);
    assert_eq!((&carried["resolutions"], &carried["selection"]["exclude"]), (&json!([]), &json!([0])));
}

#[test]
fn by_default_by_products_are_spared_wherever_outside_changes_are_kept() {
    let sandbox = Sandbox::with("git init -q; echo '*.log' > .gitignore; echo 1 > run.log");
    let mut host = sandbox.host_in_turn("t1");
    host.command(|| sandbox.write("run.log", "2"));
    assert_eq!(host.exact("t1").ticked(), ["run.log"]);
    assert_eq!(host.keep_mine("t1").listed("byProducts"), ["run.log"]);
    assert_eq!(host.revert("t1").listed("byProducts"), ["run.log"]);

    let job = host.call("begin", json!({ "session": "s", "turn": "t1", "label": "serve", "doubt": "background" }));
    sandbox.write("run.log", "3");
    host.step(&[job]);
    let plan = host.keep_mine("t1");
    assert_eq!(plan.listed("byProducts"), ["run.log"]);
    assert_eq!(plan.files()[0]["conflict"], json!(null));
}
