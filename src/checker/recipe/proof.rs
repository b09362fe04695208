//! Judges a render with stand-in images: they must be in place, and no other image may have changed.

use std::collections::BTreeSet;

use super::images::Replacements;
use super::reference::Reference;
use super::words::{Role, Word, Words};

pub const STAND_IN_REGISTRY: &str = "bowsprit.invalid/stand-in";

/// The repositories of the images in a render. Those of its containers come first.
pub fn repositories(words: &Words) -> Vec<String> {
    let mut of_containers = BTreeSet::new();
    let mut mentioned = BTreeSet::new();
    for word in words.values() {
        let Some(image) = word.image() else {
            continue;
        };
        if word.is_container() {
            of_containers.insert(image.repository);
        } else if image.has_version() {
            mentioned.insert(image.repository);
        }
    }
    let only_mentioned = mentioned.difference(&of_containers);
    of_containers
        .iter()
        .chain(only_mentioned)
        .cloned()
        .collect()
}

pub fn holds(before: &Words, after: &Words, replacements: &Replacements) -> bool {
    for (place, word) in before {
        let now = after.get(place).map(|word| word.text.as_str());
        if !is_as_expected(word, now, replacements) {
            return false;
        }
    }
    for (place, word) in after {
        let was_judged = before.get(place).is_some_and(|old| old.image().is_some());
        let is_suspect = word.is_container() || word.text.contains(STAND_IN_REGISTRY);
        let is_wanted = || replacements.values().any(|image| runs(&word.text, image));
        if !was_judged && is_suspect && !is_wanted() {
            return false;
        }
    }
    let is_in_place = |image: &Reference| after.values().any(|word| runs(&word.text, image));
    replacements.values().all(is_in_place)
}

/// Whether a container whose image is `name` runs `image`. Beside a digest, the tag is ignored.
fn runs(name: &str, image: &Reference) -> bool {
    let mut named = Reference::unchecked(name);
    if named.digest.is_some() {
        named.tag = None;
    }
    named == *image
}

fn is_as_expected(before: &Word, now: Option<&str>, replacements: &Replacements) -> bool {
    let Some(image) = before.image() else {
        return true;
    };
    let is_unchanged = now == Some(before.text.as_str());
    let Some(replacement) = replacements.get(&image.repository) else {
        return is_unchanged;
    };
    let is_replaced = now.is_some_and(|name| runs(name, replacement));
    if before.is_container() {
        return is_replaced;
    }
    let is_bare_repository = before.role == Role::Mention && !image.has_version();
    let has_moved = is_bare_repository && now == Some(replacement.repository.as_str());
    is_replaced || has_moved || is_unchanged
}
