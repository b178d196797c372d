//! The records of a PDB's type stream.
//!
//! `pdb2` does not expose the ref-qualifiers of a member function, and panics on some damaged type records.

use object::read::Bytes;
use object::{LittleEndian, U16, U32};
use pdb2::TypeIndex;

const LF_MODIFIER: u16 = 0x1001;
const LF_POINTER: u16 = 0x1002;
const LF_PROCEDURE: u16 = 0x1008;
const LF_MFUNCTION: u16 = 0x1009;
const LF_ARGLIST: u16 = 0x1201;
const LF_FIELDLIST: u16 = 0x1203;
const LF_METHODLIST: u16 = 0x1206;
const LF_BCLASS: u16 = 0x1400;
const LF_VBCLASS: u16 = 0x1401;
const LF_IVBCLASS: u16 = 0x1402;
const LF_INDEX: u16 = 0x1404;
const LF_VFUNCTAB: u16 = 0x1409;
const LF_ARRAY: u16 = 0x1503;
const LF_CLASS: u16 = 0x1504;
const LF_STRUCTURE: u16 = 0x1505;
const LF_UNION: u16 = 0x1506;
const LF_ENUM: u16 = 0x1507;
const LF_MEMBER: u16 = 0x150d;
const LF_STMEMBER: u16 = 0x150e;
const LF_METHOD: u16 = 0x150f;
const LF_NESTTYPE: u16 = 0x1510;
const LF_ONEMETHOD: u16 = 0x1511;
const LF_INTERFACE: u16 = 0x1519;
const LF_CLASS2: u16 = 0x1608;
const LF_STRUCTURE2: u16 = 0x1609;
const LF_UNION2: u16 = 0x160a;
const LF_INTERFACE2: u16 = 0x160b;

/// Indices below this one stand for built-in types, and have no record.
pub const FIRST_RECORD_INDEX: u32 = 0x1000;

#[derive(Clone, Copy, Debug)]
pub enum TypeRecord<'t> {
    Modifier {
        modified: TypeIndex,
        flags: u16,
    },
    /// `class` is present for a pointer to a member.
    Pointer {
        pointee: TypeIndex,
        attributes: u32,
        class: Option<TypeIndex>,
    },
    Function(FunctionRecord),
    Array {
        element: TypeIndex,
        byte_count: u64,
    },
    Tag(TagRecord<'t>),
}

#[derive(Clone, Copy, Debug)]
pub struct FunctionRecord {
    pub result: TypeIndex,
    pub class: Option<TypeIndex>,
    pub this_pointer: Option<TypeIndex>,
    pub convention: u8,
    pub parameter_list: TypeIndex,
}

/// A class, union or enum.
#[derive(Clone, Copy, Debug)]
pub struct TagRecord<'t> {
    pub name: &'t [u8],
    pub decorated_name: Option<&'t [u8]>,
    pub is_forward_reference: bool,
    pub field_list: TypeIndex,
    pub byte_count: u64,
    /// Present for an enum.
    pub underlying_type: Option<TypeIndex>,
}

