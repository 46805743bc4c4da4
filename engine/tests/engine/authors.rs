//! Who made each change, and the plans that depend on it.

use filesnap::{Apply, Author, Conflict, Doubt, Error, Hunk, Hunks, Plan, PlanKind, PlanRequest, Selection};

use crate::support::{Agent, Sandbox, numbered, timeline_of};

fn setup() -> (Sandbox, Agent) {
    let sandbox = Sandbox::with("");
    sandbox.write("a", numbered(100));
    sandbox.write("b", "b\n");
    let mut agent = Agent::new(&sandbox.workspace(true), "s");
    agent.turn("t1");
    (sandbox, agent)
}

fn change_line(sandbox: &Sandbox, line: usize, to: &str) {
    let mut lines: Vec<_> = sandbox.read("a").lines().map(String::from).collect();
    lines[line - 1] = to.into();
    sandbox.write("a", lines.join("\n") + "\n");
}

fn changed_lines(sandbox: &Sandbox) -> Vec<String> {
    sandbox.read("a").lines().filter(|line| !line.starts_with("line ")).map(String::from).collect()
}

/// One line for each file: its path, its authors and what happens to it.
fn summary(plan: &Plan) -> Vec<String> {
    let describe = |planned: &filesnap::PlannedFile| {
        let author = |author: &Author| match author {
            Author::Unknown { doubt } => format!("{doubt:?}"),
            Author::Outside { session: Some(session) } => session.clone(),
            other => serde_json::json!(other)["kind"].as_str().unwrap().into(),
        };
        let fate = match planned {
            _ if planned.conflict.is_some() => "conflict",
            _ if planned.exact.is_some() => "merged",
            _ if planned.selected => "goes",
            _ => "stays",
        };
        format!(
            "{} {} {fate}",
            planned.file.path,
            planned.file.authors.iter().map(author).collect::<Vec<_>>().join("+")
        )
    };
    plan.files.iter().map(describe).collect()
}

#[test]
fn outside_changes_stay_and_are_merged_and_redo_gives_the_exact_bytes() {
    let (sandbox, mut agent) = setup();
    agent.tool("a", || change_line(&sandbox, 5, "agent"));
    change_line(&sandbox, 80, "mine");
    sandbox.sh("echo mine > b; mkdir project; echo p > project/p");
    agent.turn("t2");
    agent.tool("made/deep/c", || sandbox.write("made/deep/c", "c"));
    let before = sandbox.tree();

    let plan = agent.keep_mine("t1");
    assert_eq!(
        summary(&plan),
        ["a tool+outside merged", "b outside stays", "made/deep/c tool goes", "project/p outside stays"]
    );
    let fork = agent.rewind(&plan, "fork");
    let told = filesnap::read_drift(&agent.workspace, "fork", None, Some("t1")).unwrap().paths;
    assert_eq!(told.iter().map(|drifted| drifted.path.to_string()).collect::<Vec<_>>(), ["a"]);
    assert_eq!(
        (changed_lines(&sandbox), sandbox.sh("ls; cat b")),
        (vec!["mine".into()], "a\nb\nproject\nmine\n".into())
    );
    fork.redo();
    assert_eq!(sandbox.tree(), before);

    let replaced = agent.apply(&agent.exact("t1")).replaced;
    assert_eq!(replaced, ["a".into(), "b".into(), "project/p".into()]);
}

#[test]
fn a_conflict_leaves_the_file_until_a_side_is_picked() {
    let (sandbox, agent) = setup();
    sandbox.write("image", b"\0one");
    let target = agent.step(&[]);
    agent.command(|| {
        (change_line(&sandbox, 5, "agent"), sandbox.sh("printf '\\0two' > image; echo agent > b; echo agent > new"))
    });
    change_line(&sandbox, 5, "mine");
    sandbox.sh("printf '\\0three' > image; rm b; echo mine >> new");
    let before = sandbox.tree();

    let plan = agent.keep_mine(&target);
    let conflicts: Vec<_> = plan.files.iter().map(|planned| planned.conflict.unwrap()).collect();
    assert_eq!(
        conflicts,
        [Conflict::Overlap, Conflict::EditedAndDeleted, Conflict::Binary, Conflict::EditedAndDeleted]
    );
    assert_eq!(agent.apply(&plan).kept.len(), 4);
    assert_eq!(sandbox.tree(), before);

    let selection = Selection { include: vec![0], ..Selection::default() };
    agent.try_apply(&plan, Apply { selection, ..Apply::default() }).unwrap();
    assert_eq!(sandbox.read("a"), numbered(100));
}

