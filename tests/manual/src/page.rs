//! Reads a page of Markdown as a repository's site shows it.

use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Page {
    /// Where its links and images lead.
    pub links: Vec<String>,
    /// What follows the `#` in a link to each heading.
    pub anchors: Vec<String>,
    /// What follows the opening fence of each block of code.
    pub languages: Vec<String>,
}

impl Page {
    pub fn read(path: &Path) -> Self {
        Self::parse(&std::fs::read_to_string(path).unwrap())
    }

    pub fn parse(text: &str) -> Self {
        let (mut page, mut heading) = (Self::default(), String::new());
        for event in Parser::new_ext(text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::CodeBlock(kind)) => page.languages.push(match kind {
                    CodeBlockKind::Fenced(language) => language.into_string(),
                    CodeBlockKind::Indented => String::new(),
                }),
                Event::Start(Tag::Heading { .. }) => heading.clear(),
                Event::Text(text) | Event::Code(text) => heading.push_str(&text),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&heading)),
                _ => {}
            }
        }
        page
    }

    /// The links that lead to no file, or to no heading of one, if the page is in `folder`.
    pub fn broken_links(&self, folder: &Path) -> Vec<&str> {
        let resolves = |link: &str| match link.split_once('#') {
            None => folder.join(link).exists(),
            Some(("", anchor)) => self.has(anchor),
            Some((file, anchor)) => {
                let path = folder.join(file);
                path.is_file() && Self::read(&path).has(anchor)
            }
        };
        let links = self.links.iter().map(String::as_str);
        links.filter(|link| !link.starts_with("https://") && !resolves(link)).collect()
    }

    fn has(&self, anchor: &str) -> bool {
        self.anchors.iter().any(|own| own == anchor)
    }
}

fn anchor(heading: &str) -> String {
    let mut anchor = heading.to_lowercase().replace(' ', "-");
    anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    anchor
}
