//! Functions that reduce an array, or each of its lines along one dimension.

use hir::{BinaryOp, Comparison, Expr, Place, rt};

use super::common;
use super::common::{Call, nth, real};
use crate::library::model::huge;
use crate::lower::call::{Target, invoke};
use crate::lower::context::{Lowering, Value};
use crate::lower::object::{Sure, negated};
use crate::lower::{array, assign, lifecycle, memory, operators, text};
use crate::tree::{Type, format_of};

/// `indices`, with `inserted` put in at an `I64` position that may be known only at run time.
pub fn with_inserted(indices: &[Expr], position: &Expr, inserted: &Expr) -> Vec<Expr> {
    let at = |slot: usize| {
        let other = |slot: Option<usize>| {
            slot.and_then(|slot| indices.get(slot)).unwrap_or(inserted).clone()
        };
        let here = Expr::i64(slot as i64);
        let later = here
            .clone()
            .equals(position.clone())
            .select(inserted.clone(), other(slot.checked_sub(1)));
        here.less_than(position.clone()).select(other(Some(slot)), later)
    };
    (0..=indices.len()).map(at).collect()
}

/// `indices`, without the one at such a position.
pub fn with_removed(indices: &[Expr], position: &Expr) -> Vec<Expr> {
    let at = |(slot, pair): (i64, &[Expr])| {
        Expr::i64(slot).less_than(position.clone()).select(pair[0].clone(), pair[1].clone())
    };
    (0..).zip(indices.windows(2)).map(at).collect()
}

/// The elements that go into one result.
#[derive(Clone)]
struct Line {
    array: Value,
    mask: Option<Value>,
    /// The dimension, and the indices in the others. `None` takes the whole array.
    along: Option<(Expr, Vec<Expr>)>,
}

impl Line {
    fn shape(&self) -> Vec<Expr> {
        match &self.along {
            Some((dimension, _)) => Vec::from_iter(nth(&self.array.shape, dimension)),
            None => self.array.shape.clone(),
        }
    }

    /// Visits each element that the mask selects, with its indices in the line.
    fn each(&self, cx: &mut Lowering, visit: impl FnOnce(&mut Lowering, Value, &[Expr])) {
        cx.each(&self.shape(), |cx, own| {
            let indices = self.along.as_ref().map_or(own.to_vec(), |(dimension, others)| {
                with_inserted(others, dimension, &own[0])
            });
            let is_selected = match &self.mask {
                Some(mask) => {
                    let truth = cx.contained(|cx| array::element(cx, mask, &indices).into_truth());
                    (!mask.is_present()).or(truth)
                }
                None => Expr::bool(true),
            };
            cx.when(is_selected, |cx| {
                let chosen = array::element(cx, &self.array, &indices);
                visit(cx, chosen, own)
            })
        })
    }
}

/// Applies `kernel` to the first argument, or to each of its lines. `dim` is the position of that
/// argument, and a mask follows it if the function has one.
fn reduce(
    cx: &mut Lowering,
    call: &Call,
    dim: usize,
    ty: Type,
    kernel: impl Fn(&mut Lowering, &Line) -> Value + 'static,
) -> Value {
    let array = call[0].clone();
    let mask = call
        .get(dim + 1)
        .filter(|mask| mask.ty.is_logical())
        .map(|mask| array::pin(cx, mask.clone()));
    array::common_shape(cx, &Vec::from_iter([array.clone()].into_iter().chain(mask.clone())));
    let dimension = call.get(dim).map(|dim| common::dimension_of(cx, &array, dim));
    let line = Line { array, mask, along: None };
    let Some(dimension) = dimension else { return kernel(cx, &line) };
    let shape = with_removed(&line.array.shape, &dimension);
    let along = move |line: &Line, others: &[Expr]| Line {
        along: Some((dimension.clone(), others.to_vec())),
        ..line.clone()
    };
    if line.array.rank() == 1 {
        return kernel(cx, &along(&line, &[]));
    }
    let length = line.array.length.clone().filter(|_| ty.is_text());

    Value::lazy(ty, length, shape, move |cx, others| kernel(cx, &along(&line, others)))
}

/// Folds a line's elements into a variable that starts as `initial`.
fn fold(
    cx: &mut Lowering,
    line: &Line,
    initial: Expr,
    combine: impl FnOnce(Expr, Expr) -> Expr,
) -> Expr {
    let total = cx.define(initial);
    line.each(cx, |cx, element, _| {
        common::set(
            cx,
            &total,
            combine(total.clone().load(), element.scalar().convert(total.ty.clone())),
        );
    });
    total.load()
}

