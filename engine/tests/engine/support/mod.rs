mod agent;
mod host;
#[cfg(target_os = "linux")]
pub mod mounts;
mod process;
#[cfg(unix)]
pub mod sqlite;
pub mod system;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fmt, fs};

use filesnap::{Engine, Settings, Workspace};
use tempfile::TempDir;

pub use agent::Agent;
pub use host::{Host, PLANNERS, Preview, causes, list, text};
pub use process::Ran;

/// `FILESNAP_LONG=1` makes the seeded tests long.
pub fn rounds(quick: u32, long: u32) -> u32 {
    if env::var_os("FILESNAP_LONG").is_some() { long } else { quick }
}

pub fn seed() -> u64 {
    env::var("FILESNAP_SEED").map_or(1, |seed| seed.parse().unwrap())
}

pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(seed());
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Item {
    File(Vec<u8>, u32),
    Link(PathBuf),
    Directory(u32),
    Other,
}

impl fmt::Debug for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(bytes, mode) if bytes.len() > 400 => write!(f, "{mode:o} {:?}", filesnap::Hash::of(bytes)),
            Self::File(bytes, mode) => write!(f, "{mode:o} {:?}", bstr::BStr::new(bytes)),
            Self::Link(target) => write!(f, "-> {target:?}"),
            Self::Directory(mode) => write!(f, "{mode:o} directory"),
            Self::Other => write!(f, "other"),
        }
    }
}

pub type Tree = BTreeMap<PathBuf, Item>;

pub fn read_tree(root: &Path) -> Tree {
    let read = |entry: walkdir::DirEntry| {
        let (kind, mode) = (entry.file_type(), system::mode_of(entry.path()));
        let item = match () {
            () if kind.is_symlink() => Item::Link(fs::read_link(entry.path()).unwrap()),
            () if kind.is_dir() => Item::Directory(mode),
            () if kind.is_file() => Item::File(fs::read(entry.path()).unwrap(), mode),
            () => Item::Other,
        };
        (entry.path().strip_prefix(root).unwrap().to_owned(), item)
    };
    walkdir::WalkDir::new(root).min_depth(1).into_iter().map(|entry| read(entry.unwrap())).collect()
}

/// `base`, except that the paths that start with one of these texts are as in `other`.
pub fn mixed(base: &Tree, other: &Tree, prefixes: &[&str]) -> Tree {
    let is_taken = |path: &Path| prefixes.iter().any(|prefix| path.to_string_lossy().starts_with(prefix));
    let kept = base.iter().filter(|(path, _)| !is_taken(path));
    let taken = other.iter().filter(|(path, _)| is_taken(path));
    kept.chain(taken).map(|(path, item)| (path.clone(), item.clone())).collect()
}

/// A workspace, a data directory and room for paths outside both.
pub struct Sandbox {
    _scratch: Vec<TempDir>,
    pub top: PathBuf,
    pub root: PathBuf,
    pub data: PathBuf,
    binary: PathBuf,
    /// Who runs the engine and the scripts, if not the tests' own user.
    pub user: Option<u32>,
}

impl Sandbox {
    /// `script` sets up the workspace.
    pub fn with(script: &str) -> Self {
        let scratch = system::scratch_directories();
        let [top, beside_data] =
            [scratch.last(), scratch.first()].map(|directory| dunce::canonicalize(directory.unwrap()).unwrap());
        let (root, data) = (top.join("project"), beside_data.join("data"));
        fs::create_dir(&root).unwrap();
        let sandbox = Self { _scratch: scratch, top, root, data, binary: system::engine(), user: None };
        if !script.is_empty() {
            sandbox.sh(script);
        }
        sandbox
    }

