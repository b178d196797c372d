//! Writes the MSVC name of a function declaration.

use super::msvc::declaration::{
    AnonymousNamespaceStyle, CallingConvention, Declaration, FunctionName, PointerKind, Scope, Signature,
    TemplateArgument, Type, TypeKind,
};
use super::msvc::types::BUILTINS;
use super::msvc::{REMEMBERED, split_tag_name};
use super::operators::OPERATORS;
use super::source_text::is_identifier;

/// Compilers replace a name of this length or more by its hash, from which nothing can be paired.
const HASHED_NAME_BYTES: usize = 4096;

/// The properties of a build that change its names.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub is_64_bit: bool,
    pub anonymous_namespaces: AnonymousNamespaceStyle,
}

impl Declaration<'_> {
    /// Returns `None` if the name depends on something that the declaration does not hold.
    pub fn mangle(&self, dialect: Dialect) -> Option<Vec<u8>> {
        let mut writer = Writer::new(dialect);
        writer.write_function(self)?;
        Some(writer.output).filter(|name| name.len() < HASHED_NAME_BYTES)
    }
}

/// Where a type occurs, which decides how its top-level qualifiers are written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Parameter,
    Result,
    Pointee,
    /// A template argument or an array element.
    Argument,
}

struct Writer<'a> {
    dialect: Dialect,
    output: Vec<u8>,
    /// The back-reference tables.
    names: Vec<&'a [u8]>,
    parameters: Vec<&'a Type<'a>>,
}

impl<'a> Writer<'a> {
    fn new(dialect: Dialect) -> Self {
        Self { dialect, output: Vec::new(), names: Vec::new(), parameters: Vec::new() }
    }

    fn write(&mut self, text: &str) {
        self.output.extend(text.as_bytes());
    }

    fn write_function(&mut self, function: &'a Declaration<'a>) -> Option<()> {
        self.write("?");
        if function.template_arguments.is_empty() {
            self.write_function_name(function.name)?;
        } else {
            // A template instance has back-reference tables of its own.
            let mut instance = Writer::new(self.dialect);
            instance.write("?$");
            instance.write_function_name(function.name)?;
            for argument in &function.template_arguments {
                match argument {
                    TemplateArgument::Type(argument) => instance.write_type(argument, Position::Argument)?,
                    TemplateArgument::Integer(value) => {
                        instance.write(if *value < 0 { "$0?" } else { "$0" });
                        instance.write_number(value.unsigned_abs());
                    }
                }
            }
            self.output.extend(instance.output);
            self.write("@");
        }
        match function.scope {
            Scope::Namespaces(ref namespaces) => {
                namespaces.iter().rev().for_each(|namespace| self.write_name(namespace));
                self.write("@Y");
            }
            Scope::Class { decorated_name, access, is_virtual } => {
                self.write_tag_name(decorated_name, false)?;
                let kind = if is_virtual { 4 } else { 2 * u8::from(function.signature.this.is_none()) };
                self.output.push(b'A' + 8 * access as u8 + kind);
            }
        }
        self.write_signature(&function.signature, matches!(function.name, FunctionName::Other(_)))
    }

    fn write_function_name(&mut self, name: FunctionName<'a>) -> Option<()> {
        let code = match name {
            FunctionName::Constructor => "0",
            FunctionName::Destructor => "1",
            FunctionName::Other(name) if is_identifier(name) => {
                self.write_name(name);
                return Some(());
            }
            FunctionName::Other(name) => {
                let operator = name.strip_prefix(b"operator")?.trim_ascii_start();
                match OPERATORS.iter().find(|(source, ..)| source.as_bytes() == operator) {
                    Some((_, code, _)) => code,
                    None => name.starts_with(b"operator ").then_some("B")?,
                }
            }
        };
        self.write("?");
        self.write(code);
        Some(())
    }

    fn write_name(&mut self, name: &'a [u8]) {
        if let Some(index) = self.names.iter().position(|earlier| *earlier == name) {
            return self.output.push(b'0' + index as u8);
        }
        self.output.extend(name);
        self.write("@");
        if self.names.len() < REMEMBERED && self.dialect.anonymous_namespaces.is_back_referenced(name) {
            self.names.push(name);
        }
    }

    fn write_tag_name(&mut self, decorated_name: &'a [u8], has_keyword: bool) -> Option<()> {
        let (keyword, components) = split_tag_name(decorated_name, self.dialect.anonymous_namespaces)?;
        if has_keyword {
            self.output.extend(keyword);
        }
        components.into_iter().for_each(|component| self.write_name(component));
        self.write("@");
        (self.output.len() < HASHED_NAME_BYTES).then_some(())
    }

    fn write_number(&mut self, number: u64) {
        if (1..=10).contains(&number) {
            return self.output.push(b'0' + number as u8 - 1);
        }
        let digit_count = number.checked_ilog(16).unwrap_or(0) + 1;
        self.output.extend((0..digit_count).rev().map(|digit| b'A' + (number >> (4 * digit) & 15) as u8));
        self.write("@");
    }

    fn write_pointer_modifiers(&mut self, is_restrict: bool) {
        self.write(if self.dialect.is_64_bit { "E" } else { "" });
        self.write(if is_restrict { "I" } else { "" });
    }

