//! A text file that is edited line by line, and keeps its own line endings.

pub struct Lines {
    /// Each has its ending, except perhaps the last.
    lines: Vec<String>,
    ending: &'static str,
}

impl Lines {
    pub fn of(text: &str) -> Self {
        Self {
            lines: text.split_inclusive('\n').map(str::to_owned).collect(),
            ending: if text.contains("\r\n") { "\r\n" } else { "\n" },
        }
    }

    pub fn into_text(self) -> String {
        self.lines.concat()
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Without its ending. The first has the index 0.
    pub fn get(&self, index: usize) -> &str {
        self.lines[index].trim_end_matches(['\r', '\n'])
    }

    /// Whether the file has the lines of `text`, whole and in a row.
    pub fn contains(&self, text: &str) -> bool {
        let own: String = (0..self.len())
            .map(|index| format!("\n{}", self.get(index)))
            .collect();
        (own + "\n").contains(&format!("\n{text}"))
    }

    pub fn replace(&mut self, index: usize, line: &str) {
        let length = self.get(index).len();
        self.lines[index].replace_range(..length, line);
    }

    /// Puts `text` after the first `count` lines.
    pub fn insert(&mut self, count: usize, text: &str) {
        if let Some(previous) = self.lines[..count].last_mut()
            && !previous.ends_with('\n')
        {
            previous.push_str(self.ending);
        }
        let ending = self.ending;
        let new = text.lines().map(|line| format!("{line}{ending}"));
        self.lines.splice(count..count, new);
    }
}
