//! Compares what the program units of one file say about the same global name.

use std::iter::zip;

use directives::Result;
use rustc_hash::FxHashMap;
use source::Span;

use super::characteristics;
use super::characteristics::{needs_interface, takes_type};
use super::context::Context;
use crate::tree::Type;
use crate::tree::{Attributes, Call, Expr, Name, Origin, ScopeKind, Subprogram, SymbolId};

/// What a global name stands for.
#[derive(Clone, Copy, PartialEq)]
enum Global {
    Unit,
    Common,
    Variable(SymbolId),
    Procedure(SymbolId),
}

pub fn check_globals(cx: &mut Context, units: &[Subprogram]) {
    let mut defined = FxHashMap::<Name, Global>::default();
    let mut claims = Vec::new();
    let program = &cx.program;
    let linked = |it: SymbolId| {
        program[it]
            .as_procedure()
            .and_then(|it| it.label.clone())
            .unwrap_or(program[it].name.name.clone())
    };
    for unit in units {
        let name = program[unit.scope]
            .name
            .clone()
            .filter(|it| unit.entries.is_empty() && &*it.name != "main");
        claims.extend(name.map(|it| (it.name, it.span, Global::Unit)));
        let bound = unit.contained.iter().flat_map(|it| &it.entries).filter(|it| {
            program[it.0]
                .as_procedure()
                .is_some_and(|it| it.label.is_some() && it.origin == Origin::Module)
        });
        claims.extend(
            unit.entries
                .iter()
                .chain(bound)
                .map(|&(it, _)| (linked(it), program[it].name.span, Global::Procedure(it))),
        );
        let labels = program[unit.scope].symbols.iter().filter_map(|&it| {
            Some((
                program[it].as_object()?.label.clone()?,
                program[it].name.span,
                Global::Variable(it),
            ))
        });
        claims.extend(labels);
    }
    for overlay in program.overlays.iter().filter(|it| !program[it.scope].is_imported) {
        claims.extend(
            overlay
                .label
                .clone()
                .or(overlay.common.clone())
                .map(|name| (name, program[overlay.members[0]].name.span, Global::Common)),
        );
    }
    let calls = Vec::from_iter(
        std::mem::take(&mut cx.blind_calls)
            .into_iter()
            .map(|(call, span)| (linked(call.procedure), call, span)),
    );
    let interfaces = program
        .scopes
        .iter()
        .filter(|it| it.kind == ScopeKind::Interface && !it.is_imported)
        .filter_map(|it| it.procedure)
        .filter(|&it| program[it].as_procedure().is_some_and(|it| it.origin == Origin::External));
    let interfaces = Vec::from_iter(interfaces.map(|it| (linked(it), it)));
    for (name, span, meaning) in claims {
        let earlier = *defined.entry(name.clone()).or_insert(meaning);
        // A unit's name is not a symbol, so a label may repeat it.
        let is_label = |it| {
            matches!(it, Global::Variable(_))
                || matches!(it, Global::Procedure(id) if cx.program[id].as_procedure().is_some_and(|it| it.label.is_some()))
        };
        let is_apart =
            [earlier, meaning].contains(&Global::Unit) && (is_label(earlier) || is_label(meaning));
        if earlier != meaning && !is_apart {
            cx.error(span, format!("the global name `{name}` is defined twice"));
        }
    }
    for (name, call, span) in calls {
        match defined.get(&name) {
            Some(&Global::Procedure(definition)) => {
                _ = check_blind_call(cx, &call, definition, span)
            }
            Some(Global::Unit | Global::Common) => {
                _ = cx.error(
                    span,
                    format!("`{name}` is a program unit or a common block, and not a procedure"),
                )
            }
            _ => {}
        }
    }
    for (name, interface) in interfaces {
        let Some(&Global::Procedure(definition)) = defined.get(&name) else { continue };
        if let Ok(Some(how)) = characteristics::procedures_differ(cx, interface, definition, None) {
            let _ = cx.frown(
                true,
                cx.program[interface].name.span,
                &format!("an interface that differs from its procedure, where {how},"),
            );
        }
    }
}

/// Old codes pass one type for another on purpose, so that is a fault only under `-std`.
fn check_blind_call(cx: &mut Context, call: &Call, definition: SymbolId, span: Span) -> Result<()> {
    let (Some(used), Some(real)) = (cx.procedure(call.procedure)?, cx.procedure(definition)?)
    else {
        return Ok(());
    };
    let name = cx.program[definition].name.name.clone();
    ensure!(
        cx,
        used.result.is_none() || real.result.is_some(),
        span,
        "this file defines `{name}` as a subroutine"
    );
    let drops_result = used.result.is_none() && real.result.is_some();
    cx.frown(drops_result, span, &format!("`call` of the function `{name}`"))?;
    if let Some(why) = needs_interface(&cx.program, &real)
        .or(real.is(Attributes::ELEMENTAL).then(|| "`elemental`".into()))
    {
        fail!(cx, span, "`{name}` needs an explicit interface, for {why}");
    }
    if let Some((one, other)) = used.result.zip(real.result)
        && let (Some(one), Some(other)) = (cx.object(one)?, cx.object(other)?)
    {
        ensure!(
            cx,
            cx.program.is_same_type(one.ty, other.ty)
                || one.ty.derived().and(other.ty.derived()).is_some(),
            span,
            "`{name}` is {} here, but this file defines it as {}",
            cx.show(one.ty),
            cx.show(other.ty)
        );
        ensure!(
            cx,
            one.fixed_length().zip(other.fixed_length()).is_none_or(|(one, other)| one == other),
            span,
            "this file defines `{name}` with another length"
        );
    }
    let fits = |(&dummy, value): (&SymbolId, &Expr)| {
        cx.program[dummy].as_object().is_none_or(|it| {
            value.passing().is_some()
                || takes_type(&cx.program, it, value.ty) && (it.rank() > 0 || value.rank() == 0)
        })
    };
    let is_record = |(&dummy, value): (&SymbolId, &Expr)| {
        cx.program[dummy].as_object().is_some_and(|it| {
            it.ty.derived().is_some() != value.ty.derived().is_some()
                && it.ty != Type::Unlimited
                && value.passing().is_none()
        })
    };
    ensure!(
        cx,
        !zip(real.dummies(), call.arguments.iter().flatten()).any(is_record),
        span,
        "this call and `{name}` differ in which arguments have a derived type"
    );
    let is_alike = real.dummies().len() == call.arguments.len()
        && zip(real.dummies(), call.arguments.iter().flatten()).all(fits);
    cx.frown(!is_alike, span, &format!("calling `{name}` with other arguments than it declares"))
}
