//! Compiles once, with a pipe for a profile.
//!
//! clang opens the profile before it parses, and gets one without records. It prints the module, opens the profile
//! again, and waits there while the counters are placed and the counts ported.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use self::system::Pipe;
use super::options::{PROFILE_OPTION, each_after, for_llvm};
use crate::base::error::{Error, Result};
use crate::ir::capture::Unit;
use crate::launcher::call::Call;
use crate::launcher::dumps::{self, AFTER_INSTRUMENTING, BEFORE_READING};
use crate::launcher::porter::{OLDEST_VERSION, empty_profile};
use crate::launcher::process::{joined, run, run_until, words_of};
use crate::launcher::scratch::Scratch;

/// Runs `call` with `options`, and hands it what `port` makes of the module that it prints. `None` if there can be
/// no pipe here, or the call succeeded without reading it.
pub fn compile(
    call: &Call,
    scratch: &Scratch,
    name: &str,
    (options, is_silent): (Vec<OsString>, bool),
    mut port: impl FnMut(&Path) -> Result<Vec<u8>>,
) -> Result<Option<ExitStatus>> {
    let Ok(mut pipe) = Pipe::new(scratch, name) else { return Ok(None) };
    let printing = dumps::printing(&[BEFORE_READING], Some(scratch.spelled(dumps::FOLDER)));
    let mut process = call.process();
    process
        .arg(joined(PROFILE_OPTION, &pipe.name))
        .args(for_llvm(printing))
        .args(options)
        .args(&call.arguments);
    if is_silent {
        process.stdout(Stdio::null()).stderr(Stdio::null());
    }
    let (empty, mut ported) = (empty_profile(OLDEST_VERSION)?, None);
    let status = run_until(&mut process, || {
        let reader = match pipe.reader() {
            Ok(reader) => reader,
            // Nothing would answer the compiler any more.
            Err(error) => {
                ported = Some(Err(Error::io("open", &pipe.name, &error)));
                return true;
            }
        };
        if let Some(mut reader) = reader {
            if let (None, [module]) = (&ported, &dumps::files(&scratch.path, "before")[..]) {
                ported =
                    Some(port(&scratch.spelled(dumps::FOLDER).join(module.file_name().unwrap_or_default())));
            }
            // A reader that has gone fails in its own words, and so does one that gets nothing.
            let _ = match &ported {
                None => reader.write_all(&empty),
                Some(profile) => reader.write_all(profile.as_deref().unwrap_or_default()),
            };
        }
        false
    })?;
    Ok((ported.transpose()?.is_some() || !status.success()).then_some(status))
}

/// The graphs of a module that was printed just before a profile is read. Without optimisation, nothing comes before
/// the pass that places the counters.
pub fn place_counters(call: &Call, triple: Option<&Path>, module: &Path) -> Result<Unit> {
    let folder = module.with_file_name("counters");
    let mut printing = dumps::printing(&[AFTER_INSTRUMENTING], Some(folder.join(dumps::FOLDER)));
    // Otherwise all of the debug info is verified.
    printing.push("-disable-auto-upgrade-debug-info".into());
    let mut process = call.process();
    process.args(triple.map(|triple| joined("--target=", triple))).args(for_llvm(printing));
    process.args(each_after("-Xclang", words_of(["-O0", "-fprofile-instrument=llvm", "-emit-llvm-only"])));
    process.args(["-w", "-c", "-o"]).arg(module.with_extension("o")).arg(Path::new(".").join(module));
    // A later step may miss the object. A dump that is cut short does not parse.
    run(process.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()))?;
    Ok(dumps::each(&folder, &[], Unit::parse)?.swap_remove(0))
}
