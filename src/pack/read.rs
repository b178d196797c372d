//! Reads a pack: its head at once, and each chunk when it is asked for.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::block::{damaged, unseal};
use super::stored::{BlockHead, ChunkHead, Head, HeadV1, NUMBER_BITS, StoredRecord, VERSION};
use super::training::{Training, likeness, target_name};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Cursor, FileKind, Input, PACK_SIGNATURE, limits, printable};
use crate::ir::capture::{Capture, Function, Origin, Role, Ties, Unit};
use crate::profile::{Profile, Record};

const HOW_TO_RESTORE: &str =
    "Restore it, or remove it and run `profport train`. In Git, mark it as `binary`.";

/// One or more trainings.
#[derive(Debug)]
pub struct Pack<'a> {
    pub path: &'a Path,
    pub version: u32,
    /// Stands for all of its contents.
    pub checksum: u128,
    /// Never empty.
    pub trainings: Vec<Packed<'a>>,
}

/// A training as it lies in a pack.
#[derive(Debug)]
pub struct Packed<'a> {
    pub path: &'a Path,
    pub name: String,
    pub target: String,
    /// What its counts are multiplied by, to be comparable with those of the other trainings.
    pub factor: u64,
    /// The profile without its records and lists, but with the summary of the whole.
    pub outline: Profile<'static>,
    pub origins: Vec<Origin>,
    pub functions: u32,
    version: u32,
    unit_version: u32,
    index: &'a [[u8; 8]],
    /// Each with the number of its first function.
    chunks: Vec<(u32, ChunkHead)>,
    rest: u32,
    blocks: Arc<[Sealed<'a>]>,
}

#[derive(Debug)]
struct Sealed<'a> {
    offset: usize,
    bytes: &'a [u8],
    checksum: [u8; 8],
}

/// Some of a training's functions, with the record of each.
#[derive(Debug)]
pub struct Chunk {
    /// The number of the first.
    pub first: u32,
    pub unit: Unit,
    pub records: Vec<Option<Record<'static>>>,
}

/// Reads a profile in any form, or that of a pack's training.
pub fn read_profile<'a>(input: &'a Input, training: Option<&str>) -> Result<Profile<'a>> {
    match input.kind() {
        FileKind::Pack => Pack::open(input)?.training(training)?.profile(),
        _ => Profile::read(input),
    }
}

/// For a command that needs a pack, and was given a plain profile.
pub const IMPORT_ADVICE: &str = "Import a profile with `profport pack -o app.profpack PROFILE -- BUILD`, where BUILD is the build \
    that it was trained on. Or make a pack with `profport train`.";

impl<'a> Pack<'a> {
    pub fn open(input: &'a Input) -> Result<Self> {
        if input.kind() != FileKind::Pack {
            let error =
                Error::new(ErrorKind::WrongKind, format!("is {}, not a pack", input.kind().description()));
            return Err(error.in_file(input.path()).with_advice(IMPORT_ADVICE));
        }
        Self::parse(input).map_err(|error| failure(error, input.path()))
    }

