//! The GitHub Action's install step, against a release on loopback.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use super::file_server::FileServer;
use super::*;
use crate::support::project_path;

const RELEASE: &str = concat!(
    "example/bowsprit/releases/download/v",
    env!("CARGO_PKG_VERSION")
);

fn write_program(folder: &Project, path: &str, script: &str) {
    folder.write(path, format!("#!/bin/sh\n{script}\n"));
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(folder.path().join(path), executable).unwrap();
}

/// A server with what `make dist` writes for a binary that runs `script`.
fn published(script: &str) -> FileServer {
    let server = FileServer::start();
    write_program(&server.files, "bowsprit", script);
    let packed = Command::new(project_path("scripts/dist.sh"))
        .current_dir(server.files.path())
        .args(["pack", "bowsprit", RELEASE])
        .status();
    assert!(packed.unwrap().success());
    server
}

fn released_file(server: &FileServer, extension: &str) -> PathBuf {
    let files = std::fs::read_dir(server.files.path().join(RELEASE)).unwrap();
    let mut paths = files.map(|file| file.unwrap().path());
    paths
        .find(|path| path.extension().unwrap() == extension)
        .unwrap()
}

#[derive(Debug, PartialEq)]
enum Installed {
    Downloaded,
    Compiled,
    Nothing,
}

/// The runner's `cargo` only records that it was asked, since compiling takes minutes.
fn install_from(server: &FileServer) -> Installed {
    let runner = Project::new(&[]);
    write_program(&runner, "tools/rustup", "true");
    write_program(&runner, "tools/cargo", "touch \"$RUNNER_TEMP/compiled\"");
    let tools = runner.path().join("tools");
    let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap());
    let output = Command::new(project_path("scripts/action.sh"))
        .arg("install")
        .env("PATH", path)
        .env("RUNNER_TEMP", runner.path())
        .env("GITHUB_SERVER_URL", &server.url)
        .env("ACTION_REPOSITORY", "example/bowsprit")
        .env("no_proxy", "127.0.0.1")
        .output();
    let run = Run::from(output.unwrap());
    let exists = |path: &str| runner.path().join(path).exists();
    match (
        run.code,
        exists("bowsprit/bin/bowsprit"),
        exists("compiled"),
    ) {
        (0, true, false) => Installed::Downloaded,
        (0, false, true) => Installed::Compiled,
        (1, false, false) => Installed::Nothing,
        _ => panic!("{run:?}"),
    }
}

#[test]
fn the_binary_of_its_own_release_is_downloaded() {
    assert_eq!(install_from(&published("true")), Installed::Downloaded);
}

#[test]
fn a_binary_that_does_not_match_its_checksum_is_refused() {
    let (server, other) = (published("true"), published("echo other"));
    std::fs::copy(released_file(&other, "gz"), released_file(&server, "gz")).unwrap();
    assert_eq!(install_from(&server), Installed::Nothing);
}

#[test]
fn it_compiles_if_there_is_no_release_of_this_source_that_runs() {
    assert_eq!(install_from(&FileServer::start()), Installed::Compiled);
    assert_eq!(install_from(&published("exit 127")), Installed::Compiled);

    let server = published("true");
    std::fs::write(released_file(&server, "source"), "an earlier commit\n").unwrap();
    assert_eq!(install_from(&server), Installed::Compiled);
}
