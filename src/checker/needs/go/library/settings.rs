//! The libraries through which a program reads its flags, environment, files and feature gates.

use super::Api;
use super::arguments::{Given, is_true};
use super::standard::short_name;
use crate::checker::needs::go::eval::{
    Atom, Machine, Place, Site, Symbol, Taint, Type, TypeId, Value,
};
use crate::checker::needs::go::syntax::ir::Field;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Switch,
    Text,
    List,
    Other,
}

impl Form {
    /// Of the type in a function's name, as in `Bool` or `StringSlice`.
    fn named(name: &str) -> Option<Self> {
        let is_other = ["Int", "Uint", "Float", "Duration", "StringTo"]
            .iter()
            .any(|other| name.starts_with(other));
        match name {
            "Bool" => Some(Self::Switch),
            "String" | "Enum" => Some(Self::Text),
            "StringSlice" | "StringArray" | "Strings" | "Enums" => Some(Self::List),
            _ => is_other.then_some(Self::Other),
        }
    }
}

pub fn tag<'t>(field: &'t Field, keys: &[&str]) -> Option<&'t str> {
    let text = field.tag.as_deref()?;
    keys.iter().find_map(|key| {
        let start = text
            .match_indices(&format!("{key}:\""))
            .find(|(at, _)| *at == 0 || text[..*at].ends_with(' '))?
            .0;
        text[start + key.len() + 2..].split('"').next()
    })
}

impl<'a> Machine<'a> {
    fn setting(&mut self, given: Given<'a>, form: Form, default: Value, site: usize) -> Value {
        let is_assumed = self.library.invocation.is_assumed;
        let value = match (given, form) {
            (_, Form::Text | Form::List) if is_assumed && default.is_empty() => {
                return Value::CONFIGURED;
            }
            (Given::Nothing, Form::Switch | Form::Text | Form::List) if !default.is_empty() => {
                match self.values.string(default) {
                    Some(text) if form == Form::Switch => Value::of_bool(is_true(text)),
                    _ => default,
                }
            }
            (Given::Nothing, Form::Switch) => Value::FALSE,
            (Given::Nothing, Form::Text) => self.values.one(Atom::Str("")),
            (Given::Nothing | Given::Text(""), Form::List) => Value::NIL,
            (Given::Text(text), Form::Switch) => Value::of_bool(is_true(text)),
            (Given::Text(text), Form::Text) => self.values.one(Atom::Str(text)),
            (Given::Text(text), Form::List) => {
                let items = self.values.of(text.split(',').map(Atom::Str).collect());
                self.list(site, TypeId::UNKNOWN, items.tainted(Taint::CONFIG))
            }
            (Given::Text(text), Form::Other) => text
                .parse()
                .map_or(Value::UNKNOWN, |n| self.values.one(Atom::Int(n))),
            (Given::Nothing, Form::Other) => default.or(Value::UNKNOWN),
            (Given::Hidden, _) => Value::UNKNOWN,
        };
        value.tainted(if is_assumed {
            Taint::UNSET
        } else {
            Taint::CONFIG
        })
    }

    fn flag(
        &mut self,
        name: &'a str,
        form: Form,
        default: Value,
        variable: Option<&str>,
        site: usize,
    ) -> Value {
        let invocation = self.library.invocation;
        self.initialize(Place::Fact("default", name), default);
        let given = match invocation.flag_values(name, false)[..] {
            ref all @ [_, _, ..] if form == Form::List => Given::Text(self.alloc(&all.join(","))),
            _ => invocation.flag(name, form == Form::Switch),
        };
        // A flag that is missing from the command line may be bound to a variable of the same name.
        let bound = || {
            if invocation.variable_like(name) == Given::Nothing {
                Given::Nothing
            } else {
                Given::Hidden
            }
        };
        self.setting(
            given.or(|| variable.map_or_else(bound, |name| invocation.variable(name))),
            form,
            default,
            site,
        )
    }

