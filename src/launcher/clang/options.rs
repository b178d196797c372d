//! What each option of the compiler proper, `clang -cc1`, means to profport.
//!
//! A pattern matches an option and its values, joined by spaces. A final `*` stands for any ending. The first row
//! that matches counts.

use std::ffi::OsString;

/// The same as `-fprofile-use`, which an old clang-cl does not know.
pub const PROFILE_OPTION: &str = "-fprofile-instr-use=";
/// Asking for remarks makes clang track source locations, and emit none.
pub const TRACK_LOCATIONS: &str = "-Rpass=profport";
pub const DEFINE_MACRO: &str = "-D__LLVM_INSTR_PROFILE_USE";

pub type Traits = u16;

/// Tracking source locations is known to change nothing that it outputs. No unlisted option has this.
pub const INERT: Traits = 1;
/// It shapes graphs or counters, so a capture records it.
pub const SHAPES: Traits = 1 << 1;
/// It writes or prints something, or needs a file of an earlier step, so a run aside leaves it out.
pub const WRITES: Traits = 1 << 2;
/// It has the compiler track source locations.
pub const LOCATES: Traits = 1 << 3;
/// It rules the pipe out.
pub const NO_PIPE: Traits = 1 << 4;
/// Another kind of PGO, which the instrumentation of a run aside replaces.
pub const OTHER_PGO: Traits = 1 << 5;
/// It leaves an indexed profile as it would be, or without its values, but hides counters or sites in a dump.
pub const OBSCURES: Traits = 1 << 6;
/// It chooses what is instrumented, and means nothing to a build that is given a profile.
pub const TRAINING_ONLY: Traits = 1 << 7;
/// It says what the job does.
pub const ACTION: Traits = 1 << 8;
pub const MAKES_CODE: Traits = 1 << 9;
/// It has LLVM print IR for the user, which must not end up among our dumps.
pub const PRINTS_IR: Traits = 1 << 10;

