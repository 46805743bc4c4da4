//! A repository is never written, whatever it is called, and no plan parts it from its files.

use itertools::iproduct;
use serde_json::json;

use crate::support::{PLANNERS, Sandbox, list, mixed};

const LIBRARY: &str = "git init -q --template= -b main ../library; (cd ../library; mkdir src; echo l > src/l.c; git add .; git commit -qm one)";
const CLONE: &str = "git clone -q --template= ../library";

fn with_library(script: &str) -> Sandbox {
    Sandbox::with(&format!("{LIBRARY}; echo old > code; {script}"))
}

#[test]
fn commits_stay_in_a_repository_of_any_name_while_its_files_go_back() {
    let layouts = [
        (".bare", format!("{CLONE} --bare .bare; echo 'gitdir: ./.bare' > .git; git worktree add -q work main")),
        ("meta", format!("{CLONE} --separate-git-dir meta work")),
        ("work/.history", format!("{CLONE} work; mv work/.git work/.history; echo 'gitdir: .history' > work/.git")),
        ("backups/mirror", format!("{CLONE} --bare backups/mirror; git -C backups/mirror worktree add -q ../../work")),
    ];
    for (planner, (repository, layout)) in iproduct!(PLANNERS, &layouts) {
        let sandbox = with_library(layout);
        let (old, mut host) = (sandbox.tree(), sandbox.host());
        host.turn("t1");
        host.command(|| sandbox.sh("cd work; echo f > f; echo 2 > src/l.c; git add f src; git commit -qm two"));
        let new = sandbox.tree();

        let plan = planner(&mut host, "t1");
        host.apply(&plan);
        sandbox.assert_tree(&mixed(&old, &new, &[repository]));
        assert_eq!(sandbox.sh("cd work; git fsck; git log --format=%s"), "two\none\n");
        host.redo();
        sandbox.assert_tree(&new);
    }
}

#[test]
fn a_repository_is_not_stored_and_cannot_be_declared_or_named_in_a_restore() {
    let sandbox = with_library(&format!("{CLONE} --bare mirror; echo SECRET-MARKER > mirror/description"));
    sandbox.capture("t1");
    let declared = sandbox.ok("declare --session s --turn t1 --path mirror/description");
    assert_eq!(declared.paths("dropped"), ["mirror/description: version-control"]);
    assert!(!sandbox.stores("SECRET-MARKER"));

    sandbox.sh("echo new > mirror/description");
    let new = sandbox.tree();
    sandbox.run("restore --session s --turn t1 --path mirror/description");
    sandbox.assert_tree(&new);
}

#[test]
fn a_workspace_that_is_a_repository_or_lies_in_one_loses_no_commit() {
    for workspace in ["mirror", "mirror/objects", "clone/.git"] {
        let sandbox = with_library(&format!("{CLONE} --bare mirror; {CLONE} clone"));
        sandbox.run(&format!("capture --cwd {workspace} --session s --turn t1"));
        sandbox.sh("cd clone; git commit -q --allow-empty -m two; git push -q ../mirror main");
        let new = sandbox.tree();
        sandbox.run(&format!("restore --cwd {workspace} --session s --turn t1"));
        sandbox.assert_tree(&new);
    }
}

#[test]
fn a_git_directory_that_was_renamed_made_or_removed_since_is_neither_deleted_nor_half_put_back() {
    let changes = [
        ("git init -q; git add code; git commit -qm one", "mv .git .git.off".to_owned()),
        ("git init -q; git add code; git commit -qm one; mv .git off", "mv off .git".into()),
        ("true", format!("{CLONE} --bare backups/new")),
        ("true", "git init -q --bare empty".into()),
        ("git init -q --bare mirror", "mv mirror renamed".into()),
        ("git init -q --bare mirror", "rm -rf mirror".into()),
        ("mkdir mirror; echo mine > mirror/config", format!("rm -r mirror; {CLONE} --bare mirror")),
    ];
    for (before, after) in changes {
        let sandbox = with_library(before);
        let old = sandbox.tree();
        sandbox.capture("t1");
        sandbox.sh(&format!("{after}; echo new > code"));
        let new = sandbox.tree();
        println!("{after}");
        sandbox.restore("t1");
        sandbox.assert_tree(&mixed(&new, &old, &["code"]));
    }
}

#[test]
fn a_pointer_finds_a_repository_that_has_lost_its_shape() {
    // A sync tool that skips empty directories does this to a packed repository.
    let sandbox = with_library(&format!("{CLONE} --separate-git-dir meta work; git -C work gc -q; rm -r meta/refs"));
    sandbox.capture("t1");
    sandbox.sh("echo '# later' >> meta/packed-refs; echo pack > meta/objects/pack/later.pack");
    let new = sandbox.tree();
    sandbox.restore("t1");
    sandbox.assert_tree(&new);
}

#[test]
fn a_clone_a_work_tree_or_a_submodule_that_was_added_since_stays_whole_and_is_named() {
    let additions = [
        ("true", format!("{CLONE} vendor/lib")),
        ("true", format!("{CLONE} --separate-git-dir ../apart vendor/lib")),
        ("mkdir -p vendor/lib; echo copy > vendor/lib/old.c", format!("rm -r vendor/lib; {CLONE} vendor/lib")),
        ("git init -q; git add code; git commit -qm one", "git worktree add -q vendor/lib".into()),
        ("git init -q", "git submodule -q add \"$PWD/../library\" vendor/lib".into()),
    ];
    for (planner, (before, addition)) in iproduct!(PLANNERS, &additions) {
        let sandbox = with_library(before);
        let (old, mut host) = (sandbox.tree(), sandbox.host());
        host.turn("t1");
        host.command(|| sandbox.sh(&format!("{addition}; echo unsaved | tee code vendor/lib/draft vendor/beside")));
        let new = sandbox.tree();

        let plan = planner(&mut host, "t1");
        assert!(plan.left().contains(&"vendor/lib: blocked repository".into()), "{addition}: {plan:?}");
        host.select(&plan, json!({ "include": Vec::from_iter(0..plan.files().len()) }));
        sandbox.assert_tree(&mixed(&new, &old, &["code", "vendor/beside", ".gitmodules"]));
        host.redo();
        sandbox.assert_tree(&new);
    }
}

