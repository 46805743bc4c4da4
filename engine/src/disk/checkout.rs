//! Keeps a scratch folder equal to one point after another, for a command to be tried on each.

use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::disk::directory_entries::Disk;
use crate::disk::export::{Written, refuse_unless_empty, write_into};
use crate::disk::identity::identity_at;
use crate::disk::platform;
use crate::disk::scan::context::Site;
use crate::history::builds::is_build_output;
use crate::model::error::{At, Result};
use crate::model::hash::Hash;
use crate::model::path::TreePath;
use crate::model::project::Identity;
use crate::model::restore::{OWNER_ACCESS, Write};
use crate::model::state::{Reason, State};
use crate::model::tree::{Entry, Node, Tree};

/// What a command needs and does not write. Caches are not lent, since the command would write into the workspace's.
const LENT_BY_NAME: [&str; 4] = ["node_modules", "bower_components", ".pnpm-store", "site-packages"];
const CACHES_IN_MODULES: [&str; 4] = [".cache", ".vite", ".vite-temp", ".tmp"];

/// A file that points into the project, such as a `.pth` file or a script, is no larger than this.
const MAX_POINTER_BYTES: u64 = 64 << 10;

/// How a checkout left the folder.
#[derive(Serialize, Deserialize)]
struct Token {
    tree: Hash,
    /// By the files' clock.
    finished: i64,
    folder: Option<Identity>,
}

#[derive(Default, Serialize, TS)]
pub struct CheckedOut {
    /// For the next checkout into the same folder.
    pub token: String,
    pub written: usize,
    pub removed: usize,
    /// The dependency folders that lead into the workspace.
    pub lent: Vec<String>,
}

struct Checkout<'a> {
    site: Site<'a>,
    folder: &'a Path,
    finished: i64,
    writes: Vec<Write>,
    lent: Vec<TreePath>,
    removed: usize,
}

/// Makes the folder match the tree. Everything else in the folder is deleted, so the folder must be empty or be the one
/// that `after` was given for.
pub fn check_out(site: Site, tree: Hash, folder: &Path, after: Option<&str>) -> Result<CheckedOut> {
    let earlier = after
        .and_then(|token| serde_json::from_str::<Token>(token).ok())
        .filter(|token| token.folder == identity_at(folder));
    if earlier.is_none() {
        refuse_unless_empty(folder)?;
    }
    let was = earlier.as_ref().map(|token| site.store.tree(token.tree)).transpose()?.unwrap_or_default();
    let finished = earlier.map_or(0, |token| token.finished);
    let mut checkout = Checkout { site, folder, finished, writes: vec![], lent: vec![], removed: 0 };
    checkout.compare(&TreePath::default(), &was, &*site.store.tree(tree)?)?;

    let Checkout { mut writes, lent, removed, .. } = checkout;
    writes.iter_mut().for_each(|write| write.is_output = is_build_output(site.store, tree, &write.path));
    let Written { files, failed } = write_into(site.store, writes, folder, site.control)?;
    if let Some(failure) = failed.into_iter().next() {
        return Err(failure.into_error(folder));
    }
    lent.iter().try_for_each(|path| {
        lend(&path.under(site.root), &path.under(folder), site.root, folder).at(&path.under(folder))
    })?;

    // Whatever the command writes is then younger than all that was written here.
    let now = jiff::Timestamp::now().as_nanosecond() as i64;
    while platform::file_clock() <= now {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let token = Token { tree, finished: platform::file_clock(), folder: identity_at(folder) };
    let token = serde_json::to_string(&token).expect("a token always encodes");
    Ok(CheckedOut { token, written: files, removed, lent: lent.iter().map(ToString::to_string).collect() })
}

impl Checkout<'_> {
    fn compare(&mut self, directory: &TreePath, was: &Tree, is: &Tree) -> Result<()> {
        self.site.control.check()?;
        let store = self.site.store;
        // The rest of a lent folder is links that are already right.
        let is_lent = self.lent.iter().any(|lent| lent.covers(directory));
        for entry in fs::read_dir(directory.under(self.folder)).into_iter().flatten().flatten().filter(|_| !is_lent) {
            let name = entry.file_name();
            if is.node(name.as_encoded_bytes()).is_none_or(|node| *node == Node::Absent) {
                self.remove(&entry.path())?;
            }
        }
        for Entry { name, node, .. } in is.entries.iter().filter(|entry| !entry.name.contains(&b'/')) {
            let (path, inside) = (directory.join(name), store.inside(node)?);
            let on_disk = path.under(self.folder);
            let is_dependency =
                !is_lent && inside.rest == Some(Reason::Dependency) && is_lendable(&path.under(self.site.root));
            self.lent.extend(is_dependency.then(|| path.clone()));
            let Some(state) = node.state().ok().filter(|state| !state.is_absent()) else {
                if !is_dependency {
                    self.remove(&on_disk)?;
                }
                continue;
            };
            let is_right = on_disk.symlink_metadata().is_ok_and(|found| match state {
                State::Directory { .. } => found.is_dir(),
                _ => was.node(name) == Some(node) && platform::stat(&found).stamp.changed < self.finished,
            });
            if !is_right {
                self.remove(&on_disk)?;
                // A directory stays writable, so that the next checkout can clear it.
                let state =
                    state.directory_mode().map_or(state.clone(), |mode| State::Directory { mode: mode | OWNER_ACCESS });
                self.writes.push(Write::new(path.clone(), State::Absent, state));
            }
            if state.is_directory() {
                let was_inside = was.node(name).filter(|_| is_right).map(|node| store.inside(node)).transpose()?;
                self.compare(&path, &was_inside.unwrap_or_default(), &inside)?;
            }
        }
        Ok(())
    }

    /// Removes a path without following links.
    fn remove(&mut self, path: &Path) -> Result<()> {
        let Ok(found) = path.symlink_metadata() else { return Ok(()) };
        self.removed += 1;
        if found.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path).or_else(|_| fs::remove_dir(path)) }
            .at(path)
    }
}

