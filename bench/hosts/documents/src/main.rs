//! Usage: documents training|other ROUNDS. Renders Markdown, walks the result as XML, and diffs two revisions.

use std::collections::BTreeMap;

use pulldown_cmark::{Options, Parser, html};
use similar::{ChangeTag, TextDiff};

const WORDS: [&str; 12] =
    ["the", "profile", "of", "a", "branch", "counts", "naïve", "edges", "and", "seldom", "runs,", "it's"];

struct Writer(u32);

impl Writer {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.0 >> 16) as usize % limit
    }

    fn words(&mut self, most: usize) -> String {
        (0..=self.below(most)).map(|_| WORDS[self.below(WORDS.len())]).collect::<Vec<_>>().join(" ")
    }

    /// Long paragraphs with emphasis and links.
    fn essay_block(&mut self) -> String {
        let [a, b, c] = [30, 4, 20].map(|most| self.words(most));
        match self.below(10) {
            0 => format!("## {b}\n"),
            1 => format!("> {a}\n> {c}\n"),
            2 => format!("- {b}\n- {c}\n"),
            3 | 4 => format!("{a} [{b}](page{}.html)\n{c}.\n", self.below(90)),
            5 | 6 => format!("{a} *{b}* & `{b}`\n{c}.\n"),
            _ => format!("{a}\n{c} **{b}**.\n"),
        }
    }

    /// Short lines in tables, nested lists and code.
    fn manual_block(&mut self) -> String {
        let [a, b, c] = [3, 2, 8].map(|most| self.words(most));
        match self.below(8) {
            0 => format!("{b}\n===\n"),
            1 | 2 => {
                format!("| {a} | {b} |\n|:--|--:|\n{}", format!("| `{b}` | {c} |\n").repeat(self.below(6)))
            }
            3 | 4 => format!("1. {a}\n   - [x] ~~{b}~~\n   - {c}\n2. ![{b}](a.png \"{a}\")\n"),
            5 => format!("```c\nif (a < {} && b) {{\n  // {c}\n}}\n```\n", self.below(500)),
            _ => format!("{c} &lt;{b}&gt; _{a}_.\n"),
        }
    }
}

fn process(blocks: &[String]) -> usize {
    let text = blocks.join("\n");
    let mut page = String::from("<body>");
    let extensions = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    html::push_html(&mut page, Parser::new_ext(&text, extensions));
    page.push_str("</body>");

    let tree = roxmltree::Document::parse(&page).expect("the page is well-formed");
    let mut index: BTreeMap<&str, usize> = BTreeMap::new();
    for node in tree.descendants().filter(|node| node.is_element()) {
        *index.entry(node.tag_name().name()).or_default() +=
            node.attributes().len() + node.text().map_or(0, str::len);
    }

    let revised = text.replace("seldom seldom", "never").replace("the the", "the");
    let diff = TextDiff::from_lines(&text, &revised);
    index.values().sum::<usize>()
        + diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal).count()
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, workload, rounds] = &arguments[..] else { panic!("usage: documents training|other ROUNDS") };
    let (mut writer, block): (_, fn(&mut Writer) -> String) = match workload.as_str() {
        "training" => (Writer(1), Writer::essay_block),
        _ => (Writer(2), Writer::manual_block),
    };
    let blocks: Vec<String> = (0..900).map(|_| block(&mut writer)).collect();
    let rounds = 0..rounds.parse().expect("a number of rounds");
    println!("{}", rounds.fold(0, |_, _: u32| std::hint::black_box(process(&blocks))));
}
