//! The reasons that block a record, each with a stable id, a plain sentence and advice.

use crate::profile::Flags;

macro_rules! causes {
    ($($variant:ident, $id:literal, $sentence:literal, $advice:literal;)*) => {
        /// The first reason that blocks a record.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Cause {
            $($variant,)*
        }

        impl Cause {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn id(self) -> &'static str {
                match self { $(Self::$variant => $id,)* }
            }

            pub fn sentence(self) -> &'static str {
                match self { $(Self::$variant => $sentence,)* }
            }

            pub fn advice(self) -> &'static str {
                match self { $(Self::$variant => $advice,)* }
            }
        }
    };
}

impl Cause {
    /// The advice, less the captures and porting that only a plain IR profile can have.
    pub fn advice_for(self, flags: Flags) -> &'static str {
        let is_front_end = !flags.has(Flags::IR);
        match self {
            _ if flags.can_be_ported() => self.advice(),
            Self::ManglingScheme | Self::StandardLibrary | Self::CrateHash => Self::AbiTag.advice(),
            Self::ControlFlow | Self::CounterCount => {
                "Compare the builds' source, flags and compilers; where they must differ, train on the target."
            }
            Self::SeveralCandidates => "Name the pair in a rules file.",
            Self::NotInTarget => "Give every library that the profile covers.",
            Self::NotInstrumented if is_front_end => {
                "Pass `-fprofile-instr-generate` to every part of the build."
            }
            Self::NoCfgHash | Self::NotVisible if is_front_end => {
                "Give an instrumented build (`-fprofile-instr-generate`; it need not run)."
            }
            _ => self.advice(),
        }
    }
}

