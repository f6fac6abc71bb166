//! Where each variable lies, and the storage of those that are static. A member of a common block or
//! of an equivalence is a variable of its own type, bound to an offset in storage that is only bytes.

use hir::{Access, Expr, Extent, Linkage, VarId};

use super::context::{Body, Lowering, Value};
use super::convention::{external_name, module_symbol};
use super::layout::Layout;
use super::object::Sure;
use super::{functions, layout};
use crate::tree::{Attributes, Overlay, OverlayId, ScopeKind, SymbolId, Type};

/// Where a variable lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Static,
    /// Old codes count on a large array keeping its value, and any procedure may be recursive.
    StaticIfFree,
    Automatic,
}

/// A larger variable is static, unless its procedure is meant to run twice at once.
const MOST_LOCAL_BYTES: u64 = 32 << 10;

fn own_home(cx: &Lowering, id: SymbolId) -> Home {
    let (program, options) = (cx.program(), cx.front.options);
    let (symbol, scope) = (&program[id], &program[program[id].scope]);
    if symbol.has(Attributes::DUMMY | Attributes::RESULT | Attributes::POINTEE)
        || scope.kind == ScopeKind::Construct
    {
        return Home::Automatic;
    }
    if symbol.has(Attributes::SAVE | Attributes::DATA)
        || symbol.initial().is_some()
        || scope.is_module()
    {
        return Home::Static;
    }
    let Some((bytes, _)) = program.storage(id) else { return Home::Automatic };
    let (ty, is_plain) =
        (symbol.as_object().map_or(Type::Null, |it| it.ty), !options.has_directives());
    let is_reentrant = |it: SymbolId| {
        program[it].as_procedure().is_some_and(|it| {
            it.prefixes.intersects(Attributes::RECURSIVE | Attributes::PURE | Attributes::ELEMENTAL)
        })
    };
    // `-fno-automatic` reaches into a procedure's blocks.
    let procedure = if options.saves_all {
        program[program.unit_of(symbol.scope)].procedure
    } else {
        scope.procedure
    };
    if scope.saves_all || scope.kind == ScopeKind::BlockData {
        Home::Static
    } else if scope.kind == ScopeKind::Program {
        let is_large = !symbol.is_described() && layout::fixed_layout(cx, id).stored.is_aggregate();
        if bytes > MOST_LOCAL_BYTES || is_plain && (is_large || symbol.has(Attributes::TARGET)) {
            Home::Static
        } else {
            Home::Automatic
        }
    } else if !is_plain || options.recursive || procedure.is_none_or(is_reentrant) {
        Home::Automatic
    } else if options.saves_all {
        Home::Static
    } else if bytes <= MOST_LOCAL_BYTES || program.needs_destruction(ty) {
        Home::Automatic
    } else if program.outwards(symbol.scope).any(|it| program[it].has_entries) {
        Home::Static
    } else {
        Home::StaticIfFree
    }
}

pub fn overlay_home(cx: &Lowering, id: OverlayId) -> Home {
    let overlay = &cx.program()[id];
    if overlay.common.is_some() {
        return Home::Static;
    }
    [Home::Static, Home::StaticIfFree]
        .into_iter()
        .find(|&home| overlay.members.iter().any(|&it| own_home(cx, it) == home))
        .unwrap_or(Home::Automatic)
}

pub fn overlay_of(cx: &Lowering, id: SymbolId) -> Option<(OverlayId, u64)> {
    let program = cx.program();
    if let Some(object) = program[id].as_object() {
        return object.overlay;
    }
    // A procedure pointer is never equivalenced, so it follows the members before it.
    let mut overlays = program[program[id].scope].overlays.iter();
    let &overlay = overlays.find(|&&it| program[it].members.contains(&id))?;
    let before = program[overlay].members.iter().take_while(|&&it| it != id);
    let end = before
        .filter_map(|&it| program.storage(it))
        .fold(0_u64, |end, (size, align)| end.next_multiple_of(align.into()) + size);
    Some((overlay, end.next_multiple_of(8)))
}

pub fn home(cx: &Lowering, id: SymbolId) -> Home {
    overlay_of(cx, id).map_or_else(|| own_home(cx, id), |(overlay, _)| overlay_home(cx, overlay))
}

/// The storage of a common block, or of a static equivalence.
pub fn static_overlay(cx: &mut Lowering, id: OverlayId) -> VarId {
    if let Some(&storage) = cx.made.overlays.get(&id) {
        return storage;
    }
    let Overlay { scope, common, label, size, members } = cx.program()[id].clone();
    let (first, ty) = (cx.program()[members[0]].name.clone(), hir::Type::U8.array(size));
    let linked = match (label, &common) {
        (Some(label), _) => Some(label.to_string()),
        (_, Some(block)) if block.is_empty() => Some("__BLNK__".into()),
        (_, Some(block)) => Some(external_name(cx.front.options, block)),
        _ => cx.program()[scope]
            .is_module()
            .then(|| module_symbol(cx.program(), scope, &format!("{}.shared", first.name))),
    };
    let global = hir::Global {
        is_local: linked.is_none(),
        symbol: linked.map(|it| hir::Symbol::new(it, Linkage::Common)).unwrap_or_default(),
        initializer: Some(Vec::new()),
        ..hir::Global::default()
    };
    let storage = common
        .as_ref()
        .and_then(|it| cx.made.commons.get(it))
        .copied()
        .unwrap_or_else(|| cx.module.global(ty.clone(), global));
    if cx.module.size_of(&cx.module[storage].ty) < Some(size) {
        cx.module[storage].ty = ty;
    }
    (cx.module[storage].align, cx.module[storage].span) = (Some(16), first.span);
    // A device has none of the program's own variables, unless a directive says so.
    cx.module[storage].global.iter_mut().for_each(|global| global.is_artificial = false);
    cx.made.commons.extend(common.map(|it| (it, storage)));
    cx.made.overlays.insert(id, storage);
    storage
}

