//! `shared/wire.ts` is what the engine's types generate.

use std::{env, fs};

use filesnap::generate_typescript;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/wire.ts");

/// Prettier lays the file out after it is generated.
fn without_layout(code: &str) -> String {
    code.chars().filter(|&c| !c.is_whitespace() && !",;'\"|()".contains(c)).collect()
}

#[test]
fn the_typescript_types_are_those_of_the_engine() {
    if env::var_os("FILESNAP_WRITE_WIRE").is_some() {
        fs::write(FILE, generate_typescript()).unwrap();
    }
    let is_current = without_layout(&fs::read_to_string(FILE).unwrap()) == without_layout(&generate_typescript());
    assert!(is_current, "shared/wire.ts is out of date. Run `npm run wire`.");
}
