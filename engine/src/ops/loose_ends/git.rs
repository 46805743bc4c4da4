//! Finds where Git no longer stands as it did at a point, and the commands that bring it back.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use bstr::ByteSlice;
use gix_hash::ObjectId;
use itertools::Itertools;

use crate::disk::git::{Layout, enclosing_top, read_text};
use crate::disk::references::References;
use crate::disk::repository_copy::objects::Objects;
use crate::model::author::Span;
use crate::model::error::Result;
use crate::model::git::{
    GitOperation, Head, HeadMove, HeadState, LooseEnd, Remedy, RemedyKind, Staging, WorkTreeState, command,
};
use crate::model::path::{PathSet, TreePath};
use crate::model::point::Point;
use crate::model::restore::PlanKind;
use crate::model::session::Family;
use crate::ops::workspace::Workspace;

const NAMED_PATHS: usize = 10;
const SUBMODULE_MODE: u32 = 0o160000;

/// A restore, as far as it matters to Git.
pub struct WayBack<'a> {
    pub workspace: &'a Workspace,
    pub kind: PlanKind,
    pub family: &'a Family,
    pub target: &'a Point,
    pub written: PathSet,
    /// Only chosen paths go back.
    pub is_partial: bool,
    /// The `seq` of its rescue, if it has happened. What is done after that is not taken back.
    pub rescue: Option<i64>,
}

/// What each point since the target recorded, and when the commands ran whose work is taken back.
pub struct GitHistory<'a> {
    way_back: &'a WayBack<'a>,
    points: Vec<(i64, Vec<WorkTreeState>)>,
    commands: Vec<Span>,
}

/// The target's index, with all that others than the agent have done to it since.
#[derive(Default)]
struct Wanted {
    entries: BTreeMap<String, Staging>,
    /// Some of it was too much to record.
    is_incomplete: bool,
    staged_by_user: BTreeSet<String>,
    begun_by_agent: Vec<GitOperation>,
}

/// What of a work tree has to change, with the repository that it changes in.
struct Realignment<'a> {
    was: &'a WorkTreeState,
    now: &'a WorkTreeState,
    wanted: &'a Wanted,
    moves_head: bool,
    unfinished: &'a [GitOperation],
    /// The paths whose entries are not the wanted ones.
    restaged: &'a [&'a String],
    references: References,
    objects: Objects,
}

/// Where a work tree starts on disk. The workspace's own, whose folder is the root, may start above it.
pub fn top_on_disk(root: &Path, top: &TreePath) -> std::path::PathBuf {
    if top.is_root() { enclosing_top(root).unwrap_or(root).into() } else { top.under(root) }
}

pub fn folder_name(folder: &TreePath) -> String {
    if folder.is_root() { ".".into() } else { folder.to_string() }
}

impl<'a> GitHistory<'a> {
    pub fn load(way_back: &'a WayBack<'a>) -> Result<Self> {
        let &WayBack { workspace, kind, family, target, rescue, .. } = way_back;
        let (points, mut commands) = workspace
            .store
            .read(|db| Ok((db.work_trees_between(target.seq, i64::MAX)?, db.spans_after(target.seq)?)))?;
        commands.retain(|Span { activity, since, .. }| {
            family.has(&activity.session)
                && activity.doubt.is_none()
                && (kind != PlanKind::Revert || activity.turn == target.place.turn)
                && rescue.is_none_or(|rescue| *since < rescue)
        });
        Ok(Self { way_back, points, commands })
    }

    /// The work trees at the target. The first is the workspace's own, even if it had none.
    pub fn at_target(&self) -> Vec<WorkTreeState> {
        let target = self.way_back.target;
        let recorded = self.points.first().filter(|(seq, _)| *seq == target.seq);
        let mut states = recorded.map_or(vec![], |(_, states)| states.clone());
        if states.first().is_none_or(|state| !state.top.is_root()) {
            states.insert(0, WorkTreeState { head: target.head.clone(), ..WorkTreeState::default() });
        }
        states
    }

    fn is_agents(&self, from: i64, to: i64) -> bool {
        self.commands
            .iter()
            .any(|span| span.until.map_or(span.since == from, |until| span.since <= from && to <= until))
    }

