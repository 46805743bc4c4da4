//! Who wrote a line, which turn did what, and taking points and turns elsewhere.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use crate::support::{Host, Sandbox, list, noise, numbered, read_tree, text};

fn turn(host: &mut Host, sandbox: &Sandbox, key: &str, script: &str) {
    host.turn(key);
    host.command(|| sandbox.sh(script));
    host.end();
}

#[test]
fn blame_and_history_follow_a_file_through_moves_and_restores() {
    let sandbox = Sandbox::with("seq 6 > a; printf '\\0' > binary");
    let mut host = sandbox.host();
    turn(&mut host, &sandbox, "t1", "sed -i 1s/.*/one/ a");
    sandbox.sh("sed -i 6s/.*/mine/ a");
    turn(&mut host, &sandbox, "t2", "mkdir d; mv a d/b; sed -i 3s/.*/three/ d/b");
    turn(&mut host, &sandbox, "t3", "mv d/b c; echo new > a");
    turn(&mut host, &sandbox, "t4", "sed -i 1d c; echo four >> c");
    assert_eq!(host.blamed(json!({ "path": "c" })), "- t2 - - outside t4");
    assert_eq!(host.blamed(json!({ "path": "d/b", "at": "t3" })), "t1 - t2 - - outside");
    assert_eq!(host.blamed(json!({ "path": "a" })), "t3");

    let revert = host.revert("t4");
    host.apply(&revert);
    sandbox.sh("echo unsaved >> c");
    assert_eq!(host.blamed(json!({ "path": "c" })), "t1 - t2 - - outside outside");
    for path in ["binary", "missing"] {
        host.try_call("blame", json!({ "session": "s", "path": path })).refuses("bad-request");
    }

    for asked in ["c", "d/b"] {
        let versions = host.call("fileHistory", json!({ "path": asked }));
        let paths: Vec<_> = list(&versions).iter().map(|version| text(&version["path"]["path"])).collect();
        assert_eq!(paths[..5], ["a", "a", "d/b", "c", "c"]);
        assert_eq!((&versions[2]["movedFrom"]["path"], &versions[2]["turn"]), (&json!("a"), &json!("t2")));
    }
}

#[test]
fn a_turn_counts_a_rename_once_and_leaves_out_the_users_files() {
    let sandbox = Sandbox::with("seq 200 > a");
    let mut host = sandbox.host_in_turn("t1");
    sandbox.sh("seq 50 > mine");
    host.command(|| sandbox.sh("mv a b; sed -i 7s/.*/edited/ b"));
    host.end();
    let turn = &host.call("timeline", json!({ "session": "s" }))["turns"][0];
    assert_eq!((&turn["counts"], &turn["othersFiles"]), (&json!({ "files": 1, "added": 1, "removed": 1 }), &json!(1)));
}

#[test]
fn find_sees_changed_lines_commands_and_a_file_that_lived_within_one_turn() {
    let sandbox = Sandbox::with("echo 'old Needle' > a");
    let mut host = sandbox.host();
    turn(&mut host, &sandbox, "t1", "echo beside >> a");
    turn(&mut host, &sandbox, "t2", "sed -i 1d a");
    host.turn("t3");
    host.command(|| sandbox.sh("touch needle.tmp"));
    host.command(|| sandbox.sh("rm needle.tmp"));

    let mut find = |text: &str, limit: usize| {
        let fields =
            |found: &Value| json!(["turn", "kind", "path", "excerpt", "line", "isRemoved"].map(|name| &found[name]));
        list(&host.call("find", json!({ "text": text, "limit": limit }))).iter().map(fields).collect::<Vec<_>>()
    };
    let expected =
        [json!(["t3", "path", "needle.tmp", null, null, null]), json!(["t2", "text", "a", "old Needle", 1, true])];
    assert_eq!(find("NEEDLE", 9), expected);
    assert_eq!(find("NEEDLE", 1), expected[..1]);
    assert_eq!(find("make", 9).len(), 3);
}

