//! Pairs actual arguments with dummies, and checks that each fits.

use std::iter::zip;

use directives::Result;
use source::Span;

use super::characteristics::takes_type;
use super::context::Context;
use super::definable::Change;
use super::values::is_null;
use super::{characteristics, definable, designators, names, values};
use crate::library;
use crate::options::Revision;
use crate::tree::{
    Attributes, Bounds, Expr, ExprKind, Ident, Length, Object, Origin, Program, Shape, SymbolId,
    Type,
};

#[derive(Clone)]
pub struct Actual {
    pub keyword: Option<Ident>,
    pub value: Expr,
}

impl From<Expr> for Actual {
    fn from(value: Expr) -> Actual {
        Actual { keyword: None, value }
    }
}

/// The argument for each dummy; or what is wrong, and where if that is one argument.
pub type Pairing = std::result::Result<Vec<Option<Expr>>, (String, Option<Span>)>;

/// `passed` is a binding's object, with its position.
pub fn pair(
    program: &Program,
    dummies: &[SymbolId],
    passed: Option<(usize, &Expr)>,
    actuals: &[Actual],
) -> Pairing {
    let mut slots = vec![None; dummies.len()];
    if let Some((position, object)) = passed.filter(|it| it.0 < dummies.len()) {
        slots[position] = Some(object.clone());
    }
    for Actual { keyword, value } in actuals {
        let is_wanted = |&at: &usize| {
            slots[at].is_none()
                && keyword.as_ref().is_none_or(|it| *it == program[dummies[at]].name)
        };
        let fault = || {
            keyword.as_ref().map_or("there is no dummy argument left for this".into(), |it| {
                format!("there is no dummy argument `{}` left", it.name)
            })
        };
        let position =
            (0..dummies.len()).find(is_wanted).ok_or_else(|| (fault(), Some(value.span)))?;
        slots[position] = Some(value.clone());
    }
    match zip(dummies, &slots)
        .find(|(dummy, given)| given.is_none() && !program[**dummy].has(Attributes::OPTIONAL))
    {
        Some((&dummy, _)) => {
            Err((format!("the argument `{}` is missing", program[dummy].name.name), None))
        }
        None => Ok(slots),
    }
}

/// Whether a generic name's choice may fall on this dummy for this argument.
pub fn suits(cx: &mut Context, dummy: SymbolId, value: &Expr, as_elemental: bool) -> Result<bool> {
    let wanted = cx.program[dummy].attributes;
    if value.ty == Type::Null {
        return Ok(wanted.intersects(Attributes::HOLDER | Attributes::OPTIONAL));
    }
    if let Type::Procedure(given) = value.ty {
        if !names::is_procedure(cx, dummy) {
            return Ok(is_unsettled(cx, dummy) && cx.facts(dummy).is_none_or(|it| it.ty.is_none()));
        }
        let (Some(wanted), Some(given)) = (cx.procedure(dummy)?, cx.procedure(given)?) else {
            return Ok(true);
        };
        return Ok(match (wanted.result, given.result) {
            (Some(one), Some(other)) => cx
                .object(one)?
                .zip(cx.object(other)?)
                .is_none_or(|(one, other)| (one.ty, one.rank()) == (other.ty, other.rank())),
            (Some(_), None) => !given.is_subroutine,
            (None, Some(_)) => !wanted.is_subroutine,
            (None, None) => true,
        });
    }
    let Some(object) = cx.object(dummy)? else { return Ok(false) };
    // Two procedures may differ only in that one takes an allocatable, and one a pointer.
    let (holder, given) = (wanted & Attributes::HOLDER, cx.program.attributes(value));
    let may_point = holder == Attributes::POINTER && given.contains(Attributes::TARGET);
    let is_other_holder = !holder.is_empty()
        && given.intersects(Attributes::HOLDER)
        && !given.intersects(holder)
        && !may_point;
    if wanted.contains(Attributes::ANY_DATA) {
        return Ok(true);
    }
    Ok((as_elemental
        || object.rank() == value.rank()
        || cx.program[dummy].has(Attributes::ANY_RANK))
        && !is_other_holder
        && takes_type(&cx.program, &object, value.ty))
}

/// A dummy that is only ever called has no declaration to say that it is a procedure.
fn is_unsettled(cx: &Context, dummy: SymbolId) -> bool {
    names::may_become_procedure(cx, dummy)
        && !cx.rules(cx.program[dummy].scope).is_some_and(|it| it.is_settled)
}

