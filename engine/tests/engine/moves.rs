//! A rewind does not delete the only copy, and takes back both halves of a move or neither.

use itertools::iproduct;
use serde_json::json;

use crate::support::sqlite::{TEN_ROWS, WAL_TABLE};
use crate::support::{Host, PLANNERS, Sandbox, Tree, causes, list, mixed};

/// The pause makes the files older than the first point by more than a tick of the file system's clock.
const SETUP: &str =
    "echo /private/ > .filesnapignore; mkdir private node_modules cache ../outside; touch cache/CACHEDIR.TAG
                     for d in private node_modules cache ../outside; do echo \"only in $d\" > $d/notes; done
                     seq 100 > held; echo old > code; sleep 0.1";

fn at_turn_one() -> (Sandbox, Host, Tree) {
    let sandbox = Sandbox::with(SETUP);
    let (mut host, old) = (sandbox.host_with("--max-file-bytes 1000"), sandbox.tree());
    host.turn("t1");
    (sandbox, host, old)
}

#[test]
fn files_that_came_from_where_the_point_did_not_look_stay_until_they_are_ticked() {
    for planner in PLANNERS {
        let (sandbox, mut host, old) = at_turn_one();
        let script = "mv private private.bak; mv node_modules/notes a; mv cache/notes b; mv ../outside/notes c; echo new | tee code made";
        host.command(|| sandbox.sh(script));
        let new = sandbox.tree();

        let (plan, moved) = (planner(&mut host, "t1"), ["a", "b", "c", "private.bak/notes"]);
        assert_eq!(plan.listed("onlyCopies"), moved);
        assert_eq!(plan.ticked(), ["code", "made"]);
        let left = causes(list(&host.apply(&plan)["left"]));
        assert!(moved.iter().all(|path| left.contains(&format!("{path}: blocked only-copy"))), "{left:?}");
        sandbox.assert_tree(&mixed(&new, &old, &["code", "made"]));

        let plan = planner(&mut host, "t1");
        host.select(&plan, json!({ "include": [plan.index("a")] }));
        sandbox.assert_tree(&mixed(&new, &old, &["code", "made", "a"]));
        host.redo();
        host.redo();
        sandbox.assert_tree(&new);
    }
}

#[test]
fn the_command_line_names_an_only_copy_and_deletes_it_only_by_its_own_path() {
    let sandbox = Sandbox::with(SETUP);
    sandbox.capture("t1");
    sandbox.sh("mv private private.bak");
    let new = sandbox.tree();
    for verb in ["diff --to t1", "restore --session s --turn t1", "restore --session s --turn t1 --path private.bak"] {
        assert!(sandbox.ok(verb).left().contains(&"private.bak/notes: blocked only-copy".into()), "{verb}");
        sandbox.assert_tree(&new);
    }
    let named = sandbox.ok("restore --session s --turn t1 --path private.bak/notes");
    assert_eq!(named.paths("deleted"), ["private.bak/notes"]);
    sandbox.ok("undo --session s");
    sandbox.assert_tree(&new);
}

#[test]
fn an_only_copy_stays_one_whatever_happens_to_it_next() {
    let histories: [&[&str]; 10] = [
        &["mv private/notes a; echo more >> a; chmod +x a"],
        &["mv private/notes a", "echo more >> a"],
        &["mv private/notes a", "sed -i s/only/still/ a"],
        &["mv private/notes b", "mv b a"],
        &["mv private/notes b", "mv b c; echo more >> c", "true", "mv c a"],
        &["mv private/notes b", "cp b a; rm b"],
        &["mv private/notes a", "mv a private/notes", "mv private/notes a"],
        &["ln private/notes a", "rm private/notes"],
        &["ln private/notes a; rm private/notes"],
        &["echo later > private/later; sleep 0.1", "mv private/later a"],
    ];
    for history in histories {
        let (sandbox, mut host, _) = at_turn_one();
        history.iter().for_each(|script| _ = host.command(|| sandbox.sh(script)));
        let new = sandbox.tree();
        for planner in PLANNERS {
            assert_eq!(planner(&mut host, "t1").listed("onlyCopies"), ["a"], "{history:?}");
        }
        sandbox.restore("t1");
        sandbox.assert_tree(&new);
    }
}

