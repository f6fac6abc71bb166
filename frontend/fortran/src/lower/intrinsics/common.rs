//! A call's values, and the steps that many intrinsic procedures share.

use hir::rt::math::Family;
use hir::{Comparison, Expr, ExprKind, Float, Intrinsic, Real, UnaryOp, rt};
use source::Span;

use crate::lower::context::{Lowering, Value};
use crate::lower::object::negated;
use crate::lower::{array, assign, memory, operators};
use crate::tree::Type;
use std::ops::Index;

/// The arguments are in the order of the parameters.
#[derive(Clone)]
pub struct Call {
    pub name: &'static str,
    pub arguments: Vec<Option<Value>>,
    /// Of a function's result.
    pub ty: Type,
    pub span: Span,
    /// Of each argument.
    pub spans: Vec<Span>,
}

impl Call {
    pub fn get(&self, position: usize) -> Option<&Value> {
        self.arguments.get(position)?.as_ref()
    }

    pub fn given(&self) -> impl Iterator<Item = &Value> {
        self.arguments.iter().flatten()
    }

    /// The same call, with `values` in place of the arguments that it has.
    pub fn with_arguments(&self, values: Vec<Value>) -> Call {
        let mut values = values.into_iter();
        Call {
            arguments: self
                .arguments
                .iter()
                .map(|it| it.as_ref().and_then(|_| values.next()))
                .collect(),
            spans: self.spans.clone(),
            ..*self
        }
    }
}

/// An argument that is not optional.
impl Index<usize> for Call {
    type Output = Value;

    fn index(&self, position: usize) -> &Value {
        self.get(position).expect("a call has every argument that its row requires")
    }
}

pub fn at_least(left: Expr, right: Expr) -> Expr {
    left.compare(Comparison::GreaterEqual, right)
}

pub fn is_negative(value: Expr) -> Expr {
    let zero = Expr::zero(value.ty.clone());
    value.less_than(zero)
}

/// A scalar's value, cheap to repeat.
pub fn kept(cx: &mut Lowering, value: &Value) -> Expr {
    cx.keep(value.scalar())
}

/// A `Bool`: whether an optional logical argument is there and true.
pub fn is_set(cx: &mut Lowering, flag: Option<&Value>) -> Expr {
    let is_set = flag.map_or(Expr::bool(false), |flag| flag.is_present().and(flag.truth()));
    cx.keep(is_set)
}

pub fn set(cx: &mut Lowering, place: &hir::Place, value: Expr) {
    cx.emit(place.clone().assign(value.convert(place.ty.clone())));
}

pub fn set_if(cx: &mut Lowering, condition: Expr, place: &hir::Place, value: Expr) {
    cx.when(condition, |cx| {
        set(cx, place, value);
    })
}

/// A rank-one array of these scalars, which have the type `ty`.
pub fn vector_of(cx: &mut Lowering, ty: Type, values: Vec<Expr>) -> Value {
    let shape = vec![Expr::int(values.len() as u64, hir::Type::I64)];
    let values: Vec<_> =
        values.into_iter().map(|value| cx.keep(value.convert(ty.scalar()))).collect();
    Value::lazy(ty, None, shape, move |_, indices| {
        Value::of(ty, nth(&values, &indices[0]).unwrap_or(Expr::zero(ty.scalar())))
    })
}

/// The one of `values` at an `I64` position, which may be known only at run time.
pub fn nth(values: &[Expr], position: &Expr) -> Option<Expr> {
    let each = values.iter().cloned().enumerate().rev();
    let chosen = each.reduce(|(_, later), (at, value)| {
        (at, position.clone().equals(Expr::i64(at as i64)).select(value, later))
    });
    chosen.map(|(_, value)| value)
}

/// The type to which some numbers of one class all convert without loss, and their values in it.
pub fn widened<'v>(
    cx: &mut Lowering,
    call: &Call,
    values: impl Iterator<Item = &'v Value>,
) -> (Type, Vec<Expr>) {
    let values: Vec<_> = values.collect();
    let types = values.iter().map(|value| value.ty).filter(|&ty| ty != Type::Boz);
    let ty = types.clone().max_by_key(|ty| ty.kind()).unwrap_or(call.ty);
    let _is_alike =
        types.clone().all(|each| std::mem::discriminant(&each) == std::mem::discriminant(&ty));

    (ty, values.iter().map(|value| cx.keep(value.scalar().convert(ty.scalar()))).collect())
}

pub fn magnitude(cx: &mut Lowering, value: Expr) -> Expr {
    match value.ty {
        hir::Type::Int { .. } => is_negative(value.clone()).select(negated(value.clone()), value),
        hir::Type::Complex(_) => operators::math(cx, rt::math::hypot, parts(&value)),
        _ => operators::math(cx, rt::math::fabs, [value]),
    }
}

