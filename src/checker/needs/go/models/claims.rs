//! From Kubernetes 1.36, two parts of a ResourceClaim's status each take a permission of their own.

use super::admission::Write;
use super::request::{Namespace, Request};
use super::state::Eval;
use super::target::Group;
use crate::checker::needs::go::eval::{Atom, CallSite, Place, Value};
use crate::checker::needs::{Cause, Doubt};
use crate::checker::rbac::OWN_NODE_PREFIX;

/// The fields that `resourceclaims/binding` guards, as Go and as JSON name them.
const BINDING_FIELDS: &[(&str, &str)] =
    &[("Allocation", "allocation"), ("ReservedFor", "reservedFor")];
/// The field that `resourceclaims/driver` guards.
const DEVICES: &str = "Devices";

/// Set if the program writes this field of what may be a claim's status.
fn written(field: &str) -> Place<'_> {
    Place::Fact {
        topic: "field of a claim's status",
        key: field,
    }
}

pub fn write_field<'a>(eval: &mut Eval<'a>, owner: Atom<'a>, field: &'a str) {
    if field != DEVICES && !BINDING_FIELDS.iter().any(|(name, _)| *name == field) {
        return;
    }
    // The type of `claim.Status` is not known without the source of Kubernetes.
    let may_be_status = match eval.type_name_of(owner) {
        Some(ty) => ty.name.starts_with("ResourceClaimStatus"),
        None => true,
    };
    if may_be_status {
        eval.initialize(written(field), Value::TRUE);
    }
}

pub fn check_write<'a>(eval: &mut Eval<'a>, write: &Write<'a>, subresource: &str, site: &CallSite) {
    let is_claim = write.target.group == Group::Known("resource.k8s.io")
        && write.target.resource == "resourceclaims";
    if !is_claim || subresource != "status" || !matches!(write.verb, "update" | "patch") {
        return;
    }
    let request = |verb, field| {
        Request::new(
            &[verb],
            Some(write.target),
            Cause::ClaimStatus { field },
            site,
        )
        .doubt(Doubt::NewerKubernetes)
    };
    for &(name, field) in BINDING_FIELDS {
        if eval.is_set(written(name)) {
            // The API server asks for this one without a namespace.
            request(write.verb, field)
                .subresource("binding")
                .namespace(Namespace::All)
                .record(eval);
        }
    }
    if eval.is_set(written(DEVICES)) {
        let verb = eval
            .values
            .keep(&format!("{OWN_NODE_PREFIX}{}", write.verb));
        request(verb, "devices")
            .subresource("driver")
            .record_in(eval, write.namespace);
    }
}