    fn parse(input: &'a Input) -> Result<Self> {
        let mut cursor = Cursor::new(input.bytes(), false);
        if cursor.take(PACK_SIGNATURE.len() as u64, "the signature")? != PACK_SIGNATURE {
            return Err(damaged("its line endings were converted"));
        }
        let version = cursor.u32("the version")?;
        if !(1..=VERSION).contains(&version) {
            let cause =
                format!("is a pack of format version {version}, and this profport reads up to {VERSION}");
            return Err(Error::new(ErrorKind::Unsupported, cause).with_advice("Use a newer profport."));
        }
        let (head_length, stated) = (cursor.u32("the head's length")?, cursor.take(16, "the checksum")?);
        let (start, head) = (cursor.offset(), cursor.take(head_length.into(), "the head")?);
        let head = if version == 1 { unseal::<HeadV1>(head).map(Head::from) } else { unseal(head) };
        let Head { unit_version, trainings, blocks } = head.map_err(|it| it.at_offset(start))?;
        let indexes = trainings.iter().map(|it| cursor.take(u64::from(it.index_entries) * 8, "an index"));
        let indexes = indexes.collect::<Result<Vec<_>>>()?;
        let checksum = xxh3_128(&input.bytes()[start..cursor.offset()]);
        if checksum.to_le_bytes() != stated {
            return Err(damaged("the checksum of its index does not match").at_offset(start));
        }
        let take = |BlockHead { bytes, checksum }| {
            Ok(Sealed { offset: cursor.offset(), bytes: cursor.take(bytes.into(), "a chunk")?, checksum })
        };
        let blocks: Arc<[_]> = blocks.into_iter().map(take).collect::<Result<_>>()?;
        if trainings.is_empty() || !cursor.rest().is_empty() {
            return Err(damaged("it is not as long as its head says"));
        }
        limits::TRAININGS.check(trainings.len() as u64)?;
        let mut pack = Self { path: input.path(), version, checksum, trainings: Vec::new() };
        for (head, index) in trainings.into_iter().zip(indexes) {
            let (mut chunks, mut functions) = (Vec::new(), 0);
            for chunk in head.chunks {
                chunks.push((functions, chunk));
                functions =
                    limits::PACKED_FUNCTIONS.check(u64::from(functions) + u64::from(chunk.functions))? as u32;
            }
            // Else a small file could stand for any amount of work.
            if BTreeSet::from_iter(chunks.iter().map(|(_, chunk)| chunk.graphs)).len() < chunks.len() {
                return Err(damaged("it lists a chunk twice"));
            }
            let mut training = Packed {
                path: input.path(),
                name: printable(head.name.as_bytes()).into_owned(),
                target: printable(head.target.as_bytes()).into_owned(),
                factor: head.factor.max(1),
                outline: Profile::from_indexed(&head.outline)?,
                origins: serde_json::from_slice(&head.origins).map_err(damaged)?,
                functions,
                version,
                unit_version,
                index: index.as_chunks().0,
                chunks,
                rest: head.rest,
                blocks: blocks.clone(),
            };
            if version == 1 {
                let first = training.chunk_of(0).map(|at| training.chunk(at)).transpose()?;
                training.target =
                    target_name(&printable(first.map(|it| it.unit.triple).unwrap_or_default().as_bytes()));
                training.name = training.target.clone();
            }
            pack.trainings.push(training);
        }
        Ok(pack)
    }

    /// The training of this name, or else the only one.
    pub fn training(&self, name: Option<&str>) -> Result<&Packed<'a>> {
        let refuse = |cause: String| {
            let names = Vec::from_iter(self.trainings.iter().map(|it| format!("`{}`", it.name)));
            Error::new(ErrorKind::Incompatible, format!("{cause}: it has {}", names.join(", ")))
                .in_file(self.path)
        };
        match (name, &self.trainings[..]) {
            (None, [only]) => Ok(only),
            (None, _) => Err(refuse("holds several trainings, and one is needed here".into()).with_advice(
                "`profport pack -o ONE.profpack PACK --remove NAME` writes a pack without the others.",
            )),
            (Some(name), all) => (all.iter().find(|it| it.name == name))
                .ok_or_else(|| refuse(format!("has no training named `{}`", printable(name.as_bytes())))),
        }
    }

    /// The places of its trainings, that which is most like `target` first. Every unit of a build gets the same order.
    pub fn closest_to(&self, target: &str) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.trainings.len());
        order.sort_by_key(|&at| {
            let it = &self.trainings[at];
            Reverse((likeness(&it.target, target), it.name == it.target))
        });
        order
    }
}

