//! Random operations against a model that keeps whole copies of every tree.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use filesnap::{Capture, Control, Declaration, Engine, Error, RestoreTo, Workspace};
use proptest::prelude::*;

use crate::support::system::{DIRECTORY_MODES, FILE_MODES, link, set_mode};
use crate::support::{Item, Sandbox, Tree, read_tree, rounds, seeded};

/// A walk does not see these, so a point holds them only once they are declared.
const HIDDEN: [&str; 2] = ["../outside/x", "node_modules/y"];
const SESSIONS: [&str; 2] = ["one", "two"];

#[derive(Clone, Debug)]
enum Operation {
    Change(PathBuf, Option<Item>),
    DeclareAndChange(usize, &'static str, Option<Item>),
    Capture(usize),
    Restore(usize, usize),
    Undo(usize, bool),
    Delete(usize),
    Gc,
}

fn operation() -> impl Strategy<Value = Operation> {
    let path = prop::collection::vec(prop::sample::select(&["a", "b", "a-b"][..]), 1..4).prop_map(PathBuf::from_iter);
    let file = || {
        (0..4u8, prop::sample::select(FILE_MODES))
            .prop_map(|(size, mode)| Item::File(vec![b'0' + size; size.into()], mode))
    };
    let item = prop_oneof![
        3 => file().prop_map(Some),
        u32::from(cfg!(unix)) => prop::sample::select(&["a", "../b", "/nowhere"][..]).prop_map(|target| Some(Item::Link(target.into()))),
        1 => prop::sample::select(DIRECTORY_MODES).prop_map(|mode| Some(Item::Directory(mode))),
        2 => Just(None),
    ];
    let session = || 0..SESSIONS.len();
    prop_oneof![
        10 => (path, item).prop_map(|(path, item)| Operation::Change(path, item)),
        2 => (session(), prop::sample::select(&HIDDEN[..]), prop::option::of(file())).prop_map(|(by, path, item)| Operation::DeclareAndChange(by, path, item)),
        4 => session().prop_map(Operation::Capture),
        4 => (session(), 0..100usize).prop_map(|(by, point)| Operation::Restore(by, point)),
        3 => (session(), any::<bool>()).prop_map(|(by, force)| Operation::Undo(by, force)),
        1 => session().prop_map(Operation::Delete),
        1 => Just(Operation::Gc),
    ]
}

struct Point {
    id: String,
    session: usize,
    tree: Tree,
    /// Which hidden paths it looked at.
    looked: BTreeSet<&'static str>,
    is_rescue: bool,
    clock: usize,
}

#[derive(Default)]
struct Session {
    /// Each declaration's time, path and pre-image.
    declarations: Vec<(usize, &'static str, Option<Item>)>,
    /// The trees before and after each restore that has not been undone.
    restores: Vec<(Tree, Tree)>,
}

struct Model {
    sandbox: Sandbox,
    workspace: Arc<Workspace>,
    control: Control,
    tree: Tree,
    points: Vec<Point>,
    sessions: [Session; 2],
    clock: usize,
}

fn set(tree: &mut Tree, path: &Path, item: Option<&Item>) {
    match item {
        Some(item) => tree.insert(path.into(), item.clone()),
        None => tree.remove(path),
    };
}

fn differing(one: &Tree, other: &Tree) -> BTreeSet<PathBuf> {
    one.keys().chain(other.keys()).filter(|path| one.get(*path) != other.get(*path)).cloned().collect()
}

impl Model {
    fn new(watch: bool) -> Self {
        let sandbox = Sandbox::with("");
        ["node_modules", "../outside"]
            .iter()
            .for_each(|directory| fs::create_dir(sandbox.root.join(directory)).unwrap());
        let (workspace, tree) = (sandbox.workspace(watch), sandbox.tree());
        Self {
            sandbox,
            workspace,
            control: Control::default(),
            tree,
            points: vec![],
            sessions: Default::default(),
            clock: 0,
        }
    }