    fn wanted(&self, was: &WorkTreeState, now: &WorkTreeState) -> Wanted {
        let (entries, is_incomplete) = (was.staged.entries.clone(), was.staged.overflow.is_some());
        let mut wanted = Wanted { entries, is_incomplete, ..Wanted::default() };
        // An earlier remedy may have staged one of these again, which does not make it the user's.
        let mut agents_entries = HashSet::new();
        let recorded = (self.points.iter())
            .filter_map(|(seq, states)| Some((*seq, states.iter().find(|state| state.top == was.top)?)));
        let states = [(self.way_back.target.seq, was)].into_iter().chain(recorded).chain([(i64::MAX, now)]);
        for ((from, before), (to, after)) in states.tuple_windows() {
            let (old, new) = (&before.staged.entries, &after.staged.entries);
            let changed = new.iter().filter(|(name, staging)| old.get(*name) != Some(staging));
            wanted.begun_by_agent.retain(|operation| after.unfinished.contains(operation));
            if from < to && self.is_agents(from, to) {
                wanted.begun_by_agent.extend(after.unfinished.iter().filter(|it| !before.unfinished.contains(it)));
                agents_entries.extend(changed);
                continue;
            }
            wanted.is_incomplete |=
                before.staged != after.staged && before.staged.overflow.or(after.staged.overflow).is_some();
            let is_later = self.way_back.rescue.is_some_and(|rescue| to > rescue);
            for (name, staging) in changed.filter(|entry| is_later || !agents_entries.contains(entry)) {
                wanted.entries.insert(name.clone(), staging.clone());
                if is_later {
                    wanted.staged_by_user.remove(name);
                } else {
                    wanted.staged_by_user.insert(name.clone());
                }
            }
            // What leaves the index with a commit was not unstaged.
            if before.head.commit == after.head.commit {
                wanted.entries.retain(|name, staging| new.contains_key(name) || old.get(name) != Some(&*staging));
            }
        }
        wanted
    }

    /// Whether the file has conflict markers once the restore is done.
    fn has_markers(&self, on_disk: &Path) -> bool {
        let WayBack { workspace, target, written, rescue, .. } = self.way_back;
        let path = TreePath::locate(&workspace.root, on_disk);
        let bytes = if rescue.is_none() && written.contains(&path) {
            let content = workspace.store.state(target.tree, &path).ok().and_then(|state| state.ok()?.content());
            content.and_then(|content| workspace.store.bytes(content).ok())
        } else {
            on_disk.is_file().then(|| read_text(on_disk))
        };
        let has_line = |start: &[u8]| bytes.as_ref().is_some_and(|it| it.lines().any(|line| line.starts_with(start)));
        has_line(b"<<<<<<<") && has_line(b">>>>>>>")
    }

