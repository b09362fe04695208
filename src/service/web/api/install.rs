//! The commands that install a passing build's version.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::service::model::ids::PullRequestNumber;

/// The code blocks of the build's comment, whose template knows the project. Without any, a
/// checkout and a pull of each image whose name is harmless in a shell.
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
    let checkout = pull_request
        .map(|n| format!("git fetch {remote} pull/{n}/head:pr_{n} && git checkout pr_{n}"));
    let pulls: Vec<_> = images
        .iter()
        .filter(|image| is_one_word(image))
        .map(|image| format!("docker pull {image}"))
        .collect();
    checkout
        .into_iter()
        .chain((!pulls.is_empty()).then(|| pulls.join("\n")))
        .collect()
}

pub fn is_one_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-/:@+".contains(c))
}

fn code_blocks(markdown: &str) -> Vec<String> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for event in Parser::new(markdown) {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))), _) => {
                open = Some(String::new())
            }
            (Event::Text(text), Some(block)) => block.push_str(&text),
            (Event::End(TagEnd::CodeBlock), _) => {
                blocks.extend(open.take().map(|block| block.trim().to_owned()))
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
    fn the_comments_commands_come_first() {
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
