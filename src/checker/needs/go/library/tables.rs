//! Facts about libraries. To teach the analysis a new one, add a row.

use crate::checker::needs::Doubt;

/// What a library's function, or a method of one of its types, asks of the API server.
pub struct OnBehalf {
    /// The end of the import path.
    pub package: &'static str,
    /// One that ends in `*` stands for all that begin so.
    pub names: &'static [&'static str],
    /// Completes "`Name` …".
    pub does: &'static str,
    /// Verbs, group and resource.
    pub needs: &'static [(&'static str, &'static str, &'static str)],
    pub doubt: Doubt,
}

/// In place of a resource: that of the object that the function is given.
pub const ARGUMENT: &str = "argument";
const TOKEN_REVIEWS: (&str, &str, &str) = ("create", "authentication.k8s.io", "tokenreviews");
const ACCESS_REVIEWS: (&str, &str, &str) =
    ("create", "authorization.k8s.io", "subjectaccessreviews");

#[rustfmt::skip]
pub const ON_BEHALF: &[OnBehalf] = &[
    OnBehalf { package: "kubectl/pkg/drain", names: &["RunNodeDrain", "GetPodsForDeletion"], does: "finds the pods to drain",
        needs: &[("list", "", "pods"), ("get", "apps", "daemonsets")], doubt: Doubt::LibraryRequest },
    OnBehalf { package: "kubectl/pkg/drain", names: &["RunNodeDrain", "DeleteOrEvictPods"], does: "evicts pods and waits for them",
        needs: &[("create", "", "pods/eviction"), ("get", "", "pods")], doubt: Doubt::LibraryRequest },
    OnBehalf { package: "kubectl/pkg/drain", names: &["RunNodeDrain", "DeleteOrEvictPods"], does: "deletes pods where it does not evict them",
        needs: &[("delete", "", "pods")], doubt: Doubt::LibraryFallback },
    OnBehalf { package: "kubectl/pkg/drain", names: &["RunCordonOrUncordon"], does: "marks the node",
        needs: &[("patch", "", "nodes")], doubt: Doubt::LibraryRequest },
    OnBehalf { package: "controller-runtime/pkg/metrics/filters", names: &["WithAuthenticationAndAuthorization"], does: "reviews each request for metrics",
        needs: &[TOKEN_REVIEWS, ACCESS_REVIEWS], doubt: Doubt::LibraryRequest },
    OnBehalf { package: "apiserver/pkg/server/options", names: &["NewRecommendedOptions", "NewDelegatingAuthorizationOptions"], does: "has the API server authorize each request",
        needs: &[ACCESS_REVIEWS], doubt: Doubt::LibraryRequest },
    OnBehalf { package: "apiserver/pkg/server/options", names: &["NewRecommendedOptions", "NewDelegatingAuthenticationOptions"], does: "has the API server review tokens",
        needs: &[TOKEN_REVIEWS], doubt: Doubt::LibraryFallback },
    OnBehalf { package: "operator-lib/leader", names: &["Become"], does: "holds a ConfigMap that its pod owns",
        needs: &[("get", "", "pods"), ("get create", "", "configmaps")], doubt: Doubt::LibraryRequest },
    OnBehalf { package: "operator-sdk/pkg/leader", names: &["Become"], does: "holds a ConfigMap that its pod owns",
        needs: &[("get", "", "pods"), ("get create", "", "configmaps")], doubt: Doubt::LibraryRequest },
    OnBehalf { package: "cert-controller/pkg/rotator", names: &["AddRotator"], does: "keeps a certificate in a Secret",
        needs: &[("list watch update", "", "secrets")], doubt: Doubt::LibraryRequest },
    OnBehalf { package: "component-helpers/node/util", names: &["SetNodeCondition"], does: "patches the node's status",
        needs: &[("patch", "", "nodes/status")], doubt: Doubt::LibraryRequest },
    OnBehalf { package: "cloud-provider/node/helpers", names: &["AddOrUpdateTaintOnNode", "RemoveTaintOffNode"], does: "patches the node",
        needs: &[("get patch", "", "nodes")], doubt: Doubt::LibraryRequest },
    OnBehalf { package: "operator-tools/pkg/reconciler", names: &["ReconcileResource", "CreateIfNotExist"], does: "reads and creates the object",
        needs: &[("list watch create", "", ARGUMENT)], doubt: Doubt::LibraryRequest },
    OnBehalf { package: "cluster-api/util/patch", names: &["NewHelper"], does: "patches the object",
        needs: &[("patch", "", ARGUMENT)], doubt: Doubt::LibraryRequest },
    OnBehalf { package: "fluxcd/pkg/runtime/patch", names: &["NewHelper", "NewSerialPatcher"], does: "patches the object and its status",
        needs: &[("patch", "", ARGUMENT), ("patch", "", "argument/status")], doubt: Doubt::LibraryRequest },
    OnBehalf { package: "library-go/pkg/operator/resource/resourceapply", names: &["Apply*"], does: "creates or updates the object",
        needs: &[("get create update", "", ARGUMENT)], doubt: Doubt::LibraryRequest },
];

