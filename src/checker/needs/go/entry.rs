//! From a container to the `main` package that it runs.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::builds::{Builds, Image};
use super::repository::{Repository, is_aside, split};
use crate::checker::package::Container;

/// Words that say nothing of which program an image or directory holds.
const FILLER: &[&str] = &[
    "cmd",
    "main",
    "k8s",
    "kubernetes",
    "kube",
    "go",
    "dockerfile",
    "docker",
    "image",
    "images",
    "build",
    "ubi",
    "fips",
    "amd64",
    "distroless",
];
/// Words for a project's principal program.
const PRINCIPAL: &[&str] = &["operator", "controller", "controllers", "manager"];
/// Programs that start the one that follows them.
const WRAPPERS: &[&str] = &[
    "tini",
    "dumb-init",
    "exec",
    "env",
    "sh",
    "bash",
    "ash",
    "go-runner",
    "catatonit",
];
/// The endings of the names of well-known images and commands that are no operator's own.
#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "kubectl", "sleep", "busybox", "alpine", "rbac-proxy", "certgen", "curl", "pause", "redis", "nginx", "envoy",
    "csi-provisioner", "csi-attacher", "csi-resizer", "csi-snapshotter", "snapshot-controller", "driver-registrar",
    "livenessprobe",
];

/// A script starts its program at its end.
const MAX_SCRIPT_LINES: usize = 50;

pub struct Entry<'t> {
    pub main: &'t str,
    /// Completes "chosen by …".
    pub chosen_by: String,
    /// The name that it is started under. Empty where the image decides.
    pub program: String,
    /// The program's arguments.
    pub words: Vec<String>,
}

pub struct Chooser<'r, 't> {
    pub repository: &'r Repository<'t>,
    pub builds: &'r Builds<'t>,
    /// The words of the project's name.
    project: Words,
    /// Those of the organisation that its module's path names.
    owner: Words,
}

type Words = BTreeSet<String>;

fn words_of(text: &str) -> Words {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .map(str::to_lowercase);
    words
        .filter(|word| !word.is_empty() && !FILLER.contains(&word.as_str()))
        .collect()
}

fn squeezed(text: &str) -> String {
    text.replace(['-', '_'], "").to_lowercase()
}

/// An image's name without its registry, tag and digest.
fn image_path(image: &str) -> &str {
    let image = image.split('@').next().unwrap_or(image);
    let path = image
        .split_once('/')
        .filter(|(host, _)| host.contains(['.', ':']))
        .map_or(image, |(_, path)| path);
    path.split(':').next().unwrap_or(path)
}

/// A command line without the shell or init process around it.
fn unwrapped(line: impl Iterator<Item = String>) -> Vec<String> {
    let line: Vec<_> = line.collect();
    if line
        .first()
        .is_none_or(|program| !WRAPPERS.contains(&split(program).1))
    {
        return line;
    }
    let script = line.join(" ").replace("\\\n", " ");
    let last = script
        .rsplit_once("exec ")
        .map_or(&*script, |(_, command)| command);
    let is_wrapping = |word: &&str| {
        WRAPPERS.contains(&split(word).1) || word.starts_with('-') || word.contains('=')
    };
    last.split_whitespace()
        .skip_while(is_wrapping)
        .map(Into::into)
        .collect()
}

impl<'r, 't> Chooser<'r, 't> {
    pub fn new(repository: &'r Repository<'t>, builds: &'r Builds<'t>) -> Self {
        let modules = repository
            .product_mains()
            .filter_map(|main| repository.module_of(main));
        let outermost = repository
            .module_of("")
            .or_else(|| modules.min_by_key(|module| module.directory.len()));
        let root = outermost.map_or("", |module| {
            module
                .path
                .strip_suffix(&module.directory)
                .unwrap_or(&module.path)
        });
        let mut names = root
            .rsplit('/')
            .filter(|part| !part.is_empty() && !super::library::is_version(part));
        let (mut project, owner) = (
            words_of(names.next().unwrap_or_default()),
            names.next().unwrap_or_default(),
        );
        let owner = words_of(owner.split('.').next().unwrap_or(owner));
        // A repository that is just called `operator` goes by its owner's name.
        if project
            .iter()
            .all(|word| PRINCIPAL.contains(&word.as_str()))
        {
            project.extend(owner.iter().cloned());
        }
        Self {
            repository,
            builds,
            project,
            owner,
        }
    }

