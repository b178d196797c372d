//! Reconstructs a function's decorated name from its readable name and its type in a PDB.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};
use memchr::memmem;
use pdb2::TypeIndex;

use super::pdb_sources::{Declarator, ListedSource};
use super::pdb_types::{FIRST_RECORD_INDEX, Field, Method, TagRecord, TypeRecord, TypeTable};
use crate::base::io::limits;
use crate::symbol::PgoName;
use crate::symbol::cxx::declaration::{
    Access, AnonymousNamespaceStyle, CallingConvention, Declaration, FunctionName, PointerKind, Scope,
    Signature, ThisQualifiers, Type, TypeKind,
};
use crate::symbol::cxx::{Dialect, digest_type_name, is_identifier, parse_template_arguments};

/// How the decorated name of an anonymous namespace starts.
pub const ANONYMOUS_PREFIX: &str = "?A0x";

/// Bounds the records and fields that are visited for one function, since records are shared and may form cycles.
const MAX_STEP_COUNT: usize = 1 << 15;

const NULLPTR: TypeIndex = TypeIndex(0x103);

/// The low byte of each built-in type's indices, its name, and its size in bytes.
const BUILTINS: &[(&[u8], &str, u64)] = &[
    (&[0x03], "void", 0),
    (&[0x30], "bool", 1),
    (&[0x70], "char", 1),
    (&[0x10, 0x68], "signed char", 1),
    (&[0x20, 0x69], "unsigned char", 1),
    (&[0x7c], "char8_t", 1),
    (&[0x7a], "char16_t", 2),
    (&[0x7b], "char32_t", 4),
    (&[0x71], "wchar_t", 2),
    (&[0x11, 0x72], "short", 2),
    (&[0x21, 0x73], "unsigned short", 2),
    (&[0x74], "int", 4),
    (&[0x75], "unsigned int", 4),
    (&[0x12, 0x08], "long", 4),
    (&[0x22], "unsigned long", 4),
    (&[0x13, 0x76], "long long", 8),
    (&[0x23, 0x77], "unsigned long long", 8),
    (&[0x14, 0x78], "__int128", 16),
    (&[0x24, 0x79], "unsigned __int128", 16),
    (&[0x40], "float", 4),
    (&[0x41], "double", 8),
];

/// What a module shows of how clang names its anonymous namespaces.
#[derive(Clone, Debug)]
pub struct AnonymousNamespace {
    pub style: AnonymousNamespaceStyle,
    /// `None` if the path that is hashed into the name is not known.
    pub name: Option<String>,
}

type TagsByName<'t> = HashMap<u64, Vec<&'t [u8]>>;

/// Reconstructs the names of one PDB.
pub struct Reconstructor<'t> {
    types: &'t TypeTable<'t>,
    is_64_bit: bool,
    /// The record that defines each tag, by decorated name. Other records mostly use forward references.
    definitions: HashMap<&'t [u8], TypeIndex>,
    /// Decorated names by `digest_type_name`. Only template arguments need it.
    tags_by_name: LazyLock<TagsByName<'t>, Box<dyn FnOnce() -> TagsByName<'t> + Send + 't>>,
}

impl<'t> Reconstructor<'t> {
    pub fn new(types: &'t TypeTable<'t>, is_64_bit: bool) -> Self {
        let definitions = list_tags(types).filter(|(_, tag, _)| !tag.is_forward_reference);
        let index_by_name = move || {
            let (mut tags_by_name, mut seen_names) = (TagsByName::default(), HashSet::default());
            for (_, tag, decorated_name) in list_tags(types).filter(|&(.., name)| seen_names.insert(name)) {
                if let Some(digest) = digest_type_name(tag.name) {
                    tags_by_name.entry(digest).or_default().push(decorated_name);
                }
            }
            tags_by_name
        };
        Self {
            types,
            is_64_bit,
            definitions: definitions.map(|(index, _, decorated_name)| (decorated_name, index)).collect(),
            tags_by_name: LazyLock::new(Box::new(index_by_name)),
        }
    }

