//! The first stage: the compiler's own lookup of a name.

use rayon::prelude::*;

use super::matcher::Matcher;
use super::model::{Match, Method};
use crate::symbol::{NameHash, PgoName};

impl Matcher<'_> {
    /// For each record, the first slot of the name under which the compiler finds it.
    pub fn look_up(&mut self) -> Vec<Option<u32>> {
        let records = &self.profile.records;
        let mut found: Vec<_> =
            records.par_iter().map(|record| self.index.find(record.name_hash())).collect();
        if self.reader_asks_with(b';') {
            self.fall_back_to_colon_names(&mut found);
        }
        let matches = records.par_iter().zip(&found).map(|(record, found)| {
            found.map_or(Match::NotFound, |first| self.pair(record, first, Method::Lookup, None))
        });
        self.found.matches = matches.collect();
        found
    }

    /// New compilers try `file:name` where the profile has no `file;name` at all.
    fn fall_back_to_colon_names(&self, found: &mut [Option<u32>]) {
        let mut is_taken = vec![false; self.index.slots()];
        found.iter().flatten().for_each(|&slot| is_taken[slot as usize] = true);
        self.profile.records.par_iter().zip(found).filter(|(_, found)| found.is_none()).for_each(
            |(record, found)| {
                let name = PgoName::split(record.name());
                if name.file.is_some() && name.separator == b':' {
                    let modern = NameHash::of(&PgoName { separator: b';', ..name }.join());
                    *found = self.index.find(modern).filter(|&slot| !is_taken[slot as usize]);
                }
            },
        );
    }
}
