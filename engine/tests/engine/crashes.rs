//! A kill or a full disk at each durable step, and kills at random moments.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::{Ran, Sandbox, Tree, noise, rounds, seed};

const OLD: &str = "mkdir -m 750 gone to-file; echo 1 > gone/a; echo 1 > to-file/a; echo 1 > to-directory; echo 1 > edited; ln -s edited link";
const NEW: &str = "rm -r gone to-file to-directory link; echo 2 > to-file; mkdir to-directory made; echo 2 > to-directory/a; echo 2 > made/a; echo SECRET-MARKER > edited";

/// A sandbox with the point `old` and, on disk, the newer tree.
fn changed() -> (Sandbox, Tree, Tree) {
    let sandbox = Sandbox::with(OLD);
    let old = sandbox.tree();
    sandbox.capture("old");
    sandbox.sh(NEW);
    let new = sandbox.tree();
    (sandbox, old, new)
}

/// Tries `attempt` with each fault at each step in turn, until one finishes before its fault.
fn at_every_step(at_least: usize, attempt: impl Fn(&str) -> Ran) {
    for action in ["kill", "full"] {
        let steps = (1..).take_while(|nth| attempt(&format!(":{nth}:{action}")).was_faulted()).count();
        assert!(steps >= at_least, "only {steps} steps");
    }
}

/// Either way of recovering must end in one of the two exact trees, and the asked-for one if there was anything to do.
#[track_caller]
fn recover(sandbox: &Sandbox, ran: &Ran, finish: bool, (from, to): (&Tree, &Tree)) {
    if ran.code == Some(2) {
        assert_eq!(&sandbox.tree(), from, "a refusal changed files: {ran:?}");
    }
    let recovered = sandbox.ok(if finish { "recover --finish" } else { "recover --roll-back" });
    let tree = sandbox.tree();
    match (recovered.last()["recovered"] == true, ran.code) {
        (true, _) => assert_eq!(&tree, if finish { to } else { from }, "{ran:?}"),
        (false, Some(0)) => assert_eq!(&tree, to, "{ran:?}"),
        (false, _) => assert!(tree == *from || tree == *to, "{ran:?}"),
    }
}

#[test]
fn a_failed_capture_leaves_no_point_and_nothing_to_clean_by_hand() {
    at_every_step(8, |fault| {
        let sandbox = Sandbox::with(OLD);
        sandbox.write("large", noise(1, 9 << 20));
        let tree = sandbox.tree();
        let ran = sandbox.run_with_fault("capture --session s --turn t1", fault);
        assert_eq!(sandbox.ok("log --session s").events("entry").count(), usize::from(!ran.was_faulted()), "{ran:?}");
        sandbox.capture("t2");
        sandbox.sh("rm -r *");
        sandbox.restore("t2");
        assert_eq!(sandbox.tree(), tree);
        ran
    });
}

#[test]
fn an_interrupted_restore_finishes_or_rolls_back_to_an_exact_tree() {
    for finish in [true, false] {
        at_every_step(20, |fault| {
            let (sandbox, old, new) = changed();
            let ran = sandbox.run_with_fault("restore --session s --turn old", fault);
            recover(&sandbox, &ran, finish, (&new, &old));
            if sandbox.tree() == old {
                sandbox.ok("undo --session s");
            }
            assert_eq!(sandbox.tree(), new, "{ran:?}");
            sandbox.run("undo --session s").refuses("nothing-to-redo");
            ran
        });
    }
}

#[test]
fn an_interrupted_undo_finishes_or_rolls_back_to_an_exact_tree() {
    for finish in [true, false] {
        at_every_step(20, |fault| {
            let (sandbox, old, new) = changed();
            sandbox.restore("old");
            let ran = sandbox.run_with_fault("undo --session s", fault);
            recover(&sandbox, &ran, finish, (&old, &new));
            if sandbox.tree() == old {
                sandbox.ok("undo --session s");
            }
            assert_eq!(sandbox.tree(), new, "{ran:?}");
            sandbox.run("undo --session s").refuses("nothing-to-redo");
            ran
        });
    }
}

#[test]
fn an_interrupted_recovery_can_be_recovered_either_way() {
    for (first, then_finish) in [("--finish", false), ("--roll-back", true)] {
        at_every_step(8, |fault| {
            let (sandbox, old, new) = changed();
            sandbox.run_with_fault("restore --session s --turn old", "write.rename:2:kill");
            let ran = sandbox.run_with_fault(&format!("recover {first}"), fault);
            if ran.was_faulted() {
                sandbox.ok(if then_finish { "recover --finish" } else { "recover --roll-back" });
            }
            assert_eq!(sandbox.tree(), if then_finish == ran.was_faulted() { old } else { new }, "{ran:?}");
            ran
        });
    }
}

#[test]
fn recovery_spares_edits_made_since_and_nothing_else_restores_until_then() {
    for way in ["--finish", "--roll-back"] {
        let sandbox = Sandbox::with("for n in 1 2 3 4; do echo old > $n; done");
        sandbox.capture("old");
        sandbox.sh("for n in 1 2 3 4; do echo new > $n; done");
        sandbox.run_with_fault("restore --session s --turn old", "write.rename:3:kill");
        sandbox.run("restore --session s --turn old").refuses("unfinished-restore");
        assert!(sandbox.ok("doctor").events("finding").any(|finding| finding["code"] == "unfinished-restore"));
        sandbox.sh("echo mine > 1; echo mine > 4");

        assert_eq!(sandbox.ok(&format!("recover {way}")).paths("kept"), ["1", "4"]);
        let side = if way == "--finish" { "old" } else { "new" };
        assert_eq!(sandbox.sh("ls -A | xargs cat"), format!("mine\n{side}\n{side}\nmine\n"));
    }
}

