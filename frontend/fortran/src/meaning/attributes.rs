//! Which attributes go together, and what each asks of an object's type, shape and place.

use directives::Result;

use super::context::Context;
use crate::library;
use crate::options::Revision;
use crate::tree::Attributes as A;
use crate::tree::{
    Bounds, Derived, Ident, Length, Object, Origin, Program, ScopeKind, Symbol, SymbolId,
    SymbolKind, Type,
};

const fn any(attributes: &[A]) -> A {
    let (mut all, mut position) = (A::empty(), 0);
    while position < attributes.len() {
        (all, position) = (all.union(attributes[position]), position + 1);
    }
    all
}

/// Nothing has an attribute on the left, and one on its right too.
#[rustfmt::skip]
const CONFLICTS: &[(A, A)] = &[
    (A::CRAY_POINTER, any(&[A::POINTEE, A::HOLDER, A::PARAMETER, A::EXTERNAL, A::INTRINSIC])),
    (A::POINTEE, any(&[A::HOLDER, A::TARGET, A::PARAMETER, A::DUMMY, A::RESULT, A::SAVE, A::BIND, A::INTRINSIC])),
    (A::POINTEE, any(&[A::COMMON, A::EQUIVALENCE, A::DATA])),
    (A::PARAMETER, any(&[A::HOLDER, A::TARGET, A::DUMMY, A::RESULT, A::SAVE, A::VALUE, A::VOLATILE, A::ASYNCHRONOUS, A::PROTECTED, A::BIND])),
    (A::PARAMETER, any(&[A::EXTERNAL, A::INTRINSIC, A::COMMON, A::EQUIVALENCE, A::NAMELIST])),
    (A::POINTER, any(&[A::ALLOCATABLE, A::TARGET, A::VALUE, A::EQUIVALENCE, A::INTRINSIC])),
    (A::ALLOCATABLE, any(&[A::VALUE, A::COMMON, A::EQUIVALENCE, A::DATA, A::EXTERNAL, A::BIND, A::CONTIGUOUS])),
    (A::DUMMY, any(&[A::SAVE, A::COMMON, A::EQUIVALENCE, A::DATA, A::INTRINSIC])),
    (A::RESULT, any(&[A::SAVE, A::COMMON, A::EQUIVALENCE, A::DATA, A::INTRINSIC, A::BIND])),
    (A::COMMON, any(&[A::SAVE, A::PROTECTED, A::BIND, A::INTRINSIC])),
    (A::EQUIVALENCE, any(&[A::TARGET, A::BIND, A::EXTERNAL, A::INTRINSIC])),
    (A::VALUE, any(&[A::OUT, A::VOLATILE, A::EXTERNAL])),
    (A::EXTERNAL, any(&[A::INTRINSIC, A::TARGET, A::VOLATILE, A::ASYNCHRONOUS, A::NAMELIST, A::CONTIGUOUS])),
    (A::INTRINSIC, any(&[A::SAVE, A::TARGET, A::VOLATILE, A::ASYNCHRONOUS, A::PROTECTED, A::ALLOCATABLE])),
    (A::INTRINSIC, any(&[A::NAMELIST, A::DATA, A::BIND])),
    (A::NOPASS, A::all()),
    (A::PASS, A::all()),
    (A::TYPE_PARAMETER, A::all()),
    (A::ANY_DATA, any(&[A::HOLDER, A::VALUE, A::EXTERNAL, A::ANY_RANK])),
    (any(&[A::DEFERRED, A::ABSTRACT, A::NON_OVERRIDABLE]), A::all()),
];

