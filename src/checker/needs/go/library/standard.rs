//! The standard library and its like, and what is assumed of a library that has no model.

use super::tables;
use crate::checker::needs::go::eval::{Atom, Machine, Site, Symbol, Taint, TypeId, Value};
use crate::checker::needs::go::repository::split;
use crate::checker::needs::{Doubt, Doubts};

const NAMESPACE_FILE: &str = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";
const MAX_FORMATTED_BYTES: usize = 400;

fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether a library calls no more of what it is given than `tables::CALLBACKS`.
pub fn is_well_known(package: &str) -> bool {
    package.starts_with("k8s.io/")
        || package.starts_with(super::controller_runtime::MODULE)
        || !package.contains('.')
}

/// The last part of an import path that is no version.
pub fn short_name(package: &str) -> &str {
    if package.ends_with("/apis/meta/v1") {
        return "metav1";
    }
    let (parent, last) = split(package);
    let last = if super::kinds::is_version(last) {
        split(parent).1
    } else {
        last
    };
    last.split('.').next().unwrap_or(last)
}

impl<'a> Machine<'a> {
    pub(super) fn standard_function(
        &mut self,
        Symbol { package, name }: Symbol<'a>,
        site: &Site,
    ) -> Option<Vec<Value>> {
        let (first, second) = (site.argument(0), site.argument(1));
        let value = match (short_name(package), name) {
            ("os", "Exit") => {
                self.exit(!self.values.atoms(first).contains(&Atom::Int(0)));
                Value::UNKNOWN
            }
            (
                "log" | "klog" | "glog" | "logrus",
                "Fatal" | "Fatalf" | "Fatalln" | "Exit" | "Exitf" | "FlushAndExit",
            ) => {
                self.exit(true);
                Value::UNKNOWN
            }
            ("os" | "ioutil", "ReadFile") if self.values.string(first) == Some(NAMESPACE_FILE) => {
                self.values
                    .one(Atom::Str(&self.library.invocation.account.namespace))
                    .tainted(Taint::CONFIG)
            }
            ("os" | "ioutil", "ReadFile" | "Open") => Value::UNKNOWN.tainted(Taint::FILE),
            ("os", "Stat") => Value::CONFIGURED,
            ("fmt", "Sprintf") => self.format(site),
            ("strings", "TrimSpace")
            | ("sync", "OnceFunc" | "OnceValue" | "OnceValues")
            | ("http", "HandlerFunc") => first,
            ("filepath" | "path", "Base") if let Some(path) = self.values.string(first) => self
                .values
                .one(Atom::Str(split(path).1))
                .tainted(first.taint),
            ("strings", "ToLower") => self.combine(first, first, |this, a, _| match a {
                Atom::Str(text) => this.values.text(&text.to_lowercase()),
                _ => Value::UNKNOWN,
            }),
            ("strings", "HasPrefix" | "HasSuffix" | "Contains" | "EqualFold") => {
                self.combine(first, second, |_, a, b| match (a, b) {
                    (Atom::Str(text), Atom::Str(part)) => Value::of_bool(match name {
                        "HasPrefix" => text.starts_with(part),
                        "HasSuffix" => text.ends_with(part),
                        "Contains" => text.contains(part),
                        _ => text.eq_ignore_ascii_case(part),
                    }),
                    _ => Value::UNKNOWN,
                })
            }
            ("strings", "Split")
                if let (Some(text), Some(separator @ ("," | " " | ";"))) =
                    (self.values.string(first), self.values.string(second)) =>
            {
                let parts = self
                    .values
                    .of(text.split(separator).map(Atom::Str).collect());
                self.list(site.id, TypeId::UNKNOWN, parts.tainted(first.taint))
            }
            ("strconv", "ParseBool") if let Some(text) = self.values.string(first) => {
                Value::of_bool(super::arguments::is_true(text)).tainted(first.taint)
            }
            ("ptr" | "pointer", _) if name.ends_with("Deref") || name.ends_with("DerefOr") => {
                let may_be_nil = self
                    .values
                    .atoms(first)
                    .iter()
                    .any(|atom| matches!(atom, Atom::Nil(_)));
                let only_nil = self
                    .values
                    .atoms(first)
                    .iter()
                    .all(|atom| matches!(atom, Atom::Nil(_)));
                let target = if only_nil {
                    Value::EMPTY.tainted(first.taint)
                } else {
                    self.dereference(first)
                };
                if may_be_nil {
                    self.values.join(target, second)
                } else {
                    target
                }
            }
            ("ptr" | "pointer" | "to", _) | ("lo", "ToPtr") if site.arguments.len() == 1 => first,
            ("meta", "Accessor") => first,
            ("errors", "IsForbidden") => {
                self.tolerate_refusal();
                Value::UNKNOWN
            }
            // A new object of an API type is as good as the old one.
            ("reflect", "TypeOf" | "ValueOf" | "New" | "Indirect")
                if self
                    .kinds_of(first)
                    .iter()
                    .any(|kind| kind.target.is_some()) =>
            {
                first
            }
            (
                "slices" | "lo",
                "Clone" | "Concat" | "Sorted" | "Collect" | "Compact" | "DeleteFunc" | "Filter"
                | "Uniq",
            )
            | ("maps", "Clone" | "Values") => {
                site.arguments
                    .iter()
                    .skip(1)
                    .for_each(|argument| self.release_functions(*argument, site.id));
                if name == "Concat" {
                    self.rest(site, 0)
                } else {
                    first
                }
            }
            ("maps", "Copy") => {
                self.store_through(first, second);
                Value::UNKNOWN
            }
            (short, _) if tables::PURE_PACKAGES.contains(&short) => {
                site.arguments
                    .iter()
                    .for_each(|argument| self.release_functions(*argument, site.id));
                self.decode(name, Taint::NONE, site);
                let taint = self.taint_of_arguments(site)
                    | if name == "IsNoMatchError" {
                        Taint::DISCOVERY
                    } else {
                        Taint::NONE
                    };
                Value::UNKNOWN.tainted(if short.ends_with("errors") || name == "Errorf" {
                    taint.only(Taint::DISCOVERY)
                } else {
                    taint
                })
            }
            (short, _) if tables::LOGGING_PACKAGES.contains(&short) => Value::UNKNOWN,
            _ => return None,
        };
        Some(vec![value])
    }

