//! Dependencies that are not in a chart's `charts/` directory.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

/// A chart whose roles are all in its dependency, which is in `roles/`.
fn depending_on(repository: &str) -> Project {
    let dependency =
        format!("dependencies:\n- {{name: roles, version: ^1.0.0, repository: '{repository}'}}\n");
    Project::new(&[
        ("chart/Chart.yaml", &format!("{CHART}{dependency}")),
        (WORKLOAD_FILE, WORKLOAD),
        ("roles/Chart.yaml", &CHART.replace("app", "roles")),
        ("roles/templates/rbac.yaml", RBAC),
        (
            SETTINGS,
            &format!("[[chart]]\npath = 'chart'\n{}", need("get", "pods")),
        ),
    ])
}

#[test]
fn a_dependency_in_the_repository_is_copied_in() {
    let run = check(&depending_on("file://../roles"), &[]);
    assert_eq!((run.code, findings(&run)), (0, vec![]), "{run:?}");
    assert_has(
        check(&depending_on("file://../../roles"), &[]).stderr,
        "leads outside the repository",
    );
}

#[test]
fn a_remote_dependency_is_fetched_only_where_allowed() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let project = depending_on(&url);
    for args in [&["package", "roles"][..], &["repo", "index", "."]] {
        assert!(
            Command::new("helm")
                .current_dir(project.path())
                .args(args)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let (requests, root) = (Arc::new(AtomicUsize::new(0)), project.path().to_owned());
    let counter = requests.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            counter.fetch_add(1, Ordering::SeqCst);
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|it| !it.is_empty())
                .collect();
            let body = std::fs::read(root.join(&head[0].split(' ').nth(1).unwrap()[1..]))
                .unwrap_or_default();
            write!(
                stream,
                "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                body.len()
            )
            .unwrap();
            stream.write_all(&body).unwrap();
        }
    });

    let refused = check(&project, &[]);
    assert_has(
        refused.json()["unchecked"].to_string(),
        "is not an allowed repository",
    );
    assert_eq!(
        findings(&refused),
        ["warning declared-need get pods"],
        "the dependency may grant it"
    );
    assert_eq!(requests.load(Ordering::SeqCst), 0);

    let allowed = check(&project, &["--allow-repository", &url]);
    assert_eq!(
        (allowed.code, findings(&allowed)),
        (0, vec![]),
        "{allowed:?}"
    );
}
