//! Tells a new file from one that was moved in, where its birth time cannot. On macOS, `tar` and `cp -p` pull that time
//! back to the old modification time. But APFS numbers files in the order that they are made, so each scan makes one.

use std::fs;
use std::path::Path;

use crate::disk::platform;
use crate::disk::platform::Stat;
use crate::store::files::open_private;

const NAME: &str = "scan.mark";

/// The empty file that a scan made in the store's directory as it began.
pub struct Mark(Stat);

impl Mark {
    /// Leaves a new mark and returns the last one. Without a mark, birth times are trusted, so a rewind spares more
    /// files.
    pub fn renew(store_directory: &Path) -> Option<Self> {
        if !platform::numbers_files_in_order(store_directory) {
            return None;
        }
        let path = store_directory.join(NAME);
        let last = platform::lstat(&path).ok().map(|file| Self(platform::stat(&file)));
        let _ = fs::remove_file(&path);
        let _ = open_private(&path);
        last
    }

    /// Whether the file was made after `horizon`, whatever its birth time says.
    pub fn proves_younger(&self, file: &Stat, horizon: i64) -> bool {
        let Self(mark) = self;
        mark.device == file.device && mark.born >= Some(horizon) && mark.stamp.inode < file.stamp.inode
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::disk::platform::Stamp;

    fn file(device: u64, inode: u64, born: i64) -> Stat {
        let stamp = Stamp { size: 0, modified: born, changed: born, inode };
        Stat { stamp, mode: 0o644, links: 1, device, owner: Default::default(), born: Some(born) }
    }

    #[test]
    fn only_a_later_number_on_the_same_volume_after_a_recent_mark_proves_a_file_new() {
        let (mark, horizon) = (Mark(file(1, 500, 1000)), 990);
        let (unpacked, moved_in, on_another_volume) = (file(1, 501, 3), file(1, 499, 3), file(2, 501, 3));
        assert!(mark.proves_younger(&unpacked, horizon));
        assert!(!mark.proves_younger(&moved_in, horizon));
        assert!(!mark.proves_younger(&on_another_volume, horizon));
        assert!(!mark.proves_younger(&unpacked, 1001));
    }
}
