//! The package managers whose installs a restore can put out of step. Those that fetch as they build, such as Cargo
//! and Go, are not among them.

use itertools::Itertools;
use serde_json::Value;

pub struct Ecosystem {
    pub manifest: &'static str,
    /// Where packages are installed, beside the manifest.
    pub homes: &'static [&'static str],
    /// What an install changes in a home. `*` is any name that is not hidden.
    pub marks: &'static [&'static str],
    /// A file and a text in it, which show that a folder installs for the projects below it.
    pub workspace_signs: &'static [(&'static str, &'static str)],
    /// The first whose files are all there is the project's.
    pub tools: &'static [Tool],
}

pub struct Tool {
    pub name: &'static str,
    /// Its lock file, and whatever else tells it from the next.
    pub files: &'static [&'static str],
    /// It leaves the restored files as they are. `pip` stands for the pip of the project's environment.
    pub install: &'static str,
    /// Without a home, it installs somewhere outside the project.
    pub may_install_elsewhere: bool,
}

const fn tool(name: &'static str, files: &'static [&'static str], install: &'static str) -> Tool {
    Tool { name, files, install, may_install_elsewhere: false }
}

const fn roaming(name: &'static str, files: &'static [&'static str], install: &'static str) -> Tool {
    Tool { name, files, install, may_install_elsewhere: true }
}

pub const ECOSYSTEMS: [Ecosystem; 4] = [
    Ecosystem {
        manifest: "package.json",
        homes: &["node_modules", ".pnp.cjs"],
        marks: &[".package-lock.json", ".modules.yaml", ".yarn-state.yml", ".yarn-integrity", "*"],
        workspace_signs: &[("package.json", "\"workspaces\""), ("pnpm-workspace.yaml", "packages")],
        tools: &[
            tool("pnpm", &["pnpm-lock.yaml"], "pnpm install --frozen-lockfile"),
            tool("bun", &["bun.lock"], "bun install --frozen-lockfile"),
            tool("bun", &["bun.lockb"], "bun install --frozen-lockfile"),
            tool("yarn", &["yarn.lock", ".yarnrc.yml"], "yarn install --immutable"),
            tool("yarn", &["yarn.lock"], "yarn install --frozen-lockfile"),
            tool("npm", &["npm-shrinkwrap.json"], "npm ci"),
            tool("npm", &["package-lock.json"], "npm ci"),
            tool("npm", &["package.json"], "npm install --no-package-lock"),
        ],
    },
    Ecosystem {
        manifest: "pyproject.toml",
        homes: &[".venv", "venv", "env"],
        marks: &["lib/*/site-packages", "Lib/site-packages"],
        workspace_signs: &[("pyproject.toml", "[tool.uv.workspace]")],
        tools: &[
            // An exact sync would remove the extras that the user installed.
            tool("uv", &["uv.lock"], "uv sync --frozen --inexact"),
            roaming("Poetry", &["poetry.lock"], "poetry install"),
            roaming("pip", &["requirements.txt"], "pip install -r requirements.txt"),
            roaming("pip", &["pyproject.toml"], "pip install -e ."),
        ],
    },
    Ecosystem {
        manifest: "Gemfile",
        homes: &["vendor/bundle"],
        marks: &["*/*/specifications"],
        workspace_signs: &[],
        tools: &[
            roaming("Bundler", &["Gemfile.lock"], "bundle install"),
            roaming("Bundler", &["Gemfile"], "bundle install"),
        ],
    },
    Ecosystem {
        manifest: "composer.json",
        homes: &["vendor"],
        marks: &["composer/installed.json"],
        workspace_signs: &[],
        tools: &[
            tool("Composer", &["composer.lock"], "composer install"),
            tool("Composer", &["composer.json"], "composer install"),
        ],
    },
];

/// Whether it is one of pip's lists, such as `requirements-dev.txt` or `requirements/test.txt`.
pub fn is_requirements(path: &str) -> bool {
    path.ends_with(".txt")
        && path.rsplit('/').take(2).enumerate().any(|(depth, name)| {
            name == "requirements"
                || (depth == 0 && (name.starts_with("requirements") || name.ends_with("requirements.txt")))
        })
}

impl Ecosystem {
    pub fn reads(&self, name: &str) -> bool {
        name == self.manifest || self.tools.iter().any(|tool| tool.files[0] == name)
    }
}

/// What a manifest or a lock file says of dependencies. An edit that touches none leaves this the same.
pub fn dependencies_in(name: &str, bytes: &[u8]) -> Value {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    let only = |is_kept: fn(&str) -> bool| {
        let mut fields: serde_json::Map<String, Value> = serde_json::from_str(text).ok()?;
        fields.retain(|key, value| is_kept(key) && value.as_object().is_none_or(|inside| !inside.is_empty()));
        Some(Value::Object(fields))
    };
    let parsed = match name {
        "package.json" => only(|key| {
            key.to_lowercase().ends_with("dependencies")
                || ["overrides", "resolutions", "workspaces", "pnpm"].contains(&key)
        }),
        "package-lock.json" | "npm-shrinkwrap.json" => {
            only(|key| ["packages", "dependencies"].contains(&key)).map(|mut lock| {
                // The other entries are the project's own packages, with their versions.
                if let Some(packages) = lock.get_mut("packages").and_then(Value::as_object_mut) {
                    packages.retain(|path, _| path.contains("node_modules/"));
                }
                lock
            })
        }
        "composer.json" => only(|key| ["require", "require-dev", "repositories", "replace"].contains(&key)),
        "composer.lock" => only(|key| key.starts_with("packages")),
        "pyproject.toml" => Some(dependencies_in_pyproject(text).into()),
        "uv.lock" => {
            let is_own =
                |package: &&str| package.contains("source = { editable") || package.contains("source = { virtual");
            Some(text.split("[[package]]").filter(|package| !is_own(package)).flat_map(statements).collect())
        }
        "bun.lockb" => Some(blake3::hash(bytes).to_string().into()),
        _ => None,
    };
    parsed.unwrap_or_else(|| statements(text).collect())
}

/// The lines without comments and spaces.
fn statements(text: &str) -> impl Iterator<Item = String> {
    let lines = text.lines().map(|line| line.split_whitespace().take_while(|word| !word.starts_with('#')).join(""));
    lines.filter(|line| !line.is_empty()).map(|line| line.replace('\'', "\""))
}

/// The values whose table or key is about dependencies, however they are laid out.
fn dependencies_in_pyproject(text: &str) -> String {
    let (mut table, mut is_kept, mut depth, mut kept) = (String::new(), false, 0, String::new());
    for line in statements(text) {
        if depth == 0 && line.starts_with('[') {
            table = line;
            continue;
        }
        if depth == 0 {
            let key = format!("{table}{}", line.split('=').next().unwrap_or_default());
            let is_for_installer =
                ["[project", "[dependency-groups", "[tool.uv", "[tool.poetry"].iter().any(|it| table.starts_with(it));
            is_kept = is_for_installer && ["dependenc", "source", "index"].iter().any(|word| key.contains(word));
        }
        let unquoted = line.split('"').step_by(2).join("");
        depth = (depth + unquoted.matches(['[', '{']).count()).saturating_sub(unquoted.matches([']', '}']).count());
        if is_kept {
            kept += &line;
        }
    }
    kept.replace(",]", "]")
}
