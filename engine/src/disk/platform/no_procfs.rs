//! Without `/proc`, only a lock or a sharing mode shows that a file is open.

use std::path::PathBuf;

use crate::disk::platform::Opener;

pub fn openers(files: &[PathBuf]) -> Vec<Opener> {
    files.iter().enumerate().filter_map(|(index, file)| super::locker(index, file)).collect()
}

#[cfg(unix)]
pub fn describe(process: i32) -> String {
    format!("pid {process}")
}
