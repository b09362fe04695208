//! Works out what one container starts, given that its image is the project's.

use super::binaries::Binaries;
use super::build_files::read_script;
use super::command::{CommandLine, executes_its_arguments, is_wrapper};
use super::images;
use super::names::normalized;
use super::project::Project;
use super::strategies::{Choice, Evidence, Search, Start, Strategy};
use crate::checker::package::{Container, Workload};
use crate::checker::source::path::base_name;

/// What a Dockerfile that serves several programs may call whichever it builds.
const NAMES_OF_ANY_BINARY: &[&str] = &["app", "main", "binary", "entrypoint"];

/// A program of the repository, and the command line that starts it.
pub struct Started<'t> {
    pub choice: Choice<'t>,
    pub command: CommandLine,
}

pub fn program_of<'t>(project: &Project<'t>, container: &Container) -> Option<Started<'t>> {
    program_in_image(project, container, images::name_of(&container.image))
}

/// The program that an image such as `ko://example.dev/beacon/cmd/agent` names by its import path.
pub fn program_of_ko_image<'t>(
    project: &Project<'t>,
    container: &Container,
) -> Option<Started<'t>> {
    let main = project
        .programs
        .main_imported_as(container.image.strip_prefix("ko://")?)?;
    let words = container.command.iter().skip(1).chain(&container.args);
    Some(Started {
        choice: Choice {
            main,
            strategy: Strategy::KoImage,
            evidence: Evidence::KoImage,
        },
        command: CommandLine {
            program: String::new(),
            arguments: words.cloned().collect(),
        },
    })
}

/// The program that the container's chart is named after.
pub fn program_of_chart<'t>(
    project: &Project<'t>,
    workload: &Workload,
    container: &Container,
) -> Option<Started<'t>> {
    let (chart, _) = workload.origin.path.rsplit_once("/templates/")?;
    let started = program_in_image(project, container, base_name(chart))?;
    if started.choice.strategy != Strategy::ImageNamesDirectory {
        return None;
    }
    let choice = Choice {
        evidence: Evidence::ChartName,
        ..started.choice
    };
    Some(Started { choice, ..started })
}

/// Like [`program_of`], but assumes that the image is the operator's, whatever it is called.
pub fn program_of_operator_image<'t>(
    project: &Project<'t>,
    container: &Container,
) -> Option<Started<'t>> {
    program_in_image(project, container, "")
}

/// The program of a Dockerfile in a folder above the chart, if the container has no command of its own.
pub fn program_above_chart<'t>(
    project: &Project<'t>,
    workload: &Workload,
    container: &Container,
) -> Option<Started<'t>> {
    if !container.command.is_empty() {
        return None;
    }
    let choice = Search::for_operator(project).choose_above(&workload.origin.path)?;
    let binaries = Binaries::in_image(project, "");
    let command = CommandLine {
        program: String::new(),
        arguments: entry_point_arguments(project, &binaries, container, choice.main),
    };
    Some(Started { choice, command })
}

/// Takes the command for the operator too, although nothing in the repository explains its name.
pub fn operator_under_another_name<'t>(
    project: &Project<'t>,
    container: &Container,
) -> Option<Started<'t>> {
    let (program, arguments) = container.command.split_first()?;
    let name = base_name(program);
    if is_wrapper(name) || images::is_third_party_command(name) || name.ends_with(".sh") {
        return None;
    }
    Some(Started {
        choice: Search::for_operator(project).choose()?,
        command: CommandLine {
            program: program.clone(),
            arguments: [arguments, &container.args].concat(),
        },
    })
}

/// The program that a `postStart` or `preStop` hook runs. Most hooks run a tool or a script instead.
pub fn program_of_hook<'t>(
    project: &Project<'t>,
    container: &Container,
    hook: &[String],
) -> Option<Started<'t>> {
    let as_container = Container {
        image: container.image.clone(),
        command: hook.to_vec(),
        ..Container::default()
    };
    let started = program_of(project, &as_container)?;
    if started.command.program.is_empty() || started.command.is_shell_script() {
        return None;
    }
    Some(started)
}

