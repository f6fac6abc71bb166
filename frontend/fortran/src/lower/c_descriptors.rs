//! C's descriptors, as `ISO_Fortran_binding.h` declares them, with gfortran's codes.
//!
//! One is a descriptor of Ferry's whose third word is a *header*: the version, the rank, the attribute
//! and the type. Unless it is of an allocatable or a pointer, its lower bounds are 0.

use hir::{BinaryOp, DescriptorWord, Expr, Place};

use super::context::{Lowering, Value};
use super::object::{table_word, word};
use crate::tree::{Attributes, Program, Type};

const VERSION: i64 = 1;
const TYPE_SHIFT: i64 = 48;

fn type_code(program: &Program, ty: Type) -> i64 {
    let class = match ty {
        Type::Integer(_) => 1,
        Type::Logical(_) => 2,
        Type::Real(_) => 3,
        Type::Complex(_) => 4,
        Type::Character | Type::WideCharacter => 5,
        _ if program.is_standard_type(ty, "c_ptr") => 7,
        _ if program.is_standard_type(ty, "c_funptr") => 8,
        Type::Derived(_) => 6,
        _ => return -1,
    };
    class | i64::from(ty.kind().unwrap_or(0)) << 8
}

/// An `I64`, for a value that is passed to a dummy argument with these attributes.
pub fn header(cx: &Lowering, value: &Value, dummy: Attributes) -> Expr {
    let attribute = match dummy & Attributes::HOLDER {
        Attributes::POINTER => 0,
        Attributes::ALLOCATABLE => 1,
        _ => 2,
    };
    let ty = match value.as_object().and_then(|it| it.header.clone()) {
        Some(own) => own.binary(BinaryOp::And, Expr::i64(-1 << TYPE_SHIFT)),
        None => Expr::i64(type_code(cx.program(), value.ty) << TYPE_SHIFT),
    };
    ty + value.true_rank() * (1 << 32) + (VERSION | attribute << 40)
}

pub fn set_header(cx: &mut Lowering, descriptor: &Place, header: Expr) {
    let third = table_word(descriptor);
    cx.emit(third.clone().assign(header.convert(third.ty)));
}

/// Turns a descriptor that was made for one call, and has this rank, into C's.
pub fn make_interoperable(cx: &mut Lowering, descriptor: &Place, rank: usize, header: Expr) {
    set_header(cx, descriptor, header);
    for index in 0..rank as u8 {
        cx.emit(word(descriptor, DescriptorWord::Lower(index)).assign(Expr::i64(0)));
    }
}
