//! Which files are generated, and so left out of a pull request's size.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub const ATTRIBUTES: &str = ".gitattributes";
pub const LIST: &str = ".generated_files";

pub struct Generated {
    attributes: Gitignore,
    /// The statements of Prow's `.generated_files`, as keys and values.
    statements: Vec<(String, String)>,
}

impl Generated {
    /// `read` gives a file of the base branch, or nothing where there is none.
    pub fn new(read: impl Fn(&str) -> String) -> Self {
        let mut attributes = GitignoreBuilder::new("");
        for line in read(ATTRIBUTES).lines() {
            let mut words = line.split_whitespace();
            let pattern = words.next().unwrap_or_default();
            let sign = words.rev().find_map(|attribute| match attribute {
                "linguist-generated" | "linguist-generated=true" => Some(""),
                "-linguist-generated" | "!linguist-generated" | "linguist-generated=false" => {
                    Some("!")
                }
                _ => None,
            });
            if let Some(sign) = sign {
                // Git too passes over a pattern that it cannot read.
                let _ = attributes.add_line(None, &format!("{sign}{pattern}"));
            }
        }

        let mut statements = Vec::new();
        for line in read(LIST).lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["paths-from-repo", list] => {
                    statements.extend(
                        read(list)
                            .lines()
                            .map(|path| ("path".to_owned(), path.trim().to_owned())),
                    );
                }
                [key, value] => statements.push((key.to_owned(), value.to_owned())),
                _ => {}
            }
        }
        Self {
            attributes: attributes.build().unwrap_or_else(|_| Gitignore::empty()),
            statements,
        }
    }

    pub fn contains(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.attributes.matched(path, false).is_ignore()
            || self
                .statements
                .iter()
                .any(|(key, value)| match key.as_str() {
                    "path" => path == value,
                    "path-prefix" => path.starts_with(value),
                    "file-name" => name == value,
                    "file-prefix" => name.starts_with(value),
                    _ => false,
                })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_lists() {
        let generated = Generated::new(|path| {
            match path {
                ATTRIBUTES => "* -text\n*.pb.go linguist-generated=true\nown.pb.go -linguist-generated\nvendor/** linguist-generated",
                LIST => "# note\nfile-prefix\tzz_\npath-prefix pkg/client/\npaths-from-repo docs/.list\nnonsense",
                _ => "docs/api.md\r\n",
            }
            .to_owned()
        });
        for path in [
            "a/b.pb.go",
            "vendor/a/b.go",
            "a/zz_copy.go",
            "pkg/client/a.go",
            "docs/api.md",
        ] {
            assert!(generated.contains(path), "{path}");
        }
        for path in ["a/own.pb.go", "a/vendor/b.go", "zz_/a.go", "main.go"] {
            assert!(!generated.contains(path), "{path}");
        }
    }
}
