//! Each table has one row for each way in which a match can be decided.

use super::matching::UnmatchedReason;
use super::*;
use crate::checker::package::{Document, parse};
use crate::checker::rbac::Account;
use crate::checker::source::Tree;

const DOCKERFILE: &str = "FROM golang\nRUN go build -o manager ./cmd/a\n\
                          FROM scratch\nENTRYPOINT [\"/manager\", \"serve\"]\nCMD [\"--v=1\"]\n";

/// A repository, and the containers of a package.
#[derive(Clone, Copy, Debug)]
struct Case {
    module: &'static str,
    mains: &'static [&'static str],
    files: &'static [(&'static str, &'static str)],
    /// Each one's fields, in YAML's flow style. All run as the account `default`.
    containers: &'static [&'static str],
    runs: Option<&'static str>,
}

const BEACON: Case = Case {
    module: "example.dev/acme/beacon",
    mains: &["cmd/a", "cmd/b"],
    files: &[],
    containers: &["image: x/beacon"],
    runs: None,
};

#[derive(Debug)]
struct Outcome {
    matches: Vec<Summary>,
    unmatched: Vec<UnmatchedReason>,
}

#[derive(Debug)]
struct Summary {
    main: String,
    strategy: Strategy,
    chosen_by: String,
    image_evidence: Option<ImageEvidence>,
    confirmed_by: Option<Confirmation>,
    arguments: Vec<String>,
}

