//! Tables of needs, doubts and grants, with the severity that each comes to.

use std::collections::BTreeSet;

use super::Severity::{Error, Note, Warning};
use super::*;
use crate::checker::grants::{Grants, Held};
use crate::checker::needs::{Cause, Doubt, Doubts, RbacWrite, Scope};
use crate::checker::package::{self, Document, Manifests, Rendered};
use crate::checker::rbac::{Account, Permission};
use crate::checker::source::Location;

const RBAC_API: &str = "apiVersion: rbac.authorization.k8s.io/v1";

fn account() -> Account {
    Account::new("ops", "app")
}

fn need(verb: &str, group: &str, resource: &str) -> Need {
    Need {
        account: account(),
        permission: Permission::new(verb, group, resource),
        scope: Scope::Unknown,
        name: None,
        cause: Cause::RestRequest,
        doubts: Doubts::NONE,
        location: Location::new("main.go", 1),
        call_path: Vec::new(),
    }
}

fn role(name: &str, rule: &str) -> String {
    format!(
        "---\n{{{RBAC_API}, kind: ClusterRole, metadata: {{name: {name}}}, rules: [{{{rule}}}]}}\n"
    )
}

/// Binds the account to a ClusterRole, in one namespace or else cluster-wide.
fn binding(role: &str, namespace: Option<&str>) -> String {
    let header = match namespace {
        Some(namespace) => {
            format!("kind: RoleBinding, metadata: {{name: b, namespace: {namespace}}}")
        }
        None => "kind: ClusterRoleBinding, metadata: {name: b}".to_owned(),
    };
    format!(
        "---\n{{{RBAC_API}, {header}, roleRef: {{kind: ClusterRole, name: '{role}'}}, \
         subjects: [{{kind: ServiceAccount, name: app, namespace: ops}}]}}\n"
    )
}

fn manifests(yaml: &str) -> Manifests {
    let document = Document {
        name: "rbac.yaml".into(),
        text: yaml.into(),
    };
    package::parse(&[document], "ops").unwrap()
}

/// Each gap, as "severity verb resource" followed by its doubts. The code binds the role `tenant`.
fn gaps(yaml: &str, need: Need) -> Vec<String> {
    let rendered = Rendered {
        manifests: manifests(yaml),
        ..Rendered::default()
    };
    let grants = Grants::new(&rendered.manifests, &Manifests::default());
    let companions = Companions::default();
    let bound_by_code = BTreeSet::from(["tenant".to_owned()]);
    let evidence = Evidence::new(&grants, &rendered, &companions, &bound_by_code);
    let mut needs = vec![need];
    weigh(&mut needs, &evidence);

    let mut described = Vec::new();
    for gap in find_gaps(&needs, &evidence) {
        let mut doubts = gap.need.doubts;
        for doubt in gap.caveats.iter().filter_map(|caveat| caveat.doubt) {
            doubts.insert(doubt);
        }
        let action = &gap.access.action;
        let mut words = vec![
            Error.lowered_by(doubts).as_str(),
            action.verb(),
            action.resource(),
        ];
        words.extend(doubts.names());
        described.push(words.join(" "));
    }
    described
}

#[test]
fn the_most_serious_doubt_decides_and_never_raises_a_severity() {
    let cases: [(Severity, &[Doubt], Severity); 6] = [
        (Error, &[], Error),
        (Error, &[Doubt::UnknownSetting], Warning),
        (
            Error,
            &[Doubt::UnknownSetting, Doubt::BaseUnchecked],
            Warning,
        ),
        (Error, &[Doubt::UnknownSetting, Doubt::WrongProgram], Note),
        (Warning, &[], Warning),
        (Note, &[Doubt::BaseUnchecked], Note),
    ];
    for (of_rule, doubts, expected) in cases {
        assert_eq!(
            of_rule.lowered_by(Doubts::of(doubts)),
            expected,
            "{doubts:?}"
        );
    }
}

