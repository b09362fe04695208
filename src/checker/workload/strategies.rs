//! The ways to tell which `main` package a container runs, in the order in which they are tried.

use serde::{Deserialize, Serialize};

use super::binaries::{Binaries, Candidate};
use super::builds::BuiltImage;
use super::images::main_at_end_of;
use super::names::{OPERATOR_WORDS, Words, has_operator_word, is_named_by_path, normalized};
use super::project::Project;
use crate::checker::source::path::{base_name, below, directory, is_test_or_tool};

/// The examples are for a project called `beacon`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    /// The user said so in `runs`. This one is not in the table, since it overrides all of it.
    Runs,
    /// The image is `ko://` and a package's import path. This one is tried before the table.
    KoImage,
    /// The command is a binary of the repository: `/bin/agent` runs `cmd/agent`.
    Command,
    /// The image `beacon-agent` runs `cmd/agent`.
    ImageNamesDirectory,
    /// The image `beacon-agent` runs the entry point of `Dockerfile.agent`, or of the stage `agent`.
    ImageNamesDockerfile,
    /// The image `beacon-nodeagent` runs `cmd/node-agent`.
    ImageNamesProjectAndDirectory,
    /// The image `probe` runs what `go build -o probe` builds.
    ImageNamesBinary,
    /// The image `light-agent` runs `cmd/agent`.
    ImageEndsWithDirectory,
    /// The image `beacon/api` runs the entry point of `apps/api/Dockerfile`, if that is in `apps/api`.
    ImageNamesDockerfileFolder,
    /// The operator's image runs the entry point of the plain `Dockerfile`.
    DefaultDockerfile,
    /// The operator's image runs the only package that `ko build` is given.
    OnlyKoBuild,
    /// The operator's image `beacon` runs `cmd/beacon`.
    OperatorImageNamesDirectory,
    /// The operator's image runs the only `main` package.
    OnlyProgram,
    /// The operator's image runs the root package, `cmd` or `cmd/manager`.
    OperatorDirectory,
    /// The operator's image `acme-beacon` runs `apps/beacon`.
    OperatorImageEndsWithDirectory,
    /// The operator's image runs `cmd/fleet-manager`.
    OperatorWordInDirectory,
    /// Any image that is given several flags and no command runs the only `main` package.
    OnlyProgramWithFlags,
    /// The only image of the chart `services/beacon/chart` runs the entry point of
    /// `services/beacon/Dockerfile`. This one is tried after the table.
    DockerfileAboveChart,
}

struct Row {
    strategy: Strategy,
    applies: fn(&Search<'_, '_>) -> bool,
    find: for<'t> fn(&Search<'_, 't>) -> Option<Found<'t>>,
}

/// The first row that applies and finds a package decides.
#[rustfmt::skip]
const STRATEGIES: &[Row] = &[
    Row { strategy: Strategy::Command, applies: always, find: by_command },

    Row { strategy: Strategy::ImageNamesDirectory, applies: image_decides, find: directory_named_by_image },
    Row { strategy: Strategy::ImageNamesDockerfile, applies: image_decides, find: dockerfile_named_by_image },
    Row { strategy: Strategy::ImageNamesProjectAndDirectory, applies: image_has_extra_words, find: directory_after_project },
    Row { strategy: Strategy::ImageNamesBinary, applies: image_has_extra_words, find: binary_named_by_image },
    Row { strategy: Strategy::ImageEndsWithDirectory, applies: is_component_image, find: directory_at_end_of_image },
    Row { strategy: Strategy::ImageNamesDockerfileFolder, applies: image_decides, find: dockerfile_in_folder_of_image },

    Row { strategy: Strategy::DefaultDockerfile, applies: is_operator_image, find: default_dockerfile },
    Row { strategy: Strategy::OnlyKoBuild, applies: is_operator_image, find: only_ko_build },
    Row { strategy: Strategy::OperatorImageNamesDirectory, applies: is_operator_image, find: directory_equal_to_image },
    Row { strategy: Strategy::OnlyProgram, applies: is_operator_image, find: only_program },
    Row { strategy: Strategy::OperatorDirectory, applies: is_operator_image, find: operator_directory },
    Row { strategy: Strategy::OperatorImageEndsWithDirectory, applies: is_operator_image, find: directory_at_end_of_image },
    Row { strategy: Strategy::OperatorWordInDirectory, applies: is_operator_image, find: directory_with_operator_word },

    Row { strategy: Strategy::OnlyProgramWithFlags, applies: has_flags_for_entry_point, find: only_program },
];

/// What the strategies know about one container.
pub struct Search<'p, 't> {
    pub project: &'p Project<'t>,
    /// The image's name. Empty to take the image for the operator's, whatever it is called.
    pub image: &'p str,
    /// The file name of the program that the container starts, if it names one.
    pub command: Option<&'p str>,
    pub start: Start,
}

