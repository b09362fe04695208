//! The commands that install a passing build's version.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::service::model::ids::PullRequestNumber;

/// Returns the code blocks of the build's comment, since its template was written for the project.
/// If there are none, it returns a checkout of the pull request and a pull of the images.
pub fn commands(
    comment: Option<&str>,
    remote: &str,
    pull_request: Option<PullRequestNumber>,
    images: &[String],
) -> Vec<String> {
    let blocks = code_blocks(comment.unwrap_or_default());
    if !blocks.is_empty() || images.is_empty() {
        return blocks;
    }
    let mut commands = Vec::new();
    if let Some(number) = pull_request {
        commands.push(format!(
            "git fetch {remote} pull/{number}/head:pr_{number} && git checkout pr_{number}"
        ));
    }
    let mut pulls = Vec::new();
    for image in images {
        if is_safe_in_a_shell(image) {
            pulls.push(format!("docker pull {image}"));
        }
    }
    if !pulls.is_empty() {
        commands.push(pulls.join("\n"));
    }
    commands
}

/// Whether a shell would read `text` as one plain word, and a program would not read it as a flag.
pub fn is_safe_in_a_shell(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-/:@+".contains(c))
}

fn code_blocks(markdown: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut open_block: Option<String> = None;
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                open_block = Some(String::new());
            }
            Event::Text(text) => {
                if let Some(block) = &mut open_block {
                    block.push_str(&text);
                }
            }
            Event::End(TagEnd::CodeBlock) => {
                if let Some(block) = open_block.take() {
                    blocks.push(block.trim().to_owned());
                }
            }
            _ => {}
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commands_in_the_comment_are_preferred() {
        let comment = "Passed `x`\n\n```sh\ngit fetch\nhelm install\n```\n";
        assert_eq!(
            commands(Some(comment), "r.git", Some(PullRequestNumber(1)), &[]),
            ["git fetch\nhelm install"]
        );
    }

    #[test]
    fn an_image_with_shell_syntax_gets_no_command() {
        let images = ["registry.example/a:1", "a;reboot", "--help", "$(id)"].map(String::from);
        assert_eq!(
            commands(None, "r.git", None, &images),
            ["docker pull registry.example/a:1"]
        );
    }
}
