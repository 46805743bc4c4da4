use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{
    Dir, DirBuilder, DirBuilderExt as _, MetadataExt as _, OpenOptions, OpenOptionsExt as _, PermissionsExt as _,
};
use rustix::fs::{AtFlags, Gid, Mode, OFlags, Uid, chownat, openat};

use crate::disk::platform::attributes::carry_over;
use crate::disk::platform::os::{HAS_CLOUD_FILES, PERMISSION_BITS};
use crate::disk::platform::{Flush, Kind, cloud_only, is_bound_by_permissions, stat};
use crate::model::state::{Owner, SET_ID_BITS};
use crate::store::faults;

/// An open directory. Each method acts on one name in it, and follows no link.
pub struct Directory(Dir);

impl Directory {
    pub fn open(path: &Path) -> io::Result<Self> {
        Dir::open_ambient_dir(path, ambient_authority()).map(Self)
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        self.0.try_clone().map(Self)
    }

    pub fn enter(&self, name: &Path) -> io::Result<Self> {
        if HAS_CLOUD_FILES && self.kind(name)? == Kind::CloudOnly {
            return Err(cloud_only());
        }
        self.0.open_dir_nofollow(name).map(Self)
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        self.0.entries()?.map(|entry| Ok(entry?.file_name())).collect()
    }

    pub fn kind(&self, name: &Path) -> io::Result<Kind> {
        let metadata = self.0.symlink_metadata(name)?;
        #[cfg(target_os = "macos")]
        if rustix::fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?.st_flags & super::os::SF_DATALESS != 0 {
            return Ok(Kind::CloudOnly);
        }
        let mode = metadata.mode() & PERMISSION_BITS;
        Ok(match () {
            () if faults::is_cloud_only(mode) => Kind::CloudOnly,
            () if metadata.is_symlink() => Kind::Link,
            () if metadata.is_dir() => Kind::Directory { mode },
            () if metadata.is_file() => Kind::File { size: metadata.len(), mode },
            () => Kind::Special,
        })
    }

    pub fn read_link(&self, name: &Path) -> io::Result<PathBuf> {
        self.0.read_link_contents(name)
    }

    pub fn open_file(&self, name: &Path) -> io::Result<File> {
        Ok(self.0.open_with(name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))?.into_std())
    }

    pub fn open_to_set_times(&self, name: &Path) -> io::Result<File> {
        self.open_file(name)
    }

    /// The new file is owner-only until it is complete, since the final mode may be stricter than the umask.
    pub fn create_file(&self, name: &Path) -> io::Result<File> {
        Ok(self.0.open_with(name, OpenOptions::new().write(true).create_new(true).mode(0o600))?.into_std())
    }

    /// Gives a new file its owner, its mode, and the extended attributes of the file that it replaces. It is never made
    /// to run as anyone but its recorded owner, and never as root on a guess.
    pub fn finish_file(&self, file: &File, mode: u32, recorded: Option<Owner>, replaces: &Path) -> io::Result<()> {
        if let Some(Owner { user, group }) = self.owner_for(replaces, recorded)? {
            let _ = fchown(file, Some(user), Some(group));
        }
        if matches!(self.kind(replaces), Ok(Kind::File { .. })) {
            carry_over(&self.open_file(replaces)?, file)?;
        }
        let may_run_as = |owner: Owner| recorded.map_or(owner.user != 0, |recorded| recorded == owner);
        let is_safe = mode & SET_ID_BITS == 0 || may_run_as(stat(&file.metadata()?).owner);
        file.set_permissions(Permissions::from_mode(if is_safe { mode } else { mode & !SET_ID_BITS }))
    }

    /// Gives a new link or directory its owner.
    pub fn set_owner(&self, name: &Path, recorded: Option<Owner>) -> io::Result<()> {
        if let Some(Owner { user, group }) = self.owner_for(name, recorded)? {
            let (user, group) = (Uid::from_raw(user), Gid::from_raw(group));
            let _ = chownat(&self.0, name, Some(user), Some(group), AtFlags::SYMLINK_NOFOLLOW);
        }
        Ok(())
    }

    /// The owner for something new called `name`: the one that its point recorded, or else that of the file which it
    /// replaces, or else this directory's. Only root may give a file away, so for anyone else it stays theirs, as after
    /// any atomic save.
    fn owner_for(&self, name: &Path, recorded: Option<Owner>) -> io::Result<Option<Owner>> {
        let owner = |metadata: cap_std::fs::Metadata| Owner { user: metadata.uid(), group: metadata.gid() };
        let replaced = self.0.symlink_metadata(name).ok().filter(|metadata| metadata.is_file()).map(owner);
        let inherited = owner(self.0.dir_metadata()?);
        Ok(recorded.or(replaced).or(Some(inherited).filter(|_| !is_bound_by_permissions())))
    }

    pub fn create_directory(&self, name: &Path, mode: u32) -> io::Result<()> {
        self.0.create_dir_with(name, DirBuilder::new().mode(mode))
    }

    /// The caller has checked that `name` is a directory. A link put there since cannot lead out of this one.
    pub fn set_mode(&self, name: &Path, mode: u32) -> io::Result<()> {
        self.0.set_permissions(name, cap_std::fs::Permissions::from_mode(mode))
    }

    pub fn create_link(&self, target: &Path, name: &Path) -> io::Result<()> {
        self.0.symlink_contents(target, name)
    }

    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.0.rename(from, &self.0, to)
    }

    /// Renames `temporary` over the file or link `name`, if there is one.
    pub fn replace(&self, temporary: &Path, name: &Path) -> io::Result<()> {
        self.rename(temporary, name)
    }

    /// Adds this directory's names and mode to the flush.
    pub fn flush(&self, flush: &Flush) -> io::Result<()> {
        // The handle itself may be one that only names the directory, and cannot be synced.
        flush.add(openat(&self.0, ".", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?.into())
    }

    /// Removes a file or a link.
    pub fn remove_file(&self, name: &Path) -> io::Result<()> {
        self.0.remove_file(name)
    }

    pub fn remove_directory(&self, name: &Path) -> io::Result<()> {
        self.0.remove_dir(name)
    }
}
