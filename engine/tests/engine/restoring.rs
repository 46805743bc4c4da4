//! What a restore writes, and what it must not.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use crate::support::system::{drives_wine, takes_for_the_same};
use crate::support::{Sandbox, noise};

#[test]
fn every_kind_of_path_turns_into_every_other_and_back() {
    let mut kinds = vec![
        "true",
        "echo a > $p",
        "echo a > $p; chmod 755 $p",
        ": > $p",
        "ln -s nowhere $p",
        "mkdir $p",
        "mkdir $p; echo in > $p/in",
        "mkdir -m 750 $p; echo in > $p/in",
    ];
    kinds.retain(|kind| !drives_wine() || !["chmod", "ln -s", "-m 750"].iter().any(|unix| kind.contains(unix)));
    let fill = |pick: fn(usize, usize) -> usize| {
        let pairs = itertools::iproduct!(0..kinds.len(), 0..kinds.len());
        pairs.map(|(from, to)| format!("p={from}-{to}; rm -rf $p; {}\n", kinds[pick(from, to)])).collect::<String>()
    };
    let sandbox = Sandbox::with(&fill(|from, _| from));
    let before = sandbox.tree();
    sandbox.capture("t1");
    sandbox.sh(&fill(|_, to| to));
    let after = sandbox.tree();

    sandbox.restore("t1");
    assert_eq!(sandbox.tree(), before);
    sandbox.ok("undo --session s");
    assert_eq!(sandbox.tree(), after);
}

