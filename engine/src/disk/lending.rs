//! Copies installed packages into a scratch folder, and cuts every way from that folder back into the workspace.

use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rayon::prelude::*;

use crate::disk::directory_entries::Disk;
use crate::disk::platform;
use crate::model::control::Control;
use crate::model::error::{At, Result};
use crate::model::path::{TreePath, ordinary, path_to_bytes};
use crate::model::state::LinkTarget;

const LENT_BY_NAME: [&str; 4] = ["node_modules", "bower_components", ".pnpm-store", "site-packages"];
/// They hold what was compiled from other files than the copy's.
const CACHES: [&str; 4] = [".cache", ".vite", ".vite-temp", ".tmp"];
/// Where installers write absolute paths: scripts, `.pth` files and the finders of editable installs.
const FOLDERS_OF_POINTERS: [&str; 4] = ["bin", ".bin", "Scripts", "site-packages"];
const MAX_TEXT_BYTES: u64 = 1 << 20;
/// A native library this large is linked. Nothing writes into one, and they make up most of a large environment.
const MAX_COPIED_LIBRARY_BYTES: u64 = 32 << 20;

pub fn is_lendable(path: &Path) -> bool {
    LENT_BY_NAME.iter().any(|name| path.ends_with(name) && path.is_dir()) || path.join("pyvenv.cfg").is_file()
}

/// From the workspace to its copy.
#[derive(Clone, Copy)]
pub struct Relocation<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
}

impl Relocation<'_> {
    /// A root such as `/app` reads like a route or a URL, so a source that has it may mean something else.
    pub fn is_unmistakable(&self) -> bool {
        self.root.parent().is_some_and(|parent| parent.parent().is_some())
    }

    /// Where the copy of the link at `path` leads: into the copy if the original leads into the workspace, and otherwise
    /// to the same place.
    fn link(&self, path: &TreePath, target: &Path) -> PathBuf {
        let reached = TreePath::locate(self.root, &path.parent().under(self.root).join(target));
        if !reached.is_outside() {
            return if target.has_root() { reached.under(self.folder) } else { target.into() };
        }
        // The workspace may have another name, through a link above it.
        let reached = reached.under(self.root);
        let is_root =
            |above: &&Path| platform::real_path(above).is_ok_and(|real| ordinary(&real) == ordinary(self.root));
        let inside = reached.ancestors().find(is_root).and_then(|alias| reached.strip_prefix(alias).ok());
        inside.map_or_else(|| reached.clone(), |inside| self.folder.join(inside))
    }

    pub fn stored_link(&self, path: &TreePath, target: &LinkTarget) -> LinkTarget {
        let original = target.0.to_path_lossy();
        let moved = self.link(path, &original);
        if moved == original { target.clone() } else { LinkTarget(path_to_bytes(&moved).into()) }
    }

    /// Makes a text file of the copy name the copy wherever it names the workspace. It keeps its time.
    pub fn rewrite(&self, path: &Path) -> io::Result<()> {
        let found = path.symlink_metadata()?;
        let Some(text) = self.relocated_text(path, &found) else { return Ok(()) };
        fs::remove_file(path)?;
        let mut file = File::create_new(path)?;
        file.write_all(&text)?;
        file.set_modified(found.modified()?)?;
        file.set_permissions(found.permissions())
    }

    fn relocated_text(&self, path: &Path, found: &fs::Metadata) -> Option<Vec<u8>> {
        let text = (found.is_file() && found.len() <= MAX_TEXT_BYTES).then(|| fs::read(path).ok())??;
        let (root, folder) = (ordinary(self.root), ordinary(self.folder));
        let (root, folder) = (root.as_os_str().as_encoded_bytes(), folder.as_os_str().as_encoded_bytes());
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"-_.".contains(byte);
        let (mut relocated, mut done) = (Vec::new(), 0);
        for start in text.find_iter(root) {
            let (before, end) = (&text[..start], start + root.len());
            let follows_option = matches!(before, [.., b'-', b'I' | b'L']);
            if (follows_option || !before.last().is_some_and(is_in_name)) && !text.get(end).is_some_and(is_in_name) {
                relocated.extend([&text[done..start], folder].concat());
                done = end;
            }
        }
        (done > 0 && !text.contains(&0)).then(|| [&relocated, &text[done..]].concat())
    }
}

/// Copies a folder of packages, around what the copy has there already. A link would let a run write into the real
/// ones. Where the volume can, the copies share their blocks with the originals.
pub fn lend(directory: &TreePath, relocation: Relocation, control: &Control) -> Result<()> {
    control.check()?;
    let (real, copy) = (directory.under(relocation.root), directory.under(relocation.folder));
    fs::create_dir_all(&copy).at(&copy)?;
    // An install in the workspace may remove anything meanwhile.
    let entries: Vec<_> = fs::read_dir(&real).into_iter().flatten().flatten().collect();
    let holds_pointers = FOLDERS_OF_POINTERS.iter().any(|name| real.ends_with(name));
    entries.par_iter().try_for_each(|entry| {
        let (name, from) = (entry.file_name(), entry.path());
        let (path, to) = (directory.join(name.as_encoded_bytes()), copy.join(&name));
        let Ok(found) = entry.metadata() else { return Ok(()) };
        let existing = to.symlink_metadata();
        if found.is_dir() {
            let is_cache = real.ends_with("node_modules") && CACHES.iter().any(|cache| name == *cache);
            let is_taken = existing.is_ok_and(|existing| !existing.is_dir());
            return if is_cache || is_taken { Ok(()) } else { lend(&path, relocation, control) };
        }
        if existing.is_ok() {
            return Ok(());
        }
        let copied = if let Ok(target) = fs::read_link(&from) {
            link_to(&relocation.link(&path, &target), &to)
        } else if let Some(text) = holds_pointers.then(|| relocation.relocated_text(&from, &found)).flatten() {
            fs::write(&to, text).and_then(|()| fs::set_permissions(&to, found.permissions()))
        } else if found.len() > MAX_COPIED_LIBRARY_BYTES && is_native_library(&path) {
            link_to(&from, &to)
        } else if found.is_file() {
            // Python's compiled files hold the time of their source.
            fs::copy(&from, &to).map(|_| drop(found.modified().and_then(|time| File::open(&to)?.set_modified(time))))
        } else {
            Ok(())
        };
        if from.symlink_metadata().is_ok() { copied.at(&to) } else { Ok(()) }
    })
}

fn is_native_library(path: &TreePath) -> bool {
    path.name().split_str(".").skip(1).any(|part| matches!(part, b"so" | b"dylib"))
}

pub fn remove_caches(packages: &Path) -> io::Result<()> {
    CACHES.iter().try_for_each(|cache| remove(&packages.join(cache)))
}

/// Removes a path without following links.
pub fn remove(path: &Path) -> io::Result<()> {
    let Ok(found) = path.symlink_metadata() else { return Ok(()) };
    if found.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path).or_else(|_| fs::remove_dir(path)) }
}

fn link_to(target: &Path, link: &Path) -> io::Result<()> {
    let (directory, name) = link.parent().zip(link.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    let entry = Disk::open(&platform::real_path(directory)?)?.entry(&TreePath::new(name.as_encoded_bytes()), false)?;
    entry.directory.create_link(target, &entry.name)
}
