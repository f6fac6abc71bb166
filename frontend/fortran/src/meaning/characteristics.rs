//! Compares procedures: whether one can stand for another, and whether a call can tell two apart.

use std::iter::zip;

use directives::Result;

use super::context::Context;
use super::names;
use crate::tree::{Attributes, Length, Object, Procedure, Program, Symbol, SymbolId, Type};

/// Why two things differ.
pub type Difference = Option<String>;

/// Whether `dummy` takes a value of this type and kind.
pub fn takes_type(program: &Program, dummy: &Object, ty: Type) -> bool {
    dummy.ty == Type::Unlimited
        || if dummy.is_polymorphic {
            program.is_extension(ty, dummy.ty)
        } else {
            program.is_same_type(ty, dummy.ty)
        }
}

/// How two dummy arguments, or two results, differ. The object that a binding passes may differ in its type.
pub fn entities_differ(
    cx: &mut Context,
    [one, other]: [SymbolId; 2],
    is_passed: bool,
    depth: usize,
) -> Result<Difference> {
    let because = |what: &str| Ok(Some(what.to_owned()));
    if [one, other].iter().any(|&it| names::is_procedure(cx, it)) {
        if ![one, other]
            .iter()
            .all(|&it| names::is_procedure(cx, it) || names::may_become_procedure(cx, it))
        {
            return because("is a procedure in only one");
        }
        return Ok(
            if names::is_procedure(cx, one) && names::is_procedure(cx, other) && depth < 4 {
                compare_procedures(cx, [one, other], None, depth + 1)?
                    .map(|_| "has another interface".into())
            } else {
                None
            },
        );
    }
    let (Some(first), Some(second)) = (cx.object(one)?, cx.object(other)?) else { return Ok(None) };
    let compared = Attributes::INTENT
        | Attributes::HOLDER
        | Attributes::OPTIONAL
        | Attributes::VALUE
        | Attributes::TARGET
        | Attributes::CONTIGUOUS
        | Attributes::VOLATILE
        | Attributes::ASYNCHRONOUS;
    let mut differing = (cx.program[one].attributes ^ cx.program[other].attributes) & compared;
    if cx.program[one].has(Attributes::RESULT) {
        differing &= Attributes::HOLDER | Attributes::CONTIGUOUS;
    }
    let clash = |a: Option<i64>, b: Option<i64>| a.zip(b).is_some_and(|(a, b)| a != b);
    let form = |it: &Object| (std::mem::discriminant(&it.bounds), it.is_assumed_size());
    if !is_passed
        && (!cx.program.is_same_type(first.ty, second.ty)
            || first.is_polymorphic != second.is_polymorphic)
    {
        because("has another type")
    } else if first.rank() != second.rank()
        && !cx.program[one]
            .attributes
            .intersection(cx.program[other].attributes)
            .contains(Attributes::ANY_RANK)
    {
        because("has another rank")
    } else if !differing.is_empty() {
        because(&format!("differs in `{}`", differing.spelling()))
    } else if clash(first.fixed_length(), second.fixed_length())
        || (first.length == Length::Deferred) != (second.length == Length::Deferred)
    {
        because("has another length")
    } else if form(&first).0 != form(&second).0
        || zip(first.shape(), second.shape()).any(|(a, b)| clash(a, b))
    {
        because("has another shape")
    } else {
        Ok(None)
    }
}

/// How `given` differs from the interface of `wanted`. `passed` is the position of a binding's object.
pub fn procedures_differ(
    cx: &mut Context,
    wanted: SymbolId,
    given: SymbolId,
    passed: Option<usize>,
) -> Result<Difference> {
    compare_procedures(cx, [wanted, given], passed, 0)
}

fn compare_procedures(
    cx: &mut Context,
    [wanted, given]: [SymbolId; 2],
    passed: Option<usize>,
    depth: usize,
) -> Result<Difference> {
    let (Some(wanted), Some(given)) = (cx.procedure(wanted)?, cx.procedure(given)?) else {
        return Ok(None);
    };
    if wanted.is_subroutine && given.result.is_some()
        || given.is_subroutine && wanted.result.is_some()
    {
        return Ok(Some("one is a function, and the other a subroutine".into()));
    }
    if let Some((one, other)) = wanted.result.zip(given.result)
        && one != other
        && let Some(how) = entities_differ(cx, [one, other], false, depth)?
    {
        return Ok(Some(format!("the result {how}")));
    }
    let (Some(ones), Some(others)) = (&wanted.dummies, &given.dummies) else { return Ok(None) };
    if wanted.is(Attributes::PURE) && !given.is(Attributes::PURE) {
        return Ok(Some("it is not pure".into()));
    }
    if (ones.len(), wanted.alternate_returns) != (others.len(), given.alternate_returns) {
        return Ok(Some("the number of arguments differs".into()));
    }
    for (position, (&one, &other)) in
        zip(ones, others).enumerate().filter(|(_, (one, other))| one != other)
    {
        if let Some(how) = entities_differ(cx, [one, other], passed == Some(position), depth)? {
            return Ok(Some(format!("the argument `{}` {how}", cx.program[other].name.name)));
        }
    }
    Ok(None)
}

