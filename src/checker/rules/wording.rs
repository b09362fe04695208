//! Lists and suggestions in messages.

/// The most names that are searched for the one that was probably meant.
pub const MAX_SUGGESTION_CANDIDATES: usize = 200;

/// As in "a, b and c".
pub fn join_with_and(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

/// As in "a, b and c", or "a, b and 7 more".
pub fn join_first_few(items: &[String]) -> String {
    match items {
        [first, second, rest @ ..] if rest.len() > 1 => {
            format!("{first}, {second} and {} more", rest.len())
        }
        few => join_with_and(few),
    }
}