pub fn check_symbol(cx: &mut Context, id: SymbolId) -> Result<()> {
    let symbol = cx.program[id].clone();
    let (name, span) = (&symbol.name.name, symbol.name.span);
    if name.starts_with('/') {
        ensure!(
            cx,
            (A::SAVE | A::BIND).contains(symbol.attributes),
            span,
            "a common block takes only `save` and `bind(c)`"
        );
        return Ok(());
    }
    if let Some((one, others)) =
        CONFLICTS.iter().find(|(one, others)| symbol.has(*one) && symbol.has(*others))
    {
        let (one, other) = (symbol.attributes & *one, symbol.attributes & *others);
        ensure!(
            cx,
            *others != A::all(),
            span,
            "`{}` is only for the members of a derived type",
            one.spelling()
        );
        fail!(
            cx,
            span,
            "`{name}` cannot have both `{}` and `{}`",
            one.spelling(),
            other.spelling()
        );
    }
    let for_dummies = symbol.attributes & (A::INTENT | A::OPTIONAL | A::VALUE | A::ANY_DATA);
    ensure!(
        cx,
        for_dummies.is_empty() || symbol.has(A::DUMMY),
        span,
        "`{name}` is no dummy argument, so it cannot have `{}`",
        for_dummies.spelling()
    );
    let scope = &cx.program[symbol.scope];
    let is_in_module = scope.is_module();
    ensure!(
        cx,
        !symbol.has(A::PROTECTED) || is_in_module && symbol.is_variable(),
        span,
        "only a module's variable can be protected"
    );
    match &symbol.kind {
        SymbolKind::Object(object) => {
            check_form(cx, &symbol, object)?;
            check_variable(cx, &symbol, object)
        }
        SymbolKind::Procedure(procedure) => {
            let for_data = symbol.attributes
                & (A::INTENT
                    | A::SAVE
                    | A::COMMON
                    | A::DATA
                    | A::RESULT
                    | A::TARGET
                    | A::VOLATILE
                    | A::ALLOCATABLE
                    | A::VALUE
                    | A::NAMELIST
                    | A::EQUIVALENCE
                    | A::ASYNCHRONOUS);
            ensure!(
                cx,
                for_data.is_empty() || symbol.has(A::POINTER),
                span,
                "`{name}` is a procedure, so it cannot have `{}`",
                for_data.spelling()
            );
            // Only Fortran 2003 allowed it.
            let is_shared = symbol.has(A::COMMON) && cx.options.revision != Revision::F2003;
            cx.frown(is_shared, span, "a procedure pointer in a common block")?;
            ensure!(
                cx,
                cx.facts(id).is_none_or(|it| it.dimensions.is_none()),
                span,
                "a function that returns an array needs an explicit interface"
            );
            ensure!(
                cx,
                procedure.origin != Origin::Held || !procedure.is(A::ELEMENTAL),
                span,
                "a dummy procedure or a procedure pointer cannot be elemental"
            );
            let is_named = cx.facts(id).is_some_and(|it| it.binding.is_some());
            ensure!(
                cx,
                !is_named || matches!(procedure.origin, Origin::External | Origin::Module),
                span,
                "only an external or a module procedure can have a binding's name"
            );
            let result = procedure
                .result
                .filter(|_| procedure.dummies.is_none())
                .and_then(|it| cx.program[it].as_object());
            ensure!(
                cx,
                result.is_none_or(|it| it.length != Length::Deferred && !it.is_polymorphic),
                span,
                "such a result needs an explicit interface"
            );
            Ok(())
        }
        SymbolKind::Namelist(members) => {
            members.iter().try_for_each(|&member| check_member(cx, id, member))
        }
        SymbolKind::Intrinsic => {
            super::intrinsics::check_age(cx, name, span)?;
            let is_subroutine = library::intrinsics::find(name)
                .is_some_and(|it| it.class == library::intrinsics::Class::Subroutine);
            ensure!(cx, cx.facts(id).is_none_or(|it| it.dimensions.is_none() && (it.ty.is_none() || !is_subroutine)), span, "an intrinsic procedure has no bounds, and a subroutine no type");
            Ok(())
        }
        _ => Ok(()),
    }
}

