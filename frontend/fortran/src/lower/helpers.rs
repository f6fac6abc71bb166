//! The functions of each derived type: default initialisation, deep copies and finalisation. They
//! and the types' tables are defined last, as each may ask for others.

use hir::{DescriptorWord, Expr, Place, Referent};
use source::Span;

use super::context::{Body, Helper, Lowering, Value};
use super::lifecycle::MOST_FINAL_RANK;
use super::object::{has_data, word};
use super::tables::Slot;
use super::{
    array, call, functions, images, layout, lifecycle, memory, overwrite, records, tables,
};
use crate::lower::object::Sure;
use crate::tree::{Attributes, Constant, DerivedId, Type};
use hir::constant::Constant as Number;

pub fn define_helpers(cx: &mut Lowering) {
    let (mut tables, mut helpers) = (0, 0);
    loop {
        if let Some((&ty, &variable)) = cx.made.tables.get_index(tables) {
            tables::fill_table(cx, ty, variable);
            tables += 1;
            continue;
        }
        let Some((&(id, which), &function)) = cx.made.helpers.get_index(helpers) else { return };
        helpers += 1;
        let object = |&parameter| {
            Value::at(Type::Derived(id), cx.module.load(parameter).deref())
                .with(|it| it.is_variable = true)
        };
        let objects = Vec::from_iter(cx.module[function].parameters.iter().map(object));
        cx.span = cx.program()[id].name.span;
        cx.module[function].body = Some(cx.block(|cx| helper_body(cx, id, which, &objects)));
    }
}

/// Tells `hir` how private copies of each type begin and end.
pub fn publish_lifecycles(cx: &mut Lowering) {
    for (id, record) in (0..).map(DerivedId).zip(cx.records.clone()) {
        let [initialize, copy, destroy, mimic, assign] =
            [Helper::Initialize, Helper::Copy, Helper::Destroy, Helper::Mimic, Helper::Overwrite]
                .map(|it| functions::helper(cx, Type::Derived(id), it));
        cx.module[record].lifecycle = hir::Lifecycle {
            is_pinned: false,
            initialize,
            copy,
            destroy,
            mimic,
            assign: assign.filter(|_| !cx.program()[id].is_finalized),
        };
    }
}

/// The same for polymorphic objects, through their types' tables.
pub fn publish_dynamic_lifecycle(cx: &mut Lowering) {
    if cx.module.dynamic_lifecycle.copy.is_some() {
        return;
    }
    let slots = [
        ("initialize", Slot::Initialize),
        ("duplicate", Slot::Duplicate),
        ("destroy", Slot::Destroy),
    ];
    let [initialize, copy, destroy] = slots.map(|(name, slot)| {
        let parameters = [(); 2].map(|()| cx.module.temporary(hir::Type::byte_pointer()));
        let [element, table] = parameters.map(|it| cx.module.load(it));
        let body = cx.block(|cx| {
            let function = tables::slot(cx, &table, slot);
            let function = cx.keep(function);
            let call = functions::call_expr(cx, function.clone(), vec![element], hir::Type::Void);
            cx.emit(hir::Stmt::when(!function.is_zero(), vec![call.eval()]));
        });
        let symbol = hir::Symbol::new(format!("class.{name}"), hir::Linkage::Internal);
        Some(cx.module.define_function(
            symbol,
            parameters.into(),
            hir::Type::Void,
            body,
            Span::NONE,
        ))
    });
    cx.module.dynamic_lifecycle =
        hir::Lifecycle { initialize, copy, destroy, ..hir::Lifecycle::default() };
}

fn helper_body(cx: &mut Lowering, id: DerivedId, helper: Helper, objects: &[Value]) {
    let object = &objects[0];
    match helper {
        Helper::Copy => return array::construct(cx, object, &objects[1]),
        Helper::Overwrite => return overwrite::overwrite_fields(cx, id, object, &objects[1]),
        Helper::Initialize | Helper::Mimic => {
            return initialize_fields(cx, id, object, objects.get(1));
        }
        Helper::Destroy => call::finalize(cx, id, object),
        Helper::DestroyArray => return destroy_any_rank(cx, object, &objects[1]),
        Helper::Duplicate | Helper::Release => {}
    }
    // A parent is finalised after the components that extend it.
    for position in (0..cx.program()[id].fields.len() as u32).rev() {
        let component = records::field(cx, object, position);
        match (helper, component.holder().cloned()) {
            _ if component.has(Attributes::POINTER) => {}
            (Helper::Duplicate, Some(holder)) => lifecycle::duplicate_data(cx, &component, &holder),
            (_, Some(_)) => lifecycle::deallocate(cx, &component),
            (Helper::Destroy, None) => lifecycle::destroy_data(cx, &component),
            (_, None) => array::apply(cx, helper, &component),
        }
    }
}