/// A constant of a real type.
pub fn real(value: f64, ty: &hir::Type) -> Expr {
    Real::from_f64(value, Float::Double).expr().convert(ty.clone())
}

pub fn parts(complex: &Expr) -> [Expr; 2] {
    let part = match complex.ty {
        hir::Type::Complex(part) => hir::Type::Float(part),
        _ => return [complex.clone(), Expr::zero(complex.ty.clone())],
    };
    [Intrinsic::RealPart, Intrinsic::ImaginaryPart]
        .map(|which| Expr::intrinsic(which, [complex.clone()], part.clone()))
}

pub fn conjugated(value: Expr) -> Expr {
    match value.ty.clone() {
        ty @ hir::Type::Complex(_) => {
            Expr::new(ExprKind::Unary(UnaryOp::Conjugate, Box::new(value)), ty)
        }
        _ => value,
    }
}

/// The math library's functions for an intrinsic that shares their name.
pub fn namesake(name: &str) -> &'static Family {
    Family::named(name).expect("the table of intrinsics sends no other name here")
}

/// The dimension that a `dim` argument names, as an `I64` from 0.
pub fn dimension(cx: &mut Lowering, dim: &Value) -> Expr {
    cx.keep(dim.index() - 1)
}

/// The same, which must be one that an array has.
pub fn dimension_of(cx: &mut Lowering, array: &Value, dim: &Value) -> Expr {
    let dimension = dimension(cx, dim);
    // `select rank` asks a scalar for its one element too.
    let rank = array.true_rank().max(Expr::i64(1)).convert(hir::Type::U64);
    let is_inside = dimension.clone().convert(hir::Type::U64).less_than(rank);
    memory::require(cx, is_inside, "the array has no dimension that `dim` names");
    dimension
}

/// Stores a number in an argument, if the call has it.
pub fn report(cx: &mut Lowering, argument: Option<&Value>, number: Expr) {
    let number = cx.keep(number);
    let Some(argument) = argument else { return };
    cx.when(argument.is_present(), |cx| {
        assign::assign(cx, argument, Value::of(argument.ty, number))
    })
}

/// The elements of an integer vector whose length is a constant.
pub fn integers(cx: &mut Lowering, vector: &Value) -> Vec<Expr> {
    let length = vector.shape[0].as_int().unwrap_or(0);

    let each = (0..length as i64).map(|at| {
        let index = array::element(cx, vector, &[Expr::i64(at)]).index();
        cx.keep(index)
    });
    each.collect()
}

pub fn extents(cx: &mut Lowering, vector: &Value) -> Vec<Expr> {
    integers(cx, vector).into_iter().map(|extent| extent.max(Expr::i64(0))).collect()
}

/// A number, computed now. It has the type of the function's result, unless a subroutine is called.
pub fn answer(cx: &mut Lowering, call: &Call, number: Expr) -> Value {
    let usual =
        if matches!(number.ty, hir::Type::Float(_)) { Type::Real(8) } else { Type::Integer(8) };
    Value::of(if call.ty == Type::Null { usual } else { call.ty }, cx.keep(number))
}

/// Calls a function of the C library now.
pub fn library<const N: usize>(
    cx: &mut Lowering,
    function: rt::Function<N>,
    arguments: [Expr; N],
) -> Expr {
    let call = cx.module.call_runtime(function, arguments);
    cx.keep(call)
}

pub fn errno(cx: &mut Lowering) -> Expr {
    let address = library(cx, rt::__errno_location, []);
    cx.keep(address.deref_as(hir::Type::I32).load())
}

/// `errno` if the last call `has_failed`, and otherwise 0.
pub fn outcome(cx: &mut Lowering, call: &Call, has_failed: Expr) -> Value {
    let code = has_failed.select(errno(cx), Expr::i32(0));
    answer(cx, call, code)
}

/// The text at an address, up to its null; no text if the address is null.
pub fn from_c(cx: &mut Lowering, string: Expr) -> Value {
    let length = cx.module.call_runtime(rt::strlen, [string.clone()]).convert(hir::Type::I64);
    let length = cx.keep(string.clone().is_zero().select(Expr::i64(0), length));
    Value::text_at(string, length)
}

/// Stores numbers in the first elements of a vector, as far as it has room.
pub fn store_all(cx: &mut Lowering, vector: &Value, numbers: impl IntoIterator<Item = Expr>) {
    for (position, number) in (0..).map(Expr::i64).zip(numbers) {
        cx.when(position.clone().less_than(vector.size()), |cx| {
            let element = array::element(cx, vector, &[position]);
            assign::assign(cx, &element, Value::of(vector.ty, number))
        })
    }
}
