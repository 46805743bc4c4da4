//! Finds the projects whose installed packages will not match their restored manifests and lock files, or are gone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use itertools::Itertools;

use crate::disk::git::read_text;
use crate::disk::platform;
use crate::history::tally::unless_damaged;
use crate::model::error::Result;
use crate::model::git::{LooseEnd, Remedy, RemedyKind, command};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::plan::PlannedFile;
use crate::model::point::Point;
use crate::model::state::{Reason, State};
use crate::ops::loose_ends::ecosystems::{ECOSYSTEMS, Ecosystem, Tool, dependencies_in, is_requirements};
use crate::ops::loose_ends::git::folder_name;
use crate::ops::workspace::Workspace;

const PIP: &str = "pip";

/// The workspace as a plan leaves it.
pub struct Projects<'a> {
    pub workspace: &'a Workspace,
    pub files: &'a BTreeMap<TreePath, PlannedFile>,
    pub target: &'a Point,
    /// The tree as it is now, if the plan goes back to the target.
    pub now: Option<Hash>,
}

/// Why a project may need an install.
#[derive(Default)]
struct Causes<'a> {
    /// The manifests and lock files whose dependencies change.
    files: Vec<&'a TreePath>,
    /// The homes that the target had, and that do not come back.
    gone: Vec<TreePath>,
}

fn upwards(folder: &TreePath) -> impl Iterator<Item = TreePath> {
    [folder.clone()].into_iter().chain(folder.ancestors()).chain([TreePath::default()]).dedup()
}

fn ecosystem_of(tool: &str) -> Option<&'static Ecosystem> {
    ECOSYSTEMS.iter().find(|ecosystem| ecosystem.tools.iter().any(|it| it.name == tool))
}

/// The places where a tool may have installed a folder's packages, nearest first. One environment of pip's often serves
/// the folders below it too.
fn homes_of(folder: &TreePath, tool: &str) -> Vec<TreePath> {
    let names = ecosystem_of(tool).map_or(&[][..], |ecosystem| ecosystem.homes);
    let folders = upwards(folder).take(if tool == PIP { usize::MAX } else { 1 });
    folders.flat_map(|folder| names.iter().map(move |name| folder.join(name.as_bytes()))).collect()
}

fn matching(home: PathBuf, pattern: &str) -> Vec<PathBuf> {
    pattern.split('/').fold(vec![home], |paths, step| {
        if step != "*" {
            return paths.into_iter().map(|path| path.join(step)).collect();
        }
        let entries = paths.iter().flat_map(|path| platform::list(path)).flatten().flatten();
        entries
            .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
            .map(|entry| entry.path())
            .collect()
    })
}

/// The home of a folder's packages, and when something was last installed there, in milliseconds.
pub fn last_install(root: &Path, folder: &TreePath, tool: &str) -> Option<(TreePath, i64)> {
    let marks = ecosystem_of(tool)?.marks;
    let modified = |path: PathBuf| Some(platform::stat(&path.metadata().ok()?).stamp.modified / 1_000_000);
    homes_of(folder, tool).into_iter().find_map(|home| {
        let on_disk = home.under(root);
        let marked = marks.iter().flat_map(|mark| matching(on_disk.clone(), mark)).filter_map(modified).max();
        Some((home, if on_disk.is_file() { modified(on_disk) } else { marked }?))
    })
}

