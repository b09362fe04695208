//! Finds the words of rendered objects that may name an image, so that two renders can be compared.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::reference::Reference;
use crate::checker::package::yaml::{self, Node};

/// How every made-up value starts.
pub const STAND_IN: &str = "bowsprit";
/// No image has a longer name.
const MAX_WORD_BYTES: usize = 500;

/// A hash of the way to a word: its object, the keys that lead to it, and its position in the text.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(u64);

impl Place {
    fn then(self, step: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        (self, step).hash(&mut hasher);
        Self(hasher.finish())
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Word {
    pub text: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// The image of a container that the install starts.
    Container,
    /// The image of a container that only `helm test` starts.
    Test,
    /// Any other field called `image`, as in a custom resource.
    Field,
    /// Part of some other text, such as an argument or a ConfigMap. It may name a repository and
    /// leave the tag to another word.
    Mention,
}

impl Word {
    pub fn is_container(&self) -> bool {
        self.role == Role::Container
    }

    /// The image, or the registry, that the word names.
    pub fn image(&self) -> Option<Reference> {
        if self.role != Role::Mention {
            return Some(Reference::unchecked(&self.text));
        }
        let reference = Reference::parse(&self.text)?;
        let (first_part, _) = reference.repository.split_once('/')?;
        if reference.has_version() || first_part.contains(['.', ':']) {
            return Some(reference);
        }
        None
    }
}

pub type Words = BTreeMap<Place, Word>;

/// `None` if `rendered` is not YAML.
pub fn words_of(rendered: &str) -> Option<Words> {
    let mut words = Words::new();
    // An object's name may be random or hold the tag, so objects are told apart by their order.
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    // CRDs are most of many renders, and the slowest part to parse.
    let documents = rendered.split_inclusive("\n---");
    let rendered: String = documents
        .filter(|text| !text.contains("\nkind: CustomResourceDefinition\n"))
        .collect();
    let read = yaml::each_document(&rendered, |object| {
        let kind = object.get("kind").text();
        if matches!(kind, "CustomResourceDefinition" | "Secret") {
            return Ok(());
        }
        let count = counts.entry(kind.to_owned()).or_default();
        *count += 1;
        let hooks = object.at("metadata.annotations").get("helm.sh/hook");
        let is_test = hooks.text().starts_with("test");
        let mut walk = Walk {
            words: &mut words,
            role_of_containers: if is_test { Role::Test } else { Role::Container },
        };
        walk.node(&object, Place::default().then(kind).then(*count), "");
        Ok(())
    });
    read.ok()?;
    Some(words)
}

struct Walk<'a> {
    words: &'a mut Words,
    role_of_containers: Role,
}

impl Walk<'_> {
    /// `parent_key` is the nearest key above `node`.
    fn node(&mut self, node: &Node<'_>, place: Place, parent_key: &str) {
        for (key, value) in node.entries() {
            if key == "image"
                && let Some(image) = value.non_empty()
            {
                let is_in_pod = matches!(parent_key, "containers" | "initContainers");
                let word = Word {
                    text: shortened(image.trim()),
                    role: if is_in_pod {
                        self.role_of_containers
                    } else {
                        Role::Field
                    },
                };
                self.words.insert(place.then(key), word);
            } else {
                self.node(value, place.then(key), key);
            }
        }
        for (index, item) in node.items().iter().enumerate() {
            match item.get("name").non_empty() {
                Some(name) => self.node(item, place.then(name), parent_key),
                None => self.node(item, place.then(index), parent_key),
            }
        }
        self.text(node.text(), place);
    }

    fn text(&mut self, text: &str, place: Place) {
        let is_separator = |c: char| c.is_whitespace() || "\"'=,[]{}()".contains(c);
        for (index, text) in text.split(is_separator).enumerate() {
            if text.contains('/') || text.contains(STAND_IN) {
                let word = Word {
                    text: shortened(text),
                    role: Role::Mention,
                };
                self.words.insert(place.then(index), word);
            }
        }
    }
}

fn shortened(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_WORD_BYTES)].to_owned()
}
