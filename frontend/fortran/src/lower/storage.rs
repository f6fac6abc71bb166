//! Gives storage to the variables that are not static: locals, arguments, results and associate names.

use std::rc::Rc;

use hir::{Access, Block, DescriptorWord, Expr, Stmt, VarId};

use super::context::{Helper, Lowering, Value};
use super::convention::{Returning, by_value, has_described_length};
use super::globals::{Home, untyped};
use super::layout::Layout;
use super::object::{packed_strides, table_word, text_bytes, word};
use super::{
    array, c_descriptors, checks, expr, globals, layout, lifecycle, memory, presets, ranks, records,
};
use crate::lower::object::Sure;
use crate::tree;
use crate::tree::{
    Attributes, Bounds, Length, OverlayId, Procedure, ScopeId, ScopeKind, SymbolId, Type,
};

/// A larger variable that cannot be static lies on the heap: a few would fill a thread's stack.
const MOST_REENTRANT_STACK_BYTES: u64 = 256 << 10;

/// Of the largest result that can share its storage with one of another type.
const RESULT_BYTES: u64 = 32;

/// Gives a result that is returned as a value room for those of the other entries.
pub fn shared_result(cx: &mut Lowering, variable: VarId) {
    let bytes = cx.module.size_of(&cx.module[variable].ty).unwrap_or(0).max(RESULT_BYTES);
    let storage = cx.module.declare(&mut cx.out, hir::Type::U8.array(bytes));
    cx.module[storage].align = Some(16);
    cx.emit(Stmt::bind(variable, cx.module.address(storage)));
}

/// Gives a scope's variables their storage, and returns the statements that do that once
/// `inside` has run, as the operands of its directives may add to them.
pub fn with_variables<T>(
    cx: &mut Lowering,
    scope: ScopeId,
    inside: impl FnOnce(&mut Lowering) -> T,
) -> (Block, T) {
    let symbols = cx.program()[scope].symbols.clone();
    symbols.iter().for_each(|it| _ = cx.bindings.remove(it));
    for overlay in cx.program()[scope].overlays.clone() {
        if globals::overlay_home(cx, overlay) != Home::Static {
            cx.made.overlays.remove(&overlay);
        }
    }
    (cx.hooks.declarations)(cx, scope);
    symbols.into_iter().for_each(|it| ensure(cx, it));
    let result = inside(cx);
    cx.bounds.remove(&scope);
    (cx.prologues.remove(&scope).unwrap_or_default(), result)
}

/// Gives storage to all that an expression names.
pub fn ensure_named(cx: &mut Lowering, expr: &tree::Expr) {
    expr.each(&mut |it| match &*it.kind {
        tree::ExprKind::Named(id) => ensure(cx, *id),
        tree::ExprKind::Call(call) => ensure(cx, call.procedure),
        _ => {}
    });
}

/// Gives a symbol its storage in its scope's prologue, unless it has that or needs none.
pub fn ensure(cx: &mut Lowering, id: SymbolId) {
    let symbol = cx.program()[id].clone();
    if cx.bindings.contains_key(&id)
        || cx.program()[symbol.scope].kind == ScopeKind::Construct
        || !symbol.is_variable() && !symbol.has(Attributes::DUMMY)
        || symbol.has(Attributes::POINTEE) && cx.program()[symbol.scope].is_module()
    {
        return;
    }
    if globals::home(cx, id) == Home::Static {
        globals::static_variable(cx, id);
        return;
    }
    symbol
        .as_object()
        .into_iter()
        .flat_map(|it| it.specification())
        .for_each(|it| ensure_named(cx, it));
    symbol.cray_pointer().into_iter().for_each(|it| ensure(cx, it));
    let span = std::mem::replace(&mut cx.span, symbol.name.span);
    let (value, block) = cx.gather(|cx| new_local(cx, id));
    cx.span = span;
    cx.bindings.insert(id, value);
    cx.prologues.entry(symbol.scope).or_default().extend(block);
}

