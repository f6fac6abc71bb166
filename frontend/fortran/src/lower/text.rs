//! Joins, compares, pads and stores text.

use hir::{Expr, Place, Stmt, StmtKind};
use source::Span;

use super::context::{Lowering, Value};
use super::object::text_bytes;
use super::{array, memory};
use crate::tree::Type;

pub fn join(cx: &mut Lowering, left: &Value, right: &Value) -> Value {
    let length = left.text_length() + right.text_length();

    let joined = array::temporary(cx, left.ty, Some(length.clone()), Vec::new());
    let (start, first, second) =
        (array::address(cx, &joined), array::address(cx, left), array::address(cx, right));
    memory::move_bytes(cx, start.clone(), first, left.text_length());
    memory::move_bytes(cx, start.offset_bytes(left.text_length()), second, right.text_length());
    Value { length: Some(length), ..joined }
}

/// Assigns a scalar, cut or padded with blanks.
pub fn store_text(cx: &mut Lowering, target: &Value, source: &Value) {
    let (to, from) = (array::address(cx, target), array::address(cx, source));
    let count = cx.keep(target.text_length().min(source.text_length()));
    memory::move_bytes(cx, to.clone(), from, count.clone());
    fill_blanks(cx, target.ty, to.offset_bytes(count.clone()), target.text_length() - count);
}

/// The character at a position, from 0, of the text at an address. Wide text may lie anywhere.
pub fn character(ty: Type, start: Expr, position: Expr) -> Place {
    match ty {
        Type::WideCharacter => Place {
            access: hir::Access::UNALIGNED,
            ..start.offset_bytes(text_bytes(ty, position)).deref_as(hir::Type::U32)
        },
        _ => start.offset_bytes(position).deref(),
    }
}

pub fn fill_blanks(cx: &mut Lowering, ty: Type, start: Expr, bytes: Expr) {
    if ty != Type::WideCharacter {
        return memory::fill_bytes(cx, start, b' ', bytes);
    }
    cx.each(&[bytes / ty.width()], |cx, at| {
        cx.emit(character(ty, start, at[0].clone()).assign(Expr::int(b' ', hir::Type::U32)))
    })
}

/// The same text in another kind. Default text has `?` for each character that it lacks.
pub fn recoded(cx: &mut Lowering, value: Value, ty: Type) -> Value {
    let length = Some(cx.keep(text_bytes(ty, value.characters())));
    array::elemental(cx, vec![value], ty, length.clone(), move |cx, each| {
        let result = array::temporary(cx, ty, length.clone(), Vec::new());
        let (to, from) = (array::address(cx, &result), array::address(cx, &each[0]));
        cx.each(&[result.characters()], |cx, at| {
            let slot = character(ty, to, at[0].clone());
            let code = character(each[0].ty, from, at[0].clone()).load().convert(hir::Type::U32);
            let code =
                code.clone().less_than(code.like(256)).select(code.clone(), code.like(b'?'.into()));
            cx.emit(slot.clone().assign(code.convert(slot.ty)));
        });
        result
    })
}

/// An `I32` with the sign of `left - right`, where the shorter is padded with blanks.
pub fn compare_text(cx: &mut Lowering, left: &Value, right: &Value) -> Expr {
    let arguments = [
        array::address(cx, left),
        left.characters(),
        array::address(cx, right),
        right.characters(),
    ];
    let function = *cx
        .made
        .text_comparisons
        .entry(left.ty)
        .or_insert_with(|| comparison_function(&mut cx.module, left.ty));
    cx.module.call(function, arguments)
}

fn comparison_function(module: &mut hir::Module, ty: Type) -> hir::FunctionId {
    let parameters =
        [hir::Type::byte_pointer(), hir::Type::I64, hir::Type::byte_pointer(), hir::Type::I64]
            .map(|ty| module.temporary(ty));
    let [left, left_length, right, right_length] =
        parameters.map(|parameter| module.load(parameter));
    let (mut body, mut step) = (Vec::new(), Vec::new());
    let counter = module.declare(&mut body, hir::Type::I64);
    let position = module.load(counter);
    let wide = if ty == Type::Character { hir::Type::I32 } else { hir::Type::I64 };
    let code = |text: Expr, length: &Expr| {
        let own = character(ty, text, position.clone()).load().convert(wide.clone());
        position.clone().less_than(length.clone()).select(own, Expr::int(b' ', wide.clone()))
    };
    let mut difference = code(left, &left_length) - code(right, &right_length);
    if ty != Type::Character {
        difference = difference.max(Expr::i64(-1)).min(Expr::i64(1)).convert(hir::Type::I32);
    }
    let difference = module.keep(&mut step, difference);
    step.push(Stmt::when(
        !difference.clone().is_zero(),
        vec![StmtKind::Return(Some(difference)).into()],
    ));
    body.extend([
        Stmt::count(counter, Expr::i64(0), left_length.max(right_length), step),
        StmtKind::Return(Some(Expr::i32(0))).into(),
    ]);
    let function = module.define_function(
        hir::Symbol::new("fortran.compare", hir::Linkage::Internal),
        parameters.into(),
        hir::Type::I32,
        body,
        Span::NONE,
    );
    module[function].attributes = hir::Attributes::PURE | hir::Attributes::LIBRARY;
    function
}

/// Text, cut or padded to a length if there is one.
pub fn fitted(cx: &mut Lowering, value: Value, length: Option<Expr>) -> Value {
    let Some(length) =
        length.filter(|it| it.as_int().is_none() || it.as_int() != value.text_length().as_int())
    else {
        return value;
    };
    let ty = value.ty;
    array::elemental(cx, vec![value], ty, Some(length.clone()), move |cx, each| {
        let padded = array::temporary(cx, ty, Some(length.clone()), Vec::new());
        store_text(cx, &padded, &each[0]);
        padded
    })
}
