//! Which files are generated, and so left out of a pull request's size.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub const ATTRIBUTES: &str = ".gitattributes";
pub const LIST: &str = ".generated_files";

pub struct Generated {
    attributes: Gitignore,
    rules: Vec<Rule>,
}

/// A line of Prow's `.generated_files`.
enum Rule {
    Path(String),
    PathPrefix(String),
    FileName(String),
    FilePrefix(String),
}

impl Generated {
    /// `read` returns the text of a file on the base branch, which is empty if the file does not exist.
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
                // Like git, ignore a pattern that is not valid.
                let _ = attributes.add_line(None, &format!("{sign}{pattern}"));
            }
        }

        let mut rules = Vec::new();
        for line in read(LIST).lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["paths-from-repo", list] => {
                    for path in read(list).lines() {
                        rules.push(Rule::Path(path.trim().into()));
                    }
                }
                ["path", path] => rules.push(Rule::Path(path.into())),
                ["path-prefix", prefix] => rules.push(Rule::PathPrefix(prefix.into())),
                ["file-name", name] => rules.push(Rule::FileName(name.into())),
                ["file-prefix", prefix] => rules.push(Rule::FilePrefix(prefix.into())),
                _ => {}
            }
        }
        Self {
            attributes: attributes.build().unwrap_or_else(|_| Gitignore::empty()),
            rules,
        }
    }

    pub fn contains(&self, path: &str) -> bool {
        if self.attributes.matched(path, false).is_ignore() {
            return true;
        }
        let file_name = path.rsplit('/').next().unwrap_or(path);
        self.rules.iter().any(|rule| match rule {
            Rule::Path(own) => path == own,
            Rule::PathPrefix(prefix) => path.starts_with(prefix),
            Rule::FileName(name) => file_name == name,
            Rule::FilePrefix(prefix) => file_name.starts_with(prefix),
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
