//! Keeps a rule of a `.gitignore` with what it hides. Without it, the next `git add -A` would stage what the plan leaves.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::ByteSlice;
use itertools::Itertools;

use crate::disk::folding::Folding;
use crate::disk::patterns::Patterns;
use crate::disk::scan::Snapshot;
use crate::history::tally::unless_damaged;
use crate::model::error::Result;
use crate::model::git::LooseEnd;
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::plan::PlannedFile;
use crate::model::state::State;
use crate::model::tree::{Difference, Node};
use crate::ops::git_ignores::GitIgnores;
use crate::ops::plan::draft::{Draft, Planner};
use crate::store::Store;

const GITIGNORE: &[u8] = b".gitignore";

/// A `.gitignore` that the plan rewrites or deletes.
struct IgnoreFile {
    /// Each rule that the file has now.
    rules: Vec<(Vec<u8>, Patterns)>,
    planned: Vec<u8>,
    /// The indexes of the `rules` that have to stay.
    needed: BTreeSet<usize>,
    hidden: Vec<TreePath>,
}

/// The ignore files, by the directory that each is in.
type IgnoreFiles = BTreeMap<TreePath, IgnoreFile>;

fn rules_in(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).lines();
    lines.filter(|line| !line.trim().is_empty() && !line.starts_with(b"#"))
}

impl IgnoreFile {
    /// Returns `None` unless both sides can be read as rules.
    fn read(store: &Store, planned: &PlannedFile, folding: Folding) -> Result<Option<Self>> {
        let text_of = |state: &State| match state.content() {
            Some(content) => unless_damaged(store.bytes(content).map(Some)),
            None => Ok(state.is_absent().then(Vec::new)),
        };
        let compile = |rule: &[u8]| (rule.to_vec(), Patterns::lenient(&rule.to_str_lossy(), folding));
        Ok(text_of(&planned.file.before)?.zip(text_of(&planned.file.after)?).map(|(now, planned)| Self {
            rules: rules_in(&now).map(compile).collect(),
            planned,
            needed: BTreeSet::new(),
            hidden: vec![],
        }))
    }

    /// The last rule with an opinion decides.
    fn rule_hiding(&self, path: &Path, is_directory: bool) -> Option<usize> {
        let mut rules = self.rules.iter().enumerate().rev();
        let (index, hides) = rules.find_map(|(index, (_, rule))| Some((index, rule.ignores(path, is_directory)?)))?;
        hides.then_some(index)
    }

    /// The planned text, followed by the needed rules and their exceptions, such as `!.env.example` for `.env*`.
    fn text_with_needed_rules(&self) -> Vec<u8> {
        let is_exception = |index: usize, rule: &[u8]| {
            rule.strip_prefix(b"!").is_some_and(|name| {
                let name = name.trim_with(|c| c == '/').to_path_lossy();
                self.needed.range(..index).any(|&needed| self.rules[needed].1.ignores(&name, true) == Some(true))
            })
        };
        let ending = if self.planned.contains_str("\r\n") { "\r\n" } else { "\n" }.as_bytes();
        let mut text = self.planned.clone();
        if text.last().is_some_and(|&last| last != b'\n') {
            text.extend(ending);
        }
        for (index, (rule, _)) in self.rules.iter().enumerate() {
            if self.needed.contains(&index) || is_exception(index, rule) {
                text.extend([rule.as_slice(), ending].concat());
            }
        }
        text
    }
}

/// The directories that lead to a path, outermost first, and then the path. Git stops at the first that is ignored.
fn way_down(path: &TreePath, is_directory: bool) -> Vec<(TreePath, bool)> {
    let above = path.ancestors().collect_vec();
    above.into_iter().rev().map(|directory| (directory, true)).chain([(path.clone(), is_directory)]).collect()
}

