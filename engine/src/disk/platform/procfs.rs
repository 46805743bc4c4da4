//! Which programs have which files open, from Linux's `/proc`. It shows only the processes that this user may inspect.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use itertools::Itertools;

use crate::disk::platform::Opener;

pub fn openers(files: &[PathBuf]) -> Vec<Opener> {
    let by_name: HashMap<_, _> =
        files.iter().enumerate().map(|(index, file)| (file.file_name(), index)).into_group_map();
    let identity = |path: &Path| fs::metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()));
    let processes = entries(Path::new("/proc")).filter_map(|process| process.file_name()?.to_str()?.parse().ok());
    let mut openers = Vec::new();
    for process in processes {
        for descriptor in entries(Path::new(&format!("/proc/{process}/fd"))) {
            // A container sees the file under another directory, so the name narrows the search and the inode decides.
            let Ok(target) = fs::read_link(&descriptor) else { continue };
            for &file in by_name.get(&target.file_name()).into_iter().flatten() {
                if identity(&descriptor).is_some_and(|open| Some(open) == identity(&files[file])) {
                    // The link's own permissions show how the file was opened.
                    let writes = fs::symlink_metadata(&descriptor).is_ok_and(|link| link.mode() & 0o200 != 0);
                    openers.push(Opener { file, writes, program: Some(describe(process)) });
                }
            }
        }
    }
    openers
}

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Names a process without its arguments, which may hold a secret.
pub fn describe(process: i32) -> String {
    let command_line = fs::read(format!("/proc/{process}/cmdline")).unwrap_or_default();
    let program = command_line.split(|&byte| byte == 0 || byte == b' ').next().unwrap_or_default();
    match program.rsplit_str("/").next().filter(|name| !name.is_empty()) {
        Some(name) => format!("{} (pid {process})", name.as_bstr()),
        None => format!("pid {process}"),
    }
}