#[test]
fn one_step_is_reverted_and_a_turn_of_another_conversation_is_applied_and_taken_back() {
    let sandbox = Sandbox::with("");
    sandbox.write("a", numbered(9));
    let mut host = sandbox.host_in_turn("t1");
    for step in 1..=3 {
        let point = |phase| json!({ "session": "s", "kind": "step", "turn": "t1", "step": step, "phase": phase });
        host.call("capture", point("before"));
        let command = host.call("begin", json!({ "session": "s", "turn": "t1", "label": format!("step {step}") }));
        sandbox.sh(&format!("sed -i '{step}s/.*/step {step}/' a"));
        let mut after = point("after");
        after["closes"] = json!([command]);
        host.call("capture", after);
    }
    host.end();
    let changed = || sandbox.sh("grep -v line a | xargs");

    let revert = host.plan(json!({ "kind": "revert", "target": "t1", "step": 2 }));
    assert_eq!(
        list(&revert.files()[0]["authors"]).iter().map(|author| text(&author["label"])).collect::<Vec<_>>(),
        ["step 2"]
    );
    host.apply(&revert);
    assert_eq!(changed(), "step 1 step 3\n");
    host.try_call("plan", json!({ "session": "s", "kind": "revert", "target": "t1", "step": 4 }))
        .refuses("bad-request");

    sandbox.write("a", numbered(9) + "mine\n");
    let request = json!({ "session": "other", "kind": "apply", "target": "t1" });
    let apply = crate::support::Preview(host.call("plan", request));
    host.apply(&apply);
    assert_eq!(changed(), "step 1 step 2 step 3 mine\n");
    sandbox.ok("undo --session other");
    assert_eq!(changed(), "mine\n");
}

#[test]
fn a_checkout_writes_only_what_differs_undoes_the_last_command_and_lends_dependencies() {
    let sandbox = Sandbox::with(
        "mkdir -p src lib node_modules/dep node_modules/.cache node_modules/@my __pycache__; seq 3 | tee src/a src/b lib/own
         echo dep > node_modules/dep/index; ln -s ../../lib node_modules/@my/lib",
    );
    let mut host = sandbox.host();
    turn(&mut host, &sandbox, "t1", "echo 2 > src/a; echo 2 > lib/own; rm src/b; mkdir src/b; touch src/b/c");
    host.turn("t2");
    let (workspace, scratch) = (sandbox.tree(), sandbox.top.join("scratch"));

    let first = host.call("checkout", json!({ "point": "t1", "to": scratch }));
    assert_eq!((&first["written"], &first["lent"]), (&json!(3), &json!(["node_modules"])));
    let probe = "cd ../scratch; cat node_modules/dep/index node_modules/@my/lib/own; ls -A . node_modules src";
    assert_eq!(
        sandbox.sh(&format!("({probe}) | xargs")),
        "dep 1 2 3 .: lib node_modules src node_modules: @my dep src: a b\n"
    );

    let second = host.call("checkout", json!({ "point": "t2", "to": scratch, "after": first["token"] }));
    sandbox.sh("cd ../scratch; echo 9 > src/a; mkdir built; touch built/out");
    let third = host.call("checkout", json!({ "point": "t2", "to": scratch, "after": second["token"] }));
    assert_eq!([&second["written"], &third["written"]], [3, 1]);
    let own = |root| {
        read_tree(root)
            .into_iter()
            .filter(|(path, _)| path.starts_with("src") || path.starts_with("lib") || path.starts_with("built"))
    };
    assert!(own(&scratch).eq(own(&sandbox.root)));

    for to in [scratch, sandbox.root.join("src"), sandbox.top.clone()] {
        host.try_call("checkout", json!({ "point": "t1", "to": to })).refuses("bad-request");
    }
    assert_eq!(sandbox.tree(), workspace);
}

#[test]
#[cfg(unix)]
fn a_checkout_passes_over_a_pipe_among_the_packages() {
    let sandbox = Sandbox::with("mkdir -p node_modules/.bin; cd node_modules/.bin; echo tool > tool; mkfifo pipe");
    let mut host = sandbox.host();
    host.turn("t1");
    host.call("checkout", json!({ "point": "t1", "to": sandbox.top.join("scratch") }));
    assert_eq!(sandbox.sh("ls ../scratch/node_modules/.bin"), "tool\n");
}

