use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::windows::fs::{FileTypeExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::disk::platform::os::{ERROR_SHARING_VIOLATION, FILE_FLAG_OPEN_REPARSE_POINT};
use crate::disk::platform::{Flush, Kind, cloud_only, is_cloud_only, literal, open_to_read, stat};
use crate::model::problem::Problem;
use crate::model::state::Owner;

const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
const FILE_SHARE_READ_AND_WRITE: u32 = 0x1 | 0x2;
const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
const ERROR_PRIVILEGE_NOT_HELD: i32 = 1314;

/// An open directory. Each method acts on one name in it, and follows no link.
///
/// It goes by literal paths, which also reach a network share, a long path and a name such as `aux.c`. They keep leading
/// here because nobody can rename or delete a directory that is held open in this way.
pub struct Directory {
    path: PathBuf,
    /// This directory, and those that it was entered through.
    held: Vec<Arc<File>>,
}

fn hold(path: &Path) -> io::Result<Arc<File>> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    let held = File::options().read(true).custom_flags(flags).share_mode(FILE_SHARE_READ_AND_WRITE).open(path)?;
    // A link or a junction does not count as a directory.
    if held.metadata()?.is_dir() { Ok(held.into()) } else { Err(ErrorKind::NotADirectory.into()) }
}

impl Directory {
    pub fn open(path: &Path) -> io::Result<Self> {
        let path = literal(path).into_owned();
        Ok(Self { held: vec![hold(&path)?], path })
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self { path: self.path.clone(), held: self.held.clone() })
    }

    fn path_of(&self, name: &Path) -> io::Result<PathBuf> {
        // A colon would name a drive, or a stream of another file.
        if name.as_os_str().as_encoded_bytes().contains(&b':') {
            return Err(ErrorKind::InvalidFilename.into());
        }
        Ok(self.path.join(name))
    }

    pub fn enter(&self, name: &Path) -> io::Result<Self> {
        if self.kind(name)? == Kind::CloudOnly {
            return Err(cloud_only());
        }
        let path = self.path_of(name)?;
        Ok(Self { held: [&self.held[..], &[hold(&path)?]].concat(), path })
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        fs::read_dir(&self.path)?.map(|entry| Ok(entry?.file_name())).collect()
    }

    pub fn kind(&self, name: &Path) -> io::Result<Kind> {
        let metadata = fs::symlink_metadata(self.path_of(name)?)?;
        let mode = stat(&metadata).mode;
        Ok(match () {
            () if is_cloud_only(&metadata) => Kind::CloudOnly,
            () if metadata.is_symlink() => Kind::Link,
            () if metadata.is_dir() => Kind::Directory { mode },
            () if metadata.is_file() => Kind::File { size: metadata.len(), mode },
            () => Kind::Special,
        })
    }

    pub fn read_link(&self, name: &Path) -> io::Result<PathBuf> {
        fs::read_link(self.path_of(name)?)
    }

    pub fn open_file(&self, name: &Path) -> io::Result<File> {
        open_to_read(&self.path_of(name)?)
    }

    pub fn open_to_set_times(&self, name: &Path) -> io::Result<File> {
        let path = self.path_of(name)?;
        File::options().access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(path)
    }

    pub fn create_file(&self, name: &Path) -> io::Result<File> {
        File::create_new(self.path_of(name)?)
    }

    pub fn finish_file(&self, file: &File, mode: u32, _recorded: Option<Owner>, _replaces: &Path) -> io::Result<()> {
        let mut permissions = file.metadata()?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        file.set_permissions(permissions)
    }

    /// Does nothing, since a new file inherits its directory's access rules.
    pub fn set_owner(&self, _name: &Path, _recorded: Option<Owner>) -> io::Result<()> {
        Ok(())
    }

    pub fn create_directory(&self, name: &Path, _mode: u32) -> io::Result<()> {
        fs::create_dir(self.path_of(name)?)
    }

    pub fn set_mode(&self, _name: &Path, _mode: u32) -> io::Result<()> {
        Ok(())
    }

    pub fn create_link(&self, target: &Path, name: &Path) -> io::Result<()> {
        // Windows does not follow a relative link that is spelled with `/`.
        let (target, link) = (PathBuf::from(target.to_string_lossy().replace('/', "\\")), self.path_of(name)?);
        let created =
            if self.path.join(&target).is_dir() { symlink_dir(&target, link) } else { symlink_file(&target, link) };
        created.map_err(|error| match error.raw_os_error() {
            Some(ERROR_PRIVILEGE_NOT_HELD) => io::Error::other(Problem::NeedsDeveloperMode),
            _ => error,
        })
    }

    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(self.path_of(from)?, self.path_of(to)?)
    }

    /// Renames `temporary` over the file or link `name`, if there is one.
    pub fn replace(&self, temporary: &Path, name: &Path) -> io::Result<()> {
        displace(&self.path_of(name)?, || self.rename(temporary, name))
    }

    /// Does nothing, since NTFS journals names and cannot flush a directory.
    pub fn flush(&self, _flush: &Flush) -> io::Result<()> {
        Ok(())
    }

    /// Removes a file or a link.
    pub fn remove_file(&self, name: &Path) -> io::Result<()> {
        let path = self.path_of(name)?;
        let leads_to_directory = fs::symlink_metadata(&path)?.file_type().is_symlink_dir();
        displace(&path, || if leads_to_directory { fs::remove_dir(&path) } else { fs::remove_file(&path) })
    }

    pub fn remove_directory(&self, name: &Path) -> io::Result<()> {
        fs::remove_dir(self.path_of(name)?)
    }
}

