//! Lays out a point in a scratch folder, with some of today's files, for a search to try its command on.

use std::path::Path;

use bstr::ByteSlice;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::disk::checkout::{Checkout, Files, Wanted};
use crate::disk::export::refuse_unless_empty;
use crate::disk::folding::Folding;
use crate::disk::identity::identity_at;
use crate::disk::lending::is_lendable;
use crate::disk::patterns::Patterns;
use crate::disk::scan::Scan;
use crate::disk::scan::context::Site;
use crate::history::builds::is_build_output;
use crate::history::by_products::{is_named_like_a_by_product, is_named_like_build_output};
use crate::model::change::FileChange;
use crate::model::control::Control;
use crate::model::error::{Error, Result};
use crate::model::git::{LooseEnd, Remedy};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::point::Point;
use crate::model::project::Identity;
use crate::model::state::{LinkTarget, Reason, State};
use crate::model::tree::{Difference, Node};
use crate::ops::loose_ends::packages::{Projects, last_install};
use crate::ops::root::resolved;
use crate::ops::workspace::Workspace;
use crate::store::Store;

#[derive(Serialize, TS)]
pub struct FolderPoint {
    #[serde(flatten)]
    pub point: Point,
    /// Equal for equal files.
    pub contents: Hash,
}

pub fn all_points(workspace: &Workspace) -> Result<Vec<FolderPoint>> {
    let points = workspace.store.read(|db| db.points_from(0))?;
    Ok(points.into_iter().map(|point| FolderPoint { contents: point.tree, point }).collect())
}

/// How the folder differs from the point. "Today" is the first checkout into the folder.
#[derive(Clone, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Variation {
    /// The paths that are as they are today, in the syntax of `.gitignore`. The last rule that matches decides.
    pub carry: Vec<String>,
    /// Where a later path of a file is free, it leads to the file, so that today's tests find it. The oldest move is
    /// first, as its two paths.
    pub moves: Vec<(String, String)>,
    /// Build output that Git ignores is left out.
    pub is_clean: bool,
}

/// How a checkout left the folder.
#[derive(Serialize, Deserialize)]
struct Token {
    today: Hash,
    packages: Vec<TreePath>,
    tree: Hash,
    variation: Variation,
    /// By the files' clock.
    finished: i64,
    folder: Option<Identity>,
}

#[derive(Serialize, TS)]
pub struct CheckedOut {
    /// For the next checkout into the same folder.
    pub token: String,
    pub written: usize,
    /// The folders of packages that the folder has copies of.
    pub lent: Vec<String>,
    /// The files that are today's, and not the point's.
    pub carried: Vec<String>,
    /// Equal for equal files.
    pub contents: Hash,
    /// Equal for points with equal build output.
    pub output: Hash,
    /// What would give the folder the point's packages, where those are not today's.
    pub installs: Vec<Install>,
}

#[derive(Serialize, TS)]
pub struct Install {
    /// The manifests and lock files that differ.
    pub files: Vec<String>,
    /// Equal where those files are.
    pub contents: Hash,
    pub remedy: Remedy,
}

/// Writes a point, or else the workspace now, into the scratch folder `to`. Everything else there is deleted, so the
/// folder must be empty or be the one that the token `after` was given for.
pub fn check_out_point(
    workspace: &Workspace,
    point: Option<&str>,
    (to, after): (&Path, Option<&str>),
    variation: Variation,
    renews_packages: bool,
    control: &Control,
) -> Result<CheckedOut> {
    let (Workspace { root, settings, store, .. }, folder) = (workspace, &resolved(to));
    if folder.starts_with(root) || root.starts_with(folder) {
        return Err(Error::FolderOverlaps { path: folder.as_path().into() });
    }
    let earlier = after.and_then(|token| serde_json::from_str::<Token>(token).ok());
    let earlier = earlier.filter(|token| token.folder == identity_at(folder));
    if earlier.is_none() {
        refuse_unless_empty(folder)?;
    }
    let point = point.map(|id| workspace.point(id)).transpose()?;
    let tree = match (&point, &earlier) {
        (Some(point), _) => point.tree,
        // The agent may have gone on since the search began.
        (None, Some(token)) => token.today,
        (None, None) => workspace.lock(control)?.scan(&Scan::default())?.tree,
    };
    let today = earlier.as_ref().map_or(tree, |token| token.today);
    let layout = Layout::of(store, tree, today, &variation)?;
    let (was, finished, packages) = match earlier {
        Some(token) => (Layout::of(store, token.tree, today, &token.variation)?.files, token.finished, token.packages),
        None => {
            (Files::new(), 0, layout.dependencies.into_iter().filter(|path| is_lendable(&path.under(root))).collect())
        }
    };
    let (site, files) = (Site { root, settings, store, control }, &layout.files);
    let (written, finished) =
        Checkout { site, folder, tree, files, earlier: (&was, finished), packages: &packages, renews_packages }
            .run()?;

    let differences = store.differences(today, tree)?;
    let is_output = |Difference { path, .. }: &&Difference| {
        is_named_like_build_output(path) || [tree, today].iter().any(|&side| is_build_output(store, side, path))
    };
    let lent = packages.iter().map(ToString::to_string).collect();
    let token = Token { today, packages, tree, variation, finished, folder: identity_at(folder) };
    Ok(CheckedOut {
        token: serde_json::to_string(&token).expect("a token always encodes"),
        written,
        lent,
        carried: layout.carried.iter().map(ToString::to_string).collect(),
        contents: digest(files.iter().map(|(path, wanted)| (path, wanted.state.clone()))),
        output: digest(differences.iter().filter(is_output).map(|found| (&found.path, &found.after))),
        installs: point.map_or(Ok(vec![]), |point| installs_for(workspace, &point, &differences, &layout.carried))?,
    })
}

