//! C's descriptors, as `ISO_Fortran_binding.h` declares them, with gfortran's codes.
//!
//! One is a descriptor of Ferry's whose third word is a *header*: the version, the rank, the attribute
//! and the type. Unless it is of an allocatable or a pointer, its lower bounds are 0.

use hir::{BinaryOp, DescriptorWord, Expr, Place, Stmt};

use super::context::{Lowering, Value};
use super::layout::Layout;
use super::object::{table_word, word};
use super::{array, layout, ranks};
use crate::tree::{Attributes, MOST_RANK, Program, Type};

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

/// One of the first words of the descriptor at an address; 0 if that is null.
pub fn header_word(cx: &mut Lowering, address: Expr, which: DescriptorWord) -> Expr {
    let any = layout::descriptor_type(cx, Type::Unlimited, None, 0, false, false);
    let own = word(&address.clone().deref_as(any), which).load();
    cx.keep(address.is_zero().select(Expr::zero(own.ty.clone()), own))
}

/// C may pass an array with gaps where the procedure needs one with none.
pub fn packed_for_call(
    cx: &mut Lowering,
    descriptor: Expr,
    present: Expr,
    layout: &Layout,
) -> Value {
    let (attributes, original) =
        (layout.attributes - Attributes::CONTIGUOUS, cx.define(descriptor));
    let loose = layout::object(cx, original, &Layout { attributes, ..layout.clone() });
    let may_change = attributes & Attributes::INTENT != Attributes::IN;
    array::contiguous(cx, loose.with(|it| it.present = Some(present)), may_change)
}

/// The address of text whose length is assumed and whose shape is not, from that of C's descriptor.
pub fn sequence_from_c(cx: &mut Lowering, address: Expr, layout: &Layout) -> Expr {
    if layout.rank == 0 {
        return header_word(cx, address, DescriptorWord::Data);
    }
    let header = header_word(cx, address.clone(), DescriptorWord::Table).convert(hir::Type::I64);
    let any_rank = layout.described(cx, MOST_RANK);
    let wide = ranks::widened(cx, address, header, &any_rank);
    let (copy, present) = (cx.define(Expr::zero(any_rank.stored.clone())), !wide.clone().is_zero());
    cx.emit(Stmt::when(
        present.clone(),
        vec![copy.clone().assign(wide.deref_as(copy.ty.clone()).load())],
    ));
    let packed = packed_for_call(cx, copy.load(), present, &any_rank);
    array::address(cx, &packed)
}