/// What any procedure that is passed must be.
pub fn check_passed_procedure(cx: &mut Context, id: SymbolId, span: Span) -> Result<()> {
    let name = cx.program[id].name.name.clone();
    let Some(procedure) = cx.procedure(id)? else {
        ensure!(
            cx,
            library::intrinsics::passed_signature(&name, cx.kinds()).is_some()
                || library::routines::routine(&name).is_some_and(|it| !it.is_generic()),
            span,
            "the intrinsic `{name}` cannot be passed as a procedure"
        );
        return Ok(());
    };
    ensure!(
        cx,
        !procedure.is(Attributes::ELEMENTAL),
        span,
        "`{name}` is elemental, so it cannot be passed or pointed at"
    );
    ensure!(cx, procedure.origin != Origin::Abstract, span, "`{name}` is only an interface");
    if procedure.origin == Origin::Internal {
        cx.needs(Revision::F2008, span, "passing an internal procedure")?;
    }
    Ok(())
}

pub fn check_unpaired(cx: &mut Context, Actual { keyword, value }: &Actual) -> Result<()> {
    let span = value.span;
    ensure!(cx, keyword.is_none(), span, "a keyword argument needs an explicit interface");
    values::require_rank(cx, value)?;
    ensure!(
        cx,
        !is_null(value)
            && value.ty != Type::Boz
            && (value.ty != Type::Unlimited || value.is_polymorphic),
        span,
        "{} cannot be passed to a procedure that has no interface",
        cx.show(value.ty)
    );
    if let Type::Procedure(id) = value.ty { check_passed_procedure(cx, id, span) } else { Ok(()) }
}

pub fn check_argument(
    cx: &mut Context,
    dummy: SymbolId,
    value: &Expr,
    is_elemental: bool,
) -> Result<()> {
    if !names::may_become_procedure(cx, dummy) {
        cx.resolve(dummy)?;
    }
    let (name, wanted, span) =
        (cx.program[dummy].name.name.clone(), cx.program[dummy].attributes, value.span);
    let changes = wanted.contains(Attributes::OUT);
    if value.passing().is_some() {
        cx.resolve(dummy)?;
        ensure!(
            cx,
            !cx.program[dummy].is_described() && !is_elemental,
            span,
            "the argument `{name}` needs more than an address or a value"
        );
        return Ok(());
    }
    if is_null(value) {
        ensure!(
            cx,
            wanted.intersects(Attributes::HOLDER | Attributes::OPTIONAL) && !changes,
            span,
            "the argument `{name}` cannot be `null()`"
        );
        if !wanted.contains(Attributes::POINTER) {
            cx.needs(Revision::F2008, span, "`null()` for an argument that is no pointer")?;
        }
        if value.ty == Type::Null {
            cx.resolve(dummy)?;
            let needs_rank = cx.program[dummy].has(Attributes::ANY_RANK)
                && wanted.intersects(Attributes::HOLDER);
            ensure!(
                cx,
                !needs_rank,
                span,
                "the argument `{name}` has an assumed rank, so `null` needs a mold"
            );
            return Ok(());
        }
    }
    if let Type::Procedure(given) = value.ty {
        if !is_null(value) {
            check_passed_procedure(cx, given, span)?;
        }
        if is_unsettled(cx, dummy) {
            return Ok(());
        }
        ensure!(
            cx,
            names::is_procedure(cx, dummy),
            span,
            "the argument `{name}` is data, but this is a procedure"
        );
        if wanted.contains(Attributes::POINTER)
            && wanted & Attributes::INTENT != Attributes::IN
            && !is_null(value)
        {
            ensure!(
                cx,
                cx.program.has(value, Attributes::POINTER),
                span,
                "the argument `{name}` must be a procedure pointer"
            );
        }
        let own = cx.program[given].name.name.clone();
        if cx.procedure(given)?.is_none()
            && let Some((_, count)) = library::intrinsics::passed_signature(&own, cx.kinds())
            && let Some(interface) = cx.procedure(dummy)?
        {
            ensure!(
                cx,
                !interface.is_subroutine
                    && interface.dummies.as_ref().is_none_or(|it| it.len() == count),
                span,
                "`{own}` does not have the interface of the argument `{name}`"
            );
        }
        return match characteristics::procedures_differ(cx, dummy, given, None)? {
            Some(how) => {
                fail!(cx, span, "this does not have the interface of the argument `{name}`: {how}")
            }
            None => Ok(()),
        };
    }
    let Some(object) = cx.object(dummy)? else {
        fail!(cx, span, "the argument `{name}` must be a procedure")
    };
    if wanted.contains(Attributes::ANY_RANK) {
        check_any_rank(cx, &name, wanted, value)?;
    } else {
        values::require_rank(cx, value)?;
    }
    if wanted.contains(Attributes::ANY_DATA) {
        return check_changes(cx, &name, wanted, value);
    }
    ensure!(
        cx,
        takes_type(&cx.program, &object, value.ty) && value.ty != Type::Boz,
        span,
        "the argument `{name}` is {}, but this is {}",
        cx.show(object.ty),
        cx.show(value.ty)
    );
    if object.ty == Type::Unlimited && !object.is_polymorphic {
        let has_bindings = value.ty.derived().map(|it| &cx.program[it]).is_some_and(|it| {
            !it.bindings.is_empty() || !it.finals.is_empty() || !it.parameters.is_empty()
        });
        ensure!(
            cx,
            !has_bindings,
            span,
            "the argument `{name}` has an assumed type, so it takes no type with parameters, bindings or final procedures"
        );
    } else {
        ensure!(
            cx,
            value.ty != Type::Unlimited || value.is_polymorphic,
            span,
            "an argument of assumed type can only be passed to another"
        );
    }
    if !is_elemental && !wanted.contains(Attributes::ANY_RANK) {
        check_shape(cx, &name, &object, value)?;
    }
    if wanted.intersects(Attributes::HOLDER) && !is_null(value) {
        check_holder(cx, &name, wanted, &object, value)?;
    } else if wanted.contains(Attributes::OPTIONAL) && cx.program.has(value, Attributes::HOLDER) {
        return check_changes(cx, &name, wanted, value);
    }
    let is_volatile = |it: Attributes| {
        it.intersects(Attributes::VOLATILE | Attributes::ASYNCHRONOUS)
            && !it.contains(Attributes::VALUE)
    };
    if is_volatile(wanted)
        && value.root().is_some_and(|it| is_volatile(cx.program[it].attributes))
        && object.rank() > 0
        && (matches!(object.bounds, Bounds::Explicit(_)) || wanted.contains(Attributes::CONTIGUOUS))
    {
        let is_loose = cx.program.entity(value).is_some_and(|it| {
            cx.program[it].is_described()
                && !cx.program[it].has(Attributes::ALLOCATABLE | Attributes::CONTIGUOUS)
        });
        ensure!(
            cx,
            !is_loose && !designators::has_gaps(cx, value),
            span,
            "the argument `{name}` is volatile or asynchronous, so it cannot be passed as a contiguous copy"
        );
    }
    check_changes(cx, &name, wanted, value)
}

