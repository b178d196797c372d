//! The slices of a universal Mach-O.

use object::macho::{CPU_SUBTYPE_ARM64E, CPU_SUBTYPE_X86_64_H};
use object::read::macho::{FatArch, MachOFatFile32, MachOFatFile64};
use object::{Architecture, FileKind};

use super::parsed::damaged;
use crate::base::error::{Error, ErrorKind, Result};

/// A whole file, or one architecture's part of it.
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a> {
    /// As `lipo` spells it; `None` for a file that is not universal.
    pub arch: Option<&'static str>,
    pub bytes: &'a [u8],
}

/// The slice for `wanted`, or all of them.
pub fn slices<'a>(bytes: &'a [u8], wanted: Option<&str>) -> Result<Vec<Slice<'a>>> {
    let damaged = damaged("universal binary");
    let mut slices = match FileKind::parse(bytes) {
        Ok(FileKind::MachOFat32) => split(MachOFatFile32::parse(bytes).map_err(damaged)?.arches(), bytes)?,
        Ok(FileKind::MachOFat64) => split(MachOFatFile64::parse(bytes).map_err(damaged)?.arches(), bytes)?,
        _ => return Ok(vec![Slice { arch: None, bytes }]),
    };
    let present: Vec<&str> = slices.iter().filter_map(|slice| slice.arch).collect();
    slices.retain(|slice| wanted.is_none_or(|wanted| slice.arch == Some(apple_spelling(wanted))));
    match wanted {
        _ if !slices.is_empty() => Ok(slices),
        Some(wanted) => Err(Error::new(ErrorKind::Incompatible, format!("has no {wanted} slice"))
            .with_advice(format!("Its slices are {}. Give one of them to --arch.", present.join(", ")))),
        None => Err(Error::malformed("is a universal binary without slices")),
    }
}

fn split<'a>(arches: &[impl FatArch], bytes: &'a [u8]) -> Result<Vec<Slice<'a>>> {
    let slices: Vec<Slice<'a>> = (arches.iter())
        .map(|arch| {
            Ok(Slice {
                arch: Some(name(arch)),
                bytes: arch.data(bytes).map_err(damaged("universal binary"))?,
            })
        })
        .collect::<Result<_>>()?;
    if slices.iter().map(|slice| slice.bytes.len() as u64).sum::<u64>() > bytes.len() as u64 {
        return Err(Error::malformed("damaged universal binary: its slices overlap"));
    }
    Ok(slices)
}

fn name(arch: &impl FatArch) -> &'static str {
    let subtype = arch.cpusubtype().id();
    match arch.architecture() {
        Architecture::X86_64 if subtype == CPU_SUBTYPE_X86_64_H => "x86_64h",
        Architecture::X86_64 => "x86_64",
        Architecture::Aarch64 if subtype == CPU_SUBTYPE_ARM64E => "arm64e",
        Architecture::Aarch64 => "arm64",
        Architecture::I386 => "i386",
        Architecture::Arm => "arm",
        Architecture::PowerPc => "ppc",
        Architecture::PowerPc64 => "ppc64",
        _ if arch.cputype() == object::macho::CPU_TYPE_ARM64_32 => "arm64_32",
        _ => "unknown",
    }
}

fn apple_spelling(arch: &str) -> &str {
    match arch {
        "aarch64" => "arm64",
        "x86-64" | "amd64" | "x64" => "x86_64",
        "x86" | "i686" => "i386",
        "armv7" | "armv7s" | "armv7k" => "arm",
        other => other,
    }
}
