//! The steps of `use` that are the same for every compiler.

use std::path::Path;
use std::process::ExitStatus;

use foldhash::HashSet;

use super::call::Call;
use super::dumps;
use super::memory::own_stamp;
use super::task::{Task, Use};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::Input;
use crate::ir::capture::{Unit, profiled_symbols};
use crate::pack::{Pack, Receipt, port_unit};
use crate::pairing::rules::Rules;
use crate::profile::{self, Flags, Format, Profile, ValueKind, WriteOptions};
use crate::symbol::digest;

/// Every LLVM since 12 reads this indexed version, whatever its vendor calls it.
pub const OLDEST_VERSION: u32 = 7;
/// A compiler that has sites for vtables reads this one.
const VERSION_WITH_VTABLES: u32 = 12;

/// How a compilation ended and, if they are wanted and it succeeded, a receipt for each of its units.
pub type Compiled = (ExitStatus, Vec<Receipt>);

/// The pack and rules, as they were when the call began.
#[derive(Debug)]
pub struct Porter {
    pack: Input,
    rules: Rules,
    /// Changes with the pack and the rules.
    pub key: u64,
    pub wants_receipts: bool,
}

impl Use {
    pub fn open(&self) -> Result<Porter> {
        let (rules, pack) = (Rules::load(&self.rules)?, Input::open(&self.pack)?);
        let checksum = Pack::open(&pack)?.checksum;
        let texts = self.rules.iter().map(|path| std::fs::read(path).map_err(|_| path.to_string_lossy()));
        let key = digest((checksum, Vec::from_iter(texts)));
        Ok(Porter { pack, rules, key, wants_receipts: self.receipts.is_some() })
    }
}

/// Returns a receipt for each of `sources`, which are compiled without optimisation, if `task` keeps receipts.
pub fn create_unoptimized_receipts(
    task: &Task,
    sources: impl IntoIterator<Item = String>,
) -> Result<Vec<Receipt>> {
    let Task::Use(Use { pack, receipts: Some(_), .. }) = task else { return Ok(Vec::new()) };
    let checksum = Pack::open(&Input::open(pack)?)?.checksum;
    Ok(sources.into_iter().map(|source| Receipt::unoptimised(checksum, &source)).collect())
}

impl Porter {
    pub(super) fn keeps_untrained_code_fast(&self) -> bool {
        !self.rules.assume_untrained_is_cold()
    }

    /// A cache that hides in a wrapper sees only the command, so the name changes with all that the contents do.
    pub(super) fn profile_name(&self) -> String {
        format!("{:016x}.profdata", digest((self.key, own_stamp())))
    }

    /// One profile for all that a call compiles, and for each group of units what the compiler should take of it.
    pub(super) fn port(&self, groups: Vec<Vec<Unit>>) -> Result<(Vec<u8>, Vec<Receipt>)> {
        let pack = Pack::open(&self.pack)?;
        let ported = groups.into_iter().map(|units| port_unit(&pack, units, &self.rules));
        let (profiles, receipts): (Vec<_>, Vec<_>) = ported.collect::<Result<_>>()?;
        let joined = profiles.into_iter().reduce(|mut all, more| {
            all.records.extend(more.records);
            all
        });
        let mut profile = joined.unwrap_or_else(|| Profile::new(Format::Text, Flags::IR, Vec::new()));
        let mut seen = HashSet::default();
        profile.records.retain(|record| seen.insert(record.key()));
        let has_vtables = profile.records.iter().any(|record| record.has_sites_of(ValueKind::Vtable));
        profile.format = Format::Indexed(if has_vtables { VERSION_WITH_VTABLES } else { OLDEST_VERSION });
        profile.flags = profile.flags.without(Flags::TEMPORAL);
        // The thresholds must be the whole program's, and a link with LTO fails if two units' summaries differ.
        let bytes =
            profile::to_bytes(&profile, &WriteOptions { keep_summary: true, ..WriteOptions::default() });
        Ok((bytes.map_err(|error| error.in_file(self.pack.path()))?, receipts))
    }
}

/// A profile of this indexed version, without records.
pub fn empty_profile(version: u32) -> Result<Vec<u8>> {
    profile::to_bytes(
        &Profile::new(Format::Indexed(version), Flags::IR, Vec::new()),
        &WriteOptions::default(),
    )
}

/// Corrects `receipts` by the modules that were printed once the compiler had read the profile.
pub fn confirm(receipts: &mut [Receipt], scratch: &Path, messages: &[u8]) -> Result<()> {
    let modules = dumps::each(scratch, messages, |dump| Ok(profiled_symbols(dump)))?;
    let taken = HashSet::from_iter(modules.iter().flatten().map(Vec::as_slice));
    receipts.iter_mut().for_each(|receipt| receipt.confirm(|symbol| taken.contains(symbol)));
    Ok(())
}

/// Names the PGO option of `call` as the user spelled it, if it has one.
pub fn create_conflict_error(call: &Call, command: &str) -> Option<Error> {
    let names = call.seen.iter().map(|argument| argument.split('=').next().unwrap_or_default());
    let is_pgo =
        |name: &&str| name.contains("profile-") && (name.ends_with("-use") || name.ends_with("-generate"));
    names.filter(|name| !name.contains("-fno-")).find(is_pgo).map(|name| describe_conflict(name, command))
}

pub fn describe_conflict(option: &str, command: &str) -> Error {
    Error::new(ErrorKind::Incompatible, format!("`{option}` conflicts with `profport {command}`"))
        .with_advice("Remove the build's own PGO options: profport adds the ones that it needs.")
}