#[test]
fn a_file_that_was_moved_over_a_held_one_is_not_overwritten_unasked() {
    for (planner, script) in
        iproduct!(PLANNERS, ["mv private/notes held", "rm held; mkdir held; mv private/notes held"])
    {
        let (sandbox, mut host, old) = at_turn_one();
        host.command(|| sandbox.sh(script));
        let new = sandbox.tree();
        let plan = planner(&mut host, "t1");
        host.apply(&plan);
        sandbox.assert_tree(&new);

        let plan = planner(&mut host, "t1");
        host.select(&plan, json!({ "include": Vec::from_iter(0..plan.files().len()) }));
        sandbox.assert_tree(&mixed(&new, &old, &["held"]));
        host.redo();
        sandbox.assert_tree(&new);
    }
}

#[test]
fn an_only_copy_is_still_known_after_a_restore_has_written_it() {
    let (sandbox, mut host, _) = at_turn_one();
    host.command(|| sandbox.sh("mv private/notes a"));
    host.turn("t2");
    let moved_in = sandbox.tree();
    host.command(|| sandbox.sh("mv a b"));
    for point in ["t2", "t1"] {
        sandbox.restore(point);
        sandbox.assert_tree(&moved_in);
    }
    sandbox.ok("restore --session s --turn t1 --path a");
    sandbox.ok("undo --session s");
    sandbox.restore("t1");
    sandbox.assert_tree(&moved_in);
}

#[test]
fn an_only_copy_is_still_known_after_previews_clean_ups_and_the_deletion_of_the_session_that_saw_it_come() {
    let sandbox = Sandbox::with(SETUP);
    sandbox.capture("t1");
    sandbox.sh("mv private/notes a");
    let new = sandbox.tree();
    for verb in ["status", "diff --to t1", "gc", "capture --session other --turn seen", "delete --session other"] {
        sandbox.ok(verb);
    }
    sandbox.capture("t2");
    sandbox.restore("t1");
    sandbox.assert_tree(&new);
}

#[test]
fn a_large_file_that_was_moved_and_then_fits_the_limit_stays() {
    let sandbox = Sandbox::with("seq 1000 > large; sleep 0.1");
    sandbox.ok("--max-file-bytes 1000 capture --session s --turn t1");
    sandbox.sh("mv large renamed");
    let new = sandbox.tree();
    sandbox.restore("t1");
    sandbox.assert_tree(&new);
}

#[test]
fn a_folder_that_was_moved_out_from_under_the_budget_loses_no_file() {
    let sandbox = Sandbox::with(
        "git init -q; echo photos/ > .gitignore; mkdir photos; cd photos; seq 5200 | split -l 1 -a 3; sleep 0.1",
    );
    assert_eq!(sandbox.capture("t1").last()["dropped"], 200);
    sandbox.sh("mv photos pictures");
    sandbox.restore("t1");
    assert_eq!(sandbox.sh("find p* -type f | xargs cat | sort -n"), sandbox.sh("seq 5200"));
}

#[test]
fn held_files_that_were_renamed_edited_copied_or_linked_go_back_as_ever() {
    let histories: [&[&str]; 9] = [
        &["mv held a"],
        &["mv held a; echo more >> a"],
        &["mv held a", "sed -i 1d a", "mkdir -p deep/er; mv a deep/er/b"],
        &["mv held a; mv code held; mv a code"],
        &["mv held code"],
        &["ln held a; echo more >> held"],
        &["cp private/notes a; cp -p node_modules/notes b"],
        &["echo made > a; sleep 0.1", "mv a b"],
        &["echo saved > ../outside/temporary; mv ../outside/temporary held"],
    ];
    for history in histories {
        let (sandbox, mut host, old) = at_turn_one();
        history.iter().for_each(|script| _ = host.command(|| sandbox.sh(script)));
        let new = sandbox.tree();
        println!("{history:?}");
        let plan = host.keep_mine("t1");
        host.apply(&plan);
        sandbox.assert_tree(&old);
        host.redo();
        sandbox.assert_tree(&new);
        sandbox.restore("t1");
        sandbox.assert_tree(&old);
    }
}

#[test]
fn a_second_name_is_no_move() {
    let (sandbox, mut host, _) = at_turn_one();
    host.command(|| sandbox.sh("ln held a; echo more >> a"));
    assert_eq!(host.exact("t1").units(), [""; 0]);
}

#[test]
fn a_held_file_that_was_moved_out_of_sight_comes_back_and_its_copy_there_stays() {
    let (sandbox, mut host, old) = at_turn_one();
    host.command(|| sandbox.sh("mv held private/; echo more >> private/held"));
    let new = sandbox.tree();
    sandbox.restore("t1");
    sandbox.assert_tree(&mixed(&new, &old, &["held"]));
}

