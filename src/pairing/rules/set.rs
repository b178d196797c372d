//! All the rules of one run: the user's files, in order, and the built-in sets.

use std::borrow::Cow;
use std::path::Path;
use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::built_in;
use super::file::{RulesFile, Statement};
use super::pairs::{Action, NamePair};
use super::side::PlatformPattern;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{FileKind, Input, decode_text, excerpt};
use crate::base::text::path_text;
use crate::symbol::cxx::{Declared, Fragments, Reason};
use crate::symbol::{CfgHash, NameHash, Platform};

/// A new name, and what it is for.
#[derive(Debug)]
pub struct Renaming<'r> {
    pub action: Action,
    pub name: Cow<'r, [u8]>,
    pub hash: NameHash,
}

impl<'r> Renaming<'r> {
    pub fn new(action: Action, name: Cow<'r, [u8]>) -> Self {
        Self { action, hash: NameHash::of(&name), name }
    }
}

#[derive(Debug)]
pub struct Rules {
    pub(super) files: Vec<RulesFile>,
    /// Each built-in set, and whether the user named it.
    pub(super) built_in: Vec<(RulesFile, bool)>,
    pub(super) fragments: Fragments,
}

impl Rules {
    /// Each of `names` is a file if one exists, or else a built-in set.
    pub fn load(names: &[impl AsRef<Path>]) -> Result<Self> {
        let sets =
            built_in::SETS.iter().map(|(name, text)| Ok((RulesFile::parse(name, text.as_bytes())?, false)));
        let mut rules = Self {
            files: Vec::new(),
            built_in: sets.collect::<Result<_>>()?,
            fragments: Fragments::default(),
        };
        for path in names.iter().map(AsRef::as_ref) {
            match path.to_str().and_then(built_in::find) {
                Some(set) if !path.is_file() => rules.built_in[set].1 = true,
                _ if path.exists() => rules.add(&Input::open(path)?)?,
                _ => {
                    let sets: Vec<_> =
                        built_in::SETS.iter().map(|(name, _)| name.trim_end_matches(".txt")).collect();
                    return Err(Error::new(ErrorKind::Io, "is neither a file nor a built-in set of rules")
                        .in_file(path)
                        .with_advice(format!("The built-in sets are {}.", sets.join(", "))));
                }
            }
        }
        Ok(rules)
    }

    pub fn add(&mut self, input: &Input) -> Result<()> {
        let path = input.path();
        if !matches!(input.kind(), FileKind::Text | FileKind::Empty) {
            let cause = format!("is {}, not a rules file", input.kind().description());
            return Err(Error::new(ErrorKind::WrongKind, cause).in_file(path));
        }
        let file = RulesFile::parse(&path_text(path), &decode_text(input.bytes()));
        let file = file.map_err(|error| error.in_file(path))?;
        for rule in &file.rules {
            if let Statement::Fragment(left, right) = &rule.body
                && !self.fragments.declare(
                    left,
                    right,
                    &Declared { reason: Reason::Rule, was_used: rule.was_used.clone() },
                )
            {
                let error = Error::malformed("earlier rules already use both of these fragments");
                return Err(error.in_file(path).at_line(rule.line).with_advice("Move this rule above them."));
            }
        }
        self.files.push(file);
        Ok(())
    }

    /// Without a file of the user's, no rule names a function.
    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    /// What the user gave, by name.
    pub fn given(&self) -> Vec<String> {
        let named = self.built_in.iter().filter(|(_, is_named)| *is_named).map(|(set, _)| set);
        self.files.iter().chain(named).map(|file| file.name.clone()).collect()
    }

    /// Whether the user vouches that what training did not run stays cold in the target.
    pub fn assume_untrained_is_cold(&self) -> bool {
        let named = self.built_in.iter().filter(|(_, is_named)| *is_named).map(|(set, _)| set);
        self.files.iter().chain(named).any(|file| file.assumes_cold)
    }

    /// Whether some rules only say which names are alike, and so need a target to take the new names from.
    pub fn need_a_target(&self) -> bool {
        let mut rules = self.files.iter().flat_map(|file| &file.rules);
        self.built_in.iter().any(|(set, is_named)| *is_named && !set.rules.is_empty())
            || rules.any(|rule| !matches!(rule.body, Statement::Path(_)))
    }

