//! Reads the template arguments that a PDB prints in a function's name.

use super::msvc::declaration::{CallingConvention, PointerKind, Signature, TemplateArgument, Type, TypeKind};
use super::source_text;
use super::tree::{Id, Kind, Tree};
use crate::base::io::limits;

/// A digest of the readable name of a type, which is equal for all the ways in which compilers print it.
pub fn digest_type_name(name: &[u8]) -> Option<u64> {
    let mut tree = Tree::without_rules(limits::NAME_BYTES.check(name.len() as u64).ok()?);
    let root = source_text::read_type(name, &mut tree)?;
    Some(tree.node(root).digest)
}

/// Parses `text`, such as `<int,3>`. `find_tag` returns the decorated name for a result of `digest_type_name`.
pub fn parse_template_arguments<'a>(
    text: &'a [u8],
    find_tag: &dyn Fn(u64) -> Option<&'a [u8]>,
) -> Option<Vec<TemplateArgument<'a>>> {
    let mut tree = Tree::without_rules(limits::NAME_BYTES.check(text.len() as u64).ok()?);
    let arguments = source_text::read_template_arguments(text, &mut tree).filter(|it| !it.is_empty())?;
    let convert = |id: Id| match tree.kind(id) {
        Kind::Value => Some(TemplateArgument::Integer(tree.node(id).value.cast_signed())),
        _ => convert_type(&tree, id, find_tag).map(TemplateArgument::Type),
    };
    arguments.into_iter().map(convert).collect()
}

fn convert_type<'a>(tree: &Tree<'a>, id: Id, find_tag: &dyn Fn(u64) -> Option<&'a [u8]>) -> Option<Type<'a>> {
    let (node, convert) = (tree.node(id), |child: Id| convert_type(tree, child, find_tag));
    Some(match node.kind {
        Kind::Builtin => Type::new(TypeKind::Builtin(node.text)),
        Kind::Scoped | Kind::Instance => Type::new(TypeKind::Tag(find_tag(node.digest)?)),
        Kind::Qualified => convert(tree.first(id))?.add_qualifiers(node.value as u8),
        Kind::Pointer => Type::new_pointer(PointerKind::Pointer, convert(tree.first(id))?),
        Kind::Reference => Type::new_pointer(PointerKind::Reference, convert(tree.first(id))?),
        Kind::RvalueReference => Type::new_pointer(PointerKind::RvalueReference, convert(tree.first(id))?),
        Kind::Array => {
            Type::new(TypeKind::Array { length: node.value, element: convert(tree.first(id))?.into() })
        }
        Kind::FunctionType => Type::new(TypeKind::Function(Box::new(Signature {
            // Any other convention is printed as an attribute, which does not parse.
            convention: CallingConvention::Cdecl,
            this: None,
            result: convert(tree.first(id))?,
            parameters: tree.children(id)[1..].iter().copied().map(convert).collect::<Option<_>>()?,
            is_variadic: false,
        }))),
        _ => return None,
    })
}
