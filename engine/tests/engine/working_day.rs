//! An ordinary day: a dev server, Git, two tabs and the user's own edits.

use serde_json::{Value, json};

use crate::support::{Host, Preview, Sandbox, list, numbered, text};

const REPOSITORY: &str = "git init -q -b main; seq 9 > a; echo b > b; git add .; git commit -qm one";

fn start_job(host: &mut Host) -> Value {
    host.call("begin", json!({ "session": "s", "label": "npm run dev", "doubt": "background" }))
}

fn authors(plan: &Preview, path: &str) -> Vec<String> {
    list(&plan.files()[plan.index(path)]["authors"]).iter().map(|author| text(&author["kind"])).collect()
}

/// Holds until the engine ends.
fn lease(sandbox: &Sandbox, kind: &str) -> impl Drop + use<> {
    let mut serve = sandbox.serve();
    serve.call(1, "lease", json!({ "lease": "running", "kind": kind, "session": "s", "label": "work", "process": 1 }));
    serve.held(1);
    serve
}

#[test]
fn a_command_is_the_author_while_a_job_runs_and_the_job_is_named_when_it_runs_alone() {
    let sandbox = Sandbox::with("echo a > a; echo b > b");
    let mut host = sandbox.host_in_turn("t1");
    start_job(&mut host);
    host.command(|| sandbox.sh("mv a z; rm b"));
    sandbox.sh("echo cached > cache");
    host.end();

    let plan = host.keep_mine("t1");
    assert_eq!(plan.ticked(), ["a", "b", "z"]);
    assert_eq!(plan.0["whileJobs"], json!([{ "label": "npm run dev", "files": [plan.index("cache")] }]));
    let versions = host.call("fileHistory", json!({ "path": "cache" }));
    assert_eq!(versions[0]["job"], "npm run dev");
}

#[test]
fn a_job_refuses_a_restore_unless_it_is_left_running_and_an_agent_always_does() {
    let sandbox = Sandbox::with("echo 1 > a");
    sandbox.capture("t1");
    sandbox.sh("echo 2 > a");
    let restore = "restore --session s --turn t1 --leave-running";
    let agent = lease(&sandbox, "agent");
    sandbox.run(restore).refuses("busy");
    drop(agent);

    let _job = lease(&sandbox, "job");
    sandbox.run("restore --session s --turn t1").refuses("busy");
    sandbox.ok(restore);
    assert_eq!(sandbox.read("a"), "1\n");
    sandbox.ok("undo --session s --leave-running");
    assert_eq!(sandbox.read("a"), "2\n");
}

#[test]
fn a_command_that_still_runs_is_the_author_and_what_it_writes_until_it_is_stopped_is_no_news() {
    let sandbox = Sandbox::with("echo 1 > a; echo 1 > unticked; echo 1 > mine");
    let mut host = sandbox.host_in_turn("t1");
    sandbox.sh("echo 2 > mine");
    host.step(&[]);
    let (agent, command) = (lease(&sandbox, "agent"), host.call("begin", json!({ "session": "s", "label": "loop" })));
    sandbox.sh("echo 2 | tee -a a unticked 1-new");
    let preview = host.keep_mine("t1");
    assert_eq!(
        (preview.ticked(), authors(&preview, "a")),
        (vec!["1-new".into(), "a".into(), "unticked".into()], vec!["command".into()])
    );

    sandbox.sh("echo 3 | tee -a a unticked 0-new");
    host.step(&[command]);
    drop(agent);
    let choice = json!({ "plan": preview.0["id"], "selection": { "exclude": [preview.index("unticked")] } });
    let replanned = host.call("replan", choice.clone());
    assert_eq!(replanned["news"], json!([]));

    sandbox.sh("sed -i s/3/mine/ a");
    let again = host.call("replan", choice);
    assert_eq!(again["news"], json!([Preview(again["plan"].clone()).index("a")]));
    sandbox.sh("sed -i s/mine/3/ a");

    host.select(&Preview(replanned["plan"].clone()), replanned["selection"].clone());
    assert_eq!(sandbox.sh("ls; cat a mine unticked"), "a\nmine\nunticked\n1\n2\n1\n2\n3\n");
}

