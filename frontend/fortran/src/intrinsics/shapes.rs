//! Functions that rearrange elements. Each result is lazy, so it needs no memory of its own.

use hir::Expr;

use super::reductions::{with_inserted, with_removed};
use super::{Call, at_least, is_negative, is_present, nth};
use crate::Result;
use crate::ast::Attributes;
use crate::lower::array::packed_strides;
use crate::lower::{Constant, Lowering, Type, Value};

/// The largest rank that the standard allows.
const MOST_RANK: i128 = 15;

/// An array of the first argument's type, whose elements come from the arguments.
fn rearranged(
    this: &mut Lowering,
    call: &Call,
    shape: Vec<Expr>,
    element: impl Fn(&mut Lowering, &[Expr]) -> Result<Value> + 'static,
) -> Result<Value> {
    let inputs: Vec<_> = call.given().collect();
    this.with_type_of(
        &call[0],
        Value::lazy(call[0].ty, call[0].length.clone(), shape, &inputs, element),
    )
}

/// One of two scalars of one type. The statements that made both have run already.
fn pick(this: &mut Lowering, condition: Expr, then: Value, otherwise: Value) -> Result<Value> {
    if let Some(holds) = condition.as_int() {
        return Ok(
            if holds != 0 { then } else { otherwise }.with(|object| object.is_variable = false)
        );
    }
    let reads = [then.reads.clone(), otherwise.reads.clone()].concat();
    if then.ty.is_numeric() || then.ty.is_logical() {
        let other = this.scalar(&otherwise).convert(then.ty.scalar());
        return Ok(Value {
            reads,
            ..Value::of(then.ty, condition.select(this.scalar(&then), other))
        });
    }
    let address = condition.clone().select(this.address(&then)?, this.address(&otherwise)?);
    let dynamic = then.dynamic().zip(otherwise.dynamic()).map(|(a, b)| crate::lower::Dynamic {
        table: condition.clone().select(a.table.clone(), b.table.clone()),
        bytes: condition.select(a.bytes.clone(), b.bytes.clone()),
    });
    let picked = this.packed_at(address, then.ty, then.length, Vec::new());
    Ok(Value { reads, ..picked.with(|object| object.dynamic = dynamic) })
}

/// An array whose elements can be named at any indices, even ones that will not be read.
fn addressable(this: &mut Lowering, value: &Value) -> Result<Value> {
    if value.as_constant().is_some() || value.rank() == 0 {
        Ok(this.pin(value.clone()))
    } else {
        this.in_memory(value.clone())
    }
}

/// The position of an element in storage order.
fn position_of(indices: &[Expr], strides: &[Expr]) -> Expr {
    std::iter::zip(indices, strides)
        .fold(Expr::i64(0), |sum, (index, stride)| sum + index.clone() * stride.clone())
}

/// The element at a position in storage order.
fn flat_element(this: &mut Lowering, array: &Value, position: Expr) -> Result<Value> {
    if let Some(Constant::List(_)) = array.as_constant() {
        return this.element(
            &Value { shape: vec![array.size()], lowers: Vec::new(), ..array.clone() },
            &[position],
        );
    }
    if array.rank() > 1
        && array.dynamic().is_none()
        && array.as_object().is_some_and(|object| object.is_contiguous)
    {
        let address = this.address(array)?;
        let flat = this.packed_at(address, array.ty, array.length.clone(), vec![array.size()]);
        return this.element(&flat, &[position]);
    }
    let (mut rest, mut indices) = (this.keep(position), Vec::new());
    for extent in &array.shape[..array.rank() - 1] {
        let outer = this.keep(rest.clone() / extent.clone().max(Expr::i64(1)));
        indices.push(rest - outer.clone() * extent.clone());
        rest = outer;
    }
    indices.push(rest);
    this.element(array, &indices)
}

/// The elements of an integer vector whose length is a constant.
fn integers(this: &mut Lowering, call: &Call, vector: &Value) -> Result<Vec<Expr>> {
    let length = vector.shape[0].as_int().unwrap_or(0);
    this.require(
        (1..=MOST_RANK).contains(&length),
        call,
        "a vector of 1 to 15 elements, whose length is a constant",
    )?;
    let each = (0..length as i64)
        .map(|at| this.element(vector, &[Expr::i64(at)]).map(|it| this.keep(this.index(&it))));
    each.collect()
}

