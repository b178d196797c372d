//! Reads one rules file: our own lines, and LLVM's two remapping formats.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rayon::prelude::*;

use super::fields;
use super::pairs::{Action, Batch, Pairs};
use super::paths::PathRule;
use super::side::PlatformPattern;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Lines, excerpt, limits, printable};
use crate::symbol::CfgHash;
use crate::symbol::cxx::{FragmentKind, Fragments, Pattern};

/// The first line of a file in our own format.
pub const HEADER: &str = "profport-rules 1";

const FORMS: &str = "A line is `OLD NEW`, or starts with rename, copy, reference, path, same, may, between, name, type \
                     or encoding. Put a name with spaces in double quotes.";

/// About this many bytes are read as one task.
const STRETCH_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub enum Statement {
    Path(PathRule),
    Fragment(Pattern, Pattern),
    Same(Pattern, Pattern),
    May(Pattern, Pattern),
}

/// Any rule but a pair.
#[derive(Debug)]
pub struct Rule {
    pub body: Statement,
    pub line: usize,
    pub text: String,
    pub was_used: Arc<AtomicBool>,
}

#[derive(Debug, Default)]
pub struct RulesFile {
    pub name: String,
    /// The platforms that the two sides of its `may` rules belong to.
    pub between: Option<(PlatformPattern, PlatformPattern)>,
    pub pairs: Pairs,
    pub rules: Vec<Rule>,
    pub assumes_cold: bool,
}

/// What some consecutive lines hold.
#[derive(Default)]
struct Stretch {
    /// Each `between` rule, with its line.
    betweens: Vec<(usize, (PlatformPattern, PlatformPattern))>,
    pairs: Batch,
    rules: Vec<Rule>,
    assumes_cold: bool,
}

impl RulesFile {
    pub fn parse(name: &str, mut text: &[u8]) -> Result<Self> {
        let texts = Vec::from_iter(std::iter::from_fn(|| {
            let line_end = text.get(STRETCH_BYTES..).and_then(|rest| memchr::memchr(b'\n', rest));
            let length = line_end.map_or(text.len(), |end| STRETCH_BYTES + end + 1);
            text.split_off(..length).filter(|stretch| !stretch.is_empty())
        }));
        let mut first_lines =
            Vec::from_par_iter(texts.par_iter().map(|text| memchr::memchr_iter(b'\n', text).count()));
        first_lines.iter_mut().fold(1, |first, lines| first + std::mem::replace(lines, first));
        let stretches = texts.par_iter().zip(first_lines).map(|(text, first)| Stretch::read(text, first));

        let (mut file, mut batches) = (Self { name: name.to_owned(), ..Self::default() }, Vec::new());
        for stretch in Vec::from_par_iter(stretches) {
            let Stretch { betweens, pairs, rules, assumes_cold } = stretch?;
            file.assumes_cold |= assumes_cold;
            for (line, sides) in betweens {
                if file.between.replace(sides).is_some() {
                    return Err(Error::malformed("a file can have only one `between` line").at_line(line));
                }
            }
            file.rules.extend(rules);
            batches.push(pairs);
        }
        Ok(Self { pairs: Pairs::new(batches), ..file })
    }
}

impl Stretch {
    fn read(text: &[u8], first_line: usize) -> Result<Self> {
        let mut stretch = Self::default();
        for (number, line) in Lines::new(text, first_line) {
            stretch.add(line, number).map_err(|error| error.at_line(number))?;
        }
        stretch.pairs.shrink();
        Ok(stretch)
    }

