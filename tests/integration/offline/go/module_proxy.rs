//! Dependencies from a module proxy on loopback.

use std::io::{Cursor, Write};

use serde_json::Value;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::dependencies::{FOUND, NEEDS, SWEEP, operator, why_unread};
use super::summary;
use crate::offline::check::file_server::FileServer;
use crate::support::{Project, Run, bowsprit};

const ARCHIVE_PATH: &str = "example.net/!kit/@v/v1.2.0.zip";
pub const GO_SUM: &str = "example.net/Kit v1.2.0 h1:CF6UiVtBo/dF2ixjlMH20Z5HPjvHztytid+c31oBcxc=\n";

pub fn archive(sweep: &str) -> Vec<u8> {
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

pub fn proxy_serving(archive: Vec<u8>) -> FileServer {
    let proxy = FileServer::start();
    proxy.files.write(ARCHIVE_PATH, archive);
    proxy
}

fn needs(proxy: &FileServer, operator: &Project, cache: &Project, private: &str) -> Value {
    let url = proxy.url.replace("//", "//reader:hunter2@");
    let mut command = bowsprit();
    command.current_dir(operator.path()).args(NEEDS);
    command.args(["--go-modules", &url]);
    command
        .env("XDG_CACHE_HOME", cache.path())
        .env("no_proxy", "127.0.0.1");
    command.env("GOPRIVATE", private).env_remove("GONOPROXY");
    let run: Run = command.output().unwrap().into();
    assert!(!run.stdout.contains("hunter2") && !run.stderr.contains("hunter2"));
    run.json()
}

#[test]
fn a_module_is_downloaded_once_and_only_if_it_is_public_and_in_go_sum() {
    let proxy = proxy_serving(archive(SWEEP));
    let cache = Project::new(&[]);
    let operator = operator("require example.net/unused v1.0.0");
    assert!(why_unread(&needs(&proxy, &operator, &cache, "")).contains("no hash"));
    operator.write("go.sum", GO_SUM);
    assert!(why_unread(&needs(&proxy, &operator, &cache, "other.dev,*.net")).contains("private"));
    assert_eq!(proxy.requests(), 0);

    for _ in 0..2 {
        assert_eq!(
            summary(&needs(&proxy, &operator, &cache, "example.net/K")),
            FOUND
        );
        assert_eq!(proxy.requests(), 1);
    }
    // The cache gives no way around `GOPRIVATE` or `go.sum`.
    assert!(why_unread(&needs(&proxy, &operator, &cache, "example.net/Kit")).contains("private"));
    operator.write("go.sum", "example.net/Kit v1.2.0 h1:other=\n");
    assert!(why_unread(&needs(&proxy, &operator, &cache, "")).contains("does not match"));

    operator.replace("go.mod", "v1.2.0", "v9.0.0");
    operator.replace("go.sum", "v1.2.0", "v9.0.0");
    assert!(why_unread(&needs(&proxy, &operator, &cache, "")).contains("does not serve it"));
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
        let report = needs(&proxy_serving(served), &operator, &cache, "");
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
