//! Dependencies from a module proxy on loopback.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::dependencies::{FOUND, NEEDS, SWEEP, operator, why_unread};
use super::summary;
use crate::support::{Project, Run, bowsprit};

const ARCHIVE_PATH: &str = "example.net/!kit/@v/v1.2.0.zip";
const GO_SUM: &str = "example.net/Kit v1.2.0 h1:CF6UiVtBo/dF2ixjlMH20Z5HPjvHztytid+c31oBcxc=\n";
const MAX_REQUESTS: usize = 10;

fn archive(sweep: &str) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("sweep/sweep.go", sweep),
        ("go.mod", "module example.net/Kit\n"),
    ] {
        let name = format!("example.net/Kit@v1.2.0/{name}");
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Serves one archive, and records the paths that it is asked for.
struct Proxy {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    fn serving(archive: Vec<u8>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            url: format!("http://reader:hunter2@{}/", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = proxy.requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().take(MAX_REQUESTS).map(Result::unwrap) {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap().to_owned();
                let status = if path[1..] == *ARCHIVE_PATH {
                    "200 OK"
                } else {
                    "404 Not Found"
                };
                requests.lock().unwrap().push(path);
                let head = format!(
                    "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n",
                    archive.len()
                );
                // The client may hang up as soon as it sees an error.
                let _ = stream.write_all(&[head.as_bytes(), &archive].concat());
            }
        });
        proxy
    }

    fn request_count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }

    fn needs(&self, operator: &Project, cache: &Project, private: &str) -> Value {
        let mut command = bowsprit();
        command.current_dir(operator.path()).args(NEEDS);
        command.args(["--go-modules", &self.url]);
        command
            .env("XDG_CACHE_HOME", cache.path())
            .env("no_proxy", "127.0.0.1");
        command.env("GOPRIVATE", private).env_remove("GONOPROXY");
        let run: Run = command.output().unwrap().into();
        assert!(!run.stdout.contains("hunter2") && !run.stderr.contains("hunter2"));
        run.json()
    }
}

#[test]
fn a_module_is_downloaded_once_and_only_if_it_is_public_and_in_go_sum() {
    let proxy = Proxy::serving(archive(SWEEP));
    let cache = Project::new(&[]);
    let operator = operator("require example.net/unused v1.0.0");
    assert!(why_unread(&proxy.needs(&operator, &cache, "")).contains("no hash"));
    operator.write("go.sum", GO_SUM);
    assert!(why_unread(&proxy.needs(&operator, &cache, "other.dev,*.net")).contains("private"));
    assert_eq!(proxy.request_count(), 0);

    for _ in 0..2 {
        assert_eq!(
            summary(&proxy.needs(&operator, &cache, "example.net/K")),
            FOUND
        );
        assert_eq!(proxy.request_count(), 1);
    }
    // The cache gives no way around `GOPRIVATE` or `go.sum`.
    assert!(why_unread(&proxy.needs(&operator, &cache, "example.net/Kit")).contains("private"));
    operator.write("go.sum", "example.net/Kit v1.2.0 h1:other=\n");
    assert!(why_unread(&proxy.needs(&operator, &cache, "")).contains("does not match"));

    operator.replace("go.mod", "v1.2.0", "v9.0.0");
    operator.replace("go.sum", "v1.2.0", "v9.0.0");
    assert!(why_unread(&proxy.needs(&operator, &cache, "")).contains("does not serve it"));
}

#[test]
fn a_changed_or_damaged_archive_is_neither_read_nor_cached() {
    let cache = Project::new(&[]);
    let operator = operator("");
    operator.write("go.sum", GO_SUM);
    for (served, why) in [
        (
            archive(&SWEEP.replace("Nodes", "Namespaces")),
            "does not match",
        ),
        (b"<html>".to_vec(), "damaged"),
    ] {
        let report = Proxy::serving(served).needs(&operator, &cache, "");
        assert!(why_unread(&report).contains(why), "{report}");
    }
    let downloads = cache.path().join("bowsprit/go-modules");
    assert_eq!(downloads.read_dir().unwrap().count(), 0);
}

#[test]
fn an_archive_in_a_module_cache_is_verified_too() {
    let cache = Project::new(&[]);
    let operator = operator("");
    operator.write("go.sum", GO_SUM);
    let needs = |sweep: &str| {
        cache.write(&format!("cache/download/{ARCHIVE_PATH}"), archive(sweep));
        let flags = ["--go-modules", cache.path().to_str().unwrap()];
        operator.run(&[&NEEDS[..], &flags].concat()).json()
    };
    assert_eq!(summary(&needs(SWEEP)), FOUND);
    assert!(why_unread(&needs("package sweep")).contains("does not match"));
}
