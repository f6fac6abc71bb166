//! Passes actual arguments.

use hir::{DescriptorWord, Expr, Stmt};

use super::context::{Lowering, Value};
use super::convention::{by_value, has_described_length, has_extra_word, passes_length};
use super::layout::Layout;
use super::object::{has_data, word};
use super::{array, c_descriptors, checks, layout};
use crate::lower::object::Sure;
use crate::options::Revision;
use crate::tree::{Attributes, Passing, Procedure, SymbolId, Type};

/// For an optional dummy, an allocatable or a pointer that has no data is absent.
pub fn absent_without_data(value: Value) -> Value {
    let Some(has_data) = value.holder().map(has_data) else { return value };
    value.with(|object| {
        object.present = Some(object.present.take().unwrap_or(Expr::bool(true)).and(has_data));
        object.attributes |= Attributes::OPTIONAL;
    })
}

/// A result such as `trim(name)` lies in its argument's storage, which a procedure may change.
pub fn unshared(cx: &mut Lowering, value: Value) -> Value {
    if value.ty.is_text() && value.as_object().is_some_and(|it| it.is_view) {
        array::copied(cx, &value)
    } else {
        value
    }
}

/// The arguments of a call, and after them the lengths of those that are text.
pub fn pass(
    cx: &mut Lowering,
    procedure: &Procedure,
    actuals: Vec<Option<Value>>,
    passings: &[Option<Passing>],
) -> Vec<Expr> {
    let (mut arguments, mut lengths) = (Vec::new(), Vec::new());
    for (position, actual) in actuals.into_iter().enumerate() {
        let passing = passings.get(position).copied().flatten();
        let dummy = procedure.dummies().get(position).filter(|_| passing.is_none());
        let layout = dummy.map(|&dummy| layout::fixed_layout(cx, dummy));
        // `null(mold)` has its mold's length, and no type of its own.
        let characters = |value: &Value| match (&layout, value.ty) {
            (Some(dummy), Type::Null) => value.clone().into_text_of(dummy.ty).characters(),
            _ => value.characters(),
        };
        let may_lack = layout.as_ref().is_some_and(|it| {
            it.attributes.intersects(Attributes::HOLDER)
                || it.attributes.contains(Attributes::OPTIONAL)
                    && cx.front.options.revision >= Revision::F2008
        });
        if let Some(value) =
            actual.as_ref().filter(|_| !may_lack && cx.front.options.checks.pointers)
        {
            checks::has_target(cx, value, &format!("argument {}", position + 1));
        }
        // A dummy that is only ever called has no declaration to say that it is a procedure.
        let is_procedure = actual.as_ref().is_some_and(|it| matches!(it.ty, Type::Procedure(_)))
            && layout.as_ref().is_none_or(|it| !it.attributes.contains(Attributes::POINTER));
        if let Some((&dummy, layout)) = dummy.zip(layout.as_ref()).filter(|_| !is_procedure)
            && needs_header(cx, procedure, dummy, layout)
        {
            let length = actual.as_ref().map_or(Expr::i64(0), characters);
            let (address, header) = actual
                .map_or((Expr::null(), Expr::i64(0)), |it| with_header(cx, procedure, layout, it));
            arguments.push(address);
            let is_any_rank = layout.attributes.contains(Attributes::ANY_RANK);
            lengths.extend(has_extra_word(procedure, layout).then_some(if is_any_rank {
                header
            } else {
                length
            }));
            continue;
        }
        let ty = layout.as_ref().map(|it| it.ty).or(actual.as_ref().map(|it| it.ty)).sure();
        lengths.extend(
            (!is_procedure && passing.is_none() && passes_length(procedure, ty))
                .then(|| actual.as_ref().map_or(Expr::i64(0), characters)),
        );
        arguments.push(match (actual, layout) {
            (None, _) => Expr::null(),
            (Some(value), _) if is_procedure => value.scalar(),
            (Some(value), _) if passing == Some(Passing::Value) => match value.ty.is_plain() {
                true => value.scalar(),
                false => array::address(cx, &value).deref_as(hir::Type::byte_pointer()).load(),
            },
            (Some(value), Some(layout)) => argument(cx, procedure, &layout, value),
            (Some(value), None) => {
                let packed = array::contiguous(cx, value, true);
                array::address(cx, &packed)
            }
        });
    }
    [arguments, lengths].concat()
}

/// Whether a dummy argument takes a descriptor, and its argument's rank and type with that.
fn needs_header(cx: &Lowering, procedure: &Procedure, dummy: SymbolId, layout: &Layout) -> bool {
    let is_any_type = layout.ty == Type::Unlimited && !layout.is_polymorphic;
    layout.attributes.contains(Attributes::ANY_RANK)
        || layout.is_described() && (is_any_type || procedure.is(Attributes::BIND))
        || has_described_length(procedure, &cx.program()[dummy])
}