    fn on_disk(&self) -> Tree {
        let outside = read_tree(&self.sandbox.top.join("outside"))
            .into_iter()
            .map(|(path, item)| (Path::new("../outside").join(path), item));
        self.sandbox.tree().into_iter().chain(outside).collect()
    }

    /// Changes the disk and the model alike.
    fn change(&mut self, path: &Path, item: Option<&Item>) {
        let parent = path.parent().unwrap();
        if !parent.starts_with("..")
            && parent != Path::new("")
            && !matches!(self.tree.get(parent), Some(Item::Directory(_)))
        {
            self.change(parent, Some(&Item::Directory(0o755)));
        }
        let on_disk = self.sandbox.root.join(path);
        if !matches!((self.tree.get(path), item), (Some(Item::Directory(_)), Some(Item::Directory(_)))) {
            // Windows neither writes nor removes a read-only file.
            let read_only =
                self.tree.iter().filter(|(at, item)| at.starts_with(path) && matches!(item, Item::File(_, 0o444)));
            read_only.for_each(|(at, _)| set_mode(&self.sandbox.root.join(at), 0o644).unwrap());
        }
        match (self.tree.get(path), item) {
            (Some(Item::Directory(_)), Some(Item::Directory(_)))
            | (Some(Item::File(..)), Some(Item::File(..)))
            | (None, _) => {}
            (Some(Item::Directory(_)), _) => {
                fs::remove_dir_all(&on_disk).unwrap();
                self.tree.retain(|inside, _| !inside.starts_with(path));
            }
            _ => fs::remove_file(&on_disk).unwrap(),
        }
        let chmod = |mode: &u32| set_mode(&on_disk, *mode);
        match item {
            Some(Item::File(bytes, mode)) => fs::write(&on_disk, bytes).and_then(|()| chmod(mode)).unwrap(),
            Some(Item::Directory(mode)) => fs::create_dir_all(&on_disk).and_then(|()| chmod(mode)).unwrap(),
            Some(Item::Link(target)) => link(target, &on_disk).unwrap(),
            _ => {}
        }
        set(&mut self.tree, path, item);
    }

    /// A rescue also holds the paths that its restore was `writing`.
    fn add_point(&mut self, id: String, session: usize, writing: Option<&BTreeSet<PathBuf>>) {
        let written = HIDDEN.into_iter().filter(|path| writing.is_some_and(|paths| paths.contains(Path::new(path))));
        let looked = written.chain(self.sessions[session].declarations.iter().map(|(_, path, _)| *path)).collect();
        let (tree, is_rescue) = (self.tree.clone(), writing.is_some());
        self.points.push(Point { id, session, tree, looked, is_rescue, clock: self.clock });
    }

    fn restore(&mut self, session: usize, index: usize) {
        let (point, declarations) = (&self.points[index], &self.sessions[session].declarations);
        let report = self.workspace.restore(&RestoreTo::new(SESSIONS[session], &point.id), &self.control).unwrap();
        assert!(report.failed.is_empty(), "{report:?}");

        let (mut expected, on_disk) = (point.tree.clone(), self.on_disk());
        for name in HIDDEN {
            let (path, mut declared) = (Path::new(name), declarations.iter().filter(|(_, path, _)| *path == name));
            // A file in a skipped directory is deleted only if this session has declared it.
            let is_sought =
                point.tree.contains_key(path) || name.starts_with("..") || declared.clone().next().is_some();
            // A rescue may hold more than it has to.
            let is_held = point.looked.contains(name) || (point.is_rescue && on_disk.get(path) == point.tree.get(path));
            if !(is_held && is_sought) {
                let later = declared.find(|(clock, ..)| *clock > point.clock);
                set(&mut expected, path, later.map_or(self.tree.get(path), |(.., before)| before.as_ref()));
            }
        }
        self.add_point(report.restore.rescue.unwrap(), session, Some(&differing(&self.tree, &expected)));
        self.sessions[session].restores.push((self.tree.clone(), expected.clone()));
        self.tree = expected;
    }