    /// Permissions do not bind root, so there the engine and the scripts run as nobody.
    #[cfg(unix)]
    pub fn unprivileged(script: &str) -> Self {
        const NOBODY: u32 = 65534;
        let mut sandbox = Self::with("");
        if rustix::process::geteuid().is_root() && !system::drives_wine() {
            // A child writes the copy: one written here could still be open in another test's fork when it is run.
            sandbox.sh(&format!(
                "cp '{}' ../filesnap && chown -R {NOBODY}:{NOBODY} .. '{}'",
                sandbox.binary.display(),
                sandbox.data.parent().unwrap().display()
            ));
            (sandbox.binary, sandbox.user) = (sandbox.top.join("filesnap"), Some(NOBODY));
        }
        sandbox.sh(script);
        sandbox
    }

    fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env("HOME", &self.top).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env_remove("XDG_CONFIG_HOME").env_remove("GIT_CONFIG_GLOBAL");
        #[cfg(unix)]
        if let Some(user) = self.user {
            use std::os::unix::process::CommandExt;
            command.uid(user).gid(user);
        }
        command
    }

    /// Runs a script in the workspace, where `$FILESNAP` is the binary, and returns its stdout.
    pub fn sh(&self, script: &str) -> String {
        let git = "git() { command git -c user.name=test -c user.email=test@example.invalid -c protocol.file.allow=always \"$@\"; }";
        let mut command = self.program("sh");
        let output = command
            .env("FILESNAP", &self.binary)
            .arg("-ec")
            .arg(format!("umask 022; {git}; {script}"))
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn write_many(&self, directory: &str, count: usize) {
        (0..count).for_each(|index| self.write(format!("{directory}/{index}.txt"), format!("{directory} {index}\n")));
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        fs::symlink_metadata(self.root.join(path)).is_ok()
    }

    pub fn tree(&self) -> Tree {
        read_tree(&self.root)
    }

    /// Compares the whole workspace, and prints only what differs.
    #[track_caller]
    pub fn assert_tree(&self, expected: &Tree) {
        let found = self.tree();
        let paths = expected.keys().chain(found.keys().filter(|path| !expected.contains_key(*path)));
        let wrong = paths.filter(|path| expected.get(*path) != found.get(*path));
        let describe = |path| format!("{path:?}: expected {:?}, found {:?}", expected.get(path), found.get(path));
        let wrong: Vec<_> = wrong.take(20).map(describe).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    pub fn settings(&self) -> Settings {
        Settings { min_free_bytes: 0, ..Settings::new(&self.data) }
    }

    pub fn workspace(&self, watch: bool) -> Arc<Workspace> {
        assert!(!system::drives_wine(), "this test calls the library, so it would not run the Windows engine");
        Engine::new(Settings { watch, ..self.settings() }).workspace(&self.root).unwrap()
    }

    pub fn store(&self) -> PathBuf {
        fs::read_dir(self.data.join("workspaces")).unwrap().next().unwrap().unwrap().path()
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.store().join("store.db")).unwrap()
    }

    /// Whether any file in the data directory, or any object once it is unpacked, holds these bytes.
    pub fn stores(&self, marker: &str) -> bool {
        use bstr::ByteSlice;
        let on_disk = read_tree(&self.data)
            .values()
            .any(|item| matches!(item, Item::File(bytes, _) if bytes.contains_str(marker)));
        let database = self.database();
        let mut objects = database.prepare("SELECT data FROM objects").unwrap();
        let mut objects = objects.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap().map(Result::unwrap);
        on_disk || objects.any(|data| zstd::decode_all(&data[..]).is_ok_and(|bytes| bytes.contains_str(marker)))
    }
}

pub fn timeline_of(workspace: &Workspace, session: &str) -> filesnap::Timeline {
    let reader = filesnap::Reader { session, parent: None };
    filesnap::read_timeline(workspace, reader, filesnap::Needed::All, &Default::default()).unwrap().timeline
}

/// Bytes that do not compress.
pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub fn numbered(lines: usize) -> String {
    (1..=lines).map(|line| format!("line {line}\n")).collect()
}