/// What holds for components too.
pub fn check_form(cx: &mut Context, symbol: &Symbol, object: &Object) -> Result<()> {
    let span = symbol.name.span;
    let derived = object.ty.derived().map(|it| &cx.program[it]);
    let (is_abstract, is_extensible) = (
        derived.is_some_and(|it| it.attributes.contains(A::ABSTRACT)),
        derived.is_none_or(Derived::is_extensible),
    );
    ensure!(
        cx,
        !symbol.attributes.contains(A::HOLDER),
        span,
        "nothing is both allocatable and a pointer"
    );
    ensure!(
        cx,
        !object.is_polymorphic || symbol.has(A::HOLDER | A::DUMMY),
        span,
        "this must be allocatable, a pointer or a dummy argument"
    );
    ensure!(
        cx,
        if object.is_polymorphic { is_extensible } else { !is_abstract },
        span,
        "`class` needs an extensible type, and an abstract type needs `class`"
    );
    ensure!(
        cx,
        object.length != Length::Deferred || symbol.has(A::HOLDER),
        span,
        "only an allocatable or a pointer can have a deferred length"
    );
    ensure!(
        cx,
        object.length != Length::Assumed || symbol.has(A::DUMMY | A::RESULT),
        span,
        "only an argument, a result or a constant can have an assumed length"
    );
    ensure!(
        cx,
        !symbol.has(A::CONTIGUOUS)
            || object.rank() > 0
                && (symbol.has(A::POINTER) || matches!(object.bounds, Bounds::Assumed(_))),
        span,
        "only an array pointer or an assumed shape can be `contiguous`"
    );
    ensure!(
        cx,
        !symbol.has(A::ANY_DATA)
            || !symbol.is_described() && (object.rank() == 0 || object.is_assumed_size()),
        span,
        "`no_arg_check` is for a scalar, or an array of assumed size"
    );
    let is_fit = symbol.has(A::DUMMY)
        && !symbol.has(A::HOLDER | A::VALUE)
        && symbol.attributes & A::INTENT != A::OUT
        && (object.rank() == 0 || object.is_assumed_size() || symbol.is_described());
    ensure!(
        cx,
        object.ty != Type::Unlimited || object.is_polymorphic || is_fit,
        span,
        "`type(*)` is for a plain dummy argument, with no explicit shape and no `intent(out)`"
    );
    Ok(())
}