/// The entries of a field list that bear on the names of member functions.
#[derive(Clone, Copy, Debug)]
pub enum Field<'t> {
    Base(TypeIndex),
    Method { name: &'t [u8], method: Method },
    Overloads { name: &'t [u8], method_list: TypeIndex },
    Continuation(TypeIndex),
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Method {
    pub function_type: TypeIndex,
    attributes: u16,
}

impl Method {
    /// 1 is private, 2 protected and 3 public.
    pub fn get_access_code(self) -> u16 {
        self.attributes & 3
    }

    pub fn is_virtual(self) -> bool {
        matches!(self.attributes >> 2 & 7, 1 | 4..=6)
    }
}

/// The records by index. Each accessor returns `None` for a record that is absent, damaged or of another kind.
#[derive(Debug)]
pub struct TypeTable<'t> {
    records: Vec<&'t [u8]>,
}

impl<'t> TypeTable<'t> {
    /// Indexes the records of `stream`, up to the first that is truncated.
    pub fn new(stream: &'t [u8]) -> Self {
        let header_size = stream.get(4..).and_then(|rest| Reader::new(rest).read_u32());
        let body = header_size.and_then(|size| stream.get(size as usize..)).unwrap_or_default();
        let mut reader = Reader::new(body);
        let read_record = || reader.read_u16().and_then(|length| reader.read_bytes(length.into()));
        Self { records: std::iter::from_fn(read_record).collect() }
    }

    pub fn list_indices(&self) -> std::ops::Range<u32> {
        FIRST_RECORD_INDEX..FIRST_RECORD_INDEX + self.records.len() as u32
    }

    fn open_record(&self, index: TypeIndex) -> Option<(u16, Reader<'t>)> {
        let mut reader = Reader(Bytes(self.records.get(index.0.checked_sub(FIRST_RECORD_INDEX)? as usize)?));
        Some((reader.read_u16()?, reader))
    }

    fn open_list(&self, index: TypeIndex, expected_kind: u16) -> Option<Reader<'t>> {
        self.open_record(index).filter(|&(kind, _)| kind == expected_kind).map(|(_, reader)| reader)
    }

    pub fn get_record(&self, index: TypeIndex) -> Option<TypeRecord<'t>> {
        let (kind, mut reader) = self.open_record(index)?;
        Some(match kind {
            LF_MODIFIER => TypeRecord::Modifier { modified: reader.read_index()?, flags: reader.read_u16()? },
            LF_POINTER => {
                let (pointee, attributes) = (reader.read_index()?, reader.read_u32()?);
                let class =
                    if matches!(attributes >> 5 & 7, 2 | 3) { Some(reader.read_index()?) } else { None };
                TypeRecord::Pointer { pointee, attributes, class }
            }
            LF_PROCEDURE | LF_MFUNCTION => {
                let (result, mut class, mut this_pointer) = (reader.read_index()?, None, None);
                if kind == LF_MFUNCTION {
                    class = Some(reader.read_index()?);
                    this_pointer = Some(reader.read_index()?).filter(|index| index.0 != 0);
                }
                let (convention, parameter_list) = (reader.read_bytes(4)?[0], reader.read_index()?);
                TypeRecord::Function(FunctionRecord {
                    result,
                    class,
                    this_pointer,
                    convention,
                    parameter_list,
                })
            }
            LF_ARRAY => {
                let (element, _index_type) = (reader.read_index()?, reader.read_index()?);
                TypeRecord::Array { element, byte_count: reader.read_numeric()? }
            }
            _ => TypeRecord::Tag(reader.read_tag(kind)?),
        })
    }

    pub fn get_tag(&self, index: TypeIndex) -> Option<TagRecord<'t>> {
        self.open_record(index).and_then(|(kind, mut reader)| reader.read_tag(kind))
    }

    pub fn get_function(&self, index: TypeIndex) -> Option<FunctionRecord> {
        let TypeRecord::Function(function) = self.get_record(index)? else { return None };
        Some(function)
    }

    pub fn get_parameters(&self, parameter_list: TypeIndex) -> Option<Vec<TypeIndex>> {
        let mut reader = self.open_list(parameter_list, LF_ARGLIST)?;
        (0..reader.read_u32()?).map(|_| reader.read_index()).collect()
    }

    pub fn get_fields(&self, field_list: TypeIndex) -> Option<Vec<Field<'t>>> {
        self.open_list(field_list, LF_FIELDLIST)?.read_all(Reader::read_field)
    }

    pub fn get_overloads(&self, method_list: TypeIndex) -> Option<Vec<Method>> {
        self.open_list(method_list, LF_METHODLIST)?.read_all(|reader| reader.read_method(2))
    }
}

/// Reads little-endian fields, and returns `None` past the end.
pub struct Reader<'t>(Bytes<'t>);

impl<'t> Reader<'t> {
    pub fn new(bytes: &'t [u8]) -> Self {
        Self(Bytes(bytes))
    }

    /// Skips the bytes that pad an item of `item_bytes` to a multiple of four.
    pub fn skip_padding(&mut self, item_bytes: usize) {
        self.read_bytes(item_bytes.wrapping_neg() % 4);
    }

