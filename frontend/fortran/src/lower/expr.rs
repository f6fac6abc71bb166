//! The walk over typed expressions. It evaluates operands, and hands their values to the files below.

use std::iter::zip;

use hir::visit::with_stack;
use hir::{Block, Expr, Stmt, StmtKind, VarId};
use source::Span;

use super::call::Target;
use super::constructor::Buffer;
use super::context::{Body, Lowering, Value};
use super::designator::Pick;
use super::{
    array, call, checks, constructor, designator, globals, layout, operators, records, text,
};
use crate::lower::object::{Sure, text_bytes};
use crate::tree::ExprKind as Typed;
use crate::tree::{
    Attributes, Constant, Control, Length, Owner, Route, Subscript, SymbolId, SymbolKind, Type,
};
use crate::{effects, tree};

const ITEMS: &str = "the items of this constructor";

pub fn evaluate(cx: &mut Lowering, expr: &tree::Expr) -> Value {
    let mut value = with_stack(|| operation(cx, expr));
    // What `meaning` knows of its size, lowering need not compute.
    if value.as_object().is_none_or(|it| it.whole.is_none()) {
        zip(&mut value.shape, &expr.shape)
            .for_each(|(own, known)| known.iter().for_each(|&it| *own = Expr::i64(it)));
        value.length = fixed_bytes(expr).or(value.length);
    }
    value
}

/// An `I64`.
pub fn integer(cx: &mut Lowering, expr: &tree::Expr) -> Expr {
    evaluate(cx, expr).into_scalar().convert(hir::Type::I64)
}

/// A `Bool`.
pub fn condition(cx: &mut Lowering, expr: &tree::Expr) -> Expr {
    evaluate(cx, expr).into_truth()
}

/// The bytes of text whose length is a constant.
fn fixed_bytes(text: &tree::Expr) -> Option<Expr> {
    text.length.map(|it| Expr::i64(it * text.ty.width()))
}

/// The bytes of text that has this type and length. They are never negative.
pub fn text_length(cx: &mut Lowering, ty: Type, length: &tree::Expr) -> Expr {
    let length = text_bytes(ty, integer(cx, length).max(Expr::i64(0)));
    cx.keep(length)
}

fn operation(cx: &mut Lowering, expr: &tree::Expr) -> Value {
    let ty = expr.ty;
    let constant = |constant: &Constant, lowers: &[i64]| Value {
        length: fixed_bytes(expr),
        shape: expr.shape.iter().map(|it| Expr::i64(it.sure())).collect(),
        lowers: lowers.iter().copied().map(Expr::i64).collect(),
        ..Value::constant(ty, constant.clone())
    };
    match &*expr.kind {
        Typed::Constant(value) | Typed::Hollerith(value) => constant(value, &[]),
        Typed::Passed(_, value) => evaluate(cx, value),
        Typed::Rebased(value, lowers) => constant(value, lowers),
        Typed::Named(id) if let Some(&function) = cx.made.wrappers.get(id) => {
            Value::new(ty, Body::Scalar(cx.module.function_pointer(function)))
        }
        Typed::Named(id) => globals::symbol_value(cx, *id),
        Typed::Field(record, position) => {
            let (record, position) = (evaluate(cx, record), *position);
            records::across(cx, record, move |cx, record| records::field(cx, &record, position))
        }
        Typed::ComplexPart(whole, is_imaginary) => {
            let whole = evaluate(cx, whole);
            designator::complex_part(cx, whole, *is_imaginary)
        }
        Typed::Subscripted(array, subscripts) => subscripted(cx, array, subscripts, expr.span),
        Typed::Substring(text, [first, last]) => {
            let text = evaluate(cx, text);
            let skipped = first.as_ref().map_or(Expr::i64(1), |it| integer(cx, it)) - 1;
            let skipped = text_bytes(ty, skipped);
            let length = fixed_bytes(expr).unwrap_or_else(|| {
                let last =
                    last.as_ref().map_or(text.text_length(), |it| text_bytes(ty, integer(cx, it)));
                cx.keep((last - skipped.clone()).max(Expr::i64(0)))
            });
            designator::substring(cx, text, skipped, length, expr.span)
        }
        Typed::Parenthesized(inner) => {
            let value = evaluate(cx, inner);
            detached(cx, value)
        }
        Typed::Negate(operand) | Typed::Not(operand) => {
            let operand = evaluate(cx, operand);
            operators::opposite(cx, operand)
        }
        Typed::Binary(operator, [left, right]) => {
            let (left, right) = (evaluate(cx, left), evaluate(cx, right));
            operators::binary(cx, *operator, left, right, ty)
        }
        Typed::Convert(value, length) => {
            let (value, length) =
                (evaluate(cx, value), length.as_ref().map(|it| text_length(cx, ty, it)));
            let value = operators::convert(cx, value, ty);
            text::fitted(cx, value, length)
        }
        Typed::Array(items, length) => array_constructor(cx, expr, items, length.as_ref()),
        Typed::Structure(values) => {
            let given =
                values.iter().map(|(path, value)| (&path[..], evaluate(cx, value))).collect();
            constructor::structure(cx, ty, given)
        }
        Typed::Call(call) => reference(cx, call).sure(),
        Typed::Intrinsic(call) => intrinsic(cx, call, Some(expr)).sure(),
        // A statement function is expanded in place.
        Typed::Formula(id, arguments) => {
            let SymbolKind::Formula(formula) = cx.program()[*id].kind.clone() else {
                unreachable!("the symbol is a statement function")
            };
            let values = Vec::from_iter(zip(&formula.dummies, arguments).map(|(&dummy, it)| {
                let value = evaluate(cx, it);
                let value = text::fitted(cx, value, layout::fixed_layout(cx, dummy).length);
                (dummy, array::pin(cx, value))
            }));
            cx.bindings.extend(values);
            let value = evaluate(cx, &formula.body);
            detached(cx, value)
        }
    }
}