fn digest<'a>(entries: impl Iterator<Item = (&'a TreePath, impl std::fmt::Debug)>) -> Hash {
    entries.fold(Hash::of(b""), |hash, (path, state)| {
        hash.then(&[path.bytes(), format!("\0{state:?}").as_bytes()].concat())
    })
}

/// Only packages inside the workspace count, since any other install would change the user's own.
fn installs_for(
    workspace: &Workspace,
    target: &Point,
    differences: &[Difference],
    carried: &[TreePath],
) -> Result<Vec<Install>> {
    let changes = differences.iter().filter(|found| !carried.contains(&found.path)).filter_map(|found| {
        let change = FileChange::new(found.path.clone(), found.before.state().ok()?, found.after.state().ok()?);
        Some((found.path.clone(), change.into()))
    });
    let (root, changes) = (&workspace.root, changes.collect());
    let ends = Projects { workspace, files: &changes, target, now: None }.loose_ends()?;
    let installs = ends.into_iter().filter_map(|end| {
        let LooseEnd::Packages { path, tool, files, remedy, .. } = end else { return None };
        last_install(root, &TreePath::locate(root, path.as_ref()), &tool)?;
        let read = changes.iter().filter(|(path, _)| files.contains(&path.to_string()));
        let contents = digest(read.map(|(path, planned)| (path, &planned.file.after)));
        Some(Install { files, contents, remedy })
    });
    Ok(installs.collect())
}

#[derive(Default)]
struct Layout {
    files: Files,
    carried: Vec<TreePath>,
    /// The folders that the tree leaves out as packages or caches.
    dependencies: Vec<TreePath>,
}

impl Layout {
    fn of(store: &Store, tree: Hash, today: Hash, variation: &Variation) -> Result<Self> {
        let mut layout = Self::default();
        layout.add(store, &TreePath::default(), &Node::Directory { tree, mode: 0 })?;
        if variation.is_clean {
            layout.files.retain(|path, wanted| !wanted.is_ignored || !is_build_output(store, tree, path));
        }
        let rules = variation.carry.iter().map(|rule| Patterns::lenient(rule, Folding::default())).collect_vec();
        for Difference { path, after, git_ignored, .. } in store.differences(tree, today)?.iter() {
            let Ok(state) = after.state() else { continue };
            let was_directory = layout.files.get(path).is_some_and(|wanted| wanted.state.is_directory());
            let is_made = *git_ignored && is_named_like_a_by_product(path);
            if !path.is_outside() && !state.is_directory() && !was_directory && !is_made && is_matched(&rules, path) {
                layout.carried.push(path.clone());
                layout.put(path, Wanted { state, is_ignored: *git_ignored });
            }
        }
        for (old, new) in &variation.moves {
            layout.lead_back(&old.as_str().into(), &new.as_str().into());
        }
        Ok(layout)
    }

    fn add(&mut self, store: &Store, directory: &TreePath, node: &Node) -> Result<()> {
        let inside = store.inside(node)?;
        if inside.rest == Some(Reason::Dependency) && !self.dependencies.last().is_some_and(|it| it.covers(directory)) {
            self.dependencies.push(directory.clone());
        }
        for entry in inside.entries.iter().filter(|entry| !entry.name.contains(&b'/')) {
            let path = directory.join(&entry.name);
            if matches!(entry.node, Node::Directory { .. } | Node::Unknown { .. }) {
                self.add(store, &path, &entry.node)?;
            }
            if let Some(state) = entry.node.state().ok().filter(|state| !state.is_absent()) {
                self.files.insert(path, Wanted { state, is_ignored: entry.git_ignored });
            }
        }
        Ok(())
    }

    /// With a link, both paths load one module, and its own imports still resolve. Windows may allow no links.
    fn lead_back(&mut self, old: &TreePath, new: &TreePath) {
        let Some(file) = self.files.get(old).filter(|_| !self.files.contains_key(new) && !new.is_outside()) else {
            return;
        };
        let target = ["../".repeat(new.ancestors().count()).as_bytes(), old.bytes()].concat();
        let state = if cfg!(windows) { file.state.clone() } else { State::Link(LinkTarget(target.into())) };
        self.put(new, Wanted { state, ..*file });
    }

    fn put(&mut self, path: &TreePath, wanted: Wanted) {
        if wanted.state.is_absent() {
            self.files.remove(path);
            return;
        }
        for folder in path.ancestors() {
            if !self.files.get(&folder).is_some_and(|found| found.state.is_directory()) {
                self.files.insert(folder, Wanted { state: State::Directory { mode: 0o755 }, is_ignored: false });
            }
        }
        self.files.insert(path.clone(), wanted);
    }
}

fn is_matched(rules: &[Patterns], file: &TreePath) -> bool {
    let places = [(file.clone(), false)].into_iter().chain(file.ancestors().map(|folder| (folder, true))).collect_vec();
    let opinion = |rule: &Patterns| {
        places.iter().find_map(|(path, is_directory)| rule.ignores(&path.bytes().to_path_lossy(), *is_directory))
    };
    rules.iter().rev().find_map(opinion) == Some(true)
}