    /// `moves_head` is whether HEAD is to go back to where it was.
    pub fn loose_end(
        &self,
        was: &WorkTreeState,
        now: &WorkTreeState,
        layout: &Layout,
        moves_head: bool,
    ) -> Option<LooseEnd> {
        let WayBack { workspace, written, is_partial, .. } = self.way_back;
        let top = top_on_disk(&workspace.root, &was.top);
        let is_written = |name: &String| written.contains(&TreePath::locate(&workspace.root, &top.join(name)));
        let unfinished = now.unfinished.iter().copied().filter(|it| !was.unfinished.contains(it)).collect_vec();
        let wanted = self.wanted(was, now);
        let present = &now.staged.entries;

        let is_comparable = now.head.state == HeadState::Known && was.head.state == HeadState::Known;
        let is_as_it_was = !moves_head && was.staged == now.staged && wanted.is_incomplete;
        let takes_all = !is_partial || moves_head || !unfinished.is_empty();
        let can_stage = |name: &&String| wanted.entries.get(*name) != Some(&Staging::Opaque);
        let concerns_all = is_comparable && (takes_all || was.staged.entries.keys().any(is_written));
        let ended =
            was.unfinished.iter().copied().filter(|it| concerns_all && !now.unfinished.contains(it)).collect_vec();
        let marked = (was.staged.entries.iter())
            .filter(|(_, staging)| !ended.is_empty() && **staging != Staging::Opaque)
            .filter(|(name, _)| self.has_markers(&top.join(name)))
            .map(|(name, _)| name.clone())
            .collect();
        // What a commit or an ended operation took out of the index is not a matter of staging.
        let unstaged = wanted.entries.keys().filter(|_| !moves_head && ended.is_empty());
        let restaged = (present.keys().merge(unstaged).dedup())
            .filter(|name| is_comparable && !is_as_it_was && present.get(*name) != wanted.entries.get(*name))
            .filter(|name| can_stage(name) && (takes_all || is_written(name)))
            .collect_vec();
        let stays_staged = (wanted.staged_by_user.iter())
            .filter(|name| is_comparable && wanted.entries.contains_key(*name) && is_written(name))
            .take(NAMED_PATHS)
            .cloned()
            .collect_vec();
        let has_work = moves_head || !unfinished.is_empty() || !restaged.is_empty();
        if !has_work && stays_staged.is_empty() && ended.is_empty() {
            return None;
        }

        let commands = (has_work && is_comparable).then(|| {
            let (references, objects) = (References::of(layout), Objects::of(&layout.common));
            let (wanted, unfinished, restaged) = (&wanted, &unfinished, &restaged);
            Realignment { was, now, wanted, moves_head, unfinished, restaged, references, objects }.commands(takes_all)
        });
        let folder = folder_name(&TreePath::locate(&workspace.root, &top));
        let unlisted = if restaged.is_empty() || !takes_all { 0 } else { now.staged.count - present.len() };
        Some(LooseEnd::Git {
            path: folder_name(&was.top),
            head: moves_head.then(|| HeadMove { from: was.head.clone(), to: now.head.clone() }),
            staged: restaged.iter().take(NAMED_PATHS).map(|&name| name.clone()).collect(),
            staged_count: restaged.len() + unlisted,
            stays_staged,
            remedy: commands.flatten().map(|commands| Remedy::new(RemedyKind::Git, &folder, commands)),
            unfinished,
            ended,
            marked,
        })
    }
}