#[test]
fn a_merge_keeps_line_endings_encodings_and_a_missing_last_newline() {
    let (sandbox, agent) = setup();
    let text = |first: &[u8], last: &[u8]| [b"\xef\xbb\xbf", first, b"\r\n2\r\n\xc4\xe3\n4\r\n", last].concat();
    sandbox.write("c", text(b"1", b"5"));
    let target = agent.tool("b", || ());
    agent.tool("c", || sandbox.write("c", text(b"agent", b"5")));
    sandbox.write("c", text(b"agent", b"\xba\xc3"));
    agent.apply(&agent.keep_mine(&target));
    assert_eq!(std::fs::read(sandbox.root.join("c")).unwrap(), text(b"1", b"\xba\xc3"));
}

#[test]
fn changes_during_a_command_go_back_unless_they_are_claimed() {
    let (sandbox, agent) = setup();
    sandbox.write("during-read", "mine");
    agent.command(|| sandbox.sh("echo mine > during-command; echo x > b"));
    assert_eq!(
        summary(&agent.keep_mine("t1")),
        ["b command goes", "during-command command goes", "during-read outside stays"]
    );

    let request = PlanRequest::new("s", PlanKind::Rewind, Some("t1"));
    let claimed = agent
        .workspace
        .plan(&PlanRequest { keep_mine: true, claim: vec!["during-command".into()], ..request }, &agent.control)
        .unwrap();
    assert_eq!(summary(&claimed), ["b command goes", "during-command command stays", "during-read outside stays"]);
}

#[test]
fn changes_that_nobody_can_be_named_for_stay() {
    let (sandbox, mut agent) = setup();
    let job = agent.begin(Some(Doubt::Background));
    sandbox.write("1", "");
    agent.step(&[job]);
    let mut other = Agent::new(&agent.workspace, "other");
    other.turn("o1");
    agent.command(|| other.command(|| sandbox.write("2", "")));
    agent.begin(None);
    sandbox.write("3", "");
    agent.turn("t2");
    agent.command(|| sandbox.write("4", ""));
    assert_eq!(
        summary(&agent.keep_mine("t1")),
        ["1 Background stays", "2 Overlap stays", "3 NoCapture stays", "4 command goes"]
    );
}

#[test]
fn another_sessions_changes_are_outside_even_while_ours_runs_a_command() {
    let (sandbox, agent) = setup();
    let mut other = Agent::new(&agent.workspace, "other");
    other.turn("o1");
    agent.command(|| (other.tool("b", || sandbox.write("b", "theirs")), sandbox.write("ours", "")));
    other.command(|| sandbox.write("theirs", ""));
    // The other session captures on both sides of a write of ours.
    agent.tool("a", || (other.step(&[]), change_line(&sandbox, 1, "agent"), other.step(&[])).1);
    assert_eq!(
        summary(&agent.keep_mine("t1")),
        ["a tool goes", "b other stays", "ours command goes", "theirs other stays"]
    );
}

#[test]
fn a_refused_write_is_withdrawn_and_a_later_one_is_as_of_its_turn() {
    let (sandbox, mut agent) = setup();
    sandbox.sh("echo 1 > ../refused; echo 1 > ../written");
    agent.tool("../refused", || ());
    sandbox.sh("echo mine > ../refused; echo 2 > ../written");
    agent.turn("t2");
    agent.tool("../written", || sandbox.write("../written", "3"));

    let plan = agent.exact("t1");
    assert_eq!((plan.files.len(), plan.files[0].file.as_of.as_deref()), (1, Some("t2")));
    agent.apply(&plan);
    assert_eq!(sandbox.sh("cat ../refused ../written"), "mine\n2\n");
}

