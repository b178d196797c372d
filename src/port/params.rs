//! The numbers that several stages of the porter share or were tuned by, each with its unit and its reason.

/// Executions. With fewer, a branch that was never taken may just have had no chance, or be rounded away.
pub const MIN_SIGNIFICANT_COUNT: f64 = 64.0;
/// A factor. Counts that differ by less may differ because the optimiser copied or merged code.
pub const MAX_DUPLICATION: f64 = 8.0;
/// A share of the larger count, within which two counts are taken for one.
pub const COUNT_TOLERANCE: f64 = 1.0 / 1024.0;
/// Calls for which a function is estimated before it is scaled. Enough to keep rare branches from being rounded away.
pub const NOMINAL_ENTRY: f64 = (1u64 << 20) as f64;

/// A share of a kernel's weight. With more in estimates, and a loop of unknown length, it is better off without a record.
pub const MAX_GUESSED_KERNEL_SHARE: f64 = 0.25;

/// Lines. Moved code may have gained or lost a few, as when it is wrapped to a new indentation.
pub const MAX_LINE_DRIFT: i64 = 3;

/// Factors on the weight of a match: a sure one, and a guess.
pub const FULL_TRUST: u32 = 4;
pub const MIN_TRUST: u32 = 1;
/// Weights of a hint. What the optimiser is free to move says less about its block, and has 1.
pub const CONTROL_WEIGHT: u32 = 4;
pub const STORE_WEIGHT: u32 = 3;
pub const ENTRY_WEIGHT: u32 = 32;
pub const COUNTER_WEIGHT: u32 = 4;
/// Past this weight, more anchors in a block make its count no more certain.
pub const MAX_BLOCK_WEIGHT: u32 = 48;
/// A weight above any block's: flow into a bottleneck must not be turned away for the sake of counts after it.
pub const INFLOW_WEIGHT: u32 = 64;

/// Costs for each unit of flow and of weight, beside which an estimate costs 1. An optimiser more often copies code,
/// which leaves a hint too low, than runs it less often than its original.
pub const RAISE_COST: u32 = 4;
pub const LOWER_COST: u32 = 6;
/// What never ran, or is an exception, should stay cold.
pub const RAISE_ZERO_COST: u32 = 8;
pub const RAISE_UNWIND_COST: u32 = 16;

/// Probabilities. LLVM has the same for `__builtin_expect`, and for equality.
pub const UNLIKELY_PROBABILITY: f64 = 1.0 / 2000.0;
pub const EQUAL_PROBABILITY: f64 = 3.0 / 8.0;
/// Equality with -1, the usual sign of an error or an empty state; or reaching a constant of `MIN_CAP` or more.
pub const LIMIT_PROBABILITY: f64 = 1.0 / 16.0;
pub const MIN_CAP: i32 = 15;
/// Containers grow in steps, so most operations find room. Once one has not, later tests only catch corner cases.
pub const ALLOCATION_PROBABILITY: f64 = 1.0 / 32.0;
pub const COMMITTED_PROBABILITY: f64 = 7.0 / 8.0;

/// Runs of an unknown loop's header for each entry, while calls are followed: an excess multiplies down a chain of calls.
pub const DEFAULT_TRIPS: f64 = 2.0;
/// What the compiler is told of such a loop. LLVM assumes as many without a profile.
pub const NEUTRAL_TRIPS: f64 = 32.0;
/// The same for a loop that may be vectorised. LLVM wants two full rounds of four vectors of 32 bytes.
pub const VECTOR_TRIPS: f64 = 256.0;
/// A loop that seems to go round more often has no way out that the probabilities know of.
pub const MAX_TRIPS: f64 = 1e7;
/// A larger constant in a loop's test is more often a cap than the size of a table.
pub const MAX_FIXED_TRIPS: i32 = 1024;
/// Executions. A call that ran less is not worth a context of its own in each callee.
pub const MIN_SUMMARISED_COUNT: f64 = 256.0;

/// Bounds on effort, which keep the cost linear: anchors, blocks, and passes over a graph or the call graph.
pub const MAX_SUMMARISED_ANCHORS: usize = 4096;
pub const MAX_MOVE_CANDIDATES: usize = 64;
pub const MAX_FORKS: usize = 32;
pub const MAX_MODELS: u32 = 32;
pub const MAX_SEARCHED_BLOCKS: usize = 64;
pub const MAX_FREQUENCY_SWEEPS: usize = 24;
pub const MAX_REFINEMENTS: usize = 2;
pub const MAX_CALL_GRAPH_SWEEPS: usize = 12;
