//! Subcommands, of cobra, urfave/cli and kong: only the one that the container names runs.

use super::settings::tag;
use super::standard::short_name;
use crate::checker::needs::Doubt;
use crate::checker::needs::go::eval::{
    Atom, Machine, ObjectId, Place, Site, Symbol, Taint, TypeId, Value,
};
use crate::checker::needs::go::syntax::ir::Field;

const INHERITED_HOOKS: &[&str] = &["PersistentPreRun", "PersistentPreRunE", "Before"];
const HOOKS: &[&str] = &[
    "PreRun", "PreRunE", "Run", "RunE", "Action", "PostRun", "PostRunE",
];
const MAX_NESTING: u32 = 4;

impl<'a> Machine<'a> {
    pub(super) fn is_command(&self, ty: TypeId) -> bool {
        let named = self
            .world
            .name_of(ty)
            .map(|ty| (short_name(ty.package), ty.name));
        matches!(named, Some(("cobra" | "cli", "Command" | "App")))
            && self.world.declaration(ty).is_none()
    }

    pub(super) fn command_function(&mut self, function: Symbol<'a>, site: &Site) -> Option<Value> {
        match (short_name(function.package), function.name) {
            ("cli", "NewApp") => {
                let ty = self.world.named(function.package, "App");
                let app = self.allocate(site.id, ty);
                Some(self.object(app))
            }
            ("kong", "Parse" | "New" | "Must") => {
                self.fill(site.argument(0), Taint::FILE);
                self.run_struct(
                    site.argument(0),
                    &self.library.invocation.words,
                    MAX_NESTING,
                    site,
                );
                Some(Value::UNKNOWN)
            }
            _ => None,
        }
    }

    /// Kong's subcommands are the fields that are tagged `cmd`, and it runs each on the way to the one named.
    fn run_struct(&mut self, command: Value, words: &'a [String], depth: u32, site: &Site) {
        let Some(&atom) = self.values.atoms(command).last() else {
            return;
        };
        let ty = self.type_of(atom);
        if self.has_method(ty, "Run") {
            self.call_method(command, "Run", &Site::callback(site.id));
        }
        let fields = self
            .world
            .fields(ty)
            .filter(|_| depth > 0)
            .map_or(&[][..], |fields| fields.0);
        let children = || fields.iter().filter(|field| tag(field, &["cmd"]).is_some());
        let named = words.iter().enumerate().find_map(|(position, word)| {
            let is_it = |field: &&Field| {
                tag(field, &["name"]).map_or(
                    field.name.eq_ignore_ascii_case(&word.replace('-', "")),
                    |name| name == word,
                )
            };
            Some((children().find(is_it)?, &words[position + 1..]))
        });
        let default = || {
            Some((
                children().find(|field| tag(field, &["default"]).is_some())?,
                words,
            ))
        };
        if let Some((field, rest)) = named.or_else(default) {
            let child = self.select(command, &field.name);
            self.run_struct(child, rest, depth - 1, site);
        }
    }

    pub(super) fn command_method(
        &mut self,
        receiver: Atom<'a>,
        name: &'a str,
        site: &Site,
    ) -> Option<Value> {
        let own = self.values.one(receiver);
        match (receiver, name) {
            (Atom::Object(id), "AddCommand") => {
                let children = self.rest(site, 0);
                self.initialize(Place::Field(id, "AddCommand"), children);
            }
            (Atom::Object(id), _)
                if self.is_command(self.type_of_object(id))
                    && (name.starts_with("Execute") || name.starts_with("Run")) =>
            {
                self.run_commands(own, site);
            }
            // The parent was lost, so whether these run is not known.
            (_, "AddCommand") => {
                let children = self.rest(site, 0);
                self.at_most(Doubt::SubcommandNotSelected.into(), |this| {
                    this.run_commands(children, site)
                });
            }
            _ => return None,
        }
        Some(Value::UNKNOWN)
    }

    pub(super) fn run_commands(&mut self, roots: Value, site: &Site) {
        for root in self.objects(roots) {
            if self.is_command(self.type_of_object(root)) {
                self.run_command(root, &self.library.invocation.words, MAX_NESTING, site);
            }
        }
    }

    fn run_command(&mut self, id: ObjectId, words: &'a [String], depth: u32, site: &Site) {
        let command = self.object(id);
        self.run_hooks(command, INHERITED_HOOKS, site);
        let added = self.written(command, &["AddCommand"]);
        let mut children = self.objects(added);
        for field in ["Commands", "Subcommands"] {
            let list = self.written(command, &[field]);
            let listed = self.elements(list);
            children.extend(self.objects(listed));
        }
        let names = |child: ObjectId| {
            let object = self.object(child);
            let name = self
                .written(object, &["Use"])
                .or(self.written(object, &["Name"]));
            (
                child,
                self.values
                    .string(name)
                    .and_then(|usage| usage.split(' ').next()),
            )
        };
        let children: Vec<_> = children
            .into_iter()
            .filter(|_| depth > 0)
            .map(names)
            .collect();
        for (position, word) in words.iter().enumerate() {
            if let Some((child, _)) = children.iter().find(|(_, name)| *name == Some(word)) {
                return self.run_command(*child, &words[position + 1..], depth - 1, site);
            }
        }
        if !self.run_hooks(command, HOOKS, site) {
            let doubts = if children.len() == 1 || self.library.invocation.is_assumed {
                Doubt::UnknownSubcommand.into()
            } else {
                Doubt::SubcommandNotSelected.into()
            };
            self.at_most(doubts, |this| {
                children
                    .iter()
                    .for_each(|(child, _)| this.run_command(*child, words, depth - 1, site))
            });
        }
    }

    fn run_hooks(&mut self, command: Value, hooks: &[&'a str], site: &Site) -> bool {
        let hooks: Vec<_> = hooks
            .iter()
            .map(|hook| self.written(command, &[hook]))
            .filter(|hook| !hook.is_empty())
            .collect();
        hooks.iter().for_each(|hook| self.release(*hook, site.id));
        !hooks.is_empty()
    }
}