fn check_any_rank(cx: &mut Context, name: &str, wanted: Attributes, value: &Expr) -> Result<()> {
    let is_sized = !values::is_assumed_size(cx, value);
    ensure!(
        cx,
        value.ty != Type::Unlimited || value.is_polymorphic || value.rank() > 0 && is_sized,
        value.span,
        "the argument `{name}` has an assumed rank, so an assumed type needs an assumed shape or rank"
    );
    let needs_reset = value.is_polymorphic
        || cx.program.needs_destruction(value.ty)
        || cx.program.any_component(value.ty, |it| it.initial().is_some());
    let may_lack_size = !is_sized
        || cx.program.is_assumed_rank(value) && !cx.program.has(value, Attributes::HOLDER);
    ensure!(
        cx,
        wanted & Attributes::INTENT != Attributes::OUT || !needs_reset || !may_lack_size,
        value.span,
        "an array whose size may be assumed cannot be reset, as `intent(out)` asks for this type"
    );
    Ok(())
}

fn check_changes(cx: &mut Context, name: &str, wanted: Attributes, value: &Expr) -> Result<()> {
    let span = value.span;
    if !wanted.intersects(Attributes::OUT | Attributes::VOLATILE | Attributes::ASYNCHRONOUS)
        || wanted.contains(Attributes::VALUE)
    {
        return Ok(());
    }
    ensure!(
        cx,
        !value.has_vector_subscript(),
        span,
        "the argument `{name}` may be changed, so it cannot have a vector subscript"
    );
    if !wanted.contains(Attributes::OUT) {
        return Ok(());
    }
    ensure!(
        cx,
        cx.program.is_variable(value),
        span,
        "the argument `{name}` may be changed, so it must be a variable"
    );
    if matches!(*value.kind, ExprKind::Call(_)) {
        cx.needs(Revision::F2008, span, "a function's result as a variable")?;
    }
    definable::require_definable(
        cx,
        value,
        if wanted.intersects(Attributes::HOLDER) { Change::Storage } else { Change::Value },
    )
}

