//! The arguments of `helm template`.

use crate::checker::package::error::Failure;
use crate::checker::package::install::Install;
use crate::checker::package::objects::Document;

/// Helm's own default differs from one build of helm to the next.
pub const DEFAULT_KUBE_VERSION: &str = "1.34.0";
const MAX_ARGUMENT_BYTES: usize = 100_000;

/// An `Install` with its release named and its values files read.
#[derive(Debug)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub values: Vec<ValuesFile>,
    pub set: Vec<String>,
    /// Like `set`, but each value stays a string. These win over `set`.
    pub set_strings: Vec<String>,
    /// `None` if the user did not choose one.
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
}

#[derive(Debug)]
pub struct ValuesFile {
    /// The name of the copy that helm reads.
    pub copy: String,
    pub original: Document,
}

/// What is given to helm besides what the user asked for.
pub struct AssumedFlags<'a> {
    pub values_files: Vec<String>,
    pub api_versions: &'a [String],
    pub kube_version: Option<&'a str>,
}

impl Release {
    pub fn new(name: String, install: &Install, values: Vec<Document>) -> Self {
        let values = values.into_iter().enumerate();
        let values = values.map(|(index, original)| ValuesFile {
            copy: format!("values-{index}.yaml"),
            original,
        });
        Self {
            name,
            namespace: install.namespace.clone(),
            values: values.collect(),
            set: install.set.clone(),
            set_strings: Vec::new(),
            kube_version: install.kube_version.clone(),
            api_versions: install.api_versions.clone(),
        }
    }

    pub fn template_arguments(
        &self,
        chart: &str,
        assumed: &AssumedFlags<'_>,
    ) -> Result<Vec<String>, Failure> {
        let kube_version = self.kube_version.as_deref().or(assumed.kube_version);
        let kube_version = kube_version.unwrap_or(DEFAULT_KUBE_VERSION);
        let mut args = vec![
            "template".to_owned(),
            // A schema can make helm read files and URLs.
            "--skip-schema-validation".to_owned(),
            "--include-crds".to_owned(),
            format!("--namespace={}", self.namespace),
            format!("--kube-version={kube_version}"),
        ];
        for version in self.api_versions.iter().chain(assumed.api_versions) {
            args.push(format!("--api-versions={version}"));
        }
        // Later values win, so nothing that is assumed can override the user's.
        for file in &assumed.values_files {
            args.push(format!("--values={file}"));
        }
        for file in &self.values {
            args.push(format!("--values={}", file.copy));
        }
        for pair in &self.set {
            args.push(format!("--set={pair}"));
        }
        for pair in &self.set_strings {
            args.push(format!("--set-string={pair}"));
        }
        // After `--`, a release's name cannot be taken for a flag.
        args.extend(["--".to_owned(), self.name.clone(), format!("./{chart}")]);

        let bytes: usize = args.iter().map(String::len).sum();
        if bytes > MAX_ARGUMENT_BYTES || args.iter().any(|arg| arg.contains('\0')) {
            return Err(Failure::new(
                "the settings for helm contain a NUL character or are over 100 kB; put large values in a file, and name it with `-f` or `values`",
            ));
        }
        Ok(args)
    }
}