/// Evaluates a bound or an extent in a scope's prologue, unless that has it already. Arrays of one
/// shape then have the same variables, so a kernel takes those once and works out one offset for all.
fn shared_bound(
    cx: &mut Lowering,
    scope: ScopeId,
    evaluate: impl FnOnce(&mut Lowering) -> Expr,
) -> Expr {
    let (kept, block) = cx.gather(|cx| {
        let value = evaluate(cx);
        let mut known = cx.bounds.get(&scope).into_iter().flatten();
        if let Some([_, kept]) = known.find(|[other, _]| hir::same(other, &value)) {
            return kept.clone();
        }
        let kept = cx.keep(value.clone());
        if kept.as_int().is_none() {
            cx.bounds.entry(scope).or_default().push([value, kept.clone()]);
        }
        kept
    });
    cx.prologues.entry(scope).or_default().extend(block);
    kept
}

/// A layout whose bounds and length are evaluated now.
fn evaluated_layout(cx: &mut Lowering, id: SymbolId) -> Layout {
    let Some(object) = cx.program()[id].as_object().cloned() else {
        return layout::fixed_layout(cx, id);
    };
    // The results of all entries have one length.
    let owner = own_procedure(cx)
        .and_then(|it| it.result)
        .filter(|_| cx.program()[id].has(Attributes::RESULT))
        .unwrap_or(id);
    let length = match &object.length {
        Length::Explicit(length) => Some(expr::text_length(cx, object.ty, length)),
        Length::Assumed
            if own_procedure(cx).is_some_and(|it| has_described_length(&it, &cx.program()[id])) =>
        {
            let address = cx.parameter(id, false, hir::Type::byte_pointer());
            Some(c_descriptors::header_word(
                cx,
                cx.module.load(address),
                DescriptorWord::ElementBytes,
            ))
        }
        Length::Assumed => {
            let parameter = cx.parameter(owner, true, hir::Type::I64);
            let length = cx.module.load(parameter);
            Some(if object.ty.width() == 1 {
                length
            } else {
                cx.keep(text_bytes(object.ty, length))
            })
        }
        _ => None,
    };
    let (mut lowers, mut shape) = (Vec::new(), Vec::new());
    let scope = cx.program()[id].scope;
    let kept = |cx: &mut Lowering, bound| shared_bound(cx, scope, |cx| expr::integer(cx, bound));
    match &object.bounds {
        Bounds::Assumed(each) => lowers.extend(each.iter().map(|it| kept(cx, it))),
        Bounds::Deferred(_) => {}
        Bounds::Explicit(each) => {
            for (lower, upper) in each {
                let lower = kept(cx, lower);
                shape.push(upper.as_ref().map_or(Expr::i64(-1), |it| {
                    shared_bound(cx, scope, |cx| {
                        (expr::integer(cx, it) - (lower.clone() - 1)).max(Expr::i64(0))
                    })
                }));
                lowers.push(lower);
            }
        }
    }
    layout::layout_with(cx, id, length, lowers, shape)
}

pub fn own_procedure(cx: &Lowering) -> Option<Rc<Procedure>> {
    cx.program()[cx.frame.procedure?].as_procedure().cloned()
}

fn new_local(cx: &mut Lowering, id: SymbolId) -> Value {
    let (symbol, procedure) = (cx.program()[id].clone(), own_procedure(cx));
    if !symbol.is_variable() {
        return dummy_procedure(cx, id);
    }
    let layout = evaluated_layout(cx, id);
    if symbol.has(Attributes::POINTEE) {
        return globals::pointee(cx, id, &layout);
    }
    let variable = globals::new_variable(cx, id, &layout);
    let value = layout::object(cx, cx.module.place(variable), &layout);
    match (procedure, globals::overlay_of(cx, id)) {
        (Some(own), _) if own.dummies().contains(&id) => {
            return receive(cx, &own, id, variable, value, &layout);
        }
        (Some(own), _) if own.result == Some(id) => {
            result_storage(cx, &own, id, variable, &value, &layout)
        }
        (Some(own), _) if symbol.has(Attributes::DUMMY | Attributes::RESULT) => {
            return of_other_entry(cx, &own, variable, value, &layout);
        }
        (_, Some((overlay, offset))) => {
            let storage = local_overlay(cx, overlay);
            cx.emit(Stmt::bind(variable, globals::overlay_address(cx, storage, offset)));
            let value = untyped(value);
            if layout.ty.derived().is_some() {
                lifecycle::initialize(cx, &value);
            }
            return value;
        }
        _ => automatic(cx, id, variable, &value, &layout),
    }
    let is_main = cx.program()[symbol.scope].kind == ScopeKind::Program;
    // Without directives it would be static, and programs come to count on its zeros.
    if is_main && layout.stored.is_aggregate() && !layout.is_described() && layout.is_fixed() {
        cx.emit(cx.module.place(variable).assign(Expr::zero(layout.stored.clone())));
    }
    preset(cx, &value);
    lifecycle::initialize(cx, &value);
    // A main program's variables are saved, so they are never finalised.
    if !symbol.has(Attributes::RESULT) && !is_main {
        cx.defer(|cx| lifecycle::destroy(cx, &value));
    }
    value
}