    /// Returns the platforms that the `between` lines of the requested rules lead to, for a profile from `trained`.
    pub fn get_target_platforms(&self, trained: Platform) -> Vec<PlatformPattern> {
        let named = self.built_in.iter().filter(|(_, is_named)| *is_named).map(|(set, _)| set);
        let sides = self.files.iter().chain(named).filter_map(|file| file.between);
        let (reversed, forward): (Vec<_>, Vec<_>) = sides.partition(|(_, right)| right.describes(trained));
        // With both directions, as from macOS through Linux to MSVC, the reversed sets lead only to the middle.
        match forward.is_empty() {
            true => reversed.into_iter().map(|(left, _)| left).collect(),
            false => forward.into_iter().map(|(_, right)| right).collect(),
        }
    }

    fn pairs(&self, old: NameHash) -> impl Iterator<Item = (&NamePair, &[u8])> {
        self.files.iter().flat_map(move |file| file.pairs.of(old))
    }

    /// The new name that references to a function get. As in LLVM, the first pair for a name wins.
    pub fn paired_name(&self, old: NameHash) -> Option<&[u8]> {
        self.pairs(old).find(|(pair, _)| pair.action != Action::Copy).map(|(_, new)| new)
    }

    /// The old names that pairs turn into one of `new`, in no particular order.
    pub fn names_paired_with(&self, new: &foldhash::HashSet<NameHash>) -> impl Iterator<Item = NameHash> {
        self.files.iter().flat_map(|file| file.pairs.leading_to(new))
    }

    /// The name with its source file moved by the first `path` rule that fits.
    pub fn moved_name(&self, name: &[u8]) -> Option<Vec<u8>> {
        let mut rules = self.files.iter().flat_map(|file| &file.rules);
        rules.find_map(|rule| match &rule.body {
            Statement::Path(path) => path.apply(name),
            _ => None,
        })
    }

    /// What the rules call a record's function in the target, if not what the profile calls it.
    pub fn function_name(&self, name: &[u8], hash: NameHash, cfg_hash: CfgHash) -> Option<Cow<'_, [u8]>> {
        self.renaming(name, hash, cfg_hash).map(|renaming| renaming.name)
    }

    /// Like `function_name`, with what is to become of the record.
    pub fn renaming(&self, name: &[u8], hash: NameHash, cfg_hash: CfgHash) -> Option<Renaming<'_>> {
        let paired = self.for_record(hash, cfg_hash).find(|renaming| renaming.action != Action::Copy);
        let moved = || Some(Renaming::new(Action::Rename, self.moved_name(name)?.into()));
        paired.or_else(moved).filter(|renaming| renaming.hash != hash)
    }

    /// What the pairs say of one record, in order.
    pub fn for_record(&self, hash: NameHash, cfg_hash: CfgHash) -> impl Iterator<Item = Renaming<'_>> {
        let pairs = self.pairs(hash).filter(move |(pair, _)| pair.covers(cfg_hash));
        pairs.map(|(pair, new)| Renaming { action: pair.action, name: new.into(), hash: pair.new_hash })
    }

    /// The user's rules that matched none of a profile's names, as `file:line: text`.
    /// Rules about types are judged only after a comparison with a target.
    pub fn unused<'n>(
        &self,
        names: impl Iterator<Item = (NameHash, &'n [u8], Option<CfgHash>)>,
        had_a_target: bool,
    ) -> Vec<String> {
        let names: Vec<_> = names.take_while(|_| self.has_files()).collect();
        let mut unused = Vec::new();
        for file in &self.files {
            let pairs = file.pairs.for_none_of(names.par_iter().map(|&(hash, _, cfg_hash)| (hash, cfg_hash)));
            let pairs = pairs
                .map(|(pair, new)| (pair.line as usize, format!("the pair that leads to {}", excerpt(new))));
            let rules = file.rules.iter().filter(|rule| match &rule.body {
                Statement::Path(path) => names.par_iter().all(|(_, name, _)| path.apply(name).is_none()),
                _ => had_a_target && !rule.was_used.load(Ordering::Relaxed),
            });
            let mut lines: Vec<_> = pairs.chain(rules.map(|rule| (rule.line, rule.text.clone()))).collect();
            lines.sort();
            unused.extend(lines.into_iter().map(|(line, text)| format!("{}:{line}: {text}", file.name)));
        }
        unused
    }
}
