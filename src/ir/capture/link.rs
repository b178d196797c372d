//! Links units into one program: each function once, and each call led to its callee.
//!
//! The functions, their order and their callees do not depend on the order of the units.

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use rayon::prelude::*;

use super::linked::{ScopeKeys, Symbol};
use super::{Anchor, AnchorKind, Capture, FuncId, Function, Scope, Unit};
use crate::ir::graph::Id;
use crate::symbol::{Abi, CfgHash, Os, PgoName, Platform, digest};

/// Which C++ standard library a header is of, where its path tells. Their files share names but no code.
fn standard_library(file: &[u8]) -> Option<&'static str> {
    let parts: Vec<&[u8]> = file.split(|byte| matches!(byte, b'/' | b'\\')).collect();
    parts.windows(2).rev().find_map(|pair| match (pair[0], pair[1]) {
        (b"c++", b"v1") | (b"libc++" | b"libcxx", b"include" | b"src") => Some("libc++"),
        (b"include", b"c++") => Some("libstdc++"),
        _ => None,
    })
}

/// `malloc` and its kin, or the global `operator new` of either C++ ABI.
pub fn is_allocator(symbol: &[u8]) -> bool {
    matches!(symbol, b"malloc" | b"calloc" | b"realloc")
        || [&b"_Znw"[..], b"_Zna", b"??2@", b"??_U@"].iter().any(|prefix| symbol.starts_with(prefix))
}

/// Equal for the spellings of a name: rustc spells `{closure#0}` as `closure$0` for MSVC targets.
pub fn name_key(name: &[u8]) -> u64 {
    digest(Vec::from_iter(name.iter().copied().filter(|byte| !b"{}#$".contains(byte))))
}

/// A scope without the folders of the machine that compiled it, which say nothing of another's.
fn portable(scope: &Scope) -> Scope {
    let library: &[u8] = match standard_library(&scope.file) {
        Some("libc++") => b"c++/v1/",
        Some(_) => b"include/c++/",
        None => b"",
    };
    // Clang names a lambda or an unnamed type by its place: `(lambda at /src/a.cpp:3:9)`.
    let (mut name, mut rest) = (Vec::new(), &scope.name[..]);
    while let Some(at) = memchr::memmem::find(rest, b" at ") {
        let (before, place) = rest.split_at(at + 4);
        let path =
            &place[..place.windows(2).position(|two| two[0] == b':' && two[1].is_ascii_digit()).unwrap_or(0)];
        name.extend(before);
        rest = &place[memchr::memrchr2(b'/', b'\\', path).map_or(0, |at| at + 1)..];
    }
    Scope {
        name: [&name, rest].concat().into(),
        file: [library, scope.file_name()].concat().into(),
        ..*scope
    }
}

/// Only columns tell the loads, stores or arithmetic of a line apart, and not every build has the same ones.
fn keep_one_anchor_a_line(function: &mut Function) {
    let (mut kept, mut start) = (Vec::<Anchor>::new(), 0);
    let mut seen = HashSet::new();
    for (at, frame) in function.frames.iter_mut().enumerate() {
        kept.extend(function.anchors[start..frame.anchors_end as usize].iter().filter(|it| {
            !matches!(it.kind, AnchorKind::Store | AnchorKind::Load | AnchorKind::Arithmetic)
                || seen.insert((at, it.block, it.line, it.kind))
        }));
        start = std::mem::replace(&mut frame.anchors_end, kept.len() as u32) as usize;
    }
    function.anchors = kept;
}

type FunctionKey = (Box<[u8]>, CfgHash);

#[derive(Default)]
pub struct Linker {
    capture: Capture,
    scopes: HashMap<Scope, u32>,
    /// Each function so far, with the rank of the unit whose copy is kept.
    kept: HashMap<FunctionKey, (FuncId, u64)>,
    /// The function that each symbol without a file prefix stands for, by the symbol's key.
    exported: HashMap<u64, FuncId>,
    /// The symbols whose address is taken.
    addresses: Vec<usize>,
    lacks_operands: bool,
    /// How many functions each target triple has.
    triples: Vec<(String, usize)>,
}

