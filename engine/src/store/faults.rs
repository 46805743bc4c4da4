//! Hooks for the tests. Without the `faults` feature they compile to nothing.

#[cfg(not(feature = "faults"))]
pub use absent::*;
#[cfg(feature = "faults")]
pub use injected::*;

#[cfg(not(feature = "faults"))]
mod absent {
    #[inline(always)]
    pub fn step(_name: &str) -> std::io::Result<()> {
        Ok(())
    }

    #[inline(always)]
    pub fn clock(nanos: i64) -> i64 {
        nanos
    }

    #[cfg(unix)]
    #[inline(always)]
    pub fn is_cloud_only(_mode: u32) -> bool {
        false
    }

    #[cfg(windows)]
    #[inline(always)]
    pub fn hides_creation_times() -> bool {
        false
    }
}

#[cfg(feature = "faults")]
mod injected {
    use std::sync::LazyLock;
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::{env, io, process};

    /// `FILESNAP_FAULT=<step prefix>:<n>:<action>` acts at the nth matching step, or with `*` at each. The action is
    /// `kill`, `full` for a disk that is full from then on, or else a shell command.
    pub fn step(name: &str) -> io::Result<()> {
        static FAULT: LazyLock<String> = LazyLock::new(|| env::var("FILESNAP_FAULT").unwrap_or_default());
        static SEEN: AtomicUsize = AtomicUsize::new(0);
        let [prefix, nth, action] = FAULT.splitn(3, ':').collect::<Vec<_>>()[..] else { return Ok(()) };
        if !name.starts_with(prefix) {
            return Ok(());
        }
        let seen = SEEN.fetch_add(1, Ordering::SeqCst) + 1;
        let nth = if nth == "*" { seen } else { nth.parse().expect("a step count") };
        if seen == nth {
            eprintln!("fault at {name}");
        }
        match action {
            "full" if seen >= nth => Err(io::ErrorKind::StorageFull.into()),
            _ if seen != nth => Ok(()),
            "kill" => process::Command::new("sh").args(["-c", "kill -9 $PPID"]).status().map(drop),
            command => process::Command::new("sh").args(["-c", command]).status().map(drop),
        }
    }

    /// `FILESNAP_COARSE_CLOCK` rounds file times down to two seconds, as FAT does.
    pub fn clock(nanos: i64) -> i64 {
        static COARSE: LazyLock<bool> = LazyLock::new(|| env::var_os("FILESNAP_COARSE_CLOCK").is_some());
        if *COARSE { nanos - nanos.rem_euclid(2_000_000_000) } else { nanos }
    }

    /// With `FILESNAP_STICKY_IS_CLOUD`, the sticky bit stands in for the mark of a cloud placeholder.
    #[cfg(unix)]
    pub fn is_cloud_only(mode: u32) -> bool {
        static IS_ON: LazyLock<bool> = LazyLock::new(|| env::var_os("FILESNAP_STICKY_IS_CLOUD").is_some());
        *IS_ON && mode & 0o1000 != 0
    }

    /// `FILESNAP_NO_CREATION_TIMES` is for Wine, which passes off a file's last write as its creation.
    #[cfg(windows)]
    pub fn hides_creation_times() -> bool {
        static IS_ON: LazyLock<bool> = LazyLock::new(|| env::var_os("FILESNAP_NO_CREATION_TIMES").is_some());
        *IS_ON
    }
}