#[test]
fn a_point_is_exported_whole_and_only_into_an_empty_folder() {
    let sandbox = Sandbox::with("mkdir -m 750 d empty; echo 1 > d/a; chmod 755 d/a; ln -s d/a link");
    let (tree, mut host) = (sandbox.tree(), sandbox.host());
    turn(&mut host, &sandbox, "t1", "rm -r d");
    let request = json!({ "point": "t1", "to": "../out/deep" });
    assert_eq!(host.call("export", request.clone())["written"], 2);
    assert_eq!(read_tree(&sandbox.top.join("out/deep")), tree);
    host.try_call("export", request).refuses("bad-request");
}

#[test]
fn patches_apply_with_git_in_a_row_and_three_way_whatever_their_bytes() {
    let sandbox = Sandbox::with(
        "git init -q; echo .env > .gitignore; seq 20 > a; printf 'x\\r\\ny\\r\\n' > crlf; git add .; git commit -qm one; git clone -q . ../other",
    );
    let mut host = sandbox.host();
    turn(&mut host, &sandbox, "t1", "sed -i 2s/.*/two/ a; echo secret > .env; touch empty");
    turn(&mut host, &sandbox, "t2", "echo other > .env");
    sandbox.sh("printf 'mine\\r\\n' >> crlf");
    host.turn("t3");
    host.command(|| {
        sandbox.sh("printf 'z\\r\\n' >> crlf; chmod +x empty; ln -s a link");
        sandbox.write("binary", noise(1, 300));
    });
    let end = host.end();

    let turns = [("t1", "Edit\nline two"), ("t2", "Nothing"), ("t3", "改一下")]
        .map(|(key, subject)| json!({ "key": key, "subject": subject }));
    let exported = host.call("exportPatches", json!({ "session": "s", "turns": turns, "to": "../patches" }));
    assert_eq!(
        exported["files"],
        json!(["0001-Edit-line-two.patch", "0002-Edits-between-turns.patch", "0003-改一下.patch"])
    );
    let moved_on = "cd ../other; sed -i 4s/.*/four/ a; git commit -qam moved";
    let log = sandbox
        .sh(&format!("{moved_on}; git am -q --3way ../patches/* >&2; git log -3 --format=%s; sed -i 4s/.*/4/ a"));
    assert_eq!(log, "改一下\nEdits between turns\nEdit line two\n");
    let files =
        |root| read_tree(root).into_iter().filter(|(path, _)| !path.starts_with(".git") && !path.starts_with(".env"));
    assert!(files(&sandbox.top.join("other")).eq(files(&sandbox.root)));

    let patch = host.call("patch", json!({ "session": "s", "from": "t1", "to": end, "paths": [{ "path": "a" }] }));
    sandbox.write("../one.patch", BASE64_STANDARD.decode(text(&patch["base64"])).unwrap());
    let applied = sandbox.sh("cd ../other; git reset -q --hard HEAD~3; git apply --3way ../one.patch; grep '[a-z]' a");
    assert_eq!(applied, "two\nfour\n");
}

#[test]
fn a_turns_patch_has_its_own_changes_and_the_users_only_where_it_needs_them() {
    let sandbox = Sandbox::with(
        "git init -q; seq 30 | tee a b gone > spot; mkdir d; echo 1 > d/f; git add .; git commit -qm one; git clone -q . ../other",
    );
    let mut host = sandbox.host();
    turn(&mut host, &sandbox, "t1", "sed -i 1s/.*/agent/ a");
    sandbox.sh("echo PRIVATE | tee notes scratch >> gone; echo PRIVATE >> b; rm -r spot d");
    host.turn("t2");
    host.command(|| sandbox.sh("sed -i 2s/.*/agent/ a; rm scratch gone; mkdir spot; echo 1 | tee spot/f > d"));
    sandbox.sh("sed -i 15s/.*/mine/ a; echo PRIVATE > meanwhile");
    host.command(|| sandbox.sh("sed -i 30s/.*/agent/ a"));
    host.end();

    let turns = ["t1", "t2"].map(|key| json!({ "key": key, "subject": key }));
    let exported = host.call("exportPatches", json!({ "session": "s", "turns": turns, "to": "../patches" }));
    assert_eq!(exported["withheld"], 1);
    assert!(!sandbox.sh("cat ../patches/*").contains("PRIVATE"));
    assert_eq!(
        sandbox.sh(
            "cd ../other; git am -q ../patches/* >&2; git log -3 --reverse --format=%an --numstat --no-renames | xargs"
        ),
        "Agent 1 1 a Workspace 1 1 a 0 1 d/f 0 30 spot Agent 2 2 a 1 0 d 0 30 gone 1 0 spot/f\n"
    );
    assert_eq!(sandbox.read("../other/a"), sandbox.read("a"));

    let diff =
        |max_bytes| json!({ "session": "s", "turn": "t2", "first": [{ "path": "spot/f" }], "maxBytes": max_bytes });
    assert!(!text(&host.call("turnDiff", diff(10_000))["text"]).contains("+mine"));
    let short = host.call("turnDiff", diff(250));
    assert!(text(&short["text"]).starts_with("diff --git a/spot/f"));
    assert_eq!(
        list(&short["omitted"]).iter().map(|file| text(&file["path"])).collect::<Vec<_>>(),
        ["a", "d", "gone", "scratch"]
    );
}

