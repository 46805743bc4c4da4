//! After a restore, no build passes for current that is not.

use itertools::iproduct;
use serde_json::json;

use crate::support::Sandbox;

/// As `make` decides: the output is built again if it is missing or older than a source.
fn is_stale(sandbox: &Sandbox, output: &str, source: &str) -> bool {
    let time = |path: &str| sandbox.root.join(path).metadata().unwrap().modified().unwrap();
    time(output) < time(source)
}

fn project(ignored: &str, output: &str) -> Sandbox {
    let ignore = if ignored.is_empty() { String::new() } else { format!("echo '{ignored}' > .gitignore") };
    let sandbox = Sandbox::with(&format!("git init -q; touch Makefile; {ignore}"));
    sandbox.write(output, "of passes");
    sandbox.write("src/a.c", "fails");
    sandbox
}

#[test]
fn output_that_comes_back_is_older_than_its_source_whether_that_is_written_or_not() {
    let layouts = [("build", "build/out"), ("*.o", "src/a.o"), ("report.txt", "report.txt"), ("", "build/out")];
    for ((ignored, output), edits) in iproduct!(layouts, [false, true]) {
        let sandbox = project(ignored, output);
        let (old, mut host) = (sandbox.tree(), sandbox.host());
        host.turn("t1");
        host.command(|| (sandbox.write(output, "of fails."), edits.then(|| sandbox.write("src/a.c", "later"))));
        let new = sandbox.tree();

        let plan = host.exact("t1");
        host.apply(&plan);
        sandbox.assert_tree(&old);
        assert!(is_stale(&sandbox, output, "src/a.c"), "{output}");
        host.redo();
        sandbox.assert_tree(&new);
        assert!(is_stale(&sandbox, output, "src/a.c"), "{output} after a redo");
        // Both versions have one size, so only a sound stat cache tells them apart.
        assert_eq!(host.exact("t1").files().len(), 1 + usize::from(edits));
    }
}

#[test]
fn output_that_stays_is_out_of_date_when_the_rewind_only_deletes_a_source() {
    let sandbox = project("build", "build/out");
    let mut host = sandbox.host();
    host.turn("t1");
    host.command(|| sandbox.sh("echo more > src/b.c; echo of both > build/out"));
    let plan = host.keep_mine("t1");
    host.apply(&plan);
    assert_eq!((sandbox.has("src/b.c"), sandbox.read("build/out").as_str()), (false, "of both\n"));
    assert!(is_stale(&sandbox, "build/out", "src/a.c"));
}

#[test]
fn a_source_is_never_backdated_whatever_its_folder_and_even_if_git_ignores_it() {
    let sources = ["src/bin/main.rs", "build/Dockerfile", "vendor/z.a", "config.h", ".env", "dev.log"];
    let sandbox = Sandbox::with("git init -q; touch Makefile; printf 'config.h\\n.env\\n*.log' > .gitignore");
    sources.iter().for_each(|source| sandbox.write(source, "old"));
    sandbox.capture("t1");
    sources.iter().for_each(|source| sandbox.write(source, "new"));
    sandbox.restore("t1");
    for source in sources {
        assert!(sandbox.read(source) == "old" && !is_stale(&sandbox, source, "Makefile"), "{source}");
    }
}

#[test]
fn output_is_out_of_date_in_the_copy_that_a_search_tries() {
    let sandbox = project("target", "target/out");
    let mut host = sandbox.host();
    host.turn("t1");
    host.call("checkout", json!({ "point": "t1", "to": sandbox.top.join("copy") }));
    assert!(is_stale(&sandbox, "../copy/target/out", "../copy/src/a.c"));
}
