//! The real git repositories behind the simulated GitHub.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::http::{Reply, Request};

/// The content of a push. `&[("path", "text")]` and a directory's `&Path` convert to one.
#[derive(Clone, Debug, Default)]
pub struct Change {
    start: Start,
    edits: Vec<Edit>,
}

#[derive(Clone, Debug)]
enum Edit {
    Write { path: String, content: Vec<u8> },
    Remove { path: String },
}

/// The files that the edits apply to.
#[derive(Clone, Debug, Default)]
enum Start {
    #[default]
    Parent,
    Directory(PathBuf),
    TreeOf(PathBuf, String),
    Commit(PathBuf, String),
}

impl Change {
    /// A new commit with the same content.
    pub fn none() -> Self {
        Self::default()
    }

    /// A new commit with exactly the files of `directory`.
    pub fn directory(directory: impl AsRef<Path>) -> Self {
        Self {
            start: Start::Directory(directory.as_ref().canonicalize().unwrap()),
            edits: Vec::new(),
        }
    }

    /// A new commit with exactly the files that `revision` has in `clone`.
    pub fn tree_of(clone: impl AsRef<Path>, revision: &str) -> Self {
        Self {
            start: Start::TreeOf(clone.as_ref().to_owned(), revision.to_owned()),
            edits: Vec::new(),
        }
    }

    /// The commit `revision` of `clone` itself, with its history, as in a force push.
    pub fn commit(clone: impl AsRef<Path>, revision: &str) -> Self {
        Self {
            start: Start::Commit(clone.as_ref().to_owned(), revision.to_owned()),
            edits: Vec::new(),
        }
    }

    pub fn write(mut self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.edits.push(Edit::Write {
            path: path.to_owned(),
            content: content.as_ref().to_vec(),
        });
        self
    }

    pub fn remove(mut self, path: &str) -> Self {
        self.edits.push(Edit::Remove {
            path: path.to_owned(),
        });
        self
    }
}

impl<const N: usize> From<&[(&str, &str); N]> for Change {
    fn from(files: &[(&str, &str); N]) -> Self {
        files.as_slice().into()
    }
}

impl From<&[(&str, &str)]> for Change {
    fn from(files: &[(&str, &str)]) -> Self {
        let mut change = Self::none();
        for (path, text) in files {
            change = change.write(path, text);
        }
        change
    }
}

impl From<&Path> for Change {
    fn from(directory: &Path) -> Self {
        Self::directory(directory)
    }
}

#[derive(Clone)]
pub struct Git(PathBuf);

impl Git {
    pub fn create(path: PathBuf) -> Self {
        std::fs::create_dir_all(&path).unwrap();
        let git = Self(path);
        git.run_or_panic(&["init", "-q", "--bare", "--template=", "-b", "main"]);
        git
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command
            .current_dir(&self.0)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args(["-c", "safe.directory=*"]);
        command
    }

    /// What git printed, if it succeeded.
    pub fn run(&self, args: &[&str]) -> Option<String> {
        let output = self.command().args(args).output().unwrap();
        if !output.status.success() {
            return None;
        }
        Some(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    #[track_caller]
    pub fn run_or_panic(&self, args: &[&str]) -> String {
        self.run(args)
            .unwrap_or_else(|| panic!("git {args:?} failed in {}", self.0.display()))
            .trim()
            .to_owned()
    }

    pub fn resolve(&self, revision: &str, kind: &str) -> Option<String> {
        let id = self.run(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{{kind}}}"),
        ])?;
        Some(id.trim().to_owned())
    }