#[test]
fn a_stash_and_its_pop_leave_the_users_work_the_users_from_whichever_point() {
    let sandbox = Sandbox::with(REPOSITORY);
    let mut host = sandbox.host_in_turn("t1");
    sandbox.sh("echo mine >> a");
    host.turn("t2");
    host.command(|| sandbox.sh("git stash -q"));
    host.turn("t3");
    host.command(|| sandbox.sh("git stash pop -q"));
    host.command(|| sandbox.sh("echo agent >> b"));

    assert_eq!(authors(&host.keep_mine("t1"), "a"), ["outside"]);
    for plan in [host.keep_mine("t1"), host.keep_mine("t2"), host.keep_mine("t3"), host.revert("t3")] {
        assert_eq!(plan.ticked(), ["b"]);
    }
}

#[test]
fn a_moved_head_is_described_as_git_then_shows_it_and_the_offered_command_realigns_it() {
    let changes = "echo more >> a; git rm -q b; echo c > c; git add .; git commit -qm two";
    for (script, branch) in [(changes.to_owned(), "main"), (format!("git switch -qc 'x$(y)'; {changes}"), "x$(y)")] {
        let sandbox = Sandbox::with(&format!("{REPOSITORY}; git pack-refs --all"));
        let (one, mut host) = (sandbox.sh("git rev-parse HEAD"), sandbox.host());
        host.turn("t1");
        host.command(|| sandbox.sh(&script));
        let two = sandbox.sh("git rev-parse HEAD");

        let moved = json!({
            "from": { "state": "known", "branch": "main", "commit": one.trim() },
            "to": { "state": "known", "branch": branch, "commit": two.trim() },
        });
        let outline = host.call("outline", json!({ "session": "s" }));
        assert_eq!(
            list(&outline["points"]).iter().filter_map(|point| point.get("headMove")).collect::<Vec<_>>(),
            [&moved]
        );

        let restored = sandbox.restore("t1");
        let git = restored.events("git").next().unwrap();
        assert_eq!((&git["from"], &git["to"]), (&moved["from"], &moved["to"]));
        assert_eq!([&git["modified"], &git["deleted"], &git["untracked"]], [1, 1, 1]);
        assert_eq!(sandbox.sh("git status --short"), " M a\n D c\n?? b\n");

        let files = sandbox.sh("cat a b; ls");
        sandbox.sh(&text(&git["realign"]));
        assert_eq!(sandbox.sh("git status --short; git rev-parse HEAD; cat a b; ls"), one + &files);
        assert_eq!(sandbox.sh(&format!("git rev-parse '{branch}'")), two);
    }
}

#[test]
fn a_head_that_is_gone_or_cannot_be_read_is_said_to_be_so() {
    let reftable = "mkdir .git/reftable; echo 'ref: refs/heads/.invalid' > .git/HEAD";
    for (script, state) in [("rm -rf .git", "none"), (reftable, "unknown")] {
        let sandbox = Sandbox::with(REPOSITORY);
        let mut host = sandbox.host_in_turn("t1");
        assert_eq!(host.exact("t1").0.get("git"), None);
        sandbox.sh(script);
        assert!(host.exact("t1").left().is_empty());
        let git = host.exact("t1").0["git"].clone();
        assert_eq!((&git["to"], git.get("realign")), (&json!({ "state": state }), None));
    }
}

#[test]
fn a_preview_goes_stale_when_the_agent_works_on_and_a_repeat_is_one_only_while_nothing_has_happened() {
    let sandbox = Sandbox::with("echo 1 > a; echo 1 > b");
    let mut host = sandbox.host_in_turn("t1");
    host.command(|| sandbox.sh("echo 2 > a"));
    for works_on in [|host: &mut Host| host.turn("t2"), |_: &mut Host| ()] {
        let preview = host.keep_mine("t1");
        works_on(&mut host);
        host.command(|| sandbox.sh("if test -f b; then rm b; else echo new > c; fi"));
        host.try_apply(&preview, json!({})).refuses("plan-stale");
    }

    let preview = host.keep_mine("t1");
    assert_eq!((&host.apply(&preview)["repeated"], &host.apply(&preview)["repeated"]), (&json!(false), &json!(true)));
    sandbox.sh("echo 3 > a");
    host.try_apply(&preview, json!({})).refuses("plan-stale");
}

