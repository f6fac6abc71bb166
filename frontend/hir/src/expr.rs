//! Expressions, which yield values, and places, which name objects.

use std::sync::Arc;

pub use directives::Ordering;
use source::Span;

use crate::{Descriptor, FunctionId, LabelId, Signature, Stmt, Type, VarId, constant};

#[derive(Clone, Debug)]
pub struct Place {
    pub kind: PlaceKind,
    pub ty: Type,
    pub access: Access,
}

#[derive(Clone, Debug)]
pub enum PlaceKind {
    Var(VarId),
    /// The object of the place's type at an address, whatever the pointer's own type.
    Deref(Box<Expr>),
    /// A record's field, by its position.
    Field(Box<Place>, u32),
    /// An element of an array or vector, or a part of a complex number, by an `I64` counted from 0.
    Index(Box<Place>, Box<Expr>),
    /// A word of a descriptor.
    Described(Box<Place>, DescriptorWord),
    /// An element of a descriptor's data, by one `I64` for each dimension, within its bounds.
    Element(Box<Place>, Vec<Expr>),
}

/// `Data` and `Table` are pointers, and the rest are `I64`. Dimensions count from 0, fastest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorWord {
    Data,
    ElementBytes,
    /// Of a polymorphic descriptor's dynamic type.
    Table,
    Lower(u8),
    Extent(u8),
    ByteStride(u8),
}

impl DescriptorWord {
    pub fn offset(self) -> u64 {
        let dimension =
            |index: u8| Descriptor::HEADER_BYTES + Descriptor::DIMENSION_BYTES * u64::from(index);
        match self {
            DescriptorWord::Data => 0,
            DescriptorWord::ElementBytes => 8,
            DescriptorWord::Table => 16,
            DescriptorWord::Lower(index) => dimension(index),
            DescriptorWord::Extent(index) => dimension(index) + 8,
            DescriptorWord::ByteStride(index) => dimension(index) + 16,
        }
    }

    pub fn ty(self) -> Type {
        match self {
            DescriptorWord::Data | DescriptorWord::Table => Type::byte_pointer(),
            _ => Type::I64,
        }
    }
}

bitflags::bitflags! {
    /// How a place is read and written. A part of a place has its flags too.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Access: u32 {
        const VOLATILE = 1;
        /// The address may not be aligned for the type.
        const UNALIGNED = 2;
        /// The object is only ever reached as this type, or as bytes: C's aliasing rule.
        const TYPED = 4;
        /// The source shares this scalar among a team's threads, though each may have a copy. It
        /// changes no code.
        const AMONG_THREADS = 8;
        /// The same among teams.
        const AMONG_TEAMS = 16;
        /// The object is a `restrict` pointer, in a record, an array or behind another pointer.
        const RESTRICT = 128;
        /// In a kernel, one more than its position in [`Module::access_groups`](crate::Module).
        const GROUP = !0 << 8;
    }
}

impl Access {
    const GROUP_SHIFT: u32 = Access::GROUP.bits().trailing_zeros();

    /// Leaves it in no group if the position is too large.
    pub fn in_group(self, position: usize) -> Access {
        let bits = u32::try_from((position + 1) << Access::GROUP_SHIFT).unwrap_or(0);
        (self - Access::GROUP) | Access::from_bits_retain(bits)
    }

    pub fn group(self) -> Option<usize> {
        ((self.bits() >> Access::GROUP_SHIFT) as usize).checked_sub(1)
    }
}

