//! What every report with a verdict opens with.

use super::markdown::{Markdown, escape, sentence};
use super::{Page, Tone};
use crate::base::text::{Segment, split_code_spans};
use crate::base::verdict::Verdict;

#[derive(Debug)]
pub struct Opening {
    /// The name of the command.
    pub job: &'static str,
    /// `None` where no limit was given.
    pub verdict: Option<Verdict>,
    pub headline: String,
    /// A label and a sentence for each input.
    pub sources: Vec<(&'static str, String)>,
}

impl Opening {
    pub(super) fn title(&self) -> String {
        let verdict = self.verdict.map(|it| format!(": {}", it.id()));
        format!("profport {}{}", self.job, verdict.unwrap_or_default())
    }

    pub fn write(&self, page: &mut Page) {
        let tone = |verdict| match verdict {
            Verdict::Pass => Tone::Good,
            Verdict::Inconclusive => Tone::Doubtful,
            Verdict::Fail => Tone::Bad,
        };
        match self.verdict {
            Some(it) => page.item(tone(it), &format!("{}: ", it.id().to_uppercase()), &self.headline),
            None => page.paragraph(&self.headline),
        }
        let width = self.sources.iter().map(|(label, _)| label.len() + 2).max().unwrap_or(0);
        for (label, text) in &self.sources {
            let segments = split_code_spans(text).into_iter();
            let plain: String = segments.map(|(Segment::Text(text) | Segment::Code(text))| text).collect();
            page.item(Tone::Plain, &format!("  {label:width$}"), &plain);
        }
    }

    pub fn markdown(&self) -> Markdown {
        let mut markdown = Markdown::default();
        markdown.block(&format!("## {}", self.title()));
        markdown.block(&format!("**{}**", escape(&self.headline)));
        markdown.list(self.sources.iter().map(|(label, text)| format!("{label} {}", sentence(text))));
        markdown
    }
}