#[test]
fn the_grants_add_doubts_to_a_gap() {
    let pods = "apiGroups: [''], resources: [pods], verbs: [get]";
    let routes = "apiGroups: [route.openshift.io], resources: [routes], verbs: [list]";
    let get_pods = need("get", "", "pods");
    let everywhere = Need {
        scope: Scope::Cluster,
        ..get_pods.clone()
    };
    let get_routes = need("get", "route.openshift.io", "routes");
    let likely_routes = Need {
        doubts: Doubt::ClusterApis.into(),
        ..get_routes.clone()
    };
    let cases: [(String, &Need, &[&str]); 10] = [
        (
            role("app", pods) + &binding("app", Some("ops")),
            &get_pods,
            &[],
        ),
        (
            role("app", pods) + &binding("app", Some("ops")),
            &everywhere,
            &["error get pods"],
        ),
        (role("app", pods), &get_pods, &["error get pods"]),
        (
            role("tenant", pods),
            &get_pods,
            &["note get pods bound-later"],
        ),
        (role("tenant", pods), &everywhere, &["error get pods"]),
        (binding("absent", None), &get_pods, &["error get pods"]),
        (
            binding("eks:absent", None),
            &get_pods,
            &["warning get pods unseen-grants"],
        ),
        (role("app", pods), &get_routes, &["error get routes"]),
        (
            role("app", pods),
            &likely_routes,
            &["note get routes cluster-apis other-platform"],
        ),
        (
            role("app", routes),
            &likely_routes,
            &["warning get routes cluster-apis"],
        ),
    ];
    for (yaml, need, expected) in cases {
        assert_eq!(gaps(&yaml, need.clone()), expected, "{yaml}");
    }
}

fn write(verb: &str, resource: &str, scope: &Scope, name: Option<&str>) -> RbacWrite {
    RbacWrite {
        verb: verb.into(),
        resource: resource.into(),
        scope: scope.clone(),
        name: name.map(Into::into),
    }
}

/// The gaps of an account that grants `get` on secrets, and has one rule for roles.
fn escalation_gaps(cause: Cause, rule: &str, bound_in: Option<&str>) -> Vec<String> {
    let rule = format!("apiGroups: [rbac.authorization.k8s.io], {rule}");
    let need = Need {
        cause,
        ..need("get", "", "secrets")
    };
    gaps(&(role("app", &rule) + &binding("app", bound_in)), need)
}

#[test]
fn bind_exempts_only_the_role_and_the_namespace_that_it_is_for() {
    let any = "verbs: [bind], resources: [clusterroles]";
    let admin = "verbs: [bind], resources: [clusterroles], resourceNames: [admin]";
    let view = "verbs: [bind], resources: [clusterroles], resourceNames: [view]";
    let roles = "verbs: [bind], resources: [roles]";
    let escalate = "verbs: [escalate], resources: [clusterroles]";
    let games = Scope::Namespace("games".into());
    let lacks_bind: &[&str] = &["error bind clusterroles"];
    let cases = [
        (any, None, &Scope::Cluster, &[][..]),
        (admin, None, &games, &[]),
        (admin, Some("games"), &games, &[]),
        (admin, Some("ops"), &Scope::Unknown, &[]),
        (admin, Some("ops"), &games, lacks_bind),
        (any, Some("ops"), &Scope::Cluster, lacks_bind),
        (view, None, &games, lacks_bind),
        (roles, None, &games, lacks_bind),
        (escalate, None, &games, &["error get secrets"]),
    ];
    for (rule, bound_in, scope, expected) in cases {
        let resource = if *scope == Scope::Cluster {
            "clusterrolebindings"
        } else {
            "rolebindings"
        };
        let cause = Cause::Binds {
            role: "admin".into(),
            write: write("create", resource, scope, None),
        };
        assert_eq!(
            escalation_gaps(cause, rule, bound_in),
            expected,
            "{rule} in {bound_in:?} for {scope:?}"
        );
    }
}