impl Case {
    fn run(&self) -> Outcome {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in self.files {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let tree = Tree::of_directory(root.path()).unwrap();
        let project = Project::read(Programs {
            tree: &tree,
            mains: self.mains.to_vec(),
            modules: vec![GoModule {
                directory: String::new(),
                path: self.module.to_owned(),
            }],
        });
        let containers = self.containers.join("}, {");
        let pod = Document {
            name: "pod.yaml".to_owned(),
            text: format!("apiVersion: v1\nkind: Pod\nspec: {{containers: [{{{containers}}}]}}"),
        };
        let manifests = parse(&[pod], "default").unwrap();
        let runs = self.runs.map(|package| Runs {
            account: Account::new("default", "default"),
            package: package.to_owned(),
            is_new: false,
        });

        let found = match_containers(&project, &manifests, runs.as_slice()).unwrap();
        let summary = |Match {
                           choice,
                           launch,
                           confirmed_by,
                           ..
                       }: Match<'_, '_>| Summary {
            main: choice.main.to_owned(),
            strategy: choice.strategy,
            chosen_by: choice.evidence.to_string(),
            image_evidence: launch.as_ref().map(|launch| launch.image_evidence),
            confirmed_by,
            arguments: launch
                .map(|launch| launch.command.arguments)
                .unwrap_or_default(),
        };
        Outcome {
            matches: found.matched.into_iter().map(summary).collect(),
            unmatched: found
                .unmatched
                .iter()
                .map(|container| container.reason)
                .collect(),
        }
    }

    #[track_caller]
    fn only_match(&self) -> Summary {
        let mut outcome = self.run();
        assert_eq!(outcome.matches.len(), 1, "{self:?} gave {outcome:?}");
        outcome.matches.remove(0)
    }
}

#[test]
fn each_strategy_decides_its_own_case() {
    #[rustfmt::skip]
    let table = [
        (Strategy::Runs, "cmd/b", Case { runs: Some("example.dev/acme/beacon/cmd/b"), ..BEACON }),
        (Strategy::KoImage, "cmd/b/manager", Case {
            mains: &["cmd/a/manager", "cmd/b/manager"], containers: &["image: 'ko://example.dev/acme/beacon/cmd/b/manager'"], ..BEACON
        }),
        (Strategy::Command, "cmd/b", Case { containers: &["image: x/beacon-a, command: [/bin/b]"], ..BEACON }),
        (Strategy::ImageNamesDirectory, "cmd/b", Case { containers: &["image: 'x.io/acme-beacon-b:v1'"], ..BEACON }),
        (Strategy::ImageNamesDockerfile, "cmd/a", Case {
            files: &[("Dockerfile.agent", DOCKERFILE)], containers: &["image: x/beacon-agent"], ..BEACON
        }),
        (Strategy::ImageNamesDockerfileFolder, "apps/api/cmd/a", Case {
            mains: &["apps/api/cmd/a", "cmd/b"],
            files: &[("apps/api/Dockerfile", DOCKERFILE)], containers: &["image: x/beacon/api"], ..BEACON
        }),
        (Strategy::OnlyProgram, "cmd/a", Case { mains: &["cmd/a", "cmd/tls-test-harness"], ..BEACON }),
        (Strategy::ImageNamesProjectAndDirectory, "cmd/node-agent", Case {
            mains: &["cmd/a", "cmd/node-agent"], containers: &["image: x/beacon-nodeagent"], ..BEACON
        }),
        (Strategy::ImageNamesBinary, "cmd/b", Case {
            files: &[("Makefile", "all:\n\tgo build -o bin/probe ./cmd/b\n")], containers: &["image: beacon/probe"], ..BEACON
        }),
        (Strategy::ImageEndsWithDirectory, "cmd/agent", Case {
            mains: &["cmd/a", "cmd/agent"], containers: &["image: acme/light-agent"], ..BEACON
        }),
        (Strategy::DefaultDockerfile, "cmd/a", Case { files: &[("Dockerfile", DOCKERFILE)], ..BEACON }),
        (Strategy::OperatorImageNamesDirectory, "cmd/beacon", Case { mains: &["cmd", "cmd/beacon"], ..BEACON }),
        (Strategy::OnlyKoBuild, "cmd/a", Case {
            mains: &["cmd/a", "cmd/beacon"],
            files: &[("Makefile", "image:\n\t$(KO) build --bare example.dev/acme/beacon/cmd/a\n")], ..BEACON
        }),
        (Strategy::Command, "cmd/b", Case {
            files: &[("Dockerfile", "FROM scratch\nENTRYPOINT [\"tini\", \"--\"]\nCMD [\"a\"]\n")],
            containers: &["image: x/beacon, args: [b, serve]"], ..BEACON
        }),
        (Strategy::ImageNamesDirectory, "cmd/b", Case { containers: &["image: x/beacon-b, command: [/app]"], ..BEACON }),
        (Strategy::Command, "cmd/agent/v2", Case {
            mains: &["cmd/agent/v1", "cmd/agent/v2"],
            files: &[("cmd/agent/v2/Dockerfile", "FROM golang\nWORKDIR cmd/agent\nRUN go build -o agent ./v2\n")],
            containers: &["image: x/beacon, command: [./agent]"], ..BEACON
        }),
        (Strategy::OnlyProgram, "cmd/a", Case { mains: &["cmd/a", "hack/b"], ..BEACON }),
        (Strategy::OperatorDirectory, "cmd/manager", Case { mains: &["cmd/a", "cmd/manager"], ..BEACON }),
        (Strategy::OperatorImageEndsWithDirectory, "apps/beacon", Case {
            mains: &["apps/a", "apps/beacon"], containers: &["image: x/kube-beacon"], ..BEACON
        }),
        (Strategy::OperatorWordInDirectory, "cmd/fleet-manager", Case { mains: &["cmd/a", "cmd/fleet-manager"], ..BEACON }),
        (Strategy::OnlyProgramWithFlags, "cmd/a", Case {
            mains: &["cmd/a"], containers: &["image: x/beacon-web, args: [--port=1, --v=2]"], ..BEACON
        }),
    ];
    for (strategy, main, case) in table {
        let found = case.only_match();
        assert_eq!((found.strategy, &*found.main), (strategy, main), "{case:?}");
    }
}

#[test]
fn a_binary_is_found_under_the_name_that_the_image_gives_it() {
    const RUN: &[&str] = &["image: x/beacon, command: [light-house]"];
    #[rustfmt::skip]
    let table: [&[_]; 6] = [
        &[("Dockerfile", "FROM golang\nCOPY cmd/b/main.go main.go\nRUN go build -o light-house main.go\n")],
        &[("Makefile", "\tgo build -o bin/lighthouse ./cmd/b\n")],
        &[("Makefile", "\tgo build -o bin/light-house-linux-amd64 ./cmd/b\n")],
        &[("Makefile", "\tgo build -o bin/light-house_$(GOARCH) ./cmd/b\n")],
        &[(".goreleaser.yaml", "builds:\n  - id: one\n    main: ./cmd/b\n    binary: light-house-{{ .Os }}\n")],
        &[("Dockerfile", "FROM golang\nRUN go build -o all ./cmd/b && ln -sf /all /bin/light-house\n")],
    ];
    for files in table {
        let found = Case {
            files,
            containers: RUN,
            ..BEACON
        }
        .only_match();
        assert_eq!(
            (found.strategy, &*found.main),
            (Strategy::Command, "cmd/b"),
            "{files:?}"
        );
    }
}

#[test]
fn the_image_tells_apart_programs_and_scripts_that_are_named_alike() {
    #[rustfmt::skip]
    let table = [
        ("probes/disk", Case { mains: &["cmd/a", "probes/disk"], containers: &["image: x/disk-probe", "image: x/two"], ..BEACON }),
        ("cmd/a", Case { files: &[("docker/renew-token.Dockerfile", DOCKERFILE)], containers: &["image: x/renew-token", "image: x/two"], ..BEACON }),
        ("cmd/b", Case {
            files: &[("api/start.sh", "exec a\n"), ("disk/start.sh", "exec b\n")],
            containers: &["image: x/beacon-disk, command: [/start.sh]"], ..BEACON
        }),
    ];
    for (main, case) in table {
        assert_eq!(case.only_match().main, main, "{case:?}");
    }
}

#[test]
fn a_script_runs_the_command_in_the_background_rather_than_its_clean_up() {
    let case = Case {
        files: &[("start.sh", "a serve &\nwait\na uninstall\n")],
        containers: &["image: x/beacon, command: [/start.sh]"],
        ..BEACON
    };
    assert_eq!(case.only_match().arguments, ["serve"]);
}

#[test]
fn an_image_that_is_named_after_a_dockerfiles_stage_confirms_its_program() {
    let case = Case {
        files: &[(
            "Dockerfile",
            "FROM golang\nRUN go build -o b ./cmd/b\nFROM scratch AS agent\nENTRYPOINT [\"/b\"]\n",
        )],
        containers: &["image: acme/beacon-agent, command: [/b]"],
        ..BEACON
    };
    assert_eq!(
        case.only_match().confirmed_by,
        Some(Confirmation::ProjectName)
    );
}

#[test]
fn each_kind_of_evidence_claims_an_image() {
    const OTHER: &str = "image: x/database";
    let agent = Case {
        mains: &["cmd/manager", "cmd/node-agent"],
        ..BEACON
    };
    #[rustfmt::skip]
    let table: [(_, &[_]); 5] = [
        (ImageEvidence::NamesProject, &["image: beacon/manager", OTHER]),
        (ImageEvidence::NamesProgram, &["image: x/node-agent", OTHER]),
        (ImageEvidence::NamesOwnerAndProgram, &["image: acme/fast-node-agent", OTHER]),
        (ImageEvidence::OnlyImage, &["image: x/lighthouse", "image: x/kube-rbac-proxy"]),
        (ImageEvidence::OnlyOperatorImage, &["image: x/lighthouse-operator", OTHER]),
    ];
    for (evidence, containers) in table {
        let found = Case {
            containers,
            ..agent
        }
        .only_match();
        assert_eq!(found.image_evidence, Some(evidence), "{containers:?}");
    }
}

#[test]
fn other_projects_images_and_unrelated_commands_match_nothing() {
    let only = Case {
        mains: &["cmd/manager"],
        ..BEACON
    };
    #[rustfmt::skip]
    let table = [
        Case { containers: &["image: x/one, command: [/manager]", "image: x/two"], ..only },
        Case { containers: &["image: x/one-operator", "image: x/two-operator"], ..only },
        Case { containers: &["image: beacon/kubectl"], ..only },
        Case { containers: &["image: beacon/external-provisioner, args: [--a=1, --b=2]"], ..only },
        Case { containers: &["image: x/beacon, command: [sleep, '1']"], ..only },
        Case { containers: &["image: x/beacon-web, args: [--port=1]", "image: x/two"], ..only },
        // The operand of an operator.
        Case { module: "example.dev/acme/beacon-operator", containers: &["image: x/beacon", "image: x/two"], ..only },
    ];
    for case in table {
        let expected = vec![UnmatchedReason::NoSource; case.containers.len()];
        assert_eq!(case.run().unmatched, expected, "{case:?}");
    }
}

#[test]
fn each_tie_breaker_chooses_between_binaries_with_one_name() {
    const RUN: &[&str] = &["image: x/beacon, command: [run]"];
    #[rustfmt::skip]
    let table = [
        // The image's own Dockerfile builds it.
        ("cmd/a", Case { mains: &["cmd/a", "manager"], files: &[("Dockerfile", DOCKERFILE)], ..BEACON }),
        // It is part of the product.
        ("services/run", Case { mains: &["e2e/run", "services/run"], containers: RUN, ..BEACON }),
        // It shares a specific word with the image.
        ("agent/x/run", Case { mains: &["agent/x/run", "run"], containers: &["image: x/beacon-agent, command: [run]"], ..BEACON }),
        // It has no specific word that the image lacks.
        ("cmd/manager", Case { mains: &["x/manager", "cmd/manager"], containers: &["image: x/beacon, command: [manager]"], ..BEACON }),
        // It shares the word `operator` with the image.
        ("operator/run", Case { mains: &["run", "operator/run"], containers: &["image: x/beacon-operator, command: [run]"], ..BEACON }),
        // Its directory has the binary's name.
        ("cmd/run", Case { mains: &["a", "cmd/run"], files: &[("Makefile", "\tgo build -o run ./a\n")], containers: RUN, ..BEACON }),
        // Its path is the shortest.
        ("run", Case { mains: &["cmd/run", "run"], containers: RUN, ..BEACON }),
    ];
    for (main, case) in table {
        assert_eq!(case.only_match().main, main, "{case:?}");
    }
}

#[test]
fn a_match_says_whether_a_build_file_or_only_a_name_supports_it() {
    let built = Case {
        files: &[("Dockerfile", DOCKERFILE)],
        ..BEACON
    };
    #[rustfmt::skip]
    let table: [(_, &[_]); 4] = [
        ("the build of `manager` in Dockerfile", &["image: x/beacon, command: [/manager]"]),
        ("the entry point in Dockerfile", &["image: x/beacon"]),
        ("its command's name", &["image: x/beacon, command: [b]"]),
        ("its image's name", &["image: x/beacon-b"]),
    ];
    for (chosen_by, containers) in table {
        let case = Case {
            containers,
            ..built
        };
        assert_eq!(case.only_match().chosen_by, chosen_by);
    }
}

#[test]
fn arguments_come_from_the_container_its_script_or_the_dockerfile() {
    let built = Case {
        files: &[
            ("Dockerfile", DOCKERFILE),
            ("start.sh", "#!/bin/sh\nexec /manager run \"$@\"\n"),
        ],
        ..BEACON
    };
    #[rustfmt::skip]
    let table: [(_, &[_]); 5] = [
        ("serve --v=1", &["image: x/beacon"]),
        ("serve --v=2", &["image: x/beacon, args: [--v=2]"]),
        ("--v=2", &["image: x/beacon, command: [/manager], args: [--v=2]"]),
        ("--v=2", &["image: x/beacon, command: [tini, --, /manager, --v=2]"]),
        ("run --v=2", &["image: x/beacon, command: [/start.sh, --v=2]"]),
    ];
    for (arguments, containers) in table {
        let case = Case {
            containers,
            ..built
        };
        assert_eq!(case.only_match().arguments.join(" "), arguments, "{case:?}");
    }
}

#[test]
fn runs_keeps_a_containers_arguments_only_if_it_names_the_same_program() {
    let case = |runs| Case {
        containers: &["image: x/beacon, command: [a, --v=2]"],
        runs: Some(runs),
        ..BEACON
    };
    assert_eq!(case("cmd/a").only_match().arguments, ["--v=2"]);
    let other = case("./cmd/b/").only_match();
    assert_eq!((&*other.main, other.arguments.len()), ("cmd/b", 0));
}

#[test]
fn a_name_confirms_a_match_only_if_it_is_wholly_the_projects() {
    const OWN: Option<Confirmation> = Some(Confirmation::ProjectName);
    #[rustfmt::skip]
    let table: [(_, _, &[_]); 12] = [
        (OWN, "example.dev/acme/beacon", &["image: acme/beacon-operator"]),
        (OWN, "example.dev/acme/beacon", &["image: other/acme-beacon-operator"]),
        (OWN, "example.dev/acme/beacon-tools", &["image: acme/beacon-tools/beacon-fast-agent"]),
        (OWN, "example.dev/acme/beacon", &["image: beacon/agent"]),
        (OWN, "example.dev/acme/beacon-operator", &["image: acme/beacon-controller"]),
        (OWN, "example.dev/acme/beacon-for-nginx", &["image: acme/beacon-for-nginx"]),
        (None, "example.dev/acme/beacon", &["image: other/beacon"]),
        (None, "example.dev/acme/beacon", &["image: acme/beacon-ui"]),
        (None, "example.dev/acme/beacon", &["image: acme/beacon-dns, command: [/manager]"]),
        (None, "example.dev/acme/beacon", &["image: 'controller:latest'"]),
        (None, "example.dev/acme/beacon-operator", &["image: acme/beacon"]),
        (None, "example.dev/acme/beacon-operator", &["image: beacon-operator/beacon"]),
    ];
    for (expected, module, containers) in table {
        let case = Case {
            module,
            mains: &["cmd/manager", "cmd/agent"],
            containers,
            ..BEACON
        };
        assert_eq!(case.only_match().confirmed_by, expected, "{case:?}");
    }
}

#[test]
fn each_kind_of_build_file_can_show_that_an_image_is_built() {
    #[rustfmt::skip]
    let table: [(bool, &[_]); 10] = [
        (true, &[("Makefile", "NAME = light-house\nIMG ?= $(REGISTRY)/$(NAME):$(TAG)\nall:\n\t$(TOOL) build -t ${IMG} .\n")]),
        (true, &[("hack/image.sh", "IMAGE=\"${IMAGE:-x/light-house}\"\ndocker buildx build \\\n --tag=\"$IMAGE:1\" .\n")]),
        (true, &[("scripts/publish", "KO_DOCKER_REPO=r.example/x/light-house ko publish --bare\n")]),
        (true, &[(".goreleaser.yaml", "dockers:\n  - image_templates:\n      - 'x/light-house:{{ .Tag }}'\n")]),
        (true, &[(".github/workflows/a.yml", "env:\n  NAME: x/light-house\nuses: docker/build-push-action\ntags: |\n  ${{ env.NAME }}:1\n")]),
        (false, &[("Makefile", "all:\n\tdocker build -t other/light-house .\n")]),
        (false, &[("Makefile", "build:\n\tdocker run -t x/light-house build\n\tdocker pull x/light-house\n")]),
        (false, &[("Makefile", "# docker build -t x/light-house .\n")]),
        (false, &[("Makefile", "A = $(A)$(A)$(A)\nall:\n\tdocker build -t $(A) .\n")]),
        // The image is built, but need not run Go.
        (false, &[("ui/Makefile", "all:\n\tdocker build -t x/light-house .\n"), ("ui/Dockerfile", "FROM node\n")]),
    ];
    for (is_confirmed, files) in table {
        let case = Case {
            mains: &["cmd/a"],
            files,
            containers: &["image: 'r.example/x/light-house:2'"],
            ..BEACON
        };
        let by_build = case.only_match().confirmed_by == Some(Confirmation::Build);
        assert_eq!(by_build, is_confirmed, "{case:?}");
    }
}

#[test]
fn any_script_may_build_a_binary() {
    #[rustfmt::skip]
    let table: [&[_]; 3] = [
        &[("tools/compile.sh", "${GO:-go} build -o out/probe cmd/b/*.go\n")],
        &[("hack/compile", "cd cmd/b && go build -o ../../out/probe .\n")],
        &[("Taskfile.yml", "cmds:\n  - go build -o probe ./cmd/b\n")],
    ];
    for files in table {
        let case = Case {
            files,
            containers: &["image: x/beacon, command: [/probe]"],
            ..BEACON
        };
        assert_eq!(case.only_match().main, "cmd/b", "{case:?}");
    }
}

#[test]
fn an_image_that_a_stage_is_named_after_is_no_well_known_sidecar() {
    let case = Case {
        files: &[(
            "Dockerfile",
            "FROM golang\nRUN go build -o serve ./cmd/b\nFROM scratch AS beacon-csi-provisioner\nENTRYPOINT [\"/serve\"]\n",
        )],
        module: "example.dev/acme/beacon-csi-plugin",
        containers: &["image: acme/beacon-csi-provisioner"],
        ..BEACON
    };
    assert_eq!(case.only_match().main, "cmd/b");
}

#[test]
fn an_operator_called_just_like_the_project_is_confirmed_under_any_owner() {
    let confirmation = |module, containers| {
        let case = Case {
            module,
            containers,
            mains: &["cmd/a"],
            ..BEACON
        };
        case.only_match().confirmed_by
    };
    assert_eq!(
        confirmation(
            "example.dev/acme/beacon-controller",
            &["image: mirror/beacon-controller"]
        ),
        Some(Confirmation::ProjectName)
    );
    assert_eq!(
        confirmation("example.dev/acme/beacon", &["image: mirror/beacon"]),
        None
    );
}
