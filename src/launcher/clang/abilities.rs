//! What a compiler can do, learnt once from a few tiny compilations. Version numbers do not tell: vendors have their own.

use std::ffi::OsString;

use memchr::memmem;

use super::job::{Abilities, Job};
use super::options::{PROFILE_OPTION, TRACK_LOCATIONS, each_after, for_llvm};
use super::pipe;
use crate::base::error::Result;
use crate::launcher::call::Call;
use crate::launcher::dumps::{self, AFTER_READING};
use crate::launcher::memory::{identity, remembered};
use crate::launcher::porter::{OLDEST_VERSION, empty_profile};
use crate::launcher::process::{failure, joined, output_of, words_of, write_file};
use crate::launcher::scratch::Scratch;
use crate::profile::newest_version_read_by;

const SOURCE: &str = "volatile int sink, step;
void loops(int n) { for (int i = 0; sink < n;) { step = i; do { sink += 1; } while (sink % 8); } }
#ifdef __LLVM_INSTR_PROFILE_USE
void with_the_macro(void) {}
#endif
";

impl Abilities {
    pub fn of(job: &Job) -> Result<Self> {
        let key = identity(&job.call.compiler(), job.compiler_says());
        // The trial's paths start from here, wherever the call would run.
        let call = Call { directory: ".".into(), input: None, ..job.call.clone() };
        remembered(call.memory.as_deref(), key, || Self::ask(&call))
    }

    fn ask(call: &Call) -> Result<Self> {
        let scratch = Scratch::anywhere()?;
        let [source, object, profile] =
            ["trial.c", "trial.o", "trial.profdata"].map(|name| scratch.spelled(name));
        let trial = [
            words_of(["-w", "-O2", "-Xclang", "-fno-finite-loops", "-c", "-o"]),
            vec![object.into(), source.clone().into()],
        ];
        let call = Call { arguments: trial.concat(), ..call.clone() };
        let prepare = || {
            scratch.clear();
            write_file(&source, SOURCE.as_bytes())
        };
        // The module, once the compiler has read a profile of this version.
        let module = |version: u32, to_folder: bool, options: Vec<OsString>| -> Result<Vec<u8>> {
            prepare().and(write_file(&profile, &empty_profile(version)?))?;
            let printing =
                dumps::printing(&[AFTER_READING], to_folder.then(|| scratch.spelled(dumps::FOLDER)));
            let options = [vec![joined(PROFILE_OPTION, &profile)], for_llvm(printing), options].concat();
            let answer = output_of(call.process().args(options).args(&call.arguments))?;
            match answer.status.success() {
                true => Ok(dumps::each(&scratch.path, &answer.stderr, |dump| Ok(dump.to_vec()))?.concat()),
                false => Err(failure("the compiler fails on a trial with a profile:", &answer.stderr)),
            }
        };
        let in_folder = module(OLDEST_VERSION, true, Vec::new());
        let prints_to_folder = !dumps::files(&scratch.path, "after").is_empty();
        let plain = in_folder.or_else(|_| module(OLDEST_VERSION, false, Vec::new()))?;
        let located =
            module(OLDEST_VERSION, prints_to_folder, each_after("-Xclang", words_of([TRACK_LOCATIONS])))?;
        let branches = |module: &[u8]| memmem::find_iter(module, b"\n  br ").count();
        let versions = Vec::from_iter(OLDEST_VERSION + 1..=newest_version_read_by(u32::MAX));
        let later =
            versions.partition_point(|&version| module(version, prints_to_folder, Vec::new()).is_ok());

        prepare()?;
        let mut placed = false;
        let reads_pipe = prints_to_folder && {
            let port = |module: &std::path::Path| {
                placed = pipe::place_counters(&call, None, module).is_ok_and(|it| !it.functions.is_empty());
                empty_profile(OLDEST_VERSION)
            };
            pipe::compile(&call, &scratch, "pipe.profdata", (Vec::new(), true), port)?
                .is_some_and(|it| it.success())
        };
        Ok(Self {
            prints_to_folder,
            reads_pipe: reads_pipe && placed,
            defines_macro: memmem::find(&plain, b"with_the_macro").is_some(),
            heeds_loop_locations: branches(&plain) != branches(&located),
            newest_profile: OLDEST_VERSION + later as u32,
        })
    }
}
