//! Joins, compares, pads and stores text.

use hir::{Expr, Stmt, StmtKind};
use source::Span;

use super::context::{Lowering, Value};
use super::{array, memory};
use crate::tree::Type;

pub fn join(cx: &mut Lowering, left: &Value, right: &Value) -> Value {
    let length = left.text_length() + right.text_length();

    let joined = array::temporary(cx, Type::Character, Some(length.clone()), Vec::new());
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
    memory::fill_bytes(cx, to.offset_bytes(count.clone()), b' ', target.text_length() - count);
}

/// An `I32` with the sign of `left - right`, where the shorter is padded with blanks.
pub fn compare_text(cx: &mut Lowering, left: &Value, right: &Value) -> Expr {
    let arguments = [
        array::address(cx, left),
        left.text_length(),
        array::address(cx, right),
        right.text_length(),
    ];
    let function =
        *cx.made.text_comparison.get_or_insert_with(|| comparison_function(&mut cx.module));
    cx.module.call(function, arguments)
}

fn comparison_function(module: &mut hir::Module) -> hir::FunctionId {
    let parameters =
        [hir::Type::byte_pointer(), hir::Type::I64, hir::Type::byte_pointer(), hir::Type::I64]
            .map(|ty| module.temporary(ty));
    let [left, left_length, right, right_length] =
        parameters.map(|parameter| module.load(parameter));
    let (mut body, mut step) = (Vec::new(), Vec::new());
    let counter = module.declare(&mut body, hir::Type::I64);
    let position = module.load(counter);
    let byte = |text: Expr, length: &Expr| {
        position.clone().less_than(length.clone()).select(
            text.offset(position.clone()).deref().load().convert(hir::Type::I32),
            Expr::i32(b' '.into()),
        )
    };
    let difference = module.keep(&mut step, byte(left, &left_length) - byte(right, &right_length));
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
    array::elemental(cx, vec![value], Type::Character, Some(length.clone()), move |cx, each| {
        let padded = array::temporary(cx, Type::Character, Some(length.clone()), Vec::new());
        store_text(cx, &padded, &each[0]);
        padded
    })
}