#[test]
fn one_failing_write_among_many_is_reported_as_the_disk_has_it() {
    for finish in [true, false] {
        let sandbox = Sandbox::with("mkdir folder; for n in $(seq 49) folder/a; do echo old > $n; done");
        let old = sandbox.tree();
        sandbox.capture("old");
        sandbox.sh("for n in $(seq 54) folder/a; do echo new > $n; done");
        let new = sandbox.tree();

        let ran = sandbox.run_with_fault("restore --session s --turn old", "restore.rescue:1:mv folder away").exits(1);
        sandbox.sh("mkdir -p folder; mv away/a folder; rmdir away");
        assert_eq!(
            (ran.paths("written").len(), ran.paths("deleted").len(), ran.paths("failed")),
            (49, 5, vec!["folder/a".into()])
        );
        assert_eq!(sandbox.sh("grep -rl new ."), "./folder/a\n");
        recover(&sandbox, &ran, finish, (&new, &old));
    }
}

#[test]
fn an_interrupted_removal_keeps_every_other_point_and_can_be_run_again() {
    for verb in ["gc", "delete --session other", "purge --path edited"] {
        at_every_step(3, |fault| {
            let (sandbox, mut old, _) = changed();
            sandbox.write("large", noise(2, 2 << 20));
            sandbox.ok(if verb == "gc" { "diff --to old" } else { "capture --session other --turn doomed" });
            let ran = sandbox.run_with_fault(verb, fault);
            sandbox.ok("doctor --verify");
            sandbox.ok(verb);
            assert!(!sandbox.stores("SECRET-MARKER"), "{ran:?}");

            // The cache must not vouch for content that has been swept.
            sandbox.capture("again");
            sandbox.restore("old");
            let mut tree = sandbox.tree();
            if verb.starts_with("purge") {
                assert_ne!(tree.remove(std::path::Path::new("edited")), old.remove(std::path::Path::new("edited")));
            }
            assert_eq!(tree, old);
            sandbox.ok("doctor --verify");
            ran
        });
    }
}

/// Kills the command after a random part of the time that it usually takes.
fn kill_at_random(sandbox: &Sandbox, arguments: &str, usual: &mut Duration, random: &mut fastrand::Rng) -> Ran {
    let mut child = sandbox.command(arguments).stdout(Stdio::null()).spawn().unwrap();
    let (started, limit) = (Instant::now(), usual.mul_f64(random.f64() * 1.2));
    while started.elapsed() < limit && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(200));
    }
    child.kill().unwrap();
    let code = child.wait().unwrap().code();
    *usual = if code.is_some() { started.elapsed() } else { usual.mul_f64(1.03) };
    Ran { code, lines: vec![], stderr: arguments.into() }
}

#[test]
fn kills_at_random_moments_lose_nothing() {
    let mut random = fastrand::Rng::with_seed(seed());
    let (sandbox, old, new) = changed();
    let mut points = vec![("old".to_owned(), old), ("new".to_owned(), new)];
    sandbox.capture("new");
    let (mut kills, mut recoveries, mut usual) = (0, 0, [Duration::from_millis(20); 3]);
    for round in 0.. {
        if kills >= rounds(40, 1000) {
            break;
        }
        (0..20).for_each(|_| {
            sandbox.write(format!("bulk/{}/{}", random.u8(..6), random.u8(..20)), noise(random.u64(..), 2000))
        });
        let before = sandbox.tree();
        let ran = match random.u8(..4) {
            0 => {
                let turn = format!("t{round}");
                let ran =
                    kill_at_random(&sandbox, &format!("capture --session s --turn {turn}"), &mut usual[0], &mut random);
                let exists = sandbox.ok("log --session s").events("entry").any(|entry| entry["turn"] == turn);
                assert!(exists || ran.code.is_none());
                points.extend(exists.then_some((turn, before)));
                ran
            }
            1 => kill_at_random(&sandbox, "delete --session undoer", &mut usual[1], &mut random),
            _ => {
                let (turn, tree) = &points[random.usize(..points.len())];
                let ran = kill_at_random(
                    &sandbox,
                    &format!("restore --session undoer --turn {turn}"),
                    &mut usual[2],
                    &mut random,
                );
                recoveries += u32::from(sandbox.workspace(false).unfinished().unwrap().is_some());
                recover(&sandbox, &ran, random.bool(), (&before, tree));
                ran
            }
        };
        assert!(matches!(ran.code, None | Some(0)), "{ran:?}");
        kills += u32::from(ran.code.is_none());
    }
    sandbox.ok("doctor --verify");
    for (turn, tree) in &points {
        sandbox.restore(turn);
        assert_eq!(&sandbox.tree(), tree);
    }
    println!("{kills} kills, {recoveries} of them during writes; {} points restored exactly", points.len());
}

#[test]
fn a_superseded_partial_restore_stays_so_when_the_later_one_is_deleted() {
    let (sandbox, ..) = changed();
    sandbox.run_with_fault("restore --session s --turn old", "write.rename:1:full").exits(1);
    sandbox.ok("restore --session s --turn old --undo-for other");
    sandbox.ok("delete --session other");
    assert_eq!(sandbox.ok("recover --roll-back").last()["recovered"], false);
}
