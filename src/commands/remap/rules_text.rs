//! Writes renames as a rules file, which gives the same records without the target.

use std::cmp::Reverse;
use std::io::{self, Write};

use foldhash::HashMap;
use rayon::prelude::*;

use crate::pairing::matching::Renames;
use crate::pairing::rules::{Action, HEADER, quoted};
use crate::profile::Profile;
use crate::symbol::{CfgHash, NameHash, readable};

/// How many of the heaviest pairs get their readable name in a comment. People review those; demangling is slow.
const COMMENTED: usize = 2000;

const PREAMBLE: &str = "\
# Exact pairs, heaviest first. Apply them with `profport remap --rules FILE`.
#   OLD NEW            the record and all references to it get the new name
#   copy OLD NEW       the record is written under this name too
#   reference OLD NEW  only references get the new name, since the CFG differs";

pub fn write_rules(profile: &Profile<'_>, renames: &Renames<'_>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{HEADER}\n{PREAMBLE}\n")?;
    let mut records_of_name: HashMap<NameHash, u32> = HashMap::default();
    profile.records.iter().for_each(|record| *records_of_name.entry(record.name_hash()).or_default() += 1);
    let mut steps: Vec<_> =
        renames.steps.iter().map(|step| (&profile.records[step.record()], step)).collect();
    steps.par_sort_by_cached_key(|&(record, _)| (Reverse(record.weight()), record.name(), record.cfg_hash()));
    for (rank, (record, step)) in steps.into_iter().enumerate() {
        if rank < COMMENTED && step.action != Action::Copy {
            writeln!(out, "# {}  {}", record.weight(), readable(record.name()))?;
        }
        // Without a hash a pair still holds after the function is edited, so one is written only if needed.
        let only = (records_of_name[&record.name_hash()] > 1).then_some(record.cfg_hash());
        write_pair(out, step.action, record.name(), &step.name, only)?;
    }
    renames.listed.iter().try_for_each(|(old, new)| write_pair(out, Action::Reference, old, new, None))
}

fn write_pair(
    out: &mut dyn Write,
    action: Action,
    old: &[u8],
    new: &[u8],
    only: Option<CfgHash>,
) -> io::Result<()> {
    let unwritable = || io::Error::other(format!("the name `{}` has a line break in it", readable(old)));
    let (old, new) = quoted(old).zip(quoted(new)).ok_or_else(unwritable)?;
    let keyword: &[u8] = match action {
        Action::Rename if only.is_none() && *old != *b"profport-rules" => b"",
        Action::Rename => b"rename ",
        Action::Copy => b"copy ",
        Action::Reference => b"reference ",
    };
    out.write_all(&[keyword, &old, b" ", &new].concat())?;
    only.map_or(Ok(()), |hash| write!(out, " {hash}"))?;
    writeln!(out)
}