    /// Moves `reference` to the change, made on top of `parent`, and returns the commit's id.
    pub fn commit(
        &self,
        reference: &str,
        parent: Option<&str>,
        author: &str,
        change: Change,
    ) -> String {
        let mut parent = parent.map(str::to_owned);
        let mut tree = None;
        match &change.start {
            Start::Parent => {}
            Start::Directory(directory) => tree = Some(self.write_tree(directory)),
            Start::TreeOf(clone, revision) => tree = Some(self.import(clone, revision, "tree")),
            Start::Commit(clone, revision) => {
                let commit = self.import(clone, revision, "commit");
                if change.edits.is_empty() {
                    self.run_or_panic(&["update-ref", reference, &commit]);
                    return commit;
                }
                parent = Some(commit);
            }
        }

        // The rest is a script for `git fast-import`.
        let now = chrono::Utc::now().timestamp();
        let mut header = format!(
            "commit {reference}\nmark :1\ncommitter {author} <{author}@example.com> {now} +0000\n\
             data <<END\nChange {reference}\nEND\n"
        );
        if let Some(parent) = parent {
            header += &format!("from {parent}\n");
        }
        if let Some(tree) = tree {
            header += &format!("M 040000 {tree} \"\"\n");
        }
        let mut script = header.into_bytes();
        for edit in change.edits {
            match edit {
                Edit::Write { path, content } => {
                    writeln!(script, "M 100644 inline {path}\ndata {}", content.len()).unwrap();
                    script.extend(content);
                    script.push(b'\n');
                }
                Edit::Remove { path } => writeln!(script, "D {path}").unwrap(),
            }
        }
        script.extend(b"\nget-mark :1\n");
        let id = run_with_input(
            self.command().args(["fast-import", "--quiet", "--force"]),
            &script,
        );
        assert!(!id.is_empty(), "git fast-import failed");
        String::from_utf8(id).unwrap().trim().to_owned()
    }

    /// Stores the files of `directory`, and returns the id of their tree.
    fn write_tree(&self, directory: &Path) -> String {
        let git_dir = format!("--git-dir={}", self.0.display());
        let directory = directory.to_str().unwrap();
        self.run_or_panic(&["read-tree", "--empty"]);
        self.run_or_panic(&["-C", directory, &git_dir, "--work-tree=.", "add", "-A"]);
        self.run_or_panic(&["write-tree"])
    }

    /// Makes a clone's objects available here without copying them, and resolves `revision` there.
    fn import(&self, clone: &Path, revision: &str, kind: &str) -> String {
        let clone = Self(clone.to_owned());
        let git_dir =
            clone.run_or_panic(&["rev-parse", "--path-format=absolute", "--git-common-dir"]);
        let alternates_file = self.0.join("objects/info/alternates");
        let alternates = std::fs::read_to_string(&alternates_file).unwrap_or_default();
        let line = format!("{git_dir}/objects\n");
        if !alternates.contains(&line) {
            std::fs::write(alternates_file, alternates + &line).unwrap();
        }
        if let Ok(boundary) = std::fs::read(Path::new(&git_dir).join("shallow")) {
            std::fs::write(self.0.join("shallow"), boundary).unwrap();
        }
        clone
            .resolve(revision, kind)
            .unwrap_or_else(|| panic!("{} has no {revision}", clone.0.display()))
    }

    /// Answers a request of git's smart HTTP protocol.
    pub fn serve(&self, request: &Request, path: &str) -> Reply {
        let mut backend = self.command();
        backend.args([
            "-c",
            "uploadpack.allowAnySHA1InWant=true",
            "-c",
            "uploadpack.allowFilter=true",
            "http-backend",
        ]);
        backend.env("GIT_PROJECT_ROOT", &self.0).envs([
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("PATH_INFO", &format!("/{path}")),
            ("REQUEST_METHOD", &request.method),
            ("QUERY_STRING", request.uri.query().unwrap_or_default()),
            ("CONTENT_TYPE", request.header("content-type")),
            ("CONTENT_LENGTH", &request.bytes.len().to_string()),
            ("HTTP_CONTENT_ENCODING", request.header("content-encoding")),
            ("GIT_PROTOCOL", request.header("git-protocol")),
        ]);
        let mut output = run_with_input(&mut backend, &request.bytes);
        let end = output
            .windows(4)
            .position(|window| window == b"\r\n\r\n")
            .expect("CGI headers");
        let mut reply = Reply::bytes(200, output.split_off(end + 4));
        for (name, value) in String::from_utf8_lossy(&output)
            .lines()
            .filter_map(|line| line.split_once(": "))
        {
            match name {
                "Status" => reply.status = value[..3].parse().unwrap(),
                _ => reply = reply.header(name, value),
            }
        }
        reply
    }
}

fn run_with_input(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap().stdout
    })
}
