//! Mounts that only one test sees, and that end with it.

use std::process::Command;
use std::{env, thread};

const INSIDE: &str = "FILESNAP_TEST_OWN_MOUNTS";

/// Starts the calling test again in a mount namespace of its own, and runs `body` there.
pub fn in_own_mounts(body: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return body();
    }
    let test = thread::current().name().unwrap().to_owned();
    let mut again = Command::new("unshare");
    again.arg("-m").arg(env::current_exe().unwrap()).args(["--ignored", "--exact", &test]).env(INSIDE, "1");
    let output = again.output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(printed.contains("ok. 1 passed"), "{printed}");
}
