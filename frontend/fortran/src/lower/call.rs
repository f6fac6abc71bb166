//! The one path of all calls of the program's procedures, whether the source spells them out or not.

use std::iter::zip;
use std::rc::Rc;

use hir::{Expr, Place};

use super::arguments::absent_without_data;
use super::context::{Body, Lowering, Value};
use super::convention::{Returning, by_value, returning};
use super::foreign_call::ForeignCall;
use super::layout::Layout;
use super::tables::Slot;
use super::{arguments, array, functions, globals, layout, lifecycle, records, tables};
use crate::lower::object::Sure;
use crate::tree::{
    Attributes, Callee, DerivedId, Owner, Passing, Procedure, Route, SymbolId, Type,
};

/// A procedure, and where its code is.
#[derive(Clone)]
pub struct Target {
    pub procedure: Rc<Procedure>,
    pub address: Expr,
    /// Receives the number of the alternate return, if the call has any.
    pub chosen: Option<Place>,
    /// Of a result that is text, where it is no constant and the caller says it.
    pub length: Option<Expr>,
    /// Of a result that is an array, where the caller says it.
    pub shape: Vec<Expr>,
    /// For the arguments that say how they travel.
    pub passings: Vec<Option<Passing>>,
}

impl Target {
    pub fn at(procedure: Rc<Procedure>, address: Expr) -> Target {
        Target {
            procedure,
            address,
            chosen: None,
            length: None,
            shape: Vec::new(),
            passings: Vec::new(),
        }
    }
}

/// `unpassed` is the object of a route whose owner is no argument.
pub fn target(
    cx: &mut Lowering,
    id: SymbolId,
    route: &Route,
    actuals: &[Option<Value>],
    unpassed: Option<&Value>,
) -> Target {
    let owner = |owner: &Owner| {
        if let Owner::Argument(position) = owner { actuals[*position].as_ref() } else { unpassed }
            .sure()
    };
    let address = match route {
        Route::Binding(own, position) if let Some(dynamic) = owner(own).dynamic() => {
            tables::slot(cx, &dynamic.table, Slot::Binding(*position))
        }
        Route::Component(own, path) => records::along(cx, owner(own), path).scalar(),
        _ => globals::symbol_value(cx, id).scalar(),
    };
    Target::at(cx.program()[id].as_procedure().cloned().sure(), address)
}

/// Calls a subroutine that `meaning` chose for arguments which lowering has made.
pub fn call_chosen(cx: &mut Lowering, Callee { procedure, route }: &Callee, values: Vec<Value>) {
    let actuals = Vec::from_iter(values.into_iter().map(Some));
    let chosen = target(cx, *procedure, route, &actuals, None);
    invoke(cx, chosen, actuals);
}

/// Calls a procedure, for each element if it is elemental, and returns a function's result.
pub fn invoke(cx: &mut Lowering, target: Target, mut actuals: Vec<Option<Value>>) -> Option<Value> {
    let (procedure, mut results) = (target.procedure.clone(), Vec::new());
    for (position, value) in
        actuals.iter_mut().enumerate().filter_map(|(at, it)| Some((at, it.as_mut()?)))
    {
        if let Some(&dummy) =
            procedure.dummies().get(position).filter(|_| cx.directives.around.is_concurrent)
        {
            results.extend(arguments::copy_scalar(cx, dummy, value));
        }
        if procedure.result.is_none() || !procedure.is(Attributes::PURE) {
            *value = arguments::unshared(cx, value.clone());
        }
    }
    let is_lazy = procedure.is(Attributes::ELEMENTAL)
        && procedure.dummies.is_some()
        && actuals.iter().flatten().any(|it| it.rank() > 0);
    let result = if is_lazy {
        call_for_elements(cx, target, actuals)
    } else {
        call_once(cx, &target, actuals)
    };
    cx.out.extend(results);
    result
}

fn call_for_elements(
    cx: &mut Lowering,
    target: Target,
    actuals: Vec<Option<Value>>,
) -> Option<Value> {
    let procedure = target.procedure.clone();
    let operand = |(&dummy, value): (&SymbolId, &Option<Value>)| {
        value.clone().map(|it| {
            if cx.program()[dummy].has(Attributes::OPTIONAL) { absent_without_data(it) } else { it }
        })
    };
    let values = Vec::from_iter(zip(procedure.dummies(), &actuals).filter_map(operand));
    let on_elements = move |cx: &mut Lowering, elements: Vec<Value>| {
        let mut elements = elements.into_iter();
        call_once(
            cx,
            &target,
            actuals.iter().map(|it| it.as_ref().and_then(|_| elements.next())).collect(),
        )
    };
    let Some(result) = procedure.result else {
        array::each_element(cx, &values, |cx, elements| _ = on_elements(cx, elements));
        return None;
    };
    let Layout { ty, length, .. } = layout::fixed_layout(cx, result);
    let mut array = array::elemental(cx, values, ty, length, move |cx, elements| {
        on_elements(cx, elements).sure()
    });
    // The length of text that the function decides is learned from its first element.
    if ty.is_text() && array.length.is_none() {
        let length = cx.define(Expr::i64(0));
        cx.when(!array.size().is_zero(), |cx| {
            let first = array::element(cx, &array, &vec![Expr::i64(0); array.rank()]);
            cx.emit(length.clone().assign(first.text_length()));
        });
        array.length = Some(length.load());
    }
    Some(array)
}

