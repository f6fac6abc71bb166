//! Moves values between their forms: elements of arrays, temporaries, copies, addresses and descriptors.

use std::iter::zip;
use std::rc::Rc;

use hir::visit::with_stack;
use hir::{DescriptorWord, Expr, Place};

use super::context::{Body, Helper, Lowering, Value};
use super::memory::MOST_STACK_BYTES;
use super::object::{Dynamic, Object, element_place, packed_strides, strided, table_word, word};
use super::tables::Slot;
use super::{functions, images, layout, memory, tables};
use crate::tree::{Attributes, Constant, Type};

/// Reads a scalar number or logical now, so that later stores do not change it.
pub fn pin(cx: &mut Lowering, value: Value) -> Value {
    let is_plain = value.ty.is_numeric() || value.ty.is_logical();
    if value.rank() > 0
        || !is_plain
        || value.as_constant().is_some()
        || value.has(Attributes::OPTIONAL)
    {
        return value;
    }
    Value::new(value.ty, Body::Scalar(cx.keep(value.scalar())))
}

/// The element at `indices`, which count from 0. A scalar is its own element.
pub fn element(cx: &mut Lowering, array: &Value, indices: &[Expr]) -> Value {
    if array.rank() == 0 {
        return array.clone();
    }
    let body = match &array.body {
        Body::Elements(at) => return with_stack(|| at(cx, indices)),
        Body::Object(object) => {
            let first = match &object.whole {
                Some(whole) => element_place(whole, &object.first, &array.lowers, indices),
                None => {
                    let address = std::iter::zip(indices, &object.strides).rev().fold(
                        object.first.clone().address(),
                        |address, (index, stride)| {
                            strided(address, array.ty, index.clone(), stride.clone())
                        },
                    );
                    Place {
                        access: object.first.access,
                        ..address.deref_as(object.first.ty.clone())
                    }
                }
            };
            Body::Object(Rc::new(Object { present: object.present.clone(), ..object.part(first) }))
        }
        Body::Constant(Constant::List(list)) => {
            let offsets = std::iter::zip(indices, packed_strides(Expr::i64(1), &array.shape));
            let position =
                offsets.fold(Expr::i64(0), |sum, (index, stride)| sum + index.clone() * stride);
            match position
                .as_int()
                .and_then(|it| usize::try_from(it).ok())
                .and_then(|it| list.get(it))
            {
                Some(constant) => Body::Constant(constant.clone()),
                None => {
                    let stored = in_memory(cx, array.clone());
                    return self::element(cx, &stored, indices);
                }
            }
        }
        other => other.clone(),
    };
    Value { length: array.length.clone(), ..Value::new(array.ty, body) }
}

/// Uninitialised storage, until the end of the enclosing block.
pub fn temporary(cx: &mut Lowering, ty: Type, length: Option<Expr>, shape: Vec<Expr>) -> Value {
    let length = length.map(|length| cx.keep(length));
    let shape = shape.into_iter().map(|extent| cx.keep(extent)).collect();
    let sized = layout::packed_at(cx, Expr::null(), ty, length, shape);
    let bytes = sized.size() * layout::element_bytes(cx, &sized);
    let address = match (bytes.as_int(), sized.size().as_int()) {
        (Some(0..=MOST_STACK_BYTES), Some(count)) => {
            cx.declare(layout::lowered(cx, ty, sized.length.as_ref()).array(count as u64)).address()
        }
        _ => memory::scratch(cx, bytes),
    };
    layout::packed_at(cx, address, ty, sized.length, sized.shape)
}