#[test]
fn bytes_come_back_exactly_whatever_their_encoding_or_line_endings() {
    let sandbox = Sandbox::with("git init -q; echo '* text=auto' > .gitattributes");
    let large = noise(1, 3 << 20);
    let contents: [&[u8]; 7] = [
        b"a\nb\n",
        b"a\r\nb\r\n",
        b"a\r\nb\nc",
        b"\xc4\xe3\xba\xc3\n",
        b"\xff\xfea\0\n\0",
        b"\x89PNG\r\n\x1a\n\0",
        &large,
    ];
    contents.iter().enumerate().for_each(|(index, bytes)| sandbox.write(index.to_string(), bytes));
    let before = sandbox.tree();
    sandbox.capture("t1");
    (0..contents.len()).for_each(|index| sandbox.write(index.to_string(), contents[(index + 1) % contents.len()]));

    let diff = sandbox.ok("diff --to t1");
    let only_endings = diff.events("file").next().unwrap();
    assert_eq!((only_endings["added"].as_u64(), only_endings["removed"].as_u64()), (Some(2), Some(2)));
    sandbox.restore("t1");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn awkward_names_come_back_exactly() {
    let sandbox = Sandbox::with("");
    let mut names: Vec<&[u8]> =
        ["中文", "🙂", "\"q'", "new\nline", "-rf", "<b>", "back\\slash", " ", "caf\u{e9}"].map(str::as_bytes).into();
    names.extend(["aux.c", "NUL", "dot."].map(str::as_bytes));
    names.extend((!takes_for_the_same("\u{e9}", "e\u{301}")).then_some("cafe\u{301}".as_bytes()));
    let has_any_bytes = cfg!(target_os = "linux") && !drives_wine();
    names.extend(has_any_bytes.then_some(&b"bad\xff"[..]));
    names.retain(|name| !drives_wine() || !name.iter().any(|forbidden| b"\"\n<\\".contains(forbidden)));
    names.iter().for_each(|name| {
        sandbox.write(std::path::Path::new(OsStr::from_bytes(name)).join(OsStr::from_bytes(name)), name)
    });
    if !drives_wine() {
        std::os::unix::fs::symlink(OsStr::from_bytes(b"to\xfe"), sandbox.root.join("link")).unwrap();
    }
    let before = sandbox.tree();
    sandbox.capture("t1");
    sandbox.sh("find . -mindepth 1 -delete");

    let plan = sandbox.ok("diff --to t1");
    let restored = sandbox.restore(&format!("t1 --expect {}", plan.last()["plan"].as_str().unwrap()));
    assert_eq!(sandbox.tree(), before);
    let exact: Vec<_> = restored.events("written").filter_map(|line| line["pathBytes"].as_str()).collect();
    assert_eq!(exact, if has_any_bytes { vec!["YmFk/y9iYWT/"] } else { vec![] });
}

#[test]
fn only_planned_files_are_touched_and_they_get_the_current_time() {
    let sandbox = Sandbox::with("");
    sandbox.write_many("old", 1000);
    sandbox.sh("touch -t 202001010000 old/*");
    let stamp = |index| {
        fs::metadata(sandbox.root.join(format!("old/{index}.txt")))
            .map(|found| (found.ino(), found.mtime(), found.ctime_nsec()))
            .unwrap()
    };
    let before: Vec<_> = (0..1000).map(stamp).collect();
    sandbox.capture("t1");
    sandbox.write("old/0.txt", "edited");
    sandbox.restore("t1");
    assert_eq!((1..1000).map(stamp).collect::<Vec<_>>(), before[1..]);
    assert!(stamp(0).1 > before[0].1);
}

#[test]
fn directories_that_were_made_read_only_are_restored_without_privilege() {
    let sandbox = Sandbox::unprivileged("mkdir kept sealed; echo 1 > kept/a; echo 1 > sealed/a; chmod 555 sealed");
    let before = sandbox.tree();
    sandbox.capture("t1");
    sandbox.sh("echo 2 > kept/a; chmod 555 kept; chmod 755 sealed; rm -r sealed; mkdir new; echo n > new/n; chmod 444 new/n; chmod 555 new");
    sandbox.restore("t1");
    assert_eq!(sandbox.tree(), before);
    sandbox.sh("chmod -R u+w .");
}

#[test]
fn declared_paths_go_back_outside_the_workspace_and_through_links() {
    let sandbox =
        Sandbox::with("mkdir ../other node_modules; echo 1 > ../other/x; echo 1 > node_modules/m; ln -s ../other via");
    sandbox.capture("t1");
    sandbox.capture("t2");
    let declared = sandbox.ok("declare --session s --turn t2 --path via/x --path ../other/new --path ./node_modules/m");
    let other = sandbox.top.join("other").display().to_string();
    assert_eq!(declared.paths("recorded"), [format!("{other}/x"), format!("{other}/new"), "node_modules/m".into()]);
    assert_eq!(
        declared.events("recorded").map(|line| line["existed"] == true).collect::<Vec<_>>(),
        [true, false, true]
    );
    sandbox.sh("echo 2 > via/x; echo n > via/new; echo 2 > node_modules/m; echo u > via/undeclared");

    sandbox.restore("t1");
    assert_eq!(sandbox.sh("ls ../other; cat via/x node_modules/m"), "undeclared\nx\n1\n1\n");
    sandbox.ok("undo --session s");
    assert_eq!(sandbox.sh("cat via/x via/new node_modules/m"), "2\nn\n2\n");
}

#[test]
fn a_file_is_not_put_where_unsaved_files_are() {
    let sandbox = Sandbox::with("echo file > app");
    sandbox.capture("t1");
    sandbox.sh("rm app; mkdir -p app/node_modules; echo p > app/node_modules/p");
    let before = sandbox.tree();
    assert_eq!(sandbox.restore("t1").paths("left"), ["app: blocked", "app/node_modules: dependency"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn chosen_paths_go_back_with_their_directories_and_a_mistyped_one_is_refused() {
    let mode = if drives_wine() { 755 } else { 750 };
    let sandbox = Sandbox::with(&format!("mkdir -m {mode} d; echo 1 > d/a; echo 1 > d/b; echo 1 > c"));
    let mut expected = sandbox.tree();
    sandbox.capture("t1");
    sandbox.sh("rm -r d c");
    assert!(sandbox.run("restore --session s --turn t1 --path d/typo").refuses("bad-request").contains("d/typo"));
    sandbox.restore(&format!("t1 --path {}/d/./a", sandbox.root.display()));
    expected.retain(|path, _| path.ends_with("d") || path.ends_with("a"));
    assert_eq!(sandbox.tree(), expected);
}

#[test]
fn a_stale_plan_writes_nothing_and_other_changes_neither_block_nor_join_it() {
    let sandbox = Sandbox::with("echo 1 > a; echo 1 > b; echo 1 > other");
    sandbox.capture("t1");
    sandbox.sh("echo 2 > a; echo 2 > b; mkdir new; echo n > new/n");
    let plan = sandbox.ok("diff --to t1").last()["plan"].as_str().unwrap().to_owned();
    let expect = format!("restore --session s --turn t1 --expect {plan}");

    sandbox.write("b", "3\n");
    let edited = sandbox.tree();
    assert!(sandbox.run(&expect).refuses("plan-stale").starts_with("b changed"));
    assert_eq!(sandbox.tree(), edited);

    sandbox.sh("echo 2 > b; echo 2 > other; echo late > new/late");
    sandbox.ok(&expect);
    assert_eq!(sandbox.sh("cat a b other new/*"), "1\n1\n2\nlate\n");
}

#[test]
fn undo_names_later_changes_and_overwrites_them_only_with_force_and_a_rescue() {
    let sandbox = Sandbox::with("echo 1 > a; echo 1 > b");
    sandbox.capture("t1");
    sandbox.sh("echo 2 > a; echo 2 > b");
    sandbox.restore("t1 --undo-for fork");
    sandbox.run("undo --session s").refuses("nothing-to-redo");
    sandbox.sh("echo mine > a; echo new > c");
    let edited = sandbox.tree();

    let refused = sandbox.run("undo --session fork");
    assert_eq!(refused.paths("conflict"), ["a"]);
    refused.refuses("conflict");
    assert_eq!(sandbox.tree(), edited);

    let forced = sandbox.ok("undo --session fork --force");
    assert_eq!(sandbox.sh("cat a b c"), "2\n2\nnew\n");
    sandbox.run("undo --session fork").refuses("nothing-to-redo");
    sandbox.restore(forced.last()["safety"].as_str().unwrap());
    assert_eq!(sandbox.tree(), edited);
}

#[test]
fn an_undo_that_a_later_file_is_in_the_way_of_writes_nothing_unless_forced() {
    let sandbox = Sandbox::with("mkdir f; echo a > f/a");
    sandbox.capture("t1");
    sandbox.sh("rm -r f; echo file > f");
    sandbox.restore("t1");
    sandbox.write("f/mine", "mine");
    let before = sandbox.tree();

    sandbox.run("undo --session s").refuses("conflict");
    assert_eq!(sandbox.tree(), before);
    assert_eq!(sandbox.ok("undo --session s --force").paths("left"), ["f: blocked"]);
    assert_eq!(sandbox.read("f/mine"), "mine");
}
