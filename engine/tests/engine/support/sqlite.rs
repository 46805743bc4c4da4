//! Somebody else's SQLite database, and the program that uses it: this test binary, run again.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStderr, Stdio};
use std::{env, fs, io, process, thread, time};

use rusqlite::Connection;

use super::Sandbox;

const DATABASE_VARIABLE: &str = "FILESNAP_TEST_DATABASE";
const PROGRAM: [&str; 4] = ["--exact", "support::sqlite::run_sql_from_stdin", "--ignored", "--nocapture"];

/// The index makes a mix of pages from two moments fail `integrity_check`.
pub const TABLE: &str = "CREATE TABLE t (v, pad); CREATE INDEX i ON t (pad);";
pub const WAL_TABLE: &str = "PRAGMA journal_mode = WAL; CREATE TABLE t (v, pad); CREATE INDEX i ON t (pad);";
pub const TEN_ROWS: &str = "WITH n (v) AS (SELECT 1 UNION ALL SELECT v + 1 FROM n LIMIT 10) \
                            INSERT INTO t SELECT random(), randomblob(300) FROM n;";
pub const CHECKPOINT: &str = "PRAGMA wal_checkpoint(TRUNCATE);";
/// Has written to the main file and not committed. After a crash, only the rollback journal makes that file whole.
pub const HALF_A_TRANSACTION: &str = "PRAGMA cache_size = 1; BEGIN; UPDATE t SET v = 0, pad = randomblob(9000);";

#[test]
#[ignore = "the other tests start it as a program"]
fn run_sql_from_stdin() {
    let Some(path) = env::var_os(DATABASE_VARIABLE) else { return };
    let database = Connection::open(path).unwrap();
    database.execute_batch("PRAGMA synchronous = OFF").unwrap();
    for line in io::stdin().lines().map(Result::unwrap) {
        if line == "crash" {
            process::exit(0);
        }
        let repeated = line.strip_prefix("forever ");
        database.execute_batch(repeated.unwrap_or(&line)).unwrap();
        eprintln!("done");
        if let Some(sql) = repeated {
            let parent = std::os::unix::process::parent_id();
            while std::os::unix::process::parent_id() == parent {
                database.execute_batch(sql).unwrap();
                thread::sleep(time::Duration::from_micros(500));
            }
        }
    }
}

/// A program that has a database open. Dropping it kills it, which leaves the side files.
pub struct Server {
    child: Child,
    replies: Lines<BufReader<ChildStderr>>,
}

impl Server {
    #[track_caller]
    pub fn run(&mut self, sql: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{sql}").unwrap();
        let reply = self.replies.by_ref().map(Result::unwrap).take_while(|line| line != "done").collect::<Vec<_>>();
        assert!(reply.is_empty(), "{sql}\n{reply:?}");
    }

    pub fn keep_running(&mut self, sql: &str) {
        self.run(&format!("forever {sql}"));
    }

    #[cfg(target_os = "linux")]
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// SQLite moves the log into the main file, and removes the side files.
    pub fn close(mut self) {
        self.child.stdin.take();
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A shell command for a fault hook, which runs the SQL and then crashes.
pub fn sql_command(path: &str, sql: &str) -> String {
    let (program, arguments) = (env::current_exe().unwrap(), PROGRAM.join(" "));
    let run = format!("{DATABASE_VARIABLE}={path} '{}' {arguments}", program.display());
    format!("printf '%s\\ncrash\\n' '{sql}' | {run} > /dev/null 2>&1")
}

impl Sandbox {
    #[track_caller]
    pub fn server(&self, path: &str, sql: &str) -> Server {
        let mut command = self.program(env::current_exe().unwrap());
        command.args(PROGRAM).env(DATABASE_VARIABLE, path);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(child.stderr.take().unwrap()).lines();
        let mut server = Server { child, replies };
        server.run(sql);
        server
    }

    #[track_caller]
    pub fn sql(&self, path: &str, statements: &[&str]) {
        self.server(path, &statements.concat()).close();
    }

    #[track_caller]
    pub fn sql_and_crash(&self, path: &str, statements: &[&str]) {
        self.server(path, &statements.concat());
    }

    /// What the next program to open the database would find. It looks at a copy, since opening changes the files.
    pub fn values(&self, path: &str) -> Result<Vec<i64>, String> {
        let copies = tempfile::tempdir().unwrap();
        for suffix in ["", "-wal", "-journal"].into_iter().filter(|suffix| self.has(&format!("{path}{suffix}"))) {
            fs::copy(self.root.join(format!("{path}{suffix}")), copies.path().join(format!("copy{suffix}"))).unwrap();
        }
        let read = || -> rusqlite::Result<(String, Vec<i64>)> {
            let database = Connection::open(copies.path().join("copy"))?;
            database.execute_batch("PRAGMA synchronous = OFF")?;
            let verdict = database.query_row("PRAGMA integrity_check", [], |row| row.get(0))?;
            let mut query = database.prepare("SELECT v FROM t ORDER BY rowid")?;
            let values = query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
            Ok((verdict, values))
        };
        let (verdict, values) = read().map_err(|error| error.to_string())?;
        if verdict == "ok" { Ok(values) } else { Err(verdict) }
    }

    /// Panics if the database is damaged.
    #[track_caller]
    pub fn rows(&self, path: &str) -> usize {
        self.values(path).unwrap().len()
    }
}