fn is_lendable(real: &Path) -> bool {
    LENT_BY_NAME.iter().any(|name| real.ends_with(name) && real.is_dir()) || real.join("pyvenv.cfg").is_file()
}

/// Lends a dependency folder to the copy by linking each package. Links that lead back into the project, as in a
/// monorepo or an editable install, are pointed at the copy. A command that writes inside a package still changes the
/// workspace's package.
fn lend(real: &Path, copy: &Path, root: &Path, folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(copy)?;
    for entry in fs::read_dir(real)? {
        let entry = entry?;
        let (name, link) = (entry.file_name(), copy.join(entry.file_name()));
        if holds_packages(real, &name.to_string_lossy()) && entry.file_type()?.is_dir() {
            lend(&entry.path(), &link, root, folder)?;
        } else if link.symlink_metadata().is_err() && !CACHES_IN_MODULES.iter().any(|cache| name == *cache) {
            if let Some(text) = small_file(&entry).filter(|text| text.contains_str(root.as_os_str().as_encoded_bytes()))
            {
                fs::write(
                    &link,
                    text.replace(root.as_os_str().as_encoded_bytes(), folder.as_os_str().as_encoded_bytes()),
                )?;
                fs::set_permissions(&link, entry.metadata()?.permissions())?;
                continue;
            }
            let target = match fs::read_link(entry.path()) {
                Ok(target) => target.strip_prefix(root).map_or(target.clone(), |inside| folder.join(inside)),
                Err(_) => entry.path(),
            };
            link_to(&target, &link)?;
        }
    }
    Ok(())
}

/// Whether this name in a lent directory holds packages, and is not a package itself.
fn holds_packages(directory: &Path, name: &str) -> bool {
    if directory.ends_with("node_modules") {
        return name.starts_with('@') || name == ".bin";
    }
    ["bin", "Scripts", "lib", "Lib", "site-packages"].contains(&name) && !directory.ends_with("site-packages")
        || (directory.ends_with("lib") && name.starts_with("py"))
}

fn small_file(entry: &fs::DirEntry) -> Option<Vec<u8>> {
    entry.metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_POINTER_BYTES)?;
    fs::read(entry.path()).ok().filter(|bytes| !bytes.contains(&0))
}

fn link_to(target: &Path, link: &Path) -> std::io::Result<()> {
    let (directory, name) = link.parent().zip(link.file_name()).ok_or(std::io::ErrorKind::InvalidInput)?;
    let entry = Disk::open(&platform::real_path(directory)?)?.entry(&TreePath::new(name.as_encoded_bytes()), false)?;
    entry.directory.create_link(target, &entry.name)
}
