//! Functions that reduce an array, or each of its lines along one dimension.

use hir::{BinaryOp, Comparison, Expr, Place, rt};

use super::model::huge;
use super::numeric::real;
use super::{Call, is_present, nth};
use crate::Result;
use crate::lower::emit::negated;
use crate::lower::{Lowering, Type, Value};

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
    fn each(
        &self,
        this: &mut Lowering,
        visit: impl FnOnce(&mut Lowering, Value, &[Expr]) -> Result<()>,
    ) -> Result<()> {
        this.each(&self.shape(), |this, own| {
            let indices = self.along.as_ref().map_or(own.to_vec(), |(dimension, others)| {
                with_inserted(others, dimension, &own[0])
            });
            let is_selected = match &self.mask {
                Some(mask) => {
                    let truth = this
                        .contained(|this| this.element(mask, &indices).map(|it| this.truth(&it)))?;
                    (!is_present(mask)).or(truth)
                }
                None => Expr::bool(true),
            };
            this.when(is_selected, |this| {
                this.element(&self.array, &indices).and_then(|it| visit(this, it, own))
            })
        })
    }
}

/// Applies `kernel` to the first argument, or to each of its lines. `dim` is the position of that
/// argument, and a mask follows it if the function has one.
fn reduce(
    this: &mut Lowering,
    call: &Call,
    dim: usize,
    ty: Type,
    kernel: impl Fn(&mut Lowering, &Line) -> Result<Value> + 'static,
) -> Result<Value> {
    let array = call[0].clone();
    let mask =
        call.get(dim + 1).filter(|mask| mask.ty.is_logical()).map(|mask| this.pin(mask.clone()));
    this.common_shape(&Vec::from_iter([array.clone()].into_iter().chain(mask.clone())), call.span)?;
    let dimension = call.get(dim).map(|dim| this.dimension(call, dim, array.rank())).transpose()?;
    let line = Line { array, mask, along: None };
    let Some(dimension) = dimension else { return kernel(this, &line) };
    let shape = with_removed(&line.array.shape, &dimension);
    let along = move |line: &Line, others: &[Expr]| Line {
        along: Some((dimension.clone(), others.to_vec())),
        ..line.clone()
    };
    if line.array.rank() == 1 {
        return kernel(this, &along(&line, &[]));
    }
    let length = line.array.length.clone().filter(|_| ty == Type::Character);
    let inputs: Vec<_> = call.given().collect();
    Ok(Value::lazy(ty, length, shape, &inputs, move |this, others| {
        kernel(this, &along(&line, others))
    }))
}

/// Folds a line's elements into a variable that starts as `initial`.
fn fold(
    this: &mut Lowering,
    line: &Line,
    initial: Expr,
    combine: impl FnOnce(Expr, Expr) -> Expr,
) -> Result<Expr> {
    let total = this.define(initial);
    line.each(this, |this, element, _| {
        this.set(
            &total,
            combine(total.clone().load(), this.scalar(&element).convert(total.ty.clone())),
        );
        Ok(())
    })?;
    Ok(total.load())
}

pub fn accumulated(this: &mut Lowering, call: &Call) -> Result<Value> {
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
    reduce(this, call, 1, ty, move |this, line| {
        Ok(Value::of(
            ty,
            fold(this, line, Expr::i32(identity).convert(working.clone()), |a, b| a.binary(op, b))?,
        ))
    })
}

pub fn count(this: &mut Lowering, call: &Call) -> Result<Value> {
    let ty = this.kind_argument(this.default_integer(), call, 2)?;
    let add = |total: Expr, element: Expr| {
        total.clone() + element.convert(hir::Type::Bool).convert(total.ty)
    };
    reduce(this, call, 1, ty, move |this, line| {
        Ok(Value::of(ty, fold(this, line, Expr::i64(0), add)?))
    })
}

/// Scales the sum by the largest magnitude so far, so that no square overflows.
pub fn norm(this: &mut Lowering, call: &Call) -> Result<Value> {
    let ty = call[0].ty;
    reduce(this, call, 1, ty, move |this, line| {
        if ty == Type::Real(4) {
            // No square of a single overflows a double.
            let sum = fold(this, line, Expr::zero(hir::Type::F64), |sum, x| sum + x.clone() * x)?;
            return Ok(Value::of(ty, this.math(rt::math::sqrt, [sum])));
        }
        let one = real(1.0, &ty.scalar());
        let [scale, sum] = [one.clone(), Expr::zero(ty.scalar())].map(|start| this.define(start));
        line.each(this, |this, element, _| {
            let magnitude = this.magnitude(this.scalar(&element));
            let magnitude = this.keep(magnitude);
            this.when(scale.clone().load().less_than(magnitude.clone()), |this| {
                let ratio = scale.clone().load() / magnitude.clone();
                this.set(&sum, sum.clone().load() * ratio.clone() * ratio);
                this.set(&scale, magnitude.clone());
                Ok(())
            })?;
            let ratio = magnitude / scale.clone().load();
            this.set(&sum, sum.clone().load() + ratio.clone() * ratio);
            Ok(())
        })?;
        Ok(Value::of(ty, scale.load() * this.math(rt::math::sqrt, [sum.load()])))
    })
}

/// The best element so far. Until there is one, it is what an empty line yields.
struct Best {
    value: Value,
    is_found: Place,
    is_max: bool,
}

