//! The ways in which Kubernetes and its clients word a denial.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern::{compile, field, mend, stated};
use super::{Context, Denial, escalation};

pub struct Message {
    pub span: Range<usize>,
    pub denials: Vec<Denial>,
}

/// Every message in a cleaned passage, in order.
pub fn messages(passage: &str) -> Vec<Message> {
    let mut messages = escalation::messages(passage);
    for (pattern, read) in WORDINGS.iter() {
        let mut previous: Option<(usize, Denial)> = None;
        for captures in pattern.captures_iter(passage) {
            let span = captures.get_match().range();
            let before = &passage
                [passage.floor_char_boundary(span.start.saturating_sub(CONTEXT_BYTES))..span.start];
            let Some(denial) = read(&captures, before) else {
                continue;
            };
            // OpenShift gives its own, vaguer wording as the reason for Kubernetes's.
            let echo = previous.is_some_and(|(end, first)| {
                passage[end..span.start].trim() == ":"
                    && (&first.user, &first.verb) == (&denial.user, &denial.verb)
            });
            previous = Some((span.end, denial.clone()));
            messages.push(Message {
                span,
                denials: if echo { Vec::new() } else { vec![denial] },
            });
        }
    }
    messages.sort_by_key(|message| message.span.start);
    messages
}

/// How far before a match a wording may look.
pub const CONTEXT_BYTES: usize = 400;