    /// What a pure function's result depends on. A setting mixed with an object's data is that data's.
    fn taint_of_arguments(&mut self, site: &Site) -> Taint {
        let mut taint = Taint::NONE;
        for argument in &site.arguments {
            let elements = if self.objects(*argument).is_empty() {
                Value::EMPTY
            } else {
                self.elements(*argument)
            };
            taint = taint | argument.taint | elements.taint;
        }
        taint.only(Taint::FILE | Taint::DISCOVERY)
    }

    fn format(&mut self, site: &Site) -> Value {
        let Some(format) = self
            .values
            .string(site.argument(0))
            .filter(|_| !site.spread)
        else {
            return Value::UNKNOWN;
        };
        let mut pieces = format.split('%');
        let (mut text, mut is_exact) = (pieces.next().unwrap_or_default().to_owned(), true);
        for (position, piece) in pieces.enumerate() {
            let known = self
                .values
                .string(site.argument(position + 1))
                .filter(|_| piece.starts_with(['s', 'v']));
            is_exact &= known.is_some();
            text.push_str(known.unwrap_or("?"));
            text.push_str(piece.get(1..).unwrap_or_default());
        }
        // The path of a request says enough even with gaps in it.
        let is_useful = (is_exact || text.starts_with("/api")) && text.len() <= MAX_FORMATTED_BYTES;
        let value = if is_useful {
            self.values.text(&text)
        } else {
            Value::UNKNOWN
        };
        value.tainted(self.taint_of_arguments(site).only(Taint::CONFIG))
    }

    /// Notes that a function with a decoder's name fills in what it is given.
    fn decode(&mut self, name: &str, taint: Taint, site: &Site) {
        let is_decoder = starts_with_any(name, tables::DECODERS);
        let taint = if is_decoder {
            taint | self.taint_of_arguments(site)
        } else {
            taint
        };
        for argument in &site.arguments {
            let is_pointer = self
                .values
                .atoms(*argument)
                .iter()
                .any(|atom| matches!(atom, Atom::Pointer(_)));
            if is_decoder || is_pointer {
                self.fill(*argument, taint);
            }
        }
    }