/// A common block grows with each longer declaration, so its length is left open here.
pub fn overlay_address(cx: &Lowering, storage: VarId, offset: u64) -> Expr {
    let mut place = cx.module.place(storage);
    if cx.module[storage].global.is_some() {
        place.ty = hir::Type::Array(hir::Type::U8.into(), hir::Length::Unknown);
    }
    place.address().offset_bytes(Expr::i64(offset as i64))
}

/// The static storage in which a variable lies, if it shares that with others.
pub fn static_storage(cx: &Lowering, variable: VarId) -> Option<VarId> {
    cx.made.overlaid.get(&variable).map(|&(storage, _)| storage)
}

pub fn new_variable(cx: &mut Lowering, id: SymbolId, layout: &Layout) -> VarId {
    let variable = cx.variable_for(id, layout.stored.clone());
    if !layout.is_described() && layout.lowers.iter().any(|it| it.as_int() != Some(1)) {
        let bound = |it: &Expr| {
            it.as_variable()
                .map_or(hir::Bound::Fixed(it.as_int().unwrap_or(1) as i64), hir::Bound::Variable)
        };
        cx.module[variable].lower_bounds = layout.lowers.iter().map(bound).collect();
    }
    let shared = Attributes::EQUIVALENCE | Attributes::POINTEE | Attributes::LOCATED;
    cx.module[variable].is_exclusive =
        !layout.attributes.intersects(Attributes::TARGET | Attributes::VOLATILE | shared);
    variable
}

/// The variable of a symbol whose home is static.
pub fn static_variable(cx: &mut Lowering, id: SymbolId) -> VarId {
    if let Some(&variable) = cx.made.statics.get(&id) {
        return variable;
    }
    let variable = new_variable(cx, id, &layout::fixed_layout(cx, id));
    cx.made.statics.insert(id, variable);
    if let Some((overlay, offset)) = overlay_of(cx, id) {
        let storage = static_overlay(cx, overlay);
        cx.made.overlaid.insert(variable, (storage, offset));
        return variable;
    }
    let own = &cx.program()[id];
    let (name, scope) = (&own.name.name, &cx.program()[own.scope]);
    // C may define an interoperable variable too, if only one of the two initialises it.
    let linkage = if own.has(Attributes::BIND) && !scope.is_imported {
        Linkage::Common
    } else {
        Linkage::External
    };
    let label = own.as_object().and_then(|it| it.label.as_deref());
    let symbol = if scope.is_module() {
        hir::Symbol::new(
            label.map_or_else(|| module_symbol(cx.program(), own.scope, name), String::from),
            linkage,
        )
    } else {
        hir::Symbol::new(&**name, Linkage::Internal)
    };
    cx.module[variable].global = Some(hir::Global {
        symbol,
        initializer: (!scope.is_imported).then(Vec::new),
        is_local: !scope.is_module(),
        ..hir::Global::default()
    });
    variable
}

/// The global that holds a static variable, and the offset there.
pub fn static_location(cx: &mut Lowering, id: SymbolId) -> (VarId, u64) {
    let variable = static_variable(cx, id);
    cx.made.overlaid.get(&variable).copied().unwrap_or((variable, 0))
}

/// What shares its storage may be reached as any type.
pub fn untyped(value: Value) -> Value {
    value.with(|object| {
        [&mut object.first]
            .into_iter()
            .chain(&mut object.whole)
            .for_each(|place| place.access -= Access::TYPED)
    })
}

/// A Cray pointee. Each use of the value reads the pointer anew.
pub fn pointee(cx: &mut Lowering, id: SymbolId, layout: &Layout) -> Value {
    let pointer = symbol_value(cx, cx.program()[id].cray_pointer().sure());
    let address = pointer.scalar().convert(hir::Type::byte_pointer());
    match layout.ty {
        Type::Procedure(_) => Value::new(layout.ty, Body::Scalar(address)),
        _ => untyped(layout::object(cx, address.deref_as(layout.stored.clone()), layout)),
    }
}

/// What the name of a variable or of a procedure stands for.
pub fn symbol_value(cx: &mut Lowering, id: SymbolId) -> Value {
    if let Some(value) = cx.bindings.get(&id) {
        return value.clone();
    }
    if cx.program()[id].cray_pointer().is_some() {
        return pointee(cx, id, &layout::fixed_layout(cx, id));
    }
    if !cx.program()[id].is_variable() {
        let function = functions::function_of(cx, id);
        return Value::new(Type::Procedure(id), Body::Scalar(cx.module.function_pointer(function)));
    }
    let (variable, layout) = (static_variable(cx, id), layout::fixed_layout(cx, id));
    let Some(&(storage, offset)) = cx.made.overlaid.get(&variable) else {
        return layout::object(cx, cx.module.place(variable), &layout);
    };
    // Each thread must find its own copy, wherever the name is used.
    let is_shared =
        cx.module[storage].global.as_ref().is_some_and(|it| it.extent == Extent::Program);
    untyped(layout::object(
        cx,
        if is_shared {
            cx.module.place(variable)
        } else {
            overlay_address(cx, storage, offset).deref_as(layout.stored.clone())
        },
        &layout,
    ))
}