/// Marks the rule that hides the path now, if one of these files has it.
fn need_rule_for(files: &mut IgnoreFiles, path: &TreePath, is_directory: bool) {
    for (step, is_directory) in way_down(path, is_directory) {
        for directory in step.ancestors().chain([TreePath::default()]) {
            let Some(file) = files.get_mut(&directory) else { continue };
            let name = &step.bytes()[directory.join(b"").bytes().len()..];
            if let Some(rule) = file.rule_hiding(&name.to_path_lossy(), is_directory) {
                file.needed.insert(rule);
                if file.hidden.last() != Some(&step) {
                    file.hidden.push(step.clone());
                }
                return;
            }
        }
    }
}

impl Planner<'_, '_> {
    /// Keeps the rules that hide what stays on disk. A user who asks for an ignore file by name gets it exactly as it
    /// was.
    pub(super) fn keep_ignore_rules(&self, draft: &mut Draft, now: &Snapshot, target: Hash) -> Result<Vec<LooseEnd>> {
        let mut files = IgnoreFiles::new();
        for (path, planned) in &draft.files {
            if path.name() == GITIGNORE && planned.selected && !path.is_outside() && !self.request.paths.contains(path)
            {
                let file = IgnoreFile::read(self.store, planned, now.exclusions.folding)?;
                files.extend(file.map(|file| (path.parent(), file)));
            }
        }
        if files.is_empty() {
            return Ok(vec![]);
        }
        let planned = files.iter().map(|(directory, file)| (directory.clone(), file.planned.clone())).collect();
        let mut planned_rules = GitIgnores::new(&self.locked.workspace.root, &now.exclusions, planned);
        let mut exposed = self.ignored_leftovers(draft, now, target)?;
        exposed.retain(|(path, is_directory)| !planned_rules.hides(path, *is_directory));
        exposed.iter().for_each(|(path, is_directory)| need_rule_for(&mut files, path, *is_directory));

        let mut loose_ends = Vec::new();
        for (directory, file) in files.into_iter().filter(|(_, file)| !file.needed.is_empty()) {
            let path = directory.join(GITIGNORE);
            let Some(PlannedFile { file: change, exact, .. }) = draft.files.remove(&path) else { continue };
            let text = file.text_with_needed_rules();
            let loses_a_rule = !rules_in(&text).eq(file.rules.iter().map(|(rule, _)| rule.as_slice()));
            let wanted = match change.before {
                State::File { mode, .. } if loses_a_rule => self.store.put(&text, mode)?,
                _ => change.before.clone(),
            };
            let point_side = exact.unwrap_or(change.after.clone());
            draft.propose(change.ending_in(point_side), Ok(wanted));
            // If the ignore file was moved here, its old place still gets it back.
            draft.bonds.retain(|bond| !bond.paths().contains(&&path));
            loose_ends.push(LooseEnd::IgnoreRules {
                path: path.to_string(),
                hides: file.hidden[0].to_string(),
                others: file.hidden.len() - 1,
            });
        }
        Ok(loose_ends)
    }

    /// The git-ignored paths that will remain different from the target, each with whether it is a directory.
    fn ignored_leftovers(&self, draft: &Draft, now: &Snapshot, target: Hash) -> Result<Vec<(TreePath, bool)>> {
        let mut leftovers = Vec::new();
        for Difference { path, after: on_disk, git_ignored, .. } in self.store.differences(target, now.tree)?.iter() {
            let goes_back = draft.files.get(path).is_some_and(|planned| planned.selected && planned.exact.is_none());
            let stays = match on_disk {
                Node::Absent => false,
                // Git sees only files, and those that the scan listed are differences of their own.
                Node::Directory { .. } => self.store.inside(on_disk)?.rest.is_some(),
                _ => !goes_back,
            };
            if *git_ignored && stays {
                let found = path.under(&self.locked.workspace.root).symlink_metadata();
                leftovers.extend(found.ok().map(|found| (path.clone(), found.is_dir())));
            }
        }
        Ok(leftovers)
    }
}
