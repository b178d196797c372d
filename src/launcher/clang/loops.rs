//! Undoes what tracking source locations does to loops, for the compilers in which that changes graphs.

use foldhash::HashSet;

/// Detaches the loop metadata that holds nothing but locations, as in `!7 = distinct !{!7, !8, !9}`.
pub fn without_loop_locations(module: &str) -> String {
    let nodes =
        || module.lines().filter(|line| line.starts_with('!')).filter_map(|line| line.split_once(" = "));
    let locations =
        HashSet::from_iter(nodes().filter(|(_, node)| node.contains("!DILocation(")).map(|(id, _)| id));
    let is_bare = |&(id, node): &(&str, &str)| {
        let items = node.strip_circumfix("distinct !{", '}');
        items.is_some_and(|items| items.split(", ").all(|item| item == id || locations.contains(item)))
    };
    let bare = HashSet::from_iter(nodes().filter(is_bare).map(|(id, _)| id));
    let mut parts = module.split(", !llvm.loop ");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (id, rest) = part.split_at(part.find([',', '\r', '\n']).unwrap_or(part.len()));
        text.extend(if bare.contains(id) { ["", rest] } else { [", !llvm.loop ", part] });
    }
    text
}