impl Lowering {
    pub(super) fn extents(&mut self, call: &Call, vector: &Value) -> Result<Vec<Expr>> {
        Ok(integers(self, call, vector)?
            .into_iter()
            .map(|extent| extent.max(Expr::i64(0)))
            .collect())
    }

    pub(super) fn lower_bounds(&mut self, call: &Call, vector: &Value) -> Result<Vec<Expr>> {
        integers(self, call, vector)
    }
}

pub fn merge(this: &mut Lowering, call: &Call) -> Result<Value> {
    if !call[0].ty.is_integer() || !call[1].ty.is_integer() {
        this.require_same_type(call, &call[0], &call[1])?;
    }
    pick(this, this.truth(&call[2]), call[0].clone(), call[1].clone())
}

pub fn transpose(this: &mut Lowering, call: &Call) -> Result<Value> {
    let matrix = call[0].clone();
    this.require(matrix.rank() == 2, call, "a matrix")?;
    let flipped = |pair: &[Expr]| vec![pair[1].clone(), pair[0].clone()];
    rearranged(this, call, flipped(&matrix.shape), move |this, indices| {
        this.element(&matrix, &flipped(indices))
    })
}

pub fn reshape(this: &mut Lowering, call: &Call) -> Result<Value> {
    let shape = this.extents(call, &call[1])?;
    let mut strides = packed_strides(Expr::i64(1), &shape);
    if let Some(order) = call.get(3) {
        let length = order.shape[0]
            .as_int()
            .map_or(Expr::i64(shape.len() as i64), |_| order.shape[0].clone());
        let order = &Value { shape: vec![length], ..order.clone() };
        let order: Vec<_> =
            integers(this, call, order)?.into_iter().map(|dimension| dimension - 1).collect();
        this.require(order.len() == shape.len(), call, "an `order` as long as its `shape`")?;
        let steps = packed_strides(
            Expr::i64(1),
            &Vec::from_iter(order.iter().filter_map(|dimension| nth(&shape, dimension))),
        );
        for (dimension, stride) in (0..).zip(&mut strides) {
            let own = |(at, step): (&Expr, &Expr)| {
                at.clone().equals(Expr::i64(dimension)).select(step.clone(), Expr::i64(0))
            };
            *stride = this.keep(
                std::iter::zip(&order, &steps).map(own).fold(Expr::i64(0), |sum, step| sum + step),
            );
        }
    }
    let Some(pad) = call.get(2) else {
        let wanted = shape.iter().cloned().fold(Expr::i64(1), |all, extent| all * extent);
        this.check_size(&call[0], wanted.clone(), "the source of `reshape`");
        let suffices =
            call[0].size().as_int().zip(wanted.as_int()).is_none_or(|(has, wanted)| has >= wanted);
        this.require(suffices, call, "a `pad`, or as many elements as its `shape` has")?;
        let source = call[0].clone();
        return rearranged(this, call, shape, move |this, indices| {
            flat_element(this, &source, position_of(indices, &strides))
        });
    };
    this.require_same_type(call, &call[0], pad)?;
    let (source, pad) = (addressable(this, &call[0])?, addressable(this, pad)?);
    rearranged(this, call, shape, move |this, indices| {
        let (position, size) =
            (this.keep(position_of(indices, &strides)), pad.size().max(Expr::i64(1)));
        let beyond = this.keep((position.clone() - source.size()).max(Expr::i64(0)));
        let filler = flat_element(this, &pad, beyond.clone() - beyond / size.clone() * size)?;
        let own = flat_element(this, &source, position.clone())?;
        pick(this, position.less_than(source.size()), own, filler)
    })
}

pub fn spread(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (source, dimension) =
        (this.pin(call[0].clone()), this.dimension(call, &call[1], call[0].rank() + 1)?);
    let copies = this.keep(this.index(&call[2]).max(Expr::i64(0)));
    let shape = with_inserted(&source.shape, &dimension, &copies);
    rearranged(this, call, shape, move |this, indices| {
        this.element(&source, &with_removed(indices, &dimension))
    })
}

/// What `cshift` and `eoshift` share.
struct Shift {
    amounts: Value,
    dimension: Expr,
    extent: Expr,
}

