//! Tells apart anchors on lines that look alike, by their operands and their case.
//!
//! An edit to an enumeration or a struct changes such numbers too. So they count only where they account for
//! every look-alike of the side that has fewer.

use foldhash::{HashMap, HashSet};

use super::cases::cases;
use super::items::{Class, Item, NO_LINE};
use super::{diff, lines};
use crate::ir::capture::{AnchorKind, Body};
use crate::ir::graph::BlockId;
use crate::symbol::digest;

/// Where an anchor's block stands in a switch.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Arm {
    /// It starts the arm of this value, the lowest that both sides have.
    Case(i64),
    /// It starts an arm whose values only this side has.
    OnlyOn(usize),
    #[default]
    None,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Looks {
    /// Equal for like anchors on lines with like anchors.
    group: u64,
    operands: u8,
    arm: Arm,
}

/// Gives anchors a tag which is equal to that of their counterpart.
pub fn tag(bodies: [Body<'_>; 2], sides: &mut [Vec<Item<'_>>; 2]) {
    let has_operands = bodies.iter().all(|body| body.capture.has_operands);
    let (arms, is_enumeration) = arms(bodies);
    let mut looks = [0, 1].map(|side| looks(&sides[side], &arms[side], has_operands));
    if cases_are_renumbered(&looks) {
        looks.iter_mut().flatten().for_each(|looks| looks.arm = Arm::None);
    }
    let mut groups: HashMap<u64, [Vec<usize>; 2]> = HashMap::default();
    for (side, looks) in looks.iter().enumerate() {
        looks
            .iter()
            .enumerate()
            .for_each(|(at, looks)| groups.entry(looks.group).or_default()[side].push(at));
    }
    // (by operands, by arm). Of two that disagree, the one that is less likely to be renumbered decides.
    let tiers = [(true, true), (is_enumeration, !is_enumeration), (!is_enumeration, is_enumeration)];
    for members in groups.values().filter(|members| members.iter().all(|side| !side.is_empty())) {
        let keys = tiers.iter().map(|&(by_operands, by_arm)| {
            let key = |it: Looks| Looks {
                group: it.group,
                operands: if by_operands { it.operands } else { 0 },
                arm: if by_arm { it.arm } else { Arm::None },
            };
            [0, 1].map(|side| members[side].iter().map(|&at| key(looks[side][at])).collect::<Vec<_>>())
        });
        let Some(keys) = keys.into_iter().find(one_side_holds_the_other) else { continue };
        if keys.iter().flatten().any(|&key| key != keys[0][0] || key.arm != Arm::None) {
            for ((items, members), keys) in sides.iter_mut().zip(members).zip(keys) {
                members.iter().zip(keys).for_each(|(&at, key)| items[at].tag = digest(key));
            }
        }
    }
}

fn one_side_holds_the_other(keys: &[Vec<Looks>; 2]) -> bool {
    let mut surplus: HashMap<_, isize> = HashMap::default();
    for (keys, step) in keys.iter().zip([1, -1]) {
        for key in keys.iter().filter(|key| !matches!(key.arm, Arm::OnlyOn(_))) {
            *surplus.entry(key).or_default() += step;
        }
    }
    surplus.values().all(|&surplus| surplus >= 0) || surplus.values().all(|&surplus| surplus <= 0)
}

/// Whether a line that is like no other has come under another case.
fn cases_are_renumbered(looks: &[Vec<Looks>; 2]) -> bool {
    let arms = looks.each_ref().map(|looks| looks.iter().map(|it| (it.group, it.arm)));
    diff::unique(arms).into_iter().any(|(was, is)| was != is && was != Arm::None && is != Arm::None)
}

/// The blocks that start an arm, on each side; and whether the values lie as close as those of an enumeration.
fn arms(bodies: [Body<'_>; 2]) -> ([HashMap<BlockId, Arm>; 2], bool) {
    let edges = bodies.map(|body| -> Vec<(i64, BlockId)> {
        let graph = &body.function().graph;
        let switches = body.anchors().iter().filter(|anchor| anchor.kind == AnchorKind::Switch);
        let edges = switches.flat_map(|switch| cases(graph, switch.block));
        edges.map(|(value, edge)| (value, graph.edges()[edge].to)).collect()
    });
    let values = edges.each_ref().map(|edges| edges.iter().map(|&(value, _)| value).collect::<HashSet<_>>());
    let shared = &values[0] & &values[1];
    let mut arms: [HashMap<BlockId, Arm>; 2] = Default::default();
    // Mostly other values are another platform's constants.
    if 2 * shared.len() > values[0].len().min(values[1].len()) {
        for (side, edges) in edges.iter().enumerate() {
            for &(value, block) in edges {
                let arm = arms[side].entry(block).or_default();
                *arm = (*arm).min(if shared.contains(&value) { Arm::Case(value) } else { Arm::OnlyOn(side) });
            }
        }
    }
    let with_neighbour = shared.iter().filter(|value| shared.contains(&value.wrapping_add(1))).count();
    (arms, 2 * with_neighbour >= shared.len())
}

fn looks(items: &[Item<'_>], arms: &HashMap<BlockId, Arm>, has_operands: bool) -> Vec<Looks> {
    let is_work =
        |item: &&Item<'_>| item.line != NO_LINE && item.class != Class::Jump && !item.anchor.unwinding;
    let work = Vec::from_iter(items.iter().filter(is_work).map(|it| (it.line, digest(it.exact()))));
    let lines = HashMap::from_iter(lines::signatures(&work));
    let of_item = |item: &Item<'_>| {
        let tokens = lines.get(&item.line).copied().unwrap_or_default();
        Looks {
            group: digest((tokens, item.exact())),
            operands: if has_operands { item.anchor.operands } else { 0 },
            arm: arms.get(&item.anchor.block).copied().unwrap_or_default(),
        }
    };
    items.iter().map(of_item).collect()
}
