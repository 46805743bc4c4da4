//! Who wrote a line: through formatters, moves and restores.

use serde_json::{Value, json};

use crate::support::{Host, Sandbox, rounds, seed, text};

fn turn(host: &mut Host, key: &str, steps: &[&dyn Fn()]) {
    host.turn(key);
    steps.iter().for_each(|step| drop(host.command(step)));
    host.end();
}

fn blamed(host: &mut Host, path: &str) -> String {
    host.blamed(json!({ "path": path }))
}

#[test]
fn a_change_of_layout_writes_no_line_and_any_other_change_does() {
    let cases = [
        (
            "indent.js",
            "if (a) {\n  if (b) {\n    c()\n  }\n}\n",
            "if (a) {\n    if (b) {\n        c()\n    }\n}\n",
            "1 1 1 1 1",
        ),
        ("quotes.js", "a('it\\'s', x => x)\nb({'k': 1})\n", "a(\"it's\", (x) => x);\n\nb({ k: 1 });\n", "1 1 1"),
        ("wrap.js", "if (a && b) f(c, d)\n", "if (\n  a &&\n  b\n)\n  f(\n    c,\n    d,\n  );\n", "1 1 1 1 1 1 1 1"),
        ("private.ts", "#f(a) {\n", "#f(\n  a,\n) {\n", "1 1 1"),
        ("lifetimes.rs", "f(a: &'a A, b: &'a B)\n", "f(\n\ta: &'a A,\n\tb: &'a B,\n)\n", "1 1 1 1"),
        ("union.ts", "type A = 'x' | 'y'\n", "type A =\n  | \"x\"\n  | \"y\";\n", "1 1 1"),
        (
            "black.py",
            "import sys\nimport os\nx = a + \\\n  b\n",
            "import os\nimport sys\n\nx = (\n    a\n    + b\n)\n",
            "1 1 1 1 1 1 1",
        ),
        (
            "braces.c",
            "int f()\n{\n// one two\n// three\n}\n",
            "int f() {\r\n  // one\r\n  // two three\r\n}\r\n",
            "1 1 1 1",
        ),
        ("prose.md", "* It's *one* \"two\nthree\"\n", "- It's _one_\n  \"two three\"\n", "1 1"),
        (
            "idle.js",
            "a({ v: (f(t) || 'x'), p: {} })\nreturn (b)\n",
            "a({ v: f(t) || \"x\", p: {} });\nreturn b;\n",
            "1 1",
        ),
        ("clearer.js", "if (a && b || c) x = y = 1\n", "if ((a && b) || c) x = (y = 1);\n", "1"),
        (
            "meant.js",
            "x = (a || b) && c\nf((a, b))\ny = a == (b || c)\n",
            "x = a || b && c\nf(a, b)\ny = a == b || c\n",
            "2 2 2",
        ),
        ("tuple.py", "x = (a,)\n", "x = a\n", "2"),
        ("added.js", "f(a, b)\n", "f(\n  a,\n  c,\n  b,\n)\n", "1 2 2 2 2"),
        ("shortened.js", "x = a && b\n", "x = a\n", "2"),
        ("brackets.js", "x = a + b * c\nrun\n", "x = (a + b) * c\nrun()\n", "2 2"),
        ("string.js", "say('a,b')\nx = 1\n", "say('a, b')\nx = '1'\n", "2 2"),
        ("comment.js", "run()\n", "// run()\n", "2"),
        ("table.csv", "a,,b\n", "a,b,\n", "2"),
    ];
    let sandbox = Sandbox::with("");
    let mut host = sandbox.host();
    turn(&mut host, "1", &[&|| cases.iter().for_each(|(path, old, ..)| sandbox.write(path, old))]);
    turn(&mut host, "2", &[&|| cases.iter().for_each(|(path, _, new, _)| sandbox.write(path, new))]);
    assert_eq!(cases.map(|(path, ..)| (path, blamed(&mut host, path))), cases.map(|(path, .., by)| (path, by.into())));
}

#[test]
fn an_added_block_has_its_closing_lines_though_old_ones_look_the_same() {
    let sandbox = Sandbox::with(r"printf 'a(() => {\n})\nold()\n' | tee a.js > b.js");
    let block = "a(() => {\n  b(() => {\n    c()\n  });\n  d(() => {\n  })\n  e()\n})\n";
    let mut host = sandbox.host();
    let [a, b] = [("a.js", "old()\nmore()\n"), ("b.js", "newer()\n")].map(|(path, end)| (path, block.to_owned() + end));
    turn(&mut host, "1", &[&|| [&a, &b].iter().for_each(|(path, text)| sandbox.write(path, text))]);
    assert_eq!(blamed(&mut host, "a.js"), "- 1 1 1 1 1 1 - - 1");
    assert_eq!(blamed(&mut host, "b.js"), "- 1 1 1 1 1 1 - 1");
}

