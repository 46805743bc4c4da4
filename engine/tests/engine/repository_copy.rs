//! What the copy of the repository keeps out, and that what comes back works.

use serde_json::Value;

use crate::support::{Sandbox, read_tree};

const COMMITTED: &str = "git init -q -b main; echo one > f; git add .; git commit -qm one";
const BRING_BACK: &str = "restore --session s --turn t1 --with-repository";
const FSCK: &str = "git fsck --full --strict --no-progress --no-dangling";

/// All that the point's copy holds, with its objects unpacked. The copy must be sound.
fn held_at(sandbox: &Sandbox, point: &str) -> String {
    sandbox.sh("rm -rf ../held");
    sandbox.ok(&format!("repository --turn {point} --to ../held"));
    let each =
        "for objects in $(find . -name objects ! -path '*/lfs/*'); do export GIT_DIR=$objects/.. GIT_WORK_TREE=.";
    sandbox.sh(&format!(
        "cd ../held; {each}; {FSCK}; git cat-file --batch-all-objects --batch; done; find . -type f -exec cat {{}} +"
    ))
}

fn why_not_held(sandbox: &Sandbox) -> Value {
    sandbox.ok("status").events("repository").next().unwrap()["reason"].clone()
}

const CREDENTIALS: &str = r#"
    git init -q ../lib; git -C ../lib commit -qm lib --allow-empty; git submodule -q add ../lib sub
    git remote add origin https://me:MARKER@example.invalid/auth-service.git
    git config remote.origin.pushurl https://MARKER@example.invalid/r.git
    git remote add shell ssh://git:MARKER@example.invalid/r.git
    git remote add query 'https://example.invalid/r.git?private_token=MARKER'
    git config url.https://MARKER@example.invalid/.insteadOf https://x:MARKER@other.invalid/
    git config http.proxy me:p@MARKER@proxy.invalid:80
    git config http.https://example.invalid/.extraHeader 'X-Private: MARKER'
    git config credential.helper '!f() { echo MARKER; }; f'
    git config --add credential.helper 'store --file=.git/mine'; echo MARKER > .git/mine
    git config http.cookieFile .git/jar; echo MARKER > .git/jar
    git config sendemail.smtpPass MARKER; git config github.token MARKER; git config openai.key MARKER
    git config core.sshCommand 'sshpass -p MARKER ssh'; git config alias.up '!TOKEN=MARKER deploy'
    git config alias.st 'status # "short"'; git config branch.fix-token.merge refs/heads/fix-token
    printf '# extraheader = MARKER\r\n[a] password = "x\\\nMARKER"\r\n' >> .git/config
    git config include.path more; git config -f .git/more http.extraHeader MARKER
    echo https://me:MARKER@example.invalid > .git/info/list; echo MARKER > .git/.git-credentials
    git worktree add -q ../tree; git config -f .git/worktrees/tree/config.worktree a.secret MARKER
    git -C sub config remote.origin.url https://MARKER@example.invalid/lib
    echo "$(git rev-parse HEAD)		branch 'main' of https://MARKER@example.invalid/r" > .git/FETCH_HEAD
    GIT_REFLOG_ACTION='clone: from https://me:MARKER@example.invalid/r' git commit -qm two"#;

#[test]
fn no_credential_is_stored_and_the_repository_comes_back_private_with_its_other_settings() {
    let sandbox = Sandbox::with(&format!("{COMMITTED}; chmod 700 .git; {CREDENTIALS}"));
    sandbox.capture("t1");
    assert!(!sandbox.stores("MARKER"), "{}", sandbox.sh("grep -r MARKER .git"));
    sandbox.sh("rm -rf .git");
    sandbox.ok(BRING_BACK);
    let settings = "for key in remote.origin.url remote.shell.url http.proxy alias.st branch.fix-token.merge; do git config $key; done";
    assert_eq!(
        sandbox.sh(&format!("{FSCK}; {settings}; git -C sub log --format=%s; ls -ld .git | cut -c1-10")),
        "https://example.invalid/auth-service.git\nssh://git@example.invalid/r.git\nproxy.invalid:80\n\
         status # \"short\"\nrefs/heads/fix-token\nlib\ndrwx------\n"
    );
}

