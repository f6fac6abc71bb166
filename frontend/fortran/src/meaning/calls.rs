//! References to the program's own procedures, and the choice among those of a generic name.

use std::iter::zip;

use directives::{Reported, Result};
use source::Span;

use super::arguments::{Actual, Pairing, pair};
use super::context::{Context, all};
use super::designators::described;
use super::{arguments, definable, foreign, names, values};
use crate::options::Revision;
use crate::tree::{
    Attributes, Call, Constant, Expr, ExprKind, Ident, Length, Origin, Owner, Passing, Program,
    Route, Shape, SymbolId, Type,
};

/// A procedure that a reference may mean.
#[derive(Clone)]
pub struct Candidate {
    pub procedure: SymbolId,
    pub route: Route,
    /// The object of a binding, and the dummy argument that takes it.
    pub passed: Option<(usize, Expr)>,
}

impl Candidate {
    pub fn direct(procedure: SymbolId) -> Candidate {
        Candidate { procedure, route: Route::Direct, passed: None }
    }

    fn pair_with(&self, program: &Program, dummies: &[SymbolId], actuals: &[Actual]) -> Pairing {
        pair(program, dummies, self.passed.as_ref().map(|(at, object)| (*at, object)), actuals)
    }
}

fn accepts(
    cx: &mut Context,
    candidate: &Candidate,
    actuals: &[Actual],
    as_elemental: bool,
) -> Result<bool> {
    let Some(procedure) = cx
        .procedure(candidate.procedure)?
        .filter(|it| it.dummies.is_some() && (!as_elemental || it.is(Attributes::ELEMENTAL)))
    else {
        return Ok(false);
    };
    let Ok(slots) = candidate.pair_with(&cx.program, procedure.dummies(), actuals) else {
        return Ok(false);
    };
    for (&dummy, value) in zip(procedure.dummies(), &slots) {
        if let Some(value) = value
            && !arguments::suits(cx, dummy, value, as_elemental)?
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The first that takes the arguments as they are, or else element by element.
pub fn choose(
    cx: &mut Context,
    candidates: Vec<Candidate>,
    actuals: &[Actual],
) -> Result<Option<Candidate>> {
    for as_elemental in [false, true] {
        for candidate in &candidates {
            if accepts(cx, candidate, actuals, as_elemental)? {
                return Ok(Some(candidate.clone()));
            }
        }
    }
    Ok(None)
}

pub fn no_specific(cx: &mut Context, name: &Ident, actuals: &[Actual]) -> Reported {
    let describe = |Actual { value, .. }: &Actual| match value.rank() {
        0 => cx.program.type_name(value.ty),
        rank => format!("{} of rank {rank}", cx.program.type_name(value.ty)),
    };
    let types = Vec::from_iter(actuals.iter().map(describe)).join(", ");
    cx.error(name.span, format!("no procedure of `{}` takes ({types})", name.name))
}

/// The procedures that a binding of an object may stand for. For an operator, the object is
/// already the argument at the position `operand`.
pub fn bound_candidates(
    cx: &Context,
    object: &Expr,
    name: &str,
    operand: Option<usize>,
) -> Vec<Candidate> {
    let Some(derived) = object.ty.derived().map(|it| &cx.program[it]) else { return Vec::new() };
    let positions = derived.generic(name).map_or_else(
        || Vec::from_iter(derived.bindings.iter().rposition(|it| *it.name == *name)),
        <[usize]>::to_vec,
    );
    let candidate = |position: usize| {
        let binding = &derived.bindings[position];
        let owner = binding.pass.map_or(Owner::Unpassed(object.clone()), Owner::Argument);
        let is_dispatched =
            object.is_polymorphic && !binding.attributes.contains(Attributes::NON_OVERRIDABLE);
        let route = if is_dispatched { Route::Binding(owner, position) } else { Route::Direct };
        let passed = binding.pass.filter(|_| operand.is_none()).map(|at| (at, object.clone()));
        operand.is_none_or(|it| binding.pass == Some(it)).then_some(Candidate {
            procedure: binding.procedure,
            route,
            passed,
        })
    };
    positions.into_iter().filter_map(candidate).collect()
}

/// The procedure that defines an operator, assignment or a transfer for these operands.
pub fn defined(cx: &mut Context, generic: &str, actuals: &[Actual]) -> Result<Option<Candidate>> {
    let mut candidates =
        Vec::from_iter(names::specifics(cx, generic).into_iter().flatten().map(Candidate::direct));
    for (position, actual) in actuals.iter().enumerate() {
        candidates.extend(bound_candidates(cx, &actual.value, generic, Some(position)));
    }
    choose(cx, candidates, actuals)
}

/// A Hollerith constant stands for data of any type, so it is passed with no length.
fn untyped(value: Expr) -> Expr {
    match value.is_hollerith() {
        true => {
            // The procedure reads it as whole words.
            let mut text = value.as_text().map_or(Vec::new(), |it| it.to_vec());
            text.resize(text.len().next_multiple_of(16), b' ');
            let padded = Expr::constant(value.ty, Constant::Text(text.into()), value.span);
            padded.like(ExprKind::Passed(Passing::Address, padded.clone()))
        }
        false => value,
    }
}

/// Checks a reference, and returns it with the shape that an elemental one has.
pub fn checked_call(
    cx: &mut Context,
    candidate: Candidate,
    actuals: &[Actual],
    span: Span,
) -> Result<(Call, Shape)> {
    let id = candidate.procedure;
    let Some(procedure) = cx.procedure(id)? else { fail!(cx, span, "this is not a procedure") };
    let name = cx.program[id].name.name.clone();
    names::mention(cx, id);
    if !procedure.is(Attributes::PURE) {
        definable::forbid_impure(cx, span, "can only call others that are pure")?;
    }
    let is_direct = candidate.route == Route::Direct;
    ensure!(
        cx,
        procedure.origin != Origin::Abstract || !is_direct,
        span,
        "`{name}` is only an interface, so it cannot be called"
    );
    let is_own = procedure.scope.is_some_and(|it| cx.program.is_within(cx.scope, it))
        && is_direct
        && procedure.origin != Origin::Held;
    ensure!(
        cx,
        !is_own || !procedure.is(Attributes::NON_RECURSIVE),
        span,
        "`{name}` is `non_recursive`, so it cannot call itself"
    );
    if is_own && !procedure.is(Attributes::RECURSIVE) && !cx.options.recursive {
        cx.needs(Revision::F2018, span, "recursion without `recursive`")?;
    }
    let mut call = Call {
        procedure: id,
        route: candidate.route.clone(),
        arguments: Vec::new(),
        returns: Vec::new(),
        is_elemental: false,
    };
    let Some(dummies) = &procedure.dummies else {
        foreign::check_call(cx, &call, span)?;
        all(actuals.iter().map(|it| arguments::check_unpaired(cx, it)))?;
        call.arguments = actuals.iter().map(|it| Some(untyped(it.value.clone()))).collect();
        if procedure.origin == Origin::External {
            cx.blind_calls.push((call.clone(), span));
        }
        return Ok((call, Shape::new()));
    };
    call.arguments = candidate
        .pair_with(&cx.program, dummies, actuals)
        .map_err(|(fault, place)| cx.error(place.unwrap_or(span), fault))?;
    for (&dummy, value) in zip(dummies, &mut call.arguments) {
        if cx.object(dummy)?.is_some_and(|it| it.ty.is_plain()) {
            *value = value.take().map(untyped);
        }
    }
    foreign::check_call(cx, &call, span)?;
    let is_elemental = procedure.is(Attributes::ELEMENTAL);
    all(zip(dummies, &call.arguments).map(|(&dummy, value)| {
        value
            .as_ref()
            .map_or(Ok(()), |value| arguments::check_argument(cx, dummy, value, is_elemental))
    }))?;
    if !is_elemental {
        return Ok((call, Shape::new()));
    }
    let shape = values::common_shape(cx, call.arguments.iter().flatten(), span)?;
    call.is_elemental = !shape.is_empty();
    for (&dummy, value) in zip(dummies, &call.arguments) {
        if let Some(value) = value.as_ref().filter(|_| cx.program[dummy].has(Attributes::OUT)) {
            ensure!(
                cx,
                value.rank() == shape.len(),
                value.span,
                "an elemental call changes this, so it must be an array as the others are"
            );
        }
    }
    Ok((call, shape))
}

pub fn function_call(
    cx: &mut Context,
    candidate: Candidate,
    actuals: &[Actual],
    span: Span,
) -> Result<Expr> {
    let (call, shape) = checked_call(cx, candidate, actuals, span)?;
    let Some(result) = cx.program[call.procedure].as_procedure().and_then(|it| it.result) else {
        fail!(cx, span, "this is a subroutine, so it has no value")
    };
    let Some(object) = cx.object(result)? else {
        return Ok(Expr::new(ExprKind::Call(call), Type::Procedure(result), span));
    };
    if object.length == Length::Assumed {
        return Err(cx.unsupported(span, "a reference to a function whose length is assumed here"));
    }
    let value = described(ExprKind::Call(call), &object, span);
    Ok(if shape.is_empty() { value } else { Expr { shape, ..value } })
}

pub fn subroutine_call(
    cx: &mut Context,
    candidate: Candidate,
    actuals: &[Actual],
    returns: Vec<u32>,
    span: Span,
) -> Result<Call> {
    let (call, _) = checked_call(cx, candidate, actuals, span)?;
    let procedure = cx.procedure(call.procedure)?.filter(|it| it.result.is_none());
    let Some(procedure) = procedure else {
        fail!(cx, span, "this is a function, so it cannot be called with `call`")
    };
    ensure!(
        cx,
        procedure.dummies.is_none() || procedure.alternate_returns == returns.len(),
        span,
        "this subroutine has {} alternate returns",
        procedure.alternate_returns
    );
    if cx.program[call.procedure].as_procedure().is_some_and(|it| !it.is_subroutine)
        && !cx.program[call.procedure].has(Attributes::POINTER)
    {
        cx.change_procedure(call.procedure, |it| it.is_subroutine = true);
    }
    Ok(Call { returns, ..call })
}
