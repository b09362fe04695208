//! Follows a script's keywords, to tell the commands that always run from those that may not.

enum Block {
    /// A branch of an `if`, or all those of a `case`.
    Branch,
    /// Braces whose commands may not run, such as a function's.
    Optional,
    /// Braces that only group commands.
    Group,
}

#[derive(Default)]
pub struct Control {
    blocks: Vec<Block>,
    /// Whether the next `{` opens a function's body, or what follows an `||`.
    pub is_next_block_optional: bool,
    /// Whether the script may already have ended with success.
    pub may_have_exited: bool,
    /// Whether the words up to the next `)` are the patterns of a `case`.
    pub is_at_pattern: bool,
}

impl Control {
    pub fn may_skip_commands(&self) -> bool {
        self.may_have_exited
            || self
                .blocks
                .iter()
                .any(|block| !matches!(block, Block::Group))
    }

    /// Takes the first word of a command. Returns whether it is a keyword, after which a command
    /// may begin.
    pub fn take_keyword(&mut self, word: &str) -> bool {
        match word {
            "then" => self.open(Block::Branch),
            "{" if std::mem::take(&mut self.is_next_block_optional) => self.open(Block::Optional),
            "{" => self.open(Block::Group),
            "fi" | "elif" | "esac" | "}" => {
                self.blocks.pop();
                self.is_at_pattern = false;
            }
            "if" | "else" | "while" | "until" | "do" | "done" | "!" => {}
            _ => return false,
        }
        true
    }

    pub fn open_case(&mut self) {
        self.open(Block::Branch);
        self.is_at_pattern = true;
    }

    fn open(&mut self, block: Block) {
        // Each command looks at all open blocks, so a hostile script must not pile them up.
        const MAX_BLOCKS: usize = 100;
        if self.blocks.len() < MAX_BLOCKS {
            self.blocks.push(block);
        }
    }
}