/// What is known of some of a kernel's loads and stores, for the whole of a launch.
#[derive(Clone, Debug)]
pub struct AccessGroup {
    pub is_written: bool,
    pub constancy: Constancy,
    /// The groups that write nothing which this one reaches.
    pub apart: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constancy {
    Unknown,
    /// Only stores of other types could change what it reads.
    UnchangedByType,
    Unchanged,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// An integer, Boolean or pointer. The value is wrapped to the type.
    Int(i128),
    /// The bits of a float.
    Float(u128),
    /// All bytes zero, in any type of fixed size; or nothing, in `Void`.
    Zero,
    Load(Box<Place>),
    /// Never of a bit-field.
    Address(Box<Place>),
    Function(FunctionId),
    LabelAddress(LabelId),
    /// An `I64`, computed from the type's length variables.
    SizeOf(Type),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    /// Two operands of one type. Yields a `Bool`; for vectors, lanes of 0 or -1. Only `NotEqual`
    /// holds for a NaN, and complex numbers have no order.
    Compare(Comparison, Box<[Expr; 2]>),
    /// The same value in another type, as C converts: among Booleans, integers, floats, complex
    /// numbers and pointers; a scalar to each lane of a vector; anything to `Void`.
    Convert(Box<Expr>),
    /// The same bits in another type of that size. Neither is an aggregate.
    Bitcast(Box<Expr>),
    /// A pointer moved by an `I64` count of what its own type points at.
    Offset(Box<[Expr; 2]>),
    /// Evaluates a `Bool`, and then only the second operand if it is true, or the third.
    Conditional(Box<[Expr; 3]>),
    Call(Box<Call>),
    Intrinsic(Intrinsic, Vec<Expr>),
    Atomic(Box<Atomic>),
    /// Runs statements, then yields a value. It is no scope: what it declares lasts until the end
    /// of the enclosing block. Control may jump out of it, but not into it.
    Sequence(Vec<Stmt>, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// Wraps for integers.
    Negate,
    /// Of each bit of an integer, or of a Boolean.
    Not,
    Conjugate,
}

/// Both operands have the result's type. Signed overflow is undefined, and unsigned wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    /// These three also take Booleans, and always evaluate both.
    And,
    Or,
    Xor,
    /// `b < a ? b : a`.
    Min,
    /// `b > a ? b : a`.
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Expr,
    /// The type that the call is made with, which a call without a prototype takes from its arguments.
    pub signature: Arc<Signature>,
    pub arguments: Vec<Expr>,
    pub span: Span,
}

/// Operations that need the code generator. Sizes are `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// `(destination, source, bytes)`, which do not overlap.
    CopyBytes,
    /// `(destination, byte, bytes)`.
    FillBytes,
    /// `(real, imaginary)`.
    MakeComplex,
    RealPart,
    ImaginaryPart,
    /// One operand for each lane.
    MakeVector,
    /// `(bytes)`: stack memory that lasts until the function returns.
    Alloca,
    /// `(list)`. The three after it also take pointers to a `va_list`.
    VaStart,
    VaEnd,
    /// `(destination, source)`.
    VaCopy,
    /// Yields the next argument, of the expression's type.
    VaArg,
    /// `(value, expected)`: yields the value.
    Expect,
    /// `(condition)`: the behaviour is undefined if it is false.
    Assume,
    Trap,
    /// `(a, b)`: whether the operation overflows in its operands' type.
    Overflows(BinaryOp),
    /// LLVM's intrinsic of this name, overloaded as its operands and result imply.
    Named(&'static str),
}

#[derive(Clone, Debug)]
pub struct Atomic {
    pub place: Place,
    pub operation: AtomicOp,
    pub ordering: Ordering,
}

/// Atomic among all the threads of the host, or of one device. The place may have any fixed size.
#[derive(Clone, Debug)]
pub enum AtomicOp {
    Load,
    /// Yields nothing.
    Store(Expr),
    /// Replaces the object with `new`, and yields what it held. `old` is declared, with that value,
    /// for `new` alone. `new` has no side effects, as it may be evaluated many times, or become a
    /// single instruction.
    Update {
        old: VarId,
        new: Expr,
    },
    /// Compares bits. Yields whether it stored; if not, `expected` receives what was there.
    CompareExchange {
        expected: Place,
        desired: Expr,
        failure: Ordering,
        is_weak: bool,
    },
}

impl Expr {
    /// The value of an integer constant, seen through conversions.
    pub fn as_int(&self) -> Option<i128> {
        let value = match &self.kind {
            ExprKind::Int(value) => *value,
            ExprKind::Zero => 0,
            ExprKind::Convert(inner) => inner.as_int()?,
            ExprKind::Unary(UnaryOp::Negate, inner) => inner.as_int()?.wrapping_neg(),
            _ => return None,
        };
        matches!(self.ty, Type::Bool | Type::Int { .. }).then(|| constant::wrap(value, &self.ty))
    }

    /// The variable that this expression reads, if it does nothing else.
    pub fn as_variable(&self) -> Option<VarId> {
        match &self.kind {
            ExprKind::Load(place) => place.as_variable(),
            _ => None,
        }
    }
}

impl Place {
    pub fn as_variable(&self) -> Option<VarId> {
        match self.kind {
            PlaceKind::Var(variable) => Some(variable),
            _ => None,
        }
    }

    /// The variable whose own storage holds this place, unless a pointer leads to it.
    pub fn root(&self) -> Option<VarId> {
        match &self.kind {
            PlaceKind::Var(variable) => Some(*variable),
            PlaceKind::Field(base, _)
            | PlaceKind::Index(base, _)
            | PlaceKind::Described(base, _) => base.root(),
            PlaceKind::Deref(_) | PlaceKind::Element(..) => None,
        }
    }
}

impl Call {
    pub fn direct_callee(&self) -> Option<FunctionId> {
        match self.callee.kind {
            ExprKind::Function(function) => Some(function),
            _ => None,
        }
    }
}
