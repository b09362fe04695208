//! Shows Markdown much as GitHub does.
//!
//! Only the elements named here are made. Any other HTML stays text, and an image becomes a link.

use std::sync::LazyLock;

use maud::{Markup, html};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

/// The HTML that our own comments use.
static KNOWN_HTML: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"<!--.*?-->|</?(details|summary|sub)( open)?>|<br ?/?>").expect("a valid pattern")
});

pub fn render(markdown: &str) -> Markup {
    let mut writer = Writer::default();
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    for event in Parser::new_ext(markdown, options) {
        writer.add_event(event);
    }
    while !writer.open.is_empty() {
        writer.close_innermost();
    }
    html! { div.markdown { @for block in &writer.finished { (block) } } }
}

#[derive(PartialEq)]
enum Element<'a> {
    Markdown(Tag<'a>),
    Details,
    Summary,
    Small,
}

struct OpenElement<'a> {
    element: Element<'a>,
    children: Vec<Markup>,
}

#[derive(Default)]
struct Writer<'a> {
    /// Outermost first.
    open: Vec<OpenElement<'a>>,
    finished: Vec<Markup>,
}

impl<'a> Writer<'a> {
    fn add_event(&mut self, event: Event<'a>) {
        match event {
            // `<details>` and `</details>` are separate blocks, with Markdown between them.
            Event::Start(Tag::HtmlBlock) | Event::End(TagEnd::HtmlBlock) => {}
            Event::Start(tag) => self.start(Element::Markdown(tag)),
            Event::End(_) => self.close_markdown(),
            Event::Text(text) => self.add(html! { (text) }),
            Event::Code(text) => self.add(html! { code { (text) } }),
            Event::Html(text) | Event::InlineHtml(text) => self.add_html(&text),
            Event::SoftBreak | Event::HardBreak => self.add(html! { br; }),
            Event::Rule => self.add(html! { hr; }),
            _ => {}
        }
    }

    fn add_html(&mut self, text: &str) {
        let mut done = 0;
        for found in KNOWN_HTML.find_iter(text) {
            self.add(html! { (&text[done..found.start()]) });
            done = found.end();
            match found.as_str() {
                "<details>" | "<details open>" => self.start(Element::Details),
                "<summary>" => self.start(Element::Summary),
                "<sub>" => self.start(Element::Small),
                "</details>" => self.close_html(&Element::Details),
                "</summary>" => self.close_html(&Element::Summary),
                "</sub>" => self.close_html(&Element::Small),
                tag if tag.starts_with("<br") => self.add(html! { br; }),
                _comment => {}
            }
        }
        self.add(html! { (&text[done..]) });
    }

    fn add(&mut self, markup: Markup) {
        match self.open.last_mut() {
            Some(parent) => parent.children.push(markup),
            None => self.finished.push(markup),
        }
    }

    fn start(&mut self, element: Element<'a>) {
        let children = Vec::new();
        self.open.push(OpenElement { element, children });
    }

    fn close_html(&mut self, element: &Element<'a>) {
        if self
            .open
            .last()
            .is_some_and(|open| open.element == *element)
        {
            self.close_innermost();
        }
    }

    /// Also closes any HTML that was left open inside it.
    fn close_markdown(&mut self) {
        while let Some(innermost) = self.open.last() {
            let is_markdown = matches!(innermost.element, Element::Markdown(_));
            self.close_innermost();
            if is_markdown {
                return;
            }
        }
    }

    fn close_innermost(&mut self) {
        let Some(OpenElement { element, children }) = self.open.pop() else {
            return;
        };
        let content = html! { @for child in &children { (child) } };
        self.add(match element {
            Element::Markdown(tag) => wrap(&tag, content),
            Element::Details => html! { details { (content) } },
            Element::Summary => html! { summary { (content) } },
            Element::Small => html! { small { (content) } },
        });
    }
}

fn wrap(tag: &Tag<'_>, content: Markup) -> Markup {
    match tag {
        Tag::Paragraph => html! { p { (content) } },
        // A real heading would break the page's own outline.
        Tag::Heading { .. } => html! { p { strong { (content) } } },
        Tag::BlockQuote(_) => html! { blockquote { (content) } },
        Tag::CodeBlock(_) => html! { pre { code { (content) } } },
        Tag::List(Some(first)) => html! { ol start=(first) { (content) } },
        Tag::List(None) => html! { ul { (content) } },
        Tag::Item => html! { li { (content) } },
        Tag::Emphasis => html! { em { (content) } },
        Tag::Strong => html! { strong { (content) } },
        Tag::Strikethrough => html! { del { (content) } },
        Tag::Table(_) => html! { div.scroll tabindex="0" { table { (content) } } },
        Tag::TableHead => html! { thead { tr { (content) } } },
        Tag::TableRow => html! { tr { (content) } },
        Tag::TableCell => html! { td { (content) } },
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } if is_web_url(dest_url) => {
            html! { a href=(dest_url) rel="nofollow" { (content) } }
        }
        _ => content,
    }
}

fn is_web_url(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

#[cfg(test)]
mod tests {
    use super::render;

    #[test]
    fn a_comment_keeps_its_structure_and_loses_its_marker() {
        let comment =
            "**Failed**\n\n<details><summary>Log</summary>\n\n- `a`\n\n</details>\n\n<!-- ours -->";
        assert_eq!(
            render(comment).into_string().replace('\n', ""),
            "<div class=\"markdown\"><p><strong>Failed</strong></p>\
             <details><summary>Log</summary><ul><li><code>a</code></li></ul></details></div>"
        );
    }

    #[test]
    fn other_html_stays_text_and_only_web_addresses_become_links() {
        let html = render("</details><img src=x>\n\n[a](javascript:alert(1)) <sub>b").into_string();
        assert!(html.contains("&lt;img src=x&gt;") && html.contains("<p>a <small>b</small></p>"));
        assert!(!html.contains("javascript") && !html.contains("</details>"));
    }
}