/// Sets only the fields that have a default, as the others may be large.
fn initialize_fields(cx: &mut Lowering, id: DerivedId, object: &Value, model: Option<&Value>) {
    for (position, symbol) in (0..).zip(Vec::from_iter(cx.program()[id].components())) {
        let component = records::field(cx, object, position);
        let owns = cx.program().owns_memory(component.ty) && !component.has(Attributes::POINTER);
        if let Some(model) = model.filter(|_| owns || component.has(Attributes::ALLOCATABLE)) {
            let model = records::field(cx, model, position);
            mimic(cx, &component, &model);
            continue;
        }
        let Some(constant) = cx.program()[symbol].initial().cloned() else {
            lifecycle::initialize(cx, &component);
            continue;
        };
        if let Some(object) = component.as_object().filter(|_| component.has(Attributes::HOLDER)) {
            lifecycle::initialize(cx, &component);
            let start = object.whole.clone().unwrap_or_else(|| object.first.clone());
            store_words(cx, start, &constant);
            continue;
        }
        array::copy_bytes(
            cx,
            &component,
            &Value { body: Body::Constant(constant), ..component.clone() },
        );
    }
}

fn mimic(cx: &mut Lowering, component: &Value, model: &Value) {
    let Some((own, other)) = component.holder().zip(model.holder()) else {
        return array::apply_to_pairs(cx, Helper::Mimic, component, model);
    };
    cx.emit(own.clone().assign(other.clone().load()));
    // A type's table has no such function, so a polymorphic component keeps its value.
    if component.dynamic().is_some() {
        return lifecycle::duplicate_data(cx, component, own);
    }
    cx.when(has_data(own), |cx| {
        let memory =
            memory::allocate_bytes(cx, component.size() * layout::element_bytes(cx, component));
        cx.emit(word(own, DescriptorWord::Data).assign(memory));
        match cx.program().owns_memory(component.ty) {
            true => array::apply_to_pairs(cx, Helper::Mimic, component, model),
            false => array::apply(cx, Helper::Initialize, component),
        }
    })
}

/// Stores the words of a pointer's initial target, if it has one.
fn store_words(cx: &mut Lowering, holder: Place, constant: &Constant) {
    let Constant::Pointer(target) = constant else { return };
    let start = holder.clone().address();
    for (word, value) in images::pointer_words(cx, target, &holder.ty) {
        let value = match value {
            Number::Address(Referent::Variable(variable), addend) => {
                cx.module.address(variable).offset_bytes(Expr::i64(addend))
            }
            Number::Address(Referent::Function(function), _) => {
                cx.module.function_pointer(function).convert(hir::Type::byte_pointer())
            }
            Number::Int(value) => Expr::int(value, hir::Type::I64),
            _ => continue,
        };
        cx.emit(
            start
                .clone()
                .offset_bytes(Expr::int(word.offset(), hir::Type::I64))
                .deref_as(value.ty.clone())
                .assign(value),
        );
    }
}

/// Final procedures are chosen by rank, which a table's function learns only when it is called.
fn destroy_any_rank(cx: &mut Lowering, descriptor: &Value, rank: &Value) {
    let (ty, address) = (descriptor.ty, array::address(cx, descriptor));
    let given = array::address(cx, rank).deref_as(hir::Type::I64).load();
    (1..=MOST_FINAL_RANK).for_each(|rank| {
        cx.when(given.clone().equals(Expr::i64(rank as i64)), |cx| {
            destroy_array(
                cx,
                ty.derived().sure(),
                &layout::described_at(cx, address.clone(), ty, rank, false),
            )
        })
    })
}

/// Finalises the array as a whole, then the components of each element, then its parent's array.
fn destroy_array(cx: &mut Lowering, id: DerivedId, array: &Value) {
    call::finalize(cx, id, array);
    let parent = cx.program()[id].parent;
    let own = parent.iter().len() as u32..cx.program()[id].fields.len() as u32;
    cx.each(&array.shape, |cx, indices| {
        let element = array::element(cx, array, indices);
        own.rev().for_each(|position| {
            let component = records::field(cx, &element, position);
            lifecycle::destroy(cx, &component)
        })
    });
    if parent.is_none() {
        return;
    }
    let inherited = records::across(cx, array.clone(), |cx, own| records::field(cx, &own, 0));
    lifecycle::destroy_data(cx, &inherited)
}