#[test]
fn without_authors_a_turn_lasts_until_the_next() {
    let sandbox = Sandbox::with("echo 1 > a");
    sandbox.capture("t1");
    sandbox.write("a", "2\n");
    sandbox.capture("t2");
    assert_eq!(sandbox.ok("export --session s --patches --to ../patches").paths("written").len(), 1);
    assert!(sandbox.sh("cat ../patches/*").ends_with("-1\n+2\n"));
}

#[test]
fn a_patch_counts_a_rename_once_and_has_an_ignored_file_only_if_the_user_names_it() {
    let sandbox = Sandbox::with(
        "git init -q; echo .env > .gitignore; seq 9 > old; mkdir dist; echo 1 | tee .env key dist/kept > dist/a; git add dist/kept",
    );
    let mut host = sandbox.host_in_turn("t1");
    host.command(|| sandbox.sh("mv old new; echo 2 | tee .env key dist/kept > dist/a"));
    let end = host.end();
    // Both rules are younger than the points.
    sandbox.sh("echo dist/ >> .gitignore; echo key > .filesnapignore");
    let mut counts = |mut request: Value| {
        (request["session"], request["from"], request["to"]) = ("s".into(), "t1".into(), json!(end));
        let patch = host.call("patch", request);
        ["files", "withheld"].map(|field| patch[field].as_u64().unwrap())
    };
    let paths = json!([{ "path": ".env" }, { "path": "key" }]);
    assert_eq!(counts(json!({})), [2, 3]);
    assert_eq!(counts(json!({ "paths": paths })), [1, 1]);
    assert_eq!(counts(json!({ "paths": paths, "isList": true })), [0, 2]);
}

#[test]
fn the_patch_of_a_file_too_large_to_compare_still_applies() {
    let sandbox = Sandbox::with("seq 1300000 > large; printf end >> large; cp large ../old");
    sandbox.capture("t1");
    sandbox.sh("sed -i 5s/.*/five/ large");
    sandbox.sh(
        "mkdir ../copy; mv ../old ../copy/large; $FILESNAP --data-dir ../data diff --from t1 --patch > ../large.patch",
    );
    sandbox.sh("cd ../copy; git apply ../large.patch; cmp large ../project/large");
}

#[test]
fn an_editable_install_in_a_lent_environment_points_into_the_copy() {
    let packages = ".venv/lib/python3.12/site-packages";
    let sandbox = Sandbox::with(&format!(
        "mkdir -p src {packages}/dep; touch .venv/pyvenv.cfg {packages}/dep/x.py; echo $PWD/src > {packages}/own.pth"
    ));
    let (mut host, scratch) = (sandbox.host(), sandbox.top.join("scratch"));
    host.call("checkout", json!({ "to": scratch }));
    assert_eq!(
        sandbox.sh(&format!("cd ../scratch/{packages}; cat own.pth dep/x.py")),
        format!("{}/src\n", scratch.display())
    );
    assert_eq!(sandbox.read(&format!("{packages}/own.pth")), format!("{}/src\n", sandbox.root.display()));
}