#[test]
fn one_turn_is_reverted_and_a_rewind_past_the_revert_is_exact() {
    let (sandbox, mut agent) = setup();
    let mut before_second = sandbox.tree();
    for turn in 2..=5 {
        agent.turn(&format!("t{turn}"));
        before_second = if turn == 2 { sandbox.tree() } else { before_second };
        agent.tool("a", || change_line(&sandbox, turn * 10, &format!("turn {turn}")));
        agent.command(|| sandbox.write(format!("made{turn}"), ""));
    }
    let plan = agent.revert("t3");
    assert_eq!(summary(&plan), ["a tool merged", "made3 command goes"]);
    agent
        .try_apply(
            &plan,
            Apply { selection: Selection { exclude: vec![1], ..Selection::default() }, ..Apply::default() },
        )
        .unwrap();
    assert_eq!(
        (changed_lines(&sandbox), sandbox.has("made3")),
        (vec!["turn 2".into(), "turn 4".into(), "turn 5".into()], true)
    );
    let told = filesnap::read_drift(&agent.workspace, "s", None, Some("t5")).unwrap();
    assert_eq!(told.paths.iter().map(|drifted| drifted.path.to_string()).collect::<Vec<_>>(), ["a"]);

    agent.tool("a", || change_line(&sandbox, 40, "overlap"));
    assert_eq!(agent.revert("t4").files[0].conflict, Some(Conflict::Overlap));
    agent.apply(&agent.keep_mine("t2"));
    assert_eq!(sandbox.tree(), before_second);
}

#[test]
fn chosen_hunks_are_written_byte_for_byte_and_bad_ones_are_refused() {
    let (sandbox, agent) = setup();
    sandbox.write("b", "1\r\n2\n3\r\n4");
    let target = agent.step(&[]);
    sandbox.write("b", "one\n2\n3\r\nfour\r\nfive\n");
    let plan = agent.exact(&target);
    let apply = |before, after| {
        let hunks = vec![Hunks { file: 0, hunks: vec![Hunk { before, after }] }];
        agent.try_apply(&plan, Apply { selection: Selection { hunks, ..Selection::default() }, ..Apply::default() })
    };
    for (before, after) in [((3, 9), (3, 4)), ((4, 3), (3, 4)), ((3, 5), (3, 9))] {
        assert!(matches!(apply(before, after), Err(error) if error.code() == "bad-request"));
    }
    apply((3, 5), (3, 4)).unwrap();
    assert_eq!(sandbox.read("b"), "one\n2\n3\r\n4");
}

#[test]
fn a_repeated_request_gets_the_first_result() {
    let (sandbox, agent) = setup();
    agent.tool("b", || sandbox.write("b", "agent"));
    let plan = agent.exact("t1");
    let request = |fork: &str| {
        agent.try_apply(&plan, Apply { landing: Some(fork.into()), fresh: true, ..Apply::default() }).unwrap()
    };
    let reports = std::thread::scope(|scope| {
        ["one", "two"].map(|fork| scope.spawn(move || request(fork))).map(|thread| thread.join().unwrap())
    });
    assert_eq!(reports[0].restore.session, reports[1].restore.session);
    assert_ne!(reports[0].repeated, reports[1].repeated);
    assert_eq!(agent.workspace.log("s").unwrap().len(), 3);
}

#[test]
fn redo_takes_back_the_forks_turns_and_keeps_the_sources_later_work() {
    let (sandbox, mut source) = setup();
    source.tool("b", || sandbox.write("b", "first try"));
    let mut fork = source.rewind(&source.exact("t1"), "fork");
    assert_eq!(filesnap::read_drift(&source.workspace, "s", None, Some("t1")).unwrap().paths.len(), 1);
    assert!(filesnap::read_drift(&source.workspace, "fork", None, None).unwrap().paths.is_empty());
    source.turn("t2");
    source.tool("later", || sandbox.write("later", "second try"));
    fork.turn("f1");
    fork.command(|| sandbox.sh("mkdir forks; echo f > forks/f; echo fork > b"));
    sandbox.sh("echo mine > unrelated; echo mine >> forks/f");

    let plan = fork.plan(PlanKind::Redo, None);
    let undone = fork.workspace.undo("fork", Apply::default(), &fork.control);
    assert!(matches!(undone, Err(Error::ChangedSinceRestore { paths }) if paths == ["forks/f".into()]));
    fork.try_apply(&plan, Apply { force: true, ..Apply::default() }).unwrap();
    assert_eq!(sandbox.sh("ls; cat b"), "a\nb\nlater\nunrelated\nfirst try");
}