#[test]
fn the_copies_that_format_2_made_lose_their_credentials() {
    let url = "https://me:MARKER@example.invalid/r.git";
    // A copy of format 2 is `.git` as a plain tree, so a point's own tree can stand for one.
    let sandbox = Sandbox::with(&format!("mkdir refs; printf '[remote \"origin\"]\\n\\turl = {url}\\n' > config"));
    sandbox.capture("old");
    sandbox.sh("rm -r config refs");
    sandbox.capture("t1");
    let as_format_2 = "UPDATE points SET repository = tree, tree = (SELECT tree FROM points WHERE id = 't1'), project = json_set(
        project, '$.copy', json_object('Ok', json_object('tree', lower(hex(tree)), 'bytes', 1, 'began', 0))) WHERE id = 'old'";
    sandbox.database().execute(as_format_2, []).unwrap();
    assert!(sandbox.stores("MARKER"));
    sandbox.capture("t2");
    assert!(!sandbox.stores("MARKER"));
    sandbox.ok("repository --turn old --to ../held");
    assert_eq!(sandbox.sh("git config -f ../held/config remote.origin.url"), "https://example.invalid/r.git\n");

    sandbox.sh("echo .env > .filesnapignore");
    assert_eq!(sandbox.ok("purge --path .env").last()["repositoryCopies"], 1);
}

fn excluded_files_stay_out(init: &str) {
    let ways_in = [
        "git add -A",
        "git add -A; git reset -q",
        "git add -A; git write-tree",
        "git stash -qu",
        "git add -A; git stash -q; echo again > f; git stash -q",
        "git add -A; git commit -qm oops; git reset -q HEAD~",
    ];
    for (way, repack) in ways_in.iter().flat_map(|way| [(way, "true"), (way, "git gc -q")]) {
        let sandbox = Sandbox::with(&format!(
            "{init}; printf '.env\\nkeys/\\n*.pem\\n' > .filesnapignore; seq 500 > f; seq 400 > old.pem; git add .; git commit -qm one
            mkdir keys d; echo MARKER > .env; echo MARKER2 > keys/k; echo MARKER >> old.pem; (seq 900; echo MARKER) > d/a.pem
            seq 800 > d/mine; {way}; {repack}"
        ));
        let stashes = sandbox.sh("git stash list");
        sandbox.capture("t1");
        let held = held_at(&sandbox, "t1");
        assert!(!held.contains("MARKER") && (held.contains("\n800\n") || way.ends_with("reset -q")), "{way}; {repack}");

        sandbox.sh("rm -rf .git");
        sandbox.ok(BRING_BACK);
        assert_eq!(sandbox.sh(&format!("{FSCK}; git stash list")), stashes);
        let after = sandbox
            .sh("while git stash pop -q; do :; done; git diff --cached --name-only; git gc -q; ls d/mine old.pem");
        assert!(after.ends_with("d/mine\nold.pem\n") && after.matches("pem").count() == 1, "{way}: {after}");
    }
}

#[test]
fn an_excluded_file_that_was_staged_or_stashed_is_not_stored_and_the_rest_of_that_work_is() {
    excluded_files_stay_out("git init -q");
}

#[test]
fn a_rule_reaches_into_the_repository_but_takes_none_of_gits_own_files_by_chance() {
    let sandbox = Sandbox::with(&format!(
        "{COMMITTED}; git branch build; echo MARKER | tee .git/notes.txt .git/hooks/mine > .git/a.pem
        printf '.git/notes.txt\\n/.git/hooks/\\n*.pem\\nbuild\\nlogs/\\nconfig\\n' > .filesnapignore"
    ));
    sandbox.capture("t1");
    assert!(!held_at(&sandbox, "t1").contains("MARKER"));
    sandbox.sh("cd ../held; ls refs/heads/build logs/HEAD config");
    for rule in [".git", "/.git/", ".git/objects", ".git/**"] {
        let sandbox = Sandbox::with(&format!("{COMMITTED}; echo '{rule}' > .filesnapignore"));
        sandbox.capture("t1");
        assert_eq!((why_not_held(&sandbox), sandbox.stores("repositoryformat")), ("excluded".into(), false), "{rule}");
    }
}