/// A contiguous temporary with the same value.
pub fn copied(cx: &mut Lowering, value: &Value) -> Value {
    let copy = match value.dynamic().cloned() {
        Some(Dynamic { table, bytes }) => {
            let dynamic = Dynamic { table: cx.keep(table), bytes: cx.keep(bytes) };
            let shape: Vec<_> = value.shape.iter().map(|extent| cx.keep(extent.clone())).collect();
            let (address, strides) = (
                memory::scratch(cx, value.size() * dynamic.bytes.clone()),
                packed_strides(dynamic.bytes.clone(), &shape),
            );
            layout::packed_at(cx, address, value.ty, None, shape)
                .with(|object| (object.strides, object.dynamic) = (strides, Some(dynamic)))
        }
        None => temporary(cx, value.ty, value.length.clone(), value.shape.clone()),
    };
    if cx.program().owns_memory(value.ty) {
        construct(cx, &copy, value);
        cx.defer(|cx| release_components(cx, &copy));
    } else {
        copy_bytes(cx, &copy, value);
    }
    copy
}

/// A lazy array of elements of `model`. Only an object has a dynamic type, so it becomes one if
/// `model` is polymorphic.
pub fn with_type_of(cx: &mut Lowering, model: &Value, lazy: Value) -> Value {
    let Some(dynamic) = model.dynamic() else { return lazy };
    let address = memory::scratch(cx, lazy.size() * dynamic.bytes.clone());
    let copy = layout::as_type_of(cx, model, address, lazy.shape.clone());
    copy_bytes(cx, &copy, &lazy);
    // The copy is shallow, so what its elements own is still the model's.
    copy.with(|object| object.is_view = true)
}

/// Copies each element's bytes to a target of the same type and length.
pub fn copy_bytes(cx: &mut Lowering, target: &Value, source: &Value) {
    cx.each(&target.shape, |cx, indices| {
        let (from, to) = (element(cx, source, indices), element(cx, target, indices));
        store_bytes(cx, &to, &from)
    })
}

pub fn store_bytes(cx: &mut Lowering, target: &Value, source: &Value) {
    let Some(object) = target.as_object() else { return };
    if object.dynamic.is_some() || target.ty.is_text() || target.ty == Type::Unlimited {
        let from = address(cx, source);
        memory::move_bytes(
            cx,
            object.first.clone().address(),
            from,
            layout::element_bytes(cx, target),
        );
    } else if matches!(target.ty, Type::Derived(_)) {
        let from = address(cx, source).deref_as(object.first.ty.clone());
        cx.emit(object.first.clone().assign(from.load()));
    } else {
        cx.emit(object.first.clone().assign(source.scalar()));
    }
}

/// The same value as an object.
pub fn in_memory(cx: &mut Lowering, value: Value) -> Value {
    match &value.body {
        Body::Object(_) => value,
        Body::Constant(constant)
            if value.rank() > 0 || value.ty.is_text() || value.ty.derived().is_some() =>
        {
            let address = images::stored_constant(cx, constant, &value);
            Value {
                lowers: value.lowers,
                ..layout::packed_at(cx, address, value.ty, value.length, value.shape)
            }
        }
        _ if value.rank() == 0 => Value::at(value.ty, cx.define(value.scalar())),
        _ => copied(cx, &value),
    }
}

/// The address of a scalar or of an array's first element, as a pointer to bytes.
pub fn address(cx: &mut Lowering, value: &Value) -> Expr {
    let stored = in_memory(cx, value.clone());
    stored.as_object().map_or_else(Expr::null, |object| {
        object.first.clone().address().convert(hir::Type::byte_pointer())
    })
}

