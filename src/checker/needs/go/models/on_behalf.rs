//! Libraries that make a fixed set of requests for their caller. Such a library needs only a row here.

use super::kinds::kinds_of;
use super::model::{Function, Method, Model};
use super::request::Request;
use super::state::Eval;
use super::target::Target;
use crate::checker::needs::go::eval::{CallSite, Symbol, Value};
use crate::checker::needs::{Cause, Doubt};

pub const MODEL: Model = Model {
    function: Some(function),
    method: Some(method),
    ..Model::EMPTY
};

/// What a library's function, or a method of one of its types, asks of the API server.
struct Row {
    /// The end of the import path.
    package: &'static str,
    /// A name that ends in `*` stands for all that begin with it.
    names: &'static [&'static str],
    /// Completes "`Name` ...".
    action: &'static str,
    requests: &'static [LibraryRequest],
    doubt: Doubt,
}

struct LibraryRequest {
    verbs: &'static [&'static str],
    group: &'static str,
    /// With its subresource, as in `pods/eviction`.
    resource: &'static str,
}

const fn request(
    verbs: &'static [&'static str],
    group: &'static str,
    resource: &'static str,
) -> LibraryRequest {
    LibraryRequest {
        verbs,
        group,
        resource,
    }
}

/// Stands for the resource of the object that the function is given.
const ARGUMENT: &str = "argument";
const TOKEN_REVIEWS: LibraryRequest = request(&["create"], "authentication.k8s.io", "tokenreviews");
const ACCESS_REVIEWS: LibraryRequest =
    request(&["create"], "authorization.k8s.io", "subjectaccessreviews");

const ROWS: &[Row] = &[
    Row {
        package: "kubectl/pkg/drain",
        names: &["RunNodeDrain", "GetPodsForDeletion"],
        action: "finds the pods to drain",
        requests: &[
            request(&["list"], "", "pods"),
            request(&["get"], "apps", "daemonsets"),
        ],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "kubectl/pkg/drain",
        names: &["RunNodeDrain", "DeleteOrEvictPods"],
        action: "evicts pods and waits for them",
        requests: &[
            request(&["create"], "", "pods/eviction"),
            request(&["get"], "", "pods"),
        ],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "kubectl/pkg/drain",
        names: &["RunNodeDrain", "DeleteOrEvictPods"],
        action: "deletes pods where it does not evict them",
        requests: &[request(&["delete"], "", "pods")],
        doubt: Doubt::LibraryFallback,
    },
    Row {
        package: "kubectl/pkg/drain",
        names: &["RunCordonOrUncordon"],
        action: "marks the node",
        requests: &[request(&["patch"], "", "nodes")],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "controller-runtime/pkg/metrics/filters",
        names: &["WithAuthenticationAndAuthorization"],
        action: "reviews each request for metrics",
        requests: &[TOKEN_REVIEWS, ACCESS_REVIEWS],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "apiserver/pkg/server/options",
        names: &["NewRecommendedOptions", "NewDelegatingAuthorizationOptions"],
        action: "has the API server authorize each request",
        requests: &[ACCESS_REVIEWS],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "apiserver/pkg/server/options",
        names: &[
            "NewRecommendedOptions",
            "NewDelegatingAuthenticationOptions",
        ],
        action: "has the API server review tokens",
        requests: &[TOKEN_REVIEWS],
        doubt: Doubt::LibraryFallback,
    },
    Row {
        package: "controller/podautoscaler/metrics",
        names: &["NewRESTMetricsClient"],
        action: "makes a client that reads the pods' metrics",
        requests: &[request(&["list"], "metrics.k8s.io", "pods")],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "operator-lib/leader",
        names: &["Become"],
        action: "holds a ConfigMap that its pod owns",
        requests: &[
            request(&["get"], "", "pods"),
            request(&["get", "create"], "", "configmaps"),
        ],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "operator-lib/leader",
        names: &["Become"],
        action: "deletes the leader's pod if that was evicted",
        requests: &[request(&["delete"], "", "pods")],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "operator-sdk/pkg/leader",
        names: &["Become"],
        action: "holds a ConfigMap that its pod owns",
        requests: &[
            request(&["get"], "", "pods"),
            request(&["get", "create"], "", "configmaps"),
        ],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "go-containerregistry/pkg/authn/k8schain",
        names: &["New", "NewInCluster"],
        action: "reads the image pull secrets",
        requests: &[request(&["get"], "", "secrets")],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "go-containerregistry/pkg/authn/k8schain",
        names: &["New", "NewInCluster"],
        action: "reads a service account, unless it is told to use none",
        requests: &[request(&["get"], "", "serviceaccounts")],
        doubt: Doubt::LibraryFallback,
    },
    Row {
        package: "cert-controller/pkg/rotator",
        names: &["AddRotator"],
        action: "keeps a certificate in a Secret",
        requests: &[request(&["list", "watch", "update"], "", "secrets")],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "component-helpers/node/util",
        names: &["SetNodeCondition"],
        action: "patches the node's status",
        requests: &[request(&["patch"], "", "nodes/status")],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "cloud-provider/node/helpers",
        names: &["AddOrUpdateTaintOnNode", "RemoveTaintOffNode"],
        action: "patches the node",
        requests: &[request(&["get", "patch"], "", "nodes")],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "operator-tools/pkg/reconciler",
        names: &["ReconcileResource", "CreateIfNotExist"],
        action: "reads and creates the object",
        requests: &[request(&["list", "watch", "create"], "", ARGUMENT)],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "cluster-api/util/patch",
        names: &["NewHelper"],
        action: "patches the object",
        requests: &[request(&["patch"], "", ARGUMENT)],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "fluxcd/pkg/runtime/patch",
        names: &["NewHelper", "NewSerialPatcher"],
        action: "patches the object and its status",
        requests: &[
            request(&["patch"], "", ARGUMENT),
            request(&["patch"], "", "argument/status"),
        ],
        doubt: Doubt::LibraryRequest,
    },
    Row {
        package: "library-go/pkg/operator/resource/resourceapply",
        names: &["Apply*"],
        action: "creates or updates the object",
        requests: &[request(&["get", "create", "update"], "", ARGUMENT)],
        doubt: Doubt::LibraryRequest,
    },
];