fn automatic(cx: &mut Lowering, id: SymbolId, variable: VarId, value: &Value, layout: &Layout) {
    let is_large = cx.module.size_of(&layout.stored) > Some(MOST_REENTRANT_STACK_BYTES);
    let scope = cx.program()[id].scope;
    let is_of_procedure = cx.program()[scope].procedure.is_some();
    let start = if globals::home(cx, id) == Home::StaticIfFree {
        Some(memory::static_or_heap(cx, &layout.stored))
    } else {
        ((is_large || !layout.is_fixed()) && !layout.is_described()).then(|| {
            // A pure procedure offloads nothing.
            let is_managed = cx.front.options.manages_automatic_arrays
                && is_of_procedure
                && !cx.program().is_pure(scope);
            memory::automatic_storage(
                cx,
                value.size() * layout::element_bytes(cx, value),
                is_managed,
            )
        })
    };
    if let Some(start) = start {
        cx.module[variable].outside |= hir::Outside::PRIVATE;
        return cx.emit(Stmt::bind(variable, start).at(cx.span));
    }
    cx.emit(Stmt::declare(variable).at(cx.span));
    // Old codes read what they never set, and the optimiser would delete what depends on it.
    if !layout.stored.is_aggregate() && is_of_procedure {
        cx.emit(cx.module.place(variable).assign(Expr::zero(layout.stored.clone())));
    }
}

fn local_overlay(cx: &mut Lowering, id: OverlayId) -> VarId {
    if let Some(&storage) = cx.made.overlays.get(&id) {
        return storage;
    }
    let ty = hir::Type::U8.array(cx.program()[id].size);
    let storage = cx.module.temporary(ty.clone());
    cx.module[storage].align = Some(16);
    cx.made.overlays.insert(id, storage);
    let stmt = if globals::overlay_home(cx, id) == Home::StaticIfFree {
        Stmt::bind(storage, memory::static_or_heap(cx, &ty))
    } else {
        Stmt::declare(storage)
    };
    cx.emit(stmt);
    storage
}

fn dummy_procedure(cx: &mut Lowering, id: SymbolId) -> Value {
    let (is_optional, parameter) = (
        cx.program()[id].has(Attributes::OPTIONAL),
        cx.parameter(id, false, hir::Type::byte_pointer()),
    );
    let present = is_optional.then(|| !cx.module.load(parameter).is_zero());
    Value::at(Type::Procedure(id), cx.module.place(parameter)).with(|it| {
        it.attributes.set(Attributes::OPTIONAL, is_optional);
        it.present = present;
    })
}

pub fn variable_of(cx: &mut Lowering, id: SymbolId) -> VarId {
    ensure(cx, id);
    match cx.bindings.get(&id).and_then(Value::as_object) {
        Some(object) => object.whole.as_ref().unwrap_or(&object.first).as_variable().sure(),
        None => globals::static_variable(cx, id),
    }
}