impl Shift {
    fn new(this: &mut Lowering, call: &Call, dim: Option<&Value>) -> Result<Shift> {
        let (array, amounts) = (&call[0], this.pin(call[1].clone()));
        this.require(
            [0, array.rank() - 1].contains(&amounts.rank()),
            call,
            "one shift, or one for each line",
        )?;
        let dimension = match dim {
            Some(dim) => is_present(dim).select(
                this.contained(|this| this.dimension(call, dim, array.rank()))?,
                Expr::i64(0),
            ),
            None => Expr::i64(0),
        };
        let dimension = this.keep(dimension);
        let extent = this.keep(nth(&array.shape, &dimension).unwrap_or(Expr::i64(0)));
        this.check_extents(&amounts, &with_removed(&array.shape, &dimension));
        Ok(Shift { amounts, dimension, extent })
    }

    /// An element's indices in the other dimensions, and its shifted index in this one.
    fn apply(&self, this: &mut Lowering, indices: &[Expr]) -> Result<(Vec<Expr>, Expr)> {
        let others = with_removed(indices, &self.dimension);
        let amount = this.element(&self.amounts, &others)?;
        let moved = nth(indices, &self.dimension).unwrap_or(Expr::i64(0)) + this.index(&amount);
        Ok((others, this.keep(moved)))
    }
}

pub fn circular_shift(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (array, mut shift) = (call[0].clone(), Shift::new(this, call, call.get(2))?);
    let extent = this.keep(shift.extent.clone().max(Expr::i64(1)));
    // Each amount is brought below the extent, which for one amount takes one division in all.
    let period = extent.clone();
    shift.amounts = this.elemental(vec![shift.amounts], call.span, move |this, amount| {
        let rest = this.keep(this.index(&amount[0]) % period.clone());
        Ok(Value::of(
            Type::Integer(8),
            this.keep(is_negative(rest.clone()).select(rest.clone() + period.clone(), rest)),
        ))
    })?;
    rearranged(this, call, array.shape.clone(), move |this, indices| {
        let (others, moved) = shift.apply(this, indices)?;
        let index =
            moved.clone().less_than(extent.clone()).select(moved.clone(), moved - extent.clone());
        this.element(&array, &with_inserted(&others, &shift.dimension, &index))
    })
}

pub fn end_off_shift(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (array, shift) = (addressable(this, &call[0])?, Shift::new(this, call, call.get(3))?);
    let usual = match array.ty {
        Type::Character => {
            let blanks = this.temporary(array.ty, array.length.clone(), Vec::new());
            this.assign(&blanks, Value::text(*b""), call.span).map(|()| Some(blanks))?
        }
        ty => ty.kind().map(|_| Value::of(ty, Expr::zero(ty.scalar()))),
    };
    let boundary = call.get(2).map(|it| addressable(this, it)).transpose()?.or(usual.clone());
    let boundary = boundary
        .ok_or_else(|| this.error(call.span, "`eoshift` needs a `boundary` for this type"))?;
    this.require_same_type(call, &array, &boundary)?;
    this.require(
        [0, array.rank() - 1].contains(&boundary.rank()),
        call,
        "one boundary, or one for each line",
    )?;
    this.check_extents(&boundary, &with_removed(&array.shape, &shift.dimension));
    rearranged(this, call, array.shape.clone(), move |this, indices| {
        let (others, moved) = shift.apply(this, indices)?;
        let is_inside = at_least(moved.clone(), Expr::i64(0))
            .and(moved.clone().less_than(shift.extent.clone()));
        let own = this.element(&array, &with_inserted(&others, &shift.dimension, &moved))?;
        let mut filler = this.element(&boundary, &others)?;
        if let Some(usual) = usual.clone().filter(|_| boundary.has(Attributes::OPTIONAL)) {
            filler = pick(this, is_present(&boundary), filler, usual)?;
        }
        pick(this, is_inside, own, filler)
    })
}

/// Visits each position of a shape in storage order, with whether the mask is true there and how
/// many were before it. Yields how many are in all.
fn enumerate(
    this: &mut Lowering,
    mask: &Value,
    shape: &[Expr],
    visit: impl FnOnce(&mut Lowering, &[Expr], Expr, Expr) -> Result<()>,
) -> Result<Expr> {
    let count = this.define(Expr::i64(0));
    this.each(shape, |this, indices| {
        let element = this.element(mask, indices)?;
        let is_true = this.keep(this.truth(&element));
        visit(this, indices, is_true.clone(), count.clone().load())?;
        this.set_if(is_true, &count, count.clone().load() + 1)
    })?;
    Ok(count.load())
}