#[test]
fn escalate_exempts_only_the_role_and_the_namespace_that_it_is_for() {
    let roles = "verbs: [escalate], resources: [roles]";
    let named = "verbs: [escalate], resources: [roles], resourceNames: [worker]";
    let cluster_roles = "verbs: [escalate], resources: [clusterroles]";
    let bind = "verbs: [bind], resources: [roles]";
    let games = Scope::Namespace("games".into());
    let cases = [
        (roles, None, write("create", "roles", &games, None), true),
        (
            roles,
            Some("games"),
            write("create", "roles", &games, None),
            true,
        ),
        (
            roles,
            Some("ops"),
            write("create", "roles", &Scope::Unknown, None),
            true,
        ),
        (
            roles,
            Some("ops"),
            write("create", "roles", &games, None),
            false,
        ),
        (
            roles,
            None,
            write("create", "clusterroles", &Scope::Cluster, None),
            false,
        ),
        (
            cluster_roles,
            None,
            write("create", "roles", &games, None),
            false,
        ),
        (
            cluster_roles,
            None,
            write("create", "clusterroles", &Scope::Cluster, None),
            true,
        ),
        (
            named,
            None,
            write("create", "roles", &games, Some("worker")),
            false,
        ),
        (
            named,
            None,
            write("update", "roles", &games, Some("worker")),
            true,
        ),
        (
            named,
            None,
            write("update", "roles", &games, Some("other")),
            false,
        ),
        (named, None, write("update", "roles", &games, None), true),
        (bind, None, write("create", "roles", &games, None), false),
    ];
    for (rule, bound_in, write, is_exempt) in cases {
        let gaps = escalation_gaps(
            Cause::CreatesRole {
                write: write.clone(),
            },
            rule,
            bound_in,
        );
        assert_eq!(
            gaps.is_empty(),
            is_exempt,
            "{rule} in {bound_in:?} for {write:?}"
        );
    }
}

/// An account whose code lacks permissions on a number of resources.
#[derive(Clone, Copy, Debug)]
struct Lacking {
    resources: usize,
    subresource: &'static str,
    severity: Severity,
    resources_at_base: Option<usize>,
    /// The resources that it is granted and never uses.
    unused: &'static str,
}

fn is_doubted(case: Lacking) -> bool {
    let permissions: Vec<_> = (0..case.resources)
        .map(|number| Permission::new("update", "", format!("kind{number}{}", case.subresource)))
        .collect();
    let lacks: Vec<_> = permissions
        .iter()
        .map(|permission| Lack {
            permission,
            severity: case.severity,
            kind: LackKind::Call,
        })
        .collect();
    let base_lacks = case.resources_at_base.map(|count| &lacks[..count]);

    let rule = format!(
        "apiGroups: [''], resources: [{}], verbs: [get]",
        case.unused
    );
    let manifests = manifests(&(role("app", &rule) + &binding("app", None)));
    let held = Held::of(&Grants::new(&manifests, &Manifests::default()), "chart").unwrap();
    let poor_fit = check_fit(&account(), &lacks, base_lacks, &held.list(&[]).entries);
    poor_fit.is_some_and(|poor_fit| poor_fit.doubt_about(lacks[0]) == Some(Doubt::WrongProgram))
}

#[test]
fn an_account_that_lacks_a_great_deal_is_doubted_as_a_whole() {
    let usual = Lacking {
        resources: 9,
        subresource: "",
        severity: Error,
        resources_at_base: None,
        unused: "nodes, pods, secrets",
    };
    let cases = [
        (usual, true),
        (
            Lacking {
                resources: 8,
                ..usual
            },
            false,
        ),
        (
            Lacking {
                subresource: "/finalizers",
                ..usual
            },
            false,
        ),
        (
            Lacking {
                unused: "nodes, pods, pods/log",
                ..usual
            },
            false,
        ),
        (
            Lacking {
                unused: "nodes",
                severity: Warning,
                ..usual
            },
            true,
        ),
        (
            Lacking {
                severity: Note,
                ..usual
            },
            false,
        ),
        (
            Lacking {
                resources_at_base: Some(9),
                ..usual
            },
            true,
        ),
        (
            Lacking {
                resources_at_base: Some(8),
                ..usual
            },
            false,
        ),
    ];
    for (case, expected) in cases {
        assert_eq!(is_doubted(case), expected, "{case:?}");
    }
}