#[test]
fn a_purge_drops_the_copies_that_hold_the_path_and_no_later_one_has_it() {
    for (way, later) in [("git stash -q", Value::Null), ("git commit -qm oops; git rm -q .env", "purged".into())] {
        let sandbox = Sandbox::with(&format!("{COMMITTED}; echo other > other"));
        sandbox.capture("t1");
        sandbox.sh(&format!("echo MARKER > .env; git add .env; {way}"));
        sandbox.capture("t2");
        assert!(held_at(&sandbox, "t2").contains("MARKER"));
        assert!(sandbox.ok("purge --path other").last()["repositoryCopies"].is_null());
        for flags in ["--dry-run", ""] {
            assert_eq!(sandbox.ok(&format!("purge --path .env {flags}")).last()["repositoryCopies"], 1);
        }
        sandbox.run("repository --turn t2 --to ../gone").refuses("bad-request");
        assert!(!held_at(&sandbox, "t1").contains("MARKER"));
        sandbox.capture("t3");
        assert_eq!(why_not_held(&sandbox), later);
        assert!(!later.is_null() || !held_at(&sandbox, "t3").contains("MARKER"));

        sandbox.ok("purge --path .git");
        sandbox.capture("t4");
        assert!(!sandbox.stores("repositoryformat"));
    }
}

#[test]
fn what_comes_back_after_damage_is_the_latest_that_is_whole() {
    let big = "head -c 2000000 /dev/urandom >";
    for (meanwhile, latest, reason) in [
        ("true", "big", Value::Null),
        ("git commit -qm later --allow-empty", "later", Value::Null),
        (&format!("{big} bigger; git add .; git commit -qm lost"), "big", "damaged".into()),
        ("rm .git/packed-refs", "big", "damaged".into()),
    ] {
        let sandbox = Sandbox::with(&format!("{COMMITTED}; {big} big; git add .; git commit -qm big; git gc -q"));
        sandbox.capture("t1");
        sandbox.sh(&format!("{meanwhile}; find . -size +1024k -exec rm -f {{}} +"));
        sandbox.capture("t2");
        assert_eq!(why_not_held(&sandbox), reason, "{meanwhile}");
        sandbox.sh("rm -rf .git");
        sandbox.ok(BRING_BACK);
        assert_eq!(sandbox.sh(&format!("{FSCK}; git log -1 --format=%s")), format!("{latest}\n"));
    }
}

#[test]
fn a_repack_adds_only_the_new_objects_and_every_kind_of_clone_comes_back() {
    let origin = "git init -q -b main ../origin; cd ../origin; git config uploadpack.allowFilter true
        for n in 1 2 3; do head -c 300000 /dev/urandom > f; git add .; git commit -qm $n; done; git tag -am v v; cd ../project";
    for clone in ["--no-local", "--depth 1", "--filter=blob:none", "--reference ../origin"] {
        let sandbox = Sandbox::with(&format!("{origin}; git clone -q {clone} \"file://$PWD/../origin\" ."));
        sandbox.capture("t1");
        let size =
            || sandbox.database().query_row("SELECT sum(length(data)) FROM objects", [], |row| row.get::<_, u32>(0));
        let before = size().unwrap();
        let log = sandbox.sh("echo new > g; git add .; git commit -qm new; git gc -q; git log --format=%s");
        sandbox.capture("t2");
        assert!(size().unwrap() - before < 20_000, "{clone}");
        assert_eq!(why_not_held(&sandbox), Value::Null, "{clone}");
        sandbox.sh("rm -rf .git");
        sandbox.ok(BRING_BACK);
        assert_eq!(sandbox.sh(&format!("{FSCK}; git status -s --untracked-files=no -- f; git log --format=%s")), log);
    }
}

