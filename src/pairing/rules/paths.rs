//! Rules that move the source files of static functions to another folder.

use crate::symbol::PgoName;

#[derive(Debug)]
pub struct PathRule {
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

fn is_separator(byte: &u8) -> bool {
    matches!(byte, b'/' | b'\\')
}

impl PathRule {
    /// The PGO name with its file moved, if the file is `old` or lies under it.
    pub fn apply(&self, name: &[u8]) -> Option<Vec<u8>> {
        let parts = PgoName::split(name);
        let rest = parts.file?.strip_prefix(&self.old[..])?;
        let is_folder = |prefix: &[u8]| prefix.last().is_none_or(is_separator);
        if !is_folder(&self.old) && !rest.first().is_none_or(is_separator) {
            return None;
        }
        // The rest of the path follows the notation of the new prefix.
        let separator = self.new.iter().rfind(|byte| is_separator(byte)).copied();
        let rest = rest.iter().skip_while(|byte| is_separator(byte));
        let rest: Vec<u8> =
            rest.map(|byte| separator.filter(|_| is_separator(byte)).unwrap_or(*byte)).collect();
        let joint = (!is_folder(&self.new) && !rest.is_empty()).then_some(separator.unwrap_or(b'/'));
        let file = [&self.new, joint.as_slice(), &rest].concat();
        Some(PgoName { file: Some(&file), ..parts }.join())
    }
}
