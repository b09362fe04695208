//! What a rule may look at.

use super::fix_hints::FixHints;
use super::installer::InstallerCheck;
use super::markers;
use super::subjects::KnownAccounts;
use crate::checker::confidence::{self, Companions, Evidence, Gap};
use crate::checker::grants::Grants;
use crate::checker::needs::declared::Declaration;
use crate::checker::needs::go::Analysis;
use crate::checker::needs::{Cause, Need, Scope, implied};
use crate::checker::package::{Crd, Manifests, Package, Rendered};
use crate::checker::rbac::{Account, Request, Resources};
use crate::checker::source::Location;

/// One package under one profile, with the settings that apply to it.
pub struct Input<'a> {
    pub package: &'a Package,
    /// The chart's directory, or the names of the manifests.
    pub chart: &'a str,
    pub profile: &'a str,
    pub release: &'a str,
    /// The release's namespace.
    pub namespace: &'a str,
    pub rendered: &'a Rendered,
    /// The objects that exist before the package is installed.
    pub cluster: &'a Manifests,
    pub installers: &'a [Installer],
    /// Every `[[need]]`, including those for other packages' accounts.
    pub declared_needs: &'a [Declaration],
    /// Every `[[never]]`.
    pub prohibitions: &'a [Declaration],
    /// `None` if the settings are not from a file of the repository.
    pub settings_file: Option<&'a Location>,
    pub companions: &'a Companions,
    pub hints: &'a FixHints<'a>,
    /// The report shows nothing of the base's grants, so they are not listed.
    pub is_base: bool,
}

impl Input<'_> {
    /// The place to show for something that the settings say.
    pub fn settings_location(&self) -> Location {
        match self.settings_file {
            Some(file) => file.clone(),
            None => Location {
                path: self.package.main_file(),
                line: None,
            },
        }
    }
}

/// A user who runs helm.
pub struct Installer {
    pub user: String,
    /// Helm's major version.
    pub helm: u32,
    pub create_namespace: bool,
    pub wait: bool,
    /// The objects that exist where this user installs, beside [`Input::cluster`].
    pub cluster: Manifests,
}

/// The input, and what several rules derive from it.
pub struct Context<'a> {
    pub input: &'a Input<'a>,
    /// The package's own objects.
    pub manifests: &'a Manifests,
    pub grants: &'a Grants<'a>,
    /// The built-in resources, and those of the package's and the cluster's CRDs.
    pub resources: Resources,
    pub accounts: KnownAccounts<'a>,
    /// Its needs include the declared and the implied ones.
    pub analysis: Analysis,
    /// The needs that no grant meets.
    pub gaps: Vec<Gap>,
    pub installers: Vec<InstallerCheck>,
}

impl<'a> Context<'a> {
    pub fn new(
        input: &'a Input<'a>,
        grants: &'a Grants<'a>,
        mut analysis: Analysis,
        declared: Vec<Need>,
    ) -> Self {
        let manifests = &input.rendered.manifests;
        let crds = manifests.crds.iter().chain(&input.cluster.crds);
        let resources = Resources::with(crds.map(Crd::resource));

        let evidence = Evidence::new(
            grants,
            input.rendered,
            input.companions,
            &analysis.bound_roles,
        );
        confidence::weigh(&mut analysis.needs, &evidence);
        markers::keep_for_described_accounts(&mut analysis.needs, grants);
        let implied = implied_needs(grants, &analysis);
        analysis.needs.extend(declared);
        analysis.needs.extend(implied);
        for need in &mut analysis.needs {
            if is_cluster_scoped(need, &resources) {
                need.scope = Scope::Cluster;
            }
        }

        let mut installers = Vec::new();
        for installer in input.installers {
            installers.push(InstallerCheck::run(input, &resources, installer));
        }
        Self {
            input,
            manifests,
            grants,
            resources,
            accounts: KnownAccounts::new(manifests, input.cluster),
            gaps: confidence::find_gaps(&analysis.needs, &evidence),
            analysis,
            installers,
        }
    }

    pub fn needs_of(&self, account: &Account) -> Vec<&Need> {
        let needs = self.analysis.needs.iter();
        needs.filter(|need| need.account == *account).collect()
    }

    /// Whether the source of every program that `account` runs was found.
    pub fn has_source(&self, account: &Account) -> bool {
        confidence::has_source(&self.analysis, account)
    }
}

/// What the package's objects suggest for the accounts whose code was not found or not understood.
fn implied_needs(grants: &Grants<'_>, analysis: &Analysis) -> Vec<Need> {
    let mut needs = implied::needs(grants.manifests);
    needs.extend(confidence::implied_status_needs(grants));
    needs.retain(|need| confidence::keeps_implied_need(analysis, need));
    needs
}

/// Whether the need is for a resource without namespaces, which only a cluster-wide grant covers.
fn is_cluster_scoped(need: &Need, resources: &Resources) -> bool {
    let request = Request::of(&need.permission);
    // The API server treats a request for one namespace as made inside that namespace.
    if request.resource == "namespaces" && !matches!(request.verb, "create" | "list" | "watch") {
        return false;
    }
    // Binding a ClusterRole is authorized in the namespace of the binding.
    if matches!(need.cause, Cause::BindsUnheldRole { .. }) {
        return false;
    }
    let resource = resources.by_plural(request.group, request.resource);
    resource.is_some_and(|resource| !resource.namespaced)
}
