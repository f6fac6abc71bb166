//! Functions that rearrange elements. Each result is lazy, so it needs no memory of its own.

use hir::Expr;

use super::common;
use super::common::{Call, at_least, is_negative, nth};
use super::reductions::{with_inserted, with_removed};
use crate::lower::context::{Lowering, Value};
use crate::lower::object::{Dynamic, Sure, packed_strides};
use crate::lower::{array, assign, checks, layout, memory};
use crate::tree::{Attributes, Constant, Type};

/// An array of the first argument's type, whose elements come from the arguments.
fn rearranged(
    cx: &mut Lowering,
    call: &Call,
    shape: Vec<Expr>,
    element: impl Fn(&mut Lowering, &[Expr]) -> Value + 'static,
) -> Value {
    array::with_type_of(
        cx,
        &call[0],
        Value::lazy(call[0].ty, call[0].length.clone(), shape, element),
    )
}

/// One of two scalars of one type. The statements that made both have run already.
fn pick(cx: &mut Lowering, condition: Expr, then: Value, otherwise: Value) -> Value {
    if let Some(holds) = condition.as_int() {
        return if holds != 0 { then } else { otherwise }
            .with(|object| (object.is_variable, object.is_view) = (false, true));
    }

    if then.ty.is_numeric() || then.ty.is_logical() {
        let other = otherwise.scalar().convert(then.ty.scalar());
        return Value::of(then.ty, condition.select(then.scalar(), other));
    }
    let address =
        condition.clone().select(array::address(cx, &then), array::address(cx, &otherwise));
    let dynamic = then.dynamic().zip(otherwise.dynamic()).map(|(a, b)| Dynamic {
        table: condition.clone().select(a.table.clone(), b.table.clone()),
        bytes: condition.select(a.bytes.clone(), b.bytes.clone()),
    });
    let picked = layout::packed_at(cx, address, then.ty, then.length, Vec::new());
    picked.with(|object| (object.dynamic, object.is_view) = (dynamic, true))
}

/// An array whose elements can be named at any indices, even ones that will not be read.
fn addressable(cx: &mut Lowering, value: &Value) -> Value {
    if value.as_constant().is_some() || value.rank() == 0 {
        array::pin(cx, value.clone())
    } else {
        array::in_memory(cx, value.clone())
    }
}

/// The position of an element in storage order.
fn position_of(indices: &[Expr], strides: &[Expr]) -> Expr {
    std::iter::zip(indices, strides)
        .fold(Expr::i64(0), |sum, (index, stride)| sum + index.clone() * stride.clone())
}

/// The element at a position in storage order.
fn flat_element(cx: &mut Lowering, array: &Value, position: Expr) -> Value {
    if let Some(Constant::List(_)) = array.as_constant() {
        return array::element(
            cx,
            &Value { shape: vec![array.size()], lowers: Vec::new(), ..array.clone() },
            &[position],
        );
    }
    if array.rank() > 1
        && array.dynamic().is_none()
        && array.as_object().is_some_and(|object| object.is_contiguous)
    {
        let address = array::address(cx, array);
        let flat =
            layout::packed_at(cx, address, array.ty, array.length.clone(), vec![array.size()]);
        return array::element(cx, &flat, &[position]);
    }
    let (mut rest, mut indices) = (cx.keep(position), Vec::new());
    for extent in &array.shape[..array.rank() - 1] {
        let outer = cx.keep(rest.clone() / extent.clone().max(Expr::i64(1)));
        indices.push(rest - outer.clone() * extent.clone());
        rest = outer;
    }
    indices.push(rest);
    array::element(cx, array, &indices)
}

pub fn merge(cx: &mut Lowering, call: &Call) -> Value {
    checks::same_length(cx, &call[0], call[1].text_length(), "the sources of `merge`");
    pick(cx, call[2].truth(), call[0].clone(), call[1].clone())
}