    fn write_signature(&mut self, signature: &'a Signature<'a>, has_result: bool) -> Option<()> {
        if let Some(this) = signature.this {
            self.write_pointer_modifiers(this.is_restrict);
            self.write(["", "G", "H"][this.reference as usize]);
            self.output.push(b'A' + this.qualifiers);
        }
        self.write(match signature.convention {
            CallingConvention::Cdecl => "A",
            CallingConvention::Thiscall => "E",
            CallingConvention::Stdcall => "G",
            CallingConvention::Fastcall => "I",
            CallingConvention::Vectorcall => "Q",
        });
        match has_result {
            true => self.write_type(&signature.result, Position::Result)?,
            false => self.write("@"),
        }
        signature.parameters.iter().try_for_each(|parameter| self.write_parameter(parameter))?;
        self.write(match (signature.is_variadic, signature.parameters.is_empty()) {
            (true, _) => "ZZ",
            (false, true) => "XZ",
            (false, false) => "@Z",
        });
        Some(())
    }

    fn write_parameter(&mut self, parameter: &'a Type<'a>) -> Option<()> {
        if let Some(index) = self.parameters.iter().position(|&earlier| earlier == parameter) {
            self.output.push(b'0' + index as u8);
            return Some(());
        }
        let start = self.output.len();
        self.write_type(parameter, Position::Parameter)?;
        if self.output.len() - start > 1 && self.parameters.len() < REMEMBERED {
            self.parameters.push(parameter);
        }
        Some(())
    }

    fn write_type(&mut self, written: &'a Type<'a>, position: Position) -> Option<()> {
        let Type { qualifiers, ref kind } = *written;
        let prefix = match (position, kind) {
            (Position::Pointee, TypeKind::Function(_)) => None,
            (Position::Pointee, _) => Some(""),
            (_, TypeKind::Pointer { .. }) | (Position::Parameter, _) => None,
            (Position::Result, TypeKind::Tag(_)) => Some("?"),
            _ if qualifiers == 0 => None,
            (Position::Result, _) => (*kind != TypeKind::Builtin(b"void")).then_some("?"),
            (Position::Argument, _) => Some("$$C"),
        };
        if let Some(prefix) = prefix {
            self.write(prefix);
            self.output.push(b'A' + qualifiers);
        }
        match (kind, position) {
            (TypeKind::Builtin(name), _) => {
                self.write(BUILTINS.iter().find(|(_, source)| source.as_bytes() == *name)?.0)
            }
            (TypeKind::Tag(name), _) => self.write_tag_name(name, true)?,
            (&TypeKind::Pointer { kind, is_restrict, class, ref pointee }, _) => {
                // `T x[2][3]` and `T (*x)[3]` have one type and two names, and both spellings are common.
                if (position, kind) == (Position::Parameter, PointerKind::Pointer)
                    && matches!(pointee.kind, TypeKind::Array { .. })
                {
                    return None;
                }
                match kind {
                    PointerKind::Pointer => self.output.push(b'P' + qualifiers),
                    PointerKind::Reference => self.write("A"),
                    PointerKind::RvalueReference => self.write("$$Q"),
                }
                self.write_pointee(pointee, is_restrict, class)?
            }
            (TypeKind::Array { length: 0, element }, Position::Parameter) => {
                self.write("Q");
                self.write_pointee(element, false, None)?
            }
            // Debug info describes a vector type as an array, and no true array is passed by value.
            (TypeKind::Array { .. } | TypeKind::Function(_), Position::Parameter | Position::Result) => {
                return None;
            }
            (TypeKind::Array { .. }, _) => {
                self.write(if position == Position::Argument { "$$BY" } else { "Y" });
                let (mut lengths, mut innermost) = (Vec::new(), written);
                while let TypeKind::Array { length, element } = &innermost.kind {
                    lengths.push(*length);
                    innermost = element;
                }
                self.write_number(lengths.len() as u64);
                lengths.into_iter().for_each(|length| self.write_number(length));
                self.write_type(innermost, Position::Argument)?
            }
            (TypeKind::Function(signature), _) => {
                self.write(if position == Position::Argument { "$$A6" } else { "6" });
                self.write_signature(signature, true)?
            }
        }
        Some(())
    }

    fn write_pointee(
        &mut self,
        pointee: &'a Type<'a>,
        is_restrict: bool,
        class: Option<&'a [u8]>,
    ) -> Option<()> {
        match (&pointee.kind, class) {
            (TypeKind::Function(_), None) => self.write_type(pointee, Position::Pointee),
            (TypeKind::Function(signature), Some(class)) => {
                self.write("8");
                self.write_tag_name(class, false)?;
                self.write_signature(signature, true)
            }
            (_, None) => {
                self.write_pointer_modifiers(is_restrict);
                self.write_type(pointee, Position::Pointee)
            }
            (_, Some(class)) => {
                self.write_pointer_modifiers(is_restrict);
                self.output.push(b'Q' + pointee.qualifiers);
                self.write_tag_name(class, false)?;
                self.write_type(pointee, Position::Parameter)
            }
        }
    }
}