impl Linker {
    pub fn add(&mut self, mut unit: Unit) {
        unit.functions.iter_mut().for_each(keep_one_anchor_a_line);
        let Self { capture, scopes, kept, exported, addresses, lacks_operands, triples } = self;
        let rank = rank(&unit);
        *lacks_operands |= !unit.has_operands && !unit.functions.is_empty();
        match triples.iter_mut().find(|(triple, _)| *triple == unit.triple) {
            Some((_, functions)) => *functions += unit.functions.len(),
            None => triples.push((unit.triple, unit.functions.len())),
        }
        capture.raw_version = capture.raw_version.or(unit.raw_version);
        let first_symbol = capture.symbols.len() as u32;
        capture.symbols.extend(unit.symbols.iter().map(|symbol| {
            let text = digest(symbol);
            Symbol { key: text, text, function: None, is_allocator: is_allocator(symbol) }
        }));
        let symbols = first_symbol as usize..capture.symbols.len();
        let mut scope_indices = HashMap::new();
        let mut exports = Vec::new();
        for mut function in unit.functions {
            let next = FuncId::at(capture.functions.len());
            let (index, best) =
                kept.entry((function.name.clone(), function.cfg_hash)).or_insert((next, rank));
            let symbol = &mut capture.symbols[symbols.clone()][function.symbol as usize];
            symbol.function = Some(*index);
            exports.extend(
                (function.name == unit.symbols[function.symbol as usize]).then_some((symbol.key, *index)),
            );
            if let Some(Function { role, .. }) = capture.functions.get_mut(index.index()) {
                (*role, function.role) = (role.merge(&function.role), function.role.merge(role));
            }
            if *index != next && rank >= *best {
                continue;
            }
            *best = rank;
            function.symbol += first_symbol;
            for frame in &mut function.frames {
                frame.scope = *scope_indices.entry(frame.scope).or_insert_with(|| {
                    let next = scopes.len() as u32;
                    *scopes.entry(portable(&unit.scopes[frame.scope as usize])).or_insert(next)
                });
            }
            for anchor in &mut function.anchors {
                if let AnchorKind::Call { symbol } = &mut anchor.kind {
                    *symbol += first_symbol;
                }
            }
            match capture.functions.get_mut(index.index()) {
                Some(copy) => *copy = function,
                None => capture.functions.push(function),
            }
        }
        addresses.extend(unit.address_taken.iter().map(|&symbol| symbols.start + symbol as usize));
        let symbols = &mut capture.symbols[symbols];
        for (alias, original) in unit.aliases {
            if let Some(index) = symbols[original as usize].function {
                symbols[alias as usize].function = Some(index);
                exports.push((symbols[alias as usize].key, index));
            }
        }
        for (symbol, text) in symbols.iter().zip(unit.symbols).filter(|(symbol, _)| symbol.function.is_none())
        {
            capture.undefined.entry(symbol.key).or_insert(text);
        }
        for (key, index) in exports {
            let chosen = exported.entry(key).or_insert(index);
            *chosen = std::cmp::min_by_key(*chosen, index, |&index| capture.functions[index].key());
        }
    }

