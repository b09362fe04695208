//! Turns a Go file into the compact form that the evaluator reads.

mod comments;
mod declarations;
mod expressions;
mod generated;
pub mod ir;
mod new_calls;
mod node;
mod statements;

use std::borrow::Cow;

pub use comments::is_built;
use declarations::Lowering;
use ir::File;
use node::Syntax;

/// A larger file is data or generated, and its syntax tree would take a hundred times its size.
pub const MAX_FILE_BYTES: u64 = 1 << 20;

/// Parses a Go file and converts it to the IR. A file that does not parse has a `problem`, and as
/// much content as could be read.
pub fn lower(source: &str) -> File {
    if let Some(file) = generated::summarise(source) {
        return file;
    }
    if source.len() as u64 > MAX_FILE_BYTES {
        return File::unreadable(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));
    }
    let mut text = Cow::Borrowed(source);
    let mut tree = node::parse(source);
    let has_error = tree
        .as_ref()
        .is_some_and(|tree| tree.root_node().has_error());
    if has_error && source.contains("new(") {
        text = Cow::Owned(new_calls::rename(source));
        tree = node::parse(&text);
    }
    let Some(tree) = tree else {
        return File::unreadable("it does not parse as Go".into());
    };
    let syntax = Syntax::new(&tree, &text);
    let mut file = Lowering::file(&syntax);
    file.syntax_nodes = tree.root_node().descendant_count();
    if let Some(line) = syntax.first_error {
        file.problem = Some(format!("it does not parse as Go at line {line}"));
    } else if let Some(line) = syntax.too_deep {
        file.problem = Some(format!("it is nested too deeply at line {line}"));
    }
    file
}

/// The name in a file's `package` clause, found without parsing.
pub fn package_name(source: &str) -> Option<&str> {
    let mut rest = source.trim_start();
    while rest.starts_with("//") || rest.starts_with("/*") {
        let end_of_comment = if rest.starts_with("//") { "\n" } else { "*/" };
        let (_comment, after) = rest.split_once(end_of_comment)?;
        rest = after.trim_start();
    }
    let clause = rest.strip_prefix("package")?.trim_start();
    clause
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .next()
}
