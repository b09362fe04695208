//! Cluster API. Its helpers connect to a workload cluster with that cluster's own kubeconfig, so
//! what is sent through their clients is not the account's.

use super::client_users::note_client_user;
use super::credentials;
use super::model::{Function, Method, Model};
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    method: Some(method),
    ..Model::EMPTY
};

const REMOTE: &str = "sigs.k8s.io/cluster-api/controllers/remote";
const CLUSTER_CACHE: &str = "sigs.k8s.io/cluster-api/controllers/clustercache";
/// The methods of `ClusterCache`, and of the older `ClusterCacheTracker`, that return a connection.
const CONNECTING_METHODS: &[&str] = &[
    "GetClient",
    "GetReader",
    "GetUncachedClient",
    "GetRESTConfig",
];

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    if function.package != REMOTE || !matches!(function.name, "NewClusterClient" | "RESTConfig") {
        return None;
    }
    // They read the kubeconfig with the account's own client.
    for &argument in &site.arguments {
        note_client_user(eval, argument, REMOTE);
    }
    Some(credentials::foreign_client(eval))
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, _site: &CallSite) -> Option<Value> {
    let is_cache = matches!(method.ty?.package, REMOTE | CLUSTER_CACHE);
    if !is_cache || !CONNECTING_METHODS.contains(&method.name) {
        return None;
    }
    Some(credentials::foreign_client(eval))
}
