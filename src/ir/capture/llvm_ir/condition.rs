//! What an instruction with a truth value tests.

use super::syntax::{integer, items, value, word};
use crate::ir::capture::{Condition, Relation};

/// How a truth value of unknown origin is tested, such as a `bool` that a call returns.
pub const FLAG: Condition = Condition { relation: Relation::Flag, negated: false, constant: None };

pub const IS_CONSTANT: Condition = Condition { relation: Relation::Constant, ..FLAG };

/// The condition that an instruction computes. `known` gives that of an earlier value.
pub fn computed_by(opcode: &[u8], operands: &[u8], known: impl Fn(&[u8]) -> Condition) -> Option<Condition> {
    let operand = |index| items(operands).nth(index).unwrap_or_default();
    let both = |negated| {
        // One operand that is as good as decided decides the whole.
        let decisive = Condition { negated, ..IS_CONSTANT };
        let is_decided = items(operands).take(3).any(|operand| known(value(operand)) == decisive);
        Some(if is_decided { decisive } else { Condition { relation: Relation::Both, ..decisive } })
    };
    let is_boolean = || word(operands).0 == b"i1" || operands.starts_with(b"disjoint i1 ");
    match opcode {
        b"icmp" | b"fcmp" => Some(comparison(opcode == b"icmp", operands)),
        b"and" if is_boolean() => both(false),
        b"or" if is_boolean() => both(true),
        b"select" if operand(2) == b"i1 false" => both(false),
        b"select" if operand(1) == b"i1 true" => both(true),
        b"freeze" if is_boolean() => Some(known(value(operand(0)))),
        b"xor" if is_boolean() && operand(1) == b"true" => {
            let inner = known(value(operand(0)));
            Some(Condition { negated: !inner.negated, ..inner })
        }
        b"phi" | b"xor" if is_boolean() => Some(Condition::default()),
        _ => None,
    }
}

fn comparison(is_integer: bool, operands: &[u8]) -> Condition {
    // Flags may come first. Signedness and the treatment of NaN change with the types of a platform.
    let mut predicates = operands.split(u8::is_ascii_whitespace).take(9).filter(|word| word.len() <= 3);
    let found = predicates.find_map(|predicate| match predicate.last_chunk()? {
        b"eq" => Some((Relation::Equal, false)),
        b"ne" => Some((Relation::Equal, true)),
        b"lt" => Some((Relation::Less, false)),
        b"ge" => Some((Relation::Less, true)),
        b"gt" => Some((Relation::Greater, false)),
        b"le" => Some((Relation::Greater, true)),
        _ => None,
    });
    let Some((relation, negated)) = found else { return Condition::default() };
    let constant = match items(operands).nth(1) {
        Some(b"null") => Some(0),
        right => right.filter(|_| is_integer).and_then(integer).map(|constant| constant as i32),
    };
    match (relation, constant) {
        // The compiler inverts `x < 5` to `x > 4`.
        (Relation::Greater, Some(constant)) => Condition {
            relation: Relation::Less,
            negated: !negated,
            constant: Some(constant.wrapping_add(1)),
        },
        _ => Condition { relation, negated, constant },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inverted_comparison_differs_only_in_its_negation() {
        for (plain, inverted) in [
            ("eq ptr %1, null", "ne i64 %1, 0, !dbg !3"),
            ("samesign ult i32 %1, 5", "sgt i64 %1, 4"),
            ("slt i32 %1, %2", "uge i32 %1, %2"),
        ] {
            let [plain, inverted] = [plain, inverted].map(|text| comparison(true, text.as_bytes()));
            assert_ne!(plain.relation, Relation::Unknown);
            assert_eq!(Condition { negated: !plain.negated, ..plain }, inverted);
        }
    }
}