/// The address of a descriptor of the argument's own rank, and the header that C's has.
fn with_header(
    cx: &mut Lowering,
    procedure: &Procedure,
    dummy: &Layout,
    value: Value,
) -> (Expr, Expr) {
    let (is_holder, rank) = (dummy.attributes.intersects(Attributes::HOLDER), value.rank());
    let is_any_rank = dummy.attributes.contains(Attributes::ANY_RANK);
    let mut layout =
        dummy.described(cx, if value.ty == Type::Null && !is_any_rank { dummy.rank } else { rank });
    layout.attributes.set(
        Attributes::CONTIGUOUS,
        !dummy.is_described() || dummy.attributes.contains(Attributes::CONTIGUOUS),
    );
    let model = Value { ty: dummy.ty, shape: vec![Expr::i64(0); layout.rank], ..value.clone() };
    let header = c_descriptors::header(
        cx,
        if value.ty == Type::Null { &model } else { &value },
        dummy.attributes,
    );
    let header = cx.keep(header);
    let bytes = (is_holder && !value.has_deferred_length() && value.ty != Type::Null)
        .then(|| layout::element_bytes(cx, &value));
    let address = argument(cx, procedure, &layout, value).convert(hir::Type::byte_pointer());
    let address = cx.keep(address);
    let descriptor = address.clone().deref_as(layout.stored.clone());
    cx.when(!address.clone().is_zero(), |cx| match (procedure.is(Attributes::BIND), is_holder) {
        (true, false) => c_descriptors::make_interoperable(cx, &descriptor, rank, header.clone()),
        (true, true) => {
            c_descriptors::set_header(cx, &descriptor, header.clone());
            // `CFI_allocate` takes the size of an element from there.
            cx.out
                .extend(bytes.map(|it| word(&descriptor, DescriptorWord::ElementBytes).assign(it)));
        }
        _ if !is_any_rank => c_descriptors::set_header(cx, &descriptor, header.clone()),
        _ => {}
    });
    (address, header)
}

/// In a `do concurrent`, a plain scalar is passed as a copy, as threads can have their own only of a
/// variable whose address is not taken. Returns the statement that must follow the call.
pub fn copy_scalar(cx: &mut Lowering, dummy: SymbolId, value: &mut Value) -> Option<Stmt> {
    let symbol = &cx.program()[dummy];
    let (is_read, is_defined) = (symbol.has(Attributes::IN), symbol.has(Attributes::OUT));
    let is_number =
        symbol.as_object()?.rank() == 0 && !symbol.is_described() && value.is_plain_variable();
    if !is_number
        || is_read == is_defined
        || symbol.has(Attributes::TARGET)
        || value.has(Attributes::OPTIONAL)
    {
        return None;
    }
    let original = value.as_object()?.first.clone();
    let copy =
        if is_read { cx.define(original.clone().load()) } else { cx.declare(original.ty.clone()) };
    *value = value.clone().with(|object| object.first = copy.clone());
    is_defined.then(|| original.assign(copy.load()))
}

pub fn argument(
    cx: &mut Lowering,
    procedure: &Procedure,
    layout: &Layout,
    mut value: Value,
) -> Expr {
    let (attributes, is_holder) =
        (layout.attributes, layout.attributes.intersects(Attributes::HOLDER));
    if value.ty == Type::Null {
        return if is_holder {
            cx.define(Expr::zero(layout.stored.clone())).address()
        } else {
            Expr::null()
        };
    }
    if let Some(ty) = by_value(procedure, layout) {
        return if ty == value.ty.scalar() {
            value.scalar()
        } else {
            array::address(cx, &value).deref_as(ty).load()
        };
    }
    if let Type::Procedure(_) = value.ty {
        return array::address(cx, &value);
    }
    if let Some(holder) = value
        .holder()
        .filter(|_| is_holder && (value.dynamic().is_some() || !layout.is_polymorphic))
        && value.has(attributes & Attributes::HOLDER)
    {
        let address = holder.clone().address().convert(hir::Type::byte_pointer());
        return value.is_present().select(address, Expr::null());
    }
    // An absent argument, and one that has no data, stay absent.
    let mut present = value.is_present();
    if let Some(holder) = value.holder() {
        present = present.and(has_data(holder));
    }
    if !attributes.contains(Attributes::OPTIONAL) || is_holder {
        present = Expr::bool(true);
    }
    if !layout.is_polymorphic && layout.ty != Type::Unlimited && value.dynamic().is_some() {
        let is_scalar = value.rank() == 0;
        value = value.with(|object| (object.dynamic, object.is_contiguous) = (None, is_scalar));
    }
    let is_sequence = !layout.is_described() || !layout.shape.is_empty();
    if is_sequence || attributes.contains(Attributes::CONTIGUOUS) && !is_holder {
        let value_present = present.clone();
        value = array::contiguous(
            cx,
            value.with(|object| object.present = Some(value_present)),
            attributes & (Attributes::IN | Attributes::OUT) != Attributes::IN,
        );
    }
    if !layout.is_described() {
        return present.select(array::address(cx, &value), Expr::null());
    }
    if is_sequence {
        // The procedure gives it its own shape.
        let address = array::address(cx, &value);
        value = layout::as_type_of(cx, &value, address, vec![Expr::i64(1); layout.rank]);
    }
    let (value, descriptor) = (array::in_memory(cx, value), cx.declare(layout.stored.clone()));
    cx.when(present.clone(), |cx| {
        if layout.is_polymorphic {
            array::describe_with_type(cx, &descriptor, &value)
        } else {
            array::describe(cx, &descriptor, &value)
        }
    });
    present.select(descriptor.address().convert(hir::Type::byte_pointer()), Expr::null())
}
