//! The accounts, roles and workloads that OLM makes from a ClusterServiceVersion.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::model::{Insertion, Manifests, Object};
use super::pods;
use super::yaml::{Invalid, Node};
use crate::checker::rbac::{self, Account};
use crate::checker::source::Location;

pub const GROUP: &str = "operators.coreos.com";
pub const KIND: &str = "ClusterServiceVersion";
/// Stands for the namespace that a user would choose for the operator to watch.
const WATCHED_NAMESPACE: &str = "watched-namespace";

/// The namespaces that an operator is installed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstallMode {
    All,
    Own,
    Single,
    Multi,
}

impl InstallMode {
    pub fn name(self) -> &'static str {
        match self {
            Self::All => "AllNamespaces",
            Self::Own => "OwnNamespace",
            Self::Single => "SingleNamespace",
            Self::Multi => "MultiNamespace",
        }
    }

    /// The modes that a ClusterServiceVersion supports and that differ in their RBAC. The first is
    /// the default.
    pub fn supported_by(csv: &Node<'_>) -> Vec<Self> {
        let mut modes = vec![Self::All, Self::Own, Self::Single, Self::Multi];
        modes.retain(|mode| {
            csv.at("spec.installModes").items().iter().any(|entry| {
                let is_supported = entry.get("supported").text().eq_ignore_ascii_case("true");
                is_supported && entry.get("type").text() == mode.name()
            })
        });
        // OLM treats each of several namespaces as it treats a single one.
        if modes.contains(&Self::Single) {
            modes.retain(|mode| *mode != Self::Multi);
        }
        modes
    }
}

/// One ClusterServiceVersion, as it is installed.
pub struct Installation<'a> {
    pub csv: &'a Node<'a>,
    pub namespace: &'a str,
    /// `None` for the default.
    pub mode: Option<InstallMode>,
    /// The place in the source of one of the lines of `csv`.
    pub locate: &'a dyn Fn(u32) -> Location,
    /// Where a rule can be added to an entry of `permissions` or `clusterPermissions`.
    pub insertion: &'a dyn Fn(&Node<'_>) -> Option<Insertion>,
}