impl Projects<'_> {
    pub fn loose_ends(&self) -> Result<Vec<LooseEnd>> {
        // By the folder that installs them, and the position of their ecosystem.
        let mut changed: BTreeMap<(TreePath, usize), Causes> = BTreeMap::new();
        for (path, planned) in self.files.iter().filter(|(path, _)| !path.is_outside()) {
            let name = path.name().to_str_lossy();
            let is_list = is_requirements(&path.bytes().to_str_lossy());
            let reads = |ecosystem: &Ecosystem| {
                ecosystem.reads(&name) || (is_list && ecosystem.tools.iter().any(|tool| tool.name == PIP))
            };
            let Some(position) = ECOSYSTEMS.iter().position(reads) else { continue };
            let (before, after) = (self.bytes_of(&planned.file.before)?, self.bytes_of(&planned.file.after)?);
            if dependencies_in(&name, &before) != dependencies_in(&name, &after) {
                let folder = path.parent();
                let folder = if is_list && folder.name() == b"requirements" { folder.parent() } else { folder };
                changed
                    .entry((self.installing_folder(folder, &ECOSYSTEMS[position])?, position))
                    .or_default()
                    .files
                    .push(path);
            }
        }
        for home in self.vanished()? {
            for (position, ecosystem) in ECOSYSTEMS.iter().enumerate() {
                let is_its_home =
                    |folder: &TreePath| ecosystem.homes.iter().any(|name| folder.join(name.as_bytes()) == home);
                let project = upwards(&home).find(is_its_home);
                if let Some(folder) = project.filter(|folder| self.tool_in(folder, ecosystem).is_some()) {
                    let causes = changed.entry((self.installing_folder(folder, ecosystem)?, position)).or_default();
                    causes.gone.push(home.clone());
                }
            }
        }
        let ends =
            changed.iter().map(|((folder, position), causes)| self.loose_end(folder, &ECOSYSTEMS[*position], causes));
        Ok(ends.flatten().collect())
    }

    /// What the target had without holding it, and is gone now.
    fn vanished(&self) -> Result<Vec<TreePath>> {
        let Some(now) = self.now else { return Ok(vec![]) };
        let differences = self.workspace.store.differences(now, self.target.tree)?;
        let vanished = differences.iter().filter(|found| {
            found.before.state().is_ok_and(|state| state.is_absent())
                && found.after.state().is_err_and(|reason| reason != Reason::Unvisited)
        });
        Ok(vanished.map(|found| found.path.clone()).collect())
    }

    fn bytes_of(&self, state: &State) -> Result<Vec<u8>> {
        state.content().map_or(Ok(vec![]), |content| unless_damaged(self.workspace.store.bytes(content)))
    }

    fn planned(&self, path: &TreePath) -> Option<&State> {
        self.files.get(path).filter(|planned| planned.selected).map(|planned| &planned.file.after)
    }

    fn will_have(&self, path: &TreePath) -> bool {
        self.planned(path).map_or_else(|| path.under(&self.workspace.root).is_file(), |state| !state.is_absent())
    }

    fn tool_in(&self, folder: &TreePath, ecosystem: &'static Ecosystem) -> Option<&'static Tool> {
        ecosystem.tools.iter().find(|tool| tool.files.iter().all(|name| self.will_have(&folder.join(name.as_bytes()))))
    }

    /// A project without a lock file of its own is installed by the workspace of packages that it is in, if any.
    fn installing_folder(&self, folder: TreePath, ecosystem: &'static Ecosystem) -> Result<TreePath> {
        if self.tool_in(&folder, ecosystem).is_some_and(|tool| tool.files != [ecosystem.manifest]) {
            return Ok(folder);
        }
        for (above, (name, sign)) in upwards(&folder).cartesian_product(ecosystem.workspace_signs) {
            let path = above.join(name.as_bytes());
            let on_disk = || Ok(read_text(&path.under(&self.workspace.root)));
            if self.planned(&path).map_or_else(on_disk, |state| self.bytes_of(state))?.contains_str(sign) {
                return Ok(above);
            }
        }
        Ok(folder)
    }

    fn loose_end(
        &self,
        folder: &TreePath,
        ecosystem: &'static Ecosystem,
        Causes { files, gone }: &Causes,
    ) -> Option<LooseEnd> {
        let lists =
            files.iter().filter(|path| is_requirements(&path.to_string()) && self.will_have(path)).collect_vec();
        let pip = ecosystem.tools.iter().find(|tool| tool.name == PIP && !lists.is_empty());
        let tool = self.tool_in(folder, ecosystem).or(pip)?;
        let installed = last_install(&self.workspace.root, folder, tool.name);
        let is_out_of_step = match &installed {
            Some((home, at)) => {
                let mut marks = ecosystem.marks.iter().map(|mark| home.join(mark.as_bytes())).chain([home.clone()]);
                let goes_back_too =
                    marks.any(|mark| self.planned(&mark).is_some_and(|state| state.content().is_some()));
                *at > self.target.at && !goes_back_too
            }
            None => tool.may_install_elsewhere,
        };
        if !is_out_of_step && gone.is_empty() {
            return None;
        }
        let mut commands = Vec::new();
        let mut install = command(&tool.install.split(' ').collect_vec());
        if tool.name == PIP {
            if !lists.is_empty() {
                install.truncate(2);
                let start = folder.join(b"").bytes().len();
                install
                    .extend(lists.iter().flat_map(|path| ["-r".into(), path.bytes()[start..].to_str_lossy().into()]));
            }
            if let Some((home, _)) = &installed {
                install = self.in_environment(install, folder, home);
            } else if let Some(home) = gone.iter().find(|home| home.parent() == *folder) {
                // Without its environment, pip would install for the whole system.
                let python = if cfg!(windows) { "python" } else { "python3" };
                commands.push(command(&[python, "-m", "venv", &home.name().to_str_lossy()]));
                install = self.in_environment(install, folder, home);
            }
        }
        commands.push(install);
        let path = folder_name(folder);
        Some(LooseEnd::Packages {
            remedy: Remedy::new(RemedyKind::Install, &path, commands),
            path,
            tool: tool.name.into(),
            files: files.iter().map(ToString::to_string).collect(),
            gone: gone.iter().map(ToString::to_string).collect(),
        })
    }

    /// Aims a command of pip's at a virtual environment. One that uv made has no pip.
    fn in_environment(&self, pip: Vec<String>, folder: &TreePath, home: &TreePath) -> Vec<String> {
        let up = "../".repeat(folder.steps().len() - home.parent().steps().len());
        let python =
            format!("{up}{}/{}", home.name().as_bstr(), if cfg!(windows) { "Scripts/python" } else { "bin/python" });
        let config = read_text(&home.join(b"pyvenv.cfg").under(&self.workspace.root));
        if config.lines().any(|line| line.starts_with(b"uv =")) {
            [command(&["uv"]), pip, command(&["--python", &python])].concat()
        } else {
            [command(&[&python, "-m"]), pip].concat()
        }
    }
}