/// How the container is started, as far as that tells whether it runs its image's usual program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// By the image's entry point.
    EntryPoint { flags: usize },
    /// By a command that is named like the operator, the project or the image.
    RelatedCommand,
    /// By any other command, such as `sleep`.
    UnrelatedCommand,
}

/// Which package a container runs, and how that was decided.
#[derive(Debug)]
pub struct Choice<'t> {
    pub main: &'t str,
    pub strategy: Strategy,
    pub evidence: Evidence<'t>,
}

/// What ties the container to the package.
#[derive(Debug, PartialEq, Eq)]
pub enum Evidence<'t> {
    /// The user's word.
    Runs,
    /// A build file makes the container's binary from the package.
    Build {
        binary: String,
        file: &'t str,
    },
    /// A Dockerfile's entry point runs the package.
    EntryPoint {
        dockerfile: &'t str,
    },
    /// A build file has ko make an image of the package.
    Ko {
        file: &'t str,
    },
    /// ko builds the image from the package that it names.
    KoImage,
    /// From here on, there are only names and conventions to go by.
    CommandName,
    ImageName,
    ChartName,
    OnlyProgram,
    OperatorName,
}

/// Completes "chosen by …". This text is the value of `chosen_by` in JSON.
impl std::fmt::Display for Evidence<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Runs => f.write_str("`runs`"),
            Self::Build { binary, file } => write!(f, "the build of `{binary}` in {file}"),
            Self::EntryPoint { dockerfile } => write!(f, "the entry point in {dockerfile}"),
            Self::Ko { file } => write!(f, "the ko build in {file}"),
            Self::KoImage => f.write_str("the import path in its image"),
            Self::CommandName => f.write_str("its command's name"),
            Self::ImageName => f.write_str("its image's name"),
            Self::ChartName => f.write_str("its chart's name"),
            Self::OnlyProgram => f.write_str("being the only program"),
            Self::OperatorName => f.write_str("being the principal program"),
        }
    }
}

struct Found<'t> {
    main: &'t str,
    evidence: Evidence<'t>,
}

impl<'p, 't> Search<'p, 't> {
    /// Takes the container for the operator's, whatever its image and its command are called.
    pub fn for_operator(project: &'p Project<'t>) -> Self {
        Self {
            project,
            image: "",
            command: None,
            start: Start::RelatedCommand,
        }
    }