    /// Returns the decorated name of the function with the qualified name `name` and the type `function_type`,
    /// or `None` if the PDB lacks a part of it. `anonymous` is `None` unless clang compiled the function,
    /// and `sources` are the files that may define it.
    pub fn reconstruct_name(
        &self,
        name: &[u8],
        function_type: TypeIndex,
        anonymous: Option<&AnonymousNamespace>,
        sources: &[Arc<ListedSource>],
    ) -> Option<Vec<u8>> {
        let anonymous_name = anonymous.and_then(|it| it.name.as_deref()).map(str::as_bytes);
        let builder = Builder { pdb: self, anonymous_name, steps_left: Cell::new(MAX_STEP_COUNT) };
        let anonymous_namespaces = anonymous.map(|it| it.style).unwrap_or_default();
        let dialect = Dialect { is_64_bit: self.is_64_bit, anonymous_namespaces };
        let mut declaration = builder.build_declaration(name, function_type)?;
        let own_name = split_template_arguments(name).0.rsplit(|&byte| byte == b':').next()?;
        restore_array_parameters(&mut declaration.signature.parameters, own_name, sources)?;
        let symbol = declaration.mangle(dialect)?;
        // Microsoft's compiler has other names than clang for anonymous namespaces and lambdas.
        (anonymous.is_some() || !(has_anonymous_namespace(&symbol) || symbol.contains(&b'<')))
            .then_some(symbol)
    }
}

/// Turns the pointers among `parameters` into the arrays that the definition of `name` in `sources` declares.
/// Returns `None` if several definitions fit the parameters and disagree.
fn restore_array_parameters(
    parameters: &mut [Type<'_>],
    name: &[u8],
    sources: &[Arc<ListedSource>],
) -> Option<()> {
    let get_declarator = |parameter: &Type<'_>| match parameter.kind {
        TypeKind::Pointer { kind: PointerKind::Pointer, .. } => Declarator::Pointer,
        TypeKind::Pointer { .. } => Declarator::Reference,
        _ => Declarator::Other,
    };
    let recorded = Vec::from_iter(parameters.iter().map(get_declarator));
    if !recorded.contains(&Declarator::Pointer) {
        return Some(());
    }
    let fits = |declared: &&Vec<Declarator>| {
        declared.len() == recorded.len()
            && declared.iter().zip(&recorded).all(|pair| {
                matches!(pair, (Declarator::Other, _) | (Declarator::Array, Declarator::Pointer))
                    || pair.0 == pair.1
            })
    };
    let definitions = sources.iter().flat_map(|source| source.find_definitions(name)).filter(fits);
    let mut array_masks = definitions.map(|declared| declared.iter().map(|&it| it == Declarator::Array));
    let Some(mask) = array_masks.next() else { return Some(()) };
    array_masks.all(|other| other.eq(mask.clone())).then_some(())?;
    for (parameter, is_array) in parameters.iter_mut().zip(mask) {
        if is_array && let TypeKind::Pointer { pointee, .. } = &parameter.kind {
            *parameter = Type::new(TypeKind::Array { length: 0, element: pointee.clone() });
        }
    }
    Some(())
}

/// Returns each tag record that has a decorated name, with its index and that name.
pub fn list_tags<'t>(types: &TypeTable<'t>) -> impl Iterator<Item = (TypeIndex, TagRecord<'t>, &'t [u8])> {
    types.list_indices().map(TypeIndex).filter_map(|index| {
        let tag = types.get_tag(index)?;
        Some((index, tag, tag.decorated_name?))
    })
}

/// Returns the decorated names of the anonymous namespaces that declare types.
pub fn list_anonymous_namespaces<'t>(types: &TypeTable<'t>) -> HashSet<&'t [u8]> {
    list_tags(types)
        .filter_map(|(.., decorated_name)| PgoName::split(decorated_name).find_anonymous_namespace())
        .collect()
}

pub fn has_anonymous_namespace(decorated_name: &[u8]) -> bool {
    memmem::find(decorated_name, ANONYMOUS_PREFIX.as_bytes()).is_some()
}

