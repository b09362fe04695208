//! Leaves out a chart's tests where they would stand in the way of setting an image.
//!
//! A test's pod may take the operator's repository with some other tag. Moving the repository would
//! then point it at an image that was never built.

use serde_json::Value;

use super::values::is_plain;
use crate::checker::package::{ChartTrials, Error};
use crate::checker::recipe::reference::split_version;
use crate::checker::recipe::words::{Role, Words, words_of};

pub struct TestsOff {
    /// Such as `tests.enabled=false`.
    pub setting: String,
    pub rendered: Words,
}

/// If it returns a setting, every later render of `trials` has it too.
pub fn switch_off(
    trials: &mut ChartTrials,
    values: &Value,
    before: &Words,
) -> Result<Option<TestsOff>, Error> {
    if !has_test_with_other_tag(before) {
        return Ok(None);
    }
    let Some(key) = switch_for_tests(values) else {
        return Ok(None);
    };
    let setting = format!("{key}=false");
    trials.user_sets().push(setting.clone());
    if let Some(rendered) = trials.render(Vec::new())?.as_deref().and_then(words_of)
        && !has_test_with_other_tag(&rendered)
        && images(&rendered, Role::Container) == images(before, Role::Container)
    {
        return Ok(Some(TestsOff { setting, rendered }));
    }
    trials.user_sets().pop();
    Ok(None)
}

fn has_test_with_other_tag(words: &Words) -> bool {
    let containers = images(words, Role::Container);
    images(words, Role::Test).iter().any(|test| {
        let shares_repository = |image: &&str| split_version(image).0 == split_version(test).0;
        !containers.contains(test) && containers.iter().any(shares_repository)
    })
}

fn images(words: &Words, role: Role) -> Vec<&str> {
    let with_role = words.values().filter(|word| word.role == role);
    let mut images: Vec<&str> = with_role.map(|word| word.text.as_str()).collect();
    images.sort_unstable();
    images
}

fn switch_for_tests(values: &Value) -> Option<String> {
    for (name, value) in values.as_object()? {
        if name.to_lowercase().contains("test") && value["enabled"] == true && is_plain(name) {
            return Some(format!("{name}.enabled"));
        }
    }
    None
}