/// The same value as an object whose elements lie side by side. If that takes a copy and
/// `writes_back` is set, the copy is stored back when the enclosing block ends.
pub fn contiguous(cx: &mut Lowering, value: Value, writes_back: bool) -> Value {
    let value = in_memory(cx, value);
    let needs_copy = !layout::is_packed(cx, &value);
    if needs_copy.as_int() == Some(0) {
        return value;
    }
    let bytes = layout::element_bytes(cx, &value);
    let is_small =
        (value.size() * bytes.clone()).as_int().is_some_and(|bytes| bytes <= MOST_STACK_BYTES);
    let present = value.is_present();
    let (address, needs_copy) = (self::address(cx, &value), cx.keep(present.and(needs_copy)));
    let address = cx.define(address);
    let room = is_small.then(|| temporary(cx, value.ty, value.length.clone(), value.shape.clone()));
    let (first, strides) = (
        address.clone().load().deref_as(layout::lowered(cx, value.ty, value.length.as_ref())),
        packed_strides(bytes.clone(), &value.shape),
    );
    let packed = value.clone().with(|object| {
        let (present, header) = (object.present.clone(), object.header.clone());
        *object = Object { strides, present, header, ..object.part(first) }
    });
    cx.when(needs_copy.clone(), |cx| {
        let memory = match &room {
            Some(room) => self::address(cx, room),
            None => memory::allocate_bytes(cx, value.size() * bytes),
        };
        cx.emit(address.clone().assign(memory));
        copy_bytes(cx, &packed, &value)
    });
    cx.defer(|cx| {
        cx.when(needs_copy, |cx| {
            if writes_back && value.is_variable() {
                copy_bytes(cx, &value, &packed);
            }
            if !is_small {
                memory::free(cx, address.load());
            }
        })
    });
    packed
}

/// A new descriptor of the value, with its lower bounds.
pub fn descriptor(cx: &mut Lowering, value: &Value) -> Place {
    let value = in_memory(cx, value.clone());
    let descriptor = cx.declare(layout::descriptor_type(
        cx,
        value.ty,
        value.length.as_ref(),
        value.rank(),
        false,
        false,
    ));
    describe(cx, &descriptor, &value);
    descriptor
}

/// Makes a descriptor stand for an object, which may be the one that it stands for now.
pub fn describe(cx: &mut Lowering, descriptor: &Place, value: &Value) {
    let strides = value.as_object().map_or(&[][..], |object| &object.strides);
    let mut words = vec![
        (DescriptorWord::Data, self::address(cx, value)),
        (DescriptorWord::ElementBytes, layout::element_bytes(cx, value)),
    ];
    for (dimension, stride) in (0..).zip(strides) {
        let position = usize::from(dimension);
        words.push((DescriptorWord::Lower(dimension), value.lower(position)));
        words.push((DescriptorWord::Extent(dimension), value.shape[position].clone()));
        words.push((DescriptorWord::ByteStride(dimension), stride.clone()));
    }
    let stores: Vec<_> = words
        .into_iter()
        .map(|(which, value)| word(descriptor, which).assign(cx.keep(value)))
        .collect();
    cx.out.extend(stores);
}

/// As [`Lowering::describe`], for a polymorphic entity.
pub fn describe_with_type(cx: &mut Lowering, descriptor: &Place, value: &Value) {
    let table = tables::table_of(cx, value);
    let table = cx.keep(table);
    describe(cx, descriptor, value);
    cx.emit(table_word(descriptor).assign(table));
}

/// Makes a descriptor stand for memory whose elements lie side by side, in the shape of `model`.
pub fn adopt(cx: &mut Lowering, descriptor: &hir::Place, memory: Expr, model: &Value, bytes: Expr) {
    let mut words =
        vec![(DescriptorWord::Data, memory), (DescriptorWord::ElementBytes, bytes.clone())];
    for (dimension, stride) in (0..).zip(packed_strides(bytes, &model.shape)) {
        let position = usize::from(dimension);
        words.extend([
            (DescriptorWord::Lower(dimension), model.lower(position)),
            (DescriptorWord::Extent(dimension), model.shape[position].clone()),
            (DescriptorWord::ByteStride(dimension), stride),
        ]);
    }
    let stores: Vec<_> = words
        .into_iter()
        .map(|(which, value)| word(descriptor, which).assign(cx.keep(value)))
        .collect();
    cx.out.extend(stores);
}

