//! A real Postgres on a Unix socket, with a database for each test.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::block_on;

const NOBODY: u32 = 65534;

pub struct Postgres {
    directory: PathBuf,
    options: &'static str,
    databases: AtomicUsize,
    /// A shell that stops the server and deletes its files once its standard input closes.
    /// That happens however this process ends, even if it is killed.
    cleanup: Child,
}

impl Postgres {
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Postgres> =
            LazyLock::new(|| Postgres::create("-c fsync=off -c max_connections=1000"));
        &SHARED
    }

    /// A server that flushes each commit to the disk, and that its test may stop.
    pub fn durable() -> Self {
        Self::create("-c max_connections=200")
    }

    fn create(options: &'static str) -> Self {
        let directory = tempfile::tempdir_in("/tmp").unwrap().keep();
        if rustix::process::geteuid().is_root() {
            std::os::unix::fs::chown(&directory, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let cleanup = command_as_owner(Path::new("sh"), &directory)
            .args([
                "-c",
                r#"read -r _; "$0" stop -D data -m immediate; rm -rf "$PWD""#,
            ])
            .arg(Self::program("pg_ctl"))
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let postgres = Self {
            directory,
            options,
            databases: AtomicUsize::new(0),
            cleanup,
        };
        postgres.run(
            "initdb",
            &[
                "--no-sync",
                "-A",
                "trust",
                "-U",
                "bowsprit",
                "-E",
                "UTF8",
                "--locale=C",
                "data",
            ],
        );
        postgres.start();
        postgres
    }

    /// One of the programs that come with Postgres.
    pub fn program(name: &str) -> PathBuf {
        let server = which::which("postgres")
            .expect("Postgres is not on the PATH; install it, or use `make test`");
        server.canonicalize().unwrap().with_file_name(name)
    }

    fn run(&self, program: &str, args: &[&str]) {
        let output = command_as_owner(&Self::program(program), &self.directory)
            .args(args)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{program}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }

    pub fn start(&self) {
        let options = format!(
            "-c listen_addresses= -k {} {}",
            self.directory.display(),
            self.options
        );
        self.run(
            "pg_ctl",
            &["start", "--wait", "-D", "data", "-l", "log", "-o", &options],
        );
    }

    /// Stops it as a crash would.
    pub fn crash(&self) {
        self.run(
            "pg_ctl",
            &["stop", "--wait", "-D", "data", "-m", "immediate"],
        );
    }

    pub fn new_database(&self) -> Database {
        let name = format!("test_{}", self.databases.fetch_add(1, Ordering::Relaxed));
        Database::at(&self.directory, "postgres").execute(&format!("create database {name}"));
        Database::at(&self.directory, &name)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Waiting closes its standard input.
        self.cleanup.wait().unwrap();
    }
}

/// Postgres refuses to run as root, so root runs it as `nobody`.
fn command_as_owner(program: &Path, directory: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(directory).env_remove("PGPORT");
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

#[derive(Clone)]
pub struct Database {
    pub url: String,
    /// Tests poll with queries, and starting a connection costs Postgres far more than any of those.
    spare_connection: Arc<Mutex<Option<PgConnection>>>,
}

impl Database {
    pub fn at(sockets: &Path, name: &str) -> Self {
        Self {
            url: format!(
                "postgres:///{name}?host={}&port=5432&user=bowsprit",
                sockets.display()
            ),
            spare_connection: Arc::default(),
        }
    }

    /// Runs one or more statements.
    pub fn execute(&self, sql: &str) {
        block_on(async {
            let mut connection = PgConnection::connect(&self.url).await.unwrap();
            sqlx::raw_sql(AssertSqlSafe(sql))
                .execute(&mut connection)
                .await
                .unwrap();
        });
    }

    /// Each row of a query, as a JSON object.
    pub fn rows(&self, query: &str) -> Vec<Value> {
        let mut connection = self.spare_or_new_connection();
        let query = AssertSqlSafe(format!("select to_jsonb(found) from ({query}) as found"));
        let rows = block_on(sqlx::query_scalar(query).fetch_all(&mut connection)).unwrap();
        *self.spare_connection.lock().unwrap() = Some(connection);
        rows
    }

    fn spare_or_new_connection(&self) -> PgConnection {
        let spare = self.spare_connection.lock().unwrap().take();
        // The test may have restarted Postgres since.
        if let Some(mut connection) = spare
            && block_on(connection.ping()).is_ok()
        {
            return connection;
        }
        block_on(PgConnection::connect(&self.url)).unwrap()
    }

    /// The number of rows in `from`, which is a table and optionally a `where` clause.
    pub fn count(&self, from: &str) -> i64 {
        self.rows(&format!("select count(*) from {from}"))[0]["count"]
            .as_i64()
            .unwrap()
    }

    pub fn is_idle(&self) -> bool {
        // Callers poll.
        std::thread::sleep(std::time::Duration::from_millis(40));
        let unfinished = "(select from graphile_worker.jobs where run_at <= now() or attempts > 0 \
                          union all select from overflow_jobs) as jobs";
        self.count(unfinished) == 0
    }

    /// Adds jobs that end at once, since their deliveries do not exist. Job N is for pull request
    /// `1 + N % lanes`.
    pub fn add_trivial_jobs(&self, count: usize, lanes: usize) {
        self.execute(&format!(
            "select from graphile_worker.add_jobs(array(
                 select ('talk',
                         json_build_object('repository', id, 'lane', lane, 'delivery', n::text,
                                           'work', json_build_object('kind', 'delivery')),
                         'talk:' || id || ':' || lane % 6,
                         now() - interval '1 hour' + n * interval '1 ms',
                         null, null, null, null)::graphile_worker.job_spec
                 from repositories, generate_series(1, {count}) as n,
                      lateral (select 1 + n % {lanes} as lane) as lanes))"
        ));
    }
}