#[test]
fn the_commits_come_back_over_a_new_repository_which_is_kept_whole() {
    for wipe in ["rm -rf .git", "find .git -type f -exec rm -f {} +"] {
        let sandbox = Sandbox::with(COMMITTED);
        sandbox.capture("t1");
        sandbox.sh(&format!("{wipe}; git init -q; git add .; git commit -qm new"));
        sandbox.capture("t2");
        let new = read_tree(&sandbox.root.join(".git"));
        assert_eq!(sandbox.ok(BRING_BACK).paths("written"), [".git"]);
        assert_eq!(sandbox.sh(&format!("{FSCK}; git log --format=%s; ls -A")), "one\n.git\nf\n");
        assert_eq!(read_tree(&sandbox.root.join(".git/replaced/1")), new);
        sandbox.capture("t3");
        assert!(held_at(&sandbox, "t3").contains("\nnew\n"));
        assert_eq!(sandbox.ok(BRING_BACK).paths("left"), [".git: version-control"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs mounts"]
fn with_mounts_a_disk_that_is_too_full_for_the_copy_is_named_as_the_reason() {
    crate::support::mounts::in_own_mounts(|| {
        let sandbox =
            Sandbox::with("git init -q; head -c 20M /dev/urandom > big; git add .; git commit -qm big; rm big");
        let data = sandbox.data.display();
        sandbox.sh(&format!("mkdir -p '{data}'; mount -t tmpfs -o size=40m none '{data}'"));
        sandbox.sh(&format!("$FILESNAP --data-dir '{data}' --min-free-bytes 35000000 capture --session s --turn t1"));
        assert_eq!(why_not_held(&sandbox), "low-disk");
        sandbox.sh(&format!("umount '{data}'"));
    });
}

#[test]
#[ignore = "needs Git 2.45"]
fn with_reftable_head_is_read_and_a_copy_beside_commits_is_sound() {
    for format in ["sha1", "sha256"] {
        let sandbox = Sandbox::with(&format!(
            "git init -q -b main --ref-format=reftable --object-format={format}
            GIT_REFLOG_ACTION='pull https://MARKER@example.invalid' git commit -qm one --allow-empty
            seq 900 | sed 's|.*|create refs/heads/branch-& HEAD|' | git update-ref --stdin; git tag -am v v; git branch -qD branch-7"
        ));
        let state = "git for-each-ref; git symbolic-ref HEAD; git log -g --all --format='%gD %H %gn'; git rev-parse --show-ref-format";
        let expected = sandbox.sh(state);
        sandbox.capture("t1");
        let head: String =
            sandbox.database().query_row("SELECT head ->> 'commit' FROM points", [], |row| row.get(0)).unwrap();
        assert_eq!(head, sandbox.sh("git rev-parse HEAD").trim());
        sandbox.sh("rm -rf .git");
        sandbox.ok(BRING_BACK);
        assert_eq!(sandbox.sh(&format!("{FSCK}; {state}")), expected);
        assert!(!sandbox.sh("git reflog --all").contains("MARKER"));

        let busy = "(while [ ! -e ../stop ]; do git commit -qm busy --allow-empty; done) &
            for n in $(seq 12); do $FILESNAP --data-dir DATA capture --session s --turn busy-$n || break; done; touch ../stop; wait";
        sandbox.sh(&busy.replace("DATA", &format!("'{}'", sandbox.data.display())));
        (1..=12).for_each(|n| assert!(held_at(&sandbox, &format!("busy-{n}")).contains("\none\n")));
    }
    excluded_files_stay_out("git init -q --ref-format=reftable");
}

#[test]
fn status_and_a_deletion_tell_of_the_last_copy_of_a_repository_that_is_gone() {
    let sandbox = Sandbox::with(COMMITTED);
    let takes_last_copy =
        |sessions: &str| sandbox.ok(&format!("delete --dry-run --session {sessions}")).last()["lastRepository"] == true;
    sandbox.ok("capture --session old --turn t1");
    sandbox.sh("git commit -qm unpushed --allow-empty");
    sandbox.ok("capture --session new --turn t2");
    assert!(!takes_last_copy("old --session new"));

    sandbox.sh("rm -rf .git");
    assert_eq!(sandbox.ok("status").events("repository").next().unwrap()["gone"], true);
    assert_eq!([takes_last_copy("old"), takes_last_copy("new")], [false, true]);
    sandbox.sh("git init -q; git commit -qm another --allow-empty");
    assert_eq!([takes_last_copy("old"), takes_last_copy("new")], [false, true]);
}
