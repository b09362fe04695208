//! Copies a kustomization and all that it refers to, refusing whatever is not in the repository.
//!
//! Each kustomization file is written anew, as JSON, from what was parsed and checked here. So
//! kustomize cannot find a reference in it that our parser missed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::fields::{self, Field};
use super::file::{Referrer, move_old_style_patches, parse};
use super::{FILE_NAMES, file_in};
use crate::checker::package::error::{Error, Failure};
use crate::checker::package::files::{leads_outside_repository, read_text, resolve};
use crate::checker::source::Tree;
use crate::checker::source::path::{base_name, join, shown};

const MAX_REFERENCES: usize = 10_000;
const MAX_BYTES: usize = 64 << 20;
const MAX_DEPTH: usize = 32;
/// The directory of the copy for inline patches, and for plugins' configs as they were checked.
const GENERATED: &str = ".bowsprit-generated";

#[derive(Default)]
pub struct Sources {
    /// The resolved directory of the kustomization to render.
    pub directory: String,
    /// The path of its file.
    pub main_file: String,
    /// The text of each file of the repository that is copied as it is, by its resolved path.
    pub files: BTreeMap<String, String>,
    /// The paths in `files` that are listed as resources.
    pub resources: BTreeSet<String>,
    /// The files that we wrote.
    rewritten: BTreeMap<String, String>,
}

impl Sources {
    pub fn read(tree: &Tree, directory: &str) -> Result<Self, Error> {
        let advice = "Correct `--kustomize`, or `kustomize` in the settings";
        let directory = resolve(tree, directory).map_err(|failure| failure.with_advice(advice))?;
        let Some(main_file) = file_in(tree, &directory) else {
            let why = "this is not a kustomization: it has no kustomization.yaml";
            return Err(Failure::in_file(shown(&directory), why)
                .with_advice(advice)
                .into());
        };
        let mut copier = Copier::new(tree);
        copier.add_kustomization(&directory, &main_file)?;
        Ok(Self {
            directory,
            main_file,
            ..copier.sources
        })
    }

    pub fn hash_into(&self, digest: &mut Sha256) {
        digest.update(format!("{:?}", self.main_file));
        for (path, text) in self.files.iter().chain(&self.rewritten) {
            digest.update(format!("{path:?} {}\n", text.len()));
            digest.update(text);
        }
    }

    /// A file in `replacements` is written in place of the one with the same path.
    pub fn write_to(
        &self,
        root: &Path,
        replacements: &BTreeMap<String, String>,
    ) -> std::io::Result<()> {
        for (name, text) in self.files.iter().chain(&self.rewritten) {
            let path = root.join(name);
            std::fs::create_dir_all(path.parent().unwrap_or(root))?;
            std::fs::write(path, replacements.get(name).unwrap_or(text))?;
        }
        Ok(())
    }
}

struct Copier<'t> {
    tree: &'t Tree,
    sources: Sources,
    /// The directories of the kustomizations that are being copied, the outermost first.
    open: Vec<String>,
    references: usize,
    bytes: usize,
}

impl<'t> Copier<'t> {
    fn new(tree: &'t Tree) -> Self {
        Self {
            tree,
            sources: Sources::default(),
            open: Vec::new(),
            references: 0,
            bytes: 0,
        }
    }

    /// A kustomization that is included twice is walked twice, so that the limits also stop one that
    /// multiplies its includes.
    fn add_kustomization(&mut self, directory: &str, file: &str) -> Result<(), Error> {
        let text = self.read(file)?;
        let referrer = Referrer {
            directory,
            file,
            text: &text,
        };
        let mut kustomization = parse(&text, file)?.into_iter().next().unwrap_or_default();
        move_old_style_patches(&mut kustomization);
        self.open.push(directory.to_owned());
        for (key, value) in &mut kustomization {
            let Some(field) = fields::in_kustomization(&key.to_ascii_lowercase()) else {
                return Err(referrer.unknown_key(key));
            };
            self.rewrite(field, value, &referrer)?;
        }
        self.open.pop();
        if self.open.is_empty() {
            kustomization.retain(|key, _| !key.eq_ignore_ascii_case("buildMetadata"));
            kustomization.insert("buildMetadata".into(), json!(["originAnnotations"]));
        }
        let json = Value::Object(kustomization).to_string();
        self.sources.rewritten.insert(file.to_owned(), json);
        Ok(())
    }

    /// Copies each file that `value` names, and makes `value` name the copy.
    fn rewrite(
        &mut self,
        field: Field,
        value: &mut Value,
        from: &Referrer<'_>,
    ) -> Result<(), Error> {
        match (field, value) {
            (Field::Other, _) | (_, Value::Null) => {}
            (_, Value::Array(items)) => {
                for item in items {
                    self.rewrite(field, item, from)?;
                }
            }
            (Field::Charts, _) => {
                let why = "it has kustomize run helm, which is not allowed; check the chart itself";
                return Err(from.refusal("helmChart", why.into()));
            }
            (Field::Entries, Value::Object(entry)) => self.rewrite_entry(entry, from)?,
            (_, Value::String(text)) if !text.is_empty() => {
                *text = self.follow(field, text, from)?
            }
            // Kustomize reports a value of the wrong type.
            _ => {}
        }
        Ok(())
    }

