//! Renders a manual as HTML.

mod text;

use pulldown_cmark::{Options, Parser, html};

fn main() {
    let mut writer = text::Writer::of_arguments();
    let mut source = String::new();
    for _ in 0..1500 {
        let [a, b, c] = [30, 4, 12].map(|most| writer.words(most));
        source += &match writer.below(12) {
            0 => format!("## {b}\n\n"),
            1 => format!("> {a}\n> {c}\n\n"),
            2 => format!("1. {c}\n   - [x] ~~{b}~~\n   - {c}\n2. ![{b}](a.png)\n\n"),
            3 => format!("| {b} | {b} |\n|:--|--:|\n{}\n", format!("| `{b}` | {c} |\n").repeat(3)),
            4 => format!("```c\nif (a < 1 && b) {{\n  // {c}\n}}\n```\n\n"),
            5 | 6 => format!("{a} [{b}](page{}.html)\n{c}.\n\n", writer.below(90)),
            7 | 8 => format!("{a} *{b}* & `{b}`\n{c}.\n\n"),
            _ => format!("{a}\n{c} **{b}**.\n\n"),
        };
    }
    let extensions = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut length = 0;
    for _ in 0..8 {
        let mut page = String::new();
        html::push_html(&mut page, Parser::new_ext(&source, extensions));
        length += page.len();
    }
    println!("{length}");
}
