//! Decides which names a user means by a mangled name, a readable one, a part of either, or a hash.

use memchr::memmem;

use super::{NameHash, PgoName, readable};

/// Words of readable names that mangling abbreviates, so a mangled name need not hold them.
const ABBREVIATED: &str = "std operator allocator basic_string basic_istream basic_ostream basic_iostream \
    char_traits anonymous namespace lambda closure unsigned const volatile double float short long bool char void int \
    usize isize public private protected virtual static struct class";

/// Whether a PGO name, given with its hash, fits one reading of a query.
pub type Reading<'q> = &'q (dyn Fn(&[u8], NameHash) -> bool + Sync);

/// What `matching` finds for the strictest reading of `query` for which it finds anything.
pub fn strictest_matches<T>(query: &str, matching: impl Fn(Reading<'_>) -> Vec<T>) -> Vec<T> {
    let hash = match query.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => {
            query.parse().ok().or_else(|| u64::from_str_radix(query, 16).ok().filter(|_| query.len() == 16))
        }
    };
    let is_named = |name: &[u8]| name == query.as_bytes() || PgoName::split(name).symbol == query.as_bytes();
    let spelled = without_spaces(query);
    let clue = clue(query);
    // Demangling is slow, so only names that hold the clue are tried, unless none of them fits.
    let shows = |name: &[u8], clue: &str, test: &dyn Fn(&str) -> bool| {
        memmem::find(name, clue.as_bytes()).is_some() && test(&readable(name))
    };
    let has_part = |name: &[u8], clue: &str| {
        memmem::find(name, query.as_bytes()).is_some()
            || shows(name, clue, &|it| without_spaces(it).contains(&spelled))
    };
    let readings: [Reading<'_>; 4] = [
        &|name, name_hash| Some(name_hash.0) == hash || is_named(name),
        &|name, _| shows(name, clue, &|readable| is_whole_name(readable, query)),
        &|name, _| has_part(name, clue),
        &|name, _| !clue.is_empty() && has_part(name, ""),
    ];
    readings.into_iter().map(matching).find(|found| !found.is_empty()).unwrap_or_default()
}

/// The longest word of the query that a mangled name must spell out; empty if there is none.
fn clue(query: &str) -> &str {
    let words = query.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| !ABBREVIATED.contains(word)).max_by_key(|word| word.len()).unwrap_or("")
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Whether `query` is the function's name, perhaps without its scope, return type, arguments or parameters.
fn is_whole_name(readable: &str, query: &str) -> bool {
    readable.match_indices(query).any(|(at, _)| {
        let (before, after) = (&readable[..at], after_template_arguments(&readable[at + query.len()..]));
        let is_nested = before.matches(['<', '(']).count() > before.matches(['>', ')']).count();
        let starts_name = before.is_empty() || before.ends_with([' ', ':', '*', '&']);
        starts_name && !is_nested && (after.is_empty() || after.starts_with('(') || after == " const")
    })
}

fn after_template_arguments(text: &str) -> &str {
    let mut depth = 0;
    let end = text.find(|c| {
        let is_outside = depth == 0 && c != '<';
        depth += i32::from(c == '<') - i32::from(c == '>');
        is_outside
    });
    &text[end.unwrap_or(text.len())..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_name_may_lack_its_scope_and_parameters_but_is_never_an_argument() {
        for query in ["next", "Lexer::next", "calc::Lexer::next", "calc::Lexer::next(int)"] {
            assert!(is_whole_name("calc::Lexer::next(int) const", query), "{query}");
        }
        assert!(is_whole_name("void run<List<int> >(int)", "run"));
        assert!(!is_whole_name("List<int>::push(int)", "List"));
        for query in ["ext", "nex", "Lexer", "int"] {
            assert!(!is_whole_name("calc::Lexer::next(int) const", query), "{query}");
        }
    }

    #[test]
    fn the_clue_avoids_abbreviated_words() {
        assert_eq!(clue("std::basic_string<char>::append(unsigned long)"), "append");
        assert_eq!(clue("operator+"), "");
    }
}
