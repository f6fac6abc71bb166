//! Questions about objects: their bounds, their sizes, their status and their types.

use hir::{DescriptorWord, Expr};

use super::{Call, nth};
use crate::Result;
use crate::ast::Attributes;
use crate::lower::emit::{has_data, word};
use crate::lower::{Constant, Lowering, Type, Value};

const IOSTAT_END: i64 = -1;
const IOSTAT_EOR: i64 = -2;

impl Lowering {
    /// The dimension that a `dim` argument names, as an `I64` from 0.
    pub(super) fn dimension(&mut self, call: &Call, dim: &Value, rank: usize) -> Result<Expr> {
        let is_valid = dim.as_int().is_none_or(|dim| (1..=rank as i128).contains(&dim));
        self.require(is_valid, call, &format!("a `dim` from 1 to {rank}"))?;
        Ok(self.keep(self.index(dim) - 1))
    }
}

fn has_assumed_size(array: &Value) -> bool {
    array.shape.last().and_then(Expr::as_int) == Some(-1)
}

/// `size`, `lbound` and `ubound`.
pub fn bounds(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (array, ty) = (&call[0], this.kind_argument(this.default_integer(), call, 2)?);
    let answer = |dimension: usize| {
        let is_empty = array.shape[dimension].clone().is_zero();
        match call.name {
            "size" => array.shape[dimension].clone(),
            "lbound" if array.lower(dimension).as_int() == Some(1) => Expr::i64(1),
            "lbound" => is_empty.select(Expr::i64(1), array.lower(dimension)),
            _ => is_empty.select(Expr::i64(0), array.upper(dimension)),
        }
    };
    let answers: Vec<_> = (0..array.rank()).map(answer).collect();
    let asks_last = call.get(1).is_none_or(|dim| dim.as_int() == Some(array.rank() as i128));
    let is_unknown = has_assumed_size(array) && asks_last && call.name != "lbound";
    this.require(!is_unknown, call, "a dimension whose size is not assumed")?;
    let scalar = match call.get(1) {
        Some(dim) if call.name == "size" && dim.has(Attributes::OPTIONAL) => {
            let extent = nth(&answers, &(this.index(dim) - 1)).unwrap_or(array.size());
            super::is_present(dim).select(extent, array.size())
        }
        Some(dim) => {
            nth(&answers, &this.dimension(call, dim, array.rank())?).unwrap_or(array.size())
        }
        None if call.name == "size" => array.size(),
        None => return Ok(this.vector_of(ty, answers)),
    };
    Ok(Value::of(ty, this.keep(scalar)))
}

pub fn shape(this: &mut Lowering, call: &Call) -> Result<Value> {
    this.require(!has_assumed_size(&call[0]), call, "an array whose size is not assumed")?;
    let ty = this.kind_argument(this.default_integer(), call, 1)?;
    Ok(this.vector_of(ty, call[0].shape.clone()))
}

pub fn rank(this: &mut Lowering, call: &Call) -> Result<Value> {
    Ok(Value::of(this.default_integer(), Expr::i32(call[0].rank() as i32)))
}

pub fn bytes(this: &mut Lowering, call: &Call) -> Result<Value> {
    let mut each = this.element_bytes(&call[0]);
    // Without data, a polymorphic object has its declared type.
    if let (Type::Derived(_), Some(_), Some(holder)) =
        (call[0].ty, call[0].dynamic(), call[0].holder())
    {
        each = has_data(holder).select(each, this.module.size(&this.lowered(call[0].ty, None)));
    }
    match call.name {
        "storage_size" => this.integer_result(each * 8, call, 1),
        _ => Ok(Value::of(Type::Integer(8), each * call[0].size())),
    }
}

pub fn present(this: &mut Lowering, call: &Call) -> Result<Value> {
    match call[0].as_object().and_then(|object| object.present.clone()) {
        Some(present) => this.logical_result(present),
        None => Err(this.error(call.span, "`present` needs an optional dummy argument")),
    }
}

pub fn allocated(this: &mut Lowering, call: &Call) -> Result<Value> {
    match call.given().next().filter(|it| it.has(Attributes::ALLOCATABLE)).and_then(Value::holder) {
        Some(holder) => {
            let is_allocated = this.keep(has_data(holder));
            this.logical_result(is_allocated)
        }
        None => Err(this.error(call.span, "`allocated` needs an allocatable variable")),
    }
}

