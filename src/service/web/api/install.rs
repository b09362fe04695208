//! The commands that install a passing build's version.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::service::build_comment::install::{self, Origin};
use crate::service::config::Config;
use crate::service::model::State;
use crate::service::store::history::builds::Stored;

#[derive(Default)]
pub struct Shown {
    pub commands: Vec<String>,
    pub notes: Vec<String>,
}

/// What the build's comment says to run. A build that has nothing stored gets a checkout and a pull.
pub fn instructions(stored: &Stored, config: &Config) -> Shown {
    if stored.build.status != State::Passed {
        return Shown::default();
    }
    let commands = code_blocks(stored.comment.as_deref().unwrap_or_default());
    if !commands.is_empty() {
        let notes = Vec::new();
        return Shown { commands, notes };
    }
    let origin = Origin {
        repository_url: &config.github.web_link(&stored.build.repository),
        pull_request: stored.build.pull_request,
    };
    let instructions = match &stored.install {
        Some(instructions) => instructions.clone(),
        None => install::instructions(&stored.details, &origin, None),
    };
    Shown {
        commands: instructions.commands(),
        notes: instructions.notes,
    }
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
