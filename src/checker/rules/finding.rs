//! One problem that a rule found.

use serde::{Deserialize, Serialize};

use super::Rule;
use super::finding_json::FindingJson;
use super::fix::Fix;
use super::wording::join_with_and;
use crate::checker::confidence::{Caveat, Severity};
use crate::checker::grants::{Access, Holder};
use crate::checker::needs::{Doubt, Doubts};
use crate::checker::source::Location;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "FindingJson", from = "FindingJson")]
pub struct Finding {
    pub rule: Rule,
    /// The rule's severity, lowered by `doubts`. Change it only through [`Self::add_doubts`].
    pub severity: Severity,
    pub doubts: Doubts,
    pub about: About,
    /// One sentence, without its full stop.
    pub title: String,
    /// Any further sentences.
    pub detail: String,
    /// The best evidence comes first.
    pub evidence: Vec<Location>,
    pub fix: Option<Fix>,
    /// The functions from `main` to the first line of evidence.
    pub call_path: Vec<String>,
    pub chart: Option<String>,
    pub profiles: Vec<String>,
    /// The flag that shows it, if only `--explore` found it.
    pub set: Option<String>,
    /// The other packages with the same gap, once findings are joined for people to read.
    pub other_packages: Vec<String>,
}

/// What a finding is about. Waivers match on it, and so does the comparison with the base.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum About {
    /// A permission that someone lacks, or should not have.
    Access(Access),
    /// A part of a rule, in a role or in the settings.
    PolicyRule {
        role: Option<String>,
        verb: Option<String>,
        group: Option<String>,
        resource: Option<String>,
    },
    /// A workload or a binding, with the account that it names.
    Object {
        name: String,
        holder: Option<Holder>,
    },
    Waiver {
        reason: String,
    },
    /// Nothing more specific than the package.
    Package,
}

impl About {
    pub fn access(&self) -> Option<&Access> {
        match self {
            Self::Access(access) => Some(access),
            _ => None,
        }
    }

    pub fn holder(&self) -> Option<&Holder> {
        match self {
            Self::Access(access) => Some(&access.holder),
            Self::Object { holder, .. } => holder.as_ref(),
            _ => None,
        }
    }

    pub fn verb(&self) -> Option<&str> {
        match self {
            Self::Access(access) => Some(access.action.verb()),
            Self::PolicyRule { verb, .. } => verb.as_deref(),
            _ => None,
        }
    }

    pub fn group(&self) -> Option<&str> {
        match self {
            Self::Access(access) => access.action.group(),
            Self::PolicyRule { group, .. } => group.as_deref(),
            _ => None,
        }
    }

    pub fn resource(&self) -> Option<&str> {
        match self {
            Self::Access(access) => Some(access.action.resource()),
            Self::PolicyRule { resource, .. } => resource.as_deref(),
            _ => None,
        }
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Access(access) => access.name.as_deref(),
            Self::PolicyRule { role, .. } => role.as_deref(),
            Self::Object { name, .. } => Some(name),
            Self::Waiver { reason } => Some(reason),
            Self::Package => None,
        }
    }
}

/// What makes two findings in one chart the same, wherever their lines have moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity<'a> {
    pub rule: &'static str,
    pub holder: Option<&'a Holder>,
    pub group: Option<&'a str>,
    pub resource: Option<&'a str>,
    pub verb: Option<&'a str>,
    pub name: Option<&'a str>,
}

impl Finding {
    pub fn new(rule: Rule, about: About, title: String) -> Self {
        Self {
            rule,
            severity: rule.definition().severity,
            doubts: Doubts::NONE,
            about,
            title,
            detail: String::new(),
            evidence: Vec::new(),
            fix: None,
            call_path: Vec::new(),
            chart: None,
            profiles: Vec::new(),
            set: None,
            other_packages: Vec::new(),
        }
    }

    pub fn about_access(rule: Rule, access: Access) -> Self {
        let title = access_title(rule, &access, &[access.action.verb()]);
        Self::new(rule, About::Access(access), title)
    }

    /// The title for this finding together with others that differ from it only in their verbs.
    pub fn title_with_verbs(&self, verbs: &[&str]) -> String {
        match &self.about {
            About::Access(access) if verbs.len() > 1 => access_title(self.rule, access, verbs),
            _ => self.title.clone(),
        }
    }

    pub fn message(&self) -> String {
        if self.detail.is_empty() {
            return format!("{}.", self.title);
        }
        format!("{}. {}", self.title, self.detail)
    }

    pub fn add_detail(&mut self, sentence: impl AsRef<str>) {
        if !self.detail.is_empty() {
            self.detail.push(' ');
        }
        self.detail.push_str(sentence.as_ref());
    }

    pub fn add_doubts(&mut self, doubts: impl Into<Doubts>) {
        self.doubts |= doubts.into();
        self.severity = self.severity.lowered_by(self.doubts);
    }

    pub fn add_caveat(&mut self, caveat: &Caveat) {
        self.add_detail(&caveat.explanation);
        if let Some(doubt) = caveat.doubt {
            self.add_doubts(doubt);
        }
    }

    /// Adds a doubt, and says so in the message if it lowers the finding.
    pub fn add_stated_doubt(&mut self, doubt: Doubt) {
        let before = self.severity;
        self.add_doubts(doubt);
        if self.severity < before {
            self.add_detail(doubt.sentence());
        }
    }

    /// Records that the base could not be checked, so the change may not have caused this.
    pub fn doubt_age(&mut self) {
        self.add_doubts(Doubt::BaseUnchecked);
        self.add_detail(Doubt::BaseUnchecked.sentence());
    }

    pub fn identity(&self) -> Identity<'_> {
        let name = match &self.about {
            // It is the same gap if a change makes the object's name known or unknown.
            About::Access(_) => None,
            other => other.name(),
        };
        Identity {
            rule: self.rule.name(),
            holder: self.about.holder(),
            group: self.about.group(),
            resource: self.about.resource(),
            verb: self.about.verb(),
            name,
        }
    }
}

fn access_title(rule: Rule, access: &Access, verbs: &[&str]) -> String {
    let verbs: Vec<_> = verbs.iter().map(|verb| format!("`{verb}`")).collect();
    let described = format!(
        "{} on {}",
        join_with_and(&verbs),
        access.target().describe()
    );
    match rule.definition().access_title {
        Some(title) => title(&access.holder, &described),
        None => format!("`{}` lacks {described}", access.holder),
    }
}
