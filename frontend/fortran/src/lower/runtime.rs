//! What LLVM's Fortran runtime reads: descriptors with the header of Fortran's C descriptor filled
//! in, and positions in the source.

use hir::Expr;

use super::array;
use super::context::{Lowering, Value};
use crate::tree::Type;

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
        Type::WideCharacter => 44,
        _ => 42,
    }
}

/// The third word of a descriptor.
pub fn header(ty: Type, rank: usize) -> u64 {
    VERSION | (rank as u64) << 32 | type_code(ty) << 40
}

/// The address of a new descriptor of a value, which lasts until the end of the block.
pub fn runtime_descriptor(cx: &mut Lowering, value: &Value) -> Expr {
    let address = array::descriptor(cx, value).address().convert(hir::Type::byte_pointer());
    let word = address.clone().offset_bytes(Expr::i64(HEADER_OFFSET)).deref_as(hir::Type::U64);
    cx.emit(word.assign(Expr::int(header(value.ty, value.rank()), hir::Type::U64)));
    address
}

/// The file's name and the line, for the runtime's messages.
pub fn source_position(cx: &mut Lowering) -> [Expr; 2] {
    let (file, line) = cx
        .front
        .sources
        .locate(cx.span)
        .map_or((String::new(), 0), |at| (at.file.to_owned(), at.line));
    [cx.module.string(file.as_bytes()), Expr::i32(line as i32)]
}

/// The address of an array of these integers and addresses.
pub fn words(cx: &mut Lowering, words: Vec<Expr>) -> Expr {
    let array = cx.define(Expr::zero(hir::Type::I64.array(words.len() as u64)));
    for (position, word) in (0..).zip(words).filter(|(_, word)| word.as_int() != Some(0)) {
        cx.emit(array.clone().index(Expr::i64(position)).assign(word.convert(hir::Type::I64)));
    }
    array.address()
}