#[test]
fn the_new_half_of_a_move_stays_when_the_old_one_cannot_come_back() {
    let obstacles = ["echo /held >> .filesnapignore", "seq 1000 > held", "mkfifo held", "mkdir held; mkfifo held/pipe"];
    for (planner, obstacle, edit) in iproduct!(PLANNERS, obstacles, ["true", "echo more >> moved"]) {
        let sandbox = Sandbox::with("seq 100 > held; echo old > code; touch .filesnapignore");
        let (mut host, old) = (sandbox.host_with("--max-file-bytes 1000"), sandbox.tree());
        host.turn("t1");
        host.command(|| sandbox.sh(&format!("mv held moved; {edit}; {obstacle}; echo new > code")));
        let new = sandbox.tree();

        let plan = planner(&mut host, "t1");
        assert!(plan.left().contains(&"moved: blocked move".into()), "{obstacle}; {edit}: {plan:?}");
        assert!(list(&plan.0["left"]).iter().any(|left| left["by"] == "held"));
        host.apply(&plan);
        sandbox.assert_tree(&mixed(&new, &old, &["code"]));
    }
}

#[test]
fn a_selection_or_a_path_takes_both_halves_of_a_move_or_neither() {
    let (sandbox, mut host, old) = at_turn_one();
    host.command(|| sandbox.sh("mv held moved; echo more >> moved; echo new > code"));
    let new = sandbox.tree();
    for half in ["held", "moved"] {
        let plan = host.exact("t1");
        assert_eq!(plan.units(), ["move: held moved"]);
        host.select(&plan, json!({ "exclude": [plan.index(half)] }));
        sandbox.assert_tree(&mixed(&new, &old, &["code"]));
        host.redo();
    }
    sandbox.ok("restore --session s --turn t1 --path moved");
    sandbox.assert_tree(&mixed(&old, &new, &["code"]));
}

#[test]
fn the_users_edit_of_a_file_that_the_agent_moved_is_kept_and_the_file_is_not_doubled() {
    for planner in &PLANNERS[1..] {
        let (sandbox, mut host, _) = at_turn_one();
        host.command(|| sandbox.sh("mv held moved"));
        host.end();
        sandbox.sh("echo mine >> moved");
        let (new, edited) = (sandbox.tree(), sandbox.read("moved"));
        let plan = planner(&mut host, "t1");
        host.apply(&plan);
        let copies = ["held", "moved"].into_iter().filter(|path| sandbox.has(path));
        assert_eq!(Vec::from_iter(copies.map(|path| sandbox.read(path))), [edited]);
        host.redo();
        sandbox.assert_tree(&new);
    }
}

#[test]
fn two_names_of_one_only_copy_do_not_vouch_for_each_other() {
    let (sandbox, mut host, _) = at_turn_one();
    host.command(|| sandbox.sh("ln private/notes a; mv private/notes b"));
    sandbox.restore("t1");
    assert!(sandbox.has("a") || sandbox.has("b"));
}

#[test]
fn an_only_copy_that_changed_places_with_a_held_file_stays_on_the_disk() {
    let swaps =
        ["mv a x; mv held a; mv x held", "mv a x; mv code a; mv x code", "mv a z; mv held a", "mv held z; mv a held"];
    for (planner, swap, is_one_command) in iproduct!(PLANNERS, swaps, [false, true]) {
        let (sandbox, mut host, _) = at_turn_one();
        let script = format!("mv private/notes a{}{swap}", if is_one_command { "; " } else { "\n" });
        script.lines().for_each(|line| _ = host.command(|| sandbox.sh(line)));
        let plan = planner(&mut host, "t1");
        host.apply(&plan);
        let found = sandbox.sh("for line in 'only in private' 100 old; do grep -rlx \"$line\" . | wc -l; done");
        assert!(found.split_whitespace().all(|copies| copies != "0"), "{script}: {found}");
    }
}

#[test]
fn a_database_that_was_moved_in_stays_whole_with_the_log_that_it_has_gained() {
    for planner in PLANNERS {
        let sandbox = Sandbox::with("mkdir ../outside");
        sandbox.sql("../outside/app.db", &[WAL_TABLE, TEN_ROWS]);
        sandbox.sh("sleep 0.1");
        let mut host = sandbox.host_in_turn("t1");
        host.command(|| (sandbox.sh("mv ../outside/app.db ."), sandbox.sql_and_crash("app.db", &[TEN_ROWS])));
        let (new, plan) = (sandbox.tree(), planner(&mut host, "t1"));
        host.apply(&plan);
        sandbox.assert_tree(&new);
    }
}

