//! From an import path to an API group.

use super::packages::is_version;
use crate::checker::rbac::Resources;
use crate::checker::source::path::split;

/// A part of an import path, and the API group of the packages that have it. A `*` stands for the
/// next directory in the path. The first row that matches counts.
#[rustfmt::skip]
const GROUPS: &[(&str, &str)] = &[
    ("k8s.io/apiextensions-apiserver/", "apiextensions.k8s.io"),
    ("k8s.io/kube-aggregator/", "apiregistration.k8s.io"),
    ("k8s.io/metrics/pkg/apis/metrics", "metrics.k8s.io"),
    ("k8s.io/autoscaler/vertical-pod-autoscaler/", "autoscaling.k8s.io"),
    ("k8s.io/autoscaler/cluster-autoscaler/apis/", "autoscaling.x-k8s.io"),
    ("sigs.k8s.io/gateway-api/apisx/", "gateway.networking.x-k8s.io"),
    ("sigs.k8s.io/gateway-api/", "gateway.networking.k8s.io"),
    ("sigs.k8s.io/gateway-api-inference-extension/api/", "inference.networking.k8s.io"),
    ("sigs.k8s.io/mcs-api/", "multicluster.x-k8s.io"),
    ("sigs.k8s.io/cluster-inventory-api/", "multicluster.x-k8s.io"),
    ("sigs.k8s.io/cluster-api/api/v1", "cluster.x-k8s.io"),
    ("sigs.k8s.io/cluster-api/api/core/", "cluster.x-k8s.io"),
    ("sigs.k8s.io/cluster-api/exp/api/", "cluster.x-k8s.io"),
    ("sigs.k8s.io/cluster-api/api/", "*.cluster.x-k8s.io"),
    ("sigs.k8s.io/cluster-api/bootstrap/kubeadm/api/", "bootstrap.cluster.x-k8s.io"),
    ("sigs.k8s.io/cluster-api/controlplane/kubeadm/api/", "controlplane.cluster.x-k8s.io"),
    ("sigs.k8s.io/jobset/", "jobset.x-k8s.io"),
    ("sigs.k8s.io/lws/", "leaderworkerset.x-k8s.io"),
    ("sigs.k8s.io/kueue/apis/kueue/", "kueue.x-k8s.io"),
    ("sigs.k8s.io/scheduler-plugins/apis/scheduling/", "scheduling.x-k8s.io"),
    ("sigs.k8s.io/external-dns/", "externaldns.k8s.io"),
    ("sigs.k8s.io/karpenter/pkg/apis/", "karpenter.sh"),
    ("sigs.k8s.io/secrets-store-csi-driver/", "secrets-store.csi.x-k8s.io"),
    ("sigs.k8s.io/node-feature-discovery/", "nfd.k8s-sigs.io"),
    ("/apis/volumegroupsnapshot/", "groupsnapshot.storage.k8s.io"),
    ("kubernetes-csi/external-snapshotter/", "snapshot.storage.k8s.io"),
    ("prometheus-operator/pkg/apis/monitoring", "monitoring.coreos.com"),
    ("prometheus-operator/pkg/client/", "monitoring.coreos.com"),
    ("cert-manager/pkg/apis/certmanager/", "cert-manager.io"),
    ("cert-manager/pkg/apis/acme/", "acme.cert-manager.io"),
    ("github.com/openshift/api/machineconfiguration/", "machineconfiguration.openshift.io"),
    ("github.com/openshift/api/", "*.openshift.io"),
    ("github.com/openshift/client-go/", "*.openshift.io"),
    ("github.com/operator-framework/api/pkg/operators/", "operators.coreos.com"),
    ("istio.io/client-go/pkg/apis/", "*.istio.io"),
    ("knative.dev/serving/pkg/apis/serving/", "serving.knative.dev"),
    ("knative.dev/serving/pkg/client/", "serving.knative.dev"),
    ("knative.dev/eventing/pkg/apis/", "*.knative.dev"),
    ("github.com/fluxcd/source-controller/api/", "source.toolkit.fluxcd.io"),
    ("github.com/fluxcd/kustomize-controller/api/", "kustomize.toolkit.fluxcd.io"),
    ("github.com/fluxcd/helm-controller/api/", "helm.toolkit.fluxcd.io"),
    ("github.com/fluxcd/notification-controller/api/", "notification.toolkit.fluxcd.io"),
    ("github.com/gardener/gardener/pkg/apis/", "*.gardener.cloud"),
    ("open-cluster-management.io/api/", "*.open-cluster-management.io"),
    ("github.com/rabbitmq/cluster-operator/", "rabbitmq.com"),
    ("/contour/apis/projectcontour/", "projectcontour.io"),
    ("github.com/argoproj/argo-", "argoproj.io"),
    ("github.com/tektoncd/pipeline/pkg/apis/pipeline/", "tekton.dev"),
    ("/apis/keda/", "keda.sh"),
    ("volcano.sh/apis/pkg/apis/", "*.volcano.sh"),
    ("kuberay/ray-operator/apis/ray/", "ray.io"),
    ("github.com/kubeflow/mpi-operator/", "kubeflow.org"),
    ("github.com/kubeflow/training-operator/", "kubeflow.org"),
    ("github.com/kubeflow/trainer/", "trainer.kubeflow.org"),
    ("github.com/kubeflow/spark-operator/", "sparkoperator.k8s.io"),
    ("kubevirt.io/api/core/", "kubevirt.io"),
    ("kubevirt.io/containerized-data-importer-api/", "cdi.kubevirt.io"),
    ("velero/pkg/apis/velero/", "velero.io"),
    ("cloudnative-pg/api/", "postgresql.cnpg.io"),
    ("external-secrets/apis/externalsecrets/", "external-secrets.io"),
    ("noderesourcetopology-api/", "topology.node.k8s.io"),
    ("agones.dev/agones/pkg/apis/agones/", "agones.dev"),
    ("k8s-config-connector/pkg/clients/generated/apis/", "*.cnrm.cloud.google.com"),
    ("k8s.io/ingress-gce/pkg/apis/svcneg/", "networking.gke.io"),
    ("k8s.io/ingress-gce/pkg/apis/backendconfig/", "cloud.google.com"),
    ("sigs.k8s.io/cluster-api-ipam-provider-in-cluster/api/", "ipam.cluster.x-k8s.io"),
    ("/kubernetes-ingress/pkg/apis/configuration/", "k8s.nginx.org"),
    ("github.com/openkruise/kruise-api/apps/", "apps.kruise.io"),
    ("github.com/karmada-io/karmada/pkg/apis/", "*.karmada.io"),
    ("github.com/kyverno/kyverno/api/kyverno/", "kyverno.io"),
    ("github.com/kserve/kserve/pkg/apis/serving/", "serving.kserve.io"),
    ("github.com/metal3-io/baremetal-operator/apis/", "metal3.io"),
    ("go.universe.tf/metallb/api/", "metallb.io"),
    ("github.com/open-telemetry/opentelemetry-operator/apis/", "opentelemetry.io"),
    ("github.com/VictoriaMetrics/operator/api/operator/", "operator.victoriametrics.com"),
    ("github.com/envoyproxy/gateway/api/", "gateway.envoyproxy.io"),
    ("github.com/fluxcd/image-reflector-controller/api/", "image.toolkit.fluxcd.io"),
    ("github.com/fluxcd/image-automation-controller/api/", "image.toolkit.fluxcd.io"),
];