    fn add(&mut self, line: &[u8], number: usize) -> Result<()> {
        let fields = fields::split(line)?;
        let fields: Vec<&[u8]> = fields.iter().map(|field| &**field).collect();
        fields.iter().try_for_each(|field| limits::NAME_BYTES.check(field.len() as u64).map(drop))?;
        let mut pair = |action, old: &[u8], new: &[u8], only: &[&[u8]]| {
            if old.is_empty() || new.is_empty() {
                return Err(Error::malformed("a name is empty"));
            }
            self.pairs.push(action, old, new, only.first().copied().map(cfg_hash).transpose()?, number);
            Ok(())
        };
        let body = match fields[..] {
            [b"profport-rules", b"1"] => return Ok(()),
            [b"profport-rules", version] => {
                let cause = format!("rules of version {} are newer than this profport", printable(version));
                return Err(Error::new(ErrorKind::Unsupported, cause).with_advice("Update profport."));
            }
            // The spaces around `=` are optional, which leaves two fields, as in a pair.
            [b"same", sides] if sides.contains(&b'=') => same(patterns(&[sides])?)?,
            [b"may", sides] if sides.contains(&b'=') => may(patterns(&[sides])?)?,
            [old, new] => return pair(Action::Rename, old, new, &[]),
            [b"rename", old, new, ref only @ ..] if only.len() <= 1 => {
                return pair(Action::Rename, old, new, only);
            }
            [b"copy", old, new, ref only @ ..] if only.len() <= 1 => {
                return pair(Action::Copy, old, new, only);
            }
            [b"reference", old, new, ref only @ ..] if only.len() <= 1 => {
                return pair(Action::Reference, old, new, only);
            }
            [b"between", left, right] => {
                self.betweens.push((number, (PlatformPattern::parse(left)?, PlatformPattern::parse(right)?)));
                return Ok(());
            }
            [b"untrained", b"is", b"cold"] => {
                self.assumes_cold = true;
                return Ok(());
            }
            [b"path", old, new] => Statement::Path(PathRule { old: old.to_vec(), new: new.to_vec() }),
            [b"name", left, right] => fragments(FragmentKind::Name, "name", [left, right])?,
            [b"type", left, right] => fragments(FragmentKind::Type, "type", [left, right])?,
            [b"encoding", left, right] => fragments(FragmentKind::Encoding, "encoding", [left, right])?,
            [b"same", ref sides @ ..] => same(patterns(sides)?)?,
            [b"may", ref sides @ ..] => may(patterns(sides)?)?,
            _ => {
                return Err(Error::malformed(format!("`{}` is not a rule", excerpt(line))).with_advice(FORMS));
            }
        };
        self.rules.push(Rule { body, line: number, text: excerpt(line), was_used: Arc::default() });
        Ok(())
    }
}

fn cfg_hash(field: &[u8]) -> Result<CfgHash> {
    let digits = field.strip_prefix(b"0x").and_then(|digits| str::from_utf8(digits).ok());
    let hash = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()).map(CfgHash);
    hash.ok_or_else(|| {
        Error::malformed(format!("`{}` is not a CFG hash such as 0x1f", excerpt(field))).with_advice(FORMS)
    })
}

fn fragments(kind: FragmentKind, word: &str, sides: [&[u8]; 2]) -> Result<Statement> {
    let [left, right] = sides.map(|side| {
        let cause = || format!("`{}` is not the Itanium mangling of any {word}", excerpt(side));
        Fragments::parse(kind, side).ok_or_else(|| Error::malformed(cause()))
    });
    Ok(Statement::Fragment(left?, right?))
}

fn patterns(fields: &[&[u8]]) -> Result<(Pattern, Pattern)> {
    let text = fields.join(&b' ');
    let at = memchr::memchr(b'=', &text)
        .ok_or_else(|| Error::malformed("two types with `=` between them must follow"))?;
    let [left, right] = [&text[..at], &text[at + 1..]].map(|side| {
        let cause = || format!("`{}` is not a C++ type or namespace", excerpt(side.trim_ascii()));
        Pattern::parse(side).ok_or_else(|| Error::malformed(cause()))
    });
    Ok((left?, right?))
}

fn same((left, right): (Pattern, Pattern)) -> Result<Statement> {
    let bound = left.variables();
    if let Some(free) = right.variables().into_iter().find(|variable| !bound.contains(variable)) {
        return Err(Error::malformed(format!("`{}` is on the right only", excerpt(free))));
    }
    if !bound.is_empty() && !left.is_instance_of_one_template() {
        return Err(Error::malformed("with variables, the left side must have the form `name<...>`"));
    }
    Ok(Statement::Same(left, right))
}

fn may((left, right): (Pattern, Pattern)) -> Result<Statement> {
    if left.variables().is_empty() && right.variables().is_empty() {
        Ok(Statement::May(left, right))
    } else {
        Err(Error::malformed("only `same` rules can have variables"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbol::NameHash;

    #[test]
    fn the_spaces_around_an_equals_sign_are_optional() {
        let file = RulesFile::parse("rules", b"same a::A=a::B\nmay long=int\nsame other").unwrap();
        assert!(matches!(
            file.rules[..],
            [Rule { body: Statement::Same(..), .. }, Rule { body: Statement::May(..), .. }]
        ));
        assert_eq!(file.pairs.of(NameHash::of(b"same")).count(), 1);
    }

    #[test]
    fn a_file_of_several_stretches_keeps_its_order_and_line_numbers() {
        let padding = format!("# {}\n", "-".repeat(997)).repeat(STRETCH_BYTES / 400);
        let lines = STRETCH_BYTES as u32 / 400;
        let file = RulesFile::parse("rules", format!("f first\n{padding}f second").as_bytes()).unwrap();
        let pairs = Vec::from_iter(file.pairs.of(NameHash::of(b"f")).map(|(pair, new)| (pair.line, new)));
        assert_eq!(pairs, [(1, &b"first"[..]), (lines + 2, b"second")]);

        let error = RulesFile::parse("rules", format!("{padding}odd\n{padding}odd").as_bytes()).unwrap_err();
        assert!(error.to_string().starts_with(&format!("line {}:", lines + 1)), "{error}");
    }
}
