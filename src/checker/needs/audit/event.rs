//! One entry of an audit log, as the API server writes it or as GKE exports it.

use serde::Deserialize;

use crate::checker::rbac::{Account, Permission};

/// A request that a service account made for a resource.
pub struct Event {
    pub account: Account,
    pub permission: Permission,
    /// Empty at cluster scope.
    pub namespace: String,
}

/// Has the fields of both formats. `Items` takes the entries of an `EventList`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry<Items: Default> {
    pub items: Items,
    verb: String,
    user: User,
    impersonated_user: Option<User>,
    object_ref: Option<ObjectRef>,
    proto_payload: Option<GkePayload>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    username: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ObjectRef {
    api_group: String,
    resource: String,
    subresource: String,
    namespace: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct GkePayload {
    authentication_info: GkeCaller,
    /// As in `io.k8s.core.v1.pods.status.update`.
    method_name: String,
    /// As in `core/v1/namespaces/default/pods/web/status`.
    resource_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct GkeCaller {
    principal_email: String,
}

impl<Items: Default> Entry<Items> {
    /// `None` for other users' requests, and for those of URLs such as `/healthz`.
    pub fn into_event(self) -> Option<Event> {
        if let Some(payload) = self.proto_payload {
            let verb = payload.method_name.rsplit('.').next()?;
            let object = ObjectRef::from_gke(&payload.resource_name)?;
            return object.into_event(&payload.authentication_info.principal_email, verb);
        }
        let user = self.impersonated_user.unwrap_or(self.user);
        self.object_ref?.into_event(&user.username, &self.verb)
    }
}

impl ObjectRef {
    fn from_gke(resource_name: &str) -> Option<Self> {
        let parts: Vec<&str> = resource_name.split('/').collect();
        let [group, version, path @ ..] = parts.as_slice() else {
            return None;
        };
        // A URL, such as `apis/apps/v1`, has no version in second place.
        if !version
            .strip_prefix('v')?
            .starts_with(|c: char| c.is_ascii_digit())
        {
            return None;
        }
        let (namespace, path) = match path {
            ["namespaces", name] | ["namespaces", name, "status" | "finalize"] => (*name, path),
            ["namespaces", name, rest @ ..] => (*name, rest),
            _ => ("", path),
        };
        Some(Self {
            api_group: if *group == "core" { "" } else { *group }.to_owned(),
            resource: (*path.first()?).to_owned(),
            subresource: path.get(2).copied().unwrap_or_default().to_owned(),
            namespace: namespace.to_owned(),
        })
    }

    fn into_event(self, user: &str, verb: &str) -> Option<Event> {
        let account = Account::from_user_name(user)?;
        if self.resource.is_empty() || verb.is_empty() {
            return None;
        }
        let resource = match self.subresource.as_str() {
            "" => self.resource,
            subresource => format!("{}/{subresource}", self.resource),
        };
        Some(Event {
            account,
            permission: Permission::new(verb, self.api_group, resource),
            namespace: self.namespace,
        })
    }
}
