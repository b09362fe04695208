//! The list of models.

use super::model::Model;

/// They are tried in this order, and the first that returns a value ends the search. A call that
/// none of them knows goes to `unknown.rs`.
pub const MODELS: &[Model] = &[
    // This comes before the standard library, which takes the rest of `reflect` to be pure.
    super::reflection::MODEL,
    super::standard::MODEL,
    super::constants::MODEL,
    super::context::MODEL,
    super::environment::MODEL,
    super::feature_gates::MODEL,
    super::flags::MODEL,
    super::kingpin::MODEL,
    super::viper::MODEL,
    super::urfave::MODEL,
    super::docopt::MODEL,
    // This comes before every model of a client, which must not see another identity's calls.
    super::credentials::MODEL,
    super::cluster_api::MODEL,
    super::on_behalf::MODEL,
    super::access_reviews::MODEL,
    super::rotator::MODEL,
    super::schema::MODEL,
    super::controller_runtime::MODEL,
    super::runtime_client::MODEL,
    super::multicluster::MODEL,
    super::rest::MODEL,
    super::streams::MODEL,
    super::queues::MODEL,
    super::knative::MODEL,
    super::wrangler::MODEL,
    super::impersonation::MODEL,
    super::informers::MODEL,
    super::client_go::MODEL,
    super::commands::MODEL,
    super::kong::MODEL,
    super::gqlgen::MODEL,
    super::objects::MODEL,
    super::owners::MODEL,
    super::events::MODEL,
    super::election::MODEL,
    super::api_server::MODEL,
];