    pub(super) fn opaque_function(
        &mut self,
        Symbol { package, name }: Symbol<'a>,
        site: &Site,
    ) -> Value {
        let short = short_name(package);
        let reads_settings = tables::SETTINGS_PACKAGES.contains(&short);
        self.decode(
            name,
            if reads_settings {
                Taint::FILE
            } else {
                Taint::NONE
            },
            site,
        );
        self.hand_over(name, is_well_known(package) || reads_settings, site);
        for argument in &site.arguments {
            self.run_commands(*argument, site);
            self.lend(*argument, package);
        }
        let ty = self.world.named(package, name);
        match site.arguments[..] {
            _ if reads_settings => Value::UNKNOWN.tainted(Taint::FILE),
            _ if short == "discovery" && !name.starts_with("New") => {
                Value::UNKNOWN.tainted(Taint::DISCOVERY)
            }
            // A conversion to a library's type looks like a call.
            [only]
                if self.is_api_type(ty)
                    && self.target_of(ty).is_some()
                    && self.values.strings(only).is_empty()
                    && !starts_with_any(name, &["New", "Add", "Get", "Install"]) =>
            {
                self.convert(only, ty)
            }
            [only] if name == "Feature" || name == "ObjectKey" || name == "NamespacedName" => only,
            _ => Value::UNKNOWN,
        }
    }

    pub(super) fn opaque_method(
        &mut self,
        receiver: Atom<'a>,
        taint: Taint,
        name: &'a str,
        site: &Site,
    ) -> Value {
        if starts_with_any(name, tables::LOGGING_METHODS) {
            if name.starts_with("Fatal") {
                self.exit(true);
            }
            return Value::UNKNOWN.tainted(taint.only(Taint::DISCOVERY));
        }
        let package = self
            .world
            .name_of(self.type_of(receiver))
            .map_or("", |ty| ty.package);
        if let Atom::Unknown(ty) = receiver {
            self.note_client_like_call(ty, name, site);
        }
        let reads_settings = tables::SETTINGS_PACKAGES.contains(&short_name(package));
        self.decode(
            name,
            if reads_settings {
                Taint::FILE
            } else {
                taint.only(Taint::FILE)
            },
            site,
        );
        self.hand_over(name, !name.starts_with("Register"), site);
        if tables::DISCOVERY_METHODS.contains(&name) {
            return Value::UNKNOWN.tainted(Taint::DISCOVERY);
        }
        if name == "AndFrom" || name == "AndFromOrDie" {
            let options = self.values.one(receiver);
            self.fill(options, Taint::CONFIG);
            return options;
        }
        if matches!(name, "Insert" | "Add" | "Store")
            && matches!(short_name(package), "sets" | "atomic" | "sync")
        {
            let own = self.values.one(receiver);
            let added = self.rest(site, 0);
            self.store_element(own, added, added);
        }
        let own = self.values.one(receiver);
        let held = if let Atom::Object(_) = receiver {
            self.elements(own).taint
        } else {
            Taint::NONE
        };
        let from_decoder = if name.starts_with("Decode") {
            self.taint_of_arguments(site)
        } else {
            Taint::NONE
        };
        Value::UNKNOWN.tainted((taint | held | from_decoder).only(Taint::FILE | Taint::DISCOVERY))
    }

    /// Gives a call's arguments to a library. One that is not well known may call any exported method.
    fn hand_over(&mut self, name: &str, is_well_known: bool, site: &Site) {
        let is_service =
            name.starts_with("Register") && (name.ends_with("Server") || name.ends_with("Service"));
        for argument in &site.arguments {
            self.release(*argument, site.id);
            self.hand_over_recorder(*argument, site);
            for id in self
                .objects(*argument)
                .into_iter()
                .filter(|_| is_service || !is_well_known)
            {
                let (object, ty) = (self.object(id), self.type_of_object(id));
                if self.is_plain(ty) {
                    continue;
                }
                self.at_most(Doubts::when(!is_service, Doubt::LibraryCallback), |this| {
                    for method in this.world.exported_methods(ty) {
                        this.call_method(object, method, &Site::callback(site.id));
                    }
                });
            }
        }
    }
}