/// The same value, no longer a variable.
fn detached(cx: &mut Lowering, value: Value) -> Value {
    let ty = value.ty;
    match value.body {
        Body::Object(_) if !ty.is_plain() => array::copied(cx, &value),
        Body::Object(_) => array::elemental(cx, vec![value], ty, None, move |_, each| {
            Value::of(ty, each[0].scalar())
        }),
        _ => Value { lowers: Vec::new(), ..value },
    }
}

fn subscripted(
    cx: &mut Lowering,
    array: &tree::Expr,
    subscripts: &[Subscript],
    span: Span,
) -> Value {
    // In `a(:)%b(i)`, the subscripts are for each element's component.
    if let Typed::Field(records, position) = &*array.kind
        && records.rank() > 0
    {
        let (whole, position) = (evaluate(cx, records), *position);
        let picks = Vec::from_iter(
            subscripts.iter().flat_map(Subscript::operands).map(|it| Pick::One(integer(cx, it))),
        );
        return records::across(cx, whole, move |cx, record| {
            let own = records::field(cx, &record, position);
            designator::check_bounds(cx, &own, &picks, span);
            designator::section(cx, own, picks.clone())
        });
    }
    let whole = evaluate(cx, array);
    let holds_records = array.ty.derived().is_some();
    let pick = |(dimension, subscript): (usize, &Subscript)| match subscript {
        Subscript::Range(parts) => {
            let parts = parts.each_ref().map(|it| it.as_ref().map(|it| integer(cx, it)));
            designator::range(cx, &whole, dimension, parts)
        }
        Subscript::Index(index) => {
            let value = evaluate(cx, index);
            // A store to the array must not move what is yet to be stored.
            let may_move = (holds_records || index.rank() > 0 && array.ty.is_integer())
                && effects::is_read_within(cx.program(), array, index, index.rank() > 0);
            match index.rank() {
                0 if may_move => Pick::One(cx.keep(value.index())),
                0 => Pick::One(value.into_scalar().convert(hir::Type::I64)),
                _ if may_move => Pick::Vector(array::copied(cx, &value)),
                _ => Pick::Vector(value),
            }
        }
    };
    let picks = Vec::from_iter(subscripts.iter().enumerate().map(pick));
    designator::check_bounds(cx, &whole, &picks, span);
    designator::section(cx, whole, picks)
}

/// The start, the end and the step, each complete in itself.
pub fn bounds(cx: &mut Lowering, control: &Control) -> [Expr; 3] {
    let ty = cx.program()[control.variable].as_object().sure().ty.scalar();
    let mut bound =
        |it: &tree::Expr| cx.contained(|cx| evaluate(cx, it).into_scalar().convert(ty.clone()));
    [
        bound(&control.start),
        bound(&control.end),
        control.step.as_ref().map_or(Expr::int(1, ty.clone()), bound),
    ]
}

