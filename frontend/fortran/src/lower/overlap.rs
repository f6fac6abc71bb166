//! Decides whether an array assignment may store each element as soon as it is computed.
//!
//! In `a(2:n, j) = a(1:n-1, j) + a(2:n, j-1)`, the second operand is in another column, and the first
//! lags by one element, so a loop that runs downwards needs no temporary.

use std::cmp::Ordering;
use std::rc::Rc;

use hir::VarId;

use super::{Body, Lowering, Type, Value};
use crate::ast::{self, ExprKind};

/// A part of a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    pub variable: VarId,
    pub fields: Vec<u32>,
    /// It is reached through a pointer, or shares its storage with other names.
    pub is_pointer: bool,
    pub is_target: bool,
    /// It only chooses which record is meant.
    pub is_subscript: bool,
    /// How the part is picked. `None` where elements are read in another order than the value's.
    pub pattern: Option<Vec<Step>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Named(Handle),
    One(Position),
    Range { first: Position, stride: Position, is_whole: bool },
}

/// What leads to a part that is not known otherwise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Handle {
    /// The pointer component of this name, in the record that an expression designates.
    Pointer(Rc<ast::Expr>, ast::Name),
    Associate(VarId),
}

/// A subscript, as its variable part and a constant that is added to that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    base: Base,
    offset: i128,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Base {
    Zero,
    LowerBound,
    Written(Rc<ast::Expr>),
}

/// The order in which the elements must be stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Any,
    Ascending,
    Descending,
    /// None is safe, so the source must be copied first.
    Neither,
}

impl Position {
    fn constant(offset: i128) -> Position {
        Position { base: Base::Zero, offset }
    }

    fn lower_bound(array: &Value, dimension: usize) -> Position {
        let unknown = || Position { base: Base::LowerBound, offset: 0 };
        array.lower(dimension).as_int().map_or_else(unknown, Position::constant)
    }

    /// Whether it is this variable, give or take a constant.
    pub fn follows(&self, variable: &str) -> bool {
        matches!(&self.base, Base::Written(it) if it.as_name().is_some_and(|name| **name == *variable))
    }

    fn distance_to(&self, other: &Position) -> Option<i128> {
        (self.base == other.base).then(|| other.offset.wrapping_sub(self.offset))
    }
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

impl Lowering {
    pub fn spelling(&self, span: source::Span) -> String {
        String::from_utf8_lossy(self.sources.text(span)).replace(' ', "").to_lowercase()
    }

    pub fn position(&self, expr: &ast::Expr) -> Position {
        let literal = |expr: &ast::Expr| match expr.kind {
            ExprKind::Integer(value, _) => Some(value),
            _ => None,
        };
        match &expr.kind {
            ExprKind::Integer(value, _) => Position::constant(*value),
            ExprKind::Unary(sign, operand)
                if let ("-", Some(value)) = (&**sign, literal(operand)) =>
            {
                Position::constant(-value)
            }
            ExprKind::Binary(sign, operands)
                if let ("+" | "-", Some(value)) = (&**sign, literal(&operands[1])) =>
            {
                let Position { base, offset } = self.position(&operands[0]);
                let added = if &**sign == "+" { value } else { -value };
                Position { base, offset: offset.wrapping_add(added) }
            }
            _ => Position { base: Base::Written(Rc::new(expr.clone())), offset: 0 },
        }
    }

    /// What a scalar subscript or a range picks from one dimension.
    pub(super) fn step(&self, array: &Value, dimension: usize, subscript: &ast::Expr) -> Step {
        let ExprKind::Range(parts) = &subscript.kind else {
            return Step::One(self.position(subscript));
        };
        let [first, _, stride] = parts.each_ref().map(|part| Some(self.position(part.as_ref()?)));
        Step::Range {
            first: first.unwrap_or_else(|| Position::lower_bound(array, dimension)),
            stride: stride.unwrap_or(Position::constant(1)),
            is_whole: parts.iter().all(Option::is_none),
        }
    }
}

impl Read {
    /// Whether one is a part of the other, by their names.
    pub fn is_nested_with(&self, other: &Read) -> bool {
        self.variable == other.variable
            && std::iter::zip(&self.fields, &other.fields).all(|(left, right)| left == right)
    }

    pub fn may_share(&self, other: &Read) -> bool {
        self.is_nested_with(other)
            || self.is_pointer && (other.is_pointer || other.is_target)
            || other.is_pointer && self.is_target
    }

    pub fn followed_by(&self, steps: Option<&[Step]>) -> Read {
        let pattern = self.pattern.as_deref().zip(steps).map(|(own, more)| [own, more].concat());
        Read { pattern, ..self.clone() }
    }
}

impl Value {
    /// Whether it is computed element by element from all of `array`, as `2 * array + b` is.
    pub fn has_shape_of(&self, array: &Value) -> bool {
        let own = array.reads_by_element().into_iter().next();
        let is_all = |own: Read| {
            self.reads_by_element().iter().any(|read| {
                (read.variable, &read.fields, &read.pattern)
                    == (own.variable, &own.fields, &own.pattern)
            })
        };
        own.filter(|it| it.pattern.is_some()).is_some_and(is_all)
    }

    /// What the elements read, with a range for each dimension of a whole array. A scalar is read
    /// for every element, so it has no pattern.
    pub fn reads_by_element(&self) -> Vec<Read> {
        let whole = Vec::from_iter((0..self.rank()).map(|dimension| Step::Range {
            first: Position::lower_bound(self, dimension),
            stride: Position::constant(1),
            is_whole: true,
        }));
        let completed = |read: &Read| match read
            .pattern
            .iter()
            .flatten()
            .any(|step| matches!(step, Step::Range { .. }))
        {
            true => read.clone(),
            false => read.followed_by((self.rank() > 0).then_some(&whole)),
        };
        self.reads.iter().map(completed).collect()
    }
}

/// The order in which storing to `written` leaves alone what `read` has yet to read.
fn order_of(written: &Read, read: &Read, may_move: bool) -> Order {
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
            (Step::Named(left), Step::Named(right)) if left == right => {}
            (Step::Named(_), _) | (_, Step::Named(_)) => return Order::Neither,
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

impl Lowering {
    /// An allocatable that is assigned as a whole may move, unless it is only read as a whole.
    pub(super) fn safe_order(&mut self, target: &Value, source: &Value) -> Order {
        let Some(written) = target.reads_by_element().into_iter().next() else { return Order::Any };
        if matches!(source.body, Body::Elements(_))
            && self.function_may_read(&written, |reference| reference.is_lazy)
        {
            return Order::Neither;
        }
        let may_move = target.has(ast::Attributes::ALLOCATABLE);
        let holds_subscripts = matches!(target.ty, Type::Integer(_) | Type::Derived(_));
        let reads = source.reads_by_element().into_iter();
        let reads = reads.filter(|read| holds_subscripts || !read.is_subscript);
        reads.map(|read| order_of(&written, &read, may_move)).fold(Order::Any, Order::and)
    }

    pub(super) fn overlaps(&mut self, target: &Value, source: &Value) -> bool {
        self.safe_order(target, source) != Order::Any
    }
}