/// Whether a call needs the procedure's interface, and why.
pub fn needs_interface(program: &Program, procedure: &Procedure) -> Difference {
    let odd = Attributes::HOLDER
        | Attributes::OPTIONAL
        | Attributes::VALUE
        | Attributes::VOLATILE
        | Attributes::ASYNCHRONOUS;
    let is_odd = |it: &&Symbol| it.has(odd) || it.is_described();
    if let Some(dummy) = procedure.dummies().iter().map(|&it| &program[it]).find(is_odd) {
        return Some(format!("its argument `{}`", dummy.name.name));
    }
    let is_odd = |it: &Symbol| {
        it.has(Attributes::HOLDER)
            || it
                .as_object()
                .is_some_and(|it| it.rank() > 0 || it.length != Length::Assumed && !it.is_fixed())
    };
    procedure.result.is_some_and(|it| is_odd(&program[it])).then(|| "its result".into())
}

/// Whether no actual argument fits both dummies.
fn are_distinct(program: &Program, one: SymbolId, other: SymbolId) -> bool {
    let (one, other) = (&program[one], &program[other]);
    match (one.as_object(), other.as_object()) {
        (Some(first), Some(second)) => {
            first.rank() != second.rank()
                && !(one.attributes | other.attributes).contains(Attributes::ANY_RANK)
                || !takes_type(program, first, second.ty) && !takes_type(program, second, first.ty)
                || (one.attributes | other.attributes).contains(Attributes::HOLDER)
        }
        (None, None) => {
            let result = |it: &Symbol| it.as_procedure().and_then(|it| it.result);
            match (result(one), result(other)) {
                (Some(first), Some(second)) => are_distinct(program, first, second),
                (None, None) => false,
                _ => [one, other].iter().all(|it| {
                    it.as_procedure().is_some_and(|it| it.result.is_some() || it.is_subroutine)
                }),
            }
        }
        _ => true,
    }
}

/// Whether some call could mean either of two specific procedures. Each comes with the position of
/// its passed object. An operator's arguments have no keywords.
pub fn are_ambiguous(
    program: &Program,
    pair: [(&Procedure, Option<usize>); 2],
    is_operator: bool,
) -> bool {
    if is_operator {
        let [ones, others] = pair.map(|it| it.0.dummies());
        return ones.len() == others.len()
            && zip(ones, others).all(|(&a, &b)| !are_distinct(program, a, b));
    }
    if let [(one, Some(first)), (other, Some(second))] = pair
        && are_distinct(program, one.dummies()[first], other.dummies()[second])
    {
        return false;
    }
    let [ones, others] = pair.map(|(it, passed)| {
        Vec::from_iter(
            it.dummies().iter().enumerate().filter(|(at, _)| Some(*at) != passed).map(|it| *it.1),
        )
    });
    let is_required = |it: &&SymbolId| !program[**it].has(Attributes::OPTIONAL);
    let stands_out = |own: &[SymbolId], other: &[SymbolId]| {
        let is_compatible = |a: SymbolId, b: SymbolId| {
            program[a]
                .as_object()
                .zip(program[b].as_object())
                .is_some_and(|(a, b)| a.rank() == b.rank() && takes_type(program, a, b.ty))
        };
        let has_more = own.iter().any(|&model| {
            own.iter().filter(is_required).filter(|&&it| is_compatible(model, it)).count()
                > other.iter().filter(|&&it| !are_distinct(program, model, it)).count()
        });
        let by_position = own.iter().enumerate().position(|(at, it)| {
            is_required(&it)
                && other.get(at).is_none_or(|&theirs| are_distinct(program, *it, theirs))
        });
        let by_name = own.iter().rposition(|it| {
            is_required(&it)
                && other
                    .iter()
                    .find(|&&theirs| program[theirs].name == program[*it].name)
                    .is_none_or(|&theirs| are_distinct(program, *it, theirs))
        });
        has_more || by_position.zip(by_name).is_some_and(|(position, name)| position <= name)
    };
    !stands_out(&ones, &others) && !stands_out(&others, &ones)
}
