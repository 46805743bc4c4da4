use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::Event;
use crate::TreePath;

/// Local file systems, on which every change passes through this kernel: ext, XFS, Btrfs, tmpfs, overlayfs, F2FS, ZFS
/// and bcachefs.
const TRUSTED: [u32; 8] =
    [0xEF53, 0x5846_5342, 0x9123_683E, 0x0102_1994, 0x794C_7630, 0xF2F5_2010, 0x2FC1_2FC1, 0xCA45_1A4E];

/// The kernel queues an event before the call that caused it returns. So the scan reads the queue itself, and once it
/// is empty every finished change has been seen. A watcher with a thread of its own could not promise that.
pub struct Watcher {
    queue: OwnedFd,
    directories: Mutex<HashMap<i32, TreePath>>,
    exhausted: AtomicBool,
}

impl Watcher {
    /// Fails with the reason why the workspace has to be walked.
    pub fn start(root: &Path) -> Result<Self, String> {
        let file_system = rustix::fs::statfs(root).map_err(|error| error.to_string())?;
        if !TRUSTED.contains(&(file_system.f_type as u32)) {
            return Err("the workspace is on a file system that may change unseen, such as a network mount".into());
        }
        let queue = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC)
            .map_err(|error| format!("inotify is not available ({error}); raise fs.inotify.max_user_instances"))?;
        Ok(Self { queue, directories: Mutex::default(), exhausted: AtomicBool::new(false) })
    }

    /// Call this before listing the directory. False if changes in it could go unseen.
    pub fn watch(&self, directory: &TreePath, path: &Path) -> bool {
        use WatchFlags as W;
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

    /// `None` when events were lost or a directory moved. Only a new watcher and a walk can be trusted then.
    pub fn drain(&mut self) -> Option<Vec<Event>> {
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
            events.push(Event { directory, path, written: flags.contains(ReadFlags::CLOSE_WRITE) });
        }
    }

    /// Why this watcher should be given up for good.
    pub fn failure(&self) -> Option<String> {
        let exhausted = self.exhausted.load(Ordering::Relaxed);
        exhausted.then(|| "no inotify watches are left; raise fs.inotify.max_user_watches".into())
    }
}