/// What a pointer points at, or where a target is; null for neither.
fn referent(this: &mut Lowering, value: &Value) -> Result<Expr> {
    match value.ty {
        Type::Procedure(_) | Type::Null => {
            Ok(this.scalar(value).convert(hir::Type::byte_pointer()))
        }
        _ => this.address(value),
    }
}

pub fn associated(this: &mut Lowering, call: &Call) -> Result<Value> {
    let pointer = &call[0];
    let is_pointer =
        pointer.has(Attributes::POINTER) || matches!(pointer.ty, Type::Procedure(_) | Type::Null);
    this.require(is_pointer, call, "a pointer")?;
    let address = referent(this, pointer)?;
    let mut holds = !address.clone().is_zero();
    if let Some(target) = call.get(1) {
        this.require(
            target.rank() == pointer.rank() || target.ty == Type::Null,
            call,
            "a target of the pointer's rank",
        )?;
        let mut is_same = address.equals(referent(this, target)?);
        if pointer.ty == Type::Character {
            is_same = is_same
                .and(pointer.text_length().equals(target.text_length()))
                .and(!pointer.text_length().is_zero());
        }
        let strides =
            |value: &Value| value.as_object().map_or(Vec::new(), |object| object.strides.clone());
        let extents = std::iter::zip(&pointer.shape, &target.shape);
        for ((extent, other), (stride, step)) in
            extents.zip(std::iter::zip(strides(pointer), strides(target)))
        {
            let steps_alike = stride.equals(step).or(extent.clone().equals(Expr::i64(1)));
            is_same = is_same
                .and(extent.clone().equals(other.clone()))
                .and(!extent.clone().is_zero())
                .and(steps_alike);
        }
        holds = holds.and((!super::is_present(target)).or(is_same));
    }
    let holds = this.keep(holds);
    this.logical_result(holds)
}

pub fn null(_: &mut Lowering, _: &Call) -> Result<Value> {
    Ok(Value::constant(Type::Null, Constant::Zero))
}

pub fn is_contiguous(this: &mut Lowering, call: &Call) -> Result<Value> {
    this.logical_result(this.is_packed(&call[0]))
}

/// `same_type_as` and `extends_type_of`.
pub fn related(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (own, other) = (this.table_of(&call[0])?, this.table_of(&call[1])?);
    let lacks_type = |value: &Value| match (value.ty, value.holder()) {
        (Type::Unlimited, Some(holder)) => !has_data(holder),
        _ => Expr::bool(false),
    };
    let holds = match call.name {
        "same_type_as" => {
            (!lacks_type(&call[0]).or(lacks_type(&call[1]))).and(this.is_same_table(own, other))
        }
        _ => {
            let extends = this.contained(|this| Ok(this.extends(own, other)))?;
            lacks_type(&call[1]).or((!lacks_type(&call[0])).and(extends))
        }
    };
    this.logical_result(holds)
}

pub fn is_end(this: &mut Lowering, call: &Call) -> Result<Value> {
    let code = if call.name == "is_iostat_end" { IOSTAT_END } else { IOSTAT_EOR };
    this.logical_result(this.index(&call[0]).equals(Expr::i64(code)))
}

pub fn move_allocation(this: &mut Lowering, call: &Call) -> Result<()> {
    let (from, to) = (&call[0], &call[1]);
    let are_allocatable = from.has(Attributes::ALLOCATABLE)
        && to.has(Attributes::ALLOCATABLE)
        && from.rank() == to.rank();
    let (Some(source), Some(target), true) = (from.holder(), to.holder(), are_allocatable) else {
        return Err(
            this.error(call.span, "`move_alloc` needs two allocatable variables of one rank")
        );
    };
    if to.dynamic().is_none() {
        this.require_same_type(call, from, to)?;
    }
    [from, to].into_iter().for_each(|it| this.note_storage(crate::directive::Deed::Allocate, it));
    // Either may be a component of what the other holds.
    let (moved, target) =
        (this.declare(target.ty.clone()), this.keep(target.clone().address()).deref());
    match to.dynamic() {
        Some(_) => this.describe_with_type(&moved, from)?,
        None => this.describe(&moved, from)?,
    }
    this.emit(word(source, DescriptorWord::Data).assign(Expr::null()));
    this.deallocate(to)?;
    this.emit(target.assign(moved.load()));
    this.report(call.get(2), Expr::i32(0), call)
}