impl Installation<'_> {
    pub fn objects(&self) -> Result<Manifests, Invalid> {
        let mut made = Manifests::default();
        let strategy = self.csv.at("spec.install.spec");
        let mut accounts = BTreeSet::new();
        for key in ["clusterPermissions", "permissions"] {
            for (index, entry) in strategy.get(key).items().iter().enumerate() {
                let account = entry.get("serviceAccountName").text();
                accounts.insert(account);
                // OLM ends the names with a hash. The version is left out, so that a release does
                // not rename them.
                let name = format!("{account}-{}-{index}", key.to_lowercase());
                for namespace in self.namespaces_of(key) {
                    self.add_permissions(&mut made, entry, &name, namespace)?;
                }
                if key == "permissions" && self.mode() == InstallMode::All {
                    let rule = json!({"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "list", "watch"]});
                    self.grant(
                        &mut made,
                        &format!("{name}-namespaces"),
                        "",
                        account,
                        json!([rule]),
                    )?;
                }
            }
        }
        for account in accounts {
            made.accounts.push(Account::new(self.namespace, account));
        }
        for deployment in strategy.get("deployments").items() {
            self.add_deployment(&mut made, deployment)?;
        }
        Ok(made)
    }

    fn mode(&self) -> InstallMode {
        let default = InstallMode::supported_by(self.csv).first().copied();
        self.mode.or(default).unwrap_or(InstallMode::All)
    }

    /// The value of the annotation `olm.targetNamespaces`, which is empty for all namespaces.
    fn target_namespaces(&self) -> &str {
        match self.mode() {
            InstallMode::All => "",
            InstallMode::Own => self.namespace,
            InstallMode::Single | InstallMode::Multi => WATCHED_NAMESPACE,
        }
    }

    /// Where the rules under `key` apply. The empty string is the whole cluster.
    fn namespaces_of(&self, key: &str) -> Vec<&str> {
        match (key, self.mode()) {
            ("clusterPermissions", _) | (_, InstallMode::All) => vec![""],
            (_, InstallMode::Own) => vec![self.namespace],
            _ => vec![self.namespace, WATCHED_NAMESPACE],
        }
    }

    fn add_permissions(
        &self,
        made: &mut Manifests,
        entry: &Node<'_>,
        name: &str,
        namespace: &str,
    ) -> Result<(), Invalid> {
        let (account, rules) = (entry.get("serviceAccountName").text(), entry.get("rules"));
        self.grant(made, name, namespace, account, rules.to_json())
            .map_err(|invalid| Invalid {
                line: entry.line,
                ..invalid
            })?;
        let kind = role_kind(namespace);
        let header = Object {
            api_version: format!("{}/v1", rbac::GROUP),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            origin: (self.locate)(entry.line),
            ..Object::default()
        };
        let rule_lines = rules
            .items()
            .iter()
            .map_while(|rule| (self.locate)(rule.line).line);
        made.objects.push(Object {
            kind: kind.to_owned(),
            item_lines: rule_lines.collect(),
            insertion: (self.insertion)(entry),
            ..header.clone()
        });
        made.objects.push(Object {
            kind: format!("{kind}Binding"),
            ..header
        });
        Ok(())
    }

    fn add_deployment(&self, made: &mut Manifests, deployment: &Node<'_>) -> Result<(), Invalid> {
        let header = Object {
            api_version: "apps/v1".into(),
            kind: "Deployment".into(),
            namespace: self.namespace.to_owned(),
            name: deployment.get("name").string(),
            origin: (self.locate)(deployment.line),
            ..Object::default()
        };
        let pod = deployment.at("spec.template.spec");
        let mut workload = pods::workload(&header, pod);
        let csv_name = self.csv.at("metadata.name").text();
        for (container, written) in workload.containers.iter_mut().zip(pods::containers_of(pod)) {
            for variable in written.get("env").items() {
                let field = variable.at("valueFrom.fieldRef.fieldPath").text();
                if field.contains("olm.targetNamespaces") {
                    let value = Some(self.target_namespaces().to_owned());
                    container.env.insert(variable.get("name").string(), value);
                }
            }
            container
                .env
                .insert("OPERATOR_CONDITION_NAME".into(), Some(csv_name.to_owned()));
        }

        let (name, account) = (&header.name, &workload.account.name);
        let condition = json!([{"apiGroups": [GROUP], "resources": ["operatorconditions"],
            "resourceNames": [csv_name], "verbs": ["get", "update", "patch"]}]);
        self.grant(
            made,
            &format!("{name}-condition"),
            self.namespace,
            account,
            condition,
        )?;
        if self.serves_api(name) {
            let secret = format!("{name}-service-cert");
            let rule = json!([{"apiGroups": [""], "resources": ["secrets"], "resourceNames": [secret], "verbs": ["get"]}]);
            self.grant(made, &secret, self.namespace, account, rule)?;
            self.bind(
                made,
                &format!("{name}-auth-delegator"),
                "",
                "system:auth-delegator",
                account,
            )?;
            let reader = "extension-apiserver-authentication-reader";
            self.bind(
                made,
                &format!("{name}-auth-reader"),
                "kube-system",
                reader,
                account,
            )?;
        }
        made.workloads.push(workload);
        made.objects.push(header);
        Ok(())
    }

    /// Whether the deployment serves a webhook or an API service, and so gets a certificate.
    fn serves_api(&self, deployment: &str) -> bool {
        let webhooks = self.csv.at("spec.webhookdefinitions").items().iter();
        let mut all = webhooks.chain(self.csv.at("spec.apiservicedefinitions.owned").items());
        all.any(|definition| definition.get("deploymentName").text() == deployment)
    }

    /// Adds a role and its binding, without an `Object` for either. So what OLM grants by itself is
    /// never reported as unused or changed, and no fix is put there.
    fn grant(
        &self,
        made: &mut Manifests,
        name: &str,
        namespace: &str,
        account: &str,
        rules: Value,
    ) -> Result<(), Invalid> {
        made.roles.push(self.typed(json!({
            "kind": role_kind(namespace),
            "metadata": {"name": name, "namespace": namespace},
            "rules": rules,
        }))?);
        self.bind(made, name, namespace, name, account)
    }

    fn bind(
        &self,
        made: &mut Manifests,
        name: &str,
        namespace: &str,
        role: &str,
        account: &str,
    ) -> Result<(), Invalid> {
        let kind = role_kind(namespace);
        made.bindings.push(self.typed(json!({
            "kind": format!("{kind}Binding"),
            "metadata": {"name": name, "namespace": namespace},
            "roleRef": {"kind": kind, "name": role},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": self.namespace}],
        }))?);
        Ok(())
    }

    fn typed<T: DeserializeOwned>(&self, object: Value) -> Result<T, Invalid> {
        serde_path_to_error::deserialize(object).map_err(|error| Invalid {
            line: self.csv.line,
            why: format!("in the {KIND}, `{}`: {}", error.path(), error.inner()),
        })
    }
}

fn role_kind(namespace: &str) -> &'static str {
    if namespace.is_empty() {
        "ClusterRole"
    } else {
        "Role"
    }
}
