//! Clients of another cluster or user, whose requests are not the account's.

use super::tables;
use crate::checker::needs::go::eval::{Atom, Machine, Place, Site, Symbol, Value};

pub const FOREIGN_CLIENTS: Place<'static> = Place::Fact("foreign clients", "");

impl<'a> Machine<'a> {
    pub fn has_foreign_clients(&mut self) -> bool {
        !self.read(FOREIGN_CLIENTS).is_empty()
    }

    /// Whether a call gives the configuration or client of another cluster or user, or a fake one.
    pub(super) fn makes_foreign_client(&mut self, function: Symbol<'a>, site: &Site) -> bool {
        let is_fake = function.package.ends_with("/fake") && function.name.starts_with("New");
        let is_source = function.package.starts_with("k8s.io/")
            && tables::FOREIGN_CONFIGS.contains(&function.name);
        if is_source {
            self.initialize(FOREIGN_CLIENTS, Value::TRUE);
        }
        let is_derived = site
            .arguments
            .iter()
            .any(|argument| self.is_foreign(*argument));
        if is_derived {
            site.arguments
                .iter()
                .for_each(|argument| self.release(*argument, site.id));
        }
        is_fake || is_source || is_derived
    }

    /// Whether storing `value` in this field of a client's configuration makes it another identity's.
    pub fn replaces_credentials(&mut self, config: Value, field: &str, value: Value) -> bool {
        if !tables::CREDENTIALS.contains(&field) {
            return false;
        }
        let value = if self.objects(value).is_empty() {
            value
        } else {
            self.written(value, &["UserName"])
        };
        // Credentials that a setting gives are optional, and a chart with roles hardly sets them.
        let is_empty = value.taint.any()
            || self
                .values
                .atoms(value)
                .iter()
                .all(|atom| matches!(atom, Atom::Str("") | Atom::Nil(_)));
        let is_config = |atom: &Atom<'a>| {
            self.world
                .name_of(self.type_of(*atom))
                .is_none_or(|ty| ty.package == "k8s.io/client-go/rest")
        };
        let replaces = !is_empty && self.values.atoms(config).iter().all(is_config);
        if replaces {
            self.initialize(FOREIGN_CLIENTS, Value::TRUE);
        }
        replaces
    }
}
