//! Exported patches give Git the trees that it would have made itself.

use serde_json::{Value, json};

use crate::support::{Host, Sandbox, list};

/// Plays the turns `t1`, `t2` and so on in a repository, of which `../other` is a copy.
fn played(setup: &str, turns: &[&str]) -> (Sandbox, Host) {
    let sandbox = Sandbox::with(&format!("git init -q; {setup}; git add .; git commit -qm one; cp -a . ../other"));
    let mut host = sandbox.host();
    for (index, script) in turns.iter().enumerate() {
        host.turn(&format!("t{}", index + 1));
        host.command(|| sandbox.sh(script));
        host.end();
    }
    (sandbox, host)
}

fn export(host: &mut Host, numbers: impl IntoIterator<Item = usize>) -> Value {
    let turns: Vec<_> =
        numbers.into_iter().map(|n| json!({ "key": format!("t{n}"), "subject": format!("t{n}") })).collect();
    let others = json!([{ "key": "t2", "subject": "Skipped" }]);
    host.call("exportPatches", json!({ "session": "s", "turns": turns, "others": others, "to": "../patches" }))
}

const AM: &str = "cd ../other; git am -q ../patches/*.patch >&2";
const OWN_TREE: &str = "git add -A 2>/dev/null; git write-tree";
const CRLF_EDITS: &[&str] =
    &[r"printf 'b\r\n' | tee -a d/x.bat > d/new.bat", r"printf 'c\r\n' >> d/x.bat; printf '\0\r\n' > y"];
/// Adds files as Git LFS does.
const FAKE_LFS: &str = r#"echo 'cat > ../in; if head -1 ../in | grep -q ^version; then cat ../in; exit; fi
    printf "version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n" $(shasum -a 256 < ../in | cut -c-64) $(wc -c < ../in)' > ../clean
    git config filter.lfs.clean 'sh ../clean'"#;

#[test]
fn line_endings_are_converted_as_git_would() {
    let file = r"mkdir -p d; printf 'a\r\n' > d/x.bat";
    for setup in [
        format!("echo '*.bat text eol=crlf' > .gitattributes; {file}"),
        format!("{file}; echo '/x.bat eol=crlf' > d/.gitattributes"),
        format!("echo '* text=auto' > .gitattributes; {file}"),
        format!("git config core.autocrlf true; {file}"),
        format!("git config core.autocrlf input; echo 'x.bat binary' > .git/info/attributes; {file}"),
        format!("{file}; git add .; git commit -qm crlf; echo '* text=auto' > .gitattributes"),
    ] {
        let (sandbox, mut host) = played(&setup, CRLF_EDITS);
        export(&mut host, 1..=2);
        assert_eq!(sandbox.sh(&format!("{AM}; git write-tree")), sandbox.sh(OWN_TREE), "{setup}");
    }
}

#[test]
fn a_file_that_is_no_longer_ignored_is_created() {
    let (sandbox, mut host) = played("echo gen > .gitignore; echo g > gen", &[": > .gitignore", "echo h >> gen"]);
    export(&mut host, 1..=2);
    assert_eq!(sandbox.sh(&format!("rm ../other/gen; {AM}; git write-tree")), sandbox.sh(OWN_TREE));
}

#[test]
fn a_large_file_becomes_a_pointer_and_an_object() {
    let setup = format!("{FAKE_LFS}; echo '*.bin filter=lfs -text' > .gitattributes; echo 1 > a.bin");
    let (sandbox, mut host) = played(&setup, &["echo 2 > a.bin; echo new > b.bin", "echo 3 > a.bin"]);
    assert_eq!(list(&export(&mut host, 1..=2)["lfs"]).len(), 1);
    assert_eq!(sandbox.sh(&format!("{AM}; git write-tree")), sandbox.sh(OWN_TREE));
    let object = "cat ../patches/lfs/objects/*/*/$(git show :a.bin | sed -n s/^oid.sha256://p)";
    assert_eq!(sandbox.sh(object), "3\n");
}

#[test]
fn a_submodule_has_patches_of_its_own() {
    let setup = "git init -q ../lib; (cd ../lib; echo l > l; git add .; git commit -qm l)
                 git -c protocol.file.allow=always submodule -q add ../lib deps/sub";
    let (sandbox, mut host) = played(setup, &["echo x | tee a >> deps/sub/l", "echo y >> deps/sub/l"]);
    let files = json!(["0001-t1.patch", "deps/sub/0001-t1.patch", "deps/sub/0002-t2.patch"]);
    assert_eq!(export(&mut host, 1..=2)["files"], files);
    assert_eq!(sandbox.sh(&format!("{AM}; git write-tree")), sandbox.sh(OWN_TREE));
    let inside = sandbox.sh("cd ../other/deps/sub; git am -q ../../../patches/deps/sub/* >&2; git write-tree");
    assert_eq!(inside, sandbox.sh(&format!("cd deps/sub; {OWN_TREE}")));
}

const LINES: &str = "git ls-files | xargs grep -H '[a-z]' | xargs";

