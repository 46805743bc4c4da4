//! What a scan knows of one name so far.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::disk::platform;
use crate::disk::platform::Stat;
use crate::model::hash::Hash;
use crate::model::path::{ordinary, path_to_bytes};
use crate::model::state::Reason;
use crate::model::tree::Node;

pub enum Found {
    File {
        stat: Stat,
        content: Option<Hash>,
        /// The file was read so soon after a change that another change could leave the same stamp.
        racy: bool,
    },
    Directory(Stat),
    Node(Node),
}

impl Found {
    pub fn of(metadata: io::Result<Metadata>, path: impl Fn() -> PathBuf, max_file_bytes: u64) -> Self {
        let metadata = match metadata {
            Ok(metadata) => metadata,
            Err(error) => return Self::failed(&error),
        };
        let stat = platform::stat(&metadata);
        if platform::is_cloud_only(&metadata) {
            Self::Node(Node::unknown(Reason::Unreadable))
        } else if metadata.is_symlink() {
            let link = |target: PathBuf| Self::Node(Node::Link { target: path_to_bytes(&target).into() });
            fs::read_link(platform::literal(&path())).map_or_else(|error| Self::failed(&error), link)
        } else if metadata.is_dir() {
            Self::Directory(stat)
        } else if !metadata.is_file() {
            Self::Node(Node::unknown(Reason::Special))
        } else if stat.stamp.size > max_file_bytes {
            Self::left_out(Reason::TooLarge, &stat)
        } else {
            Self::File { stat, content: None, racy: false }
        }
    }

    pub fn failed(error: &io::Error) -> Self {
        let is_absent = matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
        Self::Node(if is_absent { Node::Absent } else { Node::unknown(Reason::Unreadable) })
    }

    pub fn left_out(reason: Reason, stat: &Stat) -> Self {
        Self::Node(Node::Unknown { reason, stamp: (stat.stamp.modified as u64 ^ stat.stamp.size.rotate_left(32)) | 1 })
    }

    /// Anything that has been neither read nor listed counts as not looked at.
    pub fn node(&self) -> Node {
        match *self {
            Self::File { stat, content: Some(content), .. } => {
                Node::File { content, size: stat.stamp.size, mode: stat.mode }
            }
            Self::Node(ref node) => node.clone(),
            _ => Node::unknown(Reason::Unvisited),
        }
    }
}

/// Like `lstat`, but refuses a path that now leads through a link, since it names another file than was declared.
pub fn look_outside(path: &Path) -> io::Result<Metadata> {
    let parent = path.parent().unwrap_or(path);
    if platform::real_path(parent)? == ordinary(parent) {
        platform::lstat(path)
    } else {
        Err(ErrorKind::InvalidInput.into())
    }
}