#[test]
fn a_forced_redo_keeps_the_old_half_when_the_new_one_cannot_be_written() {
    let sandbox = Sandbox::with("seq 100 > held");
    sandbox.capture("t1");
    sandbox.sh("mv held moved");
    sandbox.restore("t1");
    sandbox.sh("mkfifo moved");
    let blocked = sandbox.tree();
    sandbox.run("undo --session s --force");
    sandbox.assert_tree(&blocked);
}

#[test]
fn an_unheld_path_that_has_vanished_is_named_when_the_plan_deletes_files() {
    let (sandbox, mut host, _) = at_turn_one();
    // This is what a move from another file system looks like.
    host.command(|| sandbox.sh("cp -r private copy; rm -r private"));
    assert!(host.exact("t1").left().contains(&"private: excluded vanished".into()));
}

#[test]
fn an_only_copy_is_still_known_after_a_restore_has_moved_it() {
    let (sandbox, mut host, _) = at_turn_one();
    host.command(|| sandbox.sh("mv held private/held; echo more >> private/held"));
    host.turn("t2");
    host.command(|| sandbox.sh("mv private/held found"));
    let plan = host.exact("t1");
    host.select(&plan, json!({ "include": [plan.index("found")] }));
    assert!(sandbox.has("held") && !sandbox.has("found"));

    assert_eq!(host.exact("t2").listed("onlyCopies"), ["held"]);
}

#[test]
fn a_file_that_was_made_in_the_time_of_removed_points_was_not_moved_in() {
    let sandbox = Sandbox::with(SETUP);
    sandbox.ok("declare --session s --turn t0 --path node_modules/made");
    sandbox.capture("t1");
    let old = sandbox.tree();
    sandbox.sh("echo new > node_modules/made; sleep 0.1");
    sandbox.ok("capture --session other --turn t2");
    sandbox.ok("delete --session other");

    sandbox.ok("restore --session s --turn t1");
    sandbox.assert_tree(&old);
}

#[test]
fn the_agents_file_is_no_move_of_a_like_one_that_the_user_deleted() {
    let (sandbox, mut host, _) = at_turn_one();
    host.end();
    sandbox.sh("rm held code");
    host.turn("t2");
    host.command(|| sandbox.sh("seq 101 > code"));

    let plan = host.keep_mine("t1");
    host.apply(&plan);
    assert!(!sandbox.has("held") && !sandbox.has("code"));
}

#[test]
fn the_agents_edit_of_a_file_that_the_user_moved_goes_and_the_move_stays() {
    let (sandbox, mut host, _) = at_turn_one();
    host.end();
    sandbox.sh("mv held moved");
    let wanted = sandbox.tree();
    host.turn("t2");
    host.command(|| sandbox.sh("echo agent >> moved"));

    let plan = host.keep_mine("t1");
    host.apply(&plan);
    sandbox.assert_tree(&wanted);
}

#[test]
fn a_held_file_that_changed_places_with_one_that_the_user_moved_in_stays_on_the_disk() {
    let (sandbox, mut host, _) = at_turn_one();
    host.end();
    sandbox.sh("mv private/notes mine");
    host.turn("t2");
    host.command(|| sandbox.sh("mv mine swapped; mv held mine; mv swapped held"));
    let swapped = sandbox.tree();

    let plan = host.keep_mine("t1");
    host.apply(&plan);
    sandbox.assert_tree(&swapped);
}

#[test]
fn keeping_the_users_only_copy_takes_an_edit_back_but_not_another_only_copy() {
    for (command, only_copies) in [("echo agent >> mine", &[][..]), ("mv node_modules/notes mine", &["mine"])] {
        let (sandbox, mut host, _) = at_turn_one();
        host.end();
        sandbox.sh("mv private/notes mine");
        host.turn("t2");
        host.command(|| sandbox.sh(command));

        let plan = host.keep_mine("t1");
        assert_eq!(plan.listed("onlyCopies"), only_copies);
        host.apply(&plan);
        assert_eq!(
            sandbox.read("mine").trim(),
            if only_copies.is_empty() { "only in private" } else { "only in node_modules" }
        );
    }
}
