//! Chooses the values to fill after a refusal.

use super::assumed::Assumed;
use super::references::References;
use super::refusal::Refusal;
use super::templates::{PartId, Templates};
use super::values::{ValuePath, Values};
use crate::checker::package::assumption::AssumptionKind;
use crate::checker::source::Location;
use crate::checker::source::path::{base_name, join};

const MAX_CANDIDATES: usize = 8;
/// The most values that are filled before helm has asked for them.
const MAX_FILLED_AHEAD: usize = 64;
/// With one of these, `required` may be content although the value is empty.
const FALLBACKS: &[&str] = &[
    "and", "coalesce", "default", "include", "or", "printf", "ternary",
];

pub struct Filler<'a> {
    pub templates: &'a Templates<'a>,
    pub values: &'a Values<'a>,
}

impl Filler<'_> {
    /// The full paths of the values that the chart may be asking for.
    pub fn candidates(
        &self,
        clues: &[PartId],
        at_line: &[PartId],
        refusal: &Refusal<'_>,
    ) -> Vec<Candidate> {
        let values = self.values;
        let parts = &self.templates.parts;
        let mut references = References::new(self.templates);
        let mut arguments = Vec::new();
        for &id in at_line {
            arguments.extend(references.values_passed_by(id));
        }
        // The keys of a `dict` are the helper's own names for the values in it.
        let passes_dict = at_line.iter().any(|id| parts[*id].calls("dict"));
        let mut candidates = Vec::new();
        let mut add = |paths: Vec<ValuePath>, may_be_switch| {
            for path in paths {
                let path = values.full_path(&path);
                if candidates.iter().all(|it: &Candidate| it.path != path) {
                    candidates.push(Candidate {
                        path,
                        may_be_switch,
                    });
                }
            }
        };
        if passes_dict && !clues.is_empty() {
            add(arguments, false);
        } else {
            references.arguments = arguments;
        }

        for &clue in clues {
            if parts[clue].calls("required") {
                add(references.values_read_by(clue), false);
            } else if let Some(&condition) = parts[clue].enclosing.first() {
                add(references.values_read_by(condition), true);
            }
        }
        if refusal.is_deliberate {
            add(values_named_in(refusal.message, values), false);
            for &clue in clues {
                for &condition in &parts[clue].enclosing {
                    add(references.values_read_by(condition), false);
                }
            }
        }
        candidates
    }

    /// Fills the values that the chart requires whatever the others are, to save a render for each.
    /// `directory` is that of the chart or subchart which refused.
    pub fn fill_ahead(&self, assumed: &mut Assumed, directory: &str) {
        let values = self.values;
        let own_templates = join(directory, "templates/");
        let references = References::new(self.templates);
        for (id, part) in self.templates.parts.iter().enumerate() {
            let always_runs = part.enclosing.is_empty()
                && part.template.starts_with(&own_templates)
                && !base_name(part.template).starts_with('_');
            if always_runs
                && part.calls("required")
                && !FALLBACKS.iter().any(|function| part.calls(function))
                && assumed.values.len() < MAX_FILLED_AHEAD
                && let [path] = &references.values_read_by(id)[..]
                && part.text.contains(&format!(".Values.{path}"))
            {
                let path = values.full_path(path);
                if let Some(filling) = values.fillings(&path, assumed).first()
                    && filling.kind != AssumptionKind::Switch
                {
                    assumed.fill(&path, filling, Some(&part.location()));
                }
            }
        }
    }

    /// Tries each candidate alone, then all together, and then each with its other fillings.
    pub fn fill(
        &self,
        assumed: &Assumed,
        candidates: &[Candidate],
        asked_at: Option<&Location>,
    ) -> Vec<Assumed> {
        let (mut first_choices, mut other_choices) = (Vec::new(), Vec::new());
        let mut all = assumed.clone();
        for Candidate {
            path,
            may_be_switch,
        } in candidates
        {
            let has_fields = candidates.iter().any(|other| path.is_above(&other.path));
            if has_fields || first_choices.len() == MAX_CANDIDATES {
                continue;
            }
            for (rank, filling) in self.values.fillings(path, assumed).iter().enumerate() {
                let is_switch = filling.value.is_boolean();
                if is_switch && !may_be_switch {
                    continue;
                }
                let mut one = assumed.clone();
                one.fill(path, filling, asked_at);
                if rank == 0 && !is_switch {
                    first_choices.push(one);
                    all.fill(path, filling, asked_at);
                } else {
                    other_choices.push(one);
                }
            }
        }
        if first_choices.len() > 1 {
            first_choices.push(all);
        }
        first_choices.extend(other_choices);
        first_choices
    }
}

pub struct Candidate {
    path: ValuePath,
    /// The refusal depends on it directly. Turning on any other switch would only change the subject.
    may_be_switch: bool,
}

/// The values that a message speaks of, as in "please set auth.token".
fn values_named_in(message: &str, values: &Values<'_>) -> Vec<ValuePath> {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c);
    let mut paths = Vec::new();
    for word in message.split(is_separator) {
        let word = word.trim_matches('.');
        let path = ValuePath::parse(word.strip_prefix("Values.").unwrap_or(word));
        if word.contains('.') || values.is_declared(&values.full_path(&path)) {
            paths.push(path);
        }
    }
    // A dotted word may also be a host's name or a file's.
    paths.sort_by_key(|path| !values.is_declared(&values.full_path(path)));
    paths
}
