//! String constants of Kubernetes's libraries and of `net/http`.

use super::model::Model;
use super::state::Eval;
use crate::checker::needs::go::eval::{Symbol, Value};

pub const MODEL: Model = Model {
    constant: Some(constant),
    ..Model::EMPTY
};

const CONSTANTS: &[(&str, &str)] = &[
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

fn constant<'a>(eval: &mut Eval<'a>, symbol: Symbol<'a>) -> Option<Value> {
    if !symbol.package.contains("k8s.io/") && symbol.package != "net/http" {
        return None;
    }
    let (_, text) = CONSTANTS.iter().find(|(name, _)| *name == symbol.name)?;
    Some(eval.values.of_str(text))
}