causes! {
    ProfileVersion, "profile-version",
        "The profile's format is newer than the compiler that will read it.",
        "Rewrite it with `profport remap --for-llvm N`.";
    ManglingScheme, "mangling-scheme",
        "The target mangles names by another scheme, so it never asks for these.",
        "Run `profport remap` with the target, and `profport port` where the CFG differs too.";
    Rule, "rule",
        "A rule says that the function has another name in the target.",
        "Run `profport remap` with the same rules.";
    StandardLibrary, "standard-library",
        "The two builds use different C++ standard libraries.",
        "`profport remap` renames what both libraries have; `profport port` also fills in the rest.";
    AbiTag, "abi-tag",
        "The names differ in an ABI tag, as between two releases of libc++.",
        "Run `profport remap` with the target.";
    IntegerWidth, "integer-width",
        "A type such as `size_t` or `int64_t` stands for another built-in type in the target.",
        "Run `profport remap` with the target.";
    PlatformType, "platform-type",
        "A system type such as `FILE` or `va_list` has another definition in the target.",
        "Run `profport remap` with the target.";
    ConstructorVariant, "constructor-variant",
        "The target has another variant of this constructor or destructor.",
        "Run `profport remap` with the target.";
    ManglingDetail, "mangling-detail",
        "The compilers spell the same function differently, such as in the number of a lambda.",
        "Run `profport remap` with the target.";
    Refactored, "refactored",
        "An edit has renamed the function, or moved it to another class, namespace or module.",
        "Run `profport port` with captures of both builds.";
    CrateHash, "crate-hash",
        "Cargo gave the crate another hash, as any new target, compiler, version or profile setting does.",
        "Run `profport remap` with the target, or `profport port` to tell generic instances apart.";
    CodegenUnit, "codegen-unit",
        "The Rust function is in another codegen unit, whose name is part of its own.",
        "Train with the release build's `codegen-units`, or run `profport remap` with the target.";
    SourcePath, "source-path",
        "A static function's name includes its source path, which the builds spell differently.",
        "Run `profport remap` with the target, or give both compilers the same relative paths.";
    NameSeparator, "name-separator",
        "Static functions are named `file;name`, and LLVM before 18 asks for `file:name`.",
        "Rewrite the profile with `profport remap --for-llvm N`.";
    Linkage, "linkage",
        "The function is local to its file in only one of the builds.",
        "Run `profport remap` with the target.";
    ControlFlow, "control-flow",
        "The function has another control-flow graph in the target.",
        "Compare the builds' source, flags and compilers; where they must differ, run `profport port`.";
    CounterCount, "counter-count",
        "The CFG hash is equal, but the target has another number of counters.",
        "Compare the builds' instrumentation flags, or run `profport port`.";
    CounterPlacement, "counter-placement",
        "The CFG hash is equal, but the counters sit on other edges, so the compiler would misread them.",
        "Run `profport port`.";
    HashRule, "hash-rule",
        "A front-end profile's version selects the hash rule, and this version does not suit these hashes.",
        "Merge the raw profiles again with `profport merge --for-llvm N`, or train with the target's compiler.";
    SeveralCandidates, "several-candidates",
        "Nothing in the evidence tells which of several functions is the counterpart.",
        "Name the pair in a rules file, or give captures of both builds (`profport capture`, `--from`).";
    StaticInitializer, "static-initializer",
        "Static initialisers are numbered in one build, and named or numbered otherwise in the other.",
        "They run once, so the loss is usually harmless.";
    NameNotParsed, "name-not-parsed",
        "The mangled name could not be read, so only an exact match can find it.",
        "Name the pair in a rules file.";
    NotInTarget, "not-in-target",
        "The target has no such function: it is not built there, or is inlined before instrumentation.",
        "Give every library that the profile covers; `profport port` carries the counts of inlined code.";
    NoReceipt, "no-receipt",
        "The code was compiled without `profport use`.",
        "Run the whole build inside `profport use PACK -- BUILD`, starting from clean.";
    Unoptimised, "unoptimised",
        "The code was compiled without optimisation, where the compiler reads no counts.",
        "Build a release configuration, such as with `-O2`, `-DCMAKE_BUILD_TYPE=Release` or `--release`.";
    Refused, "refused",
        "The compiler was given counts for the function, and did not take them.",
        "Remove any option or attribute that switches PGO off for it, or else report this as a fault of profport.";
    NotInBuild, "not-in-build",
        "The build does not have this code: it is for another platform or program, or has been changed or removed.",
        "Run `profport train` on this program as it is now, on this target if the code is for another.";
    Rebuilt, "rebuilt",
        "The file that got these counts has since been built again without them: outside `profport use`, or by a compiler such as GCC.",
        "Build it through `profport use` again, and run later steps such as tests and packaging through it too.";
    OtherPack, "other-pack",
        "The code was compiled with another pack, or an earlier state of this one.",
        "Build again with `profport use` and this pack, or check against the pack that the build had.";
    Instrumented, "instrumented",
        "The artifact has profile counters, so it is slow and writes a raw profile on each run.",
        "Remove instrumentation options, such as `-fcs-profile-generate`, from the release build.";
    OutputGone, "output-gone",
        "The file that got these counts is gone, so nothing shows that its code ships.",
        "Run `profport check` before the build's objects are cleaned or moved.";
    InlineCopy, "inline-copy",
        "Code without a receipt uses this inline function too, and the linker may keep its copy, which has no counts.",
        "Compile everything that was trained, and is linked into the program, inside `profport use`.";
    NotInstrumented, "not-instrumented",
        "The target has the function, but built it without instrumentation, so it shows no CFG hash.",
        "Pass `-fprofile-generate` to every part of the build that will get `-fprofile-use`.";
    NoCfgHash, "no-cfg-hash",
        "The target has the name, but no CFG hash to compare with the record's.",
        "Give an instrumented build (`-fprofile-generate`; it need not run) or a capture.";
    NotVisible, "not-visible",
        "The binary does not show the function, which may be stripped or inlined.",
        "Give its PDB or DWARF, or better an instrumented build or a capture.";
}