#[test]
fn naming_the_folder_of_a_new_clone_does_not_empty_it() {
    let sandbox = with_library("true");
    sandbox.capture("t1");
    sandbox.sh(&format!("{CLONE} vendor/lib"));
    let new = sandbox.tree();
    for path in ["vendor", "vendor/lib", "vendor/lib/src"] {
        let restored = sandbox.ok(&format!("restore --session s --turn t1 --path {path}"));
        assert!(restored.left().contains(&"vendor/lib: blocked repository".into()), "{restored:?}");
        sandbox.assert_tree(&new);
    }
}

#[test]
fn a_repository_that_was_moved_stays_whole_and_leaves_no_husk_at_its_old_place() {
    let moves = [("mv vendor/lib moved", "moved"), ("mv vendor third-party", "third-party/lib")];
    for (planner, (change, place)) in iproduct!(PLANNERS, moves) {
        let sandbox = with_library(&format!("{CLONE} vendor/lib"));
        let (old, mut host) = (sandbox.tree(), sandbox.host());
        host.turn("t1");
        host.command(|| sandbox.sh(&format!("{change}; echo new | tee code {place}/src/l.c")));
        let new = sandbox.tree();

        let plan = planner(&mut host, "t1");
        assert!(plan.left().contains(&format!("{place}: blocked repository")), "{plan:?}");
        let old_place = list(&plan.0["left"]).iter().find(|left| left["path"] == "vendor/lib");
        assert_eq!(old_place.map(|left| &left["by"]), Some(&json!(place)), "{plan:?}");
        host.apply(&plan);
        sandbox.sh("rmdir vendor 2> /dev/null || true");
        let mut expected = mixed(&new, &old, &["code"]);
        expected.remove(std::path::Path::new("vendor"));
        sandbox.assert_tree(&expected);
    }
}

#[test]
fn two_repositories_that_changed_places_keep_their_own_files() {
    let sandbox = with_library(&format!("{CLONE} a; git init -q b; cd b; echo b > b.c; git add .; git commit -qm b"));
    sandbox.capture("t1");
    sandbox.sh("mv a c; mv b a; mv c b");
    let new = sandbox.tree();
    sandbox.restore("t1");
    sandbox.assert_tree(&new);
}

#[test]
fn the_files_of_a_repository_that_is_gone_come_back_and_so_do_those_of_a_workspace_that_became_one() {
    let sandbox = with_library(&format!("{CLONE} lib"));
    let old = sandbox.tree();
    sandbox.capture("t1");
    sandbox.sh("rm -rf lib; echo new | tee code made; git init -q; git add .; git commit -qm one");
    let new = sandbox.tree();
    sandbox.restore("t1");
    sandbox.assert_tree(&mixed(&old, &new, &[".git", "lib/.git"]));
}

#[test]
fn a_repository_that_the_project_tracks_as_a_fixture_is_ordinary_files() {
    let sandbox = with_library(&format!(
        "git init -q; {CLONE} --bare tests/tracked.git; {CLONE} --bare tests/real.git; git add tests/tracked.git"
    ));
    let old = sandbox.tree();
    sandbox.capture("t1");
    sandbox.sh(
        "cd ../library; git commit -q --allow-empty -m two; for r in ../project/tests/*; do git push -q $r main; done",
    );
    let new = sandbox.tree();
    sandbox.restore("t1");
    sandbox.assert_tree(&mixed(&old, &new, &["tests/real.git"]));
}

#[test]
fn a_directory_that_becomes_a_repository_after_the_preview_makes_it_stale() {
    for init in ["git init -q made; cd made; git add .; git commit -qm one", "git init -q --bare made"] {
        let sandbox = Sandbox::with("");
        let mut host = sandbox.host_in_turn("t1");
        sandbox.sh("mkdir made; echo mine > made/description");
        let plan = host.exact("t1");
        sandbox.sh(init);
        let new = sandbox.tree();
        host.try_apply(&plan, json!({})).refuses("plan-stale");
        sandbox.assert_tree(&new);
    }
}

#[test]
fn redo_and_recovery_do_not_write_into_a_clone_that_came_later() {
    let ways = [
        ("", "undo --session s --force"),
        ("restore.record:1:kill", "recover --roll-back"),
        ("write.:1:kill", "recover --finish"),
    ];
    for ((stop, verb), flags) in iproduct!(ways, ["", "--bare"]) {
        let sandbox = with_library("mkdir lib; echo old > lib/notes");
        sandbox.capture("t1");
        sandbox.sh("rm lib/notes; mkdir lib/src; echo l > lib/src/l.c; echo new > lib/draft");
        sandbox.run_with_fault("restore --session s --turn t1", stop);
        sandbox.sh(&format!("rm -r lib; {CLONE} {flags} lib"));
        let cloned = sandbox.tree();
        println!("{verb} {flags}");
        sandbox.run(verb);
        sandbox.assert_tree(&cloned);
    }
}
