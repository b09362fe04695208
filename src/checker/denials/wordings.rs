//! The ways in which Kubernetes and its clients word a denial.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern::{compile, field, last_bytes, non_empty_field, unquote};
use super::{Context, Denial, escalation, gke};

pub struct Message {
    pub span: Range<usize>,
    pub denials: Vec<Denial>,
}

/// Every message in a cleaned passage, in order.
pub fn messages(passage: &str) -> Vec<Message> {
    let mut messages = escalation::messages(passage);
    for wording in WORDINGS.iter() {
        let mut previous_end = 0;
        let mut previous: Option<Denial> = None;
        for captures in wording.pattern.captures_iter(passage) {
            let span = captures.get_match().range();
            if gke::refusal_follows(&passage[span.end..]) {
                continue;
            }
            let before = last_bytes(&passage[..span.start], CONTEXT_BYTES);
            let Some(denial) = (wording.read)(&captures, before) else {
                continue;
            };
            // OpenShift repeats the denial in vaguer words, after a colon.
            let is_repeat = previous.is_some_and(|previous| {
                passage[previous_end..span.start].trim() == ":"
                    && previous.user == denial.user
                    && previous.verb == denial.verb
            });
            previous_end = span.end;
            previous = Some(denial.clone());
            if !is_repeat {
                messages.push(Message {
                    span,
                    denials: vec![denial],
                });
            }
        }
    }
    messages.sort_by_key(|message| message.span.start);
    messages
}

/// How far before a match a wording may look.
pub const CONTEXT_BYTES: usize = 400;

