//! Elements, sections and substrings, once their subscripts are evaluated.

use std::iter::zip;

use hir::{Expr, Place, PlaceKind};
use source::Span;

use super::context::{Body, Lowering, Value};
use super::object::Object;
use super::{array, memory, records};
use crate::lower::object::Sure;

/// A subscript. Indices here count from 0.
#[derive(Clone)]
pub enum Pick {
    /// The subscript as the user counts it.
    One(Expr),
    Range {
        first: Expr,
        count: Expr,
        step: Expr,
        is_whole: bool,
    },
    Vector(Value),
}

/// What `first:last:step` picks from one dimension.
pub fn range(cx: &mut Lowering, array: &Value, dimension: usize, parts: [Option<Expr>; 3]) -> Pick {
    let lower = array.lower(dimension);
    let [first, last, step] = match parts {
        [None, None, None] => {
            return Pick::Range {
                first: Expr::i64(0),
                count: array.shape[dimension].clone(),
                step: Expr::i64(1),
                is_whole: true,
            };
        }
        [first, last, step] => [
            first.unwrap_or(lower.clone()),
            last.unwrap_or(array.upper(dimension)),
            step.unwrap_or(Expr::i64(1)),
        ]
        .map(|it| cx.keep(it)),
    };
    let count = cx.keep(((last - first.clone() + step.clone()) / step.clone()).max(Expr::i64(0)));
    Pick::Range { first: first - lower, count, step, is_whole: false }
}

pub fn check_bounds(cx: &mut Lowering, array: &Value, picks: &[Pick], span: Span) {
    for (dimension, pick) in
        picks.iter().enumerate().filter(|_| cx.front.options.checks_bounds).collect::<Vec<_>>()
    {
        let lower = array.lower(dimension);
        // As unsigned numbers, a negative index is too large, and an assumed size nearly endless.
        let is_inside = |index: Expr| {
            index
                .convert(hir::Type::U64)
                .less_than(array.shape[dimension].clone().convert(hir::Type::U64))
        };
        let holds = match pick.clone() {
            Pick::One(given) => is_inside(given - lower),
            Pick::Range { first, count, step, .. } => {
                let last = first.clone() + (count.clone() - 1) * step;
                count.is_zero().or(is_inside(first).and(is_inside(last)))
            }
            Pick::Vector(vector) => {
                let all = cx.define(Expr::bool(true));
                array::each_element(cx, &[vector], |cx, given| {
                    cx.emit(
                        all.clone()
                            .assign(all.clone().load().and(is_inside(given[0].index() - lower))),
                    )
                });
                all.load()
            }
        };
        memory::check(
            cx,
            holds,
            &format!("subscript {} of `{}` is out of bounds", dimension + 1, spelling(cx, span)),
        );
    }
}

fn spelling(cx: &Lowering, span: Span) -> String {
    memory::written(cx, span).replace(' ', "").to_lowercase()
}

/// The indices in `array` of the element that has these among the picked ones.
fn picked(cx: &mut Lowering, array: &Value, picks: &[Pick], own: &[Expr]) -> Vec<Expr> {
    let mut own = own.iter().cloned();
    let index = |(dimension, pick): (usize, &Pick)| match pick {
        Pick::One(given) => given.clone() - array.lower(dimension),
        Pick::Range { first, step, .. } => {
            first.clone() + own.next().map_or(Expr::i64(0), |it| it * step.clone())
        }
        Pick::Vector(vector) => {
            array::element(cx, vector, &[own.next().sure()]).index() - array.lower(dimension)
        }
    };
    picks.iter().enumerate().map(index).collect()
}

pub fn section(cx: &mut Lowering, whole: Value, picks: Vec<Pick>) -> Value {
    let extent = |pick: &Pick| match pick {
        Pick::One(_) => None,
        Pick::Range { count, .. } => Some(count.clone()),
        Pick::Vector(vector) => Some(vector.size()),
    };
    let shape = Vec::from_iter(picks.iter().filter_map(extent));
    let is_scattered = picks.iter().any(|it| matches!(it, Pick::Vector(_)))
        || !shape.is_empty() && whole.as_object().is_none();
    if is_scattered {
        let array = whole.clone();
        let lazy = Value::lazy(whole.ty, whole.length.clone(), shape, move |cx, own| {
            let indices = picked(cx, &array, &picks, own);
            array::element(cx, &array, &indices)
        });
        return array::with_type_of(cx, &whole, lazy);
    }
    let indices = picked(cx, &whole, &picks, &[]);
    let first = array::element(cx, &whole, &indices);
    let Some(object) = whole.as_object().filter(|_| !shape.is_empty()) else {
        // A descriptor's element keeps its subscripts as they were written, for analyses to read.
        let is_described = whole
            .as_object()
            .and_then(|it| it.whole.as_ref())
            .is_some_and(|it| matches!(it.ty, hir::Type::Descriptor(_)));
        let given = picks
            .into_iter()
            .filter_map(|it| if let Pick::One(given) = it { Some(given) } else { None });
        return first.with(|it| {
            if let (PlaceKind::Element(_, indices), true) = (&mut it.first.kind, is_described) {
                *indices = given.collect();
            }
        });
    };
    let start = array::address(cx, &first);
    let is_static = hir::constant::Evaluator::evaluate(&mut &cx.module, &start).is_some();
    let start = if is_static { start } else { cx.keep(start) };
    let (mut strides, mut is_contiguous, mut is_closed) = (Vec::new(), object.is_contiguous, false);
    for (pick, stride) in zip(&picks, &object.strides) {
        if let Pick::Range { step, .. } = pick {
            strides.push(cx.keep(stride.clone() * step.clone()));
            is_contiguous &= !is_closed && step.as_int() == Some(1);
        }
        is_closed |= !matches!(pick, Pick::Range { is_whole: true, .. });
    }
    let part = Object {
        strides,
        is_contiguous,
        ..object
            .part(Place { access: object.first.access, ..start.deref_as(object.first.ty.clone()) })
    };
    Value { length: whole.length.clone(), shape, ..Value::new(whole.ty, Body::Object(part.into())) }
}

/// So many characters of a scalar, or of each element, after those that are skipped.
pub fn substring(cx: &mut Lowering, text: Value, skipped: Expr, length: Expr, span: Span) -> Value {
    let is_inside = !skipped
        .clone()
        .less_than(Expr::i64(0))
        .or(text.text_length().less_than(skipped.clone() + length.clone()));
    memory::check(
        cx,
        length.clone().is_zero().or(is_inside),
        &format!("the substring `{}` is out of bounds", spelling(cx, span)),
    );
    records::across(cx, text, move |cx, text| {
        let text = array::in_memory(cx, text);
        let first = array::address(cx, &text).offset_bytes(skipped.clone()).deref_as(hir::Type::U8);
        Value { length: Some(length.clone()), ..text.with(|it| *it = it.part(first)) }
    })
}

pub fn complex_part(cx: &mut Lowering, whole: Value, is_imaginary: bool) -> Value {
    records::across(cx, whole, move |cx, number| Value {
        ty: number.ty.part(),
        ..array::in_memory(cx, number)
            .with(|it| *it = it.part(it.first.clone().index(Expr::i64(is_imaginary.into()))))
    })
}
