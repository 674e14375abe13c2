//! What is read from the cases' text. It works on tokens, so a syntax error does not stop it.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The paths that may be cases: every name that starts with `case_`, even in a macro's arguments.
/// Rustc then tells which are.
pub fn case_names(text: &str) -> Vec<String> {
    fn walk(tokens: TokenStream, module: &str, names: &mut Vec<String>) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        for (at, token) in tokens.iter().enumerate() {
            match (&tokens[..at], token) {
                ([.., TokenTree::Ident(word), name], TokenTree::Group(body)) if word == "mod" => {
                    walk(body.stream(), &format!("{module}{name}::"), names);
                }
                (_, TokenTree::Group(group)) => walk(group.stream(), module, names),
                (_, TokenTree::Ident(name)) if name.to_string().starts_with("case_") => {
                    names.push(format!("{module}{name}"));
                }
                _ => {}
            }
        }
    }
    let mut names = Vec::new();
    for item in items(text) {
        match text[item.bytes.clone()].parse() {
            Ok(tokens) => walk(tokens, "", &mut names),
            Err(_) => names.extend(item.case()),
        }
    }
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    names
}

/// An item at the top of a file, with its attributes.
pub struct Item {
    pub bytes: Range<usize>,
    /// Its identifiers that are not within brackets.
    words: Vec<String>,
}

impl Item {
    /// The name after `keyword`, as of a `fn` or a `mod`.
    pub fn name(&self, keyword: &str) -> Option<&str> {
        self.words.iter().skip_while(|word| *word != keyword).nth(1).map(String::as_str)
    }

    fn case(self) -> Option<String> {
        self.name("fn").filter(|name| name.starts_with("case_")).map(str::to_owned)
    }

    /// Whether it goes on to a semicolon, even past braces.
    fn needs_semicolon(&self) -> bool {
        let mut words = self.words.iter().map(String::as_str).skip_while(|&word| word == "pub");
        match (words.next(), words.next()) {
            (Some("const"), Some("fn" | "unsafe" | "extern")) => false,
            (first, _) => matches!(first, Some("const" | "static" | "type" | "use")),
        }
    }
}

pub fn items(text: &str) -> Vec<Item> {
    let Ok(tokens) = text.parse::<TokenStream>() else { return items_by_lines(text) };
    let (mut items, mut open) = (Vec::new(), None::<Item>);
    let mut after_bang = false;
    for token in tokens {
        let bytes = token.span().byte_range();
        let item = open.get_or_insert_with(|| Item { bytes: bytes.clone(), words: Vec::new() });
        item.bytes.end = bytes.end;
        let ends = match &token {
            TokenTree::Ident(word) => {
                item.words.push(word.to_string());
                false
            }
            TokenTree::Punct(punct) => punct.as_char() == ';',
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                !item.needs_semicolon()
            }
            // An inner attribute is an item of its own.
            _ => after_bang && item.words.is_empty(),
        };
        after_bang = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '!');
        if ends {
            items.extend(open.take());
        }
    }
    items.extend(open);
    items
}

/// Whether all the brackets and quotes of `text` match.
pub fn is_balanced(text: &str) -> bool {
    text.parse::<TokenStream>().is_ok()
}

/// With brackets or quotes that do not match there are no tokens, and layout is the only guide:
/// an item starts at a word in the first column.
fn items_by_lines(text: &str) -> Vec<Item> {
    let (mut items, mut start) = (Vec::<Item>::new(), 0);
    for line in text.split_inclusive('\n') {
        let bytes = start..start + line.len();
        start = bytes.end;
        if line.starts_with(char::is_alphabetic) && !line.starts_with("where") {
            let words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
            items.push(Item { bytes, words: words.map(str::to_owned).collect() });
        } else if let Some(item) = items.last_mut() {
            item.bytes.end = bytes.end;
        }
    }
    items
}

/// Turns `bytes` into spaces, so that everything else keeps its line and its offset.
pub fn blank(text: &mut String, bytes: Range<usize>) {
    let spaces = text[bytes.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
    text.replace_range(bytes, &spaces.collect::<String>());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_from_code_alone() {
        let text = r#"
            // pub fn case_comment() {}
            const TEXT: &str = "pub fn case_string() {}";
            pub fn case_a() { case_a() }
            pub mod inner { pub fn case_b() {} }
            generate!(case_c);
        "#;
        assert_eq!(case_names(text), ["case_a", "inner::case_b", "case_c"]);
    }

    #[test]
    fn items_end_where_rust_ends_them() {
        let expected = [
            "#![no_std]",
            "/// é\n#[inline] pub const fn a() -> [u8; 2] { let = ; }",
            "pub(crate) const B: S = S { a: 1 }.f();",
            "use a::{b, c};",
            "m! { x }",
            "struct T(u8);",
        ];
        let text = expected.join("\n");
        let found: Vec<_> = items(&text).into_iter().map(|item| &text[item.bytes]).collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn an_unmatched_bracket_hides_no_case() {
        assert_eq!(case_names("pub fn case_a() { (\n}\npub fn case_b() {}"), ["case_a", "case_b"]);
    }
}
