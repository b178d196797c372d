//! C++ names of either ABI, reduced to one identity: scope, name, template arguments, parameters, qualifiers.
//!
//! An MSVC name cannot be derived from an Itanium one, which lacks access, return type and class-or-struct.
//! So each has its own reader, and both readers build the same kind of tree.

mod compare;
mod equivalences;
mod identity;
mod itanium;
mod msvc;
mod msvc_writer;
mod operators;
mod pattern;
mod reasons;
mod rewrites;
mod scanner;
mod source_text;
mod template_arguments;
mod tree;

pub use compare::{Comparer, KnownLambdas, Likeness};
pub use equivalences::{Equivalences, Fragments};
pub use identity::{Identity, Keys};
pub use itanium::FragmentKind;
pub use msvc::declaration;
pub use msvc_writer::Dialect;
pub use pattern::Pattern;
pub use reasons::{Declared, Reason};
pub use source_text::is_identifier;
pub use template_arguments::{digest_type_name, parse_template_arguments};
pub use tree::ANONYMOUS_NAMESPACE;

#[cfg(test)]
mod tests;