/// Runs a rename over, or a removal of, the file at `path`. Windows refuses both while the file is read-only, and while
/// an indexer or a virus scanner has it open for a moment.
fn displace(path: &Path, act: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let stamp = || fs::symlink_metadata(path).ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
    let checked = stamp();
    let file = fs::symlink_metadata(path).ok().filter(Metadata::is_file);
    let read_only = file.map(|metadata| metadata.permissions()).filter(fs::Permissions::readonly);
    if let Some(mut writable) = read_only.clone() {
        #[expect(clippy::permissions_set_readonly_false, reason = "on Windows it only clears the attribute")]
        writable.set_readonly(false);
        fs::set_permissions(path, writable)?;
    }
    let in_use = |error: &io::Error| {
        error.kind() == ErrorKind::PermissionDenied || error.raw_os_error() == Some(ERROR_SHARING_VIOLATION)
    };
    let mut outcome = act();
    for pause in [10, 50, 200] {
        if outcome.as_ref().is_err_and(in_use) {
            std::thread::sleep(Duration::from_millis(pause));
            // Whoever had it open may have been writing bytes that no rescue holds.
            if stamp() != checked {
                break;
            }
            outcome = act();
        }
    }
    if let (Err(_), Some(permissions)) = (&outcome, read_only) {
        fs::set_permissions(path, permissions)?;
    }
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::path::TreePath;

    #[test]
    #[ignore = "FILESNAP_TEST_SHARE must name a folder on a share"]
    fn names_on_a_share_are_located_made_replaced_and_removed() {
        let scratch = tempfile::tempdir_in(std::env::var_os("FILESNAP_TEST_SHARE").unwrap()).unwrap();
        let root = literal(scratch.path());
        assert!(root.to_string_lossy().starts_with(r"\\?\UNC\"), "{root:?}");
        assert_eq!(TreePath::locate(&root, &scratch.path().join("src/a")), "src/a".into());
        let outside = TreePath::locate(&root, Path::new(r"..\other"));
        assert_eq!(outside.under(&root), scratch.path().with_file_name("other"));

        let [folder, temporary, name] = ["src", "temporary", "a"].map(Path::new);
        let top = Directory::open(&root).unwrap();
        top.create_directory(folder, 0o755).unwrap();
        let inner = top.enter(folder).unwrap();
        for size in [1, 2] {
            inner.create_file(temporary).unwrap().set_len(size).unwrap();
            inner.replace(temporary, name).unwrap();
            assert!(inner.kind(name).unwrap() == Kind::File { size, mode: 0o644 });
            assert_eq!(inner.names().unwrap(), ["a"]);
        }
        inner.remove_file(name).unwrap();
        drop(inner);
        top.remove_directory(folder).unwrap();
        assert!(top.names().unwrap().is_empty());
    }
}