pub fn accumulated(cx: &mut Lowering, call: &Call) -> Value {
    let (op, identity) = match call.name {
        "sum" => (BinaryOp::Add, 0),
        "product" => (BinaryOp::Multiply, 1),
        "iall" => (BinaryOp::And, -1),
        "all" => (BinaryOp::And, 1),
        "iany" | "any" => (BinaryOp::Or, 0),
        _ => (BinaryOp::Xor, 0),
    };
    let ty = call[0].ty;
    let working = if ty.is_logical() { hir::Type::Bool } else { ty.scalar() };
    reduce(cx, call, 1, ty, move |cx, line| {
        Value::of(
            ty,
            fold(cx, line, Expr::i32(identity).convert(working.clone()), |a, b| a.binary(op, b)),
        )
    })
}

pub fn count(cx: &mut Lowering, call: &Call) -> Value {
    let ty = call.ty;
    let add = |total: Expr, element: Expr| {
        total.clone() + element.convert(hir::Type::Bool).convert(total.ty)
    };
    reduce(cx, call, 1, ty, move |cx, line| Value::of(ty, fold(cx, line, Expr::i64(0), add)))
}

/// `reduce`, which combines the elements in order.
pub fn by_procedure(cx: &mut Lowering, call: &Call) -> Value {
    let Type::Procedure(id) = call[1].ty else {
        unreachable!("`meaning` has checked the operation")
    };
    let (ty, identity) = (call.ty, call.get(4).cloned());
    let procedure = cx.program()[id].as_procedure().cloned().sure();
    let operation = Target::at(procedure, cx.keep(call[1].scalar()));
    let result = reduce(cx, call, 2, ty, move |cx, line| {
        let total = array::temporary(cx, ty, line.array.length.clone(), Vec::new())
            .with(|it| it.is_variable = true);
        lifecycle::initialize(cx, &total);
        cx.defer(|cx| array::release_components(cx, &total));
        let is_empty = cx.define(Expr::bool(true));
        line.each(cx, |cx, element, _| {
            let operands = vec![Some(total.clone()), Some(element.clone())];
            let combine = cx.block(|cx| {
                let next = invoke(cx, operation.clone(), operands).sure();
                assign::assign(cx, &total, next)
            });
            let begin = cx.block(|cx| assign::assign(cx, &total, element));
            cx.emit(hir::Stmt::branch(is_empty.clone().load(), begin, combine));
            common::set(cx, &is_empty, Expr::bool(false));
        });
        let has_identity = identity.as_ref().map_or(Expr::bool(false), Value::is_present);
        let is_lacking = is_empty.clone().load().and(!has_identity);
        memory::fail_if(cx, is_lacking, "`reduce` has no elements, and no `identity`");
        identity.iter().for_each(|it| {
            cx.when(is_empty.clone().load(), |cx| assign::assign(cx, &total, it.clone()))
        });
        total.with(|it| it.is_variable = false)
    });
    // The operation may read what the result is assigned to.
    if result.rank() > 0 { array::copied(cx, &result) } else { result }
}

/// Scales the sum by the largest magnitude so far, so that no square overflows.
pub fn norm(cx: &mut Lowering, call: &Call) -> Value {
    let ty = call[0].ty;
    reduce(cx, call, 1, ty, move |cx, line| {
        if ty == Type::Real(4) {
            // No square of a single overflows a double.
            let sum = fold(cx, line, Expr::zero(hir::Type::F64), |sum, x| sum + x.clone() * x);
            return Value::of(ty, operators::math(cx, rt::math::sqrt, [sum]));
        }
        let one = real(1.0, &ty.scalar());
        let [scale, sum] = [one.clone(), Expr::zero(ty.scalar())].map(|start| cx.define(start));
        line.each(cx, |cx, element, _| {
            let magnitude = common::magnitude(cx, element.scalar());
            let magnitude = cx.keep(magnitude);
            cx.when(scale.clone().load().less_than(magnitude.clone()), |cx| {
                let ratio = scale.clone().load() / magnitude.clone();
                common::set(cx, &sum, sum.clone().load() * ratio.clone() * ratio);
                common::set(cx, &scale, magnitude.clone());
            });
            let ratio = magnitude / scale.clone().load();
            common::set(cx, &sum, sum.clone().load() + ratio.clone() * ratio);
        });
        Value::of(ty, scale.load() * operators::math(cx, rt::math::sqrt, [sum.load()]))
    })
}

/// The best element so far. Until there is one, it is what an empty line yields.
struct Best {
    value: Value,
    is_found: Place,
    is_max: bool,
}

impl Best {
    fn new(cx: &mut Lowering, array: &Value, is_max: bool) -> Best {
        let value = if array.ty.is_text() {
            let text = array::temporary(cx, array.ty, array.length.clone(), Vec::new());
            let address = array::address(cx, &text);
            memory::fill_bytes(cx, address, if is_max { 0 } else { u8::MAX }, text.text_length());
            text
        } else {
            let largest = Value::constant(array.ty, huge(array.ty)).scalar();
            let lowest =
                if array.ty.is_integer() { !largest.clone() } else { negated(largest.clone()) };
            Value::at(array.ty, cx.define(if is_max { lowest } else { largest }))
        };
        Best { value, is_found: cx.define(Expr::bool(false)), is_max }
    }