    /// A call such as `BoolVarP(&target, "name", "n", false, "usage")`.
    fn define_flag(&mut self, function: &str, site: &Site) -> Option<Value> {
        let (stem, has_letter) = function
            .strip_suffix('P')
            .map_or((function, false), |stem| (stem, true));
        let (stem, has_target) = stem
            .strip_suffix("Var")
            .map_or((stem, false), |stem| (stem, true));
        let position = usize::from(has_target);
        if stem.is_empty() && site.arguments.len() >= 3 {
            let name = self.values.string(site.argument(1))?;
            if self.library.invocation.flag(name, false) != Given::Nothing {
                self.fill(site.argument(0), Taint::CONFIG);
            }
            return Some(Value::UNKNOWN);
        }
        let form = Form::named(stem)
            .filter(|_| site.arguments.len() == 3 + position + usize::from(has_letter))?;
        let default = site.argument(position + 1 + usize::from(has_letter));
        let letter = self
            .values
            .string(site.argument(position + 1))
            .filter(|_| has_letter);
        let letter =
            letter.filter(|letter| self.library.invocation.flag(letter, true) != Given::Nothing);
        let value = match letter.or(self.values.string(site.argument(position))) {
            Some(name) => self.flag(name, form, default, None, site.id),
            None => Value::CONFIGURED,
        };
        if has_target {
            self.store_through(site.argument(0), value);
            return Some(value);
        }
        // A real pointer, since programs write their own fallback through it.
        let holder = self.allocate(site.id, TypeId::UNKNOWN);
        self.initialize(Place::Elements(holder), value);
        Some(self.pointer_to(Place::Elements(holder)))
    }

    /// A call such as viper's `GetBool("name")`.
    fn look_up(&mut self, form: Form, name: Value, site: &Site) -> Value {
        let Some(name) = self.values.string(name) else {
            return Value::CONFIGURED;
        };
        let invocation = self.library.invocation;
        let given = (invocation.flag(name, form == Form::Switch))
            .or(|| invocation.variable_like(name))
            .or(|| invocation.document(name));
        let default = self.read(Place::Fact("default", name));
        let is_guess = given == Given::Nothing && default.is_empty();
        self.setting(given, form, default, site.id)
            .tainted(if is_guess { Taint::UNSET } else { Taint::NONE })
    }

    fn viper(&mut self, name: &str, site: &Site) -> Option<Value> {
        if name == "SetDefault" {
            self.initialize(
                Place::Fact("default", self.values.string(site.argument(0))?),
                site.argument(1),
            );
            return Some(Value::UNKNOWN);
        }
        Some(self.look_up(
            Form::named(name.strip_prefix("Get")?)?,
            site.argument(0),
            site,
        ))
    }

    /// Evaluates `os.Args[position]`. The program is taken to be started under its usual name.
    pub fn command_word(&mut self, position: i64) -> Value {
        let invocation = self.library.invocation;
        match usize::try_from(position - 1) {
            _ if invocation.is_assumed => Value::CONFIGURED,
            Ok(position) => self
                .values
                .one(Atom::Str(
                    invocation.words.get(position).map_or("", String::as_str),
                ))
                .tainted(Taint::CONFIG),
            Err(_) => self
                .values
                .one(Atom::Str(&invocation.program))
                .tainted(Taint::UNSET),
        }
    }

    /// Evaluates `len(os.Args)`.
    pub fn command_length(&mut self) -> Value {
        let invocation = self.library.invocation;
        let length = self
            .values
            .one(Atom::Int(invocation.words.len() as i64 + 1));
        if invocation.is_assumed {
            Value::CONFIGURED
        } else {
            length.tainted(Taint::CONFIG)
        }
    }

    fn typed(&mut self, package: &'a str, name: &'a str) -> Value {
        let ty = self.world.named(package, name);
        self.unknown(ty)
    }

    pub(super) fn setting_constant(
        &mut self,
        Symbol { package, name }: Symbol<'a>,
    ) -> Option<Value> {
        match (short_name(package), name) {
            ("os", "Args") => Some(Value::CONFIGURED),
            ("flag" | "pflag", "CommandLine") => Some(self.typed(package, "FlagSet")),
            _ => None,
        }
    }