/// What the generic API server watches: the admission plugin (none for flow control), the end of its
/// import path, the minor version from which it is on, and the group and resources.
#[rustfmt::skip]
pub const API_SERVER_INFORMERS: &[(&str, &str, u32, &str, &str)] = &[
    ("", "", 20, "flowcontrol.apiserver.k8s.io", "flowschemas prioritylevelconfigurations"),
    ("NamespaceLifecycle", "namespace/lifecycle", 0, "", "namespaces"),
    ("MutatingAdmissionWebhook", "webhook/mutating", 0, "admissionregistration.k8s.io", "mutatingwebhookconfigurations"),
    ("ValidatingAdmissionWebhook", "webhook/validating", 0, "admissionregistration.k8s.io", "validatingwebhookconfigurations"),
    ("ValidatingAdmissionPolicy", "policy/validating", 30, "admissionregistration.k8s.io", "validatingadmissionpolicies validatingadmissionpolicybindings"),
];

/// A part of an import path, and its API group. A `*` stands for the path's next directory.
/// The first row that fits counts.
pub const GROUPS: &[(&str, &str)] = &[
    ("k8s.io/apiextensions-apiserver/", "apiextensions.k8s.io"),
    ("k8s.io/kube-aggregator/", "apiregistration.k8s.io"),
    ("k8s.io/metrics/pkg/apis/metrics", "metrics.k8s.io"),
    (
        "k8s.io/autoscaler/vertical-pod-autoscaler/",
        "autoscaling.k8s.io",
    ),
    (
        "k8s.io/autoscaler/cluster-autoscaler/apis/",
        "autoscaling.x-k8s.io",
    ),
    (
        "sigs.k8s.io/gateway-api/apisx/",
        "gateway.networking.x-k8s.io",
    ),
    ("sigs.k8s.io/gateway-api/", "gateway.networking.k8s.io"),
    (
        "sigs.k8s.io/gateway-api-inference-extension/api/",
        "inference.networking.k8s.io",
    ),
    ("sigs.k8s.io/mcs-api/", "multicluster.x-k8s.io"),
    (
        "sigs.k8s.io/cluster-inventory-api/",
        "multicluster.x-k8s.io",
    ),
    ("sigs.k8s.io/cluster-api/api/v1", "cluster.x-k8s.io"),
    ("sigs.k8s.io/cluster-api/api/core/", "cluster.x-k8s.io"),
    ("sigs.k8s.io/jobset/", "jobset.x-k8s.io"),
    ("sigs.k8s.io/lws/", "leaderworkerset.x-k8s.io"),
    ("sigs.k8s.io/kueue/apis/kueue/", "kueue.x-k8s.io"),
    (
        "sigs.k8s.io/scheduler-plugins/apis/scheduling/",
        "scheduling.x-k8s.io",
    ),
    ("sigs.k8s.io/external-dns/", "externaldns.k8s.io"),
    ("sigs.k8s.io/karpenter/pkg/apis/", "karpenter.sh"),
    (
        "sigs.k8s.io/secrets-store-csi-driver/",
        "secrets-store.csi.x-k8s.io",
    ),
    ("sigs.k8s.io/node-feature-discovery/", "nfd.k8s-sigs.io"),
    ("/apis/volumegroupsnapshot/", "groupsnapshot.storage.k8s.io"),
    (
        "kubernetes-csi/external-snapshotter/",
        "snapshot.storage.k8s.io",
    ),
    (
        "prometheus-operator/pkg/apis/monitoring",
        "monitoring.coreos.com",
    ),
    ("prometheus-operator/pkg/client/", "monitoring.coreos.com"),
    ("cert-manager/pkg/apis/certmanager/", "cert-manager.io"),
    ("cert-manager/pkg/apis/acme/", "acme.cert-manager.io"),
    (
        "github.com/openshift/api/machineconfiguration/",
        "machineconfiguration.openshift.io",
    ),
    ("github.com/openshift/api/", "*.openshift.io"),
    ("github.com/openshift/client-go/", "*.openshift.io"),
    (
        "github.com/operator-framework/api/pkg/operators/",
        "operators.coreos.com",
    ),
    ("istio.io/client-go/pkg/apis/", "*.istio.io"),
    (
        "knative.dev/serving/pkg/apis/serving/",
        "serving.knative.dev",
    ),
    ("knative.dev/serving/pkg/client/", "serving.knative.dev"),
    ("knative.dev/eventing/pkg/apis/", "*.knative.dev"),
    (
        "github.com/fluxcd/source-controller/api/",
        "source.toolkit.fluxcd.io",
    ),
    (
        "github.com/fluxcd/kustomize-controller/api/",
        "kustomize.toolkit.fluxcd.io",
    ),
    (
        "github.com/fluxcd/helm-controller/api/",
        "helm.toolkit.fluxcd.io",
    ),
    ("github.com/argoproj/argo-", "argoproj.io"),
    (
        "github.com/tektoncd/pipeline/pkg/apis/pipeline/",
        "tekton.dev",
    ),
    ("/apis/keda/", "keda.sh"),
    ("volcano.sh/apis/pkg/apis/", "*.volcano.sh"),
    ("kuberay/ray-operator/apis/ray/", "ray.io"),
    ("github.com/kubeflow/mpi-operator/", "kubeflow.org"),
    ("github.com/kubeflow/training-operator/", "kubeflow.org"),
    ("github.com/kubeflow/trainer/", "trainer.kubeflow.org"),
    (
        "github.com/kubeflow/spark-operator/",
        "sparkoperator.k8s.io",
    ),
    ("kubevirt.io/api/core/", "kubevirt.io"),
    (
        "kubevirt.io/containerized-data-importer-api/",
        "cdi.kubevirt.io",
    ),
    ("velero/pkg/apis/velero/", "velero.io"),
    ("cloudnative-pg/api/", "postgresql.cnpg.io"),
    (
        "external-secrets/apis/externalsecrets/",
        "external-secrets.io",
    ),
    ("noderesourcetopology-api/", "topology.node.k8s.io"),
    ("agones.dev/agones/pkg/apis/agones/", "agones.dev"),
];