#[test]
fn neighbouring_lines_merge_and_each_true_conflict_can_be_decided_alone() {
    for is_revert in [false, true] {
        let sandbox = Sandbox::with("");
        sandbox.write("a", numbered(30));
        let mut host = sandbox.host_in_turn("t1");
        host.command(|| sandbox.sh("sed -i '2s/.*/agent/; 10s/.*/agent/; 20s/.*/agent/' a"));
        host.end();
        sandbox.sh("sed -i '3s/.*/mine 3/' a");
        let plan = |host: &mut Host| if is_revert { host.revert("t1") } else { host.keep_mine("t1") };
        assert_eq!(plan(&mut host).ticked(), ["a"]);

        sandbox.sh("sed -i '10s/.*/mine 10/; 20s/.*/mine 20/' a");
        let conflict = plan(&mut host);
        let regions = json!([{ "before": [9, 10], "after": [9, 10] }, { "before": [19, 20], "after": [19, 20] }]);
        assert_eq!((&conflict.0["overlaps"][0]["regions"], conflict.listed("yours")), (&regions, vec!["a".into()]));
        host.try_apply(&conflict, json!({ "resolutions": [{ "file": 0, "take": [2] }] })).refuses("bad-request");

        let report = host.try_apply(&conflict, json!({ "resolutions": [{ "file": 0, "take": [1] }] })).exits(0);
        assert_eq!(sandbox.read("a"), numbered(30).replace("line 3\n", "mine 3\n").replace("line 10", "mine 10"));
        assert_eq!(report.last()["value"]["restore"]["replaced"], json!([{ "path": "a" }]));
    }
}

#[test]
fn a_misspelt_field_is_refused_at_any_depth() {
    let sandbox = Sandbox::with("echo 1 > a");
    let mut host = sandbox.host_in_turn("t1");
    let plan = json!({ "session": "s", "kind": "rewind", "target": "t1", "keepmine": true });
    assert!(host.try_call("plan", plan).refuses("bad-request").contains("keepmine"));
    let preview = host.exact("t1");
    assert!(
        host.try_apply(&preview, json!({ "selection": { "exlude": [0] } })).refuses("bad-request").contains("exlude")
    );
}

#[test]
fn the_offered_command_keeps_the_commits_of_a_detached_head_and_none_is_offered_in_another_repository() {
    let sandbox = Sandbox::with(REPOSITORY);
    let mut host = sandbox.host_in_turn("t1");
    sandbox.sh("git switch -q --detach; git commit -q --allow-empty -m detached");
    sandbox.sh(&text(&host.exact("t1").0["git"]["realign"]));
    assert_eq!(sandbox.sh("git log --all --format=%s; git branch --show-current"), "detached\none\nmain\n");

    sandbox.sh("rm -rf .git; git init -q; git commit -q --allow-empty -m other");
    assert_eq!(host.exact("t1").0["git"].get("realign"), None);
}

#[test]
fn what_a_command_takes_out_of_the_users_stash_stays_and_the_rest_of_its_work_goes() {
    for (commands, ticked) in [
        (&["git stash pop", "echo junk > junk"][..], &["b", "junk"][..]),
        (&["git stash apply", "git stash drop; echo junk > junk"], &["b", "junk"]),
        (&["git stash apply"], &["a", "b"]),
        (&["git stash clear; echo agent >> a"], &["a", "b"]),
    ] {
        let sandbox = Sandbox::with(REPOSITORY);
        let mut host = sandbox.host_in_turn("t1");
        host.command(|| sandbox.sh("echo agent > b"));
        sandbox.sh("echo mine >> a; git stash -q -- a");
        host.turn("t2");
        commands.iter().for_each(|command| _ = host.labelled(command, || sandbox.sh(command)));
        assert_eq!(host.keep_mine("t1").ticked(), ticked, "{commands:?}");
    }
}
