//! Exec, attach and port forwarding over a WebSocket. Its handshake is a GET, whatever method the
//! request's builder was given, and from Kubernetes 1.35 the API server asks for `create` as well.

use super::handle::Handle;
use super::model::{Function, Model};
use super::request::{Request, UNKNOWN_TEXT};
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, Place, Value};
use crate::checker::needs::{Cause, Doubt, Doubts};

pub const MODEL: Model = Model {
    function: Some(function),
    handle_method: Some(handle_method),
    ..Model::EMPTY
};

/// Set if the running function's file falls back to SPDY when a WebSocket is refused.
fn has_fallback<'a>(eval: &Eval<'a>) -> Place<'a> {
    Place::Fact {
        topic: "falls back to SPDY",
        key: eval.current_path(),
    }
}

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let (url, usual_subresource) = match function.package.strip_prefix("k8s.io/client-go/tools/")? {
        "remotecommand" => (site.argument(2), "exec"),
        "portforward" if function.name.ends_with("WithLogger") => (site.argument(1), "portforward"),
        "portforward" => (site.argument(0), "portforward"),
        _ => return None,
    };
    if function.name.starts_with("NewFallback") {
        eval.initialize(has_fallback(eval), Value::TRUE);
    } else if function.name.to_lowercase().contains("websocket") {
        open(eval, url, usual_subresource, site);
    }
    None
}

fn open<'a>(eval: &mut Eval<'a>, url: Value, usual_subresource: &'a str, site: &CallSite) {
    let pods = Some(eval.models.catalog.target("", "pods"));
    let is_optional = eval.is_set(has_fallback(eval));
    let get = Request::new(&["get"], pods, Cause::WebSocket, site)
        .doubt(Doubts::when(is_optional, Doubt::LibraryFallback));
    let create =
        Request::new(&["create"], pods, Cause::WebSocket, site).doubt(Doubt::LibraryRequest);
    let handles = Handle::all_in(eval, url);
    for request in [get, create] {
        if handles.is_empty() {
            let assumed = request.clone().subresource(usual_subresource);
            assumed.doubt(Doubt::LibraryRequest).record(eval);
        }
        for &handle in &handles {
            if let Handle::Url(built) = handle
                && !matches!(built.subresource, "" | UNKNOWN_TEXT)
            {
                let request = request.clone().subresource(built.subresource);
                request.record_in(eval, built.namespace);
            }
        }
    }
}

fn handle_method<'a>(
    eval: &mut Eval<'a>,
    handle: Handle<'a>,
    name: &'a str,
    _site: &CallSite,
) -> Option<Value> {
    match (handle, name) {
        (Handle::Url(_), "String") => Some(handle.into_value(eval)),
        _ => None,
    }
}