/// Reads a match, given the text just before it.
type Read = fn(&Captures<'_>, &str) -> Option<Denial>;

static WORDINGS: LazyLock<[(Regex, Read); 7]> = LazyLock::new(|| {
    [
        (api_server_pattern(), api_server as Read),
        (compile(AUTHORIZER_LOG), authorizer_log),
        (compile(KUBELET), kubelet),
        (compile(BARE_STATUS), bare_status),
        (compile(BLOCKED_OWNER), blocked_owner),
        (compile(CHANGED_OWNER), changed_owner),
        (compile(SIGNER), signer),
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
    let any = |names: [&str; 2]| names.into_iter().find_map(|name| field(captures, name));
    let scope = captures
        .name("scope")
        .or(captures.name("oldscope"))
        .map(|scope| scope.as_str());
    let (group, resource) = match (field(captures, "path"), field(captures, "resource")) {
        (Some(path), _) => (None, path),
        // Without quotation marks, only the group shows that the word after "resource" is one.
        (_, Some(_))
            if !captures["resource"].starts_with('"') && captures.name("group").is_none() =>
        {
            return None;
        }
        // A line that was cut short inside the group must not pass for the core group.
        (_, Some(resource)) => (
            field(captures, "group").filter(|group| scope.is_some() || !group.is_empty()),
            resource,
        ),
        _ => qualified(&any(["old", "owner"])?),
    };
    let namespace = scope.and_then(|scope| match scope.split_once('"') {
        Some((_, quoted)) => Some(mend(quoted)),
        None if scope.replace('\n', "").contains("cluster") => None,
        None => scope.split_whitespace().next_back().map(mend),
    });
    let name = stated(captures, "named")
        .or_else(|| refused_object(before)?.1)
        .or_else(|| unquoted_name(before, &resource));
    Some(Denial {
        user: stated(captures, "user"),
        verb: any(["verb", "method"])
            .or_else(|| field(captures, "oldverb"))
            .unwrap_or_else(|| "update".into()),
        context: if scope.is_some() || resource.starts_with('/') {
            Context::Request
        } else {
            Context::Unscoped
        },
        group,
        resource: Some(resource),
        namespace,
        name,
    })
}

/// The resource and name in the `pods "web" is forbidden:` that `text` ends with.
fn refused_object(text: &str) -> Option<(Option<String>, Option<String>)> {
    static ENDING: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r#"(?: (?:(?<resource>[a-z][a-z0-9./-]*) _)? "["\n]* (?<name>[^"\x20]*) "["\n]* [\s]*
                 | (?<unnamed>[a-z][a-z0-9./-]*) _ )
               `is forbidden:` [\s]* (?:`cannot set an ownerRef on a resource you can` ["\n]+ `t delete:` [\s]*)? $"#,
        )
    });
    let captures = ENDING.captures(text)?;
    let resource = field(&captures, "resource").or_else(|| field(&captures, "unnamed"));
    // These end the message before, where this one has lost its first word.
    if matches!(
        resource.as_deref(),
        Some("namespace" | "project" | "user" | "path")
    ) {
        return None;
    }
    Some((resource, stated(&captures, "name")))
}

/// The name in `pods web is forbidden:`, where a shell has eaten the quotation marks.
fn unquoted_name(text: &str, resource: &str) -> Option<String> {
    let mut words = text
        .trim_end()
        .strip_suffix(" is forbidden:")?
        .rsplit([' ', '\n']);
    let (name, object) = (words.next()?, words.next()?.rsplit([':', '=', '"']).next()?);
    let is_it = |word: &str| word.split('.').next() == resource.split('/').next();
    let is_name = name.starts_with(char::is_alphanumeric) && !is_it(name);
    let is_one_line = text.contains(&format!("{object} {name} is forbidden:"));
    (is_it(object) && is_name && is_one_line).then(|| name.to_owned())
}

/// Splits `deployments.apps/scale`, or the older `deployments/scale.apps`, into group and resource.
fn qualified(text: &str) -> (Option<String>, String) {
    let text = text.trim_end_matches('.');
    let (resource, rest) = text.split_once('.').unwrap_or((text, ""));
    match rest.split_once('/') {
        Some((group, subresource)) => (Some(group.into()), format!("{resource}/{subresource}")),
        None => (Some(rest.into()), resource.into()),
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
    let (group, resource) = match field(captures, "path") {
        Some(path) => (None, path),
        None => qualified(&field(captures, "resource")?),
    };
    Some(Denial {
        user: stated(captures, "user"),
        verb: field(captures, "verb")?,
        group,
        resource: Some(resource),
        namespace: stated(captures, "namespace"),
        name: stated(captures, "name"),
        context: Context::Request,
    })
}

/// The kubelet's and kube-rbac-proxy's. Of several subresources, any would do.
const KUBELET: &str = r#"
    `Forbidden (user=` (?<user>[^,()]*) , _ `verb=` (?<verb>[a-z\n]+) , _ `resource=` (?<resource>[\w.\n-]*) , _
    `subresource` (?:`(s)`)? \n? = \n? (?: \[ \n? (?<first>[\w-]*) | (?<subresource>[\w\n-]*) )"#;

fn kubelet(captures: &Captures<'_>, _before: &str) -> Option<Denial> {
    let subresource = stated(captures, "subresource").or_else(|| stated(captures, "first"));
    let resource = stated(captures, "resource").map(|resource| match subresource {
        Some(subresource) => format!("{resource}/{subresource}"),
        None => resource,
    });
    Some(Denial {
        user: stated(captures, "user"),
        verb: field(captures, "verb")?,
        resource,
        ..Denial::default()
    })
}

/// What client-go says of a 403 whose body it did not read. It gives the HTTP method, not the verb.
const BARE_STATUS: &str = r#"
    (?:`unknown`|`the server does not allow access to the requested resource`) _
    \( \n? (?<method>`get`|`post`|`put`|`patch`|`delete`) _ (?<resource>[a-z][a-z0-9./\n-]*) (?: _ (?<name>[^\x20)]+))? \)"#;

fn bare_status(captures: &Captures<'_>, before: &str) -> Option<Denial> {
    static CLUE: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r"`to watch`|`watch of`|`watch:`|`to list`|`(NotAcceptable)`|`(UnsupportedMediaType)`|`Forbidden`|\(`get`_",
        )
    });
    let near = &before[before.floor_char_boundary(before.len().saturating_sub(120))..];
    let clue = CLUE
        .find_iter(near)
        .last()
        .map(|clue| mend(clue.as_str()))
        .unwrap_or_default();
    if clue.starts_with("(Not") || clue.starts_with("(Unsupported") {
        return None;
    }
    let name = stated(captures, "name");
    let method = field(captures, "method")?;
    let verb = match (method.as_str(), &name) {
        ("get", None) if clue.contains("watch") => "watch",
        ("get", None) => "list",
        ("post", _) => "create",
        ("put", _) => "update",
        ("delete", None) => "deletecollection",
        (other, _) => other,
    };
    let (group, resource) = qualified(&field(captures, "resource")?);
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
    let denial = Denial {
        verb: "update".into(),
        context: Context::UnnamedOwner,
        ..Denial::default()
    };
    captures.name("reason").is_none().then_some(denial)
}

const CHANGED_OWNER: &str = r#"`cannot set an ownerRef on a resource you can` ["\n]+ `t delete` (?<reason> \n? : _ `User`)?"#;

fn changed_owner(captures: &Captures<'_>, before: &str) -> Option<Denial> {
    // Only an update is refused so, and that has a name. A lone word could be either.
    let (object, name) = refused_object(before)
        .filter(|(_, name)| name.is_some())
        .unwrap_or_default();
    let (group, resource) = object.as_deref().map(qualified).unzip();
    let (verb, context) = ("delete".into(), Context::Unscoped);
    let denial = Denial {
        verb,
        group: group.flatten(),
        resource,
        name,
        context,
        ..Denial::default()
    };
    captures.name("reason").is_none().then_some(denial)
}

const SIGNER: &str = r#"`user not permitted to` _ (?<verb>`approve`|`sign`) _ `requests with signerName` _ (?<name>VALUE)"#;

fn signer(captures: &Captures<'_>, _before: &str) -> Option<Denial> {
    Some(Denial {
        verb: field(captures, "verb")?,
        group: Some("certificates.k8s.io".into()),
        resource: Some("signers".into()),
        name: stated(captures, "name"),
        ..Denial::default()
    })
}