/// Resources that Kubernetes no longer serves, by group.
pub const RETIRED: &[(&str, &str)] = &[
    ("extensions", "ingresses"),
    ("extensions", "deployments"),
    ("extensions", "daemonsets"),
    ("extensions", "replicasets"),
    ("extensions", "networkpolicies"),
    ("policy", "podsecuritypolicies"),
];

/// Methods of typed clients whose names do not spell their verb and subresource.
pub const SPECIAL_METHODS: &[(&str, &str, &str)] = &[
    ("DeleteCollection", "deletecollection", ""),
    ("GetLogs", "get", "log"),
    ("ProxyGet", "get", "proxy"),
    ("Bind", "create", "binding"),
    ("Evict", "create", "eviction"),
    ("EvictV1", "create", "eviction"),
    ("EvictV1beta1", "create", "eviction"),
    ("Finalize", "update", "finalize"),
    ("Search", "list", ""),
    ("SearchWithContext", "list", ""),
    ("CreateWithEventNamespace", "create", ""),
    ("UpdateWithEventNamespace", "update", ""),
    ("PatchWithEventNamespace", "patch", ""),
];

/// What follows one of these in a method's name is the subresource.
pub const VERB_PREFIXES: &[(&str, &str)] = &[
    ("Get", "get"),
    ("List", "list"),
    ("Watch", "watch"),
    ("Create", "create"),
    ("Update", "update"),
    ("Patch", "patch"),
    ("Apply", "patch"),
    ("Delete", "delete"),
];

