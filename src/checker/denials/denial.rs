//! One refused request, as far as the log describes it.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

/// Each field is `None` where the log does not say.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Denial {
    pub user: Option<String>,
    pub verb: String,
    /// Empty for the core group.
    pub group: Option<String>,
    /// With its subresource, or a URL's path.
    pub resource: Option<String>,
    /// Also `None` at cluster scope.
    pub namespace: Option<String>,
    pub name: Option<String>,
    #[serde(skip)]
    pub context: Context,
}

/// What kind of refusal the message describes. It is ignored when denials are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Context {
    /// A request, in the denial's namespace or else across the cluster.
    #[default]
    Request,
    /// A request, in a scope that the log does not give.
    Unscoped,
    /// The user tried to grant it, in a scope that the log does not give.
    Escalation,
    /// An owner reference blocks the deletion of an owner that the log does not name.
    UnnamedOwner,
}

impl Denial {
    fn fields(&self) -> [Option<&str>; 6] {
        let Self {
            user,
            verb,
            group,
            resource,
            namespace,
            name,
            context: _,
        } = self;
        [
            user.as_deref(),
            Some(verb),
            group.as_deref(),
            resource.as_deref(),
            namespace.as_deref(),
            name.as_deref(),
        ]
    }

    /// Rules out format strings and stray matches, and control characters that a terminal would act on.
    pub(super) fn is_plausible(&self) -> bool {
        let is_plausible_text = |text: &str| {
            text.len() <= 512
                && !text.contains(char::is_control)
                && !matches!(text, "%s" | "%q" | "%v")
        };
        let is_one_word = self
            .resource
            .as_ref()
            .is_none_or(|resource| !resource.contains(' '));
        !self.verb.is_empty()
            && is_one_word
            && self.fields().into_iter().flatten().all(is_plausible_text)
    }

    /// The URL, if this denies a non-resource request.
    pub fn path(&self) -> Option<&str> {
        let granted_url = self.context == Context::Escalation && self.group.is_none();
        self.resource
            .as_deref()
            .filter(|resource| granted_url || resource.starts_with('/'))
    }
}

impl PartialEq for Denial {
    fn eq(&self, other: &Self) -> bool {
        self.fields() == other.fields()
    }
}

impl Eq for Denial {}

impl Hash for Denial {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fields().hash(state);
    }
}

impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let user = self.user.as_deref().unwrap_or("an unnamed user");
        let resource = self.resource.as_deref().unwrap_or(match self.context {
            Context::UnnamedOwner => "the finalizers of an object's owner",
            _ => "an unnamed resource",
        });
        write!(f, "{user} cannot {} {resource}", self.verb)?;
        if let Some(group) = self.group.as_deref().filter(|group| !group.is_empty()) {
            write!(f, " ({group})")?;
        }
        if let Some(name) = &self.name {
            write!(f, " {name:?}")?;
        }
        match (&self.namespace, self.context) {
            (Some(namespace), _) => write!(f, " in namespace {namespace}"),
            (None, Context::Request) if self.path().is_none() => f.write_str(" cluster-wide"),
            (None, Context::Escalation) => f.write_str(", and so cannot grant it"),
            (None, _) => Ok(()),
        }
    }
}
