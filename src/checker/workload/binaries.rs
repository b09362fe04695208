//! From the name of a binary to its `main` package, directly or through a script or a Dockerfile.

use super::build_files::read_script;
use super::builds::BuiltImage;
use super::command::{CommandLine, last_commands};
use super::names::{Words, is_operator_word, normalized};
use super::project::Project;
use crate::checker::source::path::{base_name, is_test_or_tool};

/// A `main` package that a binary may be built from.
#[derive(Clone, Copy)]
pub struct Candidate<'t> {
    pub main: &'t str,
    /// The file that builds it under the binary's name. `None` if only its directory has that name.
    pub build_file: Option<&'t str>,
}

/// Looks up the binaries of one image. Many programs are called `manager`, and the image's name
/// helps to tell them apart.
pub struct Binaries<'p, 't> {
    project: &'p Project<'t>,
    image_words: Words,
}

/// What the tie-breakers know about a candidate.
struct Facts<'t> {
    candidate: Candidate<'t>,
    is_built_by_the_dockerfile: bool,
    /// The words of its directory and build file that the image's name has too.
    shared_words: Words,
    /// The rest of those words.
    other_words: Words,
}

/// Chooses among several candidates. Each entry in turn keeps those with the highest score.
const TIE_BREAKERS: &[fn(&Facts<'_>) -> isize] = &[
    is_built_by_the_images_own_dockerfile,
    is_part_of_the_product,
    shares_the_most_specific_words_with_the_image,
    has_no_specific_word_that_the_image_lacks,
    shares_the_most_words_with_the_image,
    has_a_directory_with_the_binarys_name,
    has_the_shortest_path,
];

fn is_built_by_the_images_own_dockerfile(facts: &Facts<'_>) -> isize {
    facts.is_built_by_the_dockerfile.into()
}

fn is_part_of_the_product(facts: &Facts<'_>) -> isize {
    (!is_test_or_tool(facts.candidate.main)).into()
}

fn shares_the_most_specific_words_with_the_image(facts: &Facts<'_>) -> isize {
    count_specific(&facts.shared_words) as isize
}

fn has_no_specific_word_that_the_image_lacks(facts: &Facts<'_>) -> isize {
    (count_specific(&facts.other_words) == 0).into()
}

fn shares_the_most_words_with_the_image(facts: &Facts<'_>) -> isize {
    facts.shared_words.len() as isize
}

fn has_a_directory_with_the_binarys_name(facts: &Facts<'_>) -> isize {
    facts.candidate.build_file.is_none().into()
}

fn has_the_shortest_path(facts: &Facts<'_>) -> isize {
    -(facts.candidate.main.len() as isize)
}

/// A word such as `agent` is specific; `operator` and `manager` are not.
fn count_specific(words: &Words) -> usize {
    words.iter().filter(|word| !is_operator_word(word)).count()
}

impl<'p, 't> Binaries<'p, 't> {
    pub fn in_image(project: &'p Project<'t>, image_name: &str) -> Self {
        Self {
            project,
            image_words: project.name.extra_words(image_name),
        }
    }

    pub fn find(&self, binary: &str) -> Option<Candidate<'t>> {
        self.best(self.candidates(binary), None)
    }

    /// The `main` package that a Dockerfile's stage runs.
    pub fn entry_point_of(&self, image: &BuiltImage<'t>) -> Option<&'t str> {
        if let Some(command) = CommandLine::parse(image.entrypoint.iter().chain(&image.cmd)) {
            let command = self.follow_script(command);
            let candidates = self.candidates(command.name());
            if let Some(found) = self.best(candidates, Some(image.dockerfile)) {
                return Some(found.main);
            }
        }
        let binaries = self.project.builds.binaries.iter();
        let built_here: Vec<_> = binaries
            .filter(|binary| binary.build_file == image.dockerfile)
            .collect();
        match built_here[..] {
            [only] => Some(only.main),
            _ => None,
        }
    }

    /// If `command` runs a script of the repository that starts one of its programs, returns the
    /// command that does so. Otherwise returns `command`.
    pub fn follow_script(&self, command: CommandLine) -> CommandLine {
        if let Some(script) = read_script(self.project, command.name(), &self.image_words)
            && let Some(started) = self.started_by(&script, &command.arguments)
        {
            return started;
        }
        command
    }

    /// The last command of a script that starts one of the repository's programs. One that runs in the
    /// background is preferred, since what follows it only waits and cleans up.
    pub fn started_by(&self, script: &str, arguments: &[String]) -> Option<CommandLine> {
        let starts =
            last_commands(script).filter(|command| !self.candidates(command.name()).is_empty());
        let mut command = starts.min_by_key(|command| !command.is_in_background())?;
        command.arguments.retain(|word| word != "&");
        command.expand_script_arguments(arguments);
        Some(command)
    }

    fn candidates(&self, binary: &str) -> Vec<Candidate<'t>> {
        let candidates = self.candidates_named(binary);
        match self.project.builds.links.targets.get(binary) {
            Some(target) if candidates.is_empty() => self.candidates_named(target),
            _ => candidates,
        }
    }

    fn candidates_named(&self, binary: &str) -> Vec<Candidate<'t>> {
        let Project {
            programs,
            builds,
            name,
        } = self.project;
        let by_directory = |main| Candidate {
            main,
            build_file: None,
        };
        let normalized_binary = normalized(binary);
        let mut candidates = Vec::new();
        for built in &builds.binaries {
            if !binary.is_empty() && normalized(&built.name) == normalized_binary {
                candidates.push(Candidate {
                    main: built.main,
                    build_file: Some(built.build_file),
                });
            }
        }
        for main in &programs.mains {
            if !main.is_empty() && normalized(base_name(main)) == normalized_binary {
                candidates.push(by_directory(main));
            }
        }
        // Failing those, `beacon-web-backend` may be built from `web/backend`.
        let words = name.extra_words(binary);
        if candidates.is_empty() && !words.is_empty() {
            for main in programs.product_mains() {
                if name.extra_words(main) == words {
                    candidates.push(by_directory(main));
                }
            }
        }
        // A test or an example may build a fake under the operator's own name.
        if name.means_operator(binary) && programs.product_mains().next().is_some() {
            candidates.retain(|candidate| !is_test_or_tool(candidate.main));
        }
        candidates
    }

    fn best(
        &self,
        candidates: Vec<Candidate<'t>>,
        dockerfile: Option<&str>,
    ) -> Option<Candidate<'t>> {
        let mut remaining = Vec::new();
        for candidate in candidates {
            let Candidate { main, build_file } = candidate;
            let paths = format!("{main} {}", build_file.unwrap_or_default());
            let words = self.project.name.extra_words(&paths);
            remaining.push(Facts {
                candidate,
                is_built_by_the_dockerfile: dockerfile.is_some() && build_file == dockerfile,
                shared_words: &words & &self.image_words,
                other_words: &words - &self.image_words,
            });
        }
        for score in TIE_BREAKERS {
            let highest = remaining.iter().map(score).max()?;
            remaining.retain(|facts| score(facts) == highest);
        }
        Some(remaining.first()?.candidate)
    }
}