fn store_index(this: &mut Lowering, table: &Value, indices: &[Expr], value: Expr) -> Result<()> {
    let slot = this.element(table, indices)?;
    this.copy_bytes(&slot, &Value::of(table.ty, value))
}

pub fn pack(this: &mut Lowering, call: &Call) -> Result<Value> {
    let shape =
        this.common_shape(&[call[0].clone(), call[1].clone()], call.span)?.unwrap_or_default();
    let (array, strides) = (addressable(this, &call[0])?, packed_strides(Expr::i64(1), &shape));
    let chosen = this.temporary(Type::Integer(8), None, vec![array.size() + 1]);
    store_index(this, &chosen, &[Expr::i64(0)], Expr::i64(0))?;
    let count = enumerate(this, &call[1], &shape, |this, indices, is_true, count| {
        this.when(is_true, |this| {
            store_index(this, &chosen, &[count], position_of(indices, &strides))
        })
    })?;
    let vector = call
        .get(2)
        .map(|vector| {
            this.require_same_type(call, &array, vector).and_then(|()| addressable(this, vector))
        })
        .transpose()?;
    vector.iter().for_each(|vector| this.check_size(vector, count.clone(), "the vector of `pack`"));
    let extent = vector
        .as_ref()
        .map_or(count.clone(), |vector| is_present(vector).select(vector.size(), count.clone()));
    rearranged(this, call, vec![extent], move |this, index| {
        let is_own = if vector.is_some() {
            index[0].clone().less_than(count.clone())
        } else {
            Expr::bool(true)
        };
        let position =
            this.element(&chosen, &[is_own.clone().select(index[0].clone(), Expr::i64(0))])?;
        let own = flat_element(this, &array, this.index(&position))?;
        let Some(vector) = &vector else { return Ok(own) };
        let filler = this.element(vector, index)?;
        pick(this, is_own, own, filler)
    })
}

pub fn unpack(this: &mut Lowering, call: &Call) -> Result<Value> {
    this.require_same_type(call, &call[0], &call[2])?;
    let shape =
        this.common_shape(&[call[1].clone(), call[2].clone()], call.span)?.unwrap_or_default();
    let (vector, field) = (addressable(this, &call[0])?, this.pin(call[2].clone()));
    let sources = this.temporary(Type::Integer(8), None, shape.clone());
    let count = enumerate(this, &call[1], &shape, |this, indices, is_true, count| {
        store_index(this, &sources, indices, is_true.select(count, Expr::i64(-1)))
    })?;
    this.check_size(&vector, count, "the vector of `unpack`");
    rearranged(this, call, shape, move |this, indices| {
        let source = this.element(&sources, indices).map(|source| this.index(&source))?;
        let (own, filler) =
            (this.element(&vector, std::slice::from_ref(&source))?, this.element(&field, indices)?);
        pick(this, !is_negative(source), own, filler)
    })
}

/// Only the mold's type and shape matter, so the call folds whatever its value.
pub fn transfer(this: &mut Lowering, call: &Call) -> Result<Value> {
    let is_constant =
        [call.get(0), call.get(2)].into_iter().flatten().all(|it| it.as_constant().is_some());
    this.folding_if(is_constant, |this| {
        let (source, mold) = (this.contiguous(call[0].clone(), false)?, &call[1]);
        let (bytes, each) =
            (this.keep(source.size() * this.element_bytes(&source)), this.element_bytes(mold));
        let shape = match call.get(2) {
            Some(size) => vec![this.index(size).max(Expr::i64(0))],
            None if mold.rank() == 0 => Vec::new(),
            None => vec![(bytes.clone() + each.clone() - 1) / each.clone().max(Expr::i64(1))],
        };
        let result = this.temporary(mold.ty, mold.length.clone(), shape);
        let (to, from, room) =
            (this.address(&result)?, this.address(&source)?, result.size() * each);
        let copied = this.keep(bytes.min(room.clone()));
        this.move_bytes(to.clone(), from, copied.clone());
        this.fill_bytes(
            to.offset_bytes(copied.clone()),
            if mold.ty == Type::Character { b' ' } else { 0 },
            room - copied,
        );
        Ok(result)
    })
}
