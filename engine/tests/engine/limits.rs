//! Large inputs under a cap on memory and CPU time. A cap that is hit kills the engine, and fails the test.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

use crate::support::{Sandbox, noise, rounds};

/// Returns the peak resident memory in MB, from the kernel's own record.
fn peak_megabytes(sandbox: &Sandbox, requests: &[&str]) -> u64 {
    let mut serve = sandbox.serve();
    let limit = |resource, most| {
        let limit = rustix::process::Rlimit { current: Some(most), maximum: Some(most) };
        rustix::process::prlimit(Some(rustix::process::Pid::from_child(&serve.child)), resource, limit).unwrap();
    };
    limit(rustix::process::Resource::Cpu, 120);
    limit(rustix::process::Resource::Data, 512 << 20);
    for request in requests {
        serve.request(1, request);
        serve.answer(1).exits(0);
    }
    let status = std::fs::read_to_string(format!("/proc/{}/status", serve.child.id())).unwrap();
    status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap()
        .trim_end_matches("kB")
        .trim()
        .parse::<u64>()
        .unwrap()
        / 1000
}

#[test]
fn a_large_file_streams_in_little_memory_and_an_edit_stores_little() {
    let (sandbox, megabytes) = (Sandbox::with(""), u64::from(rounds(150, 1024)));
    let path = sandbox.root.join("large");
    let mut file = File::create(&path).unwrap();
    (0..megabytes).for_each(|block| file.write_all(&noise(block, 1 << 20)).unwrap());
    let hash = || blake3::Hasher::new().update_reader(File::open(&path).unwrap()).unwrap().finalize();
    let (original, limit) = (hash(), "--max-file-bytes 2000000000");

    let capturing = peak_megabytes(&sandbox, &[&format!("{limit} capture --session s --turn t1")]);
    let store_bytes = || sandbox.ok("status").events("usage").next().unwrap()["diskBytes"].as_u64().unwrap();
    let before = store_bytes();
    file.seek(SeekFrom::Start(50 << 20)).and_then(|_| file.write_all(&[7; 1024])).unwrap();
    drop(file);
    let restoring = peak_megabytes(&sandbox, &[&format!("{limit} restore --session s --turn t1")]);

    assert_eq!(hash(), original);
    assert!(capturing < 100 && restoring < 100, "{capturing} and {restoring} MB");
    assert!(store_bytes() - before < 1_000_000);
    println!("a file of {megabytes} MiB: {capturing} MB to capture, {restoring} MB to restore");
}

#[test]
fn past_the_size_and_depth_limits_the_answer_is_a_reason() {
    let sandbox = Sandbox::with("");
    File::create(sandbox.root.join("huge")).unwrap().set_len(1 << 40).unwrap();
    let deep = "d/".repeat(300);
    sandbox.write(format!("{deep}file"), "deep");
    assert!(peak_megabytes(&sandbox, &["capture --session s --turn t1", "status"]) < 100);
    assert_eq!(
        sandbox.capture("t2").paths("dropped"),
        [format!("{}: unreadable", &deep[..2 * 257 - 1]), "huge: too-large".into()]
    );
    sandbox.restore("t1");
    assert!(sandbox.has(&format!("{deep}file")));
}

#[test]
fn an_ignored_directory_past_the_listing_limit_is_left_out_as_one_path() {
    let sandbox = Sandbox::with("echo out/ > .gitignore; mkdir out; echo 1 > out/held");
    sandbox.capture("t1");
    sandbox.sh("cd out; seq 20001 | xargs touch; echo 2 > held");
    assert_eq!(sandbox.capture("t2").paths("dropped"), ["out: budget"]);
    assert_eq!(sandbox.restore("t1").paths("written"), ["out/held"]);
}

#[test]
fn a_reshuffled_text_counts_as_rewritten_and_a_large_one_with_a_few_edits_is_counted_exactly() {
    let column = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..200_000).map(|_| format!("{}\n", random.u16(..1000))).collect::<String>()
    };
    let sandbox = Sandbox::with("");
    ["edited", "reshuffled"].iter().for_each(|name| sandbox.write(name, column(1)));
    sandbox.capture("t1");
    sandbox.write("reshuffled", column(2));
    sandbox.sh("sed -i '2s/.*/x/; 199999d' edited");
    let diff = sandbox.ok("diff --from t1");
    let counts: Vec<_> = diff.events("file").map(|file| format!("+{} -{}", file["added"], file["removed"])).collect();
    assert_eq!(counts, ["+1 -2", "+200000 -200000"]);
    assert_eq!(diff.events("file").map(|file| file["rewritten"] == true).collect::<Vec<_>>(), [false, true]);
    assert_eq!(sandbox.ok("blame --path reshuffled").last()["rewritten"], true);
    let mut host = sandbox.host();
    assert_eq!(host.exact("t1").listed("rewritten"), ["reshuffled"]);
    assert_eq!(host.call("blame", serde_json::json!({ "session": "s", "path": "reshuffled" }))["rewritten"], true);
}