impl Realignment<'_> {
    /// Returns `None` if no commands could do it without a loss.
    fn commands(&self, takes_all: bool) -> Option<Vec<Vec<String>>> {
        let Self { was, now, wanted, moves_head, unfinished, restaged, .. } = *self;
        let would_end_the_users = unfinished.iter().any(|operation| !wanted.begun_by_agent.contains(operation));
        // No command begins an operation again where it stood.
        let would_need_resuming = was.unfinished.iter().any(|it| moves_head || !now.unfinished.contains(it));
        if wanted.is_incomplete || would_end_the_users || would_need_resuming {
            return None;
        }
        let mut commands = unfinished.iter().filter_map(|&operation| quitting(operation)).collect_vec();
        let is_all_the_agents = takes_all && wanted.entries.is_empty() && was.unfinished.is_empty();
        if moves_head {
            commands.extend(self.moving_head()?);
            commands.extend(self.staging(wanted.entries.keys())?);
        } else if is_all_the_agents {
            commands.extend((!restaged.is_empty()).then(|| command(&["git", "reset", "-q"])));
        } else if takes_all && now.staged.overflow.is_some() {
            // With a path, a reset leaves a merge open.
            commands.push(command(&["git", "reset", "-q", "--", "."]));
            commands.extend(self.staging(wanted.entries.keys())?);
        } else {
            let unstaged =
                restaged.iter().filter(|name| matches!(wanted.entries.get(**name), None | Some(Staging::Intended)));
            let reset = ["git", "--literal-pathspecs", "reset", "-q", "--"];
            commands.extend(with_arguments(&reset, unstaged.map(|&name| name.clone()).collect()));
            commands.extend(self.staging(restaged.iter().copied())?);
        }
        // This checks out HEAD, which Git refuses while the index has conflicts.
        commands
            .extend(unfinished.contains(&GitOperation::Bisect).then(|| command(&["git", "bisect", "reset", "HEAD"])));
        Some(commands)
    }

    fn has_object(&self, id: &str) -> bool {
        ObjectId::from_hex(id.as_bytes()).is_ok_and(|id| self.objects.has(&id))
    }

    /// Returns to the target's branch if that has not moved, and otherwise starts a new branch at the target's commit.
    /// Every branch keeps its commits, and the mixed reset leaves the files alone.
    fn moving_head(&self) -> Option<Vec<Vec<String>>> {
        let (Head { branch, commit, .. }, now) = (&self.was.head, &self.now.head);
        let free_name = |purpose: &str, commit: &str| {
            let name = format!("{purpose}-{}", commit.get(..7)?);
            let numbered = (2..100).map(|count| format!("{name}-{count}"));
            [name.clone()].into_iter().chain(numbered).find(|name| !self.references.has_branch(name))
        };
        let enter = |branch: &str| command(&["git", "symbolic-ref", "HEAD", &format!("refs/heads/{branch}")]);
        let mut commands = Vec::new();
        if now.branch.is_none() && now.commit != *commit {
            // Nothing else may lead to the commits made on a detached HEAD.
            commands.push(command(&["git", "branch", &free_name("kept", now.commit.as_deref()?)?]));
        }
        match (branch.as_deref(), commit.as_deref()) {
            (_, Some(commit)) if !self.has_object(commit) => return None,
            (Some(branch), Some(commit)) if self.references.is_branch_at(branch, commit) => {
                commands.push(enter(branch))
            }
            (Some(_), Some(commit)) => {
                let name = free_name("rewound", commit)?;
                commands.extend([command(&["git", "branch", &name, commit.get(..12)?]), enter(&name)]);
            }
            (None, Some(commit)) => commands.push(command(&["git", "update-ref", "--no-deref", "HEAD", commit])),
            (Some(branch), None) if !self.references.has_branch(branch) => commands.push(enter(branch)),
            (_, None) => commands.push(enter(&free_name("rewound", "initial")?)),
        }
        commands.push(command(&["git", "reset", "-q"]));
        Some(commands)
    }

    /// Gives each of these paths its wanted entry, if it has one.
    fn staging<'n>(&self, names: impl Iterator<Item = &'n String>) -> Option<Vec<Vec<String>>> {
        let (mut removed, mut added, mut conflicted, mut intended) = (vec![], vec![], vec![], vec![]);
        for (name, staging) in names.filter_map(|name| self.wanted.entries.get_key_value(name)) {
            match staging {
                Staging::Entry { mode, id } if *mode == SUBMODULE_MODE || self.has_object(id) => {
                    added.extend(["--cacheinfo".into(), format!("{mode:o},{id},{name}")]);
                }
                Staging::Removed => removed.push(name.clone()),
                Staging::Intended => intended.push(name.clone()),
                // A reset forgets the conflicts that Git could bring back.
                Staging::Conflicted if !self.moves_head && self.now.staged.overflow.is_none() => {
                    conflicted.push(if name.starts_with('-') { format!("./{name}") } else { name.clone() });
                }
                Staging::Entry { .. } | Staging::Conflicted | Staging::Opaque => return None,
            }
        }
        let commands = [
            with_arguments(&["git", "update-index", "--force-remove", "--"], removed),
            with_arguments(&["git", "update-index", "--add", "--replace"], added),
            with_arguments(&["git", "update-index", "--unresolve"], conflicted),
            with_arguments(&["git", "--literal-pathspecs", "add", "--force", "--intent-to-add", "--"], intended),
        ];
        Some(commands.into_iter().flatten().collect())
    }
}

/// Unlike `--abort`, `--quit` changes neither files nor branches. It keeps an autostash in the stash.
fn quitting(operation: GitOperation) -> Option<Vec<String>> {
    let verb = match operation {
        GitOperation::Merge => "merge",
        GitOperation::Rebase => "rebase",
        GitOperation::Am => "am",
        GitOperation::CherryPick => "cherry-pick",
        GitOperation::Revert => "revert",
        GitOperation::Bisect => return None,
    };
    Some(command(&["git", verb, "--quit"]))
}

fn with_arguments(start: &[&str], arguments: Vec<String>) -> Option<Vec<String>> {
    (!arguments.is_empty()).then(|| [command(start), arguments].concat())
}