/// The API group of a package from outside the repository, if its path tells.
pub fn group_of_import(path: &str) -> Option<String> {
    for prefix in ["k8s.io/api/", "k8s.io/client-go/applyconfigurations/"] {
        if let Some(rest) = path.strip_prefix(prefix) {
            return built_in_group(rest.split('/').next()?).map(String::from);
        }
    }
    for (fragment, group) in GROUPS {
        let Some((_, rest)) = path.split_once(fragment) else {
            continue;
        };
        if !group.contains('*') {
            return Some((*group).to_owned());
        }
        if let Some(directory) = rest.split('/').find(|part| !part.is_empty()) {
            return Some(group.replace('*', directory));
        }
    }
    // Some projects name the directory after the group, as in `apis/example.dev/v1`.
    let (parent, version) = split(path);
    let (above, directory) = split(parent);
    if is_version(version) && directory.contains('.') && above.ends_with("/apis") {
        return Some(directory.into());
    }
    None
}

/// The group of Kubernetes that client-go calls `label`: `rbac.authorization.k8s.io` for `rbac`.
pub fn built_in_group(label: &str) -> Option<&'static str> {
    if label == "core" {
        return Some("");
    }
    if label == "apiserverinternal" {
        return Some("internal.apiserver.k8s.io");
    }
    let served = Resources::of_kubernetes().map(|resource| resource.group.as_str());
    let mut groups = served.chain(["extensions", "metrics.k8s.io"]);
    groups.find(|group| group.split('.').next() == Some(label))
}

pub fn is_built_in_group(group: &str) -> bool {
    Resources::of_kubernetes().any(|resource| resource.group == group)
}