pub fn transpose(cx: &mut Lowering, call: &Call) -> Value {
    let matrix = call[0].clone();

    let flipped = |pair: &[Expr]| vec![pair[1].clone(), pair[0].clone()];
    rearranged(cx, call, flipped(&matrix.shape), move |cx, indices| {
        array::element(cx, &matrix, &flipped(indices))
    })
}

pub fn reshape(cx: &mut Lowering, call: &Call) -> Value {
    let shape = common::extents(cx, &call[1]);
    let mut strides = packed_strides(Expr::i64(1), &shape);
    if let Some(order) = call.get(3) {
        let length = order.shape[0]
            .as_int()
            .map_or(Expr::i64(shape.len() as i64), |_| order.shape[0].clone());
        let order = &Value { shape: vec![length], ..order.clone() };
        let order: Vec<_> =
            common::integers(cx, order).into_iter().map(|dimension| dimension - 1).collect();

        if cx.front.options.checks_bounds {
            let names = |dimension| {
                order
                    .iter()
                    .map(move |it| it.clone().equals(Expr::i64(dimension)))
                    .fold(Expr::bool(false), Expr::or)
            };
            let names_all = (0..shape.len() as i64).map(names).fold(Expr::bool(true), Expr::and);
            memory::check(
                cx,
                names_all,
                "the `order` of `reshape` does not name each dimension once",
            );
        }
        let steps = packed_strides(
            Expr::i64(1),
            &Vec::from_iter(order.iter().filter_map(|dimension| nth(&shape, dimension))),
        );
        for (dimension, stride) in (0..).zip(&mut strides) {
            let own = |(at, step): (&Expr, &Expr)| {
                at.clone().equals(Expr::i64(dimension)).select(step.clone(), Expr::i64(0))
            };
            *stride = cx.keep(
                std::iter::zip(&order, &steps).map(own).fold(Expr::i64(0), |sum, step| sum + step),
            );
        }
    }
    let Some(pad) = call.get(2) else {
        let wanted = shape.iter().cloned().fold(Expr::i64(1), |all, extent| all * extent);
        memory::check_size(cx, &call[0], wanted.clone(), "the source of `reshape`");

        let source = call[0].clone();
        return rearranged(cx, call, shape, move |cx, indices| {
            flat_element(cx, &source, position_of(indices, &strides))
        });
    };

    let (source, pad) = (addressable(cx, &call[0]), addressable(cx, pad));
    rearranged(cx, call, shape, move |cx, indices| {
        let (position, size) =
            (cx.keep(position_of(indices, &strides)), pad.size().max(Expr::i64(1)));
        let beyond = cx.keep((position.clone() - source.size()).max(Expr::i64(0)));
        let filler = flat_element(cx, &pad, beyond.clone() - beyond / size.clone() * size);
        let own = flat_element(cx, &source, position.clone());
        pick(cx, position.less_than(source.size()), own, filler)
    })
}

pub fn spread(cx: &mut Lowering, call: &Call) -> Value {
    let (source, dimension) = (array::pin(cx, call[0].clone()), common::dimension(cx, &call[1]));
    let copies = cx.keep(call[2].index().max(Expr::i64(0)));
    let shape = with_inserted(&source.shape, &dimension, &copies);
    rearranged(cx, call, shape, move |cx, indices| {
        array::element(cx, &source, &with_removed(indices, &dimension))
    })
}

/// What `cshift` and `eoshift` share.
struct Shift {
    amounts: Value,
    dimension: Expr,
    extent: Expr,
}

impl Shift {
    fn new(cx: &mut Lowering, call: &Call, dim: Option<&Value>) -> Shift {
        let (array, amounts) = (&call[0], array::pin(cx, call[1].clone()));

        let dimension = match dim {
            Some(dim) => {
                dim.is_present().select(cx.contained(|cx| common::dimension(cx, dim)), Expr::i64(0))
            }
            None => Expr::i64(0),
        };
        let dimension = cx.keep(dimension);
        let extent = cx.keep(nth(&array.shape, &dimension).unwrap_or(Expr::i64(0)));
        memory::check_extents(cx, &amounts, &with_removed(&array.shape, &dimension));
        Shift { amounts, dimension, extent }
    }

