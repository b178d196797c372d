//! A function declaration, with everything that its MSVC name encodes.

/// How a compiler treats the name of an anonymous namespace, `?A0x` and a hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AnonymousNamespaceStyle {
    /// Like any other name: Microsoft's compiler, and clang 23 and later.
    #[default]
    BackReferenced,
    /// Written in full each time, and left out of the back-reference table: clang up to 22.
    Repeated,
}

impl AnonymousNamespaceStyle {
    /// Whether the name component `component` enters the back-reference table.
    pub fn is_back_referenced(self, component: &[u8]) -> bool {
        self == Self::BackReferenced || !component.starts_with(b"?A")
    }
}

/// A bit set of `const` and `volatile`.
pub type Qualifiers = u8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerKind {
    Pointer,
    Reference,
    RvalueReference,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type<'a> {
    pub qualifiers: Qualifiers,
    pub kind: TypeKind<'a>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeKind<'a> {
    /// Its name in source code, such as `unsigned long`.
    Builtin(&'a [u8]),
    /// A class, union or enum, by its decorated name, such as `.?AUCursor@text@@`.
    Tag(&'a [u8]),
    /// `class` is the decorated name of the class, for a pointer to a member.
    Pointer {
        kind: PointerKind,
        is_restrict: bool,
        class: Option<&'a [u8]>,
        pointee: Box<Type<'a>>,
    },
    /// A parameter that is declared as an array has the length 0.
    Array {
        length: u64,
        element: Box<Type<'a>>,
    },
    Function(Box<Signature<'a>>),
}

impl<'a> Type<'a> {
    pub fn new(kind: TypeKind<'a>) -> Self {
        Self { qualifiers: 0, kind }
    }

    pub fn new_pointer(kind: PointerKind, pointee: Self) -> Self {
        Self::new(TypeKind::Pointer { kind, is_restrict: false, class: None, pointee: pointee.into() })
    }

    /// The qualifiers of an array are those of its elements.
    pub fn add_qualifiers(mut self, qualifiers: Qualifiers) -> Self {
        let mut innermost = &mut self;
        while let Type { kind: TypeKind::Array { element, .. }, .. } = innermost {
            innermost = element;
        }
        innermost.qualifiers |= qualifiers;
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallingConvention {
    Cdecl,
    Thiscall,
    Stdcall,
    Fastcall,
    Vectorcall,
}

/// What follows the parameter list of a non-static member function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThisQualifiers {
    pub qualifiers: Qualifiers,
    pub is_restrict: bool,
    /// `Pointer` if there is no ref-qualifier.
    pub reference: PointerKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature<'a> {
    pub convention: CallingConvention,
    pub this: Option<ThisQualifiers>,
    pub result: Type<'a>,
    pub parameters: Vec<Type<'a>>,
    pub is_variadic: bool,
}

#[derive(Clone, Debug)]
pub enum TemplateArgument<'a> {
    Type(Type<'a>),
    Integer(i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Private,
    Protected,
    Public,
}

#[derive(Clone, Debug)]
pub enum Scope<'a> {
    /// Outermost first. An anonymous namespace has its decorated name.
    Namespaces(Vec<&'a [u8]>),
    Class {
        decorated_name: &'a [u8],
        access: Access,
        is_virtual: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionName<'a> {
    Constructor,
    Destructor,
    /// An identifier or an operator, as in source code.
    Other(&'a [u8]),
}

#[derive(Clone, Debug)]
pub struct Declaration<'a> {
    pub scope: Scope<'a>,
    pub name: FunctionName<'a>,
    /// Empty unless the function is a template instance.
    pub template_arguments: Vec<TemplateArgument<'a>>,
    pub signature: Signature<'a>,
}
