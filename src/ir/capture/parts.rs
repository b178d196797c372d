//! Cuts a capture into parts that can be linked again in any selection, as a pack stores them.
//!
//! In a part, the symbol of a function is a *label*: its number in the whole, and its name in the source. So a call
//! finds its callee if that is selected too, and otherwise still says what it calls.

use foldhash::HashMap;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::link::{Linker, is_allocator, name_key};
use super::linked::{Capture, FuncId};
use super::model::{AnchorKind, Function, Scope, Unit};
use crate::symbol::{own_name, readable};

/// No real symbol starts with this.
const LABEL_START: u8 = 0;

/// What ties a part to one build. Without it, builds that have the same functions have the same part. Packs store this.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ties {
    triple: String,
    /// The number in each label.
    numbers: Vec<u32>,
}

fn label(number: u32, function: &Function, scopes: &[Scope]) -> Box<[u8]> {
    // An allocator is known by its symbol.
    if is_allocator(&function.name) {
        return function.name.clone();
    }
    let name = scopes[function.frames[0].scope as usize].base_name();
    [&[LABEL_START], &number.to_le_bytes()[..], name].concat().into()
}

fn split_label(symbol: &[u8]) -> Option<(u32, &[u8])> {
    let (number, name) = symbol.strip_prefix(&[LABEL_START])?.split_first_chunk()?;
    Some((u32::from_le_bytes(*number), name))
}

/// The key of the calls to a function that has this symbol, if its code were at hand.
pub fn call_key(symbol: &[u8]) -> u64 {
    match split_label(symbol) {
        Some((_, name)) => name_key(name),
        None => name_key(own_name(&readable(symbol)).as_bytes()),
    }
}

impl Capture {
    /// These functions as a unit. `numbers` has the number of each function of the capture.
    pub fn part(&self, ids: &[FuncId], numbers: &[u32]) -> Unit {
        let own: HashMap<FuncId, u32> = ids.iter().copied().zip(0..).collect();
        let (mut scopes, mut called) = (IndexSet::new(), IndexSet::new());
        let mut copy = |&id: &FuncId| {
            let mut function = Function { symbol: own[&id], ..self.functions[id].clone() };
            for frame in &mut function.frames {
                frame.scope = scopes.insert_full(&self.scopes[frame.scope as usize]).0 as u32;
            }
            for anchor in &mut function.anchors {
                let AnchorKind::Call { symbol } = &mut anchor.kind else { continue };
                let callee = &self.symbols[*symbol as usize];
                *symbol = callee.function.and_then(|it| own.get(&it).copied()).unwrap_or_else(|| {
                    let text = match callee.function {
                        Some(it) => label(numbers[it], &self.functions[it], &self.scopes),
                        None => self.undefined[&callee.key].clone(),
                    };
                    (ids.len() + called.insert_full(text).0) as u32
                });
            }
            function
        };
        Unit {
            triple: self.triple.clone(),
            raw_version: self.raw_version,
            functions: ids.iter().map(&mut copy).collect(),
            scopes: scopes.into_iter().cloned().collect(),
            // Its own labels follow from the rest, and `Unit::select` fills them in.
            symbols: ids.iter().map(|_| Box::default()).chain(called).collect(),
            address_taken: (0..).zip(ids).filter(|it| self.is_address_taken[*it.1]).map(|it| it.0).collect(),
            has_operands: self.has_operands,
            ..Unit::default()
        }
    }

    /// Links units that are in memory.
    pub fn of(units: impl IntoIterator<Item = Unit>) -> Self {
        let mut linker = Linker::default();
        units.into_iter().for_each(|unit| linker.add(unit));
        linker.finish()
    }

    /// The symbols that it calls or takes the address of, and has no function for.
    pub fn undefined(&self) -> impl Iterator<Item = &[u8]> {
        self.undefined.values().map(|symbol| &**symbol)
    }

    /// For a capture of some of a program: makes the calls to its other functions look as they do in the whole.
    pub fn key_calls_by_name(&mut self) {
        let keys: HashMap<u64, u64> = self.undefined.iter().map(|(&key, it)| (key, call_key(it))).collect();
        for symbol in self.symbols.iter_mut().filter(|symbol| symbol.function.is_none()) {
            symbol.key = keys[&symbol.key];
        }
    }
}

impl Unit {
    pub fn untie(&mut self) -> Ties {
        let numbers = self.label_numbers().map(|number| u32::from_le_bytes(std::mem::take(number))).collect();
        Ties { numbers, triple: std::mem::take(&mut self.triple) }
    }

    pub fn tie(&mut self, ties: Ties) {
        self.triple = ties.triple;
        self.label_numbers().zip(ties.numbers).for_each(|(place, number)| *place = number.to_le_bytes());
    }

    fn label_numbers(&mut self) -> impl Iterator<Item = &mut [u8; 4]> {
        self.symbols.iter_mut().filter_map(|symbol| match &mut **symbol {
            [LABEL_START, rest @ ..] => rest.first_chunk_mut(),
            _ => None,
        })
    }

    /// Of a part whose first function has the number `first`: the functions at these places, ready to be linked.
    pub fn select(&self, first: u32, places: impl Iterator<Item = usize>) -> Self {
        let mut symbols = self.symbols.clone();
        for (number, function) in (first..).zip(&self.functions) {
            symbols[function.symbol as usize] = label(number, function, &self.scopes);
        }
        let functions: Vec<_> = places.map(|place| self.functions[place].clone()).collect();
        Self {
            triple: self.triple.clone(),
            // An alias is what lets other units find a function whose name is not its symbol.
            aliases: functions.iter().map(|it| (it.symbol, it.symbol)).collect(),
            functions,
            symbols,
            scopes: self.scopes.clone(),
            address_taken: self.address_taken.clone(),
            origin: Vec::new(),
            annotations: Vec::new(),
            ..*self
        }
    }

    /// The number and call key of each function that the function at `place` of such a part calls.
    pub fn callees(&self, first: u32, place: usize) -> impl Iterator<Item = (u32, u64)> {
        self.functions[place].anchors.iter().filter_map(move |anchor| {
            let AnchorKind::Call { symbol } = anchor.kind else { return None };
            match self.functions.get(symbol as usize) {
                Some(it) => {
                    Some((first + symbol, name_key(self.scopes[it.frames[0].scope as usize].base_name())))
                }
                None => {
                    split_label(&self.symbols[symbol as usize]).map(|(number, name)| (number, name_key(name)))
                }
            }
        })
    }
}