fn check_variable(cx: &mut Context, symbol: &Symbol, object: &Object) -> Result<()> {
    let (name, span, scope) = (&symbol.name.name, symbol.name.span, &cx.program[symbol.scope]);
    let (kind, is_in_module) = (scope.kind, scope.is_module());
    let is_set = symbol.has(A::DATA) || object.initial.is_some() && symbol.is_variable();
    let is_saved = is_set || symbol.has(A::SAVE);
    let is_static = is_saved
        || symbol.has(A::COMMON | A::EQUIVALENCE)
        || is_in_module
        || matches!(kind, ScopeKind::Program | ScopeKind::BlockData);
    ensure!(
        cx,
        !is_static
            || object.is_fixed()
            || symbol.has(A::POINTEE)
                && object.specification().iter().all(|it| it.as_int().is_some()),
        span,
        "`{name}` is static, so its size must be a constant"
    );
    ensure!(
        cx,
        !symbol.has(A::CRAY_POINTER) || object.ty == Type::Integer(8) && object.rank() == 0,
        span,
        "a Cray pointer holds an address, so it is a scalar integer of the kind 8"
    );
    ensure!(
        cx,
        !symbol.has(A::POINTEE) || !is_set && !cx.program.needs_destruction(object.ty),
        span,
        "a Cray pointee has no initial value, no allocatable component and no final procedure"
    );
    ensure!(
        cx,
        !symbol.has(A::VOLATILE) || symbol.attributes & A::INTENT != A::IN,
        span,
        "`{name}` cannot have both `volatile` and `intent(in)`"
    );
    ensure!(
        cx,
        !symbol.has(A::VALUE) || !object.is_assumed_size() && (object.length != Length::Assumed),
        span,
        "an argument with `value` cannot have an assumed size or length"
    );
    ensure!(
        cx,
        !cx.program.is_pure(symbol.scope) || !is_saved && !symbol.has(A::VOLATILE),
        span,
        "a pure procedure's variable cannot be saved, initialised or volatile"
    );
    let has_defaults = cx.program.any_component(object.ty, |it| it.initial().is_some());
    ensure!(
        cx,
        !object.is_assumed_size()
            || symbol.attributes & A::INTENT != A::OUT
            || !has_defaults && !object.is_polymorphic && !cx.program.needs_destruction(object.ty),
        span,
        "an array of assumed size cannot be reset, as `intent(out)` asks for this type"
    );
    if symbol.has(A::COMMON) {
        let is_sequence = object.ty.derived().is_none_or(|it| !cx.program[it].is_extensible())
            && !cx.program.owns_memory(object.ty)
            && !object.is_polymorphic;
        ensure!(
            cx,
            is_sequence && (!has_defaults || symbol.has(A::POINTER)),
            span,
            "a derived type in a common block needs `sequence` or `bind(c)`, and no allocatable or initialised component"
        );
        cx.frown(
            is_set && kind != ScopeKind::BlockData,
            span,
            "initialising a common block outside `block data`",
        )?;
    }
    ensure!(
        cx,
        kind != ScopeKind::Block || !symbol.has(A::COMMON | A::EQUIVALENCE),
        span,
        "a `block` has no common blocks and no equivalences"
    );
    ensure!(
        cx,
        kind != ScopeKind::BlockData || !symbol.has(A::ALLOCATABLE),
        span,
        "`block data` has nothing allocatable"
    );
    ensure!(
        cx,
        kind != ScopeKind::BlockData || !is_set || symbol.has(A::COMMON | A::EQUIVALENCE),
        span,
        "`block data` initialises only what is in a common block"
    );
    if symbol.has(A::BIND) {
        ensure!(
            cx,
            is_in_module && !symbol.has(A::POINTER),
            span,
            "only a module's variable that is no pointer can have `bind(c)`"
        );
        ensure!(
            cx,
            is_interoperable(&cx.program, object) && object.fixed_length().is_none_or(|it| it == 1),
            span,
            "`{name}` has `bind(c)`, so its type must be interoperable"
        );
    }
    Ok(())
}

pub fn is_interoperable(program: &Program, object: &Object) -> bool {
    !object.is_polymorphic
        && object.ty.derived().is_none_or(|it| program[it].attributes.contains(A::BIND))
}

fn check_member(cx: &mut Context, group: SymbolId, member: SymbolId) -> Result<()> {
    let Ident { name, span } = cx.program[group].name.clone();
    let (object, own) = (cx.object(member)?, cx.program[member].name.name.clone());
    let Some(object) =
        object.filter(|it| !it.is_assumed_size() && cx.program[member].is_variable())
    else {
        fail!(
            cx,
            span,
            "`{own}` cannot be in a namelist: it is no variable, or its size is assumed"
        )
    };
    ensure!(cx, cx.program[cx.scope].kind != ScopeKind::Block, span, "a `block` has no namelists");
    ensure!(
        cx,
        cx.program[cx.scope].kind != ScopeKind::BlockData,
        span,
        "`block data` has no namelists"
    );
    if !object.is_fixed() || cx.program[member].is_described() {
        cx.needs(Revision::F2003, span, "a member of a namelist whose size is not constant")?;
    }
    let exports = &cx.program[cx.scope].exports;
    ensure!(
        cx,
        !exports.contains_key(&name)
            || exports.contains_key(&own)
            || cx.program[member].scope != cx.scope,
        span,
        "`{own}` is private, so it cannot be in a public namelist"
    );
    Ok(())
}