    pub fn finish(self) -> Capture {
        let Self { mut capture, scopes, exported, addresses, lacks_operands, mut triples, .. } = self;
        let places = sort(&mut capture.functions);
        for symbol in &mut capture.symbols {
            symbol.function =
                symbol.function.or_else(|| exported.get(&symbol.key).copied()).map(|it| places[it]);
        }
        capture.undefined.retain(|key, _| !exported.contains_key(key));
        capture.is_address_taken = vec![false; places.len()];
        for function in addresses.into_iter().filter_map(|symbol| capture.symbols[symbol].function) {
            // Any variant of an inline function may be the one that the linker keeps.
            let variants = capture.named(&capture.functions[function].name);
            if !capture.is_address_taken[function] {
                capture.is_address_taken[variants].fill(true);
            }
        }
        capture.has_operands = !lacks_operands;
        capture.scopes = vec![Scope::default(); scopes.len()];
        scopes.into_iter().for_each(|(scope, index)| capture.scopes[index as usize] = scope);
        let keys = |scope: &Scope| {
            let name = name_key(scope.base_name());
            ScopeKeys { name, origin: digest((name, scope.file_name(), standard_library(&scope.file))) }
        };
        capture.scope_keys = capture.scopes.iter().map(keys).collect();
        triples.retain(|&(_, functions)| functions > 0);
        triples.sort_by_key(|(triple, functions)| (std::cmp::Reverse(*functions), triple.clone()));
        capture.triple = triples.first().map(|(triple, _)| triple.clone()).unwrap_or_default();
        capture.platform = platform_of(&capture.triple);
        capture.hashes_recomputed = capture.functions.par_iter().filter(|it| it.hash_is_reproduced()).count();
        capture.warnings = health_warnings(&capture, &triples);
        capture
    }
}

/// Decides between the copies of a function by what their units hold, wherever those were checked out.
fn rank(unit: &Unit) -> u64 {
    let functions = unit.functions.iter().map(|it| {
        let name = PgoName::split(&it.name).without_folders().join();
        ((name, it.cfg_hash), it.frames.len() as u32, it.anchors.len() as u32)
    });
    functions.fold(digest(&unit.symbols), |before, function| digest((before, function)))
}

/// Gives the new place of each function.
fn sort(functions: &mut Vec<Function>) -> Vec<FuncId> {
    let mut numbered: Vec<_> = FuncId::all().zip(std::mem::take(functions)).collect();
    numbered.par_sort_unstable_by(|a, b| a.1.key().cmp(&b.1.key()));
    let mut places = vec![FuncId(0); numbered.len()];
    for (place, (before, function)) in FuncId::all().zip(numbered) {
        places[before] = place;
        functions.push(function);
    }
    places
}

fn platform_of(triple: &str) -> Platform {
    let has = |parts: &[&str]| parts.iter().any(|part| triple.contains(part));
    let os = match () {
        () if triple.is_empty() => return Platform::default(),
        () if has(&["windows", "mingw", "cygwin", "uefi"]) => Os::Windows,
        () if has(&["apple", "darwin"]) => Os::Darwin,
        () => Os::Linux,
    };
    let is_msvc = os == Os::Windows && !has(&["gnu", "mingw", "cyg", "itanium"]);
    let architecture = triple.split('-').next().unwrap_or_default();
    let is_wide = (architecture.contains("64") || architecture == "s390x") && !has(&["_32", "x32", "ilp32"]);
    Platform {
        os: Some(os),
        abi: Some(if is_msvc { Abi::Msvc } else { Abi::Itanium }),
        pointer_bits: Some(if is_wide { 64 } else { 32 }),
    }
}

fn health_warnings(capture: &Capture, triples: &[(String, usize)]) -> Vec<String> {
    let mut warnings = Vec::new();
    let total = capture.functions.len();
    if let Some((other, _)) = triples.iter().find(|(triple, _)| platform_of(triple) != capture.platform) {
        let [first, other] =
            [&triples[0].0, other].map(|triple| crate::base::io::printable(triple.as_bytes()));
        warnings
            .push(format!("the capture mixes units for {first} and {other}; give each build its own folder"));
    }
    let unreproduced = total - capture.hashes_recomputed;
    if unreproduced * 200 > total {
        warnings.push(format!(
            "the CFG hash of {unreproduced} of the capture's {total} functions could not be recomputed from \
             their graphs: the IR may be from another pass, or from a compiler that profport does not know"
        ));
    }
    if capture.scopes.iter().all(|scope| scope.line == 0) {
        warnings.push("the capture has no line tables, so code that differs is aligned poorly".to_owned());
    }
    warnings
}