    /// An element's indices in the other dimensions, and its shifted index in this one.
    fn apply(&self, cx: &mut Lowering, indices: &[Expr]) -> (Vec<Expr>, Expr) {
        let others = with_removed(indices, &self.dimension);
        let amount = array::element(cx, &self.amounts, &others);
        let moved = nth(indices, &self.dimension).unwrap_or(Expr::i64(0)) + amount.index();
        (others, cx.keep(moved))
    }
}

pub fn circular_shift(cx: &mut Lowering, call: &Call) -> Value {
    let (array, mut shift) = (call[0].clone(), Shift::new(cx, call, call.get(2)));
    let extent = cx.keep(shift.extent.clone().max(Expr::i64(1)));
    // Each amount is brought below the extent, which for one amount takes one division in all.
    let period = extent.clone();
    shift.amounts =
        array::elemental(cx, vec![shift.amounts], Type::Integer(8), None, move |cx, amount| {
            let rest = cx.keep(amount[0].index() % period.clone());
            Value::of(
                Type::Integer(8),
                cx.keep(is_negative(rest.clone()).select(rest.clone() + period.clone(), rest)),
            )
        });
    rearranged(cx, call, array.shape.clone(), move |cx, indices| {
        let (others, moved) = shift.apply(cx, indices);
        let index =
            moved.clone().less_than(extent.clone()).select(moved.clone(), moved - extent.clone());
        array::element(cx, &array, &with_inserted(&others, &shift.dimension, &index))
    })
}

pub fn end_off_shift(cx: &mut Lowering, call: &Call) -> Value {
    let (array, shift) = (addressable(cx, &call[0]), Shift::new(cx, call, call.get(3)));
    let usual = match array.ty {
        ty if ty.is_text() => {
            let blanks = array::temporary(cx, array.ty, array.length.clone(), Vec::new());
            assign::assign(cx, &blanks, Value::text(*b""));
            Some(blanks)
        }
        ty => ty.kind().map(|_| Value::of(ty, Expr::zero(ty.scalar()))),
    };
    let boundary = call.get(2).map(|it| addressable(cx, it)).or(usual.clone());
    let boundary = boundary.sure();

    memory::check_extents(cx, &boundary, &with_removed(&array.shape, &shift.dimension));
    rearranged(cx, call, array.shape.clone(), move |cx, indices| {
        let (others, moved) = shift.apply(cx, indices);
        let is_inside = at_least(moved.clone(), Expr::i64(0))
            .and(moved.clone().less_than(shift.extent.clone()));
        let own = array::element(cx, &array, &with_inserted(&others, &shift.dimension, &moved));
        let mut filler = array::element(cx, &boundary, &others);
        if let Some(usual) = usual.clone().filter(|_| boundary.has(Attributes::OPTIONAL)) {
            filler = pick(cx, boundary.is_present(), filler, usual);
        }
        pick(cx, is_inside, own, filler)
    })
}

/// Visits each position of a shape in storage order, with whether the mask is true there and how
/// many were before it. Yields how many are in all.
fn enumerate(
    cx: &mut Lowering,
    mask: &Value,
    shape: &[Expr],
    visit: impl FnOnce(&mut Lowering, &[Expr], Expr, Expr),
) -> Expr {
    let count = cx.define(Expr::i64(0));
    cx.each(shape, |cx, indices| {
        let element = array::element(cx, mask, indices);
        let is_true = cx.keep(element.truth());
        visit(cx, indices, is_true.clone(), count.clone().load());
        common::set_if(cx, is_true, &count, count.clone().load() + 1)
    });
    count.load()
}

