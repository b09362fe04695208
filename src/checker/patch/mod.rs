//! Turns the fixes of a report's errors into changes to files, for `--fix` and for `git apply`.

mod lines;
mod role;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use similar::TextDiff;

use crate::checker::confidence::Severity;
use crate::checker::rbac::PolicyRule;
use crate::checker::rules::{Edit, Finding, Fix, Form};
use crate::checker::source::Tree;
use crate::checker::source::path::directory;
use lines::Lines;

#[derive(Default)]
pub struct Patch {
    /// By their path.
    pub files: BTreeMap<String, ChangedFile>,
    /// The titles of the errors that it fixes.
    pub fixed: Vec<String>,
    pub left: Vec<LeftError>,
    /// What to run afterwards, so that the markers that it adds take effect.
    pub commands: BTreeSet<String>,
}

pub struct ChangedFile {
    /// `None` for a new file.
    pub before: Option<String>,
    pub after: String,
}

/// An error that a person has to fix.
pub struct LeftError {
    pub title: String,
    pub why: String,
}

/// The errors that share one fix.
struct Group<'a> {
    fix: Option<&'a Fix>,
    errors: Vec<&'a Finding>,
}

impl Patch {
    /// `tree` is the revision that the findings are for.
    pub fn for_errors(findings: &[Finding], tree: &Tree) -> Self {
        let mut groups = group_by_fix(findings);
        // An edit moves only the lines below it, so the lowest goes first.
        groups.sort_by_key(|group| {
            let edit = group.fix.and_then(|fix| fix.edit.as_ref());
            Reverse(edit.map(|edit| edit.after_line))
        });
        let mut patch = Self::default();
        for group in groups {
            let verbs = group.verbs();
            let title = group.errors[0].title_with_verbs(&verbs);
            match patch.apply(group.fix, &verbs, tree) {
                Ok(()) => patch.fixed.push(title),
                Err(why) => patch.left.push(LeftError { title, why }),
            }
        }
        patch
            .files
            .retain(|_, file| file.before.as_ref() != Some(&file.after));
        patch
    }

    /// In the unified format. `None` if it changes nothing.
    pub fn diff(&self) -> Option<String> {
        if self.files.is_empty() {
            return None;
        }
        let mut diff = String::new();
        for (path, file) in &self.files {
            let old_name = match file.before {
                Some(_) => format!("a/{path}"),
                None => "/dev/null".to_owned(),
            };
            let before = file.before.as_deref().unwrap_or_default();
            diff += &TextDiff::from_lines(before, file.after.as_str())
                .unified_diff()
                .header(&old_name, &format!("b/{path}"))
                .to_string();
        }
        Some(diff)
    }

    /// An error says why the fix is left to a person.
    fn apply(&mut self, fix: Option<&Fix>, verbs: &[&str], tree: &Tree) -> Result<(), String> {
        let Some(fix) = fix else {
            return Err("it has no fix to apply".to_owned());
        };
        if let Some(danger) = &fix.danger {
            return Err(format!("granting it is a risk: {danger}"));
        }
        let Some(edit) = &fix.edit else {
            return Err(match &fix.regenerate {
                Some(command) => format!("the role is generated, so run {command}"),
                None => "its fix is not an edit that a program can make".to_owned(),
            });
        };
        let Some(addition) = &fix.addition else {
            return self.insert(edit, &edit.text, tree);
        };
        // The fix may also have verbs that are waived, or that are not errors.
        let mut rule = addition.rule.clone();
        rule.verbs.retain(|verb| verbs.contains(&verb.as_str()));
        if !is_plain(&rule) {
            return Err("its rule has characters that a template could act on".to_owned());
        }
        if addition.form == Form::Rule {
            let indent = edit.text.len() - edit.text.trim_start().len();
            return self.change(edit, tree, |lines| {
                role::add_rule(lines, edit.after_line as usize, indent, &rule);
            });
        }
        self.insert(edit, &addition.reworded(&edit.text, &rule), tree)?;
        self.commands.extend(fix.regenerate.clone());
        Ok(())
    }

    fn insert(&mut self, edit: &Edit, text: &str, tree: &Tree) -> Result<(), String> {
        self.change(edit, tree, |lines| {
            if lines.contains(text) {
                return;
            }
            lines.insert(edit.after_line as usize, text);
            let has_other_objects = edit.after_line == 0 && lines.len() > text.lines().count();
            if has_other_objects {
                lines.insert(text.lines().count(), "---\n");
            }
        })
    }

    fn change(
        &mut self,
        edit: &Edit,
        tree: &Tree,
        change: impl FnOnce(&mut Lines),
    ) -> Result<(), String> {
        let file = match self.files.remove(&edit.path) {
            Some(file) => file,
            None => open(edit, tree)?,
        };
        let mut lines = Lines::of(&file.after);
        change(&mut lines);
        let after = lines.into_text();
        self.files
            .insert(edit.path.clone(), ChangedFile { after, ..file });
        Ok(())
    }
}

impl Group<'_> {
    fn verbs(&self) -> Vec<&str> {
        let errors = self.errors.iter();
        let verbs: BTreeSet<&str> = errors.filter_map(|error| error.about.verb()).collect();
        verbs.into_iter().collect()
    }
}

fn group_by_fix(findings: &[Finding]) -> Vec<Group<'_>> {
    let mut groups: Vec<Group<'_>> = Vec::new();
    for finding in findings {
        if finding.severity != Severity::Error {
            continue;
        }
        let fix = finding.fix.as_ref();
        match groups
            .iter_mut()
            .find(|group| fix.is_some() && group.fix == fix)
        {
            Some(group) => group.errors.push(finding),
            None => groups.push(Group {
                fix,
                errors: vec![finding],
            }),
        }
    }
    groups
}

fn open(edit: &Edit, tree: &Tree) -> Result<ChangedFile, String> {
    let path = &edit.path;
    let is_new = tree.entry(path).is_none();
    if !is_inside(path, tree) || (is_new && edit.after_line > 0) {
        return Err(format!("`{path}` is not a plain file of this checkout"));
    }
    if is_new {
        return Ok(ChangedFile {
            before: None,
            after: String::new(),
        });
    }
    let bytes = tree.read(path);
    let bytes = bytes.map_err(|error| format!("`{path}` cannot be read: {error}"))?;
    let text = String::from_utf8(bytes).map_err(|_| format!("`{path}` is not in UTF-8"))?;
    if text.lines().count() < edit.after_line as usize {
        return Err(format!("`{path}` has changed"));
    }
    Ok(ChangedFile {
        before: Some(text.clone()),
        after: text,
    })
}

/// Whether writing to the path follows no link, and stays under the tree's root.
fn is_inside(path: &str, tree: &Tree) -> bool {
    let mut parts = path.split('/');
    if parts.any(|part| matches!(part, "" | ".." | ".git")) || path.contains(char::is_control) {
        return false;
    }
    let mut ancestor = path;
    while !ancestor.is_empty() {
        if tree.entry(ancestor).is_some_and(|entry| entry.is_symlink) {
            return false;
        }
        ancestor = directory(ancestor);
    }
    true
}

/// A rule's words come from the checked code, and may be anything.
fn is_plain(rule: &PolicyRule) -> bool {
    let lists = [
        &rule.api_groups,
        &rule.resources,
        &rule.resource_names,
        &rule.verbs,
    ];
    let mut characters = lists.into_iter().flatten().flat_map(|word| word.chars());
    characters.all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c))
}