/// Makes a dummy argument's variable stand for what the caller passed.
pub fn receive(
    cx: &mut Lowering,
    procedure: &Procedure,
    id: SymbolId,
    variable: VarId,
    mut value: Value,
    layout: &Layout,
) -> Value {
    if let Some(ty) = by_value(procedure, layout) {
        let parameter = cx.parameter(id, false, ty.clone());
        cx.emit(Stmt::declare(variable));
        let mut place = cx.module.place(variable);
        if layout.ty.is_text() {
            place = place.address().deref_as(ty);
        }
        cx.emit(place.assign(cx.module.load(parameter)));
        return {
            own_value(cx, &value, Expr::bool(true));
            value
        };
    }
    let parameter = cx.parameter(id, false, hir::Type::byte_pointer());
    let (mut address, attributes) = (cx.module.load(parameter), layout.attributes);
    let is_interoperable = procedure.is(Attributes::BIND);
    if attributes.contains(Attributes::ANY_RANK) {
        let header = if is_interoperable {
            c_descriptors::header_word(cx, address.clone(), DescriptorWord::Table)
                .convert(hir::Type::I64)
        } else {
            let header = cx.parameter(id, true, hir::Type::I64);
            cx.module.load(header)
        };
        address = ranks::widened(cx, address, header.clone(), layout);
        value = value.with(|object| object.header = Some(header));
    } else if !layout.is_described() && has_described_length(procedure, &cx.program()[id]) {
        address = c_descriptors::sequence_from_c(cx, address, layout);
    }
    cx.module[parameter].is_restrict = !attributes.intersects(
        Attributes::TARGET | Attributes::VOLATILE | Attributes::POINTER | Attributes::LOCATED,
    );
    let mut present = Expr::bool(true);
    if attributes.contains(Attributes::OPTIONAL) {
        present = cx.keep(!address.clone().is_zero());
        value = value.with(|object| object.present = Some(present.clone()));
    }

    let passed = address.clone().deref_as(layout.stored.clone());
    if layout.is_described() && !attributes.intersects(Attributes::HOLDER) {
        let may_have_gaps = is_interoperable && attributes.contains(Attributes::CONTIGUOUS);
        let mut given = layout.clone();
        given.attributes.set(
            Attributes::CONTIGUOUS,
            attributes.contains(Attributes::CONTIGUOUS) && !may_have_gaps,
        );
        receive_descriptor(cx, variable, &passed, present.clone(), &given);
        if may_have_gaps {
            let own = cx.module.place(variable);
            let packed =
                c_descriptors::packed_for_call(cx, own.clone().load(), present.clone(), layout);
            array::describe(cx, &own, &packed);
        }
    } else if attributes.contains(Attributes::VALUE) {
        cx.emit(Stmt::declare(variable));
        cx.when(present.clone(), |cx| {
            array::copy_bytes(cx, &value, &layout::object(cx, passed, layout))
        });
    } else if layout.is_described() && attributes.contains(Attributes::OPTIONAL) {
        // Directives read a descriptor without asking whether it is there.
        let absent = cx.define(Expr::zero(layout.stored.clone())).address();
        let absent = absent.convert(address.ty.clone());
        cx.emit(Stmt::bind(variable, present.clone().select(address, absent)));
    } else {
        cx.module[variable].is_optional = attributes.contains(Attributes::OPTIONAL);
        cx.emit(Stmt::bind(variable, address));
    }
    checks::received_length(cx, procedure, id, layout, present.clone());
    if attributes.contains(Attributes::VALUE) {
        own_value(cx, &value, present.clone());
    }
    let is_sized = value.shape.last().and_then(Expr::as_int) != Some(-1);
    if attributes & (Attributes::IN | Attributes::OUT | Attributes::POINTER) == Attributes::OUT
        && is_sized
    {
        let (_, reset) = cx.gather(|cx| {
            lifecycle::destroy(cx, &value);
            if value.holder().is_none() {
                lifecycle::initialize(cx, &value);
            }
        });
        cx.out.extend((!reset.is_empty()).then(|| Stmt::when(present, reset)));
    }
    value
}

/// Makes an argument with `value` independent of the data that the caller's object owns.
fn own_value(cx: &mut Lowering, value: &Value, present: Expr) {
    let descriptor = value.as_object().and_then(|object| object.whole.clone());
    if let Some(descriptor) = descriptor.filter(|_| value.dynamic().is_some()) {
        let (bytes, data) = (
            value.size() * layout::element_bytes(cx, value),
            word(&descriptor, DescriptorWord::Data),
        );
        let memory = memory::scratch(cx, bytes.clone());
        memory::move_bytes(cx, memory.clone(), data.clone().load(), bytes);
        cx.emit(data.assign(memory));
    } else if !cx.program().owns_memory(value.ty) {
        return;
    }
    cx.when(present.clone(), |cx| array::apply(cx, Helper::Duplicate, value));
    cx.defer(|cx| cx.when(present, |cx| array::release_components(cx, value)))
}