/// Splits `f<int>` into `f` and `<int>`. `operator>` has no arguments.
pub fn split_template_arguments(name: &[u8]) -> (&[u8], &[u8]) {
    let mut depth = 0;
    for (index, &byte) in name.iter().enumerate().rev() {
        depth += i32::from(byte == b'>') - i32::from(byte == b'<');
        if depth <= 0 {
            let is_operator = name[..index].ends_with(b"operator");
            return name.split_at(if byte == b'<' && depth == 0 && !is_operator {
                index
            } else {
                name.len()
            });
        }
    }
    (name, &[])
}

/// Builds the declaration of one function.
struct Builder<'b, 't> {
    pdb: &'b Reconstructor<'t>,
    anonymous_name: Option<&'b [u8]>,
    steps_left: Cell<usize>,
}

impl<'b, 't> Builder<'b, 't> {
    fn count_steps(&self, count: usize) -> Option<()> {
        self.steps_left.get().checked_sub(count).map(|left| self.steps_left.set(left))
    }

    fn build_declaration(&self, name: &'b [u8], function_type: TypeIndex) -> Option<Declaration<'b>> {
        let signature = self.build_signature(function_type, 0)?;
        if let Some(class) = self.pdb.types.get_function(function_type)?.class {
            return self.build_method(name, self.pdb.types.get_tag(class)?, function_type, signature);
        }
        let (mut name, arguments) = split_template_arguments(name);
        let mut namespaces = Vec::new();
        while let Some(end) = memmem::find(name, b"::") {
            namespaces.push(match &name[..end] {
                b"`anonymous namespace'" => self.anonymous_name?,
                namespace => Some(namespace).filter(|it| is_identifier(it))?,
            });
            name = &name[end + 2..];
        }
        let template_arguments = match arguments {
            [] => Vec::new(),
            _ => parse_template_arguments(arguments, &|digest| self.find_tag(digest))?,
        };
        let (scope, name) = (Scope::Namespaces(namespaces), FunctionName::Other(name));
        Some(Declaration { scope, name, template_arguments, signature })
    }

    /// Returns the one tag with this readable name that the module can have used.
    fn find_tag(&self, name_digest: u64) -> Option<&'b [u8]> {
        let candidates = self.pdb.tags_by_name.get(&name_digest)?;
        self.count_steps(candidates.len())?;
        let mut visible = candidates.iter().copied().filter(|name| {
            !has_anonymous_namespace(name)
                || self.anonymous_name.is_some_and(|own| memmem::find(name, own).is_some())
        });
        visible.next().filter(|_| visible.next().is_none())
    }

