//! Follows a container's command through shells and mounted scripts, to the kubectl commands in it.

use std::collections::BTreeSet;

use super::kubectl::{self, Data, Surroundings, Unknown};
use super::request::Request;
use super::shell::{self, Input, UNKNOWN, Variables};
use crate::checker::needs::Doubts;
use crate::checker::source::path::base_name;

const SHELLS: &str = "sh bash ash dash zsh";
/// These run the command that is among their arguments.
const WRAPPERS: &str = "exec env command time timeout nohup xargs tini dumb-init";
/// These pass objects on, perhaps with other names.
const FILTERS: &str = "sed grep egrep jq yq awk cut tr head tail sort uniq tee envsubst";
/// These cannot call the API server.
const LOCAL_PROGRAMS: &str = ": [ [[ base64 basename break cat cd chmod continue cp date dirname echo exit \
    export expr false for local ls mkdir mktemp mv openssl printf read readonly return rm seq set shift \
    sleep test touch true unset wait wc which";

const MAX_SCRIPT_DEPTH: usize = 5;
const MAX_REQUESTS: usize = 2000;

fn is_one_of(programs: &str, program: &str) -> bool {
    programs.split(' ').any(|known| known == program)
}

pub struct KubectlRequest {
    pub subcommand: String,
    pub request: Request,
}

/// What was found in the commands of one container.
#[derive(Default)]
pub struct Found {
    pub requests: Vec<KubectlRequest>,
    pub runs_kubectl: bool,
    /// Why the first kubectl command that was not understood was not.
    pub unknown: Option<Unknown>,
    /// Whether it also runs something that may make requests of its own.
    pub runs_other_programs: bool,
}

pub struct Follower<'a> {
    surroundings: &'a Surroundings<'a>,
    variables: Variables,
    functions: BTreeSet<String>,
    depth: usize,
    /// Whether `kubectl config` may have changed who kubectl is.
    has_changed_credentials: bool,
    found: Found,
}

impl<'a> Follower<'a> {
    pub fn new(surroundings: &'a Surroundings<'a>, variables: Variables) -> Self {
        Self {
            surroundings,
            variables,
            functions: BTreeSet::new(),
            depth: 0,
            has_changed_credentials: false,
            found: Found::default(),
        }
    }

    pub fn follow(mut self, words: &[String]) -> Found {
        self.run(words, &Data::Unknown, Doubts::NONE);
        self.found
    }

    /// Returns what the command prints.
    fn run(&mut self, words: &[String], input: &Data, doubts: Doubts) -> Data {
        let Some((path, arguments)) = words.split_first() else {
            return Data::Unknown;
        };
        let program = base_name(path);
        if program == "kubectl" {
            return self.run_kubectl(arguments, input, doubts);
        }
        if is_one_of(WRAPPERS, program) || self.functions.contains(program) {
            return self.run_wrapped(program, arguments, input, doubts);
        }
        if is_one_of(SHELLS, program) || matches!(program, "." | "source") {
            let script = self.script_of_shell(arguments);
            self.run_script(script, doubts);
        } else if let Some(script) = self.surroundings.files.get(path) {
            self.run_script(is_shell_script(script).then_some(script), doubts);
        } else if is_one_of(FILTERS, program) || is_one_of(LOCAL_PROGRAMS, program) {
            return self.output_of(program, arguments, input);
        } else {
            self.found.runs_other_programs = true;
        }
        Data::Unknown
    }

