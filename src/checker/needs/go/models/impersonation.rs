//! A client that acts as someone else. The account needs `impersonate`, and nothing for that
//! client's own requests.

use super::model::{Literal, Model};
use super::request::Request;
use super::state::Eval;
use super::target::Target;
use crate::checker::needs::go::eval::{Atom, CallSite, Value};
use crate::checker::needs::{Cause, Doubt, Doubts};
use crate::checker::rbac::Account;

pub const MODEL: Model = Model {
    literal: Some(literal),
    ..Model::EMPTY
};

fn literal<'a>(eval: &mut Eval<'a>, literal: &Literal<'a, '_>, site: &CallSite) -> Option<Value> {
    let ty = literal.ty;
    if ty.name == "ImpersonationConfig" && ty.package.starts_with("k8s.io/client-go/") {
        let user = eval.assigned(literal.object, &["UserName"]);
        record(eval, user, site);
    }
    None
}

/// Records what it takes to act as `user`.
pub fn record(eval: &mut Eval<'_>, user: Value, site: &CallSite) {
    let unknown_doubts = Doubts::from(Doubt::UnknownIdentity);
    for &atom in eval.values.atoms(user) {
        match atom {
            Atom::Str("") | Atom::Nil(_) => {}
            Atom::Str(name) if name.starts_with(Account::USER_PREFIX) => {
                record_on(eval, "serviceaccounts", Doubts::NONE, site);
            }
            Atom::Str(_) => record_on(eval, "users", Doubts::NONE, site),
            _ => {
                record_on(eval, "serviceaccounts", unknown_doubts, site);
                record_on(eval, "users", unknown_doubts, site);
            }
        }
    }
}

fn record_on(eval: &mut Eval<'_>, resource: &'static str, doubts: Doubts, site: &CallSite) {
    let target = Target {
        is_namespaced: resource == "serviceaccounts",
        ..eval.models.catalog.target("", resource)
    };
    Request::new(&["impersonate"], Some(target), Cause::Impersonation, site)
        .doubt(doubts)
        .record(eval);
}
