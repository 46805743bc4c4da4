use std::collections::HashMap;
use std::fs;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use bstr::{ByteSlice, ByteVec};
use parking_lot::Mutex;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use crate::disk::platform::Event;
use crate::model::path::TreePath;
use crate::model::problem::Problem;

/// Local file systems, on which every change passes through this kernel: ext, XFS, Btrfs, tmpfs, overlayfs, F2FS, ZFS
/// and bcachefs.
const TRUSTED: [u32; 8] =
    [0xEF53, 0x5846_5342, 0x9123_683E, 0x0102_1994, 0x794C_7630, 0xF2F5_2010, 0x2FC1_2FC1, 0xCA45_1A4E];

/// The root and the mounts that the watches rely on. No event tells when these change, because a watch follows its
/// directory wherever that goes.
#[derive(PartialEq)]
struct Ground {
    /// The device and inode that the root's path leads to. They differ once a directory or link above it is replaced.
    root: Option<(u64, u64)>,
    /// The id and place of each mount inside the workspace.
    mounts: Vec<(Vec<u8>, PathBuf)>,
}

impl Ground {
    fn of(root: &Path) -> Self {
        let table = fs::read("/proc/self/mountinfo").unwrap_or_default();
        let mounts = table.lines().filter_map(|line| {
            let mut fields = line.split_str(" ");
            let (id, escaped) = (fields.next()?, fields.nth(3)?);
            let place =
                escaped.replace(r"\040", " ").replace(r"\011", "\t").replace(r"\012", "\n").replace(r"\134", "\\");
            Some((id.to_vec(), place.into_path_buf_lossy())).filter(|(_, place)| place.starts_with(root))
        });
        Self { mounts: mounts.collect(), root: fs::metadata(root).ok().map(|root| (root.dev(), root.ino())) }
    }
}

/// The kernel queues an event before the call that caused it returns. So the scan reads the queue itself, and once it
/// is empty every finished change has been seen. A watcher with a thread of its own could not promise that.
pub struct Watcher {
    queue: OwnedFd,
    root: PathBuf,
    ground: Ground,
    directories: Mutex<HashMap<i32, TreePath>>,
    exhausted: AtomicBool,
}

impl Watcher {
    /// Fails with the reason why the workspace has to be walked.
    pub fn start(root: &Path) -> Result<Self, Problem> {
        let file_system = rustix::fs::statfs(root).map_err(|error| Problem::of_io(&error.into()))?;
        if !TRUSTED.contains(&(file_system.f_type as u32)) {
            return Err(Problem::UntrustedFileSystem);
        }
        let queue = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC)
            .map_err(|error| Problem::NoInotify { cause: Problem::of_io(&error.into()).into() })?;
        Ok(Self {
            queue,
            root: root.to_owned(),
            ground: Ground::of(root),
            directories: Mutex::default(),
            exhausted: AtomicBool::new(false),
        })
    }

    /// Call this before listing the directory. Returns false if changes in it could go unseen.
    pub fn watch(&self, directory: &TreePath, path: &Path) -> bool {
        use WatchFlags as W;
        // A file that is mounted here can be written through its other path, which raises no event in this directory.
        if self.ground.mounts.iter().any(|(_, place)| place.parent() == Some(path)) {
            return false;
        }
        let changes = W::MODIFY | W::ATTRIB | W::CLOSE_WRITE | W::CREATE | W::DELETE | W::MOVE;
        let flags = changes | W::DELETE_SELF | W::MOVE_SELF | W::ONLYDIR | W::DONT_FOLLOW | W::EXCL_UNLINK;
        match inotify::add_watch(&self.queue, path, flags) {
            // A bind mount can show one directory at two paths, and its events name only the first.
            Ok(watch) => self.directories.lock().entry(watch).or_insert_with(|| directory.clone()) == directory,
            Err(error) => {
                self.exhausted.fetch_or(error == Errno::NOSPC, Ordering::Relaxed);
                false
            }
        }
    }

    /// Takes the queued events. Returns `None` when events were lost, a directory moved or the `Ground` changed. Only a
    /// new watcher and a walk can be trusted then.
    pub fn drain(&mut self) -> Option<Vec<Event>> {
        if Ground::of(&self.root) != self.ground {
            return None;
        }
        let directories = self.directories.get_mut();
        let mut buffer = [MaybeUninit::uninit(); 16 * 1024];
        let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
        let mut events = Vec::new();
        loop {
            let event = match reader.next() {
                Ok(event) => event,
                Err(Errno::AGAIN) => return Some(events),
                Err(_) => return None,
            };
            let flags = event.events();
            if flags.intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::MOVE_SELF | ReadFlags::UNMOUNT) {
                return None;
            }
            let Some(directory) = directories.get(&event.wd()).cloned() else { continue };
            if flags.contains(ReadFlags::IGNORED) {
                directories.remove(&event.wd());
            }
            let path = event.file_name().map_or_else(|| directory.clone(), |name| directory.join(name.to_bytes()));
            let (written, is_directory) = (flags.contains(ReadFlags::CLOSE_WRITE), flags.contains(ReadFlags::ISDIR));
            events.push(Event { directory, path, written, is_directory });
        }
    }

    /// Why this watcher should be given up for good.
    pub fn failure(&self) -> Option<Problem> {
        let exhausted = self.exhausted.load(Ordering::Relaxed);
        exhausted.then_some(Problem::NoWatchesLeft)
    }
}