impl Best {
    fn new(this: &mut Lowering, array: &Value, is_max: bool) -> Result<Best> {
        let value = if array.ty == Type::Character {
            let text = this.temporary(array.ty, array.length.clone(), Vec::new());
            let address = this.address(&text)?;
            this.fill_bytes(address, if is_max { 0 } else { u8::MAX }, text.text_length());
            text
        } else {
            let largest = this.scalar(&Value::constant(array.ty, huge(array.ty)));
            let lowest =
                if array.ty.is_integer() { !largest.clone() } else { negated(largest.clone()) };
            Value::at(array.ty, this.define(if is_max { lowest } else { largest }))
        };
        Ok(Best { value, is_found: this.define(Expr::bool(false)), is_max })
    }

    /// Takes the element, and runs `then`, if it is better. Any number is better than a NaN.
    fn offer(
        &self,
        this: &mut Lowering,
        element: Value,
        ties_win: Expr,
        then: impl FnOnce(&mut Lowering),
    ) -> Result<()> {
        let element = this.pin(element);
        let (a, b) = match element.ty {
            Type::Character => {
                let order = this.compare_text(&element, &self.value)?;
                (this.keep(order), Expr::i32(0))
            }
            _ => (this.scalar(&element), this.scalar(&self.value)),
        };
        let is_number = |value: &Expr| value.clone().equals(value.clone());
        let beats = a
            .clone()
            .compare(if self.is_max { Comparison::Greater } else { Comparison::Less }, b.clone());
        let ends_nans = (!is_number(&b)).and(is_number(&a));
        let wins =
            beats.or(!self.is_found.clone().load()).or(ends_nans).or(ties_win.and(a.equals(b)));
        this.when(wins, |this| {
            this.set(&self.is_found, Expr::bool(true));
            then(this);
            this.copy_bytes(&self.value, &element)
        })
    }
}

pub fn extreme(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, is_max) = (call[0].ty, call.name == "maxval");
    reduce(this, call, 1, ty, move |this, line| {
        let best = Best::new(this, &line.array, is_max)?;
        if ty.is_integer() {
            let op = if is_max { BinaryOp::Max } else { BinaryOp::Min };
            return Ok(Value::of(
                ty,
                fold(this, line, this.scalar(&best.value), |a, b| a.binary(op, b))?,
            ));
        }
        if let Type::Real(kind) = ty {
            return extreme_real(this, line, &best, crate::lower::format_of(kind));
        }

        /// A NaN never wins a comparison, so the loop needs no branch. Only where nothing has beaten the
        /// infinity that it starts from, a second pass tells NaNs from no elements at all.
        fn extreme_real(
            this: &mut Lowering,
            line: &Line,
            best: &Best,
            format: hir::Float,
        ) -> Result<Value> {
            let op = if best.is_max { BinaryOp::Max } else { BinaryOp::Min };
            let start = hir::Real::infinity(format).with_sign(best.is_max).expr();
            let quick = fold(this, line, start.clone(), |a, b| a.binary(op, b))?;
            let is_undecided = quick.clone().equals(start);
            this.when(is_undecided.clone(), |this| {
                line.each(this, |this, element, _| {
                    best.offer(this, element, Expr::bool(false), |_| {})
                })
            })?;
            Ok(Value::of(best.value.ty, is_undecided.select(this.scalar(&best.value), quick)))
        }
        line.each(this, |this, element, _| best.offer(this, element, Expr::bool(false), |_| {}))?;
        Ok(best.value)
    })
}

/// Where in a line an element is, counted from 1; all 0 until one is noted.
struct Position(Vec<Place>);

impl Position {
    fn new(this: &mut Lowering, line: &Line) -> Position {
        Position(line.shape().iter().map(|_| this.define(Expr::i64(0))).collect())
    }

    fn note(&self, this: &mut Lowering, indices: &[Expr]) {
        std::iter::zip(&self.0, indices)
            .for_each(|(place, index)| this.set(place, index.clone() + 1));
    }

    fn result(self, this: &mut Lowering, line: &Line, ty: Type) -> Value {
        let mut indices: Vec<_> = self.0.into_iter().map(Place::load).collect();
        if line.along.is_some() {
            Value::of(ty, indices.remove(0))
        } else {
            this.vector_of(ty, indices)
        }
    }
}

pub fn extreme_location(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, is_max) =
        (this.kind_argument(this.default_integer(), call, 3)?, call.name == "maxloc");
    let takes_last = this.is_set(call.get(4));
    reduce(this, call, 1, ty, move |this, line| {
        let (best, position) = (Best::new(this, &line.array, is_max)?, Position::new(this, line));
        line.each(this, |this, element, at| {
            best.offer(this, element, takes_last.clone(), |this| position.note(this, at))
        })?;
        Ok(position.result(this, line, ty))
    })
}

pub fn location(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, takes_last) =
        (this.kind_argument(this.default_integer(), call, 4)?, this.is_set(call.get(5)));
    let (wanted, span) = (this.pin(call[1].clone()), call.span);
    let operator = if wanted.ty.is_logical() { ".eqv." } else { "==" };
    reduce(this, call, 2, ty, move |this, line| {
        let position = Position::new(this, line);
        line.each(this, |this, element, at| {
            let is_equal = this.binary(operator, element, wanted.clone(), span)?;
            let is_open = takes_last.clone().or(position.0[0].clone().load().is_zero());
            this.when(this.truth(&is_equal).and(is_open), |this| {
                position.note(this, at);
                Ok(())
            })
        })?;
        Ok(position.result(this, line, ty))
    })
}
