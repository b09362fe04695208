//! `can-i`, `who-can`, `explain` and the installer check.

mod can_i;
mod explain;
mod installer;
mod recorded;

use std::io::Write;
use std::process::Stdio;

use crate::support::{Project, Run, bowsprit};

const OPERATOR: &str = "system:serviceaccount:default:beacon-operator";

/// Runs a command line whose arguments have no spaces.
fn run(project: &Project, line: &str) -> Run {
    project.run(&line.split_whitespace().collect::<Vec<_>>())
}

fn run_with_input(project: &Project, line: &str, input: impl AsRef<[u8]> + Send) -> Run {
    let mut command = bowsprit();
    command
        .current_dir(project.path())
        .args(line.split_whitespace());
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // The command may exit before it has read everything, so a failed write is no error.
        scope.spawn(move || stdin.write_all(input.as_ref()).ok());
        child.wait_with_output().unwrap().into()
    })
}