    fn run_kubectl(&mut self, arguments: &[String], input: &Data, doubts: Doubts) -> Data {
        self.found.runs_kubectl = true;
        let outcome = if self.has_changed_credentials || self.variables.contains_key("KUBECONFIG") {
            Err(Unknown::Credentials)
        } else if self.found.requests.len() > MAX_REQUESTS || !self.surroundings.budget.spend(0) {
            Err(Unknown::Objects)
        } else {
            kubectl::run(arguments, input, self.surroundings)
        };
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(unknown) => {
                self.has_changed_credentials |= arguments.iter().any(|word| word == "config")
                    && matches!(unknown, Unknown::Credentials);
                self.found.unknown.get_or_insert(unknown);
                return Data::Unknown;
            }
        };
        for mut request in outcome.requests {
            request.doubts |= doubts;
            let subcommand = outcome.subcommand.clone();
            self.found.requests.push(KubectlRequest {
                subcommand,
                request,
            });
        }
        outcome.output
    }

    /// The wrapper's own options are not known, so its command starts at the first known program.
    fn run_wrapped(
        &mut self,
        wrapper: &str,
        arguments: &[String],
        input: &Data,
        doubts: Doubts,
    ) -> Data {
        let start = arguments.iter().position(|word| {
            let program = base_name(word);
            program == "kubectl"
                || is_one_of(SHELLS, program)
                || self.surroundings.files.get(word).is_some()
        });
        let Some(start) = start else {
            // A function's own commands have been read where it is defined.
            self.found.runs_other_programs |= !self.functions.contains(wrapper);
            return Data::Unknown;
        };
        let (options, command) = arguments.split_at(start);
        if wrapper == "xargs" {
            return self.run(&with_xargs_input(options, command), input, doubts);
        }
        // `command -v kubectl` only looks for it, and `log kubectl` only prints its name.
        if command.len() == 1 && base_name(&command[0]) == "kubectl" {
            return Data::Unknown;
        }
        self.run(command, input, doubts)
    }

    /// The script after `-c`, or else the file that the shell is given.
    fn script_of_shell<'w>(&self, arguments: &'w [String]) -> Option<&'w str>
    where
        'a: 'w,
    {
        let mut is_inline = false;
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            if !argument.starts_with(['-', '+']) {
                if is_inline {
                    return Some(argument);
                }
                return self.surroundings.files.get_argument(argument);
            }
            if !argument.starts_with("--") {
                is_inline |= argument.contains('c');
                if argument.contains('o') {
                    // This is the option's name, as in `-o pipefail`.
                    arguments.next();
                }
            }
        }
        None
    }

    fn run_script(&mut self, text: Option<&str>, doubts: Doubts) {
        let budget = self.surroundings.budget;
        let Some(text) =
            text.filter(|text| self.depth < MAX_SCRIPT_DEPTH && budget.spend(text.len()))
        else {
            self.found.runs_other_programs = true;
            return;
        };
        let script = shell::parse(&text.replace("\r\n", "\n"), &mut self.variables);
        self.found.runs_other_programs |= script.is_cut;
        self.functions.extend(script.functions);
        self.depth += 1;
        let mut outputs: Vec<Data> = Vec::new();
        for command in script.commands {
            let input = match command.input {
                Input::Inherited => Data::Unknown,
                Input::Text(text) => Data::Text(text),
                Input::File(path) => self.content_of(&path),
                Input::Pipe(index) => outputs
                    .get_mut(index)
                    .map(std::mem::take)
                    .unwrap_or_default(),
            };
            outputs.push(self.run(&command.words, &input, doubts | command.doubts));
        }
        self.depth -= 1;
    }

    fn output_of(&self, program: &str, arguments: &[String], input: &Data) -> Data {
        match (program, arguments, input) {
            ("cat", [], Data::Text(text)) if self.surroundings.budget.spend(text.len()) => {
                input.clone()
            }
            ("cat", [path], _) => self.content_of(path),
            ("echo", [text], _) => Data::Text(text.clone()),
            (_, _, Data::Objects(objects)) if is_one_of(FILTERS, program) && objects.len() == 1 => {
                Data::Objects(vec![objects[0].edited()])
            }
            _ => Data::Unknown,
        }
    }

    fn content_of(&self, path: &str) -> Data {
        match self.surroundings.files.get_argument(path) {
            Some(text) if self.surroundings.budget.spend(text.len()) => Data::Text(text.to_owned()),
            _ => Data::Unknown,
        }
    }
}

fn is_shell_script(text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default();
    let mut words = first_line.split([' ', '/']);
    !first_line.starts_with("#!") || words.any(|word| is_one_of(SHELLS, word))
}

/// xargs puts each item in place of the text after `-I`, or else at the end.
fn with_xargs_input(options: &[String], command: &[String]) -> Vec<String> {
    let unknown = UNKNOWN.to_string();
    let options = options.join(" ");
    let marker = options
        .split_once("-I")
        .and_then(|(_, rest)| rest.split_whitespace().next());
    match marker {
        Some(marker) => command
            .iter()
            .map(|word| word.replace(marker, &unknown))
            .collect(),
        None => [command, &[unknown]].concat(),
    }
}