struct Wording {
    pattern: Regex,
    /// Reads a match of the pattern, given the text just before it.
    read: fn(&Captures<'_>, &str) -> Option<Denial>,
}

static WORDINGS: LazyLock<Vec<Wording>> = LazyLock::new(|| {
    let wording = |pattern, read| Wording { pattern, read };
    vec![
        wording(api_server_pattern(), api_server),
        wording(compile(AUTHORIZER_LOG), authorizer_log),
        wording(compile(KUBELET), kubelet),
        wording(compile(BARE_STATUS), bare_status),
        wording(compile(BLOCKED_OWNER), blocked_owner),
        wording(compile(CHANGED_OWNER), changed_owner),
        wording(compile(SIGNER), signer),
    ]
});

/// The API server's own message, in its current form, that of 1.11 and before, and OpenShift 3's.
const API_SERVER: &str = r#"
    `User` _ (?<user>VALUE) _ `cannot` _
    (?: (?<verb>[a-z*][a-z:\n-]*?) _ `resource` _ (?<resource>VALUE)
          (?: _ `in API group`
              (?<group> _ "(?:["\n]* [\w.*-][\w.*\n-]*)? (?:\n?")+ | _ [\w-]+\.[\w.-]+ | _ [\w*-]{3,} | ) )?
          SCOPE?
      | (?<method>"*[a-z\n]+?"*) _ (?:`path`|`on`) _ (?<path>"["\n]*/[^"]*"|/[^\s",]*)
      | (?<oldverb>KNOWN|[a-z]+) _ (?:`all` _)? (?<old>[a-z*][a-z0-9./*\n-]*?) (?<oldscope>SCOPE)
          (?: \. (?: : _ "[^():]* (?:"[^"]*")? "+ )? _ \( [a-z]+ _ [\w./-]+ _ (?<named>[^\x20)]+) \) )?
      | `update` _ (?<owner>[a-z][a-z0-9.-]*/`finalizers`[a-z0-9.-]*) )"#;

fn api_server_pattern() -> Regex {
    const SCOPE: &str = r#"(?: _ (?: (?:`in the namespace`|`in project`) _ (?:"["\n]*[\w\n.{}<>$-]+"+|[a-z0-9-]+)
                                   | `at the cluster scope` | `in the cluster` ) )"#;
    const KNOWN: &str =
        "`get`|`list`|`watch`|`create`|`update`|`patch`|`deletecollection`|`delete`";
    compile(
        &API_SERVER
            .replace("SCOPE?", "(?<scope>SCOPE)?")
            .replace("SCOPE", SCOPE)
            .replace("KNOWN", KNOWN),
    )
}

fn api_server(captures: &Captures<'_>, before: &str) -> Option<Denial> {
    let first_of = |names: &[&str]| names.iter().find_map(|name| field(captures, name));
    let scope = captures.name("scope").or(captures.name("oldscope"));
    let scope = scope.map(|scope| scope.as_str());
    let Target { group, resource } = if let Some(path) = field(captures, "path") {
        Target::url(path)
    } else if let Some(resource) = field(captures, "resource") {
        let mut group = field(captures, "group");
        // An unquoted word after "resource" only counts as a resource if a group follows it.
        if !captures["resource"].starts_with('"') && group.is_none() {
            return None;
        }
        // A line that was cut short inside the group must not be read as the core group.
        if scope.is_none() && group.as_deref() == Some("") {
            group = None;
        }
        Target { group, resource }
    } else {
        Target::parse(&first_of(&["old", "owner"])?)
    };
    let name = non_empty_field(captures, "named")
        .or_else(|| refused_object(before)?.name)
        .or_else(|| unquoted_name(before, &resource));
    let is_scope_known = scope.is_some() || resource.starts_with('/');
    Some(Denial {
        user: non_empty_field(captures, "user"),
        // The wording about an owner's finalizers has no verb to capture.
        verb: first_of(&["verb", "method", "oldverb"]).unwrap_or_else(|| "update".into()),
        context: if is_scope_known {
            Context::Request
        } else {
            Context::Unscoped
        },
        group,
        resource: Some(resource),
        namespace: scope.and_then(namespace_in),
        name,
    })
}

/// The namespace in a phrase such as `in the namespace "a"`. There is none in `at the cluster scope`.
fn namespace_in(scope: &str) -> Option<String> {
    if let Some((_, quoted)) = scope.split_once('"') {
        return Some(unquote(quoted));
    }
    if scope.replace('\n', "").contains("cluster") {
        return None;
    }
    scope.split_whitespace().next_back().map(unquote)
}

/// The object that a message such as `pods "web" is forbidden:` is about.
struct RefusedObject {
    resource: Option<String>,
    name: Option<String>,
}

/// Reads the `pods "web" is forbidden:` that `text` ends with.
fn refused_object(text: &str) -> Option<RefusedObject> {
    static ENDING: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r#"(?: (?:(?<resource>[a-z][a-z0-9./-]*) _)? "["\n]* (?<name>[^"\x20]*) "["\n]* [\s]*
                 | (?<unnamed>[a-z][a-z0-9./-]*) _ )
               `is forbidden:` [\s]* (?:`cannot set an ownerRef on a resource you can` ["\n]+ `t delete:` [\s]*)? $"#,
        )
    });
    let captures = ENDING.captures(text)?;
    let resource = field(&captures, "resource").or_else(|| field(&captures, "unnamed"));
    // These words end the previous message, so this one has lost its first word.
    if matches!(
        resource.as_deref(),
        Some("namespace" | "project" | "user" | "path")
    ) {
        return None;
    }
    Some(RefusedObject {
        resource,
        name: non_empty_field(&captures, "name"),
    })
}

/// The name in `pods web is forbidden:`, where a shell has removed the quotation marks.
fn unquoted_name(text: &str, resource: &str) -> Option<String> {
    let mut words = text
        .trim_end()
        .strip_suffix(" is forbidden:")?
        .rsplit([' ', '\n']);
    let name = words.next()?;
    let object = words.next()?.rsplit([':', '=', '"']).next()?;
    let is_resource = |word: &str| word.split('.').next() == resource.split('/').next();
    let is_name = name.starts_with(char::is_alphanumeric) && !is_resource(name);
    let is_one_line = text.contains(&format!("{object} {name} is forbidden:"));
    (is_resource(object) && is_name && is_one_line).then(|| name.to_owned())
}

/// What a denied request was for.
struct Target {
    /// `None` for a URL, or if the log does not say.
    group: Option<String>,
    resource: String,
}

impl Target {
    fn url(path: String) -> Self {
        Self {
            group: None,
            resource: path,
        }
    }

    /// Parses `deployments.apps/scale`, or the older `deployments/scale.apps`.
    fn parse(text: &str) -> Self {
        let text = text.trim_end_matches('.');
        let (resource, rest) = text.split_once('.').unwrap_or((text, ""));
        match rest.split_once('/') {
            Some((group, subresource)) => Self {
                group: Some(group.into()),
                resource: format!("{resource}/{subresource}"),
            },
            None => Self {
                group: Some(rest.into()),
                resource: resource.into(),
            },
        }
    }
}

/// What kube-apiserver logs at verbosity 5.
const AUTHORIZER_LOG: &str = r#"
    (?:`RBAC DENY:`|`RBAC: no rules authorize`) _ `user` _ (?<user>VALUE) _ (?:`with` _)? `groups` _ \[[^\]]*\] _
    (?:`cannot`|`to`) _ (?<verb>VALUE) _
    (?: `nonResourceURL` _ (?<path>VALUE)
      | `resource` _ (?<resource>VALUE) (?: _ `named` _ (?<name>VALUE))?
        _ (?:`in namespace` _ (?<namespace>VALUE) | `cluster-wide`) )"#;

fn authorizer_log(captures: &Captures<'_>, _before: &str) -> Option<Denial> {
    let Target { group, resource } = match field(captures, "path") {
        Some(path) => Target::url(path),
        None => Target::parse(&field(captures, "resource")?),
    };
    Some(Denial {
        user: non_empty_field(captures, "user"),
        verb: field(captures, "verb")?,
        group,
        resource: Some(resource),
        namespace: non_empty_field(captures, "namespace"),
        name: non_empty_field(captures, "name"),
        context: Context::Request,
    })
}

