//! An expression in, its value out.

use expect_test::{Expect, expect};

use super::{Constant, Evaluator};
use crate::BinaryOp::*;
use crate::*;

fn describe(module: &Module, value: &Constant) -> String {
    match value {
        Constant::Int(value) => value.to_string(),
        Constant::Real(real) => format!("{:?}", real.to_f64()),
        Constant::Complex(real, imaginary) => format!("{:?}", (real.to_f64(), imaginary.to_f64())),
        Constant::Vector(lanes) => {
            format!("<{}>", Vec::from_iter(lanes.iter().map(|it| describe(module, it))).join(" "))
        }
        Constant::Address(Referent::Variable(id), bytes) => {
            format!("&{}+{bytes}", module[*id].name)
        }
        Constant::Address(..) => "code".to_owned(),
    }
}

#[track_caller]
fn check(mut module: &Module, exprs: &[Expr], expected: Expect) {
    let value = |expr| module.evaluate(expr).map_or("?".to_owned(), |it| describe(module, &it));
    expected.assert_eq(&Vec::from_iter(exprs.iter().map(value)).join(", "));
}

/// Unlike the builder's, this one does not fold.
fn binary(left: Expr, op: BinaryOp, right: Expr) -> Expr {
    let ty = left.ty.clone();
    Expr::new(ExprKind::Binary(op, Box::new([left, right])), ty)
}

fn real(value: f64) -> Expr {
    Real::from_f64(value, Float::Double).expr()
}

fn complex(parts: [f64; 2]) -> Expr {
    Expr::intrinsic(Intrinsic::MakeComplex, parts.map(real), Type::Complex(Float::Double))
}

fn global(module: &mut Module, name: &str, ty: Type, linkage: Linkage) -> Place {
    let variable =
        module.global(ty, Global { symbol: Symbol::new(name, linkage), ..Global::default() });
    module.place(variable)
}

#[test]
fn integers_keep_to_their_type() {
    let wide = |value: i128| Expr::int(value, Type::Int { bits: 128, signed: false });
    let exprs = [
        binary(Expr::int(200, Type::U8), Add, Expr::int(100, Type::U8)),
        binary(Expr::i32(-7), Divide, Expr::i32(2)),
        binary(Expr::i32(-7), Remainder, Expr::i32(2)),
        binary(Expr::i32(1), Divide, Expr::i32(0)),
        binary(Expr::i32(-8), ShiftRight, Expr::i32(40)),
        binary(Expr::int(-8, Type::U32), ShiftRight, Expr::int(28, Type::U32)),
        binary(wide(-1), Min, wide(5)),
        wide(-1).less_than(wide(5)),
    ];
    check(&Module::default(), &exprs, expect!["44, -3, -1, ?, -1, 15, 5, 0"]);
}

#[test]
fn a_nan_is_unequal_and_true() {
    let nan = || binary(real(0.0), Divide, real(0.0));
    let exprs = [
        nan().equals(nan()),
        nan().compare(Comparison::NotEqual, nan()),
        nan().convert(Type::Bool),
        real(1.0).max(nan()),
    ];
    check(&Module::default(), &exprs, expect!["0, 1, 1, 1.0"]);
}

#[test]
fn conversions_truncate_and_casts_keep_bits() {
    let exprs = [
        real(-2.9).convert(Type::I32),
        complex([2.5, 1.0]).convert(Type::I64),
        Expr::int(-1, Type::U32).convert(Type::Complex(Float::Double)),
        real(1.0).bitcast(Type::Vector(Type::U32.into(), 2)),
    ];
    check(&Module::default(), &exprs, expect!["-2, 2, (4294967295.0, 0.0), <0 1072693248>"]);
}

#[test]
fn a_complex_product_is_left_to_run_if_it_loses_an_infinity() {
    let exprs = [
        complex([1.0, 2.0]) * complex([3.0, 4.0]),
        complex([1e300, 1e300]) / complex([1e300, 0.0]),
        complex([f64::INFINITY, f64::NAN]) * complex([1.0, 1.0]),
    ];
    check(&Module::default(), &exprs, expect!["(-5.0, 10.0), (1.0, 1.0), ?"]);
}

#[test]
fn addresses_count_bytes_from_a_global() {
    let mut module = Module::default();
    let record = module.record("r", [("a".into(), Type::U8), ("b".into(), Type::F64.array(4))]);
    let whole = global(&mut module, "g", record, Linkage::External);
    let element = |index| module.field(whole.clone(), 1).index(Expr::i64(index)).address();
    let exprs = [
        element(2),
        element(2).offset(Expr::i64(-1)),
        element(3).convert(Type::I64) - element(1).convert(Type::I64),
        element(0).convert(Type::I32),
        element(0).deref().load(),
    ];
    check(&module, &exprs, expect!["&g+24, &g+16, 16, ?, ?"]);
}

#[test]
fn only_a_weak_symbol_may_be_null() {
    let mut module = Module::default();
    let [firm, weak] = [Linkage::External, Linkage::Weak]
        .map(|it| global(&mut module, "g", Type::I32, it).address());
    let exprs = [
        firm.clone().is_zero(),
        firm.convert(Type::Bool),
        weak.clone().is_zero(),
        weak.convert(Type::Bool),
    ];
    check(&module, &exprs, expect!["0, 1, ?, ?"]);
}
