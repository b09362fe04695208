//! Requests that are put together by hand, as exec and port forwarding are.

use super::kinds::built_in_group;
use super::{Api, Demand, Target};
use crate::checker::needs::Cause;
use crate::checker::needs::go::eval::{Atom, Machine, Site, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Request<'a> {
    /// As in `Api::Group`.
    group: Option<&'a str>,
    verb: &'a str,
    resource: Value,
    subresource: &'a str,
    namespace: Value,
    is_named: bool,
}

impl<'a> Request<'a> {
    pub fn of_group(group: Option<&'a str>) -> Self {
        Self {
            group,
            ..Self::default()
        }
    }
}

impl<'a> Machine<'a> {
    pub(super) fn request_group(&self, client: Value) -> Option<&'a str> {
        self.values.apis(client).iter().find_map(|api| {
            if let Api::Request(request) = api {
                request.group
            } else {
                None
            }
        })
    }

    pub(super) fn rest_targets(
        &mut self,
        group: Option<&'a str>,
        resource: Value,
    ) -> Vec<Option<Target<'a>>> {
        let catalog = self.library.catalog;
        let target = |atom: &Atom<'a>| {
            let Atom::Str(resource) = *atom else {
                return None;
            };
            let resource = self.alloc(&resource.to_lowercase());
            let in_group = group
                .and_then(built_in_group)
                .map(|group| catalog.by_plural(group, resource));
            in_group
                .filter(|target| !target.group.is_empty())
                .or_else(|| catalog.only_with_plural(resource))
        };
        self.values.atoms(resource).iter().map(target).collect()
    }

    pub(super) fn request_method(
        &mut self,
        mut request: Request<'a>,
        name: &'a str,
        site: &Site,
    ) -> Option<Value> {
        let first = site.argument(0);
        let text = self.values.string(first);
        match name {
            "Get" | "Post" | "Put" | "Patch" | "Delete" => request.verb = name,
            "Verb" => request.verb = text.unwrap_or_default(),
            "Resource" => request.resource = first,
            "SubResource" => request.subresource = text.unwrap_or("?"),
            "Suffix" if request.subresource.is_empty() => request.subresource = text.unwrap_or("?"),
            "Namespace" | "NamespaceIfScoped" => request.namespace = first,
            "Name" => request.is_named = true,
            "AbsPath" | "RequestURI" => {
                let parts: Vec<_> = site
                    .arguments
                    .iter()
                    .map(|part| self.values.string(*part).unwrap_or("?"))
                    .collect();
                request = self.at_path(request, self.alloc(&parts.join("/")));
            }
            "Do" | "DoRaw" | "Stream" | "URL" | "Watch" => {
                self.send(request, name == "Watch", site);
                return Some(Value::UNKNOWN);
            }
            _ => {}
        }
        Some(self.values.api(Api::Request(request)))
    }

    /// Reads a path such as `/api/v1/nodes/NAME/proxy/stats`. Any other leaves the resource unset.
    fn at_path(&mut self, request: Request<'a>, path: &'a str) -> Request<'a> {
        let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
        let (group, rest) = match parts[..] {
            ["api", _, ref rest @ ..] => ("core", rest),
            ["apis", group, _, ref rest @ ..] => (group.split('.').next().unwrap_or(group), rest),
            _ => return request,
        };
        let (namespace, rest) = match rest {
            ["namespaces", _, rest @ ..] if !rest.is_empty() => (Value::UNKNOWN, rest),
            _ => (request.namespace, rest),
        };
        Request {
            group: Some(group),
            resource: rest.first().map_or(Value::EMPTY, |resource| {
                self.values.one(Atom::Str(resource))
            }),
            is_named: rest.len() > 1,
            subresource: rest.get(2).copied().unwrap_or_default(),
            namespace,
            ..request
        }
    }

    fn send(&mut self, request: Request<'a>, watches: bool, site: &Site) {
        let verb = match (request.verb.to_uppercase().as_str(), request.is_named) {
            _ if watches => "watch",
            ("GET", true) => "get",
            ("GET", false) => "list",
            ("POST", _) => "create",
            ("PUT", _) => "update",
            ("PATCH", _) => "patch",
            ("DELETE", true) => "delete",
            ("DELETE", false) => "deletecollection",
            _ => "",
        };
        for target in self.rest_targets(request.group, request.resource) {
            let target = target.filter(|_| !verb.is_empty() && request.subresource != "?");
            let demand = Demand::new(verb, target, Cause::RestRequest, site);
            self.record_in(
                Demand {
                    subresource: request.subresource,
                    ..demand
                },
                request.namespace,
            );
        }
    }
}
