//! Each kind of index is a type of its own, and indexes slices directly.

use std::ops::{Index, IndexMut};

/// A position in a table.
pub trait Id: Copy + Ord {
    fn at(index: usize) -> Self;
    fn index(self) -> usize;

    /// The ids of a table of this length.
    fn below(length: usize) -> Ids<Self> {
        Ids { start: Self::at(0), end: Self::at(length) }
    }

    /// All ids in order, to zip with a table.
    fn all() -> Ids<Self> {
        Self::below(u32::MAX as usize)
    }
}

macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $crate::ir::graph::Id for $name {
            fn at(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }

        $crate::ir::graph::id_type!($name indexes [T], Vec<T>);
    };
    ($name:ident indexes $($table:ty),*) => {$(
        impl<T> std::ops::Index<$name> for $table {
            type Output = T;

            fn index(&self, id: $name) -> &T {
                &self[id.0 as usize]
            }
        }

        impl<T> std::ops::IndexMut<$name> for $table {
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.0 as usize]
            }
        }
    )*};
}
pub(crate) use id_type;

/// Consecutive ids.
#[derive(Clone, Debug)]
pub struct Ids<I> {
    pub start: I,
    pub end: I,
}

impl<I: Id> Ids<I> {
    pub fn contains(&self, id: &I) -> bool {
        (self.start..self.end).contains(id)
    }
}

impl<I: Id> Iterator for Ids<I> {
    type Item = I;

    fn next(&mut self) -> Option<I> {
        let next = Some(self.start).filter(|&next| next < self.end)?;
        self.start = I::at(next.index() + 1);
        Some(next)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.start.index()..self.end.index()).size_hint()
    }
}

impl<I: Id> ExactSizeIterator for Ids<I> {}

macro_rules! sliced_by_ids {
    ($($table:ty),*) => {$(
        impl<T, I: Id> Index<Ids<I>> for $table {
            type Output = [T];

            fn index(&self, ids: Ids<I>) -> &[T] {
                &self[ids.start.index()..ids.end.index()]
            }
        }

        impl<T, I: Id> IndexMut<Ids<I>> for $table {
            fn index_mut(&mut self, ids: Ids<I>) -> &mut [T] {
                &mut self[ids.start.index()..ids.end.index()]
            }
        }
    )*};
}
sliced_by_ids!([T], Vec<T>);

/// For tables that have no kind of their own.
impl Id for u32 {
    fn at(index: usize) -> Self {
        index as Self
    }

    fn index(self) -> usize {
        self as usize
    }
}
