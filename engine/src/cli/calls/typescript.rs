//! Generates `shared/wire.ts`. Only test builds have this module.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;
use ts_rs::{Config, TS, TypeVisitor};

use crate::cli::calls::wire::{Answer, Call};
use crate::cli::explanations::{CAUSES, REASONS};
use crate::model::control::Progress;
use crate::model::path::WirePath;

const HEADER: &str = "// Generated from the engine's types by `npm run wire`. Change those, and not this file.
// Everywhere, `at` is in milliseconds since the epoch, and a `turn` that is a string is a turn's key.
import type { Subject } from './plan.ts'
import type { HostProblem } from './problem.ts'";

/// The declarations of a type and of all that it names.
struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let is_declared = T::output_path().is_some();
        if is_declared && !self.by_name.contains_key(&T::ident(&self.config)) {
            let declaration = format!("{}export {}", T::docs().unwrap_or_default(), T::decl(&self.config));
            self.by_name.insert(T::ident(&self.config), declaration);
            T::visit_dependencies(self);
        }
    }
}

fn table<Code: Serialize + TS>(name: &str, rows: &[(Code, &str, &str)]) -> String {
    let rows = rows.iter().map(|(code, why, next)| format!("{}: {}", json!(code), json!([why, next]))).join(",\n");
    format!("export const {name}: Record<{}, [why: string, next: string]> = {{\n{rows}}}", Code::ident(&Config::new()))
}

/// The content of `shared/wire.ts`, before Prettier lays it out.
pub fn generate() -> String {
    let mut declarations = Declarations { config: Config::new().with_large_int("number"), by_name: BTreeMap::new() };
    declarations.visit::<Call>();
    declarations.visit::<Answer>();
    declarations.visit::<Progress>();
    declarations.visit::<WirePath>();
    let tables = [table("REASONS", &REASONS), table("CAUSES", &CAUSES)];
    [HEADER.into()].into_iter().chain(declarations.by_name.into_values()).chain(tables).join("\n\n")
}