#[test]
fn renames_are_paired_also_with_an_edit_and_count_no_lines_on_the_timeline() {
    let (sandbox, mut agent) = setup();
    agent.command(|| sandbox.sh("mv b moved"));
    agent.turn("t2");
    agent.command(|| sandbox.sh("sed 1d a > renamed; rm a; echo unrelated > new"));
    let files = filesnap::compare_sides(
        &agent.workspace,
        "s",
        (Some("t1"), None),
        &[],
        filesnap::Detail::LinesAndAuthors,
        &agent.control,
    )
    .unwrap()
    .files;
    let pairs: Vec<_> = files
        .iter()
        .map(|file| file.rename_pair.map(|index| files[index].path.to_string()).unwrap_or_default())
        .collect();
    assert_eq!(pairs, ["renamed", "moved", "b", "", "a"]);
    assert_eq!((files[2].rename_lines, files[4].rename_lines), (None, Some((0, 1))));
    let counts = timeline_of(&agent.workspace, "s").turns[0].counts;
    assert_eq!((counts.files, counts.added, counts.removed), (1, 0, 0));
}

#[test]
fn a_line_of_the_users_that_was_replaced_and_then_restored_by_hunk_is_not_lost() {
    let (sandbox, agent) = setup();
    agent.tool("a", || change_line(&sandbox, 90, "agent"));
    change_line(&sandbox, 10, "mine");
    let rescue = agent.apply(&agent.exact("t1")).restore.rescue.unwrap();
    let hunks = vec![Hunks { file: 0, hunks: vec![Hunk { before: (9, 10), after: (9, 10) }] }];
    let only_mine = Apply { selection: Selection { hunks, ..Selection::default() }, ..Apply::default() };
    agent.try_apply(&agent.exact(&rescue), only_mine).unwrap();
    agent.tool("a", || change_line(&sandbox, 50, "later"));

    let plan = agent.keep_mine("t1");
    agent.apply(&plan);

    assert_eq!(summary(&plan), ["a tool+outside+restore conflict"]);
    assert_eq!(changed_lines(&sandbox), ["mine", "later"]);
}

#[test]
fn what_another_sessions_restore_or_job_wrote_stays() {
    let (sandbox, mut agent) = setup();
    let mut other = Agent::new(&agent.workspace, "other");
    other.turn("o1");
    other.tool("theirs", || sandbox.write("theirs", "theirs"));
    other.apply(&other.revert("o1"));
    agent.turn("t2");
    other.redo();
    let job = other.begin(Some(Doubt::Background));
    sandbox.write("output", "of the job");
    other.step(&[job]);

    assert_eq!(summary(&agent.keep_mine("t2")), ["output Background stays", "theirs other stays"]);
    assert_eq!(filesnap::read_drift(&agent.workspace, "s", None, Some("t1")).unwrap().restores.len(), 2);
}

#[test]
fn a_revert_names_what_it_cannot_take_back_and_what_a_killed_turn_may_have_changed() {
    let (sandbox, agent) = setup();
    agent.command(|| sandbox.sh("truncate -s 1G b"));
    agent.begin(None);
    sandbox.sh("rm a");

    let plan = agent.revert("t1");
    assert_eq!(summary(&plan), ["a NoCapture stays"]);
    assert_eq!(serde_json::json!(plan.left), serde_json::json!([{ "path": "b", "reason": "too-large" }]));
}

#[test]
fn redo_offers_what_the_fork_may_have_changed_while_a_job_ran() {
    let (sandbox, source) = setup();
    let mut fork = source.rewind(&source.exact("t1"), "fork");
    fork.turn("f1");
    let job = fork.begin(Some(Doubt::Background));
    sandbox.write("new", "new");
    fork.step(&[job]);

    assert_eq!(summary(&fork.plan(PlanKind::Redo, None)), ["new Background stays"]);
    assert_eq!(fork.redo().kept.len(), 1);
}
