//! The generic API server, whose recommended options start informers that depend on its version.

use super::demand::Within;
use super::{Demand, tables};
use crate::checker::needs::go::eval::{Atom, Machine, Site, Value};
use crate::checker::needs::{Cause, Doubt};

impl<'a> Machine<'a> {
    pub(super) fn apply_recommended_options(&mut self, options: Value, site: &Site) {
        let mut is_off = |path: &[&'a str]| {
            let value = self.written(options, path);
            self.values
                .atoms(value)
                .iter()
                .any(|atom| matches!(atom, Atom::Nil(_) | Atom::Bool(false)))
        };
        if is_off(&["CoreAPI"]) {
            return;
        }
        let no_admission = is_off(&["Admission"]);
        let no_flow_control =
            is_off(&["Features"]) || is_off(&["Features", "EnablePriorityAndFairness"]);
        let disabled = self.written(options, &["Admission", "DisablePlugins"]);
        let disabled = self.elements(disabled);
        for &(plugin, package, since, group, resources) in tables::API_SERVER_INFORMERS {
            let is_disabled = self.values.atoms(disabled).iter().any(|atom| match atom {
                Atom::Str(name) => *name == plugin,
                Atom::External(symbol) => symbol.package.ends_with(package),
                _ => true,
            });
            let is_off = if plugin.is_empty() {
                no_flow_control
            } else {
                no_admission || is_disabled
            };
            if is_off || self.library.predates("k8s.io/apiserver", (0, since)) {
                continue;
            }
            for resource in resources.split(' ') {
                let target = Some(self.library.catalog.by_plural(group, resource));
                let cause = Cause::Library {
                    function: "ApplyTo".into(),
                    action: "starts the informers of the generic API server",
                };
                let demand = Demand::new("list watch", target, cause, site);
                self.record(
                    demand
                        .within(Within::Cluster)
                        .at_most(Doubt::LibraryRequest.into()),
                );
            }
        }
    }
}