/// Copies the caller's descriptor, with the dummy's own lower bounds.
fn receive_descriptor(
    cx: &mut Lowering,
    variable: VarId,
    passed: &hir::Place,
    present: Expr,
    layout: &Layout,
) {
    let own = cx.module.place(variable);
    cx.module[variable].is_restrict = true;
    cx.emit(Stmt::declare(variable));
    cx.emit(own.clone().assign(Expr::zero(own.ty.clone())));
    let mut actual = layout::object(cx, passed.clone(), layout);
    if !layout.shape.is_empty() {
        let strides = packed_strides(layout::element_bytes(cx, &actual), &layout.shape);
        actual =
            Value { shape: layout.shape.clone(), ..actual.with(|object| object.strides = strides) };
    }
    cx.when(present, |cx| {
        array::describe(cx, &own, &actual);
        if layout.is_polymorphic || layout.ty == Type::Unlimited {
            cx.emit(table_word(&own).assign(table_word(passed).load()));
        }
    })
}

pub fn result_storage(
    cx: &mut Lowering,
    procedure: &Procedure,
    id: SymbolId,
    variable: VarId,
    value: &Value,
    layout: &Layout,
) {
    let returning = super::convention::returning(cx.program(), procedure, id);
    if returning == Returning::Value {
        match cx.program()[cx.program()[id].scope].has_entries {
            true => shared_result(cx, variable),
            false => cx.emit(Stmt::declare(variable)),
        }
        return;
    }
    cx.module[variable].outside |= hir::Outside::PRIVATE;
    let parameter = cx.parameter(id, false, hir::Type::byte_pointer());
    let address = cx.module.load(parameter);
    if returning == Returning::Buffer || layout.is_described() {
        cx.emit(Stmt::bind(variable, address));
        return;
    }
    let memory = memory::allocate_bytes(cx, cx.module.size(&layout.stored));
    cx.emit(Stmt::bind(variable, memory.clone()));
    let descriptor = address.deref_as(layout::descriptor_type(
        cx,
        layout.ty,
        layout.length.as_ref(),
        layout.rank,
        true,
        false,
    ));
    array::describe(cx, &descriptor, value);
    cx.emit(word(&descriptor, DescriptorWord::Data).assign(memory));
}

/// Another entry's result shares the storage of this one's. Its arguments are never used here,
/// but bounds may mention them, so they read as zero.
pub fn of_other_entry(
    cx: &mut Lowering,
    procedure: &Procedure,
    variable: VarId,
    value: Value,
    layout: &Layout,
) -> Value {
    if layout.attributes.contains(Attributes::RESULT) {
        let own = variable_of(cx, procedure.result.sure());
        cx.emit(Stmt::bind(variable, cx.module.address(own)));
        return value.with(|object| object.first.access -= Access::TYPED);
    }
    let is_small = layout.is_fixed() && layout.shape.is_empty();
    let address = if is_small {
        cx.define(Expr::zero(layout.stored.clone())).address()
    } else {
        Expr::null()
    };
    cx.emit(Stmt::bind(variable, address));
    let is_optional = layout.attributes.contains(Attributes::OPTIONAL);
    value.with(|object| object.present = is_optional.then(|| Expr::bool(false)))
}

/// Whether a place is the same object for as long as a name may be associated with it.
fn stays_put(cx: &Lowering, place: &hir::Place) -> bool {
    use hir::{ExprKind, PlaceKind};
    let is_pointer = matches!(&place.ty, hir::Type::Descriptor(it) if !it.owns_data)
        && !place.as_variable().is_some_and(|it| cx.module[it].is_restrict);
    !is_pointer
        && match &place.kind {
            PlaceKind::Var(_) => true,
            PlaceKind::Field(base, _) | PlaceKind::Described(base, _) => stays_put(cx, base),
            PlaceKind::Deref(address) => {
                let address =
                    if let ExprKind::Convert(inner) = &address.kind { inner } else { address };
                matches!(&address.kind, ExprKind::Load(word) if matches!(word.kind, PlaceKind::Described(..)) && stays_put(cx, word))
            }
            _ => false,
        }
}