pub fn counted(variable: VarId, [start, limit, step]: [Expr; 3], body: Block, span: Span) -> Stmt {
    let hints = hir::LoopHints::default();
    Stmt::from(StmtKind::For(Box::new(hir::For {
        variable,
        start,
        relation: hir::Relation::Through,
        limit,
        step,
        body,
        hints,
    })))
    .at(span)
}

/// Declares the index of a loop that has it to itself.
pub fn new_index(cx: &mut Lowering, id: SymbolId) -> VarId {
    let ty = cx.program()[id].as_object().sure().ty;
    let variable = cx.variable_for(id, ty.scalar());
    cx.emit(Stmt::declare(variable));
    cx.bindings.insert(id, Value::at(ty, cx.module.place(variable)));
    variable
}

fn array_constructor(
    cx: &mut Lowering,
    array: &tree::Expr,
    items: &[tree::Item],
    length: Option<&tree::Expr>,
) -> Value {
    let is_stated = length.is_some();
    let length = fixed_bytes(array).or_else(|| length.map(|it| text_length(cx, array.ty, it)));
    if items.iter().all(|it| matches!(it, tree::Item::Value(_))) {
        let values =
            Vec::from_iter(items.iter().flat_map(tree::Item::operands).map(|it| evaluate(cx, it)));
        let length = length.or_else(|| values.first().and_then(|it| it.length.clone()));
        for value in values.iter().filter(|_| !is_stated) {
            checks::same_length(cx, value, values[0].text_length(), ITEMS);
        }
        return constructor::sized_array(cx, values, array.ty, length);
    }
    let length = length.or_else(|| array.ty.is_text().then(|| first_length(cx, &items[0])));
    let (buffer, result) = constructor::growing_array(cx, array.ty, length.clone());
    append_items(cx, items, &buffer, length.as_ref().filter(|_| !is_stated));
    result
}

/// The length that the first item has in the loops' first pass.
fn first_length(cx: &mut Lowering, item: &tree::Item) -> Expr {
    match item {
        tree::Item::Value(value) => {
            let length = evaluate(cx, value).text_length();
            cx.keep(length)
        }
        tree::Item::Loop(control, inner) => {
            let [start, ..] = bounds(cx, control);
            let index = new_index(cx, control.variable);
            cx.emit(cx.module.place(index).assign(start));
            first_length(cx, &inner[0])
        }
    }
}

/// `length` is that which each item must have.
fn append_items(cx: &mut Lowering, items: &[tree::Item], buffer: &Buffer, length: Option<&Expr>) {
    for item in items {
        cx.enclosed(|cx| match item {
            tree::Item::Value(value) => {
                let value = evaluate(cx, value);
                length
                    .into_iter()
                    .for_each(|it| checks::same_length(cx, &value, it.clone(), ITEMS));
                constructor::append(cx, value, buffer)
            }
            tree::Item::Loop(control, inner) => {
                let (limits, index) = (bounds(cx, control), new_index(cx, control.variable));
                let body = cx.block(|cx| append_items(cx, inner, buffer, length));
                cx.emit(counted(index, limits, body, cx.span));
            }
        });
    }
}

/// An argument that an elemental subroutine only reads has the value from before the first call.
fn arguments(
    cx: &mut Lowering,
    written: &[Option<tree::Expr>],
    is_changed: &dyn Fn(usize) -> bool,
) -> Vec<Option<Value>> {
    let given = || written.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)));
    let mut values =
        Vec::from_iter(written.iter().map(|it| it.as_ref().map(|it| evaluate(cx, it))));
    for (position, input) in given().filter(|it| !is_changed(it.0)) {
        let is_disturbed = given().any(|(at, output)| {
            is_changed(at)
                && output.rank() > 0
                && (effects::overlaps(cx.program(), output, input)
                    || input.rank() == 0
                        && effects::is_read_within(cx.program(), output, input, true))
        });
        if let Some(value) =
            values[position].as_mut().filter(|it| is_disturbed && !it.has(Attributes::OPTIONAL))
        {
            *value = array::copied(cx, value);
        }
    }
    values
}