/// Constants of Kubernetes's libraries and of `net/http`.
pub const CONSTANTS: &[(&str, &str)] = &[
    ("NamespaceAll", ""),
    ("AllNamespaces", ""),
    ("NamespaceNone", ""),
    ("NamespaceDefault", "default"),
    ("NamespaceSystem", "kube-system"),
    ("NamespacePublic", "kube-public"),
    ("NamespaceNodeLease", "kube-node-lease"),
    ("LeasesResourceLock", "leases"),
    ("ConfigMapsResourceLock", "configmaps"),
    ("EndpointsResourceLock", "endpoints"),
    ("ConfigMapsLeasesResourceLock", "configmapsleases"),
    ("EndpointsLeasesResourceLock", "endpointsleases"),
    ("ResourcePods", "pods"),
    ("ResourceServices", "services"),
    ("ResourceSecrets", "secrets"),
    ("ResourceConfigMaps", "configmaps"),
    ("VerbAll", "*"),
    ("ResourceAll", "*"),
    ("APIGroupAll", "*"),
    ("MethodGet", "GET"),
    ("MethodPost", "POST"),
    ("MethodPut", "PUT"),
    ("MethodPatch", "PATCH"),
    ("MethodDelete", "DELETE"),
];

/// Functions that make a client's configuration from credentials other than the pod's own.
pub const FOREIGN_CONFIGS: &[&str] = &[
    "RESTConfigFromKubeConfig",
    "NewClientConfigFromBytes",
    "NewDefaultClientConfig",
    "NewNonInteractiveClientConfig",
    "BuildConfigFromKubeconfigGetter",
    "AnonymousClientConfig",
];

/// Fields of a client's configuration that say who it is.
pub const CREDENTIALS: &[&str] = &["BearerToken", "Impersonate", "CertData", "CertFile"];

/// Methods that libraries call on what they are given.
pub const CALLBACKS: &[&str] = &[
    "Reconcile",
    "Start",
    "Run",
    "ServeHTTP",
    "Handle",
    "Default",
    "ValidateCreate",
    "ValidateUpdate",
    "ValidateDelete",
    "OnAdd",
    "OnUpdate",
    "OnDelete",
    "Collect",
    "InjectClient",
    "InjectAPIReader",
    "Finalize",
];
/// The same, of event handlers and predicates alone.
pub const HANDLER_CALLBACKS: &[&str] = &["Create", "Update", "Delete", "Generic"];

/// Methods whose answer is which APIs the cluster has.
pub const DISCOVERY_METHODS: &[&str] = &[
    "ServerGroups",
    "ServerResources",
    "ServerResourcesForGroupVersion",
    "ServerGroupsAndResources",
    "ServerPreferredResources",
    "ServerPreferredNamespacedResources",
    "ServerVersion",
    "RESTMapping",
    "RESTMappings",
    "KindFor",
    "KindsFor",
    "ResourceFor",
    "ResourcesFor",
];

/// Packages, by their last name, whose functions compute a result from their arguments and no more.
pub const PURE_PACKAGES: &[&str] = &[
    "fmt",
    "strings",
    "strconv",
    "bytes",
    "bufio",
    "io",
    "ioutil",
    "errors",
    "slices",
    "maps",
    "sort",
    "sets",
    "regexp",
    "reflect",
    "cmp",
    "math",
    "path",
    "filepath",
    "json",
    "yaml",
    "toml",
    "semver",
    "version",
    "labels",
    "meta",
    "lo",
    "equality",
    "mapstructure",
    "mergo",
];
/// Packages, by the end of their path, whose types hold no client, function or kind.
pub const PLAIN_PACKAGES: &[&str] = &[
    "/apis/meta/v1",
    "/api/resource",
    "/validation/field",
    "/util/sets",
    "/pkg/types",
    "time",
];
pub const LOGGING_PACKAGES: &[&str] = &[
    "log", "slog", "klog", "glog", "logr", "logrus", "zap", "zerolog",
];
/// The beginnings of names.
pub const LOGGING_METHODS: &[&str] = &[
    "Info",
    "Error",
    "Debug",
    "Warn",
    "Fatal",
    "Print",
    "Trace",
    "WithValues",
    "WithField",
    "WithError",
];
pub const DECODERS: &[&str] = &[
    "Unmarshal",
    "Decode",
    "Parse",
    "Process",
    "MustProcess",
    "Load",
    "Read",
    "Merge",
    "Convert",
    "Into",
    "FromUnstructured",
    "Bind",
    "ShouldBind",
];
/// Packages that fill a struct from flags, the environment or files.
pub const SETTINGS_PACKAGES: &[&str] = &[
    "viper",
    "envconfig",
    "go-envconfig",
    "env",
    "kong",
    "go-flags",
    "go-arg",
    "koanf",
    "cleanenv",
    "gcfg",
    "ff",
];
