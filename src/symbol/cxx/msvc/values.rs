//! The MSVC grammar of the values that are template arguments.

use super::Parser;
use crate::symbol::cxx::scanner::Nesting;
use crate::symbol::cxx::tree::{Id, Kind};

impl Parser<'_, '_> {
    pub(super) fn value(&mut self) -> Option<Id> {
        self.nested(|this| match this.text.next()? {
            // An integer, and the bits of a float or double.
            b'0' | b'A' | b'B' => this.number().and_then(|value| this.tree.add(Kind::Value, b"", value, &[])),
            b'1' | b'E' => this.address(true, 0),
            code @ b'H'..=b'J' => this.address(this.text.peek(0) == b'?', code - b'G'),
            code @ (b'F' | b'G') => this.address(false, code - b'D'),
            b'2' => this.members(|this| {
                // A member that is a class, array or union begins with its own type.
                if !matches!(this.text.peek(0), b'2' | b'3' | b'7') {
                    this.any_type()?;
                }
                this.value()
            }),
            b'3' => this.members(|this| this.value().filter(|_| this.text.eat("@"))),
            b'7' => this.members(|this| this.plain_component().and_then(|_| this.value())),
            _ => None,
        })
    }

    fn members(&mut self, member: fn(&mut Self) -> Option<Id>) -> Option<Id> {
        self.any_type()?;
        let mut members = Vec::new();
        while !self.text.eat("@") {
            members.push(member(self)?);
        }
        self.tree.aggregate(&members)
    }

    /// A pointer or a pointer to a member, with the offsets that adjust it.
    fn address(&mut self, has_entity: bool, numbers: u8) -> Option<Id> {
        let entity = if has_entity { Some(self.symbol()?) } else { None };
        let offsets = (0..numbers).try_fold(0, |sum: u64, _| Some(sum << 16 ^ self.number()?))?;
        match entity {
            Some(entity) => self.tree.branch(Kind::Entity, &[entity]),
            None => self.tree.add(Kind::Value, b"", offsets, &[]),
        }
    }
}
