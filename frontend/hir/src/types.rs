//! Types and their layout. Every target is 64-bit and little-endian, and lays data out as the
//! x86-64 System V ABI does, so a value means the same on the host and on each device.

use std::sync::Arc;

use la_arena::Idx;
use source::Span;

use crate::{FunctionId, MapperId, Module, VarId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// One byte in memory, which holds 0 or 1.
    Bool,
    /// 8, 16, 32, 64 or 128 bits.
    Int {
        bits: u8,
        signed: bool,
    },
    Float(Float),
    Complex(Float),
    Pointer(Arc<Type>),
    Array(Arc<Type>, Length),
    /// A GNU vector of integers or floats, whose number is a power of two.
    Vector(Arc<Type>, u32),
    Record(RecordId),
    /// Only ever pointed at.
    Function(Arc<Signature>),
    Descriptor(Arc<Descriptor>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Float {
    Half,
    Single,
    Double,
    /// The x87's 80 bits, in 16 bytes.
    Extended,
    Quad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u64),
    /// Held in an `I64` variable, which is set before the type is used and then left alone.
    Variable(VarId),
    /// An incomplete array or a flexible member, which takes no room.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Type,
    pub is_variadic: bool,
}

/// A scalar or array whose address, bounds and strides are known at run time, in the layout of
/// Fortran's C descriptor: a header that begins with the data's address, then a lower bound, an
/// extent and a stride in bytes for each dimension.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Descriptor {
    pub element: Type,
    pub rank: u8,
    /// An allocatable owns its data, so copies and mappings of it are deep.
    pub owns_data: bool,
    /// Its data may be of any extension of the element's type, whose table it points at.
    pub is_polymorphic: bool,
}

impl Descriptor {
    pub const HEADER_BYTES: u64 = 24;
    pub const DIMENSION_BYTES: u64 = 24;
}

pub type RecordId = Idx<Record>;

/// A struct, union or derived type, which the frontend has laid out.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub name: String,
    pub is_union: bool,
    /// Empty, with size 0, for a record that is only declared.
    pub fields: Vec<Field>,
    pub size: u64,
    pub align: u32,
    pub lifecycle: Lifecycle,
    /// The mapper for a map of this type that names none, implicit maps and members included.
    pub default_mapper: Option<MapperId>,
    pub span: Span,
}

/// What a value that owns memory, or has default initialisation, needs from its copies. Each
/// function takes pointers, the destination first. `None` means that moving the bytes will do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lifecycle {
    pub initialize: Option<FunctionId>,
    pub copy: Option<FunctionId>,
    pub destroy: Option<FunctionId>,
    /// Makes a new variable whose members are allocated as another's are, and reads no more of that.
    pub mimic: Option<FunctionId>,
    /// Intrinsic assignment, in which what has the right shape keeps its storage.
    pub assign: Option<FunctionId>,
    /// C++'s rule: a value may know its own address, so its bytes never move. `copy` constructs in
    /// raw storage, from another object. Elements end in the reverse of their order.
    pub is_pinned: bool,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// Empty for an anonymous member.
    pub name: String,
    pub ty: Type,
    pub offset: u64,
    pub bits: Option<BitField>,
}

/// The bits from `start`, which is less than 8, of the bytes at the field's offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    pub start: u8,
    pub width: u8,
}

impl Float {
    pub fn bytes(self) -> u64 {
        match self {
            Float::Half => 2,
            Float::Single => 4,
            Float::Double => 8,
            Float::Extended | Float::Quad => 16,
        }
    }
}

impl Type {
    pub const I8: Type = Type::Int { bits: 8, signed: true };
    pub const U8: Type = Type::Int { bits: 8, signed: false };
    pub const I32: Type = Type::Int { bits: 32, signed: true };
    pub const U32: Type = Type::Int { bits: 32, signed: false };
    pub const I64: Type = Type::Int { bits: 64, signed: true };
    pub const U64: Type = Type::Int { bits: 64, signed: false };
    pub const F32: Type = Type::Float(Float::Single);
    pub const F64: Type = Type::Float(Float::Double);

    pub fn byte_pointer() -> Type {
        Type::U8.pointer()
    }

    pub fn pointer(self) -> Type {
        Type::Pointer(Arc::new(self))
    }

    pub fn array(self, length: u64) -> Type {
        Type::Array(Arc::new(self), Length::Fixed(length))
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Type::Pointer(_))
    }

    pub fn is_signed(&self) -> bool {
        matches!(self, Type::Int { signed: true, .. })
    }

    /// Whether values of this type live in memory, and are copied as bytes.
    pub fn is_aggregate(&self) -> bool {
        matches!(self, Type::Array(..) | Type::Record(_) | Type::Descriptor(_))
    }

    /// What a pointer points at, or what an array, vector or descriptor holds.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::Pointer(element) | Type::Array(element, _) | Type::Vector(element, _) => {
                Some(element)
            }
            Type::Descriptor(descriptor) => Some(&descriptor.element),
            _ => None,
        }
    }

    /// The type under all of an array's dimensions.
    pub fn innermost(&self) -> &Type {
        match self {
            Type::Array(element, _) => element.innermost(),
            other => other,
        }
    }

    /// The variables that hold lengths in this type, behind pointers too.
    pub fn length_variables(&self) -> impl Iterator<Item = VarId> {
        std::iter::successors(Some(self), |ty| ty.element()).filter_map(|ty| match ty {
            Type::Array(_, Length::Variable(length)) => Some(*length),
            _ => None,
        })
    }
}

impl Module {
    /// The size in bytes, unless it is known only at run time. `Void` and functions count as 1.
    pub fn size_of(&self, ty: &Type) -> Option<u64> {
        Some(match ty {
            Type::Void | Type::Bool | Type::Function(_) => 1,
            Type::Int { bits, .. } => u64::from(*bits) / 8,
            Type::Float(float) => float.bytes(),
            Type::Complex(float) => 2 * float.bytes(),
            Type::Pointer(_) => 8,
            Type::Array(element, Length::Fixed(length)) => self.size_of(element)? * length,
            Type::Array(_, Length::Variable(_)) => return None,
            Type::Array(_, Length::Unknown) => 0,
            Type::Vector(element, lanes) => self.size_of(element)? * u64::from(*lanes),
            Type::Record(record) => self.records[*record].size,
            Type::Descriptor(descriptor) => {
                Descriptor::HEADER_BYTES + Descriptor::DIMENSION_BYTES * u64::from(descriptor.rank)
            }
        })
    }

    /// Where a place lies in its bytes, if it is a bit-field.
    pub fn bit_field(&self, place: &crate::Place) -> Option<BitField> {
        let crate::PlaceKind::Field(base, position) = &place.kind else { return None };
        let Type::Record(record) = base.ty else { return None };
        self.records[record].fields[*position as usize].bits
    }

    pub fn align_of(&self, ty: &Type) -> u32 {
        match ty {
            Type::Complex(float) => float.bytes() as u32,
            Type::Array(element, _) => self.align_of(element),
            Type::Record(record) => self.records[*record].align.max(1),
            Type::Descriptor(_) => 8,
            _ => self.size_of(ty).unwrap_or(1) as u32,
        }
    }
}
