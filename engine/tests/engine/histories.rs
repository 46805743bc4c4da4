//! Random histories of agent steps, outside changes and earlier restores.

use std::collections::BTreeSet;

use filesnap::{Apply, Plan, PlanKind, Selection};
use proptest::prelude::*;

use crate::support::{Agent, Item, Sandbox, Tree, rounds, seeded};

const FILES: [&str; 4] = ["a", "b", "d/c", "d/e/f"];
const LINES: usize = 12;

/// No two files are alike, or deleting one and making another would be a move, whose halves stay together.
fn first_text(file: &str) -> String {
    (0..LINES).map(|line| format!("line {line} of {file}\n")).collect()
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    Replace(usize, usize),
    Insert(usize, usize),
    Delete(usize),
}

#[derive(Clone, Copy, Debug)]
enum Way {
    Exact,
    KeepMine,
    Revert,
}

/// `flips` turns some files' default ticks round.
#[derive(Clone, Copy, Debug)]
struct Operation {
    way: Way,
    target: usize,
    flips: u8,
    fork: bool,
}

#[derive(Clone, Debug)]
enum Event {
    Turn,
    Tool(Edit),
    Command(Edit),
    Outside(Edit),
    Restore(Operation),
    Redo,
}

fn operation() -> impl Strategy<Value = Operation> {
    let way = prop_oneof![Just(Way::Exact), Just(Way::KeepMine), Just(Way::Revert)];
    let flips = prop_oneof![Just(0), any::<u8>()];
    (way, 0..64usize, flips, any::<bool>()).prop_map(|(way, target, flips, fork)| Operation {
        way,
        target,
        flips,
        fork,
    })
}

fn events(with_outside: bool) -> impl Strategy<Value = Vec<Event>> {
    let edit = || {
        prop_oneof![
            4 => (0..FILES.len(), 0..LINES).prop_map(|(file, line)| Edit::Replace(file, line)),
            2 => (0..FILES.len(), 0..LINES).prop_map(|(file, line)| Edit::Insert(file, line)),
            1 => (0..FILES.len()).prop_map(Edit::Delete),
        ]
    };
    let event = prop_oneof![
        2 => Just(Event::Turn),
        3 => edit().prop_map(Event::Tool),
        2 => edit().prop_map(Event::Command),
        4 => edit().prop_map(if with_outside { Event::Outside } else { Event::Tool }),
        2 => operation().prop_map(Event::Restore),
        1 => Just(Event::Redo),
    ];
    prop::collection::vec(event, 1..24)
}

struct World {
    sandbox: Sandbox,
    agent: Agent,
    /// The sessions that redo leads back to, latest last.
    undone_to: Vec<Agent>,
    /// Each turn with its tree, and how many events came before it.
    turns: Vec<(String, Tree, usize)>,
    clock: usize,
}

impl World {
    fn after(events: &[Event]) -> Self {
        let sandbox = Sandbox::with("");
        FILES[..3].iter().for_each(|file| sandbox.write(file, first_text(file)));
        let agent = Agent::new(&sandbox.workspace(true), "s");
        let mut world = Self { sandbox, agent, undone_to: vec![], turns: vec![], clock: 0 };
        [&[Event::Turn], events].concat().iter().for_each(|event| world.play(event));
        world
    }

    fn play(&mut self, event: &Event) {
        self.clock += 1;
        match *event {
            Event::Turn => {
                let key = format!("t{}", self.clock);
                self.agent.turn(&key);
                self.turns.push((key, self.sandbox.tree(), self.clock));
            }
            Event::Tool(edit @ (Edit::Replace(file, _) | Edit::Insert(file, _))) => {
                _ = self.agent.tool(FILES[file], || self.edit(edit, "agent"))
            }
            Event::Tool(edit) | Event::Command(edit) => _ = self.agent.command(|| self.edit(edit, "agent")),
            Event::Outside(edit) => self.edit(edit, "mine"),
            Event::Restore(operation) => self.restore(operation),
            Event::Redo => {
                if let Some(back) = self.undone_to.pop() {
                    self.agent
                        .try_apply(&self.agent.plan(PlanKind::Redo, None), Apply { force: true, ..Apply::default() })
                        .unwrap();
                    self.agent = back;
                }
            }
        }
    }