    fn undo(&mut self, session: usize, force: bool) {
        let undone =
            self.workspace.undo(SESSIONS[session], filesnap::Apply { force, ..Default::default() }, &self.control);
        let Some((before, after)) = self.sessions[session].restores.last().cloned() else {
            return assert!(matches!(undone, Err(Error::NothingToRedo)), "{undone:?}");
        };
        let written = differing(&before, &after);
        let is_related =
            |path: &PathBuf| written.iter().any(|written| written.starts_with(path) || path.starts_with(written));
        let is_untouched = !differing(&after, &self.tree).iter().any(is_related);
        let report = match undone {
            Err(Error::ChangedSinceRestore { .. }) if !force && !is_untouched => return,
            undone => undone.unwrap(),
        };
        self.sessions[session].restores.pop();
        self.add_point(report.restore.rescue.unwrap(), session, Some(&written));

        let now = self.on_disk();
        for path in differing(&self.tree, &now) {
            let is_new_parent = !self.tree.contains_key(&path)
                && written.iter().any(|written| *written != path && written.starts_with(&path));
            let is_expected = force || self.tree.get(&path) == after.get(&path);
            // A later change is merged, and these files differ only in their mode or by being empty.
            let is_merged = written.contains(&path)
                && !is_untouched
                && [&before, &self.tree, &now].iter().all(|tree| tree.contains_key(&path));
            assert!(
                is_new_parent
                    || is_merged
                    || (written.contains(&path) && now.get(&path) == before.get(&path) && is_expected),
                "{path:?}"
            );
        }
        assert!(!is_untouched || written.iter().all(|path| now.get(path) == before.get(path)));
        self.tree = now;
    }

    fn apply(&mut self, operation: &Operation) {
        self.clock += 1;
        match *operation {
            Operation::Change(ref path, ref item) => self.change(path, item.as_ref()),
            Operation::DeclareAndChange(session, path, ref item) => {
                let declaration = Declaration {
                    session: SESSIONS[session].into(),
                    turn: None,
                    label: String::new(),
                    path: path.into(),
                };
                filesnap::declare(&self.workspace, &declaration, &self.control).unwrap();
                self.sessions[session].declarations.push((self.clock, path, self.tree.get(Path::new(path)).cloned()));
                self.change(path.as_ref(), item.as_ref());
            }
            Operation::Capture(session) => {
                let id = format!("p{}", self.clock);
                self.workspace.capture(&Capture::turn(SESSIONS[session], &id), &self.control).unwrap();
                self.add_point(id, session, None);
            }
            Operation::Restore(..) if self.points.is_empty() => {}
            Operation::Restore(session, index) => self.restore(session, index % self.points.len()),
            Operation::Undo(session, force) => self.undo(session, force),
            Operation::Delete(session) => {
                let removed =
                    filesnap::delete_sessions(&self.workspace, &[SESSIONS[session].into()], false, &self.control)
                        .unwrap()
                        .points;
                assert_eq!(removed, self.points.extract_if(.., |point| point.session == session).count());
                self.sessions[session] = Session::default();
            }
            Operation::Gc => _ = filesnap::gc(&self.workspace, false, &self.control).unwrap(),
        }
        assert_eq!(self.on_disk(), self.tree, "after {operation:?}");
    }
}

#[test]
fn the_engine_agrees_with_the_model_and_every_point_restores_at_the_end() {
    let played = AtomicUsize::new(0);
    proptest!(seeded(rounds(30, 2600)), |(watch in any::<bool>(), operations in prop::collection::vec(operation(), 1..80))| {
        let mut model = Model::new(watch);
        operations.iter().for_each(|operation| model.apply(operation));
        (0..model.points.len()).for_each(|index| model.apply(&Operation::Restore(index % 2, index)));
        prop_assert!(!filesnap::check_health(&Engine::new(model.sandbox.settings()), &model.sandbox.root, true, &model.control).unwrap().damaged);
        played.fetch_add(model.clock, Ordering::Relaxed);
    });
    println!("{} model operations", played.into_inner());
}
