//! Names that differ only in case or in Unicode form. Each test holds on a volume that folds them and on one that does not.

use std::collections::BTreeMap;
use std::fs;

use itertools::Itertools;

use crate::support::sqlite::{TEN_ROWS, WAL_TABLE};
use crate::support::system::takes_for_the_same;
use crate::support::{PLANNERS, Sandbox, rounds, seed, text};

const SPELLINGS: [(&str, &str); 3] =
    [("Components", "components"), ("caf\u{e9}", "cafe\u{301}"), ("\u{e9}t\u{e9}", "\u{c9}T\u{c9}")];

/// By way of a third name, since `mv` takes the other spelling of a directory for a place to move it into.
fn respell(from: &str, to: &str) -> String {
    format!("mv {from} between; mv between {to}")
}

fn folds_case() -> bool {
    takes_for_the_same("a", "A")
}

#[test]
fn a_respelled_folder_and_file_go_back_with_every_planner_and_redo_returns_them() {
    for (planner, (old, new)) in PLANNERS.into_iter().cartesian_product(SPELLINGS) {
        let sandbox = Sandbox::with(&format!(
            "mkdir -p {old}/Deep {old}/empty; for f in {old}/a {old}/Deep/b {old}/moved {old}.txt other; do echo $f > $f; done"
        ));
        sandbox.sql_and_crash(&format!("{old}/app.db"), &[WAL_TABLE, TEN_ROWS]);
        let (before, mut host) = (sandbox.tree(), sandbox.host());
        host.turn("t1");
        host.command(|| {
            sandbox.sh(&respell(old, new));
            sandbox.sh(&respell(&format!("{old}.txt"), &format!("{new}.txt")));
            sandbox.sh(&respell(&format!("{new}/Deep"), &format!("{new}/DEEP")));
            sandbox.sh(&format!("mv {new}/moved {new}/DEEP/there; echo 2 | tee other {new}/a {new}/made"));
            sandbox.sql_and_crash(&format!("{new}/app.db"), &[TEN_ROWS]);
        });
        let after = sandbox.tree();

        let plan = planner(&mut host, "t1");
        host.apply(&plan);
        sandbox.assert_tree(&before);
        host.redo();
        sandbox.assert_tree(&after);
    }
}

#[test]
fn a_respelled_folder_gets_its_name_back_although_unsaved_files_stay_in_it() {
    let sandbox = Sandbox::with("mkdir -p App/Web/node_modules; echo p > App/Web/node_modules/p; echo 1 > App/Web/a");
    let before = sandbox.tree();
    sandbox.capture("t1");
    sandbox.sh(&format!("{}; {}; echo 2 > app/web/a", respell("App", "app"), respell("app/Web", "app/web")));
    let after = sandbox.tree();

    sandbox.restore("t1");
    if folds_case() {
        sandbox.assert_tree(&before);
    } else {
        assert_eq!(sandbox.sh("cat App/Web/a app/web/node_modules/p"), "1\np\n");
    }
    sandbox.ok("undo --session s");
    sandbox.assert_tree(&after);
}

#[test]
fn a_folder_that_the_user_respelled_keeps_its_name_when_a_file_comes_back_into_it() {
    let sandbox = Sandbox::with("mkdir Docs; echo a > Docs/a; echo b > Docs/b");
    let mut host = sandbox.host_in_turn("t1");
    host.command(|| sandbox.sh("rm Docs/b"));
    host.end();
    sandbox.sh(&respell("Docs", "docs"));
    let plan = host.keep_mine("t1");
    host.apply(&plan);
    assert_eq!(sandbox.sh("ls -d */a; cat */b"), "docs/a\nb\n");
}

#[test]
fn a_file_that_stays_under_another_spelling_is_not_overwritten_and_blocks_nothing_else() {
    let sandbox = Sandbox::with("echo small > Notes; echo 1 > code");
    sandbox.capture("t1");
    sandbox.sh("rm Notes; seq 1000 > notes; echo 2 > code");
    let ran = sandbox.run("--max-file-bytes 100 restore --session s --turn t1");
    let failures = ran.events("failed").map(|line| text(&line["error"])).collect_vec();
    let expected = folds_case().then_some("notes stays, and on this volume that is the same name");
    assert_eq!(failures, Vec::from_iter(expected), "{ran:?}");
    assert_eq!(sandbox.sh("tail -n 1 notes; cat code"), "1000\n1\n");
}

#[test]
fn any_tree_of_mixed_spellings_turns_into_any_other_and_back() {
    let (sandbox, mut random) = (Sandbox::with(""), fastrand::Rng::with_seed(seed()));
    let mut trees = Vec::new();
    let mut host = sandbox.host();
    for round in 0..rounds(12, 300) as usize {
        sandbox.sh("find . -mindepth 1 -delete");
        fill(&sandbox.root, 3, &mut random);
        host.turn(&round.to_string());
        trees.push(sandbox.tree());
        let target = random.usize(..trees.len());
        let plan = host.exact(&target.to_string());
        host.apply(&plan);
        sandbox.assert_tree(&trees[target]);
        host.redo();
        sandbox.assert_tree(&trees[round]);
    }
}