impl<'a> Packed<'a> {
    /// The numbers of the functions that have this key, heaviest first.
    pub fn find(&self, key: u64) -> impl Iterator<Item = u32> + use<'a> {
        let (key, functions) = (key >> NUMBER_BITS, self.functions);
        let start = self.index.partition_point(|&entry| u64::from_le_bytes(entry) >> NUMBER_BITS < key);
        let entries = self.index[start..].iter().map(|&entry| u64::from_le_bytes(entry));
        let numbers = entries.take_while(move |entry| entry >> NUMBER_BITS == key);
        numbers.map(|entry| entry as u32 & ((1 << NUMBER_BITS) - 1)).filter(move |&number| number < functions)
    }

    /// The place of the chunk that has the function with this number, if there is such a function.
    pub fn chunk_of(&self, number: u32) -> Option<usize> {
        (number < self.functions).then(|| self.chunks.partition_point(|&(first, _)| first <= number) - 1)
    }

    pub fn chunk(&self, place: usize) -> Result<Chunk> {
        let (first, head) = self.chunks[place];
        let link = |unit: Vec<u8>,
                    records: Vec<Option<StoredRecord>>,
                    ties: Option<Ties>,
                    roles: Vec<Role>| {
            let mut unit = Unit::from_plain(self.unit_version, &unit)?;
            if let Some(ties) = ties {
                unit.tie(ties);
            }
            for (function, role) in unit.functions.iter_mut().zip(roles) {
                if role.project_frames.iter().any(|&frame| frame as usize >= function.frames.len()) {
                    return Err(damaged("a function's role has a frame index that is out of range"));
                }
                function.role = role;
            }
            let fits = |(record, function): (&Option<StoredRecord>, &Function)| {
                record.as_ref().is_none_or(|it| {
                    let is_pseudo = it.counters.first().is_some_and(|&first| first >= u64::MAX - 1);
                    (is_pseudo || it.counters.len() == function.counters as usize)
                        && it.value_sites.iter().all(|sites| sites.len() as u64 <= limits::VALUE_SITES.most)
                })
            };
            if [unit.functions.len(), records.len()] != [head.functions as usize; 2]
                || !records.iter().zip(&unit.functions).all(fits)
            {
                return Err(damaged("a chunk's records are not those of its functions"));
            }
            if !(0..).zip(&unit.functions).all(|(place, function)| function.symbol == place) {
                return Err(damaged("a chunk's symbols are out of order"));
            }
            let records = records.into_iter().zip(&unit.functions).map(|(record, function)| {
                let StoredRecord { name, counters, value_sites } = record?;
                let name = if name.is_empty() { function.name.to_vec() } else { name };
                Some(Record::new(name, function.cfg_hash, &counters, &value_sites))
            });
            Ok(Chunk { first, records: records.collect(), unit })
        };
        let (records, ties, roles) = match self.version {
            1 => {
                return self.read_block(head.graphs, |(unit, records)| link(unit, records, None, Vec::new()));
            }
            2 => (self.read_block(head.records, Ok)?, None, Vec::new()),
            3 => self.read_block(head.records, |(records, ties)| Ok((records, Some(ties), Vec::new())))?,
            _ => self.read_block(head.records, |(records, ties, roles)| Ok((records, Some(ties), roles)))?,
        };
        self.read_block(head.graphs, |unit| link(unit, records, ties, roles))
    }

    pub fn profile(&self) -> Result<Profile<'static>> {
        Ok(self.read_all(false)?.0)
    }

    pub fn unpack(&self) -> Result<Training> {
        let (profile, units) = self.read_all(true)?;
        let mut capture = Capture::of(units);
        (capture.path, capture.origins) = (self.path.to_owned(), self.origins.clone());
        Ok(Training { name: self.name.clone(), profile, capture })
    }

    fn read_all(&self, with_graphs: bool) -> Result<(Profile<'static>, Vec<Unit>)> {
        let mut profile = self.read_block(self.rest, |bytes: Vec<u8>| Profile::from_indexed(&bytes))?;
        let read = |place| {
            let Chunk { first, unit, records } = self.chunk(place)?;
            Ok((with_graphs.then(|| unit.select(first, 0..records.len())), records))
        };
        let (units, records): (Vec<_>, Vec<_>) =
            (0..self.chunks.len()).into_par_iter().map(read).collect::<Result<Vec<_>>>()?.into_iter().unzip();
        profile.records.extend(records.into_iter().flatten().flatten());
        profile.sum_repeats();
        Ok((profile, units.into_iter().flatten().collect()))
    }

    fn read_block<S: serde::de::DeserializeOwned, T>(
        &self,
        place: u32,
        read: impl FnOnce(S) -> Result<T>,
    ) -> Result<T> {
        let &Sealed { offset, bytes, checksum } = (self.blocks.get(place as usize))
            .ok_or_else(|| failure(damaged("its head names a block that it lacks"), self.path))?;
        let stored = if bytes.starts_with(&checksum) {
            unseal(bytes)
        } else {
            Err(damaged("its checksum does not match"))
        };
        stored.and_then(read).map_err(|error| failure(error.at_offset(offset), self.path))
    }
}

fn failure(error: Error, path: &Path) -> Error {
    let error = error.in_file(path);
    if error.kind() == ErrorKind::Malformed { error.with_advice(HOW_TO_RESTORE) } else { error }
}