    /// A class does not list its member templates, so their access is unknown, and they get no name.
    fn build_method(
        &self,
        qualified_name: &'b [u8],
        class: TagRecord<'t>,
        function_type: TypeIndex,
        signature: Signature<'b>,
    ) -> Option<Declaration<'b>> {
        let own_name = qualified_name.strip_prefix(class.name)?.strip_prefix(b"::")?;
        let decorated_name = class.decorated_name?;
        let class_name = split_template_arguments(class.name).0.rsplit(|&byte| byte == b':').next()?;
        let name = match own_name {
            [b'~', ..] => FunctionName::Destructor,
            _ if own_name == class_name => FunctionName::Constructor,
            _ => FunctionName::Other(own_name),
        };
        let fields = self.list_fields(class)?;
        let overloads = self.list_methods(&fields, |name| name == own_name)?;
        let (access, is_virtual) = match overloads.iter().find(|it| it.function_type == function_type) {
            Some(method) => {
                let index = usize::from(method.get_access_code()).checked_sub(1)?;
                ([Access::Private, Access::Protected, Access::Public][index], method.is_virtual())
            }
            // Nor does a class list its implicit members, which the language makes public.
            None if name == FunctionName::Destructor && overloads.is_empty() => {
                (Access::Public, self.has_virtual_destructor(class)?)
            }
            None => is_special_member(name, &signature, decorated_name).then_some((Access::Public, false))?,
        };
        let scope = Scope::Class { decorated_name, access, is_virtual };
        Some(Declaration { scope, name, template_arguments: Vec::new(), signature })
    }

    fn find_definition(&self, tag: TagRecord<'t>) -> Option<TagRecord<'t>> {
        self.pdb.types.get_tag(*self.pdb.definitions.get(tag.decorated_name?)?)
    }

    fn list_fields(&self, class: TagRecord<'t>) -> Option<Vec<Field<'t>>> {
        let (mut fields, mut field_list) = (Vec::new(), self.find_definition(class)?.field_list);
        loop {
            let part = self.pdb.types.get_fields(field_list)?;
            self.count_steps(part.len() + 1)?;
            fields.extend(part);
            let Some(Field::Continuation(next)) = fields.pop_if(|it| matches!(it, Field::Continuation(_)))
            else {
                return Some(fields);
            };
            field_list = next;
        }
    }

    fn list_methods(&self, fields: &[Field<'t>], has_name: impl Fn(&[u8]) -> bool) -> Option<Vec<Method>> {
        let mut methods = Vec::new();
        for &field in fields {
            match field {
                Field::Method { name, method } if has_name(name) => methods.push(method),
                Field::Overloads { name, method_list } if has_name(name) => {
                    methods.extend(self.pdb.types.get_overloads(method_list)?);
                    self.count_steps(methods.len())?;
                }
                _ => {}
            }
        }
        Some(methods)
    }

    fn has_virtual_destructor(&self, class: TagRecord<'t>) -> Option<bool> {
        let mut pending = vec![class];
        while let Some(class) = pending.pop() {
            let fields = self.list_fields(class)?;
            if self.list_methods(&fields, |name| name.starts_with(b"~"))?.iter().any(|it| it.is_virtual()) {
                return Some(true);
            }
            for field in fields {
                if let Field::Base(base) = field {
                    pending.push(self.pdb.types.get_tag(base)?);
                }
            }
        }
        Some(false)
    }

    fn build_signature(&self, function_type: TypeIndex, depth: u64) -> Option<Signature<'b>> {
        let function = self.pdb.types.get_function(function_type)?;
        let mut parameters = self.pdb.types.get_parameters(function.parameter_list)?;
        let is_variadic = parameters.pop_if(|last| last.0 == 0).is_some();
        let parameters = parameters.into_iter().map(|parameter| self.build_type(parameter, depth));
        Some(Signature {
            convention: match function.convention {
                0x00 => CallingConvention::Cdecl,
                0x04 => CallingConvention::Fastcall,
                0x07 => CallingConvention::Stdcall,
                0x0b => CallingConvention::Thiscall,
                0x18 => CallingConvention::Vectorcall,
                _ => return None,
            },
            this: match function.this_pointer {
                Some(pointer) => Some(self.build_this_qualifiers(pointer, depth)?),
                None => None,
            },
            result: self.build_type(function.result, depth)?,
            parameters: parameters.collect::<Option<_>>()?,
            is_variadic,
        })
    }

    fn build_this_qualifiers(&self, this_pointer: TypeIndex, depth: u64) -> Option<ThisQualifiers> {
        let TypeRecord::Pointer { pointee, attributes, .. } = self.pdb.types.get_record(this_pointer)? else {
            return None;
        };
        let references = [PointerKind::Pointer, PointerKind::Reference, PointerKind::RvalueReference];
        Some(ThisQualifiers {
            qualifiers: self.build_type(pointee, depth)?.qualifiers,
            is_restrict: attributes & 0x1000 != 0,
            reference: *references.get((attributes >> 20 & 3) as usize)?,
        })
    }

    fn build_type(&self, index: TypeIndex, depth: u64) -> Option<Type<'b>> {
        let depth = Some(depth + 1).filter(|&depth| depth <= limits::NAME_NESTING.most)?;
        self.count_steps(1)?;
        if index == NULLPTR {
            return Some(Type::new(TypeKind::Builtin(b"nullptr_t")));
        }
        if index.0 < FIRST_RECORD_INDEX {
            // The bits above the low byte make it a pointer to that type.
            let builtin = Type::new(TypeKind::Builtin(find_builtin(index)?.0.as_bytes()));
            return Some(if index.0 > 0xff {
                Type::new_pointer(PointerKind::Pointer, builtin)
            } else {
                builtin
            });
        }
        Some(match self.pdb.types.get_record(index)? {
            // A third flag is `__unaligned`.
            TypeRecord::Modifier { modified, flags } => self
                .build_type(modified, depth)?
                .add_qualifiers(u8::try_from(flags).ok().filter(|&it| it < 4)?),
            TypeRecord::Pointer { pointee, attributes, class } => Type {
                qualifiers: u8::from(attributes & 0x400 != 0) | u8::from(attributes & 0x200 != 0) << 1,
                kind: TypeKind::Pointer {
                    kind: match attributes >> 5 & 7 {
                        1 => PointerKind::Reference,
                        4 => PointerKind::RvalueReference,
                        _ => PointerKind::Pointer,
                    },
                    is_restrict: attributes & 0x1000 != 0,
                    class: match class {
                        Some(class) => Some(self.pdb.types.get_tag(class)?.decorated_name?),
                        None => None,
                    },
                    pointee: self.build_type(pointee, depth)?.into(),
                },
            },
            TypeRecord::Function(_) => {
                Type::new(TypeKind::Function(self.build_signature(index, depth)?.into()))
            }
            TypeRecord::Array { element, byte_count } => Type::new(TypeKind::Array {
                length: byte_count.checked_div(self.get_byte_count(element)?)?,
                element: self.build_type(element, depth)?.into(),
            }),
            TypeRecord::Tag(tag) => Type::new(TypeKind::Tag(tag.decorated_name?)),
        })
    }

    fn get_byte_count(&self, mut index: TypeIndex) -> Option<u64> {
        let pointer_bytes = if self.pdb.is_64_bit { 8 } else { 4 };
        while index.0 >= FIRST_RECORD_INDEX {
            self.count_steps(1)?;
            index = match self.pdb.types.get_record(index)? {
                TypeRecord::Modifier { modified, .. } => modified,
                TypeRecord::Tag(TagRecord { underlying_type: Some(underlying), .. }) => underlying,
                TypeRecord::Tag(tag) => return Some(self.find_definition(tag)?.byte_count),
                TypeRecord::Array { byte_count, .. } => return Some(byte_count),
                TypeRecord::Pointer { class: None, .. } => return Some(pointer_bytes),
                TypeRecord::Pointer { .. } | TypeRecord::Function(_) => return None,
            };
        }
        if index.0 > 0xff { Some(pointer_bytes) } else { find_builtin(index).map(|(_, size)| size) }
    }
}