    fn rewrite_entry(
        &mut self,
        entry: &mut Map<String, Value>,
        from: &Referrer<'_>,
    ) -> Result<(), Error> {
        for (key, value) in entry {
            // Go takes some other letters for ASCII ones when it matches keys.
            if !key.is_ascii() {
                return Err(from.unknown_key(key));
            }
            self.rewrite(fields::in_entry(&key.to_lowercase()), value, from)?;
        }
        Ok(())
    }

    /// Returns what to write in place of `text`.
    fn follow(&mut self, field: Field, text: &str, from: &Referrer<'_>) -> Result<String, Error> {
        self.references += 1;
        if self.references > MAX_REFERENCES {
            let why = format!("the kustomization refers to files more than {MAX_REFERENCES} times");
            return Err(from.refusal(text, why));
        }
        let is_inline = text.contains('\n') || text.starts_with('{');
        let path = match field {
            Field::Resources => self.add_resource(text, from)?,
            Field::FilesOrPatches if is_inline => self.add_generated(text.to_owned()),
            Field::Plugins if is_inline => self.add_plugins(text, from)?,
            Field::Plugins => {
                let path = self.locate_file(text, from)?;
                let configs = self.read(&path)?;
                self.add_plugins(&configs, from)?
            }
            Field::KeyedFiles => {
                let (key, file) = text.split_once('=').unwrap_or((base_name(text), text));
                return Ok(format!("{key}={}", self.follow(Field::Files, file, from)?));
            }
            _ => {
                let path = self.locate_file(text, from)?;
                self.add_file(&path)?;
                path
            }
        };
        Ok(from.way_to(&path))
    }

    fn add_resource(&mut self, reference: &str, from: &Referrer<'_>) -> Result<String, Error> {
        let path = self.locate(reference, from)?;
        if self.tree.entry(&path).is_some() {
            self.add_file(&path)?;
            self.sources.resources.insert(path.clone());
            return Ok(path);
        }
        if self.open.contains(&path) || self.open.len() > MAX_DEPTH {
            let why = format!(
                "`{reference}` leads in a circle, or through more than {MAX_DEPTH} kustomizations"
            );
            return Err(from.failure(reference, why).into());
        }
        let Some(file) = file_in(self.tree, &path) else {
            let why = format!("`{reference}` has no {}", FILE_NAMES[0]);
            return Err(from.failure(reference, why).into());
        };
        self.add_kustomization(&path, &file)?;
        Ok(path)
    }

    fn add_plugins(&mut self, text: &str, from: &Referrer<'_>) -> Result<String, Error> {
        let mut checked = Vec::new();
        for mut config in parse(text, from.file)? {
            let field = |key: &str| config.get(key).and_then(Value::as_str).unwrap_or_default();
            let kind = field("kind");
            if field("apiVersion") != "builtin" || !fields::SAFE_PLUGINS.contains(&kind) {
                let why = format!("it uses the plugin `{kind}`, and plugins are never run");
                return Err(from.refusal(kind, why));
            }
            self.rewrite_entry(&mut config, from)?;
            checked.push(Value::Object(config).to_string());
        }
        Ok(self.add_generated(format!("---\n{}\n", checked.join("\n---\n"))))
    }

    fn locate(&self, reference: &str, from: &Referrer<'_>) -> Result<String, Error> {
        if fields::is_remote(reference) {
            let why = format!(
                "`{reference}` is remote, and nothing is fetched; copy it into the repository"
            );
            return Err(from.refusal(reference, why));
        }
        let path = join(from.directory, reference);
        if reference.starts_with('/') || leads_outside_repository(self.tree, &path) {
            let why =
                format!("`{reference}` leads outside the repository; copy it into the repository");
            return Err(from.refusal(reference, why));
        }
        resolve(self.tree, &path).map_err(|failure| {
            let why = format!("`{reference}`: {}", failure.message);
            from.failure(reference, why).into()
        })
    }

    fn locate_file(&self, reference: &str, from: &Referrer<'_>) -> Result<String, Error> {
        let path = self.locate(reference, from)?;
        if self.tree.entry(&path).is_none() {
            let why = format!("`{reference}` is a directory, and only a file is read here");
            return Err(from.refusal(reference, why));
        }
        Ok(path)
    }

    fn add_file(&mut self, path: &str) -> Result<(), Failure> {
        let text = self.read(path)?;
        // Such a file could take the place of one that we checked.
        let is_reserved = |name: &&str| name.eq_ignore_ascii_case(base_name(path));
        if FILE_NAMES.iter().any(is_reserved) || path.starts_with(GENERATED) {
            let why = "a file with this name cannot be a resource or a patch; rename it";
            return Err(Failure::in_file(path, why));
        }
        self.sources.files.insert(path.to_owned(), text);
        Ok(())
    }

    fn add_generated(&mut self, text: String) -> String {
        let path = format!("{GENERATED}/{}.yaml", self.sources.rewritten.len());
        self.sources.rewritten.insert(path.clone(), text);
        path
    }

    fn read(&mut self, path: &str) -> Result<String, Failure> {
        let text = read_text(self.tree, path)?;
        self.bytes += text.len();
        if self.bytes > MAX_BYTES {
            let why = format!(
                "with this file the kustomization is larger than {} MiB",
                MAX_BYTES >> 20
            );
            return Err(Failure::in_file(path, why));
        }
        Ok(text)
    }
}