    pub(super) fn setting_function(
        &mut self,
        Symbol { package, name }: Symbol<'a>,
        site: &Site,
    ) -> Option<Vec<Value>> {
        let invocation = self.library.invocation;
        let value = match (short_name(package), name) {
            ("os", "Getenv" | "LookupEnv") | ("env", "GetString" | "GetBool") => {
                let variable = self
                    .values
                    .string(site.argument(0))
                    .filter(|name| !name.starts_with("KUBERNETES_"));
                let given = variable.map_or(Given::Hidden, |name| invocation.variable(name));
                let form = if name == "GetBool" {
                    Form::Switch
                } else {
                    Form::Text
                };
                let is_set = if variable.is_some() {
                    Value::of_bool(given != Given::Nothing)
                } else {
                    Value::UNKNOWN
                };
                let value = self.setting(given, form, site.argument(1), site.id);
                return Some(vec![value, is_set.tainted(value.taint)]);
            }
            ("flag" | "pflag", "NewFlagSet") => self.typed(package, "FlagSet"),
            ("flag" | "pflag", _) => self.define_flag(name, site).unwrap_or(Value::CONFIGURED),
            ("viper", "New" | "GetViper") => self.typed(package, "Viper"),
            ("viper", _) => self.viper(name, site)?,
            ("options" | "leaderelectionconfig", "BindLeaderElectionFlags" | "BindFlags")
                if package.starts_with("k8s.io/") =>
            {
                for (flag, field, form) in [
                    ("leader-elect", "LeaderElect", Form::Switch),
                    ("leader-elect-resource-lock", "ResourceLock", Form::Text),
                ] {
                    let default = self.written(site.argument(0), &[field]);
                    let default = if form == Form::Text {
                        default.or(Value::UNKNOWN)
                    } else {
                        default
                    };
                    let value = self.flag(flag, form, default, None, site.id);
                    self.store(site.argument(0), field, value, false);
                }
                Value::UNKNOWN
            }
            ("kingpin", "Flag") => self.kingpin_flag(site)?,
            _ => return None,
        };
        Some(vec![value])
    }

    fn kingpin_flag(&mut self, site: &Site) -> Option<Value> {
        let name = self.values.string(site.argument(0))?;
        Some(self.values.api(Api::Flag {
            name,
            default: Value::EMPTY,
            variable: None,
        }))
    }

    pub(super) fn setting_method(
        &mut self,
        receiver: Atom<'a>,
        method: &'a str,
        site: &Site,
    ) -> Option<Value> {
        if let Atom::Api(id) = receiver {
            let Api::Flag {
                name,
                mut default,
                mut variable,
            } = self.values.api_of(id)
            else {
                return None;
            };
            if let Some(form) = Form::named(method.trim_end_matches("Var")) {
                let value = self.flag(
                    name,
                    form,
                    if form == Form::List {
                        Value::EMPTY
                    } else {
                        default
                    },
                    variable,
                    site.id,
                );
                self.store_through(site.argument(0), value);
                return Some(value);
            }
            match method {
                _ if method.ends_with("Var") || method == "SetValue" => {
                    self.fill(site.argument(0), Taint::CONFIG)
                }
                "Default" => default = site.argument(0),
                "Envar" => variable = self.values.string(site.argument(0)),
                _ => {}
            }
            return Some(self.values.api(Api::Flag {
                name,
                default,
                variable,
            }));
        }
        let ty = self.world.name_of(self.type_of(receiver));
        match (ty.map(|ty| (short_name(ty.package), ty.name)), method) {
            (_, "Flags" | "PersistentFlags" | "FlagSet") => Some(self.typed("flag", "FlagSet")),
            (_, "Flag") if site.arguments.len() == 2 => self.kingpin_flag(site),
            (Some(("flag" | "pflag", _)), _) => self
                .define_flag(method, site)
                .or_else(|| self.viper(method, site)),
            (Some(("viper", _)), _) => self.viper(method, site),
            (Some(("cli", "Context" | "Command")), _) => {
                Some(self.look_up(Form::named(method)?, site.argument(0), site))
            }
            (None, _) if method.ends_with("Var") || method.ends_with("VarP") => {
                self.define_flag(method, site)
            }
            _ => None,
        }
    }

    /// Reads a flag that is described by a struct, as urfave/cli's are.
    pub(super) fn note_flag_literal(&mut self, ty: Symbol<'a>, object: Value) {
        let Some(form) = ty
            .name
            .strip_suffix("Flag")
            .filter(|_| short_name(ty.package) == "cli")
            .and_then(Form::named)
        else {
            return;
        };
        let [name, default, target, variables] =
            ["Name", "Value", "Destination", "EnvVars"].map(|field| self.written(object, &[field]));
        let Some(name) = self
            .values
            .string(name)
            .and_then(|names| names.split(',').next())
        else {
            return;
        };
        let variables = self.elements(variables);
        let value = self.flag(
            name,
            form,
            default,
            self.values.string(variables),
            name.as_ptr().addr(),
        );
        self.initialize(Place::Fact("default", name), value);
        self.store_through(target, value);
    }