/// The length and the shape of a result, where the caller must say them: for a function that has no
/// interface, and for one of gfortran's. Each dummy argument stands for its actual one meanwhile.
fn size_of_result(
    cx: &mut Lowering,
    procedure: &tree::Procedure,
    actuals: &[Option<Value>],
) -> (Option<Expr>, Vec<Expr>) {
    let is_asked = procedure.dummies.is_none() || procedure.is(Attributes::GFORTRAN);
    let Some(result) =
        procedure.result.filter(|_| is_asked).and_then(|it| cx.program()[it].as_object().cloned())
    else {
        return (None, Vec::new());
    };
    let is_named = |dummy: SymbolId| result.specification().iter().any(|it| it.mentions(dummy));
    for (&dummy, actual) in zip(procedure.dummies(), actuals) {
        if let Some(actual) = actual.clone().filter(|_| is_named(dummy)) {
            let value = as_dummy(cx, dummy, actual);
            cx.bindings.insert(dummy, value);
        }
    }
    let length = if let Length::Explicit(length) = &result.length {
        Some(text_length(cx, result.ty, length))
    } else {
        None
    };
    let bounds = if let tree::Bounds::Explicit(each) = &result.bounds { &each[..] } else { &[] };
    let extent = |(lower, upper): &(tree::Expr, Option<tree::Expr>)| {
        let extent = integer(cx, upper.as_ref().sure()) - integer(cx, lower) + 1;
        cx.keep(extent.max(Expr::i64(0)))
    };
    (length, bounds.iter().map(extent).collect())
}

/// An argument as a dummy sees it whose own bounds and length, where it states them, are constants.
fn as_dummy(cx: &mut Lowering, dummy: SymbolId, mut value: Value) -> Value {
    let (layout, object) =
        (layout::fixed_layout(cx, dummy), cx.program()[dummy].as_object().cloned().sure());
    if layout.attributes.intersects(Attributes::HOLDER) {
        return value;
    }
    if !layout.shape.is_empty() {
        let packed = array::contiguous(cx, value, false);
        let start = array::address(cx, &packed);
        value = layout::packed_at(
            cx,
            start,
            packed.ty,
            layout.length.clone().or(packed.length),
            layout.shape,
        );
    }
    let lowers = object.lowers().into_iter().map(|lower| Expr::i64(lower.unwrap_or(1))).collect();
    Value {
        lowers,
        length: layout.length.or(value.length.clone()),
        ..value.with(|it| it.whole = None)
    }
}

/// Calls one of the program's procedures, and takes its alternate returns.
pub fn reference(cx: &mut Lowering, call: &tree::Call) -> Option<Value> {
    let procedure = cx.program()[call.procedure].as_procedure().cloned().sure();
    let unpassed = match &call.route {
        Route::Binding(Owner::Unpassed(owner), _) | Route::Component(Owner::Unpassed(owner), _) => {
            Some(evaluate(cx, owner))
        }
        _ => None,
    };
    let changed = Vec::from_iter(procedure.dummies().iter().map(|&it| {
        call.is_elemental && procedure.is_subroutine && cx.program()[it].has(Attributes::OUT)
    }));
    let actuals = arguments(cx, &call.arguments, &|at| changed.get(at) == Some(&true));
    let (length, shape) = size_of_result(cx, &procedure, &actuals);
    let chosen = (!call.returns.is_empty()).then(|| cx.define(Expr::i32(0)));
    let callee = Target {
        chosen: chosen.clone(),
        length,
        shape,
        passings: call.arguments.iter().map(|it| it.as_ref()?.passing()).collect(),
        ..call::target(cx, call.procedure, &call.route, &actuals, unpassed.as_ref())
    };
    let result = call::invoke(cx, callee, actuals);
    for (number, &label) in (1..).zip(&call.returns) {
        let jump = StmtKind::Goto(cx.label(label));
        cx.emit(Stmt::when(chosen.clone()?.load().equals(Expr::i32(number)), vec![jump.into()]));
    }
    result
}

/// Calls an intrinsic procedure or a routine of a standard. A function's `result` gives its type.
pub fn intrinsic(
    cx: &mut Lowering,
    call: &tree::Intrinsic,
    result: Option<&tree::Expr>,
) -> Option<Value> {
    let row = crate::library::intrinsics::find(call.name)
        .filter(|it| it.class == crate::library::intrinsics::Class::ElementalSubroutine);
    let values =
        arguments(cx, &call.arguments, &|at| row.is_some_and(|it| it.parameters[at].has('!')));
    let spans = call.arguments.iter().map(|it| it.as_ref().map_or(cx.span, |it| it.span)).collect();
    super::intrinsics::perform(
        cx,
        super::intrinsics::Call {
            name: call.name,
            arguments: values,
            ty: result.map_or(Type::Null, |it| it.ty),
            span: result.map_or(cx.span, |it| it.span),
            spans,
        },
    )
}
