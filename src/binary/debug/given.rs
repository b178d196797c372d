//! Debug files and linker maps that the user named among the targets. Each waits for the image it is of.

use std::path::Path;

use super::{dwarf, map, pdb};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{FileKind, Input};
use crate::base::text::path_text;
use crate::binary::parsed::Binary;
use crate::binary::{Container, Evidence, Target, universal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Pdb,
    Map,
    /// The debug file of an ELF or MinGW image, or the inside of a dSYM.
    Dwarf(Container),
    /// The split DWARF of an image, in one `.dwp`.
    Package,
}

/// The named files that describe an image and are not one.
#[derive(Debug, Default)]
pub struct GivenFiles(Vec<(Form, Input)>);

impl GivenFiles {
    /// Keeps `input` if it describes an image, and else hands it back.
    pub fn take_if_debug_file(&mut self, input: Input) -> Result<Option<Input>> {
        match form(&input).map_err(|error| error.in_file(input.path()))? {
            Some(form) => self.0.push((form, input)),
            None => return Ok(Some(input)),
        }
        Ok(None)
    }

    pub(super) fn of(&self, wanted: Form) -> impl Iterator<Item = &Input> {
        self.0.iter().filter(move |(form, _)| *form == wanted).map(|(_, input)| input)
    }

    /// The files that came without an image, and so stand for it. One that fits no image given is refused.
    pub fn without_image(&self, targets: &[Target]) -> Result<Vec<&Input>> {
        let is_used = |input: &Input| {
            targets.iter().any(|target| target.companions.iter().any(|path| is_same_file(path, input.path())))
        };
        let unused = self.0.iter().filter(|(_, input)| !is_used(input));
        unused
            .map(|(form, input)| {
                form.refusal(targets).map_or(Ok(input), |error| Err(error.in_file(input.path())))
            })
            .collect()
    }
}

impl Form {
    fn refusal(self, targets: &[Target]) -> Option<Error> {
        let (container, what, differs) = match self {
            Self::Package => {
                return Some(
                    Error::new(ErrorKind::Incompatible, "is a DWARF package that no image given uses").with_advice(
                        "Put it beside its image, named as that with `.dwp` added. An instrumented image needs none.",
                    ),
                );
            }
            Self::Pdb => (Container::Coff, "PDB", "its GUID or age differs"),
            Self::Map => (Container::Coff, "linker map", "its timestamp or code size differs"),
            Self::Dwarf(Container::MachO) => (Container::MachO, "dSYM", "its UUID differs"),
            Self::Dwarf(container) => (container, "debug file", "its build id or checksum differs"),
        };
        let images: Vec<&Target> = targets
            .iter()
            .filter(|target| target.container == container && target.evidence <= Evidence::Instrumented)
            .collect();
        let cause = match images[..] {
            [] if self == Self::Map => {
                "is a linker map, which is read only together with its image".to_owned()
            }
            [] => return None,
            [image] => format!("is not the {what} of {}: {differs}", path_text(&image.path)),
            _ => format!("is not the {what} of any image given: {differs}"),
        };
        Some(
            Error::new(ErrorKind::Incompatible, cause)
                .with_advice(format!("Give an image and the {what} that the same link wrote.")),
        )
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

fn form(input: &Input) -> Result<Option<Form>> {
    Ok(match input.kind() {
        FileKind::Pdb => Some(pdb::identity(input.bytes()).map(|_| Form::Pdb)?),
        FileKind::Text => map::is_map(input.bytes())?.then_some(Form::Map),
        FileKind::Binary => {
            let first = universal::slices(input.bytes(), None)?[0];
            match Binary::parse(input.path(), first.bytes) {
                Ok(binary) if dwarf::is_package(&binary) => Some(Form::Package),
                Ok(binary) if binary.holds_only_debug_info() => Some(Form::Dwarf(binary.container)),
                _ => None,
            }
        }
        _ => None,
    })
}
