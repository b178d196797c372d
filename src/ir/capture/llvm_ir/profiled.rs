//! What a module shows once the compiler has read a profile.

use memchr::memmem;

use super::metadata::parse_weights;
use super::syntax::{global, unescape};

/// The symbols of the functions that were given an entry count.
pub fn profiled_symbols(dump: &[u8]) -> Vec<Vec<u8>> {
    let headers = dump.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b"define "));
    let symbols = headers.filter(|header| memmem::find(header, b" !prof !").is_some()).filter_map(global);
    symbols.map(unescape).map(|symbol| symbol.trim_prefix(b"\x01").to_vec()).collect()
}

/// Returns the sum of each list of branch weights.
pub fn list_weight_sums(dump: &[u8]) -> Vec<u64> {
    let lists = memmem::find_iter(dump, b"{!\"branch_weights\"").map(|start| &dump[start..]);
    lists
        .filter_map(|list| {
            Some(
                parse_weights(&list[..memchr::memchr(b'\n', list)?]).into_iter().fold(0, u64::saturating_add),
            )
        })
        .collect()
}