/// Patterns, their traits, and what to say if they decide the route.
#[rustfmt::skip]
const TABLE: &[(&[&str], Traits, &str)] = &[
    (&["-emit-obj", "-S"], ACTION | MAKES_CODE | INERT, ""),
    (&["-emit-llvm", "-emit-llvm-bc"], ACTION | MAKES_CODE, "IR would keep the added locations"),
    (&["-E", "-Eonly", "-fsyntax-only", "-analyze", "-ast-dump*", "-emit-pch", "-emit-module", "-emit-module-interface",
       "-emit-reduced-module-interface", "-emit-header-unit"], ACTION, ""),
    (&["-debug-info-kind=*"], LOCATES | SHAPES, ""),
    (&["-Rpass*", "-opt-record-file *"], LOCATES | WRITES, ""),
    (&["-mllvm -print-*", "-mllvm -filter-print-funcs*", "-mllvm -ir-dump-directory*"], PRINTS_IR | NO_PIPE | WRITES, "it prints IR too"),
    (&["-mllvm -pgo-temporal-instrumentation*"], OBSCURES | NO_PIPE | SHAPES, "it changes the counters"),
    (&["-mllvm -disable-vp*"], OBSCURES | NO_PIPE | SHAPES, "it changes the value sites"),
    (&["-mllvm -vp-counters-per-site=*", "-mllvm -runtime-counter-relocation", "-mllvm -do-counter-promotion=*",
       "-mllvm -x86-asm-syntax=*", "-mllvm -treat-scalable-fixed-error-as-warning",
       "-mllvm -aarch64-*", "-mllvm -arm-*", "-mllvm -riscv-*"], INERT, ""),
    (&["-mllvm *"], NO_PIPE | SHAPES, "an option of LLVM may move counters"),
    (&["-fmodules"], NO_PIPE, "the modules that it builds would open the pipe too"),
    (&["-fopenmp"], SHAPES, "OpenMP would put the added locations into its strings"),
    (&["-flto=*"], SHAPES, "bitcode would keep the added locations"),
    (&["-fsanitize=*"], SHAPES, "a sanitizer may report the added locations"),
    (&["-fprofile-instrument=llvm", "-fprofile-instrument-path=*"], OTHER_PGO | INERT, ""),
    (&["-fprofile-instrument*", "-fprofile-sample-use=*", "-fprofile-remapping-file=*", "-fmemory-profile-use=*",
       "-fpseudo-probe-for-profiling", "-fcoverage-mapping", "-fcoverage-mcdc"], OTHER_PGO, ""),
    (&["-fprofile-list=*", "-fprofile-function-groups=*"], TRAINING_ONLY | SHAPES | INERT, ""),
    (&["-fprofile-selected-function-group=*"], TRAINING_ONLY | INERT, ""),
    (&["-dependency-*", "-MT *", "-MP", "-header-include-*", "--show-includes", "-v", "-H", "-serialize-diagnostic-file *",
       "-diagnostic-log-file *", "-fcolor-diagnostics", "-ftime-*", "-index-*"], WRITES | INERT, ""),
    (&["-R*", "-module-dependency-dir *", "-opt-record-*", "-stats-file=*", "-stack-usage-file *", "-split-dwarf-*",
       "-fthin-link-bitcode=*", "-fmodule-output=*", "-ftest-coverage", "-coverage-notes-file*", "-save-temps*",
       "-fembed-bitcode=*", "-fcuda-include-gpubinary *", "-fembed-offload-object=*"], WRITES, ""),
    (&["-O*", "-std=*", "-D*", "-U*", "-target-cpu *", "-target-feature *", "-fexceptions", "-fcxx-exceptions", "-fno-rtti",
       "-ffast-math", "-fno-inline*", "-fno-builtin*", "-finline-hint-functions", "-ffreestanding", "-fwrapv",
       "-relaxed-aliasing", "-fno-signed-char"], SHAPES | INERT, ""),
    // Paths, messages and the driver's own housekeeping.
    (&["-I*", "-F*", "-i*", "-W*", "-w", "-pedantic*", "-no*", "-resource-dir *", "-sys-header-deps", "-pch-through-*",
       "-disable-free", "-clear-ast-before-backend", "-disable-llvm-verifier", "-discard-value-names", "-debugger-tuning=*",
       "-object-file-name=*", "-fdebug-compilation-dir=*", "-fcoverage-compilation-dir=*", "-fdebug-prefix-map=*",
       "-fmacro-prefix-map=*", "-fcoverage-prefix-map=*", "-ffile-reproducible", "-source-date-epoch *", "-ferror-limit *",
       "-fmessage-length=*", "-fdiagnostics-*", "-fno-diagnostics-*", "-fansi-escape-codes", "-fno-caret-diagnostics",
       "-fno-temp-file", "-fno-pch-timestamp", "-gcodeview*", "-gno-column-info", "-stdlib=*"], INERT, ""),
    // The machine and its ABI. WebAssembly, for one, names the language of any locations in its object.
    (&["-triple x86_64*", "-triple i386*", "-triple i686*", "-triple aarch64*", "-triple arm*", "-triple thumb*", "-triple riscv*",
       "-triple powerpc*", "-triple s390x*", "-triple mips*", "-triple loongarch*"], INERT, ""),
    (&["-target-*", "-tune-cpu *", "-m*", "-pic-*", "-pthread", "-static-define", "-enable-tlsdesc",
       "--dependent-lib=*", "-exception-model=*", "-stack-protector*", "-cfguard*", "-faddrsig", "-fdwarf2-cfi-asm",
       "-funwind-tables=*", "-ffunction-sections", "-fdata-sections", "-fvisibility*", "-ftype-visibility*", "-fno-plt",
       "-fcf-protection*", "-fstack-clash-protection", "-femulated-tls", "-ftls-model=*", "-fno-use-*", "-fcommon",
       "-fhalf-no-semantic-interposition", "-fsemantic-interposition", "-flto-visibility-public-std", "-fmax-type-align=*",
       "-fregister-global-dtors-with-atexit", "-fallow-half-arguments-and-returns", "-fdefault-calling-conv=*"], INERT, ""),
    // The language, and ordinary optimisation.
    (&["-fgnuc-version=*", "-fms-*", "-fdeprecated-macro", "-fdelayed-template-parsing", "-fexternc-nounwind", "-fno-rtti-data",
       "-fskip-odr-check-in-gmf", "-fsized-deallocation", "-fno-sized-deallocation", "-fno-threadsafe-statics", "-fblocks",
       "-fencode-extended-block-signature", "-fcompatibility-qualified-id-block-type-checking", "-fdefine-target-os-macros",
       "-fbuiltin-headers-in-system-modules", "-fno-implicit-modules", "-fcxx-modules", "-fno-cxx-modules", "-fchar8_t",
       "-fno-operator-names", "-ftemplate-*", "-fconstexpr-*", "-fwrapv-pointer", "-fno-delete-null-pointer-checks",
       "-fstrict-flex-arrays=*", "-ftrivial-auto-var-init=*", "-fmerge-all-constants", "-fmath-errno", "-ffp-*",
       "-fno-rounding-math", "-fapprox-func", "-ffinite-math-only", "-fno-signed-zeros", "-freciprocal-math",
       "-funsafe-math-optimizations", "-fdenormal-fp-math=*", "-complex-range=*", "-vectorize-*", "-funroll-loops",
       "-fno-unroll-loops", "-fno-loop-interchange", "-fprofile-update=*"], INERT, ""),
];

/// The traits of an option, and what to say of it.
pub fn look_up(option: &str) -> (Traits, &'static str) {
    let row = TABLE.iter().find(|(patterns, ..)| matches(option, patterns));
    let (traits, reason) = row.map_or((0, ""), |&(_, traits, reason)| (traits, reason));
    (traits, if reason.is_empty() { "it is not known to ignore the added locations" } else { reason })
}

pub fn matches(option: &str, patterns: &[&str]) -> bool {
    patterns.iter().any(|it| it.strip_suffix('*').map_or(option == *it, |start| option.starts_with(start)))
}

/// Each word after `option`, as in `-mllvm A -mllvm B`.
pub fn each_after(option: &str, words: Vec<OsString>) -> Vec<OsString> {
    words.into_iter().flat_map(|word| [option.into(), word]).collect()
}

/// Options of LLVM, as every driver takes them.
pub fn for_llvm(options: Vec<OsString>) -> Vec<OsString> {
    each_after("-Xclang", each_after("-mllvm", options))
}
