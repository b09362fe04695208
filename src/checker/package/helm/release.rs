//! The arguments of `helm template`.

use crate::checker::package::error::Failure;
use crate::checker::package::install::Install;
use crate::checker::package::objects::Document;

/// Helm's own default differs from one build of helm to the next.
const DEFAULT_KUBE_VERSION: &str = "1.34.0";
const MAX_ARGUMENT_BYTES: usize = 100_000;

/// An `Install` with its release named and its values files read.
#[derive(Debug)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub values: Vec<ValuesFile>,
    set: Vec<String>,
    kube_version: String,
    api_versions: Vec<String>,
}

#[derive(Debug)]
pub struct ValuesFile {
    /// The name of the copy that helm reads.
    pub copy: String,
    pub original: Document,
}

impl Release {
    pub fn new(name: String, install: &Install, values: Vec<Document>) -> Self {
        let values = values.into_iter().enumerate();
        let values = values.map(|(index, original)| ValuesFile {
            copy: format!("values-{index}.yaml"),
            original,
        });
        let kube_version = install.kube_version.as_deref();
        Self {
            name,
            namespace: install.namespace.clone(),
            values: values.collect(),
            set: install.set.clone(),
            kube_version: kube_version.unwrap_or(DEFAULT_KUBE_VERSION).to_owned(),
            api_versions: install.api_versions.clone(),
        }
    }

    pub fn template_arguments(&self, chart: &str) -> Result<Vec<String>, Failure> {
        let mut args = vec![
            "template".to_owned(),
            // A schema can make helm read files and URLs.
            "--skip-schema-validation".to_owned(),
            "--include-crds".to_owned(),
            format!("--namespace={}", self.namespace),
            format!("--kube-version={}", self.kube_version),
        ];
        for version in &self.api_versions {
            args.push(format!("--api-versions={version}"));
        }
        for file in &self.values {
            args.push(format!("--values={}", file.copy));
        }
        for pair in &self.set {
            args.push(format!("--set={pair}"));
        }
        // After `--`, a release's name cannot be taken for a flag.
        args.extend(["--".to_owned(), self.name.clone(), format!("./{chart}")]);

        let bytes: usize = args.iter().map(String::len).sum();
        if bytes > MAX_ARGUMENT_BYTES || args.iter().any(|arg| arg.contains('\0')) {
            return Err(Failure::new(
                "the settings for helm contain a NUL character or are over 100 kB; use a values file",
            ));
        }
        Ok(args)
    }
}
