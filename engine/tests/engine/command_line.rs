//! The documented lines, exit codes and terminal output.

use serde_json::{Value, json};

use crate::support::{Item, Ran, Sandbox, noise, numbered};

/// Each line's type with those of `fields` that it lacks.
fn shapes(ran: &Ran, fields: &[(&str, &str)]) -> Vec<String> {
    let shape = |line: &Value| {
        assert_eq!(line["v"], 1);
        let r#type = line["type"].as_str().unwrap();
        let wanted = fields.iter().filter(|(of, _)| r#type.ends_with(of)).flat_map(|(_, names)| names.split(' '));
        wanted
            .filter(|name| line.get(name).is_none())
            .fold(r#type.to_owned(), |shape, name| format!("{shape} lacks {name}"))
    };
    ran.lines.iter().map(shape).collect()
}

#[test]
fn every_verb_prints_its_documented_lines() {
    let fields = [
        ("dropped", "path reason"),
        ("capture.done", "manifest reused hashed dropped"),
        ("started", "session turn roots"),
        ("recorded", "path existed"),
        ("declare.done", "recorded ignored failed"),
        ("log.done", "entries turns session"),
        ("status.session", "session points turns earliest latest"),
        ("delete.done", "bytes points deleted absent manifestsRemoved"),
        ("gc.done", "bytes blobsRemoved blobsKept manifestsKept"),
        ("entry", "turn manifest at"),
        ("file", "path change binary added removed"),
        ("diff.done", "plan"),
        ("written", "path"),
        ("restore.deleted", "path"),
        ("restore.done", "written deleted failed safety"),
        ("unprotected", "path reason"),
    ];
    let sandbox = Sandbox::with("echo 1 > a; seq 100 > big");
    let check = |arguments: &str, expected: &str| {
        assert_eq!(shapes(&sandbox.ok(&format!("--max-file-bytes 50 {arguments}")), &fields).join(" "), expected);
    };
    check("capture --session s --point t1", "capture.started capture.dropped capture.done");
    check("declare --session s --turn t1 --path b", "declare.recorded declare.done");
    sandbox.sh("echo 2 > a; echo 1 > b");
    let uncounted = "diff.file lacks binary lacks added lacks removed";
    check("diff --from t1 --names", &format!("{uncounted} {uncounted} diff.done"));
    check("log --session s", "log.entry log.done");
    check("diff --session s", "diff.file diff.file diff.done");
    check("restore --session s --turn t1", "restore.deleted restore.written restore.done");
    check("undo --session s", "undo.written undo.written undo.done");
    check("recover --roll-back", "recover.done");
    check("status", "status.session status.unprotected status.usage status.done");
    check("doctor --workdir . --verify", "doctor.finding doctor.finding doctor.done");
    check("purge --path b", "purge.done");
    check("delete --session s --session none", "delete.deleted delete.absent delete.done");
    check("gc", "gc.done");
}

#[test]
fn a_diff_runs_from_its_first_side_to_its_second() {
    let sandbox = Sandbox::with("echo 1 > a; echo 1 > old");
    sandbox.capture("t1");
    sandbox.sh("printf '2\\n3\\n' >> a; mv old new");
    sandbox.capture("t2");
    let diff = |sides| {
        json!(
            sandbox
                .ok(sides)
                .events("file")
                .map(|file| json!([file["path"], file["change"], file["added"], file["removed"]]))
                .collect::<Vec<_>>()
        )
    };
    let forwards = json!([["a", "modify", 2, 0], ["new", "create", 1, 0], ["old", "delete", 0, 1]]);
    let backwards = json!([["a", "modify", 0, 2], ["new", "delete", 0, 1], ["old", "create", 1, 0]]);
    assert_eq!([diff("diff --from t1 --to t2"), diff("diff --from t1")], [forwards.clone(), forwards]);
    assert_eq!([diff("diff --from t2 --to t1"), diff("diff --to t1")], [backwards.clone(), backwards]);
}

#[test]
fn wrong_arguments_and_refusals_have_their_own_exit_codes() {
    let sandbox = Sandbox::with("");
    for wrong in [
        "",
        "rewind",
        "capture --session s",
        "diff",
        "recover",
        "recover --finish --roll-back",
        "--max-entries many status",
    ] {
        assert!(!sandbox.run(wrong).refuses("bad-request").is_empty());
    }
    sandbox.capture("t1");
    sandbox.run("capture --session other --turn t1").refuses("point-exists");
    sandbox.run("diff --to t9").refuses("unknown-point");
    sandbox.run("restore --session s --turn t1 --expect nothing").refuses("unknown-plan");
    assert!(sandbox.run("status --cwd nowhere").stderr.contains("nowhere"));
    assert!(sandbox.sh("$FILESNAP --help; $FILESNAP completions bash").contains("complete -F _filesnap"));
}

#[test]
fn a_patch_applies_with_git() {
    let sandbox = Sandbox::with(
        "mkdir d; echo 1 > d/gone; : > empty; echo 1 > mode; ln -s a link; ln -s a to-file; printf 'a\\r\\nb' > crlf",
    );
    sandbox.write("edited", numbered(50));
    sandbox.write("binary", noise(1, 3000));
    sandbox.write("rewritten", numbered(100_000));
    sandbox.capture("t1");
    sandbox.sh("cp -a . ../copy; rm -r d empty link to-file; chmod 755 mode; ln -s b link; echo f > to-file; printf 'a\\r\\nc\\r\\n' > crlf; : > made");
    sandbox.write(
        "edited",
        numbered(50)
            .replace("line 3\n", "")
            .replace("line 9\n", "")
            .replace("line 50\n", "last")
            .replace("line 40", "\n--- forty"),
    );
    sandbox.write("binary", noise(2, 3000));
    sandbox.write("rewritten", numbered(100_000).replace("line", "row"));
    ["with space", "中\"文\n"].iter().for_each(|name| sandbox.write(name, name));

    sandbox.sh("$FILESNAP --data-dir ../data diff --from t1 --patch > ../patch; cd ../copy; git apply ../patch");
    let without_modes = |tree: crate::support::Tree| -> Vec<_> {
        let executable = |item| if let Item::File(bytes, mode) = item { Item::File(bytes, mode & 0o100) } else { item };
        tree.into_iter().map(|(path, item)| (path, executable(item))).collect()
    };
    assert_eq!(without_modes(crate::support::read_tree(&sandbox.top.join("copy"))), without_modes(sandbox.tree()));
}

#[test]
fn git_merges_a_patch_into_a_file_that_has_changed_since() {
    let sandbox = Sandbox::with("seq 20 > a; git init -q; git add a; git commit -qm start; git clone -q . ../copy");
    sandbox.capture("t1");
    sandbox.write("a", sandbox.read("a").replace("10", "ten"));
    sandbox.sh("$FILESNAP --data-dir ../data diff --patch > ../patch");
    sandbox.write("../copy/a", sandbox.read("../copy/a").replace("12", "twelve"));
    sandbox.sh("cd ../copy; git commit -qam twelve; if git apply ../patch; then exit 1; fi; git apply --3way ../patch");
    assert_eq!(sandbox.read("../copy/a"), sandbox.read("a").replace("12", "twelve"));
}

#[test]
fn a_declaration_counts_what_it_recorded_and_what_it_did_not() {
    let sandbox = Sandbox::with("echo '*.key' > .filesnapignore; mkfifo pipe");
    let ran = sandbox.ok("declare --session s --turn t1 --path a --path b --path my.key --path pipe");
    assert_eq!(ran.paths("dropped"), ["my.key: excluded", "pipe: special"]);
    assert_eq!([ran.paths("ignored"), ran.paths("failed")], [["my.key"], ["pipe"]]);
    assert_eq!(["recorded", "ignored", "failed"].map(|count| ran.last()[count].clone()), [2, 1, 1]);
}

#[test]
fn an_undo_that_was_previewed_does_what_was_listed_or_nothing() {
    let sandbox = Sandbox::with("echo 1 > a");
    sandbox.capture("t1");
    sandbox.sh("echo 2 > a");
    sandbox.restore("t1");
    let preview = || sandbox.ok("undo --preview").last().clone();
    let undo = |preview: &Value| sandbox.run(&format!("undo --expect {}", preview["fingerprint"].as_str().unwrap()));
    let first = preview();
    assert_eq!(first["changes"], json!([{ "path": "a", "action": "write", "conflict": false }]));
    sandbox.sh("echo later > a");
    undo(&first).refuses("plan-stale");
    let second = preview();
    assert_eq!((&second["changes"][0]["conflict"], sandbox.read("a").as_str()), (&json!(true), "later\n"));
    let rescue = undo(&second).exits(0).last()["safety"].clone();
    assert_eq!(sandbox.read("a"), "2\n");
    sandbox.restore(rescue.as_str().unwrap());
    assert_eq!(sandbox.read("a"), "later\n");
}

#[test]
fn a_store_can_be_named_by_a_relative_path_once_its_folder_is_gone() {
    let sandbox = Sandbox::with("mkdir ../old; echo 1 > ../old/a");
    sandbox.ok("capture --cwd ../old --session s --turn t1");
    sandbox.sh("rm -r ../old");
    assert_eq!(sandbox.ok("delete --store ../old").last()["points"], 1);
    assert_eq!(sandbox.ok("stores").last()["entries"], 0);
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_a_full_disk_cuts_short_is_no_success() {
    let sandbox = Sandbox::with("echo 1 > a");
    sandbox.capture("t1");
    sandbox.sh("echo 2 > a");
    for arguments in ["diff --patch", "show --turn t1 --path a"] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        assert!(Ran::of(sandbox.command(arguments).stdout(full)).exits(1).stderr.contains("incomplete"));
    }
}

#[test]
fn a_closed_pipe_stops_neither_a_listing_nor_a_restore() {
    let sandbox = Sandbox::with("");
    sandbox.capture("t1");
    sandbox.write_many("many", 1500);
    for arguments in ["diff --to t1", "diff --to t1 --patch", "--help", "restore --session s --turn t1"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Ran::of(sandbox.command(arguments).stdout(writer)).exits(0).stderr, "");
    }
    assert!(sandbox.tree().is_empty());
}

#[cfg(target_os = "linux")]
fn on_terminal(sandbox: &Sandbox, arguments: &str) -> String {
    use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};
    use std::io::Read;

    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    unlockpt(&master).unwrap();
    let terminal =
        std::fs::File::options().write(true).open(ptsname(&master, vec![]).unwrap().to_str().unwrap()).unwrap();
    Ran::of(sandbox.command(arguments).env("TERM", "xterm").env_remove("NO_COLOR").stdout(terminal)).exits(0);
    let mut shown = Vec::new();
    // Linux ends a closed terminal with an error.
    let _ = std::fs::File::from(master).read_to_end(&mut shown);
    String::from_utf8(shown).unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_prose_and_colour_and_no_control_sequence_of_a_file() {
    let sandbox = Sandbox::with("");
    sandbox.capture("t1");
    sandbox.write("evil\x1b]0;title\x07", "\x1b[2Jline\n");
    let on_terminal = |arguments| on_terminal(&sandbox, arguments);
    sandbox.write("plain", "\x1b[2Jline\n");
    sandbox.capture("\x1b]2;id\x07");
    let reads = ["log", "blame --path plain", "show --turn \x1b]2;id\x07", "show --turn \x1b]2;id\x07 --path plain"];
    let read = reads.map(on_terminal).concat();
    assert!(read.contains("turn    t1") && read.contains("after t1") && read.contains("\n\\u{1b}[2Jline"), "{read}");
    let shown = read + &["diff --from t1 --patch", "diff --to t1", "restore --turn t1"].map(on_terminal).concat();
    assert!(shown.contains("\x1b[32m+\\u{1b}[2Jline") && shown.contains("0 written, 2 deleted, 0 failed."), "{shown}");
    assert!(!shown.contains("\x1b]") && !shown.contains("\x1b[2J") && !shown.contains('\x07'), "{shown:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_is_told_why_the_repository_is_not_held() {
    let sandbox = Sandbox::with("git init -q; echo .git > .filesnapignore");
    let shown = on_terminal(&sandbox, "status");
    assert!(shown.contains("not held: .filesnapignore or a purge excludes it."), "{shown}");
}

#[test]
#[cfg(target_os = "linux")]
fn an_export_names_the_files_with_carried_work_without_their_control_sequences() {
    let (sandbox, name) = (Sandbox::with("git init -q"), "evil\x1b]0;title\x07");
    sandbox.write(name, "committed\n");
    sandbox.sh("git add -A; git commit -qm start");
    sandbox.write(name, "uncommitted\n");
    let mut host = sandbox.host_in_turn("t1");
    host.command(|| sandbox.write(name, "the agent's\n"));
    host.end();
    let shown = on_terminal(&sandbox, "export --patches --to ../patches");
    assert!(shown.contains("include it in: evil\\u{1b}") && !shown.contains("\x1b]"), "{shown:?}");
}
