//! Turns a Go file into the compact form that the evaluator reads.

mod comments;
mod declarations;
mod expressions;
mod generated;
pub mod ir;
mod node;
mod statements;

use std::sync::LazyLock;

use regex::Regex;

pub use comments::is_built;
use declarations::Lowering;
use ir::File;
use node::Syntax;

/// A larger file is data or generated, and its syntax tree would take a hundred times its size.
pub const MAX_FILE_BYTES: u64 = 1 << 20;

static NEW: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bnew\(([^\[m]|m[^a]|ma[^p])").unwrap());

pub fn lower(source: &str) -> File {
    if let Some(file) = generated::summarise(source) {
        return file;
    }
    if source.len() as u64 > MAX_FILE_BYTES {
        let problem = format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20);
        return File {
            problem: Some(problem),
            ..File::default()
        };
    }
    let mut text = std::borrow::Cow::Borrowed(source);
    let mut tree = node::parse(source);
    if tree
        .as_ref()
        .is_some_and(|tree| tree.root_node().has_error())
        && source.contains("new(")
    {
        // The grammar predates `new(expression)`, but reads it under any other name.
        text = NEW.replace_all(source, format!("{}($1", expressions::NEW_ALIAS));
        tree = node::parse(&text);
    }
    let Some(tree) = tree else {
        return File {
            problem: Some("it does not parse as Go".into()),
            ..File::default()
        };
    };
    let syntax = Syntax::new(&tree, &text);
    let mut file = Lowering::file(&syntax);
    file.problem = match (syntax.first_error, syntax.too_deep) {
        (Some(line), _) => Some(format!("it does not parse as Go at line {line}")),
        (_, Some(line)) => Some(format!("it is nested too deeply at line {line}")),
        _ => None,
    };
    file
}

/// The name in a file's `package` clause, found without parsing.
pub fn package_name(source: &str) -> Option<&str> {
    let mut rest = source.trim_start();
    loop {
        rest = if rest.starts_with("//") {
            rest.split_once('\n')?.1
        } else if rest.starts_with("/*") {
            rest.split_once("*/")?.1
        } else {
            let clause = rest.strip_prefix("package")?.trim_start();
            return clause
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .next();
        }
        .trim_start();
    }
}