#[test]
fn a_joined_line_is_the_work_of_its_newest_part_and_knows_its_place_before() {
    let sandbox = Sandbox::with("printf 'top\\nf(\\n  a,\\n  b,\\n)\\n' > a.js");
    let mut host = sandbox.host();
    turn(&mut host, "1", &[&|| drop(sandbox.sh("sed -i s/b,/c,/ a.js"))]);
    turn(&mut host, "2", &[&|| sandbox.write("a.js", "top\nf(a, c)\n")]);
    assert_eq!(blamed(&mut host, "a.js"), "- 1");
    let blame = host.call("blame", json!({ "session": "s", "path": "a.js" }));
    assert_eq!(blame["origins"][0]["before"], json!({ "path": { "path": "a.js" }, "places": [[1, 3]] }));
}

#[test]
fn moved_code_keeps_its_writer_in_whichever_order_it_is_cut_and_pasted_and_a_copy_does_not() {
    let function = |name: &str| format!("function {name}(amount) {{\n  return amount * {name}Rate\n}}\n");
    let [vat, fee, tip] = ["vat", "fee", "tip"].map(function);
    let rest = "one()\ntwo()\nthree()\nfour()\nfive()\n";
    let sandbox = Sandbox::with("");
    let mut host = sandbox.host();
    turn(&mut host, "1", &[&|| sandbox.write("a.js", format!("{vat}{fee}{tip}{rest}"))]);
    turn(&mut host, "2", &[&|| sandbox.write("a.js", format!("{fee}{tip}{rest}{vat}"))]);
    assert_eq!(blamed(&mut host, "a.js"), ["1"; 14].join(" "));

    let paste = || sandbox.write("b.js", format!("class B {{\n{}}}\n", fee.replace("  ", "    ")));
    turn(&mut host, "3", &[&paste, &|| sandbox.write("a.js", format!("{tip}{rest}{vat}"))]);
    assert_eq!(blamed(&mut host, "b.js"), "3 1 1 1 1");
    turn(&mut host, "4", &[&|| sandbox.write("a.js", format!("{rest}{vat}")), &|| sandbox.write("c.js", &tip)]);
    assert_eq!(blamed(&mut host, "c.js"), "1 1 1");
    turn(&mut host, "5", &[&|| sandbox.write("d.js", &vat)]);
    assert_eq!(blamed(&mut host, "d.js"), "5 5 5");
}

#[test]
fn a_file_is_followed_from_a_point_though_another_has_taken_its_path() {
    let sandbox = Sandbox::with("seq 9 > a");
    let mut host = sandbox.host();
    turn(&mut host, "1", &[&|| drop(sandbox.sh("mv a b")), &|| sandbox.write("a", "other\n")]);
    let mut path_from = |since: Value| {
        text(&host.call("blame", json!({ "session": "s", "path": "a", "since": since }))["path"]["path"])
    };
    assert_eq!([path_from(json!("1")), path_from(Value::Null)], ["b", "a"]);
}

#[test]
fn lines_keep_their_writers_through_the_users_checkouts_and_a_restore_that_merges() {
    let sandbox = Sandbox::with("seq 7 > a");
    let mut host = sandbox.host();
    turn(&mut host, "1", &[&|| drop(sandbox.sh("sed -i 1s/.*/one/ a"))]);
    sandbox.sh("cp a ../kept; seq 7 > a");
    turn(&mut host, "2", &[]);
    sandbox.sh("cp ../kept a");
    turn(&mut host, "3", &[&|| drop(sandbox.sh("sed -i 1d a"))]);
    sandbox.sh("echo mine >> a");
    let plan = host.keep_mine("3");
    host.apply(&plan);
    assert_eq!(blamed(&mut host, "a"), "1 - - - - - - outside");
}

/// Every line that is written names its turn, so the right answer is in the text.
#[test]
fn after_random_edits_moves_and_formatting_each_line_names_the_turn_that_wrote_it() {
    let mut random = fastrand::Rng::with_seed(seed());
    let sandbox = Sandbox::with("");
    let mut host = sandbox.host();
    let mut files: [Vec<String>; 3] = Default::default();
    for key in 0..rounds(70, 400) {
        host.turn(&key.to_string());
        for step in 0..2 {
            let (one, other) = (random.usize(..3), random.usize(..3));
            let at = random.usize(..=files[one].len());
            let block = at..files[one].len().min(at + random.usize(1..4));
            let new = (0..3).map(|line| format!("writtenByTheTurn{key}_({step}, 'line {line}')"));
            match random.u8(..4) {
                0 => drop(files[one].splice(block, new).count()),
                1 => drop(files[one].splice(at..at, new).count()),
                2 => {
                    let moved: Vec<_> = files[one].drain(block).collect();
                    let to = random.usize(..=files[other].len());
                    files[other].splice(to..to, moved);
                }
                _ => files[one].iter_mut().for_each(|line| *line = format!(" {};", line.replace('\'', "\""))),
            }
            let text_of = |lines: &Vec<String>| lines.iter().map(|line| line.clone() + "\n").collect::<String>();
            host.command(|| (0..3).for_each(|file| sandbox.write(format!("{file}.js"), text_of(&files[file]))));
        }
        host.end();
    }
    for (file, lines) in files.iter().enumerate() {
        let named = lines.iter().map(|line| line.split(['n', '_']).nth(2).unwrap()).collect::<Vec<_>>();
        assert_eq!(blamed(&mut host, &format!("{file}.js")), named.join(" "), "{file}.js");
    }
}
