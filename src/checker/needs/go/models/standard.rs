//! Go's standard library, and the small helper packages that are used like it.

use super::credentials;
use super::kinds::targets_of;
use super::model::{Function, Model};
use super::request::UNKNOWN_TEXT;
use super::state::Eval;
use super::unknown::{decode_arguments, taint_of_arguments};
use crate::checker::needs::Doubt;
use crate::checker::needs::go::eval::{Atom, CallSite, Flow, Taint, TypeId, Value, is_true};
use crate::checker::rbac::Account;
use crate::checker::source::path::split;

pub const MODEL: Model = Model {
    function: Some(function),
    ..Model::EMPTY
};

const NAMESPACE_FILE: &str = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";
const MAX_FORMATTED_BYTES: usize = 400;

/// Packages whose functions compute a result from their arguments, and do nothing else.
const PURE_PACKAGES: &[&str] = &[
    "fmt",
    "strings",
    "strconv",
    "bytes",
    "bufio",
    "io",
    "ioutil",
    "errors",
    "slices",
    "maps",
    "sort",
    "sets",
    "regexp",
    "reflect",
    "cmp",
    "math",
    "path",
    "filepath",
    "json",
    "yaml",
    "toml",
    "semver",
    "version",
    "labels",
    "meta",
    "lo",
    "equality",
    "mapstructure",
    "mergo",
];
const LOGGING_PACKAGES: &[&str] = &[
    "log", "slog", "klog", "glog", "logr", "logrus", "zap", "zerolog",
];

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let Function {
        package_name, name, ..
    } = *function;
    let first = site.argument(0);
    let second = site.argument(1);
    Some(match (package_name, name) {
        ("os", "Exit") => {
            let may_succeed = eval.values.can_be(first, Atom::Int(0));
            eval.exit(if may_succeed {
                Flow::Left
            } else {
                Flow::Failed
            });
            Value::UNKNOWN
        }
        (
            "log" | "klog" | "glog" | "logrus",
            "Fatal" | "Fatalf" | "Fatalln" | "Exit" | "Exitf" | "FlushAndExit",
        ) => {
            eval.exit(Flow::Failed);
            Value::UNKNOWN
        }
        ("os" | "ioutil", "ReadFile") if eval.values.string(first) == Some(NAMESPACE_FILE) => eval
            .values
            .of_str(&eval.invocation.account.namespace)
            .tainted(Taint::CONFIG),
        ("os" | "ioutil", "ReadFile" | "Open") => {
            credentials::note_opened_file(eval, first);
            Value::UNKNOWN.tainted(Taint::FILE)
        }
        ("os", "Stat") => Value::UNKNOWN_SETTING,
        ("fmt", "Sprintf") => sprintf(eval, site),
        ("strings", _) if let Some(result) = strings_function(eval, name, site) => result,
        ("filepath" | "path", "Base") if let Some(path) = eval.values.string(first) => {
            eval.values.of_str(split(path).1).tainted(first.taint)
        }
        ("filepath" | "path", "Join") if let Some(path) = join_path(eval, site) => path,
        ("strconv", "ParseBool") if let Some(text) = eval.values.string(first) => {
            Value::of_bool(is_true(text)).tainted(first.taint)
        }
        ("ptr" | "pointer", _) if name.ends_with("Deref") || name.ends_with("DerefOr") => {
            dereference_or(eval, first, second)
        }
        ("ptr" | "pointer" | "to", _) | ("lo", "ToPtr") if site.arguments.len() == 1 => first,
        ("sync", "OnceFunc" | "OnceValue" | "OnceValues")
        | ("http", "HandlerFunc")
        | ("meta", "Accessor") => first,
        ("errors", "IsForbidden") => {
            doubt_last_read(eval);
            Value::UNKNOWN
        }
        // Only the kind matters, so a new object of an API type is as good as the old one.
        ("reflect", "TypeOf" | "ValueOf" | "New" | "Indirect")
            if !targets_of(eval, first).is_empty() =>
        {
            first
        }
        (
            "slices" | "lo",
            "Clone" | "Concat" | "Sorted" | "Collect" | "Compact" | "DeleteFunc" | "Filter"
            | "Uniq",
        )
        | ("maps", "Clone" | "Values") => {
            for argument in site.arguments.iter().skip(1) {
                eval.escape_functions(*argument, site.id);
            }
            if name == "Concat" {
                eval.variadic_arguments(site, 0)
            } else {
                first
            }
        }
        ("cmp", "Or") if let Some(first) = first_non_empty(eval, site) => first,
        ("maps", "Copy") => {
            eval.store_through(first, second);
            Value::UNKNOWN
        }
        _ if PURE_PACKAGES.contains(&package_name) => pure_function(eval, function, site),
        _ if LOGGING_PACKAGES.contains(&package_name) => Value::UNKNOWN,
        _ => return None,
    })
}