    pub fn read_bytes(&mut self, count: usize) -> Option<&'t [u8]> {
        self.0.read_bytes(count).ok().map(|bytes| bytes.0)
    }

    pub fn read_u16(&mut self) -> Option<u16> {
        self.0.read::<U16<LittleEndian>>().ok().map(|value| value.get(LittleEndian))
    }

    pub fn read_u32(&mut self) -> Option<u32> {
        self.0.read::<U32<LittleEndian>>().ok().map(|value| value.get(LittleEndian))
    }

    fn read_index(&mut self) -> Option<TypeIndex> {
        self.read_u32().map(TypeIndex)
    }

    pub fn read_name(&mut self) -> Option<&'t [u8]> {
        self.0.read_string().ok()
    }

    /// A value below 0x8000 is stored as it is, and a larger one after a code for its width.
    fn read_numeric(&mut self) -> Option<u64> {
        let byte_count = match self.read_u16()? {
            value @ ..0x8000 => return Some(value.into()),
            0x8000 => 1,
            0x8001 | 0x8002 => 2,
            0x8003 | 0x8004 => 4,
            0x8009 | 0x800a => 8,
            _ => return None,
        };
        Some(self.read_bytes(byte_count)?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn read_all<T>(mut self, read_item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        std::iter::from_fn(|| (!self.0.is_empty()).then(|| read_item(&mut self))).collect()
    }

    fn read_tag(&mut self, kind: u16) -> Option<TagRecord<'t>> {
        // The bytes between the field list and the size hold other indices and, in newer records, a count.
        let (properties_index, skipped_bytes) = match kind {
            LF_CLASS | LF_STRUCTURE | LF_INTERFACE => (1, 8),
            LF_UNION | LF_ENUM => (1, 0),
            LF_CLASS2 | LF_STRUCTURE2 | LF_INTERFACE2 => (0, 10),
            LF_UNION2 => (0, 2),
            _ => return None,
        };
        let properties = [self.read_u16()?, self.read_u16()?][properties_index];
        let underlying_type = if kind == LF_ENUM { Some(self.read_index()?) } else { None };
        let field_list = self.read_index()?;
        self.read_bytes(skipped_bytes)?;
        let byte_count = if kind == LF_ENUM { 0 } else { self.read_numeric()? };
        let name = self.read_name()?;
        let decorated_name = if properties & 0x200 != 0 { self.read_name() } else { None };
        let is_forward_reference = properties & 0x80 != 0;
        Some(TagRecord {
            name,
            decorated_name,
            is_forward_reference,
            field_list,
            byte_count,
            underlying_type,
        })
    }

    fn read_method(&mut self, padding_bytes: usize) -> Option<Method> {
        let attributes = self.read_u16()?;
        self.read_bytes(padding_bytes)?;
        let function_type = self.read_index()?;
        // A method that introduces a vtable slot also has the offset of that slot.
        self.read_bytes(if matches!(attributes >> 2 & 7, 4 | 6) { 4 } else { 0 })?;
        Some(Method { function_type, attributes })
    }

    fn read_field(&mut self) -> Option<Field<'t>> {
        let kind = self.read_u16()?;
        let field = if kind == LF_ONEMETHOD {
            Field::Method { method: self.read_method(0)?, name: self.read_name()? }
        } else {
            let index = self.read_u16().and_then(|_attributes| self.read_index())?;
            match kind {
                LF_BCLASS => self.read_numeric().map(|_offset| Field::Base(index))?,
                LF_VBCLASS | LF_IVBCLASS => {
                    let _layout = (self.read_index()?, self.read_numeric()?, self.read_numeric()?);
                    Field::Base(index)
                }
                LF_METHOD => Field::Overloads { name: self.read_name()?, method_list: index },
                LF_INDEX => Field::Continuation(index),
                LF_VFUNCTAB => Field::Other,
                LF_MEMBER => {
                    self.read_numeric().and_then(|_offset| self.read_name()).map(|_| Field::Other)?
                }
                LF_STMEMBER | LF_NESTTYPE => self.read_name().map(|_| Field::Other)?,
                _ => return None,
            }
        };
        self.read_bytes(self.0.0.iter().take_while(|&&byte| byte >= 0xf0).count())?;
        Some(field)
    }
}