    /// A field of a struct that a decoder has filled in, over what it held `before`.
    pub fn decoded_field(
        &mut self,
        field: &'a Field,
        ty: TypeId,
        taint: Taint,
        before: Value,
    ) -> Value {
        let unknown = self.unknown(ty).tainted(taint);
        let underlying = self.world.underlying(self.world.pointee(ty));
        let form = match self.world.ty(underlying) {
            Type::Bool if taint.has(Taint::FILE) => Form::Switch,
            Type::Str if taint.has(Taint::FILE) => Form::Text,
            // An object's own switch for an optional feature, which a chart may well leave out.
            Type::Bool
                if ["Enable", "Use", "Create"]
                    .iter()
                    .any(|verb| field.name.contains(verb)) =>
            {
                return self.values.join(unknown, before).tainted(Taint::CONFIG);
            }
            _ => return self.values.join(unknown, before),
        };
        let invocation = self.library.invocation;
        let first = |keys| tag(field, keys).and_then(|text| text.split(',').next());
        let (flag, variable) = (
            first(&["name", "long", "flag"]),
            first(&["env", "envconfig"]),
        );
        let key = first(&["json", "yaml", "mapstructure", "toml", "koanf", "name"])
            .unwrap_or(&field.name);
        let given = (flag.map_or(Given::Nothing, |name| {
            invocation.flag(name, form == Form::Switch)
        }))
        .or(|| invocation.variable_like(variable.unwrap_or(key)))
        .or(|| invocation.document(key));
        let tagged = tag(field, &["default", "envDefault", "env-default"])
            .or_else(|| tag(field, &["env"])?.split("default=").nth(1));
        let default = tagged.map_or(before, |text| self.values.one(Atom::Str(text)));
        // Code that is not followed often gives a file's missing keys their defaults.
        let is_guess = given == Given::Nothing && variable.is_none();
        if is_guess
            && default.is_empty()
            && (form == Form::Text || underlying != self.world.underlying(ty))
        {
            return unknown;
        }
        self.setting(given, form, default, 0).tainted(if is_guess {
            Taint::UNSET
        } else {
            Taint::NONE
        })
    }

    /// The answer of a call that asks whether a feature gate is on.
    pub fn feature_gate(&mut self, package: &str, function: &str, site: &Site) -> Option<Value> {
        let is_question = function.ends_with("Enabled")
            && (function == "Enabled"
                || function.contains("Feature")
                || package.contains("feature"));
        let name = match self
            .values
            .atoms(*site.arguments.last().filter(|_| is_question)?)
        {
            [Atom::Str(name)] => *name,
            [Atom::External(symbol)] if symbol.package.contains("feature") => symbol.name,
            _ => return None,
        };
        let value = match self.library.invocation.gate(name) {
            Some(truth) => Value::of_bool(truth),
            None => self.read(Place::Fact("gate", name)).or(Value::UNKNOWN),
        };
        Some(value.tainted(if self.library.invocation.is_assumed {
            Taint::UNSET
        } else {
            Taint::CONFIG
        }))
    }

    /// Reads a table of feature gates: each has a boolean, a spec, or specs by version.
    pub(super) fn note_feature_defaults(
        &mut self,
        map: TypeId,
        entries: &[(Option<Value>, Value)],
    ) {
        let Type::Map(key, element) = self.world.ty(map) else {
            return;
        };
        if ![key, element].iter().any(|ty| {
            self.world
                .name_of(*ty)
                .is_some_and(|ty| ty.name.contains("Feature"))
        }) {
            return;
        }
        for (name, spec) in entries {
            let Some(name) = name.and_then(|name| self.values.string(name)) else {
                continue;
            };
            let versions = self.elements(*spec);
            let newest = self
                .objects(versions)
                .last()
                .map_or(*spec, |id| self.object(*id));
            let default = match self.values.truth(*spec) {
                Some(_) => *spec,
                None => self.written(newest, &["Default"]).or(Value::UNKNOWN),
            };
            self.initialize(Place::Fact("gate", name), default);
        }
    }
}