pub fn knows(package: &str) -> bool {
    ROWS.iter().any(|row| package.ends_with(row.package))
}

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    record(
        eval,
        Symbol {
            package: function.package,
            name: function.name,
        },
        site,
    );
    None
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    record(
        eval,
        Symbol {
            package: method.ty?.package,
            name: method.name,
        },
        site,
    );
    None
}

/// Records the requests of each row for `function`.
pub fn record(eval: &mut Eval<'_>, function: Symbol<'_>, site: &CallSite) {
    for row in ROWS {
        if !function.package.ends_with(row.package)
            || !row
                .names
                .iter()
                .any(|name| matches_name(name, function.name))
        {
            continue;
        }
        let cause = Cause::Library {
            function: function.name.into(),
            action: row.action,
        };
        for made in row.requests {
            let (resource, subresource) =
                made.resource.split_once('/').unwrap_or((made.resource, ""));
            let mut request = Request::new(made.verbs, None, cause.clone(), site)
                .subresource(subresource)
                .doubt(row.doubt);
            if resource == ARGUMENT {
                record_for_arguments(eval, &request, site);
            } else {
                request.target = Some(eval.models.catalog.target(made.group, resource));
                request.record(eval);
            }
        }
    }
}

fn record_for_arguments<'a>(eval: &mut Eval<'a>, request: &Request<'a>, site: &CallSite) {
    for &argument in &site.arguments {
        for kind in kinds_of(eval, argument) {
            if let Some(target) = kind.target
                && may_have_subresource(eval, target, request.subresource)
            {
                Request {
                    target: kind.target,
                    origin: kind.origin,
                    ..request.clone()
                }
                .record(eval);
            }
        }
    }
}

/// `false` only if the package's CRD shows that the resource lacks it.
fn may_have_subresource(eval: &Eval<'_>, target: Target<'_>, subresource: &str) -> bool {
    let mut crds = eval.models.catalog.resources.custom().iter();
    let crd = crds.find(|crd| {
        Some(crd.group.as_str()) == target.group.name() && crd.plural == target.resource
    });
    match crd {
        Some(crd) if !subresource.is_empty() => {
            crd.subresources.iter().any(|name| name == subresource)
        }
        _ => true,
    }
}

fn matches_name(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => pattern == name,
    }
}