/// Calls a helper for each element.
pub fn apply(cx: &mut Lowering, helper: Helper, value: &Value) {
    let function = match (value.dynamic(), helper) {
        (Some(dynamic), Helper::Initialize) => tables::slot(cx, &dynamic.table, Slot::Initialize),
        (Some(dynamic), Helper::Duplicate) => tables::slot(cx, &dynamic.table, Slot::Duplicate),
        (Some(dynamic), _) => tables::slot(cx, &dynamic.table, Slot::Destroy),
        (None, _) => match functions::helper(cx, value.ty, helper) {
            Some(function) => cx.module.function_pointer(function),
            None => return,
        },
    };
    let is_there =
        if value.dynamic().is_some() { !function.clone().is_zero() } else { Expr::bool(true) };
    cx.when(is_there, |cx| {
        cx.each(&value.shape, |cx, indices| {
            let own = element(cx, value, indices);
            let address = self::address(cx, &own);
            let call = functions::call_expr(cx, function, vec![address], hir::Type::Void);
            cx.emit(call.eval());
        })
    })
}

/// Copies a value of the same type and length into raw storage.
pub fn construct(cx: &mut Lowering, target: &Value, source: &Value) {
    cx.each(&target.shape, |cx, indices| {
        let (from, to) = (element(cx, source, indices), element(cx, target, indices));
        store_bytes(cx, &to, &from);
        apply(cx, Helper::Duplicate, &to)
    })
}

pub fn release_components(cx: &mut Lowering, value: &Value) {
    apply(cx, Helper::Release, value)
}

/// Calls a helper of two arguments for each pair of elements.
pub fn apply_to_pairs(cx: &mut Lowering, helper: Helper, target: &Value, source: &Value) {
    let Some(function) = functions::helper(cx, target.ty, helper) else { return };
    call_for_pairs(cx, cx.module.function_pointer(function), target, source)
}

pub fn call_for_pairs(cx: &mut Lowering, function: Expr, target: &Value, source: &Value) {
    cx.each(&target.shape, |cx, indices| {
        let (to, from) = (element(cx, target, indices), element(cx, source, indices));
        let arguments = vec![address(cx, &to), address(cx, &from)];
        let call = functions::call_expr(cx, function, arguments, hir::Type::Void);
        cx.emit(call.eval());
    })
}

/// Applies `operation`, which sees only scalars, to each element. Its results have this type and length.
pub fn elemental(
    cx: &mut Lowering,
    operands: Vec<Value>,
    ty: Type,
    length: Option<Expr>,
    operation: impl Fn(&mut Lowering, Vec<Value>) -> Value + 'static,
) -> Value {
    let Some(shape) = common_shape(cx, &operands) else { return operation(cx, operands) };
    let operands = Vec::from_iter(operands.into_iter().map(|operand| pin(cx, operand)));
    Value::lazy(ty, length, shape, move |cx, indices| {
        let elements = operands.iter().map(|operand| element(cx, operand, indices)).collect();
        operation(cx, elements)
    })
}

/// The shape of those that are arrays, with every extent that one of them knows now.
pub fn common_shape(cx: &mut Lowering, operands: &[Value]) -> Option<Vec<Expr>> {
    let mut arrays = Vec::from_iter(operands.iter().filter(|operand| operand.rank() > 0));
    // One that is absent has no shape.
    arrays.sort_by_key(|array| array.has(Attributes::OPTIONAL));
    let mut shape = arrays.first()?.shape.clone();
    for array in &arrays[1..] {
        memory::check_extents(cx, array, &shape);
        zip(&mut shape, &array.shape)
            .filter(|(own, other)| own.as_int().is_none() && other.as_int().is_some())
            .for_each(|(own, other)| *own = other.clone());
    }
    Some(shape)
}

/// Calls `visit` with the elements at each position.
pub fn each_element(
    cx: &mut Lowering,
    values: &[Value],
    visit: impl FnOnce(&mut Lowering, Vec<Value>),
) {
    let shape = common_shape(cx, values).unwrap_or_default();
    cx.each(&shape, |cx, indices| {
        let elements = values.iter().map(|value| element(cx, value, indices)).collect();
        visit(cx, elements)
    })
}