fn find_builtin(index: TypeIndex) -> Option<(&'static str, u64)> {
    let (_, name, byte_count) = BUILTINS.iter().find(|(codes, ..)| codes.contains(&(index.0 as u8)))?;
    Some((name, *byte_count))
}

/// Whether it is a default, copy or move constructor, or a copy or move assignment, of the class `class`.
fn is_special_member(name: FunctionName<'_>, signature: &Signature<'_>, class: &[u8]) -> bool {
    match &signature.parameters[..] {
        [] => name == FunctionName::Constructor,
        [Type { kind: TypeKind::Pointer { kind, pointee, .. }, .. }] => {
            matches!(name, FunctionName::Constructor | FunctionName::Other(b"operator="))
                && *kind != PointerKind::Pointer
                && pointee.kind == TypeKind::Tag(class)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::split_template_arguments;

    #[test]
    fn only_a_functions_own_template_arguments_are_split_off() {
        for (name, expected) in [
            ("a::f<b<int>,2>", "a::f"),
            ("a<int>::f", "a<int>::f"),
            ("a<int>::operator>", "a<int>::operator>"),
            ("a::operator<", "a::operator<"),
            ("a::operator<=>", "a::operator<=>"),
            ("operator<<<char>", "operator<<"),
        ] {
            assert_eq!(split_template_arguments(name.as_bytes()).0, expected.as_bytes());
        }
    }
}