    pub fn choose(&self) -> Option<Choice<'t>> {
        for row in STRATEGIES {
            if (row.applies)(self)
                && let Some(Found { main, evidence }) = (row.find)(self)
            {
                return Some(Choice {
                    main,
                    strategy: row.strategy,
                    evidence,
                });
            }
        }
        None
    }

    /// For a project that is one folder of a larger repository. `template` is the workload's file.
    pub fn choose_above(&self, template: &str) -> Option<Choice<'t>> {
        let Found { main, evidence } = self.entry_point(|built| {
            let folder = directory(built.dockerfile);
            !folder.is_empty() && below(template, folder).is_some()
        })?;
        Some(Choice {
            main,
            strategy: Strategy::DockerfileAboveChart,
            evidence,
        })
    }

    fn extra_words(&self, name: &str) -> Words {
        self.project.name.extra_words(name)
    }

    fn means_operator(&self, name: &str) -> bool {
        self.project.name.means_operator(name)
    }

    /// Whether a path, or its last part, has the same words as the image, the project's name aside.
    fn image_names(&self, path: &str) -> bool {
        let image_words = self.extra_words(self.image);
        let without_owner = self.project.name.without_owner(&image_words);
        [path, base_name(path)].into_iter().any(|name| {
            let words = self.extra_words(name);
            !words.is_empty() && (words == image_words || words == without_owner)
        })
    }

    /// Of the product's `main` packages that fit, the one with the shortest path.
    fn directory(&self, evidence: Evidence<'t>, fits: impl Fn(&str) -> bool) -> Option<Found<'t>> {
        let mains = self.project.programs.product_mains();
        let main = mains
            .filter(|main| fits(main))
            .min_by_key(|main| main.len())?;
        Some(Found { main, evidence })
    }

    /// The entry point of a Dockerfile's stage that fits. Of several, the operator is preferred.
    fn entry_point(&self, fits: impl Fn(&BuiltImage<'_>) -> bool) -> Option<Found<'t>> {
        let binaries = Binaries::in_image(self.project, self.image);
        let mut found = Vec::new();
        for image in &self.project.builds.images {
            if fits(image)
                && let Some(main) = binaries.entry_point_of(image)
                && !is_test_or_tool(main)
            {
                let dockerfile = image.dockerfile;
                let evidence = Evidence::EntryPoint { dockerfile };
                found.push(Found { main, evidence });
            }
        }
        found
            .into_iter()
            .min_by_key(|found| !self.means_operator(found.main))
    }

    fn binary(&self, binary: &str) -> Option<Found<'t>> {
        let binaries = Binaries::in_image(self.project, self.image);
        let Candidate { main, build_file } = binaries.find(binary)?;
        let evidence = match build_file {
            Some(file) => Evidence::Build {
                binary: binary.to_owned(),
                file,
            },
            None => Evidence::CommandName,
        };
        Some(Found { main, evidence })
    }
}

fn always(_: &Search<'_, '_>) -> bool {
    true
}

fn image_decides(search: &Search<'_, '_>) -> bool {
    search.start != Start::UnrelatedCommand
}

fn image_has_extra_words(search: &Search<'_, '_>) -> bool {
    image_decides(search) && !search.extra_words(search.image).is_empty()
}

fn is_component_image(search: &Search<'_, '_>) -> bool {
    image_decides(search) && !search.means_operator(search.image)
}

fn is_operator_image(search: &Search<'_, '_>) -> bool {
    // In the project `redis-operator`, the image `redis` is what the operator manages.
    let is_operand = search.project.name.includes_operator()
        && !search.image.is_empty()
        && !has_operator_word(search.image);
    image_decides(search) && search.means_operator(search.image) && !is_operand
}

/// Flags tell a Go program from a database or a web server whose image has the project's name too.
fn has_flags_for_entry_point(search: &Search<'_, '_>) -> bool {
    matches!(search.start, Start::EntryPoint { flags } if flags > 1)
        && !search.project.name.includes_operator()
}

fn by_command<'t>(search: &Search<'_, 't>) -> Option<Found<'t>> {
    search.binary(search.command?)
}

fn directory_named_by_image<'t>(search: &Search<'_, 't>) -> Option<Found<'t>> {
    search.directory(Evidence::ImageName, |main| {
        search.image_names(main) || is_named_by_path(search.image, main)
    })
}

fn dockerfile_named_by_image<'t>(search: &Search<'_, 't>) -> Option<Found<'t>> {
    search.entry_point(|built| {
        search.image_names(built.dockerfile) || search.image_names(&built.stage)
    })
}

/// The program must be in that folder too, since many Dockerfiles call their binary `manager`.
fn dockerfile_in_folder_of_image<'t>(search: &Search<'_, 't>) -> Option<Found<'t>> {
    let found = search.entry_point(|built| search.image_names(directory(built.dockerfile)))?;
    let Evidence::EntryPoint { dockerfile } = found.evidence else {
        return None;
    };
    below(found.main, directory(dockerfile))?;
    Some(found)
}

fn directory_after_project<'t>(search: &Search<'_, 't>) -> Option<Found<'t>> {
    let image = normalized(search.image);
    search.directory(Evidence::ImageName, |main| {
        let before = image.strip_suffix(&normalized(base_name(main)));
        !main.is_empty() && before.is_some_and(|before| search.means_operator(before))
    })
}

fn binary_named_by_image<'t>(search: &Search<'_, 't>) -> Option<Found<'t>> {
    search.binary(search.image)
}

fn directory_at_end_of_image<'t>(search: &Search<'_, 't>) -> Option<Found<'t>> {
    Some(Found {
        main: main_at_end_of(search.project, search.image)?,
        evidence: Evidence::ImageName,
    })
}

fn default_dockerfile<'t>(search: &Search<'_, 't>) -> Option<Found<'t>> {
    search.entry_point(|built| search.extra_words(built.dockerfile).is_empty())
}

fn only_ko_build<'t>(search: &Search<'_, 't>) -> Option<Found<'t>> {
    let built = search.project.builds.ko_images.iter();
    let of_product: Vec<_> = built.filter(|(main, _)| !is_test_or_tool(main)).collect();
    let [(&main, &file)] = of_product[..] else {
        return None;
    };
    Some(Found {
        main,
        evidence: Evidence::Ko { file },
    })
}

fn directory_equal_to_image<'t>(search: &Search<'_, 't>) -> Option<Found<'t>> {
    search.directory(Evidence::ImageName, |main| {
        !main.is_empty() && base_name(main) == search.image
    })
}

fn only_program<'t>(search: &Search<'_, 't>) -> Option<Found<'t>> {
    if search.project.programs.product_mains().count() != 1 {
        return None;
    }
    search.directory(Evidence::OnlyProgram, |_| true)
}

fn operator_directory<'t>(search: &Search<'_, 't>) -> Option<Found<'t>> {
    search.directory(Evidence::OperatorName, |main| search.means_operator(main))
}

fn directory_with_operator_word<'t>(search: &Search<'_, 't>) -> Option<Found<'t>> {
    search.directory(Evidence::OperatorName, |main| {
        OPERATOR_WORDS.iter().any(|word| main.contains(word))
    })
}
