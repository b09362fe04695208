//! Requests that libraries make for their callers, as `tables.rs` lists them.

use super::standard::is_well_known;
use super::{Api, Demand, tables};
use crate::checker::needs::Cause;
use crate::checker::needs::go::eval::{Machine, Site, Symbol, Value};

impl<'a> Machine<'a> {
    /// Notes it if `value` is a client, and `package` is a library that may use it in unknown ways.
    pub(super) fn lend(&mut self, value: Value, package: &str) {
        let is_client = |api: &Api<'_>| {
            matches!(
                api,
                Api::Clientset
                    | Api::Group(_)
                    | Api::Client { .. }
                    | Api::Manager { .. }
                    | Api::Factory { .. }
            )
        };
        if self.values.apis(value).iter().any(is_client)
            && !is_well_known(package)
            && !tables::ON_BEHALF
                .iter()
                .any(|row| package.ends_with(row.package))
        {
            self.library.borrowers.insert(package.into());
        }
    }

    pub(super) fn on_behalf(&mut self, function: Symbol<'a>, site: &Site) {
        let is_named = |name: &&str| {
            name.strip_suffix('*')
                .map_or(*name == function.name, |stem| {
                    function.name.starts_with(stem)
                })
        };
        let is_this = |row: &&tables::OnBehalf| {
            function.package.ends_with(row.package) && row.names.iter().any(is_named)
        };
        for row in tables::ON_BEHALF.iter().filter(is_this) {
            let cause = Cause::Library {
                function: function.name.into(),
                action: row.does,
            };
            for &(verbs, group, resource) in row.needs {
                let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
                let demand = Demand::new(verbs, None, cause.clone(), site);
                let demand = Demand {
                    subresource,
                    ..demand
                }
                .at_most(row.doubt.into());
                if resource != tables::ARGUMENT {
                    let target = Some(self.library.catalog.by_plural(group, resource));
                    self.record(Demand { target, ..demand });
                    continue;
                }
                for argument in &site.arguments {
                    for kind in self
                        .kinds_of(*argument)
                        .into_iter()
                        .filter(|kind| kind.target.is_some())
                    {
                        self.record(Demand {
                            target: kind.target,
                            origin: kind.origin,
                            ..demand.clone()
                        });
                    }
                }
            }
        }
    }
}