    /// Takes the element, and runs `then`, if it is better. Any number is better than a NaN.
    fn offer(
        &self,
        cx: &mut Lowering,
        element: Value,
        ties_win: Expr,
        then: impl FnOnce(&mut Lowering),
    ) {
        let element = array::pin(cx, element);
        let (a, b) = match element.ty {
            ty if ty.is_text() => {
                let order = text::compare_text(cx, &element, &self.value);
                (cx.keep(order), Expr::i32(0))
            }
            _ => (element.scalar(), self.value.scalar()),
        };
        let is_number = |value: &Expr| value.clone().equals(value.clone());
        let beats = a
            .clone()
            .compare(if self.is_max { Comparison::Greater } else { Comparison::Less }, b.clone());
        let ends_nans = (!is_number(&b)).and(is_number(&a));
        let wins =
            beats.or(!self.is_found.clone().load()).or(ends_nans).or(ties_win.and(a.equals(b)));
        cx.when(wins, |cx| {
            common::set(cx, &self.is_found, Expr::bool(true));
            then(cx);
            array::copy_bytes(cx, &self.value, &element)
        })
    }
}

pub fn extreme(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, is_max) = (call[0].ty, call.name == "maxval");
    reduce(cx, call, 1, ty, move |cx, line| {
        let best = Best::new(cx, &line.array, is_max);
        if ty.is_integer() {
            let op = if is_max { BinaryOp::Max } else { BinaryOp::Min };
            return Value::of(ty, fold(cx, line, best.value.scalar(), |a, b| a.binary(op, b)));
        }
        if let Type::Real(kind) = ty {
            return extreme_real(cx, line, &best, format_of(kind));
        }

        /// A NaN never wins a comparison, so the loop needs no branch. Only where nothing has beaten the
        /// infinity that it starts from, a second pass tells NaNs from no elements at all.
        fn extreme_real(cx: &mut Lowering, line: &Line, best: &Best, format: hir::Float) -> Value {
            let op = if best.is_max { BinaryOp::Max } else { BinaryOp::Min };
            let start = hir::Real::infinity(format).with_sign(best.is_max).expr();
            let quick = fold(cx, line, start.clone(), |a, b| a.binary(op, b));
            let is_undecided = quick.clone().equals(start);
            cx.when(is_undecided.clone(), |cx| {
                line.each(cx, |cx, element, _| best.offer(cx, element, Expr::bool(false), |_| {}))
            });
            Value::of(best.value.ty, is_undecided.select(best.value.scalar(), quick))
        }
        line.each(cx, |cx, element, _| best.offer(cx, element, Expr::bool(false), |_| {}));
        best.value
    })
}

/// Where in a line an element is, counted from 1; all 0 until one is noted.
struct Position(Vec<Place>);

impl Position {
    fn new(cx: &mut Lowering, line: &Line) -> Position {
        Position(line.shape().iter().map(|_| cx.define(Expr::i64(0))).collect())
    }

    fn note(&self, cx: &mut Lowering, indices: &[Expr]) {
        std::iter::zip(&self.0, indices)
            .for_each(|(place, index)| common::set(cx, place, index.clone() + 1));
    }

    fn result(self, cx: &mut Lowering, line: &Line, ty: Type) -> Value {
        let mut indices: Vec<_> = self.0.into_iter().map(Place::load).collect();
        if line.along.is_some() {
            Value::of(ty, indices.remove(0))
        } else {
            common::vector_of(cx, ty, indices)
        }
    }
}

pub fn extreme_location(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, is_max) = (call.ty, call.name == "maxloc");
    let takes_last = common::is_set(cx, call.get(4));
    reduce(cx, call, 1, ty, move |cx, line| {
        let (best, position) = (Best::new(cx, &line.array, is_max), Position::new(cx, line));
        line.each(cx, |cx, element, at| {
            best.offer(cx, element, takes_last.clone(), |cx| position.note(cx, at))
        });
        position.result(cx, line, ty)
    })
}

pub fn location(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, takes_last) = (call.ty, common::is_set(cx, call.get(5)));
    let wanted = array::pin(cx, call[1].clone());

    reduce(cx, call, 2, ty, move |cx, line| {
        let position = Position::new(cx, line);
        line.each(cx, |cx, element, at| {
            let is_equal = operators::compare(cx, Comparison::Equal, element, wanted.clone());
            let is_open = takes_last.clone().or(position.0[0].clone().load().is_zero());
            cx.when(is_equal.and(is_open), |cx| {
                position.note(cx, at);
            })
        });
        position.result(cx, line, ty)
    })
}
