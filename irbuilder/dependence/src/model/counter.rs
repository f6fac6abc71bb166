//! What a counted loop's header says of its variable.
//!
//! It assumes that a counter does not wrap on its way to a limit that it is compared with by order.

use hir::*;

use super::atoms::LoopId;
use super::flow::Value;
use super::integers::Integer;
use super::location::Location;
use super::memory::Memory;
use super::point::Point;
use super::records::Obstacle;
use crate::algebra::{Atom, Condition, Polynomial};

/// Notes what the bounds say of a loop's counter, and returns the value of its variable.
pub fn describe<'a>(
    at: &mut Point<'a, '_>,
    memory: &mut Memory<'a>,
    (id, counter): (LoopId, Atom),
    counted: &For,
    [start, limit, step]: [Value; 3],
) -> Result<Value, Obstacle> {
    let as_integer = |value: &Value| match value {
        Value::Integer(integer) => Ok(integer.clone()),
        Value::Pointer(it) => Ok(Integer { value: it.address(), given: it.given.clone() }),
        Value::Unknown(atom) => Ok((*atom).into()),
        _ => Err(Obstacle::ChangesBounds),
    };
    let [first, last, stride] = [as_integer(&start)?, as_integer(&limit)?, as_integer(&step)?];
    at.model.loops[id].end = id + 1;
    if ![&first, &last, &stride].iter().all(|it| at.model.is_steady(&it.value, id)) {
        return Err(Obstacle::ChangesBounds);
    }
    let bounds = [&first, &last, &stride].map(|it| it.value.clone());
    at.model.atoms[counter].operands = Some(bounds.into());
    let mut given = first.given.and(last.given).and(stride.given);
    let step = stride.value.as_constant().map(|step| match counted.step.ty {
        Type::Int { bits, .. } => step << (128 - bits) >> (128 - bits),
        _ => step,
    });
    let rises = match counted.relation {
        Relation::Less | Relation::LessEqual => Some(true),
        Relation::Greater | Relation::GreaterEqual => Some(false),
        Relation::NotEqual | Relation::Through => step.map(|it| it > 0),
    };
    if step == Some(0) || step.is_some_and(|it| Some(it > 0) != rises) {
        return Err(Obstacle::ChangesCounter);
    }
    let is_open =
        matches!(counted.relation, Relation::Less | Relation::Greater | Relation::NotEqual);
    let inward = if rises == Some(true) { -1 } else { 1 } * i128::from(is_open);
    let (mut first, mut last) = (first.value, last.value);
    let mut value = None;
    if let Value::Pointer(from) = start {
        // It counts elements, of which there are no more than bytes divided by their size.
        let element = counted.start.ty.element().ok_or(Obstacle::ChangesCounter)?;
        let size = memory.size(at, element);
        let distance = [Integer::from(last - first + inward), size.clone()];
        last = at.arithmetic().binary(BinaryOp::Divide, distance, &Type::I64).value;
        first = 0.into();
        let bytes = Integer { value: size.value * counter, given: given.clone() };
        let moved = from.viewed_as(element).moved(&counter.into(), bytes);
        value = Some(Value::Pointer(Location { spelled: None, ..moved }.into()));
    } else {
        last = last + inward;
    }
    let (own, limit) = (&counted.start.ty, &counted.limit.ty);
    let may_wrap = !matches!(own, Type::Int { bits: 32.., signed: true } | Type::Pointer(_));
    if may_wrap && counted.relation == Relation::NotEqual {
        let ahead = (last.clone() - first.clone()) * -inward + 1;
        given = given.and(Condition::not_negative(ahead));
    }
    // A negative counter is large to an unsigned comparison.
    if own.is_signed() && !limit.is_signed() && rises == Some(false) {
        given = given.and(Condition::not_negative(first.clone()));
    }
    at.model.loops[id].step = step;
    at.model.atoms[counter].start = Some(first.clone());
    if let Some(rises) = rises.filter(|_| at.model.atoms.can_test(&given)) {
        let [least, greatest] = if rises { [first.clone(), last] } else { [last, first.clone()] };
        let own = Polynomial::from(counter);
        at.state.guards.extend([own.clone() - least.clone(), greatest.clone() - counter]);
        if let Some(step) = step.filter(|it| it.abs() > 1) {
            let rest = own - first - Polynomial::from(at.opaque()) * step;
            at.state.guards.extend([rest.clone(), -rest]);
        }
        at.model.atoms[counter].span = Some([least, greatest]);
        at.model.given = std::mem::take(&mut at.model.given).and(given);
    }
    Ok(value.unwrap_or(Value::Integer(counter.into())))
}
