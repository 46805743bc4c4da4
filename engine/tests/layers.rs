//! Keeps the direction of the engine's imports. `docs/architecture.md` has the map.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Each folder uses only itself and those before it.
const LAYERS: [&str; 6] = ["model", "store", "history", "disk", "ops", "cli"];

/// The code of every module below `src/`, without its comments, by its path such as `store::points`.
fn modules() -> BTreeMap<String, String> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&source).min_depth(2).into_iter().map(|entry| entry.unwrap().path().to_owned());
    let module = |file: std::path::PathBuf| {
        let names = file.strip_prefix(&source).unwrap().with_extension("");
        let names: Vec<_> = names.iter().map(|name| name.to_str().unwrap()).filter(|&name| name != "mod").collect();
        let text = fs::read_to_string(&file).unwrap();
        (names.join("::"), text.lines().filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n"))
    };
    files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")).map(module).collect()
}

/// The modules that this code names from the crate's root.
fn imports<'a>(code: &str, modules: &'a BTreeMap<String, String>) -> BTreeSet<&'a str> {
    let mut imported = BTreeSet::new();
    for after in code.split("crate::").skip(1) {
        let path: String = after.chars().take_while(|&c| c.is_alphanumeric() || "_:".contains(c)).collect();
        let listed = after[path.len()..].strip_prefix('{').map_or("", |rest| rest.split('}').next().unwrap());
        for item in listed.split(',').map(|name| format!("{path}{}::", name.trim())) {
            let module = modules.keys().rfind(|module| item.starts_with(&format!("{module}::")));
            imported.insert(module.unwrap_or_else(|| panic!("crate::{item} goes through lib.rs")).as_str());
        }
    }
    imported
}

fn layer(module: &str) -> usize {
    let folder = module.split("::").next().unwrap();
    LAYERS.iter().position(|&layer| layer == folder).unwrap_or_else(|| panic!("{module} is in no layer"))
}

#[test]
fn a_folder_uses_only_the_layers_before_it() {
    let modules = modules();
    for (module, code) in &modules {
        for imported in imports(code, &modules) {
            assert!(layer(imported) <= layer(module), "{module} uses {imported}");
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let modules = modules();
    let mut unsorted: BTreeMap<_, _> = modules.iter().map(|(name, code)| (&**name, imports(code, &modules))).collect();
    while let Some(free) =
        unsorted.iter().find(|(_, imports)| imports.iter().all(|imported| !unsorted.contains_key(imported)))
    {
        unsorted.remove(*free.0);
    }
    assert!(unsorted.is_empty(), "these are in a circle, or use one: {:?}", unsorted.keys());
}

#[test]
fn only_the_store_speaks_to_sqlite_and_the_model_touches_no_file() {
    for (module, code) in modules() {
        let is_in = |folder| LAYERS[layer(&module)] == folder;
        assert!(is_in("store") || !code.contains("rusqlite"), "{module} uses SQLite");
        assert!(!(is_in("model") || is_in("history")) || !code.contains("fs::"), "{module} touches a file");
    }
}