/// The wording of the kubelet and kube-rbac-proxy. If it lists several subresources, a grant of any
/// one is enough, so the first is taken.
const KUBELET: &str = r#"
    `Forbidden (user=` (?<user>[^,()]*) , _ `verb=` (?<verb>[a-z\n]+) , _ `resource=` (?<resource>[\w.\n-]*) , _
    `subresource` (?:`(s)`)? \n? = \n? (?: \[ \n? (?<first>[\w-]*) | (?<subresource>[\w\n-]*) )"#;

fn kubelet(captures: &Captures<'_>, _before: &str) -> Option<Denial> {
    let subresource =
        non_empty_field(captures, "subresource").or_else(|| non_empty_field(captures, "first"));
    let resource = non_empty_field(captures, "resource").map(|resource| match subresource {
        Some(subresource) => format!("{resource}/{subresource}"),
        None => resource,
    });
    Some(Denial {
        user: non_empty_field(captures, "user"),
        verb: field(captures, "verb")?,
        resource,
        ..Denial::default()
    })
}

/// client-go's message for a 403 whose body it did not read. It gives the HTTP method, not the verb.
const BARE_STATUS: &str = r#"
    (?:`unknown`|`the server does not allow access to the requested resource`) _
    \( \n? (?<method>`get`|`post`|`put`|`patch`|`delete`) _ (?<resource>[a-z][a-z0-9./\n-]*) (?: _ (?<name>[^\x20)]+))? \)"#;

fn bare_status(captures: &Captures<'_>, before: &str) -> Option<Denial> {
    static CLUE: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r"`to watch`|`watch of`|`watch:`|`to list`|`(NotAcceptable)`|`(UnsupportedMediaType)`|`Forbidden`|\(`get`_",
        )
    });
    let near = last_bytes(before, 120);
    let clue = CLUE
        .find_iter(near)
        .last()
        .map(|clue| unquote(clue.as_str()))
        .unwrap_or_default();
    if clue.starts_with("(Not") || clue.starts_with("(Unsupported") {
        return None;
    }
    let name = non_empty_field(captures, "name");
    let method = field(captures, "method")?;
    let verb = match (method.as_str(), &name) {
        ("get", None) if clue.contains("watch") => "watch",
        ("get", None) => "list",
        ("post", _) => "create",
        ("put", _) => "update",
        ("delete", None) => "deletecollection",
        (other, _) => other,
    };
    let Target { group, resource } = Target::parse(&field(captures, "resource")?);
    let context = Context::Unscoped;
    Some(Denial {
        verb: verb.into(),
        group,
        resource: Some(resource),
        name,
        context,
        ..Denial::default()
    })
}

const BLOCKED_OWNER: &str = r#"
    `cannot set blockOwnerDeletion if an ownerReference refers to a resource you can` ["\n]+ `t set finalizers on`
    (?<reason> \n? : _ `User`)?"#;

/// The object in this message is the dependent, which says nothing about the owner.
fn blocked_owner(captures: &Captures<'_>, _before: &str) -> Option<Denial> {
    // The API server's own message follows, and is read instead.
    if captures.name("reason").is_some() {
        return None;
    }
    Some(Denial {
        verb: "update".into(),
        context: Context::UnnamedOwner,
        ..Denial::default()
    })
}

const CHANGED_OWNER: &str = r#"`cannot set an ownerRef on a resource you can` ["\n]+ `t delete` (?<reason> \n? : _ `User`)?"#;

fn changed_owner(captures: &Captures<'_>, before: &str) -> Option<Denial> {
    // The API server's own message follows, and is read instead.
    if captures.name("reason").is_some() {
        return None;
    }
    let mut denial = Denial {
        verb: "delete".into(),
        context: Context::Unscoped,
        ..Denial::default()
    };
    // Only an update is refused in this way, and an update has a name. So a single word before
    // "is forbidden" could be the resource or the name, and is not used.
    if let Some(RefusedObject {
        resource,
        name: Some(name),
    }) = refused_object(before)
    {
        denial.name = Some(name);
        if let Some(target) = resource.as_deref().map(Target::parse) {
            denial.group = target.group;
            denial.resource = Some(target.resource);
        }
    }
    Some(denial)
}

const SIGNER: &str = r#"`user not permitted to` _ (?<verb>`approve`|`sign`) _ `requests with signerName` _ (?<name>VALUE)"#;

fn signer(captures: &Captures<'_>, _before: &str) -> Option<Denial> {
    Some(Denial {
        verb: field(captures, "verb")?,
        group: Some("certificates.k8s.io".into()),
        resource: Some("signers".into()),
        name: non_empty_field(captures, "name"),
        ..Denial::default()
    })
}