fn program_in_image<'t>(
    project: &Project<'t>,
    container: &Container,
    image: &str,
) -> Option<Started<'t>> {
    let binaries = Binaries::in_image(project, image);
    let written = written_command(&binaries, container);
    let flags = container.args.iter().filter(|word| word.starts_with("--"));
    let mut search = Search {
        project,
        image,
        command: None,
        start: Start::EntryPoint {
            flags: flags.count(),
        },
    };
    if let Some(command) = &written {
        if may_be_a_program(project, container, command) {
            search.command = Some(command.name());
        }
        if !container.command.is_empty() || command.is_shell_script() {
            search.start = start_by_command(project, image, command);
        }
    }

    let choice = search.choose()?;
    let uses_entry_point =
        matches!(search.start, Start::EntryPoint { .. }) && choice.strategy != Strategy::Command;
    let command = match written {
        Some(command) if !uses_entry_point => command,
        written => {
            let arguments = entry_point_arguments(project, &binaries, container, choice.main);
            let program = match written {
                // The entry point is a wrapper, so the container's first argument is the program.
                Some(written) if arguments.len() <= written.arguments.len() => written.program,
                _ => String::new(),
            };
            CommandLine { program, arguments }
        }
    };
    Some(Started { choice, command })
}

/// The container's `command` and `args`, followed through an inline script or one of the repository.
fn written_command(binaries: &Binaries<'_, '_>, container: &Container) -> Option<CommandLine> {
    let words = || container.command.iter().chain(&container.args);
    if let Some(script) = words().find(|word| word.trim().contains('\n'))
        && let Some(command) = binaries.started_by(&script.replace("\\\n", " "), &[])
    {
        return Some(command);
    }
    Some(binaries.follow_script(CommandLine::parse(words())?))
}

/// Without a `command`, the first of `args` is still the program if the image has no entry point,
/// or if that is only an init process such as tini.
fn may_be_a_program(project: &Project<'_>, container: &Container, written: &CommandLine) -> bool {
    let is_path = written.program.contains('/') && !written.program.starts_with('-');
    if !container.command.is_empty() || is_path {
        return true;
    }
    let mut has_entry_point = false;
    for image in &project.builds.images {
        if image.entrypoint.is_empty() {
            continue;
        }
        if CommandLine::parse(&image.entrypoint).is_none() {
            return true;
        }
        has_entry_point = true;
    }
    !has_entry_point
}

fn start_by_command(project: &Project<'_>, image: &str, command: &CommandLine) -> Start {
    let name = command.name();
    let names_operator =
        command.program.contains(char::is_alphabetic) && project.name.means_operator(name);
    let names_image = normalized(image).ends_with(&normalized(name));
    if names_operator
        || names_image
        || NAMES_OF_ANY_BINARY.contains(&name)
        || project.name.appears_in(name)
        || may_start_anything(project, image, command)
    {
        return Start::RelatedCommand;
    }
    Start::UnrelatedCommand
}

/// Whether the command is a script that is not in the repository, or that executes its arguments.
fn may_start_anything(project: &Project<'_>, image: &str, command: &CommandLine) -> bool {
    if !command.is_shell_script() {
        return false;
    }
    match read_script(project, command.name(), &project.name.extra_words(image)) {
        Some(script) => executes_its_arguments(&script),
        None => true,
    }
}

/// The arguments that `main` gets from its Dockerfile's `ENTRYPOINT` and `CMD`, and the container's `args`.
fn entry_point_arguments<'t>(
    project: &Project<'t>,
    binaries: &Binaries<'_, 't>,
    container: &Container,
    main: &str,
) -> Vec<String> {
    let mut images = project.builds.images.iter();
    let Some(image) = images.find(|image| binaries.entry_point_of(image) == Some(main)) else {
        return container.args.clone();
    };
    // As in Kubernetes, `args` replace `CMD`.
    let after_entrypoint = if container.args.is_empty() {
        &image.cmd
    } else if image.entrypoint.is_empty() {
        return container.args.clone();
    } else {
        &container.args
    };
    match CommandLine::parse(image.entrypoint.iter().chain(after_entrypoint)) {
        Some(command) => command.arguments,
        None => container.args.clone(),
    }
}