    /// Whether an image's name has the project's in it, or is that of one of its programs.
    pub fn is_own(&self, image: &str) -> bool {
        let name = split(image_path(image)).1;
        let is_program = name.contains('-')
            && self
                .repository
                .product_mains()
                .any(|main| squeezed(split(main).1) == squeezed(name));
        let is_owners = !self.owner.is_empty()
            && self
                .owner
                .iter()
                .all(|word| split(image_path(image)).0.contains(word));
        (self.names_project(image_path(image))
            || is_program
            || is_owners && self.by_ending(name).is_some())
            && !Self::is_tool(image)
    }

    fn names_project(&self, text: &str) -> bool {
        let is_telling = |word: &str| !PRINCIPAL.contains(&word) && word.len() > 2;
        self.project
            .iter()
            .any(|word| is_telling(word) && squeezed(text).contains(word.as_str()))
    }

    pub fn is_tool(image: &str) -> bool {
        TOOLS
            .iter()
            .any(|tool| split(image_path(image)).1.ends_with(tool))
    }

    pub fn is_operator(image: &str) -> bool {
        words_of(split(image_path(image)).1)
            .iter()
            .any(|word| PRINCIPAL.contains(&word.as_str()))
    }

    /// What a name says beyond the project's.
    fn distinctive(&self, text: &str) -> Words {
        words_of(text)
            .into_iter()
            .filter(|word| !self.project.contains(word))
            .collect()
    }

    fn is_principal(&self, text: &str) -> bool {
        self.distinctive(text)
            .iter()
            .all(|word| PRINCIPAL.contains(&word.as_str()) || self.owner.contains(word))
    }