/// A variable that stands for an object until the end of the block, as an associate name does.
pub fn alias(cx: &mut Lowering, id: SymbolId, target: Value) -> Value {
    let tree::Object { ty, is_polymorphic, .. } = **cx.program()[id].as_object().sure();
    // Programs call bindings of a constructor's value, and other compilers let those change it.
    let is_record = target.as_constant().is_some() && target.rank() == 0 && ty.derived().is_some();
    let mut target =
        if is_record { array::copied(cx, &target) } else { array::in_memory(cx, target) };
    if target.has(Attributes::ANY_RANK) {
        target = ranks::selected(cx, id, target);
        if cx.program()[id].has(Attributes::ANY_RANK | Attributes::HOLDER) {
            cx.bindings.insert(id, target.clone());
            return target;
        }
    }
    let object = target.as_object().sure();
    let mut attributes = object.part(object.first.clone()).attributes;
    // A variable that a kernel has set cannot pass to the next, so `kernels` would be one launch.
    if cx.directives.around.shares_arrays
        && !is_polymorphic
        && ty == target.ty
        && target.length.is_none()
        && object.dynamic.is_none()
    {
        let place = object.whole.as_ref().or((target.rank() == 0).then_some(&object.first));
        if place.is_some_and(|it| stays_put(cx, it)) {
            let value = target.with(|it| (it.attributes, it.present) = (attributes, None));
            cx.bindings.insert(id, value.clone());
            return value;
        }
    }
    attributes.set(
        Attributes::CONTIGUOUS,
        object.is_contiguous && (object.dynamic.is_none() || is_polymorphic),
    );
    let (rank, length) =
        (target.rank(), target.length.clone().filter(|length| length.as_int().is_some()));
    let is_described = rank > 0 || is_polymorphic || ty.is_text() && length.is_none();
    let stored = if is_described {
        layout::descriptor_type(cx, ty, length.as_ref(), rank, false, is_polymorphic)
    } else {
        layout::lowered(cx, ty, length.as_ref())
    };
    let variable = cx.variable_for(id, stored.clone());
    if is_described {
        cx.emit(Stmt::declare(variable));
        cx.module[variable].is_restrict = true;
        let descriptor = cx.module.place(variable);
        if is_polymorphic {
            array::describe_with_type(cx, &descriptor, &target)
        } else {
            array::describe(cx, &descriptor, &target)
        };
        if let Some(header) =
            object.header.clone().filter(|_| ty == Type::Unlimited && !is_polymorphic)
        {
            c_descriptors::set_header(cx, &descriptor, header);
        }
    } else {
        cx.emit(Stmt::bind(variable, object.first.clone().address()));
    }
    let layout = Layout {
        ty,
        is_polymorphic,
        length,
        rank,
        lowers: Vec::new(),
        shape: Vec::new(),
        stored,
        attributes,
    };
    let mut value = layout::object(cx, cx.module.place(variable), &layout);
    for (extent, known) in std::iter::zip(&mut value.shape, &target.shape)
        .filter(|(_, known)| known.as_int().is_some())
    {
        *extent = known.clone();
    }
    cx.bindings.insert(id, value.clone());
    value
}

/// Gives a new variable what `-finit-real=` and its kin ask for, before its type's defaults are stored.
fn preset(cx: &mut Lowering, value: &Value) {
    let wanted = &cx.front.options.presets;
    match (value.ty, wanted.character, presets::of_plain(cx, value.ty)) {
        _ if value.has(Attributes::HOLDER) => {}
        (ty, _, Some(constant)) => array::copy_bytes(cx, value, &Value::constant(ty, constant)),
        (Type::Character, Some(byte), _) => {
            let (start, bytes) =
                (array::address(cx, value), value.size() * layout::element_bytes(cx, value));
            memory::fill_bytes(cx, start, byte, bytes);
        }
        (Type::Derived(_), ..) if wanted.reaches_components => {
            cx.each(&value.shape, |cx, indices| {
                let element = array::element(cx, value, indices);
                records::components(cx, &element)
                    .iter()
                    .for_each(|(_, component)| preset(cx, component));
            })
        }
        _ => {}
    }
}