fn strings_function(eval: &mut Eval<'_>, name: &str, site: &CallSite) -> Option<Value> {
    let first = site.argument(0);
    let second = site.argument(1);
    Some(match name {
        "TrimSpace" => first,
        "ToLower" => eval.map_pairs(first, first, |eval, atom, _| match atom {
            Atom::Str(text) => eval.values.of_string(text.to_lowercase()),
            _ => Value::UNKNOWN,
        }),
        "HasPrefix" => compare_strings(eval, site, |text, part| text.starts_with(part)),
        "HasSuffix" => compare_strings(eval, site, |text, part| text.ends_with(part)),
        "Contains" => compare_strings(eval, site, |text, part| text.contains(part)),
        "EqualFold" => compare_strings(eval, site, str::eq_ignore_ascii_case),
        "Join" => {
            let items = eval.elements(first);
            let empty = eval.values.of_str("");
            // Only a list that comes from a setting is known to hold no more than it shows.
            if !first.taint.any() || eval.values.string(items.or(empty)).is_none() {
                return None;
            }
            items.or(empty).tainted(first.taint)
        }
        "Split" => {
            let text = eval.values.string(first)?;
            let separator @ ("," | " " | ";") = eval.values.string(second)? else {
                return None;
            };
            let parts = eval
                .values
                .of(text.split(separator).map(Atom::Str).collect());
            eval.new_list(site.id, TypeId::UNKNOWN, parts.tainted(first.taint))
        }
        _ => return None,
    })
}

fn compare_strings(eval: &mut Eval<'_>, site: &CallSite, test: fn(&str, &str) -> bool) -> Value {
    eval.map_pairs(site.argument(0), site.argument(1), |_, a, b| match (a, b) {
        (Atom::Str(a), Atom::Str(b)) => Value::of_bool(test(a, b)),
        _ => Value::UNKNOWN,
    })
}

fn sprintf(eval: &mut Eval<'_>, site: &CallSite) -> Value {
    let Some(format) = eval.values.string(site.argument(0)) else {
        return Value::UNKNOWN;
    };
    if site.is_spread {
        return Value::UNKNOWN;
    }
    let mut pieces = format.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    let mut is_exact = true;
    for (position, piece) in pieces.enumerate() {
        match eval.values.string(site.argument(position + 1)) {
            Some(argument) if piece.starts_with(['s', 'v']) => text.push_str(argument),
            _ => {
                text.push_str(UNKNOWN_TEXT);
                is_exact = false;
            }
        }
        text.push_str(piece.get(1..).unwrap_or_default());
    }
    // Some texts are useful even with gaps: a request's path still names its resource, and a user
    // name still shows that it is a service account's.
    let is_telling = text.starts_with("/api") || text.starts_with(Account::USER_PREFIX);
    let is_useful = (is_exact || is_telling) && text.len() <= MAX_FORMATTED_BYTES;
    let value = if is_useful {
        eval.values.of_string(text)
    } else {
        Value::UNKNOWN
    };
    value.tainted(taint_of_arguments(eval, site).only(Taint::CONFIG))
}

/// Evaluates `filepath.Join`, if its arguments are known strings.
fn join_path(eval: &mut Eval<'_>, site: &CallSite) -> Option<Value> {
    let mut path = String::new();
    for &argument in &site.arguments {
        let part = eval.values.string(argument)?;
        if path.is_empty() {
            path.push_str(part);
        } else if !part.is_empty() {
            path = format!(
                "{}/{}",
                path.trim_end_matches('/'),
                part.trim_start_matches('/')
            );
        }
    }
    if path.len() > MAX_FORMATTED_BYTES {
        return None;
    }
    let taint = taint_of_arguments(eval, site);
    Some(eval.values.of_string(path).tainted(taint))
}

/// Evaluates `cmp.Or`, if its arguments are known strings up to the one that it returns.
fn first_non_empty(eval: &Eval<'_>, site: &CallSite) -> Option<Value> {
    let mut taint = Taint::NONE;
    for &argument in &site.arguments {
        if !eval.values.string(argument)?.is_empty() {
            return Some(argument.tainted(taint));
        }
        taint |= argument.taint;
    }
    None
}

/// Evaluates `ptr.Deref(pointer, default)`.
fn dereference_or(eval: &mut Eval<'_>, pointer: Value, default: Value) -> Value {
    let target = if eval.values.all(pointer, Atom::is_nil) {
        Value::EMPTY.tainted(pointer.taint)
    } else {
        eval.dereference(pointer)
    };
    if eval.values.any(pointer, Atom::is_nil) {
        eval.values.join(target, default)
    } else {
        target
    }
}

/// The running function checks for a Forbidden error, so it can do without the read that it made last.
fn doubt_last_read(eval: &mut Eval<'_>) {
    let Some(line) = eval.recent_requests().next().map(|request| request.line) else {
        return;
    };
    for request in eval
        .recent_requests()
        .take_while(|request| request.line == line)
    {
        if matches!(request.verbs[..], ["get" | "list"]) {
            request.doubts.insert(Doubt::ForbiddenHandled);
        }
    }
}

fn pure_function(eval: &mut Eval<'_>, function: &Function<'_>, site: &CallSite) -> Value {
    for argument in &site.arguments {
        eval.escape_functions(*argument, site.id);
    }
    decode_arguments(eval, function.name, Taint::NONE, site);
    let mut taint = taint_of_arguments(eval, site);
    if function.name == "IsNoMatchError" {
        taint |= Taint::DISCOVERY;
    }
    // An error that mentions a setting does not depend on it.
    if function.package_name.ends_with("errors") || function.name == "Errorf" {
        taint = taint.only(Taint::DISCOVERY);
    }
    Value::UNKNOWN.tainted(taint)
}