    /// With `trusted`, the image is taken for the project's principal one whatever it is called.
    pub fn choose(&self, container: &Container, trusted: bool) -> Option<Entry<'t>> {
        let image = if trusted {
            ""
        } else {
            split(image_path(&container.image)).1
        };
        let written = unwrapped(container.command.iter().chain(&container.args).cloned());
        let inline = container
            .command
            .iter()
            .chain(&container.args)
            .find(|word| word.trim().contains('\n'));
        let line = (inline
            .and_then(|text| self.started_by(&text.replace("\\\n", " "), &[], image)))
        .or_else(|| self.through_script(&written, image))
        .unwrap_or(written);
        let entry = |main, chosen_by: String, words: &[String]| {
            let program = line
                .first()
                .filter(|_| words.len() < line.len())
                .cloned()
                .unwrap_or_default();
            Entry {
                main,
                chosen_by,
                program,
                words: words.to_vec(),
            }
        };
        if let Some((program, words)) = line.split_first() {
            // With no command, the first argument can still be the program, if the image has no entry point.
            let is_program = !container.command.is_empty()
                || program.contains('/') && !program.starts_with('-')
                || self
                    .builds
                    .images
                    .iter()
                    .all(|image| image.entrypoint.is_empty());
            if is_program
                && let Some((main, chosen_by)) = self.by_binary(split(program).1, image, None)
            {
                return Some(entry(main, chosen_by, words));
            }
            if !container.command.is_empty() || program.ends_with(".sh") {
                let is_named_so = program.contains(char::is_alphabetic)
                    && self.is_principal(split(program).1)
                    || squeezed(split(program).1) == squeezed(image)
                    || squeezed(image).ends_with(&squeezed(split(program).1))
                    || self.names_project(split(program).1)
                    || self.may_start_anything(split(program).1);
                let (main, chosen_by) = self.by_image(image).filter(|_| is_named_so)?;
                return Some(entry(main, chosen_by, words));
            }
        }
        // Flags tell a program from a database or web server whose image has the project's name too.
        let has_flags = container
            .args
            .iter()
            .filter(|word| word.starts_with("--"))
            .count()
            > 1;
        let only = || {
            self.only_program()
                .filter(|_| has_flags && !self.project.contains("operator"))
        };
        let (main, chosen_by) = self.by_image(image).or_else(only)?;
        let built = self.builds.images.iter().find(|built| {
            self.main_of(built, image)
                .is_some_and(|(own, _)| own == main)
        });
        let line = built.map_or_else(Vec::new, |built| {
            let arguments = if container.args.is_empty() {
                &built.command
            } else {
                &container.args
            };
            unwrapped(built.entrypoint.iter().chain(arguments).cloned())
        });
        let has_entrypoint =
            built.is_some_and(|built| !built.entrypoint.is_empty() || container.args.is_empty());
        Some(entry(
            main,
            chosen_by,
            line.get(1..)
                .filter(|_| has_entrypoint)
                .unwrap_or(&container.args),
        ))
    }

    /// The program that a lifecycle hook runs. Most hooks run some tool instead.
    pub fn choose_for_hook(&self, container: &Container, line: &[String]) -> Option<Entry<'t>> {
        let hook = Container {
            command: line.to_vec(),
            args: Vec::new(),
            ..container.clone()
        };
        self.choose(&hook, false)
            .filter(|entry| !entry.program.is_empty() && !entry.program.ends_with(".sh"))
    }

    /// The principal program under a name that nothing in the repository explains.
    pub fn choose_on_trust(&self, container: &Container) -> Option<Entry<'t>> {
        let (program, words) = container.command.split_first()?;
        let is_other =
            |name: &str| WRAPPERS.contains(&name) || TOOLS.contains(&name) || name.ends_with(".sh");
        let (main, chosen_by) = self.by_image("").filter(|_| !is_other(split(program).1))?;
        Some(Entry {
            main,
            chosen_by,
            program: program.clone(),
            words: [words, &container.args].concat(),
        })
    }

    /// Whether this is a script that cannot be read, or that passes its arguments on.
    fn may_start_anything(&self, name: &str) -> bool {
        let passes_on = |line: &str| line.trim_start().starts_with("exec ") && line.contains('@');
        name.ends_with(".sh")
            && Builds::script(self.repository, name).is_none_or(|text| text.lines().any(passes_on))
    }

    /// The command line with which a script of the repository starts one of its programs.
    fn through_script(&self, line: &[String], image: &str) -> Option<Vec<String>> {
        let (script, arguments) = line.split_first()?;
        self.started_by(
            &Builds::script(self.repository, split(script).1)?,
            arguments,
            image,
        )
    }

    /// The last command of a script that starts one of the repository's programs.
    fn started_by(&self, script: &str, arguments: &[String], image: &str) -> Option<Vec<String>> {
        script
            .lines()
            .rev()
            .take(MAX_SCRIPT_LINES)
            .find_map(|command| {
                let words = command
                    .split_whitespace()
                    .map(|word| word.trim_matches(['"', '\'']).to_owned());
                let mut words = unwrapped(words);
                self.by_binary(split(words.first()?).1, image, None)
                    .filter(|_| !words[0].starts_with('#'))?;
                if let Some(at) = words
                    .iter()
                    .position(|word| matches!(&**word, "$@" | "${@}" | "$*"))
                {
                    words.splice(at..=at, arguments.iter().cloned());
                }
                Some(words)
            })
    }

    fn by_binary(
        &self,
        binary: &str,
        image: &str,
        dockerfile: Option<&str>,
    ) -> Option<(&'t str, String)> {
        let built = self
            .builds
            .binaries
            .iter()
            .filter(|built| built.name == binary && !binary.is_empty());
        let mut candidates: Vec<_> = built.map(|built| (built.main, built.file)).collect();
        let named = self
            .repository
            .mains
            .iter()
            .filter(|main| !main.is_empty() && squeezed(split(main).1) == squeezed(binary));
        candidates.extend(named.map(|main| (*main, "")));
        let own = self.distinctive(binary);
        if candidates.is_empty() && !own.is_empty() {
            candidates.extend(
                self.repository
                    .product_mains()
                    .filter(|main| self.distinctive(main) == own)
                    .map(|main| (main, "")),
            );
        }
        // An example may build a stand-in under the product's own name.
        if self.is_principal(binary) && self.repository.product_mains().next().is_some() {
            candidates.retain(|(main, _)| !is_aside(main));
        }
        let wanted = self.distinctive(image);
        let (main, file) = candidates.into_iter().min_by_key(|(main, file)| {
            let words = self.distinctive(&format!("{main} {file}"));
            let telling = words
                .iter()
                .filter(|word| !PRINCIPAL.contains(&word.as_str()));
            let (shared, other): (Vec<_>, Vec<_>) =
                telling.partition(|word| wanted.contains(*word));
            (
                Some(*file) != dockerfile,
                is_aside(main),
                Reverse(shared.len()),
                !other.is_empty(),
                Reverse(words.intersection(&wanted).count()),
                !file.is_empty(),
                main.len(),
            )
        })?;
        Some((
            main,
            if file.is_empty() {
                "its command's name".into()
            } else {
                format!("the build of `{binary}` in {file}")
            },
        ))
    }

    fn main_of(&self, built: &Image<'t>, image: &str) -> Option<(&'t str, String)> {
        let line = unwrapped(built.entrypoint.iter().chain(&built.command).cloned());
        let line = self.through_script(&line, image).unwrap_or(line);
        let by_name = line
            .first()
            .and_then(|program| self.by_binary(split(program).1, image, Some(built.dockerfile)));
        let mut own = self
            .builds
            .binaries
            .iter()
            .filter(|binary| binary.file == built.dockerfile);
        let main = by_name.map(|(main, _)| main).or_else(|| {
            own.next()
                .filter(|_| own.next().is_none())
                .map(|only| only.main)
        })?;
        Some((main, format!("the entry point in {}", built.dockerfile)))
    }

    /// The program whose directory's name is how the image's ends. A principal word alone says too little.
    fn by_ending(&self, image: &str) -> Option<(&'t str, String)> {
        let is_ending = |name: &str| {
            name.len() > 3
                && !PRINCIPAL.contains(&name)
                && squeezed(image).ends_with(&squeezed(name))
        };
        let main = self
            .repository
            .product_mains()
            .filter(|main| is_ending(split(main).1))
            .max_by_key(|main| split(main).1.len())?;
        Some((main, "its image's name".into()))
    }

    fn only_program(&self) -> Option<(&'t str, String)> {
        let mut mains = self.repository.product_mains();
        mains
            .next()
            .filter(|_| mains.next().is_none())
            .map(|main| (main, "being the only program".into()))
    }

    fn by_image(&self, image: &str) -> Option<(&'t str, String)> {
        let wanted = self.distinctive(image);
        let mains: Vec<_> = self.repository.product_mains().collect();
        let shortest = |fits: &dyn Fn(&str) -> bool, how: &str| {
            let main = mains
                .iter()
                .copied()
                .filter(|main| fits(main))
                .min_by_key(|main| main.len())?;
            Some((main, how.to_owned()))
        };
        let in_dockerfile = |fits: &dyn Fn(&Image<'_>) -> bool| {
            let images = self.builds.images.iter().filter(|built| fits(built));
            let mains = images.filter_map(|built| {
                self.main_of(built, image)
                    .filter(|(main, _)| !is_aside(main))
            });
            mains.min_by_key(|(main, _)| !self.is_principal(main))
        };
        let unowned = &wanted - &self.owner;
        let is_named = |path: &str| {
            let names = [self.distinctive(path), self.distinctive(split(path).1)];
            names
                .iter()
                .any(|name| !name.is_empty() && (*name == wanted || *name == unowned))
        };
        let is_ending = |main: &str| {
            !main.is_empty()
                && self.is_principal(
                    squeezed(image)
                        .strip_suffix(&squeezed(split(main).1))
                        .unwrap_or("other"),
                )
        };
        let by_name = (shortest(&is_named, "its image's name"))
            .or_else(|| {
                in_dockerfile(&|built| is_named(built.dockerfile) || is_named(&built.stage))
            })
            .or_else(|| {
                shortest(
                    &|main| !wanted.is_empty() && is_ending(main),
                    "its image's name",
                )
            })
            .or_else(|| {
                self.by_binary(image, image, None)
                    .filter(|_| !wanted.is_empty())
            })
            .or_else(|| self.by_ending(image).filter(|_| !self.is_principal(image)));
        // An operator's image is seldom named after what it operates alone.
        let is_operand =
            self.project.contains("operator") && !image.is_empty() && !Self::is_operator(image);
        if by_name.is_some() || !self.is_principal(image) || is_operand {
            return by_name;
        }
        in_dockerfile(&|built| self.distinctive(built.dockerfile).is_empty())
            .or_else(|| {
                shortest(
                    &|main| !image.is_empty() && split(main).1 == image,
                    "its image's name",
                )
            })
            .or_else(|| self.only_program())
            .or_else(|| {
                shortest(
                    &|main| self.is_principal(main),
                    "being the principal program",
                )
            })
            .or_else(|| self.by_ending(image))
            .or_else(|| {
                shortest(
                    &|main| PRINCIPAL.iter().any(|word| main.contains(word)),
                    "being the principal program",
                )
            })
    }
}