    /// Every edit writes a line that no other does.
    fn edit(&self, edit: Edit, author: &str) {
        let (Edit::Replace(file, _) | Edit::Insert(file, _) | Edit::Delete(file)) = edit;
        let path = self.sandbox.root.join(FILES[file]);
        let text = std::fs::read_to_string(&path).unwrap_or_else(|_| first_text(FILES[file]));
        let (mut lines, marker): (Vec<_>, _) = (text.lines().collect(), format!("{author} {}", self.clock));
        match edit {
            Edit::Replace(_, line) => lines[line] = &marker,
            Edit::Insert(_, line) => lines.insert(line, &marker),
            Edit::Delete(_) => {
                let _ = std::fs::remove_file(&path);
                path.ancestors()
                    .skip(1)
                    .take_while(|parent| *parent != self.sandbox.root)
                    .for_each(|parent| _ = std::fs::remove_dir(parent));
                return;
            }
        }
        self.sandbox.write(FILES[file], lines.join("\n") + "\n");
    }

    fn turn(&self, index: usize) -> &(String, Tree, usize) {
        &self.turns[index % self.turns.len()]
    }

    fn restore(&mut self, Operation { way, target, flips, fork }: Operation) {
        let target = &self.turn(target).0;
        let plan = match way {
            Way::Exact => self.agent.exact(target),
            Way::KeepMine => self.agent.keep_mine(target),
            Way::Revert => self.agent.revert(target),
        };
        let flipped = (0..plan.files.len().min(8)).filter(|index| flips >> index & 1 == 1);
        let (exclude, include) = flipped.partition(|&index| plan.files[index].selected);
        let landing = fork.then(|| format!("fork{}", self.clock));
        let apply = Apply {
            selection: Selection { include, exclude, ..Selection::default() },
            landing: landing.clone(),
            ..Apply::default()
        };
        assert!(self.agent.try_apply(&plan, apply).unwrap().failed.is_empty());
        self.undone_to.push(self.agent.clone());
        if let Some(fork) = landing {
            self.agent = self.agent.fork(&fork, &[]);
        }
    }

    /// The lines on disk that this author wrote after `since`, in the files that `counts` accepts.
    fn markers(&self, author: &str, since: usize, counts: impl Fn(&str) -> bool) -> BTreeSet<String> {
        let texts = self.sandbox.tree().into_iter().filter_map(|(path, item)| match item {
            Item::File(bytes, _) if counts(path.to_str().unwrap()) => String::from_utf8(bytes).ok(),
            _ => None,
        });
        let is_marker =
            |line: &&str| line.strip_prefix(author).is_some_and(|clock| clock.trim().parse::<usize>().unwrap() > since);
        texts.collect::<String>().lines().filter(is_marker).map(String::from).collect()
    }
}

fn is_settled(plan: &Plan, path: &str) -> bool {
    !plan.files.iter().any(|planned| planned.file.path == path.into() && planned.conflict.is_some())
}

proptest! {
    #![proptest_config(seeded(rounds(30, 1500)))]

    #[test]
    fn any_operations_followed_by_as_many_redos_give_the_exact_earlier_trees(
        events in events(true),
        operations in prop::collection::vec(operation(), 1..4),
    ) {
        let mut world = World::after(&events);
        let mut trees = vec![];
        for operation in operations {
            trees.push(world.sandbox.tree());
            world.play(&Event::Restore(operation));
        }
        while let Some(earlier) = trees.pop() {
            world.agent.redo();
            world.agent = world.undone_to.pop().unwrap();
            prop_assert_eq!(world.sandbox.tree(), earlier);
        }
    }

    #[test]
    fn keeping_outside_changes_loses_none_and_takes_the_agents_back(events in events(true), target in 0..64usize) {
        let world = World::after(&events);
        let (turn, _, since) = world.turn(target);
        let mine = world.markers("mine", *since, |_| true);
        let plan = world.agent.keep_mine(turn);
        world.agent.apply(&plan);
        let kept = world.markers("mine", *since, |_| true);
        prop_assert!(kept.is_superset(&mine), "{:?} became {:?}", mine, kept);
        prop_assert_eq!(world.markers("agent", *since, |path| is_settled(&plan, path)), BTreeSet::new());
    }

    #[test]
    fn with_no_outside_changes_keeping_them_is_the_exact_restore(mut events in events(false), target in 0..64usize) {
        // A revert, or a restore of some files, is a change of the user's.
        events.retain(|event| match event {
            Event::Restore(Operation { way, flips, fork, .. }) => !matches!(way, Way::Revert) && (*flips == 0 || *fork),
            _ => true,
        });
        let world = World::after(&events);
        let (turn, tree, _) = world.turn(target);
        world.agent.apply(&world.agent.keep_mine(turn));
        prop_assert_eq!(&world.sandbox.tree(), tree);
    }
}
