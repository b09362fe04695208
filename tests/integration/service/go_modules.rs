//! The section `[go_modules]` of the server's config.

use super::harness::Setup;
use crate::offline::go::dependencies::SWEEP;
use crate::offline::go::module_proxy::{GO_SUM, archive, proxy_serving};
use crate::sim::Change;

const STARTUP: &str = r#"package main

import (
	"example.net/Kit/sweep"
	"git.example.com/internal/audit"
	ctrl "sigs.k8s.io/controller-runtime"
)

func init() {
	sweep.Run(ctrl.GetConfigOrDie())
	audit.Run(ctrl.GetConfigOrDie())
}
"#;

#[test]
fn a_new_dependency_is_read_from_the_proxy_unless_it_is_private() {
    let proxy = proxy_serving(archive(SWEEP));
    let scene = Setup {
        config: format!(
            "[go_modules]\nproxy = '{}'\nprivate = ['git.example.com']",
            proxy.url
        ),
        ..Setup::example()
    }
    .start();
    let go_mod = scene.repo.read("go.mod")
        + "\nrequire example.net/Kit v1.2.0\nrequire git.example.com/internal v1.0.0\n";
    let go_sum = format!("{GO_SUM}git.example.com/internal v1.0.0 h1:private=\n");
    let change = Change::none()
        .write("go.mod", go_mod)
        .write("go.sum", go_sum)
        .write("cmd/beacon-operator/startup.go", STARTUP);
    let pull = scene.repo.open_pull("author", change);
    assert_eq!(pull.wait_for_check().conclusion, "failure");
    let comment = pull.wait_for_comment("`nodes`").body;
    assert!(comment.contains("startup.go#L10"), "{comment}");
    assert_eq!(proxy.requests(), 1);
}
