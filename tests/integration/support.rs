//! What all tests share: the binary, git and scratch projects.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub fn bowsprit() -> Command {
    // Benchmarks name a release build.
    let binary = std::env::var_os("BOWSPRIT").unwrap_or(env!("CARGO_BIN_EXE_bowsprit").into());
    let mut command = Command::new(binary);
    command
        .env("NO_COLOR", "1")
        .env_remove("RUST_BACKTRACE")
        .env_remove("DATABASE_URL")
        .env_remove("PORT");
    command
}

pub fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs git in `directory`, whatever the user's own configuration, and returns what it printed.
pub fn git(directory: &Path, args: &[&str]) -> String {
    let output = Command::new("git")
        .current_dir(directory)
        .args([
            "-c",
            "user.name=author",
            "-c",
            "user.email=author@example.com",
        ])
        .args(args)
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "git {args:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// A scratch repository to run the binary in.
pub struct Project(TempDir);

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        for (path, text) in files {
            project.write(path, text);
        }
        project
    }

    /// A copy of `examples/operator`, whose chart grants all that its code needs.
    pub fn example() -> Self {
        let project = Self::new(&[]);
        let source = project_path("examples/operator/.");
        assert!(
            Command::new("cp")
                .arg("-R")
                .arg(source)
                .arg(project.path())
                .status()
                .unwrap()
                .success()
        );
        project
    }

    /// The same operator as kubebuilder lays it out, with kustomizations in place of the chart.
    pub fn kubebuilder_example() -> Self {
        let project = Self::example();
        std::fs::remove_dir_all(project.path().join("chart")).unwrap();
        project.add_fixture("config");
        project
    }

    /// Copies a folder of `tests/packages`, each of which installs the example operator.
    pub fn add_fixture(&self, folder: &str) {
        let source = project_path("tests/packages").join(folder);
        let mut copy = Command::new("cp");
        assert!(
            copy.arg("-R")
                .arg(source)
                .arg(self.path())
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path().join(path)).unwrap()
    }

    pub fn replace(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{path} lacks {from:?}");
        self.write(path, text.replace(from, to));
    }

    /// Commits everything, and returns the commit's id.
    pub fn commit(&self) -> String {
        git(self.path(), &["init", "-q", "-b", "main"]);
        git(self.path(), &["add", "-A"]);
        git(
            self.path(),
            &["commit", "-q", "--allow-empty", "-m", "Change"],
        );
        git(self.path(), &["rev-parse", "HEAD"])
    }

    pub fn run(&self, args: &[&str]) -> Run {
        bowsprit()
            .current_dir(self.path())
            .args(args)
            .output()
            .unwrap()
            .into()
    }
}

/// How a run of the binary ended.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
