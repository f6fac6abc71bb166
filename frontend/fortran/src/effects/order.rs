//! Decides whether an array assignment may store each element as soon as it is computed.
//!
//! In `a(2:n, j) = a(1:n-1, j) + a(2:n, j-1)`, the second operand is in another column, and the first
//! lags by one element, so a loop that runs downwards needs no temporary.

use std::cmp::Ordering;

use hir::visit::with_stack;

use super::parts::{Part, Position, Step, call_may_read, choosers, each_designator};
use crate::library::intrinsics::{Class, find};
use crate::tree::{Attributes, Call, Expr, ExprKind, Program, Subscript, Type};

/// The order in which the elements must be stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Any,
    Ascending,
    Descending,
    /// None is safe, so the source must be copied first.
    Neither,
}

impl Order {
    fn and(self, other: Order) -> Order {
        match (self, other) {
            (Order::Any, only) | (only, Order::Any) => only,
            _ if self == other => self,
            _ => Order::Neither,
        }
    }
}

/// The order in which storing to `written` leaves alone what `read` has yet to read.
fn order_of(written: &Part, read: &Part, may_move: bool) -> Order {
    if !written.may_share(read) {
        return Order::Any;
    }
    let patterns = written.pattern.as_ref().zip(read.pattern.as_ref());
    let Some((stores, loads)) = patterns.filter(|(stores, loads)| {
        written.variable == read.variable
            && written.fields == read.fields
            && stores.len() == loads.len()
    }) else {
        return Order::Neither;
    };
    // The last dimension that differs is the outermost loop that does, so it decides.
    let (mut lead, mut is_known) = (Ordering::Equal, true);
    for pair in std::iter::zip(stores, loads) {
        match pair {
            (Step::Behind(left), Step::Behind(right)) if left == right => {}
            (Step::Behind(_), _) | (_, Step::Behind(_)) => return Order::Neither,
            (Step::One(left), Step::One(right)) => {
                if left.distance_to(right).is_some_and(|distance| distance != 0) {
                    return Order::Any;
                }
            }
            (
                Step::Range { first: left, stride, .. },
                Step::Range { first: right, stride: other, is_whole },
            ) if stride == other && (*is_whole || !may_move) => {
                match (left.distance_to(right), Position::constant(0).distance_to(stride)) {
                    (Some(0), _) => {}
                    (Some(distance), Some(stride)) => match distance.checked_rem(stride) {
                        Some(0) => lead = (distance.signum() * stride.signum()).cmp(&0),
                        _ => return Order::Any,
                    },
                    _ => is_known = false,
                }
            }
            _ => is_known = false,
        }
    }
    match lead {
        _ if !is_known => Order::Neither,
        Ordering::Equal => Order::Any,
        Ordering::Greater => Order::Ascending,
        Ordering::Less => Order::Descending,
    }
}

/// What is read while the elements of a value are stored one by one. The rest is read before.
#[derive(Default)]
pub struct LateReads<'e> {
    pub parts: Vec<Part>,
    /// What only chooses which record is meant.
    subscripts: Vec<Part>,
    calls: Vec<&'e Call>,
}

/// The operands of an operation that works element by element.
pub fn elemental_operands(expr: &Expr) -> Option<Vec<&Expr>> {
    let is_elemental = match &*expr.kind {
        ExprKind::Parenthesized(inner) => inner.ty.is_plain(),
        ExprKind::Negate(_) | ExprKind::Not(_) | ExprKind::Binary(..) | ExprKind::Convert(..) => {
            true
        }
        ExprKind::Call(call) => call.is_elemental,
        ExprKind::Intrinsic(call) => {
            find(call.name).is_some_and(|it| matches!(it.class, Class::Elemental(_)))
        }
        _ => false,
    };
    is_elemental.then(|| expr.operands())
}

impl<'e> LateReads<'e> {
    pub fn of(program: &Program, value: &'e Expr) -> LateReads<'e> {
        let mut reads = LateReads::default();
        reads.add(program, value, true);
        reads
    }

    /// `is_aligned` holds while each element is read for the element of the result at its own position.
    fn add(&mut self, program: &Program, value: &'e Expr, is_aligned: bool) {
        if value.rank() == 0 && value.ty.is_plain() && !program.has(value, Attributes::OPTIONAL) {
            return;
        }
        let (operands, stay_aligned) = match (&*value.kind, elemental_operands(value)) {
            (ExprKind::Call(call), Some(operands)) => {
                self.calls.push(call);
                (operands, true)
            }
            (_, Some(operands)) => (operands, true),
            (ExprKind::Intrinsic(call), _)
                if ["shape", "lbound", "ubound", "transfer"].contains(&call.name) =>
            {
                return;
            }
            (ExprKind::Intrinsic(_), _) => (value.operands(), false),
            _ => {
                let part = Part::of(program, value).map(|it| it.by_element(program, value, true));
                self.parts.extend(
                    part.map(|it| Part {
                        pattern: it.pattern.clone().filter(|_| is_aligned),
                        ..it
                    }),
                );
                for record in value.parts().filter(|it| it.ty.derived().is_some()) {
                    if let ExprKind::Subscripted(_, subscripts) = &*record.kind {
                        for index in subscripts
                            .iter()
                            .filter(|it| matches!(it, Subscript::Index(_)))
                            .flat_map(Subscript::operands)
                        {
                            each_designator(program, index, &mut |it| {
                                self.subscripts.extend(
                                    Part::of(program, it).map(|it| Part { pattern: None, ..it }),
                                )
                            });
                        }
                    }
                }
                (
                    choosers(value)
                        .into_iter()
                        .filter(|it| it.rank() > 0 && value.base().is_some())
                        .collect(),
                    false,
                )
            }
        };
        operands
            .into_iter()
            .for_each(|it| with_stack(|| self.add(program, it, is_aligned && stay_aligned)));
    }
}

/// An allocatable that is assigned as a whole may move, unless it is only read as a whole.
pub fn safe_order(program: &Program, target: &Expr, source: &Expr) -> Order {
    let Some(written) = Part::of(program, target).map(|it| it.by_element(program, target, true))
    else {
        return Order::Any;
    };
    let reads = LateReads::of(program, source);
    if reads.calls.iter().any(|it| call_may_read(program, it.procedure, &it.route, &written)) {
        return Order::Neither;
    }
    let (may_move, holds_subscripts) = (
        program.has(target, Attributes::ALLOCATABLE),
        matches!(target.ty, Type::Integer(_) | Type::Derived(_)),
    );
    reads
        .parts
        .iter()
        .chain(reads.subscripts.iter().filter(|_| holds_subscripts))
        .map(|read| order_of(&written, read, may_move))
        .fold(Order::Any, Order::and)
}

pub fn overlaps(program: &Program, target: &Expr, source: &Expr) -> bool {
    safe_order(program, target, source) != Order::Any
}