fn check_shape(cx: &mut Context, name: &str, dummy: &Object, value: &Expr) -> Result<()> {
    let span = value.span;
    let is_sequence = dummy.rank() > 0 && matches!(dummy.bounds, Bounds::Explicit(_));
    if !is_sequence {
        ensure!(
            cx,
            dummy.rank() == value.rank()
                || dummy.rank() == 0 && dummy.ty == Type::Unlimited && !dummy.is_polymorphic,
            span,
            "the argument `{name}` has the rank {}, but this has the rank {}",
            dummy.rank(),
            value.rank()
        );
        ensure!(
            cx,
            dummy.rank() == 0 || !values::is_assumed_size(cx, value),
            span,
            "the argument `{name}` needs a shape, which an array of assumed size lacks"
        );
        return cx.frown(
            dummy.fixed_length().zip(value.length).is_some_and(|(wanted, given)| wanted > given),
            span,
            "text that is shorter than its dummy argument",
        );
    }
    if value.rank() == 0
        && value.ty.is_text()
        && value.parts().all(|it| !matches!(*it.kind, ExprKind::Subscripted(..)))
    {
        cx.needs(Revision::F2003, span, "a string for an array argument")?;
    }
    if value.rank() == 0 && !value.ty.is_text() && dummy.ty != Type::Unlimited {
        let array = value.parts().find_map(|it| {
            if let ExprKind::Subscripted(array, _) = &*it.kind { Some(array) } else { None }
        });
        let is_constant_element =
            value.as_constant().is_some() && cx.sources.text(span).ends_with(b")");
        ensure!(
            cx,
            array.is_some() || is_constant_element,
            span,
            "the argument `{name}` is an array, but this is a scalar"
        );
        let is_loose = array.and_then(|it| cx.program.entity(it)).is_some_and(|it| {
            cx.program[it].is_described()
                && !cx.program[it].has(Attributes::ALLOCATABLE | Attributes::CONTIGUOUS)
        });
        cx.frown(
            is_loose,
            span,
            "an element of an array that may have gaps, as the start of a sequence,",
        )?;
    }
    let units = |shape: &Shape, length: Option<i64>, ty: Type| {
        shape
            .iter()
            .copied()
            .chain(ty.is_text().then_some(length))
            .try_fold(1_i64, |all, it| all.checked_mul(it?))
    };
    if let (Some(wanted), Some(given), 1..) = (
        units(&dummy.shape(), dummy.fixed_length(), dummy.ty),
        units(&value.shape, value.length, value.ty),
        value.rank(),
    ) {
        let what = format!("passing {given} elements for `{name}`, which has {wanted},");
        cx.frown(given < wanted, span, &what)?;
    }
    Ok(())
}

fn check_holder(
    cx: &mut Context,
    name: &str,
    wanted: Attributes,
    dummy: &Object,
    value: &Expr,
) -> Result<()> {
    let (span, holder) = (value.span, wanted & Attributes::HOLDER);
    if !cx.program.has(value, holder) {
        let may_point = holder == Attributes::POINTER
            && wanted & Attributes::INTENT == Attributes::IN
            && definable::is_target(cx, value);
        ensure!(
            cx,
            may_point,
            span,
            "the argument `{name}` must be {}",
            if holder == Attributes::POINTER { "a pointer" } else { "allocatable" }
        );
        ensure!(
            cx,
            !wanted.contains(Attributes::CONTIGUOUS) || !designators::has_gaps(cx, value),
            span,
            "the argument `{name}` must be contiguous"
        );
        return cx.needs(Revision::F2008, span, "a target for a pointer argument");
    }
    let is_read_only = wanted & Attributes::INTENT == Attributes::IN;
    ensure!(
        cx,
        is_read_only && holder == Attributes::POINTER
            || dummy.is_polymorphic == value.is_polymorphic
                && cx.program.is_same_type(dummy.ty, value.ty),
        span,
        "the argument `{name}` is allocatable or a pointer, so this must have its declared type, and be polymorphic if it is"
    );
    let is_deferred = cx
        .program
        .entity(value)
        .and_then(|it| cx.program[it].as_object())
        .map(|it| it.length == Length::Deferred);
    ensure!(
        cx,
        is_deferred.is_none_or(|it| it == (dummy.length == Length::Deferred)),
        span,
        "the argument `{name}` and this must both have a deferred length, or neither"
    );
    ensure!(
        cx,
        dummy.fixed_length().zip(value.length).is_none_or(|(wanted, given)| wanted == given),
        span,
        "the argument `{name}` is allocatable or a pointer, so this must have its length"
    );
    ensure!(
        cx,
        !wanted.contains(Attributes::CONTIGUOUS)
            || holder != Attributes::POINTER
            || cx.program.has(value, Attributes::CONTIGUOUS),
        span,
        "the argument `{name}` must be a contiguous pointer"
    );
    Ok(())
}
