//! Plays one pull request step by step, and prints what the bot does.

use crate::harness::Scene;
use crate::sim::{Change, Pull};

pub struct Narrator<'a> {
    scene: &'a Scene,
    pull: Pull,
    printed_comments: Vec<String>,
    printed_check_id: Option<i64>,
}

impl<'a> Narrator<'a> {
    pub fn open_pull(scene: &'a Scene, title: &str, change: Change) -> Self {
        let pull = scene
            .repo
            .open_described_pull("author", title, "change", "", change);
        println!("\n━━━ Pull request {}: {title} ━━━", pull.number());
        let mut narrator = Self {
            scene,
            pull,
            printed_comments: Vec::new(),
            printed_check_id: None,
        };
        narrator.step("The author opens it from a fork", |_| ());
        narrator
    }

    pub fn step<T>(&mut self, description: &str, action: impl FnOnce(&Pull) -> T) {
        println!("\n▶ {description}");
        action(&self.pull);
        self.scene.settle();
        self.print_new_check();
        self.print_changed_comments();
    }

    fn print_new_check(&mut self) {
        let Some(check) = self.pull.check_runs().pop() else {
            return;
        };
        if self.printed_check_id != Some(check.id) {
            println!(
                "\n  Check {}: {} ({})",
                check.name, check.conclusion, check.title
            );
            self.printed_check_id = Some(check.id);
        }
    }

    fn print_changed_comments(&mut self) {
        let comments = self.pull.bot_comments();
        for (index, comment) in comments.iter().enumerate() {
            match self.printed_comments.get(index) {
                None => print_comment("Bowsprit comments", &comment.body),
                Some(printed) if *printed != comment.body => {
                    print_comment("Bowsprit edits its comment", &comment.body);
                }
                Some(_) => {}
            }
        }
        self.printed_comments = comments.into_iter().map(|comment| comment.body).collect();
    }
}

fn print_comment(heading: &str, body: &str) {
    let visible = match body.rsplit_once("<!--") {
        Some((visible, _hidden_marker)) => visible,
        None => body,
    };
    println!("\n  ┌ {heading}");
    for line in visible.trim().lines() {
        println!("  │ {line}");
    }
    println!("  └");
}