fn call_once(cx: &mut Lowering, target: &Target, actuals: Vec<Option<Value>>) -> Option<Value> {
    if target.procedure.is(Attributes::GFORTRAN) {
        let mut call = ForeignCall::new(&target.procedure, target.chosen.clone());
        let result = target
            .procedure
            .result
            .map(|it| call.result(cx, it, target.length.clone(), target.shape.clone()));
        call.emit(cx, target.address.clone(), actuals);
        return result.map(|it| as_result(cx, it));
    }

    let (procedure, callee) = (&target.procedure, target.address.clone());
    let arguments = arguments::pass(cx, procedure, actuals, &target.passings);
    let Some(result) = procedure.result else {
        let call = functions::call_expr(
            cx,
            callee,
            arguments,
            target.chosen.as_ref().map_or(hir::Type::Void, |it| it.ty.clone()),
        );
        cx.emit(match target.chosen.clone() {
            Some(chosen) => chosen.assign(call),
            None => call.eval(),
        });
        return None;
    };
    let layout = layout::fixed_layout(cx, result);
    let (value, hidden) = match returning(cx.program(), procedure, result) {
        Returning::Value => {
            let call =
                functions::call_expr(cx, callee, arguments, by_value(procedure, &layout).sure());
            let value = returned(cx, layout.ty, call);
            cx.defer(|cx| lifecycle::destroy(cx, &value));
            return Some(value);
        }
        Returning::Buffer => {
            let buffer = array::temporary(
                cx,
                layout.ty,
                layout.length.or(target.length.clone()),
                layout.shape,
            );
            (
                buffer.clone(),
                [array::address(cx, &buffer)]
                    .into_iter()
                    .chain(buffer.length.is_some().then(|| buffer.characters()))
                    .collect(),
            )
        }
        Returning::Descriptor => {
            let attributes = if layout.attributes.contains(Attributes::POINTER) {
                layout.attributes
            } else {
                Attributes::ALLOCATABLE
            };
            let stored = layout::descriptor_type(
                cx,
                layout.ty,
                layout.length.as_ref(),
                layout.rank,
                attributes.contains(Attributes::ALLOCATABLE),
                layout.is_polymorphic,
            );
            let holder = cx.declare(stored.clone());
            (
                layout::object(
                    cx,
                    holder.clone(),
                    &Layout { lowers: Vec::new(), shape: Vec::new(), stored, attributes, ..layout },
                ),
                vec![holder.address()],
            )
        }
    };
    let call = functions::call_expr(cx, callee, [hidden, arguments].concat(), hir::Type::Void);
    cx.emit(call.eval());
    Some(as_result(cx, value))
}

/// The storage in which a function has left its result, as a value.
fn as_result(cx: &mut Lowering, value: Value) -> Value {
    cx.defer(|cx| lifecycle::destroy(cx, &value));
    if value.has(Attributes::POINTER) {
        return value;
    }
    // A result is only a value: its bounds begin at 1, and it is not allocatable.
    Value {
        lowers: Vec::new(),
        ..value.with(|it| {
            (it.attributes, it.whole, it.is_variable) =
                (it.attributes - Attributes::HOLDER, None, false)
        })
    }
}

fn returned(cx: &mut Lowering, ty: Type, call: Expr) -> Value {
    let place = cx.define(call);
    match ty {
        Type::Derived(_) => Value::at(ty, place).with(|object| object.is_expiring = true),
        _ if ty.is_text() => {
            Value::text_at(place.address(), Expr::i64(ty.width())).into_text_of(ty)
        }
        _ => Value::new(ty, Body::Scalar(place.load())),
    }
}

/// Calls the type's own final procedure that takes this rank, if it has one.
pub fn finalize(cx: &mut Lowering, id: DerivedId, object: &Value) {
    let Some(procedure) = cx.program().final_procedure(id, object.rank()) else { return };
    // A result or a read-only argument's copy is finalised as any variable is.
    let value =
        object.clone().with(|it| (it.is_variable, it.attributes) = (true, Attributes::TARGET));
    call_chosen(cx, &Callee { procedure, route: Route::Direct }, vec![value]);
}
