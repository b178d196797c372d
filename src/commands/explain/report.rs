//! One function's explanation, for a terminal.

use std::cmp::Reverse;
use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use crate::base::io::printable;
use crate::base::text::{Hex, count, percent, shorten};
use crate::commands::explain::{CausesReport, ExplainReport, Explanation, Key, Line, differing_parts};
use crate::render::{Align, Page, Report, Table, Tone};
use crate::symbol::readable;

const LABEL_WIDTH: usize = 11;

/// A longer name loses the lines that matter least. The JSON report has all of it.
const MOST_NAME_LINES: usize = 4;

const MOST_BRANCH_LINES: usize = 10;

impl Report for ExplainReport {
    fn write_text(&self, page: &mut Page) {
        self.functions.iter().for_each(|function| function.write(page));
        if self.others.is_empty() {
            return;
        }
        let others = self.matches - self.functions.len();
        page.heading(&format!(
            "Other matches: {}. To select one, pass its name hash, and --cfg-hash if necessary.",
            count(others)
        ));
        let mut table = Table::new(&[
            ("weight", Align::Right),
            ("status", Align::Left),
            ("name hash", Align::Left),
            ("CFG hash", Align::Left),
            ("function", Align::Left),
        ]);
        for other in &self.others {
            let name = readable(other.name.as_bytes());
            table.row([
                percent(other.percent),
                other.status.into(),
                other.name_hash.to_string(),
                other.cfg_hash.map(|hash| hash.to_string()).unwrap_or_default(),
                name,
            ]);
        }
        table.write(page);
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Explanation {
    fn write(&self, page: &mut Page) {
        page.heading(&shorten(&self.readable, page.width()));
        let weight = format!(", {} of the weight ({})", percent(self.percent), count(self.weight));
        page.line(&format!("{}{}", self.status, if self.record.is_some() { &weight } else { "" }));
        page.item(Tone::Strong, "Why   ", &self.summary.join(" "));
        self.cure.advice.iter().for_each(|advice| page.item(Tone::Strong, "Next  ", advice));
        if !self.cure.command.is_empty() {
            page.command(&self.cure.command);
        }
        if !self.cure.rules.is_empty() {
            page.heading("The rule for each candidate");
            // Never wrapped or shortened, so that one can be copied.
            self.cure.rules.iter().for_each(|rule| page.line(&format!("  {rule}")));
        }
        self.write_keys(page);
        self.write_branches(page);
        self.write_candidates(page);
    }

    fn write_keys(&self, page: &mut Page) {
        let sides =
            [("profile", &self.record, &self.counterpart), ("target", &self.counterpart, &self.record)];
        let sides =
            || sides.into_iter().filter_map(|(label, key, other)| Some((label, key.as_ref()?, other)));
        let place =
            self.target.as_ref().map(|target| format!(", and that {target} looks up")).unwrap_or_default();
        page.heading(&shorten(&format!("The key in the profile{place}"), page.width()));
        for (label, key, other) in sides() {
            let inert = |key: &Key| printable(key.name.as_bytes()).into_owned();
            let name = inert(key);
            write_marked(
                page,
                label,
                &name,
                &differing_parts(&name, &other.as_ref().map_or(name.clone(), inert)),
            );
        }
        if self.record.is_none() || self.counterpart.is_none() {
            page.line(if self.record.is_none() { "  profile  none" } else { "  target   none found" });
        }

        let mut table = Table::new(&[
            ("", Align::Left),
            ("name hash", Align::Left),
            ("CFG hash", Align::Left),
            ("counters", Align::Right),
            ("edges", Align::Right),
        ]);
        for (label, key, _) in sides() {
            let hash = |hash: Option<Hex>| hash.map_or("not known".into(), |hash| hash.to_string());
            let number = |number: Option<u64>| number.map_or("?".into(), count);
            table.row([
                label.into(),
                hash(key.name_hash),
                hash(key.cfg_hash),
                number(key.counters),
                number(key.edges),
            ]);
        }
        page.gap();
        table.write(page);
        self.cfg.iter().for_each(|cfg| page.item(Tone::Plain, "  ", cfg));
    }

    fn write_branches(&self, page: &mut Page) {
        let Some(difference) = &self.cfg_difference else { return };
        page.heading("What the captures show");
        page.item(
            Tone::Plain,
            "  ",
            &format!("From the trained build to the target: {}.", difference.describe()),
        );
        let mut lines: Vec<&Line> = self.branches.iter().collect();
        lines.sort_by_key(|line| Reverse(line.before.iter().chain(&line.after).flatten().copied().max()));
        lines.truncate(MOST_BRANCH_LINES);
        lines.sort_by_key(|line| line.line);
        let cell = |branches: &[Vec<u64>]| {
            let outcomes =
                |counts: &Vec<u64>| counts.iter().map(u64::to_string).collect::<Vec<_>>().join("/");
            let text = branches.iter().map(outcomes).collect::<Vec<_>>().join(" ");
            shorten(&text, (page.width() - 42) / 2).into_owned()
        };
        let titles = ["line", "change", "before porting", "after porting", "inlined from"];
        let mut table = Table::new(&titles.map(|title| (title, Align::Left)));
        for Line { line, inlined_from, change, before, after } in &lines {
            let inlined_from = inlined_from.clone().unwrap_or_default();
            table.row([line.to_string(), (*change).into(), cell(before), cell(after), inlined_from]);
        }
        table.write(page);
        if self.branches.len() > lines.len() {
            page.line(&format!(
                "  and {} lines with less weight; --format json lists them",
                count(self.branches.len() - lines.len())
            ));
        }
    }

    fn write_candidates(&self, page: &mut Page) {
        if self.candidates.is_empty() {
            return;
        }
        page.heading("Nearest candidates");
        for candidate in &self.candidates {
            let (tone, label) =
                if candidate.taken { (Tone::Good, "  taken    ") } else { (Tone::Bad, "  refused  ") };
            let room = 2 * (page.width() - LABEL_WIDTH);
            page.item(tone, label, &shorten(&printable(candidate.name.as_bytes()), room));
            page.item(Tone::Plain, &" ".repeat(LABEL_WIDTH), candidate.reason);
        }
    }
}

/// Writes a name in lines that fit, each above a line of carets under its marked bytes.
fn write_marked(page: &mut Page, label: &str, name: &str, marked: &[Range<usize>]) {
    let mut lines = vec![(String::new(), String::new())];
    for (at, c) in name.char_indices() {
        if lines.last().is_some_and(|(_, marks)| marks.len() + 2 > page.width() - LABEL_WIDTH) {
            lines.push(Default::default());
        }
        let mark = if marked.iter().any(|range| range.contains(&at)) { "^" } else { " " };
        if let Some((text, marks)) = lines.last_mut() {
            text.push(c);
            *marks += &mark.repeat(c.width().unwrap_or(0));
        }
    }
    let first_marked = lines.iter().position(|(_, marks)| marks.contains('^')).unwrap_or(0);
    let is_shown = |index: usize| {
        lines.len() <= MOST_NAME_LINES
            || [0, first_marked, first_marked + 1, lines.len() - 1].contains(&index)
    };
    let indent = " ".repeat(LABEL_WIDTH);
    for (index, (text, marks)) in lines.iter().enumerate() {
        if is_shown(index) {
            page.line(&format!("  {:9}{text}", if index == 0 { label } else { "" }));
            if marks.contains('^') {
                page.spans([(Tone::Plain, indent.as_str()), (Tone::Bad, marks.trim_end())]);
            }
        } else if is_shown(index - 1) {
            page.line(&format!("{indent}..."));
        }
    }
}

impl Report for CausesReport {
    fn write_text(&self, page: &mut Page) {
        for cause in &self.causes {
            page.heading(cause.id);
            page.item(Tone::Plain, "  What  ", cause.text);
            page.item(Tone::Plain, "  Cure  ", cause.advice);
        }
    }
}
