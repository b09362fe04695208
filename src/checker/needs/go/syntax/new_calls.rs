//! The grammar is older than Go 1.26, in which `new` also takes an expression. It does parse such
//! a call if the function has another name.

use super::node;

/// The name that `new` is given. It is as long, so that nothing in the file moves.
pub const ALIAS: &str = "n_w";
/// A longer argument is taken for an expression.
const MAX_TYPE_BYTES: usize = 400;
/// Each call costs a parse. Any further ones are left alone, and are reported if they do not parse.
const MAX_CALLS: usize = 2000;

/// `source`, with each call of `new` renamed unless its argument is a type.
pub fn rename(source: &str) -> String {
    let mut renamed = source.to_owned();
    for (start, call) in source.match_indices("new(").take(MAX_CALLS) {
        let is_end_of_name =
            source[..start].ends_with(|c: char| c.is_alphanumeric() || "_.".contains(c));
        if !is_end_of_name && !argument(&source[start + call.len()..]).is_some_and(is_type) {
            renamed.replace_range(start..start + ALIAS.len(), ALIAS);
        }
    }
    renamed
}

/// The text up to the parenthesis that closes the call.
fn argument(rest: &str) -> Option<&str> {
    let mut depth = 0;
    for (index, byte) in rest.bytes().take(MAX_TYPE_BYTES).enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' if depth == 0 => return Some(&rest[..index]),
            b')' => depth -= 1,
            _ => {}
        }
    }
    None
}

fn is_type(text: &str) -> bool {
    let text = text.trim().trim_end_matches(',');
    let tree = node::parse(&format!("package p\nvar _ {text}\n"));
    tree.is_some_and(|tree| !tree.root_node().has_error())
}