fn store_index(cx: &mut Lowering, table: &Value, indices: &[Expr], value: Expr) {
    let slot = array::element(cx, table, indices);
    array::copy_bytes(cx, &slot, &Value::of(table.ty, value))
}

pub fn pack(cx: &mut Lowering, call: &Call) -> Value {
    let shape = array::common_shape(cx, &[call[0].clone(), call[1].clone()]).unwrap_or_default();
    let (array, strides) = (addressable(cx, &call[0]), packed_strides(Expr::i64(1), &shape));
    let chosen = array::temporary(cx, Type::Integer(8), None, vec![array.size() + 1]);
    store_index(cx, &chosen, &[Expr::i64(0)], Expr::i64(0));
    let count = enumerate(cx, &call[1], &shape, |cx, indices, is_true, count| {
        cx.when(is_true, |cx| store_index(cx, &chosen, &[count], position_of(indices, &strides)))
    });
    let vector = call.get(2).map(|vector| addressable(cx, vector));
    vector
        .iter()
        .for_each(|vector| memory::check_size(cx, vector, count.clone(), "the vector of `pack`"));
    let extent = vector
        .as_ref()
        .map_or(count.clone(), |vector| vector.is_present().select(vector.size(), count.clone()));
    rearranged(cx, call, vec![extent], move |cx, index| {
        let is_own = if vector.is_some() {
            index[0].clone().less_than(count.clone())
        } else {
            Expr::bool(true)
        };
        let position =
            array::element(cx, &chosen, &[is_own.clone().select(index[0].clone(), Expr::i64(0))]);
        let own = flat_element(cx, &array, position.index());
        let Some(vector) = &vector else { return own };
        let filler = array::element(cx, vector, index);
        pick(cx, is_own, own, filler)
    })
}

pub fn unpack(cx: &mut Lowering, call: &Call) -> Value {
    let shape = array::common_shape(cx, &[call[1].clone(), call[2].clone()]).unwrap_or_default();
    let (vector, field) = (addressable(cx, &call[0]), array::pin(cx, call[2].clone()));
    let sources = array::temporary(cx, Type::Integer(8), None, shape.clone());
    let count = enumerate(cx, &call[1], &shape, |cx, indices, is_true, count| {
        store_index(cx, &sources, indices, is_true.select(count, Expr::i64(-1)))
    });
    memory::check_size(cx, &vector, count, "the vector of `unpack`");
    rearranged(cx, call, shape, move |cx, indices| {
        let source = array::element(cx, &sources, indices).index();
        let (own, filler) = (
            array::element(cx, &vector, std::slice::from_ref(&source)),
            array::element(cx, &field, indices),
        );
        pick(cx, !is_negative(source), own, filler)
    })
}

pub fn transfer(cx: &mut Lowering, call: &Call) -> Value {
    let (source, mold) = (array::contiguous(cx, call[0].clone(), false), &call[1]);
    let (bytes, each) = (
        cx.keep(source.size() * layout::element_bytes(cx, &source)),
        layout::element_bytes(cx, mold),
    );
    let shape = match call.get(2) {
        Some(size) => vec![size.index().max(Expr::i64(0))],
        None if mold.rank() == 0 => Vec::new(),
        None => vec![(bytes.clone() + each.clone() - 1) / each.clone().max(Expr::i64(1))],
    };
    let result = array::temporary(cx, mold.ty, mold.length.clone(), shape);
    let (to, from, room) =
        (array::address(cx, &result), array::address(cx, &source), result.size() * each);
    let copied = cx.keep(bytes.min(room.clone()));
    memory::move_bytes(cx, to.clone(), from, copied.clone());
    memory::fill_bytes(
        cx,
        to.offset_bytes(copied.clone()),
        if mold.ty == Type::Character { b' ' } else { 0 },
        room - copied,
    );
    result
}
