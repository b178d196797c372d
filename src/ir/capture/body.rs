//! A handle on one frame of a captured function.

use std::sync::LazyLock;

use super::link::name_key;
use super::{Anchor, AnchorId, AnchorKind, Capture, FuncId, Function, Scope};
use crate::ir::graph::{BlockId, Id};

/// One copy of a source function's code: a function of a capture, or a call inlined into one.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    pub capture: &'a Capture,
    pub index: FuncId,
    /// 0 for the function itself.
    pub frame: u32,
}

/// Equal for all copies and instances of one function of the source code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    origin: u64,
    line: u32,
}

/// A branch, switch or select, as a reader of the function's source would find it.
#[derive(Clone, Copy, Debug)]
pub struct Decision<'a> {
    pub anchor: &'a Anchor,
    /// The anchor itself, or the call in the function's own code that it was inlined through.
    pub outermost: &'a Anchor,
    /// The name of the innermost inlined function that it is in.
    pub inlined_from: Option<&'a [u8]>,
}

impl Capture {
    pub fn body(&self, index: FuncId) -> Body<'_> {
        Body { capture: self, index, frame: 0 }
    }

    /// Each function and inlined call.
    pub fn bodies(&self) -> impl Iterator<Item = Body<'_>> {
        self.ids().flat_map(|index| self.body(index).frames())
    }
}

impl<'a> Body<'a> {
    pub fn function(self) -> &'a Function {
        &self.capture.functions[self.index]
    }

    pub fn scope(self) -> &'a Scope {
        &self.capture.scopes[self.scope_index()]
    }

    /// Equal for bodies with one name, template arguments aside.
    pub fn name_key(self) -> u64 {
        self.capture.scope_keys[self.scope_index()].name
    }

    /// Equal for bodies with one name in files of one name, even if lines have shifted.
    pub fn origin_key(self) -> u64 {
        self.capture.scope_keys[self.scope_index()].origin
    }

    /// Whether both are made of one text, which a macro may have given two names.
    pub fn is_same_code(self, other: Body<'_>) -> bool {
        let (ours, theirs) = (self.scope(), other.scope());
        self.origin_key() == other.origin_key()
            || (ours.line, &ours.file) == (theirs.line, &theirs.file) && ours.line != 0
    }

    pub fn definition(self) -> Definition {
        Definition { origin: self.origin_key(), line: self.scope().line }
    }

    /// Whether its function can be called through a pointer; `None` if the capture does not show that.
    pub fn is_address_taken(self) -> Option<bool> {
        self.capture.has_operands.then(|| self.capture.is_address_taken[self.index])
    }

    /// Its function, and then each call that is inlined into that, callers first.
    pub fn frames(self) -> impl Iterator<Item = Self> {
        (0..self.function().frames.len() as u32).map(move |frame| Self { frame, ..self })
    }

    /// The call by which it only hands its work to another variant of itself, as a constructor may.
    pub fn forwarding_call(self) -> Option<&'a Anchor> {
        let mut work = self.anchors().iter().filter(|anchor| anchor.kind != AnchorKind::Jump);
        let only = work.next().filter(|_| work.next().is_none())?;
        let callee =
            self.callee(only).filter(|callee| (callee.index, callee.frame) != (self.index, self.frame))?;
        (callee.definition() == self.definition()).then_some(only)
    }

    fn scope_index(self) -> usize {
        self.function().frames[self.frame as usize].scope as usize
    }

    /// The block where control enters it.
    pub fn entry(self) -> BlockId {
        self.function().frames[self.frame as usize].entry
    }

    /// Its own anchors: those of a call inlined into it belong to that call's body.
    pub fn anchors(self) -> &'a [Anchor] {
        let Function { frames, anchors, .. } = self.function();
        let start = self.frame.checked_sub(1).map_or(0, |before| frames[before as usize].anchors_end);
        &anchors[start as usize..frames[self.frame as usize].anchors_end as usize]
    }

    /// The id of one of its function's anchors.
    pub fn id_of(self, anchor: &Anchor) -> AnchorId {
        AnchorId::at(self.function().anchors.element_offset(anchor).expect("the anchor is of this function"))
    }

    /// Every branch, switch and select in it and in the calls inlined into it.
    pub fn decisions(self) -> Vec<Decision<'a>> {
        let (mut decisions, mut pending) = (Vec::new(), vec![(self, None)]);
        while let Some((body, call)) = pending.pop() {
            for anchor in body.anchors() {
                let outermost = call.unwrap_or(anchor);
                match anchor.kind {
                    AnchorKind::Inlined { frame } => pending.push((Self { frame, ..body }, Some(outermost))),
                    AnchorKind::Branch(_) | AnchorKind::Switch | AnchorKind::Select { .. } => {
                        decisions.push(Decision {
                            anchor,
                            outermost,
                            inlined_from: call.map(|_| body.scope().base_name()),
                        });
                    }
                    _ => {}
                }
            }
        }
        decisions
    }

    /// The code that one of its anchors calls, inlined or not, if the capture has it.
    pub fn callee(self, anchor: &Anchor) -> Option<Self> {
        match anchor.kind {
            AnchorKind::Inlined { frame } => Some(Self { frame, ..self }),
            AnchorKind::Call { symbol } => {
                self.capture.symbols[symbol as usize].function.map(|index| self.capture.body(index))
            }
            _ => None,
        }
    }

    /// The function that one of its anchors calls, if the call was not inlined and the capture has it.
    pub fn called_function(self, anchor: &Anchor) -> Option<FuncId> {
        self.callee(anchor).filter(|callee| callee.frame == 0).map(|callee| callee.index)
    }

    /// The symbol that one of its anchors calls, if the capture has no function for it.
    pub fn undefined_callee(self, anchor: &Anchor) -> Option<&'a [u8]> {
        let AnchorKind::Call { symbol } = anchor.kind else { return None };
        let symbol = Some(&self.capture.symbols[symbol as usize]).filter(|it| it.function.is_none())?;
        Some(self.capture.undefined.get(&symbol.text)?)
    }

    /// The calls that its function makes to itself.
    pub fn recursive_calls(self) -> impl Iterator<Item = &'a Anchor> {
        self.function().anchors.iter().filter(move |anchor| self.called_function(anchor) == Some(self.index))
    }

    /// The system's, or one of the program's own: every C++ library reaches those through `allocate`.
    pub fn calls_allocator(self, anchor: &Anchor) -> bool {
        static ALLOCATE: LazyLock<u64> = LazyLock::new(|| name_key(b"allocate"));
        matches!(anchor.kind, AnchorKind::Call { symbol } if self.capture.symbols[symbol as usize].is_allocator)
            || self.callee_key(anchor) == *ALLOCATE
    }

    /// Equal for calls to functions of one name, whether or not they were inlined. 0 for other anchors.
    pub fn callee_key(self, anchor: &Anchor) -> u64 {
        match (self.callee(anchor), anchor.kind) {
            (Some(callee), _) => callee.name_key(),
            (None, AnchorKind::Call { symbol }) => self.capture.symbols[symbol as usize].key,
            _ => 0,
        }
    }
}
