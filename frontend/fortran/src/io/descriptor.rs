//! Descriptors as the runtime reads them, with the header of Fortran's C descriptor filled in.

use hir::Expr;

use crate::Result;
use crate::lower::{Lowering, Type, Value};

const VERSION: u64 = 20240719;
const HEADER_OFFSET: i64 = 16;

/// Says that the address of a type's table follows the dimensions.
pub const HAS_TYPE_TABLE: u64 = 1 << 56;

/// The `CFI_type_` code, as LLVM numbers them.
fn type_code(ty: Type) -> u64 {
    let by_size = |first: u64, kind: u8| first + u64::from(kind.ilog2());
    let by_format = |half: u64, kind| {
        half + [(4, 2), (8, 3), (10, 4), (16, 6)]
            .iter()
            .find(|row| row.0 == kind)
            .map_or(0, |row| row.1)
    };
    match ty {
        Type::Integer(kind) => by_size(7, kind),
        Type::Boz => 11,
        Type::Logical(1) => 39,
        Type::Logical(kind) => by_size(12, kind),
        Type::Real(kind) => by_format(25, kind),
        Type::Complex(kind) => by_format(32, kind),
        Type::Character => 40,
        _ => 42,
    }
}

/// The third word of a descriptor.
pub fn header(ty: Type, rank: usize) -> u64 {
    VERSION | (rank as u64) << 32 | type_code(ty) << 40
}

impl Lowering {
    /// The address of a new descriptor of a value, which lasts until the end of the block.
    pub fn runtime_descriptor(&mut self, value: &Value) -> Result<Expr> {
        let address = self.descriptor(value)?.address().convert(hir::Type::byte_pointer());
        let word = address.clone().offset_bytes(Expr::i64(HEADER_OFFSET)).deref_as(hir::Type::U64);
        self.emit(word.assign(Expr::int(header(value.ty, value.rank()), hir::Type::U64)));
        Ok(address)
    }
}
