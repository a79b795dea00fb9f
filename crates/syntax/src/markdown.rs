//! Markdown: finding the HTML in a comment, which is where a marker can count.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// The raw HTML that stands outside Markdown's own quotes and code.
pub fn unquoted_html(markdown: &str) -> String {
    let mut html = String::new();
    let mut quotes = 0_u32;
    for event in Parser::new_ext(markdown, Options::empty()) {
        match event {
            Event::Start(Tag::BlockQuote(_)) => quotes += 1,
            Event::End(TagEnd::BlockQuote(_)) => quotes -= 1,
            Event::Html(piece) | Event::InlineHtml(piece) if quotes == 0 => html.push_str(&piece),
            _ => {}
        }
    }
    html
}