fn fill(directory: &std::path::Path, depth: usize, random: &mut fastrand::Rng) {
    for spellings in [&["a", "A"][..], &["b-\u{e9}", "b-e\u{301}", "B-\u{c9}"]] {
        let path = directory.join(random.choice(spellings).unwrap());
        match random.u8(..6) {
            0 => {}
            1..=3 if depth > 0 => {
                fs::create_dir(&path).unwrap();
                fill(&path, depth - 1, random);
            }
            _ => fs::write(path, random.u8(..3).to_string()).unwrap(),
        }
    }
}

#[test]
fn rules_match_every_spelling_that_the_volume_does() {
    let rules = [
        ("secrets/", "secrets", "Secrets"),
        ("*.pem", "id.pem", "id.PEM"),
        ("/\u{e9}t\u{e9}", "\u{e9}t\u{e9}", "\u{c9}t\u{c9}"),
        ("caf\u{e9}", "caf\u{e9}", "cafe\u{301}"),
        ("nai\u{308}ve", "nai\u{308}ve", "na\u{ef}ve"),
    ];
    let sandbox = Sandbox::with("mkdir Secrets; echo SECRET-MARKER > Secrets/k");
    sandbox.write(".filesnapignore", rules.iter().map(|(rule, ..)| rule).join("\n"));
    rules[1..].iter().for_each(|(.., name)| sandbox.write(name, name));
    let excluded = rules.iter().filter(|(_, meant, name)| takes_for_the_same(meant, name));
    let excluded = excluded.map(|(.., name)| format!("{name}: excluded")).sorted().collect_vec();
    sandbox.capture("t1");
    assert_eq!(sandbox.ok("status").paths("unprotected"), excluded);
    assert_eq!(sandbox.stores("SECRET-MARKER"), !folds_case());
}

#[test]
fn a_restore_does_not_delete_what_a_rule_means_in_another_spelling() {
    let sandbox = Sandbox::with("echo .env > .filesnapignore");
    sandbox.capture("t1");
    sandbox.write(".ENV", "KEY=1");
    sandbox.restore("t1");
    assert_eq!(sandbox.has(".ENV"), folds_case());
}

#[test]
fn own_data_is_left_out_in_any_spelling() {
    let sandbox = Sandbox::with("echo 1 > a");
    let mut host = sandbox.host_with(&format!("--own-data {}/home", sandbox.root.display()));
    host.turn("t1");
    sandbox.write("HOME/token", "1");
    assert_eq!(host.exact("t1").ticked().is_empty(), folds_case());
}

#[test]
fn gits_rules_and_index_match_every_spelling_that_the_volume_does() {
    let sandbox = Sandbox::with("git init -q; echo '*.log' > .gitignore; echo 1 > Tracked.log; git add -f Tracked.log");
    sandbox.capture("t1");
    sandbox.sh("rm Tracked.log; echo 2 > tracked.log; echo 3 > build.LOG");
    let plan = sandbox.host().exact("t1");
    let ignored: BTreeMap<_, _> =
        plan.files().iter().map(|file| (text(&file["path"]), file["gitIgnored"] == true)).collect();
    assert_eq!((ignored["build.LOG"], ignored["tracked.log"]), (folds_case(), !folds_case()));
}

#[test]
fn a_declaration_names_the_path_as_the_disk_spells_it() {
    let sandbox = Sandbox::with("mkdir Docs; echo 1 > Docs/Readme");
    let declared = sandbox.ok("declare --session s --turn t1 --path docs/README --path DOCS/New");
    let expected = if folds_case() { ["Docs/Readme", "Docs/New"] } else { ["docs/README", "DOCS/New"] };
    assert_eq!(declared.paths("recorded"), expected);
}

#[test]
fn purge_takes_out_every_spelling_that_the_volume_takes_for_the_path() {
    let sandbox = Sandbox::with("mkdir keys; echo FIRST-MARKER > keys/secret.txt");
    sandbox.capture("t1");
    sandbox.sh("rm -r keys; mkdir Keys; echo SECOND-MARKER > Keys/Secret.txt");
    sandbox.capture("t2");
    sandbox.ok("purge --path keys/secret.txt");
    sandbox.sh("rm -r Keys; mkdir KEYS; echo THIRD-MARKER > KEYS/SECRET.TXT");
    sandbox.capture("t3");
    let stored = ["FIRST", "SECOND", "THIRD"].map(|which| sandbox.stores(&format!("{which}-MARKER")));
    assert_eq!(stored, [false, !folds_case(), !folds_case()]);
}
