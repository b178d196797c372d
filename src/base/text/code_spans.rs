//! Code spans in report sentences. As in CommonMark, a span ends at the next backtick run as long as its opening run.

use super::inert::printable;

/// A part of a sentence, without delimiters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment<'t> {
    Text(&'t str),
    Code(&'t str),
}

/// Wraps a path or name in a code span that no backtick in `text` can close.
pub fn format_code(text: &str) -> String {
    match text.split(|character| character != '`').map(str::len).max().unwrap_or(0) {
        0 => format!("`{text}`"),
        longest_run => format!("{0} {text} {0}", "`".repeat(longest_run + 1)),
    }
}

/// Formats a warning verbatim. Its backticks may be part of a path, so none of them is a delimiter.
pub fn format_warning(warning: &str) -> String {
    let text = printable(warning.as_bytes());
    format!("Warning: {}", if text.contains('`') { format_code(&text).into() } else { text })
}

/// Splits `sentence` at its code spans. A backtick run that is never closed is text.
pub fn split_code_spans(sentence: &str) -> Vec<Segment<'_>> {
    let mut runs = Vec::<std::ops::Range<usize>>::new();
    for (offset, _) in sentence.match_indices('`') {
        match runs.last_mut() {
            Some(run) if run.end == offset => run.end += 1,
            _ => runs.push(offset..offset + 1),
        }
    }
    let (mut segments, mut text_start, mut remaining) = (Vec::new(), 0, runs.as_slice());
    while let Some(opening) = remaining.split_off_first() {
        let Some(index) = remaining.iter().position(|run| run.len() == opening.len()) else { continue };
        let code = &sentence[opening.end..remaining[index].start];
        let unpadded = code.strip_circumfix(' ', ' ').filter(|_| opening.len() > 1);
        segments.push(Segment::Text(&sentence[text_start..opening.start]));
        segments.push(Segment::Code(unpadded.unwrap_or(code)));
        (text_start, remaining) = (remaining[index].end, &remaining[index + 1..]);
    }
    segments.push(Segment::Text(&sentence[text_start..]));
    segments
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn unclosed_backtick_is_text() {
        assert_eq!(split_code_spans("`anonymous namespace'"), [Segment::Text("`anonymous namespace'")]);
    }

    proptest! {
        #![proptest_config(crate::profile::tests::seeded(256))]

        #[test]
        fn formatted_code_round_trips(code in "[`a ]{1,8}") {
            let sentence = format!("see {}.", format_code(&code));
            let expected = [Segment::Text("see "), Segment::Code(&code), Segment::Text(".")];
            prop_assert_eq!(split_code_spans(&sentence), expected);
        }
    }
}