#[test]
fn a_list_has_no_work_of_the_other_turns_unless_it_builds_on_it() {
    let [one, two, three] = ["sed -i 1s/.*/one/ a", "sed -i 2s/.*/two/ a", "sed -i 3s/.*/three/ a"];
    for (turns, lines, carried) in [
        ([one, two, three], "a:one a:three\n", json!([])),
        ([one, "sed -i 2s/.*/two/ a; mv a b", "sed -i 3s/.*/three/ b"], "a:one a:three\n", json!([])),
        ([one, two, "mv a b"], "b:one\n", json!([])),
        ([one, two, "sed -i s/two/twice/ a"], "a:one a:twice\n", json!(["a"])),
    ] {
        let (sandbox, mut host) = played("seq 9 > a", &turns);
        assert_eq!(export(&mut host, [1, 3])["carried"], carried, "{turns:?}");
        assert_eq!(sandbox.sh(&format!("{AM}; {LINES}")), lines, "{turns:?}");
    }
}

#[test]
fn patches_apply_to_the_commit_with_only_the_uncommitted_work_that_they_need() {
    let early = "sed -i '2s/.*/early/; 8s/.*/private/' a; echo draft > new; echo private > notes; rm gone";
    let earlier = "Workspace:Earlier uncommitted work";
    for (turns, lines, log) in [
        (["sed -i 1s/.*/one/ a", ":", "sed -i 3s/.*/three/ a"], "a:one a:three", "Agent:t1 Agent:t3".into()),
        (["mv a b", ":", "sed -i 3s/.*/three/ b"], "b:three", "Agent:t1 Agent:t3".into()),
        (
            ["sed -i s/early/late/ a", ":", "sed -i 3s/.*/three/ a"],
            "a:late a:three",
            format!("{earlier} Agent:t1 Agent:t3"),
        ),
        (
            ["echo more >> new; echo back > gone", ":", "rm notes"],
            "gone:back new:draft new:more",
            format!("{earlier} Agent:t1"),
        ),
        (["mv new moved", ":", ":"], "moved:draft", "Agent:t1".into()),
        (
            ["sed -i 5s/.*/five/ a", "sed -i s/early/late/ a", "sed -i s/late/later/ a"],
            "a:later a:five",
            format!("Agent:t1 {earlier} Agent:Skipped Agent:t3"),
        ),
    ] {
        for setup in ["seq 9 > a", r"echo 'a eol=crlf' > .git/info/attributes; seq 9 | sed 's/$/\r/' > a"] {
            let sandbox = Sandbox::with(&format!(
                "git init -q; {setup}; echo 1 > gone; git add . 2>&1; git commit -qm one; cp -a . ../other; {early}"
            ));
            let mut host = sandbox.host();
            for (key, script) in ["t1", "t2", "t3"].into_iter().zip(turns) {
                host.turn(key);
                host.command(|| sandbox.sh(script));
                host.end();
            }
            let exported = export(&mut host, [1, 3]);
            assert_eq!(exported["commit"], sandbox.sh("git rev-parse HEAD").trim());
            assert_eq!(list(&exported["carried"]).is_empty(), !lines.contains("late") && !lines.contains("draft"));
            assert!(!sandbox.sh("cat ../patches/*").contains("private"), "{turns:?}");
            assert_eq!(sandbox.sh(&format!(r"{AM}; {LINES} | tr -d '\r'")).trim(), lines, "{turns:?} {setup}");
            let made = sandbox.sh("cd ../other; git log --reverse --format=%an:%s | tail -n +2 | xargs");
            assert_eq!(made.trim(), log, "{turns:?} {setup}");
        }
    }
}

#[test]
fn the_command_line_takes_a_list() {
    let (sandbox, _host) = played("seq 9 > a", &["echo one > 1", "echo two > 2", "echo three > 3", "echo four > 4"]);
    sandbox.ok("export --session s --patches t3..t4,t1 --to ../patches");
    assert_eq!(sandbox.sh(&format!("{AM}; {LINES}")), "1:one 3:three 4:four\n");
}

#[test]
fn what_was_reverted_is_left_out_until_it_is_back() {
    let turns = ["sed -i 1s/.*/one/ a; echo new > n", "sed -i 2s/.*/two/ a", "mv a b"];
    for (paths, then, lines) in [
        (json!([]), None, "b:two\n"),
        (json!([{ "path": "a" }]), None, "b:two n:new\n"),
        (json!([]), Some("redo"), "b:one b:two n:new\n"),
        (json!([]), Some("apply"), "b:one b:two n:new\n"),
    ] {
        let (sandbox, mut host) = played("seq 9 > a", &turns);
        let plan = host.plan(json!({ "kind": "revert", "target": "t1", "paths": paths }));
        host.apply(&plan);
        if let Some(kind) = then {
            let plan = host.plan(json!({ "kind": kind, "target": "t1" }));
            host.apply(&plan);
        }
        assert_eq!(export(&mut host, 1..=3)["reverted"] == 0, then.is_some());
        assert_eq!(sandbox.sh(&format!("{AM}; {LINES}")), lines);
        assert_eq!(sandbox.sh("cd ../other; git write-tree"), sandbox.sh(OWN_TREE));
    }
}
