//! Recognises a file by its content, so that a wrong one can be called by its name.

use std::path::Path;

use super::decode_text;

/// What a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Empty,
    IndexedProfile,
    RawProfile,
    Pack,
    /// An image, object or archive in ELF, COFF or Mach-O form.
    Binary,
    Bitcode,
    Pdb,
    /// Any text: a profile, rules, a linker map, an IR dump.
    Text,
    /// Data of another profiling system, with its description.
    Foreign(&'static str),
    Unknown,
}

const SAMPLE_PROFILE: FileKind = FileKind::Foreign("a sample profile (AutoFDO, -fprofile-sample-use)");
const GCC_DATA: FileKind = FileKind::Foreign("GCC profile data (.gcda or .afdo)");
const GCC_NOTES: FileKind = FileKind::Foreign("a GCC coverage notes file (.gcno)");
const MSVC_DATA: FileKind = FileKind::Foreign("profile data of Microsoft's own compiler (.pgd or .pgc)");
const ZEROS: FileKind = FileKind::Foreign("nothing but zero bytes (its writer was interrupted)");

pub const PACK_SIGNATURE: &[u8] = b"\x89profport pack\r\n";

const SIGNATURES: &[(&[u8], FileKind)] = &[
    // Without its end, so that a pack whose line endings were converted is still called one.
    (b"\x89profport pack", FileKind::Pack),
    (b"\x89profport receipt", FileKind::Foreign("the receipt of one compilation (pass its directory)")),
    (b"\xfflprofi\x81", FileKind::IndexedProfile),
    (b"\x81rforpl\xff", FileKind::RawProfile),
    (b"\x81Rforpl\xff", FileKind::RawProfile),
    (b"\xfflprofr\x81", FileKind::RawProfile),
    (b"\xfflprofR\x81", FileKind::RawProfile),
    (b"BC\xc0\xde", FileKind::Bitcode),
    (b"\xde\xc0\x17\x0b", FileKind::Bitcode),
    (b"Microsoft C/C++ MSF 7.00\r\n", FileKind::Pdb),
    (b"\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53", SAMPLE_PROFILE),
    (b"\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53", SAMPLE_PROFILE),
    (b"\x82\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53", SAMPLE_PROFILE),
    (b"\x81rforpm\xff", FileKind::Foreign("a raw MemProf heap profile")),
    (b"\xffcgdata\x81", FileKind::Foreign("LLVM codegen data")),
    (b"PERFILE2", FileKind::Foreign("a perf.data recording")),
    (b"GO PREPROFILE", FileKind::Foreign("a Go profile")),
    (b"boltedcollection", FileKind::Foreign("a BOLT profile")),
    (b"\x1f\x8b", FileKind::Foreign("a gzip file (a Go pprof profile, or something to unpack first)")),
    (b"PK\x03\x04", FileKind::Foreign("a zip file (unpack it first)")),
    (b"\xfd7zXZ\0", FileKind::Foreign("an xz file (unpack it first)")),
    (b"\x28\xb5\x2f\xfd", FileKind::Foreign("a zstd file (unpack it first)")),
    (b"version https://git-lfs", FileKind::Foreign("a Git LFS pointer (run `git lfs pull`)")),
];

/// Signatures that a line of text could begin with, so they count only in binary data.
const WORD_SIGNATURES: &[(&[u8], FileKind)] = &[
    (b"adcg", GCC_DATA),
    (b"gcda", GCC_DATA),
    (b"oncg", GCC_NOTES),
    (b"gcno", GCC_NOTES),
    (b"CTXP", FileKind::Foreign("an LLVM contextual profile")),
];

impl FileKind {
    pub fn of(bytes: &[u8], path: &Path) -> Self {
        let among = |table: &[(&[u8], Self)]| {
            // A file may be cut short within its signature, if that could not be the start of text.
            let is_cut = |signature: &[u8]| signature.starts_with(bytes) && !bytes.is_ascii();
            let found = table.iter().find(|(signature, _)| bytes.starts_with(signature) || is_cut(signature));
            found.map(|&(_, kind)| kind)
        };
        // A .pgd shares the PDB's container and a .pgc has no signature: only the extension tells.
        let is_msvc_data = path
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("pgd") || ending.eq_ignore_ascii_case("pgc"));
        match among(SIGNATURES) {
            _ if bytes.is_empty() => Self::Empty,
            Some(Self::Pdb) | None if is_msvc_data => MSVC_DATA,
            Some(kind) => kind,
            None if bytes.iter().all(|&byte| byte == 0) => ZEROS,
            None if bytes.starts_with(b"!<arch>\n") || bytes.starts_with(b"!<thin>\n") => Self::Binary,
            None => text_kind(bytes).or_else(|| among(WORD_SIGNATURES)).unwrap_or_else(|| {
                let is_binary = object::FileKind::parse(bytes).is_ok()
                    || bytes.starts_with(b"MZ")
                    || bytes.starts_with(b"\x7fELF");
                if is_binary { Self::Binary } else { Self::Unknown }
            }),
        }
    }

    /// Completes "this file is ...".
    pub fn description(self) -> &'static str {
        match self {
            Self::Empty => "empty",
            Self::IndexedProfile => "an indexed LLVM profile",
            Self::RawProfile => "a raw LLVM profile",
            Self::Pack => "a profport pack",
            Self::Binary => "a program, library or object file",
            Self::Bitcode => "LLVM bitcode (an LTO object)",
            Self::Pdb => "a PDB debug file",
            Self::Text => "a text file",
            Self::Foreign(description) => description,
            Self::Unknown => "of no known format",
        }
    }
}

fn text_kind(bytes: &[u8]) -> Option<FileKind> {
    let start = decode_text(&bytes[..bytes.len().min(1 << 16)]);
    if start
        .iter()
        .take(64)
        .any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace() && *byte != 0x1b)
    {
        return None;
    }
    let mut lines = start.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"#"));
    let is_samples = lines.next().is_some_and(is_sample_header)
        && lines.next().is_none_or(|line| line.contains(&b':') || line.is_empty());
    Some(if is_samples { SAMPLE_PROFILE } else { FileKind::Text })
}

/// `name:total:head`
fn is_sample_header(line: &[u8]) -> bool {
    let fields: Vec<&[u8]> = line.trim_ascii_end().rsplitn(3, |&byte| byte == b':').collect();
    fields.len() == 3
        && fields[..2].iter().all(|field| !field.is_empty() && field.iter().all(u8::is_ascii_digit))
}

pub fn has_extension(path: impl AsRef<Path>, extensions: &[&str]) -> bool {
    let found = path.as_ref().extension();
    found.is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}
