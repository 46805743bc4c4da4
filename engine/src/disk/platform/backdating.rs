//! Build output is dated far back, so that it is older than every source and `make` builds it again.

use std::fs::File;
use std::io;
use std::time::{Duration, SystemTime};

/// Output gets the present less this, and no fixed date: where a system keeps no time of change, as on Windows, the stat
/// cache tells two versions apart by this time alone.
pub const BACKDATED_BY: Duration = Duration::from_secs(20 * 365 * 24 * 60 * 60);

pub fn backdate(file: &File) -> io::Result<()> {
    file.set_modified(SystemTime::now() - BACKDATED_BY)
}
